//! Opponents who go silent or cheat.

use alloy::signers::local::PrivateKeySigner;
use serde_json::{Value, json};

use super::peer::{Guest, as_posted};
use crate::support::*;

const ROCK_MOVE: u8 = 0;
const SCISSORS_MOVE: u8 = 2;

fn post(pair: &Pair, last: &Value, next: &Value) {
    let nonce = next["nonce"].as_str().unwrap_or_default().into();
    pair.call(BOB, ISeries::playCall { id: 1, last: as_posted(last), next: as_posted(next), nonce }, 0);
}

fn hosting(pair: &Pair, flags: &str) -> (Process, Guest) {
    let mut host = pair.start(&format!("{BEST_OF_3} --json {flags}"));
    host.expect("waiting for an opponent");
    (host, Guest::join(pair))
}

fn throw_twice(guest: &Guest, call: &mut Wire, choice: u8) {
    for _ in 0..2 {
        let commitment = call.hear_a("turn");
        call.send(guest.answer(&commitment, choice));
    }
}

#[test]
fn silence_at_any_turn_costs_the_bond_before_a_first_move_and_the_stake_after() {
    for silent_at in 2..=6 {
        let pair = Pair::new("--reveal-blocks 30").shorten_waits(PROMPT_TURN_1);
        let (mut players, silent) = (pair.sit(&format!("{BEST_OF_3} --chain-only --json")), silent_at as usize % 2);
        pair.await_posted(1);
        // The host's last turn needs no move, so ties keep the series open.
        for number in 2..silent_at {
            players[number as usize % 2].send("rock\n");
            pair.await_posted(number);
        }
        players[silent].signal(Signal::SIGKILL).finish();
        pair.node.mine(31);
        let ended = players[1 - silent].expect("claiming").finish().json();

        let (status, result, [present, absent]) = match silent_at {
            2 => ("HostAbsent", "refunded", [1, -1]),
            3 => ("GuestAbsent", "refunded", [1, -1]),
            _ => (["GuestWonByForfeit", "HostWonByForfeit"][silent], "win", [9, -10]),
        };
        assert_eq!([&ended["status"], &ended["result"]], [status, result]);
        let [host, guest] = if silent == 0 { [absent, present] } else { [present, absent] };
        pair.expect_money(host, guest, -host - guest);
        assert_eq!([&pair.home, &pair.other][silent].json("resume")["series"][0]["status"], status);
    }
}

#[test]
fn a_host_asleep_on_an_offer_loses_only_the_bond() {
    let pair = Pair::new("--reveal-blocks 30").shorten_waits("NoConnection=500,SilentOpponent=1500");
    pair.start(BEST_OF_3).expect("waiting for an opponent").signal(Signal::SIGKILL).finish();
    let mut guest = pair.other.start(&format!("{BEST_OF_3} --strategy rock"));
    guest.expect("no connection").expect("within 30 seconds, you win their bond");
    pair.node.mine(31);
    guest.finish().ok().says("never came");
    pair.run("resume").ok().says("cost you the bond");
    pair.expect_money(-1, 1, 0);
}

#[test]
fn a_loser_who_will_not_concede_loses_all_the_same() {
    let pair = Pair::new("").shorten_waits("Concession=200");
    let (mut host, guest) = hosting(&pair, "--strategy paper");
    let mut call = guest.dial(&guest.key);
    throw_twice(&guest, &mut call, ROCK_MOVE);
    assert_eq!(host.finish().says("posting turn 6").json()["score"], json!([2, 0]));
    pair.expect_money(8, -9, 1);
    assert_eq!(pair.transactions().len(), 3);
}

