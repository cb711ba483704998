//! What a release saved, and the contract that it deployed, work in every later one.

use serde_json::json;

use crate::support::*;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(checkout().join("tests/fixtures/v1").join(name)).unwrap()
}

fn home_of_version_1() -> Home {
    let home = Home::new();
    for name in ["journal.sqlite", "settings.json", "keystores/alice-1"].into_iter() {
        home.write(&format!("rps/{name}"), fixture(name));
    }
    home
}

fn home_in_mid_game() -> Home {
    let home = Home::new();
    home.sh(&format!("cp -R '{}' rps", checkout().join("tests/fixtures/v3").display())).ok();
    home
}

/// Alice had won one match, and had an offer of paper open.
#[test]
fn a_version_1_home_plays_on_at_a_version_1_contract() {
    let mut table = Table::new("--fee-bps 1");
    let data = String::from_utf8(fixture("deployment.hex")).unwrap();
    table.node.rpc("eth_sendTransactionSync", json!([{"from": DEPLOYER, "to": CREATE2_DEPLOYER, "data": data.trim()}]));
    table.home = home_of_version_1();
    table.write("password", "version 1");
    table.home.variables = vec![("ETH_RPC_URL", table.node.url.clone()), ("ETH_PASSWORD", "password".into())];

    let info = table.json("info");
    assert_eq!([&info["network"], &info["released"]], [&json!("local"), &json!(true)]);
    table.contract = info["address"].as_str().unwrap().parse().unwrap();
    let hash = alloy::primitives::keccak256("\x01the secret of an unfinished match");
    table.send(ALICE, Rps::makeAmoveCall { hash }, 10 * FINNEY);
    table.against_bob(|| table.run("resume").ok().says("paper beats rock"));
    table.expect_one_win();

    let first = &table.json("history")["matches"][0];
    assert_eq!(
        [&first["move"], &first["opponent_move"], &first["opponent"], &first["net"]],
        ["scissors", "paper", &BOB.to_string(), "8000000000000000"]
    );
    assert!(first["gas"].as_u64().unwrap() > 100_000);
}

/// Alice had won one series, and had an offer open for another.
#[test]
fn a_home_of_the_second_release_plays_on_at_its_series_contract() {
    let saved = |name: &str| std::fs::read(checkout().join("tests/fixtures/v2").join(name)).unwrap();
    // The chain that the home was made on has this genesis block.
    let ((_anvil, node), mut home) = (start_anvil("--timestamp 1800000000"), Home::new());
    for code in [fixture("deployment.hex"), saved("series-deployment.hex")] {
        let data = String::from_utf8(code).unwrap();
        node.rpc("eth_sendTransactionSync", json!([{"from": DEPLOYER, "to": CREATE2_DEPLOYER, "data": data.trim()}]));
    }
    for name in ["journal.sqlite", "settings.json", "node/owner.json", "series.json"] {
        home.write(&format!("rps/{name}"), saved(name));
    }
    home.variables = vec![("ETH_RPC_URL", node.url.clone())];
    home.run("verify rps/series.json").ok().says("Host 2, guest 0");
    home.run("balance carol").ok().says(&CAROL.to_string());

    let mut alice = home.start("resume --strategy paper");
    alice.expect("Series 1: waiting for an opponent");
    home.run("join 1 --account bob --strategy rock").ok();
    alice.finish().ok().says("2 won, 0 lost");
    assert_eq!(node.gains([ALICE, BOB]), [8 * FINNEY, -9 * FINNEY]);
    assert_eq!(home.json("history")["series"][1]["throws"][2], json!({"move": "scissors", "opponent_move": "paper"}));

    let mut room = home.start("node --host 127.0.0.1 --port 0");
    room.expect("Ctrl-C");
    assert_eq!(home.json("owner who --network room")["owner"], "0x76c407442866edA8a3612Ab4B76ce5c74f8A78aa");
    room.signal(Signal::SIGINT).finish().ok();
}

