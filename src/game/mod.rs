//! The rules that every game shares. Nothing here does I/O.

pub mod classics;
pub mod commitment;
pub mod name;
mod predictor;
pub mod randomness;
pub mod rules;
pub mod signing;
pub mod strategy;
pub mod terms;
