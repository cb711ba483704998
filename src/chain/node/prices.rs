//! What a chain charges: the tip, a rollup's own fee, and new storage.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use alloy::primitives::{Address, B256, U128, U256, address, keccak256};
use alloy::sol_types::SolCall;
use revm::bytecode::opcode::{PUSH1, SSTORE, STOP};
use serde_json::json;
use tokio::sync::OnceCell;

use super::{Chain, Head};
use crate::rules::call::Call;
use crate::system::lock;
use crate::{ErrorKind, Result};

alloy::sol! {
    function getL1Fee(bytes data) external view returns (uint256);
}

/// The OP Stack's GasPriceOracle.
const L1_FEE_ORACLE: Address = address!("0x420000000000000000000000000000000000000F");
/// As long as a signed stake or reveal.
const USUAL_TRANSACTION_BYTES: usize = 512;
/// A tip over this, and over the base fee, is asked for a second time.
const SURPRISING_TIP: u128 = 3_000_000_000;
/// 0.001 gwei. geth leaves smaller tips out of its blocks, and yet some nodes suggest a tip of 0.
const LEAST_TIP: u128 = 1_000_000;
const PROBED_SLOTS: u8 = 8;

#[derive(Default)]
pub(super) struct KnownPrices {
    /// The last tip that the node suggested, with the hash of the head at that time.
    tip: Mutex<Option<(B256, u128)>>,
    lacks_oracle: AtomicBool,
    storage_gas: OnceCell<u64>,
}

impl Chain {
    pub(crate) async fn tip(&self, head: Head) -> Result<u128> {
        if let Some((_, tip)) = lock(&self.shared.prices.tip).filter(|(asked_at, _)| *asked_at == head.hash) {
            return Ok(tip);
        }
        let ask = async || match self.optional().ask::<U128>("eth_maxPriorityFeePerGas", json!([])).await {
            Err(_) => Ok(self.ask::<U128>("eth_gasPrice", json!([])).await?.to::<u128>().saturating_sub(head.base_fee)),
            tip => tip.map(|tip| tip.to()),
        };
        let mut tip: u128 = ask().await?;
        if tip > SURPRISING_TIP.max(head.base_fee) {
            tip = tip.min(ask().await?);
        }
        if !self.is_dev() {
            tip = tip.max(LEAST_TIP);
        }
        *lock(&self.shared.prices.tip) = Some((head.hash, tip));
        Ok(tip)
    }

    /// What an OP Stack rollup adds for publishing a call with this much data, with room for that to double.
    pub(crate) async fn l1_fee(&self, data_bytes: usize, head: Head) -> Result<U256> {
        let lacks_oracle = &self.shared.prices.lacks_oracle;
        if self.is_dev() || lacks_oracle.load(Ordering::Relaxed) {
            return Ok(U256::ZERO);
        }
        let question = getL1FeeCall { data: noise(USUAL_TRANSACTION_BYTES.max(data_bytes + 128)).into() };
        let answer = match self.call(&Call::new(L1_FEE_ORACLE, &question, |_| None), head.number).await {
            Err(error) if error.kind() == ErrorKind::Reverted => return Ok(U256::ZERO),
            answer => answer?,
        };
        lacks_oracle.store(answer.is_empty(), Ordering::Relaxed);
        Ok(getL1FeeCall::abi_decode_returns(&answer).unwrap_or_default().saturating_mul(U256::from(2)))
    }

    pub(crate) fn known_tip(&self) -> Option<u128> {
        lock(&self.shared.prices.tip).map(|(_, tip)| tip)
    }

    pub(crate) fn known_storage_gas(&self) -> Option<u64> {
        self.shared.prices.storage_gas.get().copied()
    }

    /// The gas of [`storage_probe`] here. Forks differ fivefold in it, and Arbitrum charges for data in gas.
    pub(crate) async fn storage_gas(&self, from: Address, head: Head) -> Option<u64> {
        let chain = self.optional();
        let probe = storage_probe();
        let measure = async || {
            let gas = chain.estimate(from, &probe, head.number).await.ok();
            gas.filter(|gas| (100_000..30_000_000).contains(gas)).ok_or(())
        };
        self.shared.prices.storage_gas.get_or_try_init(measure).await.ok().copied()
    }
}

/// A transaction of the usual length that fills eight new storage slots.
pub fn storage_probe() -> Call {
    let stores = (0..PROBED_SLOTS).flat_map(|slot| [PUSH1, 1, PUSH1, slot, SSTORE]);
    Call::script(stores.chain([STOP]).chain(noise(USUAL_TRANSACTION_BYTES)).collect())
}

/// Bytes that do not compress, as hashes and signatures do not.
fn noise(length: usize) -> Vec<u8> {
    (0u32..).flat_map(|word| keccak256(word.to_be_bytes()).0).take(length).collect()
}
