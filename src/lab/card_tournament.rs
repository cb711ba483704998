//! Many games between two computer players, on every core.

use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::rules::cards::deal::Deal;
use crate::rules::cards::game::CardGame;
use crate::rules::cards::players::Computer;

/// The first player's results, and the time that its decisions took.
#[derive(Debug, Clone, Copy, Default)]
pub struct Score {
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    pub decisions: u64,
    pub thinking: Duration,
}

/// Each deal is played twice, with the seats swapped. `should_continue` is called before each game, and if it gives
/// false the tournament stops and gives `None`.
pub fn play(
    players: [Computer; 2],
    games: u64,
    seed: u64,
    penalty_limit: u8,
    should_continue: impl Fn() -> bool + Sync,
) -> Option<Score> {
    let one_game = |number: u64| {
        let mut game =
            CardGame::new(&Deal::derive(&seed.to_string(), &(number / 2).to_string(), penalty_limit), penalty_limit);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(32) ^ number);
        let seat = (number % 2) as usize;
        let mut players = players;
        let mut score = Score::default();
        while game.end.is_none() {
            let first_to_move = game.attacker == seat;
            let started = Instant::now();
            let view = game.public_view();
            let attacker = if first_to_move { 0 } else { 1 };
            let place = players[attacker].choose(&view, &mut rng);
            players[1 - attacker].watch(&view, place);
            game.attack(place);
            if first_to_move {
                score.decisions += 1;
                score.thinking += started.elapsed();
            }
        }
        match game.end?.winner() {
            Some(winner) if winner == seat => score.wins = 1,
            Some(_) => score.losses = 1,
            None => score.draws = 1,
        }
        Some(score)
    };
    (0..games).into_par_iter().map(|number| if should_continue() { one_game(number) } else { None }).try_reduce(
        Score::default,
        |a, b| {
            Some(Score {
                wins: a.wins + b.wins,
                draws: a.draws + b.draws,
                losses: a.losses + b.losses,
                decisions: a.decisions + b.decisions,
                thinking: a.thinking + b.thinking,
            })
        },
    )
}
