//! What is refused, or warned of, before a stake.

use crate::support::*;

pub fn a_window_of_more_than_a_day_is_warned_of(game: Game) {
    for (blocks, is_warned) in [(86_400, false), (86_401, true)] {
        let said = Pair::new(&format!("--reveal-blocks {blocks}")).offer(game).text();
        assert_eq!(said.contains("can lock your stake"), is_warned, "{said}");
    }
}

pub fn a_strategy_that_cannot_answer_stakes_nothing(game: Game) {
    let pair = Pair::new("");
    let length = if game == Game::Series { "--best-of 3" } else { "" };
    for command in ["play", "bot"] {
        let output = pair.run(&format!("{command} --stake 0.01ether {length} --strategy 'exec:sh misspelt'"));
        output.exits(1).says("ended without an answer");
    }
    assert_eq!(pair.stakes_made(), 0);
}
