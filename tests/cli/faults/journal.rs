//! A journal that is unwritable, locked, out of date or lost.

use crate::support::*;

pub fn nothing_is_staked_if_the_journal_cannot_be_written(game: Game) {
    let mut pair = Pair::new("");
    let proxy = pair.table.behind(Request::forward);
    let play = game.play("paper");
    // No file may grow, as on a full disk.
    pair.sh(&format!("trap '' XFSZ; ulimit -f 0; exec rps {play}")).exits(1).says("cannot write the journal");
    pair.write("file", "");
    pair.sh(&format!("RPS_HOME=file/rps rps {play} --account alice")).exits(1).says("cannot write the journal");
    let carries_a_stake =
        |request: &Request| request.carries::<Rps::makeAmoveWithCall>() || request.carries::<ISeries::openCall>();
    assert!(!proxy.requests().iter().any(carries_a_stake));
    pair.expect_nothing_staked();
}

pub fn an_offer_is_cancelled_while_the_journal_is_locked(game: Game) {
    let pair = Pair::new("").shorten_waits("JournalWrite=500");
    pair.offer_and_crash(game);
    let journal = rusqlite::Connection::open(pair.path("rps/journal.sqlite")).unwrap();
    journal.execute_batch("BEGIN IMMEDIATE").unwrap();
    pair.run(&format!("cancel {}", game.first_id())).ok().says("sending from memory");
    pair.expect_nothing_staked();
}

pub fn a_game_that_ended_unwatched_keeps_no_gas_back(game: Game) {
    let pair = Pair::new("");
    pair.offer_and_crash(game);
    let nearly_all = || format!("wallet transfer bob {}wei", pair.node.balance(ALICE) - FINNEY / 5);
    pair.run(&nearly_all()).exits(1).says("not enough funds");
    pair.newcomer().run(&format!("cancel {}", game.first_id())).ok();
    pair.run(&nearly_all()).ok();
}

pub fn a_live_game_that_the_journal_lacks_is_named(game: Game) {
    let pair = Pair::new("");
    pair.offer_and_crash(game);
    let warning = "is yours, but this journal lacks";
    pair.newcomer().run("resume").ok().says(warning);
    pair.newcomer().run("").ok().says(warning);
    let home = pair.newcomer();
    home.start(&game.bot("1finney")).expect(warning).signal(Signal::SIGINT).finish().ok();
}
