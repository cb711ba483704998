//! Sending ether without touching what live games need.

use alloy::primitives::{Address, U256};

use super::reserve;
use crate::Result;
use crate::engine::Account;
use crate::engine::fees::Gas;
use crate::eth::Call;

const PURPOSE: &str = "the transfer, with gas for it and for any reveals still due,";

pub async fn check_funds(account: &Account, transfer: &Call) -> Result<()> {
    let quote = account.quote(0, account.chain.head().await?).await?;
    let needed = transfer.value.saturating_add(reserve::for_all_games(account, &quote).await?);
    // A node gives no estimate for more than the balance.
    account.require_funds(&quote, needed, PURPOSE)?;
    let gas = account.chain.estimate(account.address(), transfer, quote.head.number).await?;
    account.require_funds(&quote, needed.saturating_add(quote.most(Gas::estimated(gas, 0).wanted)), PURPOSE)
}

/// The most that can be sent to this address. It is an error if that is nothing.
pub async fn most_to(account: &Account, to: Address) -> Result<U256> {
    let quote = account.quote(0, account.chain.head().await?).await?;
    let reserve = reserve::for_all_games(account, &quote).await?;
    account.require_funds(&quote, reserve + U256::ONE, PURPOSE)?;
    let gas = account.chain.estimate(account.address(), &Call::transfer(to, U256::ONE), quote.head.number).await?;
    let kept = reserve + quote.most(Gas::estimated(gas, 0).wanted);
    account.require_funds(&quote, kept + U256::ONE, PURPOSE)?;
    Ok(quote.balance - kept)
}
