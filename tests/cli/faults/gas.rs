//! What gas a game can be made to cost.

use crate::support::*;

pub fn a_player_who_has_forfeited_pays_for_no_claim(game: Game) {
    let pair = Pair::new("--reveal-blocks 30");
    let mut opponent = if game == Game::Match {
        pair.offer_and_crash(game);
        let mut opponent = pair.start_opponent(game);
        opponent.expect("waiting for your opponent");
        opponent
    } else {
        let [mut host, mut guest] = pair.sit(&format!("{BEST_OF_3} --chain-only"));
        host.send("rock\n");
        pair.await_posted(2);
        host.signal(Signal::SIGKILL).finish();
        guest.send("rock\n");
        pair.await_posted(3);
        guest
    };
    opponent.signal(Signal::SIGKILL).finish();
    pair.node.mine(31);

    let block = pair.node.block();
    let lost = pair.json("resume")[game.list()][0].take();
    assert_eq!([&lost["result"], &lost["payout"]], ["lose", "0"]);
    pair.run("resume").ok().says("No unfinished");
    assert_eq!(pair.node.block(), block);
    assert_eq!(pair.other.json("resume")[game.list()][0]["payout"], (19 * FINNEY).to_string());
}

pub fn a_bot_starts_no_game_whose_gas_could_pass_its_limit(game: Game) {
    let pair = Pair::new("");
    let bot = game.bot("0.01ether");
    pair.run(&format!("{bot} --max-loss 0.0101ether")).exits(1).says("with its gas, one game could lose 0.01");
    pair.expect_nothing_staked();

    // One loss leaves room for a second stake, but not for its gas as well.
    let mut loser = pair.start(&format!("{bot} --max-loss 0.0196ether --json"));
    loser.expect("waiting for an opponent");
    pair.other.run(&game.play("scissors")).ok();
    assert_eq!(loser.finish().json()["games"], 1);
    assert_eq!(pair.stakes_made(), 1);
}
