//! `node --host` and `faucet`.

use std::io::{Read, Write};

use alloy::primitives::Address;
use serde_json::{Value, json};

use crate::support::*;

struct Room {
    teacher: Home,
    process: Process,
    said: Value,
    gateway: Node,
    anvil: Node,
}

fn open() -> Room {
    open_in(Home::new(), "")
}

fn open_in(teacher: Home, flags: &str) -> Room {
    let port = if flags.contains("--port") { "" } else { "--port 0" };
    let mut process = teacher.start(&format!("node --host 127.0.0.1 --json {port} {flags}"));
    process.expect("rpc_url").expect("\n");
    let said: Value = serde_json::from_str(process.text().lines().next().unwrap()).unwrap();
    let [gateway, anvil] = ["rpc_url", "anvil_url"].map(|key| Node::at(said[key].as_str().unwrap()));
    Room { teacher, process, said, gateway, anvil }
}

fn post(url: &str, body: &str) -> (u16, Value) {
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
    let Ok(mut response) = agent.post(url).content_type("application/json").send(body) else { return (0, Value::Null) };
    (response.status().as_u16(), serde_json::from_reader(response.body_mut().as_reader()).unwrap())
}

#[test]
fn twelve_newcomers_play_and_the_board_the_history_and_the_spreadsheet_agree_with_the_chain() {
    let room = open();
    let mut lines = room.teacher.start("watch --json");
    lines.expect("Watching");
    let pupils: Vec<Home> = (0..12).map(|_| Home::new()).collect();
    let join = room.said["join"].as_str().unwrap().strip_prefix("rps ").unwrap();
    let joining = |(home, number): (&Home, u32)| home.start(&format!("{join} --json --name P{number}"));
    let joined: Vec<Process> = pupils.iter().zip(0..).map(joining).collect();
    let addresses: Vec<Address> = joined
        .into_iter()
        .map(|mut pupil| pupil.finish().json()["address"].as_str().unwrap().parse().unwrap())
        .collect();

    for game in ["", "--best-of 3"] {
        let play = |home: &Home| home.start(&format!("play {game} --stake 0.01ether --strategy random"));
        let playing: Vec<Process> = pupils.iter().map(play).collect();
        for mut pupil in playing {
            pupil.finish().ok().never_says("--account bob");
        }
    }

    let history = room.teacher.json("history --all --csv games.csv");
    let games: Vec<&Value> = ["matches", "series"].iter().flat_map(|kind| history[kind].as_array().unwrap()).collect();
    assert_eq!(games.iter().filter(|game| !game["players"][1].is_null()).count(), 12);
    let rows: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_path(room.teacher.path("games.csv")).unwrap().deserialize().map(Result::unwrap).collect();
    let (ranked, wei) = (room.teacher.json("top --all"), |sum: &Value| sum.as_str().unwrap().parse::<i128>().unwrap());
    let mut board = room.teacher.sh_at_terminal("stty rows 24; rps watch");
    for (address, number) in addresses.into_iter().zip(0..) {
        let (name, on_chain) = (address.to_string(), room.anvil.gains([address])[0] + FUNDS - 100_000 * FINNEY);
        let seats = games
            .iter()
            .flat_map(|game| [0, 1].map(|side| (game, side)))
            .filter(|(game, side)| game["players"][side] == name);
        let in_history: i128 = seats.map(|(game, side)| wei(&game["payouts"][side]) - wei(&game["stake"])).sum();
        let seats = rows
            .iter()
            .flat_map(|row| ["host", "guest"].map(|side| (row, side)))
            .filter(|(row, side)| row[*side] == name);
        let in_csv: i128 =
            seats.map(|(row, side)| wei(&json!(row[&format!("{side}_payout")])) - wei(&json!(row["stake"]))).sum();
        let in_top =
            wei(&ranked["players"].as_array().unwrap().iter().find(|row| row["address"] == name).unwrap()["net"]);
        assert_eq!([in_history, in_csv, in_top], [on_chain; 3]);
        let shown = |line: &str| {
            let standing: Vec<&str> =
                line.trim_end_matches('│').rsplit('│').next().unwrap().split_whitespace().collect();
            standing.first() == Some(&format!("P{number}").as_str())
                && (standing[3].parse::<f64>().unwrap() * 1e3).round() as i128 * FINNEY == on_chain
        };
        eventually(|| format!("{name} with {on_chain} in\n{}", board.screen()), || board.screen().lines().any(shown));
    }
    board.send("\x03").finish().ok();
    for _ in &games {
        lines.expect("settled");
    }

    let fees: i128 = games.iter().map(|game| wei(&game["fee"])).sum();
    assert_eq!(wei(&room.teacher.json("owner report")["fees"]), fees);
    pupils[0].run("owner collect --account deployer").exits(1).says("only the owner");
    assert_eq!(wei(&room.teacher.json("owner collect")["amount"]), fees);
}

