//! `verify`.

use std::path::PathBuf;

use serde::Serialize;

use super::duel::HashName;
use crate::cli::context::Context;
use crate::cli::report::results::{NamedMoves, throw_in_words};
use crate::cli::report::verified;
use crate::cli::values::path;
use crate::eth::networks::chain_name;
use crate::invite;
use crate::offline::cards::record::Record;
use crate::offline::duel::proof;
use crate::series::record::Replay;
use crate::util::files;
use crate::util::text::{count, excerpt};
use crate::{Error, Result, series};

#[derive(clap::Args)]
pub struct Args {
    /// A series or a card game, saved with --record
    #[arg(conflicts_with_all = ["hmac", "key", "choice"], required_unless_present = "hmac", value_parser = path)]
    pub file: Option<PathBuf>,
    /// The HMAC that the duel showed first
    #[arg(long, requires_all = ["key", "choice"])]
    pub hmac: Option<String>,
    /// The key that it showed last
    #[arg(long)]
    pub key: Option<String>,
    /// The computer's move
    #[arg(long = "move", value_name = "MOVE", allow_hyphen_values = true)]
    pub choice: Option<String>,
    #[arg(long, value_enum, default_value = "sha256")]
    pub hash: HashName,
}

/// A proof that does not hold is an error, so `valid` is always true.
#[derive(Serialize)]
struct Verified {
    valid: bool,
}

#[derive(Serialize)]
struct VerifiedSeries<'a, Throws> {
    valid: bool,
    series: &'a str,
    score: [u8; 2],
    throws: Throws,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let text = if let Some(path) = args.file {
        let text = files::read_record(&path)?;
        if let Some(record) = invite::record::Record::parse(&text) {
            let (document, text) = verified::replay(&record.map_err(Error::file("replay", &path))?)?;
            context.answer(document, text);
            return Ok(());
        }
        if let Some(record) = series::record::Record::parse(&text) {
            return replay_series(context, &record.map_err(Error::file("replay", &path))?);
        }
        let record = Record::parse(&text).map_err(Error::file("replay", &path))?;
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
    context.answer(Verified { valid: true }, text);
    Ok(())
}

fn replay_series(context: &Context, record: &series::record::Record) -> Result<()> {
    let Replay { moves, throws, score: [host, guest], conceder, without_nonce, .. } = record.replay()?;
    let id = &record.series;
    let chain = chain_name(record.chain_id);
    let mut lines = vec![format!("The record of series {id} on {chain} holds. The host's moves come first.")];
    lines.extend(
        throws.iter().zip(1..).map(|(throw, number)| format!("Throw {number}: {}.", throw_in_words(&moves, *throw))),
    );
    lines.push(format!("Host {host}, guest {guest}, in a series of first to {}.", record.wins));
    lines.extend(conceder.map(|role| format!("The {} conceded.", role.own_first(["host", "guest"])[0])));
    if without_nonce > 0 {
        let turns = count(without_nonce as u64, "turn");
        lines.push(format!("{turns} came from the chain with no nonce. Only the contract has checked those."));
    }
    lines.push(format!(
        "These must be what the players staked with:\n  Contract:    {}\n  Host's key:  {}\n  Guest's key: {}",
        record.contract, record.host_key, record.guest_key
    ));
    let throws = NamedMoves::of_throws(&moves, &throws);
    context.answer(VerifiedSeries { valid: true, series: id, score: [host, guest], throws }, lines.join("\n"));
    Ok(())
}
