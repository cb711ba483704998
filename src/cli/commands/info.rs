//! `info`: the chain, the contract's terms, and what each ending would pay.

use alloy::primitives::{Address, U256};
use serde::Serialize;

use crate::Result;
use crate::chain::node::RpcUrl;
use crate::chain::series::SeriesContract;
use crate::chain::single::bindings::Rps;
use crate::cli::context::{Backend, Context};
use crate::cli::report::terms;
use crate::cli::ui::json::AsString;
use crate::cli::ui::layout::table;
use crate::cli::values::amount;
use crate::rules::amount::ether;
use crate::rules::terms::{Terms, USUAL_STAKE};

#[derive(clap::Args)]
pub struct Args {
    /// The stake to work out the endings for [default: 0.01ether]
    #[arg(long, value_name = "AMOUNT", value_parser = amount)]
    stake: Option<U256>,
}

#[derive(Serialize)]
struct Info<'a> {
    network: &'a str,
    chain_id: u64,
    block: u64,
    address: AsString<Address>,
    released: bool,
    series_address: Option<AsString<Address>>,
    owner: AsString<Address>,
    moves: &'a [String],
    fee_bps: u16,
    bond_bps: u16,
    reveal_blocks: u32,
    offer_blocks: u32,
    min_stake: AsString<U256>,
    confirmations: u64,
}

pub async fn run(context: &mut Context, Args { stake }: Args) -> Result<()> {
    let (network, contract) = context.contract().await?;
    let terms = &contract.terms;
    let chain = &contract.chain;
    let stake = stake.unwrap_or(USUAL_STAKE.max(terms.min_stake));
    terms.check_stake(stake)?;
    let head = chain.head().await?;
    let timing = chain.timing().await?;
    let confirmations = context.confirmations(&network).await?;
    let owner = contract.read(Rps::ownerCall {}, head.number).await?;
    let series = SeriesContract::find(&contract, head.number).await?.map(|series| series.address);

    let nodes = match &network.backend {
        Backend::Practice => "embedded, with play money".into(),
        Backend::Node { endpoint, backups } => {
            [endpoint].into_iter().chain(backups).map(RpcUrl::host).collect::<Vec<_>>().join("\n")
        }
    };
    let facts = [
        ("Network", format!("{} (chain {}), at block {}", network.name, chain.id(), head.number)),
        ("Node", nodes),
        ("Contract", contract.address.to_string()),
        (
            "Code",
            if contract.is_release { "a released version, as its address proves" } else { "NOT a released version" }
                .into(),
        ),
        (
            "Series",
            series.map_or("not deployed: the first `play --best-of` offers to".into(), |series| series.to_string()),
        ),
        ("Owner", network.describe(owner)),
    ];
    let facts = facts.into_iter().chain(terms::facts(terms, timing, confirmations));
    let facts = table([""; 2], facts.map(|(label, fact)| [label.into(), fact]));
    let info = Info {
        network: &network.name,
        chain_id: chain.id(),
        block: head.number,
        address: AsString(contract.address),
        released: contract.is_release,
        series_address: series.map(AsString),
        owner: AsString(owner),
        moves: &terms.moves,
        fee_bps: terms.fee_bps,
        bond_bps: terms.bond_bps,
        reveal_blocks: terms.reveal_blocks,
        offer_blocks: terms.offer_blocks,
        min_stake: AsString(terms.min_stake),
        confirmations,
    };
    let payouts = if contract.is_release {
        payout_table(terms, stake)
    } else {
        "What each ending pays is up to that code, and need not follow from these terms.".into()
    };
    context.answer(info, format!("{facts}\n\n{payouts}"));
    Ok(())
}

/// Who is paid how much, for each way in which a game can end.
fn payout_table(terms: &Terms, stake: U256) -> String {
    let decided = |revealed| {
        let split = terms.split(stake, revealed);
        [split.prize, split.bond, split.fee]
    };
    let [_, bond, _] = decided(true);
    let endings = [
        ("played to the end", decided(true)),
        ("forfeit", decided(false)),
        ("tie or refund", [stake, stake, U256::ZERO]),
        ("absent from a series", [stake + bond, stake - bond, U256::ZERO]),
    ];
    let rows =
        endings.map(|(ending, [winner, loser, owner])| [ending.into(), ether(winner), ether(loser), ether(owner)]);
    let heading = format!("Staking {}", ether(stake));
    table([&heading, "Winner", "Loser", "Owner"], rows)
}
