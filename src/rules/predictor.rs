//! A strategy that reads habits.
//!
//! Many simple guessers each name a move. Each guess is also tried rotated by every step round the circle of moves,
//! which covers an opponent who thinks a step ahead. The guesses then vote, weighted by their recent gains, and there
//! is one such vote for each of several rates of forgetting. Each vote has a mirror, which scores the guesses against
//! the predictor's own moves, as an opponent would, and then votes for what beats that opponent.
//!
//! An opponent who runs this code knows the prediction. So the predictor keeps a purse of what predicting has gained,
//! and plays at random more often as the purse empties. It can never lose more than the purse holds.

use std::collections::VecDeque;

use rand::{Rng, RngExt};

/// How many throws are remembered. This bounds both the memory and the time that a throw takes.
const MEMORY: usize = 1000;
/// Counting guessers look at what followed runs of up to this many throws like the latest ones.
const ORDERS: usize = 4;
/// Each repeating guesser finds the longest earlier run like the latest throws, up to its length here.
const REPEATS: [u16; 5] = [1, 2, 4, 8, u16::MAX];
/// The share of its weight that a count keeps from one throw to the next.
const FADES: [f32; 2] = [0.999, 0.95];
/// For each vote: the share of a guesser's gains that is kept from one throw to the next, and how strongly higher gains
/// raise its weight.
const VOTES: [(f32, f32); 5] = [(0.5, 1.5), (0.8, 1.0), (0.93, 0.7), (0.98, 0.4), (0.998, 0.25)];
/// The same two numbers, for the gains of the votes.
const FINAL: (f32, f32) = (0.99, 0.3);

/// The purse counts wins less losses. What it starts with, and its allowance for each throw, bound the expected loss.
const FIRST_PURSE: f32 = 10.0;
/// Without an allowance, an empty purse would never be used again.
const ALLOWANCE: f32 = 0.002;
/// Gains beyond this are put out of reach of an opponent who changes their ways.
const FULL_PURSE: f32 = 40.0;
/// With this much in the purse, the prediction is always played.
const SURE_PURSE: f32 = 8.0;

/// A throw: the player's own move, then the opponent's.
type PastThrow = [usize; 2];

/// The ways in which two throws can be alike.
#[derive(Clone, Copy)]
enum Likeness {
    Own,
    Other,
    Both,
    /// The same result. What followed is then taken relative to the moves of that throw.
    Outcome,
}

#[derive(Clone)]
struct Vote {
    /// A pair from `VOTES`.
    fading: (f32, f32),
    is_mirror: bool,
    /// The recent gains for each guesser and rotation.
    gains: Vec<f32>,
    choice: usize,
    /// The recent gains of `choice`.
    gain: f32,
}

#[derive(Clone)]
pub struct Predictor {
    move_count: usize,
    /// Newest first.
    throws: VecDeque<PastThrow>,
    /// For each likeness and each earlier throw, how many throws up to it are like the latest ones.
    runs: [Vec<u16>; 4],
    guesses: Vec<usize>,
    votes: Vec<Vote>,
    choice: usize,
    purse: f32,
}

impl Predictor {
    pub fn new(move_count: usize) -> Self {
        let votes = |is_mirror| VOTES.map(|fading| Vote { fading, is_mirror, gains: Vec::new(), choice: 0, gain: 0.0 });
        Self {
            move_count,
            throws: VecDeque::new(),
            runs: Default::default(),
            guesses: Vec::new(),
            votes: [votes(false), votes(true)].concat(),
            choice: 0,
            purse: FIRST_PURSE,
        }
    }

    pub fn choose(&self, rng: &mut impl Rng) -> u8 {
        let predicts = rng.random::<f32>() < self.chance_of_predicting();
        (if predicts { self.choice } else { rng.random_range(0..self.move_count as u32) as usize }) as u8
    }

    fn chance_of_predicting(&self) -> f32 {
        if self.throws.len() > 1 { (self.purse / SURE_PURSE).min(1.0) } else { 0.0 }
    }

    pub fn observe(&mut self, own: u8, other: u8) {
        let throw = [own, other].map(|choice| usize::from(choice) % self.move_count);
        self.score(throw);
        self.remember(throw);
        self.guesses.clear();
        for likeness in [Likeness::Own, Likeness::Other, Likeness::Both, Likeness::Outcome] {
            self.guess(likeness);
        }
        self.vote();
    }

    /// 1 for a win, and -1 for a loss.
    fn payoff(&self, own: usize, other: usize) -> f32 {
        match (own + self.move_count - other) % self.move_count {
            0 => 0.0,
            ahead if ahead <= self.move_count / 2 => 1.0,
            _ => -1.0,
        }
    }

