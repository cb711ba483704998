//! What a staked game must supply: its contract ([`Game`]), that contract's view of one game ([`GameState`]), its row in
//! the journal ([`GameEntry`]), and a [`Driver`] that observes and decides.

use std::ops::Deref;

use alloy::primitives::{Address, U256};
use rusqlite::Connection;

use super::{Action, Contract, Driver, PlayerInput, Progress, Request, StakeState, Staker, Stopped, View};
use crate::chain::engine::{Halt, Round};
use crate::chain::node::Head;
use crate::rules::call::Call;
use crate::rules::series::transcript::Row;
use crate::store::journal::{GameRef, Journal, Scope};
use crate::{Error, Result};

/// There are two staked games, and shared code asks which one it is running wherever they differ only a little.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// One throw. The player's only move is part of the stake, and so is chosen first.
    Match,
    /// Signed turns for one stake. Players race for offers and tables, so a stake can revert through no fault of theirs.
    Series,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Match => "match",
            Self::Series => "series",
        }
    }
}

/// A staked game. It is implemented by the type that reads the game's contract.
pub trait Game: Deref<Target = Contract> + Clone + Send + Sync + 'static {
    type State: GameState;
    type Entry: GameEntry<State = Self::State>;
    type Driver: Driver<Self>;
    /// What a [`Request`] needs beside the stake and the opponent.
    type Options: Clone + Send + Sync;
    /// What [`Progress`] says of this game alone, such as its step.
    type Detail: Clone + PartialEq + Send + Sync;

    const KIND: Kind;

    /// How many turns a hostile opponent could force onto the chain. Gas is kept for them.
    fn turns_to_reserve(options: &Self::Options) -> u32;

    /// Whether the result is certain, so that only the ending and its confirmations remain.
    fn is_decided(now: &Progress<Self>) -> bool {
        now.state == StakeState::Ended
    }

    // Starting and stopping

    /// Waits until a stake is unlikely to race another player's, and gives the request to stake on then.
    fn await_turn(
        _: &Staker<Self>,
        request: &Request<Self>,
        _has_missed: bool,
    ) -> impl Future<Output = Request<Self>> + Send {
        async { request.clone() }
    }

    /// A driver for a game that is not in the journal yet. No request may carry the game's secrets.
    /// `may_make_way` lets an offer be taken back in order to join another, which is done once at most.
    fn new_game(
        player: &Staker<Self>,
        request: &Request<Self>,
        input: &PlayerInput,
        head: Head,
        may_make_way: bool,
    ) -> impl Future<Output = Result<Self::Driver>> + Send;

    fn resumed_game(player: &Staker<Self>, entry: Self::Entry, input: &PlayerInput) -> Self::Driver;

    /// Whether the game was closed as missed with no wait for confirmations, because its stake had reverted.
    fn is_unconfirmed_miss(_: &Progress<Self>) -> bool {
        false
    }

    /// Whether the same request is worth another stake, after one that got no game.
    fn may_stake_again(_: &Request<Self>) -> bool {
        true
    }

    /// Why a new stake got no game.
    fn explain_miss(last: Option<&Progress<Self>>) -> Error;

    /// Completes an entry that has ended with no payout, if the chain shows one.
    fn read_payout(&self, _: &Journal, _: &mut Self::Entry) -> impl Future<Output = ()> + Send {
        async {}
    }

    /// A match has none.
    fn load_turns(_: &Journal, _: &Self::Entry) -> impl Future<Output = Result<Vec<Row>>> + Send {
        async { Ok(Vec::new()) }
    }

    /// The player's last move and the opponent's, for a strategy to learn from. The opponent may have hidden theirs.
    fn last_throw(&self, stopped: &Stopped<Self>) -> Option<(u8, Option<u8>)>;

    // Reading the contract

    /// A copy whose requests give way to urgent ones.
    fn in_background(&self) -> Self;

    fn view(&self, id: u64, block: u64) -> impl Future<Output = Result<View<Self::State>>> + Send;

    fn view_in(&self, round: &mut Round, id: u64) -> Result<View<Self::State>, Halt>;

    /// Everyone's games that have not ended. It can take many requests.
    fn live_games(&self) -> impl Future<Output = Result<Vec<Self::State>>> + Send;

    /// Looks once for an unfinished entry's stake, and updates the entry in memory. It sets the ending only if that has
    /// its confirmations. Gives the game's state, if the stake was found.
    fn catch_up(
        &self,
        journal: &Journal,
        entry: &mut Self::Entry,
        confirmations: u64,
    ) -> impl Future<Output = Result<Option<Self::State>>> + Send;

    /// For a bot. Whenever the offers change, it tells `watcher` a request for each one that the player could take and
    /// that `own` would not take anyway. `live` is a recent result of `live_games`. It ends only if the engine does.
    fn follow_offers(
        player: &Staker<Self>,
        own: Option<&Request<Self>>,
        live: Vec<Self::State>,
        watcher: impl FnMut(Vec<Request<Self>>) + Send,
    ) -> impl Future<Output = Error> + Send;

    // Cancel, claim and resign

    /// The call that does `action`. `None` if the chain is as asked already, and an error if the contract would refuse.
    fn call_for(&self, action: Action, view: &View<Self::State>, caller: Address) -> Result<Option<Call>>;

    /// Fails if the journal shows that `action`, though allowed, would cost the player more than doing nothing.
    fn check_is_wise(&self, _: Action, _: &Self::State, _: &Self::Entry, _: &Journal) -> Result<()> {
        Ok(())
    }
}

