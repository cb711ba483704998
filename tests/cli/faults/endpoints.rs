//! Endpoints that fail, lag and go down.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use alloy::primitives::{B256, U256, keccak256};
use alloy::sol_types::SolValue;
use serde_json::{Value, json};

use crate::support::*;

/// Answers as a backend two blocks behind would.
fn lag(request: &Request) -> Reply {
    let head = Request { method: "eth_getBlockByNumber".into(), params: json!(["latest", false]), ..request.clone() };
    let Reply::Json(head) = head.forward() else { return Reply::HangUp };
    let behind = number(&head["result"]["number"]) - 2;
    let mut request = request.clone();
    let at = usize::from(request.method != "eth_getBlockByNumber");
    match request.params.get(at).and_then(Value::as_str) {
        _ if request.method == "eth_getTransactionReceipt" => return Reply::result(Value::Null),
        Some("latest" | "pending") => request.params[at] = json!(quantity(behind)),
        Some(_) if number(&request.params[at]) > behind => return Reply::error(-32000, "header not found"),
        _ => {}
    }
    request.forward()
}

fn fail_a_third(seed: u64) -> impl Rule {
    move |request: &Request| match keccak256(format!("{seed} {}", request.number))[0] % 18 {
        0 => Reply::Status(429),
        1 => Reply::Status(502),
        2 => Reply::error(-32005, &format!("daily limit of {API_KEY} exceeded")),
        3 => {
            request.forward();
            Reply::HangUp
        }
        4 | 5 => lag(request),
        _ => request.forward(),
    }
}

fn play_while_a_third_fail(game: Game, seeds: std::ops::Range<u64>) {
    let mut pair = Pair::new("");
    let count = seeds.end - seeds.start;
    pair.node.mine(3);
    for seed in seeds {
        pair.table.flavour = Flavour::OTHERS[seed as usize % 3];
        let proxy = pair.table.behind(fail_a_third(seed));
        let mut player = pair.start(&game.play("paper"));
        // Two hosts would race for one table, which is another test's fault.
        if game == Game::Series {
            player.expect("waiting for an opponent");
        }
        let mut opponent = pair.start(&format!("{} --account bob", game.play("rock")));
        for process in [&mut player, &mut opponent] {
            process.finish().ok().says("Retrying").never_says(API_KEY);
        }
        let needs_logs = |request: &Request| request.method.contains("Logs") || request.method.contains("Filter");
        assert!(!proxy.requests().iter().any(needs_logs));
    }
    pair.expect_wins_in(game, count.into());
}

pub fn a_third_of_all_requests_fail(game: Game) {
    play_while_a_third_fail(game, if game == Game::Match { 0..3 } else { 0..1 });
}

pub fn a_third_of_all_requests_fail_in_more_ways(game: Game) {
    play_while_a_third_fail(game, 3..15);
}

pub fn with_a_stake_at_risk_an_outage_is_outlasted(game: Game) {
    let mut pair = Pair::new("").shorten_waits("AllRetries=1000");
    let down = Arc::new(AtomicBool::new(false));
    let shared = down.clone();
    let proxy = pair.table.behind(
        move |request: &Request| if shared.load(Ordering::Relaxed) { Reply::Status(503) } else { request.forward() },
    );
    let mut play = pair.offer(game);
    down.store(true, Ordering::Relaxed);
    // With nothing at risk, a command gives up.
    pair.run("lobby").exits(1).says("503").never_says(API_KEY);
    play.expect("goes on trying").signal(Signal::SIGKILL).finish();
    // Without the flag, `resume` would turn to the saved endpoint, which is up.
    let mut resume = pair.start(&format!("{RESUME} --rpc-url {}", proxy.url));
    resume.expect("goes on trying");
    down.store(false, Ordering::Relaxed);
    pair.against_rock(game, || resume.finish().ok());
    pair.expect_wins_in(game, 1);
}

