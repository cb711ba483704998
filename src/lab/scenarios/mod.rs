//! Short scripts of calls, each with a verdict, that try known cheats on any match contract.
//!
//! `scripts` has the scenarios, and `stage` has the players and the calls that a script is written in. This file is the
//! runner: it plays each script from both seats and with each move, on a fresh copy of the chain.

mod scripts;
pub mod stage;

use alloy::primitives::U256;

pub use self::scripts::{CHECKS, LESSONS};
use self::stage::{Actor, Setup, Stage};
use super::table::Snapshot;
use crate::Result;
use crate::chain::artifact::Artifact;
use crate::chain::node::embedded::Fork;
use crate::rules::terms::Terms;

type Script = fn(&mut Stage) -> Result<Verdict>;

pub struct Scenario {
    pub name: &'static str,
    /// What is tried, as a sentence with no full stop.
    pub tried: &'static str,
    /// Ways of trying it. The scenario is unsafe if any of them is.
    scripts: &'static [Script],
    /// Its verdict means nothing on a contract where an honest win does not work.
    rests_on_win: bool,
}

/// Each comes with what was seen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Safe(String),
    Unsafe(String),
    Skipped(String),
}

/// A contract that is ready for scenarios.
pub struct Runner<'a> {
    start: Snapshot<'a>,
    stake: U256,
    move_count: u8,
}

impl Verdict {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Safe(_) => "safe",
            Self::Unsafe(_) => "unsafe",
            Self::Skipped(_) => "skipped",
        }
    }

    pub fn detail(&self) -> &str {
        let (Self::Safe(detail) | Self::Unsafe(detail) | Self::Skipped(detail)) = self;
        detail
    }

    pub fn is_unsafe(&self) -> bool {
        matches!(self, Self::Unsafe(_))
    }
}

impl<'a> Runner<'a> {
    pub fn new(artifact: &'a Artifact, terms: &Terms, stake: U256) -> Result<Self> {
        let move_count = terms.check()?.count() as u8;
        terms.check_stake(stake)?;
        let start = Snapshot::new(artifact, terms, Fork::Osaka, &Actor::ALL.map(Actor::address))?;
        Ok(Self { start, stake, move_count })
    }

    /// Gives the first run that is unsafe, or else the first of all.
    pub fn play(&self, scenario: &Scenario) -> Result<(Stage<'a>, Verdict)> {
        let mut first = None;
        for losing in 0..self.move_count {
            for host in [Actor::Alice, Actor::Bob] {
                let setup = Setup { stake: self.stake, host, losing, move_count: self.move_count };
                for script in scenario.scripts {
                    let mut stage = Stage::new(&self.start, setup);
                    let verdict = script(&mut stage)?;
                    if verdict.is_unsafe() {
                        return Ok((stage, verdict));
                    }
                    first.get_or_insert((stage, verdict));
                }
            }
        }
        Ok(first.expect("a scenario has a script, and a game has moves"))
    }

    pub fn audit(&self) -> Result<Vec<(&'static Scenario, Verdict)>> {
        let mut verdicts: Vec<(&Scenario, Verdict)> = Vec::new();
        for check in &CHECKS {
            let win_is_unsafe = verdicts.first().is_some_and(|(_, win)| win.is_unsafe());
            let verdict = if check.rests_on_win && win_is_unsafe {
                Verdict::Skipped("an honest win must work first".into())
            } else {
                self.play(check)?.1
            };
            verdicts.push((check, verdict));
        }
        Ok(verdicts)
    }
}
