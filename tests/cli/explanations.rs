//! What happened on the chain, in words: the node's log, and `see`.

use alloy::primitives::{U256, keccak256};
use alloy::sol_types::SolCall;
use serde_json::json;

use crate::support::*;

#[test]
fn the_nodes_log_and_see_explain_a_call_and_a_revert_in_the_same_words() {
    let home = Home::new();
    let (mut log, node) = start_node(&home, "");
    let stake = home.json(&format!("make {ROCK}"))["transactions"][0].clone();
    log.expect("alice calls makeAmoveWith(").expect("emits MakeAmove(addr: alice, index: 0)");
    let seen = home.json(&format!("see {}", stake.as_str().unwrap()));
    let receipt = node.rpc("eth_getTransactionReceipt", json!([stake]));
    assert_eq!((&seen["function"], &seen["error"]), (&json!("makeAmoveWith"), &json!(null)));
    assert_eq!(seen["gas"], json!(number(&receipt["gasUsed"])));
    assert_eq!(seen["events"][1], json!({"name": "MakeAmove", "arguments": {"addr": ALICE.to_string(), "index": "0"}}));

    let data = alloy::hex::encode_prefixed(Rps::cancelMoveCall { index: U256::from(98) }.abi_encode());
    let refused = json!([{"from": BOB, "to": receipt["to"], "data": data, "gas": "0x50000"}]);
    let hash = node.rpc("eth_sendTransaction", refused);
    let reason = "reverts with UnknownIndex(): the contract refuses: no match has this index";
    log.expect("bob calls cancelMove(index: 98)").expect(reason);
    let see = format!("see {}", hash.as_str().unwrap());
    home.run(&see).ok().says("bob calls cancelMove(index: 98)").says(reason);
    assert_eq!(home.json(&see)["arguments"], json!({"index": "98"}));
    home.run(&format!("see {}", keccak256("nothing"))).exits(1).says("knows no transaction");
}

#[test]
fn see_gives_all_that_is_needed_to_recompute_the_hashes() {
    let table = Table::new("");
    table.run(&format!("make {PAPER}")).ok();
    table.run(&format!("make {ROCK} --account bob")).ok();
    table.run("show 0").ok();
    assert_eq!(table.json("see 0")["secrets"][1], json!(null));
    table.run("claim 0").exits(1).says("`rps chain mine ");
    table.run("show 1 --account bob").ok();
    let seen = table.json("see 0");
    for (side, choice) in [(0, 1), (1, 0)] {
        let secret = seen["secrets"][side].as_str().unwrap();
        assert_eq!(json!(keccak256([&[choice], secret.as_bytes()].concat())), seen["commitments"][side]);
        table.run("see 0").ok().says(secret);
    }
}

#[test]
fn a_game_on_a_preset_ends_with_its_explorer_link() {
    let table = Table::public(11_155_111, "");
    table.node.rpc("evm_setIntervalMining", json!([1]));
    let played = table.against_bob(|| table.run(&format!("play {PAPER}")).ok());
    let last = played.stdout.lines().last().unwrap().trim();
    let hash = last.rsplit_once("https://sepolia.etherscan.io/tx/").unwrap().1;
    assert_eq!(table.json(&format!("see {hash}"))["function"], "showMyMove");
}
