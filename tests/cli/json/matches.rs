//! Single matches, at each stage and with each ending.

use serde_json::json;

use super::shapes::Shapes;
use crate::support::*;

const MAKE: &str = "make paper --stake 0.01ether";

/// Alice's view of her matches, with her journal and without it, and a spectator's view.
fn add_views(shapes: &mut Shapes, table: &Table, index: u64) {
    shapes.run(table, &[&format!("see {index}"), "history --limit 1", "history --all --limit 1"]);
    shapes.add("history --limit 1, on another machine", &table.newcomer().json("history --limit 1"));
}

#[test]
fn one_step_at_a_time() {
    let table = Table::new("--reveal-blocks 30");
    let mut shapes = Shapes::default();

    shapes.section("Nobody has played");
    shapes.run(&table, &["lobby", "see 0", "secret", "resume", "history", "history --all", "top", "top --all"]);

    shapes.section("Alice has an offer open");
    shapes.run(&table, &[MAKE, "lobby", "secret", "secret 0"]);
    add_views(&mut shapes, &table, 0);

    shapes.section("Bob has joined, and revealed");
    table.stake(BOB, 10);
    table.reveal(BOB, 1);
    shapes.run(&table, &["see 1"]);
    add_views(&mut shapes, &table, 0);

    shapes.section("Alice reveals, and wins");
    shapes.run(&table, &["show 0", "show 0", "see 1", "top", "top --all", "history --player bob"]);
    add_views(&mut shapes, &table, 0);

    shapes.section("Alice challenges Bob, and cancels");
    shapes.run(&table, &[&format!("{MAKE} --against bob"), "lobby", "cancel 2"]);
    add_views(&mut shapes, &table, 2);

    shapes.section("Alice joins Bob, and only she reveals");
    table.stake(BOB, 10);
    shapes.run(&table, &[MAKE, "show 5"]);
    add_views(&mut shapes, &table, 5);
    table.node.mine(31);
    shapes.run(&table, &["claim 5"]);
    add_views(&mut shapes, &table, 5);

    insta::assert_snapshot!(shapes.text);
}

#[test]
fn played_to_the_end() {
    let table = Table::new("");
    let mut shapes = Shapes::default();

    shapes.section("Bob plays rock against every offer");
    table.against_bob(|| {
        for choice in ["paper", "scissors", "rock"] {
            shapes.run(&table, &[&format!("play {choice} --stake 0.01ether")]);
        }
        shapes.run(&table, &["bot --stake 0.01ether --max-games 1", MAKE, "resume"]);
        let shell = table.feed("--json", &format!("play {PAPER}\n")).ok();
        shapes.add_lines("play, in the shell", &shell.stdout);
    });

    shapes.section("The shell picks up a match by itself");
    table.run(MAKE).ok();
    let shell = table.against_bob(|| table.feed("--json", "").ok());
    shapes.add_lines("the shell", &shell.stdout);

    shapes.section("Alice joins Bob's offer, and then they play again");
    let bobs_home = table.newcomer();
    let offer = bobs_home.json(&format!("make {ROCK} --account bob"));
    let mut bob = bobs_home.start("resume --account bob");
    shapes.add("join", &table.json(&format!("join {} paper", offer["index"])));
    bob.finish().ok();
    let mut bob = bobs_home.start("rematch rock --account bob");
    shapes.run(&table, &["rematch paper"]);
    bob.finish().ok();

    shapes.section("Alice presses Ctrl-C while her offer is open");
    let mut play = table.start(&format!("play {PAPER} --json"));
    shapes.add("play", &play.expect("waiting for an opponent").signal(Signal::SIGINT).finish().json());

    insta::assert_snapshot!(shapes.text);
}

#[test]
fn cut_short() {
    let table = Table::new("--reveal-blocks 30");
    let mut shapes = Shapes::default();

    shapes.section("Alice has revealed, and leaves while Bob is silent");
    table.stake(BOB, 10);
    for command in [format!("play {PAPER}"), "resume".into()] {
        let mut alice = table.start(&format!("{command} --json"));
        let left = alice.expect("waiting for your opponent").signal(Signal::SIGINT).finish().exits(1);
        shapes.add_failure(&command, &left);
    }
    shapes.section("Bob's deadline has passed");
    table.node.mine(31);
    shapes.run(&table, &["resume"]);

    shapes.section("Only Bob revealed in time");
    table.run(MAKE).ok();
    table.stake(BOB, 10);
    table.reveal(BOB, 3);
    table.node.mine(31);
    shapes.run(&table, &["resume"]);
    table.run("claim 3 --account bob").ok();
    add_views(&mut shapes, &table, 2);

    shapes.section("Neither revealed in time");
    table.run(MAKE).ok();
    table.stake(BOB, 10);
    table.node.mine(31);
    shapes.run(&table, &["resume"]);
    add_views(&mut shapes, &table, 4);

    shapes.section("Alice's stake is not mined yet");
    table.node.automine(false);
    let mut make = table.start(MAKE);
    table.node.await_pool(1);
    make.signal(Signal::SIGKILL).finish();
    shapes.run(&table, &["history --limit 1", "secret"]);

    shapes.section("The node dropped the stake, and the stake has expired");
    table.node.rpc("anvil_dropAllTransactions", json!([]));
    table.node.mine(300);
    shapes.run(&table, &["resume", "history --limit 1"]);

    insta::assert_snapshot!(shapes.text);
}

#[test]
fn with_a_node_that_refuses() {
    let mut table = Table::new("");
    let mut shapes = Shapes::default();
    table.run(MAKE).ok();

    shapes.section("The node gives no events");
    let _proxy = table.behind(Request::forward);
    shapes.run(&table, &["see 0", "history"]);

    shapes.section("The node answers nothing");
    let _proxy = table.behind(|_: &Request| Reply::error(-32601, "method not supported"));
    shapes.run(&table, &["secret 0", "secret"]);

    insta::assert_snapshot!(shapes.text);
}
