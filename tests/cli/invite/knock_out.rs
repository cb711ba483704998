//! Knock-outs between real processes.

use alloy::primitives::{B256, keccak256};
use serde_json::{Value, json};

use super::foreign::Foreign;
use crate::support::*;

struct Pupil {
    home: Home,
    line: String,
    process: Process,
}

impl Pupil {
    fn join(home: Home, ticket: &str, flags: &str) -> Self {
        let line = format!("join {ticket} --json {flags}");
        Self { process: home.start(&line), home, line }
    }
}

/// They arrive in this order. Each pupil's flags begin with `--name`.
fn gather(organiser: &mut Process, home: impl Fn() -> Home, pupils: &[&str]) -> Vec<Pupil> {
    let ticket = organiser.ticket();
    let arrive = |flags: &&str| {
        let mut pupil = Pupil::join(home(), &ticket, flags);
        let name = flags.split(' ').nth(1).unwrap();
        organiser.expect(&format!("\n{name} "));
        pupil.process.expect("has arrived");
        pupil
    };
    pupils.iter().map(arrive).collect()
}

fn bracket_in(document: &Value) -> Value {
    json!([document["champion"], document["rounds"]])
}

#[test]
fn everyone_sees_the_same_bracket_and_its_record_holds() {
    let teacher = Home::new();
    let mut organiser =
        teacher.start("invite --direct --players 5 --name Ann --strategy paper --json --record all.json");
    let rocks = ["Sam", "sam", "Sam", "Di"].map(|name| format!("--name {name} --strategy rock --record all.json"));
    let mut pupils = gather(&mut organiser, Home::new, &rocks.each_ref().map(String::as_str));
    let document = organiser.finish().says("sam (2) has arrived").says("Sam (3)").json();
    assert_eq!(document["champion"], "Ann");
    let first_round = document["rounds"][0].as_array().unwrap();
    assert_eq!(first_round.iter().filter(|game| game["players"].as_array().unwrap().len() == 1).count(), 3);
    for Pupil { home, process, .. } in &mut pupils {
        assert_eq!(bracket_in(&process.finish().json()), bracket_in(&document));
        assert_eq!(bracket_in(&home.json("verify all.json")), bracket_in(&document));
    }

    let record: Value = serde_json::from_str(&teacher.read("all.json")).unwrap();
    for (pointer, value) in [
        ("/events/1/name", json!("Eve")),
        ("/events/2/value", json!(B256::ZERO)),
        ("/events/5/seed", json!(B256::ZERO)),
        ("/events/9/winner", json!(1)),
        ("/events/9/proof/turns", json!([])),
        ("/series/wins", json!(1)),
    ] {
        let mut changed = record.clone();
        *changed.pointer_mut(pointer).unwrap() = value;
        teacher.write("changed.json", changed.to_string());
        teacher.run("verify changed.json").exits(1).says("does not hold");
    }
}

#[test]
fn a_projector_shows_an_early_start_a_walkover_and_the_champion_and_a_latecomer_watches() {
    let teacher = Home::new();
    let mut projector = teacher.start_at_terminal("invite --direct --players 24 --watch --name Teacher --move-time 3");
    let mut pupils = gather(&mut projector, Home::new, &["--name Ben --strategy rock", "--name Mute"]);
    projector.send("\n").expect("Final");
    assert_eq!(Home::new().run(&pupils[0].line).says("you can only watch").json()["champion"], "Ben");
    projector.finish().ok();
    assert!(projector.screen().contains("Ben beat Mute (walkover)") && !projector.screen().contains("arrived"));
    assert!(projector.screen().contains("Ben is the champion."));
    for (pupil, result) in pupils.iter_mut().zip(["win", "lose"]) {
        pupil.process.expect("\"champion\"");
        let document = pupil.process.finish().json();
        assert_eq!(document["games"][0]["result"], result);
        assert_eq!(document["rounds"][0][0]["walkover"], true);
    }
}

