//! `info`.

use alloy::primitives::U256;
use indicatif::HumanDuration;
use serde_json::json;

use crate::Result;
use crate::cli::context::{Backend, Context};
use crate::cli::ui::layout::table;
use crate::cli::values::amount;
use crate::eth::Endpoint;
use crate::game::terms::USUAL_STAKE;
use crate::series::SeriesContract;
use crate::single::bindings::Rps;
use crate::util::amount::ether;
use crate::util::text::count;

#[derive(clap::Args)]
pub struct Args {
    /// The stake to work out the endings for [default: 0.01ether]
    #[arg(long, value_name = "AMOUNT", value_parser = amount)]
    stake: Option<U256>,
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
    let series = SeriesContract::find(&contract, head.number).await?.map(|series| series.address.to_string());

    let window = |blocks: u32| {
        format!("{}, about {}", count(blocks.into(), "block"), HumanDuration(timing.time_of(blocks.into())))
    };
    let percent = |bps: u16| format!("{}%", f64::from(bps) / 100.0);
    let nodes = match &network.backend {
        Backend::Practice => "embedded, with play money".into(),
        Backend::Node { endpoint, backups } => {
            [endpoint].into_iter().chain(backups).map(Endpoint::host).collect::<Vec<_>>().join("\n")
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
        ("Series", series.clone().unwrap_or("not deployed: the first `play --best-of` offers to".into())),
        ("Owner", network.describe(owner)),
        ("Moves", crate::util::text::excerpt(&terms.moves.join(", "))),
        ("Fee", format!("{} of a decided pot", percent(terms.fee_bps))),
        ("Bond", format!("{} of a stake, back to a loser who reveals", percent(terms.bond_bps))),
        ("Reveal", format!("within {}, after {}", window(terms.reveal_blocks), count(confirmations, "confirmation"))),
        ("Offers", format!("wait {}", window(terms.offer_blocks))),
        ("Minimum", ether(terms.min_stake)),
    ];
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
    let text = format!(
        "{}\n\n{}",
        table([""; 2], facts.map(|(label, fact)| [label.into(), fact])),
        table([&heading, "Winner", "Loser", "Owner"], rows)
    );
    context.answer(
        json!({
            "network": network.name, "chain_id": chain.id(), "block": head.number, "address": contract.address.to_string(),
            "released": contract.is_release, "owner": owner.to_string(), "moves": terms.moves, "fee_bps": terms.fee_bps,
            "bond_bps": terms.bond_bps, "reveal_blocks": terms.reveal_blocks, "offer_blocks": terms.offer_blocks,
            "min_stake": terms.min_stake.to_string(), "confirmations": confirmations, "series_address": series,
        }),
        text,
    );
    Ok(())
}
