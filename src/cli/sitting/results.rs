//! How a sitting's games ended, as JSON and in words.

use alloy::primitives::{Address, I256};
use console::style;
use serde::Serialize;

use crate::cli::report::results::{Money, NamedMoves};
use crate::cli::report::series_results::{SeriesDocument, WonBy};
use crate::cli::ui::json::AsString;
use crate::rules::amount::signed_ether;
use crate::rules::text::count;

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
    #[serde(flatten)]
    pub stake: Option<StakeResult>,
}

/// The keys of `play --best-of`, apart from those that every series has.
#[derive(Serialize)]
pub struct StakeResult {
    series: AsString<u64>,
    status: &'static str,
    best_of: u16,
    opponent_address: Option<AsString<Address>>,
    #[serde(flatten)]
    money: Money,
}

impl GameResult {
    pub fn of_staked_series(result: Outcome, opponent: String, document: SeriesDocument) -> Self {
        let SeriesDocument { series, status, best_of, opponent: opponent_address, play, money } = document;
        let throws = play.throws.unwrap_or_default();
        Self {
            result,
            opponent,
            series: Some(SeriesResult { score: play.score.unwrap_or_default(), throws }),
            stake: Some(StakeResult { series, status, best_of, opponent_address, money }),
        }
    }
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
        if let Some(net) = self.net() {
            text += &format!(". Your winnings: {}", signed_ether(net));
        }
        Some(text + ".")
    }

    /// What the stakes have brought, before gas. `None` if there were none.
    pub fn net(&self) -> Option<I256> {
        let nets = self.games.iter().filter_map(|game| game.stake.as_ref()?.money.net);
        nets.map(|AsString(net)| net).reduce(I256::saturating_add)
    }
}

/// Like `You beat Ben, 3-1.` The winner's score comes first.
pub fn verdict(is_own_win: bool, opponent: &str, how: WonBy, [own, other]: [u8; 2]) -> String {
    let verdict = if is_own_win {
        style(format!("You beat {opponent}, {}.", how.in_words([own, other]))).green()
    } else {
        style(format!("{opponent} beat you, {}.", how.in_words([other, own]))).red()
    };
    verdict.for_stderr().bold().to_string()
}
