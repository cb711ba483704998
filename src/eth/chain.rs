//! The requests that this program makes of a node.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use alloy::primitives::{Address, B256, Bytes, Log, U64, U128, U256};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use tokio::time::sleep;

use super::embedded::Embedded;
use super::http::Http;
use super::retry::{Notify, PAUSES, Retry, ask};
use super::{Endpoint, Fault, Transport};
use crate::eth::networks::{self as network, Timing};
use crate::wager::bindings::Call;
use crate::{Error, ErrorKind, Result};

const BLOCK_TIME_SAMPLE: u64 = 20;

/// A connection to a node, or the embedded chain. Clones share it.
#[derive(Clone)]
pub struct Chain(Arc<Connection>);

struct Connection {
    transport: Arc<dyn Transport>,
    notify: Notify,
    id: u64,
    origin: Mutex<B256>,
    timing: OnceCell<Timing>,
    highest_block: AtomicU64,
}

#[derive(Debug, Clone, Copy)]
pub struct Head {
    pub number: u64,
    pub base_fee: u128,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Block {
    number: U64,
    hash: B256,
    parent_hash: B256,
    timestamp: U64,
    base_fee_per_gas: Option<U128>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub transaction_hash: B256,
    pub logs: Vec<Log>,

    status: U64,
    gas_used: U64,
    effective_gas_price: U128,
    /// What an OP Stack rollup charges on top, for publishing the transaction.
    l1_fee: Option<U256>,
}

impl Receipt {
    pub fn succeeded(&self) -> bool {
        !self.status.is_zero()
    }

    pub fn gas_used(&self) -> u64 {
        self.gas_used.to()
    }

    pub fn cost(&self) -> U256 {
        (U256::from(self.gas_used) * U256::from(self.effective_gas_price))
            .saturating_add(self.l1_fee.unwrap_or_default())
    }
}

/// What became of a signed transaction that was handed to the node.
pub enum Sent {
    /// It is in the pool, or its nonce is spent.
    Taken,
    Underpriced,
}

impl Chain {
    /// Connects to a node over http or https.
    pub async fn connect(rpc_url: &str) -> Result<Self> {
        Self::at(Endpoint::parse(rpc_url)?, Arc::new(|_| {})).await
    }

    /// Starts a chain in this process, on which anvil's ten well-known accounts have play money.
    pub async fn embedded() -> Result<Self> {
        Self::over(Arc::new(Embedded::new()), Arc::new(|_| {})).await
    }

    pub(crate) async fn at(endpoint: Endpoint, notify: Notify) -> Result<Self> {
        Self::over(Arc::new(Http::new(endpoint)?), notify).await
    }

    pub(crate) async fn over(transport: Arc<dyn Transport>, notify: Notify) -> Result<Self> {
        let id: U64 = ask(&*transport, &notify, "eth_chainId", json!([])).await?;
        let (origin, timing, highest_block) = Default::default();
        let chain = Self(Arc::new(Connection { transport, notify, id: id.to(), origin, timing, highest_block }));
        chain.refresh_origin().await?;
        Ok(chain)
    }

    pub(crate) fn id(&self) -> u64 {
        self.0.id
    }

    pub(crate) fn is_dev(&self) -> bool {
        network::is_dev(self.id())
    }

    pub(crate) fn notify(&self, news: &str) {
        (self.0.notify)(news);
    }

    /// Tells one life of a dev chain from the next: its genesis hash. It is zero on other chains.
    pub(crate) fn origin(&self) -> B256 {
        *crate::lock(&self.0.origin)
    }

    pub(crate) async fn refresh_origin(&self) -> Result<B256> {
        if self.is_dev() {
            // anvil makes a new block 0 whenever it loads a saved chain, but block 1 still names the first.
            let origin = match self.block::<Option<Block>>(json!("0x1")).await? {
                Some(first) => first.parent_hash,
                None => self.block::<Option<Block>>(json!("0x0")).await?.map_or(B256::ZERO, |genesis| genesis.hash),
            };
            *crate::lock(&self.0.origin) = origin;
        }
        Ok(self.origin())
    }

    pub(crate) async fn timing(&self) -> Result<Timing> {
        let measure = async || {
            if self.is_dev() {
                return Ok(Timing::of(self.id(), None));
            }
            let last: Block = self.block(json!("latest")).await?;
            // The genesis block's time says nothing about the pace.
            let span = last.number.to::<u64>().saturating_sub(1).min(BLOCK_TIME_SAMPLE);
            let first: Block = self.block(json!(last.number - U64::from(span))).await?;
            let elapsed = Duration::from_secs(last.timestamp.saturating_sub(first.timestamp).to());
            Ok(Timing::of(self.id(), elapsed.checked_div(span as u32)))
        };
        self.0.timing.get_or_try_init(measure).await.copied()
    }

