//! Following the offers that a player could join. The newest matches are read by index, so a poll costs the same
//! however many others have played.

use std::convert::Infallible;
use std::time::Duration;

use alloy::primitives::{Address, U256};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::MatchContract;
use super::seat::Seat;
use crate::Result;
use crate::chain::engine::{BackgroundJob, Halt, Next, Round, Task};
use crate::chain::node::Head;
use crate::chain::stakes::Staker;
use crate::rules::status::Status;

/// How many matches each poll reads.
const PAGE: u64 = 12;
/// How many of those were read before. A reorg can renumber the newest matches.
const REREAD: u64 = 2;
const MOST_FOLLOWED: usize = 12;

#[derive(Clone)]
pub struct Offers {
    contract: MatchContract,
    player: Address,
    /// The only stake that is of interest. `None` for any.
    stake: Option<U256>,
    /// The number of the first match that has not been seen.
    frontier: u64,
    followed: Vec<Seat>,
    /// The last poll reached a match that does not exist yet.
    is_up_to_date: bool,
}

impl Offers {
    /// Follows offers from a few matches before the seat at `index`.
    pub fn near(player: &Staker<MatchContract>, index: u64) -> Self {
        let contract = player.contract.in_background();
        let frontier = (index / 2).saturating_sub(PAGE / 2);
        let player = player.account.address();
        Self { contract, player, stake: None, frontier, followed: Vec::new(), is_up_to_date: false }
    }

    /// Follows the `live` offers, and those to come.
    pub async fn from_now(player: &Staker<MatchContract>, stake: Option<U256>, live: Vec<Seat>) -> Result<Self> {
        let contract = player.contract.in_background();
        let count = contract.match_count(0, contract.chain.head().await?.number).await?;
        let mut offers = Self { stake, ..Self::near(player, 2 * count) };
        offers.follow(live, 0);
        Ok(offers)
    }

    /// Tells `watcher` the open offers after new blocks, at most once in `interval`. This outlasts any outage.
    pub async fn watch(
        self,
        player: &Staker<MatchContract>,
        interval: Duration,
        watcher: impl FnMut(Vec<Seat>),
    ) -> Result<Infallible> {
        let watch = Watch { offers: self, interval, polling: None, last_poll: None };
        player.account.run(watch, Vec::new(), &CancellationToken::new(), watcher).await
    }

    async fn poll(mut self, head: Head) -> Result<Self> {
        let first = self.frontier.saturating_sub(REREAD);
        let older = self.followed.iter().map(|offer| offer.index).filter(|index| *index < 2 * first);
        let indices: Vec<u64> = older.chain((first..first + PAGE).map(|number| 2 * number)).collect();
        let views = self.contract.seats(&indices, head.number).await?;
        let unissued = views.iter().find(|view| view.found.own.status == Status::Bad);
        self.frontier = unissued.map_or(first + PAGE, |view| view.found.index / 2);
        self.is_up_to_date = unissued.is_some();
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

struct Watch {
    offers: Offers,
    interval: Duration,
    polling: Option<BackgroundJob<Result<Offers>>>,
    last_poll: Option<(Head, Instant)>,
}

impl Task for Watch {
    type News = Vec<Seat>;
    type Output = Infallible;

    fn advance(&mut self, round: &mut Round, tell: &mut dyn FnMut(Vec<Seat>)) -> Result<Next<Infallible>, Halt> {
        match BackgroundJob::collect(&mut self.polling) {
            Some(Ok(offers)) => {
                tell(offers.followed.clone());
                self.offers = offers;
            }
            Some(Err(_)) => self.offers.is_up_to_date = false,
            None => {}
        }
        let is_due = self.last_poll.is_none_or(|(head, time)| {
            time.elapsed() >= self.interval && (head.hash != round.head.hash || !self.offers.is_up_to_date)
        });
        if is_due && self.polling.is_none() {
            self.last_poll = Some((round.head, Instant::now()));
            self.polling = Some(round.spawn(self.offers.clone().poll(round.head)));
        }
        Ok(Next::Wait)
    }

    fn patience(&self) -> Duration {
        Duration::MAX
    }
}
