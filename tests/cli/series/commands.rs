//! Series in the other commands, and bad input.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn an_offer_is_in_the_lobby_and_can_be_seen_cancelled_and_claimed() {
    let pair = Pair::new("--reveal-blocks 30").shorten_waits(PROMPT_TURN_1);
    let offer = |flags: &str| {
        _ = pair
            .start(&format!("{BEST_OF_3} {flags}"))
            .expect("waiting for an opponent")
            .signal(Signal::SIGKILL)
            .finish()
    };
    offer("--against bob");
    let listed = pair.other.json("lobby")["series"][0].clone();
    assert_eq!(json!([listed["series"], listed["best_of"], listed["against"]]), json!(["1", 3, BOB.to_string()]));
    assert_eq!(pair.json("lobby --account deployer")["series"], json!([]));
    assert_eq!(pair.other.json("see 1")["status"], "Offered");
    pair.other.run("cancel 1").exits(1).says("belongs to");
    pair.run("claim 1").exits(1).says("too early");
    assert_eq!(pair.json("cancel 1")["result"], "refunded");
    pair.run("cancel s1").ok();

    offer("--chain-only");
    let mut guest = pair.other.start(&format!("{BEST_OF_3} --chain-only"));
    eventually(|| "turn 1".into(), || pair.series(2).turn.number == 1);
    guest.signal(Signal::SIGKILL).finish();
    pair.run("resign 2").exits(1).says("costs only the bond");
    pair.other.run("claim 2").exits(1).says("too early");
    pair.node.mine(31);
    assert_eq!(pair.other.json("claim 2")["status"], "HostAbsent");
    for home in [&pair.home, &pair.newcomer()] {
        let series = home.json("history")["series"].as_array().unwrap().clone();
        let endings: Vec<Value> =
            series.iter().map(|one| json!([one["series"], one["status"], one["payout"]])).collect();
        assert_eq!(
            endings,
            [
                json!(["1", "Cancelled", (10 * FINNEY).to_string()]),
                json!(["2", "HostAbsent", (9 * FINNEY).to_string()])
            ]
        );
    }
    pair.run("see 2").ok().says("alice never came").says("turn 1: 0-0");
    pair.expect_money(-1, 1, 0);
    pair.run("see s3").exits(1).says("no series 3");
}

#[test]
fn bots_play_series_and_the_owner_collects_from_both_contracts() {
    let pair = Pair::new("");
    let bot = |home: &Home, choice| {
        home.start(&format!("bot --best-of 3 --stake 0.01ether --max-games 2 --strategy {choice} --json"))
    };
    let mut winner = bot(&pair.home, "paper");
    winner.expect("waiting for an opponent");
    assert_eq!(bot(&pair.other, "rock").finish().json()["games"], 2);
    let log = winner.finish().never_says("Ctrl-C").never_says("Stay until");
    let first_throw = log.stderr.lines().find(|line| line.contains("Throw 1")).unwrap();
    let time: String = first_throw[..20].chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
    assert_eq!(time, "0000-00-00 00:00:00 ");
    assert_eq!(log.json()["net"], (16 * FINNEY).to_string());
    pair.expect_money(16, -18, 2);

    pair.against_bob(|| pair.run(&format!("play {PAPER}")).ok());
    assert_eq!(pair.json("owner funds")["amount"], (3 * FINNEY).to_string());
    pair.run(&format!("owner transfer {ALICE}")).ok();
    assert_eq!(pair.json("owner accept --account alice")["series_owner"], ALICE.to_string());
    let collected = pair.json("owner collect --account alice");
    assert_eq!(
        (&collected["amount"], collected["transactions"].as_array().unwrap().len()),
        (&json!((3 * FINNEY).to_string()), 2)
    );
    assert_eq!([pair.contract, pair.table.contract].map(|contract| pair.node.balance(contract)), [0, 0]);
}

