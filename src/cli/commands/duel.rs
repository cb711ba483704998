//! `duel`: one round against the computer, which commits to its move with an HMAC before the player chooses.

use alloy::primitives::hex;
use clap::ValueEnum;
use rand::RngExt;
use serde::Serialize;

use crate::Result;
use crate::cli::context::Context;
use crate::cli::report::move_table;
use crate::cli::ui::layout::width;
use crate::rules::duel;
use crate::rules::duel::Hash;
use crate::rules::moves::{Moves, Verdict};
use crate::rules::terms::Terms;
use crate::rules::text::folded;
use crate::system::randomness::hex_key;

#[derive(clap::Args)]
pub struct Args {
    /// An odd number, 3 or more, of distinct moves [default: rock paper scissors]
    #[arg(value_name = "MOVE", allow_negative_numbers = true)]
    pub moves: Vec<String>,
    #[arg(long, value_enum, default_value = "sha256")]
    hash: HashName,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum HashName {
    Sha256,
    #[value(name = "sha3-256")]
    Sha3_256,
}

impl From<HashName> for Hash {
    fn from(name: HashName) -> Self {
        match name {
            HashName::Sha256 => Self::Sha256,
            HashName::Sha3_256 => Self::Sha3_256,
        }
    }
}

#[derive(Serialize)]
struct Duel<'a> {
    hmac: &'a str,
    /// `None` if the player left without moving.
    result: Option<&'static str>,
    #[serde(flatten)]
    revealed: Option<Revealed<'a>>,
}

/// The keys that are shown only once the player has moved.
#[derive(Serialize)]
struct Revealed<'a> {
    key: &'a str,
    r#move: &'a str,
    opponent_move: &'a str,
}

pub async fn run(context: &Context, Args { moves, hash }: Args) -> Result<()> {
    let moves = if moves.is_empty() { Terms::default().moves } else { moves };
    let moves = Moves::new(moves).map_err(|error| error.with_hint("for example: rps duel rock paper scissors"))?;
    let key = hex_key()?;
    let computer = rand::rng().random_range(0..moves.count());
    let hmac = hex::encode_upper(duel::hmac(hash.into(), &key, &moves.raw()[computer]));
    let ui = &context.ui;
    let as_json = context.choices.json;
    let stream = context.game_stream();
    let say = |text: String| context.narrate(text);
    say(format!("HMAC: {hmac}"));

    let menu: String = moves.names().zip(1..).map(|(name, number)| format!("{number} - {name}\n")).collect();
    let choice = loop {
        say(format!("Available moves:\n{menu}0 - exit\n? - help"));
        let answer = ui.ask_on(stream, "Enter your move: ", &context.stop).await;
        // If a move is named like a menu number, the menu number wins.
        let by_number =
            |typed: &str| (1..=moves.count()).find(|number| number.to_string() == typed).map(|number| number - 1);
        let typed = answer.as_deref().map_or("0", str::trim);
        let plain = folded(typed);
        // A move may be named `Help`.
        match if typed.is_ascii() { typed } else { &plain } {
            "0" => break None,
            "?" | "help" => {
                for page in move_table::pages(&moves, width()) {
                    if context.stop.is_cancelled() || !say(page) {
                        break;
                    }
                }
            }
            word => {
                let by_start = <[usize; 1]>::try_from(moves.starting_with(typed)).ok().map(|[only]| only);
                let choice = by_number(word).or_else(|| moves.named(typed)).or(by_start);
                if choice.is_some() || ["q", "quit", "exit"].contains(&word) {
                    break choice;
                }
            }
        }
    };
    let Some(choice) = choice else {
        if as_json {
            context.answer(Duel { hmac: &hmac, result: None, revealed: None }, "");
        }
        return Ok(());
    };
    let (result, verdict) = match moves.verdict(choice, computer) {
        Verdict::Win => ("win", "You win!"),
        Verdict::Lose => ("lose", "You lose!"),
        Verdict::Draw => ("tie", "Draw!"),
    };
    let revealed = Revealed { key: &key, r#move: &moves.raw()[choice], opponent_move: &moves.raw()[computer] };
    context.answer(
        Duel { hmac: &hmac, result: Some(result), revealed: Some(revealed) },
        format!(
            "Your move: {}\nComputer move: {}\n{verdict}\nHMAC key: {key}",
            moves.name(choice),
            moves.name(computer)
        ),
    );
    Ok(())
}
