//! Replaying the record of a series for a stake, and comparing it with the chain.

use alloy::primitives::Address;
use serde::Serialize;

use crate::chain::history::event::GameId;
use crate::chain::history::keys::series_keys;
use crate::chain::series::SeriesContract;
use crate::chain::single::MatchContract;
use crate::cli::commands::see::events_of;
use crate::cli::context::{Context, Network};
use crate::cli::report::results::{NamedMoves, throw_in_words};
use crate::cli::report::series_results::status_in_words;
use crate::cli::ui::json::AsString;
use crate::rules::invitation::Proposal;
use crate::rules::invitation::record::InvitationRecord;
use crate::rules::networks::chain_name;
use crate::rules::series::record::{Replay, StakedRecord};
use crate::rules::series::state::SeriesStatus;
use crate::rules::series::turn::Role;
use crate::rules::text::count;
use crate::{Error, Result};

#[derive(Serialize)]
struct VerifiedSeries<'a> {
    valid: bool,
    series: &'a str,
    /// The keys that signed, the host's first.
    keys: [AsString<Address>; 2],
    /// After the record's throws. Only the chain can show that none is left out at the end.
    score: [u8; 2],
    throws: Vec<NamedMoves>,
    /// `null` if no network was given.
    chain: Option<OnChain>,
}

#[derive(Serialize)]
struct OnChain {
    status: &'static str,
    /// False if the endpoint no longer has the stakes, which alone show the keys and the length.
    keys_checked: bool,
    #[serde(skip)]
    words: String,
}

/// For a series of the journal.
pub async fn verify_own(context: &mut Context, id: u64) -> Result<()> {
    let (network, contract) = context.contract_with_names().await?;
    let journal = context.journal(&network)?;
    let unknown = || {
        Error::failed(format!(
            "there is no file of that name, and this account has played no series {id} on this machine"
        ))
        .with_hint("`rps history` lists your series")
    };
    let entry = journal.staked_series(&contract, context.address(&network).await?, id)?.ok_or_else(unknown)?;
    let series = SeriesContract::for_match_contract(&contract);
    let record = entry.record(&journal.all_turns(&entry)?, &series).ok_or_else(unknown)?;
    let replay = record.replay()?;
    let on_chain = compare(context, &network, &contract, &record, &replay).await?;
    report(context, &record, &replay, Some(on_chain));
    Ok(())
}

pub async fn verify_file(context: &mut Context, record: &StakedRecord) -> Result<()> {
    let replay = record.replay()?;
    let mut on_chain = None;
    if is_network_given(context, record.chain_id).await? {
        let (network, contract) = context.contract_with_names().await?;
        on_chain = Some(compare(context, &network, &contract, record, &replay).await?);
    }
    report(context, record, &replay, on_chain);
    Ok(())
}

/// Gives false if the record is not of a staked knock-out, or no network was given.
pub async fn check_knock_out(context: &mut Context, record: &InvitationRecord) -> Result<bool> {
    let InvitationRecord::KnockOut(record) = record else { return Ok(false) };
    let Proposal::Stake(terms) = &*record.terms.series else { return Ok(false) };
    if !is_network_given(context, terms.chain_id).await? {
        return Ok(false);
    }
    let network = context.network().await?;
    let matches = context.contract_at(&network, terms.contract).await?;
    let contract = SeriesContract::for_match_contract(&matches);
    let block = network.chain.head().await?.number;
    let knock_out = record.replay()?;
    for (series, winner) in knock_out.events.iter().filter_map(|event| knock_out.claim_on_chain(event)) {
        if contract.state(series.to(), block).await?.found.status.advancer() != Some(winner) {
            return Err(differs(&format!("series {series} did not end as the record says")));
        }
    }
    Ok(true)
}

/// The shell always has a network, which counts only if it is the record's.
async fn is_network_given(context: &mut Context, chain_id: u64) -> Result<bool> {
    let choices = &context.choices;
    if choices.rpc_url.is_none() && choices.network.is_none() && choices.contract.is_none() {
        return Ok(false);
    }
    let network = context.network().await?;
    let is_right = network.chain.id() == chain_id && !network.is_practice();
    if !is_right && context.background.is_none() {
        return Err(Error::failed(format!("the record is of {}, and not of {}", chain_name(chain_id), network.name)));
    }
    Ok(is_right)
}

