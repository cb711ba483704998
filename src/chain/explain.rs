//! One transaction, decoded: who called which function, the gas, and the events or the revert.

use alloy::primitives::{Address, B256, Bytes, Log, U256};
use revm::context::result::ExecutionResult;

use super::abi::{Abi, Decoded, Reason};
use super::node::{Chain, MinedCall};
use crate::rules::call::Call;
use crate::{Error, Result};

pub struct Explained {
    pub from: Address,
    /// `None` for a deployment.
    pub to: Option<Address>,
    pub value: U256,
    /// `None` if there is no data, or the ABI does not explain it.
    pub call: Option<Decoded>,
    pub data_bytes: usize,
    pub gas: u64,
    pub events: Vec<Decoded>,
    /// `None` if it succeeded.
    pub failure: Option<Reason>,
}

impl Explained {
    pub fn of_result(abi: &Abi, from: Address, call: &Call, result: &ExecutionResult) -> Self {
        let revert = (!result.is_success()).then(|| result.output().cloned().unwrap_or_default());
        Self::new(abi, from, call, result.tx_gas_used(), result.logs(), revert)
    }

    /// A receipt does not say why a transaction failed, so the node is asked that apart.
    pub async fn of_mined(chain: &Chain, abi: &Abi, mined: &MinedCall) -> Result<Self> {
        let waiting = || Error::failed("that transaction is not mined yet").with_hint("try again after the next block");
        let receipt = chain.receipt(mined.hash).await?.ok_or_else(waiting)?;
        let call = Call::raw(mined.to.into(), mined.value, mined.input.clone());
        let revert = if receipt.succeeded() { None } else { Some(chain.revert_data(mined, &call).await) };
        Ok(Self::new(abi, mined.from, &call, receipt.gas_used(), &receipt.logs, revert))
    }

    fn new(abi: &Abi, from: Address, call: &Call, gas: u64, logs: &[Log], revert: Option<Bytes>) -> Self {
        Self {
            from,
            to: call.to.into_to(),
            value: call.value,
            call: call.to.is_call().then(|| abi.call(&call.data)).flatten(),
            data_bytes: call.data.len(),
            gas,
            events: logs.iter().map(|log| abi.event(&log.data)).collect(),
            failure: revert.map(|data| abi.reason(&data)),
        }
    }
}

/// The transaction with this hash.
pub async fn find(chain: &Chain, hash: B256) -> Result<MinedCall> {
    chain.transaction(hash).await?.ok_or_else(|| {
        Error::failed(format!("{} knows no transaction with that hash", chain.node_name()))
            .with_hint("check the hash and the network")
    })
}
