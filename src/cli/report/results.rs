//! What the results of all games share: throws and money, as JSON and in words.

use alloy::primitives::{B256, I256, U256};
use serde::Serialize;

use crate::chain::stakes::{Game, GameEntry, Stopped};
use crate::cli::ui::json::AsString;
use crate::rules::amount::{difference, ether, rough_ether, signed_ether};
use crate::rules::moves::{Moves, Throw, Verdict};
use crate::store::journal::Spending;

/// Two moves by name, the player's own first. A move is `null` while it is hidden.
#[derive(Clone, Serialize)]
pub struct NamedMoves {
    #[serde(rename = "move")]
    own: Option<String>,
    opponent_move: Option<String>,
}

impl NamedMoves {
    pub fn new(moves: &Moves, choices: [Option<u8>; 2]) -> Self {
        let [own, opponent_move] = choices.map(|choice| moves.raw_name(choice?).map(String::from));
        Self { own, opponent_move }
    }

    pub fn of_throws(moves: &Moves, throws: &[Throw]) -> Vec<Self> {
        throws.iter().map(|throw| Self::new(moves, [Some(throw.own), Some(throw.other)])).collect()
    }
}

#[derive(Serialize)]
pub struct Money {
    stake: AsString<U256>,
    payout: Option<AsString<U256>>,
    pub net: Option<AsString<I256>>,
    gas: Option<u64>,
    gas_cost: Option<AsString<U256>>,
    transactions: Option<Vec<B256>>,
}

impl Money {
    /// `payout` is `None` until the end, and `spending` for a game that was played from another machine.
    pub fn new(stake: U256, payout: Option<U256>, spending: Option<&Spending>) -> Self {
        Self {
            stake: AsString(stake),
            payout: payout.map(AsString),
            net: payout.map(|payout| AsString(difference(payout, stake))),
            gas: spending.map(|spending| spending.gas),
            gas_cost: spending.map(|spending| AsString(spending.cost)),
            transactions: spending.map(|spending| spending.transactions.clone()),
        }
    }
}

pub fn money_in_words<G: Game>(stopped: &Stopped<G>, payout: Option<U256>) -> String {
    let stake = stopped.last.entry.summary().stake;
    let mut gas = rough_ether(stopped.spending.cost);
    if !stopped.cost_of_misses.is_zero() {
        gas += &format!(", and {} for earlier tries", rough_ether(stopped.cost_of_misses));
    }
    let got = match payout {
        Some(payout) => format!("got {}: net {}", ether(payout), signed_ether(difference(payout, stake))),
        None => "and the node does not show what this contract paid".into(),
    };
    format!("Staked {}, {got}. Gas: {gas}.", ether(stake))
}

pub fn throw_in_words(moves: &Moves, Throw { own, other }: Throw) -> String {
    let own_name = moves.name(own.into());
    let other_name = moves.name(other.into());
    match moves.verdict(own.into(), other.into()) {
        Verdict::Win => format!("{own_name} beats {other_name}"),
        Verdict::Lose => format!("{own_name} loses to {other_name}"),
        Verdict::Draw => format!("both played {own_name}"),
    }
}

/// `1 rock, 2 paper, 3 scissors`
pub fn menu(moves: &Moves) -> String {
    moves.names().zip(1..).map(|(name, number)| format!("{number} {name}")).collect::<Vec<_>>().join(", ")
}

/// From a `result` as JSON has it.
pub fn in_a_word(result: &str) -> &'static str {
    match result {
        "win" => "won",
        "lose" => "lost",
        "tie" => "tied",
        "refunded" => "refunded",
        "wait" => "on offer",
        "pending" => "on its way",
        "bad" | "not_staked" => "not staked",
        _ => "in play",
    }
}
