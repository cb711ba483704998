//! The saved networks and selection.

use std::collections::BTreeMap;
use std::path::Path;

use alloy::primitives::Address;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::rules::error::Remedy;
use crate::rules::text::typed;
use crate::system::files;
use crate::{Error, Result};

/// The first takes a version 1 file to version 2, and so on. The file itself changes only when a setting does.
const MIGRATIONS: [fn(&mut Value); 1] = [add_lists_to_networks];
const VERSION: u64 = MIGRATIONS.len() as u64 + 1;

fn add_lists_to_networks(settings: &mut Value) {
    let networks = settings.get_mut("networks").and_then(Value::as_object_mut);
    for network in networks.into_iter().flat_map(|networks| networks.values_mut()).filter_map(Value::as_object_mut) {
        network.insert("backup_urls".into(), json!([]));
        network.insert("contracts".into(), json!([]));
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    version: u64,
    /// The selected network's name.
    pub network: Option<String>,
    /// The default wallet's name.
    pub account: Option<String>,
    #[serde(default)]
    pub networks: BTreeMap<String, SavedNetwork>,
    #[serde(default)]
    pub contacts: BTreeMap<String, Address>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedNetwork {
    pub rpc_url: String,
    pub backup_urls: Vec<String>,
    pub chain_id: u64,
    /// The selected contract.
    pub contract: Option<Address>,
    /// Every contract that was ever deployed or selected here, oldest first.
    pub contracts: Vec<Address>,
    pub confirmations: Option<u64>,
    pub explorer: Option<String>,
}

impl Settings {
    /// A missing file means that nothing is configured.
    pub fn load(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        let damaged = |why: String| {
            Error::file("read", path)(format!("the settings are damaged: {why}"))
                .with_hint("mend the file, or move it aside; it was not changed")
        };
        // serde's messages can quote a value, which may be a URL with its key.
        let mut file: Value = serde_json::from_str(&files::read_text(path)?)
            .map_err(|why| damaged(format!("they are not JSON near line {}", why.line())))?;
        match file["version"].as_u64() {
            Some(version @ 1..=VERSION) => {
                for migrate in &MIGRATIONS[version as usize - 1..] {
                    migrate(&mut file);
                }
            }
            Some(version @ 1..) => {
                let why = format!("its version is {version}, and this rps knows up to version {VERSION}");
                return Err(Error::file("read", path)(why).with_hint("upgrade rps; the file was not changed"));
            }
            _ => return Err(damaged("their version is missing or malformed".into())),
        }
        serde_json::from_value(file).map_err(|why| {
            let why = why.to_string();
            let names_no_value = why.starts_with("missing field") || why.starts_with("unknown field");
            damaged(if names_no_value { typed(&why) } else { "a value has the wrong form".into() })
        })
    }

    /// Applies a change to the file as it is now, so that another process's changes are kept.
    pub fn change(path: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        let lock_file = files::open_private(&path.with_extension("lock"))?;
        lock_file.lock().map_err(Error::file("lock", path))?;
        let mut settings = Self { version: VERSION, ..Self::load(path)? };
        change(&mut settings);
        files::replace(path, &format!("{:#}\n", json!(settings)))
    }

    /// Saves a network under `name`, keeping every contract that the name had on the same chain.
    pub fn put(&mut self, name: &str, mut network: SavedNetwork) {
        let earlier = self.networks.get(name).filter(|earlier| earlier.chain_id == network.chain_id);
        let known = earlier.into_iter().flat_map(|earlier| earlier.contracts.iter().chain(&earlier.contract));
        network.contracts.clear();
        for contract in known.chain(&network.contract) {
            if !network.contracts.contains(contract) {
                network.contracts.push(*contract);
            }
        }
        self.networks.insert(name.to_owned(), network);
    }

    pub fn select(&mut self, name: &str, network: SavedNetwork) {
        self.put(name, network);
        self.network = Some(name.to_owned());
    }

    /// A saved network, or else a preset.
    pub fn find(&self, name: &str) -> Result<SavedNetwork> {
        let preset = || {
            crate::rules::networks::preset_named(name).map(|preset| SavedNetwork::new(preset.rpc_url, preset.chain_id))
        };
        self.networks.get(name).cloned().or_else(preset).ok_or_else(|| {
            Error::usage(format!("there is no network named `{}`", typed(name))).with_remedy(Remedy::KnownNetwork)
        })
    }
}

impl SavedNetwork {
    pub fn new(rpc_url: &str, chain_id: u64) -> Self {
        Self {
            rpc_url: rpc_url.to_owned(),
            backup_urls: Vec::new(),
            chain_id,
            contract: None,
            contracts: Vec::new(),
            confirmations: None,
            explorer: None,
        }
    }
}
