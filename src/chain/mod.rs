//! Everything that needs a chain.
//!
//! `node` makes requests, and `engine` gets an account's transactions mined. `stakes` runs any staked game on the
//! engine, and `single` and `series` are the two games. `artifact`, `abi` and `explain` read anyone's contract and its
//! transactions. `sitting` and `organiser` drive the machines of an invitation. The rest needs both games.

pub mod abi;
pub mod artifact;
pub mod deployment;
pub mod engine;
pub mod explain;
pub mod games;
pub mod gifts;
pub mod history;
pub mod node;
pub mod notice;
pub mod organiser;
pub mod public_contract;
pub mod series;
pub mod single;
pub mod sitting;
pub mod source;
pub mod stakes;
pub mod treasury;
