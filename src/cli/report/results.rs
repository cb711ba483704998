//! How a match stands or ended, as JSON and in words.

use alloy::primitives::{Address, U256};
use console::style;
use serde_json::{Value, json};

use super::series_results::throw_in_words;
use crate::cli::context::Network;
use crate::game::rules::Moves;
use crate::game::rules::Throw;
use crate::single::seat::{Seat, Status};
use crate::single::step::StakeLocation;
use crate::single::{Ending, Progress, Stopped};
use crate::store::journal::Spending;
use crate::util::amount::{difference, ether, rough_ether, signed_ether};
use crate::util::text::count;

/// A name for JSON, which has its own escapes.
pub fn raw_name(moves: &Moves, choice: Option<u8>) -> Value {
    json!(choice.and_then(|choice| moves.raw().get(usize::from(choice))))
}

/// Both players call it by the host's index.
pub fn match_name(index: u64) -> String {
    format!("Match {}", index & !1)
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

/// What `play` and `history` both say of a match. Its moves have the player's own first.
pub struct MatchSummary {
    pub index: Option<u64>,
    pub result: &'static str,
    pub moves: [Option<u8>; 2],
    pub opponent: Option<Address>,
    pub stake: U256,
    pub payout: Option<U256>,
    pub spending: Option<Spending>,
}

impl MatchSummary {
    pub fn as_json(&self, moves: &Moves) -> Value {
        let [own, other] = self.moves.map(|choice| raw_name(moves, choice));
        let opponent = self.opponent.map(|opponent| opponent.to_string());
        let mut json = json!({"index": self.index, "result": self.result, "move": own, "opponent_move": other, "opponent": opponent});
        add_money(&mut json, self.stake, self.payout, self.spending.as_ref());
        json
    }
}

/// For anyone, player or not. `block` is the contract's own number.
pub fn standing(network: &Network, moves: &Moves, seat: &Seat, block: u64) -> (Value, String) {
    let Seat { index, deadline, own, other, .. } = *seat;
    let json = json!({
        "index": index,
        "result": own.status.name(),
        "move": raw_name(moves, own.shown),
        "opponent_move": raw_name(moves, other.shown),
    });
    let time = match deadline.checked_sub(block) {
        Some(left) => format!("{} left", count(left, "block")),
        None => format!("the deadline has passed, and `rps claim {}` settles it", index & !1),
    };
    let Seat { own: host, other: guest, .. } = if index % 2 == 0 { *seat } else { seat.opposite() };
    let [hosts, guests] = [(host, "the host"), (guest, "the guest")].map(|(side, role)| {
        if seat.is_settled() || side.player.is_zero() { role.into() } else { network.short_name(side.player) }
    });
    let name = |choice: u8| moves.name(choice.into());
    let detail = match (host.status, host.shown.map(name), guest.shown.map(name)) {
        (Status::Bad, ..) => "there is no such match".into(),
        (Status::Wait, ..) => format!("{hosts} waits for an opponent; {time}"),
        (Status::Tie, Some(both), _) => format!("a tie, since both played {both}"),
        (Status::Win, Some(won), Some(lost)) => format!("{hosts} won, since {won} beats {lost}"),
        (Status::Lose, Some(lost), Some(won)) => format!("{guests} won, since {won} beats {lost}"),
        (Status::Win, ..) => format!("{hosts} won by forfeit, since {guests} never revealed"),
        (Status::Lose, ..) => format!("{guests} won by forfeit, since {hosts} never revealed"),
        (Status::Refunded, ..) if guest.status == Status::Bad => {
            "the offer was cancelled or lapsed, and the stake is back".into()
        }
        (Status::Refunded, ..) => "neither player revealed, and the stakes are back".into(),
        (_, Some(shown), _) => format!("{hosts} has revealed {shown}, and {guests} has not yet; {time}"),
        (_, _, Some(shown)) => format!("{guests} has revealed {shown}, and {hosts} has not yet; {time}"),
        _ => format!("neither {hosts} nor {guests} has revealed yet; {time}"),
    };
    (json, format!("{}: {detail}.", match_name(index)))
}

/// For the player, once both moves are known.
pub fn verdict(moves: &Moves, own: u8, other: u8) -> String {
    use crate::game::rules::Verdict::{Draw, Lose, Win};
    let throw = throw_in_words(moves, Throw { own, other });
    match moves.verdict(own.into(), other.into()) {
        Win => format!("You win: {throw}"),
        Lose => format!("You lose: {throw}"),
        Draw => format!("A tie: {throw}"),
    }
}

/// For a match that the driver has finished.
pub fn ending(moves: &Moves, stopped: &Stopped) -> (Value, String) {
    let Stopped { last: Progress { entry, seen, .. }, spending, cost_of_misses } = stopped;
    let opponent = entry.opponent;
    let stake = entry.stake;
    let choice = entry.secret.choice;
    let summary = |index, result: Status, other, payout| {
        let moves_played = [Some(choice), other];
        let spending = Some(spending.clone());
        MatchSummary {
            index,
            result: result.name(),
            moves: moves_played,
            opponent,
            stake,
            payout: Some(payout),
            spending,
        }
        .as_json(moves)
    };
    let (StakeLocation::Seated(seat), Some(Ending::Settled { payout, .. })) = (seen.location, entry.ending) else {
        let why = if let StakeLocation::Absent(absence) = seen.location {
            absence.explain().to_string()
        } else {
            "it was not mined".into()
        };
        let mut json = summary(None, Status::Bad, None, U256::ZERO);
        json["net"] = json!("0");
        return (json, format!("A stake of {} is not in the contract: {why}.", ether(stake)));
    };
    let words = match (seat.own.status, seat.own.shown, seat.other.shown) {
        (_, Some(own), Some(other)) => verdict(moves, own, other),
        (Status::Win, ..) => "You win by forfeit: your opponent never revealed".into(),
        (Status::Lose, ..) => "You lose by forfeit: your move was not revealed in time".into(),
        _ if seat.other.status == Status::Bad => "Your stake is refunded: the offer was cancelled or lapsed".into(),
        _ => "Your stake is refunded: neither player revealed".into(),
    };
    let headline = style(format!("{}. {words}.", match_name(seat.index))).bold();
    let headline = match seat.own.status {
        Status::Win => headline.green(),
        Status::Lose => headline.red(),
        _ => headline,
    };
    (
        summary(Some(seat.index), seat.own.status, seat.other.shown, payout),
        format!("{headline}\n{}", money_in_words(stake, payout, spending, *cost_of_misses)),
    )
}

pub fn money_in_words(stake: U256, payout: U256, spending: &Spending, cost_of_misses: U256) -> String {
    let net = signed_ether(difference(payout, stake));
    let mut gas = rough_ether(spending.cost);
    if !cost_of_misses.is_zero() {
        gas += &format!(", and {} for earlier tries", rough_ether(cost_of_misses));
    }
    format!("Staked {}, got {}: net {net}. Gas: {gas}.", ether(stake), ether(payout))
}

/// `payout` is `None` until the end, and `spending` for a game that was played from another machine.
pub fn add_money(json: &mut Value, stake: U256, payout: Option<U256>, spending: Option<&Spending>) {
    json["stake"] = json!(stake.to_string());
    json["payout"] = json!(payout.map(|payout| payout.to_string()));
    json["net"] = json!(payout.map(|payout| difference(payout, stake).to_string()));
    json["gas"] = json!(spending.map(|spending| spending.gas));
    json["gas_cost"] = json!(spending.map(|spending| spending.cost.to_string()));
    json["transactions"] = json!(spending.map(|spending| &spending.transactions));
}
