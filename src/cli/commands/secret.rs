//! `secret`. A secret is needed most when the node is down, so this command falls back on the journal alone.

use alloy::primitives::{B256, U256};
use serde::Serialize;
use tokio::time::timeout;

use crate::chain::single::{MatchContract, MatchEntry};
use crate::cli::context::Context;
use crate::cli::context::selection::NetworkFilter;
use crate::cli::ui::json::AsString;
use crate::rules::amount::ether;
use crate::rules::moves::Moves;
use crate::rules::networks::chain_name;
use crate::rules::text::printable;
use crate::system::waits::Wait;
use crate::{Error, ErrorKind, Result};

#[derive(clap::Args)]
pub struct Args {
    /// Left out, it prints those of every unfinished match here
    index: Option<u64>,
}

/// The move and the salt that open a commitment.
#[derive(Serialize)]
struct Opening<'a> {
    /// The move's name, or its menu number if the contract's moves could not be read.
    r#move: Option<String>,
    #[serde(rename = "nonce")]
    salt: &'a str,
}

#[derive(Serialize)]
struct SecretList<'a> {
    matches: Vec<ListedSecret<'a>>,
}

#[derive(Serialize)]
struct ListedSecret<'a> {
    index: Option<u64>,
    commitment: B256,
    stake: AsString<U256>,
    #[serde(flatten)]
    opening: Opening<'a>,
}

pub async fn run(context: &mut Context, Args { index }: Args) -> Result<()> {
    let mut chain_id = None;
    // Both players call a match by the host's index, but the guest's secret is saved under the next one.
    let guest_index = |index: u64| {
        let journal = context.home.journal().ok()?;
        let filter = context.network_filter().ok()?;
        let has = |index| {
            filter
                .contracts
                .iter()
                .any(|contract| journal.matches_at(*contract, index).is_ok_and(|found| !found.is_empty()))
        };
        (index.is_multiple_of(2) && !has(index) && has(index + 1)).then_some(index + 1)
    };
    let index = index.and_then(guest_index).or(index);
    let asked = timeout(Wait::NodeForSecret.duration(), with_node(context, index, &mut chain_id)).await;
    let (entries, contract) = match asked.unwrap_or_else(|_| Err(Error::failed("the node is too slow"))) {
        Ok((entries, contract)) => (entries, Some(contract)),
        Err(error) if matches!(error.kind(), ErrorKind::Usage | ErrorKind::Journal) => return Err(error),
        Err(error) => {
            // If the settings name no contract either, every contract with a stake in the journal is searched.
            let mut filter =
                context.network_filter().unwrap_or(NetworkFilter { chain_id: None, contracts: Vec::new() });
            if filter.contracts.is_empty() {
                filter.contracts = context.home.journal()?.stakes()?.iter().map(|stake| stake.scope.contract).collect();
            }
            context.ui.warn(error.and("this is from the journal alone, which has the move's number only"));
            (from_journal(context, NetworkFilter { chain_id: filter.chain_id.or(chain_id), ..filter }, index)?, None)
        }
    };
    let moves = contract.as_ref().map(|contract| &*contract.moves);
    match (index, entries.as_slice()) {
        (Some(index), []) => {
            return Err(Error::failed(format!("the journal has no secret for index {index}"))
                .with_hint("`rps secret` alone lists those of your unfinished matches"));
        }
        (Some(_), [entry]) if contract.is_some() || entry.index == index => {
            if contract.is_none() {
                context.ui.news(format!(
                    "It is for the contract {} on {}.",
                    entry.scope.contract,
                    chain_name(entry.scope.chain_id)
                ));
            }
            let opening = Opening::of(entry, moves);
            context.answer(&opening, opening.in_words());
        }
        _ => list(context, &entries, moves),
    }
    Ok(())
}

async fn with_node(
    context: &mut Context,
    index: Option<u64>,
    chain_id: &mut Option<u64>,
) -> Result<(Vec<MatchEntry>, MatchContract)> {
    *chain_id = Some(context.network().await?.chain.id());
    let (network, contract) = context.contract().await?;
    let journal = context.journal(&network)?;
    let chain = &contract.chain;
    let mut entries = match index {
        None => journal.unfinished_matches()?,
        Some(index) => match contract.seat(index, chain.head().await?.number).await?.found {
            seat if seat.is_settled() => {
                let at_index = journal.matches_at(contract.address, index)?.into_iter();
                at_index
                    .filter(|entry| (entry.scope.chain_id, entry.origin) == (chain.id(), chain.origin()))
                    .take(1)
                    .collect()
            }
            // A live match still has its commitment on the chain, which identifies the journal's row exactly.
            seat => journal.match_with(seat.own.commitment)?.into_iter().collect(),
        },
    };
    entries.retain(|entry| (entry.scope.chain_id, entry.scope.contract) == (chain.id(), contract.address));
    Ok((entries, contract))
}

/// The match that was last seen at `index`, or else the unfinished ones that could be there.
fn from_journal(context: &mut Context, filter: NetworkFilter, index: Option<u64>) -> Result<Vec<MatchEntry>> {
    let journal = context.home.journal()?;
    let mut entries = journal.unfinished_matches()?;
    entries.retain(|entry| index.is_none() || entry.index.is_none());
    for (contract, index) in filter.contracts.iter().filter_map(|contract| Some((*contract, index?))) {
        entries.extend(journal.matches_at(contract, index)?);
    }
    entries.retain(|entry| filter.admits(entry.scope));
    let place = |entry: &MatchEntry| (entry.scope.chain_id, entry.scope.contract);
    if let Some(other) = entries.iter().find(|entry| place(entry) != place(&entries[0])) {
        let places =
            [&entries[0], other].map(|entry| format!("{} on chain {}", entry.scope.contract, entry.scope.chain_id));
        return Err(Error::failed(format!("without the node, that could mean {} or {}", places[0], places[1])).with_hint(
            "name a network with --network, and its contract; `rps network add NAME --chain-id ID --rpc-url URL` needs no node",
        ));
    }
    let seen_there = entries.iter().position(|entry| index.is_some() && entry.index == index);
    Ok(seen_there.map(|newest| vec![entries.swap_remove(newest)]).unwrap_or(entries))
}

impl<'a> Opening<'a> {
    fn of(MatchEntry { secret, .. }: &'a MatchEntry, moves: Option<&Moves>) -> Self {
        let name = match moves {
            Some(moves) => moves.raw_name(secret.choice).map(String::from),
            None => Some((u16::from(secret.choice) + 1).to_string()),
        };
        Self { r#move: name, salt: &secret.salt }
    }

    fn in_words(&self) -> String {
        format!("move:  {}\nnonce: {}", printable(self.r#move.as_deref().unwrap_or_default()), printable(self.salt))
    }
}

fn list(context: &Context, entries: &[MatchEntry], moves: Option<&Moves>) {
    let mut matches = Vec::new();
    let mut texts = Vec::new();
    for entry in entries {
        let opening = Opening::of(entry, moves);
        let commitment = entry.secret.commitment();
        let index = entry.index.map_or("Index not known".into(), |index| format!("Index {index}"));
        let stake = ether(entry.stake);
        let chain = chain_name(entry.scope.chain_id);
        texts.push(format!("{index}: {stake} on {chain}, with the commitment\n  {commitment}\n{}", opening.in_words()));
        matches.push(ListedSecret { index: entry.index, commitment, stake: AsString(entry.stake), opening });
    }
    let text = if texts.is_empty() { "No unfinished matches here.".into() } else { texts.join("\n\n") };
    context.answer(SecretList { matches }, text);
}
