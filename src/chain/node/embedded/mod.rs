//! A chain inside this process that answers the same JSON-RPC as a node, and mines a block for each transaction.

#[cfg(test)]
pub mod faulty;
mod machine;

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::time::UNIX_EPOCH;

use alloy::consensus::transaction::SignerRecoverable;
use alloy::consensus::{Transaction, TxEnvelope};
use alloy::eips::Decodable2718;
use alloy::primitives::{Address, B256, Bytes, U64, U128, U256};
use revm::context::TxEnv;
use revm::context::result::ExecutionResult;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use self::machine::{BLOCK_SECONDS, Fork, Machine, World};
use super::{Fault, Reply, Transport, dev_accounts};
use crate::rules::call::Call;
use crate::rules::networks::DEV_CHAIN_ID;
use crate::system::{clock, lock};

pub const GAS_PRICE: u64 = 1_000_000_000;
/// Reads go back this many transactions, for counting confirmations.
const KEPT_STATES: usize = 256;

pub struct Embedded(Mutex<Blocks>);

struct Blocks {
    head: u64,
    /// The state after each block that changed it.
    states: BTreeMap<u64, World>,
    /// By transaction hash: the block's number, and one object that serves as both the receipt and the transaction.
    receipts: HashMap<B256, (u64, Value)>,
    /// The hash of each block's one transaction.
    mined: BTreeMap<u64, B256>,
    /// The first block of each branch that a reorg began.
    forks: Vec<u64>,
}

impl Embedded {
    pub fn new() -> Self {
        let mut world = World::new();
        for address in dev_accounts::addresses().iter().take(10) {
            world.fund(*address, U256::from(10u128.pow(22)));
        }
        Self(Mutex::new(Blocks {
            head: 0,
            states: BTreeMap::from([(0, world)]),
            receipts: HashMap::new(),
            mined: BTreeMap::new(),
            forks: Vec::new(),
        }))
    }

    pub fn answer(&self, method: &str, params: &Value) -> Result<Value, Fault> {
        let mut blocks = lock(&self.0);
        Ok(match method {
            "eth_chainId" => json!(U64::from(DEV_CHAIN_ID)),
            "eth_maxPriorityFeePerGas" => json!("0x0"),
            "eth_getBlockByNumber" => {
                json!(blocks.number(&params[0]).ok().map(|number| blocks.block(number, params[1] == true)))
            }
            "eth_getBalance" => json!(blocks.state(&params[1])?.balance(parse(&params[0])?)),
            "eth_getTransactionCount" => json!(U64::from(blocks.state(&params[1])?.nonce(parse(&params[0])?))),
            "eth_getCode" => {
                let account = blocks.state(&params[1])?.account(parse(&params[0])?);
                json!(
                    account
                        .and_then(|account| account.code.as_ref())
                        .map(|code| code.original_bytes())
                        .unwrap_or_default()
                )
            }
            "eth_call" => json!(blocks.rehearse(params)?.into_output()),
            // A call must be given a 64th more than its callees spend.
            "eth_estimateGas" => json!(U64::from(blocks.rehearse(params)?.gas().total_gas_spent() * 17 / 16)),
            "eth_getTransactionReceipt" => {
                json!(blocks.receipts.get(&parse::<B256>(&params[0])?).map(|(_, receipt)| receipt))
            }
            "eth_getTransactionByHash" => {
                json!(blocks.receipts.get(&parse::<B256>(&params[0])?).map(|(_, mined)| mined))
            }
            "anvil_setBalance" => {
                let mut world = blocks.state(&json!("latest"))?.clone();
                let block = blocks.head;
                world.fund(parse(&params[0])?, parse(&params[1])?);
                blocks.states.insert(block, world);
                Value::Null
            }
            "eth_getLogs" => json!(blocks.logs(&params[0])?),
            "eth_sendRawTransaction" => json!(blocks.mine(&parse(&params[0])?)?),
            "anvil_mine" => {
                blocks.head = blocks.head.saturating_add(parse::<U64>(&params[0])?.to());
                Value::Null
            }
            _ => return Err(Fault::Denied(format!("it has no method {method}"))),
        })
    }

    /// Undoes the last blocks, as the first half of a reorg.
    #[cfg(test)]
    pub fn roll_back(&self, depth: u64) {
        let mut blocks = lock(&self.0);
        blocks.head -= depth;
        let head = blocks.head;
        blocks.forks.push(head + 1);
        blocks.states.retain(|number, _| *number <= head);
        blocks.mined.retain(|number, _| *number <= head);
        blocks.receipts.retain(|_, (number, _)| *number <= head);
    }
}

impl Transport for Embedded {
    fn request(&self, method: &'static str, params: Value) -> Reply<'_> {
        Box::pin(async move { self.answer(method, &params) })
    }

    fn name(&self) -> String {
        "the embedded chain".into()
    }
}

impl Blocks {
    /// A made-up hash. Like a real one, it differs between the branches of a reorg.
    fn hash(&self, number: u64) -> B256 {
        let branch = self.forks.iter().rposition(|first| *first <= number).map_or(0, |fork| fork + 1);
        U256::from_limbs([number, branch as u64, 0, 0]).into()
    }

