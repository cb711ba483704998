//! Finding out what became of a transaction whose nonce is spent.

use std::time::Duration;

use alloy::primitives::{Address, B256, U256};
use tokio::time::{Instant, sleep};

use super::{Account, account_id};
use crate::Result;
use crate::eth::{Chain, Receipt};
use crate::store::journal::{Attempt, GameRef, Journal, Spending};
use crate::util::waits::Wait;

/// More blocks than this are not searched for a hash.
const MOST_BLOCKS: u64 = 256;

/// The receipt of whichever attempt was mined, asked for repeatedly until `patience` is up. An error from the endpoint
/// counts as no receipt yet.
pub async fn find(chain: &Chain, attempts: &[Attempt], patience: Duration) -> Option<Receipt> {
    let chain = chain.optional();
    let started = Instant::now();
    let mut pause = Duration::from_millis(20);
    loop {
        for attempt in attempts.iter().rev() {
            if let Ok(Some(receipt)) = chain.receipt(attempt.hash()).await {
                return Some(receipt);
            }
        }
        if attempts.is_empty() || started.elapsed() + pause > patience {
            return None;
        }
        sleep(pause).await;
        pause = (pause * 2).min(Wait::BetweenReceiptReads.duration());
    }
}

/// What a search of the blocks since a signing found. It is made when there is no receipt.
pub enum InBlocks {
    Found(B256),
    Absent,
    Unknown,
}

pub async fn search_blocks(chain: &Chain, attempts: &[Attempt], head: u64) -> InBlocks {
    let signed_block = attempts.first().and_then(|first| first.signed_block).filter(|block| *block <= head);
    // A reorg can put the transaction a little before the block that it was signed at.
    let Some(first) = signed_block.map(|block| block.saturating_sub(2)) else { return InBlocks::Unknown };
    let mut saw_any = false;
    for block in (first..=head).take(MOST_BLOCKS as usize) {
        let Ok(hashes) = chain.transactions_in(block).await else { return InBlocks::Unknown };
        if let Some(mined) = attempts.iter().find(|attempt| hashes.contains(&attempt.hash())) {
            return InBlocks::Found(mined.hash());
        }
        saw_any |= !hashes.is_empty();
    }
    if saw_any && head - first < MOST_BLOCKS { InBlocks::Absent } else { InBlocks::Unknown }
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
                    to_close.iter().try_for_each(|(attempt, receipt)| attempt.close(database, receipt.as_ref()))
                });
            }
            journal.spending_of(&game)
        })
        .await
}

async fn is_spent(chain: &Chain, account: Address, nonce: u64) -> Result<bool> {
    Ok(chain.mined_count(account, chain.head().await?.number).await? > nonce)
}
