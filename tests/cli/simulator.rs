use alloy::primitives::{Address, hex};
use alloy::signers::local::MnemonicBuilder;
use serde_json::{Value, json};

use crate::support::*;

fn wei(amount: &Value) -> i128 {
    amount.as_str().unwrap().parse().unwrap()
}

#[test]
fn the_embedded_chain_and_anvil_agree_on_results_balances_and_gas() {
    let mut script = String::from("deploy --reveal-blocks 9 --offer-blocks 9\n");
    let mut secrets = (0..).map(|number| format!("{number:064}"));
    let mut make = |who: &str, against: &str, choice: &str| {
        format!(
            "make {choice} --stake 0.01ether --account {who} --against {against} --secret {}\n",
            secrets.next().unwrap()
        )
    };
    for (moves, ending) in [
        (["paper", "rock"], "show 0\nshow 1 --account bob"),
        (["rock", "rock"], "show 3 --account bob\nshow 2"),
        (["rock", "paper"], "show 4\nchain mine 9\nclaim 4"),
        (["rock", "paper"], "chain mine 10\nclaim 7 --account bob"),
    ] {
        script += &format!("{}{}{ending}\n", make("alice", "bob", moves[0]), make("bob", "alice", moves[1]));
    }
    script += &format!("{}cancel 8\ntop\nowner funds\n", make("alice", "bob", "rock"));
    script += "history\nwallet balance\nhistory --account bob\nwallet balance --account bob\n";

    // The two chains price gas differently, so each balance gets its gas back before they are compared.
    let transcript = |home: &Home| -> Vec<Value> {
        let output = home.feed("--json", &script).ok();
        let (mut documents, mut paid) = (Vec::new(), 0);
        for mut document in output.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            if let Some(matches) = document.get_mut("matches") {
                paid = matches.as_array_mut().unwrap().iter_mut().map(|entry| wei(&entry["gas_cost"].take())).sum();
                for entry in matches.as_array_mut().unwrap().iter_mut() {
                    entry["transactions"].take();
                }
            }
            document["transactions"].take();
            document
                .get_mut("balance")
                .into_iter()
                .for_each(|balance| *balance = json!((wei(balance) + paid - FUNDS) / FINNEY));
            documents.push(document);
        }
        documents
    };
    // Like the practice table, it has its first contracts in blocks 1 and 2.
    let mut table = Table::new("");
    table.home.variables.pop();
    let on_anvil = transcript(&table);
    assert_eq!(transcript(&Home::new()), on_anvil);
    assert_eq!([&on_anvil[on_anvil.len() - 3]["balance"], &on_anvil[on_anvil.len() - 1]["balance"]], [17, -19]);
}

#[test]
#[ignore = "long"]
fn twenty_bots_finish_five_hundred_overlapping_matches_with_the_books_exact() {
    let table = Table::on("--accounts 21", "--reveal-blocks 5000 --offer-blocks 5000");
    let keys: Vec<_> = (1..=20)
        .map(|n| MnemonicBuilder::from_phrase_nth("test test test test test test test test test test test junk", n))
        .collect();
    // Each pair has a stake of its own, so that no bot is left over with matches still to play.
    let start = |(number, key): (usize, &alloy::signers::local::PrivateKeySigner)| {
        table.start(&format!(
            "bot --stake {}finney --max-games 50 --json --private-key {}",
            10 + number / 2,
            hex::encode(key.to_bytes())
        ))
    };
    table.node.automine(false);
    let mut bots: Vec<Process> = keys.iter().enumerate().map(start).collect();
    table.node.await_pool(20);
    // While one bot of each pair sleeps, the other goes on to offer a second match.
    let signal_sleepers = |bots: &mut [Process], signal| {
        for bot in bots.iter_mut().step_by(2) {
            bot.signal(signal);
        }
    };
    signal_sleepers(&mut bots, Signal::SIGSTOP);
    table.node.mine(1);
    table.node.automine(true);
    eventually(|| "more matches than pairs".into(), || table.live().len() > 10);
    signal_sleepers(&mut bots, Signal::SIGCONT);
    while !bots.iter_mut().all(Process::has_ended) {
        let block = table.node.block();
        for bot in &mut bots {
            assert!(!bot.has_ended() || bot.finish().ok().code == Some(0));
        }
        let last_words: Vec<_> = bots.iter().map(|bot| bot.text().lines().last().map(String::from)).collect();
        eventually(
            || format!("progress after {last_words:#?}"),
            || table.node.block() > block + 20 || bots.iter_mut().all(Process::has_ended),
        );
    }
    let tallies: Vec<Value> = bots.iter_mut().map(|bot| bot.finish().json()).collect();

    let addresses: [Address; 20] = std::array::from_fn(|i| keys[i].address());
    table.node.await_pool(0);
    let (gains, receipts) = (table.node.gains(addresses), table.node.receipts());
    for ((tally, gain), key) in tallies.iter().zip(gains).zip(&keys) {
        assert_eq!((&tally["games"], wei(&tally["net"])), (&json!(50), gain));
        let history = table.json(&format!("history --private-key {}", hex::encode(key.to_bytes())));
        let booked: i128 =
            history["matches"].as_array().unwrap().iter().map(|entry| i128::from(entry["gas"].as_u64().unwrap())).sum();
        let played = receipts
            .iter()
            .filter(|receipt| receipt["from"] == json!(key.address()) && receipt["to"] == json!(table.contract));
        assert_eq!(booked, played.map(|receipt| number(&receipt["gasUsed"])).sum::<i128>());
    }
    let fees = table.view(Rps::ownerCollectCall {}).to::<i128>();
    assert_eq!((table.node.balance(table.contract), gains.iter().sum::<i128>()), (fees, -fees));
    assert!(table.live().is_empty());
}