#[test]
fn the_line_works_twice_and_after_a_reset_and_so_does_the_last_releases() {
    let mut room = open();
    let url = room.gateway.url.clone();
    let pupil = Home::new();
    let join = format!("join {url} --name Sam");
    let entered = pupil.json(&join);
    assert_eq!((&entered["name"], &entered["balance"]), (&json!("Sam"), &json!("100000000000000000000")));
    assert_eq!(pupil.json(&join), entered);

    room.process.signal(Signal::SIGINT).finish().ok();
    let room = open_in(room.teacher, &format!("--reset --port {}", url.rsplit(':').next().unwrap()));
    assert_eq!(pupil.json(&join), entered);
    pupil.run(&format!("make {ROCK}")).ok();
    room.teacher.run("lobby").ok().says("Sam");

    let earlier = Home::new();
    earlier.write("password", "mine");
    earlier
        .sh(&format!(
            "export ETH_PASSWORD=password; rps network use room --rpc-url {url} && rps wallet new && rps faucet"
        ))
        .ok();
    earlier.run(&format!("make {PAPER} --password-file password")).ok();
    earlier.run(&format!("{join} --password-file password")).ok().never_says("warning").says("as Sam (2),");
    room.teacher.run("history --all").ok().says("Sam is playing Sam (2)");
    pupil.run(&format!("join {}", room.anvil.url)).exits(1).says("not a room");
}

#[test]
fn a_friend_who_follows_the_hosts_line_plays_as_themselves_and_top_has_their_series() {
    let room = open();
    let mut host = room.teacher.start("play --best-of 1 --stake 0.01ether --strategy paper");
    host.expect("Your friend types").expect("--contract").expect("\n");
    let line = host.text().lines().find_map(|line| line.trim().strip_prefix("rps ")).unwrap().to_owned();
    let friend = Home::new();
    friend.start_at_terminal(&format!("{line} --strategy rock --yes")).finish().ok().says("You lost");
    host.finish().ok();
    friend.start("rematch").expect("A rematch with alice");

    friend.run(&format!("join {} --name '=1+1'", room.gateway.url)).ok();
    room.teacher.run("top").ok().says("top --all");
    room.teacher.run("top --csv top.csv").ok().says("=1+1");
    let rows: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_path(room.teacher.path("top.csv")).unwrap().deserialize().map(Result::unwrap).collect();
    assert_eq!([&rows[0]["name"], &rows[0]["series_won"], &rows[1]["name"]], ["alice", "1", "'=1+1"]);

    room.teacher.run("history --all --csv games.csv").ok();
    let games = room.teacher.read("games.csv");
    let [header, game] = games.lines().collect::<Vec<_>>()[..] else { panic!("{games}") };
    assert!(header.ends_with(",host_name,guest_name") && game.ends_with(",alice,'=1+1"), "{games}");

    let forged = json!([{"address": ALICE, "name": "Eve", "r": rock_of(BOB), "vs": rock_of(BOB)}]);
    assert_eq!(room.gateway.reply("rps_setName", &forged).unwrap()["error"]["code"], -32602);
}

#[test]
fn a_board_that_is_left_on_across_a_reset_drops_the_old_results() {
    let mut room = open();
    for mut player in [format!("play {PAPER} --account alice"), format!("play {ROCK} --account bob")]
        .map(|play| room.teacher.start(&play))
    {
        player.finish().ok();
    }
    room.anvil.mine(50);
    let board = room.teacher.sh_at_terminal("stty rows 24; rps watch");
    eventually(|| board.screen(), || board.screen().contains("alice beat bob"));
    room.process.signal(Signal::SIGINT).finish().ok();
    let _room = open_in(room.teacher, &format!("--reset --port {}", room.gateway.url.rsplit(':').next().unwrap()));
    eventually(|| board.screen(), || !board.screen().contains("beat"));
}

