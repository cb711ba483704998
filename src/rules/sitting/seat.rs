//! Who is at the far end. Until the first game begins, the guest's seat belongs to a live connection. From then on it
//! belongs to that guest.

use alloy::primitives::B256;
use serde::{Deserialize, Serialize};

use super::{Event, Part, Patience, Sitting, Stop};
use crate::Error;
use crate::rules::error::Problem;
use crate::rules::invitation::greeting::Rejection;
use crate::rules::invitation::{Foul, Message, Person, Proposal};
use crate::rules::machine::{FromPeer, Hangup, PeerId, ToPeer, Visitor};

/// The present conversation.
#[expect(clippy::struct_excessive_bools, reason = "each records a fact, and the facts can come in any order")]
pub struct Peer {
    pub id: PeerId,
    pub visitor: Visitor,
    pub is_up: bool,
    /// The peer has let the time for a message pass while connected, and has said nothing since.
    pub is_silent: bool,
    pub has_terms: bool,
    /// The peer has said what it has saved. Nothing is signed before that, since this player may have lost a step.
    pub has_resumed: bool,
    /// The value of the peer's `ready`, until that game begins.
    pub value: Option<B256>,
    pub knows_we_are_ready: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    pub person: Person,
    secret: Option<B256>,
    #[serde(default)]
    is_browser: bool,
}

impl Seat {
    pub fn of(visitor: &Visitor) -> Self {
        Self { person: visitor.person.clone(), secret: visitor.seat, is_browser: visitor.is_browser }
    }
}

impl Sitting {
    pub(super) fn is_host(&self) -> bool {
        matches!(self.setup.part, Part::Host(_))
    }

    pub(super) fn hear(&mut self, id: PeerId, news: FromPeer) -> Result<(), Stop> {
        let outcome = match (news, self.peer.as_mut().filter(|peer| peer.id == id)) {
            (FromPeer::Arrived(visitor), _) => return self.receive_visitor(id, visitor),
            (_, None) => Ok(()),
            (FromPeer::Message(_), Some(_)) if self.ending.is_some() => Ok(()),
            (FromPeer::Message(message), Some(peer)) => {
                peer.is_silent = false;
                self.receive(message)
            }
            (FromPeer::Ended(hangup), Some(peer)) => {
                // A host says goodbye only when no gift is on its way.
                self.state.awaits_gift &= hangup != Hangup::Left;
                peer.is_up = false;
                Err(Stop::Hangup(hangup))
            }
            (news @ (FromPeer::Down | FromPeer::Up), Some(peer)) => {
                peer.is_up = matches!(news, FromPeer::Up);
                self.alone_since = (!peer.is_up).then_some(self.clock.now());
                self.tell(if self.alone_since.is_some() { Event::ConnectionBroke } else { Event::ConnectionMended });
                Ok(())
            }
        };
        outcome.or_else(|stop| self.lose_peer(stop))
    }

    pub(super) fn check_connection(&mut self) -> Result<(), Stop> {
        let is_knock_out = matches!(self.state.terms, Some(Proposal::KnockOut(_)));
        let Patience { friend, browser, organiser, .. } = self.setup.patience;
        let is_browser = self.state.friend.as_ref().is_some_and(|friend| friend.is_browser);
        let patience = if is_knock_out { organiser } else { Some(if is_browser { browser } else { friend }) };
        // A staked series has a connection and deadlines of its own, so the friend has until its end to come back.
        if self.stake_in_play().is_some_and(|stake| stake.has_begun) && !is_knock_out {
            self.alone_since = self.alone_since.map(|_| self.clock.now());
        }
        match patience.zip(self.alone_since) {
            Some((patience, since)) if self.clock.has_passed(patience, since) => self.lose_peer(Stop::Lost),
            _ => Ok(()),
        }
    }

    fn lose_peer(&mut self, stop: Stop) -> Result<(), Stop> {
        if !self.is_host() || self.state.friend.is_some() || self.ending.is_some() {
            return Err(stop);
        }
        if let Some(peer) = self.peer.take() {
            self.out.sends.push((peer.id, if peer.is_up { ToPeer::Goodbye } else { ToPeer::Forget }));
        }
        self.alone_since = None;
        self.tell(Event::SeatFreed(stop));
        Ok(())
    }

