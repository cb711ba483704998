//! Who plays whom in a knock-out. It follows from the draw and the results alone, so that anyone can check it.

use alloy::primitives::{B256, keccak256};

use crate::rules::series::turn::Role;

/// Players are numbered from 0, in the order in which they entered. So are the games, round by round.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bracket {
    games: Vec<Game>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Game {
    /// The host first. A player is `None` until an earlier game has a winner, and for good if that was abandoned.
    pub players: [Option<usize>; 2],
    pub is_over: bool,
    pub winner: Option<usize>,
    /// Nothing proves the result.
    pub is_walkover: bool,
    /// The host's wins first, as far as they are known.
    pub score: Option<[u8; 2]>,
}

/// How far one player has come.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Standing {
    /// Counts from 1.
    pub round: usize,
    /// Won, and then lost. A bye is neither.
    pub series: [u32; 2],
    pub throws: [u32; 2],
}

impl Game {
    /// The one player goes on to the next round without playing.
    pub fn is_bye(self) -> bool {
        self.winner.is_some() && self.players.contains(&None)
    }

    pub fn role_of(self, player: usize) -> Option<Role> {
        [Role::Host, Role::Guest].into_iter().find(|role| role.own_first(self.players)[0] == Some(player))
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
            if is_bye {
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

    pub fn is_over(&self) -> bool {
        self.games.iter().all(|game| game.is_over)
    }

    pub fn champion(&self) -> Option<usize> {
        self.games.last()?.winner
    }

    pub fn is_out(&self, player: usize) -> bool {
        self.games.iter().any(|game| game.is_over && game.role_of(player).is_some() && game.winner != Some(player))
    }

    /// The players of a game that awaits nothing but its result. There may be only one.
    pub fn open(&self, number: usize) -> Option<[Option<usize>; 2]> {
        let game = self.games.get(number).filter(|game| !game.is_over)?;
        let earlier = number.checked_sub(self.first_round()).map_or(&[][..], |place| &self.games[2 * place..][..2]);
        earlier.iter().all(|game| game.is_over).then_some(game.players)
    }

    pub fn set_running_score(&mut self, game: usize, score: [u8; 2]) {
        if self.open(game).is_some() {
            self.games[game].score = Some(score);
        }
    }

    /// Gives false, and changes nothing, unless the game is open and any winner is one of its players.
    pub fn end(&mut self, game: usize, winner: Option<usize>, is_walkover: bool, score: Option<[u8; 2]>) -> bool {
        let is_valid = self.open(game).is_some_and(|players| winner.is_none() || players.contains(&winner));
        if is_valid {
            self.games[game] = Game { is_walkover, score, ..self.games[game] };
            self.advance(game, winner);
        }
        is_valid
    }

    pub fn standing_of(&self, player: usize) -> Standing {
        let mut standing = Standing::default();
        for (games, round) in self.rounds().into_iter().zip(1..) {
            let Some((game, role)) = games.iter().find_map(|game| Some((game, game.role_of(player)?))) else { break };
            standing.round = round;
            if game.is_over && !game.is_bye() {
                standing.series[usize::from(game.winner != Some(player))] += 1;
            }
            for (total, throws) in standing.throws.iter_mut().zip(role.own_first(game.score.unwrap_or_default())) {
                *total += u32::from(throws);
            }
        }
        standing
    }

    fn first_round(&self) -> usize {
        self.games.len().div_ceil(2)
    }

    fn advance(&mut self, game: usize, winner: Option<usize>) {
        self.games[game].is_over = true;
        self.games[game].winner = winner;
        let next = self.first_round() + game / 2;
        if game + 1 < self.games.len() {
            self.games[next].players[game % 2] = winner;
            if self.open(next) == Some([None, None]) {
                self.advance(next, None);
            }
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
                (0..bracket.games.len())
                    .filter_map(|game| Some((game, bracket.open(game)?.map(Option::unwrap))))
                    .collect()
            };
            let mut played = 0;
            while let Some((game, players)) = due(&bracket).into_iter().choose(&mut rng) {
                assert!(bracket.champion().is_none() && !players.iter().any(|player| bracket.is_out(*player)));
                assert!(!bracket.end(game, Some(size), false, None));
                assert!(bracket.end(game, Some(players[rng.random_range(0..2)]), false, None));
                assert!(!bracket.end(game, Some(players[0]), false, None));
                played += 1;
            }
            let left: Vec<usize> = (0..size).filter(|player| !bracket.is_out(*player)).collect();
            assert_eq!((played, left), (size - 1, vec![bracket.champion().unwrap()]));
            assert!(!bracket.rounds()[1..].concat().iter().any(|game| game.is_bye()));
        }
    }

    #[test]
    fn the_bracket_goes_on_without_an_abandoned_games_players() {
        let mut bracket = Bracket::drawn(8, B256::ZERO);
        let stayer = bracket.games[3].players[1];
        for (game, winner) in [(0, None), (1, None), (2, None), (3, stayer)] {
            assert!(bracket.end(game, winner, true, None));
        }
        assert_eq!([4, 5, 6].map(|game| bracket.open(game)), [None, Some([None, stayer]), None]);
        assert!(bracket.end(5, stayer, true, None) && bracket.end(6, None, true, None));
        assert!(bracket.is_over() && bracket.champion().is_none() && (0..8).all(|player| bracket.is_out(player)));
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
