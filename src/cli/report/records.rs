//! Games and events as a spectator sees them, as JSON and in words.

use alloy::primitives::{Address, B256, U256};
use serde::Serialize;

use super::series_results::status_in_words;
use crate::chain::history::event::{ContractEvent, EventKind, GameId};
use crate::chain::history::ledger::GameRecord;
use crate::cli::context::Network;
use crate::cli::ui::json::AsString;
use crate::rules::amount::ether;
use crate::rules::moves::Moves;
use crate::rules::series::state::{SeriesStatus, best_of};

/// A game's id in the form that `see` and `join` take: `4` for a match, and `s4` for a series.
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

/// The key that names a game in JSON: `index` for a match, and `series` for a series.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum GameKey {
    Index(u64),
    Series(AsString<u64>),
}

impl From<GameId> for GameKey {
    fn from(game: GameId) -> Self {
        match game {
            GameId::Match(index) => Self::Index(index),
            GameId::Series(id) => Self::Series(AsString(id)),
        }
    }
}

/// `None` stands for the zero address, which is nobody.
type PlayerAddress = Option<AsString<Address>>;

fn person(address: Address) -> PlayerAddress {
    (!address.is_zero()).then_some(AsString(address))
}

pub fn series_status(record: &GameRecord) -> SeriesStatus {
    let live = if record.is_paired() { SeriesStatus::Playing } else { SeriesStatus::Offered };
    record.ending.and_then(|ending| ending.status).unwrap_or(live)
}

/// A game as JSON. Each pair has the host first.
#[derive(Serialize)]
pub struct GameJson<'a> {
    #[serde(flatten)]
    key: GameKey,
    players: [PlayerAddress; 2],
    stake: AsString<U256>,
    payouts: Option<[AsString<U256>; 2]>,
    fee: Option<AsString<U256>>,
    /// The block of the game's last event.
    block: u64,
    /// The time of the game's last event.
    time: u64,
    transactions: Vec<B256>,
    #[serde(flatten)]
    details: GameDetails<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum GameDetails<'a> {
    Match { moves: [Option<&'a str>; 2] },
    Series { status: &'static str, best_of: u16 },
}

pub fn as_json<'a>(moves: &'a Moves, record: &GameRecord) -> GameJson<'a> {
    let details = match record.game {
        GameId::Match(_) => GameDetails::Match { moves: record.moves.map(|choice| moves.raw_name(choice?)) },
        GameId::Series(_) => {
            GameDetails::Series { status: series_status(record).name(), best_of: best_of(record.wins) }
        }
    };
    GameJson {
        key: record.game.into(),
        players: record.players.map(person),
        stake: AsString(record.stake),
        payouts: record.ending.map(|ending| ending.payouts.map(AsString)),
        fee: record.ending.map(|ending| AsString(ending.fee)),
        block: record.latest().block,
        time: record.latest().time,
        transactions: record.transactions(),
        details,
    }
}

/// Who beat whom, and how.
pub fn summary(network: &Network, moves: &Moves, record: &GameRecord) -> String {
    let names = record.players.map(|player| network.short_name(player));
    let [host, guest] = &names;
    match (record.is_paired(), record.ending) {
        (false, None) => return format!("{host} waits for an opponent"),
        (false, Some(_)) => return format!("nobody joined {host}"),
        (true, None) => return format!("{host} is playing {guest}"),
        (true, Some(_)) => {}
    }
    let played = record.moves.map(|choice| choice.map(|choice| moves.name(choice.into())));
    let is_forfeit = series_status(record).is_forfeit() || !record.game.is_series() && played.contains(&None);
    match (record.winner(), &played) {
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

/// An event as JSON.
#[derive(Serialize)]
pub struct EventJson<'a> {
    event: &'static str,
    /// The name of the event that a reorg took back.
    #[serde(skip_serializing_if = "Option::is_none")]
    undone: Option<&'static str>,
    #[serde(flatten)]
    game: Option<GameKey>,
    block: u64,
    time: u64,
    transaction: B256,
    #[serde(flatten)]
    details: EventDetails<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum EventDetails<'a> {
    Offered {
        player: PlayerAddress,
        against: PlayerAddress,
        stake: AsString<U256>,
        best_of: Option<u16>,
        deadline: u64,
    },
    Paired {
        player: PlayerAddress,
    },
    Revealed {
        side: &'static str,
        r#move: Option<&'a str>,
    },
    Posted {
        turn: u32,
        score: [u8; 2],
        moves: Option<[Option<&'a str>; 2]>,
    },
    Settled {
        payouts: [AsString<U256>; 2],
        fee: AsString<U256>,
        status: Option<&'static str>,
    },
    Payment {
        account: PlayerAddress,
        amount: AsString<U256>,
    },
    Ownership {
        account: PlayerAddress,
    },
}

impl EventJson<'_> {
    /// The document which says that a reorg took this event back.
    pub fn reorged(self) -> Self {
        Self { event: "reorged", undone: Some(self.event), ..self }
    }
}

pub fn event_as_json<'a>(moves: &'a Moves, ContractEvent { moment, game, kind }: &ContractEvent) -> EventJson<'a> {
    let payment = |account, amount| EventDetails::Payment { account: person(account), amount: AsString(amount) };
    let ownership = |owner| EventDetails::Ownership { account: person(owner) };
    let (event, details) = match *kind {
        EventKind::Offered { host, against, stake, wins, deadline } => {
            let details = EventDetails::Offered {
                player: person(host),
                against: person(against),
                stake: AsString(stake),
                best_of: (wins > 0).then(|| best_of(wins)),
                deadline,
            };
            ("offered", details)
        }
        EventKind::Paired { guest } => ("paired", EventDetails::Paired { player: person(guest) }),
        EventKind::Revealed { side, choice } => {
            ("revealed", EventDetails::Revealed { side: ["host", "guest"][side], r#move: moves.raw_name(choice) })
        }
        EventKind::Posted { number, score, throw } => {
            let names = throw.map(|both| both.map(|choice| moves.raw_name(choice)));
            ("posted", EventDetails::Posted { turn: number, score, moves: names })
        }
        EventKind::Settled { payouts, fee, status } => {
            let status = status.map(SeriesStatus::name);
            ("settled", EventDetails::Settled { payouts: payouts.map(AsString), fee: AsString(fee), status })
        }
        EventKind::Credited { account, amount } => ("credited", payment(account, amount)),
        EventKind::Withdrawn { account, amount } => ("withdrawn", payment(account, amount)),
        EventKind::Collected { owner, amount } => ("collected", payment(owner, amount)),
        EventKind::Deployed { owner, .. } => ("deployed", ownership(owner)),
        EventKind::OwnerProposed { owner } => ("owner_proposed", ownership(owner)),
        EventKind::OwnerChanged { owner } => ("owner_changed", ownership(owner)),
    };
    EventJson {
        event,
        undone: None,
        game: game.map(GameKey::from),
        block: moment.block,
        time: moment.time,
        transaction: moment.transaction,
        details,
    }
}

/// `record` must already include the event. It is `None` if the game's offer was not read.
pub fn event_in_words(network: &Network, moves: &Moves, event: &ContractEvent, record: Option<&GameRecord>) -> String {
    let who = |address| network.short_name(address);
    let seated =
        |side: usize| record.map_or(["the host", "the guest"][side].into(), |record| who(record.players[side]));
    let words = match event.kind {
        EventKind::Offered { host, against, stake, wins, .. } => {
            let whom = if against.is_zero() { String::new() } else { format!(" to {}", who(against)) };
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
