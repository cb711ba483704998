//! One loop for each account. The loop reads each block once for all the games in play, chooses nonces and fees, and
//! keeps the list of money at risk. A game takes part by giving it a [`Task`].
//!
//! `worker` is the loop. It passes the calls that tasks request to `sender`, which asks `plan` what to sign, and keeps
//! the signed transactions in `outbox`.

mod background_job;
mod block_reads;
mod confirmations;
mod estimates;
mod fee_snapshot;
pub mod fees;
mod funds;
mod head_filter;
mod outbox;
mod plain_call;
mod plan;
mod poll_interval;
pub mod receipts;
mod running_task;
mod sender;
mod task;
mod worker;
mod write_queue;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use alloy::primitives::Address;
use alloy::signers::local::PrivateKeySigner;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

pub use self::background_job::{BackgroundJob, Wakeup};
pub use self::confirmations::Confirmations;
pub use self::funds::{Quote, SETTLING_GAS_OVER_PROBE};
pub use self::outbox::Delivery;
pub use self::plain_call::Mined;
use self::running_task::RunningTask;
pub use self::task::{Exposure, Halt, Next, Priority, Risk, Round, Task, TxRequest};
use self::worker::{Worker, WorkerCommand};
use super::node::{Chain, dev_accounts};
use crate::rules::error::Remedy;
use crate::rules::networks::chain_name;
use crate::store::journal::{Attempt, GameRef, Journal, Stake};
use crate::store::wallet;
use crate::system::lock;
use crate::system::tasks::spawn_owned;
use crate::{Error, Result};

/// A key on a chain. Each transaction that it signs is in the journal before it is sent. Clones share one engine, so
/// make one for each key and clone it.
#[derive(Clone)]
pub struct Account {
    pub(crate) chain: Chain,
    pub(crate) journal: Journal,
    /// The most that a unit of gas may cost, for tasks that are started through this clone.
    pub(crate) fee_ceiling: u128,
    key: PrivateKeySigner,
    engine: Arc<Mutex<Option<Engine>>>,
    risks: Risks,
}

/// The loop's inbox, and the handle that keeps it running. The loop starts with the first task.
type Engine = (mpsc::UnboundedSender<WorkerCommand>, AbortOnDropHandle<()>);

/// The stakes that a task is looking after.
type Risks = Arc<Mutex<BTreeMap<GameRef, Exposure>>>;

/// An entry of the list of money at risk.
pub struct AtRisk {
    pub stake: Stake,
    /// This process or another is looking after the stake.
    pub has_owner: bool,
    /// A task of this process knows the game's result.
    pub is_decided: bool,
}

impl Account {
    /// `private_key` is 64 hex digits, with or without `0x`. anvil's well-known keys are refused off dev chains.
    pub fn new(chain: Chain, private_key: &str, journal: Journal) -> Result<Self> {
        Self::with_key(chain, wallet::parse_key(private_key)?, journal)
    }

    pub(crate) fn with_key(chain: Chain, key: PrivateKeySigner, journal: Journal) -> Result<Self> {
        if !chain.is_dev() && dev_accounts::addresses().contains(&key.address()) {
            let network = chain_name(chain.id());
            let cause = format!("this is one of anvil's well-known keys: on {network} anyone could take its money");
            return Err(Error::failed(cause).with_remedy(Remedy::OwnKey));
        }
        Ok(Self {
            chain,
            journal,
            fee_ceiling: fees::DEFAULT_CEILING,
            key,
            engine: Arc::default(),
            risks: Risks::default(),
        })
    }

    /// The account's address.
    pub fn address(&self) -> Address {
        self.key.address()
    }

    /// Signs that this is the wallet of the player who has that identity key.
    pub(crate) fn prove_wallet_of(&self, identity: Address) -> crate::rules::signing::Signature {
        crate::rules::invitation::message::Wallet::claim(identity).sign(&self.key)
    }

