//! One step of a match, asked for by its index: reveal, claim or cancel.

use super::sight::{confirms, holds};
use super::{Player, catch_up};
use crate::engine::{Flight, Pace, Purpose};
use crate::eth::{Head, View};
use crate::game::commitment::Secret;
use crate::store::journal::Entry;
use crate::util::text::count;
use crate::wager::bindings::Call;
use crate::wager::seat::{Seat, Status};
use crate::{Error, ErrorKind, Result};

pub enum Action {
    /// With the journal's nonce, or with this one.
    Show(Option<String>),
    Claim,
    Cancel,
}

impl Player {
    /// Gives the seat once the chain is as asked, whoever's transaction made it so.
    pub(crate) async fn act(&self, index: u64, action: &Action) -> Result<View<Seat>> {
        let mut pace = Pace::of(&self.game.chain).await?;
        let mut flight: Option<Flight> = None;
        // While a reveal or a cancel is under way, a stake is at risk until then.
        let mut keep_trying_until = tokio::time::Instant::now();
        let view = loop {
            let turn = async {
                let head = self.game.chain.head().await?;
                let view = self.game.seat(index, head).await?;
                if flight.is_some()
                    && matches!(action, Action::Show(_))
                    && matches!(view.found.own.status, Status::Wait | Status::Bad)
                {
                    return Err(self.retreat(&view.found).await);
                }
                if !is_due(action, &view, self.account.address())? {
                    return Ok(Some(view));
                }
                let blocks_left = view.found.deadline.saturating_sub(view.block);
                keep_trying_until = tokio::time::Instant::now() + self.game.chain.timing().await?.time_of(blocks_left);
                let flight = match &mut flight {
                    Some(flight) => flight,
                    None => flight.insert(self.prepare(action, &view.found, head).await?),
                };
                flight.advance(&self.account, head).await.map(|_| None)
            };
            match turn.await {
                Ok(Some(view)) => break view,
                Ok(None) => {}
                Err(error)
                    if error.kind() == ErrorKind::Unreachable && tokio::time::Instant::now() < keep_trying_until => {}
                Err(error) => return Err(error),
            }
            pace.wait().await;
        };
        let journal = &self.account.journal;
        // The step is done whatever comes of the bookkeeping, which `resume` and `history` repeat.
        if let Ok(Some(mut entry)) = journal.entry_at(self.game.address, index)
            && entry.scope == self.scope()
            && entry.ending.is_none()
        {
            let _ = catch_up(&self.game, journal, &mut entry, self.confirmations).await;
        }
        Ok(view)
    }

    /// A reorg has undone the pairing after the reveal went out, so anyone could beat the offer.
    async fn retreat(&self, seat: &Seat) -> Error {
        let exposed = Error::failed("a reorg undid the pairing after your move went out");
        self.game.chain.notify(&format!("Warning: {exposed}."));
        match seat.is_offer() && Box::pin(self.act(seat.index, &Action::Cancel)).await.is_ok() {
            true => exposed.with_hint("the offer is cancelled, and the stake is back"),
            false => exposed.with_hint("run `rps resume` at once, to take the stake back"),
        }
    }

    async fn prepare(&self, action: &Action, seat: &Seat, head: Head) -> Result<Flight> {
        let (journal, contract, index) = (&self.account.journal, self.game.address, seat.index);
        let entry = journal.entry_of(seat.own.commitment)?.filter(|entry| holds(entry, seat));
        let id = entry.as_ref().filter(|entry| entry.scope == self.scope()).map(|entry| entry.id);
        let nonce = match (action, &entry) {
            (Action::Claim, _) => return Ok(Flight::new(Call::claim(contract, index), Purpose::Claim(id))),
            (Action::Cancel, _) => return Ok(Flight::new(Call::cancel(contract, index), Purpose::Rescue(id))),
            (Action::Show(Some(nonce)), _) => nonce,
            (Action::Show(None), Some(entry)) => &entry.secret.nonce,
            (Action::Show(None), None) => {
                return Err(Error::failed(format!(
                    "the journal has no secret for index {index}, which {} staked",
                    seat.own.player
                ))
                .with_hint("check the index with `rps history`, or give the secret with --secret"));
            }
        };
        if Secret::opening(seat.own.commitment, nonce).is_none() {
            return Err(Error::failed(format!("the secret does not open the commitment of index {index}"))
                .with_hint("check both; nothing was sent"));
        }
        let earlier = self.game.confirmed_seat(index, head, self.confirmations).await?;
        if !earlier.is_some_and(|earlier| confirms(&earlier.found, seat)) {
            let confirmations = count(self.confirmations, "confirmation");
            return Err(Error::failed(format!(
                "too early: the pairing does not have its {confirmations} yet, and a reorg could expose the move"
            ))
            .with_hint("try again in a few blocks, or let `rps resume` wait for them"));
        }
        let call = Call::reveal(contract, index, nonce);
        if let Some(entry) = entry {
            journal.update(&Entry { exposed_to: Some(seat.other.commitment), index: Some(index), ..entry })?;
        }
        Ok(Flight::new(call, Purpose::Rescue(id)))
    }
}

/// False if the chain is as asked already; an error if the contract would refuse.
fn is_due(action: &Action, view: &View<Seat>, caller: alloy::primitives::Address) -> Result<bool> {
    let Seat { index, deadline, own, other, .. } = view.found;
    let seat = &view.found;
    let (cause, hint) = match action {
        _ if own.status == Status::Bad => {
            (format!("no match has the index {index}"), "find yours with `rps history`".into())
        }
        Action::Show(_) if own.shown.is_some() => return Ok(false),
        Action::Claim if seat.is_settled() => return Ok(false),
        Action::Cancel if seat.is_settled() && other.status == Status::Bad => return Ok(false),
        _ if seat.is_settled() => {
            (format!("too late: the match has ended ({})", own.status.name()), format!("see it with `rps see {index}`"))
        }

        Action::Show(_) if seat.is_offer() => (
            "too early: no opponent has joined yet, and a revealed move could be beaten".into(),
            "`rps resume` waits for one, and then reveals".into(),
        ),
        Action::Show(_) if view.next_block > deadline => (
            format!("too late: the time to reveal ended with block {deadline}"),
            format!("settle it with `rps claim {index}`"),
        ),
        Action::Claim if view.block <= deadline => (
            format!(
                "too early: a claim must wait until after block {deadline}, {} from now",
                count(deadline - view.block + 1, "block")
            ),
            match seat.is_offer() {
                true => format!("take the offer back now with `rps cancel {index}`"),
                false => "`rps resume` waits, and then claims".into(),
            },
        ),
        Action::Cancel if seat.is_paired() => (
            "too late to cancel: an opponent has joined".into(),
            format!("reveal by block {deadline} with `rps resume`, or the stake is forfeit"),
        ),
        Action::Cancel if own.player != caller => {
            (format!("the offer belongs to {}", own.player), "choose that account with --account".into())
        }
        _ => return Ok(true),
    };
    Err(Error::failed(cause).with_hint(hint))
}
