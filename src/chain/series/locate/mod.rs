//! Where a series' stake is, and whether that is certain enough to act on.

mod classify;

use alloy::primitives::{Address, B256};
use tokio::time::Instant;

pub use self::classify::is_shut_out;
use self::classify::{Certainty, Evidence, Nonce, StakeReceipt, classify};
use super::step::Confirmed;
use super::{SeriesContract, SeriesEntry};
use crate::Result;
use crate::chain::engine::receipts::Fate;
use crate::chain::engine::{BackgroundJob, Confirmations, Halt, Round, receipts};
use crate::chain::node::Chain;
use crate::chain::stakes::{GameEntry, GameState, StakeState, Staker, View};
use crate::rules::series::bindings::ISeries;
use crate::rules::series::state::{SeriesState, SeriesStatus};
use crate::rules::series::turn::Turn;
use crate::store::journal::Attempt;
use crate::system::waits::Wait;

/// A change in the contract that needs its confirmations before the player acts on it.
#[derive(PartialEq)]
enum Milestone {
    /// With the opponent's key.
    Joined(Address),
    /// A turn that was posted before the journal had the guest's first move.
    PostedEarly(Turn),
    Missed,
    /// The player has let their own clock run out, and nobody has claimed yet.
    Forfeited,
    Ended(SeriesStatus),
}

pub struct Located {
    pub view: View<SeriesState>,
    pub stake: StakeState,
    pub confirmed: Confirmed,
}

/// Follows one series from round to round.
pub struct Locator {
    chain: Chain,
    needed_confirmations: u64,
    join_confirmations: u64,
    confirmations: Confirmations<Milestone>,
    has_watched_play: bool,
    /// The block and the time at which the account's nonce first disagreed with the contract.
    disagreeing_since: Option<(u64, Instant)>,
    receipt: StakeReceipt,
    asking_for_receipt: Option<BackgroundJob<StakeReceipt>>,
    asking_if_reverted: Option<BackgroundJob<bool>>,
    /// The head at which that was last asked.
    asked_if_reverted_at: B256,
}

impl Locator {
    pub fn new(player: &Staker<SeriesContract>) -> Self {
        Self {
            chain: player.contract.chain.clone(),
            needed_confirmations: player.confirmations,
            join_confirmations: player.join_confirmations,
            confirmations: player.track_confirmations(),
            has_watched_play: false,
            disagreeing_since: None,
            receipt: StakeReceipt::NotAsked,
            asking_for_receipt: None,
            asking_if_reverted: None,
            asked_if_reverted_at: B256::ZERO,
        }
    }

    /// With no receipt, a stake that seems to have missed may have been played and paid out.
    pub fn is_sure_of_miss(&self) -> bool {
        self.receipt != StakeReceipt::Unavailable
    }

    pub fn has_reverted(&self) -> bool {
        self.receipt == StakeReceipt::Reverted
    }

    /// For when the stake is about to be signed afresh.
    pub fn forget_receipt(&mut self) {
        self.receipt = StakeReceipt::NotAsked;
    }

    /// `is_opening` holds until the journal has the guest's first move.
    pub fn locate(
        &mut self,
        round: &mut Round,
        entry: &SeriesEntry,
        is_opening: bool,
        now: Instant,
    ) -> Result<Located, Halt> {
        if entry.origin != self.chain.origin() {
            // The dev chain that had this series has been reset.
            let view = View { found: SeriesState::default(), block: 0, next_block: 0 };
            return Ok(Located { view, stake: StakeState::Missed, confirmed: Confirmed::Ending });
        }
        let call = ISeries::getSeriesCall { id: entry.id };
        let answer = round.view(entry.contract, &call)?;
        let view = View::new(answer.info.state(entry.id), answer.blockNumber, round.head.number);
        let attempts = round.delivery(&entry.stake_call()).attempts;
        let evidence = self.gather_evidence(round, entry, &view, &attempts)?;
        let (stake, proof) = classify(&evidence);
        if stake == StakeState::Missed && evidence.nonce == Nonce::Spent && !entry.was_seen {
            self.ask_if_reverted(round, &attempts);
        }

        let latest = milestone(entry, is_opening, &view.found, view.block);
        let once_deep = match latest {
            None => Confirmed::No,
            Some(Milestone::Joined(_)) => Confirmed::Join,
            Some(Milestone::PostedEarly(_)) => Confirmed::PostedTurn,
            Some(Milestone::Missed | Milestone::Forfeited | Milestone::Ended(_)) => Confirmed::Ending,
        };
        let is_join = once_deep == Confirmed::Join;
        self.confirmations.require(if is_join { self.join_confirmations } else { self.needed_confirmations });
        self.confirmations.note(round.head, latest);
        let is_deep = self.confirmations.check(round, entry.contract, &call, |answer| {
            milestone(entry, is_opening, &answer.info.state(entry.id), answer.blockNumber.saturating_to())
        })?;
        let has_lasted = self.time_disagreement(proof == Certainty::Time, round.head.number, now);
        if proof == Certainty::Receipt && is_deep && self.asking_for_receipt.is_none() {
            let asking = ask_for_receipt(self.chain.clone(), entry.scope.player, attempts, round.head.number);
            self.asking_for_receipt = Some(round.spawn(asking));
        }
        let confirmed = match proof {
            Certainty::Confirmations if is_deep => once_deep,
            Certainty::NotNeeded => Confirmed::Ending,
            Certainty::Time if has_lasted => Confirmed::Ending,
            _ => Confirmed::No,
        };
        if stake != StakeState::Ended {
            self.has_watched_play =
                stake == StakeState::Playing && (confirmed != Confirmed::No || entry.opponent_key.is_some());
        }
        Ok(Located { view, stake, confirmed })
    }

