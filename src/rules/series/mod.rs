//! TODO

pub mod bindings;
pub mod record;
pub mod state;
pub mod transcript;
pub mod turn;
