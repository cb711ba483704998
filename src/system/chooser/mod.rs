//! Whatever chooses moves in a player's place: a built-in strategy, or a program of their own.

mod command;
mod process;
mod program;

use std::sync::Arc;

use rand::Rng;

pub use self::command::split_list;
use self::program::Program;
use crate::rules::moves::Moves;
use crate::rules::strategy::Strategy;
use crate::{Error, Result};

/// A chooser learns from one opponent. For another opponent, clone one that has not played.
#[derive(Clone)]
pub struct MoveChooser {
    moves: Arc<Moves>,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    BuiltIn(Strategy),
    Program(Box<Program>),
}

impl MoveChooser {
    /// `name` is `exec:COMMAND`, a built-in strategy, a move, or else a program's file.
    pub fn named(name: &str, moves: &Arc<Moves>) -> Result<Self> {
        let kind = match name.strip_prefix("exec:") {
            Some(line) => Kind::Program(Program::new(name, command::split(line)?).into()),
            None => match Strategy::named(name, moves) {
                Ok(strategy) => Kind::BuiltIn(strategy),
                Err(unknown) => Kind::Program(Program::new(name, command::for_file(name).ok_or(unknown)?).into()),
            },
        };
        Ok(Self { moves: moves.clone(), kind })
    }

    /// For live play, where the client always reveals. A program is started now, so that a wrong command fails at once.
    pub fn for_play(name: &str, moves: &Arc<Moves>) -> Result<Self> {
        let mut chooser = Self::named(name, moves)?;
        if chooser.may_hide() {
            let cause = "rps always reveals, so it cannot play that strategy";
            return Err(Error::usage(cause).with_hint("try it in a simulation"));
        }
        if let Kind::Program(program) = &mut chooser.kind {
            program.start()?;
        }
        Ok(chooser)
    }

    /// Like `for_play`, but a program must give its first move now, so that one which cannot answer costs no stake.
    pub async fn for_new_game(name: &str, moves: &Arc<Moves>) -> Result<Self> {
        let mut chooser = Self::for_play(name, moves)?;
        let asking = tokio::task::spawn_blocking(move || {
            if let Kind::Program(program) = &mut chooser.kind {
                program.ask_early(&chooser.moves)?;
            }
            Ok(chooser)
        });
        asking.await.map_err(Error::failed).flatten()
    }

    pub fn random(moves: &Arc<Moves>) -> Self {
        Self { moves: moves.clone(), kind: Kind::BuiltIn(Strategy::Random) }
    }

    /// Gives a chooser for the next opponent. The first that it gives takes the program that `for_play` started.
    pub fn for_next_opponent(&mut self) -> Self {
        let unstarted = self.clone();
        std::mem::replace(self, unstarted)
    }

    /// Chooses a move. This can fail or block only if the chooser is a program.
    pub fn choose(&mut self, rng: &mut impl Rng) -> Result<u8> {
        match &mut self.kind {
            Kind::BuiltIn(strategy) => Ok(strategy.choose(self.moves.count(), rng)),
            Kind::Program(program) => program.choose(&self.moves),
        }
    }

    /// [`Self::choose`] for async code. If this fails or is dropped, the chooser plays at random from then on.
    pub async fn choose_off_thread(&mut self) -> Result<u8> {
        if matches!(self.kind, Kind::BuiltIn(_)) {
            return self.choose(&mut rand::rng());
        }
        let mut chooser = std::mem::replace(self, Self::random(&self.moves));
        let choosing = tokio::task::spawn_blocking(move || Ok((chooser.choose(&mut rand::rng())?, chooser)));
        let (choice, chooser) = choosing.await.map_err(Error::failed).flatten()?;
        *self = chooser;
        Ok(choice)
    }

    /// `other` is `None` if the opponent hid their move.
    pub fn observe(&mut self, own: u8, other: Option<u8>) {
        match &mut self.kind {
            Kind::BuiltIn(strategy) => {
                if let Some(other) = other {
                    strategy.observe(own, other);
                }
            }
            Kind::Program(program) => program.observe(own, other, &self.moves),
        }
    }

    /// Tells a program whom it plays. A program that has been playing someone else is started afresh.
    pub fn meet(&mut self, opponent: &str) {
        if let Kind::Program(program) = &mut self.kind {
            if program.opponent.as_ref().is_some_and(|known| known != opponent) {
                *program = program.clone();
            }
            program.opponent = Some(opponent.to_owned());
        }
    }

    /// Tells a program the score of a series. Otherwise it is told the wins in all the throws that it has observed.
    pub fn set_score(&mut self, score: [u8; 2]) {
        if let Kind::Program(program) = &mut self.kind {
            program.score = score.map(u64::from);
        }
    }

    pub fn may_hide(&self) -> bool {
        matches!(&self.kind, Kind::BuiltIn(strategy) if strategy.may_hide())
    }

    /// Whether the chooser still reveals once it has seen that it lost.
    pub fn concedes(&self, bond_pays_for_gas: bool) -> bool {
        match &self.kind {
            Kind::BuiltIn(strategy) => strategy.concedes(bond_pays_for_gas),
            Kind::Program(_) => true,
        }
    }
}
