//! An account at one game's contract: staking on a new game, or resuming one, and running it on the engine.

use std::time::Duration;

use alloy::primitives::{Address, U256};
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::check::Journaled;
use super::reserve::ReleaseEnded;
use super::task::GameTask;
use super::{Driver, Game, GameEntry, GameState, Kind, News, Owned, PlayerInput, Progress, StakeState, reconcile};
use crate::chain::engine::{Account, Confirmations};
use crate::chain::node::Timing;
use crate::chain::notice::{Coping, Notice};
use crate::rules::amount::rough_ether;
use crate::rules::series::transcript::Row;
use crate::store::journal::{Attempt, GameLock, GameRef, Scope, Spending};
use crate::system::randomness::Randomness;
use crate::system::waits::Wait;
use crate::{Error, ErrorKind, Result};

#[derive(Clone)]
pub struct Staker<G> {
    pub account: Account,
    pub contract: G,
    pub timing: Timing,
    /// The blocks that a pairing or an ending needs before the player acts on it, its own block included.
    pub confirmations: u64,
    /// The same for a series' join, which gives no secret away and so may need fewer.
    pub join_confirmations: u64,
    /// Stake even if the address does not prove the contract's code.
    pub trust_contract: bool,
    /// In wei. It can lower the usual limit on what stakes that get no game may cost.
    pub most_for_misses: U256,
    pub release_ended: ReleaseEnded,
    pub randomness: Randomness,
}

/// The game that a player wants to stake on.
#[derive(Clone)]
pub struct Request<G: Game> {
    pub stake: U256,
    /// The only opponent to accept, or zero for anyone.
    pub against: Address,
    /// Join the offer with this id, or stake nothing.
    pub only: Option<u64>,
    pub options: G::Options,
}

pub enum Start<G: Game> {
    New(Request<G>),
    Resume(Box<Owned<G>>),
}

/// Where a game was left: at its end, or earlier if the player left.
pub struct Stopped<G: Game> {
    pub last: Progress<G>,
    pub turns: Vec<Row>,
    /// Empty unless the game has ended.
    pub spending: Spending,
    /// What gas cost, in wei, for earlier stakes that got no game.
    pub cost_of_misses: U256,
}

impl<G: Game> Staker<G> {
    /// The same player at another game's contract.
    pub fn at<H>(&self, contract: H) -> Staker<H> {
        Staker {
            contract,
            account: self.account.clone(),
            timing: self.timing,
            confirmations: self.confirmations,
            join_confirmations: self.join_confirmations,
            trust_contract: self.trust_contract,
            most_for_misses: self.most_for_misses,
            release_ended: self.release_ended,
            randomness: self.randomness.clone(),
        }
    }

    pub fn scope(&self) -> Scope {
        self.contract.scope(self.account.address())
    }

    /// Roughly how long the contract's window lasts.
    pub fn window_time(&self) -> Duration {
        self.timing.time_of(self.contract.window())
    }

    pub fn track_confirmations<S: PartialEq>(&self) -> Confirmations<S> {
        Confirmations::new(self.account.chain.clone(), self.confirmations, self.window_time())
    }

    /// Runs a game until it ends or the player leaves. Cancelling `stop` takes back an offer that nobody has joined.
    ///
    /// It is an error if a new stake gets no game. After any other error the entry stays unfinished, unless it is
    /// certain that nothing was staked.
    pub async fn run(
        &self,
        start: Start<G>,
        input: &PlayerInput,
        stop: &CancellationToken,
        watcher: impl FnMut(News<G>),
    ) -> Result<Stopped<G>> {
        match start {
            Start::New(request) => {
                let (unconfirmed_misses, to_guard) = mpsc::unbounded_channel();
                let playing = self.run_new(&request, input, stop, watcher, unconfirmed_misses);
                tokio::join!(playing, Box::pin(self.guard_against_reorgs(to_guard))).0
            }
            Start::Resume(owned) => {
                let Owned { entry, attempts, lock } = *owned;
                self.drive(G::resumed_game(self, entry, input), attempts, lock, stop, watcher).await
            }
        }
    }

