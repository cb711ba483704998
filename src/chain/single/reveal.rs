//! `show`: revealing one move, named by its seat's index. Whoever has the salt can do it, even with no journal.

use std::time::Duration;

use alloy::primitives::{Address, B256};
use tokio_util::sync::CancellationToken;

use super::actions::is_reveal_due;
use super::driver::needs_a_block;
use super::seat::Seat;
use super::step::{MatchStep, MatchWait, Observation, StakeLocation, next_step};
use super::{MatchContract, MatchEntry, bindings};
use crate::chain::engine::{Confirmations, Halt, Next, Priority, Round, Task, TxRequest};
use crate::chain::notice::{Coping, Notice};
use crate::chain::stakes::{GameEntry, GameState, Staker, View, reconcile};
use crate::rules::call::Call;
use crate::rules::commitment::Secret;
use crate::rules::error::{Problem, Remedy};
use crate::rules::text::count;
use crate::store::journal::{Attempt, GameRef};
use crate::{Error, Result};

const PAIRING_UNDONE: &str = "a reorg undid the pairing after your move went out";

/// Reveals with `salt`, or else with the journal's. Gives the seat once the reveal is confirmed, and the transaction's
/// hash if it was this call's own. `watcher` hears each new step.
pub async fn reveal(
    player: &Staker<MatchContract>,
    index: u64,
    salt: Option<String>,
    watcher: impl FnMut(MatchStep),
) -> Result<(View<Seat>, Option<B256>)> {
    let Staker { account, contract, .. } = player;
    let mut view = contract.seat(index, contract.chain.head().await?.number).await?;
    if means_the_other_seat(player, &view.found, salt.as_deref()).await {
        view.found = view.found.opposite();
    }
    let seat = view.found;
    let is_due = is_reveal_due(&view)?;
    let mut entry = match reconcile::entry_of::<MatchContract>(&account.journal, player.scope(), &seat).await {
        Ok(entry) => entry,
        Err(error) if is_due && salt.is_none() => {
            return Err(error.with_problem(Problem::NoSalt).with_remedy(Remedy::GiveSalt));
        }
        Err(error) => {
            account.chain.notify(Notice::Survived(error, Coping::DoingWithout));
            None
        }
    };
    if let Some(entry) = &mut entry {
        entry.mark_live(&seat);
    }
    // A reveal that is mined already needs its salt only if a reorg drops it.
    let salt = opening_salt(&seat, salt, entry.as_ref());
    if is_due {
        salt.clone()?;
    }

    let task = RevealTask {
        contract: contract.clone(),
        caller: account.address(),
        asked_of: seat,
        salt,
        exposed: entry.as_ref().is_some_and(|entry| entry.exposed_to.is_some()) || seat.own.shown.is_some(),
        entry: entry.clone(),
        needed_confirmations: player.confirmations,
        confirmations: player.track_confirmations(),
        is_cancelling: false,
        last_step: None,
        last_call: None,
        time_left: player.timing.time_of(seat.deadline.saturating_sub(view.block)),
    };
    let (view, attempts) = account.run(task, Vec::new(), &CancellationToken::new(), watcher).await?;
    Ok((view, player.after_one_step(&attempts, entry.filter(|entry| entry.scope == player.scope())).await))
}

/// A guest knows the match by the host's index. A salt shows which seat is meant. With none, the seat that is named comes
/// first, if this player can reveal it.
async fn means_the_other_seat(player: &Staker<MatchContract>, seat: &Seat, salt: Option<&str>) -> bool {
    if let Some(salt) = salt {
        return seat.is_paired() && Secret::opening_as_copied(seat.other.commitment, salt).is_some();
    }
    if !seat.is_paired() || seat.index % 2 == 1 || seat.other.player != player.account.address() {
        return false;
    }
    let commitment = seat.own.commitment;
    seat.own.shown.is_some()
        || matches!(player.account.journal.off_thread(move |journal| journal.match_with(commitment)).await, Ok(None))
}

fn opening_salt(seat: &Seat, given: Option<String>, entry: Option<&MatchEntry>) -> Result<String> {
    let index = seat.index;
    let Some(salt) = given.or_else(|| Some(entry?.secret.salt.clone())) else {
        let cause = format!("the journal has no secret for index {index}, which {} staked", seat.own.player);
        return Err(Error::of(Problem::NoSalt, cause).with_remedy(Remedy::GiveSalt));
    };
    Secret::opening_as_copied(seat.own.commitment, &salt).map(|secret| secret.salt).ok_or_else(|| {
        Error::failed(format!("the secret does not open the commitment of index {index}"))
            .with_hint("check both; nothing was sent")
    })
}

struct RevealTask {
    contract: MatchContract,
    caller: Address,
    /// The seat as it was when the reveal was asked for.
    asked_of: Seat,
    salt: Result<String>,
    /// The salt has left this machine.
    exposed: bool,
    entry: Option<MatchEntry>,
    needed_confirmations: u64,
    confirmations: Confirmations<Seat>,
    /// A reorg has turned the match back into an offer, which anyone who saw the salt could beat.
    is_cancelling: bool,
    last_step: Option<MatchStep>,
    last_call: Option<Call>,
    time_left: Duration,
}

