use alloy::primitives::B256;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;

use super::{identity, meeting_of};
use crate::rules::commitment::Secret;
use crate::rules::invitation::record::{InvitationRecord, SeriesRecord};
use crate::rules::invitation::series::Series;
use crate::rules::invitation::{KnockOutTerms, Meeting, Message, Proposal, SeriesTerms};
use crate::rules::knock_out::KnockOut;
use crate::rules::knock_out::referee::Referee;
use crate::rules::mangling_for_tests::mangled;
use crate::rules::moves::Throw;
use crate::rules::series::transcript::Transcript;
use crate::rules::series::turn::{Reveal, Role, Turn, score_after};

const ROLES: [Role; 2] = [Role::Host, Role::Guest];
/// The host wins, ties, loses and wins.
const THROWS: [[u8; 2]; 4] = [[1, 0], [2, 2], [0, 1], [0, 2]];

struct Game {
    terms: SeriesTerms,
    meeting: Meeting,
    sides: [Series; 2],
    /// Each message that was delivered, with its receiver.
    delivered: Vec<(usize, Message)>,
}

impl Game {
    fn new(move_count: u8, value: u8) -> Self {
        let terms = SeriesTerms { moves: (0..move_count).map(|number| format!("m{number}")).collect(), wins: 2 };
        let players = [0, 1].map(identity);
        let meeting = meeting_of(&players, [B256::with_last_byte(value); 2]);
        let sides = [0, 1].map(|side| Series::new(&terms, &meeting, ROLES[side]));
        Self { terms, meeting, sides, delivered: Vec::new() }
    }

    /// Plays until the throws run out, or this many messages have been delivered.
    fn play(mut self, throws: &[[u8; 2]], most_messages: usize) -> Self {
        for sender in [1, 0].into_iter().cycle().take(4 * throws.len() + 4) {
            let side = &mut self.sides[sender];
            if let Some(throw) = side.ask().and_then(|ask| throws.get(ask.throw as usize - 1)) {
                side.choose(Secret {
                    choice: throw[sender],
                    salt: format!("{}{}", self.meeting.values[0][31], side.seen.turns().len()),
                });
            }
            for message in side.act(&identity(sender as u8).key) {
                if self.delivered.len() == most_messages {
                    return self;
                }
                self.sides[1 - sender].receive(message.clone()).unwrap();
                self.delivered.push((1 - sender, message));
            }
        }
        self
    }

    fn record(&self, side: usize) -> SeriesRecord {
        SeriesRecord {
            terms: self.terms.clone(),
            meeting: self.meeting.clone(),
            signed: self.sides[side].seen.signed(),
        }
    }
}

fn whole_game(value: u8) -> Game {
    Game::new(3, value).play(&THROWS, usize::MAX)
}

/// Delivers `message` in place of the honest message of this number. Whether it is refused or not, the receiver must know
/// of no throw but the true ones, and of no winner but the true one.
fn deliver_in_place_of(honest: &Game, number: usize, message: Message) -> bool {
    let receiver = honest.delivered[number].0;
    let mut game = Game::new(3, 0).play(&THROWS, number);
    let is_taken = game.sides[receiver].receive(message).is_ok();
    assert!(honest.sides[receiver].seen.throws().starts_with(game.sides[receiver].seen.throws()));
    assert_ne!(game.sides[receiver].seen.winner(), Some(Role::Guest));
    is_taken
}

#[test]
fn no_turn_or_reveal_can_be_skipped_repeated_reflected_or_taken_from_another_game() {
    let honest = whole_game(0);
    let other_game = whole_game(1);
    assert_eq!((honest.sides[0].seen.winner(), honest.sides[1].score()), (Some(Role::Host), [1, 2]));
    for (number, (_, due)) in honest.delivered.iter().enumerate().filter(|(_, (_, due))| *due != Message::Chosen) {
        let turns = honest.delivered.iter().chain(&other_game.delivered).map(|(_, message)| message);
        for message in turns.filter(|message| matches!(message, Message::Turn(_) | Message::Reveal(_))) {
            // A turn holds the reveal that went ahead of it, so it may come in that reveal's place.
            let holds_the_reveal =
                matches!((due, message), (Message::Reveal(reveal), Message::Turn(turn)) if turn.salt == reveal.salt);
            // An organiser repeats the latest reveal for a guest who comes back.
            let last = honest.delivered[..number].iter().rfind(|(_, earlier)| *earlier != Message::Chosen);
            let repeats_the_reveal = matches!((last, due), (Some((_, Message::Reveal(_))), Message::Turn(_)))
                && last.is_some_and(|last| last.1 == *message);
            let is_taken = deliver_in_place_of(&honest, number, message.clone());
            assert_eq!(
                is_taken,
                message == due || holds_the_reveal || repeats_the_reveal,
                "{message:?} in place of {due:?}"
            );
        }
    }
}

#[test]
fn a_record_that_stops_early_has_no_winner() {
    let honest = whole_game(0);
    for length in 0..honest.delivered.len() - 1 {
        assert_eq!(Game::new(3, 0).play(&THROWS, length).record(1).replay().unwrap().winner, None);
    }
}

