//! Many matches between strategies, on the real bytecode and on every core.
//!
//! Moves are planned in order on one thread, so strategies learn across the whole run. The plans are then played
//! in batches, each on its own copy of the chain, so the result does not depend on how many run at once.

mod batch;
mod plan;
pub mod report;

use std::sync::Arc;

use alloy::primitives::U256;

use self::batch::{BATCH, BatchRunner};
use self::plan::MatchPlanner;
use self::report::{PlayedMatch, Report};
use crate::chain::artifact::Artifact;
use crate::chain::node::embedded::{Fork, GAS_PRICE};
use crate::rules::error::Remedy;
use crate::rules::terms::{MAX_STAKE, Terms, USUAL_STAKE};
use crate::system::chooser::MoveChooser;
use crate::{Error, Result};

/// How many batches each core gets at a time. The results of all of them are held in memory together.
const BATCHES_AT_ONCE: usize = 8;
const MAX_PLAYERS: usize = 16;
const MAX_GAMES: u64 = 1_000_000_000;

/// A tournament in which every pair of players meets in turn.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Simulation {
    /// How many matches, 1 to a billion.
    pub games: u64,
    /// 2 to 16 strategies: `random`, `cycle`, `learner`, `predictor`, `sore-loser`, `rational`, a move's name, or
    /// `exec:COMMAND`, which runs that program.
    pub players: Vec<String>,
    /// The same seed gives the same result, on any number of cores.
    pub seed: u64,
    /// The contract's settings.
    pub terms: Terms,
    /// Each player's stake in each match, in wei.
    pub stake: U256,
    /// Wei for a unit of gas.
    pub gas_price: U256,
    /// Whose gas prices apply.
    pub fork: Fork,
    /// The contract to play on, and to compare with the built-in one. `None` for the built-in one alone.
    pub(crate) artifact: Option<Arc<Artifact>>,
}

impl Simulation {
    /// Stakes of 0.01 ether on the default terms, with gas at 1 gwei and Osaka prices.
    pub fn new(games: u64, players: &[impl AsRef<str>], seed: u64) -> Self {
        Self {
            games,
            players: players.iter().map(|name| name.as_ref().to_owned()).collect(),
            seed,
            terms: Terms::default(),
            stake: USUAL_STAKE,
            gas_price: U256::from(GAS_PRICE),
            fork: Fork::Osaka,
            artifact: None,
        }
    }

    /// Plays every match. It fails if the contract creates or loses a single wei.
    pub fn run(&self) -> Result<Report> {
        self.run_watched(|_, _| Ok(()))
    }

    /// Refuses settings that cannot be run, and gives the players' strategies.
    pub(crate) fn check(&self) -> Result<Vec<MoveChooser>> {
        let moves = Arc::new(self.terms.check()?);
        self.terms.check_stake(self.stake)?;
        let strategies =
            self.players.iter().map(|name| MoveChooser::named(name, &moves)).collect::<Result<Vec<_>>>()?;
        if !(1..=MAX_GAMES).contains(&self.games) {
            Err(Error::usage("the number of matches must be from 1 to a billion").with_remedy(Remedy::Change("games")))
        } else if !(2..=MAX_PLAYERS).contains(&strategies.len()) {
            Err(Error::usage(format!("a simulation takes 2 to {MAX_PLAYERS} strategies"))
                .with_remedy(Remedy::Change("players")))
        } else if self.gas_price > MAX_STAKE {
            Err(Error::usage("the price of gas must be under 2^96 wei").with_remedy(Remedy::Change("gas_price")))
        } else {
            Ok(strategies)
        }
    }

    /// Whether the contract was deployed with `terms`.
    pub(crate) fn sets_terms(&self) -> bool {
        self.artifact.as_ref().is_none_or(|artifact| artifact.takes_terms())
    }

    /// Whether the bond that a run found is the one that `terms` set. A changed contract may pay another.
    pub(crate) fn sets_bond_of(&self, report: &Report) -> bool {
        self.sets_terms() && self.terms.split(self.stake, true).bond == report.concession.bond
    }

    /// `after_game` sees the report so far and the latest match. Its error ends the run.
    pub(crate) fn run_watched(
        &self,
        mut after_game: impl FnMut(&Report, &PlayedMatch) -> Result<()>,
    ) -> Result<Report> {
        let strategies = self.check()?;
        let built_in = Artifact::built_in();
        let mut runner = BatchRunner::new(self, self.artifact.as_ref().unwrap_or(&built_in))?;
        let mut comparison = self.artifact.is_some().then(|| BatchRunner::new(self, &built_in)).transpose()?;
        let mut planner =
            MatchPlanner::new(&self.players, &strategies, self.terms.moves.len(), runner.revealing_pays, self.seed);
        let mut report = Report::new(&self.players, runner.concession);
        report.built_in = comparison.as_ref().map(|runner| Box::new(Report::new(&self.players, runner.concession)));

        while report.games < self.games {
            let is_first = report.games == 0;
            let batches = if is_first { 1 } else { BATCHES_AT_ONCE * rayon::current_num_threads() };
            let count = ((batches * BATCH) as u64).min(self.games - report.games);
            let plans = (0..count).map(|_| planner.plan()).collect::<Result<Vec<_>>>()?;
            let play = |runner: &mut BatchRunner| {
                if is_first { runner.play_first(&plans) } else { runner.play_on_every_core(&plans) }
            };
            let (played, compared) = rayon::join(|| play(&mut runner), || comparison.as_mut().map(play));
            for game in &played? {
                report.add(game);
                after_game(&report, game)?;
            }
            if let Some((report, compared)) = report.built_in.as_mut().zip(compared) {
                for game in &compared? {
                    report.add(game);
                }
            }
        }
        Ok(report)
    }
}
