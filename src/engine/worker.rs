//! The loop: look at the chain, let every task decide, and carry out what they order.

use std::collections::BTreeSet;
use std::time::Duration;

use alloy::primitives::{Address, B256};
use alloy::signers::local::PrivateKeySigner;
use indicatif::HumanDuration;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::background_job::Wakeup;
use super::block_reads::BlockReads;
use super::poll_interval::{PollInterval, lag};
use super::sender::{Poll, Sender};
use super::write_queue::WriteId;
use super::{Halt, Next, Risk, Risks, Round, Task, TxRequest};
use crate::error::Remedy;
use crate::eth::{Chain, Timing};
use crate::store::journal::{Attempt, GameRef, Journal};
use crate::util::lock;
use crate::util::waits::Wait;
use crate::{Error, Result};

pub enum Message {
    Start(RunningTask, Vec<Attempt>),
    PollNow,
}

/// A task, and what the loop keeps about it.
pub struct RunningTask {
    task: Box<dyn AnyTask>,
    ceiling: u128,
    stop: CancellationToken,
    /// Of every call that it has ordered.
    intents: BTreeSet<B256>,
    last_requested: Option<B256>,
    last_good_poll: Instant,
    failed_polls: u32,
    /// It has ended, and its end is reported once the journal has got this far.
    ended: Option<WriteId>,
}

/// A [`Task`] of any type, joined to its caller.
trait AnyTask: Send {
    fn advance(&mut self, round: &mut Round) -> Result<Next<()>, Halt>;
    fn patience(&self) -> Duration;
    fn stake(&self) -> Option<(GameRef, Option<Risk>)>;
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

    fn stake(&self) -> Option<(GameRef, Option<Risk>)> {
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
        let task = Box::new(TaskWithCaller { task, news, outcome: None, end });
        let (intents, last_requested, failed_polls, ended) = Default::default();
        Self { task, ceiling, stop, intents, last_requested, last_good_poll: Instant::now(), failed_polls, ended }
    }

    /// Counts a failed look. It is given up only after two, and once its stake can no longer be saved.
    fn outlasts(&mut self, error: &Error, chain: &Chain) -> bool {
        self.failed_polls += 1;
        let patience = self.task.patience();
        if !patience.is_zero() {
            chain.warn(error.clone().and("this goes on trying"));
        }
        self.failed_polls < 2 || self.last_good_poll.elapsed() < patience.max(Wait::FailingReads.duration())
    }
}

pub struct Worker {
    chain: Chain,
    account: Address,
    risks: Risks,
    wakeup: Wakeup,
    sender: Sender,
    tasks: Vec<RunningTask>,
    interval: PollInterval,
    /// `None` if the last look failed.
    reads: Option<(BlockReads, Timing)>,
    polls: u64,
    next_poll: Instant,
    has_warned_of_silence: bool,
}

impl Worker {
    pub fn new(chain: Chain, journal: Journal, key: PrivateKeySigner, risks: Risks) -> Self {
        let account = key.address();
        let wakeup = Wakeup::default();
        let sender = Sender::new(chain.clone(), journal, key, wakeup.clone());
        let (tasks, reads, polls, has_warned_of_silence) = Default::default();
        let interval = PollInterval::new();
        let next_poll = Instant::now();
        Self { chain, account, risks, wakeup, sender, tasks, interval, reads, polls, next_poll, has_warned_of_silence }
    }

    pub async fn run(mut self, mut inbox: mpsc::UnboundedReceiver<Message>) {
        let wakeup = self.wakeup.clone();
        loop {
            let is_playing = self.tasks.iter().any(|running| running.ended.is_none());
            tokio::select! {
                biased;
                message = inbox.recv() => match message {
                    Some(message) => self.receive(message),
                    None => return,
                },
                () = sleep_until(self.next_poll), if is_playing => {}
                () = wakeup.notified() => {}
            }
            while let Ok(message) = inbox.try_recv() {
                self.receive(message);
            }
            self.sender.writes.advance();
            self.tidy();
            if self.tasks.iter().any(|running| running.ended.is_none()) {
                self.round().await;
                self.sender.writes.advance();
                self.tidy();
            }
            self.sender.release_lock();
        }
    }

    fn receive(&mut self, message: Message) {
        if let Message::Start(mut running, signed_before) = message {
            if self.tasks.is_empty() {
                self.interval = PollInterval::new();
            }
            self.tidy();
            self.forget_unwanted();
            running.intents = signed_before.iter().map(|attempt| attempt.intent).collect();
            let head = self.reads.as_ref().map(|(reads, _)| reads.head).unwrap_or_default();
            self.sender.outbox.adopt(signed_before, head);
            self.tasks.push(running);
        }
        self.interval.quicken();
        self.next_poll = Instant::now();
    }

    /// Lets go of the tasks that are over, and brings the list of money at risk up to date.
    fn tidy(&mut self) {
        let writes = &self.sender.writes;
        let is_over = |running: &mut RunningTask| {
            running.task.is_abandoned() || running.ended.is_some_and(|end| writes.outcome(end).is_some())
        };
        let over: Vec<RunningTask> = self.tasks.extract_if(.., is_over).collect();
        *lock(&self.risks) = self.tasks.iter().filter_map(|running| running.task.stake()).collect();
        if !over.is_empty() {
            self.forget_unwanted();
        }
        over.into_iter().for_each(|running| running.task.report());
    }

    fn forget_unwanted(&mut self) {
        self.sender.keep_only(&self.tasks.iter().flat_map(|running| running.intents.iter().copied()).collect());
    }

