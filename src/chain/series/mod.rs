//! The series for a stake. `step` decides what a player does next, `locate` finds the stake on the chain, and `driver`
//! joins those to the journal and the connection. The turns themselves are in `rules/series`.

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
