//! What passes between a machine and the network.
//!
//! A *conversation* with a peer delivers every message once and in order, across broken connections, for as long as both
//! processes live. A peer that restarts begins a new one.

use std::net::SocketAddr;

use alloy::primitives::B256;

use crate::rules::invitation::greeting::Rejection;
use crate::rules::invitation::{Message, Person};

/// One conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PeerId(pub u64);

/// Whoever is at the far end. They have proved their identity key, and a guest has proved that it has the ticket.
#[derive(Debug, Clone)]
pub struct Visitor {
    pub person: Person,
    /// The secret that a guest made on joining, and saved for this ticket.
    pub seat: Option<B256>,
    /// They know the messages that the protocol's second revision added.
    pub is_current: bool,
    /// They say that they are a page, which falls silent whenever its phone is locked.
    pub is_browser: bool,
    /// `None` through a relay.
    pub address: Option<SocketAddr>,
}

impl Visitor {
    /// A terminal of this release, with no seat and no known address.
    pub fn new(person: Person) -> Self {
        Self { person, seat: None, is_current: true, is_browser: false, address: None }
    }
}

#[derive(Debug, Clone)]
pub enum FromPeer {
    /// A host answers with `Admit` or `Refuse`.
    Arrived(Visitor),
    Message(Message),
    /// The connection has broken. The conversation goes on if it is made again.
    Down,
    Up,
    Ended(Hangup),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hangup {
    /// The peer said goodbye.
    Left,
    /// The peer sent something that is not a message, or skipped a number.
    Malformed,
    /// This player's seat has gone to another process of theirs.
    Replaced,
}

/// All but `Admit` and `Message` end the conversation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ToPeer {
    Admit,
    Refuse(Rejection),
    Message(Message),
    Goodbye,
    /// The peer's seat has gone to a newer conversation.
    Replace,
    /// The peer has been away too long. If it comes back, it must begin a new conversation.
    Forget,
}
