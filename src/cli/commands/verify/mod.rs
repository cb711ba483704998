//! `verify`: checks a duel's HMAC, or replays a record of any kind.

mod staked;

use std::path::PathBuf;

use serde::Serialize;

use super::duel::HashName;
use crate::cli::context::Context;
use crate::cli::id::Id;
use crate::cli::report::verified;
use crate::cli::sitting::people;
use crate::cli::values::path;
use crate::rules::duel;
use crate::rules::text::{count, excerpt};
use crate::store::records::SavedGame;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// A game saved with --record, or the id of a series that you played here
    #[arg(value_name = "FILE|ID", conflicts_with_all = ["hmac", "key", "choice"], required_unless_present = "hmac", value_parser = path)]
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

pub async fn run(context: &mut Context, args: Args) -> Result<()> {
    let text = if let Some(path) = args.file {
        if let Some(id) = path.to_str().and_then(|word| word.parse::<Id>().ok()).filter(|_| !path.exists()) {
            return staked::verify_own(context, id.number()).await;
        }
        let record = match SavedGame::read(&path)? {
            SavedGame::Invitation(record) => {
                let is_checked = staked::check_knock_out(context, &record).await?;
                let (document, text) =
                    verified::replay(&record, is_checked, |person| people::has_unexpected_key(context, person))?;
                context.answer(document, text);
                return Ok(());
            }
            SavedGame::Staked(record) => return staked::verify_file(context, &record).await,
            SavedGame::Cards(record) => record,
        };
        record.verify()?;
        format!(
            "The record holds: its deal and {} follow from the seed.\nThese two must be what the game showed you:\n  Commitment: {}\n  Digest:     {}",
            count(record.attacks.len() as u64, "attack"),
            record.commitment,
            record.digest
        )
    } else {
        let [hmac, key, choice] = [args.hmac, args.key, args.choice].map(Option::unwrap_or_default);
        if !duel::verify(args.hash.into(), &hmac, &key, &choice)? {
            return Err(Error::failed(format!("the HMAC does not match that key and the move `{}`", excerpt(&choice)))
                .with_hint("check the move's exact spelling, and --hash; if both are right, the move was changed"));
        }
        format!("The HMAC matches: the computer had chosen {} before you moved.", excerpt(&choice))
    };
    context.answer(Verified { valid: true }, text);
    Ok(())
}