async fn compare(
    context: &Context,
    network: &Network,
    matches: &MatchContract,
    record: &StakedRecord,
    replay: &Replay,
) -> Result<OnChain> {
    let contract = SeriesContract::for_match_contract(matches);
    if contract.address != record.contract {
        return Err(Error::failed("the record is of another contract than the selected one")
            .with_hint("name that one with --contract"));
    }
    let id = record.series.parse().map_err(Error::failed)?;
    let head = network.chain.head().await?;
    let state = contract.state(id, head.number).await?.found;
    if state.status == SeriesStatus::Unknown {
        return Err(differs(&format!("the contract has no series {id}")));
    }
    let history = events_of(context, network, matches, GameId::Series(id), head).await;
    let events = history.ledger.games.get(&GameId::Series(id));
    let keys = series_keys(&network.chain, &state, events).await;
    if keys
        .into_iter()
        .zip([record.host_key, record.guest_key])
        .any(|(staked, own)| staked.is_some_and(|key| key != own))
    {
        return Err(differs("other keys were staked with"));
    }
    if events.is_some_and(|events| events.wins != record.wins) {
        return Err(differs("the series had another length"));
    }

    let names = events.map_or(["the host", "the guest"].map(String::from), |events| {
        events.players.map(|player| network.describe(player))
    });
    let keys_checked = events.is_some() && !keys.contains(&None);
    let mut words = if keys_checked {
        format!("The chain shows that these keys were staked with, by {} as host and {} as guest.", names[0], names[1])
    } else {
        "The endpoint no longer has the stakes, so the keys and the length were not checked.".into()
    };
    words += &format!("\nOn the chain: {}.", status_in_words(state.status, ["the host", "the guest"]));
    let by_record = replay.winner.filter(|_| keys_checked).or(replay.conceder.map(Role::other));
    if by_record.zip(state.status.winner()).is_some_and(|(by_record, by_chain)| by_record != by_chain) {
        words += " That is not the winner of these throws, who went silent or resigned afterwards.";
    }
    Ok(OnChain { status: state.status.name(), keys_checked, words })
}

fn differs(how: &str) -> Error {
    Error::failed(format!("the record does not match the chain: {how}"))
        .with_hint("check the network; if that is right, the record is false")
}

fn report(context: &Context, record: &StakedRecord, replay: &Replay, chain: Option<OnChain>) {
    let Replay { moves, throws, score: [host, guest], conceder, without_nonce, .. } = replay;
    let id = &record.series;
    let mut lines = vec![format!(
        "The record of series {id} on {} holds. The host's moves come first.",
        chain_name(record.chain_id)
    )];
    lines.extend(
        throws.iter().zip(1..).map(|(throw, number)| format!("Throw {number}: {}.", throw_in_words(moves, *throw))),
    );
    lines.push(if chain.as_ref().is_some_and(|chain| chain.keys_checked) {
        format!("Host {host}, guest {guest}, in a series of first to {}.", record.wins)
    } else {
        format!("Host {host}, guest {guest}, after these throws. The signatures do not prove the series' length.")
    });
    lines.extend(conceder.map(|role| format!("The {} conceded.", role.own_first(["host", "guest"])[0])));
    if *without_nonce > 0 {
        let turns = count(*without_nonce as u64, "turn");
        lines.push(format!("{turns} came from the chain with no nonce. Only the contract has checked those."));
    }
    lines.push(format!(
        "  Contract:    {}\n  Host's key:  {}\n  Guest's key: {}",
        record.contract, record.host_key, record.guest_key
    ));
    lines.push(match &chain {
        Some(chain) => chain.words.clone(),
        None => "To check who staked with these keys, and how the series ended, add --network or --rpc-url.".into(),
    });
    let throws = NamedMoves::of_throws(moves, throws);
    let keys = [record.host_key, record.guest_key].map(AsString);
    context.answer(
        VerifiedSeries { valid: true, series: id, keys, score: [*host, *guest], throws, chain },
        lines.join("\n"),
    );
}
