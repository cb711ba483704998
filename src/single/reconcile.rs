//! Keeping the journal's matches in step with the chain. Nothing here sends, or needs a key.

use alloy::primitives::Address;

use super::locate::{Search, SearchResult};
use super::seat::Seat;
use super::{Ending, Entry, MatchContract};
use crate::Result;
use crate::engine::{Account, account_id};
use crate::store::journal::{Attempt, Journal};

/// A match to carry on, with its signed transactions.
pub struct Unfinished {
    pub entry: Entry,
    pub attempts: Vec<Attempt>,
}

/// What the contract's list of live matches adds to the journal.
#[derive(Default)]
pub struct Survey {
    /// The journal had closed them, but a deep reorg can undo an ending.
    pub reopened: Vec<Unfinished>,
    /// The player's seats whose secret this journal lacks.
    pub secretless: Vec<Seat>,
    pub offers: Vec<Seat>,
}

/// It asks nothing of the node.
pub async fn unfinished(contract: &MatchContract, journal: &Journal, player: Address) -> Result<Vec<Unfinished>> {
    let scope = contract.scope(player);
    let account_id = account_id(&contract.chain, player);
    let load = move |journal: &Journal| {
        let entries = journal.unfinished_matches()?.into_iter().filter(|entry| entry.scope == scope);
        entries.map(|entry| with_attempts(journal, &account_id, entry)).collect()
    };
    journal.off_thread(load).await
}

fn with_attempts(journal: &Journal, account_id: &str, entry: Entry) -> Result<Unfinished> {
    Ok(Unfinished { attempts: journal.live_attempts_for(account_id, &entry.game_ref(), &entry.stake_call())?, entry })
}

pub async fn stake_attempts(contract: &MatchContract, journal: &Journal, entry: &Entry) -> Result<Vec<Attempt>> {
    let account_id = account_id(&contract.chain, entry.scope.player);
    let game = entry.game_ref();
    let stake = entry.stake_call().intent();
    let attempts = journal.off_thread(move |journal| journal.attempts_for(&account_id, &game)).await?;
    Ok(attempts.into_iter().filter(|attempt| attempt.intent == stake).collect())
}

/// Scans the contract, which can take many requests. It leaves alone the entries with the `known` ids.
pub async fn survey(contract: &MatchContract, journal: &Journal, player: Address, known: &[i64]) -> Result<Survey> {
    let contract = contract.in_background();
    let mut survey = Survey::default();
    let live = contract.live_seats(contract.chain.head().await?).await?.found;
    for seat in live.iter().copied().filter(|seat| seat.own.player == player) {
        let entry = journal.off_thread(move |journal| journal.match_with(seat.own.commitment)).await?;
        let Some(entry) = entry.filter(|entry| entry.is_live_at(&seat)) else {
            survey.secretless.push(seat);
            continue;
        };
        let is_closed = entry.ending.is_some() && !known.contains(&entry.id);
        // It may have ended while the scan ran.
        if is_closed && entry.is_live_at(&contract.seat(seat.index, contract.chain.head().await?.number).await?.found) {
            let entry = Entry { ending: None, index: Some(seat.index), ..entry };
            let account_id = account_id(&contract.chain, player);
            let reopen = move |journal: &Journal| {
                // It is played from memory if this fails, and the next survey finds it again.
                let _ = journal.write(|database| entry.update(database));
                with_attempts(journal, &account_id, entry)
            };
            survey.reopened.push(journal.off_thread(reopen).await?);
        }
    }
    survey.offers = live.into_iter().filter(Seat::is_offer).collect();
    Ok(survey)
}

/// Looks at an unfinished match once, and closes it if its ending has its confirmations. Gives its seat.
pub async fn catch_up(
    contract: &MatchContract,
    journal: &Journal,
    entry: &mut Entry,
    confirmations: u64,
) -> Result<Option<Seat>> {
    let head = contract.chain.head().await?;
    let before = entry.clone();
    let mut seat = contract.seat(entry.index.unwrap_or(0), head.number).await?.found;
    if !entry.is_live_at(&seat) {
        let attempts = stake_attempts(contract, journal, entry).await?;
        let contract = contract.clone();
        let searched = entry.clone();
        let mut search = Search {
            contract,
            entry: searched,
            attempts,
            journal: journal.clone(),
            confirmations,
            was_seen_live: false,
            receipt: None,
        };
        match search.thoroughly(head).await? {
            SearchResult::Live(index) => seat = search.contract.seat(index, head.number).await?.found,
            SearchResult::Ended(ended) => {
                let deep = search.contract.seat(ended.index, head.number.saturating_sub(confirmations - 1)).await;
                entry.ending =
                    deep.is_ok_and(|deep| deep.found == ended).then(|| search.contract.ending(&ended, entry.stake));
                seat = ended;
            }
            SearchResult::Absent(_, true) => entry.ending = Some(Ending::Void),
            SearchResult::Absent(..) | SearchResult::NotMined => return Ok(None),
        }
    }
    let seat = Some(seat).filter(|_| entry.ending != Some(Ending::Void));
    if let Some(seat) = seat {
        entry.index = Some(seat.index);
        entry.opponent = seat.is_paired().then_some(seat.other.player).or(entry.opponent);
    }
    if *entry != before {
        let entry = entry.clone();
        // What was learnt can be learnt again.
        let _ = journal.off_thread(move |journal| journal.write(|database| entry.update(database))).await;
    }
    Ok(seat)
}

/// Closes the account's matches that ended while nobody watched, on any contract, which frees their gas reserve.
pub async fn release_ended(account: &Account) -> Result<()> {
    let chain = &account.chain;
    let journal = &account.journal;
    let idle: Vec<_> = account.at_risk().await?.into_iter().filter(|at_risk| !at_risk.driven).collect();
    for mut entry in journal.off_thread(Journal::unfinished_matches).await? {
        if idle.iter().any(|at_risk| at_risk.stake.game == entry.game_ref()) {
            let contract = MatchContract::open(chain.clone(), entry.scope.contract).await?;
            catch_up(&contract, journal, &mut entry, chain.timing().await?.confirmations).await?;
        }
    }
    Ok(())
}

/// Runs a check of the balance. If it fails, what may be to blame is put right, and it runs again.
pub async fn with_reserve_released<T, F: Future<Output = Result<T>>>(
    account: &Account,
    check: impl Fn() -> F,
) -> Result<T> {
    match check().await {
        Err(error) if !error.is_outage() => {
            // The second check says what is wrong, if anything still is.
            let _ = release_ended(account).await;
            check().await
        }
        outcome => outcome,
    }
}
