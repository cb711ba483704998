//! The organiser of a knock-out, as a state machine with no I/O, clock or randomness of its own. This file has its clients
//! and its lobby, and `games` starts, follows and decides each game.
//!
//! An organiser who plays or watches does so as one more client.

mod games;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use alloy::primitives::B256;
use serde::{Deserialize, Serialize};

use self::games::RunningGame;
pub use self::games::{ChainQuery, ChainView};
use super::lobby::{Lobby, Seat};
use super::{Entry, Event, FEWEST_TO_START, KnockOut, Proof};
use crate::Result;
use crate::rules::invitation::greeting::Rejection;
use crate::rules::invitation::{KnockOutTerms, Message, Proposal};
use crate::rules::machine::{Clock, FromPeer, PeerId, Save, Saved, ToPeer, Visitor};
use crate::rules::series::onlooker::last_turns;
use crate::rules::series::record::SignedPlay;

/// The players and as many watchers again.
const MOST_CLIENTS: usize = 130;
/// Two turns prove a result.
const TURNS_IN_A_PROOF: usize = 2;
/// After the organiser's own pause, the players get this much longer, to connect again.
const TIME_TO_RECONNECT: Duration = Duration::from_secs(10);
/// A player with no terminal stops dialling after this long, so an outage stops the clocks for no longer.
const LONGEST_OUTAGE: Duration = Duration::from_secs(600);

/// A phone locks its screen while its owner waits for the others, and that is not leaving.
const LOCKED_PHONE_IN_LOBBY: Duration = Duration::from_secs(600);

// The lists that an organiser saves, beside one for each running game.
const PLAN: &str = "plan";
const SEATS: &str = "seats";
const EVENTS: &str = "events";

#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub terms: KnockOutTerms,
    /// The organiser's share in the draw, which the terms commit to.
    pub seed: B256,
}

#[derive(Debug)]
pub enum Input {
    Tick,
    Peer(PeerId, FromPeer),
    /// The organiser's own client, whose connection says nothing about the network.
    OwnClient(PeerId),
    /// Make the draw now, with whoever has a seat.
    Start,
    /// Free the lobby's seat of this number.
    Remove(u64),
    /// The organiser's machine has no network, or no relay.
    Offline,
    /// The answer to `chain_query`. `None` if the chain could not be read.
    Chain(Option<ChainView>),
}

/// Nothing may be sent unless the saves have succeeded.
#[derive(Default)]
pub struct Outputs {
    pub saves: Vec<Save>,
    pub sends: Vec<(PeerId, ToPeer)>,
}

pub struct Organiser {
    knock_out: KnockOut,
    seed: B256,
    clients: BTreeMap<PeerId, Client>,
    own_client: Option<PeerId>,
    lobby: Lobby,
    /// From the draw on, by the players' numbers.
    players: Vec<Player>,
    games: BTreeMap<usize, RunningGame>,
    clock: Clock,
    /// No clock counts any time before this.
    clocks_start: Duration,
    outage_since: Option<Duration>,
    /// The players that an earlier process had, and that have not connected to this one.
    unreturned: BTreeSet<usize>,
    out: Outputs,
}

struct Client {
    visitor: Visitor,
    down_since: Option<Duration>,
    /// A second `enter` is ignored, since each answer would wait in memory for a client that never reads.
    has_asked_to_enter: bool,
    /// The client gets each series' turns, and not only its last two. That holds until it says otherwise.
    wants_record: bool,
}

struct Player {
    seat: Seat,
    client: Option<PeerId>,
    /// `None` while their connection is up.
    away_since: Option<Duration>,
}

impl Organiser {
    /// The saves that `Organiser::new` needs for a new knock-out.
    pub fn first_save(plan: &Plan) -> Save {
        Save::put(PLAN, 0, plan)
    }

    /// `None` if these are not an organiser's saves.
    pub fn plan_in(saved: &Saved) -> Result<Option<Plan>> {
        saved.one(PLAN)
    }

    pub fn new(saved: &Saved) -> Result<Self> {
        let Plan { terms, seed } = Self::plan_in(saved)?.ok_or_else(Saved::damaged)?;
        let mut knock_out = KnockOut::new(terms);
        for event in saved.list(EVENTS)? {
            knock_out.apply(event).map_err(|_| Saved::damaged())?;
        }
        let away = |seat| Player { seat, client: None, away_since: Some(Duration::ZERO) };
        let players: Vec<Player> = saved.list(SEATS)?.into_iter().map(away).collect();
        let mut organiser = Self {
            unreturned: (0..players.len()).collect(),
            clocks_start: if knock_out.bracket.is_some() { TIME_TO_RECONNECT } else { Duration::ZERO },
            knock_out,
            seed,
            clients: BTreeMap::new(),
            own_client: None,
            lobby: Lobby::default(),
            players,
            games: BTreeMap::new(),
            clock: Clock::default(),
            outage_since: None,
            out: Outputs::default(),
        };
        organiser.restore_games(saved)?;
        Ok(organiser)
    }

