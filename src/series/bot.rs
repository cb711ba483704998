//! An opponent that plays several series at once, through the same engine as a person.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use alloy::primitives::{Address, B256, U256};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::mpsc;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::connection::ConnectionOptions;
use super::{Challenge, Ending, News, PlayerInput, SeriesPlayer, Start, Stopped};
use crate::chooser::MoveChooser;
use crate::single::bot::{Limits, MOST_AT_ONCE, MOST_FAILURES, Tally};
use crate::stakes::StakeState;
use crate::store::journal::GameRef;
use crate::util::amount::difference;
use crate::util::lock;
use crate::util::waits::Wait;
use crate::{Error, ErrorKind, Result};

/// Opponents. Each may have a process of its own.
const MOST_REMEMBERED: usize = 64;

pub struct SeriesBot {
    pub player: SeriesPlayer,
    pub chooser: MoveChooser,
    /// `None` makes no offers, and joins any on whatever terms.
    pub challenge: Option<Challenge>,
    pub limits: Limits,
}

/// About the series with this number, which counts the bot's series.
pub enum BotNews<'a> {
    Of(u64, &'a News),
    Stopped(u64, &'a Result<Stopped>),
}

impl SeriesBot {
    /// Plays until a limit is reached, its program fails or `stop` is asked, and then sees its series out.
    pub async fn run(self, stop: &CancellationToken, mut watcher: impl FnMut(BotNews)) -> Result<Tally> {
        let player = self.player.clone();
        let winding_down = CancellationToken::new();
        let (sender, mut news) = mpsc::unbounded_channel();
        let choosers = Mutex::new(Choosers { unused: self.chooser, by_opponent: HashMap::new() });
        let mut running = FuturesUnordered::new();
        let mut tally = Tally::default();
        let mut started = 0;
        let mut failures = 0;
        let mut last_error = None;
        // The series that is still looking for an opponent. A second would only compete with it.
        let mut seeking = None;
        let mut to_start: Vec<Start> =
            player.unfinished().await?.into_iter().map(Box::new).map(Start::Resume).collect();
        loop {
            for start in to_start.drain(..) {
                (started, seeking) = (started + 1, Some(started + 1));
                let number = started;
                let sender = sender.clone();
                let series =
                    play(&player, start, &choosers, &winding_down, move |news| _ = sender.send((number, news)));
                running.push(async move { (number, series.await) });
            }
            if stop.is_cancelled() || failures >= MOST_FAILURES {
                winding_down.cancel();
            }
            let stake = self.challenge.as_ref().map_or(U256::ZERO, |challenge| challenge.stake);
            let is_within_limits = self.limits.allow(&tally, running.len(), stake * U256::from(running.len() + 1));
            let may_start = !winding_down.is_cancelled() && is_within_limits;
            if !may_start && running.is_empty() {
                return last_error.filter(|_| failures >= MOST_FAILURES).map_or(Ok(tally), Err);
            }
            let next = async {
                sleep(Wait::BotAfterFailure.duration() * u32::from(last_error.is_some())).await;
                match &self.challenge {
                    Some(challenge) => challenge.clone(),
                    None => next_offer(&player).await,
                }
            };
            tokio::select! {
                        biased;
                        Some((number, news)) = news.recv() => {
                            let has_begun = matches!(&news, News::Progress(progress) if progress.place == StakeState::Playing);
                            seeking.take_if(|seeking| *seeking == number && has_begun);
                            watcher(BotNews::Of(number, &news));
                        }
                        Some((number, Played { stopped, mut tries, broken_chooser })) = running.next() => {
                            while let Ok((number, news)) = news.try_recv() {
                                watcher(BotNews::Of(number, &news));
                            }
                            watcher(BotNews::Stopped(number, &stopped));
                            seeking.take_if(|seeking| *seeking == number);
                            match stopped {
                                Ok(stopped) => {
                                    count(&mut tally, &stopped);
                                    if !winding_down.is_cancelled() {
            failures = 0;
            last_error = None;
                                    }
                                }
                                Err(error) => {
                                    let is_outage = matches!(error.kind(), ErrorKind::Unreachable | ErrorKind::Refused);
                                    failures += u32::from(!is_outage && self.challenge.is_some());
                                    last_error = Some(error);
                                    // A journal that cannot be read must not end the series that are running.
                                    let left = player.unfinished().await.unwrap_or_default();
                                    if winding_down.is_cancelled() {
                                        tally.unfinished = left.len() as u64;
                                    } else {
                                        // Their gas is counted when they stop again.
                                        tries.retain(|game| left.iter().all(|series| series.entry.game_ref() != *game));
                                        to_start.extend(left.into_iter().map(Box::new).map(Start::Resume));
                                    }
                                }
                            }
                            tally.gas_cost += player.player.account.gas_cost_of(tries).await;
                            if broken_chooser.is_some() {
            failures = MOST_FAILURES;
            last_error = broken_chooser;
                            }
                        }
                        challenge = next, if may_start && seeking.is_none() && running.len() < MOST_AT_ONCE => {
                            to_start.push(Start::New(challenge));
                        }
                        () = stop.cancelled(), if !winding_down.is_cancelled() => {}
                    }
        }
    }
}

/// A mind for each opponent, kept from one series to the next.
struct Choosers {
    unused: MoveChooser,
    by_opponent: HashMap<Address, MoveChooser>,
}

struct Played {
    stopped: Result<Stopped>,
    /// The series, and any tries before it that got no game.
    tries: BTreeSet<GameRef>,
    broken_chooser: Option<Error>,
}

async fn play(
    player: &SeriesPlayer,
    start: Start,
    choosers: &Mutex<Choosers>,
    stop: &CancellationToken,
    mut watcher: impl FnMut(News),
) -> Played {
    let tries = Mutex::new(BTreeSet::new());
    let input = PlayerInput::default();
    let opponent = Mutex::new(Address::ZERO);
    let last_throw = Mutex::new(None);
    let watcher = |news: News| {
        match &news {
            News::Progress(progress) => {
                *lock(&opponent) = progress.entry.opponent.unwrap_or_default();
                lock(&tries).insert(progress.entry.game_ref());
            }
            News::Thrown { throw, .. } => *lock(&last_throw) = Some(*throw),
            News::MovedAtRandom(_) => {}
        }
        watcher(news);
    };
    let mut series = std::pin::pin!(player.run(start, &input, stop, watcher));
    let mut seated = None;
    let choosing = async {
        input.wanted().await;
        let take_chooser = || {
            let mut choosers = lock(choosers);
            choosers.by_opponent.remove(&*lock(&opponent)).unwrap_or_else(|| choosers.unused.for_next_opponent())
        };
        input.play_by(seated.insert(take_chooser())).await
    };
    let (stopped, broken_chooser) = tokio::select! {
        biased;
        stopped = &mut series => (stopped, None),
        failure = choosing => (series.await, Some(failure)),
    };
    if let Some(mut chooser) = seated.filter(|_| broken_chooser.is_none()) {
        lock(&last_throw).inspect(|throw| chooser.observe(throw.own, Some(throw.other)));
        let known = &mut lock(choosers).by_opponent;
        if known.len() >= MOST_REMEMBERED {
            known.clear();
        }
        known.insert(*lock(&opponent), chooser);
    }
    let tries = std::mem::take(&mut *lock(&tries));
    Played { stopped, tries, broken_chooser }
}

fn count(tally: &mut Tally, Stopped { last, .. }: &Stopped) {
    if let Some(Ending::Settled { status, payout }) = last.entry.ending {
        tally.games += u64::from(status.winner().or(status.absentee()).is_some());
        tally.net += difference(payout, last.entry.stake);
    }
}

async fn next_offer(player: &SeriesPlayer) -> Challenge {
    let chain = &player.contract.chain;
    let own = player.player.account.address();
    let mut seen = B256::ZERO;
    loop {
        if let Ok(head) = chain.head().await
            && std::mem::replace(&mut seen, head.hash) != head.hash
            && let Ok(live) = player.contract.live(head.number).await
            && let Some(offer) = live.found.iter().find(|offer| offer.is_open_to(own, live.next_block))
        {
            let connection = ConnectionOptions {
                path: offer.contact.path(),
                relays: Vec::new(),
                own_address: chain.own_address().await,
            };
            return Challenge {
                stake: offer.stake,
                wins: offer.wins,
                against: Address::ZERO,
                connection,
                only: Some(offer.id),
            };
        }
        sleep(Wait::BetweenOfferReads.duration()).await;
    }
}
