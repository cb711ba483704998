//! A knock-out's bracket, as JSON and in words.

use console::{Alignment, measure_text_width, pad_str};
use serde::Serialize;

use crate::rules::knock_out::{Bracket, Game, KnockOut, Proof};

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

/// A knock-out, with what each of its players is called.
pub struct NamedKnockOut<'a> {
    pub knock_out: &'a KnockOut,
    pub names: &'a [String],
}

impl NamedKnockOut<'_> {
    fn rounds(&self) -> Vec<&[Game]> {
        self.knock_out.bracket.as_ref().map(Bracket::rounds).unwrap_or_default()
    }

    fn is_walkover(&self, game: usize) -> bool {
        self.knock_out.proof_of(game) == Some(&Proof::Walkover)
    }

    pub fn document(&self) -> BracketDocument {
        let name = |player: usize| self.names[player].clone();
        let mut numbers = 0..;
        let mut describe = |game: &Game| GameDocument {
            players: game.players.into_iter().flatten().map(name).collect(),
            winner: game.winner.map(name),
            walkover: numbers.next().is_some_and(|number| self.is_walkover(number)),
        };
        let rounds = self.rounds().into_iter().map(|round| round.iter().map(&mut describe).collect()).collect();
        BracketDocument { champion: self.knock_out.champion().map(name), rounds }
    }

    /// `Ann beat Ben`, or `Ann v Ben` for a game that is not decided.
    pub fn game_in_words(&self, number: usize) -> String {
        let Some(game) = self.knock_out.bracket.as_ref().map(|bracket| bracket.games()[number]) else {
            return String::new();
        };
        let name = |player: Option<usize>| player.map_or("?", |player| &self.names[player]);
        let [host, guest] = game.players.map(name);
        if game.is_bye() {
            return format!("{host} (bye)");
        }
        if game.winner.is_none() {
            return format!("{host} v {guest}");
        }
        let how = if self.is_walkover(number) { " (walkover)" } else { "" };
        format!("{} beat {}{how}", name(game.winner), name(game.loser()))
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
        lines.extend(self.knock_out.champion().map(|champion| format!("{} is the champion.", self.names[champion])));
        lines.join("\n")
    }
}

fn in_columns(cells: &[String], width: usize) -> Vec<String> {
    let widest = cells.iter().map(|cell| measure_text_width(cell)).max().unwrap_or(0);
    let pad = |cell: &String| format!("  {} ", pad_str(cell, widest, Alignment::Left, None));
    let rows = cells.chunks((width / (widest + 3)).max(1));
    rows.map(|row| row.iter().map(pad).collect::<String>().trim_end().to_owned()).collect()
}
