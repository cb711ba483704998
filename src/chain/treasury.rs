//! Credit, fees and ownership, which work alike in both contracts.

use alloy::primitives::{Address, B256, U256};
use alloy::sol_types::{SolCall, SolEvent};

use super::engine::{Account, Mined};
use super::node::{Chain, Query};
use super::series::SeriesContract;
use super::single;
use super::single::MatchContract;
use super::single::bindings::Rps;
use crate::rules::call::Call;
use crate::rules::series::bindings as series_bindings;
use crate::system::tasks::retry_once;
use crate::{Error, Result};

#[derive(Clone)]
pub struct Treasury {
    chain: Chain,
    pub address: Address,
    pub is_series: bool,
}

pub struct TreasuryState {
    pub owner: Address,
    /// The zero address if no new owner is proposed.
    pub pending_owner: Address,
    pub fees: U256,
}

impl Treasury {
    fn both(contract: &MatchContract) -> [Self; 2] {
        let addresses = [(contract.address, false), (SeriesContract::for_match_contract(contract).address, true)];
        addresses.map(|(address, is_series)| Self { chain: contract.chain.clone(), address, is_series })
    }

    /// The match contract's treasury and its state, then the series contract's if that is deployed.
    pub async fn states(contract: &MatchContract, block: u64) -> Result<Vec<(Self, TreasuryState)>> {
        let chain = &contract.chain;
        let mut all = Vec::new();
        for treasury in Self::both(contract) {
            if !treasury.is_series || chain.has_code(treasury.address, block).await? {
                let (owner, pending_owner, fees) = tokio::try_join!(
                    treasury.read(Rps::ownerCall {}, block),
                    treasury.read(Rps::pendingOwnerCall {}, block),
                    treasury.read(Rps::ownerCollectCall {}, block)
                )?;
                all.push((treasury, TreasuryState { owner, pending_owner, fees }));
            }
        }
        Ok(all)
    }

    /// The treasuries that hold credit for the account, each with the amount.
    pub async fn credits(contract: &MatchContract, account: Address) -> Result<Vec<(Self, U256)>> {
        let chain = &contract.chain;
        let both = Self::both(contract);
        let queries = both.each_ref().map(|treasury| Query::new(treasury.address, &Rps::creditCall { account }));
        let answers = chain.read_many(&queries, chain.head().await?.number).await?;
        let mut credits = Vec::new();
        for ((treasury, query), answer) in both.into_iter().zip(queries).zip(answers) {
            let is_missing = treasury.is_series && answer.is_empty();
            let credit = if is_missing { U256::ZERO } else { query.decode::<Rps::creditCall>(&answer)? };
            if !credit.is_zero() {
                credits.push((treasury, credit));
            }
        }
        Ok(credits)
    }

    async fn read<C: SolCall>(&self, call: C, block: u64) -> Result<C::Return> {
        self.chain.read(self.address, call, block).await
    }

    /// Gives the transaction's hash and the amount withdrawn, which is more than `expected` if a game ended meanwhile.
    pub async fn withdraw(&self, account: &Account, to: Address, expected: U256) -> Result<(B256, U256)> {
        let credit = || Rps::creditCall { account: account.address() };
        let has_no_credit = async |block| Ok(self.read(credit(), block).await?.is_zero());
        let mined = self.send(account, &Rps::withdrawCall { to }, has_no_credit).await?;
        Ok((mined.hash, self.event_in::<Rps::Withdrawn>(&mined).map_or(expected, |event| event.amount)))
    }

    /// `None` if the node gave no receipt.
    fn event_in<E: SolEvent>(&self, mined: &Mined) -> Option<E> {
        let mut ours = mined.receipt.as_ref()?.logs.iter().filter(|log| log.address == self.address);
        ours.find_map(|log| E::decode_log_data(&log.data).ok())
    }

    /// Gives the transaction's hash and the amount collected, which is more than `expected` if a game ended meanwhile.
    pub async fn collect(&self, account: &Account, expected: U256) -> Result<(B256, U256)> {
        let have_fallen = async |block| Ok(self.read(Rps::ownerCollectCall {}, block).await? < expected);
        let mined = self.send(account, &Rps::collectCall {}, have_fallen).await?;
        Ok((mined.hash, self.event_in::<Rps::Collected>(&mined).map_or(expected, |event| event.amount)))
    }

    pub async fn propose(&self, account: &Account, new_owner: Address) -> Result<B256> {
        let is_proposed = async |block| Ok(self.read(Rps::pendingOwnerCall {}, block).await? == new_owner);
        Ok(self.send(account, &Rps::transferOwnershipCall { newOwner: new_owner }, is_proposed).await?.hash)
    }

    pub async fn accept(&self, account: &Account) -> Result<B256> {
        let is_owner = async |block| Ok(self.read(Rps::ownerCall {}, block).await? == account.address());
        Ok(self.send(account, &Rps::acceptOwnershipCall {}, is_owner).await?.hash)
    }

    fn call(&self, call: &impl SolCall) -> Call {
        if self.is_series {
            series_bindings::call(self.address, call).allowing(0)
        } else {
            single::bindings::call(self.address, call)
        }
    }

    /// Sends the call and waits until it is mined. If the node gives no receipt, `took_effect` reads the contract at a
    /// block to tell whether the call succeeded.
    async fn send(
        &self,
        account: &Account,
        call: &impl SolCall,
        took_effect: impl AsyncFn(u64) -> Result<bool>,
    ) -> Result<Mined> {
        let mined = account.complete(self.call(call)).await?;
        let check = || async {
            if took_effect(self.chain.head().await?.number).await? {
                return Ok(());
            }
            Err(Error::failed(format!("the transaction {} was mined, but shows no effect", mined.hash))
                .with_hint("try again"))
        };
        if mined.receipt.is_none() {
            retry_once(check).await?;
        }
        Ok(mined)
    }
}
