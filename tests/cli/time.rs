//! Time is measured, not assumed.

use std::time::Duration;

use alloy::consensus::Transaction;
use serde_json::json;

use crate::support::*;

#[test]
fn a_measured_block_time_outranks_the_presets() {
    let (_anvil, node) = start_anvil("--chain-id 11155420");
    node.set_balance(DANA, FUNDS);
    let start = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    // Five blocks a second, where the preset expects one in two.
    for block in 0..100 {
        node.rpc("evm_mine", json!([start + block / 5]));
    }
    // The chain's clock stands still, however long the deployment takes.
    node.rpc("anvil_setBlockTimestampInterval", json!([0]));
    let mut home = Home::new();
    home.flags = format!("--yes --private-key {DANA_KEY} --rpc-url {}", node.url);
    home.run("deploy").ok();
    node.rpc("evm_mine", json!([start + 20]));
    let info = home.json("info");
    assert_eq!([&info["reveal_blocks"], &info["confirmations"]], [3000, 50]);
}

#[test]
fn the_shortest_window_grows_with_the_latency_and_outlasts_a_dropped_reveal() {
    let mut table = Table::public(77, "--reveal-blocks 11");
    let slow = Proxy::start(&table.node, |request: &Request| {
        std::thread::sleep(Duration::from_millis(300));
        request.forward()
    });
    table.run(&format!("make {PAPER} --rpc-url {}", slow.url)).exits(1).says("too short");

    // A block comes at each look, which is as often as the client expects one, however busy this machine is.
    let dropped = std::sync::atomic::AtomicBool::new(false);
    table.stake(BOB, 10);
    table.run(&format!("make {PAPER} --confirmations 1")).ok();
    table.reveal(BOB, 0);
    let _proxy = table.behind(move |request: &Request| {
        if request.asks_for_the_head() {
            request.node.mine(1);
        }
        match request.transaction() {
            Some(reveal) if !dropped.swap(true, std::sync::atomic::Ordering::Relaxed) => {
                Reply::result(json!(reveal.tx_hash()))
            }
            _ => request.forward(),
        }
    });
    table.run("resume").ok().says("replacing it");
    table.expect_one_win();
}

#[test]
fn confirmations_come_where_blocks_come_only_on_demand() {
    // On Arbitrum, time stands in for them. Elsewhere the client makes the blocks.
    for (chain_id, flavour, blanks) in [(421_614, Flavour::Nitro, 0), (77, Flavour::Geth, 1)] {
        let mut table = Table::public(chain_id, "");
        table.flavour = flavour;
        let _proxy = table.behind(Request::forward);
        table.pair(1);
        let block = table.node.block();
        let _resume = table.start(if blanks == 0 { "resume --confirmations 8" } else { "resume" });
        eventually(|| "the reveal".into(), || table.live().is_empty());
        assert_eq!(table.node.block(), block + blanks + 1);
        table.expect_one_win();
    }
}

#[test]
fn confirmations_are_counted_where_old_state_is_pruned() {
    let mut table = Table::on("--prune-history 2", "");
    table.node.mine(9);
    let proxy = table.behind(Request::forward);
    table.stake(BOB, 10);
    let mut play = table.start(&format!("play {PAPER} --confirmations 6"));
    play.expect("keeps no state 6 blocks deep").expect("waiting for 6 confirmations");
    table.reveal(BOB, 0);
    table.node.mine(3);
    play.expect("mines only on demand");
    assert!(proxy.sent::<Rps::showMyMoveCall>().is_empty());
    table.mine_until_done(&mut play, GWEI);
    table.expect_one_win();
}

#[test]
fn show_waits_for_the_confirmations_of_the_pairing_and_of_its_reveal() {
    let mut table = Table::new("");
    table.pair(1);
    let _proxy = table.behind(never_stalling);
    let mut show = table.start("show 1 --confirmations 3");
    show.expect("waiting for 3 confirmations before revealing");
    table.node.mine(1);
    show.expect("revealed; waiting");
    table.node.rpc("anvil_rollback", json!([1]));
    table.mine_until_done(&mut show, GWEI).says("paper beats rock");
    table.expect_one_win();
}

#[test]
fn time_outs_grow_unless_the_user_has_set_one() {
    let mut table = Table::new("");
    let _proxy = table.behind(|request: &Request| {
        if request.method == "eth_chainId" {
            std::thread::sleep(Duration::from_millis(5500));
        }
        request.forward()
    });
    let mut runs = ["", "ETH_RPC_TIMEOUT=60", "ETH_RPC_TIMEOUT=1"]
        .map(|set| Process::piped(table.command(&format!("{set} rps chain block"))));
    runs[0].finish().ok().says("timed out after 5s");
    runs[1].finish().ok().never_says("timed out");
    runs[2].finish().exits(1).says("timed out after 1s");
    table.sh("ETH_RPC_TIMEOUT=soon rps chain block").exits(2).says("whole number of seconds");
}

#[test]
fn a_show_that_finds_the_reveal_mined_sends_it_again_after_a_reorg() {
    let mut table = Table::new("");
    table.run(&format!("make {PAPER}")).ok();
    table.stake(BOB, 10);
    table.node.mine(3);
    table.run("show 0").ok();
    let _proxy = table.behind(never_stalling);
    let mut show = table.start("show 0 --confirmations 3");
    show.expect("revealed; waiting");
    table.node.rpc("anvil_rollback", json!([1]));
    table.mine_until_done(&mut show, GWEI).says("has revealed paper");
}

#[test]
fn off_dev_chains_silence_is_not_taken_for_confirmations_even_by_a_player_who_is_leaving() {
    let mut table = Table::public(77, "");
    table.pair(1);
    let _proxy = table.behind(Request::forward);
    let (block, mut resume) = (table.node.block(), table.start("resume -v"));
    resume.expect("waiting for 3 confirmations").interrupt().finish().ok().says("paper beats rock");
    // One blank confirmed the pairing, and two the ending.
    assert_eq!(table.node.block(), block + 4);
}

#[test]
fn a_stake_that_a_busy_dev_chain_outruns_is_given_longer_and_its_gas_is_told() {
    let mut table = Table::new("");
    let _proxy = table.behind(overtaking_stakes());
    table.against_bob(|| table.run(&format!("play {PAPER}")).ok()).says("for earlier tries");
    assert_eq!(table.node.reverted_count(), 1);
    table.expect_one_win();
}

#[test]
fn a_join_that_a_busy_dev_chain_outruns_is_given_longer() {
    let mut pair = Pair::new("");
    let proxy = Proxy::start(&pair.node, overtaking_stakes());
    pair.other.variables.push(("ETH_RPC_URL", proxy.url.clone()));
    for mut player in pair.sit(&format!("{BEST_OF_3} --strategy random")) {
        player.finish().ok();
    }
    assert_eq!(pair.node.reverted_count(), 1);
}

#[test]
fn a_stake_that_expired_unheard_leaves_its_nonce_to_the_next_transaction() {
    let mut table = Table::new("");
    let deaf = table.behind(|request: &Request| match request.transaction() {
        Some(swallowed) => {
            request.node.mine(60);
            Reply::result(json!(swallowed.tx_hash()))
        }
        None => request.forward(),
    });
    table.run(&format!("play {PAPER}")).exits(1).says("not mined in time");

    let proxy = table.behind(Request::forward);
    table.run(&format!("make {PAPER}")).ok().never_says("blank");
    let nonces = [deaf, proxy].map(|proxy| proxy.sent::<Rps::makeAmoveWithCall>()[0].nonce());
    assert_eq!(nonces, [0, 0]);
}
