//! What to offer for gas, and how much gas to ask for.

use alloy::primitives::U256;
use revm::primitives::eip7825::TX_GAS_LIMIT_CAP;

/// 500 gwei: far above a testnet's usual fee, and a bound on what a lying endpoint can make a player pay.
pub const DEFAULT_CEILING: u128 = 500_000_000_000;
/// geth and reth refuse a transaction whose gas could cost more than 1 ether.
pub const NODE_FEE_CAP: U256 = U256::from_limbs([1_000_000_000_000_000_000, 0, 0, 0]);

/// Wei for each unit of gas.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fees {
    pub cap: u128,
    pub tip: u128,
}

/// A gas limit, and how far it may shrink to fit a balance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Gas {
    pub wanted: u64,
    /// Below this limit the call may run out of gas, so the fee cap's headroom is given up first.
    pub safe: u64,
    /// Below this limit there is no use in sending the call.
    pub least: u64,
}

impl Gas {
    /// A rollup may charge gas for the data of even a blank.
    pub const BLANK: Self = Self { wanted: 200_000, safe: 21_000, least: 21_000 };

    /// The estimate with a tenth to spare, and the allowance.
    pub fn estimated(estimate: u64, allowance: u64) -> Self {
        // Osaka refuses a limit over its cap. An estimate over it shows that the chain has none.
        let cap = if estimate <= TX_GAS_LIMIT_CAP { TX_GAS_LIMIT_CAP } else { u64::MAX };
        let least = estimate.saturating_add(estimate / 10).min(cap);
        Self { wanted: least.saturating_add(allowance).min(cap), safe: least, least }
    }

    /// For a call that cannot wait for an estimate, or whose estimate may be of its cheap path. The allowance alone
    /// covers the call's dearest path.
    pub fn urgent(estimate: Option<u64>, allowance: u64) -> Self {
        const USUAL_REVEAL: u64 = 150_000;
        let gas = Self::estimated(estimate.unwrap_or(USUAL_REVEAL), allowance);
        Self { safe: gas.wanted, ..gas }
    }

    pub fn doubled(self, refused_limit: u64) -> Self {
        let wanted = self.wanted.max(refused_limit.saturating_mul(2).min(TX_GAS_LIMIT_CAP));
        Self { wanted, safe: wanted, least: self.least }
    }
}

impl Fees {
    /// The usual offer. A cap of twice the base fee outlasts five full blocks.
    pub fn market(base_fee: u128, tip: u128) -> Self {
        Self { cap: base_fee.saturating_mul(2).saturating_add(tip), tip }
    }

    pub fn at_most(self, ceiling: u128) -> Self {
        Self { cap: self.cap.min(ceiling), tip: self.tip.min(ceiling) }
    }

    pub fn max(self, other: Self) -> Self {
        Self { cap: self.cap.max(other.cap), tip: self.tip.max(other.tip) }
    }

    /// A quarter more.
    pub fn raised(self) -> Self {
        let raise = |fee: u128| fee.saturating_add(fee / 4 + 1);
        Self { cap: raise(self.cap), tip: raise(self.tip) }
    }

    /// The same fees with a tip that, after this many equal raises, would reach the ceiling. No endpoint can be trusted to
    /// know the market's tip, but a climb to the ceiling passes it from any start.
    pub fn climbing(self, ceiling: u128, raises_left: u32) -> Self {
        let ceiling = ceiling.min(DEFAULT_CEILING) as f64;
        // Each raise also adds a quarter to the cap, and once that is at the ceiling no replacement is possible.
        let raises_with_room = (ceiling / self.cap.max(1) as f64).log(1.25).floor().max(1.0);
        let tip = self.tip.max(1) as f64;
        let factor = (ceiling / tip).powf(1.0 / f64::from(raises_left).min(raises_with_room));
        let tip = self.tip.max((tip * factor) as u128);
        Self { cap: self.cap.saturating_add(tip - self.tip), tip }
    }

    /// geth's rule: both parts must rise by 10%.
    pub fn can_replace(self, old: Self) -> bool {
        self.cap > old.cap.saturating_add(old.cap / 10) && self.tip > old.tip.saturating_add(old.tip / 10)
    }

    pub fn cost(self, gas: u64) -> U256 {
        U256::from(self.cap) * U256::from(gas)
    }

    /// Fits a transaction to a budget. It gives up, in this order: gas down to the safe limit, the cap down to
    /// `going_rate`, gas down to the least, and the rest of the cap.
    pub fn fit(self, gas: Gas, going_rate: u128, budget: U256) -> (Self, u64) {
        let budget = budget.min(NODE_FEE_CAP);
        let affordable_at =
            |price: u128| budget.checked_div(U256::from(price)).map_or(u64::MAX, |gas| gas.saturating_to());
        let limit = affordable_at(self.cap).max(affordable_at(going_rate).min(gas.safe)).max(gas.least).min(gas.wanted);
        (self.at_most((budget / U256::from(limit.max(1))).saturating_to()), limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_estimate_over_the_osaka_cap_passes_it() {
        let wanted =
            [(100_000, 500), (16_000_000, 0), (26_000_000, 0)].map(|(gas, more)| Gas::estimated(gas, more).wanted);
        assert_eq!(wanted, [110_500, 1 << 24, 28_600_000]);
    }

    #[test]
    fn a_short_balance_gives_up_what_matters_least_first() {
        let gas = Gas { wanted: 1000, safe: 500, least: 100 };
        let fit = |budget: u64| {
            let (fees, limit) = Fees { cap: 10, tip: 4 }.fit(gas, 6, U256::from(budget));
            (fees.cap, limit)
        };
        assert_eq!([10_000, 7000, 4000, 1200, 300].map(fit), [(10, 1000), (10, 700), (8, 500), (6, 200), (3, 100)]);
    }

    proptest::proptest! {
        #![proptest_config(crate::rules::seeded())]

        #[test]
        fn a_raise_always_replaces(base in 0u128..1 << 40, tip in 0u128..1 << 40, shift in 0..41) {
            let old = Fees::market(base >> shift, tip >> shift);
            assert!(old.raised().can_replace(old) && old.raised().tip <= old.raised().cap && !old.can_replace(old));
        }

        #[test]
        fn what_is_fitted_is_within_the_budget_and_the_nodes_cap(base in 0u128..1 << 42, estimate in 21_000u64..1 << 25, budget: u64, shift in 0..40) {
            let gas = Gas::urgent(Some(estimate), 1_500_000);
            let budget = U256::from(budget >> shift);
            let (fees, limit) = Fees::market(base, 7).fit(gas, base, budget);
            assert!(fees.cost(limit) <= budget.min(NODE_FEE_CAP) && (gas.least..=gas.wanted).contains(&limit));
        }
    }
}
