//! Small private files.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use zeroize::Zeroizing;

use crate::{Error, Result};

/// No settings file, keystore, password or game record comes near this.
const MAX_TEXT_BYTES: u64 = 1 << 20;

/// Reads UTF-8 text without its byte-order mark.
pub fn read_text(path: &Path) -> Result<Zeroizing<String>> {
    let mut text = Zeroizing::new(String::with_capacity(4096));
    File::open(path)
        .and_then(|file| file.take(MAX_TEXT_BYTES + 1).read_to_string(&mut text))
        .map_err(Error::file("read", path))?;
    if text.len() as u64 > MAX_TEXT_BYTES {
        return Err(Error::file("read", path)("it is over 1 MiB"));
    }
    Ok(Zeroizing::new(text.trim_start_matches('\u{feff}').to_owned()))
}

/// Opens a file that only its owner can read, creating it and its folders if need be.
pub fn open_private(path: &Path) -> Result<File> {
    if let Some(folder) = path.parent() {
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::file("create", folder))?;
    }
    OpenOptions::new().append(true).create(true).mode(0o600).open(path).map_err(Error::file("write", path))
}

/// Replaces a file whole, so that a crash leaves the old text or the new.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    publish(path, text, |draft| fs::rename(draft, path))
}

/// Like [`replace`], but fails if the file exists.
pub fn create(path: &Path, text: &str) -> Result<()> {
    publish(path, text, |draft| fs::hard_link(draft, path))
}

fn publish(path: &Path, text: &str, put_in_place: impl FnOnce(&Path) -> std::io::Result<()>) -> Result<()> {
    let draft = path.with_file_name(format!(".draft-{:x}", rand::random::<u64>()));
    let mut file = open_private(&draft)?;
    let written = file.write_all(text.as_bytes()).and_then(|()| file.sync_all()).and_then(|()| put_in_place(&draft));
    let _ = fs::remove_file(&draft);
    written.and_then(|()| sync_folder_of(path)).map_err(Error::file("write", path))
}

/// A new file's name is durable only once its folder is.
pub fn sync_folder_of(path: &Path) -> std::io::Result<()> {
    File::open(path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")))?.sync_all()
}
