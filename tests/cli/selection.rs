//! Saved settings change only on request, and `resume` does not depend on them.

use serde_json::json;

use crate::support::*;

#[test]
fn resume_finishes_the_games_of_every_network_and_account_with_nothing_selected() {
    let tables = [Table::new(""), Table::new("--fee-bps 0")];
    let home = Home::new();
    for (table, account) in tables.iter().zip(["alice", "deployer"]) {
        table.stake(BOB, 10);
        home.run(&format!(
            "make {PAPER} --account {account} --rpc-url {} --contract {}",
            table.node.url, table.contract
        ))
        .ok();
        table.reveal(BOB, 0);
    }
    assert!(!home.path("rps/settings.json").exists());
    let resumed = home.json("resume");
    let mut payouts: Vec<_> =
        resumed["matches"].as_array().unwrap().iter().map(|game| game["payout"].clone()).collect();
    payouts.sort_by_key(ToString::to_string);
    assert_eq!(payouts, [18, 19].map(|finneys| json!((finneys * FINNEY).to_string())));
}

#[test]
fn a_flag_keeps_resume_to_its_own_account() {
    let table = Table::new("");
    table.run(&format!("make {PAPER} --account alice")).ok();
    table.run(&format!("make {ROCK} --account bob")).ok();
    table.run("show 0").ok();
    assert_eq!(table.json("resume --account deployer")["matches"], json!([]));
    assert_eq!(table.live().len(), 1);
    assert_eq!(table.json("resume --account bob")["matches"].as_array().unwrap().len(), 1);
}

#[test]
fn an_invitation_changes_no_setting_and_its_crashed_guest_resumes_with_no_flags() {
    let pair = Pair::public("");
    let mut ben = Home::new();
    let saved = Proxy::start(&pair.node, |_: &Request| Reply::Status(403)).url;
    ben.run(&format!("network add sepolia --chain-id 11155111 --rpc-url {saved}")).ok();
    let settings = ben.read("rps/settings.json");

    ben.flags = format!("--yes --network sepolia --rpc-url {}", pair.node.url);
    let mut host = pair.start(&format!("invite --direct {ANN} {TEN_FINNEYS} --fund --strategy rock"));
    let mut guest = ben.start_at_terminal(&format!("join {} {BEN} {}", host.ticket(), ben.flags));
    guest.expect("Ben | Ann").signal(Signal::SIGKILL).finish();
    ben.flags.clear();
    ben.run("resume --strategy paper").ok().says("You won");
    host.finish();
    assert_eq!(ben.read("rps/settings.json"), settings);
}

#[test]
fn deploying_through_another_url_keeps_the_saved_one() {
    let (_anvil, node) = start_public_anvil(77);
    let (_other, dev_node) = start_anvil("");
    let home = Home::new();
    for (name, node, key) in [("mine", &node, DANA_KEY), ("dev", &dev_node, ALICE_KEY)] {
        let saved = Proxy::start(node, Request::forward).url;
        home.run(&format!("network add {name} --rpc-url {saved}")).ok();
        let address = home.json(&format!("deploy --yes --private-key {key} --rpc-url {}", node.url))["address"].clone();
        assert!(home.read("rps/settings.json").contains(&saved));
        assert_eq!(home.json("info")["address"], address);
    }
}