#[test]
fn the_gateway_passes_none_of_anvils_powers_and_has_limits() {
    let mut room = open();
    let (url, request) = (
        room.gateway.url.clone(),
        |method: &str, params: Value| json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params}),
    );
    let powers = [
        request("anvil_setBalance", json!([DANA, "0x1"])),
        request("hardhat_setBalance", json!([DANA, "0x1"])),
        request("eth_sendTransaction", json!([{"from": ALICE, "to": DANA, "value": "0x1"}])),
        request("eth_sendUnsignedTransaction", json!([{"from": ALICE, "to": DANA, "value": "0x1"}])),
        request("evm_mine", json!([])),
        request("eth_accounts", json!([])),
        request("ETH_CALL", json!([])),
        json!([request("anvil_setBalance", json!([DANA, "0x1"]))]),
    ];
    let (_, answers) = post(&url, &json!([&powers[..], &[request("eth_chainId", json!([]))]].concat()).to_string());
    let answers = answers.as_array().unwrap();
    assert!(answers[..powers.len()].iter().all(|answer| answer["error"]["code"] == -32601));
    assert_eq!(answers[powers.len()], json!({"jsonrpc": "2.0", "id": 7, "result": "0x7a69"}));
    assert_eq!(post(&url, &powers[0].to_string()).1["error"]["code"], -32601);
    post(
        &url,
        &format!(
            r#"{{"jsonrpc":"2.0","id":1,"method":"anvil_setBalance","params":["{DANA}","0x1"],"method":"eth_chainId"}}"#
        ),
    );
    assert_eq!(room.anvil.balance(DANA), 0);
    room.teacher.run("chain mine").exits(1).says("only reads and signed transactions");

    let read = request("eth_chainId", json!([]));
    assert_eq!(post(&url, "{").0, 400);
    assert_eq!(post(&url, &json!(vec![&read; 101]).to_string()).0, 413);
    assert!(matches!(post(&url, &request("eth_call", json!(["0".repeat(140_000)])).to_string()).0, 0 | 413));
    let batch = json!(vec![request("none", json!([])); 20]).to_string();
    eventually(|| "a refusal".into(), || post(&url, &batch).0 == 429);
    eventually(|| "service again".into(), || post(&url, &read.to_string()).0 == 200);

    let (owner, port) = (room.teacher.json("owner who")["owner"].clone(), url.rsplit(':').next().unwrap());
    Home::new().run(&format!("node --host 127.0.0.1 --port {port}")).exits(1).says("cannot listen").says("--port");
    room.teacher.json("history --all");
    room.process.signal(Signal::SIGINT).finish().ok();
    let mut again = room.teacher.start("node --host 127.0.0.1 --port 0");
    again.expect("A newcomer types");
    assert!(room.teacher.json("owner who")["owner"] == owner && owner != DEPLOYER.to_string());
    again.signal(Signal::SIGINT).finish().ok();
}

#[test]
fn ordinary_tools_work_through_the_gateway() {
    let room = open();
    let url = &room.gateway.url;
    room.teacher.sh(&format!("cast client --rpc-url {url}")).ok().says("anvil");
    room.teacher.sh(&format!("cast send --sync {DANA} --value 1 --private-key {ALICE_KEY} --rpc-url {url}")).ok();
    assert_eq!(room.anvil.balance(DANA), 1);
    let read = json!({"jsonrpc": "2.0", "id": 7, "method": "eth_getBalance", "params": [DANA, "latest"]});
    let (_, answers) = post(url, &json!(vec![read; 100]).to_string());
    assert_eq!(answers, json!(vec![json!({"jsonrpc": "2.0", "id": 7, "result": "0x1"}); 100]));
}

#[test]
fn replies_that_are_too_large_or_never_read_hold_only_so_much_memory_for_so_long() {
    let mut teacher = Home::new();
    teacher.shorten_waits("GatewayClient=6000");
    let room = open_in(teacher, "");
    let url = &room.gateway.url;
    // This code returns a megabyte of zeros, which is two in JSON.
    let params = json!([{"to": DANA}, "latest", {DANA.to_string(): {"code": "0x620f42406000f3"}}]);
    let calls = |count| {
        json!(vec![json!({"jsonrpc": "2.0", "id": 1, "method": "eth_call", "params": params}); count]).to_string()
    };
    assert_eq!(post(url, &calls(5)).0, 413);

    let mut unread = Vec::new();
    // Only the status is read, since a busy machine could take longer over a whole reply than the gateway allows.
    let mut gets = |wanted: &[u8]| {
        let mut client = std::net::TcpStream::connect(url.trim_start_matches("http://")).unwrap();
        write!(client, "POST / HTTP/1.1\r\nhost: room\r\ncontent-length: {}\r\n\r\n{}", calls(4).len(), calls(4))
            .unwrap();
        let mut status = [0; 12];
        // The gateway hangs up on a client that has had its time.
        if client.read_exact(&mut status).is_ok() && status.ends_with(b"200") {
            unread.push(client);
        }
        status.ends_with(wanted)
    };
    eventually(|| "a refusal".into(), || gets(b"429"));
    eventually(|| "the unread replies to be dropped".into(), || gets(b"200"));
}

#[test]
fn the_faucet_gives_play_money_on_dev_chains_only() {
    let table = Table::new("");
    table.run(&format!("faucet {DANA} {ERIN} {DANA}")).ok();
    assert_eq!([DANA, ERIN].map(|address| table.node.balance(address)), [200_000 * FINNEY, 100_000 * FINNEY]);
    table.run("faucet nobody").exits(2).says("not an address");
    Home::new().feed("", "faucet\nbalance\n").ok().says("alice (").says("has 10100 ETH");
    Table::public(11_155_111, "").run("faucet").exits(1).says("not a dev chain").says("faucets are at");
}
