//! Chains that change their mind.

use serde_json::json;

use crate::support::*;

pub fn a_game_that_a_deep_reorg_reopens_is_found_by_every_command(game: Game) {
    let pair = Pair::new("");
    // Either way, the last block has the player's own transaction that ended the game.
    if game == Game::Match {
        pair.pair(1);
        pair.run("resume").ok();
    } else {
        pair.against_rock(game, || pair.run(&game.play("paper")).ok());
    }
    // The shell is the command with no name.
    for command in ["resume".into(), String::new(), format!("{} --max-games 1", game.bot("0.01ether"))] {
        pair.node.rpc("anvil_rollback", json!([1]));
        assert!(pair.has_live_game(game));
        pair.run(&command).ok();
        assert!(!pair.has_live_game(game), "`{command}` missed it");
        pair.expect_wins_in(game, 1);
    }
}

pub fn a_join_that_a_reorg_gave_to_another_is_not_booked(game: Game) {
    let pair = Pair::new("").shorten_waits("Receipt=200,ReadsToAgree=500");
    let mut host = pair.start_opponent(game);
    host.expect("waiting for an opponent").signal(Signal::SIGSTOP);
    let mut guest = pair.start(&format!("{} --confirmations 3", game.play("paper")));
    guest.expect("waiting for 3 confirmations").signal(Signal::SIGKILL).finish();

    pair.node.rpc("anvil_rollback", json!([1]));
    host.signal(Signal::SIGCONT);
    pair.newcomer().run(&format!("{} --account deployer", game.play("scissors"))).ok();
    host.finish().ok();
    // By now the player's stake has expired, and so is not sent again.
    pair.node.mine(100);
    pair.run(RESUME).ok().never_says("You lost").never_says("You won");
    assert_eq!(pair.node.gains([ALICE]), [0]);
}
