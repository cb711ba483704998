//! The real binary against a host or a guest who breaks the rules.

use alloy::primitives::{B256, keccak256};
use serde_json::{Value, json};

use super::foreign::Foreign;
use crate::support::*;

const AT_ONCE: &str = "--strategy paper --json";

fn terms(wins: u8) -> Value {
    json!({"type": "terms", "game": "series", "moves": ["rock", "paper", "scissors"], "wins": wins})
}

fn commitment_to_rock() -> B256 {
    keccak256(b"\0salt")
}

fn impatient_home() -> Home {
    let mut home = Home::new();
    home.shorten_waits("Reconnection=300,Goodbye=100,Host=3000");
    home
}

/// The binary plays paper against the foreign client, which would play rock.
fn meet(home: &Home, foreign_hosts: bool) -> (Foreign, Process) {
    if foreign_hosts {
        let (mut eve, guest) = Foreign::host(home, AT_ONCE, "Eve");
        eve.send(terms(1));
        return (eve, guest);
    }
    let mut host = home.start(&format!("invite --direct --best-of 1 {AT_ONCE}"));
    let mut eve = Foreign::join(&host.ticket());
    assert_eq!(eve.hear("terms"), terms(1));
    (eve, host)
}

/// The foreign client's signed turns in an honest best of 1, for terms with this many wins.
fn honest_turns(eve: &mut Foreign, foreign_hosts: bool, wins: u8) -> Vec<Value> {
    let signer = eve.agree(&terms(wins), foreign_hosts);
    if !foreign_hosts {
        let commitment = eve.hear("turn")["commitment"].as_str().unwrap().parse().unwrap();
        return vec![signer.turn(3, [0, 0], 0, commitment)];
    }
    let mut last = signer.turn(4, [0, 1], 0, B256::with_last_byte(1));
    last["nonce"] = json!("salt");
    vec![signer.turn(2, [0, 0], 0, commitment_to_rock()), last]
}

#[track_caller]
fn expect_no_result(player: &mut Process, cause: &str) {
    let output = player.finish().exits(1).says(cause).never_says("beat").never_says("\u{1b}");
    assert!(!output.stdout.contains("\"win\"") && !output.stdout.contains("\"lose\""), "{}", output.stdout);
}

#[test]
fn a_client_written_from_the_manual_plays_either_side() {
    for foreign_hosts in [true, false] {
        let home = impatient_home();
        let (mut eve, mut player) = meet(&home, foreign_hosts);
        for turn in honest_turns(&mut eve, foreign_hosts, 1) {
            if turn["number"] == 4 {
                eve.hear("turn");
            }
            eve.send(turn);
        }
        assert_eq!(player.finish().json()["games"][0]["result"], "win");
    }
}

#[test]
fn whatever_comes_in_place_of_a_turn_is_named_and_gives_no_result() {
    type Cheat = fn(&mut Foreign, Value);
    let cheats: [(Cheat, &str); 8] = [
        (|eve, _| eve.send(terms(2)), "does not belong"),
        (|eve, _| eve.wire.send("{\u{1b}[2J"), "not a valid message"),
        (|eve, _| eve.wire.send("x".repeat(1 << 20)), "not a valid message"),
        (|eve, turn| eve.wire.send(json!({"received": 0, "number": 9, "message": turn})), "not a valid message"),
        (
            |eve, mut turn| eve.send(json!({"type": "concede", "r": turn["r"].take(), "vs": turn["vs"].take()})),
            "not signed",
        ),
        (|eve, _| eve.send(json!({"type": "reveal", "number": 3, "move": 2, "nonce": "salt"})), "not committed"),
        (|eve, _| eve.say_goodbye(), "Eve has left"),
        (|eve, _| eve.wire.hang_up(), "did not come back"),
    ];
    let home = impatient_home();
    for (foreign_hosts, honest_steps) in [(true, 0), (true, 1), (false, 0)] {
        for (cheat, cause) in cheats {
            let (mut eve, mut player) = meet(&home, foreign_hosts);
            let turns = honest_turns(&mut eve, foreign_hosts, 1);
            if honest_steps == 1 {
                eve.send(turns[0].clone());
                eve.hear("turn");
            }
            cheat(&mut eve, turns[honest_steps].clone());
            expect_no_result(&mut player, cause);
        }
    }
}

#[test]
fn a_host_who_reveals_a_losing_move_and_falls_silent_loses_and_keeps_nobody_waiting() {
    let mut home = Home::new();
    home.shorten_waits("Formality=3000,Reconnection=3600000");
    let (mut eve, mut guest) = meet(&home, true);
    let first = honest_turns(&mut eve, true, 1).remove(0);
    eve.send(first);
    eve.hear("turn");
    eve.send(json!({"type": "reveal", "number": 3, "move": 0, "nonce": "salt"}));
    assert_eq!(guest.finish().never_says("Again?").json()["games"][0]["result"], "win");
}

#[test]
fn a_turn_that_is_signed_for_other_terms_is_refused() {
    for foreign_hosts in [true, false] {
        let home = impatient_home();
        let (mut eve, mut player) = meet(&home, foreign_hosts);
        let turn = honest_turns(&mut eve, foreign_hosts, 2).remove(0);
        eve.send(turn);
        expect_no_result(&mut player, "Eve sent a turn that is not valid: its signature");
    }
}

#[test]
fn a_host_who_proposes_nonsense_or_nothing_is_named() {
    let home = impatient_home();
    for (proposal, cause) in [
        (json!({"type": "terms", "game": "series", "moves": ["a", "\u{1b}[2J"], "wins": 1}), "cannot be played"),
        (terms(0), "cannot be played"),
        (json!({"type": "terms", "game": "chess"}), "newer rps"),
        (json!({"type": "chosen"}), "does not belong"),
    ] {
        let (mut eve, mut guest) = Foreign::host(&home, "", "Eve");
        eve.send(proposal);
        expect_no_result(&mut guest, cause);
    }
    let (_eve, mut guest) = Foreign::host(&home, "", "Eve");
    expect_no_result(&mut guest, "never said what the game is");
    let (_eve, mut guest) = Foreign::host(&home, "", "E\u{1b}[2Jve");
    expect_no_result(&mut guest, "do not understand each other");
}

#[test]
fn strangers_get_no_seat_and_learn_no_name() {
    let friends = Friends::new();
    let mut host = friends.ann.start("invite --direct --strategy paper");
    let ticket = host.ticket();
    let refusal = |reason: &str| json!({"type": "refused", "reason": reason});
    assert_eq!(
        Foreign::knock(&ticket, "Eve", |hello| hello["secret"] = json!("0x0000000000000000")).1,
        refusal("secret")
    );
    assert_eq!(Foreign::knock(&ticket, "Eve", |hello| hello["player"]["name"] = json!("Ben")).1, refusal("malformed"));
    assert_eq!(Foreign::knock(&ticket, "E\u{1b}[2Jve", |_| {}).1, refusal("malformed"));
    friends.ben.run(&format!("join {ticket} --strategy rock")).ok();
    host.finish().ok().never_says("Eve");
}
