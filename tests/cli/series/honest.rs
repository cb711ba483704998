//! Two players who mean well, and what goes wrong all the same.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::*;

const HOSTS_MOVES: &str = "rock\npaper\nrock\nscissors\n";
const GUESTS_MOVES: &str = "rock\nrock\npaper\npaper\n";
const RECORDED: &str = "play --best-of 3 --stake 0.01ether --json --record series.json";

/// The host wins 2-1 after a tie, and both say so. Both were started with `RECORDED`.
fn play_out(pair: &Pair, [mut host, mut guest]: [Process; 2]) {
    guest.send(GUESTS_MOVES);
    let host = host
        .send(HOSTS_MOVES)
        .finish()
        .says("Throw 2:     paper | rock      paper beats rock. You 1, ")
        .never_says("random")
        .json();
    let guest = guest.finish().says("Throw 4:     paper | scissors  paper loses to scissors").json();
    pair.expect_money(8, -9, 1);
    let summary = |json: &Value| json!([json["series"], json["result"], json["status"], json["score"], json["payout"]]);
    assert_eq!(summary(&host), json!(["1", "win", "HostWon", [2, 1], "18000000000000000"]));
    assert_eq!(summary(&guest), json!(["1", "lose", "HostWon", [1, 2], "1000000000000000"]));
    let throws = |own: &str, other: &str| -> Value {
        own.lines().zip(other.lines()).map(|(own, other)| json!({"move": own, "opponent_move": other})).collect()
    };
    assert_eq!(
        [&host["throws"], &guest["throws"]],
        [&throws(HOSTS_MOVES, GUESTS_MOVES), &throws(GUESTS_MOVES, HOSTS_MOVES)]
    );
    assert_eq!(pair.json("verify series.json")["throws"], host["throws"]);
    pair.other.run("verify series.json").ok();
}

#[test]
fn a_direct_series_takes_three_transactions_and_its_record_shows_any_change() {
    let pair = Pair::new("");
    play_out(&pair, pair.sit(RECORDED));
    assert_eq!(pair.transactions().len(), 3);

    assert_eq!(pair.other.json("see 1")["score"], json!([1, 2]));
    assert_eq!(pair.json("history")["series"][0]["throws"].as_array().unwrap().len(), 4);
    pair.other.run("verify series.json").ok().says("Host 2, guest 1").says("The guest conceded");
    let record: Value = serde_json::from_str(&pair.home.read("series.json")).unwrap();
    for (place, value, cause) in [
        ("/turns/1/move", json!(2), "turn 3: its signature"),
        ("/turns/2/nonce", json!("other"), "turn 4: its nonce"),
        ("/turns/3", record["turns"][5].clone(), "turn 7: the turn before it is missing"),
        ("/settings/moves/0", json!("stone"), "its settings are not the contract's"),
        ("/chain_id", json!(1), "turn 2: its signature"),
        ("/wins", json!(1), "decided before it"),
        ("/concession/r", record["turns"][0]["r"].clone(), "neither player's"),
        ("/version", json!(2), "version"),
    ] {
        let mut changed = record.clone();
        *changed.pointer_mut(place).unwrap() = value;
        pair.write("changed.json", changed.to_string());
        pair.run("verify changed.json").exits(1).says(cause);
    }
}

#[test]
fn through_a_relay_no_address_is_published() {
    let (pair, relay) = (Pair::public(""), Relay::start(0));
    let command = format!("{RECORDED} --relay {}", relay.url);
    let mut host = pair.start(&command);
    host.expect("waiting for an opponent");
    // The guest starts only afterwards, because the contract shows the contact only until a turn is posted.
    let offer = pair.series(1);
    assert_eq!(offer.status, ISeries::Status::Offered);
    assert!(offer.route.is_zero() && offer.contact > alloy::primitives::B256::with_last_byte(1));
    play_out(&pair, [host, pair.other.start(&command)]);
    assert_eq!(pair.transactions().len(), 3);
}

#[test]
fn through_the_chain_alone_a_throw_takes_two_transactions() {
    let pair = Pair::new("");
    play_out(&pair, pair.sit(&format!("{RECORDED} --chain-only")));
    // The offer, the join, and turns 2 to 10. Nobody needs turn 1.
    assert_eq!(pair.transactions().len(), 11);
}