    /// Stakes afresh for as long as stakes miss in a way that is worth another try, and the budget for misses lasts.
    async fn run_new(
        &self,
        request: &Request<G>,
        input: &PlayerInput,
        stop: &CancellationToken,
        mut watcher: impl FnMut(News<G>),
        unconfirmed_misses: mpsc::UnboundedSender<G::Entry>,
    ) -> Result<Stopped<G>> {
        if G::KIND == Kind::Match {
            input.first_move().await?;
        }
        let mut misses = 0;
        let mut cost_of_misses = U256::ZERO;
        let mut may_make_way = true;
        loop {
            let in_turn = stop.run_until_cancelled(Box::pin(G::await_turn(self, request, misses > 0))).await;
            let in_turn = in_turn
                .ok_or_else(|| with_cost(Error::failed("interrupted before anything was staked"), cost_of_misses))?;
            // Boxed, since binding an endpoint makes this future too deep for the compiler to lay out in place.
            let Journaled { mut driver, lock, budget } =
                Box::pin(self.check_and_journal(&in_turn, input, may_make_way)).await?;
            let game = driver.entry().game_ref();
            let missed = match self.drive(driver, Vec::new(), lock, stop, &mut watcher).await {
                Ok(stopped) if got_no_game(&stopped.last, stop) => Some(stopped.last),
                Ok(stopped) => return Ok(Stopped { cost_of_misses, ..stopped }),
                Err(error) if self.lost_a_race(error.kind(), &game).await => None,
                Err(error) => return Err(error),
            };
            if let Some(last) = missed.as_ref().filter(|last| G::is_unconfirmed_miss(last) && self.confirmations > 1) {
                let _ = unconfirmed_misses.send(last.entry.clone());
            }
            misses += 1;
            cost_of_misses += self.account.gas_cost_of([game]).await;
            may_make_way &= missed.as_ref().is_none_or(|last| last.state != StakeState::Ended);
            let may_repeat = missed.as_ref().is_none_or(|last| last.may_repeat) && !stop.is_cancelled();
            if !may_repeat
                || !G::may_stake_again(request)
                || misses == most_tries(G::KIND)
                || cost_of_misses > budget.misses
            {
                return Err(with_cost(G::explain_miss(missed.as_ref()), cost_of_misses));
            }
        }
    }

    /// A reorg can let in a stake that had reverted. So each is looked at once more when its confirmations would have
    /// passed. If it is live then, it is taken back, or played out at random.
    async fn guard_against_reorgs(&self, mut misses: mpsc::UnboundedReceiver<G::Entry>) {
        let guard = |entry| async move {
            sleep(self.timing.time_to_confirm(self.confirmations)).await;
            if let Err(error) = self.finish_if_live(entry).await {
                self.account.chain.notify(Notice::Survived(error, Coping::NotRechecking));
            }
        };
        stream::poll_fn(|context| misses.poll_recv(context)).for_each_concurrent(None, guard).await;
    }

    async fn finish_if_live(&self, entry: G::Entry) -> Result<()> {
        let journal = &self.account.journal;
        let state = self.contract.catch_up(journal, &mut entry.clone(), self.confirmations).await?;
        let Some(state) = state.filter(|state| entry.is_live_in(state)) else { return Ok(()) };
        let reopened = reconcile::reopen(&self.contract, journal, entry, state.id()).await?;
        let Some(Owned { entry, attempts, lock }) = reopened.and_then(|game| self.try_own(&game)) else {
            return Ok(());
        };
        self.account.chain.notify(Notice::RevertedStakeLetIn);
        let input = PlayerInput::default();
        input.go_away();
        let withdraw = CancellationToken::new();
        withdraw.cancel();
        self.drive(G::resumed_game(self, entry, &input), attempts, lock, &withdraw, |_| {}).await.map(drop)
    }

    /// Whether the stake was never signed, because its estimate showed that someone else had got in first.
    async fn lost_a_race(&self, failure: ErrorKind, game: &GameRef) -> bool {
        G::KIND == Kind::Series && failure == ErrorKind::Reverted && !self.account.is_at_risk(game).await
    }

    /// `signed_before` has the transactions that an earlier run signed for this game.
    pub async fn drive(
        &self,
        mut driver: G::Driver,
        signed_before: Vec<Attempt>,
        lock: Option<GameLock>,
        stop: &CancellationToken,
        watcher: impl FnMut(News<G>),
    ) -> Result<Stopped<G>> {
        let game = driver.entry().game_ref();
        let last = self.account.run(GameTask::<G>::new(driver, self.window_time()), signed_before, stop, watcher).await;
        let is_closed = match &last {
            Ok(last) => last.entry.summary().is_closed,
            Err(_) => !self.account.is_at_risk(&game).await,
        };
        let mut spending = Spending::default();
        if is_closed && last.is_ok() {
            spending = self.account.spending_on(game, Wait::Receipt.duration()).await;
        }
        if let Some(lock) = lock.filter(|_| is_closed) {
            lock.remove();
        }
        let mut last = last?;
        reconcile::complete_payout(&self.contract, &self.account.journal, &mut last.entry).await;
        let turns = G::load_turns(&self.account.journal, &last.entry).await?;
        Ok(Stopped { last, turns, spending, cost_of_misses: U256::ZERO })
    }
}

/// The stake never got in, or its offer was taken back only so as to join another.
fn got_no_game<G: Game>(last: &Progress<G>, stop: &CancellationToken) -> bool {
    let made_way = last.may_repeat && !stop.is_cancelled();
    last.entry.summary().is_closed && (last.state == StakeState::Missed || made_way)
}

fn with_cost(error: Error, gas_cost: U256) -> Error {
    if gas_cost.is_zero() { error } else { error.and(format!("the tries cost {} in gas", rough_ether(gas_cost))) }
}

/// How often a stake that gets no game is tried.
fn most_tries(kind: Kind) -> usize {
    match kind {
        // A stake can lose its nonce to another process, or be outrun by a busy chain.
        Kind::Match => 5,
        // Clients that take no turns can win the race for an offer or a table again and again.
        Kind::Series => 30,
    }
}
