//! How each player of a simulation fared against each other one.

use serde::Serialize;

use crate::cli::ui::layout::table_of;
use crate::lab::sim::{HeadToHead, Report};
use crate::rules::text::printable;

#[derive(Serialize)]
pub struct PairResult<'a> {
    players: [&'a str; 2],
    games: u64,
    wins: [u64; 2],
    ties: u64,
}

pub fn as_json(report: &Report) -> Vec<PairResult<'_>> {
    let mut pairs = Vec::new();
    for first in 0..report.players.len() {
        for second in first + 1..report.players.len() {
            let HeadToHead { games, wins } = report.head_to_head[first][second];
            let losses = report.head_to_head[second][first].wins;
            let players = [first, second].map(|player| report.players[player].name.as_str());
            pairs.push(PairResult { players, games, wins: [wins, losses], ties: games - wins - losses });
        }
    }
    pairs
}

/// The columns have numbers in place of names, so that many players fit.
pub fn in_words(report: &Report) -> String {
    let numbers = (1..=report.players.len()).map(|number| number.to_string());
    let header = std::iter::once("Wins against".to_owned()).chain(numbers).collect();
    let share = |result: &HeadToHead| (100 * result.wins + result.games / 2).checked_div(result.games);
    let rows = report.players.iter().zip(&report.head_to_head).zip(1..).map(|((player, results), number)| {
        let cells = results.iter().map(|result| share(result).map_or("-".into(), |share| format!("{share}%")));
        std::iter::once(format!("{number} {}", printable(&player.name))).chain(cells).collect()
    });
    table_of(header, rows)
}
