//! One player's last few turns, and what follows from them. A transcript stays the same size however long the
//! series runs.

use std::collections::VecDeque;

use alloy::signers::local::PrivateKeySigner;

use super::turn::{FIRST_MOVE, NO_COMMITMENT, Parties, Reveal, Role, Turn, opens, score_after, winner_at};
use crate::rules::commitment::Secret;
use crate::rules::moves::Throw;

/// How many turns are kept: the player's own latest, the one that it answered, and the answer to it.
pub const KEPT: usize = 3;
/// By how many the ties may outnumber the decided throws over a connection, before a strategy's moves are made at random.
pub const SPARE_TIES_OFF_CHAIN: u32 = 10_000;

/// A turn as the journal has it.
#[derive(Clone)]
pub struct Row {
    pub turn: Turn,
    /// The move and salt behind the turn's commitment. Only the host has them.
    pub secret: Option<Secret>,
}

impl From<Turn> for Row {
    fn from(turn: Turn) -> Self {
        Self { turn, secret: None }
    }
}

#[derive(Clone)]
pub struct Transcript {
    pub parties: Parties,
    pub role: Role,
    wins: u8,
    pub move_count: usize,
    recent: VecDeque<Row>,
    /// The host's latest reveal, once a guest has checked it.
    reveal: Option<Reveal>,
}

impl Transcript {
    pub fn new(parties: Parties, role: Role, wins: u8, move_count: usize) -> Self {
        Self { parties, role, wins, move_count, recent: VecDeque::new(), reveal: None }
    }

    /// Adds the next turn. Gives the throw that it completes, if this player did not know both moves before.
    pub fn push(&mut self, row: Row) -> Option<Throw> {
        let known_before = self.throws();
        if self.recent.len() == KEPT {
            self.recent.pop_front();
        }
        self.recent.push_back(row);
        self.last_throw().filter(|_| self.throws() > known_before)
    }

    pub fn last(&self) -> Option<&Turn> {
        self.recent.back().map(|row| &row.turn)
    }

    /// The last turn's number, or 0 if there is none.
    pub fn number(&self) -> u32 {
        self.last().map_or(0, |turn| turn.number)
    }

    fn row(&self, number: u32) -> Option<&Row> {
        self.recent.iter().find(|row| row.turn.number == number)
    }

    pub fn turn(&self, number: u32) -> Option<&Turn> {
        self.row(number).map(|row| &row.turn)
    }

    pub fn before(&self, turn: &Turn) -> Option<&Turn> {
        self.turn(turn.number.checked_sub(1)?)
    }

    pub fn own_latest(&self) -> Option<&Turn> {
        self.recent.iter().map(|row| &row.turn).rfind(|turn| Role::signer_of(turn.number) == self.role)
    }

    /// The turn whose signed score ends the series, which either player can post.
    pub fn deciding_turn(&self) -> Option<&Turn> {
        self.last().filter(|turn| winner_at(turn.score(), self.wins).is_some())
    }

    pub fn next_number(&self) -> u32 {
        (self.number() + 1).max(FIRST_MOVE - 1)
    }

    pub fn is_own_turn(&self) -> bool {
        Role::signer_of(self.next_number()) == self.role && self.deciding_turn().is_none()
    }

    /// Whether this player has signed a move. From then on, silence can cost them the whole stake.
    pub fn has_moved(&self) -> bool {
        self.own_latest().is_some_and(|turn| turn.number > 1)
    }

    /// The host's move against the last turn, if that is the guest's move and this player knows it.
    pub fn reveal(&self) -> Option<Reveal> {
        let number = self.last().filter(|turn| turn.number >= FIRST_MOVE && !turn.reveals())?.number;
        match self.role {
            Role::Guest => self.reveal.clone().filter(|reveal| reveal.number == number),
            Role::Host => {
                let Secret { choice, salt } = self.row(number - 1)?.secret.clone()?;
                Some(Reveal { number, choice, salt: Some(salt) })
            }
        }
    }

    /// Whether this is a guest who has moved, and does not know the throw's result yet.
    pub fn awaits_reveal(&self) -> bool {
        let ends_with_move = self.last().is_some_and(|last| last.number >= FIRST_MOVE && !last.reveals());
        self.role == Role::Guest && ends_with_move && self.reveal().is_none()
    }

    /// Whether the next throw could end the series.
    pub fn is_at_match_point(&self) -> bool {
        self.score().iter().any(|won| won.saturating_add(1) >= self.wins)
    }

