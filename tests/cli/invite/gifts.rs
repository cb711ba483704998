//! A testnet's public contract, and a guest who has only the binary.

use alloy::consensus::Transaction;
use alloy::primitives::Address;
use serde_json::json;

use crate::support::*;

const FUNDED: &str = "--stake 0.001ether --best-of 1 --fund --network sepolia";

struct Testnet {
    node: Node,
    _anvil: Process,
}

impl Testnet {
    fn start() -> Self {
        let (_anvil, node) = start_public_anvil(11_155_111);
        node.rpc("evm_setIntervalMining", json!([1]));
        Self { node, _anvil }
    }

    /// Its `sepolia` leads to this URL, and never to the preset's.
    fn home_at(url: &str, flags: &str) -> Home {
        let mut home = Home::new();
        home.run(&format!("network add sepolia --rpc-url {url}")).ok();
        home.flags = flags.into();
        home
    }

    fn host(&self) -> Home {
        Self::home_at(&self.node.url, &format!("--yes --private-key {DANA_KEY}"))
    }

    fn guest(&self) -> Home {
        Self::home_at(&self.node.url, "--yes")
    }

    fn sent(&self, from: Address, to: Address) -> Vec<i128> {
        let receipts = self
            .node
            .receipts()
            .into_iter()
            .filter(|receipt| receipt["from"] == json!(from) && receipt["to"] == json!(to));
        receipts
            .map(|receipt| {
                number(&self.node.rpc("eth_getTransactionByHash", json!([receipt["transactionHash"]]))["value"])
            })
            .collect()
    }
}

fn wallet_of(guest: &Home) -> Address {
    guest.json("wallet list")["wallets"][0]["address"].as_str().unwrap().parse().unwrap()
}

#[test]
fn a_guest_with_nothing_plays_on_a_gift_and_gives_back_what_is_left() {
    let testnet = Testnet::start();
    let ann = testnet.host();
    // A guest who loses runs short, and needs a second gift. One who wins keeps the winnings.
    for (deployments, hosts, guests, gifts) in [(2, "paper", "rock", 2), (0, "rock", "paper", 1)] {
        let ben = testnet.guest();
        let [mut host, mut guest] = invite_and_join(
            [&ann, &ben],
            &format!("{FUNDED} --games 2 --strategy {hosts}"),
            &format!("--games 2 --strategy {guests}"),
        );
        let host = host.finish().ok().says("ETH. Sending it.").says("You also gave");
        guest.finish().ok().says("Fee: 0%").says("has gone back").never_says("Password");
        assert_eq!(host.stderr.matches("once for everyone").count(), deployments);

        let wallet = wallet_of(&ben);
        let given = testnet.sent(DANA, wallet);
        let [back] = testnet.sent(wallet, DANA)[..] else { panic!("no one refund") };
        let won = if guests == "paper" { 18 * FINNEY / 10 } else { -18 * FINNEY / 10 };
        let gas = gas_paid_by(wallet, &testnet.node.receipts());
        let given_in_all: i128 = given.iter().sum();
        assert_eq!(testnet.node.balance(wallet), given_in_all + won - gas - back);
        assert!(
            given.len() <= gifts && (back == given_in_all || testnet.node.balance(wallet) < FINNEY / 10),
            "{given:?} {back}"
        );
    }
    assert_eq!(testnet.node.reverted_count(), 0);
}

#[test]
fn a_guest_who_has_lost_stakes_again_in_the_block_after_the_next_gift() {
    let testnet = Testnet::start();
    let node = &testnet.node;
    let ann = testnet.host();
    let ben = testnet.guest();
    let mut host = ann.start(&format!("invite --direct {ANN} {FUNDED} --games 2 --strategy paper"));
    let ticket = host.ticket();
    node.rpc("evm_setIntervalMining", json!([0]));
    let mut guest = ben.start(&format!("join {ticket} {BEN} --games 2 --strategy rock"));
    for (awaited, count) in [("the gift", 1), ("both stakes", 2), ("another gift", 1), ("both stakes again", 2)] {
        let payments = || node.pool().iter().filter(|transaction| number(&transaction["value"]) > 0).count();
        eventually(|| awaited.into(), || payments() == count);
        node.mine(1);
    }
    node.rpc("evm_setIntervalMining", json!([1]));
    host.finish().ok().says("Games won: Ann 2, Ben 0");
    guest.finish().ok();
    assert_eq!(testnet.sent(DANA, wallet_of(&ben)).len(), 2);
}

