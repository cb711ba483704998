//! `see`: one game's whole story, from the contract's state and events.

mod transaction;

use std::str::FromStr;

use alloy::primitives::{Address, B256};
use serde::Serialize;

use crate::Result;
use crate::chain::history::event::GameId;
use crate::chain::history::keys::series_keys;
use crate::chain::history::ledger::{GameEvent, GameRecord};
use crate::chain::history::{Cause, Extent, Gap, History, Missing};
use crate::chain::node::Head;
use crate::chain::single::{MatchContract, bindings};
use crate::chain::stakes::View;
use crate::cli::context::{Context, Network};
use crate::cli::id::{Found, Id};
use crate::cli::report::match_results::{self, SeatDocument};
use crate::cli::report::missing::Completeness;
use crate::cli::report::records::{self, game_length, summary, title};
use crate::cli::report::results::throw_in_words;
use crate::cli::report::series_results::{OwnPlay, SeriesDocument, standing_in_words};
use crate::cli::ui::json::AsString;
use crate::cli::ui::layout::table;
use crate::cli::ui::text::date;
use crate::rules::amount::ether;
use crate::rules::commitment::Secret;
use crate::rules::series::state::SeriesState;
use crate::rules::status::Status;
use crate::rules::text::{count, printable, trim_pasted};
use crate::store::journal::Spending;

#[derive(clap::Args)]
pub struct Args {
    /// A match's number, a series' id such as s4, or a transaction's hash
    id: Subject,
}

#[derive(Clone, Copy)]
enum Subject {
    Game(Id),
    Transaction(B256),
}

impl FromStr for Subject {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = trim_pasted(text);
        text.parse()
            .map(Self::Transaction)
            .or_else(|_| text.parse().map(Self::Game))
            .map_err(|_| "give a number such as 4, s4 for a series, or a transaction's hash: 0x and 64 hex digits")
    }
}

/// `R` is the game's record, if the node gave its events. Where two parts have the same key, the later one counts.
#[derive(Serialize)]
struct SeenMatch<R> {
    #[serde(flatten)]
    record: Option<R>,
    #[serde(flatten)]
    seat: SeatDocument,
    #[serde(skip_serializing_if = "Option::is_none")]
    commitments: Option<[Option<B256>; 2]>,
    /// The nonces that were revealed.
    #[serde(skip_serializing_if = "Option::is_none")]
    secrets: Option<[Option<String>; 2]>,
}

#[derive(Serialize)]
struct SeenSeries<R> {
    series: AsString<u64>,
    status: &'static str,
    blocks_left: Option<u64>,
    /// The keys that sign the turns, the host's first.
    keys: [Option<AsString<Address>>; 2],
    #[serde(flatten)]
    own: Option<OwnPlay>,
    #[serde(flatten)]
    record: Option<R>,
}

/// For each player, the rows of the table that only one kind of game has.
type PlayerDetails = [Vec<[String; 2]>; 2];

pub async fn run(context: &mut Context, Args { id }: Args) -> Result<()> {
    let id = match id {
        Subject::Game(id) => id,
        Subject::Transaction(hash) => return transaction::run(context, hash).await,
    };
    let (network, contract) = context.contract_with_names().await?;
    let found = id.find(&contract, |_| false).await?;
    let head = contract.chain.head().await?;
    match found {
        Found::Match(index) => see_match(context, &network, &contract, index, head).await?,
        Found::Series(view) => see_series(context, &network, &contract, &view, head).await,
    }
    Ok(())
}

