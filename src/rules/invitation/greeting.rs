//! The first words on a connection: a guest proves that they have the ticket, and each side proves its identity key.

use alloy::primitives::{B64, B256};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::rules::invitation::{Identity, Person};
use crate::rules::signing::{Digest, Signature};
use alloy::sol_types::SolValue;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Greeting {
    /// `resumes` holds if this endpoint has been welcomed before.
    Hello {
        secret: B64,
        resumes: bool,
        player: KeyProof,
    },
    Welcome {
        player: KeyProof,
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
        Self::digest(&self.person, endpoints).is_signed_by(self.person.key, self.signature).then_some(self.person)
    }
}

impl Rejection {
    pub fn explain(self) -> Error {
        Error::failed(match self {
            Self::Secret => "the host does not know this ticket",
            Self::Full => "the table is full: everyone whom this ticket admits has come",
            Self::Started => "the games have started, so no more players can join",
            Self::Replaced => "you have joined again from another window",
            Self::Malformed => "the host's rps and this one do not understand each other",
        })
        .with_hint("ask the host for a new ticket")
    }
}
