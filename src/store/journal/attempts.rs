//! The journal's signed transactions.

use alloy::consensus::{Signed, TxEip1559};
use alloy::primitives::{B256, Bytes, U256};
use rusqlite::{Params, Row, params};

use super::{Journal, optional, required, unreadable};
use crate::Result;
use crate::eth::Receipt;

/// One signing of a call.
#[derive(Clone)]
pub struct Attempt {
    pub intent: B256,
    pub match_id: Option<i64>,
    pub signed: Signed<TxEip1559>,
    /// The gas limit may shrink to this, if the balance cannot cover more.
    pub least_gas: u64,
    /// It may yet be mined, for all that is known.
    pub open: bool,
}

impl Attempt {
    pub fn nonce(&self) -> u64 {
        self.signed.tx().nonce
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
            match_id: row.get("match_id")?,
            signed: Signed::eip2718_decode(&mut bytes.as_slice()).map_err(|_| unreadable("signed"))?,
            least_gas: row.get::<_, i64>("least_gas")?.cast_unsigned(),
            open: row.get("open")?,
        })
    }
}

impl Journal {
    pub(crate) fn store(&self, account: &str, attempt: &Attempt) -> Result<()> {
        self.with(|database| {
            database.execute(
                "INSERT INTO transactions (account, intent, match_id, hash, nonce, signed, least_gas) VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![
                    account, attempt.intent.to_string(), attempt.match_id, attempt.signed.hash().to_string(),
                    attempt.nonce().cast_signed(), attempt.bytes().as_ref(), attempt.least_gas.cast_signed(),
                ],
            )
        })?;
        Ok(())
    }

    /// Records that the nonce of these attempts is spent or free again, and by which of them, if any.
    pub(crate) fn close(&self, attempts: &[Attempt], receipt: Option<&Receipt>) -> Result<()> {
        self.with(|database| {
            let batch = database.unchecked_transaction()?;
            for attempt in attempts {
                let mined = receipt.filter(|receipt| receipt.transaction_hash == *attempt.signed.hash());
                batch.execute(
                    "UPDATE transactions SET open = 0, gas_used = coalesce(?, gas_used), gas_cost = coalesce(?, gas_cost)
                     WHERE intent = ? AND hash = ?",
                    params![
                        mined.map(|receipt| receipt.gas_used().cast_signed()), mined.map(|receipt| receipt.cost().to_string()),
                        attempt.intent.to_string(), attempt.signed.hash().to_string(),
                    ],
                )?;
            }
            batch.commit()
        })
    }

    /// Oldest first, as are the next two.
    pub(crate) fn open_attempts(&self, account: &str, intent: B256) -> Result<Vec<Attempt>> {
        self.attempts(
            "INDEXED BY transactions_by_intent WHERE intent = ? AND account = ? AND open",
            params![intent.to_string(), account],
        )
    }

    pub(crate) fn open_attempts_at(&self, account: &str, nonce: u64) -> Result<Vec<Attempt>> {
        self.attempts("WHERE account = ? AND nonce = ? AND open", params![account, nonce.cast_signed()])
    }

    pub(crate) fn attempts_for(&self, match_id: i64) -> Result<Vec<Attempt>> {
        self.attempts("WHERE match_id = ?", [match_id])
    }

    /// The gas that a match's mined transactions used, and its price in wei.
    pub(crate) fn gas_spent(&self, match_id: i64) -> Result<(u64, U256)> {
        self.with(|database| {
            let query =
                "SELECT DISTINCT hash, gas_used, gas_cost FROM transactions WHERE match_id = ? AND gas_used NOT NULL";
            let mut mined = database.prepare(query)?;
            let mut rows = mined.query([match_id])?;
            let (mut gas, mut cost) = (0u64, U256::ZERO);
            while let Some(row) = rows.next()? {
                gas = gas.saturating_add(row.get::<_, i64>("gas_used")?.cast_unsigned());
                cost += optional::<U256>(row, "gas_cost")?.unwrap_or_default();
            }
            Ok((gas, cost))
        })
    }

    fn attempts(&self, clause: &'static str, values: impl Params) -> Result<Vec<Attempt>> {
        let query = format!("SELECT * FROM transactions {clause} ORDER BY id");
        self.with(|database| database.prepare(&query)?.query_map(values, Attempt::read)?.collect())
    }
}
