//! Pricing one transaction for the chain and the balance as they are.

use std::time::SystemTime;

use alloy::primitives::{Address, B256, U256};
use tokio::time::Instant;

use super::fees::{Fees, Gas, NODE_FEE_CAP};
use super::funds::short_of;
use super::outbox::{Outbox, PendingRequest, fees_of};
use crate::Error;
use crate::chain::node::{Head, Timing};
use crate::rules::amount::gwei;
use crate::rules::call::{Call, Sweep};
use crate::store::journal::{Attempt, GameRef};

/// A transaction that still lacks its nonce, its fees and its final gas limit.
pub struct UnpricedTx {
    pub call: Call,
    pub intent: B256,
    pub game: Option<GameRef>,
    pub gas: Gas,
    pub is_urgent: bool,
}

impl UnpricedTx {
    /// `None` if the request needs a gas estimate and has none yet.
    pub fn of(pending: &PendingRequest) -> Option<Self> {
        let allowance = pending.request.call.allowance;
        let gas = if pending.is_blank() {
            Gas::BLANK
        } else if pending.is_urgent() {
            Gas::urgent(pending.estimate, allowance)
        } else {
            Gas::estimated(pending.estimate?, allowance)
        };
        Some(Self {
            call: pending.request.call.clone(),
            intent: pending.intent,
            game: pending.request.game.clone(),
            gas,
            is_urgent: pending.is_urgent(),
        })
    }

    /// The call of an earlier signing, with that signing's gas limit.
    pub fn again(attempt: &Attempt) -> Self {
        let transaction = attempt.signed.tx();
        let least = attempt.least_gas;
        let call = Call::raw(transaction.to, transaction.value, transaction.input.clone());
        let gas = Gas { wanted: transaction.gas_limit, safe: least, least };
        Self { call, intent: attempt.intent, game: attempt.game.clone(), gas, is_urgent: false }
    }

    pub fn blank() -> Self {
        Self { call: Call::blank(), intent: Call::blank().intent(), game: None, gas: Gas::BLANK, is_urgent: true }
    }
}

/// The fees, the balance and the account's nonces, as they are in this round.
#[derive(Clone, Copy)]
pub struct FeeSnapshot {
    pub chain_id: u64,
    pub account: Address,
    pub head: Head,
    pub timing: Timing,
    pub tip: u128,
    pub l1_fee: U256,
    /// `U256::MAX` if the node would not say.
    pub balance: U256,
    /// How many of the account's transactions are mined, which is also its first unmined nonce.
    pub mined_count: u64,
    /// How many are mined or in the node's pool.
    pub pooled_count: u64,
    /// The gas of the dearest call that ends a game.
    pub settling_gas: u64,
    /// How many of the account's stakes may still need such a call.
    pub endings_owed: usize,
    pub now: Instant,
    /// The same moment, for the journal.
    pub wall_time: SystemTime,
}

impl FeeSnapshot {
    /// Whether the node says that it holds a transaction with this unmined nonce.
    pub fn is_pooled(&self, nonce: u64) -> bool {
        nonce < self.pooled_count
    }

    pub fn fees(&self) -> Fees {
        Fees::market(self.head.base_fee, self.tip)
    }

    /// Fees that can replace `old`, and are no lower than the market's.
    pub fn outbidding(&self, old: &Attempt) -> Fees {
        fees_of(old).raised().max(self.fees())
    }

    /// A price that outlasts two full blocks.
    fn going_rate(&self) -> u128 {
        let base_fee = self.head.base_fee;
        base_fee.saturating_add(base_fee / 4).saturating_add(self.tip)
    }

    pub fn fit(&self, offer: Fees, gas: Gas, budget: U256) -> (Fees, u64) {
        offer.fit(gas, self.going_rate(), budget)
    }

