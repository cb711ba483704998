//! An opponent that plays several matches at once, through the same driver as a person.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use alloy::primitives::{Address, I256, U256};
use rand::rngs::StdRng;
use tokio::task::{Id, JoinSet};

use super::step::Place;
use super::{Event, Goal, Player, Start, Stop, Stopped, Wager};
use crate::engine::Pace;
use crate::game::strategy::Strategy;
use crate::store::journal::{Ending, Entry};
use crate::util::amount::difference;
use crate::{Error, ErrorKind, Result, lock};

const MOST_AT_ONCE: usize = 8;
/// Stakes that fail one after another, as when the money has run out, end the run.
const MOST_FAILURES: u32 = 5;

pub struct Bot {
    pub player: Player,
    pub strategy: Strategy,
    /// `None` makes no offers, and joins any at whatever stake.
    pub stake: Option<U256>,
    pub max_games: Option<u64>,
    pub max_loss: Option<U256>,
}

/// Matches that found an opponent, and the money before gas.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub games: u64,
    pub net: I256,
    pub gas_cost: U256,
    /// Left for `resume`, because the bot was stopped.
    pub unfinished: u64,
}

/// Makes the watcher for one match.
pub type Watchers = Arc<dyn Fn() -> Box<dyn FnMut(Event) + Send> + Send + Sync>;

/// A match that is being driven.
struct Running {
    stake: U256,
    against: Address,
    seen: Arc<Mutex<Seen>>,
}

#[derive(Default)]
struct Seen {
    /// Until then it is in its queue, where a second stake would be refused as joining one's own offer.
    paired: bool,
    /// Its journal entries: more than one if a stake was tried afresh.
    entries: BTreeSet<i64>,
}

impl Bot {
    /// Plays until a limit is reached or `stop` is asked, and then sees its matches out.
    pub async fn run(mut self, stop: &Stop, watchers: Watchers) -> Result<Tally> {
        let mut table = Table { drivers: JoinSet::new(), running: HashMap::new(), watchers, stop: Stop::default() };
        for entry in self.player.unfinished().await? {
            table.start(&self.player, Start::Resume(Box::new(entry)));
        }
        let mut pace = Pace::of(&self.player.game.chain).await?;

        let mut rng: StdRng = rand::make_rng();
        let (mut tally, mut failures, mut last_error) = (Tally::default(), 0, None);
        loop {
            if stop.requested() || failures >= MOST_FAILURES {
                table.stop.request();
            }
            let may_start = !table.stop.requested() && self.within_limits(&tally, &table);
            if !may_start && table.running.is_empty() {
                return last_error.filter(|_| failures >= MOST_FAILURES).map_or(Ok(tally), Err);
            }
            if may_start && table.running.len() < MOST_AT_ONCE {
                match self.next_queue(&table).await {
                    Ok(Some((stake, against, join_only))) => {
                        let choice = self.strategy.choose(self.player.game.moves.count(), &mut rng);
                        table.start(&self.player, Start::New(Wager { choice, nonce: None, stake, against, join_only }));
                        pace.quicken();
                    }
                    Ok(None) => {}
                    Err(error) => (failures, last_error) = (failures + 1, Some(error)),
                }
            }
            tokio::select! {
                Some(joined) = table.drivers.join_next_with_id() => {
                    let (id, stopped) = joined.map_err(Error::failed)?;
                    let entries = table.running.remove(&id).map(|ended| lock(&ended.seen).entries.clone()).unwrap_or_default();
                    let orphan = self.books(&entries, stopped.is_err() && !table.stop.requested(), &mut tally)?;
                    orphan.into_iter().for_each(|entry| table.start(&self.player, Start::Resume(Box::new(entry))));
                    match stopped {
                        Ok(stopped) => {
                            self.count(&stopped.entry, &mut tally);
                            failures = 0;
                        }
                        // Somebody else took the offer first.
                        Err(error) if error.kind() == ErrorKind::Reverted || self.stake.is_none() => pace.wait().await,
                        Err(error) => {
                            self.player.game.chain.notify(&format!("A match failed: {error}"));
                            (failures, last_error) = (failures + 1, Some(error));
                        }
                    }
                }
                () = pace.wait() => {}
                () = stop.wait(), if !table.stop.requested() => {}
            }
        }
    }

