//! Programs as strategies, the predictor, and comparing simulations.

use serde_json::{Value, json};

use crate::support::*;

fn wins(report: &Value) -> [u64; 2] {
    [0, 1].map(|player| report["players"][player]["wins"].as_u64().unwrap())
}

#[test]
fn the_example_program_plays_in_the_simulator() {
    let home = Home::new();
    let example = std::fs::read_to_string(checkout().join("examples/beat_last.py")).unwrap();
    home.write("examples/beat_last.py", &example);
    let command = example.split_once("Try: rps ").unwrap().1.split('"').next().unwrap();
    assert_eq!(wins(&home.json(&format!("{command} --games 200"))), [199, 0]);
}

#[test]
fn a_command_is_taken_as_written() {
    let home = Home::new();
    home.write("bots/mine.sh", "while read -r line; do echo \"${2:-paper}\"; done < /dev/stdin");
    home.write("mine.py", "import sys\nfor line in sys.stdin: print('paper', flush=True)");
    for strategy in ["exec:sh ~/bots/mine.sh '1,2' paper", "~/bots/mine.sh", "mine.py", "exec:mine.py --fast"] {
        assert_eq!(wins(&home.json(&format!("sim --games 5 --players \"{strategy},rock\""))), [5, 0], "{strategy}");
    }
    home.run("sim --players mnie.py,rock").exits(2).says("unknown strategy `mnie.py`");
}

#[test]
fn a_program_hears_the_score_and_its_opponent_and_has_a_moment_to_save() {
    let home = Home::new();
    home.write("slow.sh", "while read -r line; do last=$line; echo paper; done; sleep 0.2; echo \"$last\" > saved");
    home.run("sim --games 5 --players slow.sh,rock").ok();
    let saved: Value = serde_json::from_str(&home.read("saved")).unwrap();
    assert_eq!((&saved["score"], &saved["opponent"]), (&json!([4, 0]), &json!("rock")));
}

#[test]
fn a_program_does_not_outlive_rps_even_if_that_is_killed() {
    let home = Home::new();
    home.write("stays.sh", "echo started >&2; while read -r line; do echo paper; done; sleep 600");
    // The program shares rps's stderr, and `finish` waits until nothing holds that open.
    home.run("sim --games 5 --players stays.sh,rock").ok();
    home.start("sim --games 100000000 --players stays.sh,rock").expect("started").signal(Signal::SIGKILL).finish();
}

#[test]
fn a_program_that_prints_a_line_too_many_is_named() {
    let home = Home::new();
    home.write("eager.sh", "while read -r line; do printf 'rock\\npaper\\n'; done");
    home.run("sim --players eager.sh,cycle").exits(1).says("`eager.sh` is out of step: it printed `paper`");
}

#[test]
fn a_program_hears_the_moves_and_nothing_else() {
    let mut pair = Pair::new("");
    pair.table.home.variables.push(("ETH_PASSWORD", "path".into()));
    pair.write("spy", "env > seen; while read -r line; do echo \"$line\" >> heard; echo Paper; done");
    let mut host = pair.other.start(&format!("{BEST_OF_3} --strategy rock"));
    pair.run(&format!("{BEST_OF_3} --strategy 'exec:sh spy'")).ok();
    host.finish().ok();
    let heard: Vec<Value> = pair.home.read("heard").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let moves = ["rock", "paper", "scissors"];
    let first = json!({"moves": moves, "last": null, "score": [0, 0], "opponent": null});
    let last = json!({"move": "paper", "opponent_move": "rock"});
    assert_eq!(heard, [first, json!({"moves": moves, "last": last, "score": [1, 0], "opponent": "bob"})]);
    assert!(!pair.home.read("seen").contains("ETH_") && !pair.home.read("seen").contains("RPS_"));
    pair.expect_money(8, -9, 1);
}

