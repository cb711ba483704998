//! What is saved.

pub mod journal;
pub mod settings;
pub mod wallet;
