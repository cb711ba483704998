//! The journal's signed transactions. `account_id` names one account's run of nonces on one life of a chain.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use alloy::consensus::{Signed, TxEip1559};
use alloy::primitives::{B256, Bytes, U256};
use rusqlite::{Connection, Params, Row, params};

use super::{GameRef, Journal, optional, required, unreadable};
use crate::Result;
use crate::rules::call::Call;
use crate::system::clock;

/// A game's mined transactions, and what they cost.
#[derive(Clone, Default)]
pub struct Spending {
    pub transactions: Vec<B256>,
    pub gas: u64,
    /// In wei.
    pub cost: U256,
}

/// One signing of a call.
#[derive(Clone)]
pub struct Attempt {
    pub intent: B256,
    pub game: Option<GameRef>,
    pub signed: Signed<TxEip1559>,
    /// The gas limit may shrink to this, if the balance cannot cover more.
    pub least_gas: u64,
    /// The transaction may yet be mined, as far as the journal knows.
    pub open: bool,
    pub signed_at: SystemTime,
    /// The latest block at the signing. Version 1 did not keep it.
    pub signed_block: Option<u64>,
}

impl Attempt {
    pub fn nonce(&self) -> u64 {
        self.signed.tx().nonce
    }

    pub fn hash(&self) -> B256 {
        *self.signed.hash()
    }

    pub fn age(&self) -> Duration {
        clock::now().duration_since(self.signed_at).unwrap_or_default()
    }

    pub fn bytes(&self) -> Bytes {
        let mut bytes = Vec::new();
        self.signed.eip2718_encode(&mut bytes);
        bytes.into()
    }

    fn read(row: &Row) -> rusqlite::Result<Self> {
        let bytes: Vec<u8> = row.get("signed")?;
        Ok(Self {
            intent: required(row, "intent")?,
            game: row.get::<_, Option<String>>("owner")?.map(GameRef),
            signed: Signed::eip2718_decode(&mut bytes.as_slice()).map_err(|_| unreadable("signed"))?,
            least_gas: row.get::<_, i64>("least_gas")?.cast_unsigned(),
            open: row.get("open")?,
            signed_at: UNIX_EPOCH + Duration::from_secs(row.get::<_, Option<u32>>("signed_at")?.unwrap_or(0).into()),
            signed_block: row.get::<_, Option<i64>>("signed_block")?.map(i64::cast_unsigned),
        })
    }

    pub fn insert(&self, database: &Connection, account_id: &str) -> rusqlite::Result<()> {
        let signed_at = self.signed_at.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        database.execute(
            "INSERT INTO transactions (account, intent, owner, hash, nonce, signed, least_gas, signed_at, signed_block)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                account_id,
                self.intent.to_string(),
                self.game.as_ref().map(|game| &game.0),
                self.hash().to_string(),
                self.nonce().cast_signed(),
                self.bytes().as_ref(),
                self.least_gas.cast_signed(),
                signed_at.cast_signed(),
                self.signed_block.map(u64::cast_signed),
            ],
        )?;
        Ok(())
    }

    /// Only for an attempt that never left this machine.
    pub fn delete(&self, database: &Connection) -> rusqlite::Result<()> {
        let key = [self.intent.to_string(), self.hash().to_string()];
        database.execute("DELETE FROM transactions WHERE intent = ? AND hash = ?", key).map(drop)
    }

    /// Records that the nonce is spent, and what that cost if `paid` is for this attempt.
    pub fn close(&self, database: &Connection, paid: Option<GasPaid>) -> rusqlite::Result<()> {
        let paid = paid.filter(|paid| paid.transaction == self.hash());
        database.execute(
            "UPDATE transactions SET open = 0, gas_used = coalesce(?, gas_used), gas_cost = coalesce(?, gas_cost)
             WHERE intent = ? AND hash = ?",
            params![
                paid.map(|paid| paid.gas.cast_signed()),
                paid.map(|paid| paid.wei.to_string()),
                self.intent.to_string(),
                self.hash().to_string(),
            ],
        )?;
        Ok(())
    }
}

