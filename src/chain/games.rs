//! The list of staked games, for the few things that must reach all of them.

use std::collections::BTreeSet;

use alloy::primitives::U256;
use futures_util::future::BoxFuture;

use super::engine::Account;
use super::series::SeriesContract;
use super::single::MatchContract;
use super::stakes::{Game, GameEntry, Staker, reconcile};
use crate::Result;
use crate::rules::networks::preset;
use crate::store::journal::GameRef;
use crate::system::randomness::Randomness;

/// One account at each game's contract.
#[derive(Clone)]
pub struct Players {
    pub matches: Staker<MatchContract>,
    pub series: Staker<SeriesContract>,
}

impl Players {
    /// `confirmations` overrides the chain's usual number.
    pub async fn new(
        account: Account,
        contract: MatchContract,
        confirmations: Option<u64>,
        trust_contract: bool,
    ) -> Result<Self> {
        let timing = account.chain.timing().await?;
        // On a testnet, the rare reorg that voids a series costs less than waiting before every one.
        let is_testnet = preset(account.chain.id()).is_some();
        let join_confirmations = confirmations.unwrap_or(if is_testnet { 1 } else { timing.confirmations });
        let confirmations = confirmations.unwrap_or(timing.confirmations);
        let randomness = Randomness::System;
        let matches = Staker {
            account,
            contract,
            timing,
            confirmations,
            join_confirmations,
            trust_contract,
            most_for_misses: U256::MAX,
            release_ended,
            randomness,
        };
        let series = matches.at(SeriesContract::for_match_contract(&matches.contract));
        Ok(Self { matches, series })
    }
}

/// Closes the account's games that ended while nobody watched, on any contract of this chain.
pub fn release_ended(account: &Account) -> BoxFuture<'_, Result<()>> {
    Box::pin(async move {
        let mut idle = account.at_risk().await?;
        idle.retain(|at_risk| !at_risk.has_owner);
        let games: BTreeSet<GameRef> = idle.iter().map(|at_risk| at_risk.stake.game.clone()).collect();
        let addresses: BTreeSet<_> = idle.iter().map(|at_risk| at_risk.stake.scope.contract).collect();
        for address in addresses {
            let matches = MatchContract::open(account.chain.clone(), address).await?;
            catch_up_with(account, &matches, &games).await?;
            catch_up_with(account, &SeriesContract::for_match_contract(&matches), &games).await?;
        }
        Ok(())
    })
}

async fn catch_up_with<G: Game>(account: &Account, contract: &G, games: &BTreeSet<GameRef>) -> Result<()> {
    let confirmations = account.chain.timing().await?.confirmations;
    for mut game in reconcile::unfinished(contract, &account.journal, account.address()).await? {
        if games.contains(&game.entry.game_ref()) {
            reconcile::catch_up(contract, &account.journal, &mut game.entry, confirmations).await?;
        }
    }
    Ok(())
}
