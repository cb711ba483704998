//! A card game against the computer as a file. Its seed gives the deal, so anyone can replay it.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::deal::{Deal, sha256};
use super::game::{CardGame, Clash, Rank};
use crate::rules::text::json_file;
use crate::{Error, Result};

const VERSION: u64 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SoloCardRecord {
    version: u64,
    pub players: [String; 2],
    pub penalties: u8,
    /// SHA-256 of the seed's text, shown before the player adds theirs.
    pub commitment: String,
    pub seed: String,
    pub text: String,
    pub deal: Deal,
    pub attacks: Vec<Attack>,
    pub result: GameResult,
    /// SHA-256 of the game's inputs and choices. It catches a change that still leaves a legal game.
    pub digest: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attack {
    /// 0 or 1.
    pub player: usize,
    pub card: Rank,
    /// The place in the wall, counted from 0.
    pub place: usize,
    pub target: Rank,
    pub outcome: Clash,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GameResult {
    Unfinished,
    FirstWins,
    SecondWins,
    Draw,
}

impl GameResult {
    fn of(game: &CardGame) -> Self {
        match game.end.map(|end| end.winner()) {
            None => Self::Unfinished,
            Some(None) => Self::Draw,
            Some(Some(0)) => Self::FirstWins,
            Some(Some(_)) => Self::SecondWins,
        }
    }
}

impl Attack {
    /// `None` if the attack is not legal.
    pub fn make(game: &mut CardGame, place: usize) -> Option<Self> {
        let player = game.attacker;
        let card = game.hand;
        let target = (*game.targets().get(place)?)?;
        Some(Self { player, card, place, target, outcome: game.attack(place)? })
    }
}

impl SoloCardRecord {
    pub fn begin(players: [String; 2], penalties: u8, seed: String, text: String) -> Self {
        let commitment = sha256(&seed);
        let deal = Deal::derive(&seed, &text, penalties);
        Self {
            version: VERSION,
            players,
            penalties,
            commitment,
            seed,
            text,
            deal,
            attacks: Vec::new(),
            result: GameResult::Unfinished,
            digest: String::new(),
        }
    }

    pub fn finish(&mut self, game: &CardGame) {
        self.result = GameResult::of(game);
        self.digest = self.expected_digest();
    }

    fn expected_digest(&self) -> String {
        let places: Vec<usize> = self.attacks.iter().map(|attack| attack.place).collect();
        sha256(&json!([self.version, self.players, self.penalties, self.seed, self.text, places]).to_string())
    }

    pub fn to_text(&self) -> String {
        json_file(self, VERSION)
    }

    /// Replays the game. An error names the first thing that does not follow from what comes before it.
    pub fn verify(&self) -> Result<()> {
        let altered = |what: String| Err(Error::failed(format!("the record was altered: {what}")));
        if sha256(&self.seed) != self.commitment {
            return altered("the seed does not match the commitment".into());
        }
        if Deal::derive(&self.seed, &self.text, self.penalties) != self.deal {
            return altered("the deal does not follow from the seed, the player's text and the penalty limit".into());
        }
        let mut game = CardGame::new(&self.deal, self.penalties);
        for (recorded, number) in self.attacks.iter().zip(1..) {
            match Attack::make(&mut game, recorded.place) {
                None => return altered(format!("attack {number} is not a legal move")),
                Some(replayed) if replayed != *recorded => {
                    return altered(format!("attack {number} replays as {}", json!(replayed)));
                }
                Some(_) => {}
            }
        }
        if GameResult::of(&game) != self.result {
            return altered(format!(
                "the result is {}, but the attacks lead to {}",
                json!(self.result),
                json!(GameResult::of(&game))
            ));
        }
        if self.expected_digest() != self.digest {
            return altered(
                "the digest does not match: it, the players or a choice between equal cards was changed".into(),
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::mangling_for_tests::mangled;

    const RECORD: &str = include_str!("../../../tests/fixtures/v1/game.json");

    proptest::proptest! {
        #![proptest_config(crate::rules::seeded())]

        #[test]
        fn a_changed_record_is_refused_in_plain_text_or_has_the_same_digest(file in mangled(serde_json::from_str(RECORD).unwrap())) {
            let verified = serde_json::from_slice::<SoloCardRecord>(&file).map_err(Error::failed).and_then(|record| record.verify().map(|()| record));
            match verified {
                Ok(record) => assert_eq!(record.digest, serde_json::from_str::<SoloCardRecord>(RECORD).unwrap().digest),
                Err(error) => assert!(!error.to_string().contains(char::is_control)),
            }
        }
    }
}
