//! The [`Task`] that a game gives the engine, and the [`Round`] in which that task sees the chain.

use std::time::{Duration, UNIX_EPOCH};

use alloy::primitives::{Address, U256};
use alloy::sol_types::SolCall;
use rusqlite::Connection;

use super::background_job::{BackgroundJob, Wakeup};
use super::block_reads::BlockReads;
use super::outbox::{Delivery, Outbox};
use super::write_queue::WriteQueue;
use crate::Error;
use crate::chain::node::{Head, Query, Timing};
use crate::rules::call::Call;
use crate::rules::error::Remedy;
use crate::store::journal::GameRef;
use crate::system::clock;

pub trait Task: Send + 'static {
    type News: Send;
    type Output: Send;

    /// Reads the round, and decides what to do. This does no I/O. A read that the round lacks halts it with
    /// [`Halt::Missing`], and it runs again once the engine has fetched what all the tasks lack. So it must change
    /// nothing until it has every read.
    fn advance(&mut self, round: &mut Round, tell: &mut dyn FnMut(Self::News)) -> Result<Next<Self::Output>, Halt>;

    /// How long to go on retrying failed reads, from the last round that worked. Zero if no stake is at risk.
    fn patience(&self) -> Duration {
        Duration::ZERO
    }

    /// How long there is until money is lost, if this task does not get its requests through.
    fn time_left(&self) -> Option<Duration> {
        None
    }

    /// The stake that this task looks after.
    fn stake(&self) -> Option<(GameRef, Exposure)> {
        None
    }
}

#[expect(clippy::large_enum_variant, reason = "an answer is matched at once, and never stored")]
pub enum Next<T> {
    Wait,
    /// A task must return this in every round, for as long as it wants the call mined.
    Send(TxRequest),
    Done(T),
}

pub enum Halt {
    /// A read has yet to be fetched.
    Missing,
    /// A read failed, and may work at the next poll.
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

/// How a stake stands, as the task that looks after it sees it.
#[derive(Clone, Default)]
pub struct Exposure {
    /// What the player would risk by leaving now.
    pub risk: Option<Risk>,
    /// The result is known, so at most the ending is still to be paid for.
    pub is_decided: bool,
}

/// The most urgent first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// A stake is lost unless this call is mined in time. The call waits for no estimate and no disk, and pushes other
    /// transactions out of its way.
    Urgent,
    Stake,
    /// A call that can wait, and does no harm if it is mined twice.
    Claim,
    Plain,
}

impl Priority {
    /// Whether such a call pays money out. If so it only ever gets one nonce, and is on disk before it is sent.
    pub fn happens_once(self) -> bool {
        matches!(self, Self::Stake | Self::Plain)
    }
}

#[derive(Clone)]
pub struct TxRequest {
    pub call: Call,
    pub priority: Priority,
    pub game: Option<GameRef>,
    /// The time until the call's deadline. Among calls of one priority, the nearest deadline goes first.
    pub time_left: Duration,
    /// The call must take this nonce, so that the transaction that has it now can never be mined.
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
    /// Counts the requests for the latest block. A round that a background job begins shares the last one's number.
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
    /// A task sets this when something has happened and more is likely soon. A dev chain is then polled sooner.
    pub eventful: bool,
    /// A task sets this while a player is waiting for each block. The next poll then comes sooner.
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

    /// The error that makes it useless to go on requesting this call, if there is one.
    pub fn reason_to_give_up(&self, request: &TxRequest) -> Option<Error> {
        let obstacle = self.delivery(&request.call).obstacle().cloned()?;
        match request.priority {
            // A refused stake may have gone out all the same, so it is followed until it expires, unless blocks have
            // stopped.
            Priority::Stake if self.stalled => {
                Some(obstacle.and("the stake may yet be mined").with_remedy(Remedy::Resume))
            }
            Priority::Claim => Some(obstacle),
            _ => None,
        }
    }

    /// A blank that makes a stalled chain produce a block. A dev chain gets none, since its user does the mining.
    pub fn block_if_stalled(&self, game: Option<GameRef>) -> Option<TxRequest> {
        (self.stalled && !self.timing.dev).then(|| TxRequest::new(Call::blank(), Priority::Claim, game))
    }

    /// Whether this many of the contract's blocks may have passed unseen. On a chain that counts Ethereum's blocks,
    /// that count moves only when the chain makes a block of its own.
    pub fn hides_passing_of(&self, blocks: u64) -> bool {
        let now = clock::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let head_age = now.saturating_sub(Duration::from_secs(self.head.timestamp));
        self.timing.on_demand && head_age > self.timing.time_of(blocks + 2)
    }

    /// A handle with which other work, such as a peer's message, can begin a round.
    pub fn wakeup(&self) -> Wakeup {
        self.wakeup.clone()
    }

    /// Queues a write to the journal. The engine tries to have it on disk before it sends anything more, and before it
    /// reports the task's end.
    pub fn save(&mut self, write: impl Fn(&Connection) -> rusqlite::Result<()> + Send + Sync + 'static) {
        self.writes.push(write);
    }

    /// Starts slow work beside the loop. Another round begins when the work ends.
    pub fn spawn<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> BackgroundJob<T> {
        BackgroundJob::start(self.wakeup, work)
    }
}
