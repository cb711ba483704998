//! A match as the contract shows it from one *seat*. The host's seat has an even index, and the guest's has the next.

use alloy::primitives::{Address, B256, U256};

use crate::chain::stakes::GameState;
use crate::rules::status::Status;

/// One side of a match.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Side {
    /// Zero once the match is settled. In an offer, the guest is the only player whom the host admits, or zero.
    pub player: Address,
    pub commitment: B256,
    pub shown: Option<u8>,
    pub status: Status,
}

/// A match, seen from the seat `index`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Seat {
    pub index: u64,
    pub stake: U256,
    /// The last block in which to join or to reveal.
    pub deadline: u64,
    pub own: Side,
    pub other: Side,
}

impl Seat {
    pub fn is_offer(&self) -> bool {
        self.own.status == Status::Wait
    }

    pub fn is_paired(&self) -> bool {
        matches!(self.own.status, Status::OpponentNotShowed | Status::NotShowed)
    }

    pub fn is_settled(&self) -> bool {
        self.own.status.is_final()
    }

    pub fn must_reveal(&self) -> bool {
        (self.is_offer() || self.is_paired()) && self.own.shown.is_none()
    }

    /// The part of this seat that needs confirmations: the pairing with the player's own reveal, or else the ending.
    /// An offer has none.
    pub fn milestone(self) -> Option<Self> {
        let paired = Status::OpponentNotShowed;
        let own = Side { status: paired, ..self.own };
        let other = Side { shown: None, status: paired, ..self.other };
        if self.is_paired() { Some(Self { own, other, ..self }) } else { self.is_settled().then_some(self) }
    }

    /// The same match from the other seat.
    pub fn opposite(self) -> Self {
        Self { index: self.index ^ 1, own: self.other, other: self.own, ..self }
    }

    /// Whether `player` would join this offer by staking as much.
    pub fn is_open_to(&self, player: Address, next_block: u64) -> bool {
        let invited = self.other.player.is_zero() || self.other.player == player;
        self.is_offer() && next_block <= self.deadline && self.own.player != player && invited
    }

    /// Whom a stake must name in order to join this offer: its host if the offer is a challenge, and otherwise nobody.
    pub fn queue_to_join(&self) -> Address {
        if self.other.player.is_zero() { Address::ZERO } else { self.own.player }
    }
}

impl GameState for Seat {
    fn id(&self) -> u64 {
        self.index
    }

    fn has_stake_of(&self, player: Address) -> bool {
        self.own.player == player
    }

    fn deadline(&self) -> Option<u64> {
        Some(self.deadline)
    }

    fn awaits(&self, player: Address) -> bool {
        self.own.player == player && self.is_paired() && self.own.shown.is_none()
    }

    fn is_forfeited_by(&self, player: Address, block: u64) -> bool {
        self.awaits(player) && block > self.deadline && self.other.shown.is_some()
    }

    fn replaces(&self, earlier: &Self) -> bool {
        !self.is_settled() && self.own.commitment != earlier.own.commitment
    }
}
