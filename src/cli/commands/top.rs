//! `top`.

use serde_json::{Value, json};

use crate::Result;
use crate::cli::context::{Context, Network};
use crate::cli::ui::layout::table;
use crate::history::Extent;
use crate::history::standings::{Standing, standings};
use crate::single::MatchContract;
use crate::single::bindings::Rps;
use crate::util::amount::signed_ether;

#[derive(clap::Args)]
pub struct Args {
    /// Rank everyone who has played, from the chain's events
    #[arg(long)]
    all: bool,
}

pub async fn run(context: &mut Context, Args { all }: Args) -> Result<()> {
    let (network, contract) = context.contract().await?;
    if all {
        return rank_everyone(context, &network, &contract).await;
    }
    let board = contract.read(Rps::topTenCall {}, contract.chain.head().await?.number).await?;
    let scores =
        || board.players.iter().zip(&board.points).map(|(player, points)| (*player, points.saturating_to::<u64>()));
    let json: Vec<Value> =
        scores().map(|(player, points)| json!({"address": player.to_string(), "points": points})).collect();
    let rows = scores()
        .zip(1..)
        .map(|((player, points), place)| [format!("{place}."), points.to_string(), network.describe(player)]);
    let text = if json.is_empty() { "Nobody has scored yet.".into() } else { table(["", "Points", "Player"], rows) };
    context.answer(json!({"players": json}), text);
    Ok(())
}

async fn rank_everyone(context: &Context, network: &Network, contract: &MatchContract) -> Result<()> {
    let ranked = standings(&context.ledger(network, contract, contract.chain.head().await?, Extent::All).await?);
    let mut json = Vec::new();
    let mut rows = Vec::new();
    for (Standing { player, points, series_won, wins, losses, ties, net }, place) in ranked.into_iter().zip(1..) {
        json.push(json!({
            "address": player.to_string(), "points": points, "series_won": series_won, "wins": wins, "losses": losses,
            "ties": ties, "net": net.to_string(),
        }));
        let who = network.nickname(player).unwrap_or(player.to_string());
        rows.push([format!("{place}."), points.to_string(), format!("{wins}-{losses}-{ties}"), signed_ether(net), who]);
    }
    let text = if rows.is_empty() {
        "Nobody has played yet.".into()
    } else {
        table(["", "Points", "W-L-T", "Net", "Player"], rows)
    };
    context.answer(json!({"players": json}), text);
    Ok(())
}
