//! Speed, memory, requests and playing strength. `scripts/bench` runs them all, and `scripts/bench NAME` one.

mod history;
mod invitations;
mod series;
mod sim;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/cli/support/mod.rs"]
mod support;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use alloy::primitives::{Address, U256};
use alloy::sol_types::SolCall;
use serde_json::{Value, json};
use support::*;

fn main() {
    let benchmarks: [(&str, fn()); 14] = [
        ("sim", sim::speed),
        ("artifact", sim::artifact),
        ("predictor", sim::predictor),
        ("play", play),
        ("requests", requests),
        ("load", load),
        ("series", series::run),
        ("friends", invitations::friends),
        ("evening", invitations::evening),
        ("knock-out", invitations::knock_out),
        ("history", history::read),
        ("watch", history::watch),
        ("journal", journal),
        ("cards", cards),
    ];
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, benchmark) in benchmarks {
        if wanted == [name] {
            println!("\n== {name}");
            benchmark();
        } else if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            // A child's peak memory starts at its parent's, so each benchmark gets a process that is still small.
            assert!(Command::new(std::env::current_exe().unwrap()).arg(name).status().unwrap().success());
        }
    }
}

fn timed(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

fn median(runs: usize, mut work: impl FnMut()) -> Duration {
    let mut times: Vec<Duration> = (0..runs).map(|_| timed(&mut work)).collect();
    times.sort();
    times[runs / 2]
}

/// What running a line of `sh` took.
struct Usage {
    time: Duration,
    cpu: Duration,
    megabytes: i64,
    /// Of stderr, each with when it came.
    lines: Vec<(Duration, String)>,
}

fn measure(home: &Home, line: &str) -> Usage {
    measure_watching(home, line, |_| {})
}

/// `watch` is given each line of stderr as it comes.
fn measure_watching(home: &Home, line: &str, mut watch: impl FnMut(&str)) -> Usage {
    let started = Instant::now();
    #[allow(clippy::zombie_processes, reason = "wait4 reaps it")]
    let mut child = home
        .command(&format!("exec {line}"))
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = Vec::new();
    for line in BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap) {
        watch(&line);
        lines.push((started.elapsed(), line));
    }
    // SAFETY: zeros are a valid `rusage`, and the child is ours and has not been waited for.
    let (status, usage) = unsafe {
        let mut status = 0;
        let mut usage = std::mem::zeroed::<nix::libc::rusage>();
        nix::libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        (status, usage)
    };
    assert_eq!(status, 0, "{line}: {:?}", lines.last());
    let cpu =
        [usage.ru_utime, usage.ru_stime].map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000));
    let megabytes = usage.ru_maxrss / if cfg!(target_os = "macos") { 1 << 20 } else { 1 << 10 };
    Usage { time: started.elapsed(), cpu: cpu[0] + cpu[1], megabytes, lines }
}

/// The data of the four transactions of a match, in which Alice and Bob both play rock.
fn match_calls(number: u64) -> [(Address, Vec<u8>, i128); 4] {
    let stake = |who| (who, Rps::makeAmoveCall { hash: rock_of(who) }.abi_encode(), FINNEY + i128::from(number));
    let reveal = |who: Address, side| {
        (who, Rps::showMyMoveCall { index: U256::from(2 * number + side), nonce: who.to_string() }.abi_encode(), 0)
    };
    [stake(ALICE), stake(BOB), reveal(ALICE, 0), reveal(BOB, 1)]
}

fn transaction(table: &Table, (from, data, value): &(Address, Vec<u8>, i128)) -> Value {
    json!([{"from": from, "to": table.contract, "data": alloy::hex::encode_prefixed(data), "value": quantity(*value), "gas": "0x60000", "gasPrice": quantity(100 * GWEI)}])
}

/// Each step of fifty matches goes in one block.
fn play_in_blocks(table: &Table, numbers: std::ops::Range<u64>) {
    table.node.automine(false);
    for group in numbers.map(match_calls).collect::<Vec<_>>().chunks(50) {
        for step in 0..4 {
            for calls in group {
                table.node.rpc("eth_sendTransaction", transaction(table, &calls[step]));
            }
            table.node.mine(1);
        }
    }
    assert!(table.live().is_empty() && table.node.pool().is_empty());
}

fn play() {
    let table = Table::new("");
    let with_rps = median(21, || {
        let players = [format!("play {PAPER} --account alice"), format!("play {ROCK} --account bob")]
            .map(|command| table.start(&command));
        for mut player in players {
            player.finish().ok().says("paired with");
        }
    });
    let mut index = 2 * 21;
    let with_cast = median(21, || {
        let send = |who, call: String| {
            _ = table.sh(&format!("exec cast send {} {call} --unlocked --from {who}", table.contract)).ok()
        };
        for who in [ALICE, BOB].into_iter() {
            send(who, format!("'makeAmove(bytes32)' {} --value 0.01ether", rock_of(who)));
        }
        for who in [ALICE, BOB] {
            send(who, format!("'showMyMove(uint256,string)' {index} {who}"));
            index += 1;
        }
    });
    println!("median of 21 matches: two `rps play` {with_rps:.0?}, four `cast send` {with_cast:.0?}");
}