    fn block(&self, number: u64, has_whole_transactions: bool) -> Value {
        let transaction = |hash| if has_whole_transactions { self.receipts[hash].1.clone() } else { json!(hash) };
        json!({
            "transactions": Vec::from_iter(self.mined.get(&number).map(transaction)),
            "number": U64::from(number),
            "hash": self.hash(number),
            "parentHash": self.hash(number.saturating_sub(1)),
            "timestamp": U64::from(number),
            "baseFeePerGas": U64::from(GAS_PRICE),
        })
    }

    fn number(&self, tag: &Value) -> Result<u64, Fault> {
        match tag.as_str() {
            Some("latest" | "pending") => Ok(self.head),
            _ => Some(parse::<U64>(tag)?.to()).filter(|number| *number <= self.head).ok_or_else(unknown_block),
        }
    }

    fn state(&self, tag: &Value) -> Result<&World, Fault> {
        self.states.range(..=self.number(tag)?).next_back().map(|(_, world)| world).ok_or_else(unknown_block)
    }

    fn logs(&self, filter: &Value) -> Result<Vec<Value>, Fault> {
        let range = self.number(&filter["fromBlock"])?..=self.number(&filter["toBlock"])?;
        let contracts: Vec<Value> = parse(&filter["address"])?;
        let topics: Vec<Value> = parse(&filter["topics"])?;
        let in_range = self.receipts.values().filter(|(block, _)| range.contains(block));
        let mut logs = Vec::new();
        for (block, receipt) in in_range.map(|(block, receipt)| (*block, receipt)).collect::<BTreeMap<_, _>>() {
            for (place, mut log) in parse::<Vec<Value>>(&receipt["logs"])?.into_iter().enumerate() {
                let has_topics = log["topics"].as_array().is_some_and(|all| all.starts_with(&topics));
                if has_topics && contracts.contains(&log["address"]) {
                    log["blockNumber"] = json!(U64::from(block));
                    log["blockHash"] = json!(self.hash(block));
                    log["logIndex"] = json!(U64::from(place));
                    log["transactionHash"] = receipt["transactionHash"].clone();
                    log["blockTimestamp"] = receipt["blockTimestamp"].clone();
                    logs.push(log);
                }
            }
        }
        Ok(logs)
    }

    fn rehearse(&self, params: &Value) -> Result<ExecutionResult, Fault> {
        let request = &params[0];
        let tag = &params[1];
        let from: Option<Address> = parse(&request["from"])?;
        let value: Option<U256> = parse(&request["value"])?;
        let to: Option<Address> = parse(&request["to"])?;
        let call = Call::raw(to.into(), value.unwrap_or_default(), parse(&request["data"])?);
        let mut machine = Machine::new(self.state(tag)?.clone(), Fork::Osaka, self.number(tag)?);
        match machine.rehearse(from.unwrap_or_default(), &call).map_err(Fault::Denied)? {
            result if result.is_success() => Ok(result),
            failure => Err(Fault::Reverted(failure.into_output().unwrap_or_default())),
        }
    }

    fn mine(&mut self, signed: &Bytes) -> Result<B256, Fault> {
        let envelope = TxEnvelope::decode_2718_exact(signed).map_err(rejected)?;
        let from = envelope.recover_signer().map_err(rejected)?;
        let transaction = TxEnv {
            tx_type: envelope.tx_type().into(),
            caller: from,
            nonce: envelope.nonce(),
            kind: envelope.kind(),
            value: envelope.value(),
            data: envelope.input().clone(),
            gas_limit: envelope.gas_limit(),
            gas_price: envelope.max_fee_per_gas(),
            gas_priority_fee: envelope.max_priority_fee_per_gas(),
            chain_id: envelope.chain_id(),
            ..TxEnv::default()
        };
        let mut machine = Machine::new(self.state(&json!("latest"))?.clone(), Fork::Osaka, self.head + 1);
        let result = machine
            .apply(transaction, GAS_PRICE)
            .map_err(|why| if why.contains("too low") { rejected("nonce too low") } else { rejected(why) })?;

        self.head += 1;
        self.states.insert(self.head, machine.world().clone());
        if self.states.len() > KEPT_STATES {
            self.states.pop_first();
        }
        let hash = *envelope.tx_hash();
        let receipt = json!({
            "transactionHash": hash,
            "blockNumber": U64::from(self.head),
            "status": U64::from(result.is_success()),
            "gasUsed": U64::from(result.tx_gas_used()),
            "effectiveGasPrice": U128::from(envelope.effective_gas_price(Some(GAS_PRICE))),
            "logs": result.logs(),
            "hash": hash,
            "from": from,
            "nonce": U64::from(envelope.nonce()),
            "to": envelope.to(),
            "value": envelope.value(),
            "input": envelope.input(),
            "blockTimestamp": U64::from(clock::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()),
        });
        self.receipts.insert(hash, (self.head, receipt));
        self.mined.insert(self.head, hash);
        Ok(hash)
    }
}

fn parse<T: DeserializeOwned>(value: &Value) -> Result<T, Fault> {
    T::deserialize(value).map_err(rejected)
}

fn rejected(why: impl ToString) -> Fault {
    Fault::Rejected(why.to_string())
}

fn unknown_block() -> Fault {
    rejected("unknown block")
}
