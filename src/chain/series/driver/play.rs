//! The turns of a series whose join is confirmed: in from the connection, onto the disk, and out again.

use alloy::signers::local::PrivateKeySigner;
use tokio::time::Instant;

use super::News;
use crate::chain::engine::{BackgroundJob, Round};
use crate::chain::node::Chain;
use crate::chain::notice::{Coping, Notice};
use crate::chain::series::SeriesEntry;
use crate::chain::series::message::SeriesMessage;
use crate::chain::series::step::{Disk, PeerLink, TurnToSign};
use crate::chain::stakes::PlayerInput;
use crate::net::{CHANNEL_CAPACITY, PeerChannel};
use crate::rules::call::Call;
use crate::rules::moves::Throw;
use crate::rules::series::bindings;
use crate::rules::series::transcript::{Row, Transcript};
use crate::rules::series::turn::{FIRST_MOVE, Reveal, Role, Signature, Turn};
use crate::store::journal::Journal;
use crate::system::randomness::Randomness;
use crate::system::waits::Wait;
use crate::{Error, ErrorKind, Result};

pub struct Play {
    /// Holds only turns that are on disk.
    pub transcript: Transcript,
    /// The opponent's next turn, checked but not yet on disk.
    pub received: Option<Turn>,
    /// The opponent's signed admission that they have lost.
    pub concession: Option<Signature>,
    pub last_progress: Instant,
    /// False until the journal's turns have been read.
    is_loaded: bool,
    randomness: Randomness,

    channel: Option<PeerChannel<SeriesMessage>>,
    /// When the connection was last seen up. `None` while it is up.
    down_since: Option<Instant>,

    journal: Journal,
    /// Gives the turns that follow the transcript's on disk.
    writing: Option<BackgroundJob<Result<Vec<Row>>>>,
    /// What the write under way has signed.
    signing: Option<TurnToSign>,
    /// When the last write began, or failed.
    last_write: Instant,
    last_write_failed: bool,
}

impl Play {
    pub fn new(
        transcript: Transcript,
        channel: Option<PeerChannel<SeriesMessage>>,
        journal: Journal,
        randomness: Randomness,
        now: Instant,
    ) -> Self {
        Self {
            transcript,
            received: None,
            concession: None,
            last_progress: now,
            is_loaded: false,
            randomness,
            channel,
            down_since: Some(now),
            journal,
            writing: None,
            signing: None,
            last_write: now,
            last_write_failed: false,
        }
    }

    pub fn is_loaded(&self) -> bool {
        self.is_loaded
    }

    pub fn link(&self) -> PeerLink {
        match (&self.channel, self.down_since) {
            (None, _) => PeerLink::ChainOnly,
            (Some(_), None) => PeerLink::Up,
            (Some(_), Some(since)) => PeerLink::Down { since },
        }
    }

    pub fn disk(&self, now: Instant) -> Disk {
        let elapsed = now - self.last_write;
        match &self.writing {
            None if !self.last_write_failed || elapsed >= Wait::AfterFailedWrite.duration() => Disk::Ready,
            Some(_) if !self.last_write_failed && elapsed < Wait::TurnWrite.duration() => Disk::Busy,
            _ => Disk::Failing,
        }
    }

    /// Signs, and starts to write. The new turn exists only inside the write until that has succeeded.
    pub fn write(
        &mut self,
        round: &Round,
        entry: &SeriesEntry,
        accept: Option<Turn>,
        sign: Option<TurnToSign>,
        now: Instant,
    ) -> Result<()> {
        let mut rows = Vec::new();
        let mut after = self.transcript.clone();
        if let Some(turn) = accept {
            rows.push(Row::from(turn.clone()));
            after.push(turn.into());
        }
        if let Some(signing) = sign {
            rows.push(signed(&after, signing, &entry.key, &self.randomness)?);
        }
        let entry = entry.clone();
        let number = self.transcript.number();
        self.start_on_disk(round, now, move |journal| journal.add_turns(&entry, number, &rows));
        self.signing = sign;
        Ok(())
    }

    /// Starts to read the turns that the journal has and the transcript lacks.
    pub fn reload(&mut self, round: &Round, entry: &SeriesEntry, now: Instant) {
        let entry = entry.clone();
        let number = self.transcript.number();
        self.start_on_disk(round, now, move |journal| journal.latest_turns(&entry, number));
        self.signing = None;
    }

    fn start_on_disk(
        &mut self,
        round: &Round,
        now: Instant,
        work: impl FnOnce(&Journal) -> Result<Vec<Row>> + Send + 'static,
    ) {
        let journal = self.journal.clone();
        self.writing = Some(round.spawn(async move { journal.off_thread(work).await }));
        self.last_write = now;
    }

    /// Adds the turns of a write that has finished to the transcript.
    pub fn collect_write(
        &mut self,
        entry: &SeriesEntry,
        input: &PlayerInput,
        chain: &Chain,
        now: Instant,
        tell: &mut dyn FnMut(News),
    ) {
        match BackgroundJob::collect(&mut self.writing) {
            Some(Ok(rows)) => {
                self.last_write_failed = false;
                if self.is_loaded { self.add_new(rows, input, now, tell) } else { self.load(rows, entry, now) }
            }
            Some(Err(error)) => {
                chain.notify(Notice::Survived(error, Coping::HoldingTurns));
                self.last_write_failed = true;
                self.last_write = now;
            }
            None if self.writing.is_some() && now - self.last_write >= Wait::TurnWrite.duration() => {
                let slow = Error::new(ErrorKind::Journal, "the journal is locked, or its disk is slow");
                chain.notify(Notice::Survived(slow, Coping::HoldingTurns));
            }
            None => {}
        }
    }

