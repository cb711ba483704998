//! An opponent that plays several matches at once, through the same engine as a person.

use std::collections::{BTreeMap, BTreeSet};

use alloy::primitives::{Address, I256, U256};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::offers::Offers;
use super::reconcile::Unfinished;
use super::seat::Seat;
use super::{Ending, Goal, Player, Progress, Start, Stopped, Wager};
use crate::chooser::MoveChooser;
use crate::util::amount::difference;
use crate::util::waits::Wait;
use crate::{Error, ErrorKind, Result};

pub const MOST_AT_ONCE: usize = 8;
/// Stakes that fail one after another, as when the money has run out, end the run. An outage does not.
pub const MOST_FAILURES: u32 = 5;

pub struct Bot {
    pub player: Player,
    pub chooser: MoveChooser,
    /// `None` makes no offers, and joins any at whatever stake.
    pub stake: Option<U256>,
    pub limits: Limits,
}

#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub games: Option<u64>,
    pub loss: Option<U256>,
}

impl Limits {
    /// Whether another game may start. `at_stake` has its stake and those of the running games, which all count as
    /// played and lost, so that no limit can be overshot.
    pub fn allow(&self, tally: &Tally, running: usize, at_stake: U256) -> bool {
        let worst = difference(at_stake + tally.gas_cost, tally.net.into_raw());
        self.games.is_none_or(|most| tally.games + (running as u64) < most)
            && self.loss.is_none_or(|most| worst.is_negative() || worst.into_raw() <= most)
    }
}

/// Matches that found an opponent, and the money before gas.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub games: u64,
    pub net: I256,
    pub gas_cost: U256,
    /// Left unfinished, because the bot was stopped.
    pub unfinished: u64,
}

