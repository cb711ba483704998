//! Version 3 keystores, as geth, cast and ethers write them.

use aes::Aes128;
use alloy::primitives::{Address, Keccak256, hex};
use alloy::signers::local::PrivateKeySigner;
use ctr::Ctr128BE;
use ctr::cipher::{KeyIvInit, StreamCipher};
use serde_json::{Value, json};
use sha2::Sha256;
use zeroize::Zeroizing;

use super::Password;
use crate::rules::error::{Problem, Remedy};
use crate::rules::text::excerpt;
use crate::system::randomness::entropy;
use crate::{Error, Result};

/// geth's standard strength: 256 MiB, and about a second.
const STANDARD_N_R_P: (u64, u64, u64) = (1 << 18, 8, 1);
/// With no password, a stronger derivation would protect nothing.
const LIGHT_N_R_P: (u64, u64, u64) = (1 << 4, 8, 1);
const TESTNETS_ONLY: &str = "rps_testnets_only";
/// The most work that a file may ask for: four times the standard for scrypt, which is 1 GiB.
const MAX_SCRYPT_WORK: u64 = 1 << 23;
const MAX_SCRYPT_FACTOR: u64 = 1024;
const MAX_PBKDF2_ROUNDS: u64 = 10_000_000;

#[derive(Clone, Copy)]
enum Kdf {
    Scrypt { n: u64, r: u64, p: u64 },
    Pbkdf2 { rounds: u64 },
}

impl Kdf {
    fn is_sane(self) -> bool {
        match self {
            Self::Scrypt { n, r, p } => {
                let factors = 1..=MAX_SCRYPT_FACTOR;
                n > 1
                    && n.is_power_of_two()
                    && factors.contains(&r)
                    && factors.contains(&p)
                    && n.saturating_mul(r * p) <= MAX_SCRYPT_WORK
            }
            Self::Pbkdf2 { rounds } => (1..=MAX_PBKDF2_ROUNDS).contains(&rounds),
        }
    }

    /// A longer derived key starts with the same 32 bytes, and only those are used.
    fn derive(self, password: &str, salt: &[u8]) -> Result<Zeroizing<[u8; 32]>> {
        let mut derived = Zeroizing::new([0; 32]);
        match self {
            Self::Scrypt { n, r, p } => {
                let params = scrypt::Params::new(n.ilog2() as u8, r as u32, p as u32).map_err(Error::failed)?;
                scrypt::scrypt(password.as_bytes(), salt, &params, &mut *derived).map_err(Error::failed)?;
            }
            Self::Pbkdf2 { rounds } => {
                pbkdf2::pbkdf2_hmac::<Sha256>(password.as_bytes(), salt, rounds as u32, &mut *derived)
            }
        }
        Ok(derived)
    }
}

/// A keystore whose form has been checked.
pub struct Keystore {
    /// The address that the file claims to hold the key of. cast leaves it out.
    pub address: Option<Address>,
    /// rps made the wallet with no password, for a guest.
    pub is_for_testnets: bool,
    kdf: Kdf,
    salt: Vec<u8>,
    iv: [u8; 16],
    ciphertext: Vec<u8>,
    mac: Vec<u8>,
}

impl Keystore {
    pub fn parse(text: &str) -> Result<Self> {
        let file: Value = serde_json::from_str(text).map_err(|_| Error::failed("it is not JSON"))?;
        let crypto =
            file.get("crypto").or(file.get("Crypto")).ok_or_else(|| Error::failed("it has no `crypto` section"))?;
        let params = &crypto["kdfparams"];
        let bad = |field: &str| Error::failed(format!("its `{field}` is missing or malformed"));
        let unsupported = |what: &str, value: &Value| {
            Error::failed(format!("its {what} {} is not supported", excerpt(&value.to_string())))
        };
        let bytes = |section: &Value, field: &str| {
            section[field].as_str().and_then(|digits| hex::decode(digits).ok()).ok_or_else(|| bad(field))
        };
        let number = |field: &str| params[field].as_u64().ok_or_else(|| bad(field));

        if file["version"] != 3 {
            return Err(unsupported("version", &file["version"]));
        }
        if crypto["cipher"] != "aes-128-ctr" {
            return Err(unsupported("cipher", &crypto["cipher"]));
        }
        let kdf = match crypto["kdf"].as_str() {
            Some("scrypt") => Kdf::Scrypt { n: number("n")?, r: number("r")?, p: number("p")? },
            Some("pbkdf2") if params["prf"] == "hmac-sha256" => Kdf::Pbkdf2 { rounds: number("c")? },
            Some("pbkdf2") => return Err(unsupported("prf", &params["prf"])),
            _ => return Err(unsupported("kdf", &crypto["kdf"])),
        };
        if !kdf.is_sane() || !(32..=1024).contains(&number("dklen")?) {
            return Err(Error::failed("its kdf parameters are invalid, or ask for absurd time or memory"));
        }
        // Some writers drop the leading zeros of the IV, and old geth those of the key.
        let iv = *left_pad(&bytes(&crypto["cipherparams"], "iv")?).ok_or_else(|| bad("iv"))?;
        let ciphertext = bytes(crypto, "ciphertext")?;
        let mac = bytes(crypto, "mac")?;
        if !(30..=32).contains(&ciphertext.len()) || mac.len() != 32 {
            return Err(bad("ciphertext` or `mac"));
        }
        let address = file["address"].as_str().and_then(|address| address.parse().ok());
        let is_for_testnets = file[TESTNETS_ONLY] == true;
        Ok(Self { address, is_for_testnets, kdf, salt: bytes(params, "salt")?, iv, ciphertext, mac })
    }

