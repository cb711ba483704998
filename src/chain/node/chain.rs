//! The requests that this program makes of a node.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use alloy::primitives::{Address, B256, Bytes, Log, U64, U128, U256};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::net::UdpSocket;
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep, timeout};

use super::embedded::Embedded;
use super::prices::KnownPrices;
use super::retry::PAUSES;
use super::rpc::{Manner, Rpc};
use super::timing::Sample;
use super::traffic::Traffic;
use super::{Fault, Http, RpcUrl, Sent, Timing, Transport};
use crate::chain::notice::{Coping, Notice, Notify};
use crate::rules::call::Call;
use crate::rules::networks;
use crate::store::journal::GasPaid;
use crate::system::lock;
use crate::system::tasks::retry_once;
use crate::system::waits::Wait;
use crate::{Error, Result};

/// How far back to measure the block time, and how far if those blocks took only a few seconds.
const SAMPLE_BLOCKS: [u64; 2] = [20, 600];
/// A head this far past the last one is asked for again.
const IMPLAUSIBLE_LEAP: u64 = 1_000_000;

/// A connection to a node, or the embedded chain. Clones share it.
#[derive(Clone)]
pub struct Chain {
    pub(super) shared: Arc<SharedState>,
    pub(super) manner: Manner,
}

pub(super) struct SharedState {
    pub rpc: Arc<Rpc>,
    id: u64,
    origin: Mutex<B256>,
    sample: OnceCell<Option<Sample>>,
    last_block: AtomicU64,
    traffic: Mutex<Traffic>,
    /// How often the endpoint refused to carry several reads in one call.
    pub batch_refusals: AtomicU64,
    pub prices: KnownPrices,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Head {
    pub number: u64,
    pub hash: B256,
    pub parent_hash: B256,
    /// What a contract sees as `block.number`.
    pub contract_block: u64,
    pub timestamp: u64,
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
    /// Arbitrum's: what a contract sees as `block.number`.
    l1_block_number: Option<U64>,
    #[serde(default)]
    transactions: Vec<B256>,
}

#[derive(Deserialize)]
pub struct MinedCall {
    pub hash: B256,
    pub from: Address,
    /// A rollup's own transactions may have none.
    pub nonce: Option<U64>,
    pub to: Option<Address>,
    #[serde(default)]
    pub value: U256,
    #[serde(default)]
    pub input: Bytes,
    /// `None` while it waits for a block.
    #[serde(rename = "blockNumber")]
    pub block: Option<U64>,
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
    pub fn gas_paid(&self) -> GasPaid {
        GasPaid { transaction: self.transaction_hash, gas: self.gas_used(), wei: self.cost() }
    }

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

impl Chain {
    /// Connects to a node over http or https.
    pub async fn connect(rpc_url: &str) -> Result<Self> {
        Self::over(vec![Arc::new(Http::new(RpcUrl::parse(rpc_url)?, None)?)], Arc::new(|_| {})).await
    }

    /// Starts a chain in this process, on which anvil's ten well-known accounts have play money.
    pub async fn embedded() -> Result<Self> {
        Self::over(vec![Arc::new(Embedded::new())], Arc::new(|_| {})).await
    }

    /// The first transport is asked first, and the others are its backups.
    pub(crate) async fn over(transports: Vec<Arc<dyn Transport>>, notify: Notify) -> Result<Self> {
        let rpc = Arc::new(Rpc::new(transports, notify));
        let manner = Manner::default();
        let id: U64 = rpc.ask(manner, "eth_chainId", json!([])).await?.map_err(|_| unexpected_revert())?;
        let id = *rpc.chain_id.get_or_init(|| id.to());
        let shared = Arc::new(SharedState {
            rpc,
            id,
            origin: Mutex::new(B256::ZERO),
            sample: OnceCell::new(),
            last_block: AtomicU64::new(0),
            traffic: Mutex::default(),
            batch_refusals: AtomicU64::new(0),
            prices: KnownPrices::default(),
        });
        let chain = Self { shared, manner };
        chain.refresh_origin().await?;
        Ok(chain)
    }

