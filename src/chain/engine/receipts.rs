//! Finding out what became of a transaction whose nonce is spent.

use std::time::Duration;

use alloy::primitives::{Address, B256, U64, U256};
use tokio::time::{Instant, sleep};

use super::{Account, account_id};
use crate::Result;
use crate::chain::node::{Chain, MinedCall, Receipt};
use crate::store::journal::{Attempt, GameRef, Journal, Spending};
use crate::system::waits::Wait;

/// More blocks than this are not searched for a hash.
const MOST_BLOCKS: u64 = 256;

/// The receipt of whichever attempt was mined, asked for repeatedly until `patience` is up. An error from the endpoint
/// counts as no receipt yet.
pub async fn find(chain: &Chain, attempts: &[Attempt], patience: Duration) -> Option<Receipt> {
    find_by_hash(chain, &attempts.iter().map(Attempt::hash).collect::<Vec<_>>(), patience).await
}

async fn find_by_hash(chain: &Chain, hashes: &[B256], patience: Duration) -> Option<Receipt> {
    let chain = chain.optional();
    let started = Instant::now();
    let mut pause = Duration::from_millis(20);
    loop {
        for hash in hashes.iter().rev() {
            if let Ok(Some(receipt)) = chain.receipt(*hash).await {
                return Some(receipt);
            }
        }
        if hashes.is_empty() || started.elapsed() + pause > patience {
            return None;
        }
        sleep(pause).await;
        pause = (pause * 2).min(Wait::BetweenReceiptReads.duration());
    }
}

/// What became of a call whose nonce is spent.
pub enum Fate {
    /// The journal can lack the signing with this hash, if its disk was full at the time. Some endpoints give no receipt.
    Mined { hash: B256, receipt: Option<Receipt> },
    /// Another transaction took the nonce.
    Displaced,
    /// The node will not say.
    Unknown,
}

impl From<Receipt> for Fate {
    fn from(receipt: Receipt) -> Self {
        Self::Mined { hash: receipt.transaction_hash, receipt: Some(receipt) }
    }
}

/// `attempts` are the call's signings, and `rivals` those of other calls with the same nonce. A missing receipt proves
/// nothing, so the call counts as displaced only if a rival has a receipt, or if the blocks lack the call too.
pub async fn fate_of(chain: &Chain, account: Address, attempts: &[Attempt], rivals: &[Attempt], head: u64) -> Fate {
    if let Some(receipt) = find(chain, attempts, Wait::PromptReceipt.duration()).await {
        return receipt.into();
    }
    if find(chain, rivals, Duration::ZERO).await.is_some() {
        return Fate::Displaced;
    }
    match search_blocks(chain, account, attempts, head).await {
        mined @ Fate::Mined { .. } => mined,
        otherwise => find(chain, attempts, Wait::Receipt.duration()).await.map_or(otherwise, Fate::from),
    }
}

/// Looks for the transaction that spent the nonce of `attempts`.
async fn search_blocks(chain: &Chain, account: Address, attempts: &[Attempt], head: u64) -> Fate {
    let Some(last) = attempts.last() else { return Fate::Unknown };
    let Some(signed_block) = attempts[0].signed_block.filter(|block| *block <= head) else { return Fate::Unknown };
    // A reorg can put the transaction a little before the block that it was signed at.
    let first = signed_block.saturating_sub(2);
    let mut saw_any = false;
    for block in (first..=head).take(MOST_BLOCKS as usize) {
        let Ok(calls) = chain.calls_in(block).await else { return Fate::Unknown };
        saw_any |= !calls.is_empty();
        let has_the_nonce = |call: &&MinedCall| call.from == account && call.nonce == Some(U64::from(last.nonce()));
        let Some(mined) = calls.iter().find(has_the_nonce) else { continue };
        let is_same_call = |attempt: &Attempt| {
            let signed = attempt.signed.tx();
            (signed.to.into_to(), signed.value, &signed.input) == (mined.to, mined.value, &mined.input)
        };
        if !attempts.iter().any(is_same_call) {
            return Fate::Displaced;
        }
        let receipt = find_by_hash(chain, &[mined.hash], Wait::Receipt.duration()).await;
        return Fate::Mined { hash: mined.hash, receipt };
    }
    if saw_any && head - first < MOST_BLOCKS { Fate::Displaced } else { Fate::Unknown }
}

impl Account {
    /// What a game's transactions cost, as far as the endpoint will say.
    pub(crate) async fn spending_on(&self, game: GameRef, patience: Duration) -> Spending {
        book(&self.chain, &self.journal, self.address(), game, patience).await.unwrap_or_default()
    }

    /// What gas cost in several games, or tries at one, that are over.
    pub(crate) async fn gas_cost_of(&self, games: impl IntoIterator<Item = GameRef>) -> U256 {
        let mut cost = U256::ZERO;
        for game in games {
            cost += self.spending_on(game, Duration::ZERO).await.cost;
        }
        cost
    }
}

/// Records in the journal the receipts that nobody waited for, and gives what a game's transactions cost.
pub async fn book(
    chain: &Chain,
    journal: &Journal,
    account: Address,
    game: GameRef,
    patience: Duration,
) -> Result<Spending> {
    let chain = chain.in_background().optional();
    let account_id = account_id(&chain, account);
    let game_to_read = game.clone();
    let mut attempts = journal.off_thread(move |journal| journal.attempts_for(&account_id, &game_to_read)).await?;
    attempts.sort_by_key(Attempt::nonce);

    let mut to_close = Vec::new();
    for same_nonce in attempts.chunk_by(|a, b| a.nonce() == b.nonce()) {
        if !same_nonce.iter().any(|attempt| attempt.open) {
            continue;
        }
        let mut receipt = find(&chain, same_nonce, Duration::ZERO).await;
        if receipt.is_none() {
            if !is_spent(&chain, account, same_nonce[0].nonce()).await.unwrap_or(false) {
                continue;
            }
            receipt = find(&chain, same_nonce, patience).await;
        }
        if receipt.is_some() || same_nonce.iter().all(|attempt| attempt.age() > Wait::LostReceipt.duration()) {
            to_close.extend(same_nonce.iter().map(|attempt| (attempt.clone(), receipt.clone())));
        }
    }
    journal
        .off_thread(move |journal| {
            if !to_close.is_empty() {
                // Gas totals are only for display, so a failed write is ignored. The next call books them again.
                let _ = journal.write(|database| {
                    to_close.iter().try_for_each(|(attempt, receipt)| {
                        attempt.close(database, receipt.as_ref().map(Receipt::gas_paid))
                    })
                });
            }
            journal.spending_of(&game)
        })
        .await
}

async fn is_spent(chain: &Chain, account: Address, nonce: u64) -> Result<bool> {
    Ok(chain.mined_count(account, chain.head().await?.number).await? > nonce)
}
