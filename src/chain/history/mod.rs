//! The history of both contracts, read from their events. Playing a game does not depend on this module.
//!
//! Endpoints prune, lag and cut their replies short, often with no error. So the events are checked against the contracts'
//! state, and a [`History`] is either complete or says what it lacks.

mod audit;
mod cache;
mod census;
pub mod event;
mod extent;
mod follower;
pub mod keys;
pub mod ledger;
mod reader;
mod search;
pub mod standings;
#[cfg(test)]
mod tests;

use alloy::primitives::Address;

pub use self::audit::Gap;
use self::cache::Cache;
pub use self::census::Census;
use self::event::Decoder;
pub use self::extent::Extent;
pub use self::follower::{Change, Follower};
use self::ledger::Ledger;
pub use self::reader::HistoryReader;
use super::node::{Chain, LogFilter, Scanner};
use super::series::SeriesContract;
use super::single::MatchContract;

#[derive(Default)]
pub struct History {
    pub ledger: Ledger,
    /// `None` if the ledger has all that was asked for.
    pub missing: Option<Missing>,
    /// What the ledger was checked against.
    pub census: Census,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Missing {
    /// It can be empty, if what is missing is not a game.
    pub gaps: Vec<Gap>,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The endpoints give no events before this block.
    Pruned { before: u64 },
    /// They answered, but without the events.
    LeftOut,
    /// The chain changed during the read.
    Reorg,
}

impl History {
    /// A game that lacks some of its events would be shown as it no longer is.
    pub fn without_partial_games(mut self) -> Self {
        for gap in self.missing.iter().flat_map(|missing| &missing.gaps).filter(|gap| gap.is_partial) {
            self.ledger.games.remove(gap.games.start());
        }
        self
    }
}

/// A match contract and the address of its series contract, which may not be deployed yet.
#[derive(Clone)]
struct Source {
    chain: Chain,
    matches: Address,
    series: Address,
}

impl Source {
    fn of(contract: &MatchContract) -> Self {
        Self {
            chain: contract.chain.clone(),
            matches: contract.address,
            series: SeriesContract::for_match_contract(contract).address,
        }
    }

    fn filter(&self) -> LogFilter {
        LogFilter { contracts: vec![self.matches, self.series], topics: Vec::new() }
    }

    fn scanners(&self) -> Vec<Scanner> {
        Scanner::for_each_endpoint(&self.chain, &self.filter())
    }

    fn ledger_in(&self, cache: &Cache) -> rusqlite::Result<Ledger> {
        let mut ledger = Ledger::default();
        let mut decoder = Decoder::new(self.series);
        cache.for_each(|log| {
            if let Some(event) = decoder.decode(log) {
                ledger.add(&event);
            }
        })?;
        Ok(ledger)
    }
}
