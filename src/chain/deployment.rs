//! Putting a contract on a chain through the CREATE2 deployer, and saying why when that cannot be done.

use std::time::Duration;

use alloy::primitives::{Address, U256};
use revm::bytecode::opcode::{MCOPY, PUSH0, STOP};
use tokio::time::{Instant, sleep};

use super::engine::{Account, Mined, Quote};
use super::node::{Refusal, Sent};
use super::stakes::reserve;
use crate::rules::call::Call;
use crate::rules::create2;
use crate::rules::create2::{Bootstrap, DEPLOYER, DEPLOYER_CODE};
use crate::rules::text::grouped;
use crate::system::tasks::retry_once;
use crate::system::waits::Wait;
use crate::{Error, ErrorKind, Result};

/// A backend that lags can lack a contract for a few blocks.
const BLOCKS_TO_APPEAR: u32 = 5;

pub struct Deployment<'a> {
    account: &'a Account,
    creation_code: Vec<u8>,
}

impl<'a> Deployment<'a> {
    /// Fails unless the balance covers all the deployments that are still to be made, and what the account is to spend
    /// `afterwards`. Paying for the first would be a waste if the rest could not follow.
    pub async fn check_funds(all: &[&Self], afterwards: impl AsyncFn(&Quote) -> U256, purpose: &str) -> Result<()> {
        let Some(Self { account, .. }) = all.first() else { return Ok(()) };
        let chain = &account.chain;
        retry_once(|| async {
            let head = chain.head().await?;
            let quote = account.quote(0, head).await?;
            let mut needed = afterwards(&quote).await + reserve::for_all_games(account, &quote).await?;
            let bootstrap = all[0].check_chain().await?;
            needed += bootstrap.unwrap_or_default();
            for Self { creation_code, .. } in all {
                // With no deployer yet, running the constructor by itself takes about the same gas.
                let call = if bootstrap.is_some() {
                    Call::script(creation_code.clone())
                } else {
                    create2::deployment(creation_code)
                };
                let gas = chain.estimate(account.address(), &call, head.number).await.map_err(explain_estimate)?;
                needed += account.quote(call.data.len(), head).await?.most_for_estimate(gas);
            }
            account.require_funds(&quote, needed, purpose)
        })
        .await
    }

    pub fn new(account: &'a Account, creation_code: Vec<u8>) -> Self {
        Self { account, creation_code }
    }

    pub fn address(&self) -> Address {
        create2::address(&self.creation_code)
    }

    pub async fn is_done(&self) -> Result<bool> {
        self.exists(self.address()).await
    }

    /// Deploys the contract, and the deployer before it, if either is missing. The user is asked nothing.
    pub async fn ensure(&self) -> Result<()> {
        if !self.is_done().await? {
            if self.check_chain().await?.is_some() {
                self.add_deployer().await?;
            }
            self.quote().await?;
            self.send().await?;
        }
        Ok(())
    }

    /// Fails if the chain cannot run the contract. If it lacks the deployer, gives what adding that costs.
    pub async fn check_chain(&self) -> Result<Option<U256>> {
        let chain = &self.account.chain;
        let uses_cancun = Call::script(vec![PUSH0, PUSH0, PUSH0, MCOPY, STOP]);
        let tried = chain.optional().call(&uses_cancun, chain.head().await?.number).await;
        if tried.is_err_and(|error| error.kind() == ErrorKind::Reverted) {
            return Err(Error::failed(
                "this chain is older than the Cancun upgrade, whose instructions the contract uses",
            )
            .with_hint("use a newer chain, or start the node with a later hardfork"));
        }
        let cost = if chain.is_dev() { U256::ZERO } else { bootstrap_cost() };
        Ok((!self.exists(DEPLOYER).await?).then_some(cost))
    }

