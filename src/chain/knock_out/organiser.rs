//! The organiser's side of a knock-out: taking entries, making the draw, starting each series, and telling everyone.
//! An organiser who plays or watches does so as one more client, over a link inside the process.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use alloy::primitives::B256;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::referee;
use super::referee::{Decision, Heard, Pair};
use super::staked_referee::StakedReferee;
use crate::chain::series::SeriesContract;
use crate::net::admission::{Invitation, Peer};
use crate::net::{Link, LinkSender, LinkState};
use crate::rules::invitation::{KnockOutTerms, Message, Person, Proposal};
use crate::rules::knock_out::onlooker::last_turns;
use crate::rules::knock_out::{Entry, Event, FEWEST_TO_START, KnockOut, Proof};
use crate::rules::series::record::SignedPlay;
use crate::system::lock;
use crate::system::waits::Wait;

/// A record keeps this many of a series' last turns, so that its result fits in one message.
const MOST_TURNS_RECORDED: usize = 150;
/// Two turns prove a result.
const TURNS_IN_A_PROOF: usize = 2;
/// The seat of the organiser's own client. The invitation numbers its seats from 0.
const OWN_SEAT: usize = usize::MAX;

/// Where each player's messages go, by the player's number. A player who comes back has a new link.
pub(super) type Links = Arc<Mutex<Vec<LinkSender<Message>>>>;

pub struct Setup {
    pub invitation: Invitation,
    pub terms: KnockOutTerms,
    pub seed: B256,
    pub own_client: Peer,
    /// For a knock-out with a stake.
    pub contract: Option<SeriesContract>,
    /// Each message asks to start now, with whoever has entered.
    pub start_now: mpsc::Receiver<()>,
    pub stop: CancellationToken,
}

struct Client {
    person: Person,
    link: LinkSender<Message>,
    /// `None` until they enter.
    player: Option<usize>,
    /// A second `enter` on one link is ignored, since each answer would wait in memory for a client that never reads.
    has_asked_to_enter: bool,
    /// The client gets each series' turns, and not only its last two. That holds until it says otherwise.
    wants_record: bool,
}

struct Organiser {
    knock_out: KnockOut,
    seed: B256,
    staked: Option<Arc<StakedReferee>>,
    /// By seat.
    clients: BTreeMap<usize, Client>,
    links: Links,
    /// The games that are being played, each with the host's and the guest's way to its referee.
    referees: BTreeMap<usize, [mpsc::Sender<Heard>; 2]>,
    decisions: JoinSet<Decision>,
}

/// Returns once there is a champion or `stop` is cancelled, and the players have been told all.
pub async fn organise(Setup { mut invitation, terms, seed, own_client, contract, mut start_now, stop }: Setup) {
    let staked = match (&*terms.series, contract) {
        (Proposal::Stake(stake), Some(contract)) => Some(Arc::new(StakedReferee::new(contract, stake))),
        _ => None,
    };
    let mut organiser = Organiser {
        knock_out: KnockOut::new(terms),
        seed,
        staked,
        clients: BTreeMap::new(),
        links: Links::default(),
        referees: BTreeMap::new(),
        decisions: JoinSet::new(),
    };
    let closing = CancellationToken::new();
    let (to_inbox, mut inbox) = mpsc::channel(1);
    let mut readers = JoinSet::new();
    let mut welcome = |organiser: &mut Organiser, seat: usize, peer: Peer| {
        organiser.welcome(seat, &peer);
        readers.spawn(read(seat, peer.link, to_inbox.clone(), closing.clone()));
    };
    welcome(&mut organiser, OWN_SEAT, own_client);

    let mut unused_seats = BTreeSet::new();
    while organiser.knock_out.champion().is_none() {
        tokio::select! {
            biased;
            () = stop.cancelled() => break,
            Some(Ok(decision)) = organiser.decisions.join_next() => organiser.announce_result(decision),
            Some((seat, peer)) = invitation.arrivals.recv() => welcome(&mut organiser, seat, peer),
            Some(()) = start_now.recv() => organiser.draw(),
            Some((seat, message)) = inbox.recv() => match message {
                Some(message) => organiser.hear(seat, message),
                // Someone who has gone without entering must not keep another player out.
                None if organiser.clients[&seat].player.is_none() && unused_seats.insert(seat) => invitation.add_seat(),
                None => {}
            },
        }
        if organiser.knock_out.bracket.is_some() {
            invitation.start();
        }
    }
    closing.cancel();
    readers.join_all().await;
}

/// Passes on a client's messages, and then `None`. It says goodbye once `closing` is cancelled.
async fn read(
    seat: usize,
    mut link: Link<Message>,
    inbox: mpsc::Sender<(usize, Option<Message>)>,
    closing: CancellationToken,
) {
    let passing_on = async {
        while let Ok(message) = link.receive().await {
            let _ = inbox.send((seat, Some(message))).await;
        }
        let _ = inbox.send((seat, None)).await;
    };
    closing.run_until_cancelled(passing_on).await;
    let is_up = *link.state().borrow() == LinkState::Up;
    link.close(if is_up { Wait::Peer.duration() } else { Duration::ZERO }).await;
}

