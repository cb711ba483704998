//! How a match stands or ended, as JSON and in words.

use alloy::primitives::U256;
use console::style;
use serde_json::{Value, json};

use crate::game::rules::Moves;
use crate::util::amount::{difference, ether, rough_ether, signed_ether};
use crate::util::text::count;
use crate::wager::seat::{Seat, Status};
use crate::wager::step::Place;
use crate::wager::{Ending, Progress, Stopped};

/// A name for JSON, which has its own escapes.
pub fn raw_name(moves: &Moves, choice: Option<u8>) -> Value {
    json!(choice.and_then(|choice| moves.raw().get(usize::from(choice))))
}

/// `block` is the contract's own number.
pub fn standing(moves: &Moves, seat: &Seat, block: u64) -> (Value, String) {
    let Seat { index, deadline, own, other, .. } = *seat;
    let json = json!({
        "index": index,
        "result": own.status.name(),
        "move": raw_name(moves, own.shown),
        "opponent_move": raw_name(moves, other.shown),
    });
    let time = match deadline.checked_sub(block) {
        Some(left) => format!("{} left", count(left, "block")),
        None => format!("the deadline has passed: `rps claim {index}` settles it"),
    };
    let name = |choice: u8| moves.name(choice.into());
    let detail = match (own.status, own.shown.map(name), other.shown.map(name)) {
        (Status::Bad, ..) => "no such index was issued".into(),
        (Status::Wait, ..) => format!("no opponent yet; {time}"),
        (Status::OpponentNotShowed, Some(own), _) => format!("{own} is revealed, the opponent's move is not; {time}"),
        (Status::OpponentNotShowed, ..) => format!("neither move is revealed; {time}"),
        (Status::NotShowed, _, Some(other)) => format!("the opponent revealed {other}; {time}"),
        (Status::Tie, Some(own), _) => format!("both played {own}"),
        (Status::Win, Some(own), Some(other)) => format!("{own} beats {other}"),
        (Status::Lose, Some(own), Some(other)) => format!("{own} loses to {other}"),
        (Status::Win, Some(own), None) => format!("{own}, by forfeit: the opponent never revealed"),
        (Status::Lose, ..) => "by forfeit: the move was not revealed in time".into(),
        _ if other.status == Status::Bad => "the offer was cancelled or lapsed".into(),
        _ => "neither player revealed".into(),
    };
    let look = match own.status {
        Status::Win => style(own.status.name()).green(),
        Status::Lose => style(own.status.name()).red(),
        other => style(other.name()),
    };
    (json, format!("Index {index}: {} ({detail}).", look.bold()))
}

/// For a match that the driver has finished.
pub fn ending(moves: &Moves, stopped: &Stopped) -> (Value, String) {
    let (Progress { entry, seen, .. }, (gas, gas_cost)) = (&stopped.last, stopped.gas);
    let (mut json, text, payout) = match (seen.place, entry.ending) {
        (Place::Seated(seat), Some(Ending::Settled { payout, .. })) => {
            let (json, standing) = standing(moves, &seat, seen.block);
            let net = signed_ether(difference(payout, entry.stake));
            (
                json,
                format!(
                    "{standing}\nStaked {}, got {}: net {net}. Gas: {}.",
                    ether(entry.stake),
                    ether(payout),
                    rough_ether(gas_cost)
                ),
                payout,
            )
        }
        (place, _) => {
            let why = if let Place::Absent(absence) = place {
                absence.explain().to_string()
            } else {
                "it was not mined".into()
            };
            let json = json!({"index": null, "result": Status::Bad.name(), "opponent_move": null});
            (json, format!("A stake of {} is not in the contract: {why}.", ether(entry.stake)), U256::ZERO)
        }
    };
    json["move"] = raw_name(moves, Some(entry.secret.choice));
    json["stake"] = json!(entry.stake.to_string());
    json["payout"] = json!(payout.to_string());
    json["gas"] = json!(gas);
    json["gas_cost"] = json!(gas_cost.to_string());
    (json, text)
}
