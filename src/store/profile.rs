//! Who this home's player is to invited friends, and whom they have met.

use std::collections::{BTreeMap, BTreeSet};

use alloy::primitives::{Address, B256};
use alloy::signers::local::PrivateKeySigner;
use serde::{Deserialize, Serialize};

use super::versioned::Versioned;
use super::wallet;
use crate::rules::name::look_alike;
use crate::{Error, Result};

/// Further names are not remembered, so that the file stays small.
const MOST_KNOWN: usize = 2000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Profile {
    /// The identity key. It holds no money, and so has no password.
    key: B256,
    pub name: Option<String>,
    /// The identity that each name first came with.
    #[serde(default)]
    known: BTreeMap<String, Address>,
    /// The names that this home's own player has gone by.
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

    pub fn remember(&mut self, name: &str, key: Address) {
        if self.known_keys(name).is_empty() && self.known.len() < MOST_KNOWN {
            self.known.insert(name.into(), key);
        }
    }

    fn known_keys(&self, name: &str) -> Vec<Address> {
        self.known.iter().filter(|(known, _)| look_alike(known, name)).map(|(_, key)| *key).collect()
    }

    pub fn remember_own_name(&mut self, name: &str) {
        if self.own_names.len() < MOST_KNOWN {
            self.own_names.insert(name.into());
        }
    }

    /// The keys that this name has come with here: that of someone who was met, and this home's own.
    pub fn keys_named(&self, name: &str) -> Vec<Address> {
        let is_own = self.own_names.iter().chain(&self.name).any(|own| look_alike(own, name));
        let own_key = self.key().ok().filter(|_| is_own).map(|key| key.address());
        self.known_keys(name).into_iter().chain(own_key).collect()
    }

    pub fn knows_as_someone_else(&self, name: &str, key: Address) -> bool {
        let keys = self.known_keys(name);
        !keys.is_empty() && !keys.contains(&key)
    }
}
