//! Both shuffles and the lot, derived from the computer's seed and the player's text. The method is part of the
//! record format, so it uses no library's shuffle.

use alloy::primitives::hex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::queue::Rank;
use crate::rules::duel::{Hash, hmac};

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

/// Numbers that follow from a seed and a text.
pub struct Dice(Box<dyn Iterator<Item = u8>>);

impl Dice {
    pub fn new(seed: &str, text: &str, penalty_limit: u8) -> Self {
        let seed = seed.to_owned();
        let text = text.to_owned();
        let block =
            move |number: u64| hmac(Hash::Sha256, &seed, &format!("wall-to-wall/1/{penalty_limit}/{number}/{text}"));
        Self(Box::new((0..).flat_map(block)))
    }

    fn below(&mut self, n: usize) -> usize {
        // Skipping the bytes past the last whole multiple keeps every number equally likely.
        self.0.by_ref().map(usize::from).find(|byte| *byte < 256 - 256 % n).expect("the stream has no end") % n
    }

    pub fn shuffle(&mut self, cards: &mut [Rank]) {
        for place in (1..cards.len()).rev() {
            cards.swap(place, self.below(place + 1));
        }
    }
}

impl Deal {
    pub fn derive(seed: &str, text: &str, penalty_limit: u8) -> Self {
        Self::roll(&mut Dice::new(seed, text, penalty_limit))
    }

    pub fn roll(dice: &mut Dice) -> Self {
        let decks = [(); 2].map(|()| {
            let mut deck = std::array::from_fn(|place| (place / 4) as Rank);
            dice.shuffle(&mut deck);
            deck
        });
        Self { decks, first_attacker: dice.below(2) }
    }
}