    fn score(&mut self, throw: PastThrow) {
        let count = self.move_count;
        let [against_own, against_other] =
            throw.map(|played| (0..2 * count).map(|choice| self.payoff(choice, played)).collect::<Vec<_>>());
        for vote in &mut self.votes {
            let payoffs = if vote.is_mirror { &against_own } else { &against_other };
            for (rotations, guess) in vote.gains.chunks_mut(count).zip(&self.guesses) {
                for (gain, payoff) in rotations.iter_mut().zip(&payoffs[*guess..]) {
                    *gain = *gain * vote.fading.0 + payoff;
                }
            }
            vote.gain = vote.gain * FINAL.0 + against_other[vote.choice];
        }
        // A random move gains nothing on average, so this is what the throw was expected to gain.
        let expected = self.chance_of_predicting() * against_other[self.choice];
        self.purse = (self.purse + expected + ALLOWANCE).min(FULL_PURSE);
    }

    fn remember(&mut self, throw: PastThrow) {
        let count = self.move_count;
        let [own, other] = throw;
        let ahead = (own + count - other) % count;
        self.throws.truncate(MEMORY - 1);
        for runs in &mut self.runs {
            runs.resize(self.throws.len(), 0);
        }
        for (age, earlier) in self.throws.iter().enumerate() {
            let is_alike = [
                earlier[0] == own,
                earlier[1] == other,
                *earlier == throw,
                (earlier[1] + ahead == earlier[0]) | (earlier[1] + ahead == earlier[0] + count),
            ];
            for (runs, is_alike) in self.runs.iter_mut().zip(is_alike) {
                // A run grows by one or falls to zero. Multiplying avoids a branch that the processor cannot predict.
                runs[age] = runs[age].saturating_add(1) * u16::from(is_alike);
            }
        }
        self.throws.push_front(throw);
    }

    /// Adds guesses, made from the moves that each player chose after earlier throws like the latest ones.
    fn guess(&mut self, likeness: Likeness) {
        let count = self.move_count;
        let latest = self.throws[0];
        let throws = &*self.throws.make_contiguous();
        let sequel = |age: usize, side: usize| match likeness {
            Likeness::Outcome => (throws[age][side] + count - throws[age + 1][side] + latest[side]) % count,
            _ => throws[age][side],
        };
        let mut counts = vec![[[0f32; FADES.len()]; 2]; (ORDERS + 1) * count];
        let mut weights = [1f32; FADES.len()];
        let mut repeats = [(0, 0); REPEATS.len()];
        for (age, run) in self.runs[likeness as usize].iter().copied().enumerate() {
            for side in 0..2 {
                let cell = &mut counts[usize::from(run).min(ORDERS) * count + sequel(age, side)][side];
                for (sum, weight) in cell.iter_mut().zip(weights) {
                    *sum += weight;
                }
            }
            weights = std::array::from_fn(|place| weights[place] * FADES[place]);
            if run > repeats[REPEATS.len() - 1].0 {
                for (best, longest) in repeats.iter_mut().zip(REPEATS).filter(|(best, longest)| best.0 < *longest) {
                    *best = (run.min(longest), age);
                }
            }
        }
        // A run of some length is also a run of each shorter length, so its counts are added to theirs.
        for place in (0..ORDERS * count).rev() {
            let longer = counts[place + count];
            for (sum, more) in counts[place].as_flattened_mut().iter_mut().zip(longer.as_flattened()) {
                *sum += more;
            }
        }
        let lowest_order = match likeness {
            Likeness::Own | Likeness::Other => 1,
            Likeness::Both | Likeness::Outcome => 0,
        };
        for side in 0..2 {
            self.guesses.extend(repeats.map(|(run, age)| if run == 0 { latest[side] } else { sequel(age, side) }));
            for (of_order, fade) in counts
                .chunks(count)
                .skip(lowest_order)
                .flat_map(|of_order| (0..FADES.len()).map(move |fade| (of_order, fade)))
            {
                self.guesses.push(best_reply(count, |choice| of_order[choice][side][fade]));
            }
        }
    }

    fn vote(&mut self) {
        let count = self.move_count;
        let mut overall = vec![0f32; count];
        let best_vote = self.votes.iter().map(|vote| vote.gain).fold(f32::MIN, f32::max);
        for vote in &mut self.votes {
            vote.gains.resize(self.guesses.len() * count, 0.0);
            let best = vote.gains.iter().copied().fold(f32::MIN, f32::max);
            let mut tally = vec![0f32; 2 * count];
            for (rotations, guess) in vote.gains.chunks(count).zip(&self.guesses) {
                for (gain, weight) in rotations.iter().zip(&mut tally[*guess..]) {
                    *weight += ((gain - best) * vote.fading.1).exp();
                }
            }
            let mut tally: Vec<f32> = (0..count).map(|choice| tally[choice] + tally[choice + count]).collect();
            if vote.is_mirror {
                // The tally is of the opponent's moves, and each is beaten by the next.
                tally.rotate_right(1);
            }
            let trust = ((vote.gain - best_vote) * FINAL.1).exp() / tally.iter().sum::<f32>();
            for (sum, weight) in overall.iter_mut().zip(&tally) {
                *sum += weight * trust;
            }
            vote.choice = highest(tally.into_iter());
        }
        self.choice = highest(overall.into_iter());
    }
}

