//! The secret can always be got out, and nothing that holds money is lost on the way.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::*;

#[test]
fn secret_works_behind_any_failing_endpoint() {
    let table = Table::new("");
    table.run(&format!("make {PAPER}")).ok();
    let salt = table.json("secret 0")["nonce"].clone();
    let faults: [fn(&Request) -> Reply; 4] = [
        |_| Reply::Status(302),
        |_| Reply::Status(403),
        |request| if request.method == "eth_call" { Reply::result("0x".into()) } else { request.forward() },
        |_| {
            std::thread::sleep(std::time::Duration::from_secs(30));
            Reply::HangUp
        },
    ];
    for fault in faults {
        let secret = table.json(&format!("secret 0 --rpc-url {}", Proxy::start(&table.node, fault).url));
        assert_eq!([&secret["move"], &secret["nonce"]], [&"2".into(), &salt]);
    }
    table.write("rps/settings.json", "damaged");
    assert_eq!(table.sh("ETH_RPC_URL= RPS_CONTRACT= rps secret 0 --json").json()["nonce"], salt);
}

#[test]
fn secret_never_prints_another_chains() {
    let (first, mut second) = (Table::public(77, ""), Table::public(78, ""));
    assert_eq!(first.contract, second.contract);
    second.home.variables.push(("RPS_HOME", first.path("rps").display().to_string()));
    let salts = [&first, &second].map(|table| {
        table.run(&format!("make {PAPER}")).ok();
        table.run("secret 0").ok().after("nonce:")
    });
    let dead = Proxy::start(&first.node, |_: &Request| Reply::Status(403)).url;
    first
        .run(&format!("secret 0 --rpc-url {dead}"))
        .exits(1)
        .says("on chain 77")
        .says("--network")
        .never_says(&salts[1]);
    first.run(&format!("network add first --chain-id 77 --rpc-url {dead}")).ok();
    first.run("secret 0 --network first").ok().says(&salts[0]).never_says(&salts[1]);

    // Nor once the match has ended, and has no commitment to go by.
    first.run("cancel 0").ok();
    first.run("secret 0").ok().says(&salts[0]);
}

#[test]
fn with_no_index_known_it_lists_the_unfinished_and_a_url_alone_waits_for_its_node() {
    let mut table = Table::new("");
    // The contract is the saved one, and the URL a variable's or a flag's.
    table.home.variables.pop();
    let down = Arc::new(AtomicBool::new(false));
    let (shared, sent) = (down.clone(), AtomicBool::new(false));
    let proxy = table.behind(move |request: &Request| {
        let is_first_send = request.transaction().is_some() && !sent.swap(true, Ordering::Relaxed);
        if shared.fetch_or(is_first_send, Ordering::Relaxed) { Reply::Status(403) } else { request.forward() }
    });
    table.start(&format!("play {PAPER}")).expect("goes on trying").signal(Signal::SIGKILL).finish();
    let listed = table.json("secret 0");
    assert_eq!(listed, table.json("secret"));
    assert_eq!(listed["matches"][0]["commitment"], table.live()[0].commitments[0].to_string());

    let mut resume = table.start(&format!("resume --rpc-url {}", proxy.url));
    resume.expect("goes on trying for ten minutes");
    down.store(false, Ordering::Relaxed);
    table.against_bob(|| resume.finish().ok());
    table.expect_one_win();
    assert_eq!(table.json("secret 0")["nonce"], listed["matches"][0]["nonce"]);
}

#[tokio::test]
async fn a_resume_that_fails_keeps_the_outcomes_of_the_matches_that_ended() {
    let mut table = Table::new("--offer-blocks 1");
    table.pair(1);
    table.run("make paper --stake 1ether").ok();
    table.node.mine(2);
    let refusing = Arc::new(AtomicBool::new(true));
    let shared = refusing.clone();
    let proxy = table.behind(move |request: &Request| {
        if request.carries::<Rps::claimAnExpiredMoveCall>() && shared.load(Ordering::Relaxed) {
            Reply::Status(403)
        } else {
            request.forward()
        }
    });
    let (chain, journal) = (
        rps::Chain::connect(&proxy.url).await.unwrap(),
        rps::Journal::open(&table.path("rps/journal.sqlite")).unwrap(),
    );
    let player = rps::Player::new(rps::Account::new(chain, ALICE_KEY, journal).unwrap(), table.contract).await.unwrap();

    let error = tokio::spawn({
        let player = player.clone();
        async move { player.resume().await }
    })
    .await
    .unwrap()
    .unwrap_err();
    assert!(error.kind() == rps::ErrorKind::Refused && !error.hint().unwrap().contains("--"), "{error:?}");
    refusing.store(false, Ordering::Relaxed);
    let results: Vec<_> = player.resume().await.unwrap().iter().map(|outcome| outcome.result).collect();
    assert_eq!((results, player.resume().await.unwrap().len()), (vec![rps::Status::Win, rps::Status::Refunded], 0));
}

#[test]
fn a_wallet_is_kept_while_it_has_a_stake_or_nobody_can_tell() {
    let table = Table::new("");
    table.write("password", "plum");
    // cast's files do not name their address.
    table.sh(&format!("mkdir -p rps/keystores; cast wallet import 'my own' -k rps/keystores --private-key {ALICE_KEY} --unsafe-password plum")).ok();
    table.run(&format!("make {PAPER}")).ok();
    let remove = "wallet remove 'my own' --yes --password-file password";
    table.run(remove).exits(1).says("unfinished matches").says("rps resume --account 'my own'");
    table.write("rps/journal.sqlite", "not a database at all");
    table.run(remove).exits(1).says("is damaged").says("is kept");
    assert!(table.path("rps/keystores/my own").exists());
}

#[test]
fn show_takes_the_secret_at_a_hidden_prompt_or_on_stdin_however_it_was_copied() {
    let table = Table::new("");
    table.pair(3);
    let laptop = table.newcomer();
    let salt_of = |index: u64| table.run(&format!("secret {index}")).ok().after("nonce:");

    let mut typing = laptop.start_at_terminal("show 1 --account deployer");
    typing.expect("(hidden)").send(&format!("0x{}\n", salt_of(0).to_uppercase()));
    typing.finish().ok().never_says(&salt_of(0).to_uppercase());
    laptop.feed("show 2", &table.run("secret 2").stdout).ok();
    laptop.run("show 4").exits(1).says("no secret");
    laptop.feed("show 5", &format!("'{}'\r\n", salt_of(4))).ok();
    table.expect_wins(3);
}
