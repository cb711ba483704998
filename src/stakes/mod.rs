//! What every staked game shares.

pub mod reserve;
mod state;

pub use self::state::StakeState;
