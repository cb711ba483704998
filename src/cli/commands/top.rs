//! `top`.

use alloy::primitives::{Address, I256};
use serde::Serialize;

use crate::Result;
use crate::cli::context::{Context, Network};
use crate::cli::ui::json::AsString;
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

#[derive(Serialize)]
struct Ranking<T> {
    players: Vec<T>,
}

/// One of the contract's top ten.
#[derive(Serialize)]
struct Score {
    address: AsString<Address>,
    points: u64,
}

/// A player's results as the events show them, for `--all`.
#[derive(Serialize)]
struct FullScore {
    #[serde(flatten)]
    score: Score,
    series_won: u64,
    wins: u64,
    losses: u64,
    ties: u64,
    net: AsString<I256>,
}

pub async fn run(context: &mut Context, Args { all }: Args) -> Result<()> {
    let (network, contract) = context.contract_with_names().await?;
    if all {
        return rank_everyone(context, &network, &contract).await;
    }
    let board = contract.read(Rps::topTenCall {}, contract.chain.head().await?.number).await?;
    let scores =
        || board.players.iter().zip(&board.points).map(|(player, points)| (*player, points.saturating_to::<u64>()));
    let players: Vec<Score> = scores().map(|(player, points)| Score { address: AsString(player), points }).collect();
    let rows = scores()
        .zip(1..)
        .map(|((player, points), place)| [format!("{place}."), points.to_string(), network.describe(player)]);
    let text = if players.is_empty() { "Nobody has scored yet.".into() } else { table(["", "Points", "Player"], rows) };
    context.answer(Ranking { players }, text);
    Ok(())
}

async fn rank_everyone(context: &Context, network: &Network, contract: &MatchContract) -> Result<()> {
    let ranked = standings(&context.ledger(network, contract, contract.chain.head().await?, Extent::All).await?);
    let mut players = Vec::new();
    let mut rows = Vec::new();
    for (Standing { player, points, series_won, wins, losses, ties, net }, place) in ranked.into_iter().zip(1..) {
        let score = Score { address: AsString(player), points };
        players.push(FullScore { score, series_won, wins, losses, ties, net: AsString(net) });
        let who = network.nickname(player).unwrap_or(player.to_string());
        rows.push([format!("{place}."), points.to_string(), format!("{wins}-{losses}-{ties}"), signed_ether(net), who]);
    }
    let text = if rows.is_empty() {
        "Nobody has played yet.".into()
    } else {
        table(["", "Points", "W-L-T", "Net", "Player"], rows)
    };
    context.answer(Ranking { players }, text);
    Ok(())
}