/// About the match with this number, which counts the bot's matches.
pub enum BotNews<'a> {
    Progress(u64, &'a Progress),
    Stopped(u64, &'a Result<Stopped>),
}

enum Input {
    Progress(u64, Box<Progress>),
    Offers(Vec<Seat>),
    Reopened(Vec<Unfinished>),
}

/// A match that is being driven.
struct Running {
    stake: U256,
    against: Address,
    /// Until then it is in its queue, where a second stake would be refused as joining one's own offer.
    paired: bool,
    /// More than one if a stake was tried afresh.
    entries: BTreeSet<i64>,
}

#[derive(Default)]
struct Session {
    running: BTreeMap<u64, Running>,
    started: u64,
    offers: Vec<Seat>,
    /// The offer that each match was started for, so that it is not joined twice.
    joining: BTreeMap<u64, u64>,
    tally: Tally,
    failures: u32,
}

impl Bot {
    /// Plays until a limit is reached or `stop` is asked, and then sees its matches out.
    pub async fn run(mut self, stop: &CancellationToken, mut watcher: impl FnMut(BotNews)) -> Result<Tally> {
        let player = self.player.clone();
        let winding_down = CancellationToken::new();
        let (sender, mut inputs) = mpsc::unbounded_channel();
        let mut to_start: Vec<Start> =
            player.unfinished().await?.into_iter().map(|known| Start::Resume(Box::new(known))).collect();
        let known = to_start
            .iter()
            .filter_map(|start| if let Start::Resume(known) = start { Some(known.entry.id) } else { None });
        let mut following = std::pin::pin!(follow_offers(&player, self.stake, known.collect(), &sender));
        let mut session = Session::default();
        let mut matches = FuturesUnordered::new();
        let mut next_start = Instant::now();
        let mut last_error = None;
        loop {
            if stop.is_cancelled() || session.failures >= MOST_FAILURES {
                winding_down.cancel();
            }
            for start in to_start.drain(..) {
                let number = session.add(&start);
                let player = &player;
                let stop = &winding_down;
                let sender = &sender;
                let watcher = move |progress| _ = sender.send(Input::Progress(number, Box::new(progress)));
                matches.push(async move { (number, player.run(start, Goal::Ended, stop, watcher).await) });
            }
            let may_start = !winding_down.is_cancelled() && self.is_within_limits(&session);
            if !may_start && session.running.is_empty() {
                return last_error.filter(|_| session.failures >= MOST_FAILURES).map_or(Ok(session.tally), Err);
            }
            let is_pausing = Instant::now() < next_start;
            if may_start
                && !is_pausing
                && let Some(wager) = self.next_wager(&mut session)
            {
                match self.chooser.choose_off_thread().await {
                    Ok(choice) => to_start.push(Start::New(Wager { choice, ..wager })),
                    Err(error) => (session.failures, last_error) = (MOST_FAILURES, Some(error)),
                }
                continue;
            }
            tokio::select! {
                        biased;
                        Some(input) = inputs.recv() => to_start.extend(session.take_in(input, &mut watcher)),
                        Some((number, stopped)) = matches.next() => {
                            while let Ok(input) = inputs.try_recv() {
                                to_start.extend(session.take_in(input, &mut watcher));
                            }
                            watcher(BotNews::Stopped(number, &stopped));
                            let may_retry = stopped.is_err() && !winding_down.is_cancelled();
                            to_start.extend(self.book(&mut session, number, &stopped, may_retry).await?);
                            // A revert means that somebody else took the offer first.
                            if let Some(error) = stopped.err().filter(|error| error.kind() != ErrorKind::Reverted) {
                                let is_outage = matches!(error.kind(), ErrorKind::Unreachable | ErrorKind::Refused);
                                session.failures += u32::from(!is_outage && self.stake.is_some());
            next_start = Instant::now() + Wait::BotAfterFailure.duration();
            last_error = Some(error);
                            }
                        }
                        error = &mut following => return Err(error),
                        () = sleep_until(next_start), if is_pausing => {}
                        () = stop.cancelled(), if !winding_down.is_cancelled() => {}
                    }
        }
    }

    fn is_within_limits(&self, Session { running, tally, .. }: &Session) -> bool {
        let at_stake = running.values().map(|running| running.stake).sum::<U256>() + self.stake.unwrap_or_default();
        self.limits.allow(tally, running.len(), at_stake)
    }

    /// It lacks its move.
    fn next_wager(&self, session: &mut Session) -> Option<Wager> {
        let is_free = |stake, against| {
            session
                .running
                .values()
                .all(|running| running.paired || (running.stake, running.against) != (stake, against))
        };
        if session.running.len() >= MOST_AT_ONCE {
            return None;
        }
        let (stake, against, join_only) = match self.stake.filter(|stake| is_free(*stake, Address::ZERO)) {
            Some(stake) => (stake, Address::ZERO, false),
            None => {
                let queue_of =
                    |offer: &Seat| if offer.other.player.is_zero() { Address::ZERO } else { offer.own.player };
                let is_untried = |offer: &&Seat| !session.joining.values().any(|index| *index == offer.index);
                let offer =
                    *session.offers.iter().filter(is_untried).find(|offer| is_free(offer.stake, queue_of(offer)))?;
                session.joining.insert(session.started, offer.index);
                (offer.stake, queue_of(&offer), true)
            }
        };
        Some(Wager { choice: 0, salt: None, stake, against, join_only })
    }

    /// Counts a match that has stopped. With `may_retry`, gives it back if it is still unfinished.
    async fn book(
        &mut self,
        session: &mut Session,
        number: u64,
        stopped: &Result<Stopped>,
        may_retry: bool,
    ) -> Result<Option<Start>> {
        let mut entries = session.running.remove(&number).map(|running| running.entries).unwrap_or_default();
        if let Some(index) = session.joining.remove(&number) {
            session.offers.retain(|offer| {
                offer.index != index || stopped.as_ref().is_err_and(|error| error.kind() != ErrorKind::Reverted)
            });
        }
        if let Ok(Stopped { last: Progress { entry, .. }, .. }) = stopped {
            if session.failures < MOST_FAILURES {
                session.failures = 0;
            }
            if let Some(Ending::Settled { opponent_move, payout, .. }) = entry.ending {
                session.tally.games += u64::from(entry.opponent.is_some());
                session.tally.net += difference(payout, entry.stake);
                entry.opponent.inspect(|_| self.chooser.observe(entry.secret.choice, opponent_move));
            }
        }
        let has_ended = stopped.as_ref().is_ok_and(|stopped| stopped.last.entry.ending.is_some());
        let unfinished = if has_ended { Vec::new() } else { self.player.unfinished().await.unwrap_or_default() };
        let mut unfinished = unfinished.into_iter().find(|unfinished| entries.contains(&unfinished.entry.id));
        let retry = unfinished.take_if(|_| may_retry);
        session.tally.unfinished += u64::from(unfinished.is_some());
        entries.retain(|id| retry.as_ref().is_none_or(|retry| retry.entry.id != *id));
        session.tally.gas_cost +=
            self.player.account.gas_cost_of(entries.into_iter().map(super::Entry::game_ref_of)).await;
        Ok(retry.map(|unfinished| Start::Resume(Box::new(unfinished))))
    }
}

impl Session {
    fn add(&mut self, start: &Start) -> u64 {
        let (stake, against, entries) = match start {
            Start::New(wager) => (wager.stake, wager.against, BTreeSet::new()),
            Start::Resume(unfinished) => {
                (unfinished.entry.stake, unfinished.entry.against, [unfinished.entry.id].into())
            }
        };
        self.running.insert(self.started, Running { stake, against, paired: false, entries });
        self.started += 1;
        self.started - 1
    }

    /// Gives the matches that are to be started.
    fn take_in(&mut self, input: Input, watcher: &mut impl FnMut(BotNews)) -> Vec<Start> {
        match input {
            Input::Offers(offers) => self.offers = offers,
            Input::Reopened(reopened) => {
                return reopened.into_iter().map(|found| Start::Resume(Box::new(found))).collect();
            }
            Input::Progress(number, progress) => {
                if let Some(running) = self.running.get_mut(&number) {
                    running.paired = progress.seen.seat().is_some_and(|seat| !seat.is_offer());
                    running.entries.insert(progress.entry.id);
                }
                watcher(BotNews::Progress(number, &progress));
            }
        }
        Vec::new()
    }
}

/// Scans the contract once, then follows its offers. It ends only if the engine does.
async fn follow_offers(
    player: &Player,
    stake: Option<U256>,
    known: Vec<i64>,
    inputs: &mpsc::UnboundedSender<Input>,
) -> Error {
    let start = async || {
        let survey = player.survey(&known).await?;
        let _ = inputs.send(Input::Reopened(survey.reopened));
        Offers::from_now(player, stake, survey.offers).await
    };
    let offers = loop {
        match start().await {
            Ok(offers) => break offers,
            Err(_) => sleep(Wait::BotAfterFailure.duration()).await,
        }
    };
    let Err(error) =
        offers.watch(player, Wait::BetweenOfferReads.duration(), |offers| _ = inputs.send(Input::Offers(offers))).await;
    error
}
