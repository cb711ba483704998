//! A ticket: the one word that leads a guest to a host, and proves that they were invited.
//!
//! It is bech32m with the prefix `rps`. docs/invitation-protocol.md gives the bytes.

use std::fmt;
use std::net::{IpAddr, SocketAddr};

use alloy::primitives::{B64, B256};
use bech32::primitives::decode::CheckedHrpstring;
use bech32::{Bech32m, Checksum, Hrp};
use iroh_base::RelayUrl;

use crate::rules::error::Problem;
use crate::rules::text::trim_pasted;
use crate::{Error, Result};

const PREFIX: Hrp = Hrp::parse_unchecked("rps");
const VERSION: u8 = 1;
/// The byte before each route says what follows it.
const IPV4: u8 = 4;
const IPV6: u8 = 6;
const RELAY: u8 = 82;

pub const MOST_ADDRESSES: usize = 6;
/// With these two limits, any ticket is within the length that its checksum covers.
const MOST_RELAYS: usize = 3;
const LONGEST_RELAY: usize = 128;

/// With no address and no relay, the host is at the public relays.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ticket {
    pub endpoint: B256,
    pub secret: B64,
    pub addresses: Vec<SocketAddr>,
    pub relays: Vec<RelayUrl>,
}

/// Chat programs change a word's case, break it over lines, and put quotes or a full stop around it.
fn cleaned(text: &str) -> String {
    let word: String = text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    word.strip_prefix("rpsjoin").map(String::from).unwrap_or(word)
}

/// The bytes of the first ticket among a message's other words. Only the checksum can tell where it ends.
fn bytes_in(text: &str) -> Option<Vec<u8>> {
    /// A message can name rps more than once before its ticket.
    const MOST_STARTS: usize = 4;
    let text = cleaned(text);
    let mut candidates = text.match_indices("rps1").take(MOST_STARTS).flat_map(|(start, _)| {
        let longest = text.len().min(start + Bech32m::CODE_LENGTH);
        (start..=longest).rev().map(move |end| start..end)
    });
    candidates.find_map(|range| {
        let checked = CheckedHrpstring::new::<Bech32m>(&text[range]).ok().filter(|checked| checked.hrp() == PREFIX)?;
        Some(checked.byte_iter().collect())
    })
}

impl Ticket {
    /// Whether the text has a ticket, or was meant as the start of one.
    pub fn is_meant_by(text: &str) -> bool {
        cleaned(text).starts_with(PREFIX.as_str()) || bytes_in(text).is_some()
    }

    pub fn check_relays(relays: &[RelayUrl]) -> Result<()> {
        if relays.len() <= MOST_RELAYS && relays.iter().all(|url| url.as_str().len() <= LONGEST_RELAY) {
            return Ok(());
        }
        Err(Error::usage(format!(
            "a ticket can name {MOST_RELAYS} relays at most, with URLs of {LONGEST_RELAY} characters"
        )))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let damaged = || {
            Error::usage("the ticket is damaged: part of it is missing, or a character has changed")
                .with_hint("copy the whole line again")
        };
        match bytes_in(text).ok_or_else(damaged)?.split_first() {
            Some((&VERSION, fields)) => Self::from_fields(fields).ok_or_else(damaged),
            Some((version, _)) if *version > VERSION => {
                Err(Error::of(Problem::NewerRelease, format!("the ticket has version {version}, from a newer rps"))
                    .with_hint("upgrade rps"))
            }
            _ => Err(damaged()),
        }
    }