    async fn round(&mut self) {
        let polled_at = Instant::now();
        let is_new_poll = polled_at >= self.next_poll;
        if is_new_poll && let Err(error) = self.poll().await {
            (0..self.tasks.len()).for_each(|running| self.note_failed_poll(running, error.clone()));
            self.reads = None;
            self.next_poll = Instant::now() + Wait::AfterFailedRead.duration();
        }
        let Some((mut reads, timing)) = self.reads.take() else { return };
        let (requests, held, mut eventful) = self.decide(&mut reads, timing, is_new_poll).await;
        // Looking takes at most half of a slow endpoint's time.
        let rested_at = Instant::now() + polled_at.elapsed().min(timing.poll());
        eventful |= self.deliver(requests, &held, &mut reads, timing).await;
        self.reads = Some((reads, timing));

        if eventful {
            self.interval.quicken();
        }
        if is_new_poll || eventful && timing.dev {
            self.next_poll = rested_at.max(polled_at + self.interval.next_pause(timing));
        }
        let after_failure = self
            .tasks
            .iter()
            .any(|running| running.failed_polls > 0)
            .then(|| polled_at + Wait::AfterFailedRead.duration());
        self.next_poll = self.sender.next_retry().into_iter().chain(after_failure).fold(self.next_poll, Instant::min);
    }

    async fn poll(&mut self) -> Result<()> {
        let timing = self.chain.timing().await?;
        let head = self.chain.head().await?;
        self.interval.saw(head);
        self.polls += 1;
        self.reads = Some((BlockReads::at(head), timing));
        if timing.dev || timing.on_demand {
            return Ok(());
        }
        let silence = lag(head, timing).unwrap_or(self.interval.silence());
        let is_silent = silence >= timing.stall();
        if is_silent && !self.has_warned_of_silence {
            let node = self.chain.node_name();
            let time = HumanDuration(silence);
            let cause = format!(
                "{node} has had no new block for {time}: it has stopped following the chain, or the chain has stopped"
            );
            self.chain.warn(Error::failed(cause).with_remedy(Remedy::OtherEndpoint));
        }
        self.has_warned_of_silence = is_silent;
        // A backup gets its chance before the tasks are told that blocks have stopped.
        if silence >= timing.stall() / 2 {
            self.chain.try_next_endpoint();
        }
        Ok(())
    }

    /// Gives the orders with their ceilings, the calls of tasks that could not look, and whether anything happened.
    async fn decide(
        &mut self,
        reads: &mut BlockReads,
        timing: Timing,
        is_new_poll: bool,
    ) -> (Vec<(TxRequest, u128)>, Vec<B256>, bool) {
        let mut requests = Vec::new();
        let mut held = Vec::new();
        let mut eventful = false;
        let stalled = self.interval.silence() >= timing.stall();
        let mut undecided: Vec<usize> =
            (0..self.tasks.len()).filter(|running| self.tasks[*running].ended.is_none()).collect();
        while !undecided.is_empty() {
            for index in std::mem::take(&mut undecided) {
                let running = &mut self.tasks[index];
                let Sender { outbox, writes, .. } = &mut self.sender;
                let head = reads.head;
                let leaving = running.stop.is_cancelled();
                let wakeup = &self.wakeup;
                let mut round = Round {
                    poll: self.polls,
                    head,
                    timing,
                    stalled,
                    leaving,
                    reads,
                    outbox,
                    writes,
                    wakeup,
                    eventful,
                    hurried: false,
                };
                let next = running.task.advance(&mut round);
                eventful = round.eventful;
                round.hurried.then(|| self.interval.hurry());
                if next.is_ok() {
                    running.last_good_poll = Instant::now();
                    running.failed_polls = 0;
                    running.last_requested = None;
                }
                match next {
                    Ok(Next::Wait) => {}
                    Ok(Next::Send(request)) => {
                        running.last_requested = Some(request.call.intent());
                        running.intents.extend(running.last_requested);
                        requests.push((request, running.ceiling));
                    }
                    Ok(Next::Done(())) => running.ended = Some(writes.latest()),
                    Err(Halt::Missing) => undecided.push(index),
                    Err(Halt::Retry(error)) => {
                        held.extend(running.last_requested);
                        if is_new_poll || running.failed_polls == 0 {
                            self.note_failed_poll(index, error);
                        }
                    }
                    Err(Halt::Failed(error)) => self.fail(index, error),
                }
            }
            reads.fetch_missing(&self.chain, self.account).await;
        }
        (requests, held, eventful)
    }

    async fn deliver(
        &mut self,
        requests: Vec<(TxRequest, u128)>,
        held: &[B256],
        reads: &mut BlockReads,
        timing: Timing,
    ) -> bool {
        if requests.is_empty() {
            self.sender.stop_waiting_for_lock();
            return false;
        }
        let chain = self.chain.clone();
        let _first_in_line = chain.right_of_way().await;
        if matches!(reads.mined_count(), Err(Halt::Missing)) {
            reads.fetch_missing(&self.chain, self.account).await;
        }
        match reads.mined_count() {
            Ok(mined_count) => {
                self.sender
                    .deliver(requests, held, Poll { number: self.polls, head: reads.head, timing, mined_count })
                    .await
            }
            Err(Halt::Retry(error) | Halt::Failed(error)) => {
                self.chain.warn(error.clone());
                requests
                    .iter()
                    .for_each(|(request, _)| self.sender.outbox.record_failure(request.call.intent(), error.clone()));
                false
            }
            Err(Halt::Missing) => false,
        }
    }

    fn note_failed_poll(&mut self, index: usize, error: Error) {
        if self.tasks[index].ended.is_none() && !self.tasks[index].outlasts(&error, &self.chain) {
            self.fail(index, error);
        }
    }

    fn fail(&mut self, index: usize, error: Error) {
        self.tasks[index].task.fail(error);
        self.tasks[index].ended = Some(self.sender.writes.latest());
    }
}