    /// `now` is the wall clock's time, from any fixed start.
    pub fn handle(&mut self, input: Input, now: Duration) -> Outputs {
        let was_running = self.clock.advance(now);
        if !was_running || matches!(input, Input::Offline) || self.has_outage() {
            self.clocks_start = self.clock.now() + TIME_TO_RECONNECT;
        }
        match input {
            Input::Tick => {
                self.drop_sleepers();
                self.tell_scores();
            }
            Input::Peer(id, news) => self.hear(id, news),
            Input::OwnClient(id) => self.own_client = Some(id),
            Input::Start => self.draw(),
            Input::Remove(number) => self.remove(PeerId(number)),
            Input::Offline => {}
            Input::Chain(view) => self.see_chain(view),
        }
        self.run_games();
        std::mem::take(&mut self.out)
    }

    pub fn has_drawn(&self) -> bool {
        self.knock_out.bracket.is_some()
    }

    pub fn is_over(&self) -> bool {
        self.knock_out.is_over()
    }

    /// A knock-out can end moments after it is resumed. A player who is still dialling would then never hear of that.
    pub fn awaits_returns(&self) -> bool {
        !self.unreturned.is_empty() && self.clock.now() < TIME_TO_RECONNECT
    }

    pub fn has_broken_connections(&self) -> bool {
        self.clients.values().any(|client| client.down_since.is_some())
    }

    /// Several players who all lose their connections with no goodbye, or who all fail to come back, have lost the organiser.
    fn has_outage(&mut self) -> bool {
        let mut others = self.clients.iter().filter(|(id, _)| Some(**id) != self.own_client);
        let are_several = others.clone().count() + self.unreturned.len() >= 2;
        let are_all_down = are_several && others.all(|(_, client)| client.down_since.is_some());
        self.outage_since = are_all_down.then(|| self.outage_since.unwrap_or(self.clock.now()));
        self.outage_since.is_some_and(|since| !self.clock.has_passed(LONGEST_OUTAGE, since))
    }

    fn move_time(&self) -> Duration {
        Duration::from_secs(self.knock_out.terms.move_time.into())
    }

    fn has_run_out(&self, span: Duration, since: Duration) -> bool {
        self.clock.has_passed(span, since.max(self.clocks_start))
    }

    fn hear(&mut self, id: PeerId, news: FromPeer) {
        match news {
            FromPeer::Arrived(visitor) => self.welcome(id, visitor),
            FromPeer::Message(Message::Enter { value, wants_record }) => self.enter(id, value, wants_record),
            FromPeer::Message(Message::Play { game, message }) => self.hear_in_game(id, game, *message),
            FromPeer::Message(_) => {}
            FromPeer::Down => self.set_connection(id, Some(self.clock.now())),
            FromPeer::Up => self.set_connection(id, None),
            FromPeer::Ended(_) => self.dismiss(id, ToPeer::Forget),
        }
    }

    fn set_connection(&mut self, id: PeerId, down_since: Option<Duration>) {
        if let Some(client) = self.clients.get_mut(&id) {
            client.down_since = down_since;
        }
        if let Some(player) = self.players.iter_mut().find(|player| player.client == Some(id)) {
            player.away_since = down_since;
        }
    }

    fn welcome(&mut self, id: PeerId, visitor: Visitor) {
        let is_staked = matches!(*self.knock_out.terms.series, Proposal::Stake(_));
        let has_seat = self.players.iter().any(|player| player.seat.belongs_to(&visitor, false));
        let refusal = match visitor.is_current {
            false if is_staked => Some(Rejection::Upgrade),
            _ if self.clients.len() >= MOST_CLIENTS && !has_seat => Some(Rejection::Full),
            _ => None,
        };
        if let Some(reason) = refusal {
            return self.out.sends.push((id, ToPeer::Refuse(reason)));
        }
        self.out.sends.push((id, ToPeer::Admit));
        let lobby = self.lobby.0.iter().filter(|_| visitor.is_current).map(|(holder, seat)| arrival(*holder, seat));
        let events = self.knock_out.events.iter().cloned().map(Message::Event);
        let terms = Message::Terms(Proposal::KnockOut(self.knock_out.terms.clone()));
        let messages = std::iter::once(terms).chain(lobby).chain(events);
        self.out.sends.extend(messages.map(|message| (id, ToPeer::Message(message))));
        self.clients.insert(id, Client { visitor, down_since: None, has_asked_to_enter: false, wants_record: true });
    }

    fn enter(&mut self, id: PeerId, value: B256, wants_record: bool) {
        let Some(client) = self.clients.get_mut(&id).filter(|client| !client.has_asked_to_enter) else { return };
        client.has_asked_to_enter = true;
        client.wants_record = wants_record;
        let visitor = client.visitor.clone();
        if self.has_drawn() {
            return self.seat_again(id, &visitor);
        }
        let is_up = |holder: &PeerId| self.clients.get(holder).is_some_and(|client| client.down_since.is_none());
        let earlier = self.lobby.0.iter().find(|(holder, seat)| seat.belongs_to(&visitor, is_up(holder)));
        if let Some(holder) = earlier.map(|(holder, _)| *holder) {
            self.dismiss(holder, ToPeer::Replace);
        }
        let seat = Seat { entry: Entry { person: visitor.person, value }, secret: visitor.seat };
        self.tell_current_clients(&arrival(id, &seat));
        self.lobby.0.push((id, seat));
        if self.lobby.0.len() == usize::from(self.knock_out.terms.players) {
            self.draw();
        }
    }