    /// Counts every running match as played and lost, so that no limit can be overshot.
    fn within_limits(&self, tally: &Tally, table: &Table) -> bool {
        let at_risk =
            table.running.values().map(|running| running.stake).sum::<U256>() + self.stake.unwrap_or_default();
        let worst = difference(at_risk + tally.gas_cost, tally.net.into_raw());
        self.max_games.is_none_or(|most| tally.games + (table.running.len() as u64) < most)
            && self.max_loss.is_none_or(|most| worst.is_negative() || worst.into_raw() <= most)
    }

    /// A stake and an opponent to play, and whether only to join.
    async fn next_queue(&self, table: &Table) -> Result<Option<(U256, Address, bool)>> {
        let is_free = |stake, against| {
            !table
                .running
                .values()
                .any(|running| (running.stake, running.against) == (stake, against) && !lock(&running.seen).paired)
        };
        if let Some(stake) = self.stake.filter(|stake| is_free(*stake, Address::ZERO)) {
            return Ok(Some((stake, Address::ZERO, false)));
        }
        let game = &self.player.game;
        let seats = game.live_seats(game.chain.head().await?).await?;
        Ok(seats.found.iter().find_map(|offer| {
            let against = if offer.other.player.is_zero() { Address::ZERO } else { offer.own.player };
            let wanted = offer.is_open_to(self.player.account.address(), seats.next_block)
                && self.stake.is_none_or(|stake| stake == offer.stake);
            (wanted && is_free(offer.stake, against)).then_some((offer.stake, against, true))
        }))
    }

    /// Books the entries of a driver that has stopped. With `may_retry`, gives back one that is still unfinished.
    fn books(&self, entries: &BTreeSet<i64>, may_retry: bool, tally: &mut Tally) -> Result<Option<Entry>> {
        let journal = &self.player.account.journal;
        let mut unfinished = journal.unfinished()?.into_iter().find(|entry| entries.contains(&entry.id));
        let retry = unfinished.take_if(|_| may_retry);
        tally.unfinished += u64::from(unfinished.is_some());
        for id in entries.iter().filter(|id| retry.as_ref().is_none_or(|entry| entry.id != **id)) {
            tally.gas_cost += journal.gas_spent(*id)?.1;
        }
        Ok(retry)
    }

    fn count(&mut self, entry: &Entry, tally: &mut Tally) {
        if let Some(Ending::Settled { opponent_move, payout, .. }) = entry.ending {
            tally.games += u64::from(entry.opponent.is_some());
            tally.net += difference(payout, entry.stake);
            opponent_move.into_iter().for_each(|choice| self.strategy.observe(choice));
        }
    }
}

struct Table {
    drivers: JoinSet<Result<Stopped>>,
    running: HashMap<Id, Running>,
    watchers: Watchers,
    stop: Stop,
}

impl Table {
    fn start(&mut self, player: &Player, start: Start) {
        let (stake, against) = match &start {
            Start::New(wager) => (wager.stake, wager.against),
            Start::Resume(entry) => (entry.stake, entry.against),
        };
        let seen: Arc<Mutex<Seen>> = Arc::default();
        let (player, stop, mut watcher, shared) = (player.clone(), self.stop.clone(), (self.watchers)(), seen.clone());
        let driver = self.drivers.spawn(async move {
            let mut watch = |event: Event| {
                if let Event::Step(entry, sight, _) = event {
                    let mut seen = lock(&shared);
                    seen.paired = matches!(sight.place, Place::Seated(seat) if !seat.is_offer());
                    seen.entries.insert(entry.id);
                }
                watcher(event);
            };
            player.run(start, Goal::Ended, &stop, &mut watch).await
        });
        self.running.insert(driver.id(), Running { stake, against, seen });
    }
}
