//! The library's calls that take both contracts.

use alloy::primitives::{Address, U256};
use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;

use crate::deployment::Deployment;
use crate::engine::Account;
use crate::game::rules::Throw;
use crate::game::terms::Terms;
use crate::series::connection::ConnectionOptions;
use crate::series::state::Path;
use crate::series::{Challenge, Ending, PlayerInput, Progress, SeriesPlayer, Start, Stopped, wins_in_best_of};
use crate::single::seat::Status;
use crate::single::{Outcome, Player};
use crate::{Error, Result, series, single};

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
            Deployment::new(self, series::bindings::creation_code(self.address(), terms)).ensure().await?;
        }
        Ok(matches.address())
    }
}

impl Player {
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
        let player = SeriesPlayer::beside(self);
        let input = PlayerInput::default();
        let chain = &self.account.chain;
        let path = if chain.is_dev() { Path::Direct } else { Path::Relay };
        let connection = ConnectionOptions { path, relays: Vec::new(), own_address: chain.own_address().await };
        let wins = wins_in_best_of(best_of.into())?;
        let against = against.unwrap_or_default();
        let choosing = async {
            loop {
                match choose(input.wanted().await.last) {
                    choice if usize::from(choice) < self.contract.moves.count() => input.choose(choice),
                    // A bug in the caller must not cost the stake.
                    _ => input.go_away(),
                }
            }
        };
        let start = Start::New(Challenge { stake, wins, against, connection, only: None });
        let stop = CancellationToken::new();
        let Stopped { last: Progress { entry, .. }, turns, .. } = tokio::select! {
            stopped = player.run(start, &input, &stop, |_| {}) => stopped?,
            never = choosing => never,
        };
        let Some(ending @ Ending::Settled { payout, .. }) = entry.ending else {
            return Err(Error::failed("the series did not end"));
        };
        let throws = entry.replay(turns, self.contract.moves.count()).map(|(throws, _)| throws).unwrap_or_default();
        Ok(SeriesOutcome { id: entry.id, result: ending.result(entry.role), throws, payout })
    }

    /// Carries every unfinished match and series of this account on this contract to its end, all at once, and gives
    /// the matches' outcomes. A series is finished with random moves.
    ///
    /// If one cannot be finished, the others still are, and this fails. Their outcomes are kept, and come with those
    /// of the next call that succeeds.
    pub async fn resume(&self) -> Result<Vec<Outcome>> {
        let player = SeriesPlayer::beside(self);
        let input = PlayerInput::default();
        let stop = CancellationToken::new();
        input.go_away();
        let finish = |unfinished| player.run(Start::Resume(Box::new(unfinished)), &input, &stop, |_| {});
        let series = async {
            let stopped = join_all(player.unfinished().await?.into_iter().map(finish)).await;
            stopped.into_iter().try_for_each(|stopped| stopped.map(drop))
        };
        let (matches, series) = tokio::join!(biased; self.resume_matches(), series);
        matches.and(series).map(|()| self.take_unreported())
    }
}