#[test]
fn a_gift_is_paid_once_if_the_host_is_killed_while_paying_it() {
    let testnet = Testnet::start();
    let victim = Victim::default();
    let proxy = Proxy::start(&testnet.node, {
        let victim = victim.clone();
        move |request: &Request| {
            let is_gift = request.transaction().is_some_and(|transaction| transaction.input().is_empty());
            match victim.lock().unwrap().take_if(|_| is_gift) {
                Some((host, _)) => _ = nix::sys::signal::kill(host, Signal::SIGKILL),
                None => return request.forward(),
            }
            Reply::HangUp
        }
    });
    let ann = Testnet::home_at(&proxy.url, &testnet.host().flags);
    let mut ben = testnet.guest();
    ben.shorten_waits("Peer=2000,Reconnection=200");
    let meet = || invite_and_join([&ann, &ben], &format!("{FUNDED} --strategy paper"), "--strategy rock");
    let [host, mut guest] = meet();
    *victim.lock().unwrap() = Some((host.id(), 0));
    guest.finish().exits(1).says("nothing is staked");

    let [mut host, mut guest] = meet();
    host.finish().ok().says("An earlier gift was cut short");
    guest.finish().ok();
    assert_eq!(testnet.sent(DANA, wallet_of(&ben)).len(), 1);
}

#[test]
fn a_funded_guest_at_a_terminal_resumes_with_no_flags() {
    let testnet = Testnet::start();
    let ann = testnet.host();
    let ben = testnet.guest();
    let mut host = ann.start(&format!("invite --direct {ANN} {FUNDED} --strategy rock"));
    let mut guest = ben.start_at_terminal(&format!("join {} {BEN} --yes", host.ticket()));
    guest.expect("Ben | Ann").signal(Signal::SIGKILL).finish();
    ben.run("resume --strategy paper").ok().says("You won");
    host.finish();
}

#[test]
fn neither_a_gift_nor_a_wallet_with_no_password_reaches_another_chain() {
    let elsewhere = Table::public(1, "--series");
    elsewhere
        .run(&format!("invite --direct {TEN_FINNEYS} --fund"))
        .exits(2)
        .says("--fund is only for")
        .never_says("rps join");

    let pair = Pair::new("");
    let ben = pair.newcomer();
    for mut player in invite_and_join([&pair, &ben], &format!("{TEN_FINNEYS} --strategy paper"), "--strategy rock") {
        player.finish().ok();
    }
    let wallet = wallet_of(&ben);
    elsewhere.node.set_balance(wallet, FUNDS);
    let there = format!("--yes --rpc-url {} --contract {}", elsewhere.node.url, elsewhere.contract);
    for command in [format!("wallet transfer {DANA} 1wei"), format!("play {ROCK}"), "deploy".into()] {
        ben.run(&format!("{command} {there} --keystore rps/keystores/guest")).exits(1).says("has no password");
    }
    assert_eq!(elsewhere.node.balance(wallet), FUNDS);
}

#[test]
fn transfer_all_keeps_only_the_gas_and_what_a_live_game_needs() {
    let pair = Pair::new("");
    pair.offer_and_crash(Game::Series);
    pair.run("wallet transfer deployer all").ok();
    assert!((FINNEY / 10..10 * FINNEY).contains(&pair.node.balance(ALICE)));
    let mut opponent = pair.start_opponent(Game::Series);
    pair.run(RESUME).ok().says("You won");
    opponent.finish().ok();
    pair.run("wallet transfer deployer ALL").ok();
    assert!(pair.node.balance(ALICE) < FINNEY / 10);
    pair.run("wallet transfer deployer all").exits(1).says("not enough funds");
}
