//! The public library: thin wrappers over the code that the commands use.

use std::sync::{Arc, Mutex};

use alloy::primitives::{Address, U256};
use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use crate::chain::deployment::Deployment;
use crate::chain::engine::Account;
use crate::chain::games::Players;
use crate::chain::series::connection::ConnectionOptions;
use crate::chain::series::{SeriesEnding, SeriesOptions};
use crate::chain::single;
use crate::chain::single::{MatchContract, MatchEnding, MatchEntry, MatchOptions};
use crate::chain::stakes::reconcile::Unfinished;
use crate::chain::stakes::{Game, PlayerInput, Request, Staker, Start, Stopped};
use crate::rules::moves::Throw;
use crate::rules::series::bindings as series_bindings;
use crate::rules::series::state::{Path, wins_in_best_of};
use crate::rules::status::Status;
use crate::rules::terms::Terms;
use crate::system::lock;
use crate::{Error, Result};

/// An account at one contract.
#[derive(Clone)]
pub struct Player {
    players: Players,
    /// The outcomes of matches that ended in a `resume` which then failed.
    unreported: Arc<Mutex<Vec<Outcome>>>,
}

/// How a match ended for the player.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// The player's seat.
    pub index: u64,
    /// `Win`, `Lose`, `Tie` or `Refunded`.
    pub result: Status,
    /// The opponent's move, if they revealed it.
    pub opponent_move: Option<String>,
    /// The wei that the contract paid or credited, the stake included. It is 0 if the contract is not a released version
    /// and the node does not show the sum.
    pub payout: U256,
}

/// How a series ended for the player.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SeriesOutcome {
    /// The series' id in its contract.
    pub id: u64,
    /// `Win`, `Lose`, or `Refunded` if nobody joined or a player never came.
    pub result: Status,
    /// Ties included.
    pub throws: Vec<Throw>,
    /// The wei that the contract paid or credited, the stake included.
    pub payout: U256,
}

impl Account {
    /// Deploys the match contract with this account as its owner, and on a dev chain the series contract beside it.
    /// The same owner and terms give the same contracts again. On a chain that lacks the standard CREATE2 deployer,
    /// that is added first.
    pub async fn deploy(&self, terms: &Terms) -> Result<Address> {
        terms.check()?;
        let matches = Deployment::new(self, single::bindings::creation_code(self.address(), terms));
        matches.ensure().await?;
        if self.chain.is_dev() {
            Deployment::new(self, series_bindings::creation_code(self.address(), terms)).ensure().await?;
        }
        Ok(matches.address())
    }
}

impl Player {
    /// Reads the settings of the contract at `address`.
    pub async fn new(account: Account, address: Address) -> Result<Self> {
        let contract = MatchContract::open(account.chain.clone(), address).await?;
        Ok(Self { players: Players::new(account, contract, None, false).await?, unreported: Arc::default() })
    }

    /// Plays one match to its end: commits, waits, reveals, and settles or claims. `against` names a friend, who
    /// must name this player; `None` takes anyone at the same stake.
    ///
    /// If this fails or is dropped, call [`resume`](Self::resume) before the reveal window ends.
    pub async fn play(&self, move_name: &str, stake: U256, against: Option<Address>) -> Result<Outcome> {
        let player = &self.players.matches;
        let input = PlayerInput::default();
        input.choose(player.contract.moves.find(move_name)? as u8);
        let options = MatchOptions::default();
        let request = Request { stake, against: against.unwrap_or_default(), only: None, options };
        let stopped = run_unwatched(player, Start::New(request), &input).await?;
        self.outcome(&stopped.last.entry).ok_or_else(|| Error::failed("the match did not end"))
    }

