//! `verify`.

use std::path::PathBuf;

use serde_json::json;

use super::duel::HashName;
use crate::cli::args::path;
use crate::cli::context::Context;
use crate::offline::cards::record::Record;
use crate::offline::duel::proof;
use crate::util::files;
use crate::util::text::{count, excerpt};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// A card game saved with --record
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

pub fn run(context: &Context, args: Args) -> Result<()> {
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
    context.answer(json!({"valid": true}), text);
    Ok(())
}
