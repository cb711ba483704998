//! A task inside the loop: its type erased, its way back to the caller, and the loop's notes about it.

use std::collections::BTreeSet;
use std::time::Duration;

use alloy::primitives::B256;
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::write_queue::WriteId;
use super::{Exposure, Halt, Next, Round, Task};
use crate::chain::node::Chain;
use crate::chain::notice::{Coping, Notice};
use crate::store::journal::GameRef;
use crate::system::waits::Wait;
use crate::{Error, Result};

pub struct RunningTask {
    pub task: Box<dyn AnyTask>,
    /// The most that a unit of gas may cost in this task's transactions.
    pub ceiling: u128,
    pub stop: CancellationToken,
    /// The intent of every call that the task has asked for. The outbox keeps the transactions of these.
    pub intents: BTreeSet<B256>,
    /// The intent of the call that the task asked for in its last round that worked, if it asked for one.
    pub last_requested: Option<B256>,
    last_good_poll: Instant,
    /// How many polls in a row have failed for this task.
    pub failed_polls: u32,
    /// Set when the task ends. The caller hears of the end once this write has been tried.
    pub ended: Option<WriteId>,
}

/// A [`Task`] of any type, joined to its caller.
pub trait AnyTask: Send {
    fn advance(&mut self, round: &mut Round) -> Result<Next<()>, Halt>;
    fn patience(&self) -> Duration;
    fn time_left(&self) -> Option<Duration>;
    fn stake(&self) -> Option<(GameRef, Exposure)>;
    fn fail(&mut self, error: Error);
    fn is_abandoned(&self) -> bool;
    fn report(self: Box<Self>);
}

struct TaskWithCaller<T: Task> {
    task: T,
    news: mpsc::UnboundedSender<T::News>,
    outcome: Option<Result<T::Output>>,
    end: oneshot::Sender<Result<T::Output>>,
}

impl<T: Task> AnyTask for TaskWithCaller<T> {
    fn advance(&mut self, round: &mut Round) -> Result<Next<()>, Halt> {
        Ok(match self.task.advance(round, &mut |news| _ = self.news.send(news))? {
            Next::Wait => Next::Wait,
            Next::Send(request) => Next::Send(request),
            Next::Done(output) => {
                self.outcome = Some(Ok(output));
                Next::Done(())
            }
        })
    }

    fn patience(&self) -> Duration {
        self.task.patience()
    }

    fn time_left(&self) -> Option<Duration> {
        self.task.time_left()
    }

    fn stake(&self) -> Option<(GameRef, Exposure)> {
        self.task.stake()
    }

    fn fail(&mut self, error: Error) {
        self.outcome = Some(Err(error));
    }

    fn is_abandoned(&self) -> bool {
        self.end.is_closed()
    }

    fn report(self: Box<Self>) {
        if let Some(outcome) = self.outcome {
            let _ = self.end.send(outcome);
        }
    }
}

impl RunningTask {
    pub fn new<T: Task>(
        task: T,
        ceiling: u128,
        stop: CancellationToken,
        news: mpsc::UnboundedSender<T::News>,
        end: oneshot::Sender<Result<T::Output>>,
    ) -> Self {
        Self {
            task: Box::new(TaskWithCaller { task, news, outcome: None, end }),
            ceiling,
            stop,
            intents: BTreeSet::new(),
            last_requested: None,
            last_good_poll: Instant::now(),
            failed_polls: 0,
            ended: None,
        }
    }

    pub fn is_live(&self) -> bool {
        self.ended.is_none()
    }

    /// Notes that the task had every read that it needed, and which call it asked for, if any.
    pub fn note_good_poll(&mut self, requested: Option<B256>) {
        self.last_good_poll = Instant::now();
        self.failed_polls = 0;
        self.last_requested = requested;
        self.intents.extend(requested);
    }

    /// Counts a failed poll, and gives whether the task goes on. A task is given up only after two failures, and only
    /// once its stake can no longer be saved.
    pub fn outlasts(&mut self, error: &Error, chain: &Chain) -> bool {
        self.failed_polls += 1;
        let patience = self.task.patience();
        if !patience.is_zero() {
            chain.notify(Notice::Survived(error.clone(), Coping::Retrying));
        }
        self.failed_polls < 2 || self.last_good_poll.elapsed() < patience.max(Wait::FailingReads.duration())
    }
}
