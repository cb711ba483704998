//! A hidden move and the hash that binds it.

use alloy::primitives::{B256, Keccak256};
use rand::TryRng;
use rand::rngs::SysRng;

use super::randomness::Randomness;
use crate::error::Remedy;
use crate::{Error, Result};

/// A shorter salt could be found by trying candidates against the commitment.
const MIN_SALT_CHARS: usize = 32;
/// The gas set aside for a reveal covers a salt of this size, tried with 255 moves.
pub const MAX_SALT_BYTES: usize = 256;

/// The move and the salt that open a commitment. This type has no `Debug`, so that it cannot slip into a log.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret {
    pub choice: u8,
    /// The contract and the commands call the salt a nonce.
    pub salt: String,
}

impl Secret {
    pub fn random(choice: u8) -> Result<Self> {
        Randomness::System.secret(choice)
    }

    pub fn chosen(choice: u8, salt: String) -> Result<Self> {
        let problem = if salt.chars().count() < MIN_SALT_CHARS {
            format!("a secret under {MIN_SALT_CHARS} characters is too short: it could be guessed from the commitment")
        } else if salt.len() > MAX_SALT_BYTES {
            format!("a secret over {MAX_SALT_BYTES} bytes is too long")
        } else {
            return Ok(Self { choice, salt });
        };
        Err(Error::usage(problem).with_remedy(Remedy::RandomSalt))
    }

    /// The secret with this salt that opens `commitment`, if there is one.
    pub fn opening(commitment: B256, salt: &str) -> Option<Self> {
        (0..u8::MAX)
            .map(|choice| Self { choice, salt: salt.to_owned() })
            .find(|secret| secret.commitment() == commitment)
    }

    pub fn commitment(&self) -> B256 {
        let mut hash = Keccak256::new();
        hash.update([self.choice]);
        hash.update(&self.salt);
        hash.finalize()
    }
}

/// Bytes from the system's generator.
pub fn entropy<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    SysRng.try_fill_bytes(&mut bytes).map_err(|why| Error::failed(format!("the system has no randomness: {why}")))?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_documented_example() {
        let commitment = Secret { choice: 1, salt: "abc".into() }.commitment();
        assert_eq!(commitment.to_string(), "0xe6d33e5bd34fcfb4e928db45bfe62c08223f4600666ce13df6372bd5f88b0433");
        assert_eq!(Secret::opening(commitment, "abc").map(|secret| secret.choice), Some(1));
        assert!(Secret::opening(commitment, "abd").is_none());
    }

    #[test]
    fn a_chosen_salt_has_32_characters_to_256_bytes() {
        let accepted =
            ["é".repeat(31), "a".repeat(32), "a".repeat(256), "a".repeat(257)].map(|n| Secret::chosen(0, n).is_ok());
        assert_eq!(accepted, [false, true, true, false]);
    }
}
