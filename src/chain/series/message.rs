//! The protocol `rps/series/1`: what two players say to each other.

use serde::{Deserialize, Serialize};

use crate::net::Protocol;
use crate::rules::series::turn::{Reveal, Signature, Turn};

pub const PROTOCOL: Protocol = Protocol { name: b"rps/series/1", longest_message: 1024 };

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum SeriesMessage {
    Hello(Signature),
    Turn(Turn),
    Reveal(Reveal),
    Concede(Signature),
}
