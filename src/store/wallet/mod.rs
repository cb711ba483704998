//! Wallets. Each is an encrypted keystore in one folder, and its file's name is the wallet's.

mod keystore;
mod password;
mod pasted;

use std::path::{Path, PathBuf};

use alloy::signers::local::PrivateKeySigner;
use zeroize::Zeroizing;

pub use self::keystore::Keystore;
pub use self::password::Password;
pub use self::pasted::{PastedAddress, is_start_of_phrase, parse_key, parse_key_or_phrase};
use crate::rules::text::{looks_secret, typed};
use crate::system::files;
use crate::system::randomness::entropy;
use crate::{Error, Result};

pub fn random_key() -> Result<PrivateKeySigner> {
    PrivateKeySigner::from_slice(&*Zeroizing::new(entropy::<32>()?)).map_err(Error::failed)
}

pub fn read_keystore(path: &Path) -> Result<Keystore> {
    Keystore::parse(&files::read_text(path)?).map_err(|why| {
        Error::file("use the keystore", path)(why)
            .with_hint("rps reads version 3 keystores with aes-128-ctr, and scrypt or pbkdf2")
    })
}

/// A folder with a keystore for each name.
pub struct Wallets(pub PathBuf);

impl Wallets {
    /// Refuses a name that could lead out of the folder.
    pub fn path(&self, name: &str) -> Result<PathBuf> {
        let plain = |c: char| c.is_alphanumeric() || "-_. @".contains(c);
        if name.is_empty()
            || name.len() > 128
            || looks_secret(name)
            || name.starts_with('.')
            || !name.chars().all(plain)
        {
            return Err(Error::usage(format!("`{}` cannot name an account", typed(name)))
                .with_hint("use letters, digits, - and _"));
        }
        Ok(self.0.join(name))
    }

    pub fn find(&self, name: &str) -> Result<Option<PathBuf>> {
        Ok(Some(self.path(name)?).filter(|path| path.is_file()))
    }

    pub fn names(&self) -> Vec<String> {
        let files = std::fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut names: Vec<String> = files.filter_map(|file| file.file_name().into_string().ok()).collect();
        names.retain(|name| matches!(self.find(name), Ok(Some(_))));
        names.sort();
        names
    }

    /// A crash leaves the old file or the new.
    pub fn replace(&self, name: &str, key: &PrivateKeySigner, password: &str) -> Result<()> {
        files::replace(&self.path(name)?, &keystore::encrypt(key, password)?)
    }

    /// Makes a wallet with no password, unless there is one of this name.
    pub fn add_for_testnets(&self, name: &str) -> Result<()> {
        let made = files::create(&self.path(name)?, &keystore::for_testnets(&random_key()?)?);
        if self.find(name)?.is_some() { Ok(()) } else { made }
    }

    /// Never overwrites.
    pub fn add(&self, name: &str, key: &PrivateKeySigner, password: &str) -> Result<()> {
        files::create(&self.path(name)?, &keystore::encrypt(key, password)?)
    }
}