    pub async fn add_deployer(&self) -> Result<()> {
        let account = self.account;
        let chain = &self.account.chain;
        if chain.is_dev() && chain.set_code(DEPLOYER, &DEPLOYER_CODE).await.is_ok() {
            // Reads are pinned to a block, and the next block is the first that is sure to have the deployer's code.
            return chain.mine(1, drop).await;
        }
        let cannot = |why: String| {
            Error::failed(format!("this chain lacks the standard CREATE2 deployer, {DEPLOYER}, and {why}"))
                .with_hint("use a chain that has it, as anvil and the public testnets do")
        };
        // The deployer's transaction has one chance, and ether sent to its sender never comes back, so everything is
        // checked first.
        let head = chain.head().await?;
        let gas = chain.estimate(account.address(), &Bootstrap::call(), head.number).await?;
        if gas > Bootstrap::GAS
            || head.base_fee > Bootstrap::GAS_PRICE
            || chain.mined_count(Bootstrap::SENDER, head.number).await? > 0
        {
            return Err(cannot("the one transaction that creates it cannot be mined here".into()));
        }
        match chain.send(Bootstrap::signed(), false).await {
            Sent::Taken => {}
            Sent::Refused(Refusal::TooCostly, _) => {
                account.complete(Call::transfer(Bootstrap::SENDER, bootstrap_cost())).await?;
                chain.send(Bootstrap::signed(), true).await;
            }
            Sent::Refused(_, error) => return Err(cannot(error.to_string())),
        }
        if self.appears(DEPLOYER).await? { Ok(()) } else { Err(cannot("its transaction was not mined".into())) }
    }

    /// Gives the gas and what it is likely to cost. It fails unless the balance covers a rise in fees as well.
    pub async fn quote(&self) -> Result<(u64, U256)> {
        let account = self.account;
        let call = create2::deployment(&self.creation_code);
        retry_once(|| async {
            let head = account.chain.head().await?;
            let (gas, quote) = tokio::join!(
                account.chain.estimate(account.address(), &call, head.number),
                account.quote(call.data.len(), head)
            );
            let gas = gas.map_err(explain_estimate)?;
            let quote = quote?;
            let needed = quote.most_for_estimate(gas) + reserve::for_all_games(account, &quote).await?;
            account.require_funds(&quote, needed, "deploying, should fees rise,").map(|()| (gas, quote.likely(gas)))
        })
        .await
    }

    /// The transaction has reverted if someone else deployed the same contract first.
    pub async fn send(&self) -> Result<Mined> {
        let call = create2::deployment(&self.creation_code);
        let mined = self.account.mine(call.clone()).await?;
        if mined.failure().is_some() && self.is_done().await? {
            return Ok(mined);
        }
        let mined = self.account.require_success(&call, mined).await?;
        if mined.receipt.is_none() && !self.appears(self.address()).await? {
            return Err(
                Error::failed(format!("the transaction {} made no contract", mined.hash)).with_hint("try again")
            );
        }
        Ok(mined)
    }

    async fn exists(&self, address: Address) -> Result<bool> {
        let chain = &self.account.chain;
        chain.has_code(address, chain.head().await?.number).await
    }

    async fn appears(&self, address: Address) -> Result<bool> {
        let deadline =
            Instant::now() + self.account.chain.timing().await?.poll().max(Duration::from_secs(1)) * BLOCKS_TO_APPEAR;
        while !self.exists(address).await? {
            if Instant::now() >= deadline {
                return Ok(false);
            }
            sleep(Wait::BetweenCodeReads.duration()).await;
        }
        Ok(true)
    }
}

fn bootstrap_cost() -> U256 {
    U256::from(Bootstrap::GAS_PRICE) * U256::from(Bootstrap::GAS)
}

/// The deployer reverts without a reason. The settings and the fork have been checked, so the cause must be gas.
fn explain_estimate(error: Error) -> Error {
    if error.kind() != ErrorKind::Reverted && !error.to_string().to_lowercase().contains("gas") {
        return error;
    }
    let cap = grouped(revm::primitives::eip7825::TX_GAS_LIMIT_CAP);
    Error::failed("deploying needs more gas than this node's gas cap allows one transaction").with_hint(format!(
        "raise the node's block gas limit, or its cap on a transaction (often {cap}), or use another endpoint"
    ))
}