#[test]
fn a_program_that_fails_is_named_and_never_costs_a_live_stake() {
    for (script, cause) in [
        ("exit 3", "ended without an answer"),
        ("read -r line; sleep 60", "did not answer within 2s"),
        ("read -r line; printf '\\033[2Jlizard\\n'", "answered `\\u{1b}[2Jlizard`, which is no move"),
        ("read -r line; yes x | tr -d '\\n'", "which is no move"),
    ] {
        let pair = Pair::new("").shorten_waits("ProgramAnswer=2000");
        pair.write("broken", script);
        // This one gives its first move, and so gets as far as a live stake.
        pair.write("late/broken", format!("read -r line; echo rock; {script}"));
        let named = |output: Output| output.says("`exec:sh broken`").says(cause);
        let (mut sim, mut single) = (
            pair.start("sim --players 'exec:sh broken,random'"),
            pair.start("play --stake 0.01ether --strategy 'exec:sh broken'"),
        );
        let mut host = pair.other.start(&format!("{BEST_OF_3} --strategy rock"));
        named(pair.sh("cd late; rps bot --best-of 3 --stake 0.01ether --max-games 1 --strategy 'exec:sh broken'"))
            .exits(1)
            .says("random moves finish");
        host.finish().ok().never_says("by forfeit");
        for process in [&mut sim, &mut single] {
            named(process.finish()).exits(1);
        }
        assert_eq!((pair.node.balance(pair.contract), pair.stakes_of(ALICE)), (FINNEY, 0));
    }
}

#[test]
fn a_bot_names_the_series_of_each_throw_and_says_why_it_stopped() {
    let pair = Pair::new("");
    let bot = "bot --best-of 3 --stake 0.01ether --max-games 2";
    let mut rival = pair.other.start(&format!("{bot} --strategy rock"));
    let log = pair.run(&format!("{bot} --strategy paper")).ok().says("because it has played --max-games").stderr;
    rival.finish().ok();
    let throws: Vec<&str> = log.lines().filter(|line| line.contains("paper") && line.contains("rock")).collect();
    assert!(throws.len() >= 4 && throws.iter().all(|line| line.to_lowercase().contains("series ")), "{log}");
}

#[test]
fn the_predictor_beats_habits_and_can_be_chosen_at_the_practice_table() {
    let home = Home::new();
    for (opponent, least) in [("cycle", 900), ("learner", 450)] {
        let [won, lost] = wins(&home.json(&format!("sim --games 1000 --players predictor,{opponent}")));
        assert!(won > least && won > 2 * lost, "{opponent}: {won} to {lost}");
    }
    let played = home.feed("--json", "opponent predictor\nplay --best-of 41 --strategy rock\n").ok();
    assert_eq!(serde_json::from_str::<Value>(played.stdout.lines().last().unwrap()).unwrap()["result"], "lose");
    home.feed("", "opponent clever\nopponent\n").exits(1).says("unknown strategy").says("plays `random`");
}

#[test]
fn several_bonds_give_one_table_and_the_bond_at_which_revealing_pays() {
    let (home, sim) = (Home::new(), "sim --games 300 --players rational,random");
    let sweep = home.json(&format!("{sim} --bond-bps 50,100,500 --gas-price 1gwei,200gwei"));
    let least = sweep["verdicts"][0]["break_even_bond_bps"].as_u64().unwrap();
    assert_eq!(sweep["verdicts"][1]["break_even_bond_bps"], Value::Null);
    let forfeits: Vec<bool> = sweep["runs"].as_array().unwrap().iter().map(|run| run["forfeits"] != 0).collect();
    assert_eq!(forfeits, [true, false, false, true, true, true]);
    for (bond, pays) in [(least - 1, false), (least, true)] {
        let run = home.json(&format!("{sim} --bond-bps {bond}"));
        assert_eq!((run["revealing_pays"] == true, run["forfeits"] == 0), (pays, pays));
    }
    home.run(&format!("{sim} --fee-bps 0,100 --bond-bps 50,500"))
        .ok()
        .says(&format!("starts to pay at a bond of {least} bps"));
    home.run(&format!("{sim} --bond-bps 1,5001")).exits(2).says("too high");
}
