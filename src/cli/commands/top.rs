//! `top`: the contract's top ten, or everyone's standings from the events.

use std::path::PathBuf;

use alloy::primitives::{Address, I256};
use serde::Serialize;

use crate::Result;
use crate::chain::history::standings::{Tally, standings};
use crate::chain::history::{Extent, History};
use crate::chain::series::SeriesContract;
use crate::chain::single::MatchContract;
use crate::chain::single::bindings::Rps;
use crate::cli::context::{Context, Network};
use crate::cli::report::missing::Completeness;
use crate::cli::report::spreadsheet;
use crate::cli::ui::json::AsString;
use crate::cli::ui::layout::table;
use crate::cli::values::path;
use crate::rules::amount::signed_ether;
use crate::rules::series::state::{SeriesStatus, first_id_at};
use crate::rules::text::count;
use crate::store::output::OutputFile;

#[derive(clap::Args)]
pub struct Args {
    /// Rank everyone who has played, from the chain's events
    #[arg(long)]
    all: bool,
    /// Write everyone's standing for a spreadsheet too, with sums in wei
    #[arg(long, value_name = "FILE", value_parser = path)]
    csv: Option<PathBuf>,
}

#[derive(Serialize)]
struct Ranking<T> {
    players: Vec<T>,
}

/// One of the contract's top ten.
#[derive(Serialize)]
struct ScoreDocument {
    address: AsString<Address>,
    name: Option<String>,
    points: u64,
}

/// A player's results as the events show them, for `--all`.
#[derive(Serialize)]
struct FullScore {
    #[serde(flatten)]
    score: ScoreDocument,
    series_won: u64,
    wins: u64,
    losses: u64,
    ties: u64,
    net: AsString<I256>,
}

pub async fn run(context: &mut Context, Args { all, csv }: Args) -> Result<()> {
    let csv = csv.map(|path| OutputFile::claim(path, spreadsheet::STANDINGS)).transpose()?;
    let (network, contract) = context.contract_with_names().await?;
    if all || csv.is_some() {
        return rank_everyone(context, &network, &contract, csv).await;
    }
    let block = contract.chain.head().await?.number;
    let board = contract.read(Rps::topTenCall {}, block).await?;
    let scores =
        || board.players.iter().zip(&board.points).map(|(player, points)| (*player, points.saturating_to::<u64>()));
    let players: Vec<ScoreDocument> = scores()
        .map(|(player, points)| ScoreDocument { address: AsString(player), name: network.nickname(player), points })
        .collect();
    let rows = scores()
        .zip(1..)
        .map(|((player, points), place)| [format!("{place}."), points.to_string(), network.describe(player)]);
    let mut text =
        if players.is_empty() { "Nobody has scored yet.".into() } else { table(["", "Points", "Player"], rows) };
    if let Some(series) = SeriesContract::find(&contract, block).await?
        && series.state(first_id_at(0), block).await?.found.status != SeriesStatus::Unknown
    {
        text += "\nOnly single matches score points. `rps top --all` counts series too.";
    }
    context.answer(Ranking { players }, text);
    Ok(())
}

async fn rank_everyone(
    context: &Context,
    network: &Network,
    contract: &MatchContract,
    csv: Option<OutputFile>,
) -> Result<()> {
    let history = context.history(network, contract, contract.chain.head().await?, Extent::All).await?;
    let History { ledger, missing, .. } = history.without_partial_games();
    let ranked = standings(&ledger);
    if let Some(file) = csv {
        let rows = ranked.iter().zip(1..).map(|(standing, place)| csv_row(network, standing, place));
        spreadsheet::write(&file, &spreadsheet::STANDING_COLUMNS, rows, "name", missing.as_ref())?;
        context.ui.news(format!("Wrote {} to {}.", count(ranked.len() as u64, "player"), file.path.display()));
    }
    let mut players = Vec::new();
    let mut rows = Vec::new();
    for (Tally { player, points, series_won, wins, losses, ties, net }, place) in ranked.into_iter().zip(1..) {
        let score = ScoreDocument { address: AsString(player), name: network.nickname(player), points };
        let who = score.name.clone().unwrap_or(player.to_string());
        players.push(FullScore { score, series_won, wins, losses, ties, net: AsString(net) });
        let results = format!("{wins}-{losses}-{ties}");
        rows.push([format!("{place}."), points.to_string(), series_won.to_string(), results, signed_ether(net), who]);
    }
    let text = match (rows.is_empty(), &missing) {
        (true, None) => "Nobody has played yet.".into(),
        (true, Some(_)) => "No games could be read.".into(),
        (false, _) => table(["", "Points", "Series", "W-L-T", "Net", "Player"], rows),
    };
    context.answer(Completeness::of(missing.as_ref()).with(Ranking { players }), text);
    Ok(())
}

fn csv_row(network: &Network, standing: &Tally, place: u64) -> Vec<String> {
    let Tally { player, points, series_won, wins, losses, ties, net } = *standing;
    let name = network.nickname(player).map(|name| spreadsheet::as_text(&name)).unwrap_or_default();
    let mut row = vec![place.to_string(), name, player.to_string()];
    row.extend([points, series_won, wins, losses, ties].map(|number| number.to_string()));
    row.push(net.to_string());
    row
}
