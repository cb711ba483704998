//! The series: its contract, its signed turns, its rows in the journal, its next step, and its use of the connection.

mod actions;
pub mod connection;
mod contract;
#[cfg(test)]
mod contract_tests;
mod driver;
mod entry;
mod game;
mod locate;
mod message;
pub mod pairing;
#[cfg(test)]
mod parser_tests;
mod queue;
#[cfg(test)]
mod schedule_tests;
pub mod step;

pub use self::contract::SeriesContract;
pub use self::driver::{ConnectionState, SeriesDetail};
pub use self::entry::{SeriesEnding, SeriesEntry};
pub use self::game::SeriesOptions;
