//! The unfinished stakes of both games in one list, for the gas reserve and for `resume`.

use alloy::primitives::{Address, B256, U256};
use rusqlite::Row;

use super::{Journal, Place, optional, required};
use crate::Result;

/// One account on one contract.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope {
    pub chain_id: u64,
    pub contract: Address,
    pub player: Address,
}

impl Scope {
    pub fn as_text(self) -> [String; 3] {
        [self.chain_id.to_string(), self.contract.to_string(), self.player.to_string()]
    }

    pub fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            chain_id: required(row, "chain_id")?,
            contract: required(row, "contract")?,
            player: required(row, "player")?,
        })
    }
}

/// The row of a game that a stake and its transactions belong to.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct GameRef(pub(super) String);

impl GameRef {
    pub const SERIES: &str = "series";

    pub fn new(game: &str, row: i64) -> Self {
        Self(format!("{game}:{row}"))
    }
}

/// A stake whose game has not been seen to end.
#[derive(Debug, Clone)]
pub struct Stake {
    pub game: GameRef,
    pub scope: Scope,
    pub origin: B256,
    pub amount: U256,
    /// The stake's index in the contract. `None` until the stake is seen mined.
    pub index: Option<u64>,
    /// The player has done their part.
    pub revealed: bool,
    /// How many turns to keep gas for. It is 0 for a game of one reveal.
    pub turns: u32,
}

impl Stake {
    pub fn place(&self) -> Place {
        Place { scope: self.scope, origin: self.origin }
    }

    /// What a player calls the game, once the stake is mined.
    pub fn name(&self) -> Option<String> {
        let is_series = self.game.0.starts_with(GameRef::SERIES);
        self.index.map(|index| if is_series { format!("series {index}") } else { format!("match {}", index & !1) })
    }
}

impl Journal {
    pub(crate) fn stakes(&self) -> Result<Vec<Stake>> {
        let stake = |row: &Row| {
            Ok(Stake {
                game: GameRef(row.get("owner")?),
                scope: Scope::read(row)?,
                origin: required(row, "origin")?,
                amount: required(row, "stake")?,
                index: optional(row, "seat")?,
                revealed: row.get("revealed")?,
                turns: row.get("turns")?,
            })
        };
        self.read(|database| database.prepare("SELECT * FROM stakes")?.query_map([], stake)?.collect())
    }
}
