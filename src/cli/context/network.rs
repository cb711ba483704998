//! The chain that a command uses, and how people and addresses are named on it.

use std::fmt::Display;

use alloy::primitives::{Address, B256};

use super::home::ROOM;
use super::names::Names;
use crate::chain::node::{Chain, RpcUrl, dev_accounts};
use crate::cli::context::identity::KeySource;
use crate::cli::ui::text::quoted;
use crate::rules::networks::preset;
use crate::rules::text::{printable, trim_pasted, typed};
use crate::store::journal::Scope;
use crate::store::settings::SavedNetwork;
use crate::store::wallet::PastedAddress;
use crate::{Error, Result};

#[derive(Clone, PartialEq, Eq)]
pub enum Backend {
    Practice,
    Node { endpoint: RpcUrl, backups: Vec<RpcUrl> },
}

#[derive(Clone)]
pub struct Network {
    pub chain: Chain,
    pub name: String,
    pub backend: Backend,
    /// The network's saved settings, or the defaults if none are saved.
    pub saved: SavedNetwork,
    pub names: Names,
    /// The names that players have given in a room. They are only shown, and never stand for an address in a command.
    pub room_names: Names,
    /// A key that the command has picked for this network, in place of any that the user chose.
    pub key: Option<KeySource>,
}

impl Network {
    pub fn is_practice(&self) -> bool {
        self.backend == Backend::Practice
    }

    /// Whether this is a dev chain that is reached on loopback, so that its other players are probably here too.
    pub fn is_on_this_machine(&self) -> bool {
        match &self.backend {
            Backend::Practice => true,
            Backend::Node { endpoint, .. } => endpoint.is_loopback() && self.chain.is_dev(),
        }
    }

    /// The flags with which someone else reaches this contract. They never hold an API key.
    pub fn flags(&self, contract: Address) -> String {
        let url = if let Backend::Node { endpoint, .. } = &self.backend { endpoint.shareable() } else { None };
        let place = match (preset(self.chain.id()), url) {
            (Some(preset), None) => format!("--network {}", preset.name),
            (_, Some(url)) => format!("--rpc-url {}", quoted(&url)),
            (None, None) => "--rpc-url YOUR_RPC_URL".into(),
        };
        format!("{place} --contract {contract}")
    }

    /// What a friend types to play the player of `scope` on these terms.
    pub fn invitation(&self, mut flags: Vec<String>, scope: Scope, against: Address) -> String {
        if !against.is_zero() {
            flags.push(format!("--against {}", scope.player));
        }
        let friend = if against.is_zero() {
            match self.dev_name(scope.player) {
                Some("alice") => Some("bob"),
                Some("bob") => Some("alice"),
                _ => None,
            }
        } else {
            self.dev_name(against)
        };
        // In a room, everyone plays as themselves.
        flags.extend(friend.filter(|_| self.name != ROOM).map(|name| format!("--account {name}")));
        format!("  rps play {} {}", flags.join(" "), self.flags(scope.contract))
    }

    /// The address's nickname, or else its first few digits.
    pub fn short_name(&self, address: Address) -> String {
        self.nickname(address).unwrap_or_else(|| address.to_string()[..8].to_owned())
    }

    /// `page` is `address` or `tx`.
    pub fn explorer_link(&self, page: &str, subject: impl Display) -> Option<String> {
        let explorer = self.saved.explorer.as_deref().or(preset(self.chain.id()).map(|preset| preset.explorer))?;
        Some(format!("{}/{page}/{subject}", printable(explorer.trim_end_matches('/'))))
    }

    /// A transaction's hash after a label of up to twelve characters, with a link if the network has an explorer.
    pub fn transaction(&self, label: &str, hash: B256) -> String {
        let link = self.explorer_link("tx", hash).map(|link| format!("\n  {link}"));
        format!("{label}: {hash}{}", link.unwrap_or_default())
    }

    /// Reads an address, or the name of a contact or a wallet. A dev chain also takes names such as `alice`.
    pub fn parse_person(&self, text: &str) -> Result<Address> {
        let dev_account = dev_accounts::number_of(text).filter(|_| self.chain.is_dev());
        let named = dev_account
            .map(|number| dev_accounts::named_addresses()[number])
            .or_else(|| self.names.address_of(trim_pasted(text)));
        if let Some(address) = named {
            return Ok(address);
        }
        let pasted = PastedAddress::parse(text).map_err(|error| {
            // Text with a digit in it was probably meant as an address.
            if text.chars().any(|c| c.is_ascii_digit()) {
                return error;
            }
            Error::usage(format!("`{}` is not an address, nor the name of a contact or a wallet", typed(text)))
                .with_hint("an address is 0x and 40 hex digits; `rps contact add NAME ADDRESS` gives one a name")
        })?;
        pasted.on_chain(self.chain.id())
    }

    /// The whole address, after its nickname if it has one.
    pub fn describe(&self, address: Address) -> String {
        self.nickname(address).map_or(address.to_string(), |name| format!("{name} ({address})"))
    }

    pub fn nickname(&self, address: Address) -> Option<String> {
        if self.is_practice() && address == dev_accounts::addresses()[dev_accounts::PRACTICE_BOT] {
            return Some("the bot".into());
        }
        let by_contact = self.names.contact_name_of(address);
        let in_room = by_contact.or_else(|| self.room_names.name_of(address));
        self.dev_name(address).map(String::from).or(in_room).or_else(|| self.names.name_of(address))
    }

    /// Asks the gateway for the players' names, if this is a room.
    pub async fn load_room_names(&mut self) {
        if !self.is_practice() {
            self.room_names = Names::from(self.chain.room_names().await);
        }
    }

    fn dev_name(&self, address: Address) -> Option<&'static str> {
        if self.chain.is_dev() { dev_accounts::name_of(address) } else { None }
    }
}
