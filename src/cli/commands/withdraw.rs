//! `withdraw`.

use serde_json::json;

use super::owner::send;
use crate::Result;
use crate::cli::context::Context;
use crate::cli::context::identity::Role;
use crate::util::amount::ether;
use crate::wager::bindings::Rps;

#[derive(clap::Args)]
pub struct Args {
    /// Where to send it [default: this account]
    #[arg(long, value_name = "ADDRESS")]
    to: Option<String>,
}

pub async fn run(context: &mut Context, Args { to }: Args) -> Result<()> {
    let (target, contract) = context.contract().await?;
    let to = to.map(|text| target.parse_person(&text)).transpose()?;
    let account = context.account(&target, Role::Player).await?;
    let credit = contract.credit(account.address(), contract.chain.head().await?.number).await?;
    let recipient = to.unwrap_or(account.address());
    let text = if credit.is_zero() {
        "This account has no credit to withdraw.".into()
    } else {
        context.confirm_spending(&target, format!("Send {} of credit to {recipient}", ether(credit))).await?;
        let has_no_credit = async |block| Ok(contract.credit(account.address(), block).await?.is_zero());
        send(&account, &contract, &Rps::withdrawCall { to: recipient }, has_no_credit).await?;
        format!("Withdrew {} to {recipient}.", ether(credit))
    };
    context.answer(json!({"amount": credit.to_string()}), text);
    Ok(())
}
