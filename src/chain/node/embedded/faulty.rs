//! A node for seeded schedules: it delays, drops, lies and reorgs.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use alloy::consensus::transaction::SignerRecoverable;
use alloy::consensus::{SignableTransaction, Transaction, TxEip1559, TxEnvelope};
use alloy::eips::Decodable2718;
use alloy::primitives::{Address, B256, Bytes, U64, U256, keccak256};
use alloy::signers::local::PrivateKeySigner;
use alloy::sol_types::SolCall;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rayon::prelude::*;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{Embedded, GAS_PRICE};
use crate::chain::node::{Chain, Fault, Receipt, Reply, Transport};
use crate::rules::call::Call;
use crate::rules::networks::DEV_CHAIN_ID;
use crate::rules::signing::sign_hash;
use crate::system::{clock, lock};

/// No reorg is as deep.
pub const CONFIRMATIONS: u64 = 3;

/// Runs each seed's schedule on a paused clock, and adds up what they count.
pub fn run_schedules<const N: usize>(
    seeds: std::ops::Range<u64>,
    schedule: impl AsyncFn(u64) -> [u64; N] + Sync,
) -> [u64; N] {
    let run = |seed| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
        runtime.unwrap().block_on(clock::simulated::during(Box::pin(schedule(seed))))
    };
    // The threads of a shared pool would print a failure under whichever test had started them.
    let pool = rayon::ThreadPoolBuilder::new().build().unwrap();
    pool.install(|| seeds.into_par_iter().map(run).reduce(|| [0; N], |a, b| std::array::from_fn(|i| a[i] + b[i])))
}

type Spy = Box<dyn Fn(&[u8]) + Send + Sync>;

/// The embedded chain behind a pool and a bad endpoint.
pub struct FaultyNode {
    chain: Embedded,
    /// Sees the data of every call, estimate and transaction.
    spy: Spy,
    state: Mutex<FaultState>,
}

struct FaultState {
    rng: ChaCha8Rng,
    /// By sender and nonce.
    pool: BTreeMap<(Address, u64), Bytes>,
    /// Each block's transaction, newest last.
    recent: VecDeque<Option<Bytes>>,
    highest: u64,
    reorgs: u64,
    /// Of every request so far, in order.
    digest: B256,
    behaves: bool,
    /// What the node advises, in wei.
    tip: u64,
}

impl FaultyNode {
    /// The node has no faults until `behave(false)` is called.
    pub fn new(rng: ChaCha8Rng, spy: impl Fn(&[u8]) + Send + Sync + 'static) -> Arc<Self> {
        let state = Mutex::new(FaultState {
            rng,
            pool: BTreeMap::new(),
            recent: VecDeque::new(),
            highest: 0,
            reorgs: 0,
            digest: B256::ZERO,
            behaves: true,
            tip: 0,
        });
        Arc::new(Self { chain: Embedded::new(), spy: Box::new(spy), state })
    }

    pub async fn connect(self: &Arc<Self>) -> Chain {
        Chain::over(vec![self.clone()], Arc::new(|_| {})).await.unwrap()
    }

    pub fn behave(&self, behaves: bool) {
        lock(&self.state).behaves = behaves;
    }

    pub fn behaves(&self) -> bool {
        lock(&self.state).behaves
    }

    pub fn advise_tip(&self, tip: u64) {
        lock(&self.state).tip = tip;
    }

    pub fn balance(&self, account: Address) -> U256 {
        serde_json::from_value(self.chain.answer("eth_getBalance", &json!([account, "latest"])).unwrap()).unwrap()
    }

    /// The sum of each transfer between these accounts in the present chain.
    pub fn transfers(&self, from: Address, to: Address) -> Vec<U256> {
        let state = lock(&self.state);
        let mined = state.recent.iter().flatten().map(|signed| TxEnvelope::decode_2718_exact(signed).unwrap());
        let between =
            mined.filter(|transaction| transaction.to() == Some(to) && transaction.recover_signer().unwrap() == from);
        between.map(|transaction| transaction.value()).collect()
    }

    /// Two runs give the same number only if they made the same requests in the same order.
    pub fn fingerprint(&self) -> u64 {
        let [a, b, c, d, ..] = lock(&self.state).digest.0;
        u32::from_be_bytes([a, b, c, d]).into()
    }

    /// What the account's transactions in the present chain have paid for gas.
    pub fn paid_for_gas(&self, account: Address) -> U256 {
        let mined: Vec<Bytes> = lock(&self.state).recent.iter().flatten().cloned().collect();
        let mut paid = U256::ZERO;
        for signed in mined {
            let transaction = TxEnvelope::decode_2718_exact(&signed).unwrap();
            if transaction.recover_signer().unwrap() == account {
                let receipt = self.chain.answer("eth_getTransactionReceipt", &json!([transaction.tx_hash()])).unwrap();
                paid += serde_json::from_value::<Receipt>(receipt).unwrap().cost();
            }
        }
        paid
    }

    pub fn reorgs(&self) -> u64 {
        lock(&self.state).reorgs
    }

    /// Reads a view `depth` blocks before the head, with no fault.
    pub fn read<C: SolCall>(&self, contract: Address, call: &C, depth: u64) -> C::Return {
        let params = json!([{"to": contract, "data": Bytes::from(call.abi_encode())}, U64::from(self.head() - depth)]);
        let answer: Bytes = serde_json::from_value(self.chain.answer("eth_call", &params).unwrap()).unwrap();
        C::abi_decode_returns(&answer).unwrap()
    }

