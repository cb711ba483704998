//! One step of any match, asked for by its index: reveal, claim or cancel.

use std::time::Duration;

use alloy::primitives::{Address, B256};
use tokio_util::sync::CancellationToken;

use super::driver::needs_a_block;
use super::reconcile::catch_up;
use super::seat::{Seat, Status};
use super::step::{Awaited, Observation, StakeLocation, Step, next_step};
use super::{Entry, MatchContract, Player, bindings};
use crate::engine::{Confirmations, Halt, Next, Priority, Round, Task, TxRequest, receipts};
use crate::error::Remedy;
use crate::eth::Call;
use crate::game::commitment::Secret;
use crate::stakes::View;
use crate::store::journal::Attempt;
use crate::util::text::{count, trim_pasted};
use crate::{Error, Result};

#[derive(Clone)]
pub enum Action {
    /// With the journal's salt, or with this one.
    Show(Option<String>),
    Claim,
    Cancel,
}

struct OneStep {
    contract: MatchContract,
    caller: Address,
    /// The seat as it was when the step was asked for.
    asked_of: Seat,
    action: Action,
    salt: Result<String>,
    entry: Option<Entry>,
    needed_confirmations: u64,
    confirmations: Confirmations<Seat>,
    exposed: bool,
    /// A reorg has undone the pairing after the reveal went out, so anyone could beat the offer.
    retreating: bool,
    last_step: Option<Step>,
    last_call: Option<Call>,
    time_left: Duration,
}

impl Player {
    /// Gives the seat once the chain is as asked, whoever's transaction made it so, and this call's own if that was
    /// mined. `watcher` hears each new step.
    pub(crate) async fn act(
        &self,
        index: u64,
        action: Action,
        watcher: impl FnMut(Step),
    ) -> Result<(View<Seat>, Option<B256>)> {
        let Self { account, contract, .. } = self;
        let caller = self.account.address();
        let mut view = contract.seat(index, contract.chain.head().await?.number).await?;
        if self.means_the_other_seat(&view.found, &action).await {
            view.found = view.found.opposite();
        }
        let seat = view.found;
        let index = view.found.index;
        let is_due = is_due(&action, &view, caller)?;
        let stored = account.journal.off_thread(move |journal| journal.match_with(seat.own.commitment)).await;
        let entry = match stored {
            // Whoever has the salt, or needs none, is not held up by the journal.
            Err(error) if is_due && matches!(action, Action::Show(None)) => return Err(error),
            Err(error) => {
                account.chain.warn(error.and("going on without it"));
                None
            }
            Ok(stored) => stored.filter(|entry| entry.is_live_at(&seat)),
        };
        // A reveal that is mined already needs its salt only if a reorg drops it.
        let salt = salt_for(&action, &seat, entry.as_ref());
        if is_due {
            salt.clone()?;
        }

        let single = OneStep {
            contract: contract.clone(),
            caller,
            asked_of: seat,
            action,
            salt,
            exposed: entry.as_ref().is_some_and(|entry| entry.exposed_to.is_some()) || seat.own.shown.is_some(),
            entry: entry.clone(),
            needed_confirmations: self.confirmations,
            confirmations: self.fresh_confirmations(),
            retreating: false,
            last_step: None,
            last_call: None,
            time_left: self.timing.time_of(seat.deadline.saturating_sub(view.block)),
        };
        let (view, attempts) = account.run(single, Vec::new(), &CancellationToken::new(), watcher).await?;
        let sent = receipts::find(&account.chain, &attempts, Duration::from_millis(200)).await;
        if let Some(entry) = entry.filter(|entry| entry.scope == self.scope()) {
            // The step is done whatever comes of the bookkeeping, which is repeated elsewhere.
            let mut entry = Entry { index: Some(index), ..entry };
            let _ = catch_up(contract, &account.journal, &mut entry, self.confirmations).await;
        }
        Ok((view, sent.map(|receipt| receipt.transaction_hash)))
    }

