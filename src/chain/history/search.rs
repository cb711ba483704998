//! Looking for the events that a cache lacks, newest first, at each endpoint in turn.

use std::time::Duration;

use rangemap::RangeSet;

use super::cache::{Cache, Coverage};
use super::census::Census;
use super::event::Decoder;
use super::extent::{Extent, Needs, half_open, without};
use super::ledger::Ledger;
use super::reader::Failure;
use super::{Cause, History, Missing, Source};
use crate::Error;
use crate::chain::node::{SAFE_SPAN, Scanner};

/// A node's logs can be a moment behind its state. So the newest blocks are asked for once more after this pause.
const PAUSE_FOR_LOGS: Duration = Duration::from_millis(300);
/// After this many empty replies in a row, the endpoint is asked whether it has those blocks at all.
const EMPTY_REPLIES_TO_DOUBT: u32 = 32;

pub struct LogSearch<'a, P> {
    pub source: &'a Source,
    pub cache: Cache,
    pub coverage: Coverage,
    pub census: Census,
    pub extent: Extent,
    pub ledger: Ledger,
    /// It is called after each query, with the numbers of blocks and of logs that the query covered.
    pub progress: P,
}

/// One endpoint, and what has been learnt of it in this search.
struct LogSource {
    scanner: Scanner,
    /// The blocks that it has been asked for and had nothing new in.
    spent: RangeSet<u64>,
    /// It gives nothing before this block.
    pruned_before: Option<u64>,
    empty_replies: u32,
}

impl<P: FnMut(u64, u64)> LogSearch<'_, P> {
    /// It is an error only if something is missing and no endpoint gives any logs.
    pub async fn run(mut self) -> Result<History, Failure> {
        let mut outcomes: Vec<Result<Option<u64>, Error>> = Vec::new();
        for scanner in self.source.scanners() {
            let mut endpoint = LogSource { scanner, spent: RangeSet::new(), pruned_before: None, empty_replies: 0 };
            match self.exhaust(&mut endpoint).await {
                Ok(()) => outcomes.push(Ok(endpoint.pruned_before)),
                Err(Failure::Chain(error)) => outcomes.push(Err(error)),
                Err(failure) => return Err(failure),
            }
            if self.needs().is_met() && outcomes.iter().any(Result::is_ok) {
                break;
            }
        }
        let served: Vec<Option<u64>> = outcomes.iter().flatten().copied().collect();
        if let Some(Err(error)) = outcomes.into_iter().next().filter(|_| served.is_empty()) {
            return Err(error.into());
        }

        // Blocks count as read only once their logs are known to be whole.
        let needs = self.needs();
        self.coverage.read = without(&self.coverage.read, &needs.suspect_blocks(&self.ledger, &self.census));
        self.cache.add(Vec::new(), &self.coverage)?;
        let cause = served.into_iter().min().flatten().map_or(Cause::LeftOut, |before| Cause::Pruned { before });
        let missing = (!needs.is_met()).then_some(Missing { gaps: needs.gaps, cause });
        self.ledger.games.retain(|game, _| self.census.has(*game));
        Ok(History { ledger: self.ledger, missing, census: self.census })
    }

    fn needs(&self) -> Needs {
        Needs::of(&self.extent, &self.ledger, &self.census)
    }

    /// Reads until nothing is missing, or the endpoint has nothing more to give.
    async fn exhaust(&mut self, endpoint: &mut LogSource) -> Result<(), Failure> {
        let newest = self.census.block.saturating_sub(SAFE_SPAN - 1)..self.census.block + 1;
        let mut has_paused = false;
        loop {
            let mut needs = self.needs();
            let suspect = needs.suspect_blocks(&self.ledger, &self.census);
            let wanted = needs.blocks_to_read(&suspect, &self.coverage.read, &endpoint.spent);
            if !wanted.is_empty() {
                let outcome = self.read_newest_first(endpoint, wanted, &mut needs).await;
                // The old ledger is dropped first, since each may be large.
                self.ledger = Ledger::default();
                self.ledger = self.source.ledger_in(&self.cache)?;
                outcome?;
            } else if suspect.overlaps(&newest) && !has_paused {
                has_paused = true;
                tokio::time::sleep(PAUSE_FOR_LOGS).await;
                endpoint.spent.remove(newest.clone());
            } else {
                return Ok(());
            }
        }
    }

    async fn read_newest_first(
        &mut self,
        endpoint: &mut LogSource,
        mut wanted: RangeSet<u64>,
        needs: &mut Needs,
    ) -> Result<(), Failure> {
        while let Some(range) = wanted.last().cloned() {
            let (blocks, logs) = match endpoint.scanner.read_some(range.start..=range.end - 1, true).await {
                Ok(answer) => answer,
                Err(_) if endpoint.scanner.serves(self.census.block).await => {
                    endpoint.note_pruned_before(range.end);
                    return Ok(());
                }
                Err(error) => return Err(error.into()),
            };
            let blocks = half_open(&blocks);
            (self.progress)(blocks.end - blocks.start, logs.len() as u64);
            wanted.remove(blocks.clone());
            self.coverage.read.insert(blocks.clone());

            let mut decoder = Decoder::new(self.source.series);
            let may_be_met = needs.may_be_met_by(logs.iter().filter_map(|log| decoder.decode(log)));
            let last_log = logs.last().map(|log| log.block_number.to::<u64>());
            if !self.cache.add(logs, &self.coverage)? {
                // The reply may have been cut short, so the blocks after its last log may still have something.
                endpoint.spent.insert(blocks.start..last_log.map_or(blocks.end, |last| last + 1));
            }
            endpoint.empty_replies = if last_log.is_some() { 0 } else { endpoint.empty_replies + 1 };
            let is_in_doubt = last_log.is_none() && endpoint.empty_replies.is_multiple_of(EMPTY_REPLIES_TO_DOUBT);
            if is_in_doubt && endpoint.scanner.has_pruned(blocks.start).await {
                endpoint.note_pruned_before(blocks.start + 1);
                return Ok(());
            }
            if may_be_met {
                return Ok(());
            }
        }
        Ok(())
    }
}

impl LogSource {
    fn note_pruned_before(&mut self, block: u64) {
        self.spent.insert(0..block);
        self.pruned_before = self.pruned_before.max(Some(block));
    }
}