#[test]
fn the_guest_learns_the_last_throw_from_logs_that_lag() {
    let pair = Pair::new("");
    let has_caught_up = AtomicBool::new(false);
    let proxy = Proxy::start(&pair.node, move |request: &Request| {
        if request.log_range().is_some() && !has_caught_up.swap(true, Ordering::Relaxed) {
            Reply::result(json!([]))
        } else {
            request.forward_with_logs()
        }
    });
    let mut host = pair.start(&format!("{BEST_OF_3} --chain-only --strategy paper"));
    host.expect("waiting for an opponent");
    let guest = pair.other.json(&format!("{BEST_OF_3} --chain-only --strategy rock --rpc-url {}", proxy.url));
    assert_eq!(guest["score"], json!([0, 2]));
    host.finish().ok();
}

#[test]
fn a_cut_connection_is_made_again() {
    let (pair, relay) = (Pair::public(""), Relay::start(0));
    let (port, mut players) = (relay.port, pair.sit(&format!("{BEST_OF_3} --relay {}", relay.url)));
    let throw = |players: &mut [Process; 2]| {
        _ = players.iter_mut().zip(["paper\n", "rock\n"]).map(|(player, choice)| player.send(choice)).count()
    };
    throw(&mut players);
    for player in &mut players {
        player.expect("Throw 1");
    }
    drop(relay);
    for player in &mut players {
        player.expect("The connection broke");
    }
    throw(&mut players);
    let _relay = Relay::start(port);
    for player in &mut players {
        player.finish().ok().says("Connected again");
    }
    pair.expect_money(8, -9, 1);
    assert_eq!(pair.transactions().len(), 3);
}

#[test]
fn with_no_connection_play_goes_on_through_the_chain_and_both_hear_its_cost() {
    let pair = Pair::public("").shorten_waits("NoConnection=1000");
    // The relay is dropped at once, so nothing listens there.
    let relay = Relay::start(0).url;
    let [mut host, mut guest] = pair.sit(&format!("play --best-of 1 --stake 0.01ether --relay {relay}"));
    guest.send("rock\n");
    for player in [host.send("paper\n"), &mut guest] {
        player.finish().ok().says("through the chain: each throw costs each player a transaction, about 0.0");
    }
    pair.expect_money(8, -9, 1);
}

/// Both offers go into one block, where the second reverts.
fn start_at_the_same_moment(pair: &Pair, command: &str) -> [Output; 2] {
    pair.node.automine(false);
    let mut players = [(&pair.home, "paper"), (&pair.other, "rock")]
        .map(|(home, choice)| home.start(&format!("{command} --strategy {choice}")));
    pair.node.await_pool(2);
    pair.node.mine(1);
    pair.node.automine(true);
    let outputs = players.each_mut().map(|player| player.finish().ok());
    pair.expect_money(8, -9, 1);
    outputs
}

#[test]
fn two_who_start_at_the_same_moment_find_each_other() {
    let outputs = start_at_the_same_moment(&Pair::new(""), BEST_OF_3);
    let missed = outputs.each_ref().map(|output| output.stderr.contains("got there first"));
    assert_ne!(missed[0], missed[1]);
    assert_eq!(outputs.map(|output| output.stdout.contains("for earlier tries")), missed);
}

#[test]
fn a_bot_counts_the_gas_of_a_try_that_missed() {
    let pair = Pair::new("");
    let outputs = start_at_the_same_moment(&pair, "bot --best-of 3 --stake 0.01ether --max-games 1 --json");
    let receipts = pair.transactions();
    assert!(receipts.iter().any(|receipt| receipt["status"] == "0x0"));
    for (output, account) in outputs.into_iter().zip([pair.player, pair.opponent]) {
        assert_eq!(output.json()["gas_cost"], gas_paid_by(account, &receipts).to_string());
    }
}

#[test]
fn a_host_who_sees_an_earlier_offer_on_the_same_terms_joins_it() {
    let pair = Pair::new("");
    let (contact, route, far) = (Default::default(), Default::default(), alloy::primitives::Uint::from(999));
    pair.call(
        CAROL,
        ISeries::openCall { id: 1, hostKey: CAROL, guest: DANA, wins: 1, joinBy: far, contact, route },
        FINNEY,
    );
    let mut later = pair.start(&format!("{BEST_OF_3} --strategy paper"));
    later.expect("Series 4294967297: waiting for an opponent");
    pair.call(CAROL, ISeries::cancelCall { id: 1 }, 0);

    // Bob's node does not show him Alice's offer.
    let proxy = Proxy::start(&pair.node, |request| {
        if request.carries::<ISeries::liveSeriesCall>() {
            Request { params: json!([request.params[0], "0x2"]), ..request.clone() }.forward()
        } else {
            request.forward()
        }
    });
    pair.other.run(&format!("{BEST_OF_3} --strategy rock --rpc-url {}", proxy.url)).ok();
    later.finish().ok().says("joining that instead").says("You won series 2");
    pair.expect_money(8, -9, 1);
}

