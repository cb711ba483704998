//! Ways of choosing a move, for the simulator and the bot.

use rand::{Rng, RngExt};

use super::moves::{Moves, Verdict, verdict};
use super::predictor::Predictor;
use super::text::excerpt;
use crate::{Error, Result};

#[derive(Clone)]
pub enum Strategy {
    Random,
    Fixed(u8),
    Cycle {
        next: u8,
    },
    Learner(Transitions),
    Predictor(Box<Predictor>),
    /// Random, and hides a move that has lost.
    SoreLoser,
    /// Random, and reveals a move that has lost only if the bond is worth the gas.
    Rational,
}

/// `follows[a][b]` counts how often the opponent played move `b` straight after move `a`.
#[derive(Clone)]
pub struct Transitions {
    follows: Vec<Vec<u32>>,
    last: u8,
}

impl Strategy {
    /// A strategy's name wins over a move's; `fixed:MOVE` reaches any move.
    pub fn named(name: &str, moves: &Moves) -> Result<Self> {
        Ok(match name {
            "random" => Self::Random,
            "cycle" => Self::Cycle { next: 0 },
            "learner" => Self::Learner(Transitions { follows: vec![vec![0; moves.count()]; moves.count()], last: 0 }),
            "predictor" => Self::Predictor(Box::new(Predictor::new(moves.count()))),
            "sore-loser" => Self::SoreLoser,
            "rational" => Self::Rational,
            _ => Self::Fixed(moves.find(name.strip_prefix("fixed:").unwrap_or(name)).map_err(|_| {
                let cause = format!("unknown strategy `{}`, and there is no file of that name", excerpt(name));
                Error::usage(cause).with_hint(format!(
                    "choose random, cycle, learner, predictor, a move such as {}, a program's file, or exec:COMMAND; a \
                     simulation also has sore-loser and rational",
                    moves.name(0)
                ))
            })? as u8),
        })
    }

    pub fn choose(&mut self, move_count: usize, rng: &mut impl Rng) -> u8 {
        let after = |choice: u8| ((usize::from(choice) + 1) % move_count) as u8;
        match self {
            Self::Fixed(choice) => *choice,
            Self::Cycle { next } => std::mem::replace(next, after(*next)),
            Self::Learner(transitions) => transitions.best_reply(rng),
            Self::Predictor(predictor) => predictor.choose(rng),
            Self::Random | Self::SoreLoser | Self::Rational => rng.random_range(0..move_count as u32) as u8,
        }
    }

    pub fn observe(&mut self, own_move: u8, opponent_move: u8) {
        if let Self::Predictor(predictor) = self {
            predictor.observe(own_move, opponent_move);
        }
        if let Self::Learner(Transitions { follows, last }) = self
            && let Some(seen) = follows[usize::from(*last)].get_mut(usize::from(opponent_move))
        {
            *seen = seen.saturating_add(1);
            *last = opponent_move;
        }
    }

    pub fn may_hide(&self) -> bool {
        matches!(self, Self::SoreLoser | Self::Rational)
    }

    /// Whether this strategy still reveals its move after seeing that the move has lost.
    pub fn concedes(&self, bond_pays_for_gas: bool) -> bool {
        !self.may_hide() || matches!(self, Self::Rational) && bond_pays_for_gas
    }
}

impl Transitions {
    /// A move that beats the likeliest next one.
    fn best_reply(&self, rng: &mut impl Rng) -> u8 {
        let seen = &self.follows[usize::from(self.last)];
        let count = seen.len();
        // The search starts at a random move, so that ties are broken at random.
        let start = rng.random_range(0..count as u32) as usize;
        let likeliest = (start..start + count).map(|i| i % count).max_by_key(|&i| seen[i]).unwrap_or(0);
        (likeliest..likeliest + count)
            .map(|i| i % count)
            .find(|&reply| verdict(reply, likeliest, count) == Verdict::Win)
            .unwrap_or(0) as u8
    }
}
