//! `duel` and `verify`.

use alloy::primitives::hex;
use rand::RngExt;
use serde_json::json;

use crate::cli::args::{HashName, VerifyArgs};
use crate::cli::context::App;
use crate::cli::ui::input::ask;
use crate::cli::ui::output::{say, width};
use crate::game::rules::{Moves, Verdict};
use crate::offline::cards::record::Record;
use crate::offline::duel::proof::{self, Hash};
use crate::offline::duel::table;
use crate::util::files;
use crate::util::text::{count, excerpt};
use crate::{Error, Result};

impl From<HashName> for Hash {
    fn from(name: HashName) -> Self {
        match name {
            HashName::Sha256 => Self::Sha256,
            HashName::Sha3_256 => Self::Sha3_256,
        }
    }
}

pub async fn duel(app: &App, names: Vec<String>, hash: Hash) -> Result<()> {
    let moves = Moves::new(names).map_err(|error| error.with_hint("for example: rps duel rock paper scissors"))?;
    let key = proof::fresh_key()?;
    let computer = rand::rng().random_range(0..moves.count());
    say(format!("HMAC: {}", hex::encode_upper(proof::hmac(hash, &key, &moves.raw()[computer]))));

    let menu: String = moves.names().zip(1..).map(|(name, number)| format!("{number} - {name}\n")).collect();
    let choice = loop {
        say(format!("Available moves:\n{menu}0 - exit\n? - help"));
        let Some(answer) = ask("Enter your move: ", &app.stop).await else { return Ok(()) };
        match answer.trim() {
            "0" => return Ok(()),
            "?" | "help" => _ = table::pages(&moves, width()).all(|page| !app.stop.requested() && say(page)),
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
    say(format!(
        "Your move: {}\nComputer move: {}\n{verdict}\nHMAC key: {key}",
        moves.name(choice),
        moves.name(computer)
    ));
    Ok(())
}

pub fn verify(app: &App, args: VerifyArgs) -> Result<()> {
    let text = if let Some(path) = args.file {
        let record = Record::parse(&files::read_text(&path)?).map_err(Error::file("replay", &path))?;
        record.verify()?;
        format!(
            "The record holds: its deal and {} follow from the seed.\nThese two must be what the game showed you:\n  Commitment: {}\n  Digest:     {}",
            count(record.attacks.len() as u64, "attack"),
            record.commitment,
            record.digest
        )
    } else {
        let [hmac, key, choice] = [args.hmac, args.key, args.choice].map(Option::unwrap_or_default);
        if !proof::verify(args.hash.into(), &hmac, &key, &choice)? {
            return Err(Error::failed(format!("the HMAC does not match that key and the move `{}`", excerpt(&choice)))
                .with_hint("check the move's exact spelling, and --hash; if both are right, the move was changed"));
        }
        format!("The HMAC matches: the computer had chosen {} before you moved.", excerpt(&choice))
    };
    app.answer(json!({"valid": true}), text);
    Ok(())
}
