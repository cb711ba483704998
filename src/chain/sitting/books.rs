//! What a sitting has done to a wallet. It is worked out at the end, from the journal and the chain, so that a restart or a
//! reorg leaves nothing out.

use std::collections::BTreeMap;

use alloy::primitives::{Address, I256, U256};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use super::Wallet;
use crate::Result;
use crate::chain::engine::receipts;
use crate::chain::gifts::{self, Repayment};
use crate::chain::node::Chain;
use crate::chain::series::SeriesContract;
use crate::chain::stakes::Staker;
use crate::rules::amount::difference;
use crate::rules::machine::{Save, Saved};
use crate::rules::sitting::GameResult;
use crate::store::journal::{Attempt, Journal, SittingStore};
use crate::system::waits::Wait;

const OPENING: &str = "opening";
/// A reorg can change what a transaction costs after it was booked.
const MOST_RECEIPTS_READ_AGAIN: usize = 100;

/// With the cost that the journal has booked for it.
type Signed = (Attempt, Option<U256>);

/// The wallet before the sitting spent anything, deployments included.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Opening {
    wallet: Address,
    balance: U256,
    /// The journal's latest transaction.
    mark: i64,
}

pub struct Books {
    /// What the stakes have brought.
    pub winnings: I256,
    /// Of every transaction, whether or not it reverted.
    pub gas: U256,
    /// The gifts that a host gave, by wallet.
    pub given: BTreeMap<Address, U256>,
    pub repayments: Vec<Repayment>,
    /// The change in the wallet's balance.
    pub change: I256,
}

impl Opening {
    pub async fn read(chain: &Chain, journal: &Journal, wallet: Address) -> Result<Self> {
        let balance = chain.balance(wallet, chain.head().await?.number).await?;
        Ok(Self { wallet, balance, mark: journal.off_thread(Journal::latest_transaction).await? })
    }

    /// A sitting that goes on from an earlier process has that one's opening.
    pub(super) async fn keep_first(&mut self, saved: &Saved, store: &SittingStore) -> Result<()> {
        *self = saved.one::<Self>(OPENING)?.filter(|first| first.wallet == self.wallet).unwrap_or(*self);
        store.save(vec![Save::put(OPENING, 0, self)], Vec::new()).await
    }
}

impl Books {
    /// Sends back what is left of any gift first, if `repays` holds.
    pub(super) async fn close(
        wallet: &Wallet,
        results: &[GameResult],
        repays: bool,
        more_may_come: bool,
    ) -> Result<Self> {
        let Opening { balance, mark, .. } = wallet.opening;
        let account = &wallet.player.account;
        let patience = wallet.player.timing.time_to_land();
        let repayments = if repays { gifts::repay_all(account, patience, more_may_come).await? } else { Vec::new() };
        let winnings = results.iter().filter_map(|result| result.stake).map(|stake| stake.net).sum();
        let mut books = Self { winnings, gas: U256::ZERO, given: BTreeMap::new(), repayments, change: I256::ZERO };
        let receiver_of_gift = |attempt: &Attempt| {
            let transaction = attempt.signed.tx();
            let is_return = |to: &Address| books.repayments.iter().any(|repayment| repayment.giver == *to);
            let is_transfer = transaction.input.is_empty() && !transaction.value.is_zero();
            transaction.to.into_to().filter(|to| is_transfer && !is_return(to))
        };
        let account_id = account.account_id();
        let mut signed = account.journal.off_thread(move |journal| journal.attempts_after(&account_id, mark)).await?;
        signed.sort_by_key(|(attempt, _)| attempt.nonce());
        let is_unconfirmed = signed.last().is_some_and(|(last, _)| last.open || receiver_of_gift(last).is_some());
        let (block, mined_count) = await_settled(&wallet.player, &signed, is_unconfirmed).await?;
        signed.retain(|(attempt, _)| attempt.nonce() < mined_count);
        for (attempt, cost) in mined_among(&account.chain, &signed).await {
            books.gas += cost;
            if let Some(to) = receiver_of_gift(&attempt) {
                *books.given.entry(to).or_default() += attempt.signed.tx().value;
            }
        }
        books.change = difference(account.chain.balance(account.address(), block).await?, balance);
        Ok(books)
    }

    /// The winnings less the gas.
    pub fn total(&self) -> I256 {
        self.winnings.saturating_add(difference(U256::ZERO, self.gas))
    }
}

/// Gives a block, and how many transactions the wallet had mined by then. An endpoint can answer from an older block than it
/// has shown before. A gift may lack its confirmations, and a call that its game no longer needs can still be in the pool.
async fn await_settled(player: &Staker<SeriesContract>, signed: &[Signed], is_unconfirmed: bool) -> Result<(u64, u64)> {
    let (chain, wallet) = (&player.account.chain, player.account.address());
    let last_closed = signed.iter().rfind(|(attempt, _)| !attempt.open).map(|(attempt, _)| attempt.nonce());
    let deadline = Instant::now() + Wait::Receipt.duration().max(player.timing.time_to_land());
    loop {
        let block = chain.head().await?.number;
        let mined_count = chain.mined_count(wallet, block).await?;
        let mut is_settled = Some(mined_count) > last_closed;
        if is_settled && is_unconfirmed {
            let confirmed_block = (block + 1).saturating_sub(player.confirmations).min(block);
            is_settled = chain.mined_count(wallet, confirmed_block).await? == mined_count
                && chain.pooled_count(wallet).await? == mined_count;
        }
        if is_settled || Instant::now() >= deadline {
            return Ok((block, mined_count));
        }
        sleep(Wait::AfterFailedRead.duration()).await;
    }
}

/// The transaction that has spent each nonce, with what its gas cost. A process that was killed has left some costs unbooked.
async fn mined_among(chain: &Chain, signed: &[Signed]) -> Vec<(Attempt, U256)> {
    let mut mined = Vec::new();
    let by_nonce = signed.chunk_by(|(first, _), (second, _)| first.nonce() == second.nonce());
    for (age, rivals) in by_nonce.rev().enumerate() {
        let booked = if let [(attempt, Some(cost))] = rivals { Some((attempt.clone(), *cost)) } else { None };
        if booked.is_some() && age >= MOST_RECEIPTS_READ_AGAIN {
            mined.extend(booked);
            continue;
        }
        let attempts: Vec<Attempt> = rivals.iter().map(|(attempt, _)| attempt.clone()).collect();
        let found = receipts::find(chain, &attempts, Wait::Receipt.duration()).await.and_then(|receipt| {
            let attempt = attempts.into_iter().find(|attempt| attempt.hash() == receipt.gas_paid().transaction)?;
            Some((attempt, receipt.cost()))
        });
        mined.extend(found.or(booked));
    }
    mined
}
