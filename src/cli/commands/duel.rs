//! `duel`.

use alloy::primitives::hex;
use clap::ValueEnum;
use rand::RngExt;

use crate::Result;
use crate::cli::context::Context;
use crate::cli::ui::layout::width;
use crate::game::rules::{Moves, Verdict};
use crate::offline::duel::proof::{self, Hash};
use crate::offline::duel::table;

#[derive(clap::Args)]
pub struct Args {
    /// An odd number, 3 or more, of distinct moves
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

pub async fn run(context: &Context, Args { moves, hash }: Args) -> Result<()> {
    let moves = Moves::new(moves).map_err(|error| error.with_hint("for example: rps duel rock paper scissors"))?;
    let key = proof::fresh_key()?;
    let computer = rand::rng().random_range(0..moves.count());
    context.ui.say(format!("HMAC: {}", hex::encode_upper(proof::hmac(hash.into(), &key, &moves.raw()[computer]))));

    let menu: String = moves.names().zip(1..).map(|(name, number)| format!("{number} - {name}\n")).collect();
    let choice = loop {
        context.ui.say(format!("Available moves:\n{menu}0 - exit\n? - help"));
        let Some(answer) = context.ui.ask("Enter your move: ", &context.stop).await else { return Ok(()) };
        match answer.trim() {
            "0" => return Ok(()),
            "?" | "help" => {
                _ = table::pages(&moves, width()).all(|page| !context.stop.requested() && context.ui.say(page))
            }
            typed => {
                if let Some(number) = typed
                    .parse()
                    .ok()
                    .filter(|number: &usize| (1..=moves.count()).contains(number) && number.to_string() == typed)
                {
                    break number - 1;
                }
            }
        }
    };
    let verdict = match moves.verdict(choice, computer) {
        Verdict::Win => "You win!",
        Verdict::Lose => "You lose!",
        Verdict::Draw => "Draw!",
    };
    context.ui.say(format!(
        "Your move: {}\nComputer move: {}\n{verdict}\nHMAC key: {key}",
        moves.name(choice),
        moves.name(computer)
    ));
    Ok(())
}
