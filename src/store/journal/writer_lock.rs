//! Keeping a suspended process from blocking the journal.
//!
//! A process that is stopped in mid-write, as by Ctrl-Z, keeps SQLite's lock. No other process could then save a turn,
//! and nothing but that process can release the lock. So each process holds a second lock whenever it may hold SQLite's.
//! The system names the holder of this one, and a process that has waited for it wakes that holder.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::system::files;
use crate::system::waits::Wait;

/// `None` for a journal in memory, or if the file cannot be made. SQLite's own lock keeps the journal sound either way.
#[derive(Default)]
pub struct WriterLock(Option<File>);

pub struct WriterGuard<'a>(&'a File);

impl WriterLock {
    pub fn beside(journal: &Path) -> Self {
        Self(files::open_private(&journal.with_extension("writer")).ok())
    }

    /// Blocks the thread for up to `patience`. The caller goes on even if this gives `None`.
    pub fn hold(&self, patience: Duration) -> Option<WriterGuard<'_>> {
        let file = self.0.as_ref()?;
        let started = Instant::now();
        let mut last_waking = started;
        loop {
            match fcntl(file, FcntlArg::F_SETLK(&whole_file(libc::F_WRLCK))) {
                Ok(_) => return Some(WriterGuard(file)),
                Err(Errno::EAGAIN | Errno::EACCES) if started.elapsed() < patience => {}
                Err(_) => return None,
            }
            if last_waking.elapsed() >= Wait::SuspendedWriter.duration() {
                last_waking = Instant::now();
                wake_holder(file);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Drop for WriterGuard<'_> {
    fn drop(&mut self) {
        let _ = fcntl(self.0, FcntlArg::F_SETLK(&whole_file(libc::F_UNLCK)));
    }
}

/// SIGCONT does nothing to a holder that is only slow.
fn wake_holder(file: &File) {
    let mut lock = whole_file(libc::F_WRLCK);
    // The id stays 0 if the lock has just been released, or if its holder is in another container.
    if fcntl(file, FcntlArg::F_GETLK(&mut lock)).is_ok() && lock.l_pid > 0 {
        let _ = kill(Pid::from_raw(lock.l_pid), Signal::SIGCONT);
    }
}

fn whole_file(kind: impl Into<libc::c_int>) -> libc::flock {
    let l_type = kind.into() as libc::c_short;
    libc::flock { l_type, l_whence: libc::SEEK_SET as libc::c_short, l_start: 0, l_len: 0, l_pid: 0 }
}
