//! Several simulations that differ in their fee, price of gas or bond, in one table.

use alloy::primitives::U256;
use indicatif::ProgressBar;
use serde::Serialize;

use super::json::{BreakEven, SimResult};
use super::{play, plot};
use crate::Result;
use crate::cli::context::Context;
use crate::cli::ui::layout::table;
use crate::lab::sim::Simulation;
use crate::lab::sim::report::Report;
use crate::rules::amount::{ether, gwei};
use crate::rules::text::{grouped, printable};
use crate::store::output::OutputFile;

#[derive(Serialize)]
struct Comparison<'a> {
    runs: Vec<SimResult<'a>>,
    /// One for each price of gas.
    verdicts: Vec<BreakEven>,
}

type Run<'a> = (&'a Simulation, Report);

pub fn run(context: &Context, simulations: &[Simulation], bar: ProgressBar, plot: Option<OutputFile>) -> Result<()> {
    let mut runs = Vec::new();
    let mut lines = Vec::new();
    for simulation in simulations {
        let (report, mut curves) = play(context, simulation, &bar, |_, _| Ok(()))?;
        runs.push((simulation, report));
        let [fee, price, bond] = setting(simulation);
        let label = if simulation.sets_terms() { format!("fee {fee}, bond {bond}, {price}") } else { price };
        lines.push((label, curves.points.swap_remove(0)));
    }
    drop(bar);
    if let Some(output) = plot {
        output.write_text(&plot::svg(&format!("Bankroll of {}", printable(&simulations[0].players[0])), lines)?)?;
    }

    let rows = runs.iter().map(|(simulation, report)| {
        let [fee, price, bond] = setting(simulation);
        let pays = if report.concession.pays_at(simulation.gas_price) { "yes" } else { "no" };
        [fee, price, bond, pays.into(), grouped(report.forfeits), ether(report.fees / U256::from(report.games))]
    });
    let mut text =
        table(["Fee (bps)", "Gas price", "Bond (bps)", "Revealing pays", "Forfeits", "Fee a match"], rows) + "\n";
    let mut verdicts = Vec::new();
    for (simulation, report) in dearest_reveals(&runs) {
        let break_even = BreakEven::new(report, simulation);
        if simulation.sets_bond_of(report) {
            let verdict = break_even.break_even_bond_bps.map_or("no bond makes revealing pay".into(), |bps| {
                format!("revealing starts to pay at a bond of {bps} bps")
            });
            let price = gwei(simulation.gas_price.saturating_to());
            text += &format!("\nAt {price} and a stake of {}, {verdict}.", ether(simulation.stake));
        }
        verdicts.push(break_even);
    }
    let runs = runs.iter().map(|(simulation, report)| SimResult::new(report, simulation)).collect();
    context.answer(Comparison { runs, verdicts }, text.trim_end());
    Ok(())
}

/// The fee, the price of gas and the bond.
fn setting(simulation: &Simulation) -> [String; 3] {
    let share = |bps: u16| if simulation.sets_terms() { bps.to_string() } else { "-".into() };
    [share(simulation.terms.fee_bps), gwei(simulation.gas_price.saturating_to()), share(simulation.terms.bond_bps)]
}

/// One run for each price of gas. With no bond a loser's reveal pays nothing out, and so takes less gas than it would
/// with one.
fn dearest_reveals<'a>(runs: &'a [Run<'a>]) -> Vec<&'a Run<'a>> {
    let mut dearest: Vec<&Run> = Vec::new();
    for run @ (simulation, report) in runs {
        match dearest.iter_mut().find(|(known, _)| known.gas_price == simulation.gas_price) {
            Some(known) if known.1.concession.gas < report.concession.gas => *known = run,
            Some(_) => {}
            None => dearest.push(run),
        }
    }
    dearest
}