/// What a mined transaction cost.
#[derive(Clone, Copy)]
pub struct GasPaid {
    pub transaction: B256,
    pub gas: u64,
    pub wei: U256,
}

impl Journal {
    /// The open attempts of one call. Every list of attempts here has the oldest first.
    pub(crate) fn open_attempts_of(&self, account_id: &str, intent: B256) -> Result<Vec<Attempt>> {
        let clause = "INDEXED BY transactions_by_intent WHERE intent = ? AND account = ? AND open";
        self.attempts(clause, params![intent.to_string(), account_id])
    }

    pub(crate) fn open_attempts_from(&self, account_id: &str, nonce: u64) -> Result<Vec<Attempt>> {
        self.attempts(
            "INDEXED BY open_transactions WHERE account = ? AND nonce >= ? AND open",
            params![account_id, nonce.cast_signed()],
        )
    }

    /// The attempts at one nonce, open or closed. The query has no index, since it is needed only when a stake has gone
    /// missing.
    pub(crate) fn attempts_at(&self, account_id: &str, nonce: u64) -> Result<Vec<Attempt>> {
        self.attempts("WHERE account = ? AND nonce = ?", params![account_id, nonce.cast_signed()])
    }

    pub(crate) fn attempts_for(&self, account_id: &str, game: &GameRef) -> Result<Vec<Attempt>> {
        self.attempts("INDEXED BY transactions_by_owner WHERE owner = ? AND account = ?", params![game.0, account_id])
    }

    /// A game's open attempts, and its stake's closed ones too. A reorg can undo the stake, and it must never get a
    /// second nonce.
    pub(crate) fn live_attempts_for(&self, account_id: &str, game: &GameRef, stake: &Call) -> Result<Vec<Attempt>> {
        let mut attempts = self.attempts_for(account_id, game)?;
        let stake = stake.intent();
        attempts.retain(|attempt| attempt.open || attempt.intent == stake);
        Ok(attempts)
    }

    /// A mark for `attempts_after`.
    pub(crate) fn latest_transaction(&self) -> Result<i64> {
        self.read(|database| database.query_row("SELECT coalesce(max(id), 0) FROM transactions", [], |row| row.get(0)))
    }

    /// Each with what its gas cost, if that is known.
    pub(crate) fn attempts_after(&self, account_id: &str, mark: i64) -> Result<Vec<(Attempt, Option<U256>)>> {
        let query = "SELECT * FROM transactions WHERE id > ? AND +account = ? ORDER BY id";
        let read = |row: &Row| Ok((Attempt::read(row)?, optional(row, "gas_cost")?));
        self.read(|database| database.prepare(query)?.query_map(params![mark, account_id], read)?.collect())
    }

    pub(crate) fn spending_of(&self, game: &GameRef) -> Result<Spending> {
        self.read(|database| {
            let query = "SELECT hash, gas_used, gas_cost FROM transactions WHERE owner = ? AND gas_used NOT NULL
                         GROUP BY hash ORDER BY nonce";
            let mut mined = database.prepare(query)?;
            let mut rows = mined.query([&game.0])?;
            let mut spending = Spending::default();
            while let Some(row) = rows.next()? {
                spending.gas = spending.gas.saturating_add(row.get::<_, i64>("gas_used")?.cast_unsigned());
                spending.cost += optional::<U256>(row, "gas_cost")?.unwrap_or_default();
                spending.transactions.push(required(row, "hash")?);
            }
            Ok(spending)
        })
    }

    fn attempts(&self, clause: &'static str, values: impl Params) -> Result<Vec<Attempt>> {
        let query = format!("SELECT * FROM transactions {clause} ORDER BY id");
        self.read(|database| database.prepare(&query)?.query_map(values, Attempt::read)?.collect())
    }
}
