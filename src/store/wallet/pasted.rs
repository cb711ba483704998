//! Keys, phrases and addresses as people paste them. No error repeats the text, which may be a key in the wrong place.

use alloy::primitives::{Address, hex};
use alloy::signers::local::coins_bip39::{English, Wordlist};
use alloy::signers::local::{MnemonicBuilder, PrivateKeySigner};
use zeroize::Zeroizing;

use crate::rules::networks::chain_name;
use crate::rules::text::{count, trim_pasted};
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

/// The short names that wallets put before an address, as in `eth:0x…`, with their chains' ids.
const SHORT_NAMES: [(&str, u64); 6] = [
    ("eth", 1),
    ("sep", 11_155_111),
    ("hoe", 560_048),
    ("basesep", 84_532),
    ("opsep", 11_155_420),
    ("arb-sep", 421_614),
];

/// An address, with the chain that its text names, if it names one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PastedAddress {
    pub address: Address,
    chain_id: Option<u64>,
}

impl From<Address> for PastedAddress {
    fn from(address: Address) -> Self {
        Self { address, chain_id: None }
    }
}

impl PastedAddress {
    /// Takes a plain address, or a wallet's form of one: `ethereum:0x…@1`, `eip155:1:0x…` or `eth:0x…`.
    pub fn parse(text: &str) -> Result<Self> {
        let text = trim_pasted(text);
        let Some((prefix, rest)) = text.rsplit_once(':').filter(|_| text.contains("0x")) else {
            return Ok(Self { address: plain_address(text)?, chain_id: None });
        };
        if rest.contains('/') {
            let cause = "that link asks for a call to a contract, such as a token's, and not for ether";
            return Err(Error::usage(cause).with_hint("rps sends only ether; ask for the recipient's plain address"));
        }
        if rest.contains('?') {
            let cause = "that link has terms of its own after the `?`, which rps would not follow";
            return Err(Error::usage(cause).with_hint("give the part before the `?`, and type any sum yourself"));
        }
        let unknown = || {
            Error::usage("that address names a chain that rps does not know")
                .with_hint("check it, and give only its 0x… part")
        };
        let (address, chain_id) = match (prefix.to_lowercase().as_str(), rest.split_once('@')) {
            ("ethereum", None) => (rest, None),
            ("ethereum", Some((address, id))) => (address, Some(chain_id_in(id).ok_or_else(unknown)?)),
            (prefix, _) => {
                let by_name = SHORT_NAMES.iter().find(|(name, _)| *name == prefix).map(|(_, id)| *id);
                (rest, Some(by_name.or_else(|| chain_id_in(prefix.strip_prefix("eip155:")?)).ok_or_else(unknown)?))
            }
        };
        Ok(Self { address: plain_address(address.strip_prefix("pay-").unwrap_or(address))?, chain_id })
    }

    /// The address, unless it was meant for another chain. Its owner may not control it here.
    pub fn on_chain(self, chain_id: u64) -> Result<Address> {
        let Some(named) = self.chain_id.filter(|named| *named != chain_id) else { return Ok(self.address) };
        let cause = format!("that address is for {}, and this is {}", chain_name(named), chain_name(chain_id));
        Err(Error::usage(cause).with_hint("choose that network; if its owner has it here too, give only its 0x… part"))
    }

    /// The address, unless it was meant for one chain alone.
    pub fn on_every_chain(self) -> Result<Address> {
        let Some(named) = self.chain_id else { return Ok(self.address) };
        let cause = format!("that address is for {}, but it would be saved for every chain", chain_name(named));
        Err(Error::usage(cause).with_hint("if its owner has it on every chain, give only its 0x… part"))
    }
}

/// MetaMask writes a chain's id in hex.
fn chain_id_in(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
}

/// Checksummed, or all in one case.
fn plain_address(text: &str) -> Result<Address> {
    let refuse = |why: String| {
        let why = if text.ends_with(".eth") { "ENS names are not looked up".into() } else { why };
        Error::usage(format!("that is not an address: {why}")).with_hint("an address is 0x and 40 hex digits")
    };
    let digits = digits(text, 40).map_err(refuse)?;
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
            assert_eq!(PastedAddress::parse(&text).unwrap().on_chain(1).unwrap().to_string(), ADDRESS, "{text}");
        }
    }

    #[test]
    fn every_part_of_a_wallets_link_is_checked_or_refused() {
        let on_sepolia = |form: &str| PastedAddress::parse(&form.replace("ADDRESS", ADDRESS))?.on_chain(11_155_111);
        for form in [
            "ethereum:ADDRESS",
            "ethereum:pay-ADDRESS@11155111",
            "ethereum:ADDRESS@0xaa36a7",
            "sep:ADDRESS",
            "eip155:11155111:ADDRESS",
        ] {
            assert_eq!(on_sepolia(form).unwrap().to_string(), ADDRESS, "{form}");
        }
        for (form, cause) in [
            ("ethereum:ADDRESS@84532", "is for base-sepolia"),
            ("eth:ADDRESS", "is for chain 1,"),
            ("eip155:10:ADDRESS", "is for chain 10,"),
            ("matic:ADDRESS", "does not know"),
            ("ethereum:ADDRESS@main", "does not know"),
            ("ethereum:ADDRESS@11155111/transfer?address=ADDRESS&uint256=1e6", "token"),
            ("ethereum:ADDRESS?value=1e18", "terms of its own"),
        ] {
            assert!(on_sepolia(form).unwrap_err().to_string().contains(cause), "{form}");
        }
    }

    #[test]
    fn a_refusal_names_the_cause() {
        for (text, cause) in
            [("0xf39F…2266", "shortened"), (&ADDRESS[..41], "39 digits"), ("me.eth", "ENS"), ("0xO1", "character 3")]
        {
            assert!(plain_address(text).unwrap_err().to_string().contains(cause), "{text}");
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