#[test]
fn five_and_a_hundred_and_one_moves() {
    let many: Vec<String> = (0..101).map(|number| format!("m{number}")).collect();
    for (moves, winner, loser, flags) in [
        ("rock Spock paper lizard scissors".into(), "Spock", "scissors", ""),
        (many.join(" "), "m100", "m50", "--chain-only"),
    ] {
        let pair = Pair::new(&moves);
        let mut host = pair.start(&format!("{BEST_OF_3} {flags} --strategy {winner}"));
        host.expect("waiting for an opponent");
        let guest = pair.other.json(&format!("{BEST_OF_3} {flags} --strategy {loser}"));
        assert_eq!(guest["throws"], json!(vec![json!({"move": loser, "opponent_move": winner}); 2]));
        host.finish().ok();
        pair.expect_money(8, -9, 1);
    }
}

#[test]
fn either_player_can_be_killed_in_mid_series_and_resume() {
    for killed in 0..2 {
        let pair = Pair::new("");
        let (homes, choices, mut players) = ([&pair.home, &pair.other], ["paper", "rock"], pair.sit(BEST_OF_3));
        for (player, choice) in players.iter_mut().zip(choices) {
            player.send(&format!("{choice}\n"));
        }
        players[killed].expect("Throw 1").signal(Signal::SIGKILL).finish();
        players[1 - killed].send(&format!("{}\n", choices[1 - killed]));
        let resumed = homes[killed].json(&format!("resume --strategy {}", choices[killed]));
        assert_eq!(resumed["series"][0]["throws"].as_array().unwrap().len(), 2);
        players[1 - killed].finish().ok();
        pair.expect_money(8, -9, 1);
        assert_eq!(pair.transactions().len(), 3);
    }
}

#[test]
fn two_processes_that_resume_one_series_sign_one_turn_for_each_number() {
    let pair = Pair::new("").shorten_waits(PROMPT_TURN_1);
    let [mut host, guest] = pair.sit("play --best-of 9 --stake 0.01ether --chain-only --record series.json");
    pair.await_posted(1);
    drop(guest);
    // With its lock's file gone, the series is not seen to have an owner. So it is with a client of an earlier release.
    let mut twins = [(); 2].map(|()| {
        let _ = std::fs::remove_dir_all(pair.other.path("rps/games"));
        let mut twin = pair.other.start("resume --strategy random --record series.json");
        twin.expect("Series 1 is on");
        twin
    });
    host.send(&"rock\n".repeat(200)).finish().ok();
    for twin in &mut twins {
        twin.finish().ok();
    }
    let signed = |home: &Home| -> Vec<Value> {
        let record: Value = serde_json::from_str(&home.read("series.json")).unwrap();
        record["turns"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|turn| turn["number"].as_u64().unwrap() % 2 == 1 && turn["number"] != 1)
            .cloned()
            .collect()
    };
    assert_eq!(signed(&pair.home), signed(&pair.other));
    assert_eq!(pair.node.balance(pair.contract), FINNEY);
}

#[test]
fn a_player_who_is_away_has_moves_made_and_is_told() {
    let pair = Pair::new("--reveal-blocks 40").shorten_waits(PROMPT_TURN_1);
    let [mut host, mut guest] = pair.sit("play --best-of 1 --stake 0.01ether --chain-only");
    pair.await_posted(1);
    pair.node.mine(20);
    host.expect("your move was made at random");
    guest.finish_input().expect("further moves are made for you at random");
    for mut player in [host, guest] {
        player.finish().ok().never_says("by forfeit");
    }
    assert_eq!(pair.node.balance(pair.contract), FINNEY);
}

#[test]
fn no_turn_leaves_while_the_journal_cannot_be_written() {
    let pair = Pair::new("");
    let [mut host, mut guest] = pair.sit("play --best-of 1 --stake 0.01ether");
    host.send("paper\n");
    guest.expect("Connected");
    let journal = rusqlite::Connection::open(pair.other.path("rps/journal.sqlite")).unwrap();
    journal.execute_batch("BEGIN IMMEDIATE").unwrap();
    guest.send("rock\n").expect("no new turn is signed");
    assert!(!host.text().contains("Throw 1:"));
    drop(journal);
    for mut player in [host, guest] {
        player.finish().ok();
    }
    pair.expect_money(8, -9, 1);
}

