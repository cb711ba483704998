//! A call that no stake depends on: a transfer, a deployment, or a call by a contract's owner.

use alloy::primitives::{Address, B256, U256};
use tokio_util::sync::CancellationToken;

use super::receipts::Fate;
use super::{Account, BackgroundJob, Delivery, Halt, Next, Priority, Round, Task, TxRequest, receipts};
use crate::chain::node::{Chain, Receipt};
use crate::rules::amount::rough_ether;
use crate::rules::call::Call;
use crate::store::journal::Attempt;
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

struct PlainCall {
    chain: Chain,
    account: Address,
    call: Call,
    inquiry: Option<BackgroundJob<Result<Option<Fate>>>>,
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
            Some(Some(Fate::Mined { hash, receipt })) => {
                let attempt = attempts.iter().find(|attempt| attempt.hash() == hash).unwrap_or(last);
                Ok(Mined { hash, value: attempt.signed.tx().value, receipt })
            }
            Some(Some(Fate::Displaced)) => {
                Err(Error::failed(format!("another transaction of this account took the place of {hash}"))
                    .with_hint("try again"))
            }
            Some(Some(Fate::Unknown)) => {
                let cause = format!("the nonce of {hash} is spent, but the node cannot say by which transaction");
                Err(Error::new(ErrorKind::Unreachable, cause)
                    .with_hint("it was probably mined: look it up on an explorer before you repeat it"))
            }
            Some(None) => return Ok(Next::Wait),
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

/// `None` if the nonce only seemed spent. A payment that counts as displaced will be made again, so it takes two
/// inquiries that agree.
async fn inquire(chain: Chain, account: Address, delivery: Delivery, mut head: u64) -> Result<Option<Fate>> {
    let mut displacements = 0;
    for _ in 0..2 {
        match receipts::fate_of(&chain, account, &delivery.attempts, &delivery.rivals, head).await {
            mined @ Fate::Mined { .. } => return Ok(Some(mined)),
            Fate::Displaced => displacements += 1,
            Fate::Unknown => {}
        }
        head = head.max(chain.head().await?.number);
        if Some(chain.mined_count(account, head).await?) <= delivery.nonce() {
            return Ok(None);
        }
    }
    Ok(Some(if displacements == 2 { Fate::Displaced } else { Fate::Unknown }))
}