#[test]
fn the_bot_takes_challenges_keeps_to_its_loss_limit_and_stops_cleanly() {
    let table = Table::new("");
    let mut bot = table.start("bot --stake 0.01ether --strategy rock --max-loss 0.025ether --account bob --json");
    table.run(&format!("play {PAPER} --against bob")).ok();
    table.run(&format!("play {PAPER}")).ok();
    assert_eq!(bot.finish().json()["games"], 2);
    table.expect_money(16, -18, 2);

    let mut bot = table.start("bot --stake 0.01ether --account bob");
    bot.expect("waiting for an opponent").signal(Signal::SIGINT).finish().ok().says("Played 0 matches");
    table.expect_money(16, -18, 2);
}

#[test]
fn the_same_seed_gives_the_same_result_on_any_number_of_cores() {
    let home = Home::new();
    let run = |cores: u8, seed: u8| {
        home.sh(&format!(
            "RAYON_NUM_THREADS={cores} rps sim --games 3500 --players random,learner,cycle --seed {seed} --json"
        ))
        .json()
    };
    let report = run(1, 7);
    assert_eq!(report, run(3, 7));
    assert_ne!(report, run(3, 8));
    let players = report["players"].as_array().unwrap();
    assert_eq!(players.iter().map(|player| wei(&player["net"])).sum::<i128>(), -wei(&report["fees"]));
    assert_eq!(
        players.iter().map(|player| player["wins"].as_u64().unwrap()).sum::<u64>() + report["ties"].as_u64().unwrap(),
        3500
    );
}

#[test]
fn strategies_do_what_their_names_say() {
    let home = Home::new();
    let sim = |arguments: &str| home.json(&format!("sim --games 300 {arguments}"));
    let fixed = sim("--players paper,fixed:rock --stake 1ether --fee-bps 100 --bond-bps 0");
    assert_eq!(
        [&fixed["players"][0]["net"], &fixed["players"][1]["net"], &fixed["fees"]].map(wei),
        [294_000, -300_000, 6000].map(|n| n * FINNEY)
    );
    assert!(sim("--players learner,cycle")["players"][0]["wins"].as_u64().unwrap() > 290);

    let sore = sim("--players sore-loser,random");
    assert_eq!(sore["forfeits"], sore["players"][1]["wins"]);
    assert_eq!(sim("--players rational,random --gas-price 1gwei")["forfeits"], 0);
    assert_eq!(sim("--players rational,random --gas-price 100gwei")["forfeits"], sore["forfeits"]);

    let gas = |fork| sim(&format!("--fork {fork}"))["players"][0]["gas"].as_u64().unwrap();
    assert!(gas("amsterdam") > gas("osaka") * 5 / 4);
}

#[test]
fn it_shows_tables_and_charts_and_writes_the_series() {
    let home = Home::new();
    let output = home
        .run("sim --games 3 --players paper,rock --gas-price 0wei --csv series.csv")
        .ok()
        .says("showMyMove")
        .says("Bankroll of rock");
    assert!(output.stdout.lines().all(|line| line.chars().count() <= 80));
    assert_eq!(
        home.read("series.csv").replace("000000000000000", ""),
        "game,\"1 paper\",\"2 rock\",host,guest,host_move,guest_move\n1,8,-9,1 paper,2 rock,paper,rock\n\
         2,16,-18,2 rock,1 paper,rock,paper\n3,24,-27,1 paper,2 rock,paper,rock\n"
    );
}

