//! TODO

pub mod state;
pub mod transcript;
pub mod turn;
