//! Money moves only when it was meant to, and every sum that is shown is the chain's.

use alloy::consensus::Transaction;
use alloy::primitives::{U256, hex};
use alloy::sol_types::SolValue;
use serde_json::json;

use crate::support::*;

const SEPOLIA_ID: u64 = 11_155_111;

#[test]
fn keys_that_were_typed_early_answer_no_question() {
    let table = Table::public(SEPOLIA_ID, "");
    let transfer = format!("read go; exec rps wallet transfer {ERIN} 1ether --private-key {DANA_KEY}");
    let mut dana = table.sh_at_terminal(&transfer);
    dana.send("\ny\n").expect("[y/N]").send("n\n").finish().says("not confirmed");
    assert_eq!(table.node.balance(ERIN), 0);
}

#[test]
fn a_link_for_a_token_or_another_chain_is_not_paid() {
    let table = Table::public(SEPOLIA_ID, "");
    let pay = |link: String| table.run(&format!("wallet transfer '{link}' 1finney"));
    pay(format!("ethereum:{ERIN}@{SEPOLIA_ID}/transfer?address={BOB}&uint256=1e6")).exits(2).says("token");
    pay(format!("ethereum:{ERIN}@84532")).exits(2).says("is for base-sepolia");
    table.run(&format!("contact add erin eth:{ERIN}")).exits(2).says("every chain");
    table.run(&format!("info --contract eth:{}", table.contract)).exits(2).says("is for chain 1");
    assert_eq!(table.node.balance(ERIN), 0);
    pay(format!("ethereum:{ERIN}@{SEPOLIA_ID}")).ok();
    assert_eq!(table.node.balance(ERIN), FINNEY);
}

#[test]
fn where_money_is_real_yes_accepts_only_a_stake_and_a_chain_that_the_guest_named() {
    let table = Table::public(1, "--series");
    table.node.set_balance(ERIN, FUNDS);
    table.node.rpc("evm_setIntervalMining", json!([1]));
    let mut erin = Home::new();
    erin.flags = format!("--yes --private-key {ERIN_KEY}");
    erin.run(&format!("network add main --rpc-url {}", table.node.url)).ok();
    let meet = |flags: &str| {
        let hosts_flags = format!("{TEN_FINNEYS} --strategy paper --confirmations 1");
        invite_and_join([&table, &erin], &hosts_flags, &format!("--strategy rock --confirmations 1 {flags}"))
    };
    for (flags, cause) in [
        ("--network main", "--yes does not accept"),
        ("--stake 0.01ether", "name it with --network"),
        ("--network main --stake 0.02ether", "and not 0.02 ETH"),
        (&format!("--network main --stake 0.01ether --contract {BOB}"), "is for the contract"),
    ] {
        meet(flags)[1].finish().exits(1).says(cause);
    }
    table.run(&format!("make {PAPER}")).ok();
    erin.run(&format!("join 0 rock --network main --contract {}", table.contract)).exits(1).says("--stake 0.01ether");
    assert_eq!(table.node.balance(ERIN), FUNDS);

    for mut player in meet("--network main --stake 0.01ether") {
        player.finish().ok();
    }
    assert_eq!(table.node.gains([ERIN]), [-9 * FINNEY]);
}

#[test]
fn no_contract_is_paid_for_unless_the_balance_covers_all_that_follows() {
    let (_anvil, node) = start_public_anvil(SEPOLIA_ID);
    let mut home = Home::new();
    home.flags = format!("--yes --private-key {DANA_KEY} --rpc-url {}", node.url);
    let for_one_contract = 4 * FINNEY;
    node.set_balance(DANA, for_one_contract);
    for command in
        ["deploy --series", "invite --direct --stake 1finney", "play --best-of 3 --stake 1finney", "make rock 3finney"]
    {
        home.run(command).exits(1).says("not enough funds");
        assert_eq!(node.balance(DANA), for_one_contract, "{command}");
    }
    home.run("deploy").ok();
}

#[test]
fn a_transfer_of_everything_shrinks_to_pay_a_fee_that_has_risen() {
    let table = Table::public(SEPOLIA_ID, "");
    table.node.set_balance(DANA, 1000 * FINNEY);
    table.node.automine(false);
    let mut transfer = table.start(&format!("wallet transfer {ERIN} all"));
    table.node.await_pool(1);
    let output = table.mine_until_done(&mut transfer, 30 * GWEI);
    let arrived = table.node.balance(ERIN);
    assert!(arrived > 998 * FINNEY && table.node.balance(DANA) < FINNEY, "{arrived}");
    assert_eq!(rps::parse_amount(output.after("Sent").split_once(" to ").unwrap().0).unwrap(), U256::from(arrived));
}