impl RevealTask {
    fn step(&mut self, round: &mut Round, view: &View<Seat>) -> Result<MatchStep, Halt> {
        let seat = view.found;
        if let Some(step) = self.step_after_reorg(&seat).map_err(Halt::Failed)? {
            return Ok(step);
        }
        let is_due = is_reveal_due(view).map_err(Halt::Failed)?;
        self.confirmations.note(round.head, seat.milestone());
        let confirmed = self.contract.is_confirmed(round, &mut self.confirmations, seat.index)?;
        let seen = Observation::new(round, view, StakeLocation::Seated(seat), confirmed);
        Ok(if is_due {
            next_step(&seen, self.exposed, false)
        } else if confirmed || seen.stalled {
            MatchStep::Finish
        } else {
            MatchStep::Wait(MatchWait::Finality)
        })
    }

    /// `None` if no reorg has disturbed the match.
    fn step_after_reorg(&mut self, seat: &Seat) -> Result<Option<MatchStep>> {
        let is_replaced = seat.replaces(&self.asked_of);
        if self.exposed && (seat.is_offer() || is_replaced) {
            if is_replaced || seat.own.player != self.caller {
                let undone = Error::failed(PAIRING_UNDONE).and("the stake must be taken back at once");
                return Err(undone.with_remedy(Remedy::Resume));
            }
            if !self.is_cancelling {
                self.is_cancelling = true;
                self.contract.chain.notify(Notice::PairingUndone);
            }
            return Ok(Some(MatchStep::Cancel(seat.index)));
        }
        if self.is_cancelling && seat.is_settled() && seat.own.shown.is_none() {
            return Err(Error::failed(PAIRING_UNDONE).with_hint("the offer is cancelled, and the stake is back"));
        }
        if is_replaced {
            let cause = format!("a reorg has given index {} to another stake", seat.index);
            return Err(Error::failed(cause).with_remedy(Remedy::Resume));
        }
        Ok(None)
    }

    /// The journal learns that the salt is out before the salt is sent.
    fn reveal_call(&mut self, round: &mut Round, seat: &Seat) -> Result<Call, Halt> {
        let salt = self.salt.clone().map_err(Halt::Failed)?;
        if let Some(entry) = self.entry.clone().filter(|_| !self.exposed) {
            let exposed = MatchEntry { exposed_to: Some(seat.other.commitment), ..entry };
            round.save(move |database| exposed.update(database));
        }
        self.exposed = true;
        Ok(bindings::reveal(self.contract.address, seat.index, &salt))
    }

    fn wait<T>(&self, round: &Round, view: &View<Seat>, awaited: MatchWait) -> Result<Next<T>, Halt> {
        let seen = Observation::new(round, view, StakeLocation::Seated(view.found), false);
        if awaited == MatchWait::Confirmations && seen.stalled {
            let confirmations = count(self.needed_confirmations, "confirmation");
            let cause = format!("too early: the pairing does not have its {confirmations}, and no blocks are coming");
            return Err(Halt::Failed(Error::failed(cause).with_remedy(Remedy::Resume)));
        }
        let block = round.block_if_stalled(self.game()).filter(|_| needs_a_block(round, awaited, &seen));
        Ok(block.map_or(Next::Wait, Next::Send))
    }

    /// The caller's own entry, whose gas total includes the reveal.
    fn game(&self) -> Option<GameRef> {
        self.entry.as_ref().filter(|entry| entry.scope.player == self.caller).map(MatchEntry::game_ref)
    }
}

impl Task for RevealTask {
    type News = MatchStep;
    /// The seat at the end, and the signings of the last call.
    type Output = (View<Seat>, Vec<Attempt>);

    fn advance(&mut self, round: &mut Round, tell: &mut dyn FnMut(MatchStep)) -> Result<Next<Self::Output>, Halt> {
        let index = self.asked_of.index;
        let view = self.contract.seat_in(round, index)?;
        let step = self.step(round, &view)?;
        if !view.found.is_settled() {
            self.time_left = round.timing.time_of(view.found.deadline.saturating_sub(view.block));
        }
        if self.last_step != Some(step) {
            self.last_step = Some(step);
            tracing::debug!(index, block = view.block, ?step, "decided");
            round.eventful = true;
            tell(step);
        }
        let call = match step {
            MatchStep::Reveal(_) => self.reveal_call(round, &view.found)?,
            MatchStep::Cancel(_) => bindings::cancel(self.contract.address, index),
            MatchStep::Wait(awaited) => return self.wait(round, &view, awaited),
            _ => {
                let attempts = self.last_call.as_ref().map(|call| round.delivery(call).attempts);
                return Ok(Next::Done((view, attempts.unwrap_or_default())));
            }
        };
        self.last_call = Some(call.clone());
        Ok(Next::Send(TxRequest::new(call, Priority::Urgent, self.game()).within(self.time_left)))
    }

    fn time_left(&self) -> Option<Duration> {
        Some(self.time_left)
    }

    fn patience(&self) -> Duration {
        self.time_left * 2
    }
}
