//! What every staked game shares.

pub mod reserve;
