//! The common options of one command, checked before it does any work.
//!
//! A command never changes them. If it is led to another network, contract or key, as by an invitation, it passes that
//! on as an argument.

use std::path::PathBuf;

use alloy::primitives::{Address, U256};

use super::options::Options;
use crate::Result;
use crate::chain::node::RpcUrl;
use crate::store::wallet::PastedAddress;

#[derive(Clone, Default)]
pub struct Choices {
    pub rpc_url: Option<RpcUrl>,
    pub backup_urls: Vec<RpcUrl>,
    pub network: Option<String>,
    pub contract: Option<PastedAddress>,
    pub account: Option<String>,
    pub keystore: Option<PathBuf>,
    /// As typed, since `wallet import` also takes a mnemonic here.
    pub private_key: Option<String>,
    pub password_file: Option<PathBuf>,
    pub confirmations: Option<u64>,
    pub max_fee: Option<U256>,
    pub trust_contract: bool,
    pub yes: bool,
    pub json: bool,
}

impl Choices {
    /// clap does not check these itself, since its errors quote the value, and a URL may hold a key.
    pub fn check(options: Options) -> Result<Self> {
        Ok(Self {
            rpc_url: options.rpc_url.as_deref().map(RpcUrl::parse).transpose()?,
            backup_urls: options.backup_url.iter().map(|url| RpcUrl::parse(url)).collect::<Result<_>>()?,
            network: options.network,
            contract: options.contract.as_deref().map(PastedAddress::parse).transpose()?,
            account: options.account,
            keystore: options.keystore,
            private_key: options.private_key,
            password_file: options.password_file,
            confirmations: options.confirmations,
            max_fee: options.max_fee,
            trust_contract: options.trust_contract,
            yes: options.yes,
            json: options.json,
        })
    }

    pub fn names_network(&self) -> bool {
        self.rpc_url.is_some() || self.network.is_some()
    }

    pub fn names_account(&self) -> bool {
        self.account.is_some() || self.keystore.is_some() || self.private_key.is_some()
    }

    /// A command's own choices, with the shell's where it makes none. If the command names a chain or a key, all of the
    /// shell's options for that choice are dropped.
    pub fn over(self, shell: &Self) -> Self {
        let place = if self.names_network() { &self } else { shell };
        let key = if self.names_account() { &self } else { shell };
        let inherited_backups = if self.names_network() { &[] } else { shell.backup_urls.as_slice() };
        Self {
            rpc_url: place.rpc_url.clone(),
            backup_urls: [&self.backup_urls, inherited_backups].concat(),
            network: place.network.clone(),
            contract: self.contract.or(place.contract),
            account: key.account.clone(),
            keystore: key.keystore.clone(),
            private_key: key.private_key.clone(),
            password_file: self.password_file.clone().or(shell.password_file.clone()),
            confirmations: self.confirmations.or(shell.confirmations),
            max_fee: self.max_fee.or(shell.max_fee),
            trust_contract: self.trust_contract || shell.trust_contract,
            yes: self.yes || shell.yes,
            json: self.json || shell.json,
        }
    }

    /// The shell's choices once its user has selected this network.
    pub fn at_network(&self, name: &str, contract: Option<Address>) -> Self {
        let contract = contract.map(PastedAddress::from);
        Self { rpc_url: None, backup_urls: Vec::new(), network: Some(name.into()), contract, ..self.clone() }
    }

    /// The same, for a wallet.
    pub fn with_account(&self, name: &str) -> Self {
        Self { account: Some(name.into()), keystore: None, private_key: None, ..self.clone() }
    }
}