/// On Sepolia's chain id with a block each second, so with no quick polling.
fn requests() {
    let (_anvil, node) = start_anvil(&format!("{SEPOLIA} --block-time 1"));
    let home = Home::new();
    let keys = ["11", "22"].map(|byte| byte.repeat(32));
    for key in &keys {
        node.set_balance(key.parse::<alloy::signers::local::PrivateKeySigner>().unwrap().address(), FUNDS);
    }
    let as_side = |side: usize, url: &str, command: &str| {
        home.start(&format!("{command} --yes --private-key {} --rpc-url {url}", keys[side]))
    };
    let deploy = "deploy --offer-blocks 600 --reveal-blocks 600 --json";
    let contract = as_side(0, &node.url, deploy).finish().json()["address"].clone();
    let play = format!("play {ROCK} --contract {contract}");

    let proxy = Proxy::start(&node, Request::forward);
    let mut host = as_side(0, &proxy.url, &format!("{play} --confirmations 70"));
    let mut measure = |waiting: &str| {
        host.expect(waiting);
        let before = proxy.requests().len();
        let first = node.block();
        eventually(|| "blocks".into(), || node.block() >= first + 60);
        println!("{waiting}: {:.2} a block, over 60 blocks", (proxy.requests().len() - before) as f64 / 60.0);
    };
    measure("waiting for an opponent");
    as_side(1, &node.url, &format!("make {ROCK} --contract {contract}")).finish().ok();
    measure("waiting for 70 confirmations");
    measure("waiting for your opponent to reveal");
    drop(host);

    // Each transaction gets its three confirmations at once, so there is next to no waiting. This comes last,
    // since it shortens the block time by which the client paces itself.
    let proxies = [(); 2].map(|()| {
        Proxy::start(&node, |request| {
            let reply = request.forward();
            request.transaction().inspect(|_| request.node.mine(3));
            reply
        })
    });
    let mut host = as_side(0, &proxies[0].url, &play);
    host.expect("waiting for an opponent");
    as_side(1, &proxies[1].url, &play).finish().ok().says("both played rock");
    host.finish().ok().says("both played rock");
    let [host, guest] = proxies.map(|proxy| proxy.requests().len());
    println!("a whole match: host {host}, guest {guest}");
}

/// Many matches of one account, on a chain that is not a dev chain and has a block each second.
fn load() {
    let reveal_all = |matches: i128| {
        let mut table = Table::public(77, "");
        table.pair(matches);
        let first = table.node.block();
        let bucket = Mutex::new((5.0, Instant::now()));
        let proxy = table.behind(move |request: &Request| {
            let mut bucket = bucket.lock().unwrap();
            *bucket = (f64::min(5.0, bucket.0 + bucket.1.elapsed().as_secs_f64() * 5.0), Instant::now());
            if bucket.0 < 1.0 {
                return Reply::Status(429);
            }
            bucket.0 -= 1.0;
            drop(bucket);
            request.forward()
        });
        table.node.mine(2);
        table.node.mine_at_base_fee(GWEI);
        table.node.rpc("evm_setIntervalMining", json!([1]));
        let _resume = table.start("resume");
        let took = timed(|| eventually(|| "the reveals".into(), || table.live().is_empty()));
        let reveals = table.node.receipts().into_iter().filter(|receipt| number(&receipt["blockNumber"]) > first);
        let dearest = reveals.map(|receipt| number(&receipt["effectiveGasPrice"])).max().unwrap() as f64 / 1e9;
        println!(
            "{matches} due at 5 requests a second: mined in {took:.1?}, with {} requests, at up to {dearest:.2} gwei",
            proxy.requests().len()
        );
    };
    [1, 50].into_iter().for_each(reveal_all);

    let mut table = Table::public(77, "");
    for stake in 1..=20 {
        table.run(&format!("make paper --stake {stake}finney")).ok();
    }
    table.node.rpc("evm_setIntervalMining", json!([1]));
    let proxy = table.behind(Request::forward);
    let mut resume = table.start("resume");
    for _ in 0..20 {
        resume.expect("waiting for an opponent");
    }
    let before = proxy.requests().len();
    let first = table.node.block();
    eventually(|| "blocks".into(), || table.node.block() >= first + 30);
    println!(
        "20 waiting matches: {:.2} requests a block, over 30 blocks",
        (proxy.requests().len() - before) as f64 / 30.0
    );
}

fn journal() {
    for finished in [10, 100_000] {
        let table = Table::new("");
        table.against_bob(|| table.run(&format!("play {PAPER}")).ok());
        let journal = rusqlite::Connection::open(table.path("rps/journal.sqlite")).unwrap();
        journal.execute_batch(&format!(
            "WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < {finished})
             INSERT INTO matches SELECT n, created_at, chain_id, origin, contract, player, hex(randomblob(32)), move, hex(randomblob(32)),
                 stake, against, mine_by, offer_blocks, 2 * n, opponent, exposed_to, result, opponent_move, payout FROM copies, matches;
             INSERT INTO transactions SELECT NULL, account, hex(randomblob(32)), NULL, hash, 2 * matches.id, signed, least_gas, open,
                 gas_used, gas_cost, 'match:' || matches.id, signed_at, signed_block FROM matches, transactions
                 WHERE matches.id > 1 AND owner = 'match:1';"
        )).unwrap();
        drop(journal);
        // Not `run`, which looks for the end only every few milliseconds.
        let start = |command| assert!(table.command(command).output().unwrap().status.success());
        let [resume, shell] = ["exec rps resume", "exec rps"].map(|command| median(41, || start(command)));
        println!("{finished} finished matches: `resume` {resume:.1?}, the shell {shell:.1?} (medians of 41)");
    }
}

fn cards() {
    for players in ["random,greedy", "greedy,greedy", "heuristic,greedy", "search,greedy", "search,heuristic"] {
        // Not `run`, whose patience is a test's.
        let output = Home::new()
            .command(&format!("rps cards --players {players} --games 20000 --seed 1 2>&1"))
            .output()
            .unwrap();
        print!("{}", String::from_utf8_lossy(&output.stdout));
    }
}
