//! Who this home's player is to invited friends, and whom they have met.

use std::collections::{BTreeMap, BTreeSet};

use alloy::primitives::{Address, B256};
use alloy::signers::local::PrivateKeySigner;
use serde::{Deserialize, Serialize};

use super::versioned::Versioned;
use super::wallet;
use crate::{Error, Result};

/// Further names are not remembered, so that the file stays small.
const MOST_KNOWN: usize = 2000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Profile {
    /// The identity key. It holds no money, and so has no password.
    key: B256,
    pub name: Option<String>,
    /// The identity that each name first came with. The names are in lower case.
    #[serde(default)]
    known: BTreeMap<String, Address>,
    /// The names, in lower case, that this home's own player has gone by.
    #[serde(default)]
    own_names: BTreeSet<String>,
    #[serde(default)]
    pub has_seen_card_rules: bool,
}

impl Versioned for Profile {
    const IF_DAMAGED: &str = "mend it, or move it aside to get a new identity";
}

impl Profile {
    /// With a new identity key.
    pub fn fresh() -> Result<Self> {
        let key = wallet::random_key()?.to_bytes();
        Ok(Self { key, name: None, known: BTreeMap::new(), own_names: BTreeSet::new(), has_seen_card_rules: false })
    }

    pub fn key(&self) -> Result<PrivateKeySigner> {
        PrivateKeySigner::from_bytes(&self.key)
            .map_err(|_| Error::failed("the profile's key is damaged").with_hint(Self::IF_DAMAGED))
    }

    /// Gives whether the name is new.
    pub fn remember(&mut self, name: &str, key: Address) -> bool {
        let is_new = !self.known.contains_key(&name.to_lowercase());
        if is_new && self.known.len() < MOST_KNOWN {
            self.known.insert(name.to_lowercase(), key);
        }
        is_new
    }

    pub fn remember_own_name(&mut self, name: &str) {
        if self.own_names.len() < MOST_KNOWN {
            self.own_names.insert(name.to_lowercase());
        }
    }

    /// The keys that this name has come with here: that of someone who was met, and this home's own.
    pub fn keys_named(&self, name: &str) -> Vec<Address> {
        let name = name.to_lowercase();
        let is_own = self.own_names.contains(&name) || self.name.as_ref().is_some_and(|own| own.to_lowercase() == name);
        let own_key = self.key().ok().filter(|_| is_own).map(|key| key.address());
        self.known.get(&name).copied().into_iter().chain(own_key).collect()
    }

    pub fn knows_as_someone_else(&self, name: &str, key: Address) -> bool {
        self.known.get(&name.to_lowercase()).is_some_and(|known| *known != key)
    }
}
