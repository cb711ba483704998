//! Bringing the cache up to date: dropping the blocks that a reorg replaced, reading new ones, and reading older ones.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::cache::{Cache, Coverage};
use super::event::{Decoder, EventKind, GameId};
use super::ledger::Ledger;
use super::{LAG_BLOCKS, Source};
use crate::eth::{Head, Logged};
use crate::single::MatchContract;
use crate::util::text::excerpt;
use crate::{Error, ErrorKind, Result};

const KEPT_CHECKPOINTS: usize = 32;
/// A new cache's first checkpoint is this many blocks below the head. No reorg is expected to reach that deep, so that
/// checkpoint stays valid and a reorg does not cost the whole cache.
const DEEP: u64 = 128;

/// How far back to read.
#[derive(Clone, Copy)]
pub enum Extent {
    All,
    Since(u64),
    /// Back to this game's offer.
    Offer(GameId),
}

pub struct Reader {
    source: Source,
    /// The cache's file. With `None` the cache is in memory, and lasts for one read.
    path: Option<PathBuf>,
}

enum Failure {
    Cache(rusqlite::Error),
    Chain(Error),
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        Self::Cache(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Chain(error)
    }
}

impl Reader {
    pub fn new(contract: &MatchContract, folder: Option<&Path>) -> Self {
        let name = format!("{}-{:x}.sqlite", contract.chain.id(), contract.address);
        Self { source: Source::of(contract), path: folder.map(|folder| folder.join(name)) }
    }

    /// Every game up to `head`, at least as far back as `extent`. After each query, `progress` is called with the
    /// numbers of blocks and of logs that the query added.
    pub async fn read(&self, head: Head, extent: Extent, mut progress: impl FnMut(u64, u64)) -> Result<Ledger> {
        let mut path = self.path.as_deref();
        let mut may_rebuild = true;
        // A cache file that fails is built afresh once. If it fails again, the cache is kept in memory.
        while let Some(file) = path {
            let error = match self.lock_cache(file).await {
                Err(error) => error,
                Ok(lock) => match self.read_with(Some((file, lock)), head, extent, &mut progress).await {
                    Ok(ledger) => return Ok(ledger),
                    Err(Failure::Chain(error)) => return Err(error),
                    Err(Failure::Cache(why)) => Error::file("use the cache", file)(excerpt(&why.to_string())),
                },
            };
            if may_rebuild && Cache::remove(file).is_ok() {
                self.source.chain.warn(error.and("it is damaged, and is being built afresh"));
            } else {
                self.source.chain.warn(error.and("going on without a cache"));
                path = None;
            }
            may_rebuild = false;
        }
        self.read_with(None, head, extent, &mut progress).await.map_err(|failure| match failure {
            Failure::Chain(error) => error,
            Failure::Cache(why) => Error::failed(why),
        })
    }

