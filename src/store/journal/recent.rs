//! What a player did last, and how they stand against an opponent, in whatever game.

use alloy::primitives::{Address, B256, FixedBytes, U256};
use rusqlite::{OptionalExtension, Row, params};

use super::{Journal, Scope, optional, required};
use crate::Result;

pub struct LastGame {
    pub stake: U256,
    pub opponent: Option<Address>,
    /// This field and the next three describe a series. For a match, `wins` is 0.
    pub wins: u8,
    pub contact: B256,
    pub route: FixedBytes<6>,
    pub relays: Vec<String>,
}

const HERE: &str = "chain_id = ?1 AND contract = ?2 AND player = ?3";

impl Journal {
    pub(crate) fn last_game(&self, scope: Scope, with_opponent: bool) -> Result<Option<LastGame>> {
        let latest = |table: &str, game: &str, columns: &str| {
            format!(
                "SELECT stake, opponent, {columns}, (SELECT min(id) FROM transactions WHERE owner = '{game}:' || last.id) AS staked
                 FROM (SELECT * FROM {table} WHERE {HERE} AND result IS NOT 'void' AND (opponent NOT NULL OR NOT ?4)
                       ORDER BY id DESC LIMIT 1) AS last"
            )
        };
        let query = format!(
            "{} UNION ALL {} ORDER BY staked DESC",
            latest("series", "series", "wins, contact, route, relays"),
            latest("matches", "match", "0, NULL, NULL, ''")
        );
        let read = |row: &Row| {
            Ok(LastGame {
                stake: required(row, "stake")?,
                opponent: optional(row, "opponent")?,
                wins: row.get("wins")?,
                contact: optional(row, "contact")?.unwrap_or_default(),
                route: optional(row, "route")?.unwrap_or_default(),
                relays: row.get::<_, String>("relays")?.lines().map(String::from).collect(),
            })
        };
        let [chain_id, contract, player] = scope.as_text();
        self.read(|database| {
            database.query_row(&query, params![chain_id, contract, player, with_opponent], read).optional()
        })
    }

    /// Everyone whom any account here has played, on any chain.
    pub(crate) fn opponents(&self) -> Result<Vec<Address>> {
        let query = "SELECT opponent FROM matches WHERE opponent NOT NULL UNION SELECT opponent FROM series WHERE opponent NOT NULL";
        self.read(|database| database.prepare(query)?.query_map([], |row| required(row, "opponent"))?.collect())
    }

    /// The games won, lost and tied.
    pub(crate) fn record_against(&self, scope: Scope, opponent: Address) -> Result<(u32, u32, u32)> {
        let query = format!(
            "SELECT count(*) FILTER (WHERE result = 'win'), count(*) FILTER (WHERE result = 'lose'), count(*) FILTER (WHERE result = 'tie')
             FROM (SELECT result FROM matches WHERE {HERE} AND opponent = ?4 UNION ALL
                   SELECT iif((result LIKE 'Host%') = is_host, 'win', 'lose') FROM series
                   WHERE {HERE} AND opponent = ?4 AND result LIKE '%Won%')"
        );
        let [chain_id, contract, player] = scope.as_text();
        self.read(|database| {
            database.query_row(&query, [chain_id, contract, player, opponent.to_string()], |row| row.try_into())
        })
    }
}