    /// Anyone who proves no seat can only watch.
    fn seat_again(&mut self, id: PeerId, visitor: &Visitor) {
        let number =
            self.players.iter().position(|player| player.seat.belongs_to(visitor, player.away_since.is_none()));
        self.send(id, Message::Seated { player: number, is_back: number.is_some() });
        let Some(number) = number else { return };
        if let Some(earlier) = self.players[number].client {
            self.dismiss(earlier, ToPeer::Replace);
        }
        self.unreturned.remove(&number);
        self.players[number].client = Some(id);
        self.players[number].away_since = None;
        self.brief_again(number);
    }

    fn remove(&mut self, holder: PeerId) {
        if Some(holder) != self.own_client && self.lobby.0.iter().any(|(id, _)| *id == holder) {
            self.send(holder, Message::Seated { player: None, is_back: false });
            self.dismiss(holder, ToPeer::Goodbye);
        }
    }

    /// A seat in the lobby is freed. One in the bracket waits for its player to come back.
    fn dismiss(&mut self, id: PeerId, how: ToPeer) {
        if self.clients.remove(&id).is_some() {
            self.out.sends.push((id, how));
        }
        if self.lobby.free(id) {
            self.tell_current_clients(&Message::Departed { number: id.0 });
        }
        if let Some(player) = self.players.iter_mut().find(|player| player.client == Some(id)) {
            player.client = None;
            player.away_since.get_or_insert(self.clock.now());
        }
    }

    /// A player of the bracket keeps their conversation, since a client of the first revision cannot begin another.
    fn drop_sleepers(&mut self) {
        let has_overslept = |(id, client): (&PeerId, &Client)| {
            let is_waiting_phone = client.visitor.is_browser && self.lobby.0.iter().any(|(holder, _)| holder == id);
            let patience = if is_waiting_phone { LOCKED_PHONE_IN_LOBBY } else { Duration::ZERO };
            let is_late = self.has_run_out(patience.max(self.move_time()), client.down_since?);
            (is_late && !self.players.iter().any(|player| player.client == Some(*id))).then_some(*id)
        };
        for id in Vec::from_iter(self.clients.iter().filter_map(has_overslept)) {
            self.dismiss(id, ToPeer::Forget);
        }
    }

    fn draw(&mut self) {
        if self.has_drawn() || self.lobby.0.len() < FEWEST_TO_START {
            return;
        }
        for (number, (holder, seat)) in std::mem::take(&mut self.lobby.0).into_iter().enumerate() {
            self.out.saves.push(Save::put(SEATS, number, &seat));
            self.send(holder, Message::Seated { player: Some(number), is_back: false });
            self.announce(&Event::Entered(seat.entry.clone()));
            let away_since = self.clients.get(&holder).and_then(|client| client.down_since);
            self.players.push(Player { seat, client: Some(holder), away_since });
        }
        self.announce(&Event::Drawn { seed: self.seed });
    }

    fn announce(&mut self, event: &Event) {
        if self.knock_out.apply(event.clone()).is_err() {
            return;
        }
        self.out.saves.push(Save::put(EVENTS, self.knock_out.events.len() - 1, event));
        let short = with_shortest_proof(event);
        for (id, client) in &self.clients {
            let event = if client.wants_record { event.clone() } else { short.clone() };
            self.out.sends.push((*id, ToPeer::Message(Message::Event(event))));
        }
    }

    fn send(&mut self, id: PeerId, message: Message) {
        self.out.sends.push((id, ToPeer::Message(message)));
    }

    /// For news that the first revision has no message for. A client that is away is not left a backlog of scores.
    fn tell_current_clients(&mut self, message: &Message) {
        let is_score = matches!(message, Message::Play { .. });
        let wants_it = |client: &Client| client.visitor.is_current && !(is_score && client.down_since.is_some());
        let listeners = self.clients.iter().filter(|(_, client)| wants_it(client));
        self.out.sends.extend(listeners.map(|(id, _)| (*id, ToPeer::Message(message.clone()))));
    }
}

fn arrival(holder: PeerId, seat: &Seat) -> Message {
    Message::Arrived { number: holder.0, person: seat.entry.person.clone() }
}

fn with_shortest_proof(event: &Event) -> Event {
    let Event::Decided { game, winner, proof: Proof::Turns(signed), score } = event else { return event.clone() };
    let turns = last_turns(&signed.turns, TURNS_IN_A_PROOF);
    let proof = Proof::Turns(SignedPlay { turns, reveal: None, concession: signed.concession });
    Event::Decided { game: *game, winner: *winner, proof, score: *score }
}
