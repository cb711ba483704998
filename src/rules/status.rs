//! How a match stands for one of its players.

/// How a match stands for one player: the contract's `Result`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// The match was lost, by moves or by forfeit.
    Lose,
    /// Both played the same move.
    Tie,
    /// The match was won, by moves or by forfeit.
    Win,
    /// The index was never issued.
    Bad,
    /// There is no opponent yet.
    Wait,
    /// The opponent's move is hidden.
    OpponentNotShowed,
    /// Only one's own move is hidden.
    NotShowed,
    /// The stake came back, after a cancel, a lapse or two silences.
    Refunded,
}

impl Status {
    /// Every status, in the order of the contract's enum.
    pub(crate) const ALL: [Self; 8] = [
        Self::Lose,
        Self::Tie,
        Self::Win,
        Self::Bad,
        Self::Wait,
        Self::OpponentNotShowed,
        Self::NotShowed,
        Self::Refunded,
    ];

    /// The contract's name for the status.
    pub fn name(self) -> &'static str {
        ["lose", "tie", "win", "bad", "wait", "opponent_not_showed", "not_showed", "refunded"][self as usize]
    }

    pub(crate) fn is_final(self) -> bool {
        matches!(self, Self::Lose | Self::Tie | Self::Win | Self::Refunded)
    }
}