#[test]
fn stale_turns_and_a_second_move_after_the_reveal_change_nothing() {
    let pair = Pair::new("--reveal-blocks 30");
    let (mut host, guest) = hosting(&pair, "");
    let mut call = guest.dial(&guest.key);
    host.send("paper\n");
    let commitment = call.hear_a("turn");
    call.send(guest.answer(&commitment, ROCK_MOVE));
    assert_eq!(call.hear_a("reveal")["move"], 1);

    // Having lost the throw, Bob would like an absence, and then another move.
    let with_hindsight = guest.answer(&commitment, SCISSORS_MOVE);
    call.send(&with_hindsight);
    post(&pair, &commitment, &commitment);
    post(&pair, &commitment, &with_hindsight);
    host.expect("a clock now runs").send("paper\n");
    assert_eq!(call.hear_a("turn")["host_wins"], 1);
    pair.node.mine(15);
    pair.await_posted(4);
    assert_eq!((pair.series(1).turn.hostWins, pair.series(1).turn.guestWins), (1, 0));
    pair.node.mine(31);
    assert_eq!(host.expect("claiming").finish().json()["status"], "HostWonByForfeit");
    pair.expect_money(9, -10, 1);
}

#[test]
fn a_first_move_sent_in_the_last_block_of_an_opening_clock_is_not_answered() {
    let pair = Pair::new("--reveal-blocks 30");
    let (mut host, guest) = hosting(&pair, "--strategy paper");
    let mut call = guest.dial(&guest.key);
    let commitment = call.hear_a("turn");
    post(&pair, &commitment, &commitment);
    pair.node.mine(29);
    host.expect("moves it on");
    call.send(guest.answer(&commitment, ROCK_MOVE));
    pair.node.mine(2);
    assert_eq!(host.finish().never_says("Throw 1").json()["status"], "GuestAbsent");
    assert_eq!(call.hear(), None);
    pair.expect_money(1, -1, 0);
}

#[test]
fn strangers_garbage_and_oversized_messages_are_dropped_and_change_nothing() {
    let pair = Pair::new("");
    let (mut host, guest) = hosting(&pair, "--strategy paper");
    let commitment = guest.dial(&guest.key).hear_a("turn");
    let valid = guest.answer(&commitment, SCISSORS_MOVE);

    let mut stranger = guest.dial(&PrivateKeySigner::from_slice(&[9; 32]).unwrap());
    stranger.send(&valid);
    assert_eq!(stranger.hear(), None);
    let mut padded = valid.clone();
    padded["padding"] = json!("x".repeat(1024));
    for garbage in
        ["\u{1b}[2J not json".into(), json!({"type": "turn"}).to_string(), padded.to_string(), "[".repeat(1 << 20)]
    {
        let mut call = guest.dial(&guest.key);
        call.send(garbage);
        assert!(std::iter::from_fn(|| call.hear()).all(|message| message == commitment));
    }

    let mut call = guest.dial(&guest.key);
    let mut forged = valid.clone();
    forged["move"] = json!(1);
    call.send(forged);
    call.send(json!({"type": "concede", "r": valid["r"], "vs": valid["vs"]}));
    call.send(json!({"type": "reveal", "number": 2, "move": 0, "nonce": ""}));
    throw_twice(&guest, &mut call, ROCK_MOVE);
    assert_eq!(host.finish().never_says("\u{1b}").json()["score"], json!([2, 0]));
    pair.expect_money(8, -9, 1);
}

#[test]
fn a_winner_who_sits_on_the_concession_is_paid_by_the_loser() {
    let pair = Pair::new("");
    let (mut host, guest) = hosting(&pair, "--strategy paper");
    let mut call = guest.dial(&guest.key);
    throw_twice(&guest, &mut call, SCISSORS_MOVE);
    call.hear_a("concede");
    assert_eq!(host.finish().json()["status"], "GuestWon");
    pair.expect_money(-9, 8, 1);
}

#[test]
fn a_winner_who_has_yet_to_settle_cannot_resign() {
    let pair = Pair::new("").shorten_waits("Concession=600000");
    let (mut host, guest) = hosting(&pair, "--strategy paper");
    let mut call = guest.dial(&guest.key);
    throw_twice(&guest, &mut call, ROCK_MOVE);
    call.hear_a("turn");
    host.signal(Signal::SIGKILL).finish();
    pair.run("resign 1").exits(1).says("you have won this series").says("resume");
}
