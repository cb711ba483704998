//! What a machine saves: named lists of JSON items. A game's cost does not grow with the games before it, since a save adds
//! or replaces one item.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Save {
    Put { list: String, place: usize, item: String },
    Clear { list: String },
}

/// All that earlier processes have saved.
#[derive(Debug, Clone, Default)]
pub struct Saved(BTreeMap<String, BTreeMap<usize, String>>);

impl Save {
    pub fn put(list: &str, place: usize, item: &impl Serialize) -> Self {
        Self::Put { list: list.into(), place, item: serde_json::json!(item).to_string() }
    }

    pub fn clear(list: &str) -> Self {
        Self::Clear { list: list.into() }
    }
}

impl FromIterator<Save> for Saved {
    fn from_iter<I: IntoIterator<Item = Save>>(saves: I) -> Self {
        let mut saved = Self::default();
        saves.into_iter().for_each(|save| saved.apply(save));
        saved
    }
}

impl Saved {
    pub fn apply(&mut self, save: Save) {
        match save {
            Save::Put { list, place, item } => _ = self.0.entry(list).or_default().insert(place, item),
            Save::Clear { list } => _ = self.0.remove(&list),
        }
    }

    pub fn list<T: DeserializeOwned>(&self, list: &str) -> Result<Vec<T>> {
        let items = self.0.get(list).into_iter().flat_map(BTreeMap::values);
        items.map(|item| serde_json::from_str(item).map_err(|_| Self::damaged())).collect()
    }

    /// For a list that has one item at most.
    pub fn one<T: DeserializeOwned>(&self, list: &str) -> Result<Option<T>> {
        Ok(self.list(list)?.pop())
    }

    pub fn damaged() -> Error {
        Error::failed("what the journal has saved of this invitation is damaged").with_hint("use a new ticket")
    }
}
