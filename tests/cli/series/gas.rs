//! What a series can cost in gas.

use alloy::primitives::{B256, Uint};

use crate::support::*;

#[test]
fn two_strategies_that_tie_through_the_chain_are_parted_by_random_moves() {
    let pair = Pair::new("");
    let [mut host, mut guest] = pair.sit("play --best-of 1 --stake 0.01ether --chain-only --strategy cycle");
    for player in [&mut host, &mut guest] {
        let output = player.finish().ok().says("Throw 4: the ties could go on for ever").says("gas can come to");
        output.never_says("Throw 3: the ties").says("Gas: 0.0");
    }
    assert_eq!(pair.node.balance(pair.contract), FINNEY);
}

#[test]
fn a_loser_leaves_a_bond_that_is_not_worth_its_gas() {
    let pair = Pair::new("--bond-bps 1");
    let mut host = pair.start("play --best-of 1 --stake 0.01ether");
    host.expect("waiting for an opponent").send("rock\n");
    let guest = super::peer::Guest::join(&pair);
    let mut call = guest.dial(&guest.key);
    let commitment = call.hear_a("turn");
    call.send(guest.answer(&commitment, 1));
    host.finish().exits(1).says("more than the bond").says("`rps resign 1`");
    assert_eq!(pair.transactions().len(), 2);
}

/// Carol offers the best of 3 for ten finneys through the chain, at the first table.
fn offer_as_carol(pair: &Pair, id: u64, blocks: i128) {
    let offer = ISeries::openCall {
        id,
        hostKey: CAROL,
        guest: Default::default(),
        wins: 2,
        joinBy: Uint::from(pair.node.block() + blocks),
        contact: B256::with_last_byte(1),
        route: Default::default(),
    };
    pair.call(CAROL, offer, if id == 1 { FINNEY } else { 10 * FINNEY });
}

#[test]
fn a_host_makes_way_once_and_never_for_an_offer_that_lapses_first() {
    let pair = Pair::new("");
    let a_few_polls = || std::thread::sleep(std::time::Duration::from_millis(800));
    let cancel = |id| pair.call(CAROL, ISeries::cancelCall { id }, 0);
    // The first offer is for another stake, and only keeps Alice off the first table.
    offer_as_carol(&pair, 1, 999);
    let mut host = pair.start(&format!("{BEST_OF_3} --chain-only"));
    host.expect("waiting for an opponent");
    cancel(1);
    offer_as_carol(&pair, 2, 4);
    a_few_polls();
    assert!(!host.text().contains("taking the offer back"));

    // Carol's next offer draws Alice's cancel, and is then swapped for one on other terms.
    cancel(2);
    host.signal(Signal::SIGSTOP);
    offer_as_carol(&pair, 3, 999);
    pair.node.automine(false);
    host.signal(Signal::SIGCONT);
    pair.node.await_pool(1);
    host.signal(Signal::SIGSTOP);
    pair.node.automine(true);
    pair.node.mine(1);
    cancel(3);
    let other_terms = ISeries::openCall {
        id: 4,
        hostKey: CAROL,
        guest: DANA,
        wins: 1,
        joinBy: Uint::MAX,
        contact: B256::ZERO,
        route: Default::default(),
    };
    pair.call(CAROL, other_terms, FINNEY);
    host.signal(Signal::SIGCONT).expect("joining that instead").expect("waiting for an opponent");

    cancel(4);
    offer_as_carol(&pair, 5, 999);
    a_few_polls();
    assert_eq!(host.text().matches("taking the offer back").count(), 1);
}

#[test]
fn the_loser_of_a_race_to_deploy_is_told_what_it_cost() {
    let table = Table::public(77, "");
    table.node.set_balance(ERIN, FUNDS);
    table.node.automine(false);
    let play = format!("{BEST_OF_3} --chain-only");
    let other = table.newcomer();
    let players = [table.start(&play), other.start(&format!("{play} --yes --private-key {ERIN_KEY}"))];
    table.node.await_pool(2);
    table.node.rpc("evm_setIntervalMining", serde_json::json!([1]));
    let said = || players.iter().map(Process::text).collect::<String>();
    eventually(said, || said().contains("and its gas cost"));
    let reverted = table.node.receipts().into_iter().find(|receipt| receipt["status"] == "0x0").unwrap();
    assert!(said().contains(&format!("{} failed", reverted["transactionHash"].as_str().unwrap())));
}
