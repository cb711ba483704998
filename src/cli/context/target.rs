//! The chain that a command uses, and how people and addresses are named on it.

use alloy::primitives::Address;

use crate::Result;
use crate::eth::networks::preset;
use crate::eth::{Chain, Endpoint, dev_accounts};
use crate::store::settings::Network;
use crate::store::wallet::parse_address;
use crate::util::text::quoted;

#[derive(Clone, PartialEq, Eq)]
pub enum Venue {
    Practice,
    Node { endpoint: Endpoint, backups: Vec<Endpoint> },
}

#[derive(Clone)]
pub struct Target {
    pub chain: Chain,
    pub name: String,
    pub venue: Venue,
    /// What is saved about it.
    pub network: Network,
}

impl Target {
    pub fn is_practice(&self) -> bool {
        self.venue == Venue::Practice
    }

    /// The flags with which someone else reaches this contract. They never hold an API key.
    pub fn flags(&self, contract: Address) -> String {
        let url = if let Venue::Node { endpoint, .. } = &self.venue { endpoint.shareable() } else { None };
        let place = match (preset(self.chain.id()), url) {
            (Some(preset), None) => format!("--network {}", preset.name),
            (_, Some(url)) => format!("--rpc-url {}", quoted(&url)),
            (None, None) => "--rpc-url YOUR_RPC_URL".into(),
        };
        format!("{place} --contract {contract}")
    }

    pub fn explorer_link(&self, address: Address) -> Option<String> {
        let explorer = self.network.explorer.as_deref().or(preset(self.chain.id()).map(|preset| preset.explorer))?;
        Some(format!("{}/address/{address}", explorer.trim_end_matches('/')))
    }

    /// An address, or on a dev chain one of the named accounts.
    pub fn parse_person(&self, text: &str) -> Result<Address> {
        match dev_accounts::number_of(text).filter(|_| self.chain.is_dev()) {
            Some(number) => Ok(dev_accounts::named_addresses()[number]),
            None => parse_address(text),
        }
    }

    /// The address, with its name if it has one here.
    pub fn describe(&self, address: Address) -> String {
        self.nickname(address).map_or(address.to_string(), |name| format!("{name} ({address})"))
    }

    pub fn nickname(&self, address: Address) -> Option<&'static str> {
        if self.is_practice() && address == dev_accounts::addresses()[dev_accounts::PRACTICE_BOT] {
            return Some("the bot");
        }
        let known = self.chain.is_dev().then(dev_accounts::named_addresses)?;
        Some(dev_accounts::NAMES[known.iter().position(|named| *named == address)?])
    }
}
