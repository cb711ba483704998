//! The strongest player. It guesses at the hidden order, and plays each guess to the end.

use std::cmp::Ordering;
use std::sync::LazyLock;

use rand::Rng;

use super::game::{CardGame, Defence, PublicView, Rank};
use super::tactics::{different_targets, greedy, heuristic};

const GUESSES: usize = 160;
/// A departure is a choice that differs from the heuristic's. Once no card's position is hidden there is only one game
/// to play out, which leaves time to try this many departures in it.
const ENDGAME_DEPARTURES: u8 = 2;
const WIN: u32 = 2;

/// How often the opponent's choice differed from each rule of thumb.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct OpponentModel {
    unlike_greedy: u32,
    unlike_heuristic: u32,
}

impl OpponentModel {
    pub fn note(&mut self, view: &PublicView, place: usize) {
        let hand = view.hand();
        let targets = view.targets();
        let differs = |expected: usize| targets.get(place) != targets.get(expected);
        if differs(greedy(hand, targets)) {
            self.unlike_greedy += 1;
        }
        if differs(heuristic(hand, targets)) {
            self.unlike_heuristic += 1;
        }
    }

    /// The rule of thumb that has fitted the opponent better. If both fit equally, the guesses alternate between them.
    fn rule(self, guess: usize) -> &'static Answers {
        match self.unlike_greedy.cmp(&self.unlike_heuristic) {
            Ordering::Less => &GREEDY,
            Ordering::Equal if guess % 2 == 1 => &GREEDY,
            _ => &HEURISTIC,
        }
    }
}

/// A rule's choice for every hand and wall, worked out in advance. The index has three bits for each card.
struct Answers(Vec<u8>);

static GREEDY: LazyLock<Answers> = LazyLock::new(|| Answers::of(greedy));
static HEURISTIC: LazyLock<Answers> = LazyLock::new(|| Answers::of(heuristic));

impl Answers {
    fn of(rule: fn(Rank, Defence) -> usize) -> Self {
        let card = |code: usize| Some((code & 7) as Rank).filter(|rank| *rank < 5);
        Self((0..5 << 9).map(|code| rule((code >> 9) as Rank, [code >> 6, code >> 3, code].map(card)) as u8).collect())
    }

    fn to(&self, game: &CardGame) -> usize {
        self.0[game
            .targets()
            .iter()
            .fold(usize::from(game.hand), |code, card| code << 3 | usize::from(card.unwrap_or(7)))]
        .into()
    }
}

pub fn search(view: &PublicView, model: OpponentModel, rng: &mut impl Rng) -> usize {
    let places: Vec<usize> = different_targets(view.targets()).collect();
    if let [only] = places[..] {
        return only;
    }
    let (guesses, departures) = if view.hides_an_order() { (GUESSES, 1) } else { (1, ENDGAME_DEPARTURES) };
    let mut totals = [0; 3];
    for number in 0..guesses {
        let guess = view.guess(rng);
        let opponent = model.rule(number);
        for place in &places {
            // A win that needs fewer departures counts more often: it leans less on the guess being right.
            let mut best = 0;
            for allowed in 0..=departures {
                best = if best == WIN { WIN } else { play_out(guess, *place, opponent, allowed) };
                totals[*place] += best;
            }
        }
    }
    let by_rule = view.targets()[heuristic(view.hand(), view.targets())];
    places.into_iter().max_by_key(|place| (totals[*place], view.targets()[*place] == by_rule)).unwrap_or(0)
}

/// The attacker's best score, 2 for a win and 1 for a draw, if after this attack they follow the heuristic but for
/// at most `departures` choices.
fn play_out(mut game: CardGame, mut place: usize, opponent: &Answers, departures: u8) -> u32 {
    let me = game.attacker;
    let own = &*HEURISTIC;
    let mut best = 0;
    while best < WIN {
        game.attack(place);
        if let Some(end) = game.end {
            return best.max(end.winner().map_or(1, |winner| if winner == me { WIN } else { 0 }));
        }
        place = if game.attacker == me { own } else { opponent }.to(&game);
        if game.attacker == me && departures > 0 {
            let targets = game.targets();
            let others = different_targets(targets).filter(|other| targets[*other] != targets[place]);
            best = others.map(|other| play_out(game, other, opponent, departures - 1)).fold(best, u32::max);
        }
    }
    best
}
