//! A series whose join is confirmed: its turns on their way in from the line, onto the disk, and out again.

use alloy::signers::local::PrivateKeySigner;
use rand::RngExt;
use tokio::time::Instant;

use super::News;
use crate::engine::{BackgroundJob, Round};
use crate::eth::Chain;
use crate::game::commitment::Secret;
use crate::peer::{CHANNEL_CAPACITY, PeerChannel};
use crate::series::message::Message;
use crate::series::step::{Disk, Link, Signing};
use crate::series::transcript::{Row, Transcript};
use crate::series::turn::{Reveal, Signature, Turn};
use crate::series::{Entry, PlayerInput};
use crate::store::journal::Journal;
use crate::util::waits::Wait;
use crate::{Error, ErrorKind, Result};

pub struct Play {
    /// Only what is durable.
    pub transcript: Transcript,
    pub received: Option<Turn>,
    /// The opponent's.
    pub concession: Option<Signature>,
    pub last_progress: Instant,
    channel: Option<PeerChannel<Message>>,
    last_up: Instant,
    writing: Option<BackgroundJob<Result<Vec<Row>>>>,
    signing: Option<Signing>,
    /// When the last write began, or failed.
    last_write: Instant,
    has_failed: bool,
    /// False until the journal has been read.
    is_loaded: bool,
    throws_told: u32,
}

impl Play {
    pub fn new(transcript: Transcript, channel: Option<PeerChannel<Message>>) -> Self {
        let (received, concession, writing, signing, has_failed, is_loaded, throws_told) = Default::default();
        let [last_progress, last_up, last_write] = [Instant::now(); 3];
        Self {
            transcript,
            received,
            concession,
            last_progress,
            channel,
            last_up,
            writing,
            signing,
            last_write,
            has_failed,
            is_loaded,
            throws_told,
        }
    }

    pub fn is_loaded(&self) -> bool {
        self.is_loaded
    }

    pub fn link(&mut self) -> Link {
        match &self.channel {
            None => Link::ChainOnly,
            Some(channel) if channel.is_connected() => {
                self.last_up = Instant::now();
                Link::Up
            }
            Some(_) => Link::Down { since: self.last_up },
        }
    }

    pub fn disk(&self) -> Disk {
        match (&self.writing, self.last_write.elapsed()) {
            (None, pause) if !self.has_failed || pause >= Wait::AfterFailedWrite.duration() => Disk::Ready,
            (Some(_), time) if !self.has_failed && time < Wait::TurnWrite.duration() => Disk::Busy,
            _ => Disk::Failing,
        }
    }

    /// Signs, and starts to write. Nothing of it is known outside this function until the write has ended.
    pub fn write(
        &mut self,
        round: &Round,
        (journal, entry): (Journal, Entry),
        accept: Option<Turn>,
        sign: Option<Signing>,
    ) -> Result<()> {
        let mut after = self.transcript.clone();
        let number = self.transcript.number();
        let mut rows: Vec<Row> = accept.into_iter().map(Row::from).collect();
        rows.iter().for_each(|row| after.push(row.clone()));
        rows.extend(sign.map(|sign| signed(&after, sign, &entry.key)).transpose()?);
        let work = move |journal: &Journal| match rows.is_empty() {
            true => journal.latest_turns(&entry, number),
            false => journal.add_turns(&entry, number, &rows),
        };
        self.writing = Some(round.spawn(async move { journal.off_thread(work).await }));
        self.signing = sign;
        self.last_write = Instant::now();
        Ok(())
    }