    /// Warns of each backup endpoint that does not work, so that the player knows before one is needed.
    pub(crate) async fn check_backups(&self) {
        let rpc = &self.shared.rpc;
        let check = async |link| {
            let fault = match timeout(self.optional_wait(), rpc.identify(link)).await {
                Ok(Ok(id)) if id == self.id() => return,
                Ok(Ok(id)) => Fault::Denied(format!("it serves chain {id}, not chain {}", self.id())),
                Ok(Err(fault)) => fault,
                Err(_) => Fault::Unanswered("it is silent".into()),
            };
            self.notify(Notice::Survived(rpc.explain(link, &fault), Coping::DoingWithout));
        };
        futures_util::future::join_all(rpc.others().map(check)).await;
    }

    /// The same connection, for requests that no deadline depends on.
    pub(crate) fn in_background(&self) -> Self {
        Self { manner: Manner { background: true, ..self.manner }, ..self.clone() }
    }

    /// The same connection, for requests that the caller can do without.
    pub(crate) fn optional(&self) -> Self {
        Self { manner: Manner { optional: true, ..self.manner }, ..self.clone() }
    }

    /// How long a reveal may wait for a reply that it can do without.
    pub(crate) fn optional_wait(&self) -> Duration {
        Wait::OptionalReply.duration() + self.shared.rpc.latency() * 4
    }

    /// Tells how long there is until a stake's nearest deadline. Pauses for a rate limit are kept well within that.
    pub(crate) fn set_time_left(&self, time_left: Duration) {
        *lock(&self.shared.rpc.time_left) = time_left;
    }

    /// While this is held, background requests yield.
    pub(crate) async fn right_of_way(&self) -> impl Sized {
        self.shared.rpc.right_of_way().await
    }

    pub(crate) fn id(&self) -> u64 {
        self.shared.id
    }

    pub(crate) fn is_dev(&self) -> bool {
        networks::is_dev(self.id())
    }

    pub(crate) fn node_name(&self) -> String {
        self.shared.rpc.name(self.shared.rpc.current())
    }

    /// This machine's address on its way to the node, where other players of the same network can reach it.
    pub(crate) async fn own_address(&self) -> Ipv4Addr {
        let towards_node = async {
            let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).await.ok()?;
            // This only picks a route, and sends nothing.
            socket.connect(self.shared.rpc.authority()?).await.ok()?;
            if let IpAddr::V4(address) = socket.local_addr().ok()?.ip() { Some(address) } else { None }
        };
        towards_node.await.unwrap_or(Ipv4Addr::LOCALHOST)
    }

    pub(crate) fn try_next_endpoint(&self) {
        self.shared.rpc.move_on_from(self.shared.rpc.current());
    }

    pub(crate) fn notify(&self, notice: Notice) {
        (self.shared.rpc.notify)(notice);
    }

    /// Tells one life of a dev chain from the next: its genesis hash. It is zero on other chains.
    pub(crate) fn origin(&self) -> B256 {
        *lock(&self.shared.origin)
    }

    pub(crate) async fn refresh_origin(&self) -> Result<B256> {
        if self.is_dev() {
            // anvil makes a new block 0 whenever it loads a saved chain, but block 1 still names the first.
            let origin = match self.block::<Option<Block>>(json!("0x1")).await? {
                Some(first) => first.parent_hash,
                None => self.block::<Option<Block>>(json!("0x0")).await?.map_or(B256::ZERO, |genesis| genesis.hash),
            };
            *lock(&self.shared.origin) = origin;
        }
        Ok(self.origin())
    }

    pub(crate) async fn timing(&self) -> Result<Timing> {
        let sample = self.shared.sample.get_or_try_init(|| retry_once(|| self.sample())).await?;
        Ok(Timing { latency: self.shared.rpc.latency(), ..Timing::of(self.id(), *sample) })
    }

