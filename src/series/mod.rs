//! The series: its contract, its signed turns, its rows in the journal, its next step, and the connection.

pub mod bindings;
pub mod bot;
pub mod connection;
mod contract;
#[cfg(test)]
mod contract_tests;
mod driver;
mod entry;
mod locate;
mod message;
pub mod one_step;
mod pairing;
mod player;
pub mod reconcile;
pub mod record;
#[cfg(test)]
mod schedules;
pub mod state;
pub mod step;
pub mod transcript;
pub mod turn;

pub use self::contract::SeriesContract;
pub use self::driver::{News, Progress};
pub use self::entry::{Ending, Entry};
pub use self::pairing::Challenge;
pub use self::player::{SeriesPlayer, Start, Stopped, wins_in_best_of};
pub use crate::stakes::input::{Ask, PlayerInput};
