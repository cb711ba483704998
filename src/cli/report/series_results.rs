//! How a series stands or ended, as JSON and in words.

use alloy::primitives::Address;
use console::style;
use serde::Serialize;

use super::results::{Money, NamedMoves, money_in_words};
use crate::chain::series::{SeriesContract, SeriesEnding, SeriesEntry};
use crate::chain::stakes::Stopped;
use crate::cli::context::Network;
use crate::cli::ui::json::AsString;
use crate::rules::amount::ether;
use crate::rules::moves::Moves;
use crate::rules::series::state::{SeriesState, SeriesStatus, best_of};
use crate::rules::series::transcript::Row;
use crate::rules::series::turn::Role;
use crate::rules::sitting::WonBy;
use crate::store::journal::Spending;

/// One of the player's own series.
#[derive(Serialize)]
pub struct SeriesDocument {
    pub series: AsString<u64>,
    pub status: &'static str,
    pub best_of: u16,
    pub opponent: Option<AsString<Address>>,
    #[serde(flatten)]
    pub play: OwnPlay,
    #[serde(flatten)]
    pub money: Money,
}

/// The score and the throws are `null` for a series that was played from another machine.
#[derive(Serialize)]
pub struct OwnPlay {
    /// `null` until the end.
    pub result: Option<&'static str>,
    /// The player's own wins first.
    pub score: Option<[u8; 2]>,
    pub throws: Option<Vec<NamedMoves>>,
}

impl SeriesDocument {
    /// `live` is the contract's status, for an entry that has no ending.
    pub fn of_entry(
        moves: &Moves,
        entry: &SeriesEntry,
        turns: Vec<Row>,
        live: SeriesStatus,
        spending: &Spending,
    ) -> Self {
        let (throws, score) = match entry.replay(turns, moves.count()) {
            Some((throws, transcript)) => (throws, entry.role.own_first(transcript.score())),
            None => (Vec::new(), [0, 0]),
        };
        let (status, payout) = match entry.ending {
            Some(SeriesEnding::Settled { status, payout }) => (status, Some(payout)),
            Some(SeriesEnding::Void) => (SeriesStatus::Unknown, Some(entry.stake)),
            None => (live, None),
        };
        Self {
            series: AsString(entry.id),
            status: status.name(),
            best_of: best_of(entry.wins),
            opponent: entry.opponent.map(AsString),
            play: OwnPlay {
                result: entry.ending.map(|ending| ending.result(entry.role).name()),
                score: Some(score),
                throws: Some(NamedMoves::of_throws(moves, &throws)),
            },
            money: Money::new(entry.stake, payout, Some(spending)),
        }
    }
}

/// For anyone, player or not. An ending keeps no names, so they are taken from `named`, which may be an earlier state.
pub fn standing_in_words(network: &Network, status: SeriesStatus, named: &SeriesState) -> String {
    let [host, guest] = if named.status.is_live() {
        named.players.map(|player| network.short_name(player))
    } else {
        ["the host", "the guest"].map(String::from)
    };
    format!("Series {}: {}", named.id, status_in_words(status, [&host, &guest]))
}

/// For a spectator. The names have the host first.
pub fn status_in_words(status: SeriesStatus, names: [&str; 2]) -> String {
    let name = |role: Role| role.own_first(names)[0];
    match (status, status.winner(), status.absentee()) {
        (_, Some(winner), _) if status.is_forfeit() => format!("{} won by forfeit", name(winner)),
        (_, Some(winner), _) => format!("{} won", name(winner)),
        (_, _, Some(absentee)) => format!("{} never came, and lost the bond", name(absentee)),
        (SeriesStatus::Offered, ..) => "waiting for an opponent".into(),
        (SeriesStatus::Playing, ..) => "in play".into(),
        (SeriesStatus::Cancelled, ..) => "the offer was taken back".into(),
        _ => "there is no such series".into(),
    }
}

/// For a series that the driver has finished.
pub fn ending(network: &Network, moves: &Moves, stopped: &Stopped<SeriesContract>) -> (SeriesDocument, String) {
    let entry = &stopped.last.entry;
    let SeriesEntry { id, role, stake, opponent, .. } = *entry;
    let document =
        SeriesDocument::of_entry(moves, entry, stopped.turns.clone(), SeriesStatus::Unknown, &stopped.spending);
    let Some(SeriesEnding::Settled { status, payout }) = entry.ending else {
        return (document, format!("A stake of {} did not get into series {id}, and is still yours.", ether(stake)));
    };
    let opponent = opponent.map_or("your opponent".into(), |opponent| network.short_name(opponent));
    let (score, how) = entry.how_it_ended(stopped.turns.clone(), moves.count(), status);
    let how = how_in_words(how, score);
    let verdict = match (status.winner(), status.absentee()) {
        (Some(winner), _) if winner == role => style(format!("You won series {id} against {opponent}, {how}.")).green(),
        (Some(_), _) => style(format!("You lost series {id} against {opponent}, {how}.")).red(),
        (_, Some(absentee)) if absentee == role => {
            style(format!("You were away from series {id}, which cost you the bond."))
        }
        (_, Some(_)) => style(format!("Series {id}: {opponent} never came, so you get their bond.")),
        _ => style(format!("Nobody joined series {id}, and the stake is back.")),
    };
    (document, format!("{}\n{}", verdict.bold(), money_in_words(stopped, Some(payout))))
}

pub fn how_in_words(how: WonBy, [first, second]: [u8; 2]) -> String {
    match how {
        WonBy::Score => format!("{first}-{second}"),
        WonBy::UnseenThrow => format!("after {first}-{second}"),
        WonBy::Resignation | WonBy::LostState => format!("by resignation, at {first}-{second}"),
        WonBy::Forfeit => format!("by forfeit, at {first}-{second}"),
        WonBy::Walkover => format!("by walkover, at {first}-{second}"),
    }
}
