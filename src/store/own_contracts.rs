//! The changed contracts that were deployed from this home. Their owner trusts them, and their ABIs explain them.

use std::path::PathBuf;

use alloy::primitives::Address;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::versioned::Versioned;
use crate::Result;

/// The folder, which has a file for each contract.
pub struct OwnContracts(pub PathBuf);

#[derive(Serialize, Deserialize)]
struct OwnContract {
    abi: Value,
}

impl Versioned for OwnContract {
    const IF_DAMAGED: &str = "run the same `rps deploy --artifact` again, which writes it afresh";
}

impl OwnContracts {
    /// A CREATE2 address proves the code, so no other contract can ever be at this one.
    pub fn add(&self, chain_id: u64, address: Address, abi: Value) -> Result<()> {
        OwnContract { abi }.write(&self.file(chain_id, address))
    }

    pub fn has(&self, chain_id: u64, address: Address) -> bool {
        self.file(chain_id, address).is_file()
    }

    pub fn abi(&self, chain_id: u64, address: Address) -> Result<Option<Value>> {
        Ok(OwnContract::read(&self.file(chain_id, address))?.map(|contract| contract.abi))
    }

    fn file(&self, chain_id: u64, address: Address) -> PathBuf {
        self.0.join(format!("{chain_id}-{address:#x}.json"))
    }
}
