//! What a running game tells whoever watches it.

use super::Game;
use crate::chain::engine::Risk;
use crate::rules::moves::Throw;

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

/// How a game stands.
#[derive(Clone)]
pub struct Progress<G: Game> {
    pub entry: G::Entry,
    pub state: StakeState,
    /// What leaving now could cost.
    pub risk: Option<Risk>,
    /// The stake got no game for certain, and a fresh one may do better.
    pub may_repeat: bool,
    /// This is a dev chain that mines only on demand, and its blocks have stopped.
    pub stalled: bool,
    pub detail: G::Detail,
}

// A derived impl would ask for contracts that can be compared.
impl<G: Game> PartialEq for Progress<G> {
    fn eq(&self, other: &Self) -> bool {
        let Self { entry, state, risk, may_repeat, stalled, detail } = self;
        (entry, state, risk, may_repeat, stalled, detail)
            == (&other.entry, &other.state, &other.risk, &other.may_repeat, &other.stalled, &other.detail)
    }
}

pub enum News<G: Game> {
    /// Told whenever the progress changes.
    Progress(Box<Progress<G>>),
    /// One throw of several. Throws count from 1, and the score has the player's own wins first.
    Thrown { number: u32, throw: Throw, score: [u8; 2] },
    /// The player gave no move for the throw of this number.
    MovedAtRandom(u32),
    /// After too many ties, a random move took the place of the chosen one in the throw of this number.
    MovedToEndTies(u32),
}
