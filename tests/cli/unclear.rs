//! An answer that the client does not understand proves nothing.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use alloy::consensus::Transaction;
use alloy::sol_types::SolCall;
use serde_json::{Value, json};

use crate::support::*;

fn play_and_transfer(table: &Table) {
    table.against_bob(|| table.run(&format!("play {PAPER}")).ok());
    table.run("wallet transfer bob 1finney").ok();
    table.expect_money(7, -8, 1);
}

#[test]
fn every_send_goes_through_and_is_answered_with_an_error() {
    let mut table = Table::new("");
    let _proxy = table.behind(|request: &Request| {
        let reply = request.forward();
        if request.transaction().is_some() { Reply::error(-32000, "Post \"sequencer\": EOF") } else { reply }
    });
    play_and_transfer(&table);
}

#[test]
fn there_are_no_receipts_at_all() {
    for refuses in [false, true] {
        let mut table = Table::new("");
        table.home.shorten_waits("Receipt=200");
        let _proxy = table.behind(move |request: &Request| match request.method.as_str() {
            "eth_getTransactionReceipt" if refuses => Reply::error(-32601, "not on this plan"),
            "eth_getTransactionReceipt" => Reply::result(Value::Null),
            _ => request.forward(),
        });
        play_and_transfer(&table);
        assert_eq!(table.json("owner collect")["amount"], FINNEY.to_string());
        assert_eq!(table.node.gains([DEPLOYER]), [FINNEY]);
    }
}

#[test]
fn a_transfer_that_another_wallet_displaced_is_known_from_the_blocks() {
    let table = Table::new("");
    table.node.automine(false);
    let mut transfer = table.start("wallet transfer bob 1finney");
    table.node.await_pool(1);
    let rival = json!({"from": ALICE, "to": CAROL, "nonce": "0x0", "gasPrice": quantity(50 * GWEI)});
    table.node.rpc("eth_sendTransaction", json!([rival]));
    table.node.mine(1);
    transfer.finish().exits(1).says("took the place");
    table.node.automine(true);
    table.run("wallet transfer bob 1finney").ok().never_says("cut short");
    table.expect_money(-1, 1, 0);
}

#[test]
fn the_pending_count_is_stale_or_inflated() {
    for error in [-1, 1, 1_000_000] {
        let mut table = Table::new("");
        let _proxy = table.behind(move |request: &Request| {
            if request.params[1] == "pending" {
                request.altered(|count| *count = json!(quantity((number(count) + error).max(0))))
            } else {
                request.forward()
            }
        });
        table.stake(BOB, 10);
        table.run(&format!("make {PAPER}")).ok();
        table.reveal(BOB, 0);
        table.run("resume").ok();
        table.expect_one_win();
    }
}

/// The result in the same form, with its number far too high or zero.
fn absurd(request: &Request, high: bool) -> Reply {
    let figure = if high { "0xffffffffffff" } else { "0x0" };
    request.altered(|result| match request.method.as_str() {
        "eth_getBlockByNumber" => (result["number"], result["baseFeePerGas"]) = (json!(figure), json!(figure)),
        "eth_getTransactionReceipt" => (result["status"], result["logs"]) = (json!("0x0"), json!([])),
        "eth_call" if high => *result = json!("0x"),
        // A match with all zeros reads as lost.
        "eth_call" => *result = json!(format!("0x{}", "0".repeat(result.as_str().unwrap().len() - 2))),
        "eth_chainId" => {}
        _ => *result = json!(figure),
    })
}

fn one_absurd_reply_at_each_request(high: bool) {
    let mut table = Table::new("");
    for (wins, place) in (1..).zip(0..45) {
        let proxy = table.behind(
            move |request: &Request| if request.number == place { absurd(request, high) } else { request.forward() },
        );
        table.stake(BOB, 10);
        let output = table.against_bob(|| table.run(&format!("play {PAPER}")));
        let method = proxy.requests().get(place).map(|request| request.method.clone());
        assert!(
            output.code == Some(0) && output.stdout.contains("paper beats rock"),
            "{place} {method:?}: {output:#?}"
        );
        assert!(
            proxy
                .requests()
                .iter()
                .filter_map(Request::transaction)
                .all(|sent| sent.priority_fee_or_price() as i128 <= 2 * GWEI)
        );
        table.expect_money(8 * wins, -9 * wins, wins);
    }
}

#[test]
fn any_one_reply_is_absurdly_high() {
    one_absurd_reply_at_each_request(true);
}

#[test]
fn any_one_reply_is_all_zeros() {
    one_absurd_reply_at_each_request(false);
}

#[test]
fn a_refusal_in_unknown_words_is_met_with_something_different() {
    let pleases: [fn(&dyn Transaction) -> bool; 3] = [
        |reveal| reveal.priority_fee_or_price() as i128 > GWEI,
        |reveal| reveal.gas_limit() < 1_500_000,
        |reveal| reveal.gas_limit() > 2_000_000,
    ];
    for pleases in pleases {
        let mut table = Table::new("");
        table.pair(1);
        let _proxy = table.behind(move |request: &Request| match request.transaction() {
            Some(reveal) if !pleases(&reveal) => Reply::error(-32010, "non placet"),
            _ => request.forward(),
        });
        table.run("resume").ok().says("non placet");
        table.expect_one_win();
    }
}

#[test]
fn an_account_that_may_have_one_transaction_in_the_pool_displaces_the_stuck_one() {
    let mut table = Table::new("");
    table.pair(1);
    let stuck = AtomicBool::new(true);
    let _proxy = table.behind(move |request: &Request| {
        let nonce = request.transaction().map(|transaction| transaction.nonce());
        match stuck.fetch_and(nonce != Some(1), Ordering::Relaxed) {
            true if request.params[1] == "pending" => Reply::result(json!("0x2")),
            true if nonce == Some(2) => {
                Reply::error(-32000, "in-flight transaction limit reached for delegated accounts")
            }
            _ => request.forward(),
        }
    });
    table.run("resume").ok().says("blank transaction");
    table.expect_one_win();
}

#[test]
fn a_reveal_waits_for_no_estimate_receipt_tip_or_balance() {
    let mut table = Table::new("");
    table.pair(1);
    let gate = std::sync::Arc::new(Mutex::new(()));
    let (shared, closed) = (gate.clone(), gate.lock().unwrap());
    let _proxy = table.behind(move |request: &Request| {
        if ["estimate", "Receipt", "Fee", "Price", "Balance"].iter().any(|word| request.method.contains(word)) {
            drop(shared.lock());
        }
        request.forward()
    });
    let mut resume = table.start("resume");
    eventually(|| "the reveal".into(), || table.live().is_empty());
    drop(closed);
    resume.finish().ok().never_says("timed out");
    table.expect_one_win();
}

#[test]
fn a_collect_reports_only_what_it_did_itself() {
    let table = Table::new("");
    let play = || table.against_bob(|| table.run(&format!("play {PAPER}")).ok());
    play();
    table.node.automine(false);
    let mut collect = table.start("owner collect");
    assert_eq!(table.node.await_pool(1)[0]["input"], alloy::hex::encode_prefixed(Rps::collectCall::SELECTOR));
    collect.signal(Signal::SIGKILL).finish();
    table.node.mine(1);
    table.node.automine(true);
    play();
    assert_eq!(table.json("owner collect")["amount"], FINNEY.to_string());
    assert_eq!((table.node.gains([DEPLOYER]), table.node.balance(table.contract)), ([2 * FINNEY], 0));
}
