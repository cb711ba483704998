//! `withdraw`: takes out money that a contract could not deliver, and holds as credit.

use alloy::primitives::U256;

use crate::Result;
use crate::chain::treasury::{Paid, Treasury};
use crate::cli::context::Context;
use crate::cli::context::identity::KeyUse;
use crate::cli::ui::json::{Amount, AsString};
use crate::rules::amount::ether;

#[derive(clap::Args)]
pub struct Args {
    /// Where to send it [default: this account]
    #[arg(long, value_name = "ADDRESS")]
    to: Option<String>,
}

pub async fn run(context: &mut Context, Args { to }: Args) -> Result<()> {
    let (network, contract) = context.contract().await?;
    let to = to.map(|text| network.parse_person(&text)).transpose()?;
    let account = context.account(&network, KeyUse::Player).await?;
    let credits = Treasury::credits(&contract, account.address()).await?;
    let recipient = to.unwrap_or(account.address());
    let owed = credits.iter().map(|(_, credit)| credit).sum::<U256>();
    let mut paid = Paid::default();
    let mut text = "This account has no credit to withdraw.".to_owned();
    if !credits.is_empty() {
        context.confirm_spending(&network, format!("Send {} of credit to {recipient}", ether(owed))).await?;
        paid = Treasury::withdraw(&account, &credits, recipient).await?;
        text = format!("Withdrew {} to {}.", ether(paid.total), network.describe(recipient));
    }
    context.answer_with(&network, &paid.transactions, Amount { amount: AsString(paid.total) }, text);
    Ok(())
}
