//! The bankrolls of a simulation at evenly spaced matches, so that a chart takes the same memory for any length of run.

use alloy::primitives::I256;

use crate::lab::sim::Simulation;
use crate::lab::sim::report::Report;

const MOST_SAMPLES: u64 = 500;

/// How many matches had been played, and the bankroll then in ether.
pub type Point = (u64, f64);

pub struct Curves {
    /// For each player, from the start.
    pub points: Vec<Vec<Point>>,
}

impl Curves {
    pub fn new(simulation: &Simulation) -> Self {
        Self { points: vec![vec![(0, 0.0)]; simulation.players.len()] }
    }

    pub fn sample(&mut self, report: &Report, simulation: &Simulation) {
        let due = report.games * MOST_SAMPLES.min(simulation.games) / simulation.games;
        if due >= self.points[0].len() as u64 {
            for (points, player) in self.points.iter_mut().zip(&report.players) {
                points.push((report.games, in_ether(player.after_gas(simulation.gas_price))));
            }
        }
    }
}

/// Rounds, so it is only for display. All arithmetic on money is done in wei.
pub fn in_ether(wei: I256) -> f64 {
    f64::from(wei.unsigned_abs()) / if wei.is_negative() { -1e18 } else { 1e18 }
}

/// The lowest and the highest bankroll. They always differ, so that they can be the ends of an axis.
pub fn bounds(lines: &[(String, Vec<Point>)]) -> (f64, f64) {
    let bankrolls = lines.iter().flat_map(|(_, points)| points).map(|(_, bankroll)| *bankroll);
    let (low, high) = bankrolls.fold((0f64, 0f64), |(low, high), bankroll| (low.min(bankroll), high.max(bankroll)));
    if low < high { (low, high) } else { (-1.0, 1.0) }
}

/// At most `most` of the points, evenly spaced, with the first and the last.
pub fn thinned(points: &[Point], most: usize) -> impl Iterator<Item = Point> {
    let steps = most.min(points.len()) - 1;
    (0..=steps).map(move |step| points[step * (points.len() - 1) / steps.max(1)])
}
