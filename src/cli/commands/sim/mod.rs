//! `sim`: runs a simulation from its flags, and prints the report.

mod bankrolls;
mod pairs;
mod sweep;

use std::ops::ControlFlow;
use std::path::PathBuf;

use self::bankrolls::BankrollFile;
use alloy::primitives::{I256, U256};
use clap::ValueEnum;
use serde::Serialize;

use super::terms::GameArgs;
use crate::chain::node::embedded::Fork;
use crate::cli::context::Context;
use crate::cli::report::terms::warn_of_misorder;
use crate::cli::ui::json::AsString;
use crate::cli::ui::layout::{progress_bar, table, width};
use crate::cli::values::{amount, basis_points, path};
use crate::lab::sim::{FUNCTIONS, Report, Simulation, Standing};
use crate::rules::amount::{ether, gwei, rough_ether};
use crate::rules::terms::Terms;
use crate::rules::text::{grouped, printable};
use crate::store::output::OutputFile;
use crate::system::chooser::split_list;
use crate::{Error, Result};

const MOST_RUNS: usize = 100;
const CHART_ROWS: usize = 5;
const CHART_MARGIN: usize = 16;

#[derive(clap::Args)]
pub struct Args {
    /// How many matches
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    pub games: u64,
    /// random, cycle, learner, predictor, sore-loser, rational, a move, a program's file, or exec:COMMAND
    #[arg(long, value_name = "A,B", default_value = "random,random")]
    pub players: Vec<String>,
    /// The same seed gives the same result
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Each player's stake in each match
    #[arg(long, value_name = "AMOUNT", value_parser = amount, default_value = "0.01ether", allow_hyphen_values = true)]
    pub stake: U256,
    /// The price of a unit of gas; with several, here or in the next two, it compares them
    #[arg(long, value_name = "A,B", value_parser = amount, value_delimiter = ',', default_value = "1gwei", allow_hyphen_values = true)]
    pub gas_price: Vec<U256>,
    /// The owner's share of a decided pot, as 250 or 2.5%; at most 10%
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = basis_points, default_values_t = [Terms::default().fee_bps])]
    pub fee_bps: Vec<u16>,
    /// What a loser gets back by revealing, as 250 or 2.5%; at most 50%
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = basis_points, default_values_t = [Terms::default().bond_bps])]
    pub bond_bps: Vec<u16>,
    /// Whose gas prices apply
    #[arg(long, value_enum, default_value = "osaka")]
    pub fork: ForkName,
    /// Write each bankroll after each match, in wei after gas
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub csv: Option<PathBuf>,
    #[command(flatten)]
    pub terms: GameArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ForkName {
    Osaka,
    Amsterdam,
}

impl Args {
    /// One simulation for each combination of a fee, a price of gas and a bond.
    fn simulations(&self) -> Result<Vec<Simulation>> {
        if self.fee_bps.len() * self.gas_price.len() * self.bond_bps.len() > MOST_RUNS {
            return Err(Error::usage(format!("that is over {MOST_RUNS} simulations"))
                .with_hint("give fewer fees, prices or bonds"));
        }
        let fork = match self.fork {
            ForkName::Osaka => Fork::Osaka,
            ForkName::Amsterdam => Fork::Amsterdam,
        };
        let mut simulations = Vec::new();
        for (fee, gas_price) in
            self.fee_bps.iter().flat_map(|fee| self.gas_price.iter().map(move |price| (*fee, *price)))
        {
            for bond in &self.bond_bps {
                let terms = self.terms.terms(Some(fee), Some(*bond), Terms::default().reveal_blocks)?;
                let simulation = Simulation {
                    terms,
                    stake: self.stake,
                    gas_price,
                    fork,
                    ..Simulation::new(self.games, &self.players, self.seed)
                };
                simulation.check()?;
                simulations.push(simulation);
            }
        }
        Ok(simulations)
    }
}