async fn see_match(
    context: &Context,
    network: &Network,
    contract: &MatchContract,
    index: u64,
    head: Head,
) -> Result<()> {
    let view = contract.seat(index, head.number).await?;
    let (seat, mut text) = match_results::standing(network, &contract.moves, &view);
    let host = if index.is_multiple_of(2) { view.found } else { view.found.opposite() };
    if host.own.status == Status::Bad && host.other.status == Status::Bad {
        context.answer(seat, text);
        return Ok(());
    }
    let game = GameId::of_seat(index);
    let History { ledger, missing, .. } = events_of(context, network, contract, game, head).await;
    let record = ledger.games.get(&game);
    let (mut commitments, mut secrets) = (None, None);
    if let Some(record) = record {
        let in_contract = [host.own, host.other].map(|side| Some(side.commitment).filter(|hash| !hash.is_zero()));
        let found = committed(contract, record, in_contract).await;
        let nonces = revealed(contract, record, found).await;
        let details = [0, 1].map(|side| {
            let committed = found[side].map(|hash| ["  committed".into(), hash.to_string()]);
            let secret = nonces[side].as_ref().map(|nonce| ["  secret".into(), printable(nonce)]);
            committed.into_iter().chain(secret).collect()
        });
        text = whole_story(network, contract, record, (!host.is_settled()).then_some(text), details);
        (commitments, secrets) = (Some(found), Some(nonces));
    }
    let record = record.map(|record| records::as_json(&contract.moves, record));
    context.answer(Completeness::of(missing.as_ref()).with(SeenMatch { record, seat, commitments, secrets }), text);
    Ok(())
}

async fn see_series(
    context: &mut Context,
    network: &Network,
    contract: &MatchContract,
    view: &View<SeriesState>,
    head: Head,
) {
    let SeriesState { id, status, deadline, .. } = view.found;
    let blocks_left = deadline.and_then(|deadline| deadline.checked_sub(view.block));
    let time = match (deadline, blocks_left) {
        (None, _) => String::new(),
        (Some(_), Some(left)) => format!("; {} left", count(left, "block")),
        (Some(_), None) => format!("; the deadline has passed, and `rps claim s{id}` settles it"),
    };
    let mut text = format!("{}{time}.", standing_in_words(network, status, &view.found));
    let (own, own_throws) = own_series(context, network, contract, &view.found).unzip();
    let History { ledger, missing, .. } = events_of(context, network, contract, GameId::Series(id), head).await;
    let record = ledger.games.get(&GameId::Series(id));
    let keys = series_keys(&contract.chain, &view.found, record).await;
    if let Some(record) = record {
        let signs_with = keys.map(|key| Vec::from_iter(key.map(|key| ["  signs with".into(), key.to_string()])));
        text = whole_story(network, contract, record, status.is_live().then_some(text), signs_with);
    }
    if let Some(throws) = own_throws.filter(|throws| !throws.is_empty()) {
        text += &format!("\n\nYour throws:\n{}", throws.join("\n"));
    }
    let record = record.map(|record| records::as_json(&contract.moves, record));
    let keys = keys.map(|key| key.map(AsString));
    let document = SeenSeries { series: AsString(id), status: status.name(), blocks_left, keys, own, record };
    context.answer(Completeness::of(missing.as_ref()).with(document), text);
}

/// With a warning, and no game, if the node will not give all of its events.
pub async fn events_of(
    context: &Context,
    network: &Network,
    contract: &MatchContract,
    game: GameId,
    head: Head,
) -> History {
    let history = context.history(network, contract, head, Extent::Game(game)).await;
    history.map(History::without_partial_games).unwrap_or_else(|error| {
        context.ui.warn_of(&error.and("so this is only how it stands"));
        let gap = Gap { games: game..=game, is_partial: false, blocks: 0..=head.number };
        History { missing: Some(Missing { gaps: vec![gap], cause: Cause::LeftOut }), ..History::default() }
    })
}

/// `standing` is the headline of a game that is still live.
fn whole_story(
    network: &Network,
    contract: &MatchContract,
    record: &GameRecord,
    standing: Option<String>,
    details: PlayerDetails,
) -> String {
    let headline =
        standing.unwrap_or_else(|| format!("{}: {}.", title(record.game), summary(network, &contract.moves, record)));
    [headline, facts(network, contract, record, details), timeline(network, contract, record)].join("\n\n")
}

