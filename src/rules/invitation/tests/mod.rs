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