    /// Puts a call in the pool, in place of the key's last one if that is not mined.
    pub fn pool(&self, key: &PrivateKeySigner, call: Call) {
        let transaction = TxEip1559 {
            chain_id: DEV_CHAIN_ID,
            nonce: self.mined(key.address()),
            gas_limit: 1_000_000,
            max_fee_per_gas: GAS_PRICE.into(),
            to: call.to,
            value: call.value,
            input: call.data,
            ..TxEip1559::default()
        };
        let signature = sign_hash(key, transaction.signature_hash());
        let mut signed = Vec::new();
        transaction.into_signed(signature).eip2718_encode(&mut signed);
        Self::accept(&mut lock(&self.state), signed.into());
    }

    fn number(&self, method: &str, params: Value, field: Option<&str>) -> u64 {
        let answer = self.chain.answer(method, &params).unwrap();
        serde_json::from_value::<U64>(field.map_or(answer.clone(), |field| answer[field].clone())).unwrap().to()
    }

    fn head(&self) -> u64 {
        self.number("eth_getBlockByNumber", json!(["latest"]), Some("number"))
    }

    fn mined(&self, sender: Address) -> u64 {
        self.number("eth_getTransactionCount", json!([sender, "latest"]), None)
    }

    fn accept(state: &mut FaultState, signed: Bytes) {
        let transaction = TxEnvelope::decode_2718_exact(&signed).unwrap();
        state.pool.insert((transaction.recover_signer().unwrap(), transaction.nonce()), signed);
    }

    /// Mines one block, perhaps after a reorg that is shallower than the confirmations.
    pub fn tick(&self) {
        let state = &mut *lock(&self.state);
        let misbehaves = |state: &mut FaultState, odds| !state.behaves && state.rng.random_ratio(1, odds);
        if self.head() == state.highest && misbehaves(state, 6) {
            let depth = state.rng.random_range(1..CONFIRMATIONS).min(state.recent.len() as u64);
            self.chain.roll_back(depth);
            state.reorgs += 1;
            for signed in state.recent.split_off(state.recent.len() - depth as usize).into_iter().flatten() {
                if state.rng.random() {
                    Self::accept(state, signed);
                }
            }
        }
        state.pool.retain(|(sender, nonce), _| *nonce >= self.mined(*sender));
        let ready: Vec<_> =
            state.pool.keys().copied().filter(|(sender, nonce)| *nonce == self.mined(*sender)).collect();
        let mut mined = None;
        if !ready.is_empty() && !misbehaves(state, 3) {
            let chosen = ready[state.rng.random_range(0..ready.len())];
            let signed = state.pool.remove(&chosen).unwrap();
            let is_dropped = misbehaves(state, 8);
            if !is_dropped && self.chain.answer("eth_sendRawTransaction", &json!([signed])).is_ok() {
                mined = Some(signed);
            }
        }
        if mined.is_none() {
            self.chain.answer("anvil_mine", &json!(["0x1"])).unwrap();
        }
        state.recent.push_back(mined);
        state.highest = state.highest.max(self.head());
    }

    fn answer(&self, method: &str, mut params: Value) -> Result<Value, Fault> {
        let signed = || TxEnvelope::decode_2718_exact(&params[0].as_str()?.parse::<Bytes>().ok()?).ok();
        let data = params[0]["data"].as_str().and_then(|data| data.parse().ok());
        if let Some(data) = data.or_else(|| Some(signed()?.input().clone())) {
            (self.spy)(&data);
        }
        let state = &mut *lock(&self.state);
        state.digest = keccak256(format!("{}{method}{params}", state.digest));
        let fault = if state.behaves { u32::MAX } else { state.rng.random_range(0..20) };
        if fault == 0 {
            return Err(Fault::Unanswered("lost on the way there".into()));
        }
        let answer = match method {
            "eth_maxPriorityFeePerGas" => Ok(json!(U64::from(state.tip))),
            "eth_getTransactionReceipt" if fault < 6 => Ok(Value::Null),
            "eth_getBlockByNumber" if fault < 4 && params[0] == "latest" => {
                params[0] = json!(U64::from(self.head() - 2));
                self.chain.answer(method, &params)
            }
            "eth_getTransactionCount" if params[1] == "pending" => {
                let sender = serde_json::from_value(params[0].clone()).unwrap();
                let pooled = (self.mined(sender)..).find(|nonce| !state.pool.contains_key(&(sender, *nonce))).unwrap();
                Ok(json!(U64::from(match fault {
                    2 => self.mined(sender).saturating_sub(1),
                    3 => pooled + 2,
                    _ => pooled,
                })))
            }
            "eth_sendRawTransaction" if fault == 2 => Err(Fault::Rejected("words that nobody knows".into())),
            "eth_sendRawTransaction" => {
                Self::accept(state, serde_json::from_value(params[0].clone()).unwrap());
                if fault == 3 { Err(Fault::Rejected("relayed, and then this".into())) } else { Ok(Value::Null) }
            }
            _ => self.chain.answer(method, &params),
        };
        if fault == 1 { Err(Fault::Unanswered("lost on the way back".into())) } else { answer }
    }
}

impl Transport for FaultyNode {
    fn request(&self, method: &'static str, params: Value) -> Reply<'_> {
        Box::pin(async move {
            // The pauses are where a crash can fall: before the node acts, and after.
            sleep(Duration::from_millis(20)).await;
            let answer = self.answer(method, params);
            sleep(Duration::from_millis(20)).await;
            answer
        })
    }

    fn name(&self) -> String {
        "the faulty node".into()
    }
}
