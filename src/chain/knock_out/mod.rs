//! The organiser of a knock-out, and the referees who follow its series.

pub mod organiser;
pub mod referee;
pub mod staked_referee;
