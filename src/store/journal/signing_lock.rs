//! The lock that lets one process at a time sign for an account.

use std::fs::File;
use std::time::{Duration, Instant};

use alloy::primitives::Address;
use tokio::sync::OwnedMutexGuard;

use super::Journal;
use crate::system::files;

/// The right to pick an account's next nonce, until it is dropped or the process dies.
#[derive(Default)]
pub struct SigningLock {
    _among_processes: Option<File>,
    _within_process: Option<OwnedMutexGuard<()>>,
}

impl Journal {
    /// Blocks the thread for up to `patience`. Gives `None` if another signer held the lock for all that time.
    pub(crate) fn lock_signing(&self, account: Address, patience: Duration) -> Option<SigningLock> {
        let Some(path) = &self.0.path else {
            let guard = self.0.signing.clone().try_lock_owned().ok()?;
            return Some(SigningLock { _within_process: Some(guard), ..SigningLock::default() });
        };
        // Every release must lock the same file, so the folder keeps its name. If the file cannot be made, no other
        // process can hold it either.
        let Ok(file) = files::open_private(&path.with_file_name("signing").join(format!("{account:x}"))) else {
            return Some(SigningLock::default());
        };
        let started = Instant::now();
        while let Err(std::fs::TryLockError::WouldBlock) = file.try_lock() {
            if started.elapsed() >= patience {
                return None;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Some(SigningLock { _among_processes: Some(file), ..SigningLock::default() })
    }
}
