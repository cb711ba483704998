//! The chain's events: `history`, `see`, `top --all`, `owner report`, and their cache.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::*;

fn indices(history: &Value) -> Vec<u64> {
    history["matches"].as_array().unwrap().iter().map(|game| game["index"].as_u64().unwrap()).collect()
}

fn cache_of(home: &Home) -> std::path::PathBuf {
    let files = std::fs::read_dir(home.path("rps/cache")).unwrap().map(|file| file.unwrap().path());
    files.into_iter().find(|path| path.extension().is_some_and(|extension| extension == "sqlite")).unwrap()
}

#[test]
fn history_is_whole_on_a_new_machine_and_has_the_keys_of_play() {
    let table = Table::new("");
    let played = table.against_bob(|| table.json(&format!("play {PAPER}")));
    table.tie(1);
    assert_eq!(table.json("history")["matches"], json!([played]));

    let mut elsewhere = table.newcomer().json("history")["matches"][0].clone();
    for key in ["gas", "gas_cost", "transactions"] {
        assert_eq!(std::mem::replace(&mut elsewhere[key], played[key].clone()), Value::Null);
    }
    assert_eq!(elsewhere, played);
    assert_eq!(indices(&table.json(&format!("history --player {CAROL}"))), [2]);

    let (first, receipts) = (table.json("history --all")["matches"][0].clone(), table.node.receipts());
    let hashes: Vec<&Value> = receipts[2..6].iter().map(|receipt| &receipt["transactionHash"]).collect();
    let time = number(&table.node.rpc("eth_getBlockByNumber", json!(["0x6", false]))["timestamp"]);
    let wei = |finneys: i128| (finneys * FINNEY).to_string();
    let expected = json!({
        "index": 0, "players": [ALICE.to_string(), BOB.to_string()], "moves": ["paper", "rock"], "payouts": [wei(18), wei(1)],
        "stake": wei(10), "fee": wei(1), "block": 6, "time": time, "transactions": hashes,
    });
    assert_eq!(first, expected);
    let ranked = table.json("top --all");
    let points: Vec<Value> = ranked["players"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!({"address": row["address"], "name": row["name"], "points": row["points"]}))
        .collect();
    assert_eq!(points[0], table.json("top")["players"][0]);
    assert_eq!(points.iter().map(|row| row["points"].as_u64().unwrap()).collect::<Vec<_>>(), [2, 1, 1]);
}

#[test]
fn see_tells_a_spectator_the_whole_match_with_links() {
    let table = Table::new("");
    table.run("network add local --explorer https://explorer.example").ok();
    table.tie(0);
    let seen = table
        .run("see 1")
        .ok()
        .says("Match 0: bob tied with 0x90F79b on rock")
        .says(&CAROL.to_string())
        .says("0.01 ETH each");
    let seen = [rock_of(BOB), rock_of(CAROL)].iter().fold(seen, |seen, commitment| seen.says(&commitment.to_string()));
    for receipt in &table.node.receipts()[2..] {
        assert!(
            seen.stdout
                .contains(&format!("https://explorer.example/tx/{}", receipt["transactionHash"].as_str().unwrap()))
        );
    }
    let json = table.json("see 1");
    assert_eq!(json!([json["index"], json["result"], json["commitments"][1]]), json!([1, "tie", rock_of(CAROL)]));
}

#[test]
fn every_command_that_sends_gives_its_hash() {
    let table = Table::new("--reveal-blocks 9");
    let commands = [
        format!("make {PAPER}"),
        "cancel 0".into(),
        format!("make {PAPER}"),
        format!("make {ROCK} --account bob"),
        "show 2".into(),
        "claim 2".into(),
        "owner collect".into(),
        "wallet transfer bob 1wei".into(),
    ];
    for command in commands {
        (command == "claim 2").then(|| table.node.mine(10));
        let output = table.run(&command).ok();
        output.says(table.node.receipts().last().unwrap()["transactionHash"].as_str().unwrap());
    }
}

