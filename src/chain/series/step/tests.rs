use std::sync::LazyLock;
use std::time::Duration;

use alloy::primitives::{Address, U256};
use alloy::signers::local::PrivateKeySigner;
use tokio::time::Instant;

use super::*;
use crate::chain::stakes::PlayerIntent;
use crate::rules::series::state::{SeriesState, SeriesStatus};
use crate::rules::series::transcript::Row;
use crate::rules::series::turn::{Parties, Signature};
use crate::system::randomness::Randomness;

static START: LazyLock<Instant> = LazyLock::new(Instant::now);
const NOW: u64 = 1000;
const WINDOW: u64 = 50;
const HOST: Role = Role::Host;
const GUEST: Role = Role::Guest;

/// A series of first to two that the host's paper wins, as one player has it after some turn.
struct Case {
    /// By number, up to 6.
    rows: Vec<Row>,
    keys: [PrivateKeySigner; 2],
    transcript: Transcript,
    state: SeriesState,
}

fn after(role: Role, number: u32) -> Case {
    let keys = [Randomness::System.key().unwrap(), Randomness::System.key().unwrap()];
    let parties = Parties {
        chain_id: 1,
        contract: Address::ZERO,
        id: 1,
        host_key: keys[0].address(),
        guest_key: keys[1].address(),
    };
    let mut sides = [HOST, GUEST].map(|role| Transcript::new(parties, role, 2, 3));
    let mut rows = vec![Turn::default().into(), sides[1].ready(&keys[1])];
    let mut transcript = Transcript::new(parties, role, 2, 3);
    for side in [0, 1, 0, 1, 0] {
        let row = sides[side].answer(Some(Randomness::System.secret(1 - side as u8).unwrap()), &keys[side]);
        for side in &mut sides {
            side.push(row.clone());
        }
        rows.push(row);
    }
    for row in rows.iter().take(number as usize + 1).skip(2) {
        transcript.push(row.clone());
    }
    let players = [1, 2].map(Address::repeat_byte);
    Case {
        rows,
        keys,
        transcript,
        state: SeriesState { status: SeriesStatus::Playing, players, ..SeriesState::default() },
    }
}

impl Case {
    fn turn(&self, number: usize) -> Turn {
        self.rows[number].turn.clone()
    }

    fn posted(mut self, number: usize, left: u64) -> Self {
        self.state.posted = Some(Turn { salt: None, ..self.turn(number) });
        self.state.deadline = Some(NOW + left);
        self
    }

    fn step(&self, change: impl FnOnce(&mut Situation)) -> SeriesStep {
        self.hearing(None, change)
    }

    fn hearing(&self, received: Option<&Turn>, change: impl FnOnce(&mut Situation)) -> SeriesStep {
        self.decide(received, change).step
    }

    fn messages(&self) -> Vec<SeriesMessage> {
        self.decide(None, as_it_is).messages
    }

    fn decide(&self, received: Option<&Turn>, change: impl FnOnce(&mut Situation)) -> Decision {
        let mut now = Situation {
            now: *START,
            key: self.transcript.role.own_first(self.keys.each_ref())[0],
            stake: StakeState::Playing,
            state: &self.state,
            block: NOW,
            next_block: NOW + 1,
            confirmed: Confirmed::No,
            may_rejoin: false,
            transcript: Some(&self.transcript),
            received,
            concession: None,
            link: PeerLink::Up,
            last_progress: *START,
            disk: Disk::Ready,
            reloaded_at: None,
            posting: None,
            intent: PlayerIntent::default(),
            withdraws: false,
            stalled: false,
            gas_cost: U256::ONE,
            bond: U256::from(2),
            role: self.transcript.role,
            margins: Margins { post_by: WINDOW / 2, last_chance: 5, time_to_land: Duration::from_secs(60) },
        };
        change(&mut now);
        decide(&now)
    }

    fn taking(&self, number: usize) -> SeriesStep {
        SeriesStep::Write { accept: Some(Turn { salt: None, ..self.turn(number) }), sign: None }
    }
}

