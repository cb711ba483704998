use alloy::primitives::{B256, keccak256};
use proptest::prelude::*;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;
use serde_json::json;

use super::{identity, meeting_of};
use crate::lab::card_tournament;
use crate::rules::cards::players::Computer;
use crate::rules::invitation::cards::{CardEvent, CardStep, HashChain, SignedCardGame};
use crate::rules::invitation::record::CardRecord;
use crate::rules::invitation::{CardTerms, Identity, Meeting};
use crate::rules::mangling_for_tests::mangled;

const TERMS: CardTerms = CardTerms { penalties: 3 };

struct Game {
    players: [Identity; 2],
    chains: [HashChain; 2],
    meeting: Meeting,
    table: SignedCardGame,
    /// For each attack that turned up a new card in the same attacker's hand: that card, and the game before the attack.
    draws: Vec<(u8, crate::rules::cards::game::CardGame)>,
}

impl Game {
    fn new(seed: u64) -> Self {
        let players = [0, 1].map(identity);
        let chains = [0, 1].map(|seat| HashChain::from_seed(keccak256((2 * seed + seat).to_be_bytes())));
        let meeting = meeting_of(&players, chains.each_ref().map(HashChain::tip));
        Self { table: SignedCardGame::new(TERMS, &meeting), players, chains, meeting, draws: Vec::new() }
    }

    fn next_step(&self, computers: [Computer; 2]) -> Option<CardStep> {
        let seat = self.table.seat_to_move()?;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let place =
            self.table.awaiting_attack().map(|game| computers[seat].choose(&game.public_view(), &mut rng) as u8);
        Some(self.table.sign(place, &self.chains[seat], &self.players[seat].key))
    }

    fn play(mut self, computers: [Computer; 2], most_steps: usize) -> Self {
        while let Some(step) = self.next_step(computers).filter(|_| self.table.steps.len() < most_steps) {
            if let Some(CardEvent::Attacked { before, .. }) = self.table.apply(step).unwrap() {
                self.draws.extend(self.table.game.map(|after| (after.hand, *before)));
            }
        }
        self
    }

    fn record(&self) -> CardRecord {
        CardRecord { terms: TERMS, meeting: self.meeting.clone(), steps: self.table.steps.clone() }
    }
}

const GREEDY: [Computer; 2] = [Computer::Greedy; 2];

fn whole_game(seed: u64) -> Game {
    Game::new(seed).play(GREEDY, usize::MAX)
}

#[test]
fn only_the_step_that_is_due_is_taken() {
    let honest = whole_game(1).table.steps;
    let others = whole_game(2).table.steps;
    let mut game = Game::new(1);
    for (number, due) in honest.iter().enumerate() {
        let nearby = honest.iter().skip(number.saturating_sub(2)).take(5).filter(|step| *step != due);
        for wrong in nearby.chain(others.get(number)) {
            assert!(game.table.apply(*wrong).is_err(), "step {number}");
        }
        game.table.apply(*due).unwrap();
    }
    assert_eq!(game.table.apply(honest[0]).err(), Some("the game had ended"));
}

#[test]
fn a_signed_step_with_a_link_of_another_chain_or_an_empty_place_is_refused() {
    let mut game = Game::new(1);
    let mut refused_links = 0;
    while let Some(due) = game.next_step(GREEDY) {
        let seat = game.table.seat_to_move().unwrap();
        let key = game.players[seat].key.clone();
        if due.link.is_some() {
            for link in [None, Some(B256::repeat_byte(1)), Some(game.meeting.values[seat])] {
                let step = game.table.sign_with_link(due.place, link, &key);
                assert!(game.table.apply(step).err().unwrap().contains("link"));
                refused_links += 1;
            }
        }
        let off_the_wall = game.table.sign_with_link(Some(3), due.link, &key);
        assert!(game.table.apply(off_the_wall).err().unwrap().contains("no card"));
        game.table.apply(due).unwrap();
    }
    assert!(refused_links > 30);
}

/// Each rank must come up as often as its share of the unseen cards says. With 4 degrees of freedom, chance puts the
/// statistic over 18.5 once in a thousand.
fn check_draws_are_uniform(games: &[Game]) {
    let mut seen = [0.0; 5];
    let mut expected = [0.0; 5];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for (hand, before) in games.iter().flat_map(|game| &game.draws) {
        let place = Computer::Greedy.choose(&before.public_view(), &mut rng);
        if before.draws_unseen(place) {
            seen[usize::from(*hand)] += 1.0;
            // The same attack, on decks that an ordinary generator has shuffled.
            for _ in 0..20 {
                let mut shuffled = before.public_view().guess(&mut rng);
                shuffled.attack(place);
                expected[usize::from(shuffled.hand)] += 0.05;
            }
        }
    }
    let statistic: f64 =
        seen.iter().zip(expected).map(|(seen, expected): (&f64, f64)| (seen - expected).powi(2) / expected).sum();
    println!("{} draws, chi-squared {statistic:.1}", seen.iter().sum::<f64>());
    assert!(statistic < 18.5, "{seen:?} against {expected:?}");
}

/// The first player takes each seat in turn. Gives the games too.
fn check_wins_as_with_shuffled_decks([first, second]: [Computer; 2], count: u64) -> Vec<Game> {
    let seats = |seed: u64| if seed.is_multiple_of(2) { [first, second] } else { [second, first] };
    let games: Vec<Game> =
        (0..count).into_par_iter().map(|seed| Game::new(seed).play(seats(seed), usize::MAX)).collect();
    let winners = games.iter().map(|game| game.table.game.unwrap().end.unwrap().winner());
    let share = winners.enumerate().filter(|(seed, winner)| *winner == Some(seed % 2)).count() as f64 / count as f64;
    let shuffled =
        card_tournament::play([first, second], 20_000, 1, TERMS.penalties, || true).unwrap().wins as f64 / 20_000.0;
    println!("{first:?} against {second:?}: {share:.3}, and with shuffled decks {shuffled:.3}");
    let standard_error = (shuffled * (1.0 - shuffled) * (1.0 / count as f64 + 1.0 / 20_000.0)).sqrt();
    assert!((share - shuffled).abs() < 3.0 * standard_error);
    games
}

fn check_fairness(games: u64) {
    check_draws_are_uniform(&check_wins_as_with_shuffled_decks(GREEDY, games));
    check_wins_as_with_shuffled_decks([Computer::Heuristic, Computer::Greedy], games);
}

#[test]
fn draws_are_uniform_and_the_computer_wins_as_with_shuffled_decks() {
    check_fairness(40);
}

#[test]
#[ignore = "long"]
fn the_same_over_4000_games() {
    check_fairness(4000);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, ..crate::rules::seeded() })]

    #[test]
    fn a_damaged_record_never_shows_a_false_ending(bytes in mangled(json!(whole_game(1).record()))) {
        if let Ok(record) = serde_json::from_slice::<CardRecord>(&bytes)
            && let Ok(Some(game)) = record.replay()
        {
            assert_eq!(Some(game), Game::new(1).play(GREEDY, record.steps.len()).table.game);
        }
    }
}
