//! Both shuffles and the lot, derived from the computer's seed and the player's text. The method is part of the
//! record format, so it uses no library's shuffle.

use alloy::primitives::hex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::queue::Rank;
use crate::offline::duel::proof::{Hash, hmac};

pub const DECK: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Deal {
    /// Each player's deck, with its front card first.
    pub decks: [[Rank; DECK]; 2],
    pub first_attacker: usize,
}

pub fn sha256(text: &str) -> String {
    hex::encode_upper(Sha256::digest(text))
}

impl Deal {
    pub fn derive(seed: &str, text: &str, penalty_limit: u8) -> Self {
        let mut bytes = (0u64..)
            .flat_map(|block| hmac(Hash::Sha256, seed, &format!("wall-to-wall/1/{penalty_limit}/{block}/{text}")));
        // Skipping the bytes past the last whole multiple keeps every number equally likely.
        let mut below = |n: usize| {
            bytes.by_ref().map(usize::from).find(|byte| *byte < 256 - 256 % n).expect("the stream has no end") % n
        };
        let decks = [(); 2].map(|()| {
            let mut deck = std::array::from_fn(|place| (place / 4) as Rank);
            for place in (1..DECK).rev() {
                deck.swap(place, below(place + 1));
            }
            deck
        });
        Self { decks, first_attacker: below(2) }
    }
}
