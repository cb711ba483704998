//! How each account reached each contract. With that, a live game can be resumed whatever is selected by then.

use std::path::PathBuf;

use alloy::primitives::B256;
use rusqlite::{OptionalExtension, Row, params};

use super::{Journal, Scope, text};
use crate::Result;

/// One account on one contract, on one life of a chain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub scope: Scope,
    pub origin: B256,
}

/// This type has no `Debug`, since a URL can hold an API key.
#[derive(Default, PartialEq, Eq)]
pub struct Access {
    /// The endpoint, and then its backups.
    pub urls: Vec<String>,
    pub keystore: Option<PathBuf>,
}

impl Journal {
    pub(crate) fn remember_access(&self, place: Place, access: &Access) -> Result<()> {
        if self.access_to(place)? == *access {
            return Ok(());
        }
        let [chain_id, contract, player] = place.scope.as_text();
        let keystore = access.keystore.as_ref().and_then(|path| path.to_str());
        self.write(|database| {
            let row = params![chain_id, text(place.origin), contract, player, access.urls.join("\n"), keystore];
            database.execute("INSERT OR REPLACE INTO places VALUES (?, ?, ?, ?, ?, ?)", row).map(drop)
        })
    }

    /// It is empty for a game that an earlier release, or the library, staked.
    pub(crate) fn access_to(&self, place: Place) -> Result<Access> {
        let query = "SELECT * FROM places WHERE chain_id = ? AND origin = ? AND contract = ? AND player = ?";
        let [chain_id, contract, player] = place.scope.as_text();
        let read = |row: &Row| {
            Ok(Access {
                urls: row.get::<_, String>("urls")?.lines().map(String::from).collect(),
                keystore: row.get::<_, Option<String>>("keystore")?.map(PathBuf::from),
            })
        };
        let key = params![chain_id, text(place.origin), contract, player];
        self.read(|database| database.query_row(query, key, read).optional()).map(Option::unwrap_or_default)
    }
}
