//! Deploying the match contract.

use alloy::primitives::Address;

use super::bindings::creation_code;
use crate::Result;
use crate::engine::{Account, Deployment};
use crate::game::terms::Terms;

impl Account {
    /// Deploys the contract with this account as its owner. The same owner and terms give the same contract again.
    /// On a chain that lacks the standard CREATE2 deployer, that is added first.
    pub async fn deploy(&self, terms: &Terms) -> Result<Address> {
        terms.check()?;
        let deployment = Deployment::new(self, creation_code(self.address(), terms));
        if !deployment.is_done().await? {
            if deployment.check_chain().await?.is_some() {
                deployment.add_deployer().await?;
            }
            deployment.quote().await?;
            deployment.send().await?;
        }
        Ok(deployment.address())
    }
}
