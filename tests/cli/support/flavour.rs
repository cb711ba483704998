//! The ways in which other nodes differ from anvil, as their sources have them.

use alloy::consensus::transaction::SignerRecoverable;
use alloy::consensus::{Transaction, TxEnvelope};
use alloy::primitives::keccak256;
use serde_json::{Value, json};

use super::{Reply, Request, number, quantity};

/// What an OP Stack rollup charges for publishing any transaction.
pub const L1_FEE: i128 = 20_000_000_000_000;
/// How far Nitro's block numbers are ahead of the contracts'.
const NITRO_AHEAD: i128 = 50_000_000;
const NITRO_DATA_GAS: u64 = 30_000;
const KEPT_STATES: i128 = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    /// anvil with geth's rules for replacements.
    Plain,
    /// Also a cap on the total fee, 128 states, and an error for some receipts while it indexes.
    Geth,
    /// geth with an L1 fee. It relays a transaction, and may then report a transport error of its own.
    OpStack,
    /// It relays likewise, numbers blocks apart from its contracts, and charges gas for data.
    Nitro,
}

impl Flavour {
    pub const OTHERS: [Self; 3] = [Self::Geth, Self::OpStack, Self::Nitro];

    pub fn answer(self, request: &Request) -> Reply {
        let (mut params, now_and_then) =
            (request.params.clone(), keccak256(request.number.to_string())[1].is_multiple_of(3));
        let block = params.get_mut(usize::from(request.method != "eth_getBlockByNumber"));
        if let Some(block) = block.filter(|block| block.as_str().is_some_and(|block| block.starts_with("0x"))) {
            if self == Self::Nitro && number(block) >= NITRO_AHEAD {
                *block = json!(quantity(number(block) - NITRO_AHEAD));
            }
            if self != Self::Plain
                && request.method != "eth_getBlockByNumber"
                && number(block) + KEPT_STATES <= request.node.block()
            {
                return Reply::error(-32000, "missing trie node");
            }
        }
        if let Some(refusal) = request.transaction().and_then(|transaction| self.refusal(request, &transaction)) {
            return Reply::error(-32000, refusal);
        }
        let oracle = json!("0x420000000000000000000000000000000000000f");
        match (self, request.method.as_str()) {
            (Self::Geth, "eth_getTransactionReceipt") if now_and_then => {
                return Reply::error(-32000, "transaction indexing is in progress");
            }
            (Self::OpStack, "eth_call") if params[0]["to"] == oracle => {
                return Reply::result(json!(format!("0x{L1_FEE:064x}")));
            }
            _ => {}
        }

        let Some(mut reply) = request.node.reply(&request.method, &params) else { return Reply::HangUp };
        match (self, request.method.as_str(), reply.get_mut("result").filter(|result| !result.is_null())) {
            (Self::OpStack | Self::Nitro, "eth_sendRawTransaction", _) if now_and_then => {
                return Reply::error(-32000, "Post \"http://sequencer.invalid:8545\": EOF");
            }
            (Self::Nitro, "eth_estimateGas", Some(gas)) => {
                *gas = json!(quantity(number(gas) + i128::from(NITRO_DATA_GAS)))
            }
            (Self::Nitro, "eth_getBlockByNumber", Some(block)) => {
                block["l1BlockNumber"] = block["number"].clone();
                block["number"] = json!(quantity(number(&block["number"]) + NITRO_AHEAD));
            }
            _ => {}
        }
        Reply::Json(reply)
    }

    fn refusal(self, request: &Request, new: &TxEnvelope) -> Option<&'static str> {
        let from = json!(new.recover_signer().unwrap());
        let ask = |method| Some(number(request.node.reply(method, &json!([from, "latest"]))?.get("result")?));
        let most_fee = i128::from(new.gas_limit()) * new.max_fee_per_gas() as i128;
        if i128::from(new.nonce()) < ask("eth_getTransactionCount")? {
            return Some("nonce too low");
        } else if self != Self::Plain && most_fee > 10i128.pow(18) {
            return Some("tx fee exceeds the configured cap (1.00 ether)");
        } else if self == Self::OpStack && most_fee + new.value().to::<i128>() + L1_FEE > ask("eth_getBalance")? {
            return Some("insufficient funds for gas * price + value");
        } else if self == Self::Nitro && new.gas_limit() < 21_000 + NITRO_DATA_GAS {
            return Some("intrinsic gas too low");
        }
        let is_rival = |old: &Value| old["from"] == from && number(&old["nonce"]) == new.nonce().into();
        let old = request.node.pool().into_iter().find(is_rival)?;
        let raised =
            |field: &str, fee: u128| fee as i128 > number(&old[field]) && fee as i128 * 10 >= number(&old[field]) * 11;
        if old["hash"] == json!(new.tx_hash()) {
            Some("already known")
        } else if raised("maxFeePerGas", new.max_fee_per_gas())
            && raised("maxPriorityFeePerGas", new.priority_fee_or_price())
        {
            None
        } else {
            Some("replacement transaction underpriced")
        }
    }
}
