//! A due reveal waits for nothing but the node: not for other matches, the disk, a lock or the terminal.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use alloy::consensus::Transaction;

use crate::support::*;

#[test]
fn many_stuck_reveals_are_each_raised_once_a_round() {
    let mut table = Table::new("");
    table.pair(8);
    let proxy = table.behind(Request::forward);
    table.node.automine(false);
    let mut resume = table.start("resume");
    table.node.await_pool(8);
    let tips = || table.node.pool().iter().map(|pooled| number(&pooled["maxPriorityFeePerGas"])).collect::<Vec<_>>();
    assert_eq!(tips(), [GWEI; 8]);
    resume.signal(Signal::SIGSTOP);
    for _ in 0..4 {
        table.node.mine_full_block();
    }
    resume.signal(Signal::SIGCONT);
    // The first of the equal steps by which the tip would reach the ceiling.
    let raised = 1_258_814_833;
    eventually(|| format!("a raise, not {:?}", tips()), || tips() == [raised; 8]);
    table.node.mine(1);
    resume.finish().ok();

    let mut signings = BTreeMap::<u64, Vec<_>>::new();
    for reveal in proxy.sent::<Rps::showMyMoveCall>() {
        signings.entry(reveal.nonce()).or_default().push(reveal.priority_fee_or_price());
    }
    assert!(signings.values().flatten().all(|tip| *tip as i128 <= raised), "{signings:?}");
    table.expect_wins(8);
}

#[test]
fn behind_a_rate_limit_the_nearest_deadline_goes_first_and_few_requests_are_wasted() {
    let mut table = Table::new("");
    table.pair(12);
    let last_served = Mutex::new(Instant::now());
    let proxy = table.behind(move |request: &Request| {
        let mut last_served = last_served.lock().unwrap();
        if last_served.elapsed() < Duration::from_millis(80) {
            return Reply::Status(429);
        }
        *last_served = Instant::now();
        request.forward()
    });
    table.run("resume").ok();
    table.expect_wins(12);
    let requests = proxy.requests();
    let last_reveal = requests.iter().rposition(Request::sends::<Rps::showMyMoveCall>).unwrap();
    assert!(last_reveal < 70, "the last reveal was request {last_reveal}");
    let indices: Vec<u8> = proxy.sent::<Rps::showMyMoveCall>().iter().map(|reveal| reveal.input()[35]).collect();
    assert!(indices.is_sorted(), "{indices:?}");
}

#[test]
fn waiting_matches_share_one_read_and_none_scans_a_crowded_contract() {
    let mut table = Table::new("");
    table.pair(1);
    for stake in 1..=8 {
        table.run(&format!("make paper --stake {stake}ether")).ok();
    }
    table.add_empty_tables(10_000);
    let proxy = table.behind(Request::forward);
    let mut resume = table.start("resume");
    resume.expect("paper beats rock");
    let pages = || proxy.requests().into_iter().filter(Request::carries::<Rps::liveMatchesCall>).collect::<Vec<_>>();
    eventually(|| "the scan".into(), || pages().len() == 51);
    let reveal = proxy.requests().into_iter().find(Request::sends::<Rps::showMyMoveCall>).unwrap();
    assert!(reveal.number < pages()[0].number);

    let start = proxy.requests().len() + 5;
    eventually(|| "more looks".into(), || proxy.requests().len() > start + 10);
    let waiting = &proxy.requests()[start..start + 10];
    assert_eq!((waiting.iter().filter(|request| request.asks_for_the_head()).count(), pages().len()), (5, 51));
}

#[test]
fn a_player_who_waits_hears_of_new_offers_with_no_scan() {
    let mut table = Table::new("");
    let proxy = table.behind(Request::forward);
    let mut play = table.start(&format!("play {PAPER}"));
    play.expect("waiting for an opponent");
    let before = proxy.requests().len();
    for _ in 0..30 {
        table.stake(CAROL, 1);
        table.stake(BOB, 1);
    }
    table.stake(CAROL, 7);
    play.expect("offers one throw for 0.007 ETH");
    assert!(!proxy.requests()[before..].iter().any(Request::carries::<Rps::liveMatchesCall>));
}

fn win_against_bob(table: &Table) {
    table.stake(BOB, 10);
    table.reveal(BOB, 1);
    eventually(|| "the reveal".into(), || table.live().is_empty());
    table.expect_one_win();
}

#[test]
#[cfg(target_os = "linux")]
fn the_disk_fills_while_it_waits() {
    let table = Table::new("");
    let mut play = Process::piped(table.command(&format!("trap '' XFSZ; exec rps play {PAPER}")));
    play.expect("waiting for an opponent");
    table.sh(&format!("prlimit --pid {} --fsize=0", play.id())).ok();
    win_against_bob(&table);
    play.finish().ok().says("cannot write the journal").says("sending from memory").says("paper beats rock");
}

#[test]
fn the_journal_and_the_turn_to_sign_are_locked_while_it_waits() {
    let table = Table::new("");
    let mut play = table.start(&format!("play {PAPER}"));
    play.expect("waiting for an opponent");
    let journal = rusqlite::Connection::open(table.path("rps/journal.sqlite")).unwrap();
    journal.execute_batch("BEGIN IMMEDIATE").unwrap();
    let turn = std::fs::File::open(table.path(&format!("rps/signing/{ALICE:x}"))).unwrap();
    turn.lock().unwrap();
    win_against_bob(&table);

    // It catches up once it can.
    drop(journal);
    play.finish().ok().says("sending from memory");
    table.run("resume").ok().says("No unfinished");
    assert!(table.json("history")["matches"][0]["gas"].as_u64().unwrap() > 200_000);
}

