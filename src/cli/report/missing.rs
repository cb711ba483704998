//! What a history lacks, as JSON and in words.

use serde::Serialize;

use super::records::id_of;
use crate::Error;
use crate::chain::history::{Cause, Gap, Missing};
use crate::rules::text::{count, grouped};

const MOST_NAMED: usize = 5;

/// The keys that every document about the history has.
#[derive(Serialize)]
pub struct Completeness {
    complete: bool,
    missing: Vec<GapDocument>,
}

#[derive(Serialize)]
struct GapDocument {
    /// Ids as `see` takes them.
    first: String,
    last: String,
    games: u64,
    /// The first and the last block in which their events can be.
    blocks: [u64; 2],
}

/// A document with those keys added.
#[derive(Serialize)]
pub struct Checked<T> {
    #[serde(flatten)]
    pub document: T,
    #[serde(flatten)]
    pub completeness: Completeness,
}

impl Completeness {
    pub fn of(missing: Option<&Missing>) -> Self {
        let document = |gap: &Gap| GapDocument {
            first: id_of(*gap.games.start()),
            last: id_of(*gap.games.end()),
            games: gap.game_count(),
            blocks: [*gap.blocks.start(), *gap.blocks.end()],
        };
        Self {
            complete: missing.is_none(),
            missing: missing.iter().flat_map(|missing| &missing.gaps).map(document).collect(),
        }
    }

    pub fn with<T>(self, document: T) -> Checked<T> {
        Checked { document, completeness: self }
    }
}

/// `match 4`, or `series 1 to 7`.
pub fn gap_in_words(gap: &Gap) -> String {
    let [first, last] = [gap.games.start(), gap.games.end()].map(|game| game.number());
    match (gap.games.start().is_series(), first == last) {
        (false, true) => format!("match {first}"),
        (false, false) => format!("matches {first} to {last}"),
        (true, true) => format!("series {first}"),
        (true, false) => format!("series {first} to {last}"),
    }
}

/// A line for each gap, for a file that must not look complete.
pub fn notes_for_file(missing: Option<&Missing>) -> Vec<String> {
    match missing {
        None => Vec::new(),
        Some(missing) if missing.gaps.is_empty() => vec!["missing: some events".into()],
        Some(missing) => missing.gaps.iter().map(|gap| format!("missing: {}", gap_in_words(gap))).collect(),
    }
}

pub fn warning(Missing { gaps, cause }: &Missing) -> Error {
    let mut named: Vec<String> = gaps.iter().take(MOST_NAMED).map(gap_in_words).collect();
    if gaps.len() > MOST_NAMED {
        named.push("others".into());
    }
    let what = match gaps.iter().map(Gap::game_count).sum() {
        0 => "some events".into(),
        games => format!("{} ({})", count(games, "game"), named.join(", ")),
    };
    let elsewhere =
        "run it once with --backup-url or --rpc-url, naming an endpoint that keeps old logs; the cache then keeps them";
    let (why, hint) = match cause {
        Cause::Pruned { before } => {
            (format!("the endpoint has pruned its events before block {}", grouped(*before)), elsewhere.to_owned())
        }
        Cause::LeftOut => (
            "the endpoint left them out, as one does that prunes old events or lags".into(),
            format!("try again, or {elsewhere}"),
        ),
        Cause::Reorg => ("the chain changed while it was being read".into(), "try again".into()),
    };
    Error::failed(format!("this is incomplete: it lacks {what}, because {why}")).with_hint(hint)
}
