//! The seats of a knock-out before its draw. Nothing here is saved, since a player enters again in each conversation.

use alloy::primitives::B256;
use serde::{Deserialize, Serialize};

use super::Entry;
use crate::rules::machine::{PeerId, Visitor};

#[derive(Clone, Serialize, Deserialize)]
pub struct Seat {
    pub entry: Entry,
    /// What proves the seat. A client of the protocol's first revision has none.
    pub secret: Option<B256>,
}

impl Seat {
    /// The identity key is never enough for a seat that has a secret, since the machines of a lab may all have that key.
    pub fn belongs_to(&self, visitor: &Visitor, is_in_use: bool) -> bool {
        let is_proved = self.secret == visitor.seat && (self.secret.is_some() || !is_in_use);
        is_proved && self.entry.person.key == visitor.person.key
    }
}

/// In the order of arrival. A seat is known by the conversation that holds it.
#[derive(Default)]
pub struct Lobby(pub Vec<(PeerId, Seat)>);

impl Lobby {
    /// Gives false if that conversation had no seat.
    pub fn free(&mut self, holder: PeerId) -> bool {
        self.0.extract_if(.., |(id, _)| *id == holder).count() > 0
    }
}
