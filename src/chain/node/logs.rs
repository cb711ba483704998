//! Asking a node for logs, in ranges as wide as it allows. Playing never needs them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::time::Duration;

use alloy::primitives::{Address, B256, Bytes, U64};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::retry::{Retry, RetryPolicy};
use super::rpc::Manner;
use super::{Chain, Fault};
use crate::{ErrorKind, Result};

/// Even the strictest endpoints allow this many blocks in a query.
pub const SAFE_SPAN: u64 = 10;
/// A node's logs can lag its state: anvil shows a block's state before the block, and a provider has several nodes.
pub const PAUSES_FOR_LOGS: [Duration; 3] = [Duration::ZERO, Duration::from_millis(200), Duration::from_secs(1)];
/// How many logs to aim for in one reply. Each is about 600 bytes, and takes several times that in memory.
const LOGS_IN_A_REPLY: u64 = 3000;
const GROWTH: u64 = 8;
/// After this many served queries a wider range is tried again, since a refusal may have been chance, or about one busy
/// stretch.
const QUERIES_BEFORE_WIDENING: u32 = 100;
const TRIES_WHEN_LIMITED: usize = 4;
const TIMES_AT_ONCE: usize = 4;

#[derive(Clone)]
pub struct LogFilter {
    pub contracts: Vec<Address>,
    /// The topics that a log must start with.
    pub topics: Vec<B256>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Logged {
    pub address: Address,
    pub topics: Vec<B256>,
    pub data: Bytes,
    pub block_number: U64,
    pub block_hash: B256,
    /// Older nodes leave the time out.
    pub block_timestamp: Option<U64>,
    pub log_index: U64,
    pub transaction_hash: B256,
    /// A reorg has taken the log back. Some endpoints list such logs all the same.
    #[serde(default)]
    pub removed: bool,
}

impl LogFilter {
    fn over(&self, blocks: &RangeInclusive<u64>) -> Value {
        let from = U64::from(*blocks.start());
        let to = U64::from(*blocks.end());
        json!([{"address": self.contracts, "topics": self.topics, "fromBlock": from, "toBlock": to}])
    }
}

impl Chain {
    pub(crate) async fn logs(&self, filter: &LogFilter, blocks: RangeInclusive<u64>) -> Result<Vec<Logged>> {
        let logs: Vec<Logged> = self.ask("eth_getLogs", filter.over(&blocks)).await?;
        Ok(logs.into_iter().filter(|log| !log.removed).collect())
    }
}

/// Learns how wide a range the endpoint takes, from its refusals alone, since each words them differently.
pub struct Scanner {
    chain: Chain,
    /// The one endpoint to ask. With `None`, any that answers will do.
    link: Option<usize>,
    filter: LogFilter,
    wanted: u64,
    widest_served: u64,
    narrowest_refused: u64,
    served_since_refusal: u32,
}

impl Scanner {
    pub fn new(chain: &Chain, filter: LogFilter) -> Self {
        Self {
            chain: chain.in_background(),
            link: None,
            filter,
            wanted: SAFE_SPAN,
            widest_served: SAFE_SPAN,
            narrowest_refused: u64::MAX,
            served_since_refusal: 0,
        }
    }

    /// A scanner for each of the chain's endpoints, the one in use first. One may have logs that another has pruned.
    pub fn for_each_endpoint(chain: &Chain, filter: &LogFilter) -> Vec<Self> {
        let rpc = &chain.shared.rpc;
        let links = std::iter::once(rpc.current()).chain(rpc.others());
        links.map(|link| Self { link: Some(link), ..Self::new(chain, filter.clone()) }).collect()
    }

    /// The width of the next range. It closes in on the endpoint's limit by halves, until that is known to a quarter.
    fn span(&self) -> u64 {
        let untried = self.narrowest_refused - self.widest_served;
        self.wanted.min(self.widest_served + if untried > self.widest_served / 4 { untried / 2 } else { 0 })
    }

