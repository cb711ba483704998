//! The organiser's part in one series with no chain: passing valid messages on, and keeping the time.

use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::organiser::Links;
use crate::rules::invitation::{Meeting, Message, Seating, SeriesTerms};
use crate::rules::knock_out::onlooker::last_turns;
use crate::rules::knock_out::{Onlooker, Proof};
use crate::rules::series::transcript::KEPT;
use crate::rules::series::turn::Role;
use crate::system::lock;

/// An honest player is never more than a few messages ahead of the referee.
pub const INBOX_CAPACITY: usize = 32;

pub enum Heard {
    Message(Box<Message>),
    /// The player has started again, and knows nothing of this series.
    CameBack,
}

pub struct Decision {
    pub game: usize,
    pub winner: usize,
    pub proof: Proof,
}

/// The two players of one game, as its referee reaches them.
pub struct Pair {
    pub game: usize,
    /// The host first.
    pub players: [usize; 2],
    pub links: Links,
    /// The host's first. Each player has their own, so that a flood from one drops nothing of the other's.
    pub inboxes: [mpsc::Receiver<Heard>; 2],
    pub move_time: Duration,
}

impl Pair {
    /// The next news from either player. `None` if there is none by the deadline.
    pub async fn hear_by(&mut self, deadline: Instant) -> Option<(Role, Heard)> {
        let [host, guest] = &mut self.inboxes;
        tokio::select! {
            Some(heard) = host.recv() => Some((Role::Host, heard)),
            Some(heard) = guest.recv() => Some((Role::Guest, heard)),
            () = sleep_until(deadline) => None,
        }
    }

    fn send(&self, role: Role, message: Message) {
        lock(&self.links)[role.own_first(self.players)[0]].send(message);
    }

    pub fn start(&self, role: Role, seating: Seating) {
        self.send(role, Message::Start { game: self.game, seating });
    }

    pub fn pass_to(&self, role: Role, message: Message) {
        self.send(role, Message::Play { game: self.game, message: Box::new(message) });
    }

    pub fn won_by(&self, role: Role, proof: Proof) -> Decision {
        Decision { game: self.game, winner: role.own_first(self.players)[0], proof }
    }
}

/// A message that is not valid is dropped, so its sender's time runs on and the opponent sees nothing of it.
pub async fn follow(mut pair: Pair, terms: SeriesTerms, meeting: Meeting) -> Decision {
    let mut onlooker = Onlooker::new(&terms, &meeting);
    pair.start(Role::Host, Seating::default());
    pair.start(Role::Guest, Seating::default());
    let mut deadline = Instant::now() + pair.move_time;
    let mut guest_has_chosen = false;
    loop {
        if let Some(winner) = onlooker.winner() {
            return pair.won_by(winner, Proof::Turns(onlooker.signed().clone()));
        }
        let Some((sender, heard)) = pair.hear_by(deadline).await else {
            return pair.won_by(onlooker.awaited().other(), Proof::Walkover);
        };
        let Heard::Message(message) = heard else {
            pair.start(sender, Seating { turns: last_turns(&onlooker.signed().turns, KEPT), ..Seating::default() });
            continue;
        };
        let is_valid = match &*message {
            Message::Turn(turn) => sender == onlooker.awaited() && onlooker.accept(turn.clone()).is_ok(),
            Message::Reveal(reveal) => sender == Role::Host && onlooker.learn(reveal.clone()),
            Message::Concede(signature) => onlooker.concede(sender, *signature),
            Message::Chosen => sender == Role::Guest && !guest_has_chosen,
            _ => false,
        };
        if !is_valid {
            continue;
        }
        guest_has_chosen |= *message == Message::Chosen;
        if matches!(*message, Message::Turn(_)) {
            deadline = Instant::now() + pair.move_time;
            guest_has_chosen = false;
        }
        pair.pass_to(sender.other(), *message);
    }
}
