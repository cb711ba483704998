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
use super::backlog::Ticket;
use super::facts::Facts;
use super::pace::{Pace, lag};
use super::sender::{Look, Sender};
use super::{Halt, Next, Risk, Risks, Round, Task, TxRequest};
use crate::error::Remedy;
use crate::eth::{Chain, Timing};
use crate::store::journal::{Attempt, GameRef, Journal};
use crate::util::lock;
use crate::util::waits::Wait;
use crate::{Error, Result};

pub enum Message {
    Start(Job, Vec<Attempt>),
    LookNow,
}

/// A task, and what the loop keeps about it.
pub struct Job {
    task: Box<dyn Running>,
    ceiling: u128,
    stop: CancellationToken,
    /// Of every call that it has ordered.
    intents: BTreeSet<B256>,
    last_requested: Option<B256>,
    last_good_look: Instant,
    troubles: u32,
    /// It has ended, and its end is reported once the journal has got this far.
    ended: Option<Ticket>,
}

/// A [`Task`] of any type, joined to its caller.
trait Running: Send {
    fn advance(&mut self, round: &mut Round) -> Result<Next<()>, Halt>;
    fn patience(&self) -> Duration;
    fn stake(&self) -> Option<(GameRef, Option<Risk>)>;
    fn fail(&mut self, error: Error);
    fn is_abandoned(&self) -> bool;
    fn report(self: Box<Self>);
}

struct Joined<T: Task> {
    task: T,
    news: mpsc::UnboundedSender<T::News>,
    outcome: Option<Result<T::Output>>,
    end: oneshot::Sender<Result<T::Output>>,
}

impl<T: Task> Running for Joined<T> {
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

impl Job {
    pub fn new<T: Task>(
        task: T,
        ceiling: u128,
        stop: CancellationToken,
        news: mpsc::UnboundedSender<T::News>,
        end: oneshot::Sender<Result<T::Output>>,
    ) -> Self {
        let task = Box::new(Joined { task, news, outcome: None, end });
        let (intents, last_requested, troubles, ended) = Default::default();
        Self { task, ceiling, stop, intents, last_requested, last_good_look: Instant::now(), troubles, ended }
    }

    /// Counts a failed look. It is given up only after two, and once its stake can no longer be saved.
    fn outlasts(&mut self, error: &Error, chain: &Chain) -> bool {
        self.troubles += 1;
        let patience = self.task.patience();
        if !patience.is_zero() {
            chain.warn(error.clone().and("this goes on trying"));
        }
        self.troubles < 2 || self.last_good_look.elapsed() < patience.max(Wait::FailingReads.duration())
    }
}

pub struct Worker {
    chain: Chain,
    account: Address,
    risks: Risks,
    wakeup: Wakeup,
    sender: Sender,
    jobs: Vec<Job>,
    pace: Pace,
    /// `None` if the last look failed.
    facts: Option<(Facts, Timing)>,
    looks: u64,
    next_look: Instant,
    has_warned_of_silence: bool,
}

impl Worker {
    pub fn new(chain: Chain, journal: Journal, key: PrivateKeySigner, risks: Risks) -> Self {
        let account = key.address();
        let wakeup = Wakeup::default();
        let sender = Sender::new(chain.clone(), journal, key, wakeup.clone());
        let (jobs, facts, looks, has_warned_of_silence) = Default::default();
        let pace = Pace::new();
        let next_look = Instant::now();
        Self { chain, account, risks, wakeup, sender, jobs, pace, facts, looks, next_look, has_warned_of_silence }
    }

    pub async fn run(mut self, mut inbox: mpsc::UnboundedReceiver<Message>) {
        let wakeup = self.wakeup.clone();
        loop {
            let is_playing = self.jobs.iter().any(|job| job.ended.is_none());
            tokio::select! {
                biased;
                message = inbox.recv() => match message {
                    Some(message) => self.receive(message),
                    None => return,
                },
                () = sleep_until(self.next_look), if is_playing => {}
                () = wakeup.notified() => {}
            }
            while let Ok(message) = inbox.try_recv() {
                self.receive(message);
            }
            self.sender.backlog.advance();
            self.tidy();
            if self.jobs.iter().any(|job| job.ended.is_none()) {
                self.round().await;
                self.sender.backlog.advance();
                self.tidy();
            }
            self.sender.pass_turn();
        }
    }

    fn receive(&mut self, message: Message) {
        if let Message::Start(mut job, signed_before) = message {
            if self.jobs.is_empty() {
                self.pace = Pace::new();
            }
            self.tidy();
            self.forget_unowned();
            job.intents = signed_before.iter().map(|attempt| attempt.intent).collect();
            let head = self.facts.as_ref().map(|(facts, _)| facts.head).unwrap_or_default();
            self.sender.outbox.adopt(signed_before, head);
            self.jobs.push(job);
        }
        self.pace.quicken();
        self.next_look = Instant::now();
    }