    fn from_fields(mut bytes: &[u8]) -> Option<Self> {
        let bytes = &mut bytes;
        let mut ticket = Self {
            endpoint: take(bytes)?.into(),
            secret: take(bytes)?.into(),
            addresses: Vec::new(),
            relays: Vec::new(),
        };
        while let Some([kind]) = take(bytes) {
            let address = match kind {
                IPV4 => IpAddr::from(take::<4>(bytes)?),
                IPV6 => IpAddr::from(take::<16>(bytes)?),
                RELAY => {
                    let [length] = take(bytes)?;
                    let url = bytes.split_off(..usize::from(length))?;
                    ticket.relays.push(parse_relay(str::from_utf8(url).ok()?).ok()?);
                    continue;
                }
                _ => return None,
            };
            ticket.addresses.push(SocketAddr::new(address, u16::from_be_bytes(take(bytes)?)));
        }
        (ticket.addresses.len() <= MOST_ADDRESSES && Self::check_relays(&ticket.relays).is_ok()).then_some(ticket)
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [&[VERSION], self.endpoint.as_slice(), self.secret.as_slice()].concat();
        for address in &self.addresses {
            match address.ip() {
                IpAddr::V4(ip) => bytes.extend([IPV4].into_iter().chain(ip.octets())),
                IpAddr::V6(ip) => bytes.extend([IPV6].into_iter().chain(ip.octets())),
            }
            bytes.extend(address.port().to_be_bytes());
        }
        for url in &self.relays {
            bytes.extend([RELAY, url.as_str().len() as u8]);
            bytes.extend(url.as_str().bytes());
        }
        bytes
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

impl fmt::Display for Ticket {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        bech32::encode_lower_to_fmt::<Bech32m, _>(formatter, PREFIX, &self.to_bytes()).map_err(|_| fmt::Error)
    }
}

pub fn parse_relay(text: &str) -> Result<RelayUrl> {
    let url = trim_pasted(text).parse::<RelayUrl>().ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        Error::usage("the relay's URL is not an http or https URL").with_hint("for example: https://relay.example.com")
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;

    fn any_ticket() -> impl Strategy<Value = Ticket> {
        let address = any::<(IpAddr, u16)>().prop_map(SocketAddr::from);
        let relay = "[a-z]{1,110}".prop_map(|path| parse_relay(&format!("https://r.test/{path}")).unwrap());
        let routes =
            (prop::collection::vec(address, 0..=MOST_ADDRESSES), prop::collection::vec(relay, 0..=MOST_RELAYS));
        (any::<([u8; 32], [u8; 8])>(), routes).prop_map(|((endpoint, secret), (addresses, relays))| Ticket {
            endpoint: endpoint.into(),
            secret: secret.into(),
            addresses,
            relays,
        })
    }

    fn encoded(bytes: &[u8]) -> String {
        bech32::encode::<Bech32m>(PREFIX, bytes).unwrap()
    }

    #[test]
    fn through_the_public_relays_it_is_76_characters() {
        let ticket = Ticket { endpoint: B256::ZERO, secret: B64::ZERO, addresses: Vec::new(), relays: Vec::new() };
        assert_eq!(ticket.to_string().len(), 76);
    }

    #[test]
    fn a_newer_version_has_its_own_message() {
        assert!(Ticket::parse(&encoded(&[2; 41])).unwrap_err().to_string().contains("newer rps"));
    }

    proptest! {
        #![proptest_config(crate::rules::seeded())]

        #[test]
        fn it_survives_what_chat_does_to_it(ticket in any_ticket(), place: Index, form in 0usize..7) {
            let word = ticket.to_string();
            assert!(word.starts_with("rps1") && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()));
            let (start, end) = word.split_at(place.index(word.len()));
            let forms = [
                word.to_uppercase(),
                format!("{start}\r\n> {end}"),
                format!("“{word}”."),
                format!("`rps join {word}`"),
                format!("{start}\u{200b}{end} "),
                format!("{word} 14:02"),
                format!("[14:02] Ann: play me! rps join {start}\n{end} see you"),
            ];
            assert!(Ticket::is_meant_by(&forms[form]));
            assert_eq!(Ticket::parse(&forms[form]).unwrap(), ticket);
        }

        #[test]
        fn a_changed_or_shortened_ticket_is_called_damaged(ticket in any_ticket(), place: Index, letter in "[a-z0-9]") {
            let word = ticket.to_string();
            let (start, end) = word.split_at(place.index(word.len()));
            for text in [format!("{start}{letter}{}", &end[1..]), start.to_owned(), format!("{start}{}", &end[1..])] {
                assert!(text == word || Ticket::parse(&text).unwrap_err().to_string().contains("damaged"));
            }
        }

        #[test]
        fn any_bytes_under_a_good_checksum_are_refused_or_mean_themselves(
            routes in prop::collection::vec(prop_oneof![Just(IPV4), Just(IPV6), Just(RELAY), any::<u8>()], 0..60),
            length in 0usize..=40,
        ) {
            let bytes = [&[VERSION][..], &[7; 40][..length.max(if routes.is_empty() { 0 } else { 40 })], &routes].concat();
            if let Ok(ticket) = Ticket::parse(&encoded(&bytes)) {
                assert_eq!(ticket.to_bytes(), bytes);
            }
        }
    }
}