fn signing(signing: TurnToSign) -> SeriesStep {
    SeriesStep::Write { accept: None, sign: Some(signing) }
}

/// This long after the last turn.
fn seconds(seconds: u64) -> Instant {
    *START + Duration::from_secs(seconds)
}

fn as_it_is(_: &mut Situation) {}

#[test]
fn nothing_is_signed_until_the_join_is_confirmed() {
    let step = after(HOST, 0).step(|now| (now.transcript, now.intent.choice) = (None, Some(1)));
    assert_eq!(step, SeriesStep::Wait(SeriesWait::Confirmations));
    assert_eq!(after(HOST, 0).step(|now| now.intent.choice = Some(1)), signing(TurnToSign::Chosen(1)));
}

#[test]
fn with_no_clock_a_turn_is_posted_after_two_minutes_of_silence_or_thirty_seconds_with_no_connection() {
    let host = after(HOST, 4);
    let waits = SeriesStep::Wait(SeriesWait::Opponent);
    assert_eq!([119, 120].map(|time| host.step(|now| now.now = seconds(time))), [waits.clone(), SeriesStep::Post(4)]);
    assert_eq!(
        [29, 30].map(|time| host.step(|now| (now.link, now.now) = (PeerLink::Down { since: *START }, seconds(time)))),
        [waits, SeriesStep::Post(4)]
    );
    assert_eq!(host.step(|now| now.link = PeerLink::ChainOnly), SeriesStep::Post(4));
    let guest = |time| after(GUEST, 0).step(|now| (now.link, now.now) = (PeerLink::ChainOnly, seconds(time)));
    assert_eq!([59, 60].map(guest), [SeriesStep::Wait(SeriesWait::Choice), signing(TurnToSign::Ready)]);
    assert_eq!(after(GUEST, 4).step(|now| now.now = seconds(999)), SeriesStep::Wait(SeriesWait::Choice));
}

#[test]
fn a_guest_whose_move_may_decide_the_series_posts_it_after_seconds_with_no_reveal() {
    let waits = SeriesStep::Wait(SeriesWait::Opponent);
    let step_of = |number, time| after(GUEST, number).step(|now| now.now = seconds(time));
    assert_eq!([7, 8].map(|time| step_of(5, time)), [waits.clone(), SeriesStep::Post(5)]);
    assert_eq!([119, 120].map(|time| step_of(3, time)), [waits, SeriesStep::Post(3)]);
}

#[test]
fn on_its_own_clock_a_player_posts_by_half_the_window_and_moves_at_random_if_need_be() {
    let host = |left| after(HOST, 4).posted(3, left);
    assert_eq!(
        [26, 25].map(|left| host(left).step(as_it_is)),
        [SeriesStep::Wait(SeriesWait::Opponent), SeriesStep::Post(4)]
    );
    assert_eq!(host(WINDOW).step(|now| now.link = PeerLink::Down { since: *START }), SeriesStep::Post(4));
    let guest = |left| after(GUEST, 4).posted(4, left).step(|now| now.now = seconds(1));
    assert_eq!([26, 25].map(guest), [SeriesStep::Wait(SeriesWait::Choice), signing(TurnToSign::AtRandom)]);
    assert_eq!(after(GUEST, 4).posted(4, 25).step(as_it_is), SeriesStep::Wait(SeriesWait::Choice));
}

#[test]
fn on_the_opponents_clock_nothing_is_posted_but_an_ending() {
    let guest = after(GUEST, 5).posted(3, 1);
    let cut_off = |now: &mut Situation| (now.link, now.now, now.posting) = (PeerLink::ChainOnly, seconds(999), Some(5));
    assert_eq!(guest.step(cut_off), SeriesStep::Wait(SeriesWait::Opponent));
    assert_eq!(guest.step(|now| now.concession = Some(Signature::default())), SeriesStep::Close(HOST));
    assert_eq!(
        guest.step(|now| (now.block, now.next_block) = (NOW + 1, NOW + 2)),
        SeriesStep::Wait(SeriesWait::Deadline)
    );
    assert_eq!(guest.step(|now| (now.block, now.next_block) = (NOW + 2, NOW + 3)), SeriesStep::Claim);
}

