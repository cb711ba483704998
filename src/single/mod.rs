//! The single match: its contract, its rows in the journal, its next step, and the tasks that take that step.

pub mod bindings;
pub mod bot;
mod contract;
#[cfg(test)]
mod contract_tests;
mod driver;
mod entry;
mod locate;
pub mod offers;
mod one_step;
mod player;
pub mod reconcile;
#[cfg(test)]
mod schedules;
pub mod seat;
pub mod step;

pub use self::contract::MatchContract;
pub use self::driver::{Goal, Progress};
pub use self::entry::{Ending, Entry};
pub use self::one_step::Action;
pub use self::player::{Outcome, Player, Start, Stopped, Wager};
