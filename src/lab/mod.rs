//! TODO

pub mod card_tournament;
pub mod sim;
