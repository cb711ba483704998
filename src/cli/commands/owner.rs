//! `owner`.

use alloy::primitives::{Address, U256};
use alloy::sol_types::{SolCall, SolEvent};
use serde_json::json;

use crate::cli::context::identity::Role;
use crate::cli::context::{Context, Target};
use crate::engine::{Account, Mined};
use crate::util::amount::ether;
use crate::util::tasks::twice;
use crate::wager::Contract;
use crate::wager::bindings::{self, Rps};
use crate::{Error, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the owner
    #[command(after_help = "Example:\n  rps owner who")]
    Who,
    /// Show the fees gathered
    #[command(after_help = "Example:\n  rps owner funds")]
    Funds,
    /// Pay the fees to the owner
    #[command(after_help = "Example:\n  rps owner collect")]
    Collect,
    /// Propose a new owner, who must accept
    #[command(after_help = "Example:\n  rps owner transfer 0x70997970C51812dc3A010C7d01b50e0d17dc79C8")]
    Transfer { address: String },
    /// Become the owner, once proposed
    #[command(after_help = "Example:\n  rps owner accept --account alice")]
    Accept,
}

pub async fn run(context: &mut Context, command: Command) -> Result<()> {
    let (target, contract) = context.contract().await?;
    let block = contract.chain.head().await?.number;
    let (mut owner, mut pending, fees) = tokio::try_join!(
        contract.read(Rps::ownerCall {}, block),
        contract.read(Rps::pendingOwnerCall {}, block),
        contract.read(Rps::ownerCollectCall {}, block)
    )?;
    match command {
        Command::Who => {}
        Command::Funds => {
            context.answer(json!({"amount": fees.to_string()}), format!("Fees gathered: {}", ether(fees)));
            return Ok(());
        }
        Command::Collect => {
            let account = acting_as(context, &target, owner, "the owner").await?;
            let fees = if fees.is_zero() { fees } else { collect(&account, &contract, fees).await? };
            context.answer(json!({"amount": fees.to_string()}), format!("Collected {}.", ether(fees)));
            return Ok(());
        }
        Command::Transfer { address } => {
            pending = target.parse_person(&address)?;
            let account = acting_as(context, &target, owner, "the owner").await?;
            context
                .confirm_spending(&target, format!("Offer the contract and its {} of fees to {pending}", ether(fees)))
                .await?;
            let is_proposed = async |block| Ok(contract.read(Rps::pendingOwnerCall {}, block).await? == pending);
            send(&account, &contract, &Rps::transferOwnershipCall { newOwner: pending }, is_proposed).await?;
        }
        Command::Accept if context.account(&target, Role::Owner).await?.address() == owner && pending.is_zero() => {}
        Command::Accept => {
            let account = acting_as(context, &target, pending, "the proposed owner").await?;
            let is_owner = async |block| Ok(contract.read(Rps::ownerCall {}, block).await? == pending);
            send(&account, &contract, &Rps::acceptOwnershipCall {}, is_owner).await?;
            (owner, pending) = (pending, Address::ZERO);
        }
    }
    let pending = Some(pending).filter(|pending| !pending.is_zero());
    let proposal =
        pending.map(|pending| format!("\nProposed: {}, who types `rps owner accept`", target.describe(pending)));
    context.answer(
        json!({"owner": owner.to_string(), "pending_owner": pending.map(|pending| pending.to_string())}),
        format!("Owner: {}{}", target.describe(owner), proposal.unwrap_or_default()),
    );
    Ok(())
}

async fn acting_as(context: &mut Context, target: &Target, required: Address, title: &str) -> Result<Account> {
    let account = context.account(target, Role::Owner).await?;
    if account.address() == required {
        return Ok(account);
    }
    let holder = if required.is_zero() { "nobody".into() } else { target.describe(required) };
    Err(Error::failed(format!("only {title} may do that, and that is {holder}"))
        .with_hint("choose that account with --account"))
}

/// Gives what was collected, which is more than `expected` if a match ended meanwhile.
async fn collect(account: &Account, contract: &Contract, expected: U256) -> Result<U256> {
    let have_fallen = async |block| Ok(contract.read(Rps::ownerCollectCall {}, block).await? < expected);
    let logs = send(account, contract, &Rps::collectCall {}, have_fallen).await?.receipt.map(|receipt| receipt.logs);
    let mut ours = logs.iter().flatten().filter(|log| log.address == contract.address);
    Ok(ours.find_map(|log| Rps::Collected::decode_log_data(&log.data).ok()).map_or(expected, |event| event.amount))
}

/// Where the node gives no receipt, the contract's state at a block says whether the call `took_effect`.
pub async fn send(
    account: &Account,
    contract: &Contract,
    call: &impl SolCall,
    took_effect: impl AsyncFn(u64) -> Result<bool>,
) -> Result<Mined> {
    let mined = account.complete(bindings::call(contract.address, call)).await?;
    let check = || async {
        let failed = || {
            Error::failed(format!("the transaction {} was mined, but shows no effect", mined.hash))
                .with_hint("try again")
        };
        took_effect(contract.chain.head().await?.number).await?.then_some(()).ok_or_else(failed)
    };
    if mined.receipt.is_none() {
        twice(check).await?;
    }
    Ok(mined)
}