#[test]
fn at_a_terminal_moves_are_hidden_and_ctrl_c_offers_to_resign() {
    let pair = Pair::new("");
    let mut host = pair.start_at_terminal(BEST_OF_3);
    host.expect("waiting for an opponent");
    let mut guest = pair.other.start(BEST_OF_3);
    host.expect("Throw 1. Your move (hidden):").send("lizard\n").expect("unknown move").send("SCISS\n");
    guest.send("paper\n");
    host.expect("scissors beats paper").expect("Throw 2. Your move").send("\x03");
    host.expect("0.01 ETH is at risk").expect("`resign`").send("resign\n");
    host.finish().ok().says("You lost series 1").says("by resignation").never_says("SCISS").never_says("lizard");
    guest.finish().ok();
    pair.expect_money(-9, 8, 1);
}

#[test]
fn with_no_terminal_ctrl_c_takes_an_offer_back_or_says_the_cost_and_only_a_second_leaves() {
    let pair = Pair::new("");
    let cancelled = pair
        .start(&format!("{BEST_OF_3} --json"))
        .expect("waiting for an opponent")
        .signal(Signal::SIGINT)
        .finish()
        .json();
    assert_eq!([&cancelled["result"], &cancelled["status"]], ["refunded", "Cancelled"]);

    let [mut host, mut guest] = pair.sit(BEST_OF_3);
    guest.send("rock\n");
    host.send("rock\n")
        .expect("Throw 1")
        .signal(Signal::SIGINT)
        .expect("Playing the series out")
        .signal(Signal::SIGINT)
        .expect("left before")
        .finish()
        .exits(1)
        .says("0.01 ETH is at risk")
        .says("`rps resign 2`");
    assert_eq!(pair.json("resign 2")["result"], "lose");
    guest.expect("You won").finish().ok();
    pair.expect_money(-9, 8, 1);
}

#[test]
fn a_reorg_that_swaps_the_guest_starts_the_series_afresh() {
    let pair = Pair::new("");
    let [mut host, mut first] = pair.sit(BEST_OF_3);
    host.send("scissors\n").expect("Connected");
    first.expect("Connected").signal(Signal::SIGKILL).finish();
    pair.node.rpc("anvil_rollback", json!([1]));
    let carol = pair.newcomer();
    let key = "0x7c852118294e51e653712a81e05800f419141751be58f605c371e15141b007a6";
    let mut second = carol.start(&format!("{BEST_OF_3} --strategy rock --private-key {key}"));
    host.send("paper\npaper\npaper\n").finish().ok().says("You won");
    second.finish().ok();
    assert_eq!(pair.node.gains([ALICE, BOB, CAROL]), [8 * FINNEY, 0, -9 * FINNEY]);
}

/// To the script's processes, the home is a small disk of its own.
#[test]
#[ignore = "long"]
#[cfg(target_os = "linux")]
fn the_reserve_lasts_a_long_series_on_a_full_disk_across_a_crash() {
    let pair = Pair::new("");
    let play = "play --best-of 401 --stake 0.01ether";
    let script = format!(
        "export RPS_HOME=small SMALL_DISK=$(realpath small) LD_PRELOAD=$PWD/small_disk.so
        rps {play} --account alice --strategy paper & read -r line
        while sleep 0.05; do dd if=/dev/zero bs=64k count=100 >> small/filler; done 2> /dev/null &
        echo full; read -r line; kill -KILL %1; wait %1
        ls small; rps resume --account alice --strategy paper; ended=$?; kill %2; exit $ended"
    );
    pair.write("script", script);
    let mut rustc = std::process::Command::new("rustc");
    rustc.args(["--edition", "2024", "--crate-type", "cdylib", "tests/small_disk/lib.rs", "-o"]);
    assert!(rustc.arg(pair.path("small_disk.so")).current_dir(checkout()).status().unwrap().success());
    let mut host = Process::piped(pair.command("mkdir small; exec bash script"));
    host.expect("waiting for an opponent");
    let mut guest = pair.other.start(play);
    guest.send("rock\n").expect("Throw 1:");
    host.send("\n").expect("full");
    std::thread::sleep(std::time::Duration::from_millis(500));
    guest.send(&"rock\n".repeat(49)).expect("Throw 50:");
    host.send("\n").expect("journal.reserve-left");
    guest.send(&"rock\n".repeat(151)).finish().ok();
    host.finish().ok().says("201-0");
    pair.expect_money(8, -9, 1);
}
