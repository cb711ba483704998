//! Events as they happen: each once and in order, through outages, and taken back after a reorg.

use std::collections::VecDeque;
use std::time::Duration;

use alloy::primitives::{B256, U64};

use super::Source;
use super::event::{ContractEvent, Decoder};
use crate::Result;
use crate::chain::node::{Head, Scanner, Timing};
use crate::chain::single::MatchContract;

/// A reorg can be followed back through this many polls.
const KEPT_HEADS: usize = 256;
/// A head below the last one may come from a node that lags, so it is believed only after this many polls in a row.
const POLLS_TO_BELIEVE_A_STEP_BACK: u32 = 3;
/// The chain's recent block time is measured over this many heads.
const HEADS_TO_TIME: usize = 5;
const SHORTEST_INTERVAL: Duration = Duration::from_millis(600);
const LONGEST_INTERVAL: Duration = Duration::from_secs(7);

pub enum Change {
    Happened(ContractEvent),
    Undone(ContractEvent),
    /// This is another chain, as after a dev chain's reset, so nothing that was known of it holds.
    Restarted,
}

/// A block's hash, and a log's index in that block.
type LogId = (B256, U64);

pub struct Follower {
    source: Source,
    scanner: Scanner,
    block_time: Duration,
    /// Events before this block are not reported, since the caller has read them already.
    first_block: u64,
    /// The heads of recent polls, oldest first. There is always at least one.
    heads: VecDeque<Head>,
    reported: Vec<(LogId, ContractEvent)>,
    steps_back: u32,
}

impl Follower {
    /// The newest blocks are read again, this many of them. The nodes behind one URL can be a few blocks apart, and one
    /// that lags leaves out logs without saying so.
    pub const LAG_BLOCKS: u64 = 4;

    pub fn after(contract: &MatchContract, head: Head, timing: Timing) -> Self {
        let source = Source::of(contract);
        let block_time = timing.block_time;
        let scanner = Scanner::new(&source.chain, source.filter());
        let first_block = head.number + 1;
        let heads = [head].into();
        Self { source, scanner, block_time, first_block, heads, reported: Vec::new(), steps_back: 0 }
    }

    pub fn head(&self) -> Head {
        self.heads[self.heads.len() - 1]
    }

    /// Three fifths of the recent block time. With one query for each new block's logs, that makes fewer than three
    /// requests a block.
    pub fn poll_interval(&self) -> Duration {
        let recent: Vec<&Head> = self.heads.iter().rev().take(HEADS_TO_TIME).collect();
        let gap = |pair: &[&Head]| {
            Duration::from_secs(
                pair[0].timestamp.saturating_sub(pair[1].timestamp)
                    / pair[0].number.saturating_sub(pair[1].number).max(1),
            )
        };
        let assumed = (recent.len() < 3).then_some(self.block_time);
        (recent.windows(2).map(gap).chain(assumed).min().unwrap_or_default() * 3 / 5)
            .clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL)
    }

    /// Gives the changes since the last poll. A failed poll loses nothing, because the next one covers the same blocks.
    pub async fn poll(&mut self) -> Result<Vec<Change>> {
        let head = self.source.chain.head().await?;
        let last = self.head();
        self.steps_back = if head.number < last.number { self.steps_back + 1 } else { 0 };
        if head.hash == last.hash || (1..POLLS_TO_BELIEVE_A_STEP_BACK).contains(&self.steps_back) {
            return Ok(Vec::new());
        }
        let kept = self.heads_still_in(head).await?;
        // If no earlier head is left, this is a different chain, as after a dev chain's reset.
        let first_changed =
            kept.checked_sub(1).map_or(self.heads[0].number.min(head.number), |place| self.heads[place].number + 1);
        let first_block = self.first_block.min(first_changed);
        let mut from = first_changed.saturating_sub(Self::LAG_BLOCKS).max(first_block);
        let mut found = Vec::new();
        while from <= head.number {
            let (blocks, logs) = self.scanner.read_some(from..=head.number, false).await?;
            let mut decoder = Decoder::new(self.source.series);
            found.extend(logs.iter().filter_map(|log| Some(((log.block_hash, log.log_index), decoder.decode(log)?))));
            from = blocks.end() + 1;
        }

        let is_in = |events: &[(LogId, ContractEvent)], id: &LogId| events.iter().rev().any(|(known, _)| known == id);
        let is_undone =
            |(id, event): &mut (LogId, ContractEvent)| event.moment.block >= first_changed && !is_in(&found, id);
        let undone: Vec<_> = self.reported.extract_if(.., is_undone).collect();
        found.retain(|(id, _)| !is_in(&self.reported, id));
        self.reported.extend(found.iter().cloned());
        self.heads.truncate(kept);
        self.heads.push_back(head);
        self.heads.drain(..self.heads.len().saturating_sub(KEPT_HEADS));
        self.reported.retain(|(_, event)| event.moment.block + Self::LAG_BLOCKS >= self.heads[0].number);
        self.first_block = first_block;
        let undone = undone.into_iter().rev().map(|(_, event)| Change::Undone(event));
        let restart = (kept == 0).then_some(Change::Restarted);
        Ok(undone.chain(restart).chain(found.into_iter().map(|(_, event)| Change::Happened(event))).collect())
    }

    /// How many of the earlier heads are still on the chain that ends in `head`.
    async fn heads_still_in(&self, head: Head) -> Result<usize> {
        for (place, seen) in self.heads.iter().enumerate().rev() {
            let is_known_to_be = seen.hash == head.hash || seen.hash == head.parent_hash;
            if is_known_to_be
                || seen.number + 1 < head.number && self.source.chain.hash_of(seen.number).await? == seen.hash
            {
                return Ok(place + 1);
            }
        }
        Ok(0)
    }
}
