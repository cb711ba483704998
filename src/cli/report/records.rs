//! Games and events as a spectator sees them, as JSON and in words.

use alloy::primitives::{Address, U256};
use serde_json::{Value, json};
use time::OffsetDateTime;

use super::results::raw_name;
use super::series_results::status_in_words;
use crate::cli::context::Network;
use crate::game::rules::Moves;
use crate::history::event::{Event, EventKind, GameId};
use crate::history::ledger::GameRecord;
use crate::series::state::{Status, best_of};
use crate::util::amount::ether;

/// `2026-12-25 20:28:05`, in UTC.
pub fn date(unix_time: u64) -> String {
    let Some(at) = i64::try_from(unix_time).ok().and_then(|time| OffsetDateTime::from_unix_timestamp(time).ok()) else {
        return "-".into();
    };
    format!("{} {:02}:{:02}:{:02}", at.date(), at.hour(), at.minute(), at.second())
}

/// As `see` and `join` take it.
pub fn id_of(game: GameId) -> String {
    match game {
        GameId::Match(index) => index.to_string(),
        GameId::Series(id) => format!("s{id}"),
    }
}

pub fn title(game: GameId) -> String {
    match game {
        GameId::Match(index) => format!("Match {index}"),
        GameId::Series(id) => format!("Series {id}"),
    }
}

pub fn game_length(wins: u8) -> String {
    if wins == 0 { "one throw".into() } else { format!("best of {}", best_of(wins)) }
}

fn identify(json: &mut Value, game: GameId) {
    match game {
        GameId::Match(index) => json["index"] = json!(index),
        GameId::Series(id) => json["series"] = json!(id.to_string()),
    }
}

fn address(address: Address) -> Option<String> {
    (!address.is_zero()).then(|| address.to_string())
}

fn sums(sums: [U256; 2]) -> [String; 2] {
    sums.map(|sum| sum.to_string())
}

pub fn series_status(record: &GameRecord) -> Status {
    let live = if record.is_paired() { Status::Playing } else { Status::Offered };
    record.ending.and_then(|ending| ending.status).unwrap_or(live)
}

/// Its `block` and `time` are those of its last event.
pub fn as_json(moves: &Moves, record: &GameRecord) -> Value {
    let mut json = json!({
        "players": record.players.map(address),
        "stake": record.stake.to_string(),
        "payouts": record.ending.map(|ending| sums(ending.payouts)),
        "fee": record.ending.map(|ending| ending.fee.to_string()),
        "block": record.latest().block,
        "time": record.latest().time,
        "transactions": record.transactions(),
    });
    identify(&mut json, record.game);
    match record.game {
        GameId::Match(_) => json["moves"] = json!(record.moves.map(|choice| raw_name(moves, choice))),
        GameId::Series(_) => {
            (json["status"], json["best_of"]) = (json!(series_status(record).name()), json!(best_of(record.wins)))
        }
    }
    json
}

/// Who beat whom, and how.
pub fn summary(network: &Network, moves: &Moves, record: &GameRecord) -> String {
    let names = record.players.map(|player| network.short_name(player));
    let [host, guest] = &names;
    let played = record.moves.map(|choice| choice.map(|choice| moves.name(choice.into())));
    let is_forfeit = series_status(record).is_forfeit() || !record.game.is_series() && played.contains(&None);
    match (record.winner(), &played) {
        _ if !record.is_paired() && record.ending.is_none() => format!("{host} waits for an opponent"),
        _ if !record.is_paired() => format!("nobody joined {host}"),
        _ if record.ending.is_none() => format!("{host} is playing {guest}"),
        (Some(side), _) if is_forfeit => format!("{} beat {} by forfeit", names[side], names[1 - side]),
        (Some(side), [Some(_), Some(_)]) => {
            let [won, lost] = [side, 1 - side].map(|side| played[side].clone().unwrap_or_default());
            format!("{} beat {}, {won} over {lost}", names[side], names[1 - side])
        }
        (Some(side), _) => format!("{} beat {}, {}", names[side], names[1 - side], game_length(record.wins)),
        (None, [Some(both), Some(_)]) => format!("{host} tied with {guest} on {both}"),
        (None, _) if record.game.is_series() => status_in_words(series_status(record), [host, guest]),
        (None, _) => format!("neither {host} nor {guest} revealed"),
    }
}

