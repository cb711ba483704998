//! The real binary, with a stake, against a host or a guest who lies.

use alloy::primitives::{Address, B256, U256, Uint};
use serde_json::{Value, json};

use super::foreign::Foreign;
use crate::support::*;

const IMPATIENT: &str = "Reconnection=200,Goodbye=100,Relay=100";
const HOST_KEY: Address = Address::repeat_byte(5);
const ROUTE: [u8; 6] = [127, 0, 0, 1, 0, 9];

fn terms(pair: &Pair, fund: bool) -> Value {
    let chain_id = number(&pair.node.rpc("eth_chainId", json!([])));
    let genesis = pair.node.rpc("eth_getBlockByNumber", json!(["0x0", false]))["hash"].take();
    json!({
        "type": "terms", "game": "stake", "chain_id": chain_id as u64, "origin": if chain_id == 31337 { genesis } else { json!(B256::ZERO) },
        "contract": pair.table.contract, "stake": U256::from(10 * FINNEY), "wins": 1, "fund": fund, "rpc_url": null,
    })
}

fn say_yes(eve: &mut Foreign, is_short: bool, wallet: Address) {
    eve.send(json!({"type": "ready", "value": B256::ZERO}));
    eve.send(json!({"type": "wallet", "address": wallet, "is_short": is_short}));
}

fn eve_hosts(pair: &Pair, terms: Value) -> (Foreign, Process) {
    let (mut eve, guest) = Foreign::host(&pair.other, "--strategy rock", "Eve");
    eve.send(terms);
    say_yes(&mut eve, false, CAROL);
    (eve, guest)
}

fn name_offer(eve: &mut Foreign) {
    let route = alloy::hex::encode_prefixed(ROUTE);
    eve.send(json!({"type": "offer", "id": "0x1", "host_key": HOST_KEY, "contact": B256::repeat_byte(7), "route": route, "join_by": 500}));
}

fn open(pair: &Pair, wins: u8, finneys: i128) {
    let open = ISeries::openCall {
        id: 1,
        hostKey: HOST_KEY,
        guest: BOB,
        wins,
        joinBy: Uint::from(500),
        contact: B256::repeat_byte(7),
        route: ROUTE.into(),
    };
    pair.call(CAROL, open, finneys * FINNEY);
}

#[test]
fn an_offer_that_is_not_on_the_chain_gets_no_move_and_costs_one_reverted_join() {
    let pair = Pair::new("").shorten_waits(IMPATIENT);
    let (mut eve, mut guest) = eve_hosts(&pair, terms(&pair, false));
    name_offer(&mut eve);
    eventually(|| "the join".into(), || pair.node.reverted_count() == 1);
    pair.node.mine(100);
    guest
        .finish()
        .exits(1)
        .says("your stake is still yours")
        .says("no offer on the chain")
        .says("Gas cost 0.0000")
        .never_says(" | ");
    assert_eq!((pair.node.gains([BOB]), pair.node.reverted_count()), ([0], 1));
}

#[test]
fn an_offer_on_other_terms_or_one_that_is_taken_back_is_not_joined() {
    for (wins, finneys, cancels) in [(2, 10, false), (1, 20, false), (1, 10, true)] {
        let pair = Pair::new("").shorten_waits(IMPATIENT);
        open(&pair, wins, finneys);
        if cancels {
            pair.call(CAROL, ISeries::cancelCall { id: 1 }, 0);
        }
        let (mut eve, mut guest) = eve_hosts(&pair, terms(&pair, false));
        name_offer(&mut eve);
        guest.expect("your stake is still yours");
        eve.say_goodbye();
        guest.finish().exits(1).says("Eve has left; nothing is staked");
        assert_eq!(pair.node.balance(BOB), FUNDS);
    }
}

#[test]
fn a_contract_that_is_not_a_release_and_a_gift_on_a_real_chain_are_refused() {
    let pair = Pair::new("").shorten_waits(IMPATIENT);
    let copy = Address::repeat_byte(0x77);
    pair.node.rpc("anvil_setCode", json!([copy, pair.node.rpc("eth_getCode", json!([pair.table.contract, "latest"]))]));
    let mut with_copy = terms(&pair, false);
    with_copy["contract"] = json!(copy);
    let mut on_mainnet = terms(&pair, true);
    on_mainnet["chain_id"] = json!(1);
    for (terms, cause) in [(with_copy, "rps contract"), (on_mainnet, "--fund is only for")] {
        eve_hosts(&pair, terms).1.finish().exits(1).says(cause);
    }
    assert_eq!(pair.node.balance(BOB), FUNDS);
}

#[test]
fn a_gift_that_never_came_is_not_believed_or_paid_back() {
    let pair = Pair::public("").shorten_waits(IMPATIENT);
    pair.node.set_balance(ERIN, FINNEY);
    let (mut eve, mut guest) = eve_hosts(&pair, terms(&pair, true));
    assert_eq!(eve.hear("wallet")["is_short"], true);
    eve.send(json!({"type": "gift", "amount": U256::from(100 * FINNEY)}));
    guest.finish().exits(1).says("the host says that a gift was mined").says("nothing is staked");
    assert_eq!(pair.node.balance(ERIN), FINNEY);
}

#[test]
fn a_guest_who_takes_the_gift_or_says_yes_and_leaves_costs_the_host_no_stake() {
    let pair = Pair::public("").shorten_waits(IMPATIENT);
    let wallet = Address::repeat_byte(0xee);
    let invite = || {
        let mut host = pair.start(&format!("invite --direct {TEN_FINNEYS} --fund --strategy paper"));
        (Foreign::join(&host.ticket()), host)
    };
    let (mut eve, mut host) = invite();
    say_yes(&mut eve, true, wallet);
    let gift = number(&eve.hear("gift")["amount"]);
    eve.say_goodbye();
    host.finish().exits(1).says("Eve has left; nothing is staked").says(&format!("to Eve, at {wallet}"));

    let (mut eve, mut host) = invite();
    say_yes(&mut eve, false, wallet);
    eve.hear("offer");
    eve.say_goodbye();
    host.finish().exits(1).says("Eve has left").says("the stake is back");
    assert_eq!(
        (pair.node.gains([DANA]), pair.node.balance(wallet), pair.node.balance(pair.contract)),
        ([-gift], gift, 0)
    );
}

#[test]
fn a_guest_who_comes_back_with_another_wallet_gets_no_second_gift() {
    let pair = Pair::public("").shorten_waits("Goodbye=100");
    let wallets = [0xee, 0xef].map(Address::repeat_byte);
    let mut host = pair.start(&format!("invite --direct {TEN_FINNEYS} --fund --strategy paper"));
    let ticket = host.ticket();
    let mut eve = Foreign::join(&ticket);
    say_yes(&mut eve, true, wallets[0]);
    let gift = number(&eve.hear("gift")["amount"]);
    eve.wire.hang_up();
    host.expect("The connection broke");
    let mut eve_again = Foreign::join(&ticket);
    say_yes(&mut eve_again, true, wallets[1]);
    host.finish().exits(1).says("asks for another gift").says(&format!("to Eve, at {}", wallets[0]));
    assert_eq!(wallets.map(|wallet| pair.node.balance(wallet)), [gift, 0]);
}
