//! `see`.

use alloy::primitives::{Address, B256};
use serde_json::{Value, json};

use crate::Result;
use crate::cli::context::{Context, Network};
use crate::cli::id::{Found, Id};
use crate::cli::report::records::{self, date, game_length, summary, title};
use crate::cli::report::results::standing;
use crate::cli::report::series_results::{self, status_in_words, throw_in_words};
use crate::cli::ui::layout::table;
use crate::history::Extent;
use crate::history::event::GameId;
use crate::history::ledger::{GameEvent, GameRecord};
use crate::series::state::State;
use crate::series::{Ending, Entry};
use crate::single::{MatchContract, bindings};
use crate::stakes::View;
use crate::store::journal::Spending;
use crate::util::amount::ether;
use crate::util::text::count;

pub async fn run(context: &mut Context, id: Id) -> Result<()> {
    let (network, contract) = context.contract().await?;
    let found = id.find(&contract, |_| false).await?;
    let head = contract.chain.head().await?;
    let mut commitments = [None; 2];
    let mut own_throws = Vec::new();
    let (game, mut json, standing, is_live) = match found {
        Found::Match(index) => {
            let view = contract.seat(index, head.number).await?;
            let (json, text) = standing(&network, &contract.moves, &view.found, view.block);
            if view.found.own.status == crate::Status::Bad && view.found.other.status == crate::Status::Bad {
                context.answer(json, text);
                return Ok(());
            }
            let host = if index % 2 == 0 { view.found } else { view.found.opposite() };
            commitments = [host.own, host.other].map(|side| Some(side.commitment).filter(|hash| !hash.is_zero()));
            (GameId::of_seat(index), json, text, !host.is_settled())
        }
        Found::Series(view) => {
            let (mut json, text) = series_standing(&network, &view);
            if let Some((own, throws)) = own_series(context, &network, &contract, &view.found).await {
                json["score"] = own["score"].clone();
                json["throws"] = own["throws"].clone();
                json["result"] = own["result"].clone();
                own_throws = throws;
            }
            (GameId::Series(view.found.id), json, text, view.found.status.is_live())
        }
    };

    let ledger = context.ledger(&network, &contract, head, Extent::Offer(game)).await;
    let ledger = ledger
        .inspect_err(|error| context.ui.warn_of(&error.clone().and("so this is only how it stands")))
        .unwrap_or_default();
    let mut sections = Vec::new();
    match ledger.games.get(&game) {
        None => sections.push(standing),
        Some(record) => {
            let own_index = json.get("index").cloned();
            json.as_object_mut().into_iter().for_each(|json| {
                json.extend(records::as_json(&contract.moves, record).as_object().cloned().unwrap_or_default())
            });
            sections.push(if is_live {
                standing
            } else {
                format!("{}: {}.", title(game), summary(&network, &contract.moves, record))
            });
            if let Some(index) = own_index {
                json["index"] = index;
                commitments = committed(&contract, record, commitments).await;
                json["commitments"] = json!(commitments);
            }
            sections.extend([facts(&network, &contract, record, commitments), timeline(&network, &contract, record)]);
        }
    }
    sections.extend((!own_throws.is_empty()).then(|| format!("Your throws:\n{}", own_throws.join("\n"))));
    context.answer(json, sections.join("\n\n"));
    Ok(())
}

fn series_standing(network: &Network, View { found, block, .. }: &View<State>) -> (Value, String) {
    let State { id, status, deadline, .. } = *found;
    let left = deadline.map(|deadline| deadline.checked_sub(*block));
    let time = match left {
        None => String::new(),
        Some(Some(left)) => format!("; {} left", count(left, "block")),
        Some(None) => format!("; the deadline has passed, and `rps claim s{id}` settles it"),
    };
    let names = if status.is_live() {
        found.players.map(|player| network.short_name(player))
    } else {
        ["the host", "the guest"].map(String::from)
    };
    let json = json!({"series": id.to_string(), "status": status.name(), "blocks_left": left.flatten()});
    (json, format!("Series {id}: {}{time}.", status_in_words(status, [&names[0], &names[1]])))
}

/// Only the players have the throws that never reached the chain.
async fn own_series(
    context: &mut Context,
    network: &Network,
    contract: &MatchContract,
    state: &State,
) -> Option<(Value, Vec<String>)> {
    let journal = context.journal(network).ok()?;
    let player = context.known_address(network)?;
    let is_it =
        |entry: &Entry| entry.was_seen && entry.ending != Some(Ending::Void) && entry.origin == contract.chain.origin();
    let entry = journal.series_with_id(contract.scope(player), state.id).ok()?.into_iter().find(is_it)?;
    let turns = journal.all_turns(&entry).ok()?;
    let (json, _) = series_results::as_json(&contract.moves, &entry, &turns, state.status, &Spending::default());
    let throws = entry.replay(turns, contract.moves.count()).map(|(throws, _)| throws).unwrap_or_default();
    Some((
        json,
        throws
            .into_iter()
            .zip(1..)
            .map(|(throw, number)| format!("{number:>4}. {}", throw_in_words(&contract.moves, throw)))
            .collect(),
    ))
}

/// A settled match keeps no commitments, but the stakes' transactions do.
async fn committed(
    contract: &MatchContract,
    record: &GameRecord,
    mut commitments: [Option<B256>; 2],
) -> [Option<B256>; 2] {
    let joined =
        record.since.iter().find(|(_, game_event)| *game_event == GameEvent::Paired).map(|(moment, _)| *moment);
    for (commitment, moment) in commitments.iter_mut().zip([Some(record.offered), joined]) {
        if let (None, Some(moment)) = (*commitment, moment) {
            *commitment =
                contract.chain.data_of(moment.transaction).await.and_then(|data| bindings::commitment_in(&data));
        }
    }
    commitments
}

fn facts(network: &Network, contract: &MatchContract, record: &GameRecord, commitments: [Option<B256>; 2]) -> String {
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
        rows.extend(commitments[side].map(|hash| ["  committed".into(), hash.to_string()]));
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
