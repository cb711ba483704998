//! Keeping the journal's games in step with the chain. Nothing here sends a transaction.

use alloy::primitives::Address;
use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;

use super::{Game, GameEntry, GameState, Staker, View};
use crate::chain::engine::account_id;
use crate::store::journal::{Attempt, GameRef, Journal, Scope};
use crate::{Error, Result};

/// A game to resume, with the transactions that were signed for it.
pub struct Unfinished<G: Game> {
    pub entry: G::Entry,
    pub attempts: Vec<Attempt>,
}

/// What the contract's own list of live games adds to the journal. The chain, not the journal, says what is at stake.
pub struct Survey<G: Game> {
    /// The player's games that the journal had closed. A deep reorg can undo an ending.
    pub reopened: Vec<Unfinished<G>>,
    /// The player's games that this journal lacks, because another machine staked them or the journal was lost.
    pub unknown: Vec<G::State>,
    /// Everyone's live games.
    pub live: Vec<G::State>,
}

/// What came of resuming all of an account's games of one kind.
pub struct Resumed<T> {
    pub outcomes: Vec<T>,
    /// Why the contract could not be searched for games that the journal has closed or lacks.
    pub survey_error: Option<Error>,
}

impl<G: Game> Staker<G> {
    /// Finishes the `unfinished` games all at once. Meanwhile it surveys the contract, unless `stop` is cancelled, and then
    /// finishes any games that a reorg has reopened. `on_survey` sees those first.
    pub async fn resume_all<T, F: Future<Output = T>>(
        &self,
        unfinished: Vec<Unfinished<G>>,
        stop: &CancellationToken,
        on_survey: impl FnOnce(&mut Survey<G>),
        finish: impl Fn(Unfinished<G>) -> F,
    ) -> Resumed<T> {
        let known: Vec<GameRef> = unfinished.iter().map(|game| game.entry.game_ref()).collect();
        let finish_reopened = async {
            let Some(survey) = stop.run_until_cancelled(self.survey(&known)).await else { return Ok(Vec::new()) };
            let mut survey = survey?;
            on_survey(&mut survey);
            Ok(join_all(survey.reopened.into_iter().map(&finish)).await)
        };
        let (mut outcomes, reopened) =
            tokio::join!(biased; join_all(unfinished.into_iter().map(&finish)), finish_reopened);
        let survey_error = reopened.map(|reopened| outcomes.extend(reopened)).err();
        Resumed { outcomes, survey_error }
    }

    /// The journal's unfinished games on this contract, except those that this process is already running.
    pub async fn unfinished(&self) -> Result<Vec<Unfinished<G>>> {
        let mut games = unfinished(&self.contract, &self.account.journal, self.account.address()).await?;
        games.retain(|game| !self.account.drives(&game.entry.game_ref()));
        Ok(games)
    }

    /// Like [`survey`], but a long scan must not delay a reveal, so the `known` games first send whatever is due.
    pub async fn survey(&self, known: &[GameRef]) -> Result<Survey<G>> {
        if !known.is_empty() {
            while self.account.after_a_round().await.is_err() && !self.account.risks_of_leaving().is_empty() {}
        }
        survey(&self.contract, &self.account.journal, self.account.address(), known).await
    }
}

/// The journal's unfinished games of this player on this contract. It makes no request.
pub async fn unfinished<G: Game>(contract: &G, journal: &Journal, player: Address) -> Result<Vec<Unfinished<G>>> {
    let scope = contract.scope(player);
    let account_id = account_id(&contract.chain, player);
    let load = move |journal: &Journal| {
        let entries = G::Entry::unfinished(journal)?.into_iter().filter(|entry| entry.summary().scope == scope);
        entries.map(|entry| with_attempts(journal, &account_id, entry)).collect()
    };
    journal.off_thread(load).await
}

