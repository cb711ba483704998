//! Wall to wall, a card game for two. `game` has its rules, `deal` its dice, and `players` the computer's play.

pub mod deal;
pub mod game;
pub mod players;
mod queue;
pub mod record;
mod search;
mod tactics;
