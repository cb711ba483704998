//! The lines of `watch`, with every kind of event.

use serde_json::json;

use super::shapes::Shapes;
use crate::support::*;

fn start_watching(home: &Home) -> Process {
    let mut watch = home.start("watch --json");
    watch.expect("Watching");
    watch
}

fn shapes_of_lines(watch: &mut Process) -> String {
    let mut shapes = Shapes::default();
    shapes.add_lines("watch", &watch.signal(Signal::SIGINT).finish().ok().stdout);
    shapes.text
}

#[test]
fn of_matches_and_money() {
    let table = Table::new("");
    let mut watch = start_watching(&table);

    table.run(&format!("make {PAPER} --against bob")).ok();
    table.run("cancel 0").ok();

    // With INVALID as its code, Bob's account takes no ether, and so his payout is credited.
    table.stake(BOB, 10);
    table.run(&format!("make {PAPER}")).ok();
    table.reveal(BOB, 2);
    table.node.rpc("anvil_setCode", json!([BOB, "0xfe"]));
    table.run("show 3").ok();
    table.node.rpc("anvil_setCode", json!([BOB, "0x"]));
    for command in ["withdraw --account bob", "owner collect", "owner transfer bob", "owner accept --account bob"] {
        table.run(command).ok();
    }

    table.stake(CAROL, 10);
    watch.expect("owner_changed").expect("offered");
    table.node.rpc("anvil_reorg", json!([1, []]));
    watch.expect("reorged");

    insta::assert_snapshot!(shapes_of_lines(&mut watch));
}

#[test]
fn of_series() {
    let (_anvil, node) = start_anvil("");
    let mut home = Home::new();
    home.variables.push(("ETH_RPC_URL", node.url.clone()));
    home.shorten_waits(PROMPT_TURN_1);
    // The match contract starts alone, so that `watch` sees the series contract deployed.
    let data = std::fs::read_to_string(checkout().join("tests/fixtures/v1/deployment.hex")).unwrap();
    let deployment = json!({"from": DEPLOYER, "to": CREATE2_DEPLOYER, "data": data.trim()});
    let receipt = node.rpc("eth_sendTransactionSync", json!([deployment]));
    home.variables.push(("RPS_CONTRACT", receipt["logs"][0]["address"].as_str().unwrap().into()));
    let mut watch = start_watching(&home);

    let play = "play --best-of 1 --stake 0.01ether --chain-only";
    let mut host = home.start(&format!("{play} --against bob"));
    host.expect("waiting for an opponent");
    let mut guest = home.start(&format!("{play} --against alice --account bob --strategy rock"));
    // Turn 1 is posted only if the host has not moved yet.
    watch.expect("posted");
    host.send("paper\n").finish().ok();
    guest.finish().ok();
    watch.expect("settled");

    insta::assert_snapshot!(shapes_of_lines(&mut watch));
}
