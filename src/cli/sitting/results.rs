//! How a sitting's games ended, as JSON and in words.

use serde::Serialize;

use crate::cli::report::results::NamedMoves;
use crate::util::text::count;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Win,
    Lose,
    Draw,
    Unfinished,
}

impl Outcome {
    pub fn for_winner(is_own_win: bool) -> Self {
        if is_own_win { Self::Win } else { Self::Lose }
    }
}

#[derive(Serialize)]
pub struct GameResult {
    pub result: Outcome,
    /// A name.
    pub opponent: String,
    #[serde(flatten)]
    pub series: Option<SeriesResult>,
}

#[derive(Serialize)]
pub struct SeriesResult {
    /// The player's own wins first.
    pub score: [u8; 2],
    pub throws: Vec<NamedMoves>,
}

/// The games of one sitting, oldest first.
#[derive(Default, Serialize)]
pub struct Results {
    pub games: Vec<GameResult>,
}

impl Results {
    fn count(&self, outcome: Outcome) -> u64 {
        self.games.iter().filter(|game| game.result == outcome).count() as u64
    }

    pub fn finished(&self) -> u64 {
        self.games.len() as u64 - self.count(Outcome::Unfinished)
    }

    /// `Games won: Ann 2, Ben 1.` `None` before the first game.
    pub fn in_words(&self, own_name: &str) -> Option<String> {
        let opponent = &self.games.last()?.opponent;
        let mut text =
            format!("Games won: {own_name} {}, {opponent} {}", self.count(Outcome::Win), self.count(Outcome::Lose));
        for (outcome, noun) in [(Outcome::Draw, "draw"), (Outcome::Unfinished, "unfinished game")] {
            if self.count(outcome) > 0 {
                text += &format!("; {}", count(self.count(outcome), noun));
            }
        }
        Some(text + ".")
    }
}