#[test]
fn a_seat_is_freed_by_leaving_or_by_remove_and_a_watcher_takes_none() {
    let teacher = Home::new();
    let mut organiser = teacher.start("invite --direct --players 3 --watch --json");
    let ticket = organiser.ticket();
    let homes = [(); 5].map(|()| Home::new());
    let join = |number: usize, flags: &str| homes[number].start(&format!("join {ticket} {flags}"));
    let mut watcher = join(0, "--watch --json");
    let mut typo = join(1, "--name Typo");
    organiser.expect("Typo has arrived (1 of 3)");
    typo.signal(Signal::SIGINT);
    organiser.expect("Typo has gone (0 of 3)");
    let mut rude = join(2, "--name Rude");
    organiser.expect("Rude has arrived").send("start\nremove rude\n").expect("Rude has gone (0 of 3)");
    rude.finish().exits(1).says("has freed your seat").never_says("has left");
    watcher.expect("This is a knock-out");
    let _players = [join(3, "--name Ann --strategy paper"), join(4, "--name Ben --strategy rock")];
    let document = organiser.expect("(2 of 3)").send("\n").finish().json();
    assert_eq!(document["champion"], "Ann");
    assert_eq!(bracket_in(&watcher.finish().json()), bracket_in(&document));
}

#[test]
fn either_player_can_leave_in_mid_series_and_come_back() {
    let teacher = Home::new();
    let mut organiser = teacher.start("invite --direct --players 3 --watch --best-of 5 --json");
    let mut pupils = gather(&mut organiser, Home::new, &["--name Ann", "--name Ben"]);
    organiser.send("\n");
    for (leaver, throw) in [(0, "Throw 1:"), (1, "Throw 2:")] {
        for (pupil, choice) in pupils.iter_mut().zip(["paper\n", "rock\n"]) {
            pupil.process.send(choice);
        }
        for pupil in &mut pupils {
            pupil.process.expect(throw);
        }
        let pupil = &mut pupils[leaver];
        pupil.process.signal(Signal::SIGKILL);
        pupil.process = pupil.home.start(&pupil.line);
        pupil.process.expect("You have your place again").expect("You play");
    }
    pupils[0].process.send("paper\n");
    pupils[1].process.send("rock\n");
    pupils[0].process.expect("You beat Ben, 3-0");
    assert_eq!(organiser.finish().never_says("(walkover)").json()["champion"], "Ann");
}

#[test]
fn an_organiser_who_changes_the_draw_or_a_result_is_caught() {
    let seed = B256::repeat_byte(1);
    let series = json!({"game": "series", "moves": ["rock", "paper", "scissors"], "wins": 1});
    let terms = json!({"type": "terms", "game": "knock_out", "series": series, "players": 3, "commitment": keccak256(seed), "move_time": 60});
    let event = |mut fields: Value| {
        fields["type"] = json!("event");
        fields
    };
    let entry = |name: &str, key: &Value, value: &Value| {
        event(json!({"event": "entered", "name": name, "key": key, "value": value}))
    };
    let unsigned = event(json!({"event": "decided", "game": 0, "winner": 1, "proof": {"by": "turns", "turns": []}}));
    for (keeps_value, seats_late, revealed_seed, cause) in [
        (false, false, seed, "your entry was changed"),
        (false, true, seed, "your entry was changed"),
        (true, false, B256::ZERO, "not the one that was committed to"),
        (true, false, seed, "not the one that its players signed"),
    ] {
        let home = Home::new();
        let (mut eve, mut pupil) = Foreign::host(&home, "--name Ben --strategy rock", "Eve");
        eve.send(terms.clone());
        let value = eve.hear("enter")["value"].take();
        let seated = json!({"type": "seated", "player": 0, "is_back": seats_late});
        if !seats_late {
            eve.send(seated.clone());
        }
        let key = eve.other["key"].clone();
        eve.send(entry("Ben", &key, &if keeps_value { value } else { json!(B256::ZERO) }));
        eve.send(entry("Eve", &json!(CAROL), &json!(B256::ZERO)));
        eve.send(event(json!({"event": "drawn", "seed": revealed_seed})));
        eve.send(if seats_late { seated } else { unsigned.clone() });
        pupil.finish().exits(1).says("Eve has broken the knock-out's rules").says(cause).never_says("champion.");
    }
}

fn staked_knock_out(table: &Table, flags: &str) -> Process {
    table.start(&format!("invite --direct --watch --json --record all.json {TEN_FINNEYS} {flags}"))
}

fn newcomer(table: &Table) -> Home {
    let mut home = table.newcomer();
    home.shorten_waits("Peer=2000,Reconnection=200,Organiser=3000");
    home
}

