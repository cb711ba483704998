//! What things cost now, and whether the account can pay.

use alloy::primitives::{Address, U256};

use super::Account;
use super::fees::{Fees, Gas, NODE_FEE_CAP};
use crate::chain::node::Head;
use crate::rules::amount::{ether, gwei, rough_ether, rounded_ether};
use crate::rules::error::{Problem, Remedy};
use crate::rules::networks::{is_dev, preset};
use crate::{Error, Result};

/// The dearest call that ends a game needs at most the gas of the chain's storage probe plus this much, which pays for
/// two payments and a search through 255 moves.
pub const SETTLING_GAS_OVER_PROBE: u64 = 200_000;
/// The gas to assume if the probe gets no answer. It is enough at the dearest prices known.
const UNMEASURED_SETTLING_GAS: u64 = 1_500_000;

/// Prices and the balance at one block.
#[derive(Clone, Copy)]
pub struct Quote {
    pub head: Head,
    fees: Fees,
    l1_fee: U256,
    pub balance: U256,
}

impl Quote {
    /// The most that this much gas can cost. A node wants the balance to cover that.
    pub fn most(&self, gas: u64) -> U256 {
        self.fees.cost(gas).min(NODE_FEE_CAP).saturating_add(self.l1_fee)
    }

    /// The most that a call can cost, if a node estimates it at this much gas. Its gas limit has a margin over that.
    pub fn most_for_estimate(&self, estimate: u64) -> U256 {
        self.most(Gas::estimated(estimate, 0).wanted)
    }

    pub fn likely(&self, gas: u64) -> U256 {
        let price = self.head.base_fee.saturating_add(self.fees.tip);
        (U256::from(gas) * U256::from(price)).saturating_add(self.l1_fee / U256::from(2))
    }
}

impl Account {
    /// Prices a call with this much data. It fails if gas is over the ceiling, so it is only for calls that can be left
    /// unsent.
    pub(crate) async fn quote(&self, data_bytes: usize, head: Head) -> Result<Quote> {
        if head.base_fee > self.fee_ceiling {
            return Err(over_ceiling(head.base_fee, self.fee_ceiling));
        }
        let chain = &self.chain;
        let (tip, l1_fee, balance) = tokio::try_join!(
            chain.tip(head),
            chain.l1_fee(data_bytes, head),
            chain.balance(self.address(), head.number)
        )?;
        Ok(Quote { head, fees: Fees::market(head.base_fee, tip).at_most(self.fee_ceiling), l1_fee, balance })
    }

    /// The gas of the dearest reveal, at this chain's prices.
    pub(crate) async fn settling_gas(&self, head: Head) -> u64 {
        let probe = self.chain.storage_gas(self.address(), head).await;
        probe.map_or(UNMEASURED_SETTLING_GAS, |gas| gas + SETTLING_GAS_OVER_PROBE)
    }

    /// Fails, saying where to get more, unless the balance covers `needed`.
    pub(crate) fn require_funds(&self, quote: &Quote, needed: U256, purpose: &str) -> Result<()> {
        if quote.balance < needed {
            return Err(short_of(self.chain.id(), self.address(), quote.balance, needed, purpose));
        }
        Ok(())
    }
}

pub fn over_ceiling(base_fee: u128, ceiling: u128) -> Error {
    Error::failed(format!("gas costs {}, over the ceiling of {}", gwei(base_fee), gwei(ceiling)))
        .with_remedy(Remedy::RaiseCeiling)
}

pub fn short_of(chain_id: u64, account: Address, balance: U256, needed: U256, purpose: &str) -> Error {
    let cause = format!(
        "not enough funds: the balance of {account} is {}, and {purpose} needs {}",
        rounded_ether(balance),
        ether(needed)
    );
    let faucets = preset(chain_id).map(|preset| format!("; faucets are at {}", preset.faucets)).unwrap_or_default();
    let how_much = if needed > balance { format!("at least {}", rough_ether(needed - balance)) } else { "more".into() };
    let error = Error::of(Problem::LackOfFunds, cause).with_hint(format!("send it {how_much}{faucets}"));
    error.with_remedy(if is_dev(chain_id) { Remedy::PlayMoney } else { Remedy::MoreFunds })
}
