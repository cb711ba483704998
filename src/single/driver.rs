//! The task that carries one match of the journal to its end: observe, decide, and order the step's call.

use std::time::Duration;

use super::locate::{Search, SearchResult};
use super::reconcile::stake_attempts;
use super::seat::Seat;
use super::step::{Absence, Awaited, Observation, StakeLocation, Step, next_step};
use super::{Ending, Entry, MatchContract, Player, bindings};
use crate::engine::{BackgroundJob, Confirmations, Halt, Next, Priority, Risk, Round, Task, TxRequest};
use crate::eth::{Call, Timing};
use crate::stakes::View;
use crate::store::journal::{GameRef, Journal};
use crate::{Error, Result};

/// Where to stop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// As soon as the stake is in the contract.
    Seated,
    Ended,
}

/// How a match stands. The driver tells it whenever it changes.
#[derive(Clone, PartialEq, Eq)]
pub struct Progress {
    pub entry: Entry,
    pub seen: Observation,
    pub step: Step,
    pub risk: Option<Risk>,
}

pub struct Driver {
    contract: MatchContract,
    journal: Journal,
    entry: Entry,
    goal: Goal,
    timing: Timing,
    needed_confirmations: u64,
    confirmations: Confirmations<Seat>,
    last: Option<Progress>,
    leaving: bool,

    /// Where to look first.
    index: Option<u64>,
    searching: Option<BackgroundJob<(Search, Result<SearchResult>)>>,
    /// The look at which the last search began, and what it found.
    searched_at: Option<u64>,
    found: Option<SearchResult>,
    /// The block at which a search first found the stake absent.
    absent_since: Option<u64>,
    pairing_was_confirmed: bool,
    /// Reading whether another process has revealed.
    recalling: Option<BackgroundJob<Result<Option<Entry>>>>,
}

impl Driver {
    pub fn new(player: &Player, entry: Entry, goal: Goal) -> Self {
        let (searching, searched_at, found, absent_since, recalling, last) = Default::default();
        Self {
            contract: player.contract.clone(),
            journal: player.account.journal.clone(),
            goal,
            timing: player.timing,
            needed_confirmations: player.confirmations,
            confirmations: player.fresh_confirmations(),
            last,
            leaving: false,
            index: entry.index,
            entry,
            searching,
            searched_at,
            found,
            absent_since,
            pairing_was_confirmed: false,
            recalling,
        }
    }

    /// `None` while a search is under way.
    fn observe(&mut self, round: &mut Round) -> Result<Option<Observation>, Halt> {
        self.collect_jobs(round)?;
        let view = self.contract.seat_in(round, self.index.unwrap_or(0))?;
        let Some(location) = self.location(round, &view)? else { return Ok(None) };
        let seat = if let StakeLocation::Seated(seat) = location { Some(seat) } else { None };
        let milestone = seat.and_then(Seat::milestone);
        self.confirmations.note(round.head, milestone);

        // Once the secret is out, asking again whether the same state is confirmed would only spend requests.
        let is_settled_matter = self.last.as_ref().is_some_and(|Progress { seen, .. }| {
            seen.confirmed && seen.seat().and_then(Seat::milestone) == milestone && self.entry.exposed_to.is_some()
        });
        let confirmed = match (location, milestone) {
            (StakeLocation::Absent(_), _) => self.absence_is_confirmed(round),
            (_, None) => false,
            (_, Some(_)) if is_settled_matter => true,
            (_, Some(Seat { index, .. })) => {
                let milestone_of = |answer: bindings::Rps::getMatchReturn| answer.found.seat(index).milestone();
                self.confirmations.check(round, self.contract.address, &bindings::get_match(index), milestone_of)?
            }
        };
        Ok(Some(Observation {
            block: view.block,
            next_block: view.next_block,
            location,
            confirmed,
            stalled: round.stalled && round.timing.dev,
        }))
    }

