//! The computer's players. They are given the public view and nothing else.

use rand::Rng;
use rand::seq::IteratorRandom;

use super::game::PublicView;
use super::search::{OpponentModel, search};
use super::tactics::{greedy, heuristic, standing_cards};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Computer {
    Random,
    Greedy,
    Heuristic,
    /// The search, with what it has learned about its opponent in this game.
    Search(OpponentModel),
}

impl Computer {
    /// The place to attack.
    pub fn choose(self, view: &PublicView, rng: &mut impl Rng) -> usize {
        let hand = view.hand();
        let targets = view.targets();
        match self {
            Self::Random => standing_cards(targets).choose(rng).map_or(0, |(_, place)| place),
            Self::Greedy => greedy(hand, targets),
            Self::Heuristic => heuristic(hand, targets),
            Self::Search(model) => search(view, model, rng),
        }
    }

    /// Lets this player learn from the place that its opponent attacks.
    pub fn watch(&mut self, view: &PublicView, place: usize) {
        if let Self::Search(model) = self {
            model.note(view, place);
        }
    }
}
