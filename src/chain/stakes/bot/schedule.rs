//! The bot's bookkeeping: which games are running, which is to start next, and when to stop.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use alloy::primitives::{Address, U256};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Limits, Played, Seeks, Tally};
use crate::chain::stakes::{Game, GameEntry, Owned, Progress, Request, StakeState, Staker, Start, Stopped};
use crate::rules::amount::difference;
use crate::store::journal::GameRef;
use crate::system::waits::Wait;
use crate::{Error, ErrorKind, Result};

const MOST_AT_ONCE: usize = 8;
/// This many failed stakes in a row end the run, as when the money has run out. An outage does not count.
const MOST_FAILURES: u32 = 5;

pub struct Schedule<'a, G: Game> {
    seeks: &'a Seeks<G>,
    limits: Limits,
    winding_down: CancellationToken,
    to_resume: VecDeque<Owned<G>>,
    /// Nothing new is staked before the contract has been asked what is at stake already.
    has_surveyed: bool,
    offers: Vec<Request<G>>,
    running: BTreeMap<u64, Running>,
    next_number: u64,
    tally: Tally,
    failures_in_a_row: u32,
    paused_until: Instant,
    fatal_error: Option<Error>,
}

pub struct Due<G: Game> {
    pub number: u64,
    pub start: Start<G>,
    pub most_for_misses: U256,
}

struct Running {
    stake: U256,
    /// The part of the limit on the loss that is set aside for stakes that get no game.
    most_for_misses: U256,
    against: Address,
    /// The offer that this game was started to take.
    offer: Option<u64>,
    has_opponent: bool,
    /// The game's entry, and those of any earlier stakes that got no game.
    entries: BTreeSet<GameRef>,
}

impl Running {
    fn new(stake: U256, against: Address) -> Self {
        Self { stake, most_for_misses: U256::ZERO, against, offer: None, has_opponent: false, entries: BTreeSet::new() }
    }

    /// A second stake on the same terms would only find the first one waiting.
    fn competes_with<G: Game>(&self, request: &Request<G>) -> bool {
        let takes_the_same_offer = self.offer.is_some() && self.offer == request.only;
        takes_the_same_offer || !self.has_opponent && (self.stake, self.against) == (request.stake, request.against)
    }
}

impl<'a, G: Game> Schedule<'a, G> {
    pub fn new(seeks: &'a Seeks<G>, limits: Limits, stop: CancellationToken) -> Self {
        Self {
            seeks,
            limits,
            winding_down: stop,
            to_resume: VecDeque::new(),
            has_surveyed: false,
            offers: Vec::new(),
            running: BTreeMap::new(),
            next_number: 0,
            tally: Tally::default(),
            failures_in_a_row: 0,
            paused_until: Instant::now(),
            fatal_error: None,
        }
    }

    /// The next game to start now. From then on it counts as running.
    pub fn start_due(&mut self) -> Option<Due<G>> {
        let (running, start) = if let Some(owned) = self.to_resume.pop_front() {
            let summary = owned.entry.summary();
            let mut running = Running::new(summary.stake, summary.against);
            running.entries.insert(owned.entry.game_ref());
            (running, Start::Resume(Box::new(owned)))
        } else {
            let request = self.next_request()?.clone();
            let most_for_misses = self.room_after(request.stake)?.min(self.limits.gas.misses);
            let running =
                Running { offer: request.only, most_for_misses, ..Running::new(request.stake, request.against) };
            (running, Start::New(request))
        };
        self.next_number += 1;
        // With no limit on the loss, the usual budget for misses applies.
        let most_for_misses = self.limits.loss.map_or(U256::MAX, |_| running.most_for_misses);
        self.running.insert(self.next_number, running);
        Some(Due { number: self.next_number, start, most_for_misses })
    }

    fn next_request(&self) -> Option<&Request<G>> {
        let is_ready = self.has_surveyed && self.pause_ends().is_none() && self.running.len() < MOST_AT_ONCE;
        if !is_ready || !self.wants_more() {
            return None;
        }
        let mut requests = self.own_request().into_iter().chain(&self.offers);
        requests.find(|request| !self.running.values().any(|game| game.competes_with(request)))
    }

    fn own_request(&self) -> Option<&Request<G>> {
        if let Seeks::Game(request) = self.seeks { Some(request) } else { None }
    }

    fn wants_more(&self) -> bool {
        let next_stake = self.own_request().map_or(U256::ZERO, |request| request.stake);
        !matches!(self.seeks, Seeks::Nothing)
            && !self.winding_down.is_cancelled()
            && self.limits.allow_another_game(&self.tally, self.running.len())
            && self.room_after(next_stake).is_some()
    }

