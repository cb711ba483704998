//! A real node that is not anvil, and the only one at hand that has Amsterdam's prices.

use serde_json::json;

use crate::support::*;

fn start_hardhat(home: &mut Home, settings: &str) -> (Process, Node) {
    let tools = checkout().join(".tools/hardhat");
    assert!(tools.join("node_modules").exists(), "Hardhat is missing: run scripts/setup-hardhat");
    home.write("package.json", r#"{"type": "module"}"#);
    home.write(
        "hardhat.config.js",
        format!("export default {{networks: {{node: {{type: 'edr-simulated', {settings}}}}}}};"),
    );
    std::os::unix::fs::symlink(tools.join("node_modules"), home.path("node_modules")).unwrap();
    let mut process = Process::piped(home.command(&format!(
        "CI=true HARDHAT_DISABLE_TELEMETRY=true exec '{}' node_modules/.bin/hardhat node --hostname 127.0.0.1 --port 0",
        tools.join("node/bin/node").display()
    )));
    process.expect("server at ").expect("\n");
    let url = process.text().split_once("server at ").unwrap().1.lines().next().unwrap().to_owned();
    home.variables.push(("ETH_RPC_URL", url.clone()));
    (process, Node::at(&url))
}

fn a_match_a_forfeit_and_a_crash(settings: &str) {
    let mut home = Home::new();
    let (_hardhat, node) = start_hardhat(&mut home, settings);
    let contract =
        home.json("deploy --reveal-blocks 100000 --offer-blocks 100000")["address"].as_str().unwrap().parse().unwrap();

    let players = [format!("play {PAPER}"), format!("play {ROCK} --account bob")].map(|command| home.start(&command));
    for mut player in players {
        player.finish().ok();
    }

    home.run(&format!("make {PAPER} --account bob")).ok();
    let mut alice = home.start(&format!("play {ROCK}"));
    alice.expect("waiting for your opponent to reveal");
    home.run("chain mine 100000").ok();
    alice.finish().ok().says("by forfeit");

    home.start(&format!("play {PAPER}")).expect("waiting for an opponent").signal(Signal::SIGKILL).finish();
    let mut bob = home.start(&format!("play {ROCK} --account bob"));
    bob.expect("waiting for your opponent to reveal");
    home.run("resume").ok().says("paper beats rock");
    bob.finish().ok();

    for (name, address, gain) in [("alice", ALICE, 8 + 9 + 8), ("bob", BOB, -9 - 10 - 9)] {
        let matches = home.json(&format!("history --account {name}"))["matches"].take();
        let gas: i128 = matches
            .as_array()
            .unwrap()
            .iter()
            .map(|found| found["gas_cost"].as_str().unwrap().parse::<i128>().unwrap())
            .sum();
        assert_eq!(node.balance(address) + gas - FUNDS, gain * FINNEY);
    }
    assert_eq!(
        (node.balance(contract), &home.json("owner collect")["amount"]),
        (3 * FINNEY, &json!((3 * FINNEY).to_string()))
    );
}

#[test]
#[ignore = "long"]
fn at_osaka_prices() {
    a_match_a_forfeit_and_a_crash("hardfork: 'osaka'");
}

#[test]
#[ignore = "long"]
fn at_amsterdam_prices() {
    a_match_a_forfeit_and_a_crash("hardfork: 'amsterdam', transactionGasCap: false");
}

#[test]
#[ignore = "long"]
fn a_gas_cap_that_stops_the_deployment_is_named() {
    let mut home = Home::new();
    let _hardhat = start_hardhat(&mut home, "hardfork: 'amsterdam', transactionGasCap: 16777216");
    home.run("deploy").exits(1).says("gas cap");
}
