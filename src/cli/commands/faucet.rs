//! `faucet`: play money, on a dev chain or in a room.

use alloy::primitives::{Address, U256};
use serde::Serialize;

use crate::chain::node::dev_chain::PLAY_MONEY;
use crate::cli::context::Context;
use crate::cli::ui::json::AsString;
use crate::rules::amount::rounded_ether;
use crate::rules::networks::preset;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// [default: this account]
    #[arg(value_name = "ADDRESS")]
    addresses: Vec<String>,
}

#[derive(Serialize)]
struct Gifts {
    accounts: Vec<Gift>,
}

#[derive(Serialize)]
struct Gift {
    address: AsString<Address>,
    amount: AsString<U256>,
    balance: AsString<U256>,
}

pub async fn run(context: &mut Context, Args { addresses }: Args) -> Result<()> {
    let network = context.network().await?;
    let chain = &network.chain;
    if !chain.is_dev() {
        let faucets = preset(chain.id()).map(|preset| format!("its own faucets are at {}", preset.faucets));
        return Err(Error::failed(format!("{} is not a dev chain, so rps has no play money for it", network.name))
            .with_hint(faucets.unwrap_or("ask whoever runs it".into())));
    }
    let mut people = addresses.iter().map(|text| network.parse_person(text)).collect::<Result<Vec<_>>>()?;
    if people.is_empty() {
        people.push(context.address(&network).await?);
    }
    let mut accounts = Vec::new();
    let mut lines = Vec::new();
    for address in people {
        chain.give_play_money(address).await?;
        let balance = chain.balance(address, chain.head().await?.number).await?;
        accounts.push(Gift { address: AsString(address), amount: AsString(PLAY_MONEY), balance: AsString(balance) });
        lines.push(format!("{} now has {} of play money.", network.describe(address), rounded_ether(balance)));
    }
    context.answer(Gifts { accounts }, lines.join("\n"));
    Ok(())
}
