//! What a game gives the engine, and what it sees in a round.

use std::time::{Duration, UNIX_EPOCH};

use alloy::primitives::{Address, U256};
use alloy::sol_types::SolCall;
use rusqlite::Connection;

use super::background_job::{BackgroundJob, Wakeup};
use super::block_reads::BlockReads;
use super::outbox::{Delivery, Outbox};
use super::write_queue::WriteQueue;
use crate::Error;
use crate::error::Remedy;
use crate::eth::{Call, Head, Query, Timing};
use crate::store::journal::GameRef;
use crate::util::clock;

pub trait Task: Send + 'static {
    type News: Send;
    type Output: Send;

    /// Looks, and decides. It does no I/O: a fact that the round lacks halts it, and it runs again once the engine
    /// has fetched what all tasks lack. So it changes nothing until it has every fact.
    fn advance(&mut self, round: &mut Round, tell: &mut dyn FnMut(Self::News)) -> Result<Next<Self::Output>, Halt>;

    /// For how long after its last good look it is worth trying again. It is zero if no stake is at risk.
    fn patience(&self) -> Duration {
        Duration::ZERO
    }

    /// The stake that it looks after, and what leaving now would risk.
    fn stake(&self) -> Option<(GameRef, Option<Risk>)> {
        None
    }
}

pub enum Next<T> {
    Wait,
    /// Say so in every round, for as long as the call is wanted.
    Send(TxRequest),
    Done(T),
}

pub enum Halt {
    /// A fact is on its way.
    Missing,
    /// This look failed, and the next may not.
    Retry(Error),
    Failed(Error),
}

/// Money that is lost unless the player acts by a deadline.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Risk {
    pub amount: U256,
    /// What the player calls the game. `None` for a stake that may yet be mined.
    pub name: Option<String>,
    /// In the contract's blocks.
    pub deadline: u64,
    pub time_left: Duration,
}

/// The most urgent first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// A stake depends on it. It waits for no estimate and no disk, and pushes others out of its way.
    Urgent,
    Stake,
    /// It can wait, and does no harm if it is mined twice.
    Claim,
    Plain,
}

impl Priority {
    /// It moves money, so it only ever has one nonce, and is on disk before it is sent.
    pub fn happens_once(self) -> bool {
        matches!(self, Self::Stake | Self::Plain)
    }
}

#[derive(Clone)]
pub struct TxRequest {
    pub call: Call,
    pub priority: Priority,
    pub game: Option<GameRef>,
    /// How long it has to be mined in.
    pub time_left: Duration,
    /// It must take this nonce, so that what has it now can never be mined.
    pub displaces: Option<u64>,
}

impl TxRequest {
    pub fn new(call: Call, priority: Priority, game: Option<GameRef>) -> Self {
        Self { call, priority, game, time_left: Duration::MAX, displaces: None }
    }

    pub fn within(self, time_left: Duration) -> Self {
        Self { time_left, ..self }
    }
}

/// One block, as every task sees it.
#[expect(clippy::struct_excessive_bools, reason = "two facts for the task and two hints from it, all independent")]
pub struct Round<'a> {
    /// Counts the requests for the latest block. Rounds that a chore begins share the last one.
    pub poll: u64,
    pub head: Head,
    pub timing: Timing,
    /// Blocks have stopped coming.
    pub stalled: bool,
    /// The player has asked this task to stop.
    pub leaving: bool,
    pub(super) reads: &'a mut BlockReads,
    pub(super) outbox: &'a Outbox,
    pub(super) writes: &'a mut WriteQueue,
    pub(super) wakeup: &'a Wakeup,
    /// Something happened, and more is likely soon.
    pub eventful: bool,
    /// Each block that is seen late makes a player wait, so it is worth more requests.
    pub hurried: bool,
}

impl Round<'_> {
    pub fn view<C: SolCall>(&mut self, contract: Address, call: &C) -> Result<C::Return, Halt> {
        let query = Query::new(contract, call);
        query.decode::<C>(&self.reads.view(&query)?).map_err(Halt::Retry)
    }

    /// How many of the account's transactions are mined.
    pub fn mined_count(&mut self) -> Result<u64, Halt> {
        self.reads.mined_count()
    }

    pub fn delivery(&self, call: &Call) -> Delivery {
        self.outbox.delivery(call.intent())
    }

    /// Why asking for this again is of no use, if it is not.
    pub fn reason_to_give_up(&self, request: &TxRequest) -> Option<Error> {
        let obstacle = self.delivery(&request.call).obstacle().cloned()?;
        match request.priority {
            // A refused stake may have gone out all the same. It is followed until it expires, if blocks come.
            Priority::Stake if self.stalled => {
                Some(obstacle.and("the stake may yet be mined").with_remedy(Remedy::Resume))
            }
            Priority::Claim => Some(obstacle),
            _ => None,
        }
    }

    /// A transaction that only makes a block, for a chain that makes none by itself. A dev chain's user does that.
    pub fn block_if_stalled(&self, game: Option<GameRef>) -> Option<TxRequest> {
        (self.stalled && !self.timing.dev).then(|| TxRequest::new(Call::blank(), Priority::Claim, game))
    }

    /// Whether this many of the contract's blocks may have passed unseen: a chain that counts Ethereum's blocks shows
    /// that only in its own next one.
    pub fn hides_passing_of(&self, blocks: u64) -> bool {
        let now = clock::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let head_age = now.saturating_sub(Duration::from_secs(self.head.timestamp));
        self.timing.on_demand && head_age > self.timing.time_of(blocks + 2)
    }

    /// For whatever else should begin a round.
    pub fn wakeup(&self) -> Wakeup {
        self.wakeup.clone()
    }

    /// The engine tries to have this on disk before it sends anything more, and before it reports the task's end.
    pub fn save(&mut self, write: impl Fn(&Connection) -> rusqlite::Result<()> + Send + Sync + 'static) {
        self.writes.push(write);
    }

    /// Starts slow work beside the loop. Its end begins another round.
    pub fn spawn<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> BackgroundJob<T> {
        BackgroundJob::start(self.wakeup, work)
    }
}
