//! How much a bot has played, and when it must stop.

use alloy::primitives::{I256, U256};

use crate::util::amount::difference;

#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub games: Option<u64>,
    /// In wei, gas included.
    pub loss: Option<U256>,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// The games that found an opponent and have ended.
    pub games: u64,
    /// Payouts less stakes, in wei.
    pub net: I256,
    pub gas_cost: U256,
    /// The games that were left unfinished, because the bot was stopped.
    pub unfinished: u64,
}

impl Limits {
    /// Whether another game may start. `at_stake` is its stake with those of the `running` games. They all count as
    /// played and lost, so that no limit can be overshot.
    pub fn allow(&self, tally: &Tally, running: usize, at_stake: U256) -> bool {
        let worst_loss = difference(at_stake + tally.gas_cost, U256::ZERO) - tally.net;
        self.games.is_none_or(|most| tally.games + (running as u64) < most)
            && self.loss.is_none_or(|most| worst_loss.is_negative() || worst_loss.into_raw() <= most)
    }
}
