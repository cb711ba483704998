use alloy::primitives::bytes;

use super::*;
use crate::chain::engine::SETTLING_GAS_OVER_PROBE;
use crate::chain::node::prices::storage_probe;
use crate::chain::single::bindings::{SETTLE_ALLOWANCE, STAKE_ALLOWANCE};
use crate::rules::commitment::MAX_SALT_BYTES;
use crate::rules::text::grouped;

const FORKS: [Fork; 2] = [Fork::Osaka, Fork::Amsterdam];

/// The same two players, winning in turn.
fn in_turn(round: u64, winning: u8) -> [u8; 2] {
    if round.is_multiple_of(2) { [winning, winning - 1] } else { [winning - 1, winning] }
}

/// The mean of rounds 9 to 40.
fn steady(fork: Fork, moves: usize, mut round: impl FnMut(&mut Bench, u64) -> u64) -> u64 {
    let mut bench = Bench::new(fork, &with_moves(moves));
    (1..=40).map(|number| round(&mut bench, number)).collect::<Vec<_>>()[8..].iter().sum::<u64>() / 32
}

fn decided(fork: Fork, moves: usize) -> u64 {
    steady(fork, moves, |bench, round| bench.play([0, 1], in_turn(round, (moves - 1) as u8)))
}

fn hosting_in_turn(fork: Fork) -> u64 {
    steady(fork, 3, |bench, round| bench.play(in_turn(round, 1), [2, 1]))
}

fn forfeit(bench: &mut Bench, _: u64) -> u64 {
    let (paired, gas) = bench.pair([0, 1], [1, 0]);
    let gas = gas + bench.reveal(0, &paired, 0);
    bench.machine.pass(50);
    gas + bench.send(0, &bindings::claim(bench.contract, paired.0))
}

fn overlapping(bench: &mut Bench, round: u64) -> u64 {
    let pairs = [[0, 1], [2, 3], [4, 5], [6, 7]].map(|players| (players, bench.pair(players, in_turn(round, 2))));
    pairs
        .iter()
        .map(|(players, (paired, gas))| gas + bench.reveal(players[0], paired, 0) + bench.reveal(players[1], paired, 1))
        .sum::<u64>()
        / 4
}

/// `scripts/gas` prints this table.
#[test]
fn the_gas_table_is_the_documented_one() {
    type Measure = fn(Fork) -> u64;
    let rows: [(&str, Measure); 8] = [
        ("A decided match", |fork| decided(fork, 3)),
        ("The same, offering in turn", hosting_in_turn),
        ("A contract's first match", |fork| Bench::new(fork, &with_moves(3)).play([0, 1], [1, 0])),
        ("A tie", |fork| steady(fork, 3, |bench, _| bench.play([0, 1], [1, 1]))),
        ("A forfeit, with its claim", |fork| steady(fork, 3, forfeit)),
        ("One of four overlapping matches", |fork| steady(fork, 3, overlapping)),
        ("255 moves, the last two played", |fork| decided(fork, 255)),
        ("Deployment", |fork| Bench::new(fork, &with_moves(3)).deployment_gas),
    ];
    let lines = rows
        .map(|(case, gas)| format!("| {case} | {} | {} |\n", grouped(gas(Fork::Osaka)), grouped(gas(Fork::Amsterdam))));
    let table = format!("| Gas | Osaka | Amsterdam |\n|---|--:|--:|\n{}", lines.concat());
    println!("\n{table}");
    let documented = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/measurements.md")).unwrap();
    assert!(documented.contains(&table), "gas has changed; if it fell, put this table in docs/measurements.md");
}

#[test]
fn a_match_is_within_its_budget() {
    assert!(decided(Fork::Osaka, 3).max(hosting_in_turn(Fork::Osaka)) <= 195_000);
    assert!(decided(Fork::Amsterdam, 3).max(hosting_in_turn(Fork::Amsterdam)) <= 270_000);
    assert!(decided(Fork::Osaka, 255) <= 270_000);
}

