//! The embedded bytecode on bare revm: its gas, and its agreement with the Rust rules.

mod gas;
mod model;

use alloy::primitives::{Address, U256, hex, keccak256};

use super::bindings;
use super::bindings::Rps;
use super::seat::Seat;
use crate::chain::node::embedded::{Fork, Machine, World};
use crate::rules::call::Call;
use crate::rules::commitment::Secret;
use crate::rules::moves::{Verdict, verdict};
use crate::rules::status::Status;
use crate::rules::terms::{Terms, USUAL_STAKE as STAKE};

const OWNER: Address = Address::repeat_byte(1);
const PLAYERS: u8 = 32;

fn player(number: u8) -> Address {
    Address::repeat_byte(0x10 + number)
}

fn with_moves(count: usize) -> Terms {
    if count == 3 {
        Terms::default()
    } else {
        Terms { moves: (0..count).map(|i| format!("move {i}")).collect(), ..Terms::default() }
    }
}

/// A deployed contract. Each action gives the gas that it used.
struct Bench {
    machine: Machine,
    contract: Address,
    deployment_gas: u64,
    offers: u64,
    secrets: u64,
}

/// The host's index, and both secrets.
type Paired = (u64, [Secret; 2]);

impl Bench {
    fn new(fork: Fork, terms: &Terms) -> Self {
        let mut world = World::new();
        for account in (0..PLAYERS).map(player).chain([OWNER]) {
            world.fund(account, U256::from(10u128.pow(24)));
        }
        let mut machine = Machine::new(world, fork, 1);
        let (contract, deployment_gas) = machine.deploy(OWNER, &bindings::creation_code(OWNER, terms)).unwrap();
        Self { machine, contract, deployment_gas, offers: 0, secrets: 0 }
    }

    /// Each transaction has a block of its own.
    fn send(&mut self, from: u8, call: &Call) -> u64 {
        self.machine.pass(1);
        self.machine.send(player(from), call).unwrap().tx_gas_used()
    }

    fn secret(&mut self, choice: u8) -> Secret {
        self.secrets += 1;
        Secret { choice, salt: hex::encode(keccak256(self.secrets.to_be_bytes())) }
    }

    fn pair(&mut self, players: [u8; 2], moves: [u8; 2]) -> (Paired, u64) {
        let secrets = moves.map(|choice| self.secret(choice));
        let gas = (0..2)
            .map(|side| {
                self.send(players[side], &bindings::open_stake(self.contract, STAKE, secrets[side].commitment()))
            })
            .sum();
        self.offers += 1;
        ((2 * (self.offers - 1), secrets), gas)
    }

    fn reveal(&mut self, from: u8, (index, secrets): &Paired, side: usize) -> u64 {
        self.send(from, &bindings::reveal(self.contract, index + side as u64, &secrets[side].salt))
    }

    fn play(&mut self, players: [u8; 2], moves: [u8; 2]) -> u64 {
        let (paired, gas) = self.pair(players, moves);
        gas + self.reveal(players[0], &paired, 0) + self.reveal(players[1], &paired, 1)
    }

    fn seat(&mut self, index: u64) -> Seat {
        self.machine.read(self.contract, &Rps::getMatchCall { index: U256::from(index) }).unwrap().found.seat(index)
    }
}

#[test]
fn the_rust_rules_and_commitment_agree_with_the_contract_for_every_pair() {
    for count in [3, 5, 7, 21, 101] {
        let mut bench = Bench::new(Fork::Osaka, &with_moves(count));
        for (a, b) in (0..count as u8).flat_map(|a| (0..count as u8).map(move |b| (a, b))) {
            bench.play([0, 1], [a, b]);
            let seat = bench.seat(2 * (bench.offers - 1));
            let expected = match verdict(a.into(), b.into(), count) {
                Verdict::Win => [Status::Win, Status::Lose],
                Verdict::Lose => [Status::Lose, Status::Win],
                Verdict::Draw => [Status::Tie; 2],
            };
            assert_eq!(
                [(seat.own.shown, seat.own.status), (seat.other.shown, seat.other.status)],
                [(Some(a), expected[0]), (Some(b), expected[1])]
            );
        }
    }
}

#[test]
fn the_largest_settings_deploy_under_the_osaka_cap() {
    let terms = Terms { moves: (0..255).map(|i| format!("{i:032}")).collect(), ..Terms::default() };
    let mut bench = Bench::new(Fork::Osaka, &terms);
    assert_eq!(Terms::from(bench.machine.read(bench.contract, &Rps::settingsCall {}).unwrap()), terms);
}