fn highest(values: impl Iterator<Item = f32>) -> usize {
    values.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(place, _)| place)
}

/// The move that gains most against moves with these weights.
fn best_reply(count: usize, weight: impl Fn(usize) -> f32) -> usize {
    let half = count / 2;
    let at = |choice: usize| weight(choice % count);
    let of_first: f32 = (1..=half).map(|step| at(count - step) - at(step)).sum();
    // Each step round the circle changes the result against three moves.
    let gains = (0..count).scan(of_first, |gain, own| {
        let step = at(own) + at(own + 1) - 2.0 * at(own + half + 1);
        Some(std::mem::replace(gain, *gain + step))
    });
    highest(gains)
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Wins less losses. The opponent is given the predictor, the last throw and a random move.
    fn gain(
        count: usize,
        throws: usize,
        mut opponent: impl FnMut(&Predictor, PastThrow, usize) -> usize,
    ) -> (f32, Predictor) {
        let mut predictor = Predictor::new(count);
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut last = [0, 0];
        let mut gain = 0.0;
        for _ in 0..throws {
            let other = opponent(&predictor, last, rng.random_range(0..count)) % count;
            last = [predictor.choose(&mut rng).into(), other];
            gain += predictor.payoff(last[0], last[1]);
            predictor.observe(last[0] as u8, last[1] as u8);
        }
        (gain, predictor)
    }

    #[test]
    fn it_reads_noisy_habits_of_five_moves() {
        let habits: [fn(PastThrow) -> usize; 4] = [
            |_| 3,
            |[_, own]| [2, 0, 4, 1, 3][own],
            |[mine, _]| mine + 1,
            |[mine, own]| if (1..=2).contains(&((own + 5 - mine) % 5)) { own } else { own + 2 },
        ];
        for (number, habit) in habits.into_iter().enumerate() {
            let mut noise = ChaCha8Rng::seed_from_u64(2);
            // Half of the moves are random, so a perfect reader gains 500.
            let (gain, _) = gain(5, 1000, |_, last, random| if noise.random() { random } else { habit(last) });
            assert!(gain > 380.0, "habit {number}: {gain}");
        }
    }

    #[test]
    fn one_who_runs_its_code_can_expect_to_take_at_most_ten_and_two_in_each_thousand() {
        for count in [3, 5] {
            // The expected gain has no luck in it, so the bound must hold for it in every run.
            let mut expected = 0.0;
            gain(count, 1000, |predictor, _, _| {
                let reply = (predictor.choice + 1) % count;
                expected += predictor.chance_of_predicting() * predictor.payoff(predictor.choice, reply);
                reply
            });
            assert!((-12.0..-9.0).contains(&expected), "{count} moves: {expected}");
        }
    }

    #[test]
    fn a_copy_of_it_as_the_opponent_takes_no_more_than_that_in_real_play() {
        const RUNS: u64 = 100;
        for count in [3, 5] {
            let mut total = 0.0;
            for seed in 0..RUNS {
                let mut rng = ChaCha8Rng::seed_from_u64(seed);
                let mut predictor = Predictor::new(count);
                for _ in 0..100 {
                    let [own, other] = [predictor.choose(&mut rng).into(), (predictor.choice + 1) % count];
                    total += predictor.payoff(own, other);
                    predictor.observe(own as u8, other as u8);
                }
            }
            // The bound is 10.2, and the mean of the runs has a standard deviation under 0.9.
            assert!(total / RUNS as f32 > -13.0, "{count} moves: {total}");
        }
    }

    #[test]
    fn it_predicts_again_after_its_purse_was_emptied() {
        let mut throws = 0;
        let (gain, _) = gain(3, 1000, |predictor, _, _| {
            throws += 1;
            if throws < 500 { predictor.choice + 1 } else { 0 }
        });
        assert!(gain > 350.0, "{gain}");
    }

    #[test]
    fn it_plays_any_number_of_moves_in_bounded_memory() {
        assert!(gain(255, 100, |_, [_, own], _| own + 7).0 > 80.0);
        let (_, predictor) = gain(3, 3 * MEMORY, |_, _, random| random);
        assert!(predictor.throws.len() == MEMORY && predictor.runs.iter().all(|runs| runs.len() < MEMORY));
    }

    proptest::proptest! {
        #![proptest_config(crate::rules::seeded())]

        #[test]
        fn the_best_reply_is_the_best(half in 1usize..6, weights: [u8; 11]) {
            let count = 2 * half + 1;
            let judge = Predictor::new(count);
            let gain = |own| (0..count).map(|other| judge.payoff(own, other) * f32::from(weights[other])).sum::<f32>();
            assert_eq!(gain(best_reply(count, |choice| weights[choice].into())), (0..count).map(gain).fold(f32::MIN, f32::max));
        }
    }
}
