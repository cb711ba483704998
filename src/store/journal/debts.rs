//! The gifts that this home's wallets have asked for, and not yet sent back.

use alloy::primitives::{Address, B256, U256};
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::{Journal, Place, Scope, required, text, unreadable};
use crate::Result;

/// What one wallet may owe another.
#[derive(Clone)]
pub struct Debt {
    pub place: Place,
    pub giver: Address,
    pub progress: DebtProgress,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct DebtProgress {
    /// A block shortly before the gift was asked for, or when the giver's transactions were last all accounted for.
    pub since_block: u64,
    /// How many transactions the giver had sent at that time.
    pub since_nonce: u64,
    /// Each transfer that was found on the chain, with its sum.
    pub gifts: Vec<(B256, U256)>,
    /// Set before the return is signed: the journal's latest transaction at that time. Any later transfer to the giver is
    /// that return, so a crash cannot make it go twice.
    pub returning_after: Option<i64>,
}

impl Debt {
    pub fn received(&self) -> U256 {
        self.progress.gifts.iter().map(|(_, amount)| amount).sum()
    }

    fn read(row: &Row) -> rusqlite::Result<Self> {
        let progress = serde_json::from_str(&row.get::<_, String>("debt")?).map_err(|_| unreadable("debt"))?;
        let place = Place { scope: Scope::read(row)?, origin: required(row, "origin")? };
        Ok(Self { place, giver: required(row, "giver")?, progress })
    }
}

impl Journal {
    pub(crate) fn debts(&self) -> Result<Vec<Debt>> {
        self.read(|database| database.prepare("SELECT * FROM debts")?.query_map([], Debt::read)?.collect())
    }

    pub(crate) fn save_debt(&self, debt: &Debt) -> Result<()> {
        let [chain_id, contract, player] = debt.place.scope.as_text();
        let progress = text(serde_json::json!(debt.progress));
        let row = params![chain_id, text(debt.place.origin), contract, player, text(debt.giver), progress];
        self.write(|database| database.execute("INSERT OR REPLACE INTO debts VALUES (?, ?, ?, ?, ?, ?)", row).map(drop))
    }

    pub(crate) fn close_debt(&self, debt: &Debt) -> Result<()> {
        let [chain_id, _, player] = debt.place.scope.as_text();
        let close = "DELETE FROM debts WHERE chain_id = ? AND origin = ? AND player = ? AND giver = ?";
        self.write(|database| {
            database.execute(close, [chain_id, text(debt.place.origin), player, text(debt.giver)]).map(drop)
        })
    }
}
