//! How much a bot has played, and when it must stop.

use alloy::primitives::{I256, U256};

use crate::chain::stakes::GasBudget;
use crate::rules::amount::difference;

#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub games: Option<u64>,
    /// In wei, gas included.
    pub loss: Option<U256>,
    /// What one game's gas could come to. It counts against `loss` from the moment that the game starts.
    pub gas: GasBudget,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// The games that found an opponent and have ended.
    pub games: u64,
    /// Payouts less stakes, in wei.
    pub net: I256,
    pub gas_cost: U256,
    /// The games that were left unfinished.
    pub unfinished: u64,
    /// Their stakes, which count as lost.
    pub unfinished_stakes: U256,
}

impl Limits {
    pub fn allow_another_game(&self, tally: &Tally, running: usize) -> bool {
        self.games.is_none_or(|most| tally.games + (running as u64) < most)
    }

    /// How much more could be lost within the limit, if all of `at_risk` were lost too. `None` if that passes the limit.
    pub fn room(&self, tally: &Tally, at_risk: U256) -> Option<U256> {
        let Some(most) = self.loss else { return Some(U256::MAX) };
        let room = difference(most, at_risk + tally.gas_cost + tally.unfinished_stakes).saturating_add(tally.net);
        room.try_into().ok()
    }
}
