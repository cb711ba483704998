//! A hidden move and the hash that binds it.

use alloy::primitives::{B256, Keccak256};

use super::error::Remedy;
use super::text::trim_pasted;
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

    /// Like `opening`, for a salt that a person has copied. It may have gained quotes, its label, `0x`, capitals or line
    /// breaks. The commitment tells which reading is right.
    pub fn opening_as_copied(commitment: B256, text: &str) -> Option<Self> {
        let after_label = text.lines().filter_map(|line| line.trim_start().strip_prefix("nonce:"));
        let as_written = [text, trim_pasted(text)].into_iter().chain(after_label.map(trim_pasted));
        let squeezed: String = text.to_lowercase().split_whitespace().collect();
        let hex_runs = squeezed.split(|c: char| !c.is_ascii_hexdigit()).filter(|run| run.len() >= MIN_SALT_CHARS);
        let mut readings =
            as_written.map(String::from).chain(hex_runs.flat_map(|run| [run.to_owned(), format!("0x{run}")]));
        readings.find_map(|salt| Self::opening(commitment, &salt))
    }

    pub fn commitment(&self) -> B256 {
        let mut hash = Keccak256::new();
        hash.update([self.choice]);
        hash.update(&self.salt);
        hash.finalize()
    }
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

    #[test]
    fn a_salt_opens_its_commitment_however_it_was_copied() {
        let secret = Secret { choice: 2, salt: "c0ffee15".repeat(8) };
        let (start, end) = secret.salt.split_at(40);
        let salt = &secret.salt;
        for text in [
            format!("0x{salt}"),
            format!("0X{}", salt.to_uppercase()),
            format!(" “{salt}”.\r\n"),
            format!("{start}\n  {end}"),
            format!("move:  scissors\nnonce: {salt}\n"),
            format!(r#"{{"move":"scissors","nonce":"{salt}"}}"#),
        ] {
            assert!(Secret::opening_as_copied(secret.commitment(), &text) == Some(secret.clone()), "{text}");
        }
        assert!(Secret::opening_as_copied(secret.commitment(), &salt[1..]).is_none());
    }
}