    /// Reads the newest or the oldest part of `blocks`. It gives that part, and its logs in order and with their times.
    pub async fn read_some(
        &mut self,
        blocks: RangeInclusive<u64>,
        newest: bool,
    ) -> Result<(RangeInclusive<u64>, Vec<Logged>)> {
        let (first, last) = blocks.into_inner();
        loop {
            let span = self.span().min(last - first + 1);
            let part = if newest { last + 1 - span..=last } else { first..=first + span - 1 };
            let Some(mut logs) = self.try_span(&part, span).await? else {
                self.narrowest_refused = span;
                self.served_since_refusal = 0;
                if span <= self.widest_served {
                    self.widest_served = if span > SAFE_SPAN { SAFE_SPAN } else { 1 };
                }
                continue;
            };
            self.widest_served = self.widest_served.max(span);
            self.wanted = (span.saturating_mul(LOGS_IN_A_REPLY) / (logs.len() as u64 + 1))
                .clamp(1, self.widest_served.saturating_mul(GROWTH));
            self.served_since_refusal += 1;
            if self.served_since_refusal.is_multiple_of(QUERIES_BEFORE_WIDENING) {
                self.narrowest_refused = self.narrowest_refused.saturating_mul(2);
            }
            logs.retain(|log| {
                !log.removed && part.contains(&log.block_number.to()) && self.filter.contracts.contains(&log.address)
            });
            logs.sort_by_key(|log| (log.block_number, log.log_index));
            self.add_times(&mut logs).await?;
            return Ok((part, logs));
        }
    }

    /// Gives `None` if a narrower range is worth trying.
    async fn try_span(&self, blocks: &RangeInclusive<u64>, span: u64) -> Result<Option<Vec<Logged>>> {
        if span > SAFE_SPAN {
            return Ok(self.try_wide(blocks).await);
        }
        match self.ask_with_retries(blocks).await {
            Err(error) if span > 1 && error.kind() == ErrorKind::Refused => Ok(None),
            logs => logs.map(Some),
        }
    }

    /// A range that may be too wide is not worth the usual retries. A rate limit says nothing about the range, so that is
    /// waited out, but only a few times: some endpoints word "too many results" as they do a rate limit.
    async fn try_wide(&self, blocks: &RangeInclusive<u64>) -> Option<Vec<Logged>> {
        for _ in 0..TRIES_WHEN_LIMITED {
            match self.request("eth_getLogs", self.filter.over(blocks)).await {
                Err(Fault::Limited(..)) => {}
                logs => return logs.ok(),
            }
        }
        None
    }

    async fn ask_with_retries(&self, blocks: &RangeInclusive<u64>) -> Result<Vec<Logged>> {
        let Some(link) = self.link else { return self.chain.logs(&self.filter, blocks.clone()).await };
        let started = Instant::now();
        let mut policy = RetryPolicy::new(1, false);
        loop {
            let fault = match self.request("eth_getLogs", self.filter.over(blocks)).await {
                Ok(logs) => return Ok(logs),
                Err(fault) => fault,
            };
            match policy.after(&fault, started.elapsed()) {
                Retry::After(pause) => sleep(pause).await,
                Retry::GiveUp => return Err(self.chain.shared.rpc.explain(link, &fault)),
            }
        }
    }

    /// One try.
    async fn request<T: DeserializeOwned>(&self, method: &'static str, params: Value) -> Result<T, Fault> {
        let rpc = &self.chain.shared.rpc;
        let manner = Manner { background: true, optional: true };
        let answer = rpc.request(self.link.unwrap_or(rpc.current()), manner, method, params).await?;
        serde_json::from_value(answer)
            .map_err(|_| Fault::Unanswered(format!("its answer to {method} is empty or malformed")))
    }

    /// Whether the endpoint answers at all for this block's logs.
    pub async fn serves(&self, block: u64) -> bool {
        self.try_wide(&(block..=block)).await.is_some()
    }

    /// Whether the endpoint shows that it has pruned this block: the block has transactions, but no receipts.
    pub async fn has_pruned(&self, block: u64) -> bool {
        let has_transactions =
            self.chain.optional().transactions_in(block).await.is_ok_and(|hashes| !hashes.is_empty());
        let receipts =
            async { self.request::<Option<Vec<IgnoredAny>>>("eth_getBlockReceipts", json!([U64::from(block)])).await };
        has_transactions && receipts.await.is_ok_and(|receipts| receipts.is_none_or(|receipts| receipts.is_empty()))
    }

    async fn add_times(&self, logs: &mut [Logged]) -> Result<()> {
        let untimed: BTreeSet<U64> =
            logs.iter().filter(|log| log.block_timestamp.is_none()).map(|log| log.block_number).collect();
        let time_of = |block: U64| {
            let chain = self.chain.clone();
            async move { chain.time_of(block.to()).await.map(|time| (block, U64::from(time))) }
        };
        let times: BTreeMap<U64, U64> =
            stream::iter(untimed).map(time_of).buffer_unordered(TIMES_AT_ONCE).try_collect().await?;
        for log in logs {
            log.block_timestamp = log.block_timestamp.or(times.get(&log.block_number).copied());
        }
        Ok(())
    }
}