    /// Takes up what an earlier run stored. Its throws are not told again.
    fn load(&mut self, rows: Vec<Row>, entry: &SeriesEntry, now: Instant) {
        for row in rows {
            self.transcript.push(row);
        }
        if let Some(reveal) = entry.last_reveal.clone() {
            self.transcript.learn(reveal);
        }
        self.concession = entry.concession.filter(|signature| self.is_opponents_concession(*signature));
        self.last_progress = now;
        self.is_loaded = true;
    }

    fn add_new(&mut self, rows: Vec<Row>, input: &PlayerInput, now: Instant, tell: &mut dyn FnMut(News)) {
        for row in rows {
            let throw = self.transcript.push(row);
            self.on_progress(throw, now, tell);
        }
        self.received.take_if(|turn| turn.number <= self.transcript.number());
        match self.signing.take() {
            Some(TurnToSign::Chosen(_)) => input.spend_choice(),
            Some(TurnToSign::AtRandom) => tell(News::MovedAtRandom(self.transcript.throws() + 1)),
            Some(TurnToSign::ToEndTies) => {
                input.spend_choice();
                tell(News::MovedToEndTies(self.transcript.throws() + 1));
            }
            Some(TurnToSign::Ready | TurnToSign::Deciding) | None => {}
        }
    }

    /// Notes whether the connection is up, and reads the messages that have come over it.
    pub fn receive(&mut self, now: Instant, tell: &mut dyn FnMut(News)) {
        let is_connected = self.channel.as_ref().is_some_and(PeerChannel::is_connected);
        self.down_since = if is_connected { None } else { self.down_since.or(Some(now)) };
        // A message is judged against the transcript, so it waits while a write is about to change that.
        if !self.is_loaded || self.disk(now) == Disk::Busy {
            return;
        }
        // The bound keeps a flood of messages from holding up the round.
        for _ in 0..2 * CHANNEL_CAPACITY {
            let Some(message) = self.channel.as_mut().and_then(PeerChannel::receive) else { break };
            self.on_message(message, now, tell);
        }
    }

    /// A message that is not valid, or not the one awaited, is dropped.
    fn on_message(&mut self, message: SeriesMessage, now: Instant, tell: &mut dyn FnMut(News)) {
        match message {
            SeriesMessage::Turn(turn) if self.received.is_none() && self.transcript.admits(&turn) => {
                let reveal = Reveal { number: turn.number - 1, choice: turn.choice, salt: turn.salt.clone() };
                self.received = Some(turn);
                self.learn(reveal, now, tell);
            }
            SeriesMessage::Reveal(reveal) if reveal.salt.is_some() => self.learn(reveal, now, tell),
            SeriesMessage::Concede(signature) if self.is_opponents_concession(signature) => {
                self.concession.get_or_insert(signature);
            }
            _ => {}
        }
    }

    fn is_opponents_concession(&self, signature: Signature) -> bool {
        let parties = self.transcript.parties;
        parties.concession().is_signed_by(parties.key_of(self.transcript.role.other()), signature)
    }

    pub fn learn(&mut self, reveal: Reveal, now: Instant, tell: &mut dyn FnMut(News)) {
        if self.transcript.learn(reveal) {
            self.on_progress(self.transcript.last_throw(), now, tell);
        }
    }

    fn on_progress(&mut self, new_throw: Option<Throw>, now: Instant, tell: &mut dyn FnMut(News)) {
        self.last_progress = now;
        if let Some(throw) = new_throw {
            let score = self.transcript.role.own_first(self.transcript.score());
            tell(News::Thrown { number: self.transcript.throws(), throw, score });
        }
    }

    pub fn send(&self, messages: Vec<SeriesMessage>) {
        if let Some(channel) = &self.channel {
            channel.set_outgoing(messages);
        }
    }

    /// From the guest's first move on, the contract wants a turn together with the one that it answers.
    pub fn post_call(&self, number: u32) -> Option<Call> {
        let parties = self.transcript.parties;
        let turn = self.transcript.turn(number)?;
        let answered = self.transcript.before(turn).filter(|_| number >= FIRST_MOVE);
        Some(bindings::play(parties.contract, parties.id, answered, turn))
    }

    pub fn close_call(&self, loser: Role, key: &PrivateKeySigner) -> Option<Call> {
        let parties = self.transcript.parties;
        let concession = if loser == self.transcript.role { parties.concession().sign(key) } else { self.concession? };
        Some(bindings::close(parties.contract, parties.id, concession))
    }
}

fn signed(
    transcript: &Transcript,
    signing: TurnToSign,
    key: &PrivateKeySigner,
    randomness: &Randomness,
) -> Result<Row> {
    let choice = match signing {
        TurnToSign::Ready => return Ok(transcript.ready(key)),
        TurnToSign::Deciding => None,
        TurnToSign::Chosen(choice) => Some(choice),
        TurnToSign::AtRandom | TurnToSign::ToEndTies => Some(randomness.choice(transcript.move_count)?),
    };
    Ok(transcript.answer(choice.map(|choice| randomness.secret(choice)).transpose()?, key))
}
