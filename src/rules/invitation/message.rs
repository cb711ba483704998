//! The protocol `rps/invite/1`: what a host and a guest say to each other once the guest is admitted.

use alloy::primitives::{Address, B256, U64, U256};
use serde::{Deserialize, Serialize};

use super::Proposal;
use super::cards::CardStep;
use crate::rules::knock_out::Event;
use crate::rules::series::state::AgreedOffer;
use crate::rules::series::turn::{Reveal, Signature, Turn};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Message {
    /// The host's first message.
    Terms(Proposal),
    /// The sender wants the next game, and gives their random value for it.
    Ready {
        value: B256,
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
    /// The sender will stake from this wallet. A guest who `is_short` asks for a gift first.
    Wallet {
        address: Address,
        is_short: bool,
    },
    /// The host has seen a transfer of this sum to the guest mined. The guest checks that on the chain.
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
    /// The answer. `player` is `None` for someone who was too late. `is_back` holds for one who had entered before.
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
