//! Killed, interrupted, or without a journal.

use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use nix::unistd::Pid;

use crate::support::*;

/// Kills a `play` at its first request, the next at its second, and so on until one gets through.
fn kill_at_every_request(flavour: Flavour, after_forwarding: bool, alice_joins: bool) {
    let mut table = Table::new("--offer-blocks 5000");
    table.flavour = flavour;
    // The process, and how many of its requests to let pass.
    let victim: Arc<Mutex<Option<(Pid, usize)>>> = Arc::default();
    let shared = victim.clone();
    let _proxy = table.behind(move |request: &Request| {
        let mut victim = shared.lock().unwrap();
        let Some((process, _)) =
            victim.take_if(|(_, passes)| passes.checked_sub(1).map(|left| *passes = left).is_none())
        else {
            drop(victim);
            return request.forward();
        };
        if after_forwarding {
            request.forward();
        }
        let _ = nix::sys::signal::kill(process, Signal::SIGKILL);
        Reply::HangUp
    });

    let (mut wins, mut kills) = (0, 0);
    table.against_bob(|| {
        loop {
            if alice_joins && table.live().is_empty() {
                table.stake(BOB, 10);
            }
            let mut play = {
                let mut victim = victim.lock().unwrap();
                let play = table.start(&format!("play {PAPER}"));
                *victim = Some((play.id(), kills));
                play
            };
            let killed = play.finish().code.is_none();
            *victim.lock().unwrap() = None;
            table.run("resume").ok();

            let stakes = table.stakes_of(ALICE);
            assert!(stakes == wins || stakes == wins + 1, "staked twice after request {kills}");
            assert!(
                table.live().iter().all(|live| !live.players.contains(&ALICE)),
                "forgot a stake after request {kills}"
            );
            wins = stakes;
            if !killed {
                break;
            }
            kills += 1;
        }
    });
    assert!(kills > 20 && wins > 5, "{kills} kills, {wins} wins");
    let wins = wins as i128;
    table.expect_money(8 * wins, -9 * wins, wins);
    let history = table.json("history");
    assert_eq!(
        history["matches"].as_array().unwrap().iter().filter(|entry| entry["result"] == "win").count() as i128,
        wins
    );
}

#[test]
fn a_host_killed_before_each_request_reaches_the_node() {
    kill_at_every_request(Flavour::Plain, false, false);
}

#[test]
fn a_host_killed_after_each_request_reaches_the_node() {
    kill_at_every_request(Flavour::Geth, true, false);
}

#[test]
fn a_guest_killed_before_each_request_reaches_the_node() {
    kill_at_every_request(Flavour::OpStack, false, true);
}

#[test]
fn a_guest_killed_after_each_request_reaches_the_node() {
    kill_at_every_request(Flavour::Nitro, true, true);
}

#[test]
#[ignore = "long"]
fn either_player_killed_at_any_request_behind_each_kind_of_node() {
    for flavour in Flavour::OTHERS {
        for (after_forwarding, alice_joins) in [(false, false), (true, false), (false, true), (true, true)] {
            kill_at_every_request(flavour, after_forwarding, alice_joins);
        }
    }
}

#[test]
fn ctrl_c_before_the_stake_is_signed_stakes_nothing() {
    let (mut table, gate) = (Table::new(""), Arc::new(Mutex::new(())));
    let (shared, closed) = (gate.clone(), gate.lock().unwrap());
    let proxy = table.behind(move |request: &Request| {
        drop(shared.lock());
        request.forward()
    });
    let mut play = table.start(&format!("play {PAPER} -v"));
    eventually(|| "a request".into(), || !proxy.requests().is_empty());
    play.interrupt();
    drop(closed);
    play.finish().exits(1).says("before anything was staked");
    table.run("resume").ok().says("No unfinished");
    assert_eq!(table.node.block(), 2);
}

#[test]
fn ctrl_c_sees_a_pending_stake_mined_and_cancels_it() {
    let mut table = Table::new("");
    let _proxy = table.behind(never_stalling);
    table.node.automine(false);
    let mut play = table.start(&format!("play {PAPER} -v"));
    table.node.await_pool(1);
    play.interrupt();
    table.node.automine(true);
    table.node.mine(1);
    play.finish().ok().says("refunded");
    table.expect_money(0, 0, 0);
}

#[test]
fn ctrl_c_sees_a_stuck_stake_expire() {
    let mut table = Table::new("");
    let proxy = table.behind(|request: &Request| match request.transaction() {
        Some(swallowed) => Reply::result(serde_json::json!(swallowed.tx_hash())),
        None => never_stalling(request),
    });
    let mut play = table.start(&format!("play {PAPER} -v"));
    eventually(|| "the stake".into(), || !proxy.sent::<Rps::makeAmoveWithCall>().is_empty());
    play.interrupt();
    table.node.mine(60);
    play.finish().exits(1).says("not mined in time").says("nothing is staked");

    // Mined after all, it starts no match.
    proxy.requests().iter().find(|request| request.sends::<Rps::makeAmoveWithCall>()).unwrap().forward();
    eventually(|| "its block".into(), || table.node.block() == 63);
    table.expect_money(0, 0, 0);
}

#[test]
fn any_signal_takes_back_an_unpaired_offer() {
    let table = Table::new("");
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        table
            .start(&format!("play {PAPER}"))
            .expect("waiting for an opponent")
            .signal(signal)
            .finish()
            .ok()
            .says("refunded");
    }
    table.expect_money(0, 0, 0);
}