    /// A guest knows the match by the host's index. The seat that is named comes first, if this player can reveal it.
    async fn means_the_other_seat(&self, seat: &Seat, action: &Action) -> bool {
        let (Action::Show(salt), commitment) = (action, seat.own.commitment) else { return false };
        if !seat.is_paired() || seat.index % 2 == 1 || seat.other.player != self.account.address() {
            return false;
        }
        match salt {
            Some(salt) => Secret::opening(seat.other.commitment, trim_pasted(salt)).is_some(),
            None if seat.own.shown.is_some() => true,
            None => {
                matches!(self.account.journal.off_thread(move |journal| journal.match_with(commitment)).await, Ok(None))
            }
        }
    }
}

fn observation(round: &Round, view: &View<Seat>, confirmed: bool) -> Observation {
    let location = StakeLocation::Seated(view.found);
    let stalled = round.stalled && round.timing.dev;
    Observation { block: view.block, next_block: view.next_block, location, confirmed, stalled }
}

fn salt_for(action: &Action, seat: &Seat, entry: Option<&Entry>) -> Result<String> {
    let index = seat.index;
    let salt = match (action, entry) {
        (Action::Claim | Action::Cancel, _) => return Ok(String::new()),
        (Action::Show(Some(salt)), _) => salt,
        (Action::Show(None), Some(entry)) => &entry.secret.salt,
        (Action::Show(None), None) => {
            let cause = format!("the journal has no secret for index {index}, which {} staked", seat.own.player);
            return Err(Error::failed(cause).with_remedy(Remedy::GiveSalt));
        }
    };
    let wrong = || {
        Error::failed(format!("the secret does not open the commitment of index {index}"))
            .with_hint("check both; nothing was sent")
    };
    let opening = |salt| Secret::opening(seat.own.commitment, salt);
    opening(salt.as_str()).or_else(|| opening(trim_pasted(salt))).map(|secret| secret.salt).ok_or_else(wrong)
}

impl OneStep {
    /// A reveal takes the steps of any match. The other two need no confirmations.
    fn step(&mut self, round: &mut Round, view: &View<Seat>) -> Result<Step, Halt> {
        let seat = view.found;
        let index = view.found.index;
        let is_same_stake = seat.is_settled() || seat.own.commitment == self.asked_of.own.commitment;
        if self.exposed && matches!(self.action, Action::Show(_)) && (seat.is_offer() || !is_same_stake) {
            let undone = Error::failed("a reorg undid the pairing after your move went out");
            if !is_same_stake || seat.own.player != self.caller {
                return Err(Halt::Failed(
                    undone.and("the stake must be taken back at once").with_remedy(Remedy::Resume),
                ));
            }
            if !std::mem::replace(&mut self.retreating, true) {
                self.contract.chain.warn(undone);
            }
            return Ok(Step::Cancel(index));
        }
        if self.retreating && seat.is_settled() && seat.own.shown.is_none() {
            let undone = Error::failed("a reorg undid the pairing after your move went out");
            return Err(Halt::Failed(undone.with_hint("the offer is cancelled, and the stake is back")));
        }
        if !is_same_stake {
            let cause = format!("a reorg has given index {index} to another stake");
            return Err(Halt::Failed(Error::failed(cause).with_remedy(Remedy::Resume)));
        }

        let is_due = is_due(&self.action, view, self.caller).map_err(Halt::Failed)?;
        match self.action {
            Action::Claim | Action::Cancel if !is_due => return Ok(Step::Finish),
            Action::Claim => return Ok(Step::Claim(index)),
            Action::Cancel => return Ok(Step::Cancel(index)),
            Action::Show(_) => self.confirmations.note(round.head, seat.milestone()),
        }
        let milestone_of = |answer: bindings::Rps::getMatchReturn| answer.found.seat(index).milestone();
        let confirmed =
            self.confirmations.check(round, self.contract.address, &bindings::get_match(index), milestone_of)?;
        let seen = observation(round, view, confirmed);
        Ok(match is_due {
            true => next_step(&seen, self.exposed, false),
            false if confirmed || seen.stalled => Step::Finish,
            false => Step::Wait(Awaited::Finality),
        })
    }
}

impl Task for OneStep {
    type News = Step;
    /// With the signings of its last call.
    type Output = (View<Seat>, Vec<Attempt>);

