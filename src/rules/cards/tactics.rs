//! Rules of thumb for picking a target. Each gives a place.

use super::game::{Defence, Rank, beats};

/// Each standing card's rank and place.
pub fn standing_cards(targets: Defence) -> impl Iterator<Item = (Rank, usize)> {
    targets.into_iter().zip(0..).filter_map(|(card, place)| Some((card?, place)))
}

/// One place for each rank that stands.
pub fn different_targets(targets: Defence) -> impl Iterator<Item = usize> {
    standing_cards(targets)
        .filter(move |(rank, place)| place_of(*rank, targets) == Some(*place))
        .map(|(_, place)| place)
}

fn place_of(rank: Rank, targets: Defence) -> Option<usize> {
    targets.iter().position(|card| *card == Some(rank))
}

pub fn greedy(hand: Rank, targets: Defence) -> usize {
    let (lowest, place) = standing_cards(targets).min().unwrap_or_default();
    place_of(4, targets).filter(|_| hand == 0 && lowest != 0).unwrap_or(place)
}

pub fn heuristic(hand: Rank, targets: Defence) -> usize {
    match standing_cards(targets).filter(|(rank, _)| beats(hand, *rank)).max() {
        Some((rank, place)) => place_of(hand, targets).filter(|_| rank + 2 <= hand).unwrap_or(place),
        None => standing_cards(targets).min().unwrap_or_default().1,
    }
}
