//! The first words on a connection: a guest proves that they have the ticket, and each side proves its identity key.

use alloy::primitives::{B64, B256};
use alloy::sol_types::SolValue;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::rules::error::Problem;
use crate::rules::invitation::{Identity, Person};
use crate::rules::signing::{Digest, Signature};

/// The protocol's revision. A greeting that names none is of the first.
pub const REVISION: u32 = 2;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Greeting {
    Hello {
        secret: B64,
        /// This endpoint has been welcomed before, and goes on with that conversation.
        resumes: bool,
        player: KeyProof,
        #[serde(default)]
        revision: u32,
        /// What proves the guest's seat.
        #[serde(default)]
        seat: Option<B256>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        browser: bool,
    },
    Welcome {
        player: KeyProof,
        #[serde(default)]
        revision: u32,
    },
    Refused {
        reason: Rejection,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rejection {
    Secret,
    Full,
    Started,
    Replaced,
    /// The host no longer has the conversation that the guest resumes, so the guest is to begin another.
    Forgotten,
    /// These games cannot be played safely with the guest's revision.
    Upgrade,
    #[serde(other)]
    Malformed,
}

/// A player's name and key, signed for one side of one connection.
#[derive(Serialize, Deserialize)]
pub struct KeyProof {
    #[serde(flatten)]
    person: Person,
    #[serde(flatten)]
    signature: Signature,
}

impl KeyProof {
    /// `endpoints` has the signer's first.
    pub fn digest(person: &Person, [signers, others]: [B256; 2]) -> Digest {
        Digest::tagged("rps hello/1", &(signers, others, person.name.as_str()).abi_encode_params())
    }

    pub fn of(identity: &Identity, endpoints: [B256; 2]) -> Self {
        let person = identity.person();
        Self { signature: Self::digest(&person, endpoints).sign(&identity.key), person }
    }

    pub fn checked(self, endpoints: [B256; 2]) -> Option<Person> {
        let is_signed = Self::digest(&self.person, endpoints).is_signed_by(self.person.key, self.signature);
        (is_signed && self.person.name.is_visible()).then_some(self.person)
    }
}

impl Rejection {
    pub fn explain(self) -> Error {
        const NEW_TICKET: &str = "ask the host for a new ticket";
        let (cause, hint) = match self {
            Self::Secret => ("the host does not know this ticket", NEW_TICKET),
            Self::Full => ("the table is full: everyone whom this ticket admits has come", NEW_TICKET),
            Self::Started => ("the games have started, so no more players can join", NEW_TICKET),
            Self::Replaced => ("you have joined again from another window", "play on there"),
            Self::Upgrade => ("this rps is too old for the host's games", "upgrade rps"),
            Self::Forgotten | Self::Malformed => {
                ("the host's rps and this one do not understand each other", NEW_TICKET)
            }
        };
        Error::of(Problem::Rejected(self), cause).with_hint(hint)
    }
}
