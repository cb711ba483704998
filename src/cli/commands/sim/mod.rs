//! `sim`: runs a simulation from its flags, and hands the report to the modules that show it.

mod bankrolls;
mod chart;
mod curves;
mod json;
mod plot;
mod summary;
mod sweep;

use std::path::PathBuf;

use alloy::primitives::U256;
use clap::ValueEnum;
use indicatif::ProgressBar;

use self::bankrolls::BankrollFile;
use self::curves::Curves;
use self::json::SimResult;
use super::artifact::ArtifactArgs;
use super::terms::GameArgs;
use crate::chain::node::embedded::{Fork, GAS_PRICE};
use crate::cli::context::Context;
use crate::cli::report::terms::warn_of_misorder;
use crate::cli::ui::layout::progress_bar;
use crate::cli::values::{amount, basis_points, path};
use crate::lab::sim::Simulation;
use crate::lab::sim::report::{PlayedMatch, Report};
use crate::rules::terms::Terms;
use crate::rules::text::{grouped, printable};
use crate::store::output::OutputFile;
use crate::system::chooser::split_list;
use crate::{Error, Result};

const MOST_RUNS: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// How many matches
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    games: u64,
    /// random, cycle, learner, predictor, sore-loser, rational, a move, a program's file, or exec:COMMAND
    #[arg(long, value_name = "A,B", default_value = "random,random")]
    players: Vec<String>,
    /// The same seed gives the same result
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    contract: ArtifactArgs,
    /// Each player's stake in each match
    #[arg(long, value_name = "AMOUNT", value_parser = amount, default_value = "0.01ether", allow_hyphen_values = true)]
    stake: U256,
    /// The price of a unit of gas; with several, here or in the next two, it compares them [default: 1gwei]
    #[arg(long, value_name = "A,B", value_parser = amount, value_delimiter = ',', allow_hyphen_values = true)]
    gas_price: Vec<U256>,
    /// The owner's share of a decided pot, as 250 or 2.5%; at most 10% [default: 500]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = basis_points)]
    fee_bps: Vec<u16>,
    /// What a loser gets back by revealing, as 250 or 2.5%; at most 50% [default: 1000]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = basis_points)]
    bond_bps: Vec<u16>,
    /// Whose gas prices apply [default: osaka]
    #[arg(long, value_enum)]
    fork: Option<ForkName>,
    /// Write a row for each match, with the bankrolls in wei after gas
    #[arg(long, value_name = "FILE", value_parser = path)]
    csv: Option<PathBuf>,
    /// Draw the bankrolls
    #[arg(long, value_name = "FILE.svg", value_parser = path)]
    plot: Option<PathBuf>,
    #[command(flatten)]
    terms: GameArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum ForkName {
    Osaka,
    Amsterdam,
}

impl Args {
    /// One simulation for each combination of a fee, a price of gas and a bond.
    fn simulations(&self) -> Result<Vec<Simulation>> {
        let or_default =
            |given: &[u16]| if given.is_empty() { vec![None] } else { given.iter().copied().map(Some).collect() };
        let (fees, bonds) = (or_default(&self.fee_bps), or_default(&self.bond_bps));
        let gas_prices = if self.gas_price.is_empty() { vec![U256::from(GAS_PRICE)] } else { self.gas_price.clone() };
        if fees.len() * gas_prices.len() * bonds.len() > MOST_RUNS {
            return Err(Error::usage(format!("that is over {MOST_RUNS} simulations"))
                .with_hint("give fewer fees, prices or bonds"));
        }
        let mut term_flags = vec![("--fee-bps", !self.fee_bps.is_empty()), ("--bond-bps", !self.bond_bps.is_empty())];
        term_flags.extend(self.terms.values().map(|(flag, value)| (flag, value.is_some())));
        let artifact = self.contract.read(&term_flags)?;
        let players: Vec<String> = self.players.iter().flat_map(|list| split_list(list)).collect();
        let common = Simulation {
            stake: self.stake,
            fork: match self.fork {
                Some(ForkName::Osaka) | None => Fork::Osaka,
                Some(ForkName::Amsterdam) => Fork::Amsterdam,
            },
            artifact: self.contract.artifact.is_some().then(|| artifact.clone()),
            ..Simulation::new(self.games, &players, self.seed)
        };
        let mut simulations = Vec::new();
        for fee in fees {
            for gas_price in gas_prices.iter().copied() {
                for bond in &bonds {
                    let terms = artifact.assumed_terms(self.terms.terms(fee, *bond, Terms::default().reveal_blocks)?);
                    let simulation = Simulation { terms, gas_price, ..common.clone() };
                    simulation.check()?;
                    simulations.push(simulation);
                }
            }
        }
        Ok(simulations)
    }
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let simulations = args.simulations()?;
    let moves = simulations[0].terms.check()?;
    warn_of_misorder(&context.ui, &moves);
    if simulations.len() > 1 && args.csv.is_some() {
        return Err(Error::usage("--csv is for one simulation").with_hint("give one fee, price and bond"));
    }
    if args.csv.is_some() && args.csv == args.plot {
        return Err(Error::usage("--csv and --plot name the same file"));
    }
    let asked =
        summary::Asked { gas: args.fork.is_some() || !args.gas_price.is_empty(), bond: !args.bond_bps.is_empty() };
    let csv = args.csv.map(|path| OutputFile::claim(path, bankrolls::FORMAT)).transpose()?;
    let plot = args.plot.map(|path| OutputFile::claim(path, plot::FORMAT)).transpose()?;
    let bar = progress_bar(args.games * simulations.len() as u64, "games");
    let [simulation] = simulations.as_slice() else { return sweep::run(context, &simulations, bar, plot) };

    let (report, curves) = match csv {
        None => play(context, simulation, &bar, |_, _| Ok(()))?,
        Some(output) => output.write(|file| {
            let mut csv = BankrollFile::start(file, simulation, &moves).map_err(output.failure())?;
            let played = play(context, simulation, &bar, |report, game| {
                csv.add_row(report, game).map_err(|why| output.failure()(why))
            })?;
            csv.flush().map(|()| played).map_err(output.failure())
        })?,
    };
    drop(bar);
    let names = simulation.players.iter().map(|name| printable(name));
    let lines: Vec<_> = names.zip(curves.points).collect();
    if let Some(output) = plot {
        let numbered =
            lines.iter().zip(1..).map(|((name, points), number)| (format!("{number} {name}"), points.clone()));
        output.write_text(&plot::svg("Bankrolls", numbered.collect())?)?;
    }
    let text = format!("{}\n\n{}", summary::in_words(&report, simulation, asked), chart::in_text(&lines));
    context.answer(SimResult::new(&report, simulation), text);
    Ok(())
}

fn play(
    context: &Context,
    simulation: &Simulation,
    bar: &ProgressBar,
    mut after_match: impl FnMut(&Report, &PlayedMatch) -> Result<()>,
) -> Result<(Report, Curves)> {
    let mut curves = Curves::new(simulation);
    let report = simulation.run_watched(|report, game| {
        curves.sample(report, simulation);
        if report.games.is_multiple_of(1000) {
            bar.inc(1000);
            if context.stop.is_cancelled() {
                return Err(Error::failed(format!("interrupted after {} matches", grouped(report.games))));
            }
        }
        after_match(report, game)
    })?;
    Ok((report, curves))
}