#[test]
fn a_strict_endpoint_is_read_newest_first_to_the_first_game_and_no_block_twice() {
    let mut table = Table::on("--number 5000", "");
    for number in 0..4 {
        table.tie(number);
        table.node.mine(37);
    }
    let served = AtomicUsize::new(0);
    let proxy = table.behind(move |request: &Request| match request.log_range() {
        Some((from, to)) if to - from >= 10 => Reply::error(-32600, "ten blocks at most on this plan"),
        // The first run is cut short.
        Some(_) if served.fetch_add(1, Ordering::Relaxed) == 5 => {
            std::thread::sleep(std::time::Duration::from_secs(3));
            Reply::HangUp
        }
        // As a node that gives no times with its logs.
        Some(_) => match request.forward_with_logs() {
            Reply::Json(mut reply) => {
                for log in reply["result"].as_array_mut().unwrap().iter_mut() {
                    log["blockTimestamp"].take();
                }
                Reply::Json(reply)
            }
            other => other,
        },
        None => request.forward(),
    });
    let ranges = || {
        proxy.requests().iter().filter_map(Request::log_range).filter(|(from, to)| to - from < 10).collect::<Vec<_>>()
    };
    let mut first = table.start("history --all");
    eventually(|| "six queries".into(), || ranges().len() == 6);
    first.signal(Signal::SIGKILL).finish();

    let history = table.json("history --all");
    assert_eq!(indices(&history), [0, 2, 4, 6]);
    assert!(history["matches"][0]["time"].as_u64() > Some(1_700_000_000));
    let (mut read, head) = (ranges(), table.node.block());
    read.remove(5);
    assert!(read[0].1 == head && read.windows(2).all(|pair| pair[1].1 == pair[0].0 - 1), "{read:?}");
    assert!((4994..=5003).contains(&read.last().unwrap().0));

    let before = ranges().len();
    table.tie(4);
    assert_eq!(indices(&table.json("history --all")), [0, 2, 4, 6, 8]);
    assert_eq!(ranges()[before..], [(head + 1, head + 4)]);
}

#[test]
fn the_cache_forgets_what_a_reorg_undid() {
    let table = Table::new("");
    for number in 0..2 {
        table.tie(number);
    }
    assert_eq!(indices(&table.json("history --all")), [0, 2]);
    table.node.rpc("anvil_rollback", json!([4]));
    table.stake(ALICE, 7);
    table.node.mine(9);
    let history = table.json("history --all");
    assert_eq!(history["matches"][1]["players"], json!([ALICE.to_string(), null]));
    assert_eq!(history, table.newcomer().json("history --all"));
}

#[test]
fn a_damaged_cache_is_rebuilt_and_one_that_cannot_be_written_is_done_without() {
    let table = Table::new("");
    table.tie(0);
    let (sound, path) = (table.json("history --all"), cache_of(&table));
    let bytes = std::fs::read(&path).unwrap();
    let mut flipped = bytes.clone();
    flipped[bytes.windows(20).position(|window| window == CAROL.as_slice()).unwrap()] ^= 1;
    for damaged in
        [b"not a database, and long enough to be read as one".repeat(9), bytes[..bytes.len() - 4000].to_vec(), flipped]
    {
        std::fs::write(&path, damaged).unwrap();
        assert_eq!(table.run("history --all --json").says("being built afresh").json(), sound);
        table.run("history --all").ok().never_says("warning");
    }
    std::fs::remove_dir_all(table.path("rps/cache")).unwrap();
    table.write("rps/cache", "a file");
    assert_eq!(table.run("history --all --json").says("without a cache").json(), sound);
}

#[test]
fn an_endpoint_with_no_logs_leaves_this_machines_matches() {
    let mut table = Table::new("");
    table.against_bob(|| table.run(&format!("play {PAPER}")).ok());
    let _proxy = table.behind(Request::forward);
    assert_eq!(indices(&table.run("history --json").says("this machine's matches only").json()), [0]);
    table.run("see 0").ok().says("paper beats rock").says("only how it stands");
    for command in ["history --all", "top --all", "owner report", "watch"] {
        table.run(command).exits(1).says("does not give the contract's events").says("--rpc-url");
    }
}