    fn collect_jobs(&mut self, round: &mut Round) -> Result<(), Halt> {
        if let Some(Ok(Some(stored))) = BackgroundJob::collect(&mut self.recalling) {
            self.entry.exposed_to = self.entry.exposed_to.or(stored.exposed_to);
        }
        let Some((search, found)) = BackgroundJob::collect(&mut self.searching) else { return Ok(()) };
        if let Some(receipt) = search.receipt {
            round.save(move |database| {
                search.attempts.iter().try_for_each(|attempt| attempt.close(database, Some(&receipt)))
            });
        }
        round.eventful = true;
        let found = self.found.insert(found.map_err(Halt::Retry)?);
        if let SearchResult::Live(index) | SearchResult::Ended(Seat { index, .. }) = found {
            self.index = Some(*index);
        }
        let is_absent = matches!(found, SearchResult::Absent(..));
        self.absent_since = self.absent_since.or(Some(round.head.number)).filter(|_| is_absent);
        Ok(())
    }

    fn location(&mut self, round: &mut Round, view: &View<Seat>) -> Result<Option<StakeLocation>, Halt> {
        let seat = view.found;
        if self.entry.is_live_at(&seat) {
            self.found = None;
            self.searching = None;
            return Ok(Some(StakeLocation::Seated(seat)));
        }
        // A pairing with several confirmations keeps its index, and an ending with as many is read twice.
        let ended_as_watched = self.pairing_was_confirmed && self.needed_confirmations > 1 && seat.own.shown.is_some();
        let was_found_ended = matches!(self.found, Some(SearchResult::Ended(ended)) if ended == seat);
        if self.entry.could_have_ended_as(&seat) && (ended_as_watched || was_found_ended) {
            return Ok(Some(StakeLocation::Seated(seat)));
        }

        let delivery = round.delivery(&self.entry.stake_call());
        let is_spent = match delivery.nonce() {
            Some(nonce) => round.mined_count()? > nonce,
            None => false,
        };
        let is_new_here = self.index.is_none() && self.entry.origin == self.contract.chain.origin();
        let is_known_unmined = is_new_here || matches!(self.found, Some(SearchResult::NotMined));
        if is_known_unmined && !is_spent && view.next_block <= self.entry.mine_by {
            return Ok(Some(if delivery.attempts.is_empty() {
                StakeLocation::Unsigned
            } else {
                StakeLocation::Pending
            }));
        }

        let absence = match self.found {
            // An expired stake that was mined after all may have been in time, on another branch.
            Some(SearchResult::Absent(absence, _)) if absence != Absence::Expired || !is_spent => Some(absence),
            _ => None,
        };
        let is_over = absence.is_some() && self.absence_is_confirmed(round);
        if !is_over && self.searching.is_none() && self.searched_at != Some(round.poll) {
            let is_first = is_new_here && is_spent && self.searched_at.is_none();
            self.searched_at = Some(round.poll);
            self.search(round, is_first, seat.is_settled() && self.index.is_some());
        }
        Ok(absence.map(StakeLocation::Absent))
    }

    fn search(&mut self, round: &Round, by_receipt_first: bool, seems_ended: bool) {
        let delivery = round.delivery(&self.entry.stake_call());
        let head = round.head;
        let mut search = Search {
            contract: if seems_ended { self.contract.in_background() } else { self.contract.clone() },
            entry: self.entry.clone(),
            attempts: delivery.attempts,
            journal: self.journal.clone(),
            confirmations: self.needed_confirmations,
            was_seen_live: self.last.as_ref().is_some_and(|last| last.seen.seat().is_some()),
            receipt: None,
        };
        self.searching = Some(round.spawn(async move {
            if search.attempts.is_empty() {
                // Another process may have signed it.
                search.attempts =
                    stake_attempts(&search.contract, &search.journal, &search.entry).await.unwrap_or_default();
            }
            let found =
                if by_receipt_first { search.by_receipt_first(head).await } else { search.thoroughly(head).await };
            (search, found)
        }));
    }

