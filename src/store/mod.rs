//! What is saved.

pub mod journal;
pub mod output;
pub mod profile;
pub mod records;
pub mod room_key;
pub mod saved_chain;
pub mod settings;
pub mod versioned;
pub mod wallet;
