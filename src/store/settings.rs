//! The saved networks and selection.

use std::collections::BTreeMap;
use std::path::Path;

use alloy::primitives::Address;
use serde::{Deserialize, Serialize};

use crate::util::files;
use crate::util::text::typed;
use crate::{Error, Result};

const VERSION: u64 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    version: u64,
    /// The selected network's name.
    pub network: Option<String>,
    /// The default wallet's name.
    pub account: Option<String>,
    #[serde(default)]
    pub networks: BTreeMap<String, Network>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Network {
    pub rpc_url: String,
    pub chain_id: u64,
    pub contract: Option<Address>,
    pub confirmations: Option<u64>,
    pub explorer: Option<String>,
}

impl Settings {
    /// A missing file means that nothing is configured.
    pub fn load(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        // serde's message can quote a value, which may be a URL with its key.
        let damaged = |why: serde_json::Error| {
            Error::file("read", path)(format!("the settings are damaged near line {}", why.line()))
                .with_hint("mend the file, or move it aside; it was not changed")
        };
        let text = files::read_text(path)?;
        let loose: serde_json::Value = serde_json::from_str(&text).map_err(damaged)?;
        if let Some(version) = loose["version"].as_u64().filter(|version| *version != VERSION) {
            return Err(Error::file("read", path)(format!(
                "its version is {version}, and this rps knows version {VERSION}"
            ))
            .with_hint("upgrade rps; the file was not changed"));
        }
        serde_json::from_str(&text).map_err(damaged)
    }

    /// Applies a change to the file as it is now, so that another process's changes are kept.
    pub fn change(path: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        let turn = files::open_private(&path.with_extension("lock"))?;
        turn.lock().map_err(Error::file("lock", path))?;
        let mut settings = Self { version: VERSION, ..Self::load(path)? };
        change(&mut settings);
        files::replace(path, &format!("{:#}\n", serde_json::json!(settings)))
    }

    /// A saved network, or else a preset.
    pub fn find(&self, name: &str) -> Result<Network> {
        let preset =
            || crate::eth::networks::preset_named(name).map(|preset| Network::new(preset.rpc_url, preset.chain_id));
        self.networks.get(name).cloned().or_else(preset).ok_or_else(|| {
            Error::usage(format!("there is no network named `{}`", typed(name)))
                .with_hint("see them with `rps network list`, or save one with `rps network add`")
        })
    }
}

impl Network {
    pub fn new(rpc_url: &str, chain_id: u64) -> Self {
        Self { rpc_url: rpc_url.to_owned(), chain_id, contract: None, confirmations: None, explorer: None }
    }
}
