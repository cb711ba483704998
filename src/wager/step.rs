//! What to do next about a match, from the journal and the chain alone.

use crate::store::journal::Entry;
use crate::wager::seat::Seat;

/// What the chain shows of one match, at one block.
#[derive(Debug, Clone, Copy)]
pub struct Sight {
    /// The contract's block number.
    pub block: u64,
    /// The same for a transaction sent now, at the earliest.
    pub next_block: u64,
    pub place: Place,
    /// The pairing, the settlement or the stake's loss has its confirmations.
    pub confirmed: bool,
    /// Blocks have stopped coming.
    pub stalled: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum Place {
    /// The stake is not signed, and still can be.
    Unsigned,
    /// The stake is not mined, and still can be.
    Pending,
    /// The stake is not in the contract, and never will be.
    Gone(Loss),
    Seated(Seat),
}

/// Why a stake never reached the contract.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    Expired,
    Reverted,
    Displaced,
    ChainReset,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Stake,
    /// The player is leaving, and nothing has been sent.
    Abandon,
    /// Keep a stake from being mined: a reorg undid it after its secret went out.
    Retract,
    Cancel(u64),
    Reveal(u64),
    Claim(u64),
    Wait(Awaited),
    /// The player is leaving, and there is no more to do for their stake now.
    Leave,
    Finish,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Awaited {
    Opponent,
    Confirmations,
    /// The opponent's reveal or the deadline.
    Reveal,
    /// Confirmations of the ending. A reorg that dropped a reveal after the player left would forfeit the stake.
    Finality,
}

/// `leaving` is true once the player has asked to stop.
pub fn next_step(entry: &Entry, sight: &Sight, leaving: bool) -> Step {
    let exposed = entry.exposed_to.is_some();
    let step = match sight.place {
        Place::Pending if exposed => Step::Retract,
        Place::Unsigned if leaving => Step::Abandon,
        Place::Unsigned | Place::Pending => Step::Stake,
        Place::Seated(seat) if !seat.is_settled() => next_in_play(&seat, sight, exposed, leaving),
        // Where blocks have stopped there is no reorg to wait out.
        _ if sight.confirmed || sight.stalled => Step::Finish,
        _ => Step::Wait(Awaited::Finality),
    };
    match step {
        Step::Wait(Awaited::Reveal) if leaving && sight.confirmed => Step::Leave,
        Step::Wait(_) | Step::Stake if leaving && sight.stalled => Step::Leave,
        step => step,
    }
}

fn next_in_play(seat: &Seat, sight: &Sight, exposed: bool, leaving: bool) -> Step {
    if sight.block > seat.deadline {
        Step::Claim(seat.index)
    } else if seat.is_offer() {
        // Anyone who saw the secret could beat an exposed offer.
        if exposed || leaving { Step::Cancel(seat.index) } else { Step::Wait(Awaited::Opponent) }
    } else if seat.own.shown.is_some() || sight.next_block > seat.deadline {
        Step::Wait(Awaited::Reveal)
    } else if sight.confirmed || exposed {
        Step::Reveal(seat.index)
    } else {
        Step::Wait(Awaited::Confirmations)
    }
}
