//! `history`: past games, from the contracts' events and this machine's journal.

mod friends;
mod own;

use std::path::PathBuf;

use crate::Result;
use crate::chain::history::ledger::GameRecord;
use crate::chain::history::{Cause, Extent, History, Missing};
use crate::cli::context::Context;
use crate::cli::report::missing::Completeness;
use crate::cli::report::records::{self, id_of, summary};
use crate::cli::report::spreadsheet;
use crate::cli::ui::json;
use crate::cli::ui::layout::table;
use crate::cli::ui::text::date;
use crate::cli::values::path;
use crate::rules::amount::ether;
use crate::rules::text::count;
use crate::store::output::OutputFile;

#[derive(clap::Args)]
pub struct Args {
    /// Everyone's games
    #[arg(long, conflicts_with = "player")]
    all: bool,
    /// Your all-time score against each friend, in games with no stake
    #[arg(long, conflicts_with_all = ["all", "player", "csv", "limit"])]
    friends: bool,
    /// Someone else's games
    #[arg(long, value_name = "ADDRESS")]
    player: Option<String>,
    /// Write them for a spreadsheet too, with sums in wei
    #[arg(long, value_name = "FILE", value_parser = path)]
    csv: Option<PathBuf>,
    /// How many of the latest to list [default: 1000 of your own, and otherwise all]
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
}

pub async fn run(context: &mut Context, Args { all, friends, player, csv, limit }: Args) -> Result<()> {
    if friends {
        return friends::run(context);
    }
    let csv = csv.map(|path| OutputFile::claim(path, spreadsheet::GAMES)).transpose()?;
    let (network, contract) = context.contract_with_names().await?;
    let is_own = !all && player.is_none();
    let player = match player {
        Some(text) => Some(network.parse_person(&text)?),
        None if is_own => Some(context.address(&network).await?),
        None => None,
    };
    let extent = limit.map_or(Extent::All, |limit| Extent::Latest { count: limit as usize, player });
    let History { ledger, missing, .. } =
        match context.history(&network, &contract, contract.chain.head().await?, extent).await {
            Err(error) if is_own && csv.is_none() => {
                context.ui.warn_of(&error.and("so this shows this machine's matches only"));
                History { missing: Some(Missing { gaps: Vec::new(), cause: Cause::LeftOut }), ..History::default() }
            }
            history => history?.without_partial_games(),
        };
    let completeness = Completeness::of(missing.as_ref());
    let mut records: Vec<&GameRecord> =
        ledger.games.values().filter(|record| player.is_none_or(|player| record.side_of(player).is_some())).collect();
    records.sort_by_key(|record| record.offered.block);
    let listed = &records[limit.map_or(0, |limit| records.len().saturating_sub(limit as usize))..];
    if let Some(file) = &csv {
        spreadsheet::write_games(file, &network, &contract.moves, listed, missing.as_ref())?;
        context.ui.news(format!("Wrote {} to {}.", count(listed.len() as u64, "game"), file.path.display()));
    }
    if let Some(player) = player.filter(|_| is_own) {
        let (document, text) = own::list(context, &network, &contract, player, &records, limit).await?;
        context.answer(completeness.with(document), text);
        return Ok(());
    }

    // There may be a great many games. To save memory only the form that was asked for is built, and its JSON is
    // written one game at a time.
    let text = if context.choices.json {
        let list = |is_series: bool| {
            let of_kind = listed.iter().filter(|record| record.game.is_series() == is_series);
            of_kind
                .map(|record| json::to_line(&records::as_json(&contract.moves, record)))
                .collect::<Vec<_>>()
                .join(",")
        };
        let completeness = json::to_line(&completeness);
        format!(r#"{{"matches":[{}],"series":[{}],{}"#, list(false), list(true), &completeness[1..])
    } else if listed.is_empty() {
        if missing.is_some() { "No games could be read." } else { "No games yet." }.into()
    } else {
        let row = |record: &&GameRecord| {
            [
                id_of(record.game),
                date(record.latest().time).chars().take(16).collect(),
                ether(record.stake),
                summary(&network, &contract.moves, record),
            ]
        };
        table(["ID", "Time (UTC)", "Stake", "Game"], listed.iter().map(row))
    };
    context.ui.result(text);
    Ok(())
}
