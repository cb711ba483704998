//! Ctrl-C, `kill` and a closed terminal.

use std::sync::{Arc, Mutex};

use crate::support::*;

pub fn ctrl_c_before_the_stake_is_signed_stakes_nothing(game: Game) {
    let mut pair = Pair::new("");
    let gate = Arc::new(Mutex::new(()));
    let shared = gate.clone();
    let closed = gate.lock().unwrap();
    let proxy = pair.table.behind(move |request: &Request| {
        drop(shared.lock());
        request.forward()
    });
    let mut play = pair.start(&format!("{} -v", game.play("paper")));
    eventually(|| "a request".into(), || !proxy.requests().is_empty());
    play.interrupt();
    drop(closed);
    play.finish().exits(1).says("before anything was staked");
    pair.run("resume").ok().says("No unfinished");
    assert_eq!(pair.node.block(), 2);
}

pub fn ctrl_c_sees_a_pending_stake_mined_and_cancels_it(game: Game) {
    let mut pair = Pair::new("");
    let _proxy = pair.table.behind(never_stalling);
    pair.node.automine(false);
    let mut play = pair.start(&format!("{} -v --json", game.play("paper")));
    pair.node.await_pool(1);
    play.interrupt();
    pair.node.automine(true);
    pair.node.mine(1);
    assert_eq!(play.finish().json()["result"], "refunded");
    pair.expect_nothing_staked();
}

pub fn any_signal_takes_back_an_unpaired_offer(game: Game) {
    let pair = Pair::new("");
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        let mut play = pair.start(&format!("{} --json", game.play("paper")));
        assert_eq!(play.expect("waiting for an opponent").signal(signal).finish().json()["result"], "refunded");
    }
    pair.expect_nothing_staked();
}

pub fn a_signal_that_was_ignored_at_the_start_stays_ignored(game: Game) {
    let pair = Pair::new("");
    let mut play = Process::piped(pair.command(&format!("trap '' HUP INT; exec rps {} -v", game.play("paper"))));
    play.expect("waiting for an opponent").signal(Signal::SIGHUP).signal(Signal::SIGINT);
    pair.against_rock(game, || play.finish().ok().never_says("asked to stop"));
    pair.expect_wins_in(game, 1);
}
