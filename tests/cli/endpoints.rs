//! Endpoints that fail, lag and drop, and a pool that is slow and strict.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use alloy::consensus::Transaction;
use serde_json::json;

use crate::support::*;

#[test]
fn an_error_just_after_the_stake_is_mined_does_not_give_it_up() {
    let mut table = Table::new("");
    // With its index not 0, the stake takes one more read to find. That one is denied.
    table.stake(CAROL, 7);
    let (mined, denied) = (AtomicBool::new(false), AtomicBool::new(false));
    let _proxy = table.behind(move |request: &Request| {
        mined.fetch_or(request.method == "eth_getTransactionReceipt", Ordering::Relaxed);
        let deny =
            mined.load(Ordering::Relaxed) && request.method == "eth_call" && !denied.swap(true, Ordering::Relaxed);
        if deny { Reply::Status(403) } else { request.forward() }
    });
    table.run(&format!("make {PAPER}")).ok().says("403").says("Match 2");
}

#[test]
fn a_reveal_is_tried_until_the_very_deadline() {
    let (mut table, _) = paired();
    table.node.automine(true);
    let _proxy = table.behind(|request: &Request| match request.transaction() {
        Some(_) if request.node.block() < 602 => Reply::error(-32000, "rejected by policy"),
        _ => request.forward(),
    });
    let mut resume = table.start("resume");
    resume.expect("goes on trying");
    table.node.mine(602 - table.node.block());
    resume.finish().ok();
    table.expect_one_win();
}

#[test]
fn both_stakes_share_a_block_and_both_reveals_another() {
    let mut table = Table::new("");
    let _proxy = table.behind(Request::forward);
    table.node.automine(false);
    let players = [format!("play {PAPER} --account alice"), format!("play {ROCK} --account bob")]
        .map(|command| table.start(&command));
    for _ in 0..2 {
        table.node.await_pool(2);
        table.node.mine(1);
    }
    for mut player in players {
        player.finish().ok();
    }
    assert_eq!(table.node.receipts().iter().map(|receipt| number(&receipt["status"])).collect::<Vec<_>>(), [1; 6]);
    table.expect_one_win();
}

/// Alice is paired with Bob, who has revealed, and mining is off.
fn paired() -> (Table, Proxy) {
    let mut table = Table::new("");
    let proxy = table.behind(Request::forward);
    table.run(&format!("make {PAPER}")).ok();
    table.stake(BOB, 10);
    table.reveal(BOB, 1);
    table.node.automine(false);
    (table, proxy)
}

#[test]
fn a_dropped_reveal_is_sent_again() {
    let (table, proxy) = paired();
    let mut resume = table.start("resume");
    table.node.rpc("anvil_dropTransaction", json!([table.node.await_pool(1)[0]["hash"]]));
    table.node.await_pool(1);
    // Now the node says "already known".
    eventually(
        || "a third sending".into(),
        || proxy.requests().iter().filter(|request| request.sends::<Rps::showMyMoveCall>()).count() > 2,
    );
    table.node.mine(1);
    resume.finish().ok().says("sending it again");
    assert_eq!(proxy.sent::<Rps::showMyMoveCall>().len(), 1);
    table.expect_one_win();
}

#[test]
fn a_tenfold_base_fee_is_met_by_a_replacement() {
    let (table, proxy) = paired();
    let mut resume = table.start("resume");
    table.node.await_pool(1);
    table.mine_until_done(&mut resume, 10_000_000_000).says("replacing it");
    let sent = proxy.sent::<Rps::showMyMoveCall>();
    assert!(sent.len() > 1);
    for (old, new) in sent.iter().zip(&sent[1..]) {
        assert_eq!(new.nonce(), old.nonce());
        assert!(
            new.max_fee_per_gas() * 10 > old.max_fee_per_gas() * 11
                && new.priority_fee_or_price() * 10 > old.priority_fee_or_price() * 11
        );
    }
    table.expect_one_win();
}

#[test]
fn fees_stop_at_the_ceiling() {
    let (table, proxy) = paired();
    let mut resume = table.start("resume --max-fee 4gwei");
    table.node.await_pool(1);
    eventually(
        || "the ceiling".into(),
        || {
            table.node.mine_at_base_fee(10 * GWEI);
            std::thread::sleep(std::time::Duration::from_millis(100));
            resume.text().contains("ceiling of 4 gwei")
        },
    );
    table.mine_until_done(&mut resume, 1_000_000_000);
    assert_eq!(proxy.sent::<Rps::showMyMoveCall>().iter().map(Transaction::max_fee_per_gas).max(), Some(4_000_000_000));
    table.expect_one_win();
}

