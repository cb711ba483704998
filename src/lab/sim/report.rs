//! What a simulation found, added up match by match.

use alloy::primitives::{I256, U256};

use crate::rules::terms::MAX_BOND_BPS;

/// What a [`Simulation`](super::Simulation) found.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Matches played.
    pub games: u64,
    /// Matches tied.
    pub ties: u64,
    /// Matches won because the loser hid their move.
    pub forfeits: u64,
    /// The owner's earnings, in wei: all that the contract did not pay back to the players.
    pub fees: U256,
    /// In the order given.
    pub players: Vec<Standing>,
    /// By the numbers of two different players: how the first fared against the second.
    pub(crate) head_to_head: Vec<Vec<HeadToHead>>,
    /// Calls and their gas, for each [`Function`].
    pub(crate) usage: [Usage<u64>; Function::ALL.len()],
    pub(crate) concession: Concession,
    /// The same moves on the built-in contract, if another was simulated.
    pub(crate) built_in: Option<Box<Report>>,
}

/// One player's part of a [`Report`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Standing {
    /// The strategy, as it was given.
    pub name: String,
    /// Matches won, forfeits included.
    pub wins: u64,
    /// Wei gained or lost, before gas.
    pub net: I256,
    /// Units of gas used.
    pub gas: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct HeadToHead {
    pub games: u64,
    pub wins: u64,
}

/// The calls whose gas is counted apart.
#[derive(Clone, Copy)]
pub enum Function {
    Offer,
    Join,
    Reveal,
    Claim,
    Withdraw,
}

/// How often one of the contract's functions was called, and the gas of all those calls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage<Count> {
    pub calls: Count,
    pub gas: Count,
}

/// What revealing costs a player who has lost, and what it gets them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Concession {
    pub gas: u64,
    /// In wei.
    pub bond: U256,
}

/// One match's outcome, as read from the chain. Each pair holds the host's value, then the guest's.
#[derive(Clone, Copy, Default)]
pub struct PlayedMatch {
    pub players: [u8; 2],
    pub moves: [u8; 2],
    /// The change in balance. Gas is free here, and counted apart.
    pub net: [i128; 2],
    pub gas: [u32; 2],
    pub usage: [Usage<u32>; Function::ALL.len()],
}

/// How two players fared against each other. Each pair has the one who was listed earlier first.
pub struct Pair {
    pub players: [usize; 2],
    pub games: u64,
    pub wins: [u64; 2],
}

impl Standing {
    pub(crate) fn gas_cost(&self, gas_price: U256) -> U256 {
        U256::from(self.gas) * gas_price
    }

    pub(crate) fn after_gas(&self, gas_price: U256) -> I256 {
        self.net - I256::from_raw(self.gas_cost(gas_price))
    }
}

impl Function {
    pub const ALL: [Self; 5] = [Self::Offer, Self::Join, Self::Reveal, Self::Claim, Self::Withdraw];

    pub fn name(self) -> &'static str {
        ["makeAmove (offer)", "makeAmove (join)", "showMyMove", "claimAnExpiredMove", "withdraw"][self as usize]
    }
}

impl Concession {
    pub fn pays_at(self, gas_price: U256) -> bool {
        self.bond > gas_price * U256::from(self.gas)
    }

    /// The least bond, in basis points, that is worth more than the gas. `None` if a contract allows none so high.
    pub fn least_bond(self, gas_price: U256, stake: U256) -> Option<u16> {
        let least = ((gas_price * U256::from(self.gas) + U256::ONE) * U256::from(10_000)).div_ceil(stake);
        least.try_into().ok().filter(|bps| *bps <= MAX_BOND_BPS)
    }
}

impl PlayedMatch {
    pub fn charge(&mut self, side: usize, function: Function, gas: u64) {
        let gas = gas as u32;
        self.gas[side] += gas;
        self.usage[function as usize].calls += 1;
        self.usage[function as usize].gas += gas;
    }
}

impl Pair {
    /// How far luck alone moves wins less losses from zero, in 95 runs of 100. Between equal players each decided
    /// match is a coin toss, and `n` tosses have a standard deviation of `√n`.
    pub fn margin(&self) -> u64 {
        (1.96 * ((self.wins[0] + self.wins[1]) as f64).sqrt()) as u64
    }

    /// `None` if the difference could be luck.
    pub fn better(&self) -> Option<usize> {
        let [wins, losses] = self.wins;
        (wins.abs_diff(losses) > self.margin()).then(|| self.players[usize::from(losses > wins)])
    }
}

impl Report {
    pub(super) fn new(names: &[String], concession: Concession) -> Self {
        let players = names.iter().map(|name| Standing { name: name.clone(), ..Standing::default() }).collect();
        let head_to_head = vec![vec![HeadToHead::default(); names.len()]; names.len()];
        Self { players, head_to_head, concession, ..Self::default() }
    }

    pub(crate) fn pairs(&self) -> impl Iterator<Item = Pair> {
        let count = self.players.len();
        (0..count).flat_map(move |first| (first + 1..count).map(move |second| (first, second))).map(
            |(first, second)| {
                let HeadToHead { games, wins } = self.head_to_head[first][second];
                Pair { players: [first, second], games, wins: [wins, self.head_to_head[second][first].wins] }
            },
        )
    }

    /// `None` if the function was never called.
    pub(crate) fn mean_gas(&self, function: Function) -> Option<u64> {
        let Usage { calls, gas } = self.usage[function as usize];
        gas.checked_div(calls)
    }

    pub(crate) fn gas_of_a_match(&self) -> u64 {
        self.usage.iter().map(|usage| usage.gas).sum::<u64>() / self.games
    }

    pub(super) fn add(&mut self, game: &PlayedMatch) {
        self.games += 1;
        if game.net[0] == game.net[1] {
            self.ties += 1;
        }
        if game.usage[Function::Claim as usize].calls > 0 {
            self.forfeits += 1;
        }
        self.fees += U256::from((game.net[0] + game.net[1]).unsigned_abs());
        for side in 0..2 {
            let [player, opponent] = [side, 1 - side].map(|side| usize::from(game.players[side]));
            let standing = &mut self.players[player];
            let against = &mut self.head_to_head[player][opponent];
            against.games += 1;
            if game.net[side] > game.net[1 - side] {
                standing.wins += 1;
                against.wins += 1;
            }
            standing.net += I256::unchecked_from(game.net[side]);
            standing.gas += u64::from(game.gas[side]);
        }
        for (total, usage) in self.usage.iter_mut().zip(game.usage) {
            total.calls += u64::from(usage.calls);
            total.gas += u64::from(usage.gas);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn equal_players_are_called_different_in_about_five_runs_of_a_hundred() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        for games in [100, 1000] {
            let mut run = || {
                let mut results = [0; 3];
                for _ in 0..games {
                    results[rng.random_range(0..3)] += 1;
                }
                Pair { players: [0, 1], games, wins: [results[0], results[1]] }
            };
            let called = (0..2000).filter(|_| run().better().is_some()).count();
            assert!((70..=130).contains(&called), "{called} of 2,000 runs of {games}");
        }
    }

    #[test]
    fn the_better_player_leads_by_more_than_the_margin() {
        let better = |wins| Pair { players: [3, 5], games: 200, wins }.better();
        assert_eq!([[60, 40], [59, 41], [40, 60], [0, 0]].map(better), [Some(3), None, Some(5), None]);
    }
}
