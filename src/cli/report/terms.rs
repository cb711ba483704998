//! A contract's terms, in words.

use indicatif::HumanDuration;

use crate::chain::node::Timing;
use crate::cli::ui::Ui;
use crate::cli::ui::text::quoted_operands;
use crate::rules::amount::ether;
use crate::rules::classics::{Misorder, misorder};
use crate::rules::moves::Moves;
use crate::rules::terms::Terms;
use crate::rules::text::{count, excerpt};

pub fn percent(basis_points: u16) -> String {
    format!("{}%", f64::from(basis_points) / 100.0)
}

/// A label and a fact for each term.
pub fn facts(terms: &Terms, timing: Timing, confirmations: u64) -> [(&'static str, String); 6] {
    let window = |blocks: u32| {
        format!("{}, about {}", count(blocks.into(), "block"), HumanDuration(timing.time_of(blocks.into())))
    };
    [
        ("Moves", excerpt(&terms.moves.join(", "))),
        ("Fee", format!("{} of a decided pot", percent(terms.fee_bps))),
        ("Bond", format!("{} of a stake, back to a loser who reveals", percent(terms.bond_bps))),
        ("Reveal", format!("within {}, after {}", window(terms.reveal_blocks), count(confirmations, "confirmation"))),
        ("Offers", format!("wait {}", window(terms.offer_blocks))),
        ("Minimum", ether(terms.min_stake)),
    ]
}

/// Moves that are listed as people say them, such as rock, paper, scissors, lizard, Spock, make another game.
pub fn warn_of_misorder(ui: &Ui, moves: &Moves) {
    if let Some(Misorder { winner, loser, right_order }) = misorder(moves) {
        let order = quoted_operands(&right_order);
        ui.warn(format!(
            "in this order {loser} beats {winner}, unlike in the well-known game. Its order is:\n  {order}"
        ));
    }
}
