//! Wagers on rock-paper-scissors through an Ethereum contract: deploy it, play on it, and simulate it.
//!
//! ```
#![doc = include_str!("../examples/match.rs")]
//! ```

#![warn(missing_docs)]

mod amount;
mod cards;
mod chain;
mod cli;
mod commitment;
#[cfg(test)]
mod contract_tests;
mod dev_accounts;
mod duel;
mod error;
mod files;
mod journal;
mod matches;
mod network;
mod play;
mod rules;
mod send;
mod settings;
mod sim;
mod strategy;
mod terms;
mod text;
mod wallet;

pub use alloy::primitives::{Address, I256, U256};

pub use crate::amount::parse_amount;
pub use crate::chain::Chain;
pub use crate::chain::embedded::Fork;
pub use crate::error::{Error, ErrorKind, Result};
pub use crate::journal::Journal;
pub use crate::matches::Status;
pub use crate::play::{Outcome, Player};
pub use crate::send::Account;
pub use crate::sim::{Report, Simulation, Standing};
pub use crate::terms::Terms;

/// The `rps` binary. It is not part of the library's interface.
#[doc(hidden)]
pub use crate::cli::main as __main;

/// No value here is left half-changed by a panic, so a poisoned lock is as good as any.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
