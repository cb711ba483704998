//! The games that need no chain.

pub mod cards;
pub mod duel;
