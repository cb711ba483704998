//! The saved networks and contacts, and which network, contract and wallet a command uses if it names none.

use std::collections::BTreeMap;

use alloy::primitives::Address;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::versioned::Versioned;
use crate::rules::error::Remedy;
use crate::rules::text::typed;
use crate::{Error, Result};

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

impl Versioned for Settings {
    const MIGRATIONS: &[fn(&mut Value)] = &[add_lists_to_networks];
    const IF_DAMAGED: &str = "mend the file, or move it aside; it was not changed";
}

impl Settings {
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
