//! A simulation's result as JSON. A figure that the contract cannot give is `null`.

use alloy::primitives::{I256, U256};
use serde::Serialize;

use crate::cli::ui::json::AsString;
use crate::lab::sim::Simulation;
use crate::lab::sim::report::Report;

#[derive(Serialize)]
pub struct SimResult<'a> {
    games: u64,
    ties: u64,
    forfeits: u64,
    fees: AsString<U256>,
    players: Vec<PlayerResult<'a>>,
    pairs: Vec<PairResult<'a>>,
    fee_bps: Option<u16>,
    bond_bps: Option<u16>,
    revealing_pays: bool,
    #[serde(flatten)]
    break_even: BreakEven,
    #[serde(skip_serializing_if = "Option::is_none")]
    built_in: Option<Box<SimResult<'a>>>,
}

#[derive(Serialize)]
struct PlayerResult<'a> {
    name: &'a str,
    wins: u64,
    net: AsString<I256>,
    gas: u64,
    gas_cost: AsString<U256>,
}

#[derive(Serialize)]
struct PairResult<'a> {
    players: [&'a str; 2],
    games: u64,
    wins: [u64; 2],
    ties: u64,
    margin: u64,
    better: Option<&'a str>,
}

/// The least bond that pays for a loser's reveal, at one price of gas.
#[derive(Serialize)]
pub struct BreakEven {
    gas_price: AsString<U256>,
    /// `None` if no bond that a contract allows is enough, or the terms do not set this contract's bond.
    pub break_even_bond_bps: Option<u16>,
}

impl<'a> SimResult<'a> {
    pub fn new(report: &'a Report, simulation: &Simulation) -> Self {
        let name = |player: usize| report.players[player].name.as_str();
        let players = report.players.iter().map(|player| PlayerResult {
            name: &player.name,
            wins: player.wins,
            net: AsString(player.net),
            gas: player.gas,
            gas_cost: AsString(player.gas_cost(simulation.gas_price)),
        });
        let pairs = report.pairs().map(|pair| PairResult {
            players: pair.players.map(name),
            games: pair.games,
            wins: pair.wins,
            ties: pair.games - pair.wins[0] - pair.wins[1],
            margin: pair.margin(),
            better: pair.better().map(name),
        });
        let terms = simulation.sets_terms().then_some(&simulation.terms);
        let on_built_in = Simulation { artifact: None, ..simulation.clone() };
        Self {
            games: report.games,
            ties: report.ties,
            forfeits: report.forfeits,
            fees: AsString(report.fees),
            players: players.collect(),
            pairs: pairs.collect(),
            fee_bps: terms.map(|terms| terms.fee_bps),
            bond_bps: terms.map(|terms| terms.bond_bps),
            revealing_pays: report.concession.pays_at(simulation.gas_price),
            break_even: BreakEven::new(report, simulation),
            built_in: report.built_in.as_ref().map(|report| Box::new(Self::new(report, &on_built_in))),
        }
    }
}

impl BreakEven {
    pub fn new(report: &Report, simulation: &Simulation) -> Self {
        let least = report.concession.least_bond(simulation.gas_price, simulation.stake);
        Self {
            gas_price: AsString(simulation.gas_price),
            break_even_bond_bps: least.filter(|_| simulation.sets_bond_of(report)),
        }
    }
}
