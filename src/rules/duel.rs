//! The key, and the HMAC that binds the computer to its move.

use alloy::primitives::hex;
use hmac::digest::common::BlockSizeUser;
use hmac::{KeyInit, Mac, SimpleHmac};
use sha2::{Digest, Sha256};
use sha3::Sha3_256;

use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hash {
    Sha256,
    Sha3_256,
}

/// The key is used as text, without decoding its hex, so that any HMAC calculator gives the same answer.
pub fn hmac(hash: Hash, key: &str, message: &str) -> Vec<u8> {
    fn with<D: Digest + BlockSizeUser>(key: &str, message: &str) -> Vec<u8> {
        let mac = SimpleHmac::<D>::new_from_slice(key.as_bytes()).expect("an HMAC key may have any length");
        mac.chain_update(message).finalize().into_bytes().to_vec()
    }
    match hash {
        Hash::Sha256 => with::<Sha256>(key, message),
        Hash::Sha3_256 => with::<Sha3_256>(key, message),
    }
}

/// Whether the HMAC is that of `move_name`. Both hex values may be in any case, with stray spaces.
pub fn verify(hash: Hash, claimed: &str, key: &str, move_name: &str) -> Result<bool> {
    let tidy = |what: &str, pasted: &str| {
        let digits = pasted.split_whitespace().collect::<String>().to_ascii_uppercase();
        let digits = digits.trim_start_matches("0X");
        if digits.len() == 64 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            Ok(digits.to_owned())
        } else {
            Err(Error::usage(format!("the {what} is not 64 hex digits")).with_hint("copy it whole from the duel"))
        }
    };
    Ok(tidy("HMAC", claimed)? == hex::encode_upper(hmac(hash, &tidy("key", key)?, move_name)))
}