/// The players were killed in mid-game, and `rps node` then saved its chain. scripts/save-live-home says how they stood.
#[test]
fn a_home_that_was_saved_in_mid_game_is_played_to_the_end() {
    let home = home_in_mid_game();
    let (_process, node) = start_node(&home, "");

    // Alice had committed to paper for the second throw. Scissors, her strategy now, would lose to Bob's rock.
    let mut bob = home.start("resume --account bob --strategy rock");
    let resumed = home.json("resume --account alice --strategy scissors");
    bob.finish().ok();

    let paper_beats_rock = json!({"move": "paper", "opponent_move": "rock"});
    assert_eq!(resumed["series"][0]["throws"], json!([paper_beats_rock, paper_beats_rock]));
    assert_eq!(resumed["series"][0]["payout"], (72 * FINNEY).to_string());
    assert_eq!(resumed["matches"][0]["payout"], (36 * FINNEY).to_string());
    // The three games had stakes of 10, 20 and 40 finneys.
    assert_eq!(node.gains([ALICE, BOB]), [56 * FINNEY, -63 * FINNEY]);
}

#[test]
fn a_saved_cache_of_events_is_used_and_not_read_again() {
    let home = home_in_mid_game();
    let (_process, node) = start_node(&home, "");
    // This node has forgotten every event, so the games can come only from the cache.
    let proxy =
        Proxy::start(
            &node,
            |request: &Request| {
                if request.log_range().is_some() { Reply::result(json!([])) } else { request.forward() }
            },
        );
    let contract = home.json("info")["address"].clone();
    let history = home.json(&format!("history --all --rpc-url {} --contract {contract}", proxy.url));
    assert_eq!(history["matches"].as_array().unwrap().len(), 2);
    assert_eq!(history["series"][0]["status"], "Playing");
}

fn friends_home(name: &str) -> Home {
    let home = Home::new();
    home.sh(&format!("cp -R '{}' rps", checkout().join("tests/fixtures/v4").join(name).display())).ok();
    home
}

/// scripts/save-friends-homes says how the two stood.
#[test]
fn two_friends_homes_keep_their_room_their_names_and_their_live_series() {
    let (mut ann, mut ben) = (friends_home("ann"), friends_home("ben"));
    let (_room, node) = start_node(&ann, "--host 127.0.0.1");
    ben.flags = format!("--rpc-url {} --contract {}", node.url, ann.json("info")["address"]);

    // Ann had committed to paper for the second throw. Scissors, her strategy now, would lose to Ben's rock.
    let mut bens = ben.start("resume --strategy rock");
    assert_eq!(ann.json("resume --strategy scissors")["series"][0]["payout"], (72 * FINNEY).to_string());
    bens.finish().ok();
    ann.run("top --all").ok().says("Ben");

    (ann.flags, ben.flags) = Default::default();
    let mut host = ann.start("invite --direct --name Ann --strategy paper --record game.json");
    ben.run(&format!("join {} --strategy rock", host.ticket())).ok().never_says("warning");
    host.finish().ok().says("You beat Ben").never_says("warning");
    let saved = checkout().join("tests/fixtures/v4/records/series.json");
    assert_eq!(ann.json("verify game.json")["keys"], ann.json(&format!("verify '{}'", saved.display()))["keys"]);
}

#[test]
fn a_record_of_each_kind_still_holds() {
    for (name, verdict) in [
        ("series", "Ann beat Ben at the best of 3"),
        ("cards", "Ben beat Ann at Wall to wall"),
        ("knock-out", "Ann is the champion"),
        ("staked-series", "Host 2, guest 0"),
        ("solo-cards", "49 attacks follow from the seed"),
    ] {
        let path = checkout().join(format!("tests/fixtures/v4/records/{name}.json"));
        Home::new().run(&format!("verify '{}'", path.display())).ok().says(verdict);
    }
}

