//! Games as a CSV file.

use std::path::Path;

use super::stories::{date, kind};
use crate::game::rules::Moves;
use crate::history::event::Game;
use crate::history::ledger::Story;
use crate::util::text::printable;
use crate::{Error, Result};

const HEADER: [&str; 15] = [
    "index",
    "series",
    "game",
    "block",
    "time",
    "host",
    "guest",
    "host_move",
    "guest_move",
    "host_result",
    "stake",
    "host_payout",
    "guest_payout",
    "fee",
    "transactions",
];

/// A spreadsheet may take whatever does not start with a letter for a formula, a number or a date.
fn as_text(name: &str) -> String {
    let name = printable(name);
    if name.starts_with(char::is_alphabetic) { name } else { format!("'{name}") }
}

/// Sums are in wei, and times in UTC.
pub fn write(path: &Path, moves: &Moves, stories: &[&Story]) -> Result<()> {
    let write = || {
        let mut file = csv::Writer::from_path(path)?;
        file.write_record(HEADER)?;
        stories.iter().try_for_each(|story| file.write_record(row(moves, story)))?;
        csv::Result::Ok(file.flush()?)
    };
    write().map_err(Error::file("write", path))
}

fn row(moves: &Moves, story: &Story) -> impl Iterator<Item = String> {
    let (index, series) = match story.game {
        Game::Match(index) => (Some(index), None),
        Game::Series(id) => (None, Some(id)),
    };
    let ids = [index, series].map(|id| id.map(|id| id.to_string()));
    let when = [kind(story.wins), story.latest().block.to_string(), date(story.latest().time)].map(Some);
    let players = story.players.map(|player| (!player.is_zero()).then(|| player.to_string()));
    let played = story.moves.map(|choice| Some(as_text(moves.raw().get(usize::from(choice?))?)));
    let terms = [story.result(0).map(|result| result.name().to_owned()), Some(story.stake.to_string())];
    let paid = story.ending.map_or([None; 3], |ending| [ending.payouts[0], ending.payouts[1], ending.fee].map(Some));
    let transactions = story.transactions().iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    let cells = ids.into_iter().chain(when).chain(players).chain(played).chain(terms);
    cells
        .chain(paid.map(|sum| sum.map(|sum| sum.to_string())))
        .chain([Some(transactions)])
        .map(Option::unwrap_or_default)
}
