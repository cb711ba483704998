//! What providers ask of a client, and having more than one.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::*;

#[test]
fn it_names_itself_heeds_retry_after_and_passes_on_the_providers_reason() {
    let (mut table, first) = (Table::new(""), OnceLock::new());
    let proxy = table.behind(move |request: &Request| {
        if first.get_or_init(Instant::now).elapsed() < Duration::from_secs(2) {
            Reply::Http(
                429,
                "retry-after: 2\r\n",
                json!({"error": {"code": 429, "message": "out of units"}}).to_string(),
            )
        } else {
            request.forward()
        }
    });
    table.run("chain block").ok().says("out of units");
    let requests = proxy.requests();
    assert_eq!(requests.iter().filter(|request| request.method == "eth_chainId").count(), 2);
    assert!(requests.iter().all(|request| request.user_agent.as_ref().unwrap().starts_with("rps/")));

    let _proxy = table.behind(|_: &Request| Reply::Http(401, "", format!("the key {API_KEY} has expired\x1b")));
    table.run("chain block").exits(1).says("has expired").never_says(API_KEY).never_says("\x1b");
    let _proxy = table.behind(|_: &Request| Reply::Http(429, "retry-after: 3600\r\n", "come back later".into()));
    table.run("chain block").exits(1).says("a pause of 3600s").says("come back later");
    let _proxy =
        table.behind(|_: &Request| Reply::Http(503, "retry-after: Fri, 01 Jan 2100 00:00:00 GMT\r\n", String::new()));
    table.run("chain block").exits(1).says("asks for a pause");
}

#[test]
fn an_endpoint_that_stops_following_the_chain_is_named_and_left_for_a_backup() {
    let mut table = Table::public(77, "");
    let backup = Proxy::start(&table.node, Request::forward);
    let frozen_at = table.node.block() + 1;
    let _proxy = table.behind(move |request: &Request| {
        let mut request = request.clone();
        if request.asks_for_the_head() {
            request.params[0] = json!(quantity(frozen_at.min(request.node.block())));
        }
        request.forward()
    });
    table.run(&format!("make {PAPER}")).ok();
    table.stake(BOB, 10);
    table.reveal(BOB, 1);
    table.start("resume").expect("stopped following the chain").expect("--backup-url");
    table.mine_until_done(&mut table.start(&format!("resume --backup-url {}", backup.url)), GWEI);
    table.expect_one_win();
}

#[test]
fn reads_fail_over_and_a_reveal_goes_to_every_endpoint() {
    let mut table = Table::new("");
    let dead = Proxy::start(&table.node, |_: &Request| Reply::Status(403));
    let censor = Proxy::start(&table.node, |request: &Request| match request.transaction() {
        Some(swallowed) if request.sends::<Rps::showMyMoveCall>() => Reply::result(json!(swallowed.tx_hash())),
        _ => request.forward(),
    });
    let (honest, (_anvil, elsewhere)) = (Proxy::start(&table.node, Request::forward), start_anvil("--chain-id 5"));
    let elsewhere = Proxy::start(&elsewhere, Request::forward);
    let backups: String = [&censor, &elsewhere, &honest].map(|proxy| format!(" --backup-url {}", proxy.url)).concat();
    table.home.variables.remove(0);
    table.run(&format!("network add many --chain-id 31337 --rpc-url {}{backups}", dead.url)).ok();
    table.run("network list").ok().never_says(API_KEY);

    table.against_bob(|| {
        table.run(&format!("play {PAPER} --network many")).ok().says("it serves chain 5").never_says(API_KEY)
    });
    table.expect_one_win();
    assert!(!censor.sent::<Rps::showMyMoveCall>().is_empty());
    assert!(elsewhere.requests().iter().all(|request| request.method == "eth_chainId"));
}

#[test]
fn a_pairing_that_the_endpoints_disagree_on_is_not_confirmed() {
    let (mut table, other) = (Table::new(""), Table::new(""));
    let proxy = table.behind(Request::forward);
    table.pair(1);
    other.node.mine(9);
    let mut resume = table.start(&format!("resume --backup-url {}", other.node.url));
    resume.expect("disagree about block").expect("mines only on demand").signal(Signal::SIGKILL);
    assert!(!proxy.requests().iter().any(Request::carries::<Rps::showMyMoveCall>));

    // A backup that is down has no say.
    let dead = Proxy::start(&table.node, |_: &Request| Reply::HangUp);
    table.run(&format!("resume --backup-url {}", dead.url)).ok().says("going on without it");
    table.expect_one_win();
}
