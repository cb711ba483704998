//! Experiments that need no node: many games at once, to compare strategies and terms.

pub mod card_tournament;
pub mod sim;