#[test]
fn once_a_first_move_is_journalled_a_posted_opening_turn_is_ones_own_clock() {
    for posted in [1, 2] {
        assert_eq!(after(HOST, 4).posted(posted, WINDOW).step(as_it_is), SeriesStep::Post(4));
        assert_eq!(after(GUEST, 3).posted(posted, WINDOW).step(as_it_is), SeriesStep::Post(3));
    }
}

#[test]
fn while_an_opening_turn_is_posted_turns_come_only_from_the_chain_and_confirmed() {
    let host = after(HOST, 2);
    let first_move = host.turn(3);
    assert_eq!(host.hearing(Some(&first_move), as_it_is), host.taking(3));
    let host = host.posted(2, 1);
    assert_eq!(
        host.hearing(Some(&first_move), |now| now.confirmed = Confirmed::PostedTurn),
        SeriesStep::Wait(SeriesWait::Opponent)
    );
    let host = host.posted(3, WINDOW);
    assert_eq!(host.hearing(Some(&first_move), as_it_is), SeriesStep::Wait(SeriesWait::Confirmations));
    assert_eq!(host.step(|now| now.confirmed = Confirmed::PostedTurn), host.taking(3));

    let chosen = |confirmed| move |now: &mut Situation| (now.intent.choice, now.confirmed) = (Some(0), confirmed);
    assert_eq!(
        after(GUEST, 2).posted(1, 1).step(chosen(Confirmed::PostedTurn)),
        SeriesStep::Wait(SeriesWait::Opponent)
    );
    assert_eq!(
        after(GUEST, 2).posted(2, WINDOW).step(chosen(Confirmed::No)),
        SeriesStep::Wait(SeriesWait::Confirmations)
    );
    assert_eq!(after(GUEST, 2).posted(2, WINDOW).step(chosen(Confirmed::PostedTurn)), signing(TurnToSign::Chosen(0)));
    let later = after(GUEST, 3).posted(4, WINDOW);
    assert_eq!(later.step(as_it_is), later.taking(4));
}

#[test]
fn a_host_sends_its_turn_and_then_its_reveal_and_a_loser_its_concession() {
    let host = after(HOST, 2);
    assert_eq!(host.messages(), [SeriesMessage::Turn(host.turn(2))]);
    let host = after(HOST, 3);
    assert_eq!(
        host.messages(),
        [SeriesMessage::Turn(host.turn(2)), SeriesMessage::Reveal(host.transcript.reveal().unwrap())]
    );
    let guest = after(GUEST, 6);
    let concession = guest.transcript.parties.concession().sign(&guest.keys[1]);
    assert_eq!(guest.messages(), [SeriesMessage::Turn(guest.turn(5)), SeriesMessage::Concede(concession)]);
}

#[test]
fn no_message_is_sent_while_an_opening_turn_is_posted_or_the_join_is_undone() {
    for (role, number) in [(HOST, 2), (HOST, 3), (HOST, 4), (GUEST, 3), (GUEST, 6)] {
        for posted in [1, 2] {
            assert_eq!(after(role, number).posted(posted, WINDOW).messages(), []);
        }
        assert_ne!(after(role, number).posted(3, WINDOW).messages(), []);
        assert_eq!(after(role, number).decide(None, |now| now.stake = StakeState::Offered).messages, []);
    }
}

#[test]
fn a_turn_on_its_way_to_the_chain_is_not_followed_by_another() {
    let host = after(HOST, 4);
    assert_eq!(host.hearing(Some(&host.turn(5)), |now| now.posting = Some(4)), SeriesStep::Post(4));
}

#[test]
fn a_post_that_was_dropped_and_overtaken_does_not_stop_the_next() {
    assert_eq!(after(GUEST, 5).posted(4, 9).step(|now| now.posting = Some(3)), SeriesStep::Post(5));
    assert_eq!(after(GUEST, 5).posted(2, 9).step(|now| now.posting = Some(3)), SeriesStep::Post(5));
}

