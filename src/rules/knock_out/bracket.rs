//! Who plays whom in a knock-out. It follows from the draw and the results alone, so that anyone can check it.

use alloy::primitives::{B256, keccak256};

/// Players are numbered from 0, in the order in which they entered. So are the games, round by round.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bracket {
    games: Vec<Game>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Game {
    /// The host first. A player is `None` until an earlier game has decided who they are.
    pub players: [Option<usize>; 2],
    pub winner: Option<usize>,
}

impl Game {
    /// The one player goes on to the next round without playing.
    pub fn is_bye(self) -> bool {
        self.winner.is_some() && self.players[1].is_none()
    }

    /// The two players, if the game can be played now.
    pub fn due(self) -> Option<[usize; 2]> {
        let [Some(host), Some(guest)] = self.players else { return None };
        self.winner.is_none().then_some([host, guest])
    }

    pub fn loser(self) -> Option<usize> {
        let winner = self.winner?;
        self.players.into_iter().flatten().find(|player| *player != winner)
    }
}

impl Bracket {
    /// For two players or more.
    pub fn drawn(player_count: usize, draw: B256) -> Self {
        let mut order: Vec<usize> = (0..player_count).collect();
        order.sort_by_cached_key(|player| keccak256([draw.as_slice(), &[*player as u8]].concat()));
        let mut order = order.into_iter();

        let places = player_count.next_power_of_two();
        let first_round = places / 2;
        let byes = places - player_count;
        let mut bracket = Self { games: vec![Game::default(); places - 1] };
        for game in 0..first_round {
            // This spreads the byes evenly over the round.
            let is_bye = (game + 1) * byes / first_round > game * byes / first_round;
            let host = order.next();
            bracket.games[game].players = [host, if is_bye { None } else { order.next() }];
            if let Some(host) = host.filter(|_| is_bye) {
                bracket.advance(game, host);
            }
        }
        bracket
    }

    pub fn games(&self) -> &[Game] {
        &self.games
    }

    /// The first round first.
    pub fn rounds(&self) -> Vec<&[Game]> {
        let mut rounds = Vec::new();
        let mut rest = self.games.as_slice();
        while !rest.is_empty() {
            let (round, later) = rest.split_at(rest.len().div_ceil(2));
            rounds.push(round);
            rest = later;
        }
        rounds
    }

    pub fn champion(&self) -> Option<usize> {
        self.games.last()?.winner
    }

    pub fn is_out(&self, player: usize) -> bool {
        self.games.iter().any(|game| game.loser() == Some(player))
    }

    /// Gives false, and changes nothing, unless the game is due and the winner is one of its players.
    pub fn decide(&mut self, game: usize, winner: usize) -> bool {
        let is_valid =
            self.games.get(game).and_then(|game| game.due()).is_some_and(|players| players.contains(&winner));
        if is_valid {
            self.advance(game, winner);
        }
        is_valid
    }

    fn advance(&mut self, game: usize, winner: usize) {
        self.games[game].winner = Some(winner);
        let first_round = self.games.len().div_ceil(2);
        if let Some(next) = self.games.get_mut(first_round + game / 2) {
            next.players[game % 2] = Some(winner);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::seq::IteratorRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn at_every_size_all_but_the_champion_lose_exactly_once() {
        let mut rng = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1);
        for size in 2..=64usize {
            let mut bracket = Bracket::drawn(size, B256::new(rng.random()));
            let first_round = bracket.rounds()[0];
            let mut entered: Vec<usize> = first_round.iter().flat_map(|game| game.players).flatten().collect();
            entered.sort();
            assert_eq!(entered, Vec::from_iter(0..size));
            assert_eq!(first_round.iter().filter(|game| game.is_bye()).count(), size.next_power_of_two() - size);
            assert_eq!(1 << bracket.rounds().len(), size.next_power_of_two());

            let due = |bracket: &Bracket| -> Vec<_> {
                bracket.games.iter().enumerate().filter_map(|(number, game)| Some((number, game.due()?))).collect()
            };
            let mut played = 0;
            while let Some((game, players)) = due(&bracket).into_iter().choose(&mut rng) {
                assert!(bracket.champion().is_none() && !players.iter().any(|player| bracket.is_out(*player)));
                assert!(!bracket.decide(game, size));
                assert!(bracket.decide(game, players[rng.random_range(0..2)]));
                assert!(!bracket.decide(game, players[0]));
                played += 1;
            }
            let left: Vec<usize> = (0..size).filter(|player| !bracket.is_out(*player)).collect();
            assert_eq!((played, left), (size - 1, vec![bracket.champion().unwrap()]));
            assert!(!bracket.rounds()[1..].concat().iter().any(|game| game.is_bye()));
        }
    }

    #[test]
    fn each_player_is_as_likely_to_get_the_bye() {
        let mut byes = [0; 3];
        for draw in 0..3000u32 {
            let bracket = Bracket::drawn(3, keccak256(draw.to_be_bytes()));
            byes[bracket.games.iter().find_map(|game| game.winner).unwrap()] += 1;
        }
        assert!(byes.iter().all(|count| (920..1080).contains(count)), "{byes:?}");
    }
}