#[test]
fn an_account_that_cannot_pay_for_calling_both_contracts_calls_neither() {
    let pair = Pair::new("");
    for (account, command) in [(DEPLOYER, "owner transfer alice"), (ALICE, "owner accept --account alice")] {
        let before = pair.node.block();
        // The balance grows by less than double, so at some point it covers one call and not two.
        let mut balance = FINNEY / 1000;
        loop {
            pair.node.set_balance(account, balance);
            let output = pair.run(command);
            if output.code == Some(0) {
                break;
            }
            output.exits(1).says("not enough funds");
            assert_eq!(pair.node.block(), before, "`{command}` stopped halfway");
            balance += balance / 2;
        }
        assert!(balance > FINNEY / 1000);
        assert_eq!(pair.node.block(), before + 2);
    }
}

#[test]
fn a_payout_that_cannot_be_delivered_is_withdrawn() {
    let pair = Pair::new("");
    // INVALID, so that Bob's account takes no ether.
    let [mut host, mut guest] = pair.sit("play --best-of 1 --stake 0.01ether");
    guest.expect("Connected");
    pair.node.rpc("anvil_setCode", json!([BOB, "0xfe"]));
    guest.send("rock\n");
    host.send("paper\n").finish().ok();
    guest.finish().ok().says("held as credit");
    pair.node.rpc("anvil_setCode", json!([BOB, "0x"]));
    assert_eq!(pair.other.json("withdraw")["amount"], FINNEY.to_string());
    pair.expect_money(8, -9, 1);
}

#[test]
fn a_missing_series_contract_is_deployed_only_once_its_cost_is_accepted() {
    let mut table = Table::public(77, "");
    assert_eq!(table.json("info")["series_address"], Value::Null);
    table.home.flags = format!("--private-key {DANA_KEY}");
    let play = format!("{BEST_OF_3} --chain-only");
    table.feed(&play, "n\n").exits(1).says("nobody has deployed").says("Spend about");
    assert_eq!(table.node.receipts().len(), 1);
    table.feed(&play, "y\nn\n").exits(1).says("Stake 0.01 ETH on the best of 3");

    let address = table.json("info")["series_address"].clone();
    assert_eq!(table.json("deploy --series --verification out")["series_address"], address);
    let compiled = table.sh("solc --standard-json < out/series-standard-input.json").json();
    let code = compiled["contracts"]["contracts/Series.sol"]["Series"]["evm"]["bytecode"]["object"]
        .as_str()
        .unwrap()
        .to_owned();
    let deployment = table.node.rpc("eth_getTransactionByHash", json!([table.node.receipts()[1]["transactionHash"]]));
    assert!(deployment["input"] == format!("0x{:064}{code}{}", 0, table.read("out/series-constructor-arguments.txt")));
}

#[test]
fn bad_input_gets_its_cause_and_costs_nothing() {
    let pair = Pair::new("");
    for (flags, code, cause) in [
        ("--best-of 4", 2, "must be odd"),
        ("--best-of 0", 2, "at least one"),
        ("--best-of 511", 2, "at most the best of 509"),
        ("--best-of 3 --relay relay.example", 2, "not an http or https URL"),
        ("--best-of 3 --relay ftp://127.0.0.1", 2, "not an http or https URL"),
        ("--best-of 3 --chain-only --direct", 2, "cannot be used with"),
        ("--best-of 3 --strategy clever", 2, "unknown strategy"),
        ("--best-of 3 --strategy exec:no-such-program", 1, "cannot be run"),
        ("--best-of 3 lizard", 2, "unknown move"),
        ("--best-of 3 --against alice", 2, "yourself"),
        ("--best-of 3 --record nowhere/series.json", 1, "cannot write"),
        ("--direct", 2, "is for a series"),
    ] {
        pair.run(&format!("play --stake 0.01ether {flags}")).exits(code).says(cause);
    }
    // Enough for the stake and a single match, but not for 104 turns.
    pair.node.set_balance(ALICE, 15 * FINNEY);
    pair.run("play --best-of 49 --stake 0.01ether").exits(1).says("gas for a dispute").says("send it");
    assert!(pair.transactions().is_empty());
    pair.other.start("play --best-of 3 --stake 0.0001ether").expect("rivals the stake");
}

