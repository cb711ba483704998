//! `watch`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::*;

fn events(output: &Output) -> Vec<String> {
    let event = |line: &str| {
        let json: Value = serde_json::from_str(line).unwrap();
        let words = [&json["event"], &json["undone"], &json["index"], &json["series"]]
            .map(|part| part.to_string().replace('"', ""));
        assert!(json["block"].is_u64());
        words.into_iter().filter(|word| word != "null").collect::<Vec<_>>().join(" ")
    };
    output.stdout.lines().map(event).collect()
}

fn of_a_tie(index: u64) -> [String; 5] {
    ["offered", "paired", "revealed", "revealed", "settled"].map(|event| format!("{event} {index}"))
}

#[test]
fn an_outage_and_a_lagging_backend_lose_and_repeat_nothing() {
    let (mut table, down) = (Table::new(""), Arc::new(AtomicBool::new(false)));
    let is_down = down.clone();
    let _proxy = table.behind(move |request: &Request| match request.log_range() {
        _ if is_down.load(Ordering::Relaxed) => Reply::Status(503),
        Some((from, to)) if to - from >= 10 => Reply::error(-32600, "range too wide"),
        // It lacks the newest block, and does not say so.
        Some((from, to)) if to == request.node.block() => {
            let mut params = request.params.clone();
            params[0]["toBlock"] = json!(quantity(to - 1));
            if from == to {
                Reply::result(json!([]))
            } else {
                Request { params, ..request.clone() }.forward_with_logs()
            }
        }
        _ => request.forward_with_logs(),
    });
    table.node.mine(5);
    let mut watch = table.start("watch --json");
    watch.expect("Watching");
    table.tie(0);
    watch.expect("revealed");
    down.store(true, Ordering::Relaxed);
    watch.expect("goes on trying");
    for number in 1..5 {
        table.tie(number);
    }
    table.node.mine(1);
    down.store(false, Ordering::Relaxed);
    for _ in 0..5 {
        watch.expect("settled");
    }
    assert_eq!(events(&watch.signal(Signal::SIGINT).finish().ok()), [0, 2, 4, 6, 8].map(of_a_tie).concat());
}

#[test]
fn a_reorg_is_told_and_series_are_too() {
    let pair = Pair::new("");
    let (mut watch, mut lines) = (pair.start("watch --json"), pair.start("watch"));
    for process in [&mut watch, &mut lines] {
        process.expect("Watching");
    }
    for who in [BOB, CAROL] {
        pair.stake(who, 10);
    }
    for process in [&mut watch, &mut lines] {
        process.expect("paired");
    }
    pair.node.rpc("anvil_reorg", json!([1, []]));
    watch.expect("reorged");
    lines.expect("a reorg took this back: Match 0: 0x90F79b paired with bob");

    let [mut host, mut guest] = pair.sit("play --best-of 1 --stake 0.01ether");
    guest.send("rock\n");
    host.send("paper\n").finish().ok();
    lines.expect("Series 1: settled: alice beat bob, best of 1");
    let told = events(&watch.expect("settled").signal(Signal::SIGTERM).finish().ok());
    assert_eq!(told, ["offered 0", "paired 0", "reorged paired 0", "offered 1", "paired 1", "settled 1"]);
}

#[test]
fn the_board_has_offers_games_results_and_standings_and_gives_the_terminal_back() {
    let table = Table::new("--reveal-blocks 77 --offer-blocks 88");
    table.tie(0);
    table.node.mine(200);
    let mut board = table.sh_at_terminal("stty rows 24; rps watch && stty -a");
    eventually(|| "older games".into(), || board.screen().contains("bob tied with 0x90F79b on rock"));
    for who in [BOB, CAROL] {
        table.stake(who, 20);
    }
    table.stake(ALICE, 30);
    // A frame arrives in pieces, so the whole of it is waited for.
    let is_whole = |screen: String| {
        let rows: Vec<_> =
            screen.split(['\n', '│']).map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
        let games = ["4 alice one throw 0.03 ETH 88 blocks", "2 bob v 0x90F79b one throw 0.02 ETH 76 blocks"];
        let standings = ["bob 1 0-0 0", "0x90F79b 1 0-0 0"];
        screen.contains("Standings")
            && games.iter().chain(&standings).all(|wanted| rows.iter().any(|row| row == wanted))
    };
    eventually(|| board.screen(), || is_whole(board.screen()));
    board.send("q").finish().ok().says(" icanon").says("\u{1b}[?1049l");
}

#[test]
fn events_that_an_endpoint_gives_too_late_are_reported_as_missed() {
    for is_live_at_start in [false, true] {
        let mut table = Table::new("");
        table.home.shorten_waits("BetweenAudits=200");
        let lags = Arc::new(AtomicBool::new(false));
        let _proxy = table.behind({
            let lags = lags.clone();
            move |request: &Request| match request.log_range() {
                Some(_) if lags.load(Ordering::Relaxed) => Reply::result(json!([])),
                _ => request.forward_with_logs(),
            }
        });
        table.tie(0);
        if is_live_at_start {
            table.stake(BOB, 10);
        }
        let mut watch = table.start("watch --json");
        watch.expect("Watching");
        lags.store(true, Ordering::Relaxed);
        table.stake(CAROL, 10);
        table.node.mine(10);
        let mine = || {
            table.node.mine(1);
            std::thread::sleep(std::time::Duration::from_millis(100));
        };
        meanwhile(mine, || {
            watch.expect("\"event\":\"incomplete\"");
            lags.store(false, Ordering::Relaxed);
            watch.expect("\"event\":\"missed\"").expect("\"index\":2");
        });
    }
}
