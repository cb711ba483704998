//! Which process plays a game. Several can share a home, and a game belongs to the one that holds its lock. Any other
//! *stands by*: it leaves the game alone until the owner has gone, or is about to miss a deadline.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::reconcile::Unfinished;
use super::{Game, GameEntry, GameState, Staker};
use crate::Result;
use crate::store::journal::{Attempt, GameLock};
use crate::system::waits::Wait;

/// A game that this process may play.
pub struct Owned<G: Game> {
    pub entry: G::Entry,
    /// The transactions that earlier runs signed for the game.
    pub attempts: Vec<Attempt>,
    /// `None` if the game was taken over from a process that still has the lock.
    pub lock: Option<GameLock>,
}

impl<G: Game> Staker<G> {
    /// `None` if another process owns the game.
    pub fn try_own(&self, game: &Unfinished<G>) -> Option<Owned<G>> {
        let lock = self.account.journal.lock_game(&game.entry.game_ref())?;
        Some(Owned { entry: game.entry.clone(), attempts: game.attempts.clone(), lock: Some(lock) })
    }

    /// Takes a game, standing by for as long as another process looks after it. The entry is closed if that process
    /// has finished the game meanwhile.
    pub async fn own(&self, mut game: Unfinished<G>) -> Owned<G> {
        if let Some(owned) = self.try_own(&game) {
            return owned;
        }
        let game_ref = game.entry.game_ref();
        let lock = tokio::select! {
            biased;
            lock = self.await_lock(&game.entry) => Some(lock),
            () = self.await_neglect(game.entry.clone()) => None,
        };
        let stored = self.unfinished().await.unwrap_or_default();
        match stored.into_iter().find(|stored| stored.entry.game_ref() == game_ref) {
            Some(stored) => game = stored,
            // If this fails, the game is run once more, and its driver finds the ending.
            None => _ = self.contract.catch_up(&self.account.journal, &mut game.entry, self.confirmations).await,
        }
        Owned { entry: game.entry, attempts: game.attempts, lock }
    }

    async fn await_lock(&self, entry: &G::Entry) -> GameLock {
        loop {
            sleep(Wait::BetweenLockTries.duration()).await;
            if let Some(lock) = self.account.journal.lock_game(&entry.game_ref()) {
                return lock;
            }
        }
    }

    /// Returns when the chain shows that the owner is not doing its job, as when it has been suspended.
    async fn await_neglect(&self, mut entry: G::Entry) {
        let pause = if self.timing.dev { Duration::ZERO } else { self.window_time() / 16 };
        let mut ended_at = None;
        loop {
            // A failed read says nothing about the owner.
            if self.is_overdue(&mut entry).await.unwrap_or(false) {
                return;
            }
            // An owner that is running closes an ended game, and so releases its lock.
            if entry.summary().is_closed
                && ended_at.get_or_insert_with(Instant::now).elapsed() >= self.timing.time_to_land()
            {
                return;
            }
            sleep(pause.max(self.timing.poll())).await;
        }
    }

    /// An owner acts by half of the window, so one that has not with a quarter left is not going to.
    async fn is_overdue(&self, entry: &mut G::Entry) -> Result<bool> {
        let contract = self.contract.in_background();
        let Some(state) = contract.catch_up(&self.account.journal, entry, self.confirmations).await? else {
            return Ok(false);
        };
        let Some(deadline) = state.deadline().filter(|_| entry.is_live_in(&state)) else { return Ok(false) };
        let block = contract.view(state.id(), contract.chain.head().await?.number).await?.block;
        let landing = self.timing.blocks_in(self.timing.time_to_land());
        Ok(if state.awaits(self.account.address()) {
            deadline.saturating_sub(block) <= landing.max(contract.window() / 4)
        } else {
            block > deadline + landing
        })
    }
}
