//! Reading contracts: many views in one request, and one view from every backup.

use std::sync::LazyLock;
use std::sync::atomic::Ordering;

use alloy::primitives::{Address, Bytes, U64, U256, hex};
use alloy::sol_types::{SolCall, SolValue};
use futures_util::future::join_all;
use serde_json::json;
use tokio::time::timeout;

use super::chain::call_params;
use super::rpc::Manner;
use super::{Chain, Fault};
use crate::rules::call::Call;
use crate::{Error, ErrorKind, Result};

/// The answers are returned as a contract's code would be, and so must stay under 24 KiB.
const BATCH_SIZE: usize = 24;
/// After this many refused batches in a row, the endpoint is assumed not to run calls that have no recipient.
const MOST_BATCH_REFUSALS: u64 = 3;

static READER: LazyLock<Vec<u8>> = LazyLock::new(|| {
    hex::decode(include_str!("../../../contracts/built/Reader.hex").trim()).expect("forge writes hex")
});

/// A call of a view.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Query {
    contract: Address,
    data: Bytes,
}

impl Query {
    pub fn new(contract: Address, call: &impl SolCall) -> Self {
        Self { contract, data: call.abi_encode().into() }
    }

    fn call(&self) -> Call {
        Call::raw(self.contract.into(), U256::ZERO, self.data.clone())
    }

    /// Fails if the answer is malformed, or empty as that of a missing contract is.
    pub fn decode<C: SolCall>(&self, answer: &[u8]) -> Result<C::Return> {
        C::abi_decode_returns(answer).map_err(|_| {
            Error::new(ErrorKind::Unreachable, format!("the contract at {} does not answer", self.contract))
                .with_hint("the node may lag, or have been reset; try again")
        })
    }
}

/// What a backup says of a view at one block.
#[derive(Clone)]
pub enum BackupAnswer {
    AtBlock(Bytes),
    /// The backup lacks the block, and this answer is from its latest state.
    Behind(Bytes),
    Silent,
}

impl Chain {
    pub(crate) async fn read<C: SolCall>(&self, contract: Address, call: C, block: u64) -> Result<C::Return> {
        let query = Query::new(contract, &call);
        query.decode::<C>(&self.call(&query.call(), block).await?)
    }

    /// Reads at the latest block, for a view that need not agree with any other read.
    pub(crate) async fn read_latest<C: SolCall>(&self, contract: Address, call: C) -> Result<C::Return> {
        let query = Query::new(contract, &call);
        query.decode::<C>(&self.call_at_latest(&query).await?)
    }

    pub(crate) async fn call_at_latest(&self, query: &Query) -> Result<Bytes> {
        let call = query.call();
        let answer = self.shared.rpc.ask(self.manner, "eth_call", call_params(None, &call, json!("latest"))).await?;
        answer.map_err(|data| call.reverted(&data))
    }

    /// The answers in order. Each must be under 900 bytes.
    pub(crate) async fn read_many(&self, queries: &[Query], block: u64) -> Result<Vec<Bytes>> {
        let mut answers = Vec::with_capacity(queries.len());
        let refusals = &self.shared.batch_refusals;
        for batch in queries.chunks(BATCH_SIZE) {
            let tries_batch = batch.len() > 1 && refusals.load(Ordering::Relaxed) < MOST_BATCH_REFUSALS;
            if tries_batch && let Some(batch) = self.read_batch(batch, block).await {
                refusals.store(0, Ordering::Relaxed);
                answers.extend(batch);
                continue;
            }
            for query in batch {
                answers.push(self.call(&query.call(), block).await?);
            }
            if tries_batch {
                refusals.fetch_add(1, Ordering::Relaxed);
            }
        }
        Ok(answers)
    }

    async fn read_batch(&self, queries: &[Query], block: u64) -> Option<Vec<Bytes>> {
        let arguments: (Vec<Address>, Vec<Bytes>) =
            queries.iter().map(|query| (query.contract, query.data.clone())).unzip();
        let script = Call::script([READER.as_slice(), &arguments.abi_encode_params()].concat());
        let answers = Vec::<Bytes>::abi_decode(&self.optional().call(&script, block).await.ok()?).ok()?;
        (answers.len() == queries.len()).then_some(answers)
    }

    /// Asks every endpoint, since any of them may have given the answer that is being checked. Each answer comes with
    /// the endpoint's name.
    pub(crate) async fn ask_every_endpoint(&self, query: &Query, block: u64) -> Vec<(String, BackupAnswer)> {
        let rpc = &self.shared.rpc;
        let ask = async |link, block| -> Result<Bytes, Fault> {
            let answer =
                rpc.request(link, Manner::default(), "eth_call", call_params(None, &query.call(), block)).await?;
            serde_json::from_value(answer).map_err(|_| Fault::Unanswered(String::new()))
        };
        let hear = async |link| {
            let backup_answer = async {
                match ask(link, json!(U64::from(block))).await {
                    Ok(answer) => BackupAnswer::AtBlock(answer),
                    Err(_) => ask(link, json!("latest")).await.map_or(BackupAnswer::Silent, BackupAnswer::Behind),
                }
            };
            (rpc.name(link), timeout(self.optional_wait() * 2, backup_answer).await.unwrap_or(BackupAnswer::Silent))
        };
        join_all(rpc.links().map(hear)).await
    }

    pub(crate) fn has_backups(&self) -> bool {
        self.shared.rpc.links().len() > 1
    }
}