#[test]
fn a_guest_who_has_lost_cannot_sign_a_better_last_move() {
    for choice in 0..3 {
        let mut record = whole_game(0).record(1);
        let deciding = record.signed.turns.pop().unwrap();
        let last_move = record.signed.turns.last_mut().unwrap();
        last_move.choice = choice;
        last_move.signature = record.terms.parties(&record.meeting).turn(last_move).sign(&identity(1).key);
        record.signed.reveal = Some(Reveal { number: last_move.number, choice: deciding.choice, salt: deciding.salt });
        let replay = record.replay().unwrap();
        let expected = if choice == THROWS[3][1] { (4, Some(Role::Host)) } else { (3, None) };
        assert_eq!((replay.throws.len(), replay.winner), expected);
    }
}

#[test]
fn a_concession_is_nobodys_if_the_players_share_a_key() {
    let mut record = Game::new(3, 0).record(0);
    for (guests_key, conceder) in [(identity(1).key, Some(Role::Guest)), (identity(0).key, None)] {
        record.meeting.players[1].key = guests_key.address();
        record.signed.concession = Some(record.terms.parties(&record.meeting).concession().sign(&guests_key));
        assert_eq!(record.replay().unwrap().conceder, conceder);
    }
}

#[test]
fn a_series_is_taken_up_only_at_a_score_that_both_players_signed() {
    let game = whole_game(0);
    let turns = game.record(0).signed.turns;
    let catches_up = |turns| game.terms.onlooker(&game.meeting).catch_up(turns).is_ok();
    assert_eq!([&turns[..1], &turns[3..4], &turns[3..5], &turns[4..]].map(catches_up), [true, false, true, false]);
}

#[test]
fn a_knock_out_takes_no_nonce_that_could_overfill_a_message() {
    let Game { terms, meeting, .. } = Game::new(3, 0);
    let [host_key, guest_key] = [0, 1].map(|side| identity(side).key);
    let series = Box::new(Proposal::Series(terms.clone()));
    let knock_out = KnockOut::new(KnockOutTerms { series, players: 3, commitment: B256::ZERO, move_time: 1 });
    for (salt, is_taken) in [("a".repeat(64), true), ("a".repeat(65), false), ("\0".repeat(64), false)] {
        let mut sides = ROLES.map(|role| Transcript::new(terms.parties(&meeting), role, terms.wins, 3));
        let mut turns = Vec::new();
        for (side, key) in [(0, &host_key), (1, &guest_key), (0, &host_key)] {
            let row = sides[side].answer(Some(Secret { choice: 0, salt: salt.clone() }), key);
            for transcript in &mut sides {
                transcript.push(row.clone());
            }
            turns.push(row.turn);
        }
        let mut referee = Referee::Turns { seen: Box::new(terms.onlooker(&meeting)), guest_has_chosen: false };
        let hear = |turn: Turn| referee.hear(&knock_out, 0, Role::signer_of(turn.number), &Message::Turn(turn));
        assert_eq!(turns.into_iter().all(hear), is_taken);
    }
}

#[test]
fn a_record_proves_each_of_its_terms() {
    let file = json!(InvitationRecord::Series(whole_game(0).record(0)));
    for (pointer, value) in [
        ("/wins", json!(3)),
        ("/moves/0", json!("rock")),
        ("/players/0/name", json!("Eve")),
        ("/players/1/name", json!("Eve")),
        ("/players/1/key", json!(identity(7).key.address())),
        ("/values/0", json!(B256::repeat_byte(1))),
    ] {
        let mut changed = file.clone();
        *changed.pointer_mut(pointer).unwrap() = value;
        assert!(serde_json::from_value::<SeriesRecord>(changed).unwrap().replay().is_err(), "{pointer}");
    }
}

fn mangled_message() -> impl Strategy<Value = (usize, Vec<u8>)> {
    let messages = whole_game(0).delivered;
    any::<Index>().prop_flat_map(move |place| {
        let number = place.index(messages.len());
        (Just(number), mangled(json!(messages[number].1)))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..crate::rules::seeded() })]

    #[test]
    fn both_sides_and_both_records_agree_on_any_game(half in 1u8..128, picks in any::<[[u8; 2]; 6]>()) {
        let move_count = 2 * half + 1;
        let throws = picks.map(|pair| pair.map(|pick| pick % move_count));
        let game = Game::new(move_count, 0).play(&throws, usize::MAX);
        let [host, guest] = &game.sides;
        assert!(host.seen.throws().iter().zip(throws).all(|(throw, chosen)| [throw.own, throw.other] == chosen));
        assert_eq!((host.score(), host.seen.winner()), (Role::Guest.own_first(guest.score()), guest.seen.winner()));
        for side in [0, 1] {
            let record = game.record(side);
            let mut proved = host.seen.throws().to_vec();
            let is_hosts = |throw: &Throw| score_after([0, 0], [throw.own, throw.other], move_count.into()) == [1, 0];
            proved.pop_if(|last| record.signed.reveal.is_some() && !is_hosts(last));
            let replay = record.replay().unwrap();
            assert_eq!((replay.throws, replay.winner), (proved, host.seen.winner()));
        }
    }

    #[test]
    fn a_damaged_message_never_shows_a_false_throw((number, bytes) in mangled_message()) {
        if let Ok(message) = serde_json::from_slice(&bytes) {
            deliver_in_place_of(&whole_game(0), number, message);
        }
    }

    #[test]
    fn a_damaged_record_never_shows_a_false_throw(bytes in mangled(json!(whole_game(0).record(0)))) {
        if let Ok(replay) = serde_json::from_slice::<SeriesRecord>(&bytes).map_err(drop).and_then(|record| record.replay().map_err(drop)) {
            assert!(whole_game(0).sides[0].seen.throws().starts_with(&replay.throws));
        }
    }
}
