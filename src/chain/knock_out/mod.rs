//! TODO

pub mod organiser;
pub mod referee;
pub mod staked_referee;