    async fn lock_cache(&self, path: &Path) -> Result<std::fs::File> {
        let started = tokio::time::Instant::now();
        loop {
            if let Some(lock) = Cache::lock(path)? {
                return Ok(lock);
            }
            if started.elapsed() > Duration::from_secs(1) {
                self.source.chain.tell("Waiting for another rps, which is reading the same events.");
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    async fn read_with(
        &self,
        file: Option<(&Path, std::fs::File)>,
        head: Head,
        extent: Extent,
        progress: &mut impl FnMut(u64, u64),
    ) -> Result<Ledger, Failure> {
        let mut cache = Cache::open(file)?;
        let chain = &self.source.chain;
        let mut scanner = self.source.scanner();
        let mut coverage = match self.still_valid(cache.coverage()?, head).await? {
            Some(coverage) => {
                cache.truncate(&coverage)?;
                coverage
            }
            None => {
                cache.truncate(&Coverage::default())?;
                self.empty_coverage(head).await?
            }
        };
        // The head becomes a checkpoint first, so that an interrupted read leaves logs that the next one can validate.
        coverage.checkpoints.retain(|(block, _)| *block != head.number);
        coverage.checkpoints.push((head.number, head.hash));
        if coverage.checkpoints.len() > KEPT_CHECKPOINTS {
            coverage.checkpoints.remove(1);
        }

        let mut is_far_enough =
            matches!(extent, Extent::Offer(game) if self.build_ledger(&cache)?.games.contains_key(&game));
        while coverage.end <= head.number {
            let (blocks, logs) = scanner.read_some(coverage.end..=head.number, false).await?;
            coverage.end = blocks.end() + 1;
            is_far_enough |= self.note(&logs, &mut coverage, extent);
            cache.add(&logs, &coverage)?;
            progress(blocks.count() as u64, logs.len() as u64);
        }
        let floor = if let Extent::Since(block) = extent { block } else { 0 };
        while coverage.start > floor && !is_far_enough && !self.has_reached_the_start(&coverage, head).await? {
            let (blocks, logs) = scanner.read_some(floor..=coverage.start - 1, true).await?;
            coverage.start = *blocks.start();
            is_far_enough |= self.note(&logs, &mut coverage, extent);
            cache.add(&logs, &coverage)?;
            progress(blocks.count() as u64, logs.len() as u64);
        }

        let ledger = self.build_ledger(&cache)?;
        if !chain.is_dev() {
            coverage.end = coverage.end.saturating_sub(LAG_BLOCKS).max(coverage.start);
            cache.truncate(&coverage)?;
        }
        Ok(ledger)
    }

    fn build_ledger(&self, cache: &Cache) -> rusqlite::Result<Ledger> {
        let mut ledger = Ledger::default();
        let mut decoder = Decoder::new(self.source.series);
        cache.for_each(|log| {
            if let Some(event) = decoder.decode(log) {
                ledger.add(&event);
            }
        })?;
        Ok(ledger)
    }

    /// The part of the cache that this chain still has, up to `head`.
    async fn still_valid(&self, cached: Option<Coverage>, head: Head) -> Result<Option<Coverage>> {
        let origin = self.source.chain.refresh_origin().await?;
        let Some(mut coverage) = cached.filter(|cached| cached.origin == origin) else { return Ok(None) };
        while let Some((block, hash)) = coverage.checkpoints.last().copied() {
            if (block, hash) == (head.number, head.hash)
                || block < head.number && self.hash_of(block).await? == Some(hash)
            {
                coverage.end = coverage.end.min(block + 1);
                return Ok((coverage.start < coverage.end).then_some(coverage));
            }
            coverage.checkpoints.pop();
        }
        Ok(None)
    }

    async fn empty_coverage(&self, head: Head) -> Result<Coverage> {
        let deep = head.number.saturating_sub(DEEP);
        let next = head.number + 1;
        let checkpoints = self.hash_of(deep).await?.map(|hash| (deep, hash)).into_iter().collect();
        Ok(Coverage {
            origin: self.source.chain.origin(),
            start: next,
            end: next,
            deployments: [false; 2],
            checkpoints,
        })
    }

    /// `None` if the node no longer has that block.
    async fn hash_of(&self, block: u64) -> Result<Option<alloy::primitives::B256>> {
        match self.source.chain.hash_of(block).await {
            Err(error) if error.kind() == ErrorKind::Refused => Ok(None),
            hash => hash.map(Some),
        }
    }

    /// Records in `coverage` any deployment among the logs. Gives whether they have the offer that `extent` asks for.
    fn note(&self, logs: &[Logged], coverage: &mut Coverage, extent: Extent) -> bool {
        let mut decoder = Decoder::new(self.source.series);
        let mut is_found = false;
        for event in logs.iter().filter_map(|log| decoder.decode(log)) {
            match (event.kind, extent) {
                (EventKind::Deployed { is_series: false, .. }, _) => coverage.deployments[0] = true,
                (EventKind::Deployed { is_series: true, .. }, _) => coverage.deployments[1] = true,
                (EventKind::Offered { .. }, Extent::Offer(game)) => is_found |= event.game == Some(game),
                _ => {}
            }
        }
        is_found
    }

    /// A contract's first event is its deployment, so nothing is left to read once each deployment has been seen.
    async fn has_reached_the_start(&self, coverage: &Coverage, head: Head) -> Result<bool> {
        let [matches, series] = coverage.deployments;
        Ok(matches && (series || !self.source.chain.has_code(self.source.series, head.number).await?))
    }
}