    /// The last block in which a stake that is made at `block` may be mined. A busy dev chain makes blocks fast, so
    /// there recent traffic extends it. Elsewhere traffic is ignored, since an endpoint's false leap must not extend
    /// it.
    pub(crate) fn mine_by(&self, block: u64, timing: Timing) -> u64 {
        let recent = if timing.dev { lock(&self.shared.traffic).blocks_in_the_last_minute() } else { 0 };
        block.saturating_add(timing.mine_within().max(recent))
    }

    /// Measures the block time. A dev chain is not measured, since its blocks come when its user says.
    async fn sample(&self) -> Result<Option<Sample>> {
        if self.is_dev() {
            return Ok(None);
        }
        let last: Block = self.block(json!("latest")).await?;
        let counts_ethereums_blocks = last.l1_block_number.is_some_and(|number| number != last.number);
        let mut sample = Sample { blocks: 0, seconds: 0, counts_ethereums_blocks };
        for span in SAMPLE_BLOCKS {
            // The genesis block's time says nothing about the pace.
            let blocks = last.number.to::<u64>().saturating_sub(1).min(span);
            if blocks == sample.blocks || sample.is_precise() {
                break;
            }
            let Some::<Block>(first) = self.block(json!(last.number - U64::from(blocks))).await? else { break };
            sample = Sample { blocks, seconds: last.timestamp.saturating_sub(first.timestamp).to(), ..sample };
        }
        Ok(Some(sample))
    }

    /// The latest block. One that is older than the last, or absurdly newer, is believed only if the node insists.
    pub(crate) async fn head(&self) -> Result<Head> {
        let mut block: Block = self.block(json!("latest")).await?;
        for pause in &PAUSES[..4] {
            let last = self.shared.last_block.load(Ordering::Relaxed);
            if last == 0 || (last..last.saturating_add(IMPLAUSIBLE_LEAP)).contains(&block.number.to()) {
                break;
            }
            sleep(Duration::from_millis(*pause)).await;
            block = self.block(json!("latest")).await?;
        }
        self.shared.last_block.store(block.number.to(), Ordering::Relaxed);
        lock(&self.shared.traffic).saw(block.number.to(), Instant::now());
        let base_fee = block.base_fee_per_gas.unwrap_or_default().to();
        let Block { number, hash, parent_hash, timestamp, l1_block_number, .. } = block;
        let contract_block = l1_block_number.unwrap_or(number).to();
        Ok(Head { number: number.to(), hash, parent_hash, contract_block, timestamp: timestamp.to(), base_fee })
    }

    pub(crate) async fn hash_of(&self, block: u64) -> Result<B256> {
        Ok(self.block::<Block>(json!(U64::from(block))).await?.hash)
    }

    pub(crate) async fn time_of(&self, block: u64) -> Result<u64> {
        Ok(self.block::<Block>(json!(U64::from(block))).await?.timestamp.to())
    }

    /// A mined transaction's data, if the node still has it.
    pub(crate) async fn data_of(&self, transaction: B256) -> Option<Bytes> {
        let mut found: Value = self.optional().ask("eth_getTransactionByHash", json!([transaction])).await.ok()?;
        serde_json::from_value(found.get_mut("input")?.take()).ok()
    }

    pub(crate) async fn transaction(&self, hash: B256) -> Result<Option<MinedCall>> {
        self.ask("eth_getTransactionByHash", json!([hash])).await
    }

    /// What a failed transaction reverted with, or nothing if the node cannot tell. Few endpoints trace, so the call is
    /// otherwise run again: on the state after its block, which has the right number, and then on the state before.
    pub(crate) async fn revert_data(&self, mined: &MinedCall, call: &Call) -> Bytes {
        #[derive(Deserialize)]
        struct Trace {
            #[serde(default)]
            output: Bytes,
        }
        let chain = self.optional();
        let tracer = json!({"tracer": "callTracer", "tracerConfig": {"onlyTopCall": true}});
        if let Ok(Trace { output }) = chain.ask("debug_traceTransaction", json!([mined.hash, tracer])).await {
            return output;
        }
        let block = mined.block.unwrap_or_default();
        for block in [block, block.saturating_sub(U64::from(1))] {
            let params = call_params(Some(mined.from), call, json!(block));
            if let Ok(Err(data)) = chain.shared.rpc.ask::<Bytes>(chain.manner, "eth_call", params).await {
                return data;
            }
        }
        Bytes::new()
    }

