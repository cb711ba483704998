//! Every ending, between real processes.

use serde_json::{Value, json};

use crate::support::*;

fn summary(ending: &Value) -> Value {
    json!([ending["index"], ending["result"], ending["move"], ending["opponent_move"]])
}

/// Alice offers, and Bob joins.
fn play(table: &Table, alice: &str, bob: &str) -> [Value; 2] {
    let mut host = table.start(&format!("play {alice} --stake 0.01ether --account alice --json"));
    host.expect("waiting for an opponent");
    let guest = table.json(&format!("play {bob} --stake 10 finney --account bob"));
    [summary(&host.finish().json()), summary(&guest)]
}

#[test]
fn a_win_and_the_fee_collected() {
    let table = Table::new("");
    let mut alice = table.start(&format!("play {PAPER} --account alice"));
    alice.expect("going offline").expect("600 blocks left").expect("Your friend types:\n").expect("\n");
    let invitation = alice.text().lines().last().unwrap().to_owned();
    assert!(!alice.text().contains("paper"));

    // With no set-up at all, and the move typed when it is asked for.
    Home::new()
        .sh(&format!("echo ROCK | {invitation}"))
        .ok()
        .says("paired with alice")
        .says("You lose: rock loses to paper")
        .says("-0.009 ETH");
    alice.finish().ok().says("paired with bob").says("You win: paper beats rock").says("got 0.018 ETH");
    table.expect_one_win();

    assert_eq!(table.json("top"), json!({"players": [{"address": ALICE.to_string(), "name": "alice", "points": 2}]}));
    let history = table.json("history --account alice");
    let paid = FUNDS + 8 * FINNEY - table.node.balance(ALICE);
    assert_eq!(
        [&history["matches"][0]["net"], &history["matches"][0]["gas_cost"]],
        [&json!((8 * FINNEY).to_string()), &json!(paid.to_string())]
    );

    assert_eq!(table.json("owner funds")["amount"], FINNEY.to_string());
    table.run("owner collect --account bob").exits(1).says("only the owner");
    table.run("owner collect").ok();
    assert_eq!((table.node.gains([DEPLOYER]), table.node.balance(table.contract)), ([FINNEY], 0));
}

#[test]
fn a_tie() {
    let table = Table::new("");
    assert_eq!(play(&table, "rock", "1"), [json!([0, "tie", "rock", "rock"]), json!([1, "tie", "rock", "rock"])]);
    table.expect_money(0, 0, 0);
}

#[test]
fn five_moves_and_a_hundred_and_one() {
    let table = Table::new("rock Spock paper lizard scissors");
    assert_eq!(play(&table, "lizard", "spock")[0], json!([0, "win", "lizard", "Spock"]));
    table.expect_one_win();
    assert_eq!(table.json("rules")["moves"][3], json!({"name": "lizard", "beats": ["Spock", "paper"]}));

    let table = Table::new(&(0..101).map(|i| format!("m{i} ")).collect::<String>());
    assert_eq!(play(&table, "m100", "m50")[0], json!([0, "win", "m100", "m50"]));
    assert_eq!(play(&table, "m100", "m49")[0], json!([2, "lose", "m100", "m49"]));
    table.expect_money(-1, -1, 2);
}

#[test]
fn a_silent_opponent_forfeits() {
    let table = Table::new("--reveal-blocks 9");
    table.run(&format!("make {PAPER} --account bob")).ok().says("well before block 12");
    let mut alice = table.start(&format!("play {ROCK} --json"));
    alice.expect("waiting for your opponent to reveal").expect("mines only on demand").expect("rps chain mine 9");
    table.run("chain mine 9").ok();
    assert_eq!(summary(&alice.finish().json()), json!([1, "win", "rock", null]));
    table.expect_money(9, -10, 1);
    table.run("resume --account bob").ok().says("by forfeit").says("-0.01 ETH");
}

#[test]
fn two_silences_are_refunded() {
    let table = Table::new("--reveal-blocks 9");
    table.run(&format!("make {PAPER}")).ok();
    table.run(&format!("make {ROCK} --account bob")).ok();
    table.node.mine(10);
    assert_eq!(table.json("see 0")["result"], "opponent_not_showed");
    assert_eq!(table.json("claim 1 --account bob")["result"], "refunded");
    assert_eq!(table.json("claim 0")["result"], "refunded");
    table.expect_money(0, 0, 0);
}