    fn gather_evidence(
        &mut self,
        round: &mut Round,
        entry: &SeriesEntry,
        view: &View<SeriesState>,
        attempts: &[Attempt],
    ) -> Result<Evidence, Halt> {
        if let Some(receipt) = BackgroundJob::collect(&mut self.asking_for_receipt) {
            self.receipt = receipt;
        }
        if BackgroundJob::collect(&mut self.asking_if_reverted) == Some(true) {
            self.receipt = StakeReceipt::Reverted;
        }
        let mut evidence = Evidence::from_contract(entry, view);
        // A reorg can make a transaction succeed that had reverted.
        if evidence.is_ours {
            self.forget_receipt();
        }
        evidence.has_watched_play = self.has_watched_play;
        evidence.receipt = self.receipt;
        // The nonce costs a request, so it is read only when the contract does not settle the matter.
        let is_plain = evidence.is_ours || evidence.has_ended && evidence.has_watched_play;
        if let Some(stake) = attempts.last().filter(|_| !is_plain) {
            evidence.nonce = Nonce::of(stake, round.mined_count()?);
        }
        Ok(evidence)
    }

    /// A receipt that shows a revert ends the wait at once. It is asked for once at each block.
    fn ask_if_reverted(&mut self, round: &Round, attempts: &[Attempt]) {
        if self.receipt != StakeReceipt::NotAsked || self.asked_if_reverted_at == round.head.hash {
            return;
        }
        self.asked_if_reverted_at = round.head.hash;
        let chain = self.chain.clone();
        let attempts = attempts.to_vec();
        self.asking_if_reverted = Some(round.spawn(async move {
            let receipt = receipts::find(&chain, &attempts, Wait::PromptReceipt.duration()).await;
            receipt.is_some_and(|receipt| !receipt.succeeded())
        }));
    }

    /// Whether the disagreement has outlasted both a lagging node and a reorg.
    fn time_disagreement(&mut self, disagrees: bool, block: u64, now: Instant) -> bool {
        if !disagrees {
            self.disagreeing_since = None;
            return false;
        }
        let (first_block, since) = *self.disagreeing_since.get_or_insert((block, now));
        block >= first_block + 2 * (self.needed_confirmations - 1) && now - since >= Wait::ReadsToAgree.duration()
    }
}

/// One look at a series that no driver follows. The stake's state is given only if a block with enough confirmations
/// agrees on it.
pub async fn locate_once(
    contract: &SeriesContract,
    entry: &SeriesEntry,
    attempts: Vec<Attempt>,
    confirmations: u64,
) -> Result<(SeriesState, Option<StakeState>)> {
    let chain = &contract.chain;
    if entry.origin != chain.origin() {
        return Ok((SeriesState::default(), Some(StakeState::Missed)));
    }
    let evidence_at = async |block: u64| -> Result<(SeriesState, Evidence)> {
        let view = contract.state(entry.id, block).await?;
        let mut evidence = Evidence::from_contract(entry, &view);
        if let Some(stake) = attempts.last().filter(|_| !evidence.is_ours) {
            evidence.nonce = Nonce::of(stake, chain.mined_count(entry.scope.player, block).await?);
        }
        Ok((view.found, evidence))
    };
    let head = chain.head().await?.number;
    let (state, mut evidence) = evidence_at(head).await?;
    // While the stake could still be in the contract, only a driver has the time to make sure that it is not.
    if !evidence.has_ended && !evidence.is_shut_out {
        return Ok((state, None));
    }
    let deep = evidence_at(head.saturating_sub(confirmations - 1)).await;
    if !deep.is_ok_and(|(deep_state, deep_evidence)| deep_state.status == state.status && deep_evidence == evidence) {
        return Ok((state, None));
    }
    if classify(&evidence).1 == Certainty::Receipt {
        evidence.receipt = ask_for_receipt(chain.clone(), entry.scope.player, attempts.clone(), head).await;
    }
    Ok((state, Some(classify(&evidence).0)))
}

async fn ask_for_receipt(chain: Chain, player: Address, attempts: Vec<Attempt>, head: u64) -> StakeReceipt {
    match receipts::fate_of(&chain, player, &attempts, &[], head).await {
        Fate::Mined { receipt: Some(receipt), .. } if receipt.succeeded() => StakeReceipt::Succeeded,
        Fate::Mined { receipt: Some(_), .. } => StakeReceipt::Reverted,
        Fate::Mined { receipt: None, .. } | Fate::Unknown => StakeReceipt::Unavailable,
        Fate::Displaced => StakeReceipt::Displaced,
    }
}

fn milestone(entry: &SeriesEntry, is_opening: bool, state: &SeriesState, block: u64) -> Option<Milestone> {
    let [_, opponent_key] = entry.role.own_first(state.keys);
    if state.status.is_final() {
        Some(Milestone::Ended(state.status))
    } else if !entry.is_live_in(state) {
        is_shut_out(entry, state, block).then_some(Milestone::Missed)
    } else if state.is_forfeited_by(entry.scope.player, block) {
        Some(Milestone::Forfeited)
    } else if state.status == SeriesStatus::Playing && entry.opponent_key != Some(opponent_key) {
        Some(Milestone::Joined(opponent_key))
    } else {
        state.posted.clone().filter(|_| is_opening).map(Milestone::PostedEarly)
    }
}