#[test]
fn a_moves_name_stays_text_in_a_spreadsheet() {
    let table = Table::new("'=HYPERLINK(\"x\",1)' '+1+2' plain");
    for (choice, account) in [(1, "alice"), (2, "bob")] {
        table.run(&format!("make {choice} --stake 0.01ether --account {account}")).ok();
    }
    for command in ["show 0", "show 1"] {
        table.run(command).ok();
    }
    table.run("history --csv mine.csv").ok();
    let mut file = csv::Reader::from_path(table.path("mine.csv")).unwrap();
    let row: std::collections::HashMap<String, String> = file.deserialize().next().unwrap().unwrap();
    assert_eq!(
        [&row["host_move"], &row["guest_move"], &row["guest_payout"]],
        ["'=HYPERLINK(\"x\",1)", "'+1+2", "18000000000000000"]
    );
    for path in ["nowhere/games.csv", "rps"] {
        table.run(&format!("history --all --csv {path}")).exits(1).says("cannot write");
    }
}

#[test]
fn the_owners_books_equal_the_contracts_and_every_contract_is_remembered() {
    let pair = Pair::new("");
    pair.against_bob(|| pair.run(&format!("play {PAPER}")).ok());
    pair.run("owner collect").ok();
    let mut players = pair.sit(&format!("{BEST_OF_3} --strategy random"));
    for player in &mut players {
        player.finish().ok();
    }
    pair.tie(1);
    pair.run(&format!("make {ROCK}")).ok();
    let report = pair.json("owner report");
    let totals = ["matches", "series", "players", "volume", "fees", "collected"]
        .map(|key| report[key].to_string().replace('"', ""));
    assert_eq!(totals, [2, 1, 3, 60 * FINNEY, 2 * FINNEY, FINNEY].map(|total| total.to_string()));
    pair.run("owner report").ok().says("█");

    let second = pair.json("deploy --fee-bps 1")["address"].clone();
    let networks = pair.json("network list")["networks"].clone();
    let local = networks.as_array().unwrap().iter().find(|network| network["selected"] == true).unwrap();
    assert_eq!(local["contracts"], json!([pair.table.contract.to_string(), second]));
}

/// Two ties a hundred blocks apart, behind an endpoint that has dropped the first one's logs.
fn pruned(is_silent: bool) -> (Table, Proxy) {
    let mut table = Table::new("");
    table.tie(0);
    table.node.mine(100);
    table.tie(1);
    let proxy = table.behind(move |request: &Request| match request.log_range() {
        Some((from, _)) if from < 50 && !is_silent => Reply::error(4444, "pruned history unavailable"),
        Some((_, to)) if to < 50 => Reply::result(json!([])),
        Some((from, _)) => {
            let mut params = request.params.clone();
            params[0]["fromBlock"] = json!(quantity(from.max(50)));
            Request { params, ..request.clone() }.forward_with_logs()
        }
        None => request.forward(),
    });
    (table, proxy)
}

#[test]
fn what_an_endpoint_has_pruned_is_named_in_every_form_and_a_backup_fills_it_in_for_good() {
    for (is_silent, cause) in [(false, "has pruned its events before block 50"), (true, "prunes old events")] {
        let (table, _proxy) = pruned(is_silent);
        for command in ["history", "history --all --csv games.csv", "top --csv top.csv", "owner report", "see 0"] {
            let document = table.run(&format!("{command} --json")).says("it lacks 1 game (match 0)").says(cause).json();
            assert_eq!(
                (&document["complete"], &document["missing"][0]["first"]),
                (&json!(false), &json!("0")),
                "{command}"
            );
        }
        assert!(["games.csv", "top.csv"].iter().all(|file| table.read(file).contains(",missing: match 0,")));
        assert_eq!(indices(&table.json("history --all")), [2]);
        for command in ["see 2", "history --all --limit 1"] {
            assert_eq!(table.run(&format!("{command} --json")).never_says("warning").json()["complete"], true);
        }

        assert_eq!(indices(&table.json(&format!("history --all --backup-url {}", table.node.url))), [0, 2]);
        assert_eq!(indices(&table.run("history --all --json").never_says("warning").json()), [0, 2]);
    }
}

