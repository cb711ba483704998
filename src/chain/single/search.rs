//! Finding a stake that is not where the journal last saw it, with no log queries. Concluding that a stake is gone could
//! lose it, so that conclusion never rests on one reply from the node.

use std::time::Duration;

use tokio::time::timeout;

use super::bindings::issued_index;
use super::seat::Seat;
use super::step::Absence;
use super::{MatchContract, MatchEntry};
use crate::Result;
use crate::chain::engine::receipts::Fate;
use crate::chain::engine::{account_id, receipts};
use crate::chain::node::{Head, Receipt};
use crate::chain::stakes::{GameEntry, reconcile};
use crate::store::journal::{Attempt, Journal};

#[derive(Clone, Copy)]
pub enum SearchResult {
    /// The contract has the stake's commitment at this index, or the stake's receipt says so.
    Live(u64),
    Ended(Seat),
    NotMined,
    Absent {
        why: Absence,
        confirmed: bool,
    },
}

/// What is known of a stake whose nonce is spent, and that two looks at the contract have not found.
#[derive(Clone, Copy)]
struct Evidence {
    /// By the stake's receipt, if there is one.
    succeeded: Option<bool>,
    is_displaced: bool,
    /// The match where the journal last saw the stake, if that has ended and could have been this player's.
    ended: Option<Seat>,
    /// The nonce is spent in a block that has its confirmations.
    confirmed: bool,
}

fn classify(Evidence { succeeded, is_displaced, ended, confirmed }: Evidence) -> SearchResult {
    let absent = |why| SearchResult::Absent { why, confirmed };
    match succeeded {
        // The receipt disagrees with the contract, so a block or a reorg came between the reads.
        Some(true) => SearchResult::NotMined,
        Some(false) => absent(Absence::Reverted),
        None if is_displaced => absent(Absence::Displaced),
        // Endpoints forget old receipts, and some give none.
        None => ended.map_or(absent(Absence::Untraced), SearchResult::Ended),
    }
}

pub struct StakeSearch {
    contract: MatchContract,
    journal: Journal,
    entry: MatchEntry,
    /// The stake's signings.
    pub attempts: Vec<Attempt>,
    confirmations: u64,
    /// This process has seen the match live.
    pub was_seen_live: bool,
    pub receipt: Option<Receipt>,
}

impl StakeSearch {
    pub fn new(contract: MatchContract, journal: Journal, entry: MatchEntry, confirmations: u64) -> Self {
        Self { contract, journal, entry, attempts: Vec::new(), confirmations, was_seen_live: false, receipt: None }
    }

    pub async fn load_attempts(&mut self) -> Result<()> {
        self.attempts = reconcile::stake_attempts(&self.contract, &self.journal, &self.entry).await?;
        Ok(())
    }

    /// For a stake whose nonce has just been seen spent. The caller checks the index that this gives.
    pub async fn by_receipt_first(&mut self, head: Head) -> Result<SearchResult> {
        self.ask_for_receipt().await;
        match self.receipt.as_ref().and_then(|receipt| issued_index(self.contract.address, &receipt.logs)) {
            Some(index) => Ok(SearchResult::Live(index)),
            None => self.thoroughly(head).await,
        }
    }

    pub async fn thoroughly(&mut self, head: Head) -> Result<SearchResult> {
        let chain = self.contract.chain.clone();
        let known_origin = chain.origin();
        let origin = if self.entry.index.is_some() { chain.refresh_origin().await? } else { known_origin };
        if origin != self.entry.origin {
            return self.on_another_chain(head, origin == known_origin && self.was_seen_live).await;
        }
        if !self.is_spent(head.number).await? {
            if !self.has_expired(head.number).await? {
                return Ok(SearchResult::NotMined);
            }
            let confirmed = self.has_expired(self.confirmed(head)).await.unwrap_or(false);
            return Ok(SearchResult::Absent { why: Absence::Expired, confirmed });
        }

        self.ask_for_receipt().await;
        if let Some(found) = self.look(head).await? {
            return Ok(found);
        }

        // The stake is not live, so no reveal is due, and there is time to ask what became of its transaction.
        let player = self.entry.scope.player;
        let fate = receipts::fate_of(&chain, player, &self.attempts, &self.rivals().await, head.number).await;
        let is_displaced = matches!(fate, Fate::Displaced);
        self.receipt = if let Fate::Mined { receipt, .. } = fate { receipt } else { None };
        let head = Some(chain.head().await?).filter(|newer| newer.number > head.number).unwrap_or(head);
        self.contract.forget_last_scan().await;
        if let Some(found) = self.look(head).await? {
            return Ok(found);
        }
        if !self.is_spent(head.number).await? {
            return Ok(SearchResult::NotMined);
        }
        // A match that shows a move which this player never revealed is someone else's.
        let could_be_own = |seat: &Seat| seat.own.shown.is_none() || self.entry.exposed_to.is_some();
        Ok(classify(Evidence {
            succeeded: self.receipt.as_ref().map(Receipt::succeeded),
            is_displaced,
            ended: self.ended_where_last_seen(head).await?.filter(could_be_own),
            confirmed: self.is_spent(self.confirmed(head)).await.unwrap_or(false),
        }))
    }

