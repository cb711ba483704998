//! Small private files.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, PersistError};
use zeroize::Zeroizing;

use super::text::decode;
use crate::{Error, Result};

/// No settings file, keystore or password comes near this.
const MAX_TEXT_MIB: u64 = 1;
/// A series' record takes about a kilobyte for each throw.
const MAX_RECORD_MIB: u64 = 64;

pub fn read_text(path: &Path) -> Result<Zeroizing<String>> {
    read_small(path).and_then(|bytes| decode(&bytes)).map_err(Error::file("read", path))
}

pub fn read_record(path: &Path) -> Result<Zeroizing<String>> {
    read_up_to(path, MAX_RECORD_MIB).and_then(|bytes| decode(&bytes)).map_err(Error::file("read", path))
}

/// Reads a file of up to 1 MiB. An error gives the cause alone, without the path.
pub fn read_small(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    read_up_to(path, MAX_TEXT_MIB)
}

fn read_up_to(path: &Path, mebibytes: u64) -> Result<Zeroizing<Vec<u8>>> {
    let most = mebibytes << 20;
    let mut bytes = Zeroizing::new(Vec::with_capacity(4096));
    File::open(path).and_then(|file| file.take(most + 1).read_to_end(&mut bytes)).map_err(Error::failed)?;
    if bytes.len() as u64 > most { Err(Error::failed(format!("it is over {mebibytes} MiB"))) } else { Ok(bytes) }
}

/// Opens a file that only its owner can read, creating it and its folders if need be.
pub fn open_private(path: &Path) -> Result<File> {
    create_folder_of(path)?;
    OpenOptions::new().append(true).create(true).mode(0o600).open(path).map_err(Error::file("write", path))
}

/// Replaces a file whole, so that a crash leaves the old text or the new.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    publish(path, |draft| draft.write_all(text.as_bytes()), |draft| draft.persist(path))
}

/// Like [`replace`], but fails if the file exists.
pub fn create(path: &Path, text: &str) -> Result<()> {
    publish(path, |draft| draft.write_all(text.as_bytes()), |draft| draft.persist_noclobber(path))
}

/// Like [`replace`], for what is too large to hold in memory.
pub fn replace_from(path: &Path, mut source: impl Read) -> Result<()> {
    publish(path, |draft| std::io::copy(&mut source, draft).map(drop), |draft| draft.persist(path))
}

fn publish(
    path: &Path,
    fill: impl FnOnce(&mut File) -> std::io::Result<()>,
    put_in_place: impl FnOnce(NamedTempFile) -> Result<File, PersistError>,
) -> Result<()> {
    create_folder_of(path)?;
    let write = || {
        let mut draft = NamedTempFile::new_in(folder_of(path))?;
        fill(draft.as_file_mut())?;
        draft.as_file().sync_all()?;
        put_in_place(draft)?;
        sync_folder_of(path)
    };
    write().map_err(Error::file("write", path))
}

/// A new file's name is durable only once its folder is.
pub fn sync_folder_of(path: &Path) -> std::io::Result<()> {
    File::open(folder_of(path))?.sync_all()
}

fn create_folder_of(path: &Path) -> Result<()> {
    let folder = folder_of(path);
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::file("create", folder))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Checks now that a file can be replaced later, when it would be too late to report that it cannot.
pub fn check_writable(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Err(Error::file("write", path)("it is a folder"));
    }
    NamedTempFile::new_in(folder_of(path)).map(drop).map_err(|why| Error::file("write", path)(why.kind()))
}

/// Expands a leading `~`. `None` if the path has one, and there is no home folder.
pub fn expand_home(path: &str) -> Option<PathBuf> {
    match Path::new(path).strip_prefix("~") {
        Ok(rest) => dirs::home_dir().map(|home| home.join(rest)),
        Err(_) => Some(path.into()),
    }
}
