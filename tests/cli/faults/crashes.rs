//! Killed, and started again.

use crate::support::*;

pub fn a_killed_host_resumes_against_a_real_opponent(game: Game) {
    let pair = Pair::new("");
    pair.offer_and_crash(game);
    let mut opponent = pair.start_opponent(game);
    eventually(|| "the join".into(), || pair.live_games(game) == [[ALICE, BOB]]);
    assert_eq!(pair.json(RESUME)[game.list()][0]["result"], "win");
    opponent.finish().ok();
    pair.expect_wins_in(game, 1);
}

/// When to kill the player, and in which role.
#[derive(Clone, Copy)]
struct Kills {
    flavour: Flavour,
    /// The request reaches the node first.
    after_forwarding: bool,
    player_joins: bool,
    /// Each run gets this many requests further than the one before.
    step: usize,
}

/// Kills a `play` at its first request, the next at a later one, and so on until one gets through.
fn kill_until_one_gets_through(game: Game, kills: Kills) {
    let mut pair = Pair::new("--offer-blocks 5000").shorten_waits("Peer=1000,ReadsToAgree=500");
    pair.table.flavour = kills.flavour;
    let victim = Victim::default();
    let _proxy = pair.table.behind(killing(victim.clone(), kills.after_forwarding));

    let mut hosts = Vec::new();
    let mut wins = 0;
    let mut passes = 0;
    pair.against_rock(game, || {
        loop {
            if kills.player_joins && pair.live_games(game).is_empty() {
                hosts.extend(pair.opponent_offers(game));
            }
            let mut play = {
                let mut victim = victim.lock().unwrap();
                let play = pair.start(&game.play("paper"));
                *victim = Some((play.id(), passes));
                play
            };
            let was_killed = play.finish().code.is_none();
            *victim.lock().unwrap() = None;
            pair.run(RESUME).ok();

            let stakes = pair.stakes_made();
            assert!(stakes == wins || stakes == wins + 1, "staked twice after request {passes}");
            assert!(!pair.has_live_game(game), "forgot a stake after request {passes}");
            wins = stakes;
            if !was_killed {
                break;
            }
            passes += kills.step;
        }
    });
    assert!(passes > 20 && wins * kills.step > 5, "{passes} requests, {wins} wins");
    pair.expect_wins_in(game, wins as i128);
    let history = pair.json("history --limit 1000");
    assert_eq!(history[game.list()].as_array().unwrap().iter().filter(|entry| entry["result"] == "win").count(), wins);
}

pub fn a_player_is_killed_at_every_few_requests(game: Game) {
    // The long tests kill at every request. A series takes several times as long to resume, so it gets fewer kills here.
    let step = if game == Game::Match { 2 } else { 7 };
    std::thread::scope(|scope| {
        for (flavour, after_forwarding, player_joins) in [
            (Flavour::Plain, false, false),
            (Flavour::Geth, true, false),
            (Flavour::OpStack, false, true),
            (Flavour::Nitro, true, true),
        ] {
            scope.spawn(move || {
                kill_until_one_gets_through(game, Kills { flavour, after_forwarding, player_joins, step })
            });
        }
    });
}

pub fn a_player_is_killed_at_every_request_behind_each_kind_of_node(game: Game) {
    let behind = |flavour| {
        for (after_forwarding, player_joins) in [(false, false), (true, false), (false, true), (true, true)] {
            kill_until_one_gets_through(game, Kills { flavour, after_forwarding, player_joins, step: 1 });
        }
    };
    std::thread::scope(|scope| {
        for flavour in Flavour::OTHERS {
            scope.spawn(move || behind(flavour));
        }
    });
}

pub fn a_bot_too_poor_to_stake_finishes_its_live_game(game: Game) {
    let pair = Pair::new("");
    pair.offer_and_crash(game);
    pair.node.set_balance(ALICE, 5 * FINNEY);
    let mut bot = pair.start(&format!("{} --max-games 1 --json", game.bot("0.01ether")));
    pair.start_opponent(game).finish().ok();
    assert_eq!(bot.finish().json()["net"], (8 * FINNEY).to_string());
}

pub fn a_restarted_bot_counts_the_stake_that_was_paid(game: Game) {
    let pair = Pair::new("");
    pair.offer_and_crash(game);
    // The live game's ten finneys leave no room under this limit for a new stake.
    let mut bot = pair.start(&format!("{} --max-games 1 --max-loss 10finney --json", game.bot("1finney")));
    pair.start_opponent(game).finish().ok();
    assert_eq!(bot.finish().json()["net"], (8 * FINNEY).to_string());
    pair.expect_wins_in(game, 1);
}