    /// Follows the receipt, and then asks the contract's list. That is the authority: a stake that is not on it is not at risk.
    async fn look(&self, head: Head) -> Result<Option<SearchResult>> {
        if let Some(found) = self.follow_receipt(head).await? {
            return Ok(Some(found));
        }
        let listed = self.contract.find_live(head, |seat| self.entry.is_live_in(seat)).await?;
        Ok(listed.map(|seat| SearchResult::Live(seat.index)))
    }

    /// For a stake that was made on another chain: a dev chain has been reset, or another node has the same contract.
    async fn on_another_chain(&self, head: Head, was_here: bool) -> Result<SearchResult> {
        if was_here && let Some(seat) = self.ended_where_last_seen(head).await? {
            return Ok(SearchResult::Ended(seat));
        }
        let seat = self.contract.find_live(head, |seat| self.entry.is_live_in(seat)).await?;
        Ok(seat.map_or(SearchResult::Absent { why: Absence::ChainReset, confirmed: true }, |seat| {
            SearchResult::Live(seat.index)
        }))
    }

    async fn ended_where_last_seen(&self, head: Head) -> Result<Option<Seat>> {
        let Some(index) = self.entry.index else { return Ok(None) };
        Ok(Some(self.contract.seat(index, head.number).await?.found)
            .filter(|seat| self.entry.could_have_ended_as(seat)))
    }

    /// The other calls that were signed with the stake's nonce.
    async fn rivals(&self) -> Vec<Attempt> {
        let Some((nonce, stake)) = self.attempts.last().map(|stake| (stake.nonce(), stake.intent)) else {
            return Vec::new();
        };
        let account_id = account_id(&self.contract.chain, self.entry.scope.player);
        let at_nonce = self.journal.off_thread(move |journal| journal.attempts_at(&account_id, nonce)).await;
        at_nonce.into_iter().flatten().filter(|attempt| attempt.intent != stake).collect()
    }

    /// The match that the receipt names, unless the contract disagrees.
    async fn follow_receipt(&self, head: Head) -> Result<Option<SearchResult>> {
        let index = self.receipt.as_ref().and_then(|receipt| issued_index(self.contract.address, &receipt.logs));
        let Some(index) = index else { return Ok(None) };
        let seat = self.contract.seat(index, head.number).await?.found;
        let ended = self.entry.could_have_ended_as(&seat).then_some(SearchResult::Ended(seat));
        Ok(self.entry.is_live_in(&seat).then_some(SearchResult::Live(index)).or(ended))
    }

    /// A reveal may be due, so an endpoint that is slow with receipts is not waited for.
    async fn ask_for_receipt(&mut self) {
        let chain = &self.contract.chain;
        let asking = receipts::find(chain, &self.attempts, Duration::ZERO);
        self.receipt = timeout(chain.optional_wait(), asking).await.ok().flatten();
    }

    async fn is_spent(&self, block: u64) -> Result<bool> {
        let Some(last) = self.attempts.last() else { return Ok(false) };
        Ok(self.contract.chain.mined_count(self.entry.scope.player, block).await? > last.nonce())
    }

    async fn has_expired(&self, block: u64) -> Result<bool> {
        Ok(self.contract.seat(0, block).await?.next_block > self.entry.mine_by)
    }

    /// The newest block that has its confirmations.
    fn confirmed(&self, head: Head) -> u64 {
        head.number.saturating_sub(self.confirmations.saturating_sub(1))
    }
}
