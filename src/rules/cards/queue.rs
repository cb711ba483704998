//! A queue of cards in one integer, so that a search can copy whole games cheaply.

/// 0 to 4.
pub type Rank = u8;

/// Three bits a card, front first: room for 42, and the game has 40.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Queue {
    cards: u128,
    len: u8,
}

impl Queue {
    pub fn len(self) -> u8 {
        self.len
    }

    pub fn push(&mut self, card: Rank) {
        self.cards |= u128::from(card) << (3 * self.len);
        self.len += 1;
    }

    pub fn pop(&mut self) -> Option<Rank> {
        self.len = self.len.checked_sub(1)?;
        let card = self.cards as u8 & 7;
        self.cards >>= 3;
        Some(card)
    }

    pub fn iter(mut self) -> impl Iterator<Item = Rank> {
        std::iter::from_fn(move || self.pop())
    }

    /// The same queue with other cards in its first places.
    pub fn with_front(self, front: &[Rank]) -> Self {
        let bits = 3 * front.len();
        let front = front.iter().rev().fold(0, |cards, card| cards << 3 | u128::from(*card));
        Self { cards: self.cards >> bits << bits | front, len: self.len }
    }

    /// Whether a card of this rank is in the queue.
    pub fn holds(self, rank: Rank) -> bool {
        // The lowest bit of each place.
        const PLACES: u128 = (u128::MAX / 7) >> 2;
        let differs = self.cards ^ (PLACES * u128::from(rank));
        !(differs | differs >> 1 | differs >> 2) & PLACES & ((1 << (3 * self.len)) - 1) != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::rules::seeded())]

        #[test]
        fn it_behaves_as_a_list(cards in proptest::collection::vec(0u8..5, 0..=40), spread in 1u8..=5) {
            let mut cards: Vec<Rank> = cards.iter().map(|card| (card % spread + spread) % 5).collect();
            let mut queue = Queue::default();
            for card in &cards {
                queue.push(*card);
            }
            assert!((0..5).all(|rank| queue.holds(rank) == cards.contains(&rank)));
            let half = cards.len() / 2;
            cards[..half].reverse();
            assert_eq!(queue.with_front(&cards[..half]).iter().collect::<Vec<_>>(), cards);
        }
    }
}
