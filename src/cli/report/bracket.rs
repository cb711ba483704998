//! A knock-out's bracket, as JSON and in words.

use console::{Alignment, measure_text_width, pad_str};
use serde::Serialize;

use crate::rules::knock_out::{Bracket, Game};
use crate::rules::name::in_line;

#[derive(Serialize)]
pub struct BracketDocument {
    /// `null` for a knock-out that did not reach its end.
    champion: Option<String>,
    rounds: Vec<Vec<GameDocument>>,
}

#[derive(Serialize)]
struct GameDocument {
    /// A bye has one.
    players: Vec<String>,
    winner: Option<String>,
    /// Nothing proves such a result.
    walkover: bool,
}

/// A bracket, with what each of its players is called. There is none before the draw.
pub struct NamedBracket<'a> {
    pub bracket: Option<&'a Bracket>,
    pub names: &'a [String],
}

impl NamedBracket<'_> {
    fn rounds(&self) -> Vec<&[Game]> {
        self.bracket.map(Bracket::rounds).unwrap_or_default()
    }

    pub fn document(&self) -> BracketDocument {
        let name = |player: usize| self.names[player].clone();
        let describe = |game: &Game| GameDocument {
            players: game.players.into_iter().flatten().map(name).collect(),
            winner: game.winner.map(name),
            walkover: game.is_walkover,
        };
        let rounds = self.rounds().into_iter().map(|round| round.iter().map(describe).collect()).collect();
        BracketDocument { champion: self.bracket.and_then(Bracket::champion).map(name), rounds }
    }

    /// `Ann beat Ben`, or `Ann v Ben, 1-0` for a game that is not decided.
    pub fn game_in_words(&self, number: usize) -> String {
        let Some(game) = self.bracket.map(|bracket| bracket.games()[number]) else { return String::new() };
        let name = |player: Option<usize>| player.map_or("?".into(), |player| in_line(&self.names[player]));
        let [host, guest] = game.players.map(name);
        match (game.winner, game.score) {
            _ if game.is_bye() => format!("{} (bye)", name(game.winner)),
            (Some(_), _) => {
                let how = if game.is_walkover { " (walkover)" } else { "" };
                format!("{} beat {}{how}", name(game.winner), name(game.loser()))
            }
            (None, _) if game.is_over => format!("{host} v {guest} (abandoned)"),
            (None, Some([hosts, guests])) => format!("{host} v {guest}, {hosts}-{guests}"),
            (None, None) => format!("{host} v {guest}"),
        }
    }

    /// Each round's games, in as many columns as fit, and then the champion.
    pub fn in_words(&self, width: usize) -> String {
        let rounds = self.rounds();
        let mut cells = (0..).map(|number| self.game_in_words(number));
        let mut lines = Vec::new();
        for (round, number) in rounds.iter().zip(1..) {
            lines.push(match round.len() {
                1 => "Final".to_owned(),
                2 => "Semi-finals".into(),
                _ => format!("Round {number}"),
            });
            lines.extend(in_columns(&cells.by_ref().take(round.len()).collect::<Vec<_>>(), width));
        }
        lines.extend(self.bracket.filter(|bracket| bracket.is_over()).map(|bracket| match bracket.champion() {
            Some(champion) => format!("{} is the champion.", in_line(&self.names[champion])),
            None => "There is no champion, since nobody was there to win.".into(),
        }));
        lines.join("\n")
    }
}

fn in_columns(cells: &[String], width: usize) -> Vec<String> {
    let widest = cells.iter().map(|cell| measure_text_width(cell)).max().unwrap_or(0);
    let pad = |cell: &String| format!("  {} ", pad_str(cell, widest, Alignment::Left, None));
    let rows = cells.chunks((width / (widest + 3)).max(1));
    rows.map(|row| row.iter().map(pad).collect::<String>().trim_end().to_owned()).collect()
}
