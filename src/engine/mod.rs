//! An account that sees its transactions through.

pub mod fees;
mod flight;
mod pace;

use std::time::Duration;

use alloy::consensus::{SignableTransaction, TxEip1559};
use alloy::primitives::{Address, U256};
use alloy::signers::SignerSync;
use alloy::signers::local::PrivateKeySigner;
use tokio::time::sleep;

use self::fees::Fees;
pub use self::flight::{Flight, Progress, Purpose};
pub use self::pace::Pace;
use crate::eth::dev_accounts;
use crate::eth::networks::{chain_name, preset};
use crate::eth::{Chain, Head, Receipt};
use crate::game::terms::Terms;
use crate::store::journal::{Attempt, Journal};
use crate::store::wallet;
use crate::util::amount::{ether, gwei, rough_ether};
use crate::wager::bindings::{self as abi, Call};
use crate::{Error, Result};

/// The pauses, in milliseconds, before asking again for a receipt that should exist.
const RECEIPT_PAUSES: [u64; 9] = [0, 20, 50, 100, 200, 400, 600, 1000, 1500];

/// A key on a chain. Each transaction that it signs is in the journal before it is sent.
#[derive(Clone)]
pub struct Account {
    pub(crate) chain: Chain,
    pub(crate) journal: Journal,
    /// The most that a unit of gas may cost.
    pub(crate) fee_ceiling: u128,
    key: PrivateKeySigner,
}

impl Account {
    /// `private_key` is 64 hex digits, with or without `0x`. anvil's well-known keys are refused off dev chains.
    pub fn new(chain: Chain, private_key: &str, journal: Journal) -> Result<Self> {
        Self::with_key(chain, wallet::parse_key(private_key)?, journal)
    }

    pub(crate) fn with_key(chain: Chain, key: PrivateKeySigner, journal: Journal) -> Result<Self> {
        if !chain.is_dev() && dev_accounts::addresses().contains(&key.address()) {
            let network = chain_name(chain.id());
            return Err(Error::failed(format!(
                "this is one of anvil's well-known keys: on {network} anyone could take its money"
            ))
            .with_hint("make your own with `rps wallet new`"));
        }
        Ok(Self { chain, journal, fee_ceiling: fees::DEFAULT_CEILING, key })
    }

    /// The account's address.
    pub fn address(&self) -> Address {
        self.key.address()
    }

    /// Deploys the contract with this account as its owner. The same owner and terms give the same contract again.
    pub async fn deploy(&self, terms: &Terms) -> Result<Address> {
        if let Some(call) = self.deployment(terms).await? {
            self.complete(call).await?;
        }
        Ok(abi::address(self.address(), terms))
    }

    /// The call that deploys the contract, unless it is there already.
    pub(crate) async fn deployment(&self, terms: &Terms) -> Result<Option<Call>> {
        terms.check()?;
        let block = self.chain.head().await?.number;
        if self.chain.has_code(abi::address(self.address(), terms), block).await? {
            return Ok(None);
        }
        if !self.chain.has_code(abi::DEPLOYER, block).await? {
            return Err(Error::failed(format!("this chain lacks the standard CREATE2 deployer, {}", abi::DEPLOYER))
                .with_hint("use a chain that has it, as anvil and the public testnets do"));
        }
        Ok(Some(Call::deploy(self.address(), terms)))
    }

    /// Sends a call that no stake depends on, and waits until it is mined. If a crash cut the same call short, this
    /// carries that one on and signs no other.
    pub(crate) async fn complete(&self, call: Call) -> Result<Receipt> {
        let mut pace = Pace::of(&self.chain).await?;
        let mut flight = Flight::new(call, Purpose::Errand);
        loop {
            let head = self.chain.head().await?;
            match flight.advance(self, head).await? {
                Progress::Pending => pace.wait().await,
                Progress::Mined(receipt) if receipt.succeeded() => return Ok(receipt),
                Progress::Mined(receipt) => {
                    // A fresh estimate usually gives the reason.
                    self.chain.estimate(self.address(), flight.call(), head.number).await?;
                    return Err(Error::failed(format!("the transaction {} failed", receipt.transaction_hash))
                        .with_hint("try again"));
                }
                Progress::Displaced(hash) => {
                    return Err(Error::failed(format!("another transaction of this account took the place of {hash}"))
                        .with_hint("check on an explorer that it was not mined, then try again"));
                }
            }
        }
    }

    /// Whether this very call was signed before, and not seen through.
    pub(crate) fn is_carrying(&self, call: &Call) -> Result<bool> {
        Ok(!self.journal.open_attempts(&self.ledger(), call.intent())?.is_empty())
    }

    pub(crate) async fn market_fees(&self, head: Head) -> Result<Fees> {
        Ok(Fees::market(head.base_fee, self.chain.tip(head).await?).at_most(self.fee_ceiling))
    }

    /// The market's fees, for a transaction that can as well be left unsent.
    pub(crate) async fn fees_to_start(&self, head: Head) -> Result<Fees> {
        if head.base_fee > self.fee_ceiling {
            let (base_fee, ceiling) = (gwei(head.base_fee), gwei(self.fee_ceiling));
            return Err(Error::failed(format!("gas costs {base_fee}, over the ceiling of {ceiling}"))
                .with_hint("wait, or raise it with --max-fee"));
        }
        self.market_fees(head).await
    }

    /// Fails, saying where to get more, unless the balance covers `needed`.
    pub(crate) async fn require_funds(&self, needed: U256, purpose: &str, head: Head) -> Result<()> {
        let balance = self.chain.balance(self.address(), head.number).await?;
        if balance >= needed {
            return Ok(());
        }
        let source = match preset(self.chain.id()) {
            Some(preset) => format!("; faucets are at {}", preset.faucets),
            None if self.chain.is_dev() => ", with `rps wallet transfer ADDRESS AMOUNT --account alice`".into(),
            None => String::new(),
        };
        let (address, short) = (self.address(), rough_ether(needed - balance));
        Err(Error::failed(format!(
            "not enough funds: the balance of {address} is {}, and {purpose} needs {}",
            ether(balance),
            ether(needed)
        ))
        .with_hint(format!("send it at least {short}{source}")))
    }

    /// The journal's name for this account's run of nonces.
    fn ledger(&self) -> String {
        format!("{}:{}:{}", self.chain.id(), self.chain.origin(), self.address())
    }

    fn sign(&self, transaction: TxEip1559) -> Result<alloy::consensus::Signed<TxEip1559>> {
        let signature = self.key.sign_hash_sync(&transaction.signature_hash()).map_err(Error::failed)?;
        Ok(transaction.into_signed(signature))
    }
}

/// The receipt of whichever of these attempts was mined.
pub async fn find_receipt(chain: &Chain, attempts: &[Attempt]) -> Result<Option<Receipt>> {
    for attempt in attempts.iter().rev() {
        if let Some(receipt) = chain.receipt(*attempt.signed.hash()).await? {
            return Ok(Some(receipt));
        }
    }
    Ok(None)
}

/// [`find_receipt`] for attempts whose nonce is spent: endpoints often answer null for a while.
pub async fn insist_on_receipt(chain: &Chain, attempts: &[Attempt]) -> Result<Option<Receipt>> {
    for pause in RECEIPT_PAUSES {
        sleep(Duration::from_millis(pause)).await;
        if let Some(receipt) = find_receipt(chain, attempts).await? {
            return Ok(Some(receipt));
        }
    }
    Ok(None)
}
