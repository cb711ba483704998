//! Taking turns to sign.

use std::fs::File;
use std::time::{Duration, Instant};

use alloy::primitives::Address;
use tokio::sync::OwnedMutexGuard;

use super::Journal;
use crate::util::files;

/// The right to pick an account's next nonce, until it is dropped or the process dies.
#[derive(Default)]
pub struct SigningTurn {
    _among_processes: Option<File>,
    _within_process: Option<OwnedMutexGuard<()>>,
}

impl Journal {
    /// `None` if another signer kept the turn for all of `patience`. It blocks.
    pub(crate) fn take_turn(&self, account: Address, patience: Duration) -> Option<SigningTurn> {
        let Some(path) = &self.0.path else {
            let guard = self.0.signing.clone().try_lock_owned().ok()?;
            return Some(SigningTurn { _within_process: Some(guard), ..SigningTurn::default() });
        };
        // Where the file cannot be made, nobody else can hold it either.
        let Ok(file) = files::open_private(&path.with_file_name("turns").join(format!("{account:x}"))) else {
            return Some(SigningTurn::default());
        };
        let started = Instant::now();
        while let Err(std::fs::TryLockError::WouldBlock) = file.try_lock() {
            if started.elapsed() >= patience {
                return None;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Some(SigningTurn { _among_processes: Some(file), ..SigningTurn::default() })
    }
}
