//! Who a player is: the name that they give, and the lasting key that tells two people of one name apart.

use alloy::primitives::Address;
use alloy::signers::local::PrivateKeySigner;
use serde::{Deserialize, Serialize};

pub use crate::rules::name::Name;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Person {
    pub name: Name,
    /// The address of the identity key.
    pub key: Address,
}

/// This process's own player. The identity key holds no money.
#[derive(Clone)]
pub struct Identity {
    pub name: Name,
    pub key: PrivateKeySigner,
}

impl Identity {
    pub fn person(&self) -> Person {
        Person { name: self.name.clone(), key: self.key.address() }
    }
}
