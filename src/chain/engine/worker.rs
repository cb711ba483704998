//! The loop. In each *round* every task decides what it wants, and the sender delivers that. A round begins with a
//! *poll*, a request for the latest block, if one is due. A round that other work wakes reuses the last poll's block.

use std::time::Duration;

use alloy::primitives::{Address, B256};
use alloy::signers::local::PrivateKeySigner;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::background_job::Wakeup;
use super::block_reads::BlockReads;
use super::head_filter::HeadFilter;
use super::poll_interval::{PollInterval, lag};
use super::running_task::RunningTask;
use super::sender::{Poll, Sender};
use super::{Halt, Next, Risks, Round, TxRequest};
use crate::chain::node::{Chain, Head, Timing};
use crate::chain::notice::{Coping, Notice};
use crate::store::journal::{Attempt, Journal};
use crate::system::waits::Wait;
use crate::system::{clock, lock};
use crate::{Error, Result};

pub enum WorkerCommand {
    Start(RunningTask, Vec<Attempt>),
    PollNow,
}

/// What the tasks decided in one round.
#[derive(Default)]
struct Decisions {
    /// Each with its task's fee ceiling.
    requests: Vec<(TxRequest, u128)>,
    /// The intents that were last asked for by tasks whose reads failed in this round.
    unread: Vec<B256>,
    eventful: bool,
}