    /// The saved secret takes a seat at once. The identity key takes none from a connection that shows life, since the
    /// machines of a lab may all have the same.
    fn may_sit(&self, visitor: &Visitor) -> bool {
        let holder = self.peer.as_ref().map(|peer| Seat::of(&peer.visitor)).or(self.state.friend.clone());
        let has_key = holder.as_ref().is_some_and(|holder| holder.person.key == visitor.person.key);
        let has_secret =
            has_key && visitor.seat.is_some() && holder.is_some_and(|holder| holder.secret == visitor.seat);
        let is_vacant = !self.peer.as_ref().is_some_and(|peer| peer.is_up);
        has_secret || is_vacant && (has_key || self.state.friend.is_none())
    }

    fn receive_visitor(&mut self, id: PeerId, visitor: Visitor) -> Result<(), Stop> {
        let is_host = self.is_host();
        if self.ending.is_some() || is_host && !self.may_sit(&visitor) {
            self.out.sends.push((id, if is_host { ToPeer::Refuse(Rejection::Full) } else { ToPeer::Goodbye }));
            return Ok(());
        }
        if let Some(earlier) = self.peer.take() {
            self.out.sends.push((earlier.id, ToPeer::Replace));
        }
        self.out.sends.push((id, ToPeer::Admit));
        self.tell(Event::Met(visitor.person.clone()));
        let is_another = self.state.friend.as_ref().is_some_and(|friend| friend.person.key != visitor.person.key);
        if self.state.friend.is_some() && !is_another {
            self.state.friend = Some(Seat::of(&visitor));
        }
        let has_terms = is_host;
        self.peer = Some(Peer {
            id,
            visitor,
            is_up: true,
            is_silent: false,
            has_terms,
            has_resumed: false,
            value: None,
            knows_we_are_ready: false,
        });
        self.alone_since = None;
        self.due_since = None;
        if is_another {
            return Err(Stop::foul("has come back with another key"));
        }
        if self.entrant.is_none() {
            // Whatever was being agreed in the last conversation is agreed afresh.
            self.agreement = None;
            self.withdraw_stakes();
        }
        if let Part::Host(terms) = &self.setup.part {
            self.send(Message::Terms(terms.clone()));
            self.greet();
        }
        Ok(())
    }

    fn receive(&mut self, message: Message) -> Result<(), Stop> {
        let has_terms = self.peer.as_ref().is_some_and(|peer| peer.has_terms);
        match message {
            Message::Unknown => Ok(()),
            Message::Terms(terms) if !has_terms => self.receive_terms(terms),
            Message::Leaving { reason } if self.is_host() => Err(Stop::Excused(reason)),
            _ if !has_terms => Err(Foul::out_of_place().into()),
            message if self.entrant.is_some() => self.receive_from_organiser(message),
            message => self.receive_from_friend(message),
        }
    }

    fn receive_terms(&mut self, terms: Proposal) -> Result<(), Stop> {
        let Some(peer) = &mut self.peer else { return Ok(()) };
        peer.has_terms = true;
        terms.check().map_err(|error| Foul(format!("proposed a game that cannot be played: {error}")))?;
        let refuse = |cause: &str, hint: &str| Err(Stop::Failed(Error::failed(cause).with_hint(hint)));
        let is_knock_out = matches!(terms, Proposal::KnockOut(_));
        match terms.of_each_game() {
            Proposal::Unknown => {
                let error = Error::of(Problem::NewerRelease, "the invitation is for a game of a newer rps");
                return Err(Stop::Failed(error.with_hint("upgrade rps")));
            }
            Proposal::Stake(_) if is_knock_out && !peer.visitor.is_current => {
                return refuse("the organiser's rps cannot prove a staked result", "ask them to upgrade rps");
            }
            _ if self.setup.part == Part::Watcher && !is_knock_out => {
                return refuse("only a knock-out can be watched", "leave out --watch");
            }
            _ => {}
        }
        if *self.state.terms.get_or_insert_with(|| terms.clone()) != terms {
            return Err(Stop::foul("has changed the terms"));
        }
        if self.prepared.is_some() {
            self.greet();
        } else {
            self.is_preparing = true;
            self.tell(Event::Proposed(terms));
        }
        Ok(())
    }

    /// This player's first words in a conversation, once the terms are accepted.
    pub(super) fn greet(&mut self) {
        if let Some(game) = &mut self.game {
            game.signed.tell_again();
        }
        if self.entrant.is_some() { self.enter() } else { self.say_what_is_saved() }
    }
}
