//! The rules of every game, and the formats that players exchange and save.
//!
//! Nothing here does I/O, reads a clock or draws a random number: a caller passes those in. So this module builds
//! alone, with no default features, and its tests need no process but their own.

pub mod amount;
pub mod call;
pub mod cards;
pub mod classics;
pub mod commitment;
pub mod create2;
pub mod duel;
pub mod error;
pub mod invitation;
pub mod knock_out;
pub mod machine;
#[cfg(test)]
pub mod mangling_for_tests;
pub mod moves;
pub mod name;
pub mod networks;
pub mod predictor;
pub mod series;
pub mod signing;
pub mod sitting;
pub mod status;
pub mod strategy;
pub mod terms;
pub mod text;

#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
