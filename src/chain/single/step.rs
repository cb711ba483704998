//! What to do next about a match, from the journal and the chain alone.

use super::seat::Seat;
use crate::Error;
use crate::chain::stakes::GameState;
use crate::rules::status::Status;

/// What the chain shows of one match, at one block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Observation {
    /// The contract's block number.
    pub block: u64,
    /// The contract's block number for a transaction sent now, at the earliest.
    pub next_block: u64,
    pub location: StakeLocation,
    /// The pairing, the settlement or the stake's failure has its confirmations.
    pub confirmed: bool,
    /// This is a dev chain that makes no blocks by itself. On other chains, missing blocks may be the endpoint's fault.
    pub stalled: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StakeLocation {
    /// The stake is not signed, and still can be.
    Unsigned,
    /// The stake is not mined, and still can be.
    Pending,
    /// The stake is not in the contract, and never will be.
    Absent(Absence),
    Seated(Seat),
}

/// Why a stake is not in the contract.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    Expired,
    Reverted,
    Displaced,
    /// The stake's nonce is spent, and the stake is not live. With no receipt, nothing says whether it ever was.
    Untraced,
    ChainReset,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MatchStep {
    Stake,
    /// Give up a stake that was never signed, since the player is leaving.
    Abandon,
    /// Keep a stake from being mined: a reorg undid it after its secret went out.
    Retract,
    Cancel(u64),
    Reveal(u64),
    Claim(u64),
    Wait(MatchWait),
    /// Stop with the match unfinished. The player is leaving, and there is no more to do for their stake now.
    Leave,
    Finish,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MatchWait {
    Opponent,
    Confirmations,
    /// The opponent's reveal or the deadline.
    Reveal,
    /// Confirmations of the ending. A reorg that dropped a reveal after the player left would forfeit the stake.
    Finality,
}

impl StakeLocation {
    pub fn seat(self) -> Option<Seat> {
        if let Self::Seated(seat) = self { Some(seat) } else { None }
    }
}

impl Observation {
    pub fn seat(&self) -> Option<Seat> {
        self.location.seat()
    }

    /// Treats a match that the player has forfeited as settled, since a claim would cost them gas and bring nothing back.
    pub fn counting_forfeit(self) -> Self {
        let Some(mut seat) = self.seat().filter(|seat| seat.is_forfeited_by(seat.own.player, self.block)) else {
            return self;
        };
        seat.own.status = Status::Lose;
        seat.other.status = Status::Win;
        Self { location: StakeLocation::Seated(seat), confirmed: true, ..self }
    }

    /// The match is past being an offer.
    pub fn has_been_paired(&self) -> bool {
        self.seat().is_some_and(|seat| seat.is_paired() || seat.is_settled())
    }
}

/// `exposed` is true once the salt has left this machine, and `leaving` once the player has asked to stop.
pub fn next_step(seen: &Observation, exposed: bool, leaving: bool) -> MatchStep {
    // Where blocks have stopped there is no reorg to wait out.
    let is_final = seen.confirmed || seen.stalled;
    let step = match seen.location {
        StakeLocation::Unsigned | StakeLocation::Pending if exposed => MatchStep::Retract,
        StakeLocation::Unsigned if leaving => MatchStep::Abandon,
        StakeLocation::Unsigned | StakeLocation::Pending => MatchStep::Stake,
        StakeLocation::Seated(seat) if !seat.is_settled() => next_in_play(&seat, seen, exposed, leaving),
        StakeLocation::Seated(_) | StakeLocation::Absent(_) if is_final => MatchStep::Finish,
        StakeLocation::Seated(_) | StakeLocation::Absent(_) => MatchStep::Wait(MatchWait::Finality),
    };
    match step {
        MatchStep::Wait(MatchWait::Reveal) if leaving && seen.confirmed => MatchStep::Leave,
        MatchStep::Wait(_) | MatchStep::Stake if leaving && seen.stalled => MatchStep::Leave,
        step => step,
    }
}

fn next_in_play(seat: &Seat, seen: &Observation, exposed: bool, leaving: bool) -> MatchStep {
    let deadline_has_passed = seen.block > seat.deadline;
    let reveal_would_be_late = seen.next_block > seat.deadline;
    if deadline_has_passed {
        MatchStep::Claim(seat.index)
    } else if seat.is_offer() {
        // Anyone who saw the secret could beat an exposed offer.
        if exposed || leaving { MatchStep::Cancel(seat.index) } else { MatchStep::Wait(MatchWait::Opponent) }
    } else if seat.own.shown.is_some() || reveal_would_be_late {
        MatchStep::Wait(MatchWait::Reveal)
    } else if seen.confirmed || exposed {
        MatchStep::Reveal(seat.index)
    } else {
        MatchStep::Wait(MatchWait::Confirmations)
    }
}

impl Absence {
    pub fn explain(self) -> Error {
        let cause = match self {
            Self::Expired => "the stake was not mined in time",
            Self::Reverted => "the contract refused the stake when it was mined",
            Self::Displaced => "another transaction of this account took the stake's place",
            Self::Untraced => "the contract holds no such stake now, and the node has no receipt for it",
            Self::ChainReset => "the node was reset, and the match is not on its new chain",
        };
        Error::failed(cause).with_hint("nothing is staked; play again")
    }
}

#[cfg(test)]
mod tests {
    use alloy::primitives::{Address, B256, U256};

    use super::*;
    use crate::chain::single::seat::Side;

    const DEADLINE: u64 = 50;

    fn seated(status: Status, shown: Option<u8>) -> StakeLocation {
        let side = |byte, shown| Side {
            player: Address::repeat_byte(byte),
            commitment: B256::repeat_byte(byte),
            shown,
            status,
        };
        StakeLocation::Seated(Seat {
            index: 4,
            stake: U256::ONE,
            deadline: DEADLINE,
            own: side(1, shown),
            other: side(2, None),
        })
    }

    fn at(block: u64, location: StakeLocation, confirmed: bool) -> Observation {
        Observation { block, next_block: block + 1, location, confirmed, stalled: false }
    }

    /// With each value of `exposed` and `leaving`.
    fn every_case() -> impl Iterator<Item = (Observation, bool, bool)> {
        let offer = seated(Status::Wait, None);
        let paired = seated(Status::OpponentNotShowed, None);
        let others =
            [seated(Status::NotShowed, None), seated(Status::OpponentNotShowed, Some(1)), seated(Status::Win, Some(1))];
        let places =
            [StakeLocation::Unsigned, StakeLocation::Pending, StakeLocation::Absent(Absence::Expired), offer, paired]
                .into_iter()
                .chain(others);
        places.flat_map(|location| {
            (0..16 * 3).map(move |bits: u64| {
                let seen =
                    Observation { stalled: bits & 2 != 0, ..at(DEADLINE - 1 + bits / 16, location, bits & 1 != 0) };
                (seen, bits & 4 != 0, bits & 8 != 0)
            })
        })
    }

    #[test]
    fn an_undisturbed_match_goes_through_its_steps() {
        let paired = seated(Status::OpponentNotShowed, None);
        let shown = seated(Status::OpponentNotShowed, Some(1));
        let won = seated(Status::Win, Some(1));
        for (seen, step) in [
            (at(1, StakeLocation::Unsigned, false), MatchStep::Stake),
            (at(1, StakeLocation::Pending, false), MatchStep::Stake),
            (at(DEADLINE, seated(Status::Wait, None), false), MatchStep::Wait(MatchWait::Opponent)),
            (at(DEADLINE + 1, seated(Status::Wait, None), false), MatchStep::Claim(4)),
            (at(3, paired, false), MatchStep::Wait(MatchWait::Confirmations)),
            (at(DEADLINE - 1, paired, true), MatchStep::Reveal(4)),
            (at(DEADLINE, paired, true), MatchStep::Wait(MatchWait::Reveal)),
            (at(DEADLINE, shown, true), MatchStep::Wait(MatchWait::Reveal)),
            (at(DEADLINE + 1, shown, true), MatchStep::Claim(4)),
            (at(9, won, false), MatchStep::Wait(MatchWait::Finality)),
            (at(9, won, true), MatchStep::Finish),
        ] {
            assert_eq!(next_step(&seen, false, false), step, "{seen:?}");
        }
    }

    #[test]
    fn a_reveal_is_made_exactly_when_it_is_safe_and_in_time_even_by_a_player_who_is_leaving() {
        for (seen, exposed, leaving) in every_case() {
            let is_owed = seen.seat().is_some_and(|seat| seat.is_paired() && seat.own.shown.is_none());
            let is_due = is_owed && seen.next_block <= DEADLINE && (seen.confirmed || exposed);
            assert_eq!(next_step(&seen, exposed, leaving) == MatchStep::Reveal(4), is_due, "{seen:?}");
        }
    }

    #[test]
    fn a_known_move_is_never_staked_or_left_on_offer() {
        for (seen, _, leaving) in every_case() {
            let step = next_step(&seen, true, leaving);
            assert!(!matches!(step, MatchStep::Stake | MatchStep::Wait(MatchWait::Opponent)), "{seen:?}");
        }
    }

    #[test]
    fn while_blocks_come_nobody_leaves_a_stake_at_risk() {
        for (seen, exposed, leaving) in every_case().filter(|(seen, ..)| !seen.stalled) {
            let is_safe = match seen.location {
                StakeLocation::Unsigned => true,
                StakeLocation::Pending => false,
                StakeLocation::Absent(_) => seen.confirmed,
                StakeLocation::Seated(seat) => seen.confirmed && (!seat.must_reveal() || seen.next_block > DEADLINE),
            };
            let stops =
                matches!(next_step(&seen, exposed, leaving), MatchStep::Leave | MatchStep::Finish | MatchStep::Abandon);
            assert!(is_safe || !stops, "{seen:?}");
        }
    }
}
