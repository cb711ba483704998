//! Cheats that need one exact order of messages and restarts. `chain/sitting/schedule_tests` has the seeded runs.

use alloy::signers::local::PrivateKeySigner;

use super::*;
use crate::rules::invitation::message::{Resume, SavedGame};
use crate::rules::invitation::{Identity, Name, SeriesTerms};
use crate::rules::machine::{FromPeer, PeerId, Visitor};

const PEER: PeerId = PeerId(0);

struct Player {
    machine: Sitting,
    saved: Saved,
    unsent: Vec<Message>,
}

fn identity(is_host: bool) -> Identity {
    let key = PrivateKeySigner::from_bytes(&B256::with_last_byte(1 + u8::from(is_host))).unwrap();
    Identity { name: Name::typed("Sam").unwrap(), key }
}

impl Player {
    /// A process that has just connected.
    fn start(is_host: bool, saved: Saved) -> Self {
        let terms = Proposal::Series(SeriesTerms { moves: crate::Terms::default().moves, wins: 2 });
        let setup = Setup {
            identity: identity(is_host),
            part: if is_host { Part::Host(terms) } else { Part::Guest },
            games: None,
            gives_unasked: false,
            is_person: true,
            wants_record: false,
            patience: Patience {
                formality: Duration::MAX / 4,
                friend: Duration::from_secs(30),
                browser: Duration::from_secs(120),
                organiser: None,
            },
        };
        let machine = Sitting::new(setup, &saved, [is_host.into(); 32]).unwrap().after_reload();
        let mut player = Self { machine, saved, unsent: Vec::new() };
        player.prepare();
        let visitor = Visitor::new(identity(!is_host).person());
        player.take(Input::Peer(PEER, FromPeer::Arrived(visitor)));
        player
    }

    fn prepare(&mut self) {
        self.take(Input::Prepared { time_to_land: Duration::ZERO, wallet_proof: None });
    }

    fn take(&mut self, input: Input) {
        let Outputs { saves, sends, events, .. } = self.machine.handle(input, Duration::ZERO);
        for save in saves {
            self.saved.apply(save);
        }
        for (_, reply) in sends {
            if let ToPeer::Message(message) = reply {
                self.unsent.push(message);
            }
        }
        if events.iter().any(|event| matches!(event, Event::Proposed(_))) {
            self.prepare();
        }
    }

    fn talk_to(&mut self, other: &mut Self) {
        while !self.unsent.is_empty() || !other.unsent.is_empty() {
            for message in std::mem::take(&mut self.unsent) {
                other.take(Input::Peer(PEER, FromPeer::Message(message)));
            }
            for message in std::mem::take(&mut other.unsent) {
                self.take(Input::Peer(PEER, FromPeer::Message(message)));
            }
        }
    }
}

#[test]
fn a_guest_who_has_seen_the_hosts_move_cannot_sign_another_after_the_host_restarts() {
    let [mut host, mut guest] = [true, false].map(|is_host| Player::start(is_host, Saved::default()));
    host.talk_to(&mut guest);
    host.take(Input::Move(1));
    host.talk_to(&mut guest);
    let before_moving = guest.saved.clone();
    guest.take(Input::Move(0));
    host.talk_to(&mut guest);

    let mut restarted = Player::start(true, host.saved);
    let mut cheat = Player::start(false, before_moving);
    restarted.talk_to(&mut cheat);
    cheat.take(Input::Move(2));
    restarted.talk_to(&mut cheat);
    let Some((_, SignedGame::Series(series))) = restarted.machine.latest_game() else { panic!("no game") };
    assert_eq!(series.score(), [1, 0]);
}

#[test]
fn a_guest_cannot_tell_a_host_that_the_host_has_lost_a_game() {
    let mut host = Player::start(true, Saved::default());
    let game = SavedGame { values: [B256::ZERO; 2], is_over: false, skipped: 0, steps: Vec::new() };
    host.take(Input::Peer(PEER, FromPeer::Message(Message::Resume(Resume { ready: None, game: Some(game) }))));
    assert_eq!(host.machine.results(), []);
}

#[test]
fn a_reload_between_games_is_no_yes_to_another() {
    let [mut host, mut guest] = [true, false].map(|is_host| Player::start(is_host, Saved::default()));
    for _ in 0..2 {
        host.talk_to(&mut guest);
        host.take(Input::Move(1));
        guest.take(Input::Move(0));
    }
    host.talk_to(&mut guest);
    assert_eq!(Player::start(false, guest.saved).machine.question(), Some(Question::Again(1)));
}

#[test]
fn a_host_waits_longer_for_a_browser() {
    for (is_browser, seconds) in [(false, 30), (true, 120)] {
        let [mut host, mut guest] = [true, false].map(|is_host| Player::start(is_host, Saved::default()));
        host.machine.peer.as_mut().unwrap().visitor.is_browser = is_browser;
        host.talk_to(&mut guest);
        host.take(Input::Peer(PEER, FromPeer::Down));
        let has_given_up = |second: &u64| {
            host.machine.handle(Input::Tick, Duration::from_secs(*second));
            host.machine.ending().is_some()
        };
        assert_eq!((1..1000).find(has_given_up), Some(seconds));
    }
}
