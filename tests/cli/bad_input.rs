//! Each refusal names its cause and the next step, and sends nothing.

use alloy::primitives::Address;
use serde_json::json;

use crate::support::*;

#[track_caller]
fn expect_refusals(table: &Table, cases: &[(&str, i32, &str, &str)]) {
    let block = table.node.block();
    for (arguments, code, cause, next_step) in cases {
        let output = table.run(arguments).exits(*code).says(cause).says(next_step);
        assert_eq!(output.stdout, "", "{arguments}");
    }
    assert_eq!(table.node.block(), block);
}

#[test]
fn wrong_usage() {
    let table = Table::new("");
    let many = format!("deploy {}", (0..257).map(|i| format!("{i} ")).collect::<String>());
    expect_refusals(
        &table,
        &[
            ("play stone --stake 1ether", 2, "unknown move", "rock, paper, scissors"),
            ("play --stake 1ether", 2, "no answer", "rps play 1"),
            ("play rock --stake 1", 2, "no unit", "0.01ether"),
            ("play rock --stake 0,5ether", 2, "comma", "0.01ether"),
            ("play rock --stake -1ether", 2, "sign", "0.01ether"),
            ("play rock --stake 1wei", 2, "minimum", "stake 0.0001ether or more"),
            ("play rock --stake 99999999999ether", 2, "maximum", "stake less"),
            ("play rock --stake 1ether --against alice", 2, "yourself", "friend"),
            (
                "play rock --stake 1ether --against 0x3C44CdDdB6a900fa2b585dd299e03d12FA4293Bc",
                2,
                "checksum",
                "copy it again",
            ),
            ("play rock --stake 1ether --private-key 0x1234", 2, "not a private key", "64 hex digits"),
            ("make rock --stake 1ether --secret 1234", 2, "too short", "leave out --secret"),
            ("see one", 2, "give a number", "--help"),
            ("deploy a b c d", 2, "even", "rock paper scissors"),
            ("deploy a b a", 2, "`a` is repeated", "rock paper scissors"),
            ("deploy a b ''", 2, "0 bytes", "1 to 32"),
            (&many, 2, "too many", "255"),
            ("deploy --fee-bps 1001", 2, "fee", "at most 1000"),
            ("deploy --bond-bps 5001", 2, "bond", "at most 5000"),
            ("deploy --reveal-blocks 0", 2, "--reveal-blocks", "at least 1"),
            ("info --network nowhere", 2, "no network named", "rps network list"),
            ("info --rpc-url ws://127.0.0.1:1", 2, "http or https", "for example"),
            ("wallet new ../escape", 2, "cannot name", "letters"),
            ("bot --stake 1ether --strategy psychic", 2, "unknown strategy", "random"),
        ],
    );
}

#[test]
fn too_early_too_late_and_not_yours() {
    let table = Table::new("--reveal-blocks 9");
    let secret = "0123456789abcdef0123456789abcdef";
    table.run(&format!("make {PAPER} --secret {secret}")).ok();
    expect_refusals(
        &table,
        &[
            ("show 0", 1, "no opponent", "rps resume"),
            ("claim 0", 1, "601 blocks from now", "rps cancel 0"),
            ("cancel 0 --account bob", 1, "belongs to", "--account"),
            ("claim 7", 1, "no match has the number 7", "rps history"),
            ("secret 7", 1, "no secret", "rps secret"),
            ("play rock --stake 0.01ether", 1, "your own offer", "rps resume"),
            (&format!("make rock --stake 1ether --secret {secret}"), 2, "used before", "leave out --secret"),
        ],
    );
    table.stake(BOB, 10);
    expect_refusals(
        &table,
        &[
            ("cancel 0", 1, "an opponent has joined", "by block 13"),
            ("claim 0", 1, "10 blocks from now", "rps resume"),
            ("show 1", 1, "no secret for index 1", "give the secret"),
            ("show 0 --secret wrong", 1, "does not open", "check"),
            ("show 0 --confirmations 2", 1, "2 confirmations", "rps resume"),
        ],
    );
    table.node.mine(9);
    expect_refusals(&table, &[("show 0", 1, "too late", "rps claim 0")]);
}