#[test]
fn a_reveal_gives_up_its_allowance_rather_than_the_stake() {
    let (table, _proxy) = paired();
    // A third of what the whole gas limit would take.
    table.node.set_balance(ALICE, FINNEY);
    table.mine_until_done(&mut table.start("resume"), 1_000_000_000).says("paper beats rock");
    assert_eq!(table.node.balance(table.contract), FINNEY);
}

/// An endpoint whose pool takes any transaction, but mines only those with a high enough tip.
fn mine_only_generous(table: &Table, process: &mut Process, least_tip: i128) -> Output {
    eventually(
        || "a generous pool".into(),
        || {
            let stuck = table.node.pool();
            if stuck.len() == 2
                && stuck.iter().all(|transaction| number(&transaction["maxPriorityFeePerGas"]) >= least_tip)
            {
                return true;
            }
            table.node.mine_full_block();
            std::thread::sleep(std::time::Duration::from_millis(100));
            false
        },
    );
    table.mine_until_done(process, 1_000_000)
}

#[test]
fn whatever_is_stuck_ahead_of_a_reveal_is_replaced() {
    // A transfer that the journal knows goes through, at a higher price.
    let (table, _proxy) = paired();
    let mut transfer = table.start(&format!("wallet transfer {CAROL} 1finney"));
    table.node.await_pool(1);
    transfer.signal(Signal::SIGKILL).finish();
    mine_only_generous(&table, &mut table.start("resume"), 1_500_000_000);
    table.expect_money(7, -9, 1);

    // One from another wallet makes way.
    let (table, _proxy) = paired();
    table
        .sh(&format!(
            "cast send --async {CAROL} --value 5 --priority-gas-price 1 --private-key {ALICE_KEY} -r {}",
            table.node.url
        ))
        .ok();
    mine_only_generous(&table, &mut table.start("resume"), 1_500_000_000).says("blank transaction");
    table.expect_one_win();
}

#[test]
fn a_node_that_took_the_transaction_may_still_call_it_known_or_too_low() {
    for complaint in ["already known", "nonce too low"] {
        let mut table = Table::new("");
        let _proxy = table.behind(move |request: &Request| {
            let reply = request.forward();
            if request.transaction().is_some() { Reply::error(-32000, complaint) } else { reply }
        });
        table.against_bob(|| table.run(&format!("play {PAPER}")).ok());
        table.expect_one_win();
    }
}

#[test]
fn a_nonce_from_a_newer_block_than_was_asked_for_loses_nothing() {
    let mut table = Table::new("");
    let _proxy = table.behind(|request: &Request| {
        let mut request = request.clone();
        if request.method == "eth_getTransactionCount" && request.params[1] != "pending" {
            request.node.mine(1);
            request.params[1] = json!("latest");
        }
        request.forward()
    });
    table.stake(BOB, 10);
    table.node.automine(false);
    table.run(&format!("make {PAPER}")).ok();
    table.run("wallet transfer bob 1finney").ok();
    table.node.automine(true);
    table.against_bob(|| table.run("resume").ok());
    table.expect_money(7, -8, 1);
}

#[test]
fn a_stake_that_is_always_refused_is_never_sent_by_a_later_command() {
    let mut table = Table::new("");
    let refusing = Arc::new(AtomicBool::new(true));
    let shared = refusing.clone();
    let _proxy = table.behind(move |request: &Request| match request.transaction() {
        Some(_) if shared.load(Ordering::Relaxed) => Reply::error(-32000, "rejected by policy"),
        _ => request.forward(),
    });
    table.run(&format!("play {PAPER}")).exits(1).says("rejected by policy").says("may yet be mined");
    refusing.store(false, Ordering::Relaxed);
    table.against_bob(|| table.run(&format!("play {PAPER}")).ok());
    table.run("resume").ok().says("is not in the contract");
    table.expect_one_win();
}