    /// Plays the best of an odd number of throws to its end, for one stake. It joins an offer on the same terms, or
    /// else makes one. `choose` is given the last throw, and gives the next move, counting from 0; it must not block.
    /// Throws travel directly on a dev chain, and elsewhere through iroh's public relays.
    ///
    /// If this fails or is dropped, call [`resume`](Self::resume) within the reveal window.
    pub async fn play_series(
        &self,
        best_of: u16,
        stake: U256,
        against: Option<Address>,
        mut choose: impl FnMut(Option<Throw>) -> u8,
    ) -> Result<SeriesOutcome> {
        let player = &self.players.series;
        let chain = &player.account.chain;
        let move_count = player.contract.moves.count();
        let path = if chain.is_dev() { Path::Direct } else { Path::Relay };
        let connection = ConnectionOptions { path, relays: Vec::new(), own_address: chain.own_address().await };
        let options = SeriesOptions::new(wins_in_best_of(best_of.into())?, connection);
        let request = Request { stake, against: against.unwrap_or_default(), only: None, options };

        let input = PlayerInput::default();
        let choosing = async {
            loop {
                match choose(input.wanted().await.last) {
                    choice if usize::from(choice) < move_count => input.choose(choice),
                    // A bug in the caller must not cost the stake.
                    _ => input.go_away(),
                }
            }
        };
        let Stopped { last, turns, .. } = tokio::select! {
            stopped = run_unwatched(player, Start::New(request), &input) => stopped?,
            never = choosing => never,
        };
        let entry = last.entry;
        let Some(ending @ SeriesEnding::Settled { payout, .. }) = entry.ending else {
            return Err(Error::failed("the series did not end"));
        };
        let throws = entry.replay(turns, move_count).map(|(throws, _)| throws).unwrap_or_default();
        Ok(SeriesOutcome { id: entry.id, result: ending.result(entry.role), throws, payout })
    }

    /// Carries every unfinished match and series of this account on this contract to its end, all at once, and gives
    /// the matches' outcomes. A series is finished with random moves. A game that another process is playing is left to
    /// that process, and waited for.
    ///
    /// If one cannot be finished, the others still are, and this fails. Their outcomes are kept, and come with those
    /// of the next call that succeeds.
    pub async fn resume(&self) -> Result<Vec<Outcome>> {
        let keep_outcome = |entry: &MatchEntry| lock(&self.unreported).extend(self.outcome(entry));
        let (matches, series) = tokio::join!(
            biased;
            finish_all(&self.players.matches, keep_outcome),
            finish_all(&self.players.series, |_| {})
        );
        matches.and(series)?;
        Ok(std::mem::take(&mut lock(&self.unreported)))
    }

    fn outcome(&self, entry: &MatchEntry) -> Option<Outcome> {
        let MatchEnding::Settled { result, opponent_move, payout } = entry.ending? else { return None };
        let opponent_move = opponent_move.map(|choice| self.players.matches.contract.moves.name(choice.into()));
        Some(Outcome { index: entry.index?, result, opponent_move, payout: payout.unwrap_or_default() })
    }
}

/// The future is boxed so that a caller's compiler need not look through all of iroh's types to see that it is `Send`.
fn run_unwatched<'a, G: Game>(
    player: &'a Staker<G>,
    start: Start<G>,
    input: &'a PlayerInput,
) -> BoxFuture<'a, Result<Stopped<G>>> {
    Box::pin(async move { player.run(start, input, &CancellationToken::new(), |_| {}).await })
}

/// Finishes the journal's games and any that a reorg has reopened, with random moves. One failure stops no other game.
async fn finish_all<G: Game>(player: &Staker<G>, on_end: impl Fn(&G::Entry)) -> Result<()> {
    let on_end = &on_end;
    let finish = |unfinished: Unfinished<G>| async move {
        let input = PlayerInput::default();
        input.go_away();
        let start = Start::Resume(Box::new(player.own(unfinished).await));
        on_end(&run_unwatched(player, start, &input).await?.last.entry);
        Ok(())
    };
    let resumed = player.resume_all(player.unfinished().await?, &CancellationToken::new(), |_| {}, finish).await;
    resumed.outcomes.into_iter().chain(resumed.survey_error.map(Err)).collect()
}
