//! Who a player is: the name that they give, and the lasting key that tells two people of one name apart.

use std::fmt;

use alloy::primitives::Address;
use alloy::signers::local::PrivateKeySigner;
use serde::{Deserialize, Serialize};

use crate::util::text::{printable, trim_pasted};
use crate::{Error, Result};

const LONGEST_NAME: usize = 24;

/// It is safe to print: no name can hold a character that a terminal acts on.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

impl Name {
    pub fn typed(text: &str) -> Result<Self> {
        Self::try_from(trim_pasted(text).to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Name {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        if !(1..=LONGEST_NAME).contains(&text.chars().count()) || text.trim() != text {
            return Err(Error::usage(format!("a name has 1 to {LONGEST_NAME} characters")));
        }
        if printable(&text) != text {
            return Err(Error::usage("a name cannot hold control characters"));
        }
        Ok(Self(text))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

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
