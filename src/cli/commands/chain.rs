//! `chain` and `balance`: plain questions to the node, and mining on a dev chain.

use alloy::primitives::{Address, U256};
use serde::Serialize;

use crate::cli::context::{Context, Network};
use crate::cli::ui::json::AsString;
use crate::cli::ui::layout::progress_bar;
use crate::rules::amount::{gwei, rounded_ether};
use crate::{Error, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the latest block's number
    #[command(after_help = "Example:\n  rps chain block")]
    Block,
    /// Show what a unit of gas costs now
    #[command(after_help = "Example:\n  rps chain gas-price")]
    GasPrice,
    /// Show an address's balance
    #[command(after_help = "Example:\n  rps chain balance 0x70997970C51812dc3A010C7d01b50e0d17dc79C8")]
    Balance(BalanceArgs),
    /// Mine empty blocks on a dev chain, to reach a deadline
    #[command(after_help = "Example:\n  rps chain mine 601")]
    Mine {
        #[arg(default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=100_000))]
        blocks: u64,
    },
}

#[derive(clap::Args)]
pub struct BalanceArgs {
    /// [default: this account]
    address: Option<String>,
}

#[derive(Serialize)]
struct LatestBlock {
    block: u64,
}

#[derive(Serialize)]
struct GasPrice {
    gas_price: AsString<u128>,
}

#[derive(Serialize)]
struct Balance {
    address: AsString<Address>,
    balance: AsString<U256>,
}

pub async fn run(context: &mut Context, command: Command) -> Result<()> {
    let network = context.network().await?;
    let chain = &network.chain;
    match command {
        Command::Block => {}
        Command::Mine { blocks } if chain.is_dev() => {
            let bar = progress_bar(blocks, "blocks");
            chain.mine(blocks, |mined| bar.inc(mined)).await?;
        }
        Command::Mine { .. } => {
            return Err(Error::failed(format!("{} is not a dev chain, so it cannot be told to mine", network.name))
                .with_hint("wait for its blocks"));
        }
        Command::GasPrice => {
            let head = chain.head().await?;
            let price = head.base_fee.saturating_add(chain.tip(head).await?);
            context.answer(GasPrice { gas_price: AsString(price) }, gwei(price));
            return Ok(());
        }
        Command::Balance(BalanceArgs { address }) => return balance(context, &network, address).await,
    }
    let block = chain.head().await?.number;
    context.answer(LatestBlock { block }, block);
    Ok(())
}

pub async fn balance(context: &mut Context, network: &Network, address: Option<String>) -> Result<()> {
    let address = match address {
        Some(text) => network.parse_person(&text)?,
        None => context.address(network).await?,
    };
    let balance = network.chain.balance(address, network.chain.head().await?.number).await?;
    let text = format!("{} has {} on {}.", network.describe(address), rounded_ether(balance), network.name);
    context.answer(Balance { address: AsString(address), balance: AsString(balance) }, text);
    Ok(())
}