#[test]
fn the_practice_table_plays_a_series_and_the_demo_tells_a_dispute() {
    let home = Home::new();
    let played = home.feed("--json", "play --best-of 5 --stake 0.01ether --strategy cycle\nplay --best-of 1 --stake 0.02ether --chain-only\nrock\n").ok();
    let results: Vec<Value> = played.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let best = |result: &Value| result["score"].as_array().unwrap().iter().filter_map(Value::as_u64).max();
    assert_eq!(results.iter().map(best).collect::<Vec<_>>(), [Some(3), Some(1)]);
    assert_eq!(results[1]["throws"][0]["move"], "rock");

    home.run("demo --scenario series").ok().says("Alice 2, Bob 0").says("the turn is not valid");
    assert_eq!(home.json("demo --scenario series")["payouts"], json!(["18000000000000000", "1000000000000000"]));
}

#[test]
fn the_library_plays_a_series_in_one_call() {
    let pair = Pair::new("");
    let mut host = pair.other.start(&format!("{BEST_OF_3} --strategy rock"));
    let outcome = runtime().block_on(async {
        let account =
            rps::Account::new(rps::Chain::connect(&pair.node.url).await?, ALICE_KEY, rps::Journal::in_memory()?)?;
        let player = rps::Player::new(account, pair.table.contract).await?;
        player.play_series(3, rps::parse_amount("0.01ether")?, None, |last| u8::from(last.is_some())).await
    });
    let outcome = outcome.unwrap();
    let throws: Vec<_> = outcome.throws.iter().map(|throw| (throw.own, throw.other)).collect();
    assert_eq!((outcome.result, throws), (rps::Status::Win, vec![(0, 0), (1, 0), (1, 0)]));
    host.finish().ok();
    pair.expect_money(8, -9, 1);
}

#[test]
fn a_record_and_a_series_of_the_journal_are_checked_against_the_chain() {
    let play = |pair: &Pair| {
        let mut host = pair.start(&format!("{BEST_OF_3} --strategy paper --record game.json"));
        host.expect("waiting for an opponent");
        pair.other.run(&format!("{BEST_OF_3} --strategy rock")).ok();
        host.finish().ok();
    };
    let [pair, elsewhere] = [(); 2].map(|()| Pair::new(""));
    play(&pair);
    play(&elsewhere);
    let checked = serde_json::json!({"status": "HostWon", "keys_checked": true});
    assert_eq!(pair.other.json("verify s1")["chain"], checked);
    assert!(pair.json("verify game.json")["chain"].is_null());
    assert_eq!(pair.json(&format!("verify game.json --rpc-url {}", pair.node.url))["chain"], checked);
    pair.run(&format!("verify game.json --rpc-url {}", elsewhere.node.url))
        .exits(1)
        .says("other keys were staked with");
    pair.run("verify 2").exits(1).says("no series 2");

    let host_key = pair.run("verify game.json").ok().after("Host's key:");
    assert_eq!(pair.newcomer().json("see s1")["keys"][0], host_key);
}

#[test]
fn resigning_with_no_journal_asks_first_even_on_a_dev_chain() {
    let pair = Pair::new("");
    let [mut host, mut guest] = pair.sit(BEST_OF_3);
    host.send("paper\n");
    guest.send("rock\n").expect("Throw 1:");
    let laptop = pair.newcomer();
    laptop.run("resign 1").exits(1).says("the score is unknown");
    assert_eq!(pair.series(1).status, ISeries::Status::Playing);
    laptop.feed("resign 1", "y\n").ok();
    assert_eq!(pair.series(1).status, ISeries::Status::GuestWon);
}
