//! Reading and writing small files. A write goes to a draft that is then renamed, so a crash leaves the old file or the
//! new one.

use std::fs::{DirBuilder, File, OpenOptions, Permissions};
use std::io::Read;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, PersistError};
use zeroize::Zeroizing;

use nix::sys::resource::{Resource, getrlimit, setrlimit};

use crate::{Error, Result};

/// No settings file, keystore or password comes near this.
const MAX_TEXT_MIB: u64 = 1;
const PRIVATE: u32 = 0o600;
/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub fn read_text(path: &Path) -> Result<Zeroizing<String>> {
    read_text_up_to(path, MAX_TEXT_MIB)
}

pub fn read_text_up_to(path: &Path, most_mib: u64) -> Result<Zeroizing<String>> {
    read_up_to(path, most_mib).and_then(|bytes| decode(&bytes)).map_err(Error::file("read", path))
}

/// Reads a file of up to 1 MiB. An error gives the cause alone, without the path.
pub fn read_small(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    read_up_to(path, MAX_TEXT_MIB)
}

fn read_up_to(path: &Path, most_mib: u64) -> Result<Zeroizing<Vec<u8>>> {
    let most = most_mib << 20;
    let mut bytes = Zeroizing::new(Vec::with_capacity(4096));
    File::open(path).and_then(|file| file.take(most + 1).read_to_end(&mut bytes)).map_err(Error::failed)?;
    if bytes.len() as u64 > most { Err(Error::failed(format!("it is over {most_mib} MiB"))) } else { Ok(bytes) }
}

/// Opens a file that only its owner can read, creating it and its folders if need be.
pub fn open_private(path: &Path) -> Result<File> {
    create_folder_of(path)?;
    OpenOptions::new().append(true).create(true).mode(PRIVATE).open(path).map_err(Error::file("write", path))
}

/// Replaces a file whole, so that a crash leaves the old text or the new.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    replace_from(path, text.as_bytes())
}

/// Like [`replace`], but fails if the file exists.
pub fn create(path: &Path, text: &str) -> Result<()> {
    publish(path, text.as_bytes(), PRIVATE, |draft, path| draft.persist_noclobber(path))
}

/// Like [`replace`], for what is too large to hold in memory.
pub fn replace_from(path: &Path, source: impl Read) -> Result<()> {
    publish(path, source, PRIVATE, |draft, path| draft.persist(path))
}

/// Like [`replace_from`], but the file keeps its permissions, and a new one gets the user's usual ones.
pub fn replace_for_sharing(path: &Path, source: impl Read) -> Result<()> {
    let mode = path.metadata().map_or(0o666, |file| file.permissions().mode());
    publish(path, source, mode, |draft, path| draft.persist(path))
}

/// Writes a draft beside the file, and then renames it. A symbolic link stays, and the file that it leads to changes.
fn publish(
    path: &Path,
    mut source: impl Read,
    mode: u32,
    put_in_place: impl FnOnce(NamedTempFile, &Path) -> Result<File, PersistError>,
) -> Result<()> {
    let target = behind_links(path);
    create_folder_of(&target)?;
    let write = || {
        let permissions = Permissions::from_mode(mode);
        let mut draft = tempfile::Builder::new().permissions(permissions).tempfile_in(folder_of(&target))?;
        std::io::copy(&mut source, draft.as_file_mut())?;
        draft.as_file().sync_all()?;
        put_in_place(draft, &target)?;
        sync_folder_of(&target)
    };
    write().map_err(Error::file("write", path))
}

/// Where a chain of symbolic links ends. Unlike with `canonicalize`, no file need be there yet.
pub fn behind_links(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(folder_of(link).join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS).last().unwrap_or_default()
}

/// A new file's name is durable only once its folder is.
pub fn sync_folder_of(path: &Path) -> std::io::Result<()> {
    File::open(folder_of(path))?.sync_all()
}

fn create_folder_of(path: &Path) -> Result<()> {
    let folder = folder_of(path);
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::file("create", folder))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Expands a leading `~`. `None` if the path has one, and there is no home folder.
pub fn expand_home(path: &str) -> Option<PathBuf> {
    match Path::new(path).strip_prefix("~") {
        Ok(rest) => dirs::home_dir().map(|home| home.join(rest)),
        Err(_) => Some(path.into()),
    }
}

/// UTF-8, or what a byte-order mark says, as Windows writes one.
pub fn decode(bytes: &[u8]) -> Result<Zeroizing<String>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let text = Zeroizing::new(text.into_owned());
    if malformed { Err(Error::failed("its encoding is not UTF-8: save it as UTF-8")) } else { Ok(text) }
}

/// For a server. macOS lets a terminal's programs open only 256 files and sockets, unless they ask for more.
pub fn allow_many_open() -> Result<()> {
    /// macOS refuses a higher limit, whatever its hard one is.
    const WANTED: u64 = 10_240;
    let raise = || {
        let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
        setrlimit(Resource::RLIMIT_NOFILE, WANTED.min(hard).max(soft), hard)
    };
    raise().map_err(|why| Error::failed(format!("cannot raise the limit on open files: {why}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_become_text_as_their_mark_says() {
        for bytes in [&b"p\xc3\xa4"[..], b"\xef\xbb\xbfp\xc3\xa4", b"\xff\xfep\0\xe4\0", b"\xfe\xff\0p\0\xe4"] {
            assert_eq!(decode(bytes).unwrap().as_str(), "pä");
        }
        assert!(decode(b"p\xe4").is_err());
    }
}
