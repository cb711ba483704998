//! Carrying out the next step, again and again, until a match ends.

use std::time::Duration;

use tokio::time::Instant;

use super::sight::{Lookout, stake_attempts};
use super::step::{Loss, Place, Sight, Step, next_step};
use super::{Player, Stop};
use crate::engine::{Flight, Pace, Purpose};
use crate::eth::Head;
use crate::store::journal::{Ending, Entry};
use crate::wager::bindings::Call;
use crate::{Error, ErrorKind, Result};

/// However short the windows, a stake at risk is worth this much retrying.
const LEAST_PATIENCE: Duration = Duration::from_secs(30);
const SHORT_PATIENCE: Duration = Duration::from_secs(3);

/// Where to stop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// As soon as the stake is in the contract.
    Seated,
    Ended,
}

/// What the driver tells whoever watches.
pub enum Event<'a> {
    /// It is about to take this step. Sent at every look, changed or not.
    Step(&'a Entry, &'a Sight, Step),
    /// It failed, and goes on trying because a stake is at risk.
    Trouble(&'a Error),
}

pub type Watcher<'a> = &'a mut (dyn FnMut(Event) + Send);

/// Where the driver stopped.
pub struct Stopped {
    pub entry: Entry,
    pub sight: Sight,
}

struct Driver<'a> {
    player: &'a Player,
    entry: Entry,
    lookout: Lookout<'a>,
    pace: Pace,
    flight: Option<Flight>,
    last: Option<(Sight, Step)>,
    last_seen: Instant,
    /// The node said for certain that it did not take the stake.
    refused: bool,
}

impl Player {
    /// An error leaves the entry unfinished, unless it is certain that nothing was staked.
    pub(crate) async fn drive(
        &self,
        entry: Entry,
        flight: Option<Flight>,
        goal: Goal,
        stop: &Stop,
        watcher: Watcher<'_>,
    ) -> Result<Stopped> {
        let lookout = Lookout::new(&self.game, &self.account.journal, self.confirmations);
        let pace = Pace::of(&self.game.chain).await?;
        let mut driver = Driver {
            player: self,
            entry,
            lookout,
            pace,
            flight,
            last: None,
            last_seen: Instant::now(),
            refused: false,
        };
        let mut failing_since: Option<Instant> = None;
        let mut said = String::new();
        loop {
            let leaving = stop.requested();
            match driver.turn(goal, leaving, watcher).await {
                Ok(Some(sight)) => return Ok(Stopped { entry: driver.entry, sight }),
                Ok(None) => failing_since = None,
                Err(error) => {
                    let failing_for = failing_since.get_or_insert_with(Instant::now).elapsed();
                    if driver.abandon_stake()? || driver.gives_up(&error, failing_for, leaving).await? {
                        return Err(error);
                    }
                    // A revert means that the match moved on between the look and the estimate.
                    if error.kind() != ErrorKind::Reverted && said != error.to_string() {
                        said = error.to_string();
                        watcher(Event::Trouble(&error));
                    }
                }
            }
            tokio::select! {
                () = driver.pace.wait() => {}
                () = stop.wait(), if !leaving => {}
            }
        }
    }
}

