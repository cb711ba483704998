//! The rules of the games with no chain, with both players in one process.

mod cards;
mod series;
mod vectors;

use alloy::primitives::B256;
use alloy::signers::local::PrivateKeySigner;

use super::{Identity, Meeting, Name};

fn identity(number: u8) -> Identity {
    let key = PrivateKeySigner::from_bytes(&B256::with_last_byte(number + 1)).unwrap();
    Identity { name: Name::typed(&format!("Player {number}")).unwrap(), key }
}

fn meeting_of(players: &[Identity; 2], values: [B256; 2]) -> Meeting {
    Meeting { players: players.each_ref().map(Identity::person), values }
}

#[test]
fn a_name_is_short_and_holds_nothing_that_a_terminal_acts_on() {
    for name in ["Ann", "李明", "O'Brien, Jr.", "=1+1", &"é".repeat(24)] {
        assert_eq!(Name::typed(name).unwrap().as_str(), name);
    }
    for name in ["", " Ann", "A\u{1b}[2Jnn", "A\nnn", "A\u{202e}nn", "A\u{9b}nn", &"a".repeat(25)] {
        assert!(serde_json::from_value::<Name>(name.into()).is_err(), "{name:?}");
    }
}
