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

/// What some treasuries have paid out, and by which transactions.
#[derive(Default)]
pub struct Paid {
    pub total: U256,
    pub transactions: Vec<B256>,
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

    /// Takes the account's `credits` out. The total is more than they are if a game ended meanwhile.
    pub async fn withdraw(account: &Account, credits: &[(Self, U256)], to: Address) -> Result<Paid> {
        let call = Rps::withdrawCall { to };
        let income = |credit: U256| if to == account.address() { credit } else { U256::ZERO };
        check_funds(account, &call, credits.iter().map(|(treasury, credit)| (treasury, income(*credit)))).await?;
        let mut paid = Paid::default();
        for (treasury, expected) in credits {
            let credit = || Rps::creditCall { account: account.address() };
            let has_no_credit = async |block| Ok(treasury.read(credit(), block).await?.is_zero());
            let mined = treasury.send(account, &call, has_no_credit).await?;
            paid.total += treasury.event_in::<Rps::Withdrawn>(&mined).map_or(*expected, |event| event.amount);
            paid.transactions.push(mined.hash);
        }
        Ok(paid)
    }

    /// Collects from each treasury that the account owns. The total is more than their states say if a game ended meanwhile.
    pub async fn collect(account: &Account, all: &[(Self, TreasuryState)]) -> Result<Paid> {
        let call = Rps::collectCall {};
        let due = || all.iter().filter(|(_, state)| state.owner == account.address() && !state.fees.is_zero());
        check_funds(account, &call, due().map(|(treasury, state)| (treasury, state.fees))).await?;
        let mut paid = Paid::default();
        for (treasury, state) in due() {
            let have_fallen = async |block| Ok(treasury.read(Rps::ownerCollectCall {}, block).await? < state.fees);
            let mined = treasury.send(account, &call, have_fallen).await?;
            paid.total += treasury.event_in::<Rps::Collected>(&mined).map_or(state.fees, |event| event.amount);
            paid.transactions.push(mined.hash);
        }
        Ok(paid)
    }

    /// Offers each treasury that the account owns, and brings its state up to date. Gives the transactions.
    pub async fn propose(
        account: &Account,
        all: &mut [(Self, TreasuryState)],
        new_owner: Address,
    ) -> Result<Vec<B256>> {
        let call = Rps::transferOwnershipCall { newOwner: new_owner };
        let owned: Vec<_> = all.iter_mut().filter(|(_, state)| state.owner == account.address()).collect();
        check_funds(account, &call, owned.iter().map(|(treasury, _)| (treasury, U256::ZERO))).await?;
        let mut sent = Vec::new();
        for (treasury, state) in owned {
            let is_proposed = async |block| Ok(treasury.read(Rps::pendingOwnerCall {}, block).await? == new_owner);
            sent.push(treasury.send(account, &call, is_proposed).await?.hash);
            state.pending_owner = new_owner;
        }
        Ok(sent)
    }

    /// Takes each treasury that is offered to the account, and brings its state up to date. Gives the transactions.
    pub async fn accept(account: &Account, all: &mut [(Self, TreasuryState)]) -> Result<Vec<B256>> {
        let call = Rps::acceptOwnershipCall {};
        let offered: Vec<_> = all.iter_mut().filter(|(_, state)| state.pending_owner == account.address()).collect();
        check_funds(account, &call, offered.iter().map(|(treasury, _)| (treasury, U256::ZERO))).await?;
        let mut sent = Vec::new();
        for (treasury, state) in offered {
            let is_owner = async |block| Ok(treasury.read(Rps::ownerCall {}, block).await? == account.address());
            sent.push(treasury.send(account, &call, is_owner).await?.hash);
            state.owner = account.address();
            state.pending_owner = Address::ZERO;
        }
        Ok(sent)
    }

    /// `None` if the node gave no receipt.
    fn event_in<E: SolEvent>(&self, mined: &Mined) -> Option<E> {
        let mut ours = mined.receipt.as_ref()?.logs.iter().filter(|log| log.address == self.address);
        ours.find_map(|log| E::decode_log_data(&log.data).ok())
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

/// Fails unless the account can pay for the call at every treasury, so that a command is not left half done. Each treasury
/// comes with what the call pays the account there, since that can pay for the next.
async fn check_funds(
    account: &Account,
    call: &impl SolCall,
    treasuries: impl Iterator<Item = (&Treasury, U256)>,
) -> Result<()> {
    let calls: Vec<(Call, U256)> = treasuries.map(|(treasury, income)| (treasury.call(call), income)).collect();
    // A lone call is sent at whatever price the balance allows.
    let [(first, _), _, ..] = &calls[..] else { return Ok(()) };
    retry_once(|| async {
        let quote = account.quote(first.data.len(), account.chain.head().await?).await?;
        let mut steps = Vec::new();
        for (call, income) in &calls {
            let gas = account.chain.estimate(account.address(), call, quote.head.number).await?;
            steps.push((quote.most_for_estimate(gas), *income));
        }
        account.require_funds(&quote, least_balance(&steps), "calling both contracts")
    })
    .await
}

/// The balance that sees every step through. Each has a cost that must be there first, and then an income.
fn least_balance(steps: &[(U256, U256)]) -> U256 {
    steps.iter().rfold(U256::ZERO, |for_later, (cost, income)| cost + for_later.saturating_sub(*income))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_income_pays_for_later_steps_and_never_for_its_own() {
        let least = |steps: [(u64, u64); 2]| {
            least_balance(&steps.map(|(cost, income)| (U256::from(cost), U256::from(income)))).to::<u64>()
        };
        assert_eq!(least([(5, 0), (7, 100)]), 12);
        assert_eq!(least([(5, 3), (7, 0)]), 9);
        assert_eq!(least([(5, 100), (7, 0)]), 5);
    }
}
