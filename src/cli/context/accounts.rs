//! The accounts that this process has opened, each with its one engine.

use std::sync::{Arc, Mutex};

use alloy::signers::local::PrivateKeySigner;

use super::{Backend, Network};
use crate::Result;
use crate::chain::engine::{Account, Risk};
use crate::store::journal::Journal;
use crate::system::lock;

#[derive(Clone, Default)]
pub struct Accounts(Arc<Mutex<Vec<(Backend, Account)>>>);

impl Accounts {
    pub fn open(&self, network: &Network, key: PrivateKeySigner, journal: Journal) -> Result<Account> {
        let mut accounts = lock(&self.0);
        let known = accounts
            .iter()
            .find(|(backend, account)| *backend == network.backend && account.address() == key.address());
        if let Some((_, account)) = known {
            return Ok(account.clone());
        }
        let account = Account::with_key(network.chain.clone(), key, journal)?;
        accounts.push((network.backend.clone(), account.clone()));
        Ok(account)
    }

    /// Every open account except those at the practice table.
    pub fn real(&self) -> Vec<Account> {
        lock(&self.0)
            .iter()
            .filter(|(backend, _)| *backend != Backend::Practice)
            .map(|(_, account)| account.clone())
            .collect()
    }

    pub fn risks_of_leaving(&self) -> Vec<Risk> {
        self.real().iter().flat_map(Account::risks_of_leaving).collect()
    }
}