    /// Lets go of the tasks that are over, and brings the list of money at risk up to date.
    fn tidy(&mut self) {
        let backlog = &self.sender.backlog;
        let is_over =
            |job: &mut Job| job.task.is_abandoned() || job.ended.is_some_and(|end| backlog.outcome(end).is_some());
        let over: Vec<Job> = self.jobs.extract_if(.., is_over).collect();
        *lock(&self.risks) = self.jobs.iter().filter_map(|job| job.task.stake()).collect();
        if !over.is_empty() {
            self.forget_unowned();
        }
        over.into_iter().for_each(|job| job.task.report());
    }

    fn forget_unowned(&mut self) {
        self.sender.keep_only(&self.jobs.iter().flat_map(|job| job.intents.iter().copied()).collect());
    }

    async fn round(&mut self) {
        let looked_at = Instant::now();
        let is_new_look = looked_at >= self.next_look;
        if is_new_look && let Err(error) = self.look().await {
            (0..self.jobs.len()).for_each(|job| self.trouble(job, error.clone()));
            self.facts = None;
            self.next_look = Instant::now() + Wait::AfterFailedRead.duration();
        }
        let Some((mut facts, timing)) = self.facts.take() else { return };
        let (requests, held, mut eventful) = self.decide(&mut facts, timing, is_new_look).await;
        // Looking takes at most half of a slow endpoint's time.
        let rested_at = Instant::now() + looked_at.elapsed().min(timing.poll());
        eventful |= self.deliver(requests, &held, &mut facts, timing).await;
        self.facts = Some((facts, timing));

        if eventful {
            self.pace.quicken();
        }
        if is_new_look || eventful && timing.dev {
            self.next_look = rested_at.max(looked_at + self.pace.next_pause(timing));
        }
        let after_trouble =
            self.jobs.iter().any(|job| job.troubles > 0).then(|| looked_at + Wait::AfterFailedRead.duration());
        self.next_look = self.sender.next_retry().into_iter().chain(after_trouble).fold(self.next_look, Instant::min);
    }

    async fn look(&mut self) -> Result<()> {
        let timing = self.chain.timing().await?;
        let head = self.chain.head().await?;
        self.pace.saw(head);
        self.looks += 1;
        self.facts = Some((Facts::at(head), timing));
        if timing.dev || timing.on_demand {
            return Ok(());
        }
        let silence = lag(head, timing).unwrap_or(self.pace.silence());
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
        facts: &mut Facts,
        timing: Timing,
        is_new_look: bool,
    ) -> (Vec<(TxRequest, u128)>, Vec<B256>, bool) {
        let mut requests = Vec::new();
        let mut held = Vec::new();
        let mut eventful = false;
        let stalled = self.pace.silence() >= timing.stall();
        let mut undecided: Vec<usize> = (0..self.jobs.len()).filter(|job| self.jobs[*job].ended.is_none()).collect();
        while !undecided.is_empty() {
            for place in std::mem::take(&mut undecided) {
                let job = &mut self.jobs[place];
                let Sender { outbox, backlog, .. } = &mut self.sender;
                let head = facts.head;
                let leaving = job.stop.is_cancelled();
                let wakeup = &self.wakeup;
                let mut round = Round {
                    poll: self.looks,
                    head,
                    timing,
                    stalled,
                    leaving,
                    facts,
                    outbox,
                    backlog,
                    wakeup,
                    eventful,
                    hurried: false,
                };
                let next = job.task.advance(&mut round);
                eventful = round.eventful;
                round.hurried.then(|| self.pace.hurry());
                if next.is_ok() {
                    job.last_good_look = Instant::now();
                    job.troubles = 0;
                    job.last_requested = None;
                }
                match next {
                    Ok(Next::Wait) => {}
                    Ok(Next::Send(request)) => {
                        job.last_requested = Some(request.call.intent());
                        job.intents.extend(job.last_requested);
                        requests.push((request, job.ceiling));
                    }
                    Ok(Next::Done(())) => job.ended = Some(backlog.latest()),
                    Err(Halt::Missing) => undecided.push(place),
                    Err(Halt::Retry(error)) => {
                        held.extend(job.last_requested);
                        if is_new_look || job.troubles == 0 {
                            self.trouble(place, error);
                        }
                    }
                    Err(Halt::Failed(error)) => self.fail(place, error),
                }
            }
            facts.fetch_missing(&self.chain, self.account).await;
        }
        (requests, held, eventful)
    }

    async fn deliver(
        &mut self,
        requests: Vec<(TxRequest, u128)>,
        held: &[B256],
        facts: &mut Facts,
        timing: Timing,
    ) -> bool {
        if requests.is_empty() {
            self.sender.rest();
            return false;
        }
        let chain = self.chain.clone();
        let _first_in_line = chain.right_of_way().await;
        if matches!(facts.mined_count(), Err(Halt::Missing)) {
            facts.fetch_missing(&self.chain, self.account).await;
        }
        match facts.mined_count() {
            Ok(mined_count) => {
                self.sender
                    .deliver(requests, held, Look { number: self.looks, head: facts.head, timing, mined_count })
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

    fn trouble(&mut self, place: usize, error: Error) {
        if self.jobs[place].ended.is_none() && !self.jobs[place].outlasts(&error, &self.chain) {
            self.fail(place, error);
        }
    }

    fn fail(&mut self, place: usize, error: Error) {
        self.jobs[place].task.fail(error);
        self.jobs[place].ended = Some(self.sender.backlog.latest());
    }
}