pub fn run(context: &Context, mut args: Args) -> Result<()> {
    args.players = args.players.iter().flat_map(|list| split_list(list)).collect();
    let mut simulations = args.simulations()?;
    warn_of_misorder(&context.ui, &simulations[0].terms.check()?);
    if simulations.len() != 1 {
        if args.csv.is_some() {
            return Err(Error::usage("--csv is for one simulation").with_hint("give one fee, price and bond"));
        }
        return sweep::run(context, &simulations);
    }
    let simulation = simulations.remove(0);
    let (report, curves) = match args.csv.map(|path| OutputFile::claim(path, bankrolls::FORMAT)).transpose()? {
        None => play(context, &simulation, |_| Ok(()))?,
        Some(output) => output.write(|file| {
            let mut csv = BankrollFile::start(file, &simulation.players).map_err(output.failure())?;
            let played = play(context, &simulation, |report| {
                let bankrolls = report.players.iter().map(|player| after_gas(player, &simulation));
                csv.add_row(report.games, bankrolls).map_err(|why| output.failure()(why))
            })?;
            csv.flush().map(|()| played).map_err(output.failure())
        })?,
    };
    let charts = report.players.iter().zip(&curves).map(|(player, points)| chart(&printable(&player.name), points));
    context.answer(
        SimResult::new(&report, &simulation),
        [summary(&report, &simulation)].into_iter().chain(charts).collect::<Vec<_>>().join("\n\n"),
    );
    Ok(())
}

/// Gives the report, and each player's bankroll in ether at as many points as the terminal has room for.
fn play(
    context: &Context,
    simulation: &Simulation,
    mut after_match: impl FnMut(&Report) -> Result<()>,
) -> Result<(Report, Vec<Vec<f64>>)> {
    let bar = progress_bar(simulation.games, "games");
    let columns = (width().saturating_sub(CHART_MARGIN + 1).clamp(10, 100) as u64).min(simulation.games);
    let mut curves = vec![Vec::new(); simulation.players.len()];
    let mut outcome = Ok(());
    let report = simulation.run_watched(|report| {
        if report.games * columns / simulation.games > curves[0].len() as u64 {
            for (points, player) in curves.iter_mut().zip(&report.players) {
                points.push(in_ether(after_gas(player, simulation)));
            }
        }
        outcome = after_match(report);
        if report.games.is_multiple_of(1024) {
            bar.set_position(report.games);
            if context.stop.is_cancelled() {
                outcome = Err(Error::failed(format!("interrupted after {} matches", grouped(report.games))));
            }
        }
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    outcome.map(|()| (report, curves))
}

fn gas_cost(gas: u64, simulation: &Simulation) -> U256 {
    U256::from(gas) * simulation.gas_price
}

fn after_gas(player: &Standing, simulation: &Simulation) -> I256 {
    player.net - I256::from_raw(gas_cost(player.gas, simulation))
}

/// Rounds, so it is only for display. All arithmetic on money is done in wei.
fn in_ether(wei: I256) -> f64 {
    f64::from(wei.unsigned_abs()) / if wei.is_negative() { -1e18 } else { 1e18 }
}

#[derive(Serialize)]
struct SimResult<'a> {
    games: u64,
    ties: u64,
    forfeits: u64,
    fees: AsString<U256>,
    players: Vec<PlayerResult<'a>>,
    pairs: Vec<pairs::PairResult<'a>>,
    fee_bps: u16,
    bond_bps: u16,
    revealing_pays: bool,
    #[serde(flatten)]
    break_even: BreakEven,
}

#[derive(Serialize)]
struct PlayerResult<'a> {
    name: &'a str,
    wins: u64,
    net: AsString<I256>,
    gas: u64,
    gas_cost: AsString<U256>,
}

/// The least bond that pays for a loser's reveal, at one price of gas.
#[derive(Serialize)]
struct BreakEven {
    gas_price: AsString<U256>,
    /// `None` if no bond that a contract allows is enough.
    break_even_bond_bps: Option<u16>,
}