    /// Fits a replacement for `old` to the balance. A node takes a replacement only if its fee cap rises, so gas is
    /// given up before the cap is. There are two limits. A transaction that is not urgent may not spend the gas kept
    /// for ending games. And an urgent call keeps the gas that an ending may need, as long as its old price can still be
    /// mined.
    pub fn fit_replacement(
        &self,
        outbox: &Outbox,
        nonce: u64,
        old: &Attempt,
        unpriced: &UnpricedTx,
        offer: Fees,
    ) -> (Fees, u64) {
        let FeeSnapshot { settling_gas, endings_owed, head, .. } = *self;
        let mut gas = unpriced.gas;
        let beside_others = self.room_beside(outbox, nonce, unpriced);
        let mut room = if beside_others >= offer.cost(gas.least) { beside_others } else { self.room_alone(unpriced) };
        if !unpriced.is_urgent {
            room = room
                .saturating_sub(U256::from(self.going_rate()) * U256::from(settling_gas) * U256::from(endings_owed));
        } else if unpriced.call.allowance > 0 && fees_of(old).cap >= head.base_fee {
            gas.least = gas.least.max(settling_gas.min(old.signed.tx().gas_limit));
        }
        offer.fit(gas, self.going_rate().max(fees_of(old).raised().cap), room)
    }

    /// Whether the fitted fees still reach the base fee, or at least all that was offered.
    pub fn can_be_mined(&self, fitted: Fees, offer: Fees) -> bool {
        fitted.cap >= self.head.base_fee.max(1).min(offer.cap)
    }

    /// What is left for a transaction's gas once the account's others are paid for.
    pub fn room_beside(&self, outbox: &Outbox, nonce: u64, unpriced: &UnpricedTx) -> U256 {
        self.room_after(self.costs_of_others(outbox, nonce).chain([unpriced.call.value]))
    }

    /// The value to sign the call with, if its gas can cost `most_for_gas`. `None` if a sweep would have nothing to send.
    pub fn value_of(&self, outbox: &Outbox, nonce: u64, call: &Call, most_for_gas: U256) -> Option<U256> {
        let Some(&Sweep { keep, most }) = call.sweep.as_deref() else { return Some(call.value) };
        let left = self.balance_after(self.costs_of_others(outbox, nonce).chain([most_for_gas])).saturating_sub(keep);
        (self.balance != U256::MAX && !left.is_zero()).then(|| left.min(most))
    }

    fn costs_of_others(&self, outbox: &Outbox, nonce: u64) -> impl Iterator<Item = U256> {
        let others = outbox.slots.range(self.mined_count..).filter(move |(other, _)| **other != nonce);
        others.map(|(_, slot)| slot.cost())
    }

    fn balance_after(&self, costs: impl Iterator<Item = U256>) -> U256 {
        costs.fold(self.balance, |left, cost| left.saturating_sub(cost.saturating_add(self.l1_fee)))
    }

    /// What is left for a transaction's gas if the account's others are ignored.
    pub fn room_alone(&self, unpriced: &UnpricedTx) -> U256 {
        self.room_after([unpriced.call.value].into_iter())
    }

    /// The balance that is left after `costs`. A sixteenth is kept back, for charges that a node counts but does not
    /// quote.
    fn room_after(&self, costs: impl Iterator<Item = U256>) -> U256 {
        let left = self.balance_after(costs);
        left - left / U256::from(16)
    }

    pub fn unaffordable(&self, unpriced: &UnpricedTx, offer: Fees) -> Error {
        let FeeSnapshot { chain_id, balance, l1_fee, head, .. } = *self;
        if U256::from(head.base_fee) * U256::from(unpriced.gas.least) > NODE_FEE_CAP {
            let cause =
                format!("at {}, this transaction's gas could cost over 1 ETH, which nodes refuse", gwei(head.base_fee));
            return Error::failed(cause).with_hint("wait for gas to get cheaper");
        }
        let needed = unpriced.call.value.saturating_add(offer.cost(unpriced.gas.safe)).saturating_add(l1_fee);
        short_of(chain_id, self.account, balance, needed, "this transaction")
    }
}
