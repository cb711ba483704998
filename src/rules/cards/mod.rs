//! Wall to wall, a card game for two.

pub mod deal;
pub mod game;
pub mod players;
mod queue;
pub mod record;
mod search;
mod tactics;
