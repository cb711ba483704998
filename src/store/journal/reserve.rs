//! Disk space that is held back, so that a game which must write to go on can outlast a full disk.

use std::io::Write;
use std::path::PathBuf;

use rusqlite::Connection;

use super::{Journal, unwritable};
use crate::Result;
use crate::error::Remedy;
use crate::util::files;

/// Room for some two thousand turns of a series, at about 500 bytes each.
const RESERVE_BYTES: usize = 1 << 20;

impl Journal {
    fn reserve_path(&self) -> Option<PathBuf> {
        Some(self.0.path.as_ref()?.with_extension("reserve"))
    }

    pub(crate) fn reserve_space(&self) -> Result<()> {
        let is_short = |path: &PathBuf| !path.metadata().is_ok_and(|file| file.len() >= RESERVE_BYTES as u64);
        let Some(path) = self.reserve_path().filter(is_short) else { return Ok(()) };
        // Random, since a file system may compress zeros to nothing.
        let mut filler = vec![0; RESERVE_BYTES];
        rand::fill(filler.as_mut_slice());
        let mut file = files::open_private(&path)?;
        file.write_all(&filler).and_then(|()| file.sync_all()).map_err(|why| unwritable(self.0.path.as_deref(), why))
    }

    /// Like `write`, but it gives up the reserved space before it fails.
    pub(crate) fn write_with_reserve<T>(&self, work: impl Fn(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let release = || self.reserve_path().is_some_and(|path| std::fs::remove_file(path).is_ok());
        match self.write(&work) {
            Err(error) if error.remedy() == Some(Remedy::FreeDisk) && release() => self.write(|database| {
                // SQLite's log would otherwise grow to four times the reserve before it is used again.
                database.execute_batch("PRAGMA wal_autocheckpoint = 16")?;
                work(database)
            }),
            outcome => outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reserve_is_given_up_for_a_full_disk_but_not_for_damage() {
        let home = tempfile::tempdir().unwrap();
        let journal = Journal::open(&home.path().join("journal")).unwrap();
        journal.reserve_space().unwrap();
        let reserve = journal.reserve_path().unwrap();
        let fails_beside_the_reserve = |code| {
            let failure = || rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(code), None);
            journal.write_with_reserve(|_| if reserve.exists() { Err(failure()) } else { Ok(()) })
        };

        assert!(fails_beside_the_reserve(rusqlite::ffi::SQLITE_CORRUPT).is_err());
        assert!(reserve.exists());
        assert!(fails_beside_the_reserve(rusqlite::ffi::SQLITE_FULL).is_ok());
        assert!(!reserve.exists());
    }
}