impl<'a> SimResult<'a> {
    fn new(report: &'a Report, simulation: &Simulation) -> Self {
        let players = report.players.iter().map(|player| PlayerResult {
            name: &player.name,
            wins: player.wins,
            net: AsString(player.net),
            gas: player.gas,
            gas_cost: AsString(gas_cost(player.gas, simulation)),
        });
        Self {
            games: report.games,
            ties: report.ties,
            forfeits: report.forfeits,
            fees: AsString(report.fees),
            players: players.collect(),
            pairs: pairs::as_json(report),
            fee_bps: simulation.terms.fee_bps,
            bond_bps: simulation.terms.bond_bps,
            revealing_pays: simulation.bond_pays_for(report.concession_gas),
            break_even: BreakEven::new(report, simulation),
        }
    }
}

impl BreakEven {
    fn new(report: &Report, simulation: &Simulation) -> Self {
        Self {
            gas_price: AsString(simulation.gas_price),
            break_even_bond_bps: simulation.least_bond_for(report.concession_gas),
        }
    }
}

fn summary(report: &Report, simulation: &Simulation) -> String {
    let players = report.players.iter().map(|player| {
        let cost = -I256::from_raw(gas_cost(player.gas, simulation));
        let [net, cost, rest] = [player.net, cost, player.net + cost].map(|wei| format!("{:+.6}", in_ether(wei)));
        [printable(&player.name), grouped(player.wins), net, cost, rest]
    });
    let used = FUNCTIONS.iter().zip(report.usage).filter(|(_, usage)| usage.calls > 0);
    let functions =
        used.map(|(function, usage)| [function.to_string(), grouped(usage.calls), grouped(usage.gas / usage.calls)]);
    let match_gas = report.usage.iter().map(|usage| usage.gas).sum::<u64>() / report.games;
    let bond = simulation.terms.split(simulation.stake, true).bond;
    let concession = gas_cost(report.concession_gas, simulation);
    format!(
        "{} matches at {}: {} tied, {} forfeited. Ether is conserved.\n\n{}\n\n{}\n\n{}\n\n\
         The owner earns {}: {} a match.\nA match costs {} gas: {} at {}.\n\
         The bond is {} and a loser's reveal costs {},\nso {}.",
        grouped(report.games),
        ether(simulation.stake),
        grouped(report.ties),
        grouped(report.forfeits),
        table(["Player", "Wins", "Net (ETH)", "Gas (ETH)", "After gas"], players),
        pairs::in_words(report),
        table(["Function", "Calls", "Mean gas"], functions),
        ether(report.fees),
        rough_ether(report.fees / U256::from(report.games)),
        grouped(match_gas),
        ether(gas_cost(match_gas, simulation)),
        gwei(simulation.gas_price.saturating_to()),
        ether(bond),
        ether(concession),
        if simulation.bond_pays_for(report.concession_gas) {
            "revealing pays"
        } else {
            "a rational loser stays silent"
        },
    )
}

/// A line of dots between the lowest and the highest bankroll, zero included.
fn chart(name: &str, points: &[f64]) -> String {
    let (low, high) = points.iter().fold((0f64, 0f64), |(low, high), point| (low.min(*point), high.max(*point)));
    let levels = (CHART_ROWS * 3 - 1) as f64;
    let level = |point: &f64| if high > low { ((high - point) / (high - low) * levels).round() as usize } else { 0 };
    let rows = (0..CHART_ROWS).map(|row| {
        let label = [(0, high), (CHART_ROWS - 1, low)]
            .iter()
            .find(|(at, _)| *at == row)
            .map_or(String::new(), |(_, bound)| format!("{bound:+.4}"));
        let dots: String = points
            .iter()
            .map(level)
            .map(|level| if level / 3 == row { ['˙', '·', '.'][level % 3] } else { ' ' })
            .collect();
        format!("{label:>0$} │{1}", CHART_MARGIN - 2, dots.trim_end())
    });
    format!("Bankroll of {name}, in ETH after gas\n{}", rows.collect::<Vec<_>>().join("\n"))
}
