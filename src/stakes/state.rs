//! Where a stake is.

/// A stake goes from `Unsigned` through `Pending` to `Offered` or `Playing`, and then to `Ended`. A reorg can move it
/// back to any earlier state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StakeState {
    /// The journal has the game, but its stake is not signed.
    Unsigned,
    /// The stake is signed, and can still be mined.
    Pending,
    /// The stake is not in the contract, and can no longer get in.
    Missed,
    /// The contract holds the stake, and no opponent has joined.
    Offered,
    Playing,
    /// The contract has paid out.
    Ended,
}
