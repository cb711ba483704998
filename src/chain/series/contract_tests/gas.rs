use super::*;
use crate::rules::text::grouped;

const STAKE: u128 = 10u128.pow(16);

/// A series, first to three, that has been opened and joined.
struct Started {
    parties: Parties,
    keys: [PrivateKeySigner; 2],
    players: [u8; 2],
    gas: u64,
}

/// The same two players, hosting in turn.
fn start(bench: &mut Bench, round: u64) -> Started {
    let keys = [key(2 * round), key(2 * round + 1)];
    let players = [round as u8 % 2, 1 - round as u8 % 2];
    let id = bench.read(ISeries::nextIdCall { table: 0 });
    let [host_key, guest_key] = keys.each_ref().map(|key| key.address());
    let contact = keccak256(host_key);
    let route = [127, 0, 0, 1, 31, 144].into();
    let soon = bench.block_after(9_000_000);
    let open = ISeries::openCall { id, hostKey: host_key, guest: Address::ZERO, wins: 3, joinBy: soon, contact, route };
    let join = ISeries::joinCall { id, hostKey: host_key, guestKey: guest_key, wins: 3, mineBy: soon };
    let gas = bench.send(players[0], &open, STAKE).unwrap() + bench.send(players[1], &join, STAKE).unwrap();
    Started { parties: (id, host_key, guest_key), keys, players, gas }
}

fn conceded(bench: &mut Bench, round: u64) -> u64 {
    let Started { parties, keys, players, gas } = start(bench, round);
    let loser = (round / 2 % 2) as usize;
    let (r, vs) = bench.concede(&keys[loser], parties);
    gas + bench.send(players[1 - loser], &ISeries::closeCall { id: parties.0, r, vs }, 0).unwrap()
}

/// Three ties, then three wins for the host's paper. Gives the gas of posting these turns of it.
fn post(bench: &mut Bench, series: &Started, numbers: std::ops::RangeInclusive<u32>) -> u64 {
    let salt = |throw: u32| hex::encode(keccak256([series.parties.0, throw.into()].abi_encode()));
    let turn = |bench: &Bench, number: u32| {
        let throws_made = number / 2 - number.min(2) / 2;
        let is_guests = number % 2 == 1;
        let choice = u8::from(number > 2 && (!is_guests || throws_made < 3));
        let unsigned = ISeries::Turn {
            number,
            hostWins: throws_made.saturating_sub(3) as u8,
            r#move: choice,
            commitment: seal(1, &salt(throws_made)),
            ..Default::default()
        };
        bench.sign_turn(&series.keys[usize::from(is_guests)], series.parties, unsigned)
    };
    let mut post = |number: u32| {
        let last = if number > 2 { turn(bench, number - 1) } else { Default::default() };
        let nonce = if number > 2 && number.is_multiple_of(2) { salt(number / 2 - 2) } else { String::new() };
        let play = ISeries::playCall { id: series.parties.0, last, next: turn(bench, number), nonce };
        bench.send(series.players[number as usize % 2], &play, 0).unwrap()
    };
    numbers.map(&mut post).sum()
}

fn forfeited(bench: &mut Bench, round: u64) -> u64 {
    let series = start(bench, round);
    let gas = series.gas + post(bench, &series, 4..=4);
    bench.machine.pass(51);
    gas + bench.send(series.players[0], &ISeries::claimCall { id: series.parties.0 }, 0).unwrap()
}

fn through_the_chain(bench: &mut Bench, round: u64) -> u64 {
    let series = start(bench, round);
    let gas = series.gas + post(bench, &series, 2..=14);
    assert_eq!(bench.read(ISeries::getSeriesCall { id: series.parties.0 }).info.status, ISeries::Status::HostWon);
    gas
}

/// The mean of a table's series 2 to 65.
fn steady(fork: Fork, play: fn(&mut Bench, u64) -> u64) -> u64 {
    let mut bench = Bench::new(fork, &Terms::default());
    (1..=65).map(|round| play(&mut bench, round)).collect::<Vec<_>>()[1..].iter().sum::<u64>() / 64
}

/// `scripts/gas` prints this table.
#[test]
fn the_gas_table_is_the_documented_one() {
    type Measure = fn(Fork) -> u64;
    let rows: [(&str, Measure); 5] = [
        ("A series of any length, closed by concession", |fork| steady(fork, conceded)),
        ("A table's first series", |fork| conceded(&mut Bench::new(fork, &Terms::default()), 1)),
        ("Silence, then a forfeit", |fork| steady(fork, forfeited)),
        ("Six throws through the chain", |fork| steady(fork, through_the_chain)),
        ("Deployment", |fork| Bench::new(fork, &Terms::default()).deployment_gas),
    ];
    let lines = rows
        .map(|(case, gas)| format!("| {case} | {} | {} |\n", grouped(gas(Fork::Osaka)), grouped(gas(Fork::Amsterdam))));
    let table = format!("| Gas of the series contract | Osaka | Amsterdam |\n|---|--:|--:|\n{}", lines.concat());
    println!("\n{table}");
    let documented = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/measurements.md")).unwrap();
    assert!(documented.contains(&table), "gas has changed; if it fell, put this table in docs/measurements.md");
}

#[test]
fn a_series_is_within_its_budget_and_does_not_get_dearer() {
    for (fork, budget) in [(Fork::Osaka, 157_000), (Fork::Amsterdam, 225_000)] {
        let mut bench = Bench::new(fork, &Terms::default());
        let gas: Vec<u64> = (1..=1 + 10 * 64).map(|round| conceded(&mut bench, round)).collect();
        let means: Vec<u64> = gas[1..].chunks(64).map(|run| run.iter().sum::<u64>() / 64).collect();
        // A longer id has another non-zero byte in each call.
        assert!(means.iter().all(|mean| *mean <= budget && mean.abs_diff(means[0]) < 60), "{fork:?}: {means:?}");
    }
}

#[test]
fn the_largest_settings_deploy_under_the_osaka_cap() {
    let terms = Terms { moves: (0..255).map(|i| format!("{i:032}")).collect(), ..Terms::default() };
    assert_eq!(Bench::new(Fork::Osaka, &terms).read(ISeries::settingsCall {}).moves, terms.moves);
}
