//! The most that one game's gas should come to, whatever the opponent and other players do.

use alloy::primitives::U256;

use super::{Game, Staker, reserve};
use crate::Result;
use crate::chain::engine::Quote;
use crate::rules::terms::GAS_FOR_MISSES;

/// In wei, at the gas price of the moment.
#[derive(Clone, Copy, Default)]
pub struct GasBudget {
    /// For the stake and the ending, with every turn posted if the game has turns.
    pub playing: U256,
    /// For stakes that get no game, because other players got in first.
    pub misses: U256,
}

impl GasBudget {
    pub fn total(self) -> U256 {
        self.playing + self.misses
    }
}

impl<G: Game> Staker<G> {
    pub async fn gas_budget(&self, options: &G::Options) -> Result<GasBudget> {
        let quote = self.account.quote(0, self.account.chain.head().await?).await?;
        Ok(self.gas_budget_at(options, &quote).await)
    }

    pub async fn gas_budget_at(&self, options: &G::Options, quote: &Quote) -> GasBudget {
        let settling_gas = self.account.settling_gas(quote.head).await;
        let turns = U256::from(G::turns_to_reserve(options));
        let posting = quote.likely(reserve::turn_gas(&self.account, quote.head).await) * turns;
        GasBudget {
            playing: quote.likely(reserve::staking_gas(settling_gas)) + posting.max(quote.likely(settling_gas)),
            misses: quote.likely(GAS_FOR_MISSES).min(self.most_for_misses),
        }
    }
}
