//! `--artifact`: simulating, deploying and playing on a contract of one's own.

use serde_json::{Value, json};

use crate::support::*;

fn home_with(artifact: &Value) -> Home {
    let home = Home::new();
    home.write("Mine.json", artifact.to_string());
    home
}

fn finneys(count: i128) -> Value {
    json!((count * FINNEY).to_string())
}

#[test]
fn the_released_artifact_gives_what_no_artifact_gives_however_it_was_saved() {
    let home = Home::new();
    let sim = "sim --games 1200 --players rational,learner --seed 3";
    let plain = home.json(sim);
    let text = serde_json::to_string_pretty(&released_contract()).unwrap().replace('\n', "\r\n");
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [format!("\u{feff}{text}").into_bytes(), utf16] {
        home.write("Mine.json", saved);
        let mut own = home.json(&format!("{sim} --artifact Mine.json"));
        assert_eq!(own.as_object_mut().unwrap().remove("built_in").unwrap(), plain);
        assert_eq!(own, plain);
    }
}

#[test]
fn a_changed_contract_is_compared_with_the_built_in_one_on_the_same_moves() {
    let home = home_with(&changed_contract());
    let sim = "sim --games 100 --players paper,rock --artifact Mine.json";
    let report = home.json(sim);
    assert_eq!([&report["fees"], &report["built_in"]["fees"]], [&finneys(50), &finneys(100)]);
    assert_eq!(report["players"][1]["net"], finneys(-950));
    assert_eq!(report["break_even_bond_bps"], Value::Null);
    home.run(sim).ok().says("The same moves on").says("-0.05 ETH");
}

#[test]
fn a_contract_that_counts_in_seconds_and_pays_on_request_is_simulated_from_its_balances() {
    let home = Home::new();
    let contract = format!("--constructor-args none --artifact '{}'", forge_artifact("Faulty").display());
    let report = home.json(&format!("sim --games 1100 --players paper,sore-loser {contract}"));
    let wins = |report: &Value| [0, 1].map(|player| i128::from(report["players"][player]["wins"].as_u64().unwrap()));
    let [won, lost] = wins(&report);
    assert_eq!([won, lost], wins(&report["built_in"]));
    assert_eq!((&report["players"][0]["net"], &report["forfeits"]), (&finneys(10 * (won - lost)), &json!(won)));
    assert_eq!((&report["fees"], &report["fee_bps"]), (&json!("0"), &Value::Null));
    home.run(&format!("sim --fee-bps 100 {contract}")).exits(2).says("--fee-bps would be ignored");
}

#[test]
fn a_bad_artifact_gets_a_message_that_names_the_cause() {
    let home = Home::new();
    let mut lacking = released_contract();
    lacking["abi"].as_array_mut().unwrap().retain(|item| item["name"] != "seeAmove");
    home.write("lacking.json", lacking.to_string());
    home.write("abi.json", released_contract()["abi"].to_string());
    home.write("interface.json", json!({"abi": released_contract()["abi"], "bytecode": "0x"}).to_string());
    home.write("Mine.sol", "contract Mine {}");
    std::fs::File::create(home.path("huge.json")).unwrap().set_len(1 << 36).unwrap();
    let [faulty, unlinked] = ["Faulty", "Unlinked"].map(|name| format!("'{}'", forge_artifact(name).display()));
    let with = |fault| format!("{faulty} --constructor-args {fault}");
    for (artifact, cause) in [
        ("lacking.json", "lacks seeAmove(uint256)"),
        ("abi.json", "not a forge or Hardhat artifact"),
        ("Mine.sol", "not a forge or Hardhat artifact"),
        ("interface.json", "bytecode is empty"),
        ("huge.json", "32 MiB"),
        ("nowhere.json", "nowhere.json"),
        (&unlinked, "not linked"),
        (&faulty, "--constructor-args"),
        (&with("one two"), "constructor(string fault)"),
        (&with("constructor-reverts"), r#"the constructor of Faulty reverts with Refused(rule: "no")"#),
        (&with("constructor-loops"), "endless loop"),
        (&with("stake-loops"), "makeAmove of Faulty ran out of gas"),
        (&with("no-event"), "emits no MakeAmove"),
    ] {
        for command in ["audit", "sim", "demo"] {
            let output = home.run(&format!("{command} --artifact {artifact}")).says(cause);
            assert!(matches!(output.code, Some(1 | 2)), "{command} {artifact}");
        }
    }
    home.run(&format!("node --port 0 --artifact {}", with("none"))).exits(2).says("could not play on Faulty");
}

#[test]
fn the_home_that_deployed_a_changed_contract_trusts_it_and_no_series_is_staked_there() {
    let home = home_with(&changed_contract());
    let (mut node, chain) = start_node(&home, "--artifact Mine.json");
    let contract = node.text().split_once("Contract: ").unwrap().1[..42].to_owned();
    let stranger = Home::new();
    let bobs = format!("play {ROCK} --account bob --rpc-url {} --contract {contract}", chain.url);
    stranger.run(&bobs).says("--trust-contract").never_says("waiting");
    home.run("play --best-of 3 --stake 0.01ether --strategy rock").says("no series").never_says("waiting");
    assert_eq!(chain.receipts().len(), 1);

    let mut bob = stranger.start(&format!("{bobs} --trust-contract"));
    assert_eq!(home.json(&format!("play {PAPER}"))["payout"], finneys(19));
    bob.finish().ok();
    node.expect("calls showMyMove").expect("fee: 500000000000000)");

    // This is version 1 of the file that makes the home trust the contract.
    let saved: Value =
        serde_json::from_str(&home.read(&format!("rps/contracts/31337-{}.json", contract.to_lowercase()))).unwrap();
    assert_eq!(saved["version"], 1);
}

#[test]
fn a_changed_contract_is_deployed_alone() {
    let (_anvil, node) = start_anvil("");
    let home = home_with(&changed_contract());
    let deploy = format!("deploy --artifact Mine.json --rpc-url {}", node.url);
    home.run(&format!("{deploy} --series")).exits(2).says("no series");
    home.run(&deploy).ok().says("--trust-contract");
    assert_eq!(node.receipts().len(), 1);
    home.run(&format!("make {ROCK}")).ok();
}
