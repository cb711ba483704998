//! The gas reserve: the money that an account must keep to see each of its games to the end.

use alloy::primitives::U256;
use futures_util::future::BoxFuture;

use crate::Result;
use crate::chain::engine::{Account, Quote, SETTLING_GAS_OVER_PROBE};
use crate::chain::node::{Chain, Head};
use crate::rules::error::Problem;

/// The gas of a posted turn at Osaka prices.
const TURN_GAS: u64 = 65_000;
/// The same at Amsterdam prices, where storage costs more.
const DEAR_TURN_GAS: u64 = 90_000;
/// A chain on which ending a game takes more gas than this has Amsterdam prices. Osaka needs about half of it.
const DEAR_SETTLING_GAS: u64 = 800_000;

fn turn_gas_given(settling_gas: u64) -> u64 {
    if settling_gas > DEAR_SETTLING_GAS { DEAR_TURN_GAS } else { TURN_GAS }
}

/// The dearest stake takes about half the gas of the dearest reveal.
pub fn staking_gas(settling_gas: u64) -> u64 {
    settling_gas / 2
}

/// The gas of one posted turn at this chain's prices.
pub async fn turn_gas(account: &Account, head: Head) -> u64 {
    turn_gas_given(account.settling_gas(head).await)
}

/// What posting a turn costs. It makes no request, and so takes the tip to be the last one known.
pub fn rough_turn_cost(chain: &Chain, head: Head) -> U256 {
    let gas = chain.known_storage_gas().map_or(TURN_GAS, |gas| turn_gas_given(gas + SETTLING_GAS_OVER_PROBE));
    let price = head.base_fee.saturating_add(chain.known_tip().unwrap_or(0));
    U256::from(gas) * U256::from(price)
}

/// The most that ending one game can cost, if the game may have to post this many turns.
pub async fn for_one_game(account: &Account, quote: &Quote, turns: u32) -> U256 {
    let settling_gas = account.settling_gas(quote.head).await;
    let for_turns = quote.most(turn_gas_given(settling_gas)) * U256::from(turns);
    for_turns.max(quote.most(settling_gas))
}

/// What a player with no other game needs for one with this stake. The gas has a quarter added, so that the sum still
/// passes their check if fees rise for a block or two.
pub async fn ample_funds(account: &Account, quote: &Quote, stake: U256, turns: u32) -> U256 {
    let gas =
        quote.most(staking_gas(account.settling_gas(quote.head).await)) + for_one_game(account, quote, turns).await;
    stake + gas + gas / U256::from(4)
}

/// What the account must keep for ending all of the journal's unfinished games, and for stakes not yet mined.
pub async fn for_all_games(account: &Account, quote: &Quote) -> Result<U256> {
    let mut reserve = U256::ZERO;
    for at_risk in account.at_risk().await? {
        if at_risk.is_decided {
            reserve += for_one_game(account, quote, 0).await;
            continue;
        }
        reserve += for_one_game(account, quote, at_risk.stake.turns).await;
        if at_risk.stake.index.is_none() {
            reserve += at_risk.stake.amount;
        }
    }
    Ok(reserve)
}

/// Fails unless the balance covers the reserve, the gas of one more stake, and `extra`.
pub async fn require_funds_to_stake(account: &Account, quote: &Quote, extra: U256, purpose: &str) -> Result<()> {
    let staking = quote.most(staking_gas(account.settling_gas(quote.head).await));
    account.require_funds(quote, extra + staking + for_all_games(account, quote).await?, purpose)
}

/// Closes the account's games that ended while nobody watched, which frees their part of the reserve. It must know
/// every game, and so is supplied from above.
pub type ReleaseEnded = fn(&Account) -> BoxFuture<'_, Result<()>>;

/// Runs a check of the balance. If that fails, ended games are released and the check runs once more. The second run
/// also gets past one absurd reply from the node.
pub async fn retry_after_release<T, F: Future<Output = Result<T>>>(
    account: &Account,
    release_ended: ReleaseEnded,
    check: impl Fn() -> F,
) -> Result<T> {
    match check().await {
        Err(error) if !error.is(Problem::Outage) => {
            // If releasing fails, the second check says what is wrong.
            let _ = release_ended(account).await;
            check().await
        }
        outcome => outcome,
    }
}