/// Someone else's offer is at the contract's first table, and the contract has 3,000 tables in all.
fn crowd(pair: &Pair, game: Game) {
    let word = |number: U256| B256::from(number);
    if game == Game::Match {
        pair.stake(CAROL, 1);
        return pair.add_empty_tables(3000);
    }
    let offer = ISeries::openCall {
        id: 1,
        hostKey: CAROL,
        guest: DANA,
        wins: 1,
        joinBy: alloy::primitives::Uint::from(999),
        contact: B256::with_last_byte(1),
        route: Default::default(),
    };
    pair.call(CAROL, offer, FINNEY);
    pair.node.rpc("anvil_setStorageAt", json!([pair.contract, "0x2", word(U256::from(3000))]));
    // The second table, which the player will get, is made to look as if a series had ended there.
    let slot = U256::from_be_bytes(keccak256((1, 0).abi_encode()).0) + U256::from(2);
    let ended = U256::from(3) << 196 | U256::ONE << 160;
    pair.node.rpc("anvil_setStorageAt", json!([pair.contract, slot, word(ended)]));
}

pub fn waiting_at_a_crowded_contract_takes_no_scan(game: Game) {
    let mut pair = Pair::new("");
    if game == Game::Series {
        // The one look for offers that nearly match comes after a time, and so only in a slow run.
        pair = pair.shorten_waits("BeforeOtherOffers=600000");
    }
    crowd(&pair, game);
    let proxy = pair.table.behind(Request::forward);
    let _play = pair.offer(game);
    let before = proxy.requests().len();
    for _ in 0..5 {
        pair.node.mine(1);
        let seen = proxy.requests().len();
        eventually(|| "more polls".into(), || proxy.requests().len() > seen + 6);
    }
    let is_page =
        |request: &&Request| request.carries::<Rps::liveMatchesCall>() || request.carries::<ISeries::liveSeriesCall>();
    assert!(proxy.requests()[before..].iter().filter(is_page).count() <= 6);
}

pub fn an_endpoint_that_mostly_answers_429_still_gets_the_move_through_in_time(game: Game) {
    let mut pair = Pair::public("--reveal-blocks 20");
    let busy = Arc::new(AtomicBool::new(false));
    let shared = busy.clone();
    let _proxy = pair.table.behind(move |request: &Request| {
        let is_refused = shared.load(Ordering::Relaxed) && !request.number.is_multiple_of(5);
        if is_refused { Reply::Status(429) } else { request.forward() }
    });
    let flags = if game == Game::Series { "--chain-only --confirmations 1" } else { "--confirmations 1" };
    let mut player = pair.start(&format!("{} {flags}", game.play("paper")));
    player.expect("waiting for an opponent");
    busy.store(true, Ordering::Relaxed);
    pair.other.run(&format!("{} {flags}", game.play("rock"))).ok();
    pair.expect_wins_in(game, 1);
}

pub fn a_lagging_node_is_not_taken_for_a_reorg(game: Game) {
    let mut pair = Pair::new("");
    pair.node.mine(3);
    let heads = AtomicUsize::new(0);
    let lagging = Arc::new(AtomicBool::new(false));
    let shared = lagging.clone();
    let proxy = pair.table.behind(move |request: &Request| {
        let is_lagging = shared.load(Ordering::Relaxed) && request.asks_for_the_head();
        if is_lagging && heads.fetch_add(1, Ordering::Relaxed).is_multiple_of(2) {
            lag(request)
        } else {
            request.forward()
        }
    });
    let mut opponent = pair.start_opponent(game);
    opponent.expect("waiting for an opponent").signal(Signal::SIGSTOP);
    let mut player = pair.start(&game.play("paper"));
    player.expect(if game == Game::Match { "waiting for your opponent" } else { "Series 1 is on" });
    lagging.store(true, Ordering::Relaxed);
    let before = proxy.requests().len();
    eventually(|| "more polls".into(), || proxy.requests().len() > before + 12);
    opponent.signal(Signal::SIGCONT).finish().ok();
    player.finish().ok().never_says("reorg");
    assert_eq!(pair.node.reverted_count(), 0);
    pair.expect_wins_in(game, 1);
}
