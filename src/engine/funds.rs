//! What things cost now, and whether the account can pay.

use alloy::primitives::{Address, U256};

use super::Account;
use super::fees::{Fees, NODE_FEE_CAP};
use crate::error::Remedy;
use crate::eth::networks::{is_dev, preset};
use crate::eth::{Chain, Head};
use crate::util::amount::{ether, gwei, rough_ether};
use crate::{Error, Result};

/// The dearest call that ends a game needs no more than the chain's storage probe and this, which is for two
/// payments and the search through 255 moves.
pub const SETTLING_GAS_OVER_PROBE: u64 = 200_000;
/// Where the probe gets no answer: enough at the dearest prices known.
const UNMEASURED_SETTLING_GAS: u64 = 1_500_000;
/// The gas of a posted turn, at Osaka prices and at Amsterdam's.
const TURN_GAS: [u64; 2] = [65_000, 90_000];
/// Ending a game takes about half of this at Osaka prices.
const DEAR_SETTLING_GAS: u64 = 800_000;

/// Prices and the balance at one block.
#[derive(Clone, Copy)]
pub struct Quote {
    pub head: Head,
    fees: Fees,
    l1_fee: U256,
    balance: U256,
}

impl Quote {
    /// What a node wants the balance to cover.
    pub fn most(&self, gas: u64) -> U256 {
        self.fees.cost(gas).min(NODE_FEE_CAP).saturating_add(self.l1_fee)
    }

    pub fn likely(&self, gas: u64) -> U256 {
        let price = self.head.base_fee.saturating_add(self.fees.tip);
        (U256::from(gas) * U256::from(price)).saturating_add(self.l1_fee / U256::from(2))
    }
}

impl Account {
    /// For a call with this much data, that can as well be left unsent.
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

    pub(crate) async fn turn_gas(&self, head: Head) -> u64 {
        TURN_GAS[usize::from(self.settling_gas(head).await > DEAR_SETTLING_GAS)]
    }

    /// What seeing one game to its end can cost, if it may take this many turns on the chain.
    pub(crate) async fn reserve_for(&self, quote: &Quote, turns: u32) -> U256 {
        let for_turns = quote.most(self.turn_gas(quote.head).await) * U256::from(turns);
        for_turns.max(quote.most(self.settling_gas(quote.head).await))
    }

    /// What the account must keep for stakes on their way, and for ending every game that it is in.
    pub(crate) async fn reserve(&self, quote: &Quote) -> Result<U256> {
        let mut reserve = U256::ZERO;
        for at_risk in self.at_risk().await? {
            let on_its_way = if at_risk.stake.index.is_none() { at_risk.stake.amount } else { U256::ZERO };
            reserve += self.reserve_for(quote, at_risk.stake.turns).await + on_its_way;
        }
        Ok(reserve)
    }

    /// `unlisted` is what the reserve does not count yet.
    pub(crate) async fn require_funds_to_stake(&self, quote: &Quote, unlisted: U256, purpose: &str) -> Result<()> {
        // The dearest stake takes about half the gas of the dearest reveal.
        let staking = quote.most(self.settling_gas(quote.head).await / 2);
        self.require_funds(quote, unlisted + staking + self.reserve(quote).await?, purpose)
    }

    /// Fails, saying where to get more, unless the balance covers `needed`.
    pub(crate) fn require_funds(&self, quote: &Quote, needed: U256, purpose: &str) -> Result<()> {
        match quote.balance >= needed {
            true => Ok(()),
            false => Err(short_of(self.chain.id(), self.address(), quote.balance, needed, purpose)),
        }
    }
}

/// What posting a turn costs, with no request: the tip is taken to be the last one known.
pub fn rough_turn_cost(chain: &Chain, head: Head) -> U256 {
    let is_dear = chain.known_storage_gas().is_some_and(|gas| gas + SETTLING_GAS_OVER_PROBE > DEAR_SETTLING_GAS);
    U256::from(TURN_GAS[usize::from(is_dear)])
        * U256::from(head.base_fee.saturating_add(chain.known_tip().unwrap_or(0)))
}

pub fn over_ceiling(base_fee: u128, ceiling: u128) -> Error {
    Error::failed(format!("gas costs {}, over the ceiling of {}", gwei(base_fee), gwei(ceiling)))
        .with_remedy(Remedy::RaiseCeiling)
}

pub fn short_of(chain_id: u64, account: Address, balance: U256, needed: U256, purpose: &str) -> Error {
    let cause = format!(
        "not enough funds: the balance of {account} is {}, and {purpose} needs {}",
        ether(balance),
        ether(needed)
    );
    let faucets = preset(chain_id).map(|preset| format!("; faucets are at {}", preset.faucets)).unwrap_or_default();
    let how_much = if needed > balance { format!("at least {}", rough_ether(needed - balance)) } else { "more".into() };
    let error = Error::failed(cause).with_hint(format!("send it {how_much}{faucets}"));
    if is_dev(chain_id) { error.with_remedy(Remedy::PlayMoney) } else { error }
}
