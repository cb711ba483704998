//! Who meets whom, what they play, and who reveals.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::Result;
use crate::rules::moves::{Verdict, verdict};
use crate::system::chooser::MoveChooser;

/// One match. Each pair holds the host's value, then the guest's.
#[derive(Clone, Copy)]
pub struct PlannedMatch {
    pub players: [u8; 2],
    pub moves: [u8; 2],
    pub first_to_reveal: u8,
    pub second_reveals: Reveals,
    pub salt_seed: u64,
}

/// A rational loser's choice depends on the contract, and one plan may be played on two.
#[derive(Clone, Copy)]
pub enum Reveals {
    Always,
    IfItPays,
    Never,
}

impl Reveals {
    pub fn when(self, revealing_pays: bool) -> bool {
        match self {
            Self::Always => true,
            Self::IfItPays => revealing_pays,
            Self::Never => false,
        }
    }
}

impl PlannedMatch {
    /// A match that the host wins, having revealed first.
    pub fn won_by_host(second_reveals: Reveals, salt_seed: u64) -> Self {
        Self { players: [0, 1], moves: [1, 0], first_to_reveal: 0, second_reveals, salt_seed }
    }
}

pub struct MatchPlanner {
    /// Every pair of players. A player has a separate chooser for each opponent, and so learns each one separately.
    pairs: Vec<[(u8, MoveChooser); 2]>,
    planned: usize,
    move_count: usize,
    bond_pays_for_gas: bool,
    rng: ChaCha8Rng,
}

impl MatchPlanner {
    pub fn new(
        names: &[String],
        choosers: &[MoveChooser],
        move_count: usize,
        bond_pays_for_gas: bool,
        seed: u64,
    ) -> Self {
        let chooser = |player: usize, opponent: usize| {
            let mut chooser = choosers[player].clone();
            chooser.meet(&names[opponent]);
            (player as u8, chooser)
        };
        let pairs = (0..choosers.len()).flat_map(|b| (0..b).map(move |a| [chooser(a, b), chooser(b, a)])).collect();
        Self { pairs, planned: 0, move_count, bond_pays_for_gas, rng: ChaCha8Rng::seed_from_u64(seed) }
    }

    pub fn plan(&mut self) -> Result<PlannedMatch> {
        let next_pair = self.planned % self.pairs.len();
        self.planned += 1;
        let pair = &mut self.pairs[next_pair];
        let moves = [pair[0].1.choose(&mut self.rng)?, pair[1].1.choose(&mut self.rng)?];

        // A player who may hide a losing move reveals second. If both may, the host reveals first, without knowing the
        // result.
        let first = if pair[0].1.may_hide() && !pair[1].1.may_hide() { 1 } else { 0 };
        let second = 1 - first;
        let lost = verdict(moves[second].into(), moves[first].into(), self.move_count) == Verdict::Lose;
        let second_reveals = if !lost || pair[second].1.concedes(false) {
            Reveals::Always
        } else if pair[second].1.concedes(true) {
            Reveals::IfItPays
        } else {
            Reveals::Never
        };
        pair[second].1.observe(moves[second], Some(moves[first]));
        pair[first].1.observe(moves[first], second_reveals.when(self.bond_pays_for_gas).then_some(moves[second]));

        let players = [pair[0].0, pair[1].0];
        // The host pays more gas, so the two players take turns to host.
        pair.swap(0, 1);
        Ok(PlannedMatch { players, moves, first_to_reveal: first as u8, second_reveals, salt_seed: self.rng.random() })
    }
}