#[test]
fn a_transfer_of_everything_does_not_keep_back_a_stake_that_was_mined_unwatched() {
    let pair = Pair::new("");
    pair.node.automine(false);
    let mut host = pair.start("play --best-of 3 --chain-only --strategy rock --stake 1ether");
    pair.node.await_pool(1);
    host.signal(Signal::SIGKILL).finish();
    pair.node.mine(1);
    pair.node.automine(true);
    pair.run("wallet transfer deployer all").ok();
    assert!(pair.node.balance(ALICE) < 20 * FINNEY);
}

#[test]
fn a_transfer_waits_behind_another_programs_payment() {
    let table = Table::public(SEPOLIA_ID, "");
    table.node.automine(false);
    // Its gas limit keeps it out of the smaller blocks that follow, as a low tip would on a busy chain.
    let payment = format!("cast send {BOB} --value 1ether --gas-limit 5000000 --private-key {DANA_KEY} --async");
    let hash = table.sh(&payment).ok().stdout;
    table.node.rpc("evm_setBlockGasLimit", json!([quantity(3_000_000)]));
    let mut transfer = table.start(&format!("wallet transfer {ERIN} 1finney"));
    table.node.rpc("evm_setIntervalMining", json!([1]));
    transfer.expect("another program's transaction");
    let first_seen = table.node.block();
    eventually(|| "six more blocks".into(), || table.node.block() > first_seen + 6);
    assert!(!transfer.text().contains("replacing it"), "{}", transfer.text());
    table.node.rpc("evm_setBlockGasLimit", json!([quantity(30_000_000)]));
    transfer.finish().ok();
    assert_eq!(table.node.rpc("eth_getTransactionReceipt", json!([hash.trim()]))["status"], "0x1");
}

#[test]
fn a_reveal_reaches_a_market_tip_that_the_endpoint_does_not_know() {
    let mut table = Table::public(SEPOLIA_ID, "--reveal-blocks 24");
    table.home.flags += " --confirmations 1";
    table.pair(1);
    let proxy = table.behind(|request: &Request| match request.transaction() {
        Some(cheap) if cheap.priority_fee_or_price() < 2 * GWEI as u128 => Reply::result(json!(cheap.tx_hash())),
        None if request.method == "eth_maxPriorityFeePerGas" => Reply::result(json!("0x0")),
        _ => request.forward(),
    });
    table.node.rpc("evm_setIntervalMining", json!([1]));
    table.run("resume").ok().says("You win: paper beats rock");
    assert_eq!(proxy.sent::<Rps::showMyMoveCall>()[0].priority_fee_or_price(), 1_000_000);
}

#[test]
fn on_a_changed_contract_the_payout_is_the_chains_or_is_not_stated() {
    let mut table = Table::new("");
    // The payout rule divides by 10,000. Dividing by 20,000 halves the fee and the bond.
    let stock = std::fs::read_to_string(checkout().join("contracts/built/RockPaperScissors.hex")).unwrap();
    let settings = (DEPLOYER, vec!["rock", "paper", "scissors"], 500u16, 1000u16, 200u32, 200u32, 1u64);
    let code = stock.trim().replace("612710", "614e20") + &hex::encode(settings.abi_encode_params());
    let receipt = table.node.rpc("eth_sendTransactionSync", json!([{"from": DEPLOYER, "data": code}]));
    table.contract = receipt["contractAddress"].as_str().unwrap().parse().unwrap();
    table.home.flags = format!("--contract {} --trust-contract", table.contract);

    let paid = json!((18_500 * FINNEY / 1000 + FINNEY / 2).to_string());
    assert_eq!(table.against_bob(|| table.json(&format!("play {PAPER}")))["payout"], paid);
    assert_eq!(table.json("history")["matches"][0]["payout"], paid);
    table.run("info").ok().never_says("0.018");
    let _without_logs = table.behind(Request::forward);
    table.against_bob(|| table.run(&format!("play {PAPER}")).ok().says("does not show what this contract paid"));
}

#[test]
fn a_flag_that_suggests_another_result_is_refused_but_those_of_an_account_never_are() {
    let table = Table::new("");
    table.stake(BOB, 10);
    let block = table.node.block();
    for (command, flag) in [
        (&*format!("sim --games 1 --contract {BOB}"), "--contract"),
        ("demo --network sepolia", "--network"),
        ("node --rpc-url localhost:1", "--rpc-url"),
        ("invite --direct --network sepolia", "--network"),
        ("bot --stake 1ether --direct", "--direct"),
        ("play rock --stake 1ether --strategy paper", "--strategy"),
        ("join 0 paper --record game.json", "--record"),
        ("join http://127.0.0.1:1 --games 2", "--games"),
        (&format!("wallet import --private-key {DANA_KEY} --mnemonic-index 2"), "--mnemonic-index"),
    ] {
        table.run(command).exits(2).says(&format!("{flag} would be ignored"));
    }
    assert_eq!(table.node.block(), block);
    table.run("sim --games 1 --account alice --password-file none --yes").ok();
}
