//! Several simulations that differ in their fee, price of gas or bond, in one table.

use std::ops::ControlFlow;

use alloy::primitives::U256;
use serde::Serialize;

use super::{BreakEven, SimResult};
use crate::cli::context::Context;
use crate::cli::ui::layout::{progress_bar, table};
use crate::lab::sim::{Report, Simulation};
use crate::rules::amount::{ether, gwei};
use crate::rules::text::grouped;
use crate::{Error, Result};

#[derive(Serialize)]
struct Comparison<'a> {
    runs: Vec<SimResult<'a>>,
    /// One for each price of gas.
    verdicts: Vec<BreakEven>,
}

pub fn run(context: &Context, simulations: &[Simulation]) -> Result<()> {
    let bar = progress_bar(simulations.iter().map(|simulation| simulation.games).sum(), "games");
    let mut runs = Vec::new();
    for simulation in simulations {
        let report = simulation.run_watched(|report| {
            if report.games.is_multiple_of(1024) {
                bar.inc(1024);
            }
            if context.stop.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        if report.games < simulation.games {
            return Err(Error::failed("interrupted"));
        }
        runs.push((simulation, report));
    }
    drop(bar);

    let price = |simulation: &Simulation| gwei(simulation.gas_price.saturating_to());
    let rows = runs.iter().map(|(simulation, report)| {
        let pays = if simulation.bond_pays_for(report.concession_gas) { "yes" } else { "no" };
        let [fee, bond] = [simulation.terms.fee_bps, simulation.terms.bond_bps].map(|bps| bps.to_string());
        [
            fee,
            price(simulation),
            bond,
            pays.into(),
            grouped(report.forfeits),
            ether(report.fees / U256::from(report.games)),
        ]
    });
    let table = table(["Fee (bps)", "Gas price", "Bond (bps)", "Revealing pays", "Forfeits", "Fee a match"], rows);
    let mut thresholds: Vec<(&Simulation, &Report)> = Vec::new();
    // With no bond a loser's reveal pays nothing out and so takes less gas. Each price of gas therefore uses the run
    // with the dearest reveal.
    for (simulation, report) in &runs {
        match thresholds.iter_mut().find(|(known, _)| known.gas_price == simulation.gas_price) {
            Some(known) if known.1.concession_gas < report.concession_gas => *known = (simulation, report),
            Some(_) => {}
            None => thresholds.push((simulation, report)),
        }
    }
    let mut verdicts = Vec::new();
    let mut lines = Vec::new();
    for (simulation, report) in thresholds {
        let break_even = BreakEven::new(report, simulation);
        let verdict = break_even.break_even_bond_bps.map_or("no bond makes revealing pay".into(), |bps| {
            format!("revealing starts to pay at a bond of {bps} bps")
        });
        verdicts.push(break_even);
        lines.push(format!("At {} and a stake of {}, {verdict}.", price(simulation), ether(simulation.stake)));
    }
    let runs = runs.iter().map(|(simulation, report)| SimResult::new(report, simulation)).collect();
    context.answer(Comparison { runs, verdicts }, format!("{table}\n\n{}", lines.join("\n")));
    Ok(())
}
