//! Who this home's player is to invited friends, and whom they have met.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use alloy::primitives::{Address, B256};
use alloy::signers::local::PrivateKeySigner;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::wallet;
use crate::system::files;
use crate::{Error, Result};

const VERSION: u64 = 1;
/// Further names are not remembered, so that the file stays small.
const MOST_KNOWN: usize = 2000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Profile {
    version: u64,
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

impl Profile {
    /// Applies a change to the file as it is now, and makes the file if there is none. Gives the result.
    pub fn change(path: &Path, change: impl FnOnce(&mut Self)) -> Result<Self> {
        let lock_file = files::open_private(&path.with_extension("lock"))?;
        lock_file.lock().map_err(Error::file("lock", path))?;
        let mut profile = if path.exists() { Self::read(path)? } else { Self::fresh()? };
        let before = json!(profile);
        change(&mut profile);
        if json!(profile) != before || !path.exists() {
            files::replace(path, &format!("{:#}\n", json!(profile)))?;
        }
        Ok(profile)
    }

    fn fresh() -> Result<Self> {
        let key = wallet::random_key()?.to_bytes();
        Ok(Self {
            version: VERSION,
            key,
            name: None,
            known: BTreeMap::new(),
            own_names: BTreeSet::new(),
            has_seen_card_rules: false,
        })
    }

    pub fn read(path: &Path) -> Result<Self> {
        let file: Value = serde_json::from_str(&files::read_text(path)?).unwrap_or_default();
        if file["version"].as_u64().is_some_and(|version| version > VERSION) {
            return Err(Error::file("read", path)("it is from a newer rps").with_hint("upgrade rps"));
        }
        let profile = serde_json::from_value::<Self>(file).ok().filter(|profile| profile.key().is_ok());
        profile.ok_or_else(|| {
            Error::file("read", path)("it is damaged").with_hint("mend it, or move it aside to get a new identity")
        })
    }

    pub fn key(&self) -> Result<PrivateKeySigner> {
        PrivateKeySigner::from_bytes(&self.key).map_err(Error::failed)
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
