//! The commands that need no node, and errors.

use std::collections::BTreeMap;

use serde_json::Value;

use super::shapes::Shapes;
use crate::support::*;

#[test]
fn demos_and_simulations() {
    let home = Home::new();
    let mut shapes = Shapes::default();
    for scenario in ["win", "tie", "silent", "copied", "changed", "series"] {
        shapes.run(&home, &[&format!("demo --scenario {scenario}")]);
    }
    shapes.run(&home, &["sim --games 10", "sim --games 10 --gas-price 1gwei,9000gwei"]);

    shapes.section("On a contract of one's own");
    home.write("Naive.json", std::fs::read(checkout().join("examples/Naive.json")).unwrap());
    shapes.run(&home, &["audit", "sim --games 10 --artifact Naive.json"]);
    shapes.add_failure("audit --artifact Naive.json", &home.run("audit --artifact Naive.json --json").exits(1));

    shapes.section("What a strategy's program reads, against a player who reveals only a win or a tie");
    home.write("rock.sh", "while read -r line; do echo \"$line\" >> questions; echo rock; done");
    for opponent in ["paper", "sore-loser"] {
        home.run(&format!("sim --games 20 --players 'exec:sh rock.sh,{opponent}'")).ok();
    }
    let questions = home.read("questions");
    let questions: Value = questions.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    shapes.add("its lines", &questions);

    insta::assert_snapshot!(shapes.text);
}

#[test]
fn duels_and_cards() {
    let home = Home::new();
    let mut shapes = Shapes::default();
    let duel = |input| home.feed("duel rock paper scissors --json", input).json();

    // The computer's move is random, so it takes a few duels to see each result.
    let mut by_result = BTreeMap::new();
    eventually(
        || "a win, a loss and a tie".into(),
        || {
            let played = duel("1\n");
            by_result.insert(played["result"].as_str().unwrap().to_owned(), played);
            by_result.len() == 3
        },
    );
    for played in by_result.values() {
        shapes.add("duel", played);
    }
    shapes.add("duel, left with no move", &duel("0\n"));
    let tie = &by_result["tie"];
    shapes.add("verify --hmac", &home.json(&format!("verify --hmac {} --key {} --move rock", tie["hmac"], tie["key"])));

    home.run("cards --players greedy,random --seed 1 --record game.json").ok();
    shapes.add("the file of cards --record", &serde_json::from_str(&home.read("game.json")).unwrap());
    shapes.run(&home, &["verify game.json", "cards --players greedy,random --games 2"]);

    insta::assert_snapshot!(shapes.text);
}

#[test]
fn errors_and_the_practice_table() {
    let home = Home::new();
    let mut shapes = Shapes::default();
    for (command, code) in
        [("no-such-command", 2), ("duel rock paper", 2), ("contact remove sam", 1), ("verify nothing", 1)]
    {
        shapes.add_failure(command, &home.run(&format!("{command} --json")).exits(code));
    }

    shapes.section("In the shell");
    for line in ["opponent", "opponent rock\nplay paper"] {
        shapes.add_lines(&line.replace('\n', "; "), &home.feed("--json", &format!("{line}\n")).ok().stdout);
    }
    shapes.add_failure("play lizard", &home.feed("--json", "play lizard\n").exits(1));

    insta::assert_snapshot!(shapes.text);
}
