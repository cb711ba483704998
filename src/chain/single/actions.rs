//! Whether the match contract would take a reveal, a claim or a cancel now, and if not, why.

use alloy::primitives::Address;

use super::bindings;
use super::seat::Seat;
use crate::chain::stakes::View;
use crate::rules::call::Call;
use crate::rules::error::{Problem, Remedy};
use crate::rules::status::Status;
use crate::rules::text::count;
use crate::{Error, Result};

/// False if the move is revealed already.
pub fn is_reveal_due(view: &View<Seat>) -> Result<bool> {
    let seat = issued_seat(view)?;
    if seat.own.shown.is_some() {
        return Ok(false);
    }
    if seat.is_settled() {
        return Err(has_ended(seat));
    }
    if seat.is_offer() {
        let cause = "too early: no opponent has joined yet, and a revealed move could be beaten";
        return Err(Error::failed(cause).with_remedy(Remedy::Resume));
    }
    if view.next_block > seat.deadline {
        let cause = format!("too late: the time to reveal ended with block {}", seat.deadline);
        return Err(Error::failed(cause).with_remedy(Remedy::Claim(seat.index)));
    }
    Ok(true)
}

/// `None` if the match has ended already.
pub fn claim(contract: Address, view: &View<Seat>) -> Result<Option<Call>> {
    let seat = issued_seat(view)?;
    let Seat { index, deadline, .. } = seat;
    if seat.is_settled() {
        return Ok(None);
    }
    if view.block <= deadline {
        let blocks = deadline - view.block + 1;
        let wait = count(blocks, "block");
        let cause = format!("too early: a claim must wait until after block {deadline}, {wait} from now");
        let remedy = if seat.is_offer() { Remedy::Cancel(index) } else { Remedy::Resume };
        return Err(Error::of(Problem::BeforeDeadline(blocks), cause).with_remedy(remedy));
    }
    Ok(Some(bindings::claim(contract, index)))
}

/// `None` if the offer has been taken back already.
pub fn cancel(contract: Address, view: &View<Seat>, caller: Address) -> Result<Option<Call>> {
    let seat = issued_seat(view)?;
    if seat.is_settled() {
        let had_no_guest = seat.other.status == Status::Bad;
        return if had_no_guest { Ok(None) } else { Err(has_ended(seat)) };
    }
    if seat.is_paired() {
        let deadline = seat.deadline;
        let cause = format!(
            "too late to cancel: an opponent has joined, and a move not revealed by block {deadline} is forfeit"
        );
        return Err(Error::failed(cause).with_remedy(Remedy::Resume));
    }
    if seat.own.player != caller {
        let cause = format!("the offer belongs to {}", seat.own.player);
        return Err(Error::failed(cause).with_remedy(Remedy::OtherAccount));
    }
    Ok(Some(bindings::cancel(contract, seat.index)))
}

fn issued_seat(view: &View<Seat>) -> Result<Seat> {
    let seat = view.found;
    if seat.own.status == Status::Bad {
        return Err(Error::failed(format!("no match has the number {}", seat.index)).with_remedy(Remedy::FindIndex));
    }
    Ok(seat)
}

fn has_ended(seat: Seat) -> Error {
    Error::failed(format!("too late: match {} has ended", seat.index & !1)).with_remedy(Remedy::See(seat.index))
}
