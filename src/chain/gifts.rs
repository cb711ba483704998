//! A guest's side of a gift: finding it on the chain, and sending back what is left. The debt is in the journal from before
//! the gift is asked for, so `resume` can do both after a crash.

use std::collections::BTreeSet;
use std::time::Duration;

use alloy::primitives::{Address, U256};
use tokio::time::{Instant, sleep};

use super::engine::Account;
use super::stakes::transfer;
use crate::rules::call::{Call, Sweep};
use crate::rules::error::Problem;
use crate::store::journal::{Debt, DebtProgress, Journal, Place};
use crate::system::waits::Wait;
use crate::{Error, Result};

/// A gift is mined soon after it is asked for, or else shortly before it is announced. So only this many blocks at each end
/// of a longer wait are searched.
const MOST_BLOCKS_AT_EACH_END: usize = 200;

/// What became of one debt.
#[derive(Debug, Clone)]
pub struct Repayment {
    pub giver: Address,
    pub received: U256,
    /// What went back. After an error the debt stays in the journal.
    pub returned: Result<U256>,
    /// Another gift may be on its way, so the journal goes on expecting one.
    pub is_open: bool,
}

/// The account's debts on its chain.
pub async fn debts_of(account: &Account) -> Result<Vec<Debt>> {
    let mut debts = account.journal.off_thread(Journal::debts).await?;
    let here = (account.chain.id(), account.chain.origin(), account.address());
    debts.retain(|Debt { place, .. }| (place.scope.chain_id, place.origin, place.scope.player) == here);
    Ok(debts)
}

/// Journals that `giver` may send a gift from now on. An open debt to them simply goes on.
pub async fn expect(account: &Account, place: Place, giver: Address, confirmations: u64) -> Result<()> {
    if let Some(debt) = debts_of(account).await?.into_iter().find(|debt| debt.giver == giver) {
        if debt.progress.returning_after.is_none() {
            return Ok(());
        }
        send_back(account, debt).await?;
    }
    expect_after(account, place, giver, account.chain.head().await?.number, confirmations).await
}

async fn expect_after(account: &Account, place: Place, giver: Address, head: u64, confirmations: u64) -> Result<()> {
    let since_nonce = account.chain.mined_count(giver, head).await?;
    // A reorg can put the gift into a block that has the number of one of the latest.
    let since_block = head.saturating_sub(confirmations);
    let progress = DebtProgress { since_block, since_nonce, gifts: Vec::new(), returning_after: None };
    save(account, &Debt { place, giver, progress }).await
}

/// Adds the giver's transfers up to the block `head` that the debt lacks, and gives their sum. Nothing that the giver says is
/// relied on.
pub async fn search(account: &Account, debt: &mut Debt, head: u64) -> Result<U256> {
    let chain = account.chain.in_background();
    let DebtProgress { since_block, since_nonce, .. } = debt.progress;
    let mut unseen: BTreeSet<u64> = (since_nonce..chain.mined_count(debt.giver, head).await?).take(1000).collect();
    let blocks = since_block + 1..=head;
    let newest: Vec<u64> = blocks.clone().rev().take(MOST_BLOCKS_AT_EACH_END).collect();
    let oldest = blocks.take(MOST_BLOCKS_AT_EACH_END).filter(|block| !newest.contains(block));
    let before = debt.received();
    for block in Vec::from_iter(newest.iter().copied().chain(oldest)) {
        if unseen.is_empty() {
            break;
        }
        for mined in chain.calls_in(block).await?.into_iter().filter(|mined| mined.from == debt.giver) {
            let is_new = unseen.remove(&mined.nonce.unwrap_or_default().to());
            let is_known = debt.progress.gifts.iter().any(|(hash, _)| *hash == mined.hash);
            if mined.to == Some(account.address()) && !mined.value.is_zero() && is_new && !is_known {
                debt.progress.gifts.push((mined.hash, mined.value));
            }
        }
    }
    if debt.received() > before {
        save(account, debt).await?;
    }
    Ok(debt.received() - before)
}

/// Settles every debt of the account. A giver's transaction that is in the pool is waited for, up to `patience`.
/// `more_may_come` holds if a request for a gift has had no answer.
pub async fn repay_all(account: &Account, patience: Duration, more_may_come: bool) -> Result<Vec<Repayment>> {
    let mut repayments = Vec::new();
    for mut debt in debts_of(account).await? {
        let mut is_open = more_may_come;
        let returned = async {
            let (head, is_quiet) = await_quiet(account, debt.giver, patience).await?;
            is_open |= !is_quiet;
            search(account, &mut debt, head).await?;
            drop_undone_gifts(account, &mut debt).await?;
            let returned = send_back(account, debt.clone()).await?;
            if is_open {
                expect_after(account, debt.place, debt.giver, head, 0).await?;
            }
            Ok(returned)
        };
        let returned = returned.await;
        repayments.push(Repayment { giver: debt.giver, received: debt.received(), returned, is_open });
    }
    Ok(repayments)
}

/// Gives the latest block, and whether that has all the transactions that the giver is known to have sent.
async fn await_quiet(account: &Account, giver: Address, patience: Duration) -> Result<(u64, bool)> {
    let chain = &account.chain;
    let deadline = Instant::now() + patience;
    let mut sent = u64::MAX;
    loop {
        sent = sent.min(chain.pooled_count(giver).await?);
        let head = chain.head().await?.number;
        let is_quiet = chain.mined_count(giver, head).await? >= sent;
        if is_quiet || Instant::now() >= deadline {
            return Ok((head, is_quiet));
        }
        sleep(Wait::AfterFailedRead.duration()).await;
    }
}

/// A gift that a reorg has undone must not be paid back from the guest's own ether.
async fn drop_undone_gifts(account: &Account, debt: &mut Debt) -> Result<()> {
    let mut mined = Vec::new();
    for (hash, amount) in debt.progress.gifts.clone() {
        if account.chain.transaction(hash).await?.is_some_and(|transfer| transfer.block.is_some()) {
            mined.push((hash, amount));
        }
    }
    debt.progress.gifts = mined;
    Ok(())
}

/// Sends what is left, up to the sum that was given, and closes the debt.
async fn send_back(account: &Account, mut debt: Debt) -> Result<U256> {
    if !account.at_risk().await?.is_empty() {
        return Err(Error::failed("a game is still live"));
    }
    let mark = match debt.progress.returning_after {
        Some(mark) => mark,
        None => account.journal.off_thread(Journal::latest_transaction).await?,
    };
    debt.progress.returning_after = Some(mark);
    save(account, &debt).await?;

    let call = Call::sweep(debt.giver, Sweep { keep: U256::ZERO, most: debt.received() });
    let account_id = account.account_id();
    let signed = account.journal.off_thread(move |journal| journal.attempts_after(&account_id, mark)).await?;
    let earlier: Vec<_> =
        signed.into_iter().map(|(attempt, _)| attempt).filter(|attempt| attempt.intent == call.intent()).collect();
    let is_worth_sending = !earlier.is_empty()
        || !debt.received().is_zero()
            && match transfer::sweep(account, debt.giver, debt.received()).await {
                Err(error) if error.is(Problem::LackOfFunds) => false,
                checked => checked.map(|_| true)?,
            };
    let returned = if is_worth_sending { account.resume_or_send(call, earlier).await?.value } else { U256::ZERO };
    account.journal.off_thread(move |journal| journal.close_debt(&debt)).await?;
    Ok(returned)
}

async fn save(account: &Account, debt: &Debt) -> Result<()> {
    let debt = debt.clone();
    account.journal.off_thread(move |journal| journal.save_debt(&debt)).await
}
