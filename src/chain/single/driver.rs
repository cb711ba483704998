//! Carrying one match to its end: observe, decide, record, and say what to send.

use std::time::Duration;

use super::observer::Observer;
use super::seat::Seat;
use super::step::{Absence, MatchStep, MatchWait, Observation, StakeLocation, next_step};
use super::{Goal, MatchContract, MatchEnding, MatchEntry, MatchOptions, bindings};
use crate::Result;
use crate::chain::engine::{BackgroundJob, Halt, Priority, Risk, Round};
use crate::chain::node::Timing;
use crate::chain::stakes::{Driver, Effect, GameEntry, News, Progress, StakeState, Staker};
use crate::store::journal::Journal;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct MatchDetail {
    pub seen: Observation,
    pub step: MatchStep,
}

pub struct MatchDriver {
    contract: MatchContract,
    journal: Journal,
    entry: MatchEntry,
    options: MatchOptions,
    timing: Timing,
    leaving: bool,
    observer: Observer,
    /// Reads the entry again, in case another process has revealed.
    reloading: Option<BackgroundJob<Result<Option<MatchEntry>>>>,
}

impl Driver<MatchContract> for MatchDriver {
    fn entry(&mut self) -> &mut MatchEntry {
        &mut self.entry
    }

    fn advance(
        &mut self,
        round: &mut Round,
        last: Option<&Progress<MatchContract>>,
        _: &mut dyn FnMut(News<MatchContract>),
    ) -> Result<Option<(Progress<MatchContract>, Effect)>, Halt> {
        if let Some(Ok(Some(stored))) = BackgroundJob::collect(&mut self.reloading) {
            self.entry.exposed_to = self.entry.exposed_to.or(stored.exposed_to);
        }
        let Some(seen) = self.observer.observe(round, &self.entry)? else { return Ok(None) };
        if let Some(seat) = seen.seat() {
            self.entry.note_seat(&seat);
        }
        let seen = seen.counting_forfeit();
        self.leaving = round.leaving;
        self.timing = round.timing;
        if last.is_some_and(|last| last.detail.seen.has_been_paired()) && !seen.has_been_paired() {
            self.on_pairing_undone(round);
        }

        let step = next_step(&seen, self.entry.exposed_to.is_some(), round.leaving);
        if last.is_none_or(|last| last.detail.step != step) {
            tracing::debug!(entry = self.entry.id, block = seen.block, confirmed = seen.confirmed, ?step, "decided");
            round.eventful = true;
        }
        self.record(&seen, step);
        let progress = Progress {
            entry: self.entry.clone(),
            state: stake_state(seen.location),
            risk: self.risk(&seen),
            may_repeat: self.may_repeat(round, seen.location),
            stalled: seen.stalled,
            detail: MatchDetail { seen, step },
        };
        Ok(Some((progress, self.effect(round, &seen, step))))
    }

    fn patience(&self, last: Option<&Progress<MatchContract>>) -> Duration {
        let window = self.contract.window();
        let Some(Observation { location, block, .. }) = last.map(|last| last.detail.seen) else {
            return self.timing.patience_for(window);
        };
        let blocks = match location {
            StakeLocation::Unsigned | StakeLocation::Pending => {
                self.entry.mine_by.saturating_sub(block) + u64::from(self.entry.offer_blocks) + window
            }
            StakeLocation::Seated(seat) if seat.is_settled() && !self.leaving => window,
            // This holds even after the reveal, which a reorg could drop.
            StakeLocation::Seated(seat) if block <= seat.deadline && (seat.must_reveal() || !self.leaving) => {
                seat.deadline - block + if seat.is_offer() { window } else { 0 }
            }
            _ => return Duration::ZERO,
        };
        self.timing.patience_for(blocks)
    }
}

impl MatchDriver {
    pub fn new(player: &Staker<MatchContract>, entry: MatchEntry, options: MatchOptions) -> Self {
        Self {
            contract: player.contract.clone(),
            journal: player.account.journal.clone(),
            observer: Observer::new(player, entry.index),
            entry,
            options,
            timing: player.timing,
            leaving: false,
            reloading: None,
        }
    }

    /// A stake whose salt is known must not be offered again, and another process may have sent the salt.
    fn on_pairing_undone(&mut self, round: &Round) {
        if self.entry.exposed_to.is_none() {
            let journal = self.journal.clone();
            let commitment = self.entry.secret.commitment();
            let reload = async move { journal.off_thread(move |journal| journal.match_with(commitment)).await };
            self.reloading = Some(round.spawn(reload));
        }
    }

