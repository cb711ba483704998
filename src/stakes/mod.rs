//! What every staked game shares.

mod contract;
pub mod input;
pub mod reserve;
mod state;

pub use self::contract::{Contract, View};
pub use self::state::StakeState;