/// Only the players have the throws that never reached the chain. Gives a line for each of them too.
fn own_series(
    context: &mut Context,
    network: &Network,
    contract: &MatchContract,
    state: &SeriesState,
) -> Option<(OwnPlay, Vec<String>)> {
    let journal = context.journal(network).ok()?;
    let entry = journal.staked_series(contract, context.known_address(network)?, state.id).ok()??;
    let turns = journal.all_turns(&entry).ok()?;
    let document = SeriesDocument::of_entry(&contract.moves, &entry, turns.clone(), state.status, &Spending::default());
    let throws = entry.replay(turns, contract.moves.count()).map(|(throws, _)| throws).unwrap_or_default();
    let line = |(throw, number): (_, u32)| format!("{number:>4}. {}", throw_in_words(&contract.moves, throw));
    Some((document.play, throws.into_iter().zip(1..).map(line).collect()))
}

/// A settled match keeps no commitments, but the stakes' transactions do.
async fn committed(
    contract: &MatchContract,
    record: &GameRecord,
    mut commitments: [Option<B256>; 2],
) -> [Option<B256>; 2] {
    for (commitment, moment) in commitments.iter_mut().zip([Some(record.offered), record.paired()]) {
        if let (None, Some(moment)) = (*commitment, moment) {
            *commitment =
                contract.chain.data_of(moment.transaction).await.and_then(|data| bindings::commitment_in(&data));
        }
    }
    commitments
}

/// Only the reveals' transactions have the nonces. One that does not open its commitment is not shown.
async fn revealed(
    contract: &MatchContract,
    record: &GameRecord,
    commitments: [Option<B256>; 2],
) -> [Option<String>; 2] {
    let mut nonces = [None, None];
    for (moment, event) in &record.since {
        if let GameEvent::Revealed(side) = *event {
            let nonce = contract.chain.data_of(moment.transaction).await.and_then(|data| bindings::nonce_in(&data));
            nonces[side] = nonce.filter(|nonce| {
                !contract.is_release || commitments[side].is_none_or(|hash| Secret::opening(hash, nonce).is_some())
            });
        }
    }
    nonces
}

fn facts(network: &Network, contract: &MatchContract, record: &GameRecord, details: PlayerDetails) -> String {
    let mut rows = vec![[
        "Stake".into(),
        format!(
            "{} each, on {}",
            ether(record.stake),
            if record.wins == 0 { game_length(0) } else { format!("the {}", game_length(record.wins)) }
        ),
    ]];
    for (side, role) in
        ["Host", "Guest"].into_iter().enumerate().filter(|(side, _)| record.players[*side] != Address::ZERO)
    {
        rows.push([role.into(), network.describe(record.players[side])]);
        rows.extend(details[side].clone());
        rows.extend(record.moves[side].map(|choice| ["  played".into(), contract.moves.name(choice.into())]));
        rows.extend(record.ending.map(|ending| ["  was paid".into(), ether(ending.payouts[side])]));
    }
    rows.extend(record.ending.map(|ending| ["Fee".into(), ether(ending.fee)]));
    table([""; 2], rows)
}

fn timeline(network: &Network, contract: &MatchContract, record: &GameRecord) -> String {
    let who = |side: usize| network.short_name(record.players[side]);
    let name = |choice: u8| contract.moves.name(choice.into());
    let since = record.since.iter().map(|(moment, game_event)| {
        let words = match *game_event {
            GameEvent::Paired => format!("{} joined", who(1)),
            GameEvent::Revealed(side) => format!("{} revealed", who(side)),
            GameEvent::Posted { number, score: [host, guest], throw } => {
                let throw = throw.map(|[host, guest]| format!("{} against {}, ", name(host), name(guest)));
                format!("turn {number}: {}{host}-{guest}", throw.unwrap_or_default())
            }
            GameEvent::Settled => "settled".into(),
        };
        (*moment, words)
    });
    let all: Vec<_> = [(record.offered, format!("{} offered", who(0)))].into_iter().chain(since).collect();
    let transactions = all.chunk_by(|a, b| a.0 == b.0).map(|together| {
        let moment = together[0].0;
        let words = together.iter().map(|(_, words)| words.as_str()).collect::<Vec<_>>().join(", and it ");
        let link =
            network.explorer_link("tx", moment.transaction).map(|link| format!("\n  {link}")).unwrap_or_default();
        format!("{} UTC, block {}: {words}\n  {}{link}", date(moment.time), moment.block, moment.transaction)
    });
    transactions.collect::<Vec<_>>().join("\n")
}
