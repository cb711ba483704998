//! The single match: its contract, its row in the journal, what it observes, and its next step.

mod actions;
pub mod bindings;
mod contract;
#[cfg(test)]
mod contract_tests;
mod driver;
mod entry;
mod game;
mod observer;
pub mod offers;
pub mod reveal;
#[cfg(test)]
mod schedule_tests;
mod search;
pub mod seat;
pub mod step;

pub use self::contract::MatchContract;
pub use self::entry::{MatchEnding, MatchEntry};
pub use self::game::{Goal, MatchOptions};
