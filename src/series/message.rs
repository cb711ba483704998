//! The protocol `rps/series/1`: what two players say to each other.

use serde::{Deserialize, Serialize};

use super::turn::{Reveal, Signature, Turn};

/// The protocol's name and version.
pub const ALPN: &[u8] = b"rps/series/1";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Message {
    Hello(Signature),
    Turn(Turn),
    Reveal(Reveal),
    Concede(Signature),
}
