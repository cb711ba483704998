//! Gas estimates for the calls that tasks want. They are fetched beside the loop, since a node may be slow to give one.

use std::collections::{BTreeMap, BTreeSet};

use alloy::primitives::{Address, B256};

use super::background_job::{BackgroundJob, Wakeup};
use super::outbox::PendingRequest;
use crate::Result;
use crate::chain::node::{Chain, Head};

pub struct Estimates {
    chain: Chain,
    account: Address,
    wakeup: Wakeup,
    by_intent: BTreeMap<B256, Estimate>,
}

#[derive(Default)]
struct Estimate {
    gas: Option<u64>,
    asking: Option<BackgroundJob<Result<u64>>>,
}

impl Estimates {
    pub fn new(chain: Chain, account: Address, wakeup: Wakeup) -> Self {
        Self { chain, account, wakeup, by_intent: BTreeMap::new() }
    }

    pub fn gas(&self, intent: B256) -> Option<u64> {
        self.by_intent.get(&intent)?.gas
    }

    /// Asks the node for an estimate, unless one is on its way. A blank needs none, nor does a call with assumed gas.
    pub fn ask(&mut self, pending: &PendingRequest, head: Head) {
        let estimate = self.by_intent.entry(pending.intent).or_default();
        estimate.gas = estimate.gas.or(pending.request.call.assumed_gas);
        if estimate.asking.is_some() || pending.is_blank() || pending.request.call.assumed_gas.is_some() {
            return;
        }
        let chain = self.chain.clone();
        let from = self.account;
        let call = pending.request.call.clone();
        let asking = async move { chain.estimate(from, &call, head.number).await };
        estimate.asking = Some(BackgroundJob::start(&self.wakeup, asking));
    }

    /// Keeps the node's answer, if one has arrived. Fails if that answer is an error.
    pub fn collect(&mut self, intent: B256) -> Result<()> {
        if let Some(estimate) = self.by_intent.get_mut(&intent)
            && let Some(answer) = BackgroundJob::collect(&mut estimate.asking)
        {
            estimate.gas = Some(answer?);
        }
        Ok(())
    }

    /// Drops a figure that may be stale. An answer that is still on its way is kept when it arrives.
    pub fn forget(&mut self, intent: B256) {
        if let Some(estimate) = self.by_intent.get_mut(&intent) {
            estimate.gas = None;
        }
    }

    pub fn keep_only(&mut self, intents: &BTreeSet<B256>) {
        self.by_intent.retain(|intent, _| intents.contains(intent));
    }
}
