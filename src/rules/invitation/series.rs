//! One player's side of a series with no chain. The turns, and the rules that judge them, are those of a staked series.

use alloy::signers::local::PrivateKeySigner;

use super::{Foul, Meeting, Message, SeriesTerms};
use crate::rules::commitment::Secret;
use crate::rules::moves::{Ask, Throw};
use crate::rules::series::onlooker::Onlooker;
use crate::rules::series::turn::{FIRST_MOVE, Reveal, Role};

/// Scores and throws have the player's own first.
pub struct Series {
    pub seen: Onlooker,
    pub role: Role,
    /// What opens a host's latest commitment.
    pub secret: Option<Secret>,
    /// The player's next move, until it can be signed.
    next: Option<Secret>,
    resigns: bool,
    guest_has_chosen: bool,
    /// The number of the turn after which the opponent was last sent a reveal, or told that the guest has chosen.
    told_after: Option<u32>,
}

impl Series {
    pub fn new(terms: &SeriesTerms, meeting: &Meeting, role: Role) -> Self {
        let seen = terms.onlooker(meeting);
        Self { seen, role, secret: None, next: None, resigns: false, guest_has_chosen: false, told_after: None }
    }

    /// The throws after the first `skipped`.
    pub fn throws_after(&self, skipped: usize) -> impl DoubleEndedIterator<Item = Throw> {
        self.seen.throws().iter().skip(skipped).map(|hosts_view| {
            let [own, other] = self.role.own_first([hosts_view.own, hosts_view.other]);
            Throw { own, other }
        })
    }

    pub fn score(&self) -> [u8; 2] {
        self.role.own_first(self.seen.transcript().score())
    }

    pub fn is_own_turn(&self) -> bool {
        self.seen.awaited() == self.role && !self.seen.is_over()
    }

    /// `None` unless the player should choose a move now. Both choose at once, so a guest is asked before its turn.
    pub fn ask(&self) -> Option<Ask> {
        let transcript = self.seen.transcript();
        let has_choice = if self.role == Role::Guest { transcript.wants_move() } else { self.is_own_turn() };
        let is_wanted = has_choice && self.seen.winner().is_none() && self.next.is_none() && !self.resigns;
        let last = self.throws_after(0).next_back();
        is_wanted.then(|| Ask { throw: transcript.throws() + 1, last, score: Some(self.score()), opponent: None })
    }

    pub fn opponent_has_chosen(&self) -> bool {
        if self.role == Role::Host { self.guest_has_chosen } else { self.is_own_turn() }
    }

    /// Whether the opponent owes a message that needs no choice. A host may keep any other reveal for its next turn, but
    /// not one that may end the series.
    pub fn awaits_formality(&self) -> bool {
        let transcript = self.seen.transcript();
        let may_have_ended = transcript.awaits_reveal() && transcript.is_at_match_point();
        self.role == Role::Guest && !self.seen.is_over() && (may_have_ended || transcript.winner().is_some())
    }

    /// A guest's move is signed in the open, so only a host's salt is used.
    pub fn choose(&mut self, secret: Secret) {
        self.next = Some(secret);
    }

    /// The concession waits for the player's turn, so that the two players cannot both resign.
    pub fn resign(&mut self) {
        self.resigns = true;
    }

    /// The opponent may have lost whatever was not signed.
    pub fn tell_again(&mut self) {
        self.told_after = None;
    }

    pub fn receive(&mut self, message: Message) -> Result<(), Foul> {
        let opponent = self.role.other();
        match message {
            Message::Turn(turn) if Role::signer_of(turn.number) == opponent => {
                self.seen.accept(turn).map_err(|why| Foul(format!("sent a turn that is not valid: {why}")))?;
                self.guest_has_chosen = false;
                self.open_own_commitment();
            }
            Message::Reveal(reveal) => {
                let is_known = self.seen.transcript().reveal().as_ref() == Some(&reveal);
                if opponent != Role::Host || !is_known && !self.seen.learn(reveal) {
                    return Err(Foul("revealed a move that they had not committed to".into()));
                }
            }
            Message::Chosen if opponent == Role::Guest => self.guest_has_chosen = true,
            Message::Concede(signature) if self.seen.concede(opponent, signature) => {}
            Message::Concede(_) => return Err(Foul("sent a concession that they had not signed".into())),
            _ => return Err(Foul::out_of_place()),
        }
        Ok(())
    }

    /// A host knows a throw as soon as the guest has moved.
    pub fn open_own_commitment(&mut self) {
        let number = self.seen.transcript().number();
        if let Some(Secret { choice, salt }) = self.secret.clone().filter(|_| number >= FIRST_MOVE) {
            self.seen.learn(Reveal { number, choice, salt: Some(salt) });
        }
    }

    /// Signs whatever is due, and gives the messages to send.
    pub fn act(&mut self, key: &PrivateKeySigner) -> Vec<Message> {
        if self.seen.is_over() {
            return Vec::new();
        }
        let transcript = self.seen.transcript();
        if self.is_own_turn() && (self.next.is_some() || transcript.winner().is_some()) {
            let row = transcript.answer(self.next.take(), key);
            self.secret = row.secret;
            self.seen.add_unchecked(row.turn.clone());
            return vec![Message::Turn(row.turn)];
        }
        // A host who must first choose again reveals at once, so that both players choose at the same time.
        let news = match self.role {
            Role::Host => transcript.reveal().map(Message::Reveal),
            Role::Guest => self.next.is_some().then_some(Message::Chosen),
        };
        let number = transcript.number();
        let mut messages = Vec::from_iter(news.filter(|_| self.told_after.replace(number) != Some(number)));
        if self.resigns && self.is_own_turn() {
            let signature = transcript.parties.concession().sign(key);
            self.seen.concede(self.role, signature);
            messages.push(Message::Concede(signature));
        }
        messages
    }
}