#[test]
fn processes_that_share_an_account_take_turns() {
    let mut table = Table::new("");
    let proxy = table.behind(Request::forward);
    table.node.automine(false);
    let makes = [10, 20, 30, 40].map(|stake| table.start(&format!("make paper --stake {stake}finney")));
    table.node.await_pool(4);
    table.node.mine(1);
    for mut make in makes {
        make.finish().ok();
    }
    table.node.automine(true);
    for (stake, found) in table.live().into_iter().map(|found| (found.stake.to::<i128>() / FINNEY, found)) {
        table.stake(BOB, stake);
        table.reveal(BOB, found.index.to::<u64>() + 1);
    }
    // And two of them may drive the same matches.
    for mut resume in [(); 2].map(|()| table.start("resume")) {
        resume.finish().ok();
    }
    table.expect_money(80, -90, 10);
    assert_eq!(proxy.sent::<Rps::makeAmoveWithCall>().iter().map(Transaction::nonce).max(), Some(3));
}

/// SQLite locks the whole file while its last user closes it, and on a slow disk that can take seconds.
#[test]
fn a_stake_waits_for_a_journal_that_was_locked_when_it_was_opened() {
    let mut table = Table::new("");
    table.home.shorten_waits("JournalOpen=10");
    let journal = rusqlite::Connection::open(table.path("rps/journal.sqlite")).unwrap();
    journal.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").unwrap();
    let proxy = table.behind(Request::forward);
    let mut make = table.start(&format!("make {PAPER}"));
    // The journal is open, and the first write follows the first reads.
    eventually(|| "the checks".into(), || proxy.requests().iter().any(|request| request.method == "eth_call"));
    std::thread::sleep(std::time::Duration::from_millis(500));
    drop(journal);
    make.finish().ok();
}

#[test]
fn a_process_keeps_its_turn_while_a_slow_disk_hides_its_nonce_from_the_others() {
    let mut table = Table::new("");
    let proxy = table.behind(Request::forward);
    let journal = rusqlite::Connection::open(table.path("rps/journal.sqlite")).unwrap();
    journal.execute_batch("BEGIN IMMEDIATE").unwrap();
    let mut first = table.start("wallet transfer bob 1finney -v");
    first.expect("signed");
    let signed_at = proxy.requests().len();
    eventually(|| "its next round".into(), || proxy.requests()[signed_at..].iter().any(Request::asks_for_the_head));
    assert!(std::fs::File::open(table.path(&format!("rps/signing/{ALICE:x}"))).unwrap().try_lock().is_err());

    let mut second = table.start("wallet transfer bob 2finney");
    drop(journal);
    first.finish().ok();
    second.finish().ok();
    let nonce_of = |finneys: i128| {
        let mut sent = proxy.requests().into_iter().filter_map(|request| request.transaction());
        sent.find(|sent| Transaction::value(sent).to::<i128>() == finneys * FINNEY).unwrap().nonce()
    };
    assert_eq!(nonce_of(2), nonce_of(1) + 1);
}

#[test]
fn deadlines_count_in_the_contracts_blocks_when_the_rpcs_differ() {
    let mut table = Table::new("--reveal-blocks 9");
    table.flavour = Flavour::Nitro;
    let _proxy = table.behind(Request::forward);
    table.stake(BOB, 10);
    let mut play = table.start(&format!("play {PAPER}"));
    play.expect("by block 13: 9 blocks left").expect("waiting for your opponent");
    table.node.mine(9);
    play.finish().ok().says("by forfeit");
    table.expect_money(9, -10, 1);
}

#[test]
fn a_wrong_chain_id_or_a_well_known_key_stops_it() {
    let table = Table::new("");
    let url = &table.node.url;
    table.run(&format!("network add sepolia --rpc-url {url}")).exits(1).says("wrong chain id");
    table.run(&format!("network add mine --rpc-url {url} --chain-id 5")).ok();
    table
        .run(&format!("play {PAPER} --network mine"))
        .exits(1)
        .says("mine is chain 5, but the node serves chain 31337");
    table.expect_money(0, 0, 0);

    let (_anvil, sepolia) = start_anvil(SEPOLIA);
    let deploy = format!("deploy --yes --rpc-url {}", sepolia.url);
    table.run(&format!("{deploy} --private-key {ALICE_KEY}")).exits(1).says("well-known").never_says(&ALICE_KEY[2..]);
    table.run(&format!("{deploy} --account alice")).exits(1).says("dev chains only");
    table.run(&format!("chain mine --rpc-url {}", sepolia.url)).exits(1).says("not a dev chain");
    assert_eq!(sepolia.block(), 0);
}
