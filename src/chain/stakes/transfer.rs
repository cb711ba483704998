//! Sending ether without touching what live games need.

use alloy::primitives::{Address, U256};

use super::reserve;
use crate::Result;
use crate::chain::engine::Account;
use crate::rules::call::{Call, Sweep};
use crate::store::journal::Attempt;

const PURPOSE: &str = "the transfer, with gas for it and for any reveals still due,";

pub async fn check_funds(account: &Account, transfer: &Call) -> Result<()> {
    let quote = account.quote(0, account.chain.head().await?).await?;
    let needed = transfer.value.saturating_add(reserve::for_all_games(account, &quote).await?);
    // A node gives no estimate for more than the balance.
    account.require_funds(&quote, needed, PURPOSE)?;
    let gas = account.chain.estimate(account.address(), transfer, quote.head.number).await?;
    account.require_funds(&quote, needed.saturating_add(quote.most_for_estimate(gas)), PURPOSE)
}

/// The call that sends all that live games can spare, up to `most`, with the sum that it would send now. It is an error
/// if that is nothing.
pub async fn sweep(account: &Account, to: Address, most: U256) -> Result<(Call, U256)> {
    let quote = account.quote(0, account.chain.head().await?).await?;
    let reserve = reserve::for_all_games(account, &quote).await?;
    account.require_funds(&quote, reserve + U256::ONE, PURPOSE)?;
    let call = Call::sweep(to, Sweep { keep: reserve, most });
    let gas = account.chain.estimate(account.address(), &call, quote.head.number).await?;
    let kept = reserve + quote.most_for_estimate(gas);
    account.require_funds(&quote, kept + U256::ONE, PURPOSE)?;
    Ok((call, most.min(quote.balance - kept)))
}

/// The sweep to this address that an earlier run never saw mined, with its signings. It needs no spare balance, since
/// it may have been mined since.
pub async fn cut_short_sweep(account: &Account, to: Address) -> Result<Option<(Call, Vec<Attempt>)>> {
    let earlier = account.cut_short(&Call::sweep(to, Sweep { keep: U256::ZERO, most: U256::MAX })).await?;
    if earlier.is_empty() {
        return Ok(None);
    }
    let quote = account.quote(0, account.chain.head().await?).await?;
    let keep = reserve::for_all_games(account, &quote).await?;
    Ok(Some((Call::sweep(to, Sweep { keep, most: U256::MAX }), earlier)))
}
