//! The engine's task for one staked game. The game's [`Driver`] decides; this saves, tells and sends.

use std::time::Duration;

use super::{Game, GameEntry, News, Progress, StakeState};
use crate::Error;
use crate::chain::engine::{Exposure, Halt, Next, Priority, Round, Task, TxRequest};
use crate::rules::call::Call;
use crate::store::journal::GameRef;

/// Carries one game of the journal to its end.
pub trait Driver<G: Game>: Send + 'static {
    fn entry(&mut self) -> &mut G::Entry;

    /// Observes the chain and decides, once in each round of the engine. `last` is what it gave the time before.
    /// `None` means that it cannot tell yet how the game stands.
    fn advance(
        &mut self,
        round: &mut Round,
        last: Option<&Progress<G>>,
        tell: &mut dyn FnMut(News<G>),
    ) -> Result<Option<(Progress<G>, Effect)>, Halt>;

    /// For how long a node that fails is worth retrying, because the stake could still be saved.
    fn patience(&self, last: Option<&Progress<G>>) -> Duration;
}

/// What a driver wants from the engine in this round.
pub enum Effect {
    Wait,
    /// Wait for something that can only come with another block. A chain that makes none by itself is given a reason to.
    WaitForBlock,
    Send(Call, Priority),
    /// Keep the signed stake from being mined, by spending its nonce on an empty transaction.
    DisplaceStake,
    /// Close the entry, since the player has left before the stake was signed.
    Abandon,
    /// End the task, whether or not the game has ended.
    Stop,
}

pub struct GameTask<G: Game> {
    driver: G::Driver,
    /// The entry as it was last written.
    saved: G::Entry,
    last: Option<Progress<G>>,
    window_time: Duration,
}

impl<G: Game> GameTask<G> {
    pub fn new(mut driver: G::Driver, window_time: Duration) -> Self {
        Self { saved: driver.entry().clone(), driver, last: None, window_time }
    }

    fn save(&mut self, round: &mut Round, entry: &G::Entry) {
        if *entry != self.saved {
            self.saved = entry.clone();
            let entry = entry.clone();
            round.save(move |database| entry.update(database));
        }
    }

    fn carry_out(&self, round: &mut Round, progress: Progress<G>, effect: Effect) -> Result<Next<Progress<G>>, Halt> {
        let game = Some(progress.entry.game_ref());
        let request = match effect {
            Effect::Wait => return Ok(Next::Wait),
            Effect::WaitForBlock => return Ok(round.block_if_stalled(game).map_or(Next::Wait, Next::Send)),
            Effect::Stop => return Ok(Next::Done(progress)),
            Effect::Abandon => return Err(self.abandon(round, Error::failed("interrupted before anything was staked"))),
            Effect::Send(call, priority) => TxRequest::new(call, priority, game),
            Effect::DisplaceStake => {
                let Some(nonce) = round.delivery(&progress.entry.stake_call()).nonce() else { return Ok(Next::Wait) };
                TxRequest { displaces: Some(nonce), ..TxRequest::new(Call::blank(), Priority::Urgent, game) }
            }
        };
        if request.priority == Priority::Stake
            && progress.state == StakeState::Unsigned
            && let Some(obstacle) = round.delivery(&request.call).obstacle().cloned()
        {
            return Err(self.abandon(round, obstacle));
        }
        if let Some(reason) = round.reason_to_give_up(&request) {
            return Err(Halt::Failed(reason));
        }
        Ok(Next::Send(request.within(progress.risk.map_or(Duration::MAX, |risk| risk.time_left))))
    }

    fn abandon(&self, round: &mut Round, why: Error) -> Halt {
        let entry = self.saved.clone();
        round.save(move |database| entry.abandon(database));
        Halt::Failed(why)
    }
}

impl<G: Game> Task for GameTask<G> {
    type News = News<G>;
    type Output = Progress<G>;

    fn advance(&mut self, round: &mut Round, tell: &mut dyn FnMut(News<G>)) -> Result<Next<Progress<G>>, Halt> {
        let Some((progress, effect)) = self.driver.advance(round, self.last.as_ref(), tell)? else {
            return Ok(Next::Wait);
        };
        self.save(round, &progress.entry);
        if self.last.as_ref() != Some(&progress) {
            self.last = Some(progress.clone());
            tell(News::Progress(Box::new(progress.clone())));
        }
        self.carry_out(round, progress, effect)
    }

    fn patience(&self) -> Duration {
        self.driver.patience(self.last.as_ref())
    }

    fn time_left(&self) -> Option<Duration> {
        match &self.last {
            Some(last) => last.risk.as_ref().map(|risk| risk.time_left),
            None => Some(self.window_time),
        }
    }

    fn stake(&self) -> Option<(GameRef, Exposure)> {
        let exposure =
            self.last.as_ref().map(|last| Exposure { risk: last.risk.clone(), is_decided: G::is_decided(last) });
        Some((self.saved.game_ref(), exposure.unwrap_or_default()))
    }
}
