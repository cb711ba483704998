//! The protocol `rps/invite/1`: what a host and a guest say to each other once the guest is admitted.

use alloy::primitives::{Address, B256, U64, U256};
use serde::{Deserialize, Serialize};

use super::cards::CardStep;
use super::{Person, Proposal};
use crate::rules::knock_out::Event;
use crate::rules::series::state::AgreedOffer;
use crate::rules::series::turn::{Reveal, Signature, Turn};
use crate::rules::signing::Digest;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Message {
    /// The host's first message.
    Terms(Proposal),
    Resume(Resume),
    /// The sender wants the next game, and gives their random value for it.
    Ready {
        value: B256,
    },
    /// Why a guest is leaving with no game. The host answers with a goodbye, once no gift of theirs is on its way.
    Leaving {
        reason: Excuse,
    },

    // A series
    /// The guest has chosen a move, and holds it until the host's commitment comes.
    Chosen,
    Turn(Turn),
    Reveal(Reveal),
    Concede(Signature),

    // Wall to wall
    Step(CardStep),

    // A series for a stake
    Wallet(Wallet),
    /// The host has seen a transfer of this sum to the guest mined. The guest looks for it on the chain.
    Gift {
        amount: U256,
    },
    /// The host has sent this offer.
    Offer(AgreedOffer),

    // A knock-out
    /// The player accepts the terms, and gives their share in the draw.
    Enter {
        value: B256,
        wants_record: bool,
    },
    /// Someone has a seat in the lobby. `number` stands for that seat until the draw.
    Arrived {
        number: u64,
        #[serde(flatten)]
        person: Person,
    },
    Departed {
        number: u64,
    },
    /// The player's number in the draw, or `None` for someone who has no seat.
    Seated {
        player: Option<usize>,
        is_back: bool,
    },
    Event(Event),
    /// The player's next series begins, or goes on if they have come back.
    Start {
        game: usize,
        #[serde(flatten)]
        seating: Seating,
    },
    /// A message of that game, on its way to or from the organiser.
    Play {
        game: usize,
        message: Box<Message>,
    },
    /// The player's signed word that this series on the chain is their game's.
    Staked {
        series: U64,
        #[serde(flatten)]
        signature: Signature,
    },
    /// A running series' score, the host's wins first.
    Score {
        score: [u8; 2],
    },

    /// A message of a newer rps, which is ignored.
    #[serde(other)]
    Unknown,
}

/// What a player has saved. Each sends this before anything else in a conversation, apart from the terms.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resume {
    /// The value of the sender's `ready`, if they have sent one and have not seen that game begin.
    pub ready: Option<B256>,
    /// The latest game with no stake that the sender has begun.
    pub game: Option<SavedGame>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedGame {
    /// The host's first.
    pub values: [B256; 2],
    pub is_over: bool,
    /// How many signed messages come before `steps`.
    pub skipped: usize,
    /// The last signed messages of both players.
    pub steps: Vec<Message>,
}

/// It has no words of the guest's own, which could give a path or a URL away.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Excuse {
    Quit,
    Declined,
    /// Their command line was wrong.
    Mistake,
    /// They cannot reach the chain.
    NoChain,
    #[serde(other)]
    Other,
}

/// The sender will stake from this wallet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wallet {
    pub address: Address,
    /// The guest asks for a gift first.
    pub is_short: bool,
    /// How much, at the guest's own prices.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lacks: Option<U256>,
    /// In a knock-out, the wallet's signature of its `claim`. A player could otherwise name their opponent's wallet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Signature>,
}

impl Wallet {
    pub fn funded(address: Address) -> Self {
        Self { address, is_short: false, lacks: None, proof: None }
    }

    /// That the signer is the wallet of the player who has this identity key.
    pub fn claim(identity: Address) -> Digest {
        Digest::tagged("rps wallet/1", identity.into_word().as_slice())
    }
}

/// What a player needs to take their place in one game of a knock-out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seating {
    /// With a stake, the contract's table at which the host is to offer.
    pub table: u32,
    /// With a stake, the offer that the host has named already.
    pub series: Option<U64>,
    /// With no stake, the last turns so far.
    pub turns: Vec<Turn>,
}

/// A rule that the other player has broken. It completes the sentence "Ben ...".
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Foul(pub String);

impl Foul {
    pub fn out_of_place() -> Self {
        Self("sent a message that does not belong at this point".into())
    }
}