#[test]
#[ignore = "long"]
fn match_100_000_costs_what_match_100_does() {
    let mut bench = Bench::new(Fork::Osaka, &with_moves(3));
    let costs: Vec<u64> = (1..=100_000)
        .map(|round| {
            // The same secrets every time, since a zero byte in a commitment is cheaper.
            bench.secrets = 0;
            bench.play([0, 1], in_turn(round, 1))
        })
        .collect();
    // The index of match 100,000 has two more non-zero bytes in each reveal's calldata, at 12 gas each.
    assert_eq!(costs[100_000 - 1], costs[100 - 1] + 2 * 2 * 12);
}

/// The allowance alone, whatever the estimate was, covers the dearest path that a call can take.
#[test]
fn the_allowances_cover_the_dearest_stake_and_reveal() {
    for fork in FORKS {
        let mut bench = Bench::new(fork, &with_moves(255));
        let needed = |bench: &mut Bench, from, call: &Call| {
            bench.machine.send(player(from), call).unwrap().gas().total_gas_spent() * 64 / 63
        };
        // Ten on the board with one point, and two with one point who are not.
        for host in (0..12).step_by(2) {
            bench.play([host, host + 1], [0, 0]);
        }
        // Table 0 stays taken, and the next match opens a new slot of the ledger.
        bench.pair([20, 21], [0, 0]);
        bench.play([22, 23], [0, 0]);
        bench.play([22, 23], [0, 0]);
        bench.pair([24, 25], [0, 0]);

        let secrets = ["a", "b"].map(|letter| Secret { choice: 254, salt: letter.repeat(MAX_SALT_BYTES) });
        let stake = |bench: &Bench, side: usize| {
            bindings::stake(bench.contract, STAKE, secrets[side].commitment(), player(11 - side as u8), 1000, 9)
        };
        let offer = stake(&bench, 0);
        let join = stake(&bench, 1);
        let dearest_stake = needed(&mut bench, 10, &offer);
        bench.send(11, &join);
        bench.reveal(0, &(20, secrets.clone()), 0);

        // Both players burn the gas that their payment carries, and so get their first credit.
        let mut world = bench.machine.world().clone();
        for number in [10, 11] {
            world.set_code(player(number), bytes!("5b5f56"));
        }
        bench.machine = Machine::new(world, fork, bench.machine.block());
        let settle = bindings::reveal(bench.contract, 21, &secrets[1].salt);
        let dearest_reveal = needed(&mut bench, 0, &settle);

        println!("{fork:?}: the dearest stake needs {dearest_stake} gas, and the dearest reveal {dearest_reveal}");
        assert_eq!(bench.machine.read(bench.contract, &Rps::creditCall { account: player(11) }).unwrap(), STAKE);
        assert_eq!(
            bench.machine.read(bench.contract, &Rps::topTenCall {}).unwrap().players[..2],
            [player(11), player(10)]
        );
        // A third to spare, for the paths that are a slot or two dearer: a first stake, a first place on the board.
        assert!(dearest_stake * 4 / 3 <= STAKE_ALLOWANCE && dearest_reveal * 4 / 3 <= SETTLE_ALLOWANCE);
    }
}

/// The reserve is sized by a probe of the chain, and keeps half as much for a stake.
#[test]
fn the_reserve_covers_a_first_match_of_two_newcomers_who_burn_their_payments() {
    for fork in FORKS {
        let mut bench = Bench::new(fork, &with_moves(255));
        bench.pair([20, 21], [0, 0]);
        let (paired, stakes) = bench.pair([10, 11], [254, 254]);
        bench.reveal(0, &paired, 0);
        let mut world = bench.machine.world().clone();
        for number in [10, 11] {
            world.set_code(player(number), bytes!("5b5f56"));
        }
        bench.machine = Machine::new(world, fork, bench.machine.block());
        let reveal = bench.reveal(0, &paired, 1) * 64 / 63;

        let reserved = bench.machine.rehearse(OWNER, &storage_probe()).unwrap().tx_gas_used() + SETTLING_GAS_OVER_PROBE;
        println!("{fork:?}: both stakes need {stakes} gas, and the reveal {reveal}; {reserved} is kept");
        assert!((reveal..reveal * 3 / 2).contains(&reserved) && stakes < reserved * 2 / 3);
    }
}
