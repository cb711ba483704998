//! Series for a stake between two honest players, on a chain that misbehaves and with processes that die.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use alloy::consensus::Transaction;
use alloy::sol_types::SolCall;
use serde_json::{Value, json};

use crate::support::*;

const PAPER_TWICE: &str = "--games 2 --strategy paper";
const ROCK_TWICE: &str = "--games 2 --strategy rock";
const CLOSE: [u8; 4] = ISeries::closeCall::SELECTOR;
const OPEN: [u8; 4] = ISeries::openCall::SELECTOR;
const JOIN: [u8; 4] = ISeries::joinCall::SELECTOR;

/// Both players reach the node through one proxy.
fn both_behind(pair: &mut Pair, rule: impl Rule) -> Proxy {
    let proxy = pair.table.behind(rule);
    pair.other.variables.push(("ETH_RPC_URL", proxy.url.clone()));
    proxy
}

#[test]
fn each_series_takes_three_transactions_and_has_the_keys_of_play() {
    let relay = Relay::start(0);
    let pair = Pair::public("");
    let [mut host, mut guest] = pair.invite(&format!("{PAPER_TWICE} --json --relay {}", relay.url), ROCK_TWICE);
    let guest =
        guest.finish().ok().says("Fee: 5% of the pot").says("Your winnings: -0.018 ETH").says("so in all: -0.018");
    assert_eq!(guest.stderr.matches("Going offline").count(), 1);
    let game = host.finish().json()["games"][1].take();
    assert_eq!(
        (&game["result"], &game["opponent"], &game["status"]),
        (&json!("win"), &json!("Ben"), &json!("HostWon"))
    );
    assert_eq!((&game["net"], game["transactions"].as_array().unwrap().len()), (&json!("8000000000000000"), 2));
    assert_eq!((pair.transactions().len(), pair.node.reverted_count()), (6, 0));
    pair.run("history").ok().says("Ben");
    pair.expect_money(16, -18, 2);
}

#[test]
fn at_a_terminal_a_first_move_is_typed_while_the_stakes_wait_and_again_is_asked_before_the_ending_is_mined() {
    let pair = Pair::new("");
    pair.node.automine(false);
    let mut ann = pair.start_at_terminal(&format!("invite --direct {ANN} {TEN_FINNEYS}"));
    let mut ben = pair.other.start_at_terminal(&format!("join {} {BEN} --account bob", ann.ticket()));
    for (pooled, answer) in [(2, "y\n"), (3, "n\n")] {
        ann.expect("first move now").send("paper\n");
        ben.expect("first move now").send("rock\n");
        pair.node.await_pool(pooled);
        assert_eq!(ann.text().matches("paper | rock").count(), pooled - 2);
        pair.node.mine(1);
        ann.expect("You beat Ben, 1-0").expect("Again?");
        ben.expect("Ann beat you, 1-0").expect("Again?").send(answer);
        ann.send(answer);
    }
    pair.node.await_pool(1);
    pair.node.mine(1);
    assert_eq!(ann.finish().ok().says("Your winnings: +0.016 ETH").stdout.matches("Stay until").count(), 1);
    ben.finish().ok();
    assert_eq!(pair.node.reverted_count(), 0);
    pair.expect_money(16, -18, 2);
}

/// Keeps the three transactions of a rematch from the node, and then sends them in this order.
fn rematch_in_order(host_wins: bool, order: [[u8; 4]; 3], in_one_block: bool) {
    let mut pair = Pair::on("--order fifo", "");
    let held = Arc::new(Mutex::new(Vec::<Request>::new()));
    let is_released = Arc::new(AtomicBool::new(false));
    let _proxy = both_behind(&mut pair, {
        let (held, is_released) = (held.clone(), is_released.clone());
        move |request: &Request| {
            let has_joined = || request.node.receipts().len() >= 4;
            let Some(transaction) =
                request.transaction().filter(|_| !is_released.load(Ordering::Relaxed) && has_joined())
            else {
                return request.forward();
            };
            held.lock().unwrap().push(request.clone());
            Reply::result(json!(transaction.tx_hash()))
        }
    });
    let mut players =
        if host_wins { pair.invite(PAPER_TWICE, ROCK_TWICE) } else { pair.invite(ROCK_TWICE, PAPER_TWICE) };
    let find = |selector: [u8; 4]| {
        let calls = |request: &&Request| request.transaction().unwrap().input().starts_with(&selector);
        held.lock().unwrap().iter().find(calls).cloned()
    };
    eventually(
        || format!("a rematch in:\n{}", players[0].text()),
        || order.into_iter().all(|selector| find(selector).is_some()),
    );
    pair.node.automine(false);
    for (selector, number) in order.into_iter().zip(1..) {
        find(selector).unwrap().forward();
        if !in_one_block || number == 3 {
            pair.node.mine(1);
            std::thread::sleep(std::time::Duration::from_millis(250));
        }
    }
    is_released.store(true, Ordering::Relaxed);
    pair.node.automine(true);

    players[0].finish().ok();
    let guest = players[1].finish().ok();
    let join_is_early = order.iter().position(|call| *call == JOIN) < order.iter().position(|call| *call == OPEN);
    assert_eq!(guest.stderr.contains("Sending it again"), join_is_early, "{}", guest.stderr);
    assert_eq!(pair.node.reverted_count(), usize::from(join_is_early));
    if host_wins { pair.expect_money(16, -18, 2) } else { pair.expect_money(-18, 16, 2) }
}

