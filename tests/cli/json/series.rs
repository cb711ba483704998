//! Series, at each stage and with each ending. Alice hosts, and Bob joins.

use alloy::primitives::{Address, B256, FixedBytes, Uint};
use serde_json::{Value, json};

use super::shapes::Shapes;
use crate::support::*;

const ON_CHAIN: &str = "play --best-of 3 --stake 0.01ether --chain-only --json";

/// Alice's view of her series, with her journal and without it, and a spectator's view.
fn add_views(shapes: &mut Shapes, pair: &Pair, id: u64) {
    let see = format!("see s{id}");
    shapes.run(pair, &[&see, "history --limit 1", "history --all --limit 1"]);
    let newcomer = pair.newcomer();
    for command in [&see, "history --limit 1"] {
        shapes.add(&format!("{command}, on another machine"), &newcomer.json(command));
    }
}

/// Starts a series through the chain, and gives its players once every turn up to `last_turn` is posted.
fn play_until(pair: &Pair, id: u64, last_turn: u32) -> [Process; 2] {
    let mut players = pair.sit(ON_CHAIN);
    eventually(
        || "the host to note the join".into(),
        || pair.json("history --limit 1")["series"][0]["opponent"].is_string(),
    );
    for number in 1..=last_turn {
        // Turn 1 only starts the host's clock. After it the host has the even turns.
        if number > 1 {
            players[number as usize % 2].send("rock\n");
        }
        eventually(|| format!("turn {number} of series {id}"), || pair.series(id).turn.number == number);
    }
    players
}

#[test]
fn played_to_the_end() {
    let pair = Pair::new("");
    let mut shapes = Shapes::default();

    shapes.section("Alice wins");
    let mut host = pair.start(&format!("{BEST_OF_3} --strategy paper --record series.json --json"));
    host.expect("waiting for an opponent");
    shapes.run(&pair.other, &["lobby", "join s1 --strategy rock"]);
    shapes.add("play", &host.finish().json());
    add_views(&mut shapes, &pair, 1);
    shapes.run(&pair, &["verify series.json", "top --all"]);
    shapes.add("the file of --record", &serde_json::from_str(&pair.home.read("series.json")).unwrap());

    shapes.section("Bob wins the rematch");
    let mut host = pair.start("rematch --strategy rock --json");
    host.expect("waiting for an opponent");
    shapes.run(&pair.other, &["lobby", "rematch --strategy paper"]);
    shapes.add("rematch, for Alice", &host.finish().json());

    shapes.section("Alice is a bot, and Bob is in the shell");
    let mut bot = pair.start("bot --best-of 3 --stake 0.01ether --max-games 1 --strategy paper --json");
    bot.expect("waiting for an opponent");
    let shell = pair.other.feed("--json", &format!("{BEST_OF_3} --strategy rock\n")).ok();
    shapes.add_lines("play, in the shell", &shell.stdout);
    shapes.add("bot", &bot.finish().json());

    insta::assert_snapshot!(shapes.text);
}

