//! The history of both contracts, read from their events. Playing a game does not depend on this module.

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

/// The newest blocks are read again, this many of them. The nodes behind one URL can be a few blocks apart, and one
/// that lags leaves out logs without saying so.
const LAG_BLOCKS: u64 = 4;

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

    fn scanner(&self) -> Scanner {
        Scanner::new(&self.chain, LogFilter { contracts: vec![self.matches, self.series], topics: Vec::new() })
    }
}
