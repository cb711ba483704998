//! What must outlive a crash: each game's secrets, and each signed transaction. A game keeps its own rows.

mod debts;
mod game_lock;
mod open;
mod places;
mod recent;
mod reserve;
mod signing_lock;
mod sittings;
mod stakes;
mod transactions;
mod writer_lock;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, Row, TransactionBehavior};

pub use self::debts::{Debt, DebtProgress};
pub use self::game_lock::GameLock;
pub use self::places::{Access, Place};
pub use self::signing_lock::SigningLock;
pub use self::sittings::{FriendsScore, SittingStore};
pub use self::stakes::{GameRef, Scope, Stake};
pub use self::transactions::{Attempt, GasPaid, Spending};
use self::writer_lock::WriterLock;
use crate::rules::error::{Problem, Remedy};
use crate::rules::text::{excerpt, printable};
use crate::system::lock;
use crate::system::waits::Wait;
use crate::{Error, ErrorKind, Result};

/// The record of matches and transactions. Several processes may share one; within a process, share clones.
#[derive(Clone)]
pub struct Journal(Arc<Store>);

struct Store {
    database: Mutex<Database>,
    /// It comes after `database`, so that it is released only when that has closed.
    writer: WriterLock,
    path: Option<PathBuf>,
    /// Stands in for the lock file of a journal in memory.
    signing: Arc<tokio::sync::Mutex<()>>,
    /// The games that this process owns.
    locked_games: Mutex<BTreeSet<GameRef>>,
}

impl Drop for Store {
    /// The last process to close the file locks it meanwhile.
    fn drop(&mut self) {
        std::mem::forget(self.writer.hold(Duration::ZERO));
    }
}

enum Database {
    Live(Connection),
    /// A copy in memory of a file that could be read, but not opened for writing.
    Copy(Connection),
}

impl Journal {
    /// Opens the SQLite file at `path`, or creates it with mode 0600. A damaged one is an error, and is left as it is.
    /// One that is locked, or on a full or read-only disk, still gives up its secrets, but takes no new stake.
    pub fn open(path: &Path) -> Result<Self> {
        let writer = WriterLock::beside(path);
        let opened = {
            let _guard = writer.hold(Wait::JournalOpen.duration());
            open::file(path, Wait::JournalOpen.duration())
        };
        let database = match opened {
            Ok(connection) => Database::Live(connection),
            Err(error) if error.is(Problem::UnwritableJournal) => Database::Copy(open::copy(path).ok_or(error)?),
            Err(error) => return Err(error),
        };
        Ok(Self::over(database, writer, Some(path.to_owned())))
    }

    /// A journal that ends with the process, for play money.
    pub fn in_memory() -> Result<Self> {
        Ok(Self::over(Database::Live(open::memory()?), WriterLock::default(), None))
    }

    fn over(database: Database, writer: WriterLock, path: Option<PathBuf>) -> Self {
        Self(Arc::new(Store {
            database: Mutex::new(database),
            writer,
            path,
            signing: Arc::default(),
            locked_games: Mutex::default(),
        }))
    }

    pub(crate) fn read<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let (Database::Live(connection) | Database::Copy(connection)) = &*lock(&self.0.database);
        work(connection).map_err(|error| explain(self.0.path.as_deref(), &error))
    }

    /// All of `work` is durable when this returns, or none of it.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.with_write_access(|connection| commit(connection, work))
    }

    /// Like `write`, but it does not wait for the disk. The work outlasts a killed process, though not always a power cut.
    fn write_lightly<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.with_write_access(|connection| {
            connection.execute_batch("PRAGMA synchronous = NORMAL")?;
            let outcome = commit(connection, work);
            connection.execute_batch("PRAGMA synchronous = FULL").and(outcome)
        })
    }

    fn with_write_access<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut database = lock(&self.0.database);
        let _guard = self.0.writer.hold(Wait::JournalWrite.duration());
        let path = self.0.path.as_deref();
        if let (Database::Copy(_), Some(path)) = (&*database, path) {
            *database = Database::Live(open::file(path, Wait::JournalReopen.duration())?);
        }
        let (Database::Live(connection) | Database::Copy(connection)) = &mut *database;
        work(connection).map_err(|error| explain(path, &error))
    }

    /// Runs `work` on a thread of its own. The disk or a lock can hold a thread for seconds, and a reveal may be
    /// waiting for the async one.
    pub(crate) async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if self.0.path.is_none() {
            return work(self);
        }
        let journal = self.clone();
        tokio::task::spawn_blocking(move || work(&journal)).await.map_err(Error::failed)?
    }
}

fn commit<T>(
    connection: &mut Connection,
    work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    let batch = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let outcome = work(&batch)?;
    batch.commit().map(|()| outcome)
}

fn name(path: Option<&Path>) -> String {
    path.map_or("the journal".into(), |path| format!("the journal {}", printable(&path.to_string_lossy())))
}

fn damaged(path: Option<&Path>, why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Journal, format!("{} is damaged: {why}", name(path))).with_remedy(Remedy::RestoreJournal)
}

fn unwritable(path: Option<&Path>, why: impl std::fmt::Display) -> Error {
    Error::of(Problem::UnwritableJournal, format!("cannot write {}: {why}", name(path))).with_remedy(Remedy::FreeDisk)
}

fn explain(path: Option<&Path>, error: &rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        None | Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) => {
            damaged(path, excerpt(&error.to_string()))
        }
        Some(ErrorCode::DatabaseBusy) => unwritable(path, "another program has locked it"),
        Some(_) => unwritable(path, error),
    }
}

pub fn unreadable(column: &str) -> rusqlite::Error {
    rusqlite::Error::InvalidColumnType(0, column.to_owned(), rusqlite::types::Type::Text)
}

/// A value as `optional` and `required` read it back.
pub fn text(value: impl ToString) -> String {
    value.to_string()
}

/// A value that is stored as text.
pub fn optional<T: FromStr>(row: &Row, column: &str) -> rusqlite::Result<Option<T>> {
    row.get::<_, Option<String>>(column)?.map(|text| text.parse().map_err(|_| unreadable(column))).transpose()
}

pub fn required<T: FromStr>(row: &Row, column: &str) -> rusqlite::Result<T> {
    optional(row, column)?.ok_or_else(|| unreadable(column))
}