#[test]
fn a_gap_that_the_last_release_stored_as_read_heals() {
    let (table, _proxy) = pruned(true);
    table.json("history --all");
    let cache = rusqlite::Connection::open(cache_of(&table)).unwrap();
    let as_version_1 = "UPDATE coverage SET json = json_set(json_remove(json, '$.read'), '$.start', 0, '$.end', ?)";
    cache.execute(as_version_1, [table.node.block() as i64 + 1]).unwrap();
    cache.pragma_update(None, "user_version", 1).unwrap();
    assert_eq!(indices(&table.json(&format!("history --all --rpc-url {}", table.node.url))), [0, 2]);
}

#[test]
fn blocks_in_which_the_contracts_did_not_change_are_not_asked_for() {
    let mut table = Table::new("");
    table.tie(0);
    let proxy = table.behind(Request::forward_with_logs);
    let history = table.json("history --all");
    table.node.mine(500);
    let before = proxy.requests().len();
    assert_eq!(table.json("history --all"), history);
    assert!(proxy.requests()[before..].iter().all(|request| request.log_range().is_none()));
}

#[test]
fn removed_logs_did_not_happen() {
    let mut table = Table::new("");
    table.stake(BOB, 10);
    table.stake(CAROL, 10);
    let mut removed = table.node.rpc("eth_getLogs", json!([{"fromBlock": "latest"}]));
    removed[0]["removed"] = json!(true);
    table.node.rpc("anvil_reorg", json!([1, []]));
    let _proxy = table.behind(move |request: &Request| match request.forward_with_logs() {
        Reply::Json(mut reply) if request.log_range().is_some() => {
            reply["result"].as_array_mut().unwrap().push(removed[0].clone());
            Reply::Json(reply)
        }
        reply => reply,
    });
    assert_eq!(table.json("history --all")["matches"][0]["players"], json!([BOB.to_string(), null]));
}

#[test]
fn a_reader_that_keeps_the_cache_holds_nobody_up() {
    let mut table = Table::new("");
    table.home.shorten_waits("Cache=100");
    table.tie(0);
    let history = table.json("history --all");
    let lock = std::fs::File::open(cache_of(&table).with_extension("lock")).unwrap();
    lock.lock().unwrap();
    assert_eq!(table.run("history --all --json").says("Another rps is using the cache").json(), history);
}

#[test]
fn the_latest_game_is_the_latest_in_time_whatever_its_table() {
    let pair = Pair::new("");
    let play = |finneys: u32| format!("play --best-of 1 --stake {finneys}finney --strategy");
    let offer = |finneys| {
        let mut host = pair.start(&format!("{} paper", play(finneys)));
        host.expect("waiting for an opponent");
        (finneys, host)
    };
    let finish = |(finneys, mut host): (u32, Process)| {
        pair.other.run(&format!("{} rock", play(finneys))).ok();
        host.finish().ok();
    };
    [offer(1), offer(2)].into_iter().for_each(finish);
    finish(offer(3));
    assert_eq!(pair.run("history --limit 1 --json").ok().stderr, "");
    let latest = pair.json("history --limit 1")["series"].take();
    assert_eq!(
        (latest.as_array().unwrap().len(), &latest[0]["series"], &latest[0]["score"]),
        (1, &json!("2"), &json!([1, 0]))
    );
}

#[test]
fn a_list_that_the_usual_limit_cuts_says_so() {
    let table = Table::new("");
    table.against_bob(|| table.run(&format!("play {PAPER}")).ok());
    table.run("history").ok().never_says("your latest");
    let journal = rusqlite::Connection::open(table.path("rps/journal.sqlite")).unwrap();
    journal.pragma_update(None, "synchronous", "off").unwrap();
    let copy =
        "INSERT INTO matches SELECT ?1, created_at, chain_id, origin, contract, player, ?2, move, ?3, stake, against,
        mine_by, offer_blocks, 2 * ?1, opponent, exposed_to, result, opponent_move, payout FROM matches WHERE id = 1";
    for row in 2..=1001 {
        let nonce = format!("{row:064}");
        // Paper is move 1.
        let commitment = alloy::primitives::keccak256([&[1], nonce.as_bytes()].concat()).to_string();
        journal.execute(copy, (row, commitment, nonce)).unwrap();
    }
    drop(journal);
    table.run("history").ok().says("These are your latest 1000 games");
}