pub struct Worker {
    chain: Chain,
    account: Address,
    risks: Risks,
    wakeup: Wakeup,
    sender: Sender,
    tasks: Vec<RunningTask>,
    interval: PollInterval,
    heads: HeadFilter,
    /// The last head that `heads` accepted.
    head: Head,
    /// What has been read of the last poll's block. `None` if that poll failed.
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
        Self {
            chain,
            account,
            risks,
            wakeup,
            sender,
            tasks: Vec::new(),
            interval: PollInterval::new(),
            heads: HeadFilter::default(),
            head: Head::default(),
            reads: None,
            polls: 0,
            next_poll: Instant::now(),
            has_warned_of_silence: false,
        }
    }

    pub async fn run(mut self, mut inbox: mpsc::UnboundedReceiver<WorkerCommand>) {
        let wakeup = self.wakeup.clone();
        loop {
            let has_live_tasks = self.has_live_tasks();
            tokio::select! {
                biased;
                message = inbox.recv() => match message {
                    Some(message) => self.receive(message),
                    None => return,
                },
                () = sleep_until(self.next_poll), if has_live_tasks => {}
                () = wakeup.notified() => {}
            }
            while let Ok(message) = inbox.try_recv() {
                self.receive(message);
            }
            self.sender.writes.advance();
            self.tidy();
            if self.has_live_tasks() {
                self.round().await;
                self.sender.writes.advance();
                self.tidy();
            }
            self.sender.release_lock();
        }
    }

    fn has_live_tasks(&self) -> bool {
        self.tasks.iter().any(RunningTask::is_live)
    }

    fn receive(&mut self, message: WorkerCommand) {
        if let WorkerCommand::Start(mut running, signed_before) = message {
            if self.tasks.is_empty() {
                self.interval = PollInterval::new();
                self.heads = HeadFilter::default();
            }
            self.tidy();
            self.forget_unwanted();
            running.intents = signed_before.iter().map(|attempt| attempt.intent).collect();
            self.sender.outbox.adopt(signed_before, self.head);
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
        let nearest_deadline = self.tasks.iter().filter_map(|running| running.task.time_left()).min();
        self.chain.set_time_left(nearest_deadline.unwrap_or(Duration::MAX));
        if !over.is_empty() {
            self.forget_unwanted();
        }
        for running in over {
            running.task.report();
        }
    }

    /// Drops the transactions and estimates of calls that no remaining task has asked for.
    fn forget_unwanted(&mut self) {
        self.sender.keep_only(&self.tasks.iter().flat_map(|running| running.intents.iter().copied()).collect());
    }

    async fn round(&mut self) {
        let polled_at = Instant::now();
        let is_new_poll = polled_at >= self.next_poll;
        if is_new_poll && let Err(error) = self.poll().await {
            for index in 0..self.tasks.len() {
                self.note_failed_poll(index, error.clone());
            }
            self.reads = None;
            self.next_poll = Instant::now() + Wait::AfterFailedRead.duration();
        }
        let Some((mut reads, timing)) = self.reads.take() else { return };
        let Decisions { requests, unread, eventful } = self.decide(&mut reads, timing, is_new_poll).await;
        // A slow endpoint rests for as long as the reads took, so that polling takes at most half of its time.
        let rested_at = Instant::now() + polled_at.elapsed().min(timing.poll());
        let has_sent = self.deliver(requests, &unread, &mut reads, timing).await;
        self.reads = Some((reads, timing));

        // The tasks then see at once that their calls have gone out.
        if has_sent {
            self.wakeup.notify_one();
        }
        let eventful = eventful || has_sent;
        if eventful {
            self.interval.quicken();
        }
        if is_new_poll || (eventful && timing.dev) {
            self.next_poll = rested_at.max(polled_at + self.interval.next_pause(timing, clock::now()));
        }
        if self.tasks.iter().any(|running| running.failed_polls > 0) {
            self.next_poll = self.next_poll.min(polled_at + Wait::AfterFailedRead.duration());
        }
        if let Some(retry_at) = self.sender.next_retry() {
            self.next_poll = self.next_poll.min(retry_at);
        }
    }

    async fn poll(&mut self) -> Result<()> {
        let timing = self.chain.timing().await?;
        let head = self.chain.head().await?;
        self.interval.saw(head, clock::now());
        if self.heads.accepts(head, timing, Instant::now()) {
            self.polls += 1;
            self.head = head;
            self.reads = None;
        }
        self.reads.get_or_insert_with(|| (BlockReads::at(self.head), timing));
        if !timing.dev && !timing.on_demand {
            self.watch_for_silence(head, timing);
        }
        Ok(())
    }

    /// On a chain whose blocks should come steadily, a long silence means that the endpoint or the chain has stopped.
    fn watch_for_silence(&mut self, head: Head, timing: Timing) {
        let silence = lag(head, timing).unwrap_or(self.interval.silence());
        let is_silent = silence >= timing.stall();
        if is_silent && !self.has_warned_of_silence {
            self.chain.notify(Notice::NoNewBlocks { node: self.chain.node_name(), silence });
        }
        self.has_warned_of_silence = is_silent;
        // A backup gets its chance before the tasks are told that blocks have stopped.
        if silence >= timing.stall() / 2 {
            self.chain.try_next_endpoint();
        }
    }

    /// Advances every live task. A task that lacks a read is advanced again once all that the tasks lack is fetched.
    async fn decide(&mut self, reads: &mut BlockReads, timing: Timing, is_new_poll: bool) -> Decisions {
        let mut decisions = Decisions::default();
        let stalled = self.interval.silence() >= timing.stall();
        let mut undecided: Vec<usize> = (0..self.tasks.len()).filter(|index| self.tasks[*index].is_live()).collect();
        while !undecided.is_empty() {
            for index in std::mem::take(&mut undecided) {
                let running = &mut self.tasks[index];
                let mut round = Round {
                    poll: self.polls,
                    head: reads.head,
                    timing,
                    stalled,
                    leaving: running.stop.is_cancelled(),
                    reads,
                    outbox: &self.sender.outbox,
                    writes: &mut self.sender.writes,
                    wakeup: &self.wakeup,
                    eventful: decisions.eventful,
                    hurried: false,
                };
                let next = running.task.advance(&mut round);
                decisions.eventful = round.eventful;
                if round.hurried {
                    self.interval.hurry();
                }
                match next {
                    Ok(Next::Wait) => running.note_good_poll(None),
                    Ok(Next::Send(request)) => {
                        running.note_good_poll(Some(request.call.intent()));
                        decisions.requests.push((request, running.ceiling));
                    }
                    Ok(Next::Done(())) => {
                        running.note_good_poll(None);
                        running.ended = Some(self.sender.writes.latest());
                    }
                    Err(Halt::Missing) => undecided.push(index),
                    Err(Halt::Retry(error)) => {
                        decisions.unread.extend(running.last_requested);
                        // Rounds that share a poll share its failed reads, which count once.
                        if is_new_poll || running.failed_polls == 0 {
                            self.note_failed_poll(index, error);
                        }
                    }
                    Err(Halt::Failed(error)) => self.fail(index, error),
                }
            }
            reads.fetch_missing(&self.chain, self.account).await;
        }
        decisions
    }

    /// Hands the requests to the sender, and gives whether it sent anything.
    async fn deliver(
        &mut self,
        requests: Vec<(TxRequest, u128)>,
        unread: &[B256],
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
                let stakes_in_hand = self.tasks.iter().filter(|running| running.task.stake().is_some()).count();
                let poll = Poll { number: self.polls, head: reads.head, timing, mined_count, stakes_in_hand };
                self.sender.deliver(requests, unread, poll).await
            }
            Err(Halt::Retry(error) | Halt::Failed(error)) => {
                self.chain.notify(Notice::Survived(error.clone(), Coping::Retrying));
                for (request, _) in &requests {
                    self.sender.outbox.record_failure(request.call.intent(), error.clone());
                }
                false
            }
            Err(Halt::Missing) => false,
        }
    }

    fn note_failed_poll(&mut self, index: usize, error: Error) {
        if self.tasks[index].is_live() && !self.tasks[index].outlasts(&error, &self.chain) {
            self.fail(index, error);
        }
    }

    fn fail(&mut self, index: usize, error: Error) {
        self.tasks[index].task.fail(error);
        self.tasks[index].ended = Some(self.sender.writes.latest());
    }
}
