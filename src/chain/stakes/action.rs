//! Cancel, claim and resign: one transaction for a game that is named by its id. None of them needs the journal.

use std::time::Duration;

use alloy::primitives::{Address, B256};
use tokio_util::sync::CancellationToken;

use super::{Game, GameEntry, GameState, Staker, View, reconcile};
use crate::chain::engine::{Halt, Next, Priority, Round, Task, TxRequest, receipts};
use crate::chain::node::Timing;
use crate::chain::notice::{Coping, Notice};
use crate::rules::call::Call;
use crate::rules::error::Remedy;
use crate::store::journal::{Attempt, GameRef};
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// Take back an offer.
    Cancel,
    /// End a game whose deadline has passed.
    Claim,
    Resign,
}

impl<G: Game> Staker<G> {
    /// Gives the game's state once the chain is as asked, whoever's transaction made it so. If the transaction was
    /// this call's own, gives its hash too.
    pub async fn act(&self, view: View<G::State>, action: Action) -> Result<(View<G::State>, Option<B256>)> {
        let caller = self.account.address();
        if self.contract.call_for(action, &view, caller)?.is_none() {
            return Ok((view, None));
        }
        let entry = self.own_entry_if_readable(&view.found).await;
        if let Some(entry) = entry.clone() {
            let contract = self.contract.clone();
            let state = view.found.clone();
            self.account
                .journal
                .off_thread(move |journal| contract.check_is_wise(action, &state, &entry, journal))
                .await?;
        }
        let task = ActionTask {
            time_left: time_left(&self.contract, &view, self.timing),
            contract: self.contract.clone(),
            caller,
            action,
            asked_of: view.found,
            game: entry.as_ref().map(GameEntry::game_ref),
            last_call: None,
        };
        let (view, attempts) = self.account.run(task, Vec::new(), &CancellationToken::new(), |()| {}).await?;
        Ok((view, self.after_one_step(&attempts, entry).await))
    }

    /// Whether this machine's journal has the game and its turns, and so can tell how the game stands.
    pub async fn knows_turns_of(&self, state: &G::State) -> bool {
        let journal = &self.account.journal;
        let Ok(Some(entry)) = reconcile::entry_of::<G>(journal, self.scope(), state).await else { return false };
        G::load_turns(journal, &entry).await.is_ok()
    }

    async fn own_entry_if_readable(&self, state: &G::State) -> Option<G::Entry> {
        let found = reconcile::entry_of::<G>(&self.account.journal, self.scope(), state).await;
        let found =
            found.inspect_err(|error| self.account.chain.notify(Notice::Survived(error.clone(), Coping::DoingWithout)));
        let mut entry = found.ok()?.filter(|entry| entry.summary().scope == self.scope())?;
        entry.mark_live(state);
        Some(entry)
    }

    /// Brings the journal up to date after a single step, and gives the hash of whichever attempt was mined.
    pub async fn after_one_step(&self, attempts: &[Attempt], entry: Option<G::Entry>) -> Option<B256> {
        let receipt = receipts::find(&self.account.chain, attempts, Duration::from_millis(200)).await;
        if let Some(mut entry) = entry {
            // The step has succeeded even if this fails, and the next command that needs the entry catches up again.
            let _ = reconcile::catch_up(&self.contract, &self.account.journal, &mut entry, self.confirmations).await;
        }
        receipt.map(|receipt| receipt.transaction_hash)
    }
}

/// If no deadline runs, the opponent could start one at once.
fn time_left<G: Game>(contract: &G, view: &View<G::State>, timing: Timing) -> Duration {
    timing.time_of(view.found.deadline().map_or(contract.window(), |deadline| deadline.saturating_sub(view.block)))
}

struct ActionTask<G: Game> {
    contract: G,
    caller: Address,
    action: Action,
    /// The game as it was when the action was asked for.
    asked_of: G::State,
    /// The player's own entry, whose gas total includes this transaction.
    game: Option<GameRef>,
    last_call: Option<Call>,
    time_left: Duration,
}

impl<G: Game> Task for ActionTask<G> {
    type News = ();
    /// The state at the end, and the signings of the last call.
    type Output = (View<G::State>, Vec<Attempt>);

    fn advance(&mut self, round: &mut Round, _: &mut dyn FnMut(())) -> Result<Next<Self::Output>, Halt> {
        let id = self.asked_of.id();
        let view = self.contract.view_in(round, id)?;
        if view.found.replaces(&self.asked_of) {
            let cause = format!("a reorg has given the number {id} to another {}", G::KIND.name());
            return Err(Halt::Failed(Error::failed(cause).with_remedy(Remedy::Resume)));
        }
        let Some(call) = self.contract.call_for(self.action, &view, self.caller).map_err(Halt::Failed)? else {
            let attempts = self.last_call.as_ref().map(|call| round.delivery(call).attempts);
            return Ok(Next::Done((view, attempts.unwrap_or_default())));
        };
        if let Some(obstacle) = round.delivery(&call).obstacle() {
            return Err(Halt::Failed(obstacle.clone()));
        }
        round.hurried = true;
        self.last_call = Some(call.clone());
        self.time_left = time_left(&self.contract, &view, round.timing);
        let priority = if self.action == Action::Claim { Priority::Claim } else { Priority::Urgent };
        Ok(Next::Send(TxRequest::new(call, priority, self.game.clone()).within(self.time_left)))
    }

    fn time_left(&self) -> Option<Duration> {
        (self.action != Action::Claim).then_some(self.time_left)
    }

    /// A claim can be made at any later time.
    fn patience(&self) -> Duration {
        if self.action == Action::Claim { Duration::ZERO } else { self.time_left * 2 }
    }
}