    /// Takes in what has been written, and what has come over the line.
    pub fn take_in(&mut self, entry: &Entry, input: &PlayerInput, chain: &Chain, tell: &mut dyn FnMut(News)) {
        match BackgroundJob::collect(&mut self.writing) {
            Some(Ok(rows)) => self.adopt(rows, entry, input, tell),
            Some(Err(error)) => {
                chain.warn(error.and("no new turn is signed until it can be saved, and this goes on trying"));
                self.has_failed = true;
                self.last_write = Instant::now();
            }
            None if self.writing.is_some() && self.last_write.elapsed() >= Wait::TurnWrite.duration() => {
                let slow = Error::new(ErrorKind::Journal, "the journal is locked, or its disk is slow");
                chain.warn(slow.and("no new turn is signed until it can be saved"));
            }
            None => {}
        }
        // A message is judged against the transcript, which a write is about to change.
        let most = if self.is_loaded && self.disk() != Disk::Busy { 2 * CHANNEL_CAPACITY } else { 0 };
        for _ in 0..most {
            let Some(message) = self.channel.as_mut().and_then(PeerChannel::receive) else { break };
            self.hear(message, tell);
        }
    }

    fn adopt(&mut self, rows: Vec<Row>, entry: &Entry, input: &PlayerInput, tell: &mut dyn FnMut(News)) {
        for row in rows {
            self.transcript.push(row);
            self.last_progress = Instant::now();
            if self.is_loaded {
                self.tell_throw(tell);
            }
        }
        if !std::mem::replace(&mut self.is_loaded, true) {
            entry.last_reveal.clone().map(|reveal| self.transcript.learn(reveal));
            let parties = self.transcript.parties;
            let opponent = self.transcript.role.other();
            let is_theirs = |signature: &_| parties.concession().is_signed_by(parties.key_of(opponent), *signature);
            self.concession = entry.concession.filter(is_theirs);
            self.throws_told = self.transcript.throws();
        }
        self.received.take_if(|turn| turn.number <= self.transcript.number());
        self.has_failed = false;
        match self.signing.take() {
            Some(Signing::Chosen(_)) => input.spend_choice(),
            Some(Signing::AtRandom) => tell(News::MovedAtRandom(self.transcript.throws() + 1)),
            _ => {}
        }
    }

    fn hear(&mut self, message: Message, tell: &mut dyn FnMut(News)) {
        let parties = self.transcript.parties;
        let opponent = self.transcript.role.other();
        match message {
            Message::Turn(turn) if self.received.is_none() && self.transcript.admits(&turn) => {
                let reveal = Reveal { number: turn.number - 1, choice: turn.choice, salt: turn.salt.clone() };
                self.received = Some(turn);
                self.learn(reveal, tell);
            }
            Message::Reveal(reveal) if reveal.salt.is_some() => self.learn(reveal, tell),
            Message::Concede(signature) if parties.concession().is_signed_by(parties.key_of(opponent), signature) => {
                self.concession.get_or_insert(signature);
            }
            _ => {}
        }
    }

    pub fn learn(&mut self, reveal: Reveal, tell: &mut dyn FnMut(News)) {
        if self.transcript.learn(reveal) {
            self.last_progress = Instant::now();
            self.tell_throw(tell);
        }
    }

    fn tell_throw(&mut self, tell: &mut dyn FnMut(News)) {
        let number = self.transcript.throws();
        let score = self.transcript.role.own_first(self.transcript.score());
        if number > std::mem::replace(&mut self.throws_told, number) {
            self.transcript.last_throw().into_iter().for_each(|throw| tell(News::Thrown { number, throw, score }));
        }
    }

    pub fn send(&self, messages: Vec<Message>) {
        if let Some(channel) = &self.channel {
            channel.set_outgoing(messages);
        }
    }
}

fn signed(transcript: &Transcript, signing: Signing, key: &PrivateKeySigner) -> Result<Row> {
    let choice = match signing {
        Signing::Ready => return Ok(transcript.ready(key)),
        Signing::Deciding => None,
        Signing::Chosen(choice) => Some(choice),
        Signing::AtRandom => Some(rand::rng().random_range(0..transcript.move_count as u8)),
    };
    Ok(transcript.answer(choice.map(Secret::random).transpose()?, key))
}