    fn advance(&mut self, round: &mut Round, tell: &mut dyn FnMut(Step)) -> Result<Next<Self::Output>, Halt> {
        let contract = self.contract.address;
        let index = self.asked_of.index;
        let view = self.contract.seat_in(round, index)?;
        let step = self.step(round, &view)?;
        if !view.found.is_settled() {
            self.time_left = round.timing.time_of(view.found.deadline.saturating_sub(view.block));
        }
        if self.last_step.replace(step) != Some(step) {
            tracing::debug!(index, block = view.block, ?step, "decided");
            round.eventful = true;
            tell(step);
        }
        let game = self.entry.as_ref().filter(|entry| entry.scope.player == self.caller).map(Entry::game_ref);
        let (call, priority) = match step {
            Step::Claim(_) => (bindings::claim(contract, index), Priority::Claim),
            Step::Cancel(_) => (bindings::cancel(contract, index), Priority::Urgent),
            Step::Reveal(_) => {
                let salt = self.salt.clone().map_err(Halt::Failed)?;
                if let Some(entry) = self.entry.clone().filter(|_| !self.exposed) {
                    let exposed = Entry { exposed_to: Some(view.found.other.commitment), index: Some(index), ..entry };
                    round.save(move |database| exposed.update(database));
                }
                self.exposed = true;
                (bindings::reveal(contract, index, &salt), Priority::Urgent)
            }
            Step::Wait(Awaited::Confirmations) if round.stalled && round.timing.dev => {
                let confirmations = count(self.needed_confirmations, "confirmation");
                let cause =
                    format!("too early: the pairing does not have its {confirmations}, and no blocks are coming");
                return Err(Halt::Failed(Error::failed(cause).with_remedy(Remedy::Resume)));
            }
            Step::Wait(awaited) => {
                let block = round
                    .block_if_stalled(game)
                    .filter(|_| needs_a_block(round, awaited, &observation(round, &view, false)));
                return Ok(block.map_or(Next::Wait, Next::Send));
            }
            _ => {
                let attempts = self.last_call.as_ref().map(|call| round.delivery(call).attempts);
                return Ok(Next::Done((view, attempts.unwrap_or_default())));
            }
        };
        self.last_call = Some(call.clone());
        match round.delivery(&call).obstacle() {
            Some(obstacle) if !matches!(self.action, Action::Show(_)) => Err(Halt::Failed(obstacle.clone())),
            _ => Ok(Next::Send(TxRequest::new(call, priority, game).within(self.time_left))),
        }
    }

    fn patience(&self) -> Duration {
        if matches!(self.action, Action::Claim) { Duration::ZERO } else { self.time_left * 2 }
    }
}

/// False if the chain is as asked already; an error if the contract would refuse.
fn is_due(action: &Action, view: &View<Seat>, caller: Address) -> Result<bool> {
    let Seat { index, deadline, own, other, .. } = view.found;
    let seat = &view.found;
    let (cause, remedy) = match action {
        _ if own.status == Status::Bad => (format!("no match has the number {index}"), Remedy::FindIndex),
        Action::Show(_) if own.shown.is_some() => return Ok(false),
        Action::Claim if seat.is_settled() => return Ok(false),
        Action::Cancel if seat.is_settled() && other.status == Status::Bad => return Ok(false),
        _ if seat.is_settled() => (format!("too late: match {} has ended", index & !1), Remedy::See(index)),

        Action::Show(_) if seat.is_offer() => {
            ("too early: no opponent has joined yet, and a revealed move could be beaten".into(), Remedy::Resume)
        }
        Action::Show(_) if view.next_block > deadline => {
            (format!("too late: the time to reveal ended with block {deadline}"), Remedy::Claim(index))
        }
        Action::Claim if view.block <= deadline => (
            format!(
                "too early: a claim must wait until after block {deadline}, {} from now",
                count(deadline - view.block + 1, "block")
            ),
            if seat.is_offer() { Remedy::Cancel(index) } else { Remedy::Resume },
        ),
        Action::Cancel if seat.is_paired() => (
            format!(
                "too late to cancel: an opponent has joined, and a move not revealed by block {deadline} is forfeit"
            ),
            Remedy::Resume,
        ),
        Action::Cancel if own.player != caller => {
            (format!("the offer belongs to {}", own.player), Remedy::OtherAccount)
        }
        _ => return Ok(true),
    };
    Err(Error::failed(cause).with_remedy(remedy))
}