    pub(crate) fn account_id(&self) -> String {
        account_id(&self.chain, self.address())
    }

    /// Hands a task to the engine, with the transactions signed for it before, and waits for its end. The engine
    /// never waits for `watcher`. Dropping this future drops the task.
    pub(crate) async fn run<T: Task>(
        &self,
        task: T,
        signed_before: Vec<Attempt>,
        stop: &CancellationToken,
        mut watcher: impl FnMut(T::News),
    ) -> Result<T::Output> {
        let (news_sender, mut news) = mpsc::unbounded_channel();
        let (end_sender, end) = oneshot::channel();
        let running = RunningTask::new(task, self.fee_ceiling, stop.clone(), news_sender, end_sender);
        self.post(WorkerCommand::Start(running, signed_before));
        let mut stopping = stop.is_cancelled();
        loop {
            tokio::select! {
                biased;
                () = stop.cancelled(), if !stopping => {
                    stopping = true;
                    self.post(WorkerCommand::PollNow);
                }
                item = news.recv() => match item {
                    Some(item) => watcher(item),
                    None => return end.await.map_err(|_| Error::failed("the engine has stopped"))?,
                },
            }
        }
    }

    /// Waits until every task that the engine has now has had a round, and so has sent what is due.
    pub(crate) async fn after_a_round(&self) -> Result<()> {
        struct Marker;
        impl Task for Marker {
            type News = ();
            type Output = ();

            fn advance(&mut self, _: &mut Round, _: &mut dyn FnMut(())) -> Result<Next<()>, Halt> {
                Ok(Next::Done(()))
            }
        }
        self.run(Marker, Vec::new(), &CancellationToken::new(), |()| {}).await
    }

    fn post(&self, message: WorkerCommand) {
        let mut engine = lock(&self.engine);
        // The loop ends with the runtime that it was started on, and this account may outlive that runtime.
        engine.take_if(|(inbox, _)| inbox.is_closed());
        let (inbox, _) = engine.get_or_insert_with(|| {
            let (inbox, messages) = mpsc::unbounded_channel();
            let worker = Worker::new(self.chain.clone(), self.journal.clone(), self.key.clone(), self.risks.clone());
            (inbox, spawn_owned(worker.run(messages)))
        });
        let _ = inbox.send(message);
    }

    /// This account's unfinished stakes, in any game and on any contract of this chain.
    pub(crate) async fn at_risk(&self) -> Result<Vec<AtRisk>> {
        let here = (self.chain.id(), self.chain.origin(), self.address());
        let mut stakes = self.journal.off_thread(Journal::stakes).await?;
        stakes.retain(|stake| (stake.scope.chain_id, stake.origin, stake.scope.player) == here);
        let describe = |stake: Stake| {
            let is_decided = lock(&self.risks).get(&stake.game).is_some_and(|exposure| exposure.is_decided);
            AtRisk { has_owner: self.drives(&stake.game) || self.journal.is_owned(&stake.game), is_decided, stake }
        };
        Ok(stakes.into_iter().map(describe).collect())
    }

    /// Whether the game's stake is unfinished. If the journal cannot be read, the stake is assumed to be.
    pub(crate) async fn is_at_risk(&self, game: &GameRef) -> bool {
        self.at_risk().await.map_or(true, |listed| listed.iter().any(|at_risk| at_risk.stake.game == *game))
    }

    pub(crate) fn drives(&self, game: &GameRef) -> bool {
        lock(&self.risks).contains_key(game)
    }

    /// What the player would risk if this process ended now. This reads neither the disk nor the chain.
    pub(crate) fn risks_of_leaving(&self) -> Vec<Risk> {
        lock(&self.risks).values().filter_map(|exposure| exposure.risk.clone()).collect()
    }
}

/// The journal's name for an account's run of nonces.
pub fn account_id(chain: &Chain, account: Address) -> String {
    format!("{}:{}:{account}", chain.id(), chain.origin())
}
