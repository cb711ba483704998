//! Chains that change their mind.

use serde_json::json;

use crate::support::*;

fn roll_back(table: &Table, depth: u64) {
    table.node.rpc("anvil_rollback", json!([depth]));
}

/// Makes the change while the process sleeps, so that it never sees the half of it.
fn behind_its_back(process: &mut Process, change: impl FnOnce()) {
    process.signal(Signal::SIGSTOP);
    change();
    process.signal(Signal::SIGCONT);
}

#[test]
fn no_nonce_leaves_before_the_confirmations_of_the_pairing_that_lasts() {
    let mut table = Table::new("");
    let proxy = table.behind(Request::forward);
    let mut play = table.start(&format!("play {PAPER} --confirmations 3"));
    play.expect("waiting for an opponent");
    table.stake(CAROL, 10);
    table.node.mine(1);
    play.expect("waiting for 3 confirmations");

    behind_its_back(&mut play, || {
        roll_back(&table, 2);
        table.node.mine(4);
    });
    play.expect("a reorg").expect("waiting for an opponent");
    table.stake(BOB, 10);
    table.reveal(BOB, 1);
    // It says this only after seconds of looking at a pairing with two confirmations.
    play.expect("has revealed rock").expect("`rps chain mine 2`");
    let nonce = table.json("secret 0")["nonce"].as_str().unwrap().to_owned();
    let leaked =
        || proxy.requests().iter().any(|request| request.params.to_string().contains(&alloy::hex::encode(&nonce)));
    assert!(!leaked());

    table.node.mine(1);
    play.finish().ok();
    assert!(leaked());
    table.expect_one_win();
}

#[test]
fn a_pairing_is_not_asked_about_while_too_young_and_the_reveal_is_no_later_for_it() {
    let mut table = Table::new("");
    let proxy = table.behind(Request::forward);
    let mut play = table.start(&format!("play {PAPER} --confirmations 4"));
    play.expect("waiting for an opponent");
    table.stake(BOB, 10);
    let paired = table.node.block();
    play.expect("waiting for 4 confirmations");
    let start = proxy.requests().len();
    table.node.mine(2);
    eventually(|| "more looks".into(), || proxy.requests().len() > start + 20);
    let mut reads = proxy.requests().split_off(start).into_iter().filter(Request::carries::<Rps::getMatchCall>);
    assert!(reads.all(|read| number(&read.params[1]) >= paired));

    table.node.mine(1);
    play.expect("waiting for your opponent to reveal");
    table.reveal(BOB, 1);
    table.node.mine(3);
    play.finish().ok();
    table.expect_one_win();
}

#[test]
fn a_reorg_that_undoes_the_pairing_after_the_reveal_cancels_the_offer() {
    let table = Table::new("");
    let mut play = table.start(&format!("play {PAPER}"));
    play.expect("waiting for an opponent");
    table.stake(BOB, 10);
    play.expect("waiting for your opponent to reveal");
    roll_back(&table, 2);
    play.finish().ok().says("after your move went out").says("refunded");
    table.expect_money(0, 0, 0);
}

#[test]
fn so_does_a_single_show() {
    let table = Table::new("");
    table.run(&format!("make {PAPER}")).ok();
    table.stake(BOB, 10);
    table.node.automine(false);
    let mut show = table.start("show 0");
    table.node.await_pool(1);
    behind_its_back(&mut show, || {
        table.node.rpc("anvil_dropAllTransactions", json!([]));
        roll_back(&table, 1);
        table.node.automine(true);
    });
    show.finish().exits(1).says("after your move went out").says("the stake is back");
    table.expect_money(0, 0, 0);
}

#[test]
fn a_stake_undone_after_the_reveal_is_never_sent_again() {
    let mut table = Table::new("");
    let proxy = table.behind(Request::forward);
    table.stake(BOB, 10);
    let mut play = table.start(&format!("play {PAPER}"));
    play.expect("waiting for your opponent to reveal");
    roll_back(&table, 2);
    play.finish().exits(1).says("after your move went out").says("nothing is staked");
    // Nor can anyone else send it: its nonce is spent.
    let stake = proxy.requests().into_iter().find(Request::sends::<Rps::makeAmoveWithCall>).unwrap();
    assert!(matches!(stake.forward(), Reply::Json(reply) if reply["error"]["message"] == "nonce too low"));
    table.expect_money(0, -10, 10);
}

#[test]
fn a_renumbered_match_is_followed_by_its_commitment() {
    let table = Table::new("");
    let mut play = table.start(&format!("play {PAPER} --json"));
    play.expect("Match 0: waiting for an opponent");
    behind_its_back(&mut play, || {
        roll_back(&table, 1);
        table.stake(CAROL, 7);
    });
    play.expect("Match 2: waiting for an opponent");
    table.stake(BOB, 10);
    table.reveal(BOB, 3);
    assert_eq!(play.finish().json()["index"], 2);
    table.expect_money(8, -9, 8);
    assert_eq!(table.stakes_of(ALICE), 1);
}

#[test]
fn a_reset_node_under_an_old_journal() {
    let old = Table::on("--timestamp 1000", "");
    old.run(&format!("make {PAPER}")).ok();
    let mut new = Table::new("");
    assert_eq!(new.contract, old.contract);
    new.home.variables.push(("RPS_HOME", old.path("rps").display().to_string()));
    new.stake(BOB, 10);
    new.stake(CAROL, 10);

    new.run("show 0").exits(1).says("no secret for index 0");
    new.run(&format!("resume --rpc-url {}", new.node.url)).ok().says("the node was reset");
    new.expect_money(0, -10, 20);
    // It may only have been another node, where the stake still waits.
    old.against_bob(|| old.run("resume").ok());
    old.expect_one_win();
}
