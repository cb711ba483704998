//! What things cost on this chain, and what the balance must cover.

use serde_json::json;

use crate::support::*;

#[test]
fn a_faucets_drip_is_enough_to_stake_and_the_reserve_ends_with_the_match() {
    let table = Table::new("--reveal-blocks 9");
    let at_ten_gwei = |balance: i128, command: &str| {
        table.node.set_balance(ALICE, balance * FINNEY);
        table.node.mine_at_base_fee(10 * GWEI);
        table.run(command)
    };
    at_ten_gwei(16, "make rock --stake 1finney").ok();
    at_ten_gwei(10, "wallet transfer bob 9finney").exits(1).says("reveals still due");

    // It ends while nobody watches.
    table.stake(BOB, 1);
    table.node.mine(10);
    table.send(BOB, Rps::claimAnExpiredMoveCall { index: Default::default() }, 0);
    at_ten_gwei(10, "wallet transfer bob 9finney").ok();
}

#[test]
fn two_stakes_at_once_do_not_both_count_on_the_same_reserve() {
    let mut table = Table::new("");
    table.node.mine_at_base_fee(GWEI);
    table.node.set_balance(ALICE, 22 * FINNEY);
    table.stake(BOB, 10);
    table.stake(CAROL, 11);
    // Neither gets its prices until both have asked.
    let both = std::sync::Barrier::new(2);
    let asked = std::sync::atomic::AtomicU32::new(0);
    let _proxy = table.behind(move |request: &Request| {
        if request.method == "eth_getBalance" && asked.fetch_add(1, std::sync::atomic::Ordering::Relaxed) < 2 {
            both.wait();
        }
        request.forward()
    });
    table.node.automine(false);
    let mut makes = [10, 11].map(|stake| table.start(&format!("make paper --stake {stake}finney")));
    eventually(|| "a refusal".into(), || makes.iter().any(|make| make.text().contains("not enough funds")));
    assert!(table.node.pool().len() < 2);
    for make in &mut makes {
        make.signal(Signal::SIGKILL);
    }
}

#[test]
fn a_transfer_is_checked_at_what_it_really_costs() {
    let table = Table::new("");
    // It fills a storage slot when it is paid, which takes as much gas again as a plain transfer.
    table.node.rpc("anvil_setCode", json!([CAROL, "0x345f55"]));
    table.node.mine_at_base_fee(GWEI);
    table.node.set_balance(ALICE, FINNEY + 90_000 * GWEI);
    table.run(&format!("wallet transfer {CAROL} 1finney")).exits(1).says("not enough funds");
    table.run("wallet transfer bob 1finney").ok();
}

#[test]
fn a_rollups_own_fee_is_counted_in_checks_and_left_room_for() {
    let mut table = Table::public(11_155_420, "");
    table.flavour = Flavour::OpStack;
    let proxy = table.behind(Request::forward);
    table.node.mine_at_base_fee(1);
    table.node.set_balance(DANA, FINNEY + 25_000 * GWEI + L1_FEE / 2);
    table.run(&format!("wallet transfer {CAROL} 1finney")).exits(1).says("not enough funds");
    assert!(proxy.requests().iter().all(|request| request.transaction().is_none()));

    table.node.set_balance(DANA, FUNDS);
    table.pair(1);
    // Enough for a fifth of the usual gas limit, of which the fee is more than any margin would leave.
    table.node.set_balance(DANA, 280_000 * GWEI + L1_FEE);
    table.run("show 1 --confirmations 1").ok().says("paper beats rock").never_says("insufficient");
}

#[test]
fn a_reveal_stays_under_a_nodes_cap_on_the_total_fee() {
    let mut table = Table::new("");
    table.pair(1);
    table.flavour = Flavour::Geth;
    let _proxy = table.behind(Request::forward);
    table.node.mine_at_base_fee(400 * GWEI);
    table.run("resume --max-fee 2000gwei").ok().never_says("configured cap");
    table.expect_one_win();
}