    pub(crate) async fn transactions_in(&self, block: u64) -> Result<Vec<B256>> {
        Ok(self.block::<Block>(json!(U64::from(block))).await?.transactions)
    }

    /// The block's transactions, in order, whether or not they succeeded.
    pub(crate) async fn calls_in(&self, block: u64) -> Result<Vec<MinedCall>> {
        #[derive(Deserialize)]
        struct FullBlock {
            transactions: Vec<MinedCall>,
        }
        let block: FullBlock = self.ask("eth_getBlockByNumber", json!([U64::from(block), true])).await?;
        Ok(block.transactions)
    }

    /// If `T` is `Block`, a null answer is retried. If it is `Option<Block>`, a null answer is believed.
    async fn block<T: DeserializeOwned>(&self, which: Value) -> Result<T> {
        self.ask("eth_getBlockByNumber", json!([which, false])).await
    }

    pub(crate) async fn balance(&self, address: Address, block: u64) -> Result<U256> {
        self.ask("eth_getBalance", json!([address, U64::from(block)])).await
    }

    pub(crate) async fn has_code(&self, address: Address, block: u64) -> Result<bool> {
        Ok(!self.ask::<Bytes>("eth_getCode", json!([address, U64::from(block)])).await?.is_empty())
    }

    /// How many of the account's transactions were mined by `block`.
    pub(crate) async fn mined_count(&self, address: Address, block: u64) -> Result<u64> {
        Ok(self.ask::<U64>("eth_getTransactionCount", json!([address, U64::from(block)])).await?.to())
    }

    /// How many are mined or in the pool. Endpoints often have this stale, and some too high.
    pub(crate) async fn pooled_count(&self, address: Address) -> Result<u64> {
        Ok(self.ask::<U64>("eth_getTransactionCount", json!([address, "pending"])).await?.to())
    }

    pub(crate) async fn call(&self, call: &Call, block: u64) -> Result<Bytes> {
        self.rehearse("eth_call", None, call, block).await
    }

    pub(crate) async fn estimate(&self, from: Address, call: &Call, block: u64) -> Result<u64> {
        Ok(self.rehearse::<U64>("eth_estimateGas", Some(from), call, block).await?.to())
    }

    async fn rehearse<T: DeserializeOwned>(
        &self,
        method: &'static str,
        from: Option<Address>,
        call: &Call,
        block: u64,
    ) -> Result<T> {
        let params = call_params(from, call, json!(U64::from(block)));
        self.shared.rpc.ask(self.manner, method, params).await?.map_err(|data| call.reverted(&data))
    }

    /// Ask only once a block has spent the nonce: some rollups give a receipt before its block is sealed.
    pub(crate) async fn receipt(&self, hash: B256) -> Result<Option<Receipt>> {
        let receipt: Option<Receipt> = self.ask("eth_getTransactionReceipt", json!([hash])).await?;
        Ok(receipt.filter(|receipt| receipt.transaction_hash == hash))
    }

    pub(crate) async fn send(&self, signed: Bytes, everywhere: bool) -> Sent {
        self.shared.rpc.send(signed, everywhere).await
    }

    pub(super) async fn ask<T: DeserializeOwned>(&self, method: &'static str, params: Value) -> Result<T> {
        self.shared.rpc.ask(self.manner, method, params).await?.map_err(|_| unexpected_revert())
    }
}

pub(super) fn call_params(from: Option<Address>, call: &Call, block: Value) -> Value {
    let mut request = json!({"data": call.data});
    if let Some(to) = call.to.to() {
        request["to"] = json!(to);
    }
    if let Some(from) = from {
        request["from"] = json!(from);
        request["value"] = json!(call.value);
    }
    json!([request, block])
}

fn unexpected_revert() -> Error {
    Error::new(crate::ErrorKind::Refused, "the node says that a plain read reverts")
}
