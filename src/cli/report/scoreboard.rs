//! The screen of a series, with or without a stake. It is plain lines, so that any terminal can show it.
//!
//! ```text
//!                Ann | Ben
//! Throw 1:     paper | rock      paper beats rock.  Ann 1, Ben 0
//! ```

use console::{Alignment, measure_text_width, pad_str, style};

use super::results::throw_in_words;
use crate::rules::moves::{Ask, Moves, Throw, Verdict};

/// A longer move or name pushes its own line out, and not every line.
const WIDEST_COLUMN: usize = 10;
const LABEL_WIDTH: usize = "Throw 10:".len();

pub struct Scoreboard<'a> {
    /// The player's own first.
    pub names: [&'a str; 2],
    pub moves: &'a Moves,
}

impl Scoreboard<'_> {
    fn side_by_side(&self, label: &str, [own, other]: [&str; 2]) -> String {
        let widest_move = self.moves.names().map(|name| measure_text_width(&name)).max().unwrap_or(0);
        let width = widest_move.max(measure_text_width(self.names[0])).min(WIDEST_COLUMN);
        let own = pad_str(own, width, Alignment::Right, None);
        let other = pad_str(other, width, Alignment::Left, None);
        format!("{label:LABEL_WIDTH$} {own} | {other}")
    }

    pub fn heading(&self) -> String {
        self.side_by_side("", self.names).trim_end().to_owned()
    }

    pub fn throw(&self, number: u32, throw: Throw, score: [u8; 2]) -> String {
        let [own, other] = [throw.own, throw.other].map(|choice| self.moves.name(choice.into()));
        let words = style(throw_in_words(self.moves, throw)).for_stderr();
        let words = match self.moves.verdict(throw.own.into(), throw.other.into()) {
            Verdict::Win => words.green(),
            Verdict::Lose => words.red(),
            Verdict::Draw => words,
        };
        format!("{}  {words}. {}", self.side_by_side(&format!("Throw {number}:"), [&own, &other]), self.score(score))
    }

    pub fn score(&self, [own, other]: [u8; 2]) -> String {
        format!("{} {own}, {} {other}", self.names[0], self.names[1])
    }

    /// Who is still choosing. `ask` is `None` once the player has chosen.
    pub fn status(&self, ask: Option<Ask>, opponent_has_chosen: bool) -> String {
        let opponent = self.names[1];
        match ask {
            Some(ask) if opponent_has_chosen => format!("{opponent} has chosen. {}", prompt(ask)),
            Some(ask) => prompt(ask),
            None => format!("Waiting for {opponent} to choose."),
        }
    }
}

pub fn prompt(ask: Ask) -> String {
    format!("Throw {}. Your move (hidden):", ask.throw)
}
