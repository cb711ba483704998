//! Wagers on rock-paper-scissors through an Ethereum contract: deploy it, play on it, and simulate it.
//!
//! ```
#![doc = include_str!("../examples/match.rs")]
//! ```

#![warn(missing_docs)]

mod api;
mod chain;
mod cli;
mod lab;
mod net;
mod rules;
mod store;
mod system;

pub use alloy::primitives::{Address, I256, U256};

pub use crate::api::{Outcome, Player, SeriesOutcome};
pub use crate::chain::engine::Account;
pub use crate::chain::node::Chain;
pub use crate::chain::node::embedded::Fork;
pub use crate::chain::single::seat::Status;
pub use crate::lab::sim::{Report, Simulation, Standing};
pub use crate::rules::amount::parse_amount;
pub use crate::rules::error::{Error, ErrorKind, Result};
pub use crate::rules::moves::Throw;
pub use crate::rules::terms::Terms;
pub use crate::store::journal::Journal;

/// The `rps` binary. It is not part of the library's interface.
#[doc(hidden)]
pub use crate::cli::main as __main;
