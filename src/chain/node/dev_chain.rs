//! The powers of a dev chain. anvil and Hardhat have the same ones under different names.

use std::time::Duration;

use alloy::primitives::{Address, Bytes, U64, U256};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::rpc::Manner;
use super::{Chain, Fault};
use crate::Result;

/// 100 ether.
pub const PLAY_MONEY: U256 = alloy::primitives::uint!(100_000_000_000_000_000_000_U256);
pub const FAUCET_METHOD: &str = "rps_faucet";
pub const CONTRACT_METHOD: &str = "rps_contract";

impl Chain {
    /// Mines in steps short enough for a request's time-out.
    pub(crate) async fn mine(&self, blocks: u64, after_step: impl Fn(u64)) -> Result<()> {
        let mut left = blocks;
        let mut step = 50;
        while left > 0 {
            let started = Instant::now();
            let now = left.min(step);
            self.command(["anvil_mine", "hardhat_mine"], json!([U64::from(now)])).await?;
            left -= now;
            after_step(now);
            step = if started.elapsed() < Duration::from_millis(300) { step * 2 } else { step.div_ceil(2) };
        }
        Ok(())
    }

    pub(crate) async fn set_code(&self, address: Address, code: &Bytes) -> Result<()> {
        self.command(["anvil_setCode", "hardhat_setCode"], json!([address, code])).await
    }

    /// Adds [`PLAY_MONEY`] to a balance.
    pub(crate) async fn give_play_money(&self, address: Address) -> Result<()> {
        let rpc = &self.shared.rpc;
        let manner = Manner::default();
        // The gateway of a room has a faucet, and none of these powers.
        if rpc.request(rpc.current(), manner, FAUCET_METHOD, json!([address])).await.is_ok() {
            return Ok(());
        }
        let balance = self.balance(address, self.head().await?.number).await?.saturating_add(PLAY_MONEY);
        self.command(["anvil_setBalance", "hardhat_setBalance"], json!([address, balance])).await
    }

    /// The contract that the gateway of a room serves. Any other node gives `None`.
    pub(crate) async fn rooms_contract(&self) -> Option<Address> {
        self.optional().ask(CONTRACT_METHOD, json!([])).await.ok()
    }

    /// Asks once, since any node but a room's gateway refuses.
    pub(super) async fn ask_room<T: DeserializeOwned>(&self, method: &'static str) -> Option<T> {
        let rpc = &self.shared.rpc;
        serde_json::from_value(rpc.request(rpc.current(), Manner::default(), method, json!([])).await.ok()?).ok()
    }

    /// Uses one of the dev chain's powers. It is not retried, since after a lost reply that would use it twice.
    async fn command(&self, [anvil, hardhat]: [&'static str; 2], params: Value) -> Result<()> {
        let rpc = &self.shared.rpc;
        let manner = Manner::default();
        let link = rpc.current();
        let reply = match rpc.request(link, manner, anvil, params.clone()).await {
            Err(Fault::Denied(_) | Fault::Rejected(_)) => rpc.request(link, manner, hardhat, params).await,
            reply => reply,
        };
        reply.map(drop).map_err(|fault| rpc.explain(link, &fault))
    }
}
