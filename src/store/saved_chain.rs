//! The chain of `rps node`. anvil saves 1.7 kB for each block, even an empty one, so at rest its file is compressed.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};

use crate::system::files;
use crate::{Error, Result};

/// While this lives, no other process uses the chain.
pub struct SavedChain {
    /// The file that anvil reads and writes. If it exists at the start, left by a crash or by rps 0.1, it is newer than
    /// the compressed one.
    pub state: PathBuf,
    compressed: PathBuf,
    _lock: File,
}

impl SavedChain {
    /// `None` if another process is using the chain.
    pub fn open(folder: &Path, reset: bool) -> Result<Option<Self>> {
        let state = folder.join("state.json");
        let compressed = folder.join("state.json.gz");
        let lock = files::open_private(&state.with_extension("lock"))?;
        if lock.try_lock().is_err() {
            return Ok(None);
        }
        if reset {
            remove(&state).and_then(|()| remove(&compressed))?;
        } else if !state.exists() && compressed.exists() {
            let file = File::open(&compressed).map_err(Error::file("read", &compressed))?;
            files::replace_from(&state, GzDecoder::new(file))
                .map_err(|error| error.and("the saved chain may be damaged"))?;
        }
        Ok(Some(Self { state, compressed, _lock: lock }))
    }

    /// Compresses the chain. Call this once anvil has saved it and stopped.
    pub fn put_away(self) -> Result<()> {
        let Ok(file) = File::open(&self.state) else { return Ok(()) };
        files::replace_from(&self.compressed, GzEncoder::new(file, Compression::fast()))?;
        remove(&self.state)
    }
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(why) if why.kind() != ErrorKind::NotFound => Err(Error::file("remove", path)(why)),
        _ => Ok(()),
    }
}
