//! Wagers on rock-paper-scissors through an Ethereum contract: deploy it, play on it, and simulate it.
//!
//! ```
#![doc = include_str!("../examples/match.rs")]
//! ```

#![warn(missing_docs)]

mod api;
mod chooser;
mod cli;
mod deployment;
mod engine;
mod error;
mod eth;
mod game;
mod games;
mod history;
mod invite;
mod offline;
mod peer;
mod public_contract;
mod records;
mod series;
mod sim;
mod single;
mod source;
mod stakes;
mod store;
mod treasury;
mod util;

pub use alloy::primitives::{Address, I256, U256};

pub use crate::api::{Outcome, Player, SeriesOutcome};
pub use crate::engine::Account;
pub use crate::error::{Error, ErrorKind, Result};
pub use crate::eth::Chain;
pub use crate::eth::embedded::Fork;
pub use crate::game::rules::Throw;
pub use crate::game::terms::Terms;
pub use crate::sim::{Report, Simulation, Standing};
pub use crate::single::seat::Status;
pub use crate::store::journal::Journal;
pub use crate::util::amount::parse_amount;

/// The `rps` binary. It is not part of the library's interface.
#[doc(hidden)]
pub use crate::cli::main as __main;
