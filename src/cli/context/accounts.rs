//! The accounts that this process has opened, each with its one engine.

use std::sync::{Arc, Mutex};

use alloy::signers::local::PrivateKeySigner;

use super::{Target, Venue};
use crate::Result;
use crate::engine::{Account, Risk};
use crate::store::journal::Journal;
use crate::util::lock;

#[derive(Clone, Default)]
pub struct Accounts(Arc<Mutex<Vec<(Venue, Account)>>>);

impl Accounts {
    pub fn open(&self, target: &Target, key: PrivateKeySigner, journal: Journal) -> Result<Account> {
        let mut accounts = lock(&self.0);
        let known =
            accounts.iter().find(|(venue, account)| *venue == target.venue && account.address() == key.address());
        if let Some((_, account)) = known {
            return Ok(account.clone());
        }
        let account = Account::with_key(target.chain.clone(), key, journal)?;
        accounts.push((target.venue.clone(), account.clone()));
        Ok(account)
    }

    /// Those whose money is not the practice table's.
    pub fn real(&self) -> Vec<Account> {
        lock(&self.0)
            .iter()
            .filter(|(venue, _)| *venue != Venue::Practice)
            .map(|(_, account)| account.clone())
            .collect()
    }

    pub fn risks_of_leaving(&self) -> Vec<Risk> {
        self.real().iter().flat_map(Account::risks_of_leaving).collect()
    }
}
