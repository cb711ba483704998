//! What has happened in both contracts, from their events. Playing needs none of it.

mod cache;
pub mod event;
mod follower;
pub mod ledger;
mod reader;
pub mod standings;

use alloy::primitives::Address;

pub use self::follower::{Change, Follower};
pub use self::reader::{Extent, Reader};
use crate::eth::{Chain, LogFilter, Scanner};
use crate::series::SeriesContract;
use crate::single::MatchContract;

/// Backends of one endpoint can be a few blocks apart, and one that lags gives too few logs without saying so.
const LAG_BLOCKS: u64 = 4;

/// A match contract, and the series contract that is or may come to be beside it.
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

    fn scanner(&self) -> Scanner {
        Scanner::new(&self.chain, LogFilter { contracts: vec![self.matches, self.series], topics: Vec::new() })
    }
}