#[test]
fn never_joined() {
    let pair = Pair::new("");
    let mut shapes = Shapes::default();

    shapes.section("Alice has an offer open");
    let mut play = pair.start(ON_CHAIN);
    play.expect("waiting for an opponent");
    let journal = rusqlite::Connection::open(pair.path("rps/journal.sqlite")).unwrap();
    let is_journaled = || journal.query_row("SELECT was_seen FROM series", [], |row| row.get(0)).unwrap();
    eventually(|| "the offer in the journal".into(), is_journaled);
    play.signal(Signal::SIGKILL).finish();
    shapes.run(&pair, &["lobby"]);
    add_views(&mut shapes, &pair, 1);

    shapes.section("Alice cancels");
    shapes.run(&pair, &["cancel s1", "cancel s1", "resume"]);
    add_views(&mut shapes, &pair, 1);

    shapes.section("Alice presses Ctrl-C while her offer is open");
    let mut play = pair.start(ON_CHAIN);
    shapes.add("play", &play.expect("waiting for an opponent").signal(Signal::SIGINT).finish().json());

    shapes.section("Alice's stake is not mined yet");
    pair.node.automine(false);
    let mut play = pair.start(ON_CHAIN);
    pair.node.await_pool(1);
    play.signal(Signal::SIGKILL).finish();
    shapes.run(&pair, &["history --limit 1"]);

    shapes.section("Carol's offer, through a relay, took the table first");
    let offer = ISeries::openCall {
        id: 3,
        hostKey: CAROL,
        guest: Address::ZERO,
        wins: 1,
        joinBy: Uint::from(99),
        contact: B256::repeat_byte(7),
        route: FixedBytes::ZERO,
    };
    let stake = pair.node.rpc("eth_getRawTransactionByHash", json!([pair.node.pool()[0]["hash"]]));
    pair.node.rpc("anvil_dropAllTransactions", json!([]));
    pair.node.automine(true);
    pair.call(CAROL, offer, 10 * FINNEY);
    assert_eq!(pair.node.rpc("eth_sendRawTransactionSync", json!([stake]))["status"], "0x0");
    shapes.run(&pair, &["lobby", "resume", "history --limit 1"]);

    insta::assert_snapshot!(shapes.text);
}

#[test]
fn left_unfinished() {
    let pair = Pair::new("").shorten_waits(PROMPT_TURN_1);
    let mut shapes = Shapes::default();

    shapes.section("Alice leaves after a tie");
    let [mut host, mut guest] = play_until(&pair, 1, 5);
    shapes.add_failure(
        "play",
        &host
            .expect("Throw 1")
            .signal(Signal::SIGINT)
            .expect("Playing the series out")
            .signal(Signal::SIGINT)
            .expect("left before")
            .finish()
            .exits(1),
    );
    let mut resume = pair.start("resume --json");
    shapes.add_failure(
        "resume",
        &resume
            .expect("Series 1")
            .signal(Signal::SIGINT)
            .expect("Playing the series out")
            .signal(Signal::SIGINT)
            .expect("left before")
            .finish()
            .exits(1),
    );
    add_views(&mut shapes, &pair, 1);

    shapes.section("Alice resigns");
    shapes.run(&pair, &["resign 1", "resume"]);
    shapes.add("play, for Bob", &guest.expect("\"result\"").finish().json());

    shapes.section("Alice is killed, and resumes in the shell");
    pair.start(ON_CHAIN).expect("waiting for an opponent").signal(Signal::SIGKILL).finish();
    let mut guest = pair.other.start(&format!("{ON_CHAIN} --strategy rock"));
    shapes.add_lines("the shell", &pair.feed("--json", "paper\npaper\n").ok().stdout);
    guest.finish().ok();

    insta::assert_snapshot!(shapes.text);
}

#[test]
fn claimed() {
    let pair = Pair::new("--reveal-blocks 30").shorten_waits(PROMPT_TURN_1);
    let mut shapes = Shapes::default();
    let printed = |player: &mut Process| -> Value { player.expect("claiming").finish().json() };

    shapes.section("Alice never moves, and a bystander claims");
    drop(play_until(&pair, 1, 1));
    pair.node.mine(31);
    shapes.run(&pair, &["claim s1 --account deployer", "claim s1", "resume"]);
    add_views(&mut shapes, &pair, 1);

    shapes.section("Bob never moves");
    let [mut host, guest] = play_until(&pair, 2, 2);
    drop(guest);
    pair.node.mine(31);
    shapes.add("play", &printed(&mut host));

    shapes.section("Alice goes silent after her first move");
    let [host, mut guest] = play_until(&pair, 3, 3);
    drop(host);
    pair.node.mine(31);
    shapes.add("play, for Bob", &printed(&mut guest));

    shapes.section("Bob goes silent after his first move");
    drop(play_until(&pair, 4, 4));
    pair.node.mine(31);
    shapes.run(&pair, &["claim s4"]);
    add_views(&mut shapes, &pair, 4);

    insta::assert_snapshot!(shapes.text);
}
