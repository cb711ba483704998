//! A match or a transfer that is interrupted, or has a damaged journal. `faults` has what holds for every game.

use std::os::unix::fs::PermissionsExt;

use crate::support::*;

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
            table.run(command).exits(1).says("is damaged").says("the secret");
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
