//! The rules of Wall to wall. The attacker turns a card over, and sends it against one of the three in the defender's
//! wall. A capture lets the attack go on, and a wall that falls whole costs its owner a penalty point.

use rand::Rng;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::deal::{DECK, Deal, Dice};
use super::queue::Queue;
pub use super::queue::Rank;
use super::tactics::different_targets;

const IDLE_TURN_LIMIT: u8 = 40;

/// Three places, empty where a card has fallen.
pub type Defence = [Option<Rank>; 3];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clash {
    Capture,
    Tie,
    Loss,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// This player won: the other reached the penalty limit.
    Penalties(usize),
    /// This player won: the other ran out of cards.
    Exhaustion(usize),
    Idle,
    Deadlock,
}

impl End {
    pub fn winner(self) -> Option<usize> {
        match self {
            Self::Penalties(winner) | Self::Exhaustion(winner) => Some(winner),
            Self::Idle | Self::Deadlock => None,
        }
    }
}

pub fn beats(attacker: Rank, target: Rank) -> bool {
    attacker > target || (attacker, target) == (0, 4)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CardSide {
    pub defence: Defence,
    pub penalties: u8,
    queue: Queue,
    /// How many cards at the front are still as they were shuffled. All behind them were seen going in.
    unseen: u8,
}

impl CardSide {
    pub fn queue_len(&self) -> u8 {
        self.queue.len()
    }

    fn draw(&mut self) -> Option<Rank> {
        self.unseen = self.unseen.saturating_sub(1);
        self.queue.pop()
    }

    /// Fills the wall's empty places from the queue. Gives false if the queue ran out first.
    fn refill(&mut self) -> bool {
        for place in 0..3 {
            if self.defence[place].is_none() {
                self.defence[place] = self.draw();
            }
        }
        !self.defence.contains(&None)
    }

    fn reorder_unseen(&mut self, reorder: impl FnOnce(&mut [Rank])) {
        let mut cards = [0; DECK];
        let unseen = &mut cards[..self.unseen.into()];
        for (place, card) in unseen.iter_mut().zip(self.queue.iter()) {
            *place = card;
        }
        reorder(unseen);
        self.queue = self.queue.with_front(unseen);
    }
}

/// A game at the moment when the attacker has turned a card over and must pick a target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CardGame {
    pub sides: [CardSide; 2],
    pub attacker: usize,
    pub hand: Rank,
    pub penalty_limit: u8,
    pub end: Option<End>,
    captured: Queue,
    /// The ties since the turn began, or since its last capture.
    ties: u8,
    idle_turns: u8,
}

/// All that an onlooker with a perfect memory knows: the game, with the order of the unseen cards erased.
#[derive(Debug, PartialEq, Eq)]
pub struct PublicView(CardGame);

impl PublicView {
    pub fn hand(&self) -> Rank {
        self.0.hand
    }

    pub fn targets(&self) -> Defence {
        self.0.targets()
    }

    pub fn hides_an_order(&self) -> bool {
        self.0.sides.iter().any(|side| side.unseen > 1)
    }

    /// A game that fits this view, with the unseen cards in a random order.
    pub fn guess(&self, rng: &mut impl Rng) -> CardGame {
        let mut game = self.0;
        for side in &mut game.sides {
            side.reorder_unseen(|cards| cards.shuffle(rng));
        }
        game
    }
}

impl CardGame {
    pub fn new(deal: &Deal, penalty_limit: u8) -> Self {
        let sides = deal.decks.map(|deck| {
            let mut side = CardSide { defence: [None; 3], penalties: 0, queue: Queue::default(), unseen: DECK as u8 };
            for card in deck {
                side.queue.push(card);
            }
            side.refill();
            side
        });
        let attacker = deal.first_attacker;
        let captured = Queue::default();
        let mut game = Self { sides, attacker, hand: 0, penalty_limit, end: None, captured, ties: 0, idle_turns: 0 };
        game.turn_over();
        game
    }

    pub fn targets(&self) -> Defence {
        self.sides[1 - self.attacker].defence
    }

    pub fn public_view(&self) -> PublicView {
        let mut game = *self;
        for side in &mut game.sides {
            side.reorder_unseen(<[Rank]>::sort_unstable);
        }
        PublicView(game)
    }

    /// Gives the unseen cards a new order, which depends on the dice alone.
    pub fn reshuffle(&mut self, dice: &mut Dice) {
        for side in &mut self.sides {
            side.reorder_unseen(|cards| {
                cards.sort_unstable();
                dice.shuffle(cards);
            });
        }
    }

    /// Whether this attack would turn over a card that nobody has seen. That does not depend on the unseen cards' order.
    pub fn draws_unseen(&self, place: usize) -> bool {
        let mut after = *self;
        after.attack(place);
        after.sides.map(|side| side.unseen) != self.sides.map(|side| side.unseen)
    }

    /// The place to attack, if all the standing cards have one rank and so there is nothing to choose.
    pub fn forced_place(&self) -> Option<usize> {
        let places: Vec<usize> = different_targets(self.targets()).collect();
        if let [only] = places[..] { Some(only) } else { None }
    }

    /// Plays the card in hand against a place of the defence. `None` if no card stands there or the game is over.
    pub fn attack(&mut self, place: usize) -> Option<Clash> {
        let own = self.attacker;
        let other = 1 - self.attacker;
        let target = (*self.sides[other].defence.get(place)?).filter(|_| self.end.is_none())?;
        let clash = if beats(self.hand, target) {
            self.sides[other].defence[place] = None;
            self.captured.push(target);
            self.ties = 0;
            Clash::Capture
        } else if self.hand == target && self.ties < self.sides[own].queue.len() {
            self.sides[own].queue.push(self.hand);
            self.ties += 1;
            Clash::Tie
        } else {
            self.sides[other].queue.push(self.hand);
            Clash::Loss
        };
        let breached = self.sides[other].defence == [None; 3];
        if clash == Clash::Loss || breached || !self.turn_over() {
            self.end = self.end_turn(breached);
        }
        Some(clash)
    }

