//! Keeping the journal's series in step with the chain. Nothing here sends, or needs a wallet's key.

use super::locate::locate_once;
use super::state::State;
use super::{Ending, Entry, SeriesContract, SeriesPlayer};
use crate::Result;
use crate::engine::account_id;
use crate::stakes::StakeState;
use crate::store::journal::{Attempt, Journal, Scope};

/// A series to carry on, with its signed transactions.
pub struct Unfinished {
    pub entry: Entry,
    pub attempts: Vec<Attempt>,
}

fn with_attempts(journal: &Journal, account_id: &str, entry: Entry) -> Result<Unfinished> {
    Ok(Unfinished { attempts: journal.live_attempts_for(account_id, &entry.game_ref(), &entry.stake_call())?, entry })
}

/// It asks nothing of the node.
pub async fn unfinished(contract: &SeriesContract, journal: &Journal, scope: Scope) -> Result<Vec<Unfinished>> {
    let account_id = account_id(&contract.chain, scope.player);
    let load = move |journal: &Journal| {
        let entries = journal.unfinished_series()?.into_iter().filter(|entry| entry.scope == scope);
        entries.map(|entry| with_attempts(journal, &account_id, entry)).collect()
    };
    journal.off_thread(load).await
}

/// The series that the journal had closed and the contract has live, as after a deep reorg.
pub async fn reopened(contract: &SeriesContract, journal: &Journal, scope: Scope) -> Result<Vec<Unfinished>> {
    let (contract, account_id) = (contract.in_background(), account_id(&contract.chain, scope.player));
    let block = match journal.off_thread(move |journal| journal.latest_series(scope, 1)).await?.is_empty() {
        true => return Ok(Vec::new()),
        false => contract.chain.head().await?.number,
    };
    if !contract.chain.has_code(contract.address, block).await? {
        return Ok(Vec::new());
    }
    let mut live = contract.live(block).await?.found;
    live.retain(|state| state.players.contains(&scope.player));
    let reopen = move |journal: &Journal| {
        let mut reopened = Vec::new();
        for state in &live {
            let is_closed = |entry: &Entry| entry.ending.is_some() && entry.is_live_in(state);
            for entry in journal.series_with_id(scope, state.id)?.into_iter().filter(is_closed) {
                reopened.push(with_attempts(journal, &account_id, entry)?);
            }
        }
        Ok(reopened)
    };
    journal.off_thread(reopen).await
}

/// Looks at an unfinished series once, and closes it if its ending has its confirmations. Gives how it stands.
pub async fn catch_up(
    contract: &SeriesContract,
    journal: &Journal,
    entry: &mut Entry,
    confirmations: u64,
) -> Result<State> {
    let account_id = account_id(&contract.chain, entry.scope.player);
    let known = entry.clone();
    let mut attempts = journal.off_thread(move |journal| with_attempts(journal, &account_id, known)).await?.attempts;
    attempts.retain(|attempt| attempt.intent == entry.stake_call().intent());
    let (state, stake) = locate_once(contract, entry, attempts, confirmations).await?;
    let status = state.status;
    entry.ending = match stake {
        Some(StakeState::Ended) => {
            Some(Ending::Settled { status, payout: status.payout(entry.role, entry.stake, &contract.terms) })
        }
        Some(StakeState::Missed) => Some(Ending::Void),
        _ => return Ok(state),
    };
    let entry = entry.clone();
    // What was learnt can be learnt again.
    let _ = journal.off_thread(move |journal| journal.write(|database| entry.update(database))).await;
    Ok(state)
}

/// Closes the series that ended while nobody watched, which frees their gas reserve.
pub async fn release_ended(player: &SeriesPlayer) -> Result<()> {
    for Unfinished { mut entry, .. } in player.unfinished().await? {
        catch_up(&player.contract, &player.player.account.journal, &mut entry, player.player.confirmations).await?;
    }
    Ok(())
}