/// The winner's two transactions keep the order of their nonces.
fn rematch_in_every_order(in_one_block: bool) {
    for order in [[CLOSE, OPEN, JOIN], [CLOSE, JOIN, OPEN], [JOIN, CLOSE, OPEN]] {
        rematch_in_order(true, order, in_one_block);
    }
    for order in [[CLOSE, OPEN, JOIN], [CLOSE, JOIN, OPEN], [OPEN, CLOSE, JOIN]] {
        rematch_in_order(false, order, in_one_block);
    }
}

#[test]
fn a_rematch_lands_in_any_order_within_a_block() {
    rematch_in_every_order(true);
}

#[test]
fn a_rematch_lands_in_any_order_over_three_blocks() {
    rematch_in_every_order(false);
}

/// Kills one player at a request of the rematch, and then at a later one, until an evening gets through.
fn kill_during_a_rematch(victim_side: usize, step: usize) {
    for passes in (0..).step_by(step) {
        let mut pair =
            Pair::new("").shorten_waits("Peer=1000,Reconnection=200,ReadsToAgree=500,Goodbye=100,NoConnection=3000");
        let victim = Victim::default();
        let proxy = Proxy::start(&pair.node, killing(victim.clone(), true));
        [&mut pair.table.home, &mut pair.other][victim_side].variables.push(("ETH_RPC_URL", proxy.url.clone()));
        let mut players = pair.invite("--games 2", "--games 2");
        let moves = ["paper", "rock"];
        players[0].expect(" | ");
        *victim.lock().unwrap() = Some((players[victim_side].id(), passes));
        for (player, choice) in players.iter_mut().zip(moves) {
            player.send(&format!("{choice}\n{choice}\n"));
        }
        let was_killed = players[victim_side].finish().code.is_none();
        *victim.lock().unwrap() = None;

        let mut resume =
            [&pair.table.home, &pair.other][victim_side].start(&format!("resume --strategy {}", moves[victim_side]));
        let other = players[1 - victim_side].finish();
        // An offer that its guest never heard of comes back when it lapses.
        pair.node.mine(if pair.has_live_game(Game::Series) { 700 } else { 0 });
        resume.finish().ok();
        let played = pair.node.balance(pair.contract) / FINNEY;
        assert!(played == 1 || played == 2, "after request {passes}: {other:#?}");
        pair.expect_money(8 * played, -9 * played, played);
        other.says("Your winnings");
        if !was_killed {
            return assert!(passes > 0);
        }
    }
}

#[test]
fn a_host_who_is_killed_in_a_rematch_finishes_it_with_resume() {
    kill_during_a_rematch(0, 19);
}

#[test]
fn a_guest_who_is_killed_in_a_rematch_finishes_it_with_resume() {
    kill_during_a_rematch(1, 19);
}

#[test]
fn a_guest_with_no_endpoint_is_asked_about_the_hosts_and_can_then_resume_with_no_flags() {
    let pair = Pair::new("");
    let ben = Home::new();
    let mut host = pair.start(&format!("invite --direct {TEN_FINNEYS} --strategy paper"));
    let ticket = host.ticket();
    ben.feed(&format!("join {ticket}"), "n\n").exits(1).says(&format!("The host offers {}", pair.node.url));
    host.expect("after saying no to a question. The line works again");

    ben.start(&format!("join {ticket}")).send("y\n").expect(" | ").signal(Signal::SIGKILL).finish();
    let resumed: Value = ben.json("resume --strategy rock");
    assert_eq!(resumed["series"][0]["result"], "lose");
    host.finish().ok();
}

#[test]
fn a_resignation_is_called_one() {
    let pair = Pair::new("");
    let [mut host, mut guest] =
        invite_and_join([&pair.home, &pair.other], "--stake 0.01ether --best-of 5 --strategy paper", "");
    guest.send("rock\n").expect("Throw 1:").send("resign\n");
    guest.finish().ok().says("Ann beat you, by resignation, at 1-0");
    host.finish().ok().says("You beat Ben, by resignation, at 1-0");
}