    /// The latest block. One older than was seen before is believed only if the node insists.
    pub(crate) async fn head(&self) -> Result<Head> {
        let mut block: Block = self.block(json!("latest")).await?;
        for pause in &PAUSES[..4] {
            if block.number.to::<u64>() >= self.0.highest_block.load(Ordering::Relaxed) {
                break;
            }
            sleep(Duration::from_millis(*pause)).await;
            block = self.block(json!("latest")).await?;
        }
        self.0.highest_block.store(block.number.to(), Ordering::Relaxed);
        Ok(Head { number: block.number.to(), base_fee: block.base_fee_per_gas.unwrap_or_default().to() })
    }

    /// As a `Block`, a null answer is retried. As an `Option`, it is believed.
    async fn block<T: DeserializeOwned>(&self, which: Value) -> Result<T> {
        self.ask("eth_getBlockByNumber", json!([which, false])).await
    }

    pub(crate) async fn balance(&self, address: Address, block: u64) -> Result<U256> {
        self.ask("eth_getBalance", json!([address, U64::from(block)])).await
    }

    pub(crate) async fn has_code(&self, address: Address, block: u64) -> Result<bool> {
        Ok(!self.ask::<Bytes>("eth_getCode", json!([address, U64::from(block)])).await?.is_empty())
    }

    /// How many of the account's transactions were mined by `block`, or with `None`, are mined or in the pool.
    pub(crate) async fn nonce(&self, address: Address, block: Option<u64>) -> Result<u64> {
        let block = block.map_or(json!("pending"), |number| json!(U64::from(number)));
        Ok(self.ask::<U64>("eth_getTransactionCount", json!([address, block])).await?.to())
    }

    pub(crate) async fn tip(&self, head: Head) -> Result<u128> {
        match self.ask::<U128>("eth_maxPriorityFeePerGas", json!([])).await {
            Err(_) => Ok(self.ask::<U128>("eth_gasPrice", json!([])).await?.to::<u128>().saturating_sub(head.base_fee)),
            tip => Ok(tip?.to()),
        }
    }

    pub(crate) async fn call(&self, to: Address, data: Vec<u8>, block: u64) -> Result<Bytes> {
        self.ask("eth_call", json!([{"to": to, "data": Bytes::from(data)}, U64::from(block)])).await
    }

    pub(crate) async fn estimate(&self, from: Address, call: &Call, block: u64) -> Result<u64> {
        let request = json!({"from": from, "to": call.to, "value": call.value, "data": call.data});
        Ok(self.ask::<U64>("eth_estimateGas", json!([request, U64::from(block)])).await?.to())
    }

    /// Ask only once a block has spent the nonce: some rollups give a receipt before its block is sealed.
    pub(crate) async fn receipt(&self, hash: B256) -> Result<Option<Receipt>> {
        self.ask("eth_getTransactionReceipt", json!([hash])).await
    }

    /// An error of kind `Refused` means that the node certainly did not take the transaction.
    pub(crate) async fn send(&self, signed: &Bytes) -> Result<Sent> {
        const SPENT: [&str; 5] =
            ["already known", "already imported", "alreadyknown", "known transaction", "nonce too low"];
        const CHEAP: [&str; 4] = ["underpriced", "base fee", "basefee", "fee too low"];
        let mut retry = Retry::new(&*self.0.transport, &self.0.notify);
        loop {
            let fault = match self.0.transport.request("eth_sendRawTransaction", json!([signed])).await {
                Ok(_) => return Ok(Sent::Taken),
                Err(fault) => fault,
            };
            if let Fault::Rejected(why) | Fault::Unanswered(why) = &fault {
                let says = |signs: &[&str]| signs.iter().any(|sign| why.to_lowercase().contains(sign));
                if says(&SPENT) {
                    return Ok(Sent::Taken);
                } else if says(&CHEAP) {
                    return Ok(Sent::Underpriced);
                }
            }
            match fault {
                Fault::Unanswered(why) => retry.pause(&why).await?,
                // An earlier try may have gone through.
                _ if retry.tries > 0 => return Err(Error::new(ErrorKind::Unreachable, retry.refusal(fault))),
                _ => return Err(Error::new(ErrorKind::Refused, retry.refusal(fault))),
            }
        }
    }

    /// Not retried, since a lost reply would mine twice.
    pub(crate) async fn mine(&self, blocks: u64) -> Result<()> {
        let reply = self.0.transport.request("anvil_mine", json!([U64::from(blocks)])).await;
        reply.map(drop).map_err(|fault| Retry::new(&*self.0.transport, &self.0.notify).refusal(fault))
    }

    async fn ask<T: DeserializeOwned>(&self, method: &'static str, params: Value) -> Result<T> {
        ask(&*self.0.transport, &self.0.notify, method, params).await
    }
}
