//! A simulation's result in words and tables.

use alloy::primitives::{I256, U256};

use super::curves::in_ether;
use crate::cli::ui::layout::{table, table_of};
use crate::lab::sim::Simulation;
use crate::lab::sim::report::{Function, HeadToHead, Report};
use crate::rules::amount::{difference, ether, gwei, rough_ether, signed_ether};
use crate::rules::text::{grouped, printable};

/// What the flags have asked about, beside who wins.
#[derive(Clone, Copy)]
pub struct Asked {
    pub gas: bool,
    pub bond: bool,
}

pub fn in_words(report: &Report, simulation: &Simulation, asked: Asked) -> String {
    let [games, ties, forfeits] = [report.games, report.ties, report.forfeits].map(grouped);
    let stake = ether(simulation.stake);
    let headline = format!("{games} matches at {stake}: {ties} tied, {forfeits} forfeited. Ether is conserved.");
    let gas_or_changes = match (&report.built_in, &simulation.artifact) {
        (Some(built_in), Some(artifact)) => Some(changes(&artifact.name, report, built_in)),
        _ => asked.gas.then(|| gas(report)),
    };
    let mut parts = vec![headline, standings(report, simulation), shares(report), luck(report)];
    parts.extend(gas_or_changes);
    parts.push(economy(report, simulation));
    // A bond that fails at its job is news even to someone who did not ask.
    let has_failed = report.forfeits > 0 || !report.concession.pays_at(simulation.gas_price);
    parts.extend((asked.bond || asked.gas || has_failed).then(|| bond_verdict(report, simulation)));
    parts.join("\n\n")
}

fn standings(report: &Report, simulation: &Simulation) -> String {
    let rows = report.players.iter().map(|player| {
        let rest = player.after_gas(simulation.gas_price);
        let [net, cost, rest] = [player.net, rest - player.net, rest].map(|wei| format!("{:+.6}", in_ether(wei)));
        [printable(&player.name), grouped(player.wins), net, cost, rest]
    });
    table(["Player", "Wins", "Net (ETH)", "Gas (ETH)", "After gas"], rows)
}

fn numbered(report: &Report, player: usize) -> String {
    format!("{} {}", player + 1, printable(&report.players[player].name))
}

/// The columns have numbers in place of names, so that many players fit.
fn shares(report: &Report) -> String {
    let numbers = (1..=report.players.len()).map(|number| number.to_string());
    let header = std::iter::once("Wins against".to_owned()).chain(numbers).collect();
    let share = |result: &HeadToHead| (100 * result.wins + result.games / 2).checked_div(result.games);
    let rows = report.head_to_head.iter().enumerate().map(|(player, results)| {
        let cells = results.iter().map(|result| share(result).map_or("-".into(), |share| format!("{share}%")));
        std::iter::once(numbered(report, player)).chain(cells).collect()
    });
    table_of(header, rows)
}

fn luck(report: &Report) -> String {
    let rows = report.pairs().map(|pair| {
        let [first, second] = pair.players.map(|player| player + 1);
        let better = pair.better().map_or("too close to call".into(), |player| numbered(report, player));
        [
            format!("{first} against {second}"),
            signed(pair.wins[0], pair.wins[1]),
            format!("±{}", grouped(pair.margin())),
            better,
        ]
    });
    table(["Pair", "Wins less losses", "95% margin", "Better"], rows)
}

fn gas(report: &Report) -> String {
    let rows = Function::ALL.into_iter().filter_map(|function| {
        let calls = report.usage[function as usize].calls;
        Some([function.name().into(), grouped(calls), grouped(report.mean_gas(function)?)])
    });
    table(["Function", "Calls", "Mean gas"], rows)
}

/// What the same moves cost and paid on the two contracts.
fn changes(name: &str, own: &Report, built_in: &Report) -> String {
    let counts = |label: String, [own, built_in]: [Option<u64>; 2]| {
        let [shown_own, shown_built_in] = [own, built_in].map(|count| count.map_or("-".into(), grouped));
        let change = own.zip(built_in).map(|(own, built_in)| signed(own, built_in));
        [label, shown_own, shown_built_in, change.unwrap_or_default()]
    };
    let sums = |label: String, [own, built_in]: [I256; 2]| {
        [label, signed_ether(own), signed_ether(built_in), signed_ether(own - built_in)]
    };
    let both = [own, built_in];
    let mut rows = Vec::new();
    for function in Function::ALL {
        let means = both.map(|report| report.mean_gas(function));
        if means != [None; 2] {
            rows.push(counts(format!("Gas of {}", function.name()), means));
        }
    }
    rows.push(counts("Gas of a match".into(), both.map(|report| Some(report.gas_of_a_match()))));
    rows.push(counts("Forfeits".into(), both.map(|report| Some(report.forfeits))));
    rows.push(sums("Fees".into(), both.map(|report| difference(report.fees, U256::ZERO))));
    for player in 0..own.players.len() {
        rows.push(sums(format!("Net of {}", numbered(own, player)), both.map(|report| report.players[player].net)));
    }
    table(["The same moves on", name, "Built-in", "Change"], rows)
}

fn economy(report: &Report, simulation: &Simulation) -> String {
    let cost = |gas: u64| ether(U256::from(gas) * simulation.gas_price);
    format!(
        "The contract keeps {}: {} a match.\nA match costs {} gas: {} at {}.",
        ether(report.fees),
        rough_ether(report.fees / U256::from(report.games)),
        grouped(report.gas_of_a_match()),
        cost(report.gas_of_a_match()),
        gwei(simulation.gas_price.saturating_to()),
    )
}

fn bond_verdict(report: &Report, simulation: &Simulation) -> String {
    let concession = report.concession;
    format!(
        "The bond is {} and a loser's reveal costs {},\nso {}.",
        ether(concession.bond),
        ether(U256::from(concession.gas) * simulation.gas_price),
        if concession.pays_at(simulation.gas_price) { "revealing pays" } else { "a rational loser stays silent" },
    )
}

/// `first - second`, with its sign.
fn signed(first: u64, second: u64) -> String {
    let sign = match first.cmp(&second) {
        std::cmp::Ordering::Greater => "+",
        std::cmp::Ordering::Less => "-",
        std::cmp::Ordering::Equal => "",
    };
    format!("{sign}{}", grouped(first.abs_diff(second)))
}