impl Driver<'_> {
    /// One look and one step. Gives the last sight once the goal is reached.
    async fn turn(&mut self, goal: Goal, leaving: bool, watcher: Watcher<'_>) -> Result<Option<Sight>> {
        let head = self.player.game.chain.head().await?;
        self.pace.saw(head);
        // Another process may have revealed since.
        let stored = self.player.account.journal.entry_of(self.entry.secret.commitment())?;
        self.entry.exposed_to = stored.and_then(|stored| stored.exposed_to).or(self.entry.exposed_to);

        let sight = Sight { stalled: self.pace.stalled(), ..self.lookout.look(&self.entry, head).await? };
        let step = next_step(&self.entry, &sight, leaving);
        self.last_seen = Instant::now();
        if self.last.replace((sight, step)).is_none_or(|(_, last)| last != step) {
            self.pace.quicken();
        }
        self.lookout.record(&mut self.entry, &sight, step == Step::Finish).await?;
        if goal == Goal::Seated && matches!(sight.place, Place::Seated(_)) {
            return Ok(Some(sight));
        }
        watcher(Event::Step(&self.entry, &sight, step));

        let (contract, id) = (self.entry.scope.contract, self.entry.id);
        match step {
            Step::Finish | Step::Leave => return Ok(Some(sight)),
            Step::Wait(_) => self.flight = None,
            Step::Stake => {
                let pushed = self.push(self.entry.stake_call(), Purpose::Stake(id), head).await;
                self.refused = pushed.as_ref().is_err_and(|error| error.kind() == ErrorKind::Refused);
                pushed?;
            }
            Step::Abandon => return Err(Error::failed("interrupted before anything was staked")),
            Step::Retract => self.retract(head).await?,
            Step::Cancel(index) => self.push(Call::cancel(contract, index), Purpose::Rescue(Some(id)), head).await?,
            Step::Claim(index) => self.push(Call::claim(contract, index), Purpose::Claim(Some(id)), head).await?,
            Step::Reveal(index) => {
                if let (None, Place::Seated(seat)) = (self.entry.exposed_to, sight.place) {
                    let exposed = Entry { exposed_to: Some(seat.other.commitment), ..self.entry.clone() };
                    self.player.account.journal.update(&exposed)?;
                    self.entry = exposed;
                }
                self.push(Call::reveal(contract, index, &self.entry.secret.nonce), Purpose::Rescue(Some(id)), head)
                    .await?;
            }
        }
        Ok(None)
    }

    /// The next look says what came of it.
    async fn push(&mut self, call: Call, purpose: Purpose, head: Head) -> Result<()> {
        self.flight.take_if(|flight| *flight.call() != call);
        let flight = self.flight.get_or_insert_with(|| Flight::new(call, purpose));
        flight.advance(&self.player.account, head).await.map(drop)
    }

    async fn retract(&mut self, head: Head) -> Result<()> {
        let account = &self.player.account;
        let Some(stake) = stake_attempts(&account.journal, &self.entry)?.pop() else { return Ok(()) };
        let blank = Flight::displacing(account, &stake)?;
        self.push(blank.call().clone(), Purpose::Rescue(Some(self.entry.id)), head).await
    }

    /// After an error, closes the entry if its stake cannot be mined: it was never signed, or was refused outright.
    fn abandon_stake(&mut self) -> Result<bool> {
        if self.entry.index.is_some() {
            return Ok(false);
        }
        let journal = &self.player.account.journal;
        let attempts = stake_attempts(journal, &self.entry)?;
        let refused =
            self.refused && attempts.iter().all(|attempt| !attempt.open) && journal.gas_spent(self.entry.id)?.0 == 0;
        if !attempts.is_empty() && !refused {
            return Ok(false);
        }
        self.entry.ending = Some(Ending::Void);
        journal.update(&self.entry)?;
        Ok(true)
    }

    /// It goes on failing until the deadline while a stake is at risk, and else a few seconds.
    async fn gives_up(&self, error: &Error, failing_for: Duration, leaving: bool) -> Result<bool> {
        let (offer, reveal) = (u64::from(self.entry.offer_blocks), u64::from(self.player.game.terms.reveal_blocks));
        let blocks = match self.last.map(|(sight, _)| (sight.place, sight.block)) {
            None => reveal,
            Some((Place::Unsigned | Place::Pending, block)) => {
                self.entry.mine_by.saturating_sub(block) + offer + reveal
            }
            // Even after the reveal, which a reorg could drop.
            Some((Place::Seated(seat), block)) if block <= seat.deadline && (seat.must_reveal() || !leaving) => {
                seat.deadline - block + if seat.is_offer() { reveal } else { 0 }
            }
            _ if matches!(error.kind(), ErrorKind::Unreachable | ErrorKind::Reverted) => {
                return Ok(failing_for >= SHORT_PATIENCE);
            }
            _ => return Ok(true),
        };
        Ok(self.last_seen.elapsed() >= self.player.game.chain.timing().await?.time_of(blocks).max(LEAST_PATIENCE))
    }
}

impl Loss {
    pub fn explain(self) -> Error {
        let cause = match self {
            Self::Expired => "the stake was not mined in time",
            Self::Reverted => "the contract refused the stake when it was mined",
            Self::Displaced => "another transaction of this account took the stake's place",
            Self::ChainReset => "the node was reset, and the match is not on its new chain",
        };
        Error::failed(cause).with_hint("nothing is staked; play again")
    }
}