    fn turn_over(&mut self) -> bool {
        let Some(card) = self.sides[self.attacker].draw() else { return false };
        self.hand = card;
        true
    }

    fn end_turn(&mut self, breached: bool) -> Option<End> {
        let own = self.attacker;
        let other = 1 - self.attacker;
        self.idle_turns = if self.captured.len() == 0 { self.idle_turns + 1 } else { 0 };
        while let Some(card) = self.captured.pop() {
            self.sides[own].queue.push(card);
        }
        if breached {
            self.sides[other].penalties += 1;
        }
        if self.sides[other].penalties >= self.penalty_limit {
            return Some(End::Penalties(own));
        }
        if !self.sides[other].refill() || self.sides[other].queue.len() == 0 {
            return Some(End::Exhaustion(own));
        }
        if self.idle_turns >= IDLE_TURN_LIMIT {
            return Some(End::Idle);
        }
        if self.is_deadlocked() {
            return Some(End::Deadlock);
        }
        self.attacker = other;
        self.ties = 0;
        self.turn_over();
        None
    }

    fn is_deadlocked(&self) -> bool {
        let has_prey =
            |rank| self.sides.iter().flat_map(|side| side.defence).flatten().any(|target| beats(rank, target));
        !(0..5).rev().any(|rank| self.sides.iter().any(|side| side.queue.holds(rank)) && has_prey(rank))
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn census(game: &CardGame) -> [u8; 5] {
        let mut counts = [0; 5];
        let held = game.sides.iter().flat_map(|side| side.queue.iter().chain(side.defence.into_iter().flatten()));
        held.chain(game.captured.iter())
            .chain(game.end.is_none().then_some(game.hand))
            .for_each(|card| counts[card as usize] += 1);
        counts
    }

    /// The first player attacks with the first of `own`. Each list is a queue; `wall` is both defences.
    fn position(own: &[Rank], other: &[Rank], wall: [Rank; 3]) -> CardGame {
        let mut game = CardGame::new(&Deal { first_attacker: 0, ..Deal::derive("", "", 3) }, 3);
        for (side, cards) in game.sides.iter_mut().zip([own, other]) {
            *side = CardSide { defence: wall.map(Some), penalties: 0, queue: Queue::default(), unseen: 0 };
            for card in cards {
                side.queue.push(*card);
            }
        }
        game.turn_over();
        game
    }

    #[test]
    fn a_zero_beats_a_four_and_a_four_beats_a_zero() {
        assert_eq!(
            [(0, 4), (4, 0), (0, 3), (1, 4), (2, 2)].map(|(a, b)| beats(a, b)),
            [true, true, false, false, false]
        );
    }

    #[test]
    fn the_last_card_to_tie_loses() {
        let mut game = position(&[2, 2, 2], &[4], [2, 3, 3]);
        assert_eq!([0; 3].map(|place| game.attack(place).unwrap()), [Clash::Tie, Clash::Tie, Clash::Loss]);
        assert_eq!((game.attacker, game.sides[1].queue.iter().collect::<Vec<_>>()), (1, vec![2]));
    }

    #[test]
    fn a_breach_costs_a_penalty_and_the_captured_queue_up_in_order() {
        let mut game = position(&[4, 4, 4, 3], &[1, 1, 1, 4], [0, 1, 2]);
        assert_eq!([2, 0, 1].map(|place| game.attack(place).unwrap()), [Clash::Capture; 3]);
        assert_eq!(game.sides[0].queue.iter().collect::<Vec<_>>(), [3, 2, 0, 1]);
        assert_eq!((game.sides[1].penalties, game.sides[1].defence, game.hand), (1, [Some(1); 3], 4));
    }

    #[test]
    fn running_out_loses_and_a_deadlock_draws() {
        let end = |mut game: CardGame| game.attack(0).and(game.end);
        assert_eq!(end(position(&[4], &[1], [0, 1, 2])), Some(End::Exhaustion(0)));
        assert_eq!(end(position(&[1, 2], &[1], [3, 3, 3])), Some(End::Deadlock));
        assert_eq!(end(position(&[1, 2, 0], &[1], [3, 3, 4])), None);
    }

    proptest::proptest! {
        #![proptest_config(crate::rules::seeded())]

        #[test]
        fn every_game_ends_and_only_a_capturing_card_leaves(seed: u64, limit in 1u8..6) {
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            let mut game = CardGame::new(&Deal::derive(&seed.to_string(), "", limit), limit);
            let mut expected = [8; 5];
            // At most 40 captures, with at most 40 turns of at most 40 ties between them.
            for _ in 0..64_000 {
                let hand = game.hand;
                if game.attack(rng.random_range(0..3)) == Some(Clash::Capture) {
                    expected[hand as usize] -= 1;
                }
                assert_eq!(census(&game), expected);
                if game.end.is_some() {
                    break;
                }
            }
            assert!(game.end.is_some());
        }

        #[test]
        fn the_public_view_is_the_same_whatever_the_hidden_order(seed: u64, attacks in 0..20) {
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            let mut game = CardGame::new(&Deal::derive(&seed.to_string(), "", 3), 3);
            for _ in 0..attacks {
                game.attack(rng.random_range(0..3));
            }
            let guess = game.public_view().guess(&mut rng);
            assert_eq!((guess.public_view(), census(&guess)), (game.public_view(), census(&game)));
        }
    }
}
