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
mod player;
pub mod records;
#[cfg(test)]
mod schedules;
pub mod seat;
mod single;
pub mod step;

pub use self::contract::{Contract, View};
pub use self::driver::{Goal, Progress};
pub use self::entry::{Ending, Entry};
pub use self::player::{Outcome, Player, Start, Stopped, Wager};
pub use self::single::Action;
