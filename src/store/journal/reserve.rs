//! Disk space that is held back, so that a game which must write to go on can outlast a full disk.
//!
//! The space is given up a piece at a time, as it is needed. Whatever filled the disk may still be writing, and would
//! take all that was freed at once.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::{Journal, unwritable};
use crate::Result;
use crate::rules::error::Problem;
use crate::system::files;

const LEAST_BYTES: u64 = 1 << 20;
/// For each turn that a game keeps gas for. That stands for a throw, whose two turns take about 1,100 bytes.
const BYTES_PER_TURN: u64 = 2048;
/// Two of SQLite's pages. What a write leaves of a piece is lost to whatever is filling the disk.
const PIECE_BYTES: u64 = 8 << 10;
/// More than one write needs, and more than SQLite's index of its log.
const PROBE_BYTES: u64 = 64 << 10;

/// The reserve is one file. It changes its name once some of it has been spent, so that a user can see that.
struct Reserve {
    whole: PathBuf,
    partly_spent: PathBuf,
}

impl Reserve {
    fn beside(journal: &Path) -> Self {
        Self { whole: journal.with_extension("reserve"), partly_spent: journal.with_extension("reserve-left") }
    }

    /// A filling that fails is undone, so that it takes no space from the games that are live.
    fn fill_to(&self, bytes: u64) -> Result<(), String> {
        let _ = std::fs::rename(&self.partly_spent, &self.whole);
        let mut file = files::open_private(&self.whole).map_err(|error| error.to_string())?;
        let length = file.metadata().map_err(|why| why.to_string())?.len();
        if length < bytes
            && let Err(why) = write_filler(&mut file, bytes - length)
        {
            let _ = file.set_len(length);
            return Err(why.to_string());
        }
        Ok(())
    }

    /// Gives false if nothing is left.
    fn release_piece(&self) -> bool {
        let has_shrunk = shrink(&self.whole) || shrink(&self.partly_spent);
        let _ = std::fs::rename(&self.whole, &self.partly_spent);
        has_shrunk
    }

    /// SQLite's errors do not always tell a full disk from a failing one, so this tries a write of its own.
    fn disk_is_full(&self) -> bool {
        let probe = tempfile::tempfile_in(self.whole.parent().unwrap_or(Path::new(".")));
        let written = probe.and_then(|mut probe| write_filler(&mut probe, PROBE_BYTES));
        written.is_err_and(|why| matches!(why.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded))
    }
}

/// The bytes are random, since a file system may compress zeros to nothing.
fn write_filler(file: &mut File, bytes: u64) -> std::io::Result<()> {
    let mut filler = vec![0; bytes as usize];
    rand::fill(filler.as_mut_slice());
    file.write_all(&filler)?;
    file.sync_all()
}

fn shrink(path: &Path) -> bool {
    let Ok(file) = File::options().write(true).open(path) else { return false };
    let length = file.metadata().map_or(0, |file| file.len());
    length > 0 && file.set_len(length.saturating_sub(PIECE_BYTES)).is_ok()
}

impl Journal {
    fn reserve(&self) -> Option<Reserve> {
        self.0.path.as_deref().map(Reserve::beside)
    }

    /// Holds back enough for the unfinished games, and for one more that may take this many turns.
    pub(crate) fn reserve_space(&self, new_turns: u32) -> Result<()> {
        let Some(reserve) = self.reserve() else { return Ok(()) };
        let turns: u64 = self.stakes()?.iter().map(|stake| stake.turns).chain([new_turns]).map(u64::from).sum();
        reserve.fill_to(LEAST_BYTES.max(turns * BYTES_PER_TURN)).map_err(|why| unwritable(self.0.path.as_deref(), why))
    }

    /// Like `write`, but on a full disk it spends as much of the reserve as it must.
    pub(crate) fn write_with_reserve<T>(&self, work: impl Fn(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut outcome = self.write(&work);
        let is_unwritable =
            |outcome: &Result<T>| outcome.as_ref().is_err_and(|error| error.is(Problem::UnwritableJournal));
        let Some(reserve) = self.reserve() else { return outcome };
        while is_unwritable(&outcome) && reserve.disk_is_full() {
            let has_released = reserve.release_piece();
            outcome = self.stop_log_growing().and_then(|()| self.write(&work));
            if !has_released {
                break;
            }
        }
        outcome
    }

    /// SQLite's log takes 4 KB for each page that a write changes, and is normally reused only after 4 MB. This moves the
    /// log's pages into the file now, and from then on after every few writes.
    fn stop_log_growing(&self) -> Result<()> {
        self.with_write_access(|database| {
            database.execute_batch("PRAGMA wal_autocheckpoint = 16; PRAGMA wal_checkpoint(PASSIVE)")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn length(path: &Path) -> Option<u64> {
        path.metadata().ok().map(|file| file.len())
    }

    #[test]
    fn no_failure_spends_the_reserve_while_the_disk_has_room() {
        use rusqlite::ffi::{SQLITE_BUSY, SQLITE_CORRUPT, SQLITE_FULL, SQLITE_IOERR, SQLITE_READONLY};

        let home = tempfile::tempdir().unwrap();
        let journal = Journal::open(&home.path().join("journal")).unwrap();
        journal.reserve_space(8).unwrap();
        for code in [SQLITE_BUSY, SQLITE_CORRUPT, SQLITE_FULL, SQLITE_IOERR, SQLITE_READONLY] {
            let failure = || rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(code), None);
            assert!(journal.write_with_reserve::<()>(|_| Err(failure())).is_err());
            assert_eq!(length(&journal.reserve().unwrap().whole), Some(LEAST_BYTES));
        }
    }

    #[test]
    fn the_reserve_goes_a_piece_at_a_time_and_is_filled_again_for_the_next_series() {
        let home = tempfile::tempdir().unwrap();
        let journal = Journal::open(&home.path().join("journal")).unwrap();
        let reserve = journal.reserve().unwrap();
        let lengths = || [&reserve.whole, &reserve.partly_spent].map(|path| length(path));
        journal.reserve_space(8).unwrap();
        assert!(reserve.release_piece());
        assert_eq!(lengths(), [None, Some(LEAST_BYTES - PIECE_BYTES)]);
        assert_eq!(std::iter::repeat_with(|| reserve.release_piece()).take_while(|released| *released).count(), 127);

        journal.reserve_space(1024).unwrap();
        assert_eq!(lengths(), [Some(2 * LEAST_BYTES), None]);
    }
}
