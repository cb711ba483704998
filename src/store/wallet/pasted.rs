//! Keys, phrases and addresses as people paste them. No error repeats the text, which may be a key in the wrong place.

use alloy::primitives::{Address, hex};
use alloy::signers::local::coins_bip39::{English, Wordlist};
use alloy::signers::local::{MnemonicBuilder, PrivateKeySigner};
use zeroize::Zeroizing;

use crate::util::text::{count, trim_pasted};
use crate::{Error, Result};

/// The hex digits of `text`, or why it does not have `wanted` of them.
fn digits(text: &str, wanted: usize) -> Result<&str, String> {
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    if digits.contains('…') || digits.contains("...") {
        Err("it was shortened with dots".into())
    } else if let Some(place) = digits.chars().position(|c| !c.is_ascii_hexdigit()) {
        Err(format!("its character {} is not a hex digit", place + 1 + text.len() - digits.len()))
    } else if digits.len() != wanted {
        Err(format!("it has {}", count(digits.len() as u64, "digit")))
    } else {
        Ok(digits)
    }
}

pub fn parse_key(text: &str) -> Result<PrivateKeySigner> {
    let key = digits(trim_pasted(text), 64).and_then(|digits| {
        let bytes = Zeroizing::new(hex::decode(digits).unwrap_or_default());
        PrivateKeySigner::from_slice(&bytes).map_err(|_| "it is out of range".into())
    });
    key.map_err(|why| {
        Error::usage(format!("that is not a private key: {why}"))
            .with_hint("a key is 64 hex digits, with or without 0x")
    })
}

fn words(lower: &str) -> Vec<&str> {
    lower.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect()
}

/// Whether more of a phrase may be coming: these are too few words, or they came a few to a line.
pub fn is_start_of_phrase(text: &str) -> bool {
    let lower = Zeroizing::new(text.to_lowercase());
    let is_like_a_key = text.split_whitespace().any(|word| word.len() > 24);
    let is_unfinished = words(&lower).len() < 12 || text.trim().contains('\n') && words(&lower).len() < 24;
    !is_like_a_key && is_unfinished && words(&lower).iter().any(|word| English::get_index(word).is_ok())
}

/// A private key, or the account at `index` of a BIP-39 phrase. Numbers and punctuation between words are dropped.
pub fn parse_key_or_phrase(text: &str, index: u32) -> Result<PrivateKeySigner> {
    if !trim_pasted(text).contains(|c: char| c.is_whitespace() || c == ',') {
        return parse_key(text);
    }
    let lower = Zeroizing::new(text.to_lowercase());
    let words = words(&lower);
    // The library's errors would quote the phrase.
    let why = if let Some(place) = words.iter().position(|word| English::get_index(word).is_err()) {
        format!("its word {} is not in the English word list", place + 1)
    } else if ![12, 15, 18, 21, 24].contains(&words.len()) {
        format!("it has {}", count(words.len() as u64, "word"))
    } else if let Ok(key) = MnemonicBuilder::try_from_phrase_nth(words.join(" "), index) {
        return Ok(key);
    } else {
        "its checksum fails, so a word is wrong or out of order".into()
    };
    Err(Error::usage(format!("that is not a valid mnemonic: {why}"))
        .with_hint("check the spelling and order of its 12 to 24 English words"))
}

/// Checksummed, or all in one case. A wallet's prefix and suffix, as in `ethereum:0x…@1`, are dropped.
pub fn parse_address(text: &str) -> Result<Address> {
    let text = trim_pasted(text);
    let bare = text.split_once(":0x").filter(|(prefix, _)| prefix.chars().all(char::is_alphanumeric));
    let bare = bare.map_or(text, |(_, rest)| rest.split_once('@').map_or(rest, |(address, _)| address));
    let refuse = |why: String| {
        let why = if text.ends_with(".eth") { "ENS names are not looked up".into() } else { why };
        Error::usage(format!("that is not an address: {why}")).with_hint("an address is 0x and 40 hex digits")
    };
    let digits = digits(bare, 40).map_err(refuse)?;
    let address: Address = digits.parse().map_err(Error::usage)?;
    let mixed = digits.contains(char::is_uppercase) && digits.contains(char::is_lowercase);
    if mixed && address.to_checksum(None)[2..] != *digits {
        return Err(Error::usage(format!("the address 0x{digits} has a bad checksum"))
            .with_hint("it is probably mistyped: copy it again"));
    }
    Ok(address)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ADDRESS: &str = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266";

    #[test]
    fn a_phrase_is_the_same_however_it_is_laid_out() {
        let words: Vec<&str> = [["test"; 11].as_slice(), &["junk"]].concat();
        let numbered: String = words.iter().zip(1..).map(|(word, number)| format!("{number}.\t{word}\r\n")).collect();
        for text in
            [words.join("\r\n"), words.join(","), format!("“{}”", words.join("\u{a0}").to_uppercase()), numbered]
        {
            assert_eq!(parse_key_or_phrase(&text, 0).unwrap().address().to_string(), ADDRESS, "{text}");
        }
    }

    #[test]
    fn an_address_is_the_same_however_it_was_copied() {
        let upper = ADDRESS.to_uppercase();
        for text in [format!("\u{200e}{ADDRESS}\r"), format!("'{ADDRESS}'"), format!("ethereum:{ADDRESS}@1"), upper] {
            assert_eq!(parse_address(&text).unwrap().to_string(), ADDRESS, "{text}");
        }
    }

    #[test]
    fn a_refusal_names_the_cause() {
        for (text, cause) in
            [("0xf39F…2266", "shortened"), (&ADDRESS[..41], "39 digits"), ("me.eth", "ENS"), ("0xO1", "character 3")]
        {
            assert!(parse_address(text).unwrap_err().to_string().contains(cause), "{text}");
        }
        for (text, cause) in [
            ("test tset", "word 2"),
            ("test test", "2 words"),
            (&"test ".repeat(12), "checksum"),
            (ADDRESS, "40 digits"),
        ] {
            assert!(parse_key_or_phrase(text, 0).unwrap_err().to_string().contains(cause), "{text}");
        }
    }
}
