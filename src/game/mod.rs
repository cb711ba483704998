//! The rules that every game shares. Nothing here does I/O.

pub mod commitment;
pub mod rules;
pub mod strategy;
pub mod terms;