    /// By an old state, or where those are pruned, by the blocks that have come since.
    fn absence_is_confirmed(&self, round: &Round) -> bool {
        let has_lasted =
            self.absent_since.is_some_and(|since| round.head.number >= since + 2 * self.needed_confirmations);
        matches!(self.found, Some(SearchResult::Absent(_, confirmed)) if confirmed || has_lasted || round.stalled && round.timing.on_demand)
    }

    /// Brings the entry up to date with what was seen, and with the step that is about to be taken.
    fn record(&mut self, round: &mut Round, seen: &Observation, step: Step) {
        let mut entry = self.entry.clone();
        entry.ending = (step == Step::Finish).then_some(Ending::Void);
        if let Some(seat) = seen.seat() {
            entry.index = Some(seat.index);
            entry.opponent = seat.is_paired().then_some(seat.other.player).or(entry.opponent);
            entry.ending = (step == Step::Finish).then(|| self.contract.ending(&seat, entry.stake));
            let is_about_to_reveal = matches!(step, Step::Reveal(_)) && self.goal == Goal::Ended;
            let is_exposed = is_about_to_reveal || seat.is_paired() && seat.own.shown.is_some();
            entry.exposed_to = entry.exposed_to.or(is_exposed.then_some(seat.other.commitment));
        }
        if entry != self.entry {
            self.entry = entry.clone();
            round.save(move |database| entry.update(database));
        }
    }

    fn abandon(&self, round: &mut Round, why: Error) -> Halt {
        let entry = self.entry.clone();
        round.save(move |database| entry.abandon(database));
        Halt::Failed(why)
    }

    fn carry_out(&mut self, round: &mut Round, progress: Progress) -> Result<Next<Progress>, Halt> {
        let contract = self.contract.address;
        let game = Some(self.entry.game_ref());
        let seen = progress.seen;
        let time_left = progress.risk.as_ref().map_or(Duration::MAX, |risk| risk.time_left);
        let request = |call, priority| TxRequest::new(call, priority, game.clone()).within(time_left);
        let request = match progress.step {
            Step::Finish | Step::Leave => return Ok(Next::Done(progress)),
            Step::Abandon => return Err(self.abandon(round, Error::failed("interrupted before anything was staked"))),
            Step::Stake => request(self.entry.stake_call(), Priority::Stake),
            Step::Retract => match round.delivery(&self.entry.stake_call()).nonce() {
                Some(nonce) => TxRequest { displaces: Some(nonce), ..request(Call::blank(), Priority::Urgent) },
                None => return Ok(Next::Wait),
            },
            Step::Cancel(index) => request(bindings::cancel(contract, index), Priority::Urgent),
            Step::Reveal(index) => {
                request(bindings::reveal(contract, index, &self.entry.secret.salt), Priority::Urgent)
            }
            Step::Claim(index) => request(bindings::claim(contract, index), Priority::Claim),
            Step::Wait(awaited) => {
                let needs_a_block = needs_a_block(round, awaited, &seen);
                return Ok(round.block_if_stalled(game).filter(|_| needs_a_block).map_or(Next::Wait, Next::Send));
            }
        };
        match round.delivery(&request.call).obstacle().cloned() {
            Some(obstacle)
                if request.priority == Priority::Stake && matches!(seen.location, StakeLocation::Unsigned) =>
            {
                Err(self.abandon(round, obstacle))
            }
            _ => round.reason_to_give_up(&request).map_or(Ok(Next::Send(request)), |reason| Err(Halt::Failed(reason))),
        }
    }

    /// By when the player must be back, counting from the earliest possible pairing.
    fn risk(&self, seen: &Observation) -> Option<Risk> {
        let window = u64::from(self.contract.terms.reveal_blocks);
        let (index, deadline) = match seen.location {
            StakeLocation::Unsigned | StakeLocation::Pending => (None, seen.next_block.saturating_add(window)),
            StakeLocation::Seated(seat) if !seat.must_reveal() || seen.block > seat.deadline => return None,
            StakeLocation::Seated(seat) => {
                (Some(seat.index), if seat.is_offer() { seen.block + window } else { seat.deadline })
            }
            StakeLocation::Absent(_) => return None,
        };
        let name = index.map(|index| format!("match {}", index & !1));
        Some(Risk { amount: self.entry.stake, name, deadline, time_left: self.timing.time_of(deadline - seen.block) })
    }
}

