//! The bot's bookkeeping: which games are running, which is to start next, and when to stop.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use alloy::primitives::{Address, U256};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Limits, Played, Seeks, Tally};
use crate::stakes::{Game, GameEntry, Owned, Player, Progress, Request, StakeState, Start, Stopped};
use crate::store::journal::GameRef;
use crate::util::amount::difference;
use crate::util::waits::Wait;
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

struct Running {
    stake: U256,
    against: Address,
    /// The offer that this game was started to take.
    offer: Option<u64>,
    has_opponent: bool,
    /// The game's entry, and those of any earlier stakes that got no game.
    entries: BTreeSet<GameRef>,
}

impl Running {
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

    /// The next game to start now, with its number. From then on it counts as running.
    pub fn start_due(&mut self) -> Option<(u64, Start<G>)> {
        let (running, start) = if let Some(unfinished) = self.to_resume.pop_front() {
            let summary = unfinished.entry.summary();
            let entries = BTreeSet::from([unfinished.entry.game_ref()]);
            let running =
                Running { stake: summary.stake, against: summary.against, offer: None, has_opponent: false, entries };
            (running, Start::Resume(Box::new(unfinished)))
        } else {
            let request = self.next_request()?.clone();
            let Request { stake, against, only: offer, .. } = request;
            (Running { stake, against, offer, has_opponent: false, entries: BTreeSet::new() }, Start::New(request))
        };
        self.next_number += 1;
        self.running.insert(self.next_number, running);
        Some((self.next_number, start))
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
        let running_stakes: U256 = self.running.values().map(|game| game.stake).sum();
        let next_stake = self.own_request().map_or(U256::ZERO, |request| request.stake);
        !matches!(self.seeks, Seeks::Nothing)
            && !self.winding_down.is_cancelled()
            && self.limits.allow(&self.tally, self.running.len(), running_stakes + next_stake)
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

    pub async fn on_stopped(&mut self, player: &Player<G>, number: u64, Played { stopped, broken_chooser }: Played<G>) {
        let Some(Running { offer, mut entries, .. }) = self.running.remove(&number) else { return };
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
                Some(_) => self.tally.unfinished += 1,
                None => {}
            }
        }
        self.tally.gas_cost += player.account.gas_cost_of(entries).await;
    }

    fn count_result(&mut self, stopped: &Stopped<G>) {
        self.failures_in_a_row = 0;
        let summary = stopped.last.entry.summary();
        let Some(settlement) = summary.settlement else { return };
        self.tally.net += difference(settlement.payout, summary.stake);
        if settlement.had_opponent {
            self.tally.games += 1;
        }
    }

    fn count_failure(&mut self, error: &Error) {
        self.paused_until = Instant::now() + Wait::BotAfterFailure.duration();
        let is_outage = matches!(error.kind(), ErrorKind::Unreachable | ErrorKind::Refused);
        // A bot that only takes offers cannot help what strangers offer.
        if is_outage || matches!(self.seeks, Seeks::AnyOffer) {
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