    /// Brings the entry up to date with what was seen, and with the step that is about to be taken.
    fn record(&mut self, seen: &Observation, step: MatchStep) {
        let entry = &mut self.entry;
        entry.ending = match (step, seen.seat()) {
            (MatchStep::Finish, Some(seat)) => Some(self.contract.ending(&seat, entry.stake)),
            (MatchStep::Finish, None) => Some(MatchEnding::Void),
            _ => None,
        };
        let Some(seat) = seen.seat() else { return };
        let is_about_to_reveal = matches!(step, MatchStep::Reveal(_)) && self.options.goal == Goal::Ended;
        let has_revealed = seat.is_paired() && seat.own.shown.is_some();
        if is_about_to_reveal || has_revealed {
            entry.exposed_to.get_or_insert(seat.other.commitment);
        }
    }

    fn effect(&self, round: &Round, seen: &Observation, step: MatchStep) -> Effect {
        if self.options.goal == Goal::Seated && seen.seat().is_some() {
            return Effect::Stop;
        }
        let contract = self.contract.address;
        match step {
            MatchStep::Finish | MatchStep::Leave => Effect::Stop,
            MatchStep::Abandon => Effect::Abandon,
            // An undone stake is not sent again until the journal has said whether its salt is out.
            MatchStep::Stake if self.reloading.is_some() => Effect::Wait,
            MatchStep::Stake => Effect::Send(self.entry.stake_call(), Priority::Stake),
            MatchStep::Retract => Effect::DisplaceStake,
            MatchStep::Cancel(index) => Effect::Send(bindings::cancel(contract, index), Priority::Urgent),
            MatchStep::Reveal(index) => {
                Effect::Send(bindings::reveal(contract, index, &self.entry.secret.salt), Priority::Urgent)
            }
            MatchStep::Claim(index) => Effect::Send(bindings::claim(contract, index), Priority::Claim),
            MatchStep::Wait(awaited) if needs_a_block(round, awaited, seen) => Effect::WaitForBlock,
            MatchStep::Wait(_) => Effect::Wait,
        }
    }

    /// By when the player must be back, counting from the earliest possible pairing.
    fn risk(&self, seen: &Observation) -> Option<Risk> {
        let window = self.contract.window();
        let deadline = match seen.location {
            StakeLocation::Unsigned | StakeLocation::Pending => seen.next_block.saturating_add(window),
            StakeLocation::Absent(_) => return None,
            StakeLocation::Seated(seat) if !seat.must_reveal() || seen.block > seat.deadline => return None,
            StakeLocation::Seated(seat) if seat.is_offer() => seen.block + window,
            StakeLocation::Seated(seat) => seat.deadline,
        };
        let name = seen.seat().map(|seat| format!("match {}", seat.index & !1));
        Some(Risk { amount: self.entry.stake, name, deadline, time_left: self.timing.time_of(deadline - seen.block) })
    }

    fn may_repeat(&self, round: &Round, location: StakeLocation) -> bool {
        let StakeLocation::Absent(absence) = location else { return false };
        let is_worth_repeating = match absence {
            // A stake that sat in the pool until it expired took minutes, and the player may have gone.
            Absence::Expired => round.delivery(&self.entry.stake_call()).attempts.is_empty(),
            Absence::Reverted | Absence::Displaced => true,
            Absence::Untraced | Absence::ChainReset => false,
        };
        // A salt of the player's own can be used only once.
        is_worth_repeating && self.options.salt.is_none() && self.entry.index.is_none()
    }
}

fn stake_state(location: StakeLocation) -> StakeState {
    match location {
        StakeLocation::Unsigned => StakeState::Unsigned,
        StakeLocation::Pending => StakeState::Pending,
        StakeLocation::Absent(_) => StakeState::Missed,
        StakeLocation::Seated(seat) if seat.is_offer() => StakeState::Offered,
        StakeLocation::Seated(seat) if seat.is_settled() => StakeState::Ended,
        StakeLocation::Seated(_) => StakeState::Playing,
    }
}

/// Whether the awaited thing can only come with another block.
pub fn needs_a_block(round: &Round, awaited: MatchWait, seen: &Observation) -> bool {
    let hides_deadline = |seat: Seat| round.hides_passing_of(seat.deadline.saturating_sub(seen.block));
    match awaited {
        MatchWait::Confirmations | MatchWait::Finality => !round.timing.on_demand,
        MatchWait::Opponent | MatchWait::Reveal => seen.seat().is_some_and(hides_deadline),
    }
}
