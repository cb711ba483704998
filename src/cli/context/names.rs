//! The names of contacts and wallets, which stand for their addresses.

use std::sync::Arc;

use alloy::primitives::Address;

use super::Context;
use super::home::{foundry_wallets, own_wallets};
use crate::rules::name::look_alike;
use crate::rules::text::printable;
use crate::store::wallet;

/// Contacts come before wallets, so a contact wins where both have a name or an address.
#[derive(Clone, Default)]
pub struct Names {
    all: Arc<Vec<(String, Address)>>,
    contact_count: usize,
}

impl From<Vec<(String, Address)>> for Names {
    fn from(names: Vec<(String, Address)>) -> Self {
        Self { all: Arc::new(names), contact_count: 0 }
    }
}

impl Names {
    pub fn of_wallets() -> Self {
        wallets().into()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn contact_name_of(&self, address: Address) -> Option<String> {
        self.all[..self.contact_count].iter().find(|(_, known)| *known == address).map(|(name, _)| printable(name))
    }

    pub fn is_contact_name(&self, name: &str) -> bool {
        !self.contacts_like(name).is_empty()
    }

    /// The addresses of the contacts whose names look like this one.
    pub fn contacts_like(&self, name: &str) -> Vec<Address> {
        let contacts = self.all[..self.contact_count].iter();
        contacts.filter(|(known, _)| look_alike(known, name)).map(|(_, address)| *address).collect()
    }

    pub fn address_of(&self, name: &str) -> Option<Address> {
        let exact = self.all.iter().find(|(known, _)| known == name);
        exact
            .or(self.all.iter().find(|(known, _)| known.to_lowercase() == name.to_lowercase()))
            .map(|(_, address)| *address)
    }

    pub fn name_of(&self, address: Address) -> Option<String> {
        self.all.iter().find(|(_, known)| *known == address).map(|(name, _)| printable(name))
    }
}

impl Context {
    pub fn names(&self) -> Names {
        let contacts: Vec<_> =
            self.home.settings().into_iter().flat_map(|settings| settings.contacts.clone()).collect();
        Names { contact_count: contacts.len(), all: Arc::new([contacts, wallets()].concat()) }
    }
}

/// Each wallet's name and address. A keystore that cannot be read is skipped.
fn wallets() -> Vec<(String, Address)> {
    let mut names = Vec::new();
    for wallets in own_wallets().ok().into_iter().chain(foundry_wallets()) {
        let with_address = |name: String| Some((wallet::read_keystore(&wallets.0.join(&name)).ok()?.address?, name));
        names.extend(wallets.names().into_iter().filter_map(with_address).map(|(address, name)| (name, address)));
    }
    names
}
