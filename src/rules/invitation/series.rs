//! One player's side of a series with no chain. It does no I/O. The turns, and the rules that judge them, are those of a
//! staked series.

use alloy::primitives::hex;
use alloy::signers::local::PrivateKeySigner;
use alloy::sol_types::SolValue;

use super::{Foul, Meeting, Message, SeriesTerms};
use crate::rules::commitment::Secret;
use crate::rules::moves::{Ask, Throw};
use crate::rules::series::record::SignedPlay;
use crate::rules::series::transcript::{Row, Transcript};
use crate::rules::series::turn::{Role, Turn};
use crate::rules::signing::Digest;

pub struct Series {
    transcript: Transcript,
    key: PrivateKeySigner,
    signed: SignedPlay,
    /// The player's own move comes first in each.
    throws: Vec<Throw>,
    /// How many throws came before those, if the player has started again in mid-series.
    throws_missed: u32,
    /// The player's next move, until it can be signed.
    choice: Option<u8>,
    conceder: Option<Role>,
    guest_has_chosen: bool,
    to_send: Vec<Message>,
}

impl Series {
    pub fn new(terms: &SeriesTerms, meeting: &Meeting, role: Role, key: &PrivateKeySigner) -> Self {
        Self {
            transcript: Transcript::new(terms.parties(meeting), role, terms.wins, terms.moves.len()),
            key: key.clone(),
            signed: SignedPlay::default(),
            throws: Vec::new(),
            throws_missed: 0,
            choice: None,
            conceder: None,
            guest_has_chosen: false,
            to_send: Vec::new(),
        }
    }

    /// For a player who has started again: takes up the last turns, which the caller has checked.
    pub fn go_on_from(&mut self, turns: &[Turn]) {
        for turn in turns {
            let mut secrets = (0..self.transcript.move_count).map(|choice| self.secret(turn.number, choice as u8));
            let secret = secrets.find(|secret| secret.commitment() == turn.commitment);
            self.transcript.push(Row { turn: turn.clone(), secret });
        }
        self.throws_missed = self.transcript.throws();
        self.answer_if_possible();
    }

    pub fn throws_missed(&self) -> u32 {
        self.throws_missed
    }

    pub fn role(&self) -> Role {
        self.transcript.role
    }

    pub fn throws(&self) -> &[Throw] {
        &self.throws
    }

    /// The player's own wins first.
    pub fn score(&self) -> [u8; 2] {
        self.role().own_first(self.transcript.score())
    }

    pub fn excess_ties(&self) -> u32 {
        self.transcript.excess_ties()
    }

    pub fn winner(&self) -> Option<Role> {
        self.transcript.winner().or(self.conceder.map(Role::other))
    }

    pub fn conceder(&self) -> Option<Role> {
        self.conceder
    }

    /// No more messages are due from either player.
    pub fn is_over(&self) -> bool {
        self.transcript.deciding_turn().is_some() || self.conceder.is_some()
    }

    pub fn signed(&self) -> SignedPlay {
        SignedPlay { reveal: self.transcript.reveal(), ..self.signed.clone() }
    }

    /// `None` unless the player should choose a move now.
    pub fn ask(&self) -> Option<Ask> {
        let is_wanted = self.transcript.wants_move() && self.choice.is_none() && !self.is_over();
        let throw = self.transcript.throws() + 1;
        is_wanted.then(|| Ask { throw, last: self.throws.last().copied(), score: Some(self.score()), opponent: None })
    }

    pub fn opponent_has_chosen(&self) -> bool {
        match self.role() {
            Role::Host => self.guest_has_chosen,
            Role::Guest => self.transcript.is_own_turn(),
        }
    }

    /// The messages that have fallen due since the last call.
    pub fn take_messages(&mut self) -> Vec<Message> {
        std::mem::take(&mut self.to_send)
    }

    pub fn choose(&mut self, choice: u8) {
        self.choice = Some(choice);
        if !self.transcript.is_own_turn() {
            self.to_send.push(Message::Chosen);
        }
        self.sign_if_due();
    }

    pub fn concede(&mut self) {
        let signature = self.transcript.parties.concession().sign(&self.key);
        self.signed.concession = Some(signature);
        self.conceder = Some(self.role());
        self.to_send.push(Message::Concede(signature));
    }

    pub fn receive(&mut self, message: Message) -> Result<(), Foul> {
        let opponent = self.role().other();
        match message {
            Message::Turn(turn) => self.accept(turn)?,
            Message::Reveal(reveal) => {
                if reveal.salt.is_none() || !self.transcript.learn(reveal) {
                    return Err(Foul("revealed a move that they had not committed to".into()));
                }
                self.note_throw();
            }
            Message::Chosen if opponent == Role::Guest => self.guest_has_chosen = true,
            Message::Concede(signature) => {
                let parties = self.transcript.parties;
                if !parties.concession().is_signed_by(parties.key_of(opponent), signature) {
                    return Err(Foul("sent a concession that they had not signed".into()));
                }
                self.signed.concession = Some(signature);
                self.conceder = Some(opponent);
            }
            _ => return Err(Foul::out_of_place()),
        }
        Ok(())
    }

    fn accept(&mut self, turn: Turn) -> Result<(), Foul> {
        if !self.transcript.admits(&turn) {
            let judged = self.transcript.parties.judge(self.transcript.last(), &turn, self.transcript.move_count);
            let why = judged.err().unwrap_or("it is not the turn that was due");
            return Err(Foul(format!("sent a turn that is not valid: {why}")));
        }
        self.push(turn.into());
        self.guest_has_chosen = false;
        self.answer_if_possible();
        Ok(())
    }

    fn answer_if_possible(&mut self) {
        self.sign_if_due();
        // A host who must first choose again reveals at once, so that both players choose at the same time.
        if self.role() == Role::Host {
            self.to_send.extend(self.transcript.reveal().map(Message::Reveal));
        }
    }

    fn sign_if_due(&mut self) {
        let is_deciding = self.transcript.winner().is_some();
        if !self.transcript.is_own_turn() || self.choice.is_none() && !is_deciding {
            return;
        }
        let number = self.transcript.next_number();
        let secret = self.choice.take().map(|choice| self.secret(number, choice));
        let row = self.transcript.answer(secret, &self.key);
        self.to_send.push(Message::Turn(row.turn.clone()));
        self.push(row);
    }

    /// The salt follows from the private key and this game's random values. So a player who restarts can open their own
    /// commitment again, with nothing saved.
    fn secret(&self, number: u32, choice: u8) -> Secret {
        let fields = (self.key.to_bytes(), self.transcript.parties.contract, number, u32::from(choice));
        Secret { choice, salt: hex::encode(Digest::tagged("rps salt/1", &fields.abi_encode()).hash()) }
    }

    fn push(&mut self, row: Row) {
        self.signed.turns.push(row.turn.clone());
        self.transcript.push(row);
        self.note_throw();
    }

    fn note_throw(&mut self) {
        if (self.transcript.throws() - self.throws_missed) as usize > self.throws.len() {
            self.throws.extend(self.transcript.last_throw());
        }
    }
}