fn with_attempts<G: Game>(journal: &Journal, account_id: &str, entry: G::Entry) -> Result<Unfinished<G>> {
    Ok(Unfinished { attempts: journal.live_attempts_for(account_id, &entry.game_ref(), &entry.stake_call())?, entry })
}

/// Every signing of an entry's stake, by any process.
pub async fn stake_attempts<G: Game>(contract: &G, journal: &Journal, entry: &G::Entry) -> Result<Vec<Attempt>> {
    let account_id = account_id(&contract.chain, entry.summary().scope.player);
    let game = entry.game_ref();
    let mut attempts = journal.off_thread(move |journal| journal.attempts_for(&account_id, &game)).await?;
    let stake = entry.stake_call().intent();
    attempts.retain(|attempt| attempt.intent == stake);
    Ok(attempts)
}

/// The journal's entry for a live game, even if the journal has closed it.
pub async fn entry_of<G: Game>(journal: &Journal, scope: Scope, state: &G::State) -> Result<Option<G::Entry>> {
    let state = state.clone();
    let find = move |journal: &Journal| {
        Ok(G::Entry::candidates(journal, scope, &state)?.into_iter().find(|entry| entry.is_live_in(&state)))
    };
    journal.off_thread(find).await
}

/// Scans the contract, which can take many requests. The `known` games are running, and are left alone.
pub async fn survey<G: Game>(contract: &G, journal: &Journal, player: Address, known: &[GameRef]) -> Result<Survey<G>> {
    let contract = contract.in_background();
    let live = contract.live_games().await?;
    let mut reopened = Vec::new();
    let mut unknown = Vec::new();
    for state in &live {
        if !state.has_stake_of(player) {
            continue;
        }
        match entry_of::<G>(journal, contract.scope(player), state).await? {
            None => unknown.push(state.clone()),
            Some(entry) if entry.summary().is_closed && !known.contains(&entry.game_ref()) => {
                reopened.extend(reopen(&contract, journal, entry, state.id()).await?);
            }
            Some(_) => {}
        }
    }
    Ok(Survey { reopened, unknown, live })
}

/// Gives `None` if the game is forfeited, or has only just ended while the scan ran.
pub(super) async fn reopen<G: Game>(
    contract: &G,
    journal: &Journal,
    mut entry: G::Entry,
    id: u64,
) -> Result<Option<Unfinished<G>>> {
    let View { found: state, block, .. } = contract.view(id, contract.chain.head().await?.number).await?;
    if !entry.is_live_in(&state) || state.is_forfeited_by(entry.summary().scope.player, block) {
        return Ok(None);
    }
    entry.mark_live(&state);
    save_if_possible(journal, entry.clone()).await;
    let account_id = account_id(&contract.chain, entry.summary().scope.player);
    journal.off_thread(move |journal| with_attempts(journal, &account_id, entry)).await.map(Some)
}

/// Looks once at a game that nobody here is running, and closes its entry if its ending is confirmed. Gives the game's
/// state, if its stake was found.
pub async fn catch_up<G: Game>(
    contract: &G,
    journal: &Journal,
    entry: &mut G::Entry,
    confirmations: u64,
) -> Result<Option<G::State>> {
    let before = entry.clone();
    let state = contract.catch_up(journal, entry, confirmations).await?;
    if *entry != before {
        save_if_possible(journal, entry.clone()).await;
    }
    complete_payout(contract, journal, entry).await;
    Ok(state)
}

/// Reads from the chain what an ending paid, if the entry lacks that.
pub async fn complete_payout<G: Game>(contract: &G, journal: &Journal, entry: &mut G::Entry) {
    if entry.summary().settlement.is_some_and(|settlement| settlement.payout.is_none()) {
        contract.read_payout(journal, entry).await;
        save_if_possible(journal, entry.clone()).await;
    }
}

/// A failed write is ignored, because the same facts can be read from the chain again.
async fn save_if_possible(journal: &Journal, entry: impl GameEntry) {
    let _ = journal.off_thread(move |journal| journal.write(|database| entry.update(database))).await;
}
