//! A call that no stake depends on: a transfer, a deployment, or a call by a contract's owner.

use std::time::Duration;

use alloy::primitives::{Address, B256, U256};
use tokio_util::sync::CancellationToken;

use super::receipts::InBlocks;
use super::{Account, BackgroundJob, Delivery, Halt, Next, Priority, Round, Task, TxRequest, receipts};
use crate::chain::node::{Chain, Receipt};
use crate::rules::amount::rough_ether;
use crate::rules::call::Call;
use crate::store::journal::Attempt;
use crate::system::waits::Wait;
use crate::{Error, ErrorKind, Result};

/// A transaction that is in a block.
pub struct Mined {
    pub hash: B256,
    /// The wei that it carried.
    pub value: U256,
    /// Some endpoints give no receipt. Only the contract's state can then show that the call succeeded.
    pub receipt: Option<Receipt>,
}

impl Mined {
    /// In words, if the transaction reverted.
    pub fn failure(&self) -> Option<String> {
        let cost = rough_ether(self.receipt.as_ref().filter(|receipt| !receipt.succeeded())?.cost());
        Some(format!("the transaction {} failed, and its gas cost {cost}", self.hash))
    }
}

enum TxOutcome {
    /// The nonce only seemed spent.
    Waiting,
    Mined(Mined),
    Displaced,
    Unknown,
}

struct PlainCall {
    chain: Chain,
    account: Address,
    call: Call,
    inquiry: Option<BackgroundJob<Result<TxOutcome>>>,
}

impl Account {
    /// Sends a call whose effect the contract shows, and waits until it is mined. If an earlier run left the same call
    /// unmined, that transaction is used. If an earlier run's call has been mined, this one is sent anew.
    pub(crate) async fn complete(&self, call: Call) -> Result<Mined> {
        let mined = self.mine(call.clone()).await?;
        self.require_success(&call, mined).await
    }

    /// Like `complete`, but a transaction that reverts is no error.
    pub(crate) async fn mine(&self, call: Call) -> Result<Mined> {
        let earlier = self.close_if_mined(self.cut_short(&call).await?).await?;
        self.follow(call, earlier).await
    }

    /// Closes the attempts whose nonces are spent, and gives the others.
    pub(crate) async fn close_if_mined(&self, mut attempts: Vec<Attempt>) -> Result<Vec<Attempt>> {
        if !attempts.is_empty() {
            let mined_count = self.chain.mined_count(self.address(), self.chain.head().await?.number).await?;
            let spent: Vec<Attempt> = attempts.extract_if(.., |attempt| attempt.nonce() < mined_count).collect();
            let close = move |database: &_| spent.iter().try_for_each(|attempt| attempt.close(database, None));
            self.journal.off_thread(|journal| journal.write(close)).await?;
        }
        Ok(attempts)
    }

    /// The signings of this same call that an earlier run never saw mined.
    pub(crate) async fn cut_short(&self, call: &Call) -> Result<Vec<Attempt>> {
        let account_id = self.account_id();
        let intent = call.intent();
        self.journal.off_thread(move |journal| journal.open_attempts_of(&account_id, intent)).await
    }

    /// A transfer of any sum to this address that an earlier run never saw mined, with its signings.
    pub(crate) async fn cut_short_transfer(&self, to: Address) -> Result<Option<(Call, Vec<Attempt>)>> {
        let account_id = self.account_id();
        let attempts = self.journal.off_thread(move |journal| journal.open_attempts_from(&account_id, 0)).await?;
        let transfer_in = |attempt: &Attempt| {
            let call = Call::transfer(to, attempt.signed.tx().value);
            (call.intent() == attempt.intent).then_some(call)
        };
        let Some(call) = attempts.iter().find_map(transfer_in) else { return Ok(None) };
        let earlier = self.cut_short(&call).await?;
        Ok(Some((call, earlier)))
    }

    /// Follows the `earlier` signings to their end, even if one is mined already. Signs anew only if there are none.
    pub(crate) async fn resume_or_send(&self, call: Call, earlier: Vec<Attempt>) -> Result<Mined> {
        let mined = self.follow(call.clone(), earlier).await?;
        self.require_success(&call, mined).await
    }

    async fn follow(&self, call: Call, earlier: Vec<Attempt>) -> Result<Mined> {
        let task = PlainCall { chain: self.chain.clone(), account: self.address(), call, inquiry: None };
        self.run(task, earlier, &CancellationToken::new(), |()| {}).await
    }

