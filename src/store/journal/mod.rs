//! What must outlive a crash: each match's secret, and each signed transaction.

mod attempts;
mod entries;

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use alloy::primitives::Address;
use rusqlite::{Connection, ErrorCode, OpenFlags, Row};
use tokio::sync::OwnedMutexGuard;

pub use self::attempts::Attempt;
pub use self::entries::{Ending, Entry, Scope};
use crate::util::files;
use crate::{Error, ErrorKind, Result};

const VERSION: i64 = 1;
/// "rpsj"
const APPLICATION_ID: i64 = 0x7270_736a;
/// A turn lasts a few requests. A process that holds it longer is suspended, and must not hold up a reveal.
const TURN_PATIENCE: Duration = Duration::from_secs(20);

/// The record of matches and transactions. Several processes may share one; within a process, share clones.
#[derive(Clone)]
pub struct Journal(Arc<Store>);

struct Store {
    database: Mutex<Connection>,
    path: Option<PathBuf>,
    signing: Arc<tokio::sync::Mutex<()>>,
}

/// The right to pick an account's next nonce, until it is dropped or the process dies.
pub struct Turn {
    _among_processes: Option<File>,
    _among_tasks: Option<OwnedMutexGuard<()>>,
}

impl Journal {
    /// Opens the SQLite file at `path`, or creates it with mode 0600. A damaged one is an error, and is left as it is.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_file(path).map_err(|error| match error.hint() {
            Some(_) => error.with_kind(ErrorKind::Journal),
            None => unwritable(Some(path), error),
        })
    }

    fn open_file(path: &Path) -> Result<Self> {
        // Processes that start together would race to lay the file out.
        let setup = files::open_private(&path.with_extension("lock"))?;
        setup.lock().map_err(Error::file("lock", path))?;
        if !path.exists() {
            files::open_private(path)?;
            files::sync_folder_of(path).map_err(Error::file("write", path))?;
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        Self::prepare(Connection::open_with_flags(path, flags), Some(path))
    }

    /// A journal that ends with the process, for play money.
    pub fn in_memory() -> Result<Self> {
        Self::prepare(Connection::open_in_memory(), None)
    }

    fn prepare(database: rusqlite::Result<Connection>, path: Option<&Path>) -> Result<Self> {
        let database = Mutex::new(database.map_err(|error| explain(path, &error))?);
        let journal = Self(Arc::new(Store { database, path: path.map(Path::to_owned), signing: Arc::default() }));
        let identity = journal.with(|database| {
            database.busy_timeout(Duration::from_secs(10))?;
            database.pragma_update(None, "synchronous", "FULL")?;
            database.pragma_update(None, "fullfsync", true)?;
            let query =
                "SELECT * FROM pragma_application_id, pragma_user_version, (SELECT count(*) FROM sqlite_schema)";
            database.query_row(query, [], |row| <(i64, i64, i64)>::try_from(row))
        })?;
        match identity {
            (APPLICATION_ID, VERSION, _) => {}
            (0, 0, 0) => journal.with(|database| {
                database.execute_batch(&format!(
                    "PRAGMA journal_mode = WAL; BEGIN; {}
                     PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION}; COMMIT;",
                    include_str!("schema.sql")
                ))
            })?,
            (APPLICATION_ID, version, _) if version > VERSION => {
                let cause = format!("{} has version {version}, from a newer rps", name(path));
                return Err(Error::failed(cause).with_hint("upgrade rps; the file was not changed"));
            }
            _ => return Err(damaged(path, "it is not an rps journal")),
        }
        Ok(journal)
    }

    fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&crate::lock(&self.0.database)).map_err(|error| explain(self.0.path.as_deref(), &error))
    }

    pub(crate) async fn turn_to_sign(&self, account: Address) -> Result<Turn> {
        let Some(path) = &self.0.path else {
            return Ok(Turn { _among_processes: None, _among_tasks: Some(self.0.signing.clone().lock_owned().await) });
        };
        let path = path.with_file_name("turns").join(format!("{account:x}"));
        let file = files::open_private(&path).map_err(|why| unwritable(self.0.path.as_deref(), why))?;
        let started = tokio::time::Instant::now();
        while started.elapsed() < TURN_PATIENCE {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(5)).await,
                Err(TryLockError::Error(why)) => return Err(unwritable(self.0.path.as_deref(), why)),
            }
        }
        Ok(Turn { _among_processes: Some(file), _among_tasks: None })
    }
}

fn name(path: Option<&Path>) -> String {
    path.map_or("the journal".into(), |path| format!("the journal {}", path.display()))
}

fn damaged(path: Option<&Path>, why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Journal, format!("{} is damaged: {why}", name(path))).with_hint(
        "it was left as it is. Restore a copy, or move it aside; `rps show INDEX --secret NONCE` reveals without it",
    )
}

fn explain(path: Option<&Path>, error: &rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        None | Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) => {
            damaged(path, crate::util::text::excerpt(&error.to_string()))
        }
        Some(_) => unwritable(path, error),
    }
}

fn unwritable(path: Option<&Path>, why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Journal, format!("cannot write {}: {why}", name(path)))
        .with_hint("free some space or fix its permissions, or choose another folder with RPS_HOME")
}

fn unreadable(column: &str) -> rusqlite::Error {
    rusqlite::Error::InvalidColumnType(0, column.to_owned(), rusqlite::types::Type::Text)
}

fn optional<T: FromStr>(row: &Row, column: &str) -> rusqlite::Result<Option<T>> {
    row.get::<_, Option<String>>(column)?.map(|text| text.parse().map_err(|_| unreadable(column))).transpose()
}

fn required<T: FromStr>(row: &Row, column: &str) -> rusqlite::Result<T> {
    optional(row, column)?.ok_or_else(|| unreadable(column))
}
