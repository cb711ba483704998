//! A copy of the bot's strategy for each opponent, so that it learns each one's habits apart.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use alloy::primitives::Address;

use crate::system::chooser::MoveChooser;
use crate::system::lock;

/// Each copy may run a process of its own.
const MOST_OPPONENTS: usize = 64;

type SharedChooser = Arc<tokio::sync::Mutex<MoveChooser>>;

pub struct Choosers {
    unused: Mutex<MoveChooser>,
    by_opponent: Mutex<HashMap<Option<Address>, SharedChooser>>,
}

impl Choosers {
    pub fn new(chooser: MoveChooser) -> Self {
        Self { unused: Mutex::new(chooser), by_opponent: Mutex::default() }
    }

    /// All moves that are chosen before the opponent is known come from one copy.
    pub fn for_opponent(&self, opponent: Option<Address>) -> SharedChooser {
        let mut by_opponent = lock(&self.by_opponent);
        // The throws of two games at once would confuse one copy, so a copy that is in use is not handed out again.
        let is_usable = |known: &&SharedChooser| opponent.is_none() || Arc::strong_count(known) == 1;
        if let Some(known) = by_opponent.get(&opponent).filter(is_usable) {
            return known.clone();
        }
        if by_opponent.len() >= MOST_OPPONENTS
            && let Some(any) = by_opponent.keys().next().copied()
        {
            by_opponent.remove(&any);
        }
        let chooser = Arc::new(tokio::sync::Mutex::new(lock(&self.unused).for_next_opponent()));
        by_opponent.insert(opponent, chooser.clone());
        chooser
    }
}
