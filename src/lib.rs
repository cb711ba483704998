//! Wagers on rock-paper-scissors through an Ethereum contract: deploy it, play on it, and simulate it.
//!
//! ```
#![doc = include_str!("../examples/match.rs")]
//! ```

#![warn(missing_docs)]

#[cfg(feature = "app")]
mod api;
#[cfg(feature = "app")]
mod chain;
#[cfg(feature = "app")]
mod cli;
#[cfg(feature = "app")]
mod lab;
// A browser uses only a guest's side.
#[cfg(feature = "net")]
#[cfg_attr(not(feature = "app"), allow(dead_code, unused_imports))]
mod net;
// With no I/O built in, nothing calls most of the rules.
#[cfg_attr(not(feature = "app"), allow(dead_code, unused_imports))]
mod rules;
#[cfg(feature = "app")]
mod store;
#[cfg(feature = "net")]
#[cfg_attr(not(feature = "app"), allow(dead_code))]
mod system;
#[cfg(all(feature = "web", not(feature = "app")))]
mod web;

pub use alloy::primitives::{Address, I256, U256};

#[cfg(feature = "app")]
pub use crate::api::{Outcome, Player, SeriesOutcome};
#[cfg(feature = "app")]
pub use crate::chain::engine::Account;
#[cfg(feature = "app")]
pub use crate::chain::node::Chain;
#[cfg(feature = "app")]
pub use crate::chain::node::embedded::Fork;
#[cfg(feature = "app")]
pub use crate::lab::sim::Simulation;
#[cfg(feature = "app")]
pub use crate::lab::sim::report::{Report, Standing};
pub use crate::rules::amount::parse_amount;
pub use crate::rules::error::{Error, ErrorKind, Result};
pub use crate::rules::moves::Throw;
pub use crate::rules::status::Status;
pub use crate::rules::terms::Terms;
#[cfg(feature = "app")]
pub use crate::store::journal::Journal;

/// The `rps` binary. It is not part of the library's interface.
#[doc(hidden)]
#[cfg(feature = "app")]
pub use crate::cli::main as __main;
