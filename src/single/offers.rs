//! Following the offers that a player could join. It reads the newest matches by index, so a look costs the same
//! however many others have played.

use std::convert::Infallible;
use std::time::Duration;

use alloy::primitives::{Address, U256};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::MatchContract;
use super::seat::{Seat, Status};
use crate::Result;
use crate::engine::{BackgroundJob, Halt, Next, Round, Task};
use crate::eth::Head;
use crate::stakes::Player;

/// Matches read at each look, of which the first two were read before: a reorg can renumber those.
const WINDOW: u64 = 12;
const REREAD: u64 = 2;
const MOST_FOLLOWED: usize = 12;

#[derive(Clone)]
pub struct Offers {
    contract: MatchContract,
    player: Address,
    /// `None` for any.
    stake: Option<U256>,
    /// The number of the first match that has not been seen.
    frontier: u64,
    followed: Vec<Seat>,
    /// The last look reached a match that does not exist yet.
    is_up_to_date: bool,
}

impl Offers {
    /// From a few matches before the one at `index`.
    pub fn near(player: &Player<MatchContract>, index: u64) -> Self {
        let contract = player.contract.in_background();
        let frontier = (index / 2).saturating_sub(WINDOW / 2);
        Self {
            contract,
            player: player.account.address(),
            stake: None,
            frontier,
            followed: Vec::new(),
            is_up_to_date: false,
        }
    }

    /// The `live` offers, and those to come.
    pub async fn from_now(player: &Player<MatchContract>, stake: Option<U256>, live: Vec<Seat>) -> Result<Self> {
        let mut offers = Self { stake, ..Self::near(player, 2 * match_count(&player.contract.in_background()).await?) };
        offers.follow(live, 0);
        Ok(offers)
    }

    /// Tells `watcher` the open offers after new blocks, at most once in `interval`. It outlasts any outage.
    pub async fn watch(
        self,
        player: &Player<MatchContract>,
        interval: Duration,
        watcher: impl FnMut(Vec<Seat>),
    ) -> Result<Infallible> {
        let watch = Watch { offers: self, interval, looking: None, last_look: None };
        player.account.run(watch, Vec::new(), &CancellationToken::new(), watcher).await
    }

    async fn look(mut self, head: Head) -> Result<Self> {
        let first = self.frontier.saturating_sub(REREAD);
        let older = self.followed.iter().map(|offer| offer.index).filter(|index| *index < 2 * first);
        let indices: Vec<u64> = older.chain((first..first + WINDOW).map(|number| 2 * number)).collect();
        let views = self.contract.seats(&indices, head.number).await?;
        let unissued = views.iter().find(|view| view.found.own.status == Status::Bad);
        (self.frontier, self.is_up_to_date) =
            unissued.map_or((first + WINDOW, false), |view| (view.found.index / 2, true));
        self.follow(views.iter().map(|view| view.found).collect(), views[0].next_block);
        Ok(self)
    }

    fn follow(&mut self, mut seats: Vec<Seat>, next_block: u64) {
        seats.retain(|seat| {
            seat.is_open_to(self.player, next_block) && self.stake.is_none_or(|stake| stake == seat.stake)
        });
        self.followed = seats.split_off(seats.len().saturating_sub(MOST_FOLLOWED));
    }
}

/// The contract has no view of it, so this searches for the first index that was never issued.
async fn match_count(contract: &MatchContract) -> Result<u64> {
    let block = contract.chain.head().await?.number;
    let mut low = 0;
    let mut high = 1u64 << 40;
    let mut probes: Vec<u64> = (0..20).map(|power| 1 << (2 * power)).collect();
    while high - low > WINDOW / 2 {
        for view in contract.seats(&probes.iter().map(|number| 2 * number).collect::<Vec<_>>(), block).await? {
            let number = view.found.index / 2;
            if view.found.own.status == Status::Bad { high = high.min(number) } else { low = low.max(number).min(high) }
        }
        low = low.min(high);
        probes = (1..20).map(|step| low + (high - low) * step / 20).collect();
    }
    Ok(high)
}

struct Watch {
    offers: Offers,
    interval: Duration,
    looking: Option<BackgroundJob<Result<Offers>>>,
    last_look: Option<(Head, Instant)>,
}

impl Task for Watch {
    type News = Vec<Seat>;
    type Output = Infallible;

    fn advance(&mut self, round: &mut Round, tell: &mut dyn FnMut(Vec<Seat>)) -> Result<Next<Infallible>, Halt> {
        match BackgroundJob::collect(&mut self.looking) {
            Some(Ok(offers)) => {
                tell(offers.followed.clone());
                self.offers = offers;
            }
            Some(Err(_)) => self.offers.is_up_to_date = false,
            None => {}
        }
        let is_due = self.last_look.is_none_or(|(head, time)| {
            time.elapsed() >= self.interval && (head.hash != round.head.hash || !self.offers.is_up_to_date)
        });
        if is_due && self.looking.is_none() {
            self.last_look = Some((round.head, Instant::now()));
            self.looking = Some(round.spawn(self.offers.clone().look(round.head)));
        }
        Ok(Next::Wait)
    }

    fn patience(&self) -> Duration {
        Duration::MAX
    }
}
