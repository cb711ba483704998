//! `owner`: collecting the fees of both contracts, and handing the contracts over.

mod report;

use alloy::primitives::{Address, B256, U256};
use serde::Serialize;

use crate::chain::engine::Account;
use crate::chain::treasury::{Paid, Treasury, TreasuryState};
use crate::cli::context::identity::KeyUse;
use crate::cli::context::{Context, Network};
use crate::cli::ui::json::{Amount, AsString};
use crate::rules::amount::ether;
use crate::{Error, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the owner
    #[command(after_help = "Example:\n  rps owner who")]
    Who,
    /// Show the fees gathered
    #[command(after_help = "Example:\n  rps owner funds")]
    Funds,
    /// Show the books since deployment
    #[command(after_help = "Example:\n  rps owner report")]
    Report,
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

#[derive(Serialize)]
struct Owners {
    owner: AsString<Address>,
    pending_owner: Option<AsString<Address>>,
    series_owner: Option<AsString<Address>>,
}

/// A command acts on both the match contract and the series contract, skipping one where the account has no right to.
pub async fn run(context: &mut Context, command: Command) -> Result<()> {
    let (network, contract) = context.contract().await?;
    let head = contract.chain.head().await?;
    let mut treasuries = Treasury::states(&contract, head.number).await?;
    let mut sent = Vec::new();
    let fees: U256 = treasuries.iter().map(|(_, state)| state.fees).sum();
    match command {
        Command::Who => {}
        Command::Report => return report::run(context, &network, &contract, head, fees).await,
        Command::Funds => {
            context.answer(Amount { amount: AsString(fees) }, format!("Fees gathered: {}", ether(fees)));
            return Ok(());
        }
        Command::Collect => {
            let account = acting_as(context, &network, &treasuries, |state| state.owner, "the owner").await?;
            let Paid { total, transactions } = Treasury::collect(&account, &treasuries).await?;
            let text = format!("Collected {}.", ether(total));
            context.answer_with(&network, &transactions, Amount { amount: AsString(total) }, text);
            return Ok(());
        }
        Command::Transfer { address } => {
            let new_owner = network.parse_person(&address)?;
            let account = acting_as(context, &network, &treasuries, |state| state.owner, "the owner").await?;
            let question = format!("Offer the contract and its {} of fees to {new_owner}", ether(fees));
            context.confirm_spending(&network, question).await?;
            sent = Treasury::propose(&account, &mut treasuries, new_owner).await?;
        }
        Command::Accept => {
            let own = context.account(&network, KeyUse::Owner).await?.address();
            if !treasuries.iter().all(|(_, state)| state.owner == own && state.pending_owner.is_zero()) {
                let account =
                    acting_as(context, &network, &treasuries, |state| state.pending_owner, "the proposed owner")
                        .await?;
                sent = Treasury::accept(&account, &mut treasuries).await?;
            }
        }
    }
    show_owners(context, &network, &treasuries, &sent);
    Ok(())
}

fn show_owners(context: &Context, network: &Network, treasuries: &[(Treasury, TreasuryState)], sent: &[B256]) {
    let TreasuryState { owner, pending_owner, .. } = &treasuries[0].1;
    let series_owner = treasuries.get(1).map(|(_, state)| state.owner);
    let pending = Some(*pending_owner).filter(|pending| !pending.is_zero());
    let mut lines = vec![format!("Owner: {}", network.describe(*owner))];
    // The owners can differ, because a series contract that is deployed after a transfer starts with the first owner.
    lines.extend(
        series_owner
            .filter(|other| other != owner)
            .map(|other| format!("Of the series contract: {}", network.describe(other))),
    );
    lines.extend(
        pending.map(|pending| format!("Proposed: {},\nwho types `rps owner accept`", network.describe(pending))),
    );
    let owners = Owners {
        owner: AsString(*owner),
        pending_owner: pending.map(AsString),
        series_owner: series_owner.map(AsString),
    };
    context.answer_with(network, sent, owners, lines.join("\n"));
}

/// Opens the account, and fails unless `required` gives its address for at least one of the contracts.
async fn acting_as(
    context: &mut Context,
    network: &Network,
    treasuries: &[(Treasury, TreasuryState)],
    required: fn(&TreasuryState) -> Address,
    title: &str,
) -> Result<Account> {
    let account = context.account(network, KeyUse::Owner).await?;
    if treasuries.iter().any(|(_, state)| required(state) == account.address()) {
        return Ok(account);
    }
    let holder = Some(required(&treasuries[0].1)).filter(|holder| !holder.is_zero());
    let holder = holder.map_or("nobody".into(), |holder| network.describe(holder));
    Err(Error::failed(format!("only {title} may do that, and that is {holder}"))
        .with_hint("choose that account with --account"))
}
