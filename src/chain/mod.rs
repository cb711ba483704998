//! Everything that needs a chain.
//!
//! `node` makes requests, and `engine` gets an account's transactions mined. `stakes` runs any staked game on the
//! engine, and `single` and `series` are the two games. `artifact`, `abi` and `explain` read anyone's contract and its
//! transactions. The rest needs both games.

pub mod abi;
pub mod artifact;
pub mod deployment;
pub mod engine;
pub mod explain;
pub mod games;
pub mod history;
pub mod knock_out;
pub mod node;
pub mod notice;
pub mod public_contract;
pub mod series;
pub mod single;
pub mod source;
pub mod stakes;
pub mod treasury;