    /// The error names the transaction that reverted, and what its gas cost.
    pub(crate) async fn require_success(&self, call: &Call, mined: Mined) -> Result<Mined> {
        let Some(failure) = mined.failure() else { return Ok(mined) };
        // A fresh estimate usually gives the reason.
        let estimate = async { self.chain.estimate(self.address(), call, self.chain.head().await?.number).await };
        Err(match estimate.await {
            Ok(_) => Error::failed(failure).with_hint("try again"),
            Err(reason) => reason.and(failure),
        })
    }
}

impl Task for PlainCall {
    type News = ();
    type Output = Mined;

    fn advance(&mut self, round: &mut Round, _: &mut dyn FnMut(())) -> Result<Next<Mined>, Halt> {
        round.hurried = true;
        let delivery = round.delivery(&self.call);
        let mined_count = round.mined_count()?;
        let Some(last) = delivery.attempts.last().filter(|last| last.nonce() < mined_count) else {
            self.inquiry = None;
            return match delivery.obstacle().cloned() {
                None => Ok(Next::Send(TxRequest::new(self.call.clone(), Priority::Plain, None))),
                Some(error) if delivery.attempts.is_empty() => Err(Halt::Failed(error)),
                Some(error) => {
                    Err(Halt::Failed(error.and("it may yet be mined, and the same call again sees it through")))
                }
            };
        };
        let hash = last.hash();
        let attempts = delivery.attempts.clone();
        let ending = match BackgroundJob::collect(&mut self.inquiry).transpose().map_err(Halt::Retry)? {
            Some(TxOutcome::Mined(mined)) => Ok(mined),
            Some(TxOutcome::Displaced) => {
                Err(Error::failed(format!("another transaction of this account took the place of {hash}"))
                    .with_hint("try again"))
            }
            Some(TxOutcome::Unknown) => {
                let cause = format!("the nonce of {hash} is spent, but the node cannot say by which transaction");
                Err(Error::new(ErrorKind::Unreachable, cause)
                    .with_hint("it was probably mined: look it up on an explorer before you repeat it"))
            }
            Some(TxOutcome::Waiting) => return Ok(Next::Wait),
            None => {
                if self.inquiry.is_none() {
                    self.inquiry =
                        Some(round.spawn(inquire(self.chain.clone(), self.account, delivery, round.head.number)));
                }
                return Ok(Next::Wait);
            }
        };
        let receipt = ending.as_ref().ok().and_then(|mined| mined.receipt.clone());
        round.save(move |database| {
            attempts.iter().try_for_each(|attempt| attempt.close(database, receipt.as_ref().map(Receipt::gas_paid)))
        });
        ending.map(Next::Done).map_err(Halt::Failed)
    }
}

/// Finds out which transaction spent the call's nonce. A missing receipt proves nothing: the call counts as displaced
/// only if a rival has a receipt, or if two searches of the blocks both lack its hash.
async fn inquire(chain: Chain, account: Address, delivery: Delivery, head: u64) -> Result<TxOutcome> {
    let Delivery { attempts, rivals, .. } = &delivery;
    let mined = |hash: B256, receipt: Option<Receipt>| {
        let attempt = attempts.iter().find(|attempt| attempt.hash() == hash).or(attempts.last());
        let value = attempt.map(|attempt| attempt.signed.tx().value).unwrap_or_default();
        TxOutcome::Mined(Mined { hash, value, receipt })
    };
    let by_receipt = |receipt: Receipt| mined(receipt.transaction_hash, Some(receipt));
    if let Some(receipt) = receipts::find(&chain, attempts, Wait::PromptReceipt.duration()).await {
        return Ok(by_receipt(receipt));
    }
    let mut head = head;
    let mut absences = 0;
    for _ in 0..2 {
        head = head.max(chain.head().await?.number);
        if Some(chain.mined_count(account, head).await?) <= delivery.nonce() {
            return Ok(TxOutcome::Waiting);
        }
        if receipts::find(&chain, rivals, Duration::ZERO).await.is_some() {
            return Ok(TxOutcome::Displaced);
        }
        let in_blocks = receipts::search_blocks(&chain, account, attempts, head).await;
        if let InBlocks::Found(hash, receipt) = in_blocks {
            return Ok(mined(hash, receipt));
        }
        if let Some(receipt) = receipts::find(&chain, attempts, Wait::Receipt.duration()).await {
            return Ok(by_receipt(receipt));
        }
        absences += u32::from(matches!(in_blocks, InBlocks::Absent));
    }
    Ok(if absences == 2 { TxOutcome::Displaced } else { TxOutcome::Unknown })
}