#[test]
fn an_offer_is_cancelled_or_lapses() {
    let table = Table::new("--offer-blocks 9");
    table.run(&format!("make {PAPER}")).ok();
    assert_eq!(table.json("lobby --account bob")["offers"][0]["blocks_left"], 9);
    assert_eq!(table.json("cancel 0")["result"], "refunded");
    assert_eq!(table.json("see 1")["result"], "bad");

    let mut alice = table.start(&format!("play {ROCK} --json"));
    alice.expect("waiting for an opponent");
    table.node.mine(10);
    assert_eq!(summary(&alice.finish().json()), json!([2, "refunded", "rock", null]));
    table.expect_money(0, 0, 0);
}

#[test]
fn friends_play_past_a_stranger_at_the_same_stake() {
    let table = Table::new("");
    table.stake(CAROL, 10);
    let mut alice = table.start(&format!("play {PAPER} --against {BOB}"));
    alice.expect(&format!("--against {ALICE} --account bob")).expect("offers one throw for 0.01 ETH");
    table.run("lobby --account bob").ok().says("to you").says("open");
    table.run(&format!("play {ROCK} --account bob --against alice")).ok();
    alice.finish().ok();
    table.expect_money(8, -9, 11);
    assert_eq!(table.json("see 0")["result"], "wait");
}

#[test]
fn one_step_at_a_time() {
    let table = Table::new("");
    let secret = "a secret of at least 32 characters";
    let made = table.json(&format!("make {PAPER} --secret '{secret}'"));
    assert_eq!(
        [&made["index"], &made["commitment"]],
        [&json!(0), &json!(alloy::primitives::keccak256(format!("\x01{secret}")))]
    );
    assert_eq!(table.json("secret 0"), json!({"move": "paper", "nonce": secret}));
    table.run("history").ok().says("on offer").never_says("paper");
    table.run(&format!("make {ROCK} --account bob")).ok();
    assert_eq!(table.json("secret 1")["nonce"].as_str().unwrap().len(), 64);

    assert_eq!(table.json("show 1 --account bob")["result"], "opponent_not_showed");
    assert_eq!(summary(&table.json("see 0")), json!([0, "not_showed", null, "rock"]));
    assert_eq!(table.json("show 0")["result"], "win");
    assert_eq!(table.json("show 0")["result"], "win");
    assert_eq!(table.json("history --account bob")["matches"][0]["result"], "lose");
    table.expect_one_win();
}

#[test]
fn ownership_moves_and_the_same_settings_give_the_same_contract() {
    let table = Table::new("");
    assert_eq!(table.json("deploy")["address"], table.contract.to_string());
    assert_eq!(table.node.block(), 2);
    assert_ne!(table.json("deploy --fee-bps 0")["address"], table.contract.to_string());

    table.run(&format!("owner transfer {BOB}")).ok();
    table.run("owner accept --account alice").exits(1).says("proposed owner");
    table.run("owner accept --account bob").ok();
    assert_eq!(table.json("owner who")["owner"], BOB.to_string());
    assert_eq!(table.json("info")["released"], true);
}

#[test]
fn an_account_with_delegated_code_is_paid_or_credited() {
    let table = Table::new("");
    let delegate = |code: &str| {
        let target = alloy::primitives::Address::repeat_byte(0x77);
        table.node.rpc("anvil_setCode", json!([target, code]));
        table.node.rpc("anvil_setCode", json!([ALICE, format!("0xef0100{target:x}")]));
    };
    // It stores a word when it is paid.
    delegate("0x345f55");
    table.against_bob(|| table.run(&format!("play {PAPER}")).ok());
    table.run(&format!("wallet transfer {ALICE} 1wei --account deployer")).ok();
    assert_eq!(table.node.gains([ALICE]), [8 * FINNEY + 1]);

    // It reverts.
    delegate("0x5f5ffd");
    table.against_bob(|| table.run(&format!("play {PAPER}")).ok().says("0.018 ETH could not be delivered"));
    table.run("resume").ok().says("rps withdraw");
    table.run("withdraw").exits(1).says("does not accept ether");
    table.run(&format!("withdraw --to {CAROL}")).ok();
    assert_eq!(table.node.gains([ALICE, CAROL]), [1 - 2 * FINNEY, 18 * FINNEY]);
}