#[test]
fn a_first_move_that_is_never_confirmed_is_answered_before_the_stake_is_forfeit() {
    assert_eq!(after(HOST, 2).posted(3, 6).step(as_it_is), SeriesStep::Wait(SeriesWait::Confirmations));
    let host = after(HOST, 2).posted(3, 5);
    assert!(matches!(host.step(as_it_is), SeriesStep::Write { accept: Some(_), sign: Some(TurnToSign::AtRandom) }));
}

#[test]
fn whoever_has_forfeited_leaves_the_claim_to_the_winner() {
    let late = |confirmed| {
        move |now: &mut Situation| {
            now.now = seconds(999);
            now.block = NOW + 1;
            now.next_block = NOW + 2;
            now.confirmed = confirmed;
        }
    };
    assert_eq!(
        [Confirmed::No, Confirmed::Ending].map(|confirmed| after(HOST, 2).posted(3, 0).step(late(confirmed))),
        [SeriesStep::Wait(SeriesWait::Finality), SeriesStep::Finish]
    );
    // An absent player gets most of the stake back.
    assert_eq!(after(GUEST, 2).posted(2, 0).step(late(Confirmed::No)), SeriesStep::Claim);
}

#[test]
fn the_winner_closes_and_the_loser_does_if_that_does_not_appear() {
    assert_eq!(after(HOST, 5).step(as_it_is), signing(TurnToSign::Deciding));
    let host = after(HOST, 6);
    let guest = after(GUEST, 6);
    let closing = SeriesStep::Wait(SeriesWait::Closing);
    assert_eq!(host.step(|now| now.concession = Some(Signature::default())), SeriesStep::Close(GUEST));
    assert_eq!([4, 5].map(|time| host.step(|now| now.now = seconds(time))), [closing.clone(), SeriesStep::Post(6)]);
    assert_eq!([59, 60].map(|time| guest.step(|now| now.now = seconds(time))), [closing, SeriesStep::Close(GUEST)]);
}

#[test]
fn a_player_who_is_asked_to_stop_does_all_that_they_would_have_done_in_play() {
    for role in [HOST, GUEST] {
        for number in [0, 2, 3, 4, 5, 6] {
            let case = after(role, number);
            assert_eq!(case.step(|now| (now.withdraws, now.stalled) = (true, true)), case.step(as_it_is));
        }
    }
}

#[test]
fn after_three_ties_on_the_chain_a_strategys_move_is_replaced_by_a_random_one() {
    let step = |ties: u32, link, is_person| {
        let mut guest = after(GUEST, 2);
        guest.transcript.push(Turn { number: 2 + 2 * ties, ..guest.turn(2) }.into());
        guest.step(|now| (now.link, now.intent) = (link, PlayerIntent { choice: Some(0), is_person, ..now.intent }))
    };
    let chosen = signing(TurnToSign::Chosen(0));
    assert_eq!(step(2, PeerLink::ChainOnly, false), chosen);
    assert_eq!(step(3, PeerLink::ChainOnly, false), signing(TurnToSign::ToEndTies));
    assert_eq!(step(3, PeerLink::ChainOnly, true), chosen);
    assert_eq!(step(9_999, PeerLink::Up, false), chosen);
    assert_eq!(step(10_000, PeerLink::Up, false), signing(TurnToSign::ToEndTies));
}

#[test]
fn a_loser_sends_nothing_for_a_bond_that_is_not_worth_the_gas() {
    let dear = |time| move |now: &mut Situation| (now.gas_cost, now.now) = (now.bond, seconds(time));
    assert_eq!(
        [59, 60].map(|time| after(GUEST, 6).step(dear(time))),
        [SeriesStep::Wait(SeriesWait::Closing), SeriesStep::Leave]
    );
    let failing = |now: &mut Situation| (now.gas_cost, now.disk) = (now.bond, Disk::Failing);
    assert_eq!(after(GUEST, 4).posted(4, 5).step(failing), SeriesStep::Wait(SeriesWait::Disk));
}