#[test]
fn with_a_stake_each_pair_has_its_own_table_and_nothing_reverts() {
    let pair = Pair::on("--block-time 1", "");
    let mut organiser = staked_knock_out(&pair, "--players 6");
    let flags: Vec<String> = (1..=6).map(|number| format!("--name P{number} --strategy random")).collect();
    let mut pupils = gather(&mut organiser, || pair.newcomer(), &flags.iter().map(String::as_str).collect::<Vec<_>>());
    let document = organiser.finish().never_says("(walkover)").json();
    let mut net = 0;
    for pupil in &mut pupils {
        let own = pupil.process.finish().json();
        assert_eq!(bracket_in(&own), bracket_in(&document));
        net += own["games"]
            .as_array()
            .unwrap()
            .iter()
            .map(|game| game["net"].as_str().unwrap().parse::<i128>().unwrap())
            .sum::<i128>();
    }
    assert_eq!((pair.transactions().len(), pair.node.reverted_count()), (15, 0));
    assert_eq!((net, pair.node.balance(pair.contract)), (-5 * FINNEY, 5 * FINNEY));
    pair.run("verify all.json").ok().says("were not checked here");
    pair.run(&format!("verify all.json --rpc-url {}", pair.node.url)).ok().says("The chain shows the same result");

    let mut record: Value = serde_json::from_str(&pair.home.read("all.json")).unwrap();
    record["events"][8]["proof"] = record["events"][7]["proof"].clone();
    pair.write("changed.json", record.to_string());
    pair.run("verify changed.json").exits(1).says("the proof of two results");
}

#[test]
fn with_a_stake_nobody_loses_it_to_a_player_or_an_organiser_who_is_killed() {
    for kills_organiser in [true, false] {
        let pair = Pair::new("");
        let mut organiser = staked_knock_out(&pair, "--players 3");
        let mut pupils =
            gather(&mut organiser, || newcomer(&pair), &["--name Ann --account alice", "--name Ben --account bob"]);
        organiser.send("\n");
        for pupil in &mut pupils {
            pupil.process.expect(" | ");
        }
        if kills_organiser {
            organiser.signal(Signal::SIGKILL);
        } else {
            pupils[1].process.signal(Signal::SIGKILL).finish();
            pupils[1].process = pupils[1].home.start(&pupils[1].line);
        }
        pupils[0].process.send("paper\n");
        pupils[1].process.send("rock\n");
        for pupil in &mut pupils {
            pupil.process.finish().exits(i32::from(kills_organiser)).says("paper");
        }
        pair.expect_money(8, -9, 1);
    }
}

#[test]
fn with_a_stake_a_player_who_does_not_stake_in_time_loses_and_costs_the_other_nothing() {
    let pair = Pair::new("");
    let mut organiser = staked_knock_out(&pair, "--players 3 --move-time 1");
    let mut pupils =
        gather(&mut organiser, || newcomer(&pair), &["--name Ann --account alice", "--name Ben --account bob"]);
    pupils[1].process.signal(Signal::SIGKILL);
    organiser.send("\n").expect("Ann beat Ben (walkover)");
    assert_eq!(pupils[0].process.finish().json()["champion"], "Ann");
    pair.expect_money(0, 0, 0);
}

#[test]
fn with_a_stake_a_player_whose_opponent_never_moves_stays_in() {
    let pair = Pair::new("--reveal-blocks 30");
    let mut organiser = staked_knock_out(&pair, "--players 3");
    let impatient = || {
        let mut home = pair.newcomer();
        home.shorten_waits("Peer=2000,Reconnection=200,SilentOpponent=200,NoConnection=200");
        home
    };
    let mut pupils = gather(&mut organiser, impatient, &["--name Ann --account alice", "--name Ben --account bob"]);
    organiser.send("\n");
    for pupil in &mut pupils {
        pupil.process.expect(" | ");
    }
    // The organiser is held back, so that Ann sees the ending first.
    organiser.signal(Signal::SIGSTOP);
    pupils[1].process.signal(Signal::SIGKILL);
    pupils[0].process.send("paper\n");
    eventually(|| "Ann's post".into(), || pair.transactions().len() == 3);
    pair.node.mine(31);
    pupils[0].process.expect("Ben made no move in time");
    organiser.signal(Signal::SIGCONT);
    assert_eq!(pupils[0].process.finish().ok().json()["champion"], "Ann");
    pair.expect_money(1, -1, 0);
}
