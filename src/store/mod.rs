//! What rps saves. Each format has a version, and an older file is upgraded as it is opened.
//!
//! The `journal` has whatever a stake depends on. `versioned` reads and writes the small JSON files, and `output` the
//! files that a user names.

pub mod invitation;
pub mod journal;
pub mod output;
pub mod own_contracts;
pub mod profile;
pub mod records;
pub mod room_key;
pub mod saved_chain;
pub mod settings;
pub mod versioned;
pub mod wallet;