#[test]
fn nobody_resigns_before_their_first_move() {
    let resigning = |role, number| after(role, number).step(|now| now.intent.resigns = true);
    assert_eq!([resigning(HOST, 0), resigning(GUEST, 2)], [SeriesStep::Leave, SeriesStep::Leave]);
    assert_eq!(
        after(HOST, 0).step(|now| (now.stake, now.intent.resigns) = (StakeState::Offered, true)),
        SeriesStep::Cancel
    );
    assert_eq!([resigning(HOST, 2), resigning(GUEST, 3)], [SeriesStep::Resign, SeriesStep::Resign]);
}

#[test]
fn a_player_who_cannot_write_signs_nothing_but_posts_what_it_has_or_saves_the_bond() {
    let failing = |now: &mut Situation| (now.disk, now.intent.choice) = (Disk::Failing, Some(0));
    assert_eq!(after(GUEST, 4).posted(2, 9).step(failing), SeriesStep::Post(3));
    assert_eq!(
        [6, 5].map(|left| after(GUEST, 4).posted(4, left).step(failing)),
        [SeriesStep::Wait(SeriesWait::Disk), SeriesStep::Resign]
    );
    assert_eq!(after(GUEST, 4).posted(4, 1).step(|now| now.disk = Disk::Busy), SeriesStep::Wait(SeriesWait::Disk));

    let restored = after(HOST, 2).posted(5, 5);
    assert_eq!(restored.step(as_it_is), SeriesStep::Reload);
    assert_eq!(restored.step(|now| now.reloaded_at = Some(5)), SeriesStep::Resign);
}

#[test]
fn an_offer_is_taken_back_when_it_lapses_or_a_reorg_undoes_a_series_that_had_begun() {
    let offered = |number, left| {
        let mut case = after(HOST, number);
        case.state.deadline = Some(NOW + left);
        case.step(|now| now.stake = StakeState::Offered)
    };
    assert_eq!(
        [offered(2, 1), offered(2, 0), offered(3, 1)],
        [SeriesStep::Wait(SeriesWait::Guest), SeriesStep::Cancel, SeriesStep::Cancel]
    );
}

#[test]
fn only_the_next_valid_turn_is_admitted() {
    let guest = after(GUEST, 3);
    let next = guest.turn(4);
    let parties = guest.transcript.parties;
    let signed = |turn: Turn, side: usize| Turn { signature: parties.turn(&turn).sign(&guest.keys[side]), ..turn };
    let order = "0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141".parse::<U256>().unwrap();
    let high_s = Signature { vs: (order / U256::from(2) + U256::from(1)).into(), ..next.signature };
    let elsewhere = [
        Parties { id: 2, ..parties },
        Parties { chain_id: 2, ..parties },
        Parties { contract: parties.host_key, ..parties },
    ];
    let replayed = elsewhere.map(|other| Turn { signature: other.turn(&next).sign(&guest.keys[0]), ..next.clone() });
    let faulty = [
        guest.turn(2),
        guest.turn(6),
        signed(next.clone(), 1),
        signed(Turn { host_wins: 2, ..next.clone() }, 0),
        signed(Turn { choice: 2, host_wins: 0, guest_wins: 1, ..next.clone() }, 0),
        Turn { salt: None, ..next.clone() },
        Turn { signature: Signature::default(), ..next.clone() },
        Turn { signature: high_s, ..next.clone() },
    ];
    assert!(guest.transcript.admits(&next));
    for (place, turn) in faulty.iter().chain(&replayed).enumerate() {
        assert!(!guest.transcript.admits(turn), "{place}");
    }

    let host = after(HOST, 2);
    let signed = |turn: Turn| Turn { signature: host.transcript.parties.turn(&turn).sign(&host.keys[1]), ..turn };
    assert!(host.transcript.admits(&signed(Turn { choice: 2, ..host.turn(3) })));
    assert!(!host.transcript.admits(&signed(Turn { choice: 3, ..host.turn(3) })));
    assert!(!host.transcript.admits(&signed(Turn { commitment: Default::default(), ..host.turn(3) })));
}
