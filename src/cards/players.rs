//! The computer's players. They are given the public view and nothing else.

use std::sync::LazyLock;

use rand::Rng;
use rand::seq::IteratorRandom;

use super::game::{Defence, Game, PublicView, Rank, beats};

/// Guesses at the hidden order are tried in rounds, and a target that is clearly behind is dropped after each.
const ROUNDS: usize = 16;
const GUESSES_A_ROUND: usize = 32;
/// How many standard errors behind is "clearly".
const CONFIDENCE: i64 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Computer {
    Random,
    Greedy,
    Heuristic,
    Search,
}

impl Computer {
    /// The place to attack.
    pub fn choose(self, view: &PublicView, rng: &mut impl Rng) -> usize {
        let (hand, targets) = (view.hand(), view.targets());
        match self {
            Self::Random => standing(targets).choose(rng).map_or(0, |(_, place)| place),
            Self::Greedy => greedy(hand, targets),
            Self::Heuristic => heuristic(hand, targets),
            Self::Search => search(view, rng),
        }
    }
}

/// Each standing card's rank and place.
fn standing(targets: Defence) -> impl Iterator<Item = (Rank, usize)> {
    targets.into_iter().zip(0..).filter_map(|(card, place)| Some((card?, place)))
}

fn place_of(rank: Rank, targets: Defence) -> Option<usize> {
    targets.iter().position(|card| *card == Some(rank))
}

fn greedy(hand: Rank, targets: Defence) -> usize {
    let (lowest, place) = standing(targets).min().unwrap_or_default();
    place_of(4, targets).filter(|_| hand == 0 && lowest != 0).unwrap_or(place)
}

fn heuristic(hand: Rank, targets: Defence) -> usize {
    match standing(targets).filter(|(rank, _)| beats(hand, *rank)).max() {
        Some((rank, place)) => place_of(hand, targets).filter(|_| rank + 2 <= hand).unwrap_or(place),
        None => standing(targets).min().unwrap_or_default().1,
    }
}

/// Plays each different target to the end, in the same guessed games, and takes the one that scores best.
fn search(view: &PublicView, rng: &mut impl Rng) -> usize {
    let targets = view.targets();
    let mut places: Vec<usize> = standing(targets)
        .filter(|(rank, place)| place_of(*rank, targets) == Some(*place))
        .map(|(_, place)| place)
        .collect();
    let mut totals = [0i64; 3];
    // For each two places, the sum of the squared differences of their scores.
    let mut spreads = [[0i64; 3]; 3];
    let leader =
        |places: &[usize], totals: &[i64; 3]| places.iter().copied().max_by_key(|place| totals[*place]).unwrap_or(0);
    for _ in 0..ROUNDS {
        if places.len() == 1 {
            break;
        }
        for _ in 0..GUESSES_A_ROUND {
            let guess = view.guess(rng);
            let mut scores = [0; 3];
            places.iter().for_each(|place| scores[*place] = play_out(guess, *place));
            for a in 0..3 {
                totals[a] += scores[a];
                (0..3).for_each(|b| spreads[a][b] += (scores[a] - scores[b]).pow(2));
            }
        }
        let best = leader(&places, &totals);
        places.retain(|place| (totals[best] - totals[*place]).pow(2) <= CONFIDENCE.pow(2) * spreads[best][*place]);
    }
    leader(&places, &totals)
}

/// The attacker's score, 2 for a win and 1 for a draw, if both play the heuristic after this attack.
fn play_out(mut game: Game, mut place: usize) -> i64 {
    /// The heuristic's answer to every position, three bits a card.
    static ANSWERS: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let card = |code: usize| Some((code & 7) as Rank).filter(|rank| *rank < 5);
        (0..5 << 9).map(|code| heuristic((code >> 9) as Rank, [code >> 6, code >> 3, code].map(card)) as u8).collect()
    });
    let (me, answers) = (game.attacker, ANSWERS.as_slice());
    loop {
        game.attack(place);
        if let Some(end) = game.end {
            return end.winner().map_or(1, |winner| if winner == me { 2 } else { 0 });
        }
        let code =
            game.targets().iter().fold(usize::from(game.hand), |code, card| code << 3 | usize::from(card.unwrap_or(7)));
        place = answers[code].into();
    }
}
