//! Following a series' turns, as anyone can who sees them. A player, a knock-out's referee and `verify` all use this.

use super::record::SignedPlay;
use super::transcript::Transcript;
use super::turn::{FIRST_COMMITMENT, FIRST_MOVE, Parties, Reveal, Role, Signature, Turn};
use crate::rules::moves::Throw;

/// Scores and throws have the host first.
#[derive(Clone)]
pub struct Onlooker {
    /// It is a guest's, since that needs no secret.
    transcript: Transcript,
    turns: Vec<Turn>,
    throws: Vec<Throw>,
    concession: Option<(Role, Signature)>,
}

impl Onlooker {
    pub fn new(parties: Parties, wins: u8, move_count: usize) -> Self {
        let transcript = Transcript::new(parties, Role::Guest, wins, move_count);
        Self { transcript, turns: Vec::new(), throws: Vec::new(), concession: None }
    }

    /// An error says which rule the turn breaks, and changes nothing.
    pub fn accept(&mut self, turn: Turn) -> Result<(), &'static str> {
        let transcript = &self.transcript;
        // Only a contract has a use for turn 1, or can have checked a nonce that is no longer there.
        let has_contract = transcript.parties.chain_id != 0;
        if turn.number <= transcript.number() || turn.number < FIRST_COMMITMENT && !has_contract {
            return Err("it is out of order");
        }
        if transcript.deciding_turn().is_some() {
            return Err("the series was decided before it");
        }
        if turn.reveals() != turn.salt.is_some() && !has_contract {
            return Err("it lacks its nonce, or has one too early");
        }
        transcript.parties.judge(transcript.last(), &turn, transcript.move_count)?;
        self.add_unchecked(turn);
        Ok(())
    }

    /// For a turn that the caller has just signed.
    pub fn add_unchecked(&mut self, turn: Turn) {
        let throw = self.transcript.push(turn.clone().into());
        self.note(throw);
        self.turns.push(turn);
    }

    /// Takes turns that may begin at any of the guest's moves. The guest has signed that turn's score, and the host's answer
    /// must follow and agree with it, so the turns before it are not needed.
    pub fn catch_up(&mut self, turns: &[Turn]) -> Result<(), &'static str> {
        let mut turns = turns.iter().peekable();
        if let Some(first) = turns.next_if(|turn| turn.number >= FIRST_MOVE) {
            let parties = self.transcript.parties;
            let is_guests_move = Role::signer_of(first.number) == Role::Guest
                && parties.turn(first).is_signed_by(parties.guest_key, first.signature)
                && usize::from(first.choice) < self.transcript.move_count;
            if !is_guests_move {
                return Err("its turns do not begin with a move of the guest's");
            }
            if turns.peek().is_none() {
                return Err("the host has not signed the score at which its turns begin");
            }
            self.add_unchecked(first.clone());
        }
        turns.try_for_each(|turn| self.accept(turn.clone()))
    }

    /// Gives whether the reveal is new and opens the commitment.
    pub fn learn(&mut self, reveal: Reveal) -> bool {
        let is_taken = reveal.salt.is_some() && self.transcript.learn(reveal);
        if is_taken {
            self.note(self.transcript.last_throw());
        }
        is_taken
    }

    /// Gives whether that player has signed the concession. It counts for nothing if the score has them as the winner.
    pub fn concede(&mut self, loser: Role, signature: Signature) -> bool {
        let parties = self.transcript.parties;
        let is_valid = parties.concession().is_signed_by(parties.key_of(loser), signature);
        if is_valid && self.transcript.winner() != Some(loser) {
            self.concession.get_or_insert((loser, signature));
        }
        is_valid
    }

    fn note(&mut self, guests_view: Option<Throw>) {
        self.throws.extend(guests_view.map(|Throw { own, other }| Throw { own: other, other: own }));
    }

    pub fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    pub fn turns(&self) -> &[Turn] {
        &self.turns
    }

    pub fn throws(&self) -> &[Throw] {
        &self.throws
    }

    /// Whose turn is next.
    pub fn awaited(&self) -> Role {
        Role::signer_of(self.transcript.next_number())
    }

    pub fn concession(&self) -> Option<(Role, Signature)> {
        self.concession
    }

    /// By the throws that are known, or else by a concession.
    pub fn winner(&self) -> Option<Role> {
        self.transcript.winner().or(self.concession.map(|(loser, _)| loser.other()))
    }

    /// Whether the result is signed, so that no more messages are due.
    pub fn is_over(&self) -> bool {
        self.transcript.deciding_turn().is_some() || self.concession.is_some()
    }

    pub fn signed(&self) -> SignedPlay {
        let concession = self.concession.map(|(_, signature)| signature);
        SignedPlay { turns: self.turns.clone(), reveal: self.transcript.reveal(), concession }
    }
}

/// At least this many of the last turns, beginning where `catch_up` can.
pub fn last_turns(turns: &[Turn], at_least: usize) -> Vec<Turn> {
    let is_start = |place: &usize| Role::signer_of(turns[*place].number) == Role::Guest;
    let latest_start = (turns.len() + 1).saturating_sub(at_least).min(turns.len());
    turns[(0..latest_start).rfind(is_start).filter(|_| turns.len() > at_least).unwrap_or(0)..].to_vec()
}
