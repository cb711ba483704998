//! Wall to wall between two people, neither of whom knows the order of either deck. It does no I/O.
//!
//! Every card is turned face up when it is drawn, so the game needs only fair dice. Each player has committed to a chain
//! of hashes, and releases its next *link* whenever an unseen card is needed. The two links together pick the cards.
//! Neither player can foresee the other's link, or change their own.

use alloy::primitives::{Address, B256, hex};
use alloy::signers::local::PrivateKeySigner;
use alloy::sol_types::SolValue;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::{CardTerms, Meeting};
use crate::rules::cards::deal::{Deal, Dice};
use crate::rules::cards::game::CardGame;
use crate::rules::cards::record::Attack;
use crate::rules::signing::{Digest, Signature};

/// The tip, a link for the deal, and one for each of the 33 cards that the deal leaves unseen.
const CHAIN_LENGTH: usize = 35;
const HOST: usize = 0;
const GUEST: usize = 1;

/// One player's links. Each is the SHA-256 of the next that will be released.
pub struct HashChain(Vec<B256>);

impl HashChain {
    pub fn from_seed(seed: B256) -> Self {
        Self(std::iter::successors(Some(seed), |link| Some(sha256(link.as_slice()))).take(CHAIN_LENGTH).collect())
    }

    /// What the player commits to. It is their random value in the meeting.
    pub fn tip(&self) -> B256 {
        self.0[CHAIN_LENGTH - 1]
    }

    fn after(&self, link: B256) -> Option<B256> {
        self.0.windows(2).find(|pair| pair[1] == link).map(|pair| pair[0])
    }
}

fn sha256(bytes: &[u8]) -> B256 {
    B256::from_slice(&Sha256::digest(bytes))
}

/// One player's message. Its signature covers the terms and every earlier step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct CardStep {
    /// The place that is attacked, counted from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<B256>,
    #[serde(flatten)]
    pub signature: Signature,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// This seat signs the terms and both tips. No link goes out before both have.
    Agree(usize),
    /// This seat releases its link for the deal.
    Deal(usize),
    Attack,
    /// The attacker has chosen this place and released a link, and the defender's link is due.
    Draw(usize),
}

/// What a step has brought about.
#[derive(Debug, Clone)]
pub enum CardEvent {
    Dealt,
    Attacked { attack: Attack, before: Box<CardGame> },
}

/// The game as both players, and anyone with its record, see it.
pub struct SignedCardGame {
    penalties: u8,
    keys: [Address; 2],
    /// Of the terms and every step so far.
    hash: B256,
    /// Each player's latest link.
    links: [B256; 2],
    stage: Stage,
    /// `None` until the deal. The order of its unseen cards means nothing, since each draw shuffles them afresh.
    pub game: Option<CardGame>,
    pub steps: Vec<CardStep>,
}

impl SignedCardGame {
    pub fn new(terms: CardTerms, meeting: &Meeting) -> Self {
        Self {
            penalties: terms.penalties,
            keys: meeting.keys(),
            hash: terms.hash(meeting),
            links: meeting.values,
            stage: Stage::Agree(HOST),
            game: None,
            steps: Vec::new(),
        }
    }

    /// The seat whose step is next. `None` once the game has ended.
    pub fn seat_to_move(&self) -> Option<usize> {
        let game = self.game.filter(|game| game.end.is_none());
        match self.stage {
            Stage::Agree(seat) | Stage::Deal(seat) => Some(seat),
            Stage::Attack => game.map(|game| game.attacker),
            Stage::Draw(_) => game.map(|game| 1 - game.attacker),
        }
    }

    /// The game, if the next step must choose a place.
    pub fn awaiting_attack(&self) -> Option<&CardGame> {
        self.game.as_ref().filter(|_| self.stage == Stage::Attack)
    }

    fn needs_link(&self, place: Option<u8>) -> bool {
        match self.stage {
            Stage::Agree(_) => false,
            Stage::Deal(_) | Stage::Draw(_) => true,
            Stage::Attack => self.game.zip(place).is_some_and(|(game, place)| game.draws_unseen(place.into())),
        }
    }

    fn digest(&self, place: Option<u8>, link: Option<B256>) -> Digest {
        let fields = (self.hash, u32::from(place.unwrap_or(u8::MAX)), link.unwrap_or_default());
        Digest::tagged("rps cards step/1", &fields.abi_encode())
    }

    /// The next step of the player who is to move. An attacker's link goes out only together with their choice.
    pub fn sign(&self, place: Option<u8>, chain: &HashChain, key: &PrivateKeySigner) -> CardStep {
        let seat = self.seat_to_move().unwrap_or(HOST);
        let link = chain.after(self.links[seat]).filter(|_| self.needs_link(place));
        self.sign_with_link(place, link, key)
    }

    pub(super) fn sign_with_link(&self, place: Option<u8>, link: Option<B256>, key: &PrivateKeySigner) -> CardStep {
        CardStep { place, link, signature: self.digest(place, link).sign(key) }
    }

    /// Checks the next step and plays it. An error says which rule the step breaks, and changes nothing.
    pub fn apply(&mut self, step: CardStep) -> Result<Option<CardEvent>, &'static str> {
        let seat = self.seat_to_move().ok_or("the game had ended")?;
        self.judge(seat, step)?;
        self.hash = self.digest(step.place, step.link).hash();
        self.links[seat] = step.link.unwrap_or(self.links[seat]);
        self.steps.push(step);

        let place = usize::from(step.place.unwrap_or(0));
        let (stage, event) = match self.stage {
            Stage::Agree(HOST) => (Stage::Agree(GUEST), None),
            Stage::Agree(_) => (Stage::Deal(HOST), None),
            Stage::Deal(HOST) => (Stage::Deal(GUEST), None),
            Stage::Deal(_) => {
                self.game = Some(CardGame::new(&Deal::roll(&mut self.dice()), self.penalties));
                (Stage::Attack, Some(CardEvent::Dealt))
            }
            Stage::Attack if step.link.is_some() => (Stage::Draw(place), None),
            Stage::Attack | Stage::Draw(_) => (Stage::Attack, self.attack(place)),
        };
        self.stage = stage;
        Ok(event)
    }

    fn judge(&self, seat: usize, CardStep { place, link, signature }: CardStep) -> Result<(), &'static str> {
        if !self.digest(place, link).is_signed_by(self.keys[seat], signature) {
            return Err("its signature is not for this point of this game");
        }
        let is_legal = match (self.awaiting_attack(), place) {
            (Some(game), Some(place)) => game.targets().get(usize::from(place)).is_some_and(Option::is_some),
            (None, None) => true,
            _ => false,
        };
        if !is_legal {
            return Err("it attacks where no card stands, or at the wrong time");
        }
        if link.is_some() != self.needs_link(place) {
            return Err("its link is missing, or comes too early");
        }
        if link.is_some_and(|link| sha256(link.as_slice()) != self.links[seat]) {
            return Err("its link is not the next of its player's chain");
        }
        Ok(())
    }

    fn dice(&self) -> Dice {
        Dice::new(&hex::encode_upper(sha256(&self.links.concat())), "", self.penalties)
    }

    fn attack(&mut self, place: usize) -> Option<CardEvent> {
        let mut dice = self.dice();
        let game = self.game.as_mut()?;
        let place = if let Stage::Draw(chosen) = self.stage { chosen } else { place };
        let before = Box::new(*game);
        game.reshuffle(&mut dice);
        Some(CardEvent::Attacked { attack: Attack::make(game, place)?, before })
    }
}
