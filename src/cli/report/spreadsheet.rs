//! CSV files, in which a stranger's name stays text and is never a formula.

use std::fs::File;
use std::io::{Read, Write};

use super::missing::notes_for_file;
use super::records::game_length;
use crate::Result;
use crate::chain::history::Missing;
use crate::chain::history::event::GameId;
use crate::chain::history::ledger::GameRecord;
use crate::cli::context::Network;
use crate::cli::ui::text::date;
use crate::rules::moves::Moves;
use crate::rules::text::printable;
use crate::store::output::{Format, OutputFile};

pub const GAMES: Format = Format {
    noun: "a spreadsheet of games",
    recognises: |file| header_of(file).is_some_and(|header| header == GAME_COLUMNS || header == room_columns()),
};
pub const STANDINGS: Format = Format {
    noun: "a spreadsheet of standings",
    recognises: |file| header_of(file).is_some_and(|header| header == STANDING_COLUMNS),
};

pub const STANDING_COLUMNS: [&str; 9] =
    ["place", "name", "address", "points", "series_won", "wins", "losses", "ties", "net"];
const GAME_COLUMNS: [&str; 15] = [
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

/// In a room, the players have names.
fn room_columns() -> Vec<&'static str> {
    [&GAME_COLUMNS[..], &["host_name", "guest_name"]].concat()
}

/// The cells of a CSV file's first row.
pub fn header_of(file: File) -> Option<Vec<String>> {
    const LONGEST_ROW: u64 = 1 << 20;
    Some(csv::Reader::from_reader(file.take(LONGEST_ROW)).headers().ok()?.iter().map(String::from).collect())
}

/// Puts an apostrophe before a name that does not start with a letter, since a spreadsheet could read that name as a
/// formula, a number or a date.
pub fn as_text(name: &str) -> String {
    let name = printable(name);
    if name.starts_with(char::is_alphabetic) { name } else { format!("'{name}") }
}

/// Sums are in wei, and times in UTC.
pub fn write_games(
    output: &OutputFile,
    network: &Network,
    moves: &Moves,
    records: &[&GameRecord],
    missing: Option<&Missing>,
) -> Result<()> {
    let header = if network.room_names.is_empty() { GAME_COLUMNS.into() } else { room_columns() };
    let name = |player| network.nickname(player).map(|name| as_text(&name)).unwrap_or_default();
    let rows =
        records.iter().map(|record| row(moves, record).chain(record.players.map(name)).take(header.len()).collect());
    write(output, &header, rows, "game", missing)
}

/// Whatever is missing gets a row of its own, with its words in the column `note_column`.
pub fn write(
    output: &OutputFile,
    header: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
    note_column: &str,
    missing: Option<&Missing>,
) -> Result<()> {
    let note_row = |note: String| {
        header.iter().map(|title| if *title == note_column { note.clone() } else { String::new() }).collect()
    };
    let write = |file: &mut dyn Write| {
        let mut file = csv::Writer::from_writer(file);
        file.write_record(header)?;
        notes_for_file(missing).into_iter().map(note_row).chain(rows).try_for_each(|row| file.write_record(row))?;
        csv::Result::Ok(file.flush()?)
    };
    output.write(|file| write(file).map_err(output.failure()))
}

fn row(moves: &Moves, record: &GameRecord) -> impl Iterator<Item = String> {
    let (index, series) = match record.game {
        GameId::Match(index) => (Some(index), None),
        GameId::Series(id) => (None, Some(id)),
    };
    let ids = [index, series].map(|id| id.map(|id| id.to_string()));
    let when = [game_length(record.wins), record.latest().block.to_string(), date(record.latest().time)].map(Some);
    let players = record.players.map(|player| (!player.is_zero()).then(|| player.to_string()));
    let played = record.moves.map(|choice| Some(as_text(moves.raw().get(usize::from(choice?))?)));
    let terms = [record.result(0).map(|result| result.name().to_owned()), Some(record.stake.to_string())];
    let paid = record.ending.map_or([None; 3], |ending| [ending.payouts[0], ending.payouts[1], ending.fee].map(Some));
    let transactions = record.transactions().iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    let cells = ids.into_iter().chain(when).chain(players).chain(played).chain(terms);
    cells
        .chain(paid.map(|sum| sum.map(|sum| sum.to_string())))
        .chain([Some(transactions)])
        .map(Option::unwrap_or_default)
}
