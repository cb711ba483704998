//! Keys as people hand them over, and the folder of keystores.

mod keystore;

use std::path::{Path, PathBuf};

use alloy::primitives::{Address, hex};
use alloy::signers::local::{MnemonicBuilder, PrivateKeySigner};
use zeroize::Zeroizing;

pub use self::keystore::Keystore;
use crate::game::commitment::entropy;
use crate::util::files;
use crate::util::text::{looks_secret, typed};
use crate::{Error, Result};

pub fn parse_key(text: &str) -> Result<PrivateKeySigner> {
    let mut bytes = Zeroizing::new([0; 32]);
    let digits = text.trim_start_matches('\u{feff}').trim();
    let key = hex::decode_to_slice(digits, &mut *bytes).ok().and_then(|()| PrivateKeySigner::from_slice(&*bytes).ok());
    key.ok_or_else(|| Error::usage("that is not a private key").with_hint("a key is 64 hex digits, with or without 0x"))
}

/// A private key, or the account at `index` of a BIP-39 phrase.
pub fn parse_key_or_phrase(text: &str, index: u32) -> Result<PrivateKeySigner> {
    let words: Vec<&str> = text.trim_start_matches('\u{feff}').split_whitespace().collect();
    if words.len() < 2 {
        return parse_key(text);
    }
    let mut phrase = words.join(" ");
    phrase.make_ascii_lowercase();
    // The library's error would quote the phrase.
    MnemonicBuilder::try_from_phrase_nth(phrase, index).map_err(|_| {
        Error::usage("that is not a valid mnemonic")
            .with_hint("check the spelling and order of its 12 to 24 English words")
    })
}

pub fn random_key() -> Result<PrivateKeySigner> {
    PrivateKeySigner::from_slice(&*Zeroizing::new(entropy::<32>()?)).map_err(Error::failed)
}

/// Checksummed, or all in one case.
pub fn parse_address(text: &str) -> Result<Address> {
    let digits = text.trim().trim_start_matches("0x");
    // What was typed is not repeated: it could be a key, pasted by mistake.
    let address: Address = digits
        .parse()
        .map_err(|_| Error::usage("that is not an address").with_hint("an address is 0x and 40 hex digits"))?;
    let mixed = digits.contains(char::is_uppercase) && digits.contains(char::is_lowercase);
    if mixed && address.to_checksum(None)[2..] != *digits {
        return Err(Error::usage(format!("the address 0x{digits} has a bad checksum"))
            .with_hint("it is probably mistyped: copy it again"));
    }
    Ok(address)
}

/// A password file's first line.
pub fn read_password(path: &Path) -> Result<Zeroizing<String>> {
    // ETH_PASSWORD is often set to the password itself, so the path must not be shown.
    let text = files::read_text(path).map_err(|_| {
        Error::failed("cannot read the password file")
            .with_hint("--password-file and ETH_PASSWORD take the path of a text file, not the password")
    })?;
    Ok(Zeroizing::new(text.lines().next().unwrap_or("").to_owned()))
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

    /// Never overwrites.
    pub fn add(&self, name: &str, key: &PrivateKeySigner, password: &str) -> Result<()> {
        files::create(&self.path(name)?, &keystore::encrypt(key, password)?)
    }
}
