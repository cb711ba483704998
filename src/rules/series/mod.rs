//! A series: many throws for one result, as numbered turns that the players sign in alternation.
//!
//! `turn` says when one turn follows another, by the contract's own rules. A `transcript` is one player's view of the
//! turns so far, and an `onlooker` checks and keeps them all. `state` and `bindings` describe the contract, and `record` is the file that proves a series.

pub mod bindings;
pub mod onlooker;
pub mod record;
pub mod state;
pub mod transcript;
pub mod turn;
