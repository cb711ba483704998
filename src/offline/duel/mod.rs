//! One round against the computer, proved fair by an HMAC. The win rule is the contract's, in `rules`.

pub mod proof;
pub mod table;