impl Organiser {
    fn welcome(&mut self, seat: usize, peer: &Peer) {
        let player = self.clients.get(&seat).and_then(|earlier| earlier.player);
        let client = Client {
            person: peer.person.clone(),
            link: peer.link.sender(),
            player,
            has_asked_to_enter: false,
            wants_record: true,
        };
        if seat != OWN_SEAT {
            client.link.send(Message::Terms(Proposal::KnockOut(self.knock_out.terms.clone())));
        }
        for event in &self.knock_out.events {
            client.link.send(Message::Event(event.clone()));
        }
        self.clients.insert(seat, client);
    }

    fn hear(&mut self, seat: usize, message: Message) {
        match (message, self.clients[&seat].player) {
            (Message::Enter { value, wants_record }, _) => self.enter(seat, value, wants_record),
            (Message::Play { game, message }, Some(player)) => self.tell_referee(game, player, Heard::Message(message)),
            _ => {}
        }
    }

    fn enter(&mut self, seat: usize, value: B256, wants_record: bool) {
        let is_open = self.knock_out.bracket.is_none();
        let Some(client) = self.clients.get_mut(&seat).filter(|client| !client.has_asked_to_enter) else { return };
        client.has_asked_to_enter = true;
        client.wants_record = wants_record;
        if let Some(player) = client.player {
            lock(&self.links)[player] = client.link.clone();
            client.link.send(Message::Seated { player: Some(player), is_back: true });
            for game in self.referees.keys() {
                self.tell_referee(*game, player, Heard::CameBack);
            }
            return;
        }
        client.player = is_open.then_some(self.knock_out.entries.len());
        client.link.send(Message::Seated { player: client.player, is_back: false });
        if is_open {
            lock(&self.links).push(client.link.clone());
            // The organiser knows the seed, and so could steer the draw with a value of their own choosing.
            let value = if seat == OWN_SEAT { self.knock_out.terms.commitment } else { value };
            let entry = Entry { person: client.person.clone(), value };
            self.announce(&Event::Entered(entry));
        }
        if self.knock_out.is_full() {
            self.draw();
        }
    }

    /// A message is dropped if its sender is not in that game, or floods it.
    fn tell_referee(&self, game: usize, player: usize, heard: Heard) {
        let Some((referee, players)) = self.referees.get(&game).zip(self.knock_out.due(game)) else { return };
        if let Some(place) = players.iter().position(|other| *other == player) {
            let _ = referee[place].try_send(heard);
        }
    }

    fn draw(&mut self) {
        if self.knock_out.bracket.is_none() && self.knock_out.entries.len() >= FEWEST_TO_START {
            self.announce(&Event::Drawn { seed: self.seed });
            self.start_due_games();
        }
    }

    fn announce_result(&mut self, Decision { game, winner, proof }: Decision) {
        self.referees.remove(&game);
        self.announce(&shortened(&Event::Decided { game, winner, proof }, MOST_TURNS_RECORDED));
        self.start_due_games();
    }

    fn announce(&mut self, event: &Event) {
        if let Err(why) = self.knock_out.apply(event.clone()) {
            return tracing::debug!(why, "an event was not announced");
        }
        let short = shortened(event, TURNS_IN_A_PROOF);
        for client in self.clients.values() {
            client.link.send(Message::Event(if client.wants_record { event.clone() } else { short.clone() }));
        }
    }

    fn start_due_games(&mut self) {
        let game_count = self.knock_out.bracket.as_ref().map_or(0, |bracket| bracket.games().len());
        for game in 0..game_count {
            let Some(players) = self.knock_out.due(game).filter(|_| !self.referees.contains_key(&game)) else {
                continue;
            };
            let (from_host, hosts_inbox) = mpsc::channel(referee::INBOX_CAPACITY);
            let (from_guest, guests_inbox) = mpsc::channel(referee::INBOX_CAPACITY);
            self.referees.insert(game, [from_host, from_guest]);
            let move_time = Duration::from_secs(self.knock_out.terms.move_time.into());
            let pair =
                Pair { game, players, links: self.links.clone(), inboxes: [hosts_inbox, guests_inbox], move_time };
            if let Some(staked) = &self.staked {
                self.decisions.spawn(staked.clone().follow(pair));
            } else if let Proposal::Series(terms) = &*self.knock_out.terms.series {
                self.decisions.spawn(referee::follow(pair, terms.clone(), self.knock_out.meeting(game, players)));
            }
        }
    }
}

/// The event with about this many turns in its proof at most.
fn shortened(event: &Event, turns: usize) -> Event {
    let Event::Decided { game, winner, proof: Proof::Turns(signed) } = event else { return event.clone() };
    let signed = SignedPlay { turns: last_turns(&signed.turns, turns), reveal: None, concession: signed.concession };
    Event::Decided { game: *game, winner: *winner, proof: Proof::Turns(signed) }
}