#[test]
fn bad_settings_are_refused_before_any_work() {
    let home = Home::new();
    for (arguments, cause) in [
        ("--players random,psychic", "unknown strategy `psychic`"),
        ("--players random", "2 to 16"),
        ("--games 0", "--games"),
        ("--fee-bps 1001", "fee"),
        ("--stake 1wei", "minimum"),
        ("a b", "too few"),
    ] {
        home.run(&format!("sim {arguments} --csv series.csv")).exits(2).says(cause);
    }
    assert!(!home.path("series.csv").exists());
}

#[test]
fn each_demo_ends_as_the_contract_says() {
    let home = Home::new();
    for (scenario, payouts, moral) in [
        ("win", [18, 1], "finds rock"),
        ("tie", [10, 10], "finds paper"),
        ("silent", [19, 0], "too early"),
        ("copied", [18, 1], "a copy of the opponent's"),
        ("changed", [18, 1], "does not open the commitment"),
    ] {
        let story = home.run(&format!("demo --scenario {scenario}")).ok().stdout;
        assert!(story.split_whitespace().collect::<Vec<_>>().join(" ").contains(moral), "{story}");
        assert_eq!(
            home.json(&format!("demo --scenario {scenario}"))["payouts"],
            json!(payouts.map(|n| (n * FINNEY).to_string()))
        );
    }
}

#[test]
fn a_table_has_every_player_against_every_other() {
    let home = Home::new();
    let command = "sim --games 30 --players rock,paper,cycle";
    let pairs = home.json(command)["pairs"].take();
    let sure =
        json!({"players": ["rock", "paper"], "games": 10, "wins": [0, 10], "ties": 0, "margin": 6, "better": "paper"});
    let close =
        json!({"players": ["rock", "cycle"], "games": 10, "wins": [3, 3], "ties": 4, "margin": 4, "better": null});
    assert_eq!([&pairs[0], &pairs[1]], [&sure, &close]);
    let text = home.run(command).ok().says("too close to call").stdout;
    assert!(text.lines().any(|line| line.split_whitespace().eq(["2", "paper", "100%", "-", "40%"])), "{text}");
}

#[test]
fn equal_players_pay_equal_gas() {
    let players = Home::new().json("sim --games 10000 --players rock,rock")["players"].take();
    let [first, second] = [0, 1].map(|player| players[player]["gas"].as_u64().unwrap());
    assert!(first.abs_diff(second) < first / 200, "{first} and {second}");
}

#[test]
fn a_plot_has_a_labelled_line_for_each_player_or_setting() {
    let home = Home::new();
    let lines = |arguments: &str| {
        home.run(&format!("sim {arguments} --plot chart.svg")).ok();
        home.read("chart.svg").matches("stroke-width=\"2\"").count() / 2
    };
    assert_eq!(lines("--games 1"), 2);
    assert_eq!(lines("--games 50 --bond-bps 50,100,500"), 3);
    assert_eq!(lines("--games 50 --players 'fixed:<b>,random,cycle' '<b>' 'a&b' c"), 3);
    let chart = home.read("chart.svg");
    assert!(
        ["Matches", "ETH after gas", "&lt;b&gt;"].iter().all(|label| chart.contains(label)) && !chart.contains("<b>")
    );
    assert_eq!(lines(&format!("--games 2400 --players {}", ["random"; 16].join(","))), 16);
    assert!(home.read("chart.svg").len() < 200_000);

    home.write("logo.svg", "<svg/>");
    home.run("sim --games 1 --plot logo.svg").exits(1).says("not a chart of bankrolls");
    assert_eq!(home.read("logo.svg"), "<svg/>");
}

#[test]
fn gas_and_the_bond_are_told_only_when_they_bear_on_what_was_asked() {
    let sim = |flags: &str| Home::new().run(&format!("sim --games 20 {flags}")).ok();
    sim("").never_says("Mean gas").never_says("The bond");
    sim("--gas-price 1gwei").says("Mean gas").says("revealing pays");
    sim("--bond-bps 1000").never_says("Mean gas").says("revealing pays");
    sim("--stake 0.0001ether").says("a rational loser stays silent");
}
