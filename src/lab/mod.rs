//! Experiments that need no node: many games at once to compare strategies and terms, and known cheats.

pub mod card_tournament;
pub mod scenarios;
pub mod sim;
pub mod table;