    /// What the limit on the loss would leave, if the running games and one more with this stake all went as badly as
    /// they can.
    fn room_after(&self, stake: U256) -> Option<U256> {
        let gas = self.limits.gas.playing;
        let running: U256 = self.running.values().map(|game| game.stake + gas + game.most_for_misses).sum();
        self.limits.room(&self.tally, running + stake + gas)
    }

    /// `None` unless the bot is pausing after a failure.
    pub fn pause_ends(&self) -> Option<Instant> {
        Some(self.paused_until).filter(|end| Instant::now() < *end)
    }

    pub fn is_over(&self) -> bool {
        let awaits_survey = !self.has_surveyed && !self.winding_down.is_cancelled();
        self.running.is_empty() && !awaits_survey && !self.wants_more()
    }

    pub fn outcome(self) -> Result<Tally> {
        self.fatal_error.map_or(Ok(self.tally), Err)
    }

    pub fn resume(&mut self, game: Owned<G>) {
        self.to_resume.push_back(game);
    }

    pub fn on_surveyed(&mut self, reopened: Vec<Owned<G>>) {
        self.has_surveyed = true;
        self.to_resume.extend(reopened);
    }

    pub fn on_offers(&mut self, offers: Vec<Request<G>>) {
        self.offers = offers;
    }

    pub fn on_progress(&mut self, number: u64, progress: &Progress<G>) {
        if let Some(game) = self.running.get_mut(&number) {
            game.has_opponent = matches!(progress.state, StakeState::Playing | StakeState::Ended);
            game.entries.insert(progress.entry.game_ref());
        }
    }

    pub async fn on_stopped(&mut self, player: &Staker<G>, number: u64, Played { stopped, broken_chooser }: Played<G>) {
        let Some(Running { stake, offer, mut entries, .. }) = self.running.remove(&number) else { return };
        if let Some(error) = broken_chooser {
            self.give_up(error);
        }
        // A revert means that somebody else took the offer first, which is no failure.
        let failure = stopped.as_ref().err().filter(|error| error.kind() != ErrorKind::Reverted);
        match failure {
            Some(error) => self.count_failure(error),
            None => self.offers.retain(|request| request.only != offer),
        }
        if let Ok(stopped) = &stopped {
            self.count_result(stopped);
        }

        if !stopped.as_ref().is_ok_and(|stopped| stopped.last.entry.summary().is_closed) {
            // A journal that cannot be read must not end the games that are still running.
            let unfinished = player.unfinished().await.unwrap_or_default();
            match unfinished.into_iter().find(|game| entries.contains(&game.entry.game_ref())) {
                Some(game) if stopped.is_err() && !self.winding_down.is_cancelled() => {
                    // Its gas is counted when it stops again.
                    entries.remove(&game.entry.game_ref());
                    self.to_resume.extend(player.try_own(&game));
                }
                Some(_) => {
                    self.tally.unfinished += 1;
                    self.tally.unfinished_stakes += stake;
                }
                None => {}
            }
        }
        self.tally.gas_cost += player.account.gas_cost_of(entries).await;
        self.follow_gas_price(player).await;
    }

    async fn follow_gas_price(&mut self, player: &Staker<G>) {
        if let Some(request) = self.own_request().filter(|_| self.limits.loss.is_some())
            && let Ok(budget) = player.gas_budget(&request.options).await
        {
            self.limits.gas = budget;
        }
    }

    fn count_result(&mut self, stopped: &Stopped<G>) {
        self.failures_in_a_row = 0;
        let summary = stopped.last.entry.summary();
        let Some(settlement) = summary.settlement else { return };
        // A payout that is not known counts as nothing, so that the limit on the loss still holds.
        self.tally.net += difference(settlement.payout.unwrap_or_default(), summary.stake);
        if settlement.had_opponent {
            self.tally.games += 1;
        }
    }

    fn count_failure(&mut self, error: &Error) {
        self.paused_until = Instant::now() + Wait::BotAfterFailure.duration();
        // A bot that only takes offers cannot help what strangers offer.
        if error.lies_with_node() || matches!(self.seeks, Seeks::AnyOffer) {
            return;
        }
        self.failures_in_a_row += 1;
        if self.failures_in_a_row >= MOST_FAILURES {
            self.give_up(error.clone());
        }
    }

    fn give_up(&mut self, error: Error) {
        self.fatal_error.get_or_insert(error);
        self.winding_down.cancel();
    }
}
