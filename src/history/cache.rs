//! The logs that have been read, in a file that can always be deleted.

use std::fs::File;
use std::path::Path;

use alloy::primitives::{B256, U64, keccak256};
use alloy::sol_types::SolValue;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::eth::Logged;
use crate::util::files;
use crate::{Error, Result};

/// A file of any other version is built afresh.
const VERSION: i64 = 1;
const SCHEMA: &str = "
    CREATE TABLE coverage (id INTEGER PRIMARY KEY, json TEXT NOT NULL) STRICT;
    CREATE TABLE ranges (first_block INTEGER PRIMARY KEY, last_block INTEGER NOT NULL, logs BLOB NOT NULL, digest BLOB NOT NULL) STRICT;";

/// Which blocks the cache has.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Coverage {
    pub origin: B256,
    /// The cache has every log of the blocks `start..end`.
    pub start: u64,
    pub end: u64,
    /// Whether the cache has the match contract's deployment, and whether it has the series contract's.
    pub deployments: [bool; 2],
    /// Block numbers and hashes from earlier reads, oldest first. The cache is valid up to the newest of these that the
    /// chain still has.
    pub checkpoints: Vec<(u64, B256)>,
}

pub struct Cache {
    database: Connection,
    _lock: Option<File>,
}

/// A log's address, topics, data, block, time and transaction.
type Packed = (alloy::primitives::Address, Vec<B256>, alloy::primitives::Bytes, u64, u64, B256);

fn pack(logs: &[Logged]) -> Vec<u8> {
    let packed = logs.iter().map(|log| {
        let time = log.block_timestamp.unwrap_or_default().to();
        (log.address, log.topics.clone(), log.data.clone(), log.block_number.to(), time, log.transaction_hash)
    });
    packed.collect::<Vec<Packed>>().abi_encode()
}

fn unpack(row: &rusqlite::Row) -> rusqlite::Result<Vec<Logged>> {
    let bytes = row.get_ref("logs")?.as_blob()?;
    let digest = row.get_ref("digest")?.as_blob()?;
    let packed = Vec::<Packed>::abi_decode(bytes).ok().filter(|_| keccak256(bytes).as_slice() == digest);
    let logs = packed.ok_or_else(|| damage("some of its logs have changed"))?.into_iter();
    let log = |(address, topics, data, block, time, transaction_hash): Packed| Logged {
        address,
        topics,
        data,
        block_number: U64::from(block),
        block_hash: B256::ZERO,
        block_timestamp: Some(U64::from(time)),
        log_index: U64::ZERO,
        transaction_hash,
        removed: false,
    };
    Ok(logs.map(log).collect())
}

fn damage(why: &str) -> rusqlite::Error {
    rusqlite::Error::ToSqlConversionFailure(why.into())
}

impl Cache {
    /// Locks the cache at `path`. `None` while another process has the lock.
    pub fn lock(path: &Path) -> Result<Option<File>> {
        let lock = files::open_private(&path.with_extension("lock"))?;
        Ok(lock.try_lock().is_ok().then_some(lock))
    }

    /// Takes the cache's path and its lock. With `None` the cache is in memory.
    pub fn open(file: Option<(&Path, File)>) -> rusqlite::Result<Self> {
        let (path, _lock) = file.unzip();
        let database = path.map_or_else(Connection::open_in_memory, Connection::open)?;
        // Writes are not synced. If a crash of the machine damages the cache, the reader builds it afresh.
        database.execute_batch("PRAGMA synchronous = OFF")?;
        match database.pragma_query_value(None, "user_version", |row| row.get(0))? {
            0 => database.execute_batch(&format!("BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT"))?,
            VERSION => {}
            _ => return Err(damage("it is of another version")),
        }
        Ok(Self { database, _lock })
    }

    pub fn remove(path: &Path) -> Result<()> {
        std::fs::remove_file(path).map_err(Error::file("remove", path))
    }

    pub fn coverage(&self) -> rusqlite::Result<Option<Coverage>> {
        let json: Option<String> =
            self.database.query_row("SELECT json FROM coverage", [], |row| row.get(0)).optional()?;
        let coverage =
            |json: String| serde_json::from_str(&json).ok().filter(|found: &Coverage| found.start <= found.end);
        json.map(|json| coverage(json).ok_or_else(|| damage("it does not say what it covers"))).transpose()
    }

    /// Saves the logs and the coverage in one transaction, so that an interruption loses only the range being read.
    pub fn add(&mut self, logs: &[Logged], coverage: &Coverage) -> rusqlite::Result<()> {
        let batch = self.database.transaction()?;
        insert(&batch, logs)?;
        batch.execute("REPLACE INTO coverage VALUES (1, ?)", [serde_json::json!(coverage).to_string()])?;
        batch.commit()
    }

    /// Forgets the logs from `coverage.end` on.
    pub fn truncate(&mut self, coverage: &Coverage) -> rusqlite::Result<()> {
        let batch = self.database.transaction()?;
        let end = coverage.end.cast_signed();
        let straddling = "SELECT * FROM ranges WHERE first_block < ?1 AND last_block >= ?1";
        let mut kept = batch.query_row(straddling, [end], unpack).optional()?.unwrap_or_default();
        kept.retain(|log| log.block_number < U64::from(coverage.end));
        batch.execute("DELETE FROM ranges WHERE last_block >= ?", [end])?;
        insert(&batch, &kept)?;
        batch.execute("REPLACE INTO coverage VALUES (1, ?)", [serde_json::json!(coverage).to_string()])?;
        batch.commit()
    }

    /// Visits every log, oldest first.
    pub fn for_each(&self, mut visit: impl FnMut(&Logged)) -> rusqlite::Result<()> {
        let mut query = self.database.prepare("SELECT * FROM ranges ORDER BY first_block")?;
        for logs in query.query_map([], unpack)? {
            for log in &logs? {
                visit(log);
            }
        }
        Ok(())
    }
}

fn insert(database: &Connection, logs: &[Logged]) -> rusqlite::Result<()> {
    let Some(ends) = logs.first().zip(logs.last()) else { return Ok(()) };
    let [first, last] = [ends.0, ends.1].map(|log| log.block_number.to::<u64>().cast_signed());
    let bytes = pack(logs);
    database
        .execute("INSERT INTO ranges VALUES (?, ?, ?, ?)", params![first, last, bytes, keccak256(&bytes).as_slice()])
        .map(drop)
}