pub fn event_as_json(moves: &Moves, Event { moment, game, kind }: &Event) -> Value {
    let name = |choice: u8| raw_name(moves, Some(choice));
    let paid = |event, account: Address, amount: U256| json!({"event": event, "account": address(account), "amount": amount.to_string()});
    let mut json = match *kind {
        EventKind::Offered { host, against, stake, wins, deadline } => json!({
            "event": "offered", "player": address(host), "against": address(against), "stake": stake.to_string(),
            "best_of": (wins > 0).then(|| best_of(wins)), "deadline": deadline,
        }),
        EventKind::Paired { guest } => json!({"event": "paired", "player": address(guest)}),
        EventKind::Revealed { side, choice } => {
            json!({"event": "revealed", "side": (["host", "guest"][side]), "move": name(choice)})
        }
        EventKind::Posted { number, score, throw } => {
            json!({"event": "posted", "turn": number, "score": score, "moves": throw.map(|both| both.map(name))})
        }
        EventKind::Settled { payouts, fee, status } => {
            json!({"event": "settled", "payouts": sums(payouts), "fee": fee.to_string(), "status": status.map(Status::name)})
        }
        EventKind::Credited { account, amount } => paid("credited", account, amount),
        EventKind::Withdrawn { account, amount } => paid("withdrawn", account, amount),
        EventKind::Collected { owner, amount } => paid("collected", owner, amount),
        EventKind::Deployed { owner, .. } => json!({"event": "deployed", "account": address(owner)}),
        EventKind::OwnerProposed { owner } => json!({"event": "owner_proposed", "account": address(owner)}),
        EventKind::OwnerChanged { owner } => json!({"event": "owner_changed", "account": address(owner)}),
    };
    game.iter().for_each(|game| identify(&mut json, *game));
    json["block"] = json!(moment.block);
    json["time"] = json!(moment.time);
    json["transaction"] = json!(moment.transaction);
    json
}

/// `record` has this event in it already, and is `None` if the game's offer was not read.
pub fn event_in_words(network: &Network, moves: &Moves, event: &Event, record: Option<&GameRecord>) -> String {
    let who = |address| network.short_name(address);
    let seated =
        |side: usize| record.map_or(["the host", "the guest"][side].into(), |record| who(record.players[side]));
    let words = match event.kind {
        EventKind::Offered { host, against, stake, wins, .. } => {
            let whom = address(against).map(|_| format!(" to {}", who(against))).unwrap_or_default();
            format!("{} offered {} for {}{whom}", who(host), game_length(wins), ether(stake))
        }
        EventKind::Paired { guest } => format!("{} paired with {}", who(guest), seated(0)),
        EventKind::Revealed { side, choice } => format!("{} revealed {}", seated(side), moves.name(choice.into())),
        EventKind::Posted { number, score: [host, guest], throw } => {
            let throw = throw
                .map(|[host, guest]| format!("{} against {}, ", moves.name(host.into()), moves.name(guest.into())));
            format!("turn {number} was posted: {}{host}-{guest}", throw.unwrap_or_default())
        }
        EventKind::Settled { payouts: [host, guest], .. } => {
            format!(
                "settled: {}",
                record.map_or(format!("{} to the host, {} to the guest", ether(host), ether(guest)), |record| summary(
                    network, moves, record
                ))
            )
        }
        EventKind::Credited { account, amount } => {
            format!("{} could not be paid {}, and has it as credit", who(account), ether(amount))
        }
        EventKind::Withdrawn { account, amount } => format!("{} withdrew {}", who(account), ether(amount)),
        EventKind::Collected { owner, amount } => format!("{} collected {} of fees", who(owner), ether(amount)),
        EventKind::Deployed { is_series, .. } => {
            format!("the {} contract was deployed", if is_series { "series" } else { "match" })
        }
        EventKind::OwnerProposed { owner } => format!("{} was proposed as the owner", who(owner)),
        EventKind::OwnerChanged { owner } => format!("{} became the owner", who(owner)),
    };
    event.game.map_or(words.clone(), |game| format!("{}: {words}", title(game)))
}
