//! The logs that have been read, in a file that can always be deleted.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

use alloy::primitives::{B256, U64, keccak256};
use alloy::sol_types::SolValue;
use rangemap::RangeSet;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::chain::node::Logged;
use crate::system::files;
use crate::{Error, Result};

/// A file of a later version is built afresh.
const VERSION: i64 = 2;
const SCHEMA: &str = "
    CREATE TABLE coverage (id INTEGER PRIMARY KEY, json TEXT NOT NULL) STRICT;
    CREATE TABLE ranges (first_block INTEGER PRIMARY KEY, last_block INTEGER NOT NULL, logs BLOB NOT NULL, digest BLOB NOT NULL) STRICT;";

/// A row holds about this many logs at most, so that reading one takes little memory.
const LOGS_IN_A_ROW: usize = 4000;

/// Which blocks the cache has.
#[derive(Clone, Default)]
pub struct Coverage {
    pub origin: B256,
    /// The blocks whose logs have been asked for. This only saves requests: whether the logs are whole is checked against
    /// the contracts' state each time.
    pub read: RangeSet<u64>,
    /// Block numbers and hashes from earlier reads, oldest first. The cache is valid up to the newest of these that the
    /// chain still has.
    pub checkpoints: Vec<(u64, B256)>,
}

#[derive(Serialize, Deserialize)]
struct StoredCoverage {
    origin: B256,
    #[serde(default)]
    read: Vec<Range<u64>>,
    /// Version 1 had one range, in place of `read`.
    #[serde(flatten, skip_serializing)]
    only_range: Option<Range<u64>>,
    checkpoints: Vec<(u64, B256)>,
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
            1 => database.pragma_update(None, "user_version", VERSION)?,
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
        let Some(json) = json else { return Ok(None) };
        let stored: StoredCoverage =
            serde_json::from_str(&json).map_err(|_| damage("it does not say what it covers"))?;
        let read = stored.read.into_iter().chain(stored.only_range).filter(|range| !range.is_empty()).collect();
        Ok(Some(Coverage { origin: stored.origin, read, checkpoints: stored.checkpoints }))
    }

    /// Saves logs and the coverage in one transaction, so that an interruption loses only the range being read. Gives
    /// whether any log is new. Where the cache has a block already, the longer list of its logs is kept.
    pub fn add(&mut self, logs: Vec<Logged>, coverage: &Coverage) -> rusqlite::Result<bool> {
        let batch = self.database.transaction()?;
        let mut has_news = false;
        if let Some(ends) = block_range(&logs) {
            let overlapping = "FROM ranges WHERE last_block >= ? AND first_block <= ?";
            let mut by_block = BTreeMap::new();
            for row in batch.prepare(&format!("SELECT * {overlapping}"))?.query_map(ends, unpack)? {
                by_block.append(&mut group_by_block(row?));
            }
            for (block, logs) in group_by_block(logs) {
                let known = by_block.entry(block).or_default();
                if logs.len() > known.len() {
                    *known = logs;
                    has_news = true;
                }
            }
            batch.execute(&format!("DELETE {overlapping}"), ends)?;
            insert(&batch, by_block)?;
        }
        save(&batch, coverage)?;
        batch.commit().map(|()| has_news)
    }

    /// Forgets the logs from this block on.
    pub fn truncate(&mut self, block: u64, coverage: &Coverage) -> rusqlite::Result<()> {
        let batch = self.database.transaction()?;
        let end = block.cast_signed();
        let straddling = "SELECT * FROM ranges WHERE first_block < ?1 AND last_block >= ?1";
        let mut kept = batch.query_row(straddling, [end], unpack).optional()?.unwrap_or_default();
        kept.retain(|log| log.block_number < U64::from(block));
        batch.execute("DELETE FROM ranges WHERE last_block >= ?", [end])?;
        insert(&batch, group_by_block(kept))?;
        save(&batch, coverage)?;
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

fn save(database: &Connection, Coverage { origin, read, checkpoints }: &Coverage) -> rusqlite::Result<()> {
    let read = read.iter().cloned().collect();
    let stored = StoredCoverage { origin: *origin, read, only_range: None, checkpoints: checkpoints.clone() };
    database.execute("REPLACE INTO coverage VALUES (1, ?)", [serde_json::json!(stored).to_string()]).map(drop)
}

fn group_by_block(logs: Vec<Logged>) -> BTreeMap<U64, Vec<Logged>> {
    let mut by_block: BTreeMap<U64, Vec<Logged>> = BTreeMap::new();
    for log in logs {
        by_block.entry(log.block_number).or_default().push(log);
    }
    by_block
}

/// The first and the last block, as SQLite takes them.
fn block_range(logs: &[Logged]) -> Option<[i64; 2]> {
    Some([logs.first()?, logs.last()?].map(|log| log.block_number.to::<u64>().cast_signed()))
}

/// No block is split between two rows.
fn insert(database: &Connection, by_block: BTreeMap<U64, Vec<Logged>>) -> rusqlite::Result<()> {
    let mut row = Vec::new();
    for logs in by_block.into_values() {
        row.extend(logs);
        if row.len() >= LOGS_IN_A_ROW {
            insert_row(database, &std::mem::take(&mut row))?;
        }
    }
    insert_row(database, &row)
}

fn insert_row(database: &Connection, logs: &[Logged]) -> rusqlite::Result<()> {
    let Some([first, last]) = block_range(logs) else { return Ok(()) };
    let bytes = pack(logs);
    database
        .execute("INSERT INTO ranges VALUES (?, ?, ?, ?)", params![first, last, bytes, keccak256(&bytes).as_slice()])
        .map(drop)
}