/// One game as its contract shows it.
pub trait GameState: Clone + Send + Sync + 'static {
    /// The number that the contract knows the game by.
    fn id(&self) -> u64;

    /// Whether the contract holds this player's stake for the game.
    fn has_stake_of(&self, player: Address) -> bool;

    /// The last block in which to act, if a deadline runs.
    fn deadline(&self) -> Option<u64>;

    /// Whether this player may lose money by not acting before the deadline.
    fn awaits(&self, player: Address) -> bool;

    /// Whether this player has lost everything by missing the deadline. Only the winner then gains by a claim, so the
    /// loser closes the game in the journal while the contract still lists it.
    fn is_forfeited_by(&self, player: Address, block: u64) -> bool;

    /// Whether a reorg has given the id of the `earlier` state to another live game.
    fn replaces(&self, earlier: &Self) -> bool;
}

/// One game's row in the journal.
pub trait GameEntry: Clone + PartialEq + Send + Sync + 'static {
    type State;

    fn game_ref(&self) -> GameRef;

    fn summary(&self) -> Summary;

    fn stake_call(&self) -> Call;

    /// Whether `state` is this very game, and has not ended. An id alone proves nothing, since a reorg or a reset node
    /// can give it to another game.
    fn is_live_in(&self, state: &Self::State) -> bool;

    /// Notes that the contract shows the game as live, even if the entry had an ending.
    fn mark_live(&mut self, state: &Self::State);

    /// Stores a new entry, and gives it its row number.
    fn insert(self, journal: &Journal) -> Result<Self>;

    /// Stores what has been learnt since.
    fn update(&self, database: &Connection) -> rusqlite::Result<()>;

    /// Closes an entry whose stake was never signed, unless another process has signed it meanwhile.
    fn abandon(&self, database: &Connection) -> rusqlite::Result<()>;

    /// Those with no ending, of every account and contract.
    fn unfinished(journal: &Journal) -> Result<Vec<Self>>;

    /// The entries, closed or not, among which the one that is live in `state` would be.
    fn candidates(journal: &Journal, scope: Scope, state: &Self::State) -> Result<Vec<Self>>;
}

/// The part of an entry that every game has.
pub struct Summary {
    pub scope: Scope,
    pub stake: U256,
    /// The throws that win a series. It is zero for a match.
    pub wins: u8,
    /// The player's seat in a match that the contract has taken. It is `None` for a series.
    pub index: Option<u64>,
    /// The only opponent whom the player accepts, or zero for anyone.
    pub against: Address,
    pub opponent: Option<Address>,
    /// The game has ended, or its stake can no longer get in.
    pub is_closed: bool,
    /// `None` unless the contract has paid out.
    pub settlement: Option<Settlement>,
}

pub struct Settlement {
    /// The stake included. `None` if the contract's code is not a released version, and the chain has not shown the sum.
    pub payout: Option<U256>,
    /// False for an offer that nobody joined.
    pub had_opponent: bool,
}