#[test]
fn a_signal_that_was_ignored_at_the_start_stays_ignored() {
    let table = Table::new("");
    let mut play = Process::piped(table.command(&format!("trap '' HUP INT; exec rps play {PAPER} -v")));
    play.expect("waiting for an opponent").signal(Signal::SIGHUP).signal(Signal::SIGINT);
    table.against_bob(|| play.finish().ok().never_says("asked to stop"));
    table.expect_one_win();
}

#[test]
fn ctrl_c_once_paired_finishes_the_reveal_or_says_what_is_at_risk() {
    let mut table = Table::new("");
    table.stake(BOB, 10);
    let mut play = table.start(&format!("play {PAPER} --confirmations 3"));
    // No blocks come, so it cannot finish.
    play.expect("waiting for 3 confirmations")
        .signal(Signal::SIGINT)
        .finish()
        .exits(1)
        .says("0.01 ETH is at risk")
        .says("block 604");

    let _proxy = table.behind(never_stalling);
    let mut resume = table.start("resume --confirmations 3 -v");
    resume.expect("waiting for 3 confirmations").interrupt();
    table.node.mine(2);
    resume.expect("waiting for your opponent");
    table.node.mine(2);
    resume.finish().exits(1).says("your stake is safe");
    assert_eq!(table.json("see 1")["move"], "paper");

    table
        .start("resume")
        .expect("waiting for your opponent")
        .signal(Signal::SIGINT)
        .finish()
        .exits(1)
        .says("your stake is safe");
    table.reveal(BOB, 0);
    table.run("resume").ok().says("paper beats rock");
    table.expect_one_win();
}

#[test]
fn a_second_ctrl_c_leaves_at_once_and_says_what_is_at_risk() {
    let table = Table::new("");
    let mut play = table.start(&format!("play {PAPER}"));
    play.expect("waiting for an opponent");
    table.node.automine(false);
    play.signal(Signal::SIGINT)
        .expect("cancelling")
        .signal(Signal::SIGINT)
        .finish()
        .exits(1)
        .says("0.01 ETH is at risk");
}

#[test]
fn a_cancel_that_loses_the_race_to_a_joiner_reveals() {
    let table = Table::on("--order fifo", "");
    let mut play = table.start(&format!("play {PAPER}"));
    play.expect("waiting for an opponent");
    table.node.automine(false);
    table.stake(BOB, 10);
    play.signal(Signal::SIGINT);
    table.node.await_pool(2);
    table.reveal(BOB, 1);
    table.node.mine(1);
    table.node.automine(true);
    play.finish().ok().says("paper beats rock");
    table.expect_one_win();
}

#[test]
fn nothing_is_staked_if_the_journal_cannot_be_written() {
    let mut table = Table::new("");
    let proxy = table.behind(Request::forward);
    // No file may grow, as on a full disk.
    table.sh(&format!("trap '' XFSZ; ulimit -f 0; exec rps play {PAPER}")).exits(1).says("cannot write the journal");
    table.write("file", "");
    table.sh(&format!("RPS_HOME=file/rps rps play {PAPER} --account alice")).exits(1).says("cannot write the journal");
    assert!(!proxy.requests().iter().any(Request::carries::<Rps::makeAmoveWithCall>));
    table.expect_money(0, 0, 0);
}

#[test]
fn a_damaged_journal_is_left_alone_and_the_secret_still_reveals() {
    let table = Table::new("");
    table.run(&format!("make {PAPER}")).ok();
    table.stake(BOB, 10);
    table.reveal(BOB, 1);
    let (nonce, path) = (table.json("secret 0")["nonce"].clone(), table.path("rps/journal.sqlite"));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let sound = std::fs::read(&path).unwrap();
    let mut wrong_nonce = sound.clone();
    let at = sound.windows(64).position(|window| window == nonce.as_str().unwrap().as_bytes()).unwrap();
    wrong_nonce[at] ^= 1;
    let past_the_header = [&sound[..4096], &vec![0xAA; sound.len() - 4096]].concat();
    for damaged in [b"not a database at all".to_vec(), sound[..sound.len() / 2].to_vec(), wrong_nonce, past_the_header]
    {
        std::fs::write(&path, &damaged).unwrap();
        for command in ["resume", "show 0", "play rock --stake 1ether"] {
            table.run(command).exits(1).says("is damaged").says("--secret");
        }
        assert!(std::fs::read(&path).unwrap() == damaged);
    }
    table.run(&format!("show 0 --secret ' {nonce}'")).ok().says("going on without it").says("paper beats rock");
    table.expect_one_win();
}

#[test]
fn a_transfer_cut_short_is_found_again_and_not_sent_twice() {
    let table = Table::new("");
    table.node.automine(false);
    let mut transfer = table.start("wallet transfer bob 1finney");
    table.node.await_pool(1);
    transfer.signal(Signal::SIGKILL).finish();
    table.node.mine(1);
    table.run("wallet transfer bob 1finney").ok().says("cut short");
    table.expect_money(-1, 1, 0);
}

#[test]
fn resume_names_unfinished_matches_elsewhere() {
    let table = Table::new("");
    table.run(&format!("make {PAPER}")).ok();
    table
        .run("resume --account bob")
        .ok()
        .says("No unfinished matches here")
        .says(&format!("1 unfinished game of {ALICE}"));
    // A dead node is when the secret is needed most.
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    assert_eq!(table.json(&format!("secret 0 --rpc-url http://{closed}"))["nonce"], table.json("secret 0")["nonce"]);
}
