//! One step of any series, asked for by its id: cancel, claim or resign.

use alloy::primitives::{Address, B256};

use super::bindings::{self, ISeries};
use super::state::{State, Status};
use super::turn::FIRST_MOVE;
use super::{SeriesPlayer, reconcile};
use crate::error::Remedy;
use crate::stakes::View;
use crate::store::journal::Journal;
use crate::util::text::count;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Cancel,
    Claim,
    Resign,
}

impl Action {
    /// False if the chain is as asked already; an error if the contract would refuse.
    pub fn is_due(self, view: &View<State>, caller: Address) -> Result<bool> {
        let State { status, players, deadline, .. } = view.found;
        let has_lapsed = deadline.is_some_and(|deadline| view.block > deadline);
        let refusal = |cause: &str| Error::failed(cause).with_remedy(Remedy::Resume);
        Err(match (self, status, deadline) {
            (Self::Cancel, Status::Cancelled, _) => return Ok(false),
            (Self::Claim | Self::Resign, status, _) if status.is_final() => return Ok(false),
            (Self::Cancel | Self::Claim, Status::Offered, _) | (Self::Claim, Status::Playing, _) if has_lapsed => {
                return Ok(true);
            }
            (Self::Cancel, Status::Offered, _) if players[0] == caller => return Ok(true),
            (Self::Cancel, Status::Offered, _) => {
                Error::failed(format!("the offer belongs to {}", players[0])).with_remedy(Remedy::OtherAccount)
            }
            (Self::Cancel, Status::Playing, _) => refusal("too late to cancel: an opponent has joined"),
            (Self::Cancel, ..) => Error::failed("too late to cancel: the series has ended"),
            (Self::Claim, _, Some(deadline)) => refusal(&format!(
                "too early: a claim must wait until after block {deadline}, {} from now",
                count(deadline - view.block + 1, "block")
            )),
            (Self::Claim, ..) => refusal("too early: no turn has been posted, so no clock runs"),
            (Self::Resign, Status::Playing, _) if !players.contains(&caller) => {
                Error::failed("this account does not play in that series").with_remedy(Remedy::OtherAccount)
            }
            (Self::Resign, Status::Playing, _) if has_lapsed => refusal("too late: the deadline has passed"),
            (Self::Resign, Status::Playing, _) => return Ok(true),
            (Self::Resign, ..) => {
                Error::failed("nobody has joined, so there is nothing to resign").with_hint("cancel the offer instead")
            }
        })
    }
}

impl SeriesPlayer {
    /// Gives the status once the chain is as asked, and the transaction if this call sent one.
    pub async fn act(&self, view: &View<State>, action: Action) -> Result<(Status, Option<B256>)> {
        let account = &self.player.account;
        let contract = &self.contract;
        let State { id, status, .. } = view.found.clone();
        if !action.is_due(view, account.address())? {
            return Ok((status, None));
        }
        if action == Action::Resign && self.would_only_be_absent(&view.found).await {
            let cause =
                "you have made no move in this series, so staying away costs only the bond, and resigning far more";
            return Err(Error::failed(cause).with_remedy(Remedy::Resume));
        }
        let call = match action {
            _ if status == Status::Offered => bindings::call(contract.address, &ISeries::cancelCall { id }),
            Action::Resign => bindings::call(contract.address, &ISeries::resignCall { id }),
            _ => bindings::call(contract.address, &ISeries::claimCall { id }),
        };
        let sent = account.complete(call).await;
        let after = contract.state(id, contract.chain.head().await?.number).await?;
        let is_done = matches!(action.is_due(&after, account.address()), Ok(false));
        // Someone else's transaction may have done the work.
        let hash = if is_done { sent.ok().map(|mined| mined.hash) } else { Some(sent?.hash) };
        // The step is done whatever comes of the bookkeeping, which is repeated elsewhere.
        let _ = reconcile::release_ended(self).await;
        Ok((after.found.status, hash))
    }

    /// False too if the journal does not know, as after it was lost.
    async fn would_only_be_absent(&self, state: &State) -> bool {
        let scope = self.player.scope();
        let state = state.clone();
        let move_count = self.contract.moves.count();
        let look = move |journal: &Journal| {
            let entry = journal.series_with_id(scope, state.id)?.into_iter().find(|entry| entry.is_live_in(&state));
            let Some(entry) = entry.filter(|_| state.posted_number() < FIRST_MOVE) else { return Ok(false) };
            Ok(entry
                .replay(journal.all_turns(&entry)?, move_count)
                .is_none_or(|(_, transcript)| !transcript.has_moved()))
        };
        self.player.account.journal.off_thread(look).await.unwrap_or(false)
    }
}