impl Task for Driver {
    type News = Progress;
    type Output = Progress;

    fn advance(&mut self, round: &mut Round, tell: &mut dyn FnMut(Progress)) -> Result<Next<Progress>, Halt> {
        let Some(seen) = self.observe(round)? else { return Ok(Next::Wait) };
        let is_paired = |seen: &Observation| seen.seat().is_some_and(|seat| seat.is_paired() || seat.is_settled());
        let pairing_was_undone = self.last.as_ref().is_some_and(|last| is_paired(&last.seen)) && !is_paired(&seen);
        if pairing_was_undone && self.entry.exposed_to.is_none() {
            let journal = self.journal.clone();
            let commitment = self.entry.secret.commitment();
            self.recalling = Some(
                round.spawn(async move { journal.off_thread(move |journal| journal.match_with(commitment)).await }),
            );
        }
        self.leaving = round.leaving;
        self.timing = round.timing;
        self.pairing_was_confirmed = is_paired(&seen) && (seen.confirmed || self.pairing_was_confirmed);

        let step = next_step(&seen, self.entry.exposed_to.is_some(), round.leaving);
        self.record(round, &seen, step);
        let progress = Progress { entry: self.entry.clone(), seen, step, risk: self.risk(&seen) };
        let last = self.last.replace(progress.clone());
        if last.as_ref().is_none_or(|last| last.step != step) {
            tracing::debug!(entry = self.entry.id, block = seen.block, confirmed = seen.confirmed, ?step, "decided");
            round.eventful = true;
        }
        if self.goal == Goal::Seated && seen.seat().is_some() {
            return Ok(Next::Done(progress));
        }
        if last.as_ref() != Some(&progress) {
            tell(progress.clone());
        }
        // An undone stake is not sent again until the journal has said whether its secret is out.
        if step == Step::Stake && self.recalling.is_some() { Ok(Next::Wait) } else { self.carry_out(round, progress) }
    }

    fn patience(&self) -> Duration {
        let offer = u64::from(self.entry.offer_blocks);
        let reveal = u64::from(self.contract.terms.reveal_blocks);
        let blocks = match self.last.as_ref().map(|last| (last.seen.location, last.seen.block)) {
            None => reveal,
            Some((StakeLocation::Unsigned | StakeLocation::Pending, block)) => {
                self.entry.mine_by.saturating_sub(block) + offer + reveal
            }
            Some((StakeLocation::Seated(seat), _)) if seat.is_settled() && !self.leaving => reveal,
            // Even after the reveal, which a reorg could drop.
            Some((StakeLocation::Seated(seat), block))
                if block <= seat.deadline && (seat.must_reveal() || !self.leaving) =>
            {
                seat.deadline - block + if seat.is_offer() { reveal } else { 0 }
            }
            _ => return Duration::ZERO,
        };
        self.timing.patience_for(blocks)
    }

    fn stake(&self) -> Option<(GameRef, Option<Risk>)> {
        Some((self.entry.game_ref(), self.last.as_ref().and_then(|last| last.risk.clone())))
    }
}

/// Whether what is awaited can come only with another block.
pub fn needs_a_block(round: &Round, awaited: Awaited, seen: &Observation) -> bool {
    let hides_deadline = |seat: Seat| round.hides_passing_of(seat.deadline.saturating_sub(seen.block));
    match awaited {
        Awaited::Confirmations | Awaited::Finality => !round.timing.on_demand,
        Awaited::Opponent | Awaited::Reveal => seen.seat().is_some_and(hides_deadline),
    }
}
