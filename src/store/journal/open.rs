//! Opening a journal of any released version.

use std::path::Path;
use std::time::Duration;

use reqwest::Url;
use rusqlite::backup::{Backup, StepResult};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::{damaged, explain, name, unwritable};
use crate::system::files;
use crate::system::waits::Wait;
use crate::{Error, ErrorKind, Result};

/// A journal's version is the number of these that it has had. A released migration never changes.
const MIGRATIONS: [&str; 5] = [
    include_str!("migrations/1-matches.sql"),
    include_str!("migrations/2-owners.sql"),
    include_str!("migrations/3-series.sql"),
    include_str!("migrations/4-places.sql"),
    include_str!("migrations/5-sittings.sql"),
];
/// "rpsj"
const APPLICATION_ID: i64 = 0x7270_736a;

/// `patience` is how long to wait if another process has the file locked.
pub fn file(path: &Path, patience: Duration) -> Result<Connection> {
    let explain = |error| explain(Some(path), &error);
    // Processes that start together would race to lay the file out.
    let _setup = match path.metadata() {
        Ok(file) if file.len() > 0 => None,
        _ => Some(create(path).map_err(|why| unwritable(Some(path), why))?),
    };
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags).map_err(explain)?;
    connection.busy_timeout(patience).map_err(explain)?;
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON").map_err(explain)?;
    migrate(&mut connection, Some(path))?;
    connection.busy_timeout(Wait::JournalWrite.duration()).map_err(explain)?;
    Ok(connection)
}

fn create(path: &Path) -> Result<std::fs::File> {
    let setup = files::open_private(&path.with_extension("lock"))?;
    setup.lock().map_err(Error::file("lock", path))?;
    if !path.exists() {
        files::open_private(path)?;
        files::sync_folder_of(path).map_err(Error::file("write", path))?;
    }
    Ok(setup)
}

pub fn memory() -> Result<Connection> {
    let mut connection = Connection::open_in_memory().map_err(|error| explain(None, &error))?;
    migrate(&mut connection, None).map(|()| connection)
}

/// Reads the file into memory with no lock and no write, not even to SQLite's own side files.
pub fn copy(path: &Path) -> Option<Connection> {
    let mut address = Url::from_file_path(std::path::absolute(path).ok()?).ok()?;
    let has_log = Path::new(&format!("{}-wal", path.display())).metadata().is_ok_and(|log| log.len() > 0);
    address.set_query(Some(if has_log { "vfs=unix-none" } else { "immutable=1" }));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let source = Connection::open_with_flags(address.as_str(), flags).ok()?;
    source.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).ok()?;
    // This keeps the log's index in memory.
    source.execute_batch("PRAGMA locking_mode = EXCLUSIVE").ok()?;
    version(&source, None).ok().filter(|version| *version > 0)?;

    let mut copy = Connection::open_in_memory().ok()?;
    let copied = Backup::new(&source, &mut copy).ok()?.step(-1).ok()?;
    (copied == StepResult::Done && migrate(&mut copy, Some(path)).is_ok()).then_some(copy)
}

fn migrate(connection: &mut Connection, path: Option<&Path>) -> Result<()> {
    let explain = |error| explain(path, &error);
    match version(connection, path)? {
        0 => connection.execute_batch("PRAGMA journal_mode = WAL").map_err(explain)?,
        version if version == MIGRATIONS.len() => return Ok(()),
        _ => {}
    }
    let batch = connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(explain)?;
    // Another process may have got there first.
    let due = MIGRATIONS[version(&batch, path)?..].concat();
    let stamp = format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {}", MIGRATIONS.len());
    batch.execute_batch(&(due + &stamp)).and_then(|()| batch.commit()).map_err(explain)
}

fn version(connection: &Connection, path: Option<&Path>) -> Result<usize> {
    let query = "SELECT * FROM pragma_application_id, pragma_user_version, (SELECT count(*) FROM sqlite_schema)";
    let identity = connection.query_row(query, [], |row| <(i64, i64, i64)>::try_from(row));
    match identity.map_err(|error| explain(path, &error))? {
        (0, 0, 0) => Ok(0),
        (APPLICATION_ID, version, _) if version > MIGRATIONS.len() as i64 => {
            Err(Error::new(ErrorKind::Journal, format!("{} has version {version}, from a newer rps", name(path)))
                .with_hint("upgrade rps; the file was not changed"))
        }
        (APPLICATION_ID, version @ 1.., _) => Ok(version as usize),
        _ => Err(damaged(path, "it is not an rps journal")),
    }
}
