//! How a series stands or ended, as JSON and in words.

use console::style;
use serde_json::{Value, json};

use super::results::{add_money, money_in_words, raw_name};
use crate::cli::context::Network;
use crate::game::rules::Throw;
use crate::game::rules::{Moves, Verdict};
use crate::series::state::Status;
use crate::series::transcript::Row;
use crate::series::turn::Role;
use crate::series::{Ending, Entry, Stopped};
use crate::store::journal::Spending;
use crate::util::amount::ether;

pub fn throw_in_words(moves: &Moves, Throw { own, other }: Throw) -> String {
    let own_name = moves.name(own.into());
    let other_name = moves.name(other.into());
    match moves.verdict(own.into(), other.into()) {
        Verdict::Win => format!("{own_name} beats {other_name}"),
        Verdict::Lose => format!("{own_name} loses to {other_name}"),
        Verdict::Draw => format!("both played {own_name}"),
    }
}

pub fn throws_as_json(moves: &Moves, throws: &[Throw]) -> Value {
    let named = |throw: &Throw| json!({"move": raw_name(moves, Some(throw.own)), "opponent_move": raw_name(moves, Some(throw.other))});
    throws.iter().map(named).collect()
}

/// For a spectator. The names have the host first.
pub fn status_in_words(status: Status, names: [&str; 2]) -> String {
    let name = |role: Role| role.own_first(names)[0];
    match (status, status.winner(), status.absentee()) {
        (_, Some(winner), _) if status.is_forfeit() => format!("{} won by forfeit", name(winner)),
        (_, Some(winner), _) => format!("{} won", name(winner)),
        (_, _, Some(absentee)) => format!("{} never came, and lost the bond", name(absentee)),
        (Status::Offered, ..) => "waiting for an opponent".into(),
        (Status::Playing, ..) => "in play".into(),
        (Status::Cancelled, ..) => "the offer was taken back".into(),
        _ => "there is no such series".into(),
    }
}

/// A series of the journal. Gives its score too, the player's own wins first.
pub fn as_json(moves: &Moves, entry: &Entry, turns: &[Row], live: Status, spending: &Spending) -> (Value, [u8; 2]) {
    let replay = entry.replay(turns.to_vec(), moves.count());
    let (throws, score) =
        replay.map(|(throws, transcript)| (throws, entry.role.own_first(transcript.score()))).unwrap_or_default();
    let (status, payout) = match entry.ending {
        Some(Ending::Settled { status, payout }) => (status, Some(payout)),
        Some(Ending::Void) => (Status::Unknown, Some(entry.stake)),
        None => (live, None),
    };
    let mut json = json!({
        "series": entry.id.to_string(),
        "result": entry.ending.map(|ending| ending.result(entry.role).name()),
        "status": status.name(),
        "best_of": crate::series::state::best_of(entry.wins),
        "opponent": entry.opponent.map(|opponent| opponent.to_string()),
        "score": score,
        "throws": throws_as_json(moves, &throws),
    });
    add_money(&mut json, entry.stake, payout, Some(spending));
    (json, score)
}

/// For a series that the driver has finished.
pub fn ending(network: &Network, moves: &Moves, stopped: &Stopped) -> (Value, String) {
    let Stopped { last, turns, spending, cost_of_misses } = stopped;
    let Entry { id, role, stake, opponent, .. } = last.entry;
    let (json, [own, other]) = as_json(moves, &last.entry, turns, Status::Unknown, spending);
    let Some(Ending::Settled { status, payout }) = last.entry.ending else {
        return (json, format!("A stake of {} did not get into series {id}, and is still yours.", ether(stake)));
    };
    let opponent = opponent.map_or("your opponent".into(), |opponent| network.short_name(opponent));
    let how = match last.entry.wins.saturating_sub(if status.winner() == Some(role) { own } else { other }) {
        _ if status.is_forfeit() => format!("by forfeit, at {own}-{other}"),
        0 => format!("{own}-{other}"),
        // A guest may not have seen a last throw that was played on the chain.
        1 if role == Role::Guest => format!("after {own}-{other}"),
        _ => format!("by resignation, at {own}-{other}"),
    };
    let verdict = match (status.winner(), status.absentee()) {
        (Some(winner), _) if winner == role => style(format!("You won series {id} against {opponent}, {how}.")).green(),
        (Some(_), _) => style(format!("You lost series {id} against {opponent}, {how}.")).red(),
        (_, Some(absentee)) if absentee == role => {
            style(format!("You were away from series {id}, which cost you the bond."))
        }
        (_, Some(_)) => style(format!("Series {id}: {opponent} never came, so you get their bond.")),
        _ => style(format!("Nobody joined series {id}, and the stake is back.")),
    };
    (json, format!("{}\n{}", verdict.bold(), money_in_words(stake, payout, spending, *cost_of_misses)))
}