/// A contract's address follows from its creation code, so one changed byte would move every table to a new address.
#[test]
fn both_contracts_are_deployed_with_the_released_bytecode() {
    let table = Table::new("");
    let receipts = table.node.receipts();
    assert_eq!(receipts.len(), 2);
    for (receipt, name) in receipts.iter().zip(["v1/deployment.hex", "v2/series-deployment.hex"]) {
        let released = std::fs::read_to_string(checkout().join("tests/fixtures").join(name)).unwrap();
        let sent = table.node.rpc("eth_getTransactionByHash", json!([receipt["transactionHash"]]));
        assert!(sent["input"] == released.trim(), "the deployment differs from {name}");
    }
}

/// A program that was written against the first release. It is compiled with the tests, and run here.
mod first_example {
    include!("../fixtures/v1/example.rs");

    #[test]
    fn still_plays() {
        main().unwrap();
    }
}

#[test]
fn a_version_1_journal_is_migrated_with_every_row() {
    let (home, journal) = (home_of_version_1(), "rps/journal.sqlite");
    let database = rusqlite::Connection::open(home.path(journal)).unwrap();
    let column = |query: &str| -> Vec<String> {
        database.prepare(query).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    };
    let rows = "SELECT concat_ws(' ', commitment, move, nonce, seat, result) FROM matches
                UNION ALL SELECT concat_ws(' ', hash, hex(signed), gas_used) FROM transactions";
    let (before, owners) = (column(rows), column("SELECT 'match:' || match_id FROM transactions WHERE match_id"));
    assert!(before.len() > 4);

    rps::Journal::open(&home.path(journal)).unwrap();
    assert_eq!((column(rows), column("SELECT owner FROM transactions WHERE owner NOT NULL")), (before, owners));
    assert_eq!(column("SELECT owner FROM stakes"), ["match:3"]);
}

#[test]
fn version_1_settings_are_migrated_when_one_of_them_changes() {
    let home = home_of_version_1();
    let mut expected: serde_json::Value = serde_json::from_slice(&fixture("settings.json")).unwrap();
    home.run("network list").ok();
    assert_eq!(home.read("rps/settings.json").as_bytes(), fixture("settings.json"));

    home.run("network use local --backup-url localhost:1").ok();
    (expected["version"], expected["networks"]["local"]["backup_urls"]) = (json!(2), json!(["http://localhost:1/"]));
    (expected["contacts"], expected["networks"]["local"]["contracts"]) =
        (json!({}), json!([expected["networks"]["local"]["contract"]]));
    assert_eq!(serde_json::from_str::<serde_json::Value>(&home.read("rps/settings.json")).unwrap(), expected);
}

#[test]
fn a_version_1_card_game_replays_even_as_an_editor_saved_it() {
    let home = Home::new();
    let record = String::from_utf8(fixture("game.json")).unwrap();
    for text in [record.clone(), format!("\u{feff}{}", record.replace('\n', "\r\n"))] {
        home.write("game.json", text);
        home.run("verify game.json").ok();
    }
}

#[test]
fn settings_may_have_a_bom_and_crlf() {
    let home = home_of_version_1();
    home.write("rps/settings.json", format!("\u{feff}{}", home.read("rps/settings.json").replace('\n', "\r\n")));
    home.run("network list").ok().says("* local");
}

#[test]
fn newer_or_damaged_files_are_refused_and_left_unchanged() {
    let home = home_of_version_1();
    let sound = home.read("rps/settings.json");
    let with_version = |version| sound.replace("\"version\": 1", &format!("\"version\": {version}"));
    for (text, cause) in
        [(with_version("3"), "upgrade"), (with_version("1.0"), "damaged"), (sound[..40].into(), "damaged")]
    {
        home.write("rps/settings.json", &text);
        home.run("network use practice").exits(1).says(cause);
        home.run("demo").ok();
        assert_eq!(home.read("rps/settings.json"), text);
    }

    let (table, mut newer) = (Table::new(""), fixture("journal.sqlite"));
    // SQLite keeps the user's version in bytes 60 to 63.
    newer[63] = 99;
    table.write("rps/journal.sqlite", &newer);
    table.run("resume").exits(1).says("upgrade");
    assert!(std::fs::read(table.path("rps/journal.sqlite")).unwrap() == newer);
}