#[test]
fn no_node_no_contract_and_no_money() {
    let table = Table::new("");
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    table.run(&format!("make {ROCK}")).ok();
    // Enough for a second stake and its gas, but not for the first one's reveal as well.
    table.node.set_balance(ALICE, 25 * FINNEY);
    expect_refusals(
        &table,
        &[
            (&format!("lobby --rpc-url http://{closed}"), 1, "cannot reach", "rps node"),
            (&format!("lobby --contract {BOB}"), 1, "no contract", "rps deploy"),
            ("lobby --contract 0x4e59b44847b379578588920cA78FbF26c0B4956C", 1, "contract at", "check the address"),
            ("play rock --stake 0.0225ether", 1, &ALICE.to_string(), "send it at least"),
            ("wallet transfer bob 0.0245ether", 1, "reveals still due", "send it at least"),
            ("play rock --stake 0.002ether --confirmations 599", 1, "too short", "--reveal-blocks"),
            ("play rock --stake 0.002ether --max-fee 1wei", 1, "ceiling", "--max-fee"),
            ("play rock --stake 1ether --account carol", 1, "no account named", "rps wallet new"),
        ],
    );
    Home::new().run(&format!("play {ROCK}")).exits(1).says("no network is selected").says("rps node");
}

#[test]
fn a_lookalike_with_the_very_same_code_is_refused() {
    let mut table = Table::new("");
    let lookalike = Address::repeat_byte(0x42);
    table
        .node
        .rpc("anvil_setCode", json!([lookalike, table.node.rpc("eth_getCode", json!([table.contract, "latest"]))]));
    for slot in (0..300).map(quantity) {
        let word = table.node.rpc("eth_getStorageAt", json!([table.contract, slot, "latest"]));
        table.node.rpc("anvil_setStorageAt", json!([lookalike, slot, word]));
    }
    table.contract = lookalike;
    table.home.variables.push(("RPS_CONTRACT", lookalike.to_string()));
    expect_refusals(&table, &[(&format!("play {PAPER}"), 1, "not a released version", "--trust-contract")]);
    table.against_bob(|| table.run(&format!("play {PAPER} --trust-contract")).ok());
    table.expect_one_win();
}

#[test]
fn escape_codes_in_move_names_never_reach_the_terminal() {
    let table = Table::new("'\x1b[2Jrock' '\x1b]0;paper\x07' '\u{9b}31m\rscissors'");
    table.against_bob(|| table.feed("play --stake 0.01ether", "2\n").ok().says("\\u{1b}[2Jrock").never_says("\x1b"));
    for command in
        ["rules", "info", "history", "see 0", "secret 0", "play 9 --stake 1ether", "rules --json", "info --json"]
    {
        let output = table.run(command).exits(if command.starts_with("play") { 2 } else { 0 });
        output.never_says("\x1b").never_says("\x07").never_says("\r").never_says("\u{9b}");
    }
    table.expect_one_win();
}

#[test]
fn a_secret_typed_in_the_wrong_place_is_not_repeated() {
    let table = Table::new("");
    for secret in [&ALICE_KEY[2..], &format!("https://node.invalid/{API_KEY}")] {
        for slip in [
            "",
            "show 0",
            "show",
            "wallet new",
            "info --network",
            "info --contract",
            "wallet balance --account",
            "wallet balance --keystore",
            "play --stake",
        ] {
            let output = table.run(&format!("{slip} {secret}")).never_says(&secret[secret.len() - 12..]);
            assert_ne!(output.code, Some(0));
        }
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let home = Home::new();
    let output = home.sh("(sleep 0.2; rps demo; echo $? >&2; rps completions bash; echo $? >&2) | true");
    assert_eq!(output.stderr, "0\n0\n");
}
