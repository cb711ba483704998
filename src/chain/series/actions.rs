//! Whether the series contract would take a cancel, a claim or a resignation now, and if not, why.
//! Each function gives `None` if the chain is as asked already.

use alloy::primitives::Address;

use super::SeriesEntry;
use crate::chain::stakes::View;
use crate::rules::call::Call;
use crate::rules::error::{Problem, Remedy};
use crate::rules::series::bindings;
use crate::rules::series::bindings::ISeries;
use crate::rules::series::state::{SeriesState, SeriesStatus};
use crate::rules::series::transcript::{Row, Transcript};
use crate::rules::series::turn::FIRST_MOVE;
use crate::rules::text::count;
use crate::{Error, Result};

/// Anyone may cancel an offer that has lapsed.
pub fn cancel(contract: Address, view: &View<SeriesState>, caller: Address) -> Result<Option<Call>> {
    let SeriesState { id, status, players: [host, _], .. } = view.found;
    match status {
        SeriesStatus::Cancelled => Ok(None),
        SeriesStatus::Offered if host == caller || has_lapsed(view) => {
            Ok(Some(bindings::call(contract, &ISeries::cancelCall { id })))
        }
        SeriesStatus::Offered => {
            Err(Error::failed(format!("the offer belongs to {host}")).with_remedy(Remedy::OtherAccount))
        }
        SeriesStatus::Playing => Err(refusal("too late to cancel: an opponent has joined")),
        _ => Err(Error::failed("too late to cancel: the series has ended")),
    }
}

pub fn claim(contract: Address, view: &View<SeriesState>) -> Result<Option<Call>> {
    let SeriesState { id, status, deadline, .. } = view.found;
    if status.is_final() {
        return Ok(None);
    }
    let Some(deadline) = deadline else { return Err(refusal("too early: no turn has been posted, so no clock runs")) };
    if !has_lapsed(view) {
        let blocks = deadline - view.block + 1;
        let cause =
            format!("too early: a claim must wait until after block {deadline}, {} from now", count(blocks, "block"));
        return Err(refusal(&cause).with_problem(Problem::BeforeDeadline(blocks)));
    }
    Ok(Some(if status == SeriesStatus::Offered {
        bindings::call(contract, &ISeries::cancelCall { id })
    } else {
        bindings::call(contract, &ISeries::claimCall { id })
    }))
}

pub fn resign(contract: Address, view: &View<SeriesState>, caller: Address) -> Result<Option<Call>> {
    let SeriesState { id, status, players, .. } = view.found;
    if status.is_final() {
        return Ok(None);
    }
    if status != SeriesStatus::Playing {
        let cause = "nobody has joined, so there is nothing to resign";
        return Err(Error::failed(cause).with_hint("cancel the offer instead"));
    }
    if !players.contains(&caller) {
        return Err(Error::failed("this account does not play in that series").with_remedy(Remedy::OtherAccount));
    }
    if has_lapsed(view) {
        return Err(refusal("too late: the deadline has passed"));
    }
    Ok(Some(bindings::call(contract, &ISeries::resignCall { id })))
}

/// A winner has only to settle. And before their first move, a player who stays away loses only the bond.
pub fn check_resigning_pays(
    state: &SeriesState,
    entry: &SeriesEntry,
    turns: Vec<Row>,
    move_count: usize,
) -> Result<()> {
    let transcript = entry.replay(turns, move_count).map(|(_, transcript)| transcript);
    let winner = transcript.as_ref().and_then(Transcript::winner);
    if winner == Some(entry.role) || entry.concession.is_some() {
        return Err(refusal("you have won this series, and resigning would give it away"));
    }
    let has_moved = transcript.as_ref().is_some_and(Transcript::has_moved);
    if has_moved || state.posted_number() >= FIRST_MOVE {
        return Ok(());
    }
    Err(refusal("you have made no move in this series, so staying away costs only the bond, and resigning far more"))
}

fn has_lapsed(view: &View<SeriesState>) -> bool {
    view.found.deadline.is_some_and(|deadline| view.block > deadline)
}

fn refusal(cause: &str) -> Error {
    Error::failed(cause).with_remedy(Remedy::Resume)
}
