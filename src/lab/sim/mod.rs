//! Many matches between strategies, on the real bytecode and on every core.
//!
//! Moves are planned in order on one thread, so strategies learn across the whole run. The plans are then played
//! in batches, each on its own copy of the chain, so the result does not depend on how many run at once.

mod batch;
mod plan;

use std::ops::ControlFlow;

use alloy::primitives::{I256, U256};
use rayon::prelude::*;

use self::batch::{BatchRunner, PlayedMatch};
use self::plan::MatchPlanner;
use crate::chain::node::embedded::{Fork, GAS_PRICE};
use crate::rules::error::Remedy;
use crate::rules::terms::{MAX_BOND_BPS, MAX_STAKE, Terms, USUAL_STAKE};
use crate::system::chooser::MoveChooser;
use crate::{Error, Result};

/// The matches in a batch. Ten outcomes share a storage slot, so with a multiple of ten the batches use the same gas as
/// one long chain would.
const BATCH: u64 = 1000;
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
}

/// What a [`Simulation`] found.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Matches played.
    pub games: u64,
    /// Matches tied.
    pub ties: u64,
    /// Matches won because the loser hid their move.
    pub forfeits: u64,
    /// The owner's earnings, in wei.
    pub fees: U256,
    /// In the order given.
    pub players: Vec<Standing>,
    /// By the numbers of two different players: how the first fared against the second.
    pub(crate) head_to_head: Vec<Vec<HeadToHead>>,
    /// Calls and their gas, for each of [`FUNCTIONS`].
    pub(crate) usage: [Usage<u64>; 4],
    /// What a loser's reveal costs, in gas.
    pub(crate) concession_gas: u64,
}

/// One player's part of a [`Report`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Standing {
    /// The strategy, as it was given.
    pub name: String,
    /// Matches won, forfeits included.
    pub wins: u64,
    /// Wei gained or lost, before gas.
    pub net: I256,
    /// Units of gas used.
    pub gas: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct HeadToHead {
    pub games: u64,
    pub wins: u64,
}

pub const FUNCTIONS: [&str; 4] = ["makeAmove (offer)", "makeAmove (join)", "showMyMove", "claimAnExpiredMove"];
// Indices into `FUNCTIONS`.
const OFFER: usize = 0;
const JOIN: usize = 1;
const REVEAL: usize = 2;
const CLAIM: usize = 3;

/// How often one of the contract's functions was called, and the gas of all those calls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage<Count> {
    pub calls: Count,
    pub gas: Count,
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
        }
    }

    /// Plays every match. It fails if the contract creates or loses a single wei.
    pub fn run(&self) -> Result<Report> {
        self.run_watched(|_| ControlFlow::Continue(()))
    }

    /// Refuses settings that cannot be run, and gives the players' strategies.
    pub(crate) fn check(&self) -> Result<Vec<MoveChooser>> {
        let moves = std::sync::Arc::new(self.terms.check()?);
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

    pub(crate) fn bond_pays_for(&self, gas: u64) -> bool {
        self.terms.split(self.stake, true).bond > self.gas_price * U256::from(gas)
    }

    /// The least bond, in basis points, that is worth more than this gas. `None` if a contract allows none so high.
    pub(crate) fn least_bond_for(&self, gas: u64) -> Option<u16> {
        let least = ((self.gas_price * U256::from(gas) + U256::ONE) * U256::from(10_000)).div_ceil(self.stake);
        least.try_into().ok().filter(|bps| *bps <= MAX_BOND_BPS)
    }

    /// `after_game` sees the report so far, and may end the run early.
    pub(crate) fn run_watched(&self, mut after_game: impl FnMut(&Report) -> ControlFlow<()>) -> Result<Report> {
        let strategies = self.check()?;
        let mut runner = BatchRunner::new(self)?;
        let concession_gas = runner.concession_gas()?;
        let bond_pays = self.bond_pays_for(concession_gas);
        let mut planner = MatchPlanner::new(&self.players, &strategies, self.terms.moves.len(), bond_pays, self.seed);
        let players = self.players.iter().map(|name| Standing { name: name.clone(), ..Standing::default() }).collect();
        let head_to_head = vec![vec![HeadToHead::default(); strategies.len()]; strategies.len()];
        let mut report = Report { players, head_to_head, concession_gas, ..Report::default() };

        while report.games < self.games {
            // A contract's first matches cost more gas. So that they count once, the first batch runs alone, and every
            // other batch starts from the chain that it left.
            let first = report.games == 0;
            let batches = if first { 1 } else { 32 * rayon::current_num_threads() as u64 };
            let count = (batches * BATCH).min(self.games - report.games);
            let plans = (0..count).map(|_| planner.plan()).collect::<Result<Vec<_>>>()?;
            let played = if first {
                let played;
                (played, runner) = runner.play(&plans)?;
                vec![played]
            } else {
                plans.par_chunks(BATCH as usize).map(|plans| Ok(runner.play(plans)?.0)).collect::<Result<_>>()?
            };
            for game in played.iter().flatten() {
                report.add(game);
                if after_game(&report).is_break() {
                    return Ok(report);
                }
            }
        }
        Ok(report)
    }
}

impl Report {
    fn add(&mut self, game: &PlayedMatch) {
        self.games += 1;
        if game.net[0] == game.net[1] {
            self.ties += 1;
        }
        if game.usage[CLAIM].calls > 0 {
            self.forfeits += 1;
        }
        self.fees += U256::from(game.fee);
        for side in 0..2 {
            let [player, opponent] = [side, 1 - side].map(|side| usize::from(game.players[side]));
            let standing = &mut self.players[player];
            let against = &mut self.head_to_head[player][opponent];
            against.games += 1;
            if game.net[side] > game.net[1 - side] {
                standing.wins += 1;
                against.wins += 1;
            }
            standing.net += I256::unchecked_from(game.net[side]);
            standing.gas += u64::from(game.gas[side]);
        }
        for (total, usage) in self.usage.iter_mut().zip(game.usage) {
            total.calls += u64::from(usage.calls);
            total.gas += u64::from(usage.gas);
        }
    }
}
