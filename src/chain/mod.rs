//! TODO

pub mod deployment;
pub mod engine;
pub mod games;
pub mod history;
pub mod knock_out;
pub mod node;
pub mod notice;
pub mod public_contract;
pub mod series;
pub mod single;
pub mod source;
pub mod stakes;
pub mod treasury;
