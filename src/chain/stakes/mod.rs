//! What every staked game shares: the checks before a stake, running and resuming a game, keeping the journal in step
//! with the chain, the gas reserve, cancel, claim and resign, and the bot. A game plugs in by implementing [`Game`].

mod action;
pub mod bot;
mod budget;
mod check;
mod contract;
mod game;
mod input;
#[cfg(test)]
pub mod mishaps_for_tests;
mod ownership;
mod player;
mod progress;
pub mod reconcile;
pub mod reserve;
mod task;
pub mod transfer;

pub use self::action::Action;
pub use self::budget::GasBudget;
pub use self::contract::{Contract, View};
pub use self::game::{Game, GameEntry, GameState, Kind, Settlement, Summary};
pub use self::input::{PlayerInput, PlayerIntent};
pub use self::ownership::Owned;
pub use self::player::{Request, Staker, Start, Stopped};
pub use self::progress::{News, Progress, StakeState};
pub use self::task::{Driver, Effect};
