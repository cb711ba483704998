//! A series with no chain, as someone sees it who plays neither side. It does no I/O.

use crate::rules::invitation::{Meeting, SeriesTerms};
use crate::rules::series::record::SignedPlay;
use crate::rules::series::transcript::Transcript;
use crate::rules::series::turn::{FIRST_MOVE, Reveal, Role, Signature, Turn, winner_at};

pub struct Onlooker {
    /// A guest's transcript needs no secret.
    transcript: Transcript,
    wins: u8,
    signed: SignedPlay,
    conceder: Option<Role>,
}

impl Onlooker {
    pub fn new(terms: &SeriesTerms, meeting: &Meeting) -> Self {
        let transcript = Transcript::new(terms.parties(meeting), Role::Guest, terms.wins, terms.moves.len());
        Self { transcript, wins: terms.wins, signed: SignedPlay::default(), conceder: None }
    }

    /// Takes the turns of a series, which may begin at any of the guest's moves. The guest has signed that turn's score,
    /// and the host's answer must follow and agree with it, so the turns before it are not needed.
    pub fn catch_up(&mut self, turns: &[Turn]) -> Result<(), &'static str> {
        let mut turns = turns.iter().peekable();
        if let Some(first) = turns.next_if(|turn| turn.number >= FIRST_MOVE) {
            let parties = self.transcript.parties;
            let is_guests = Role::signer_of(first.number) == Role::Guest
                && parties.turn(first).is_signed_by(parties.guest_key, first.signature);
            if !is_guests
                || usize::from(first.choice) >= self.transcript.move_count
                || winner_at(first.score(), self.wins).is_some()
            {
                return Err("its turns do not begin with a move of the guest's");
            }
            if turns.peek().is_none() {
                return Err("the host has not signed the score at which its turns begin");
            }
            self.push(first.clone());
        }
        turns.try_for_each(|turn| self.accept(turn.clone()))
    }

    pub fn accept(&mut self, turn: Turn) -> Result<(), &'static str> {
        if self.winner().is_some() || turn.number != self.transcript.number().saturating_add(1).max(FIRST_MOVE - 1) {
            return Err("a turn is out of order");
        }
        if turn.reveals() != turn.salt.is_some() {
            return Err("a turn lacks its nonce");
        }
        if !turn.salt.as_deref().is_none_or(is_short_and_plain) {
            return Err("a turn's nonce is not 64 letters and digits or fewer");
        }
        self.transcript.parties.judge(self.transcript.last(), &turn, self.transcript.move_count)?;
        self.push(turn);
        Ok(())
    }

    fn push(&mut self, turn: Turn) {
        self.transcript.push(turn.clone().into());
        self.signed.turns.push(turn);
    }

    /// Gives whether the reveal is new and opens the commitment.
    pub fn learn(&mut self, reveal: Reveal) -> bool {
        reveal.salt.as_deref().is_some_and(is_short_and_plain) && self.transcript.learn(reveal)
    }

    /// Gives whether that player has signed the concession.
    pub fn concede(&mut self, loser: Role, signature: Signature) -> bool {
        let parties = self.transcript.parties;
        let is_valid = parties.concession().is_signed_by(parties.key_of(loser), signature);
        if is_valid {
            self.conceder = Some(loser);
            self.signed.concession = Some(signature);
        }
        is_valid
    }

    /// Whose turn is next.
    pub fn awaited(&self) -> Role {
        Role::signer_of(self.transcript.next_number())
    }

    /// By a concession, or by a signed score.
    pub fn winner(&self) -> Option<Role> {
        self.conceder.map(Role::other).or_else(|| winner_at(self.transcript.last()?.score(), self.wins))
    }

    pub fn signed(&self) -> &SignedPlay {
        &self.signed
    }
}

/// A series' last turns go to every player in one message, so no player may make them long.
fn is_short_and_plain(salt: &str) -> bool {
    salt.len() <= 64 && salt.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// At least this many of the last turns, beginning where `catch_up` can.
pub fn last_turns(turns: &[Turn], at_least: usize) -> Vec<Turn> {
    let is_start = |place: &usize| Role::signer_of(turns[*place].number) == Role::Guest;
    let latest_start = (turns.len() + 1).saturating_sub(at_least).min(turns.len());
    turns[(0..latest_start).rfind(is_start).filter(|_| turns.len() > at_least).unwrap_or(0)..].to_vec()
}
