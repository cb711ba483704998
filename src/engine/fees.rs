//! What to offer for gas.

use alloy::primitives::U256;
use revm::primitives::eip7825::TX_GAS_LIMIT_CAP;

/// 500 gwei: far above a testnet's usual fee, and a bound on what a lying endpoint can make a player pay.
pub const DEFAULT_CEILING: u128 = 500_000_000_000;

/// Wei for each unit of gas.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fees {
    pub cap: u128,
    pub tip: u128,
}

impl Fees {
    /// Twice the base fee outlasts five full blocks.
    pub fn market(base_fee: u128, tip: u128) -> Self {
        Self { cap: base_fee.saturating_mul(2).saturating_add(tip), tip }
    }

    pub fn at_most(self, ceiling: u128) -> Self {
        Self { cap: self.cap.min(ceiling), tip: self.tip.min(ceiling) }
    }

    /// A quarter more, or the market's price if that is higher.
    pub fn raised(self, market: Self) -> Self {
        let raise = |fee: u128| fee.saturating_add(fee / 4 + 1);
        Self { cap: raise(self.cap).max(market.cap), tip: raise(self.tip).max(market.tip) }
    }

    /// geth's rule: both parts must rise by 10%.
    pub fn can_replace(self, old: Self) -> bool {
        self.cap > old.cap.saturating_add(old.cap / 10) && self.tip > old.tip.saturating_add(old.tip / 10)
    }

    pub fn cost(self, gas: u64) -> U256 {
        U256::from(self.cap) * U256::from(gas)
    }

    /// Fits a transaction to what the account can pay: first by giving up its allowance, then by offering less.
    pub fn fit(self, gas: u64, least_gas: u64, budget: U256) -> (Self, u64) {
        let affordable_gas = budget.checked_div(U256::from(self.cap)).map_or(gas, |gas| gas.saturating_to());
        let gas = gas.min(affordable_gas.max(least_gas));
        (self.at_most((budget / U256::from(gas.max(1))).saturating_to()), gas)
    }
}

/// The estimate with a tenth to spare, and the allowance.
pub fn gas_limit(estimate: u64, allowance: u64) -> u64 {
    // Osaka refuses a limit over its cap. An estimate over it shows that the chain has none.
    let cap = if estimate <= TX_GAS_LIMIT_CAP { TX_GAS_LIMIT_CAP } else { u64::MAX };
    estimate.saturating_add(estimate / 10).saturating_add(allowance).min(cap)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_estimate_over_the_osaka_cap_passes_it() {
        assert_eq!(gas_limit(100_000, 500), 110_500);
        assert_eq!(gas_limit(16_000_000, 0), 1 << 24);
        assert_eq!(gas_limit(26_000_000, 0), 28_600_000);
    }

    #[test]
    fn a_short_balance_gives_up_the_allowance_before_the_price() {
        let fit = |budget: u64| Fees { cap: 10, tip: 8 }.fit(1000, 100, U256::from(budget));
        assert_eq!(fit(10_000), (Fees { cap: 10, tip: 8 }, 1000));
        assert_eq!(fit(5_000), (Fees { cap: 10, tip: 8 }, 500));
        assert_eq!(fit(500), (Fees { cap: 5, tip: 5 }, 100));
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_raise_always_replaces(base in 0u128..1 << 40, tip in 0u128..1 << 40, shift in 0..41, new_base in 0u128..1 << 40) {
            let old = Fees::market(base >> shift, tip >> shift);
            let new = old.raised(Fees::market(new_base >> shift, 0));
            assert!(new.can_replace(old) && new.tip <= new.cap && new.cap >= new_base >> shift);
            assert!(!old.can_replace(old));
        }
    }
}
