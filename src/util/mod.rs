//! Amounts, text and files.

pub mod amount;
pub mod files;
pub mod text;
