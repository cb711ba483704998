//! Well-known sets of moves, whose names alone tell people who wins.

use super::moves::{Moves, Verdict, verdict};

/// Each list is ordered so that the contract's rule gives the well-known winners.
const CLASSICS: [&[&str]; 3] = [
    &["rock", "paper", "scissors"],
    &["rock", "spock", "paper", "lizard", "scissors"],
    &["rock", "water", "air", "paper", "sponge", "scissors", "fire"],
];

/// A pair of moves whose result differs from the well-known game's. The names are spelled as the user gave them.
pub struct Misorder {
    /// The move that wins in the well-known game, but not in the given order.
    pub winner: String,
    pub loser: String,
    pub right_order: Vec<String>,
}

pub fn misorder(moves: &Moves) -> Option<Misorder> {
    let count = moves.count();
    let place_of = |name: &&str| moves.raw().iter().position(|given| given.eq_ignore_ascii_case(name));
    let classic = CLASSICS.iter().find(|classic| classic.len() == count)?;
    let places: Vec<usize> = classic.iter().map(place_of).collect::<Option<_>>()?;
    let mut pairs = (0..count).flat_map(|a| (0..count).rev().map(move |b| (a, b)));
    let (winner, loser) = pairs
        .find(|&(a, b)| verdict(a, b, count) == Verdict::Win && moves.verdict(places[a], places[b]) != Verdict::Win)?;
    let right_order = places.iter().map(|place| moves.name(*place)).collect();
    Some(Misorder { winner: moves.name(places[winner]), loser: moves.name(places[loser]), right_order })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault(names: &str) -> Option<String> {
        let found = misorder(&Moves::new(names.split(' ').map(String::from).collect()).unwrap())?;
        Some(format!("{} over {}: {}", found.winner, found.loser, found.right_order.join(" ")))
    }

    #[test]
    fn only_an_order_that_changes_a_known_game_is_a_fault() {
        assert_eq!(
            fault("rock paper scissors lizard Spock").unwrap(),
            "rock over scissors: rock Spock paper lizard scissors"
        );
        assert_eq!(fault("Rock Scissors Paper").unwrap(), "Rock over Scissors: Rock Paper Scissors");
        for harmless in ["paper scissors rock", "lizard scissors rock Spock paper", "rock scissors well"] {
            assert_eq!(fault(harmless), None);
        }
    }
}
