//! Reading the history through its cache: dropping the blocks that a reorg replaced, and searching for what is missing.

use std::path::{Path, PathBuf};
use std::time::Duration;

use alloy::primitives::B256;
use tokio::time::Instant;

use super::cache::{Cache, Coverage};
use super::census::Census;
use super::search::LogSearch;
use super::{Cause, Extent, History, Missing, Source};
use crate::chain::node::Head;
use crate::chain::notice::{Coping, Notice};
use crate::chain::single::MatchContract;
use crate::rules::text::excerpt;
use crate::system::waits::Wait;
use crate::{Error, ErrorKind, Result};

const KEPT_CHECKPOINTS: usize = 32;
/// A new cache's first checkpoint is this many blocks below the head. No reorg is expected to reach that deep, so that
/// checkpoint stays valid and a reorg does not cost the whole cache.
const DEEP: u64 = 128;

pub struct HistoryReader {
    source: Source,
    contract: MatchContract,
    /// The cache's file. With `None` the cache is in memory, and lasts for one read.
    path: Option<PathBuf>,
}

pub enum Failure {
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

impl HistoryReader {
    pub fn new(contract: &MatchContract, folder: Option<&Path>) -> Self {
        let name = format!("{}-{:x}.sqlite", contract.chain.id(), contract.address);
        Self {
            source: Source::of(contract),
            contract: contract.in_background(),
            path: folder.map(|folder| folder.join(name)),
        }
    }

    /// The games up to `head`, at least those of `extent`. After each query, `progress` is called with the
    /// numbers of blocks and of logs that the query added.
    pub async fn read(&self, head: Head, extent: Extent, mut progress: impl FnMut(u64, u64)) -> Result<History> {
        let mut path = self.path.as_deref();
        let mut may_rebuild = true;
        // A cache file that fails is built afresh once. If it fails again, the cache is kept in memory.
        while let Some(file) = path {
            let error = match self.lock_cache(file).await {
                Err(error) => error,
                Ok(None) => {
                    self.source.chain.notify(Notice::CacheInUse);
                    break;
                }
                Ok(Some(lock)) => match self.read_with(Some((file, lock)), head, extent.clone(), &mut progress).await {
                    Ok(history) => return Ok(history),
                    Err(Failure::Chain(error)) => return Err(error),
                    Err(Failure::Cache(why)) => Error::file("use the cache", file)(excerpt(&why.to_string())),
                },
            };
            if may_rebuild && Cache::remove(file).is_ok() {
                self.source.chain.notify(Notice::Survived(error, Coping::RebuildingCache));
            } else {
                self.source.chain.notify(Notice::Survived(error, Coping::DoingWithoutCache));
                path = None;
            }
            may_rebuild = false;
        }
        self.read_with(None, head, extent, &mut progress).await.map_err(|failure| match failure {
            Failure::Chain(error) => error,
            Failure::Cache(why) => Error::failed(why),
        })
    }

    /// `None` if another process keeps the lock. It may be in a long read, or suspended.
    async fn lock_cache(&self, path: &Path) -> Result<Option<std::fs::File>> {
        let deadline = Instant::now() + Wait::Cache.duration();
        loop {
            let lock = Cache::lock(path)?;
            if lock.is_some() || Instant::now() >= deadline {
                return Ok(lock);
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
    ) -> Result<History, Failure> {
        let mut cache = Cache::open(file)?;
        let (valid_until, mut coverage) = match self.still_valid(cache.coverage()?, head).await? {
            Some(valid) => valid,
            None => (0, self.empty_coverage(head).await?),
        };
        coverage.read.remove(valid_until..u64::MAX);
        // The head becomes a checkpoint first, so that an interrupted read leaves logs that the next one can validate.
        coverage.checkpoints.retain(|(block, _)| *block != head.number);
        coverage.checkpoints.push((head.number, head.hash));
        if coverage.checkpoints.len() > KEPT_CHECKPOINTS {
            coverage.checkpoints.remove(1);
        }
        cache.truncate(valid_until, &coverage)?;

        let ledger = self.source.ledger_in(&cache)?;
        let census = Census::take(&self.contract, head, &ledger).await?;
        let mut history =
            LogSearch { source: &self.source, cache, coverage, census, extent, ledger, progress }.run().await?;
        // The state and the logs may be of two different chains.
        if self.source.chain.hash_of(head.number).await? != head.hash {
            let gaps = history.missing.map(|missing| missing.gaps).unwrap_or_default();
            history.missing = Some(Missing { gaps, cause: Cause::Reorg });
        }
        Ok(history)
    }

    /// The first block whose logs the cache must forget, with its coverage. `None` if it has nothing of this chain.
    async fn still_valid(&self, cached: Option<Coverage>, head: Head) -> Result<Option<(u64, Coverage)>> {
        let origin = self.source.chain.refresh_origin().await?;
        let Some(mut coverage) = cached.filter(|cached| cached.origin == origin) else { return Ok(None) };
        while let Some((block, hash)) = coverage.checkpoints.last().copied() {
            if self.has_block(block, hash, head).await? {
                return Ok(Some((block + 1, coverage)));
            }
            coverage.checkpoints.pop();
        }
        Ok(None)
    }

    async fn has_block(&self, block: u64, hash: B256, head: Head) -> Result<bool> {
        if block >= head.number {
            return Ok((block, hash) == (head.number, head.hash));
        }
        // If the node has pruned an old block, the cache may have the only copy of its logs, and so is kept.
        Ok(self.hash_of(block).await?.map_or(block + DEEP <= head.number, |found| found == hash))
    }

    async fn empty_coverage(&self, head: Head) -> Result<Coverage> {
        let deep = head.number.saturating_sub(DEEP);
        let checkpoints = self.hash_of(deep).await?.map(|hash| (deep, hash)).into_iter().collect();
        Ok(Coverage { origin: self.source.chain.origin(), checkpoints, ..Coverage::default() })
    }

    /// `None` if the node no longer has that block.
    async fn hash_of(&self, block: u64) -> Result<Option<B256>> {
        match self.source.chain.hash_of(block).await {
            Err(error) if error.kind() == ErrorKind::Refused => Ok(None),
            hash => hash.map(Some),
        }
    }
}