    /// Keeps a reveal that is new and opens the commitment, and gives whether it did. The caller must pass a reveal with
    /// no salt only if the contract has checked it.
    pub fn learn(&mut self, reveal: Reveal) -> bool {
        let is_awaited = self.role == Role::Guest && reveal.number >= FIRST_MOVE && self.reveal().is_none();
        let fits = |last: &Turn| {
            last.number == reveal.number
                && !last.reveals()
                && usize::from(reveal.choice) < self.move_count
                && reveal.salt.as_ref().is_none_or(|salt| opens(last.commitment, reveal.choice, salt))
        };
        let is_taken = is_awaited && self.last().is_some_and(fits);
        if is_taken {
            self.reveal = Some(reveal);
        }
        is_taken
    }

    /// The wins so far, the host's first.
    pub fn score(&self) -> [u8; 2] {
        match (self.last(), self.reveal()) {
            (None, _) => [0, 0],
            (Some(last), None) => last.score(),
            (Some(last), Some(reveal)) => score_after(last.score(), [reveal.choice, last.choice], self.move_count),
        }
    }

    pub fn winner(&self) -> Option<Role> {
        winner_at(self.score(), self.wins)
    }

    /// How many throws this player knows both moves of.
    pub fn throws(&self) -> u32 {
        let signed = (self.number() / 2).saturating_sub(1);
        if self.reveal().is_some() { signed + 1 } else { signed }
    }

    /// By how many the ties outnumber the decided throws.
    pub fn excess_ties(&self) -> u32 {
        let decided: u32 = self.score().into_iter().map(u32::from).sum();
        self.throws().saturating_sub(2 * decided)
    }

    pub fn last_throw(&self) -> Option<Throw> {
        let moves = match self.reveal() {
            Some(reveal) => [reveal.choice, self.last()?.choice],
            None => {
                let hosts = self.recent.iter().map(|row| &row.turn).rfind(|turn| turn.reveals())?;
                [hosts.choice, self.before(hosts)?.choice]
            }
        };
        let [own, other] = self.role.own_first(moves);
        Some(Throw { own, other })
    }

    /// Whether to ask this player for a move. Both choose at once, so a guest is asked before the commitment comes.
    pub fn wants_move(&self) -> bool {
        let can_choose_ahead = self.role == Role::Guest && (self.number() < FIRST_MOVE || self.reveal().is_some());
        self.winner().is_none() && (self.is_own_turn() || can_choose_ahead)
    }

    /// Whether a turn that came over the connection is the next, and valid.
    pub fn admits(&self, turn: &Turn) -> bool {
        turn.number == self.next_number()
            && Role::signer_of(turn.number) != self.role
            && self.deciding_turn().is_none()
            && turn.reveals() == turn.salt.is_some()
            && self.parties.judge(self.last(), turn, self.move_count).is_ok()
    }

    /// Whether this player can answer a posted turn, which the contract has judged already. A guest can answer any turn.
    /// A host needs the secret of the turn before it.
    pub fn admits_posted(&self, turn: &Turn) -> bool {
        let is_answerable = match self.role {
            Role::Guest => turn.number >= self.next_number(),
            Role::Host => turn.number == self.next_number(),
        };
        is_answerable && Role::signer_of(turn.number) != self.role
    }

    /// Turn 1, which only starts the host's clock.
    pub fn ready(&self, key: &PrivateKeySigner) -> Row {
        self.signed(Turn { number: 1, commitment: NO_COMMITMENT, ..Turn::default() }, key).into()
    }

    /// The player's next turn. `next` is their move, which a host's deciding turn does without.
    pub fn answer(&self, next: Option<Secret>, key: &PrivateKeySigner) -> Row {
        let [host_wins, guest_wins] = self.score();
        let number = self.next_number();
        let turn = Turn { number, host_wins, guest_wins, ..Turn::default() };
        if Role::signer_of(number) == Role::Guest {
            let choice = next.map_or(0, |next| next.choice);
            let commitment = self.last().map(|last| last.commitment);
            return self.signed(Turn { choice, commitment: commitment.unwrap_or(NO_COMMITMENT), ..turn }, key).into();
        }
        let (choice, salt) = self.reveal().map_or((0, None), |reveal| (reveal.choice, reveal.salt));
        let commitment = next.as_ref().map_or(NO_COMMITMENT, Secret::commitment);
        Row { turn: self.signed(Turn { choice, salt, commitment, ..turn }, key), secret: next }
    }

    fn signed(&self, turn: Turn, key: &PrivateKeySigner) -> Turn {
        Turn { signature: self.parties.turn(&turn).sign(key), ..turn }
    }
}