#[test]
fn a_transfer_that_the_journal_never_takes_is_not_sent_and_harms_no_match() {
    let mut table = Table::new("");
    table.home.shorten_waits("JournalWrite=1000");
    let mut shell = table.start("");
    shell.send(&format!("play {PAPER}\n")).expect("waiting for an opponent");
    let journal = rusqlite::Connection::open(table.path("rps/journal.sqlite")).unwrap();
    journal.execute_batch("BEGIN IMMEDIATE").unwrap();
    shell.send("wallet transfer bob 1finney\n").expect("another program has locked it");
    drop(journal);
    table.against_bob(|| shell.finish().exits(1).says("paper beats rock"));
    table.expect_one_win();
}

#[test]
fn a_journal_that_is_full_or_locked_from_the_start_still_reveals() {
    let table = Table::new("");
    table.pair(1);
    let on_a_full_disk = |command: &str| table.sh(&format!("trap '' XFSZ; ulimit -f 0; exec rps {command}"));
    assert_eq!(on_a_full_disk("secret 1 --json").json(), table.json("secret 1"));
    on_a_full_disk("play rock --stake 1ether").exits(1).says("cannot write the journal");
    on_a_full_disk("resume").ok().says("sending from memory");
    table.expect_one_win();

    // The secret is in SQLite's log alone, and another program holds the whole file.
    let mut table = Table::new("");
    table.home.shorten_waits("JournalOpen=100,JournalReopen=100");
    table.start(&format!("play {PAPER}")).expect("waiting for an opponent").signal(Signal::SIGKILL).finish();
    let journal = rusqlite::Connection::open(table.path("rps/journal.sqlite")).unwrap();
    journal.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").unwrap();
    table.against_bob(|| table.run("resume").ok().says("sending from memory"));
    table.expect_one_win();
}

#[test]
fn the_terminal_is_paused() {
    let table = Table::new("");
    for (arguments, typed) in [(format!("play {PAPER} -v"), String::new()), ("-v".into(), format!("play {PAPER}\r"))] {
        let mut play = table.start_at_terminal(&arguments);
        play.expect(if typed.is_empty() { "request" } else { "local> " })
            .send(&typed)
            .expect("waiting for an opponent");
        // The shell's own prompt takes Ctrl-S for a search, but a command that runs there does not.
        play.send(if typed.is_empty() { "\x13" } else { "sim --games 1000000000\r" });
        if !typed.is_empty() {
            play.expect("games,").send("\x13");
        }
        table.against_bob(|| eventually(|| "the reveal".into(), || table.live().is_empty()));
    }
    table.expect_money(16, -18, 2);
}

#[test]
fn a_stake_that_cannot_be_repriced_makes_way_for_a_reveal() {
    let table = Table::new("");
    table.pair(1);
    table.node.automine(false);
    table.node.set_balance(ALICE, 1010 * FINNEY);
    let mut stuck = table.start("play rock --stake 1ether");
    table.node.await_pool(1);
    stuck.signal(Signal::SIGKILL).finish();
    table.node.mine_at_base_fee(100 * GWEI);
    table.mine_until_done(&mut table.start("show 1"), 100 * GWEI).says("blank transaction").says("paper beats rock");
    assert_eq!((table.stakes_of(ALICE), table.node.balance(table.contract)), (1, FINNEY));
}

#[test]
fn the_bot_outlasts_an_outage() {
    let mut table = Table::new("");

    let down = Arc::new(AtomicBool::new(true));
    let shared = down.clone();
    let proxy = table.behind(move |request: &Request| {
        if request.number > 5 && shared.load(Ordering::Relaxed) { Reply::Status(502) } else { request.forward() }
    });
    let mut bot = table.start("bot --stake 0.01ether --strategy paper --max-games 1");
    // More failures than would end it, were they of its own making.
    for _ in 0..6 {
        bot.expect("A match failed");
    }
    assert!(proxy.requests().len() > 70);
    down.store(false, Ordering::Relaxed);
    table.against_bob(|| bot.finish().ok().says("Played 1 match"));
    table.expect_one_win();
}

#[test]
fn the_debug_log_has_requests_and_decisions_but_no_secret() {
    let mut table = Table::new("");
    let _proxy = table.behind(Request::forward);
    let play = format!("play {PAPER} --json --private-key {ALICE_KEY}");
    let logs =
        table.against_bob(|| [table.run(&format!("{play} -v")), table.sh(&format!("RUST_LOG=trace rps {play}"))]);
    for log in logs {
        let index = serde_json::from_str::<serde_json::Value>(&log.stdout).unwrap()["index"].clone();
        let salt = table.json(&format!("secret {index}"))["nonce"].as_str().unwrap().to_owned();
        let log =
            log.ok().says("eth_sendRawTransaction").says("Reveal(").never_says(API_KEY).never_says(&ALICE_KEY[2..]);
        assert!(!log.stderr.contains("paper"));
        log.never_says(&salt).never_says(&alloy::hex::encode(&salt));
    }
    table.run("lobby").ok().never_says("DEBUG");
}