    /// Gives the key, and the reading of the password that opened it.
    pub fn unlock(&self, password: &Password) -> Result<(PrivateKeySigner, Zeroizing<String>)> {
        for reading in password.readings() {
            let derived = self.kdf.derive(&reading, &self.salt)?;
            if mac(&derived, &self.ciphertext) == self.mac.as_slice() {
                return Ok((self.decrypt(&derived)?, reading));
            }
        }
        Err(Error::of(Problem::WrongPassword, "wrong password").with_remedy(Remedy::RightPassword))
    }

    fn decrypt(&self, derived: &[u8; 32]) -> Result<PrivateKeySigner> {
        let mut plain = Zeroizing::new(self.ciphertext.clone());
        cipher(derived, &self.iv).apply_keystream(&mut plain);
        let key = left_pad::<32>(&plain).and_then(|key| PrivateKeySigner::from_slice(&*key).ok());
        // The MAC does not cover the IV, so only the address can show that it is damaged.
        key.filter(|key| self.address.is_none_or(|address| address == key.address())).ok_or_else(|| {
            Error::failed("the keystore is damaged: its key is not that of its address")
                .with_hint("restore it from a copy")
        })
    }
}

pub fn encrypt(key: &PrivateKeySigner, password: &str) -> Result<String> {
    if Password::is_garbled(password) {
        let cause = "the password has bytes that are not UTF-8, so other passwords would open the wallet too";
        return Err(Error::failed(cause).with_hint("nothing was saved; set the terminal to UTF-8, or use only ASCII"));
    }
    Ok(format!("{:#}\n", file_for(key, password, STANDARD_N_R_P)?))
}

/// A keystore with an empty password, marked so that rps keeps it off chains whose money is real.
pub fn for_testnets(key: &PrivateKeySigner) -> Result<String> {
    let mut file = file_for(key, "", LIGHT_N_R_P)?;
    file[TESTNETS_ONLY] = true.into();
    Ok(format!("{file:#}\n"))
}

fn file_for(key: &PrivateKeySigner, password: &str, (n, r, p): (u64, u64, u64)) -> Result<Value> {
    let salt = entropy::<32>()?;
    let iv = entropy::<16>()?;
    let id = hex::encode(entropy::<16>()?);
    let derived = Kdf::Scrypt { n, r, p }.derive(password, &salt)?;
    let mut ciphertext = Zeroizing::new(key.to_bytes().0);
    cipher(&derived, &iv).apply_keystream(&mut *ciphertext);
    Ok(json!({
        "version": 3,
        "id": format!("{}-{}-4{}-8{}-{}", &id[..8], &id[8..12], &id[13..16], &id[17..20], &id[20..]),
        "address": hex::encode(key.address()),
        "crypto": {
            "cipher": "aes-128-ctr",
            "cipherparams": {"iv": hex::encode(iv)},
            "ciphertext": hex::encode(*ciphertext),
            "kdf": "scrypt",
            "kdfparams": {"dklen": 32, "n": n, "r": r, "p": p, "salt": hex::encode(salt)},
            "mac": hex::encode(mac(&derived, &*ciphertext)),
        },
    }))
}

fn cipher(derived: &[u8; 32], iv: &[u8; 16]) -> Ctr128BE<Aes128> {
    Ctr128BE::new_from_slices(&derived[..16], iv).expect("both have 16 bytes")
}

fn mac(derived: &[u8; 32], ciphertext: &[u8]) -> [u8; 32] {
    let mut hasher = Keccak256::new();
    hasher.update(&derived[16..]);
    hasher.update(ciphertext);
    hasher.finalize().0
}

fn left_pad<const N: usize>(bytes: &[u8]) -> Option<Zeroizing<[u8; N]>> {
    let mut padded = Zeroizing::new([0; N]);
    padded[N.checked_sub(bytes.len())?..].copy_from_slice(bytes);
    Some(padded)
}
