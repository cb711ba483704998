//! Where a series' stake is, and whether that is deep enough in the chain to act on.

use alloy::primitives::Address;
use tokio::time::Instant;

use super::bindings::ISeries;
use super::state::{State, Status};
use super::turn::{Role, Turn};
use super::{Entry, SeriesPlayer};
use crate::engine::{BackgroundJob, Confirmations, Halt, Round, receipts};
use crate::eth::Chain;
use crate::stakes::StakeState;
use crate::stakes::View;
use crate::util::waits::Wait;

/// What must be confirmed before the player acts on it.
#[derive(PartialEq)]
enum Milestone {
    /// With the opponent's key.
    Joined(Address),
    OpeningPosted(Turn),
    Missed,
    Ended(Status),
}

pub struct Located {
    pub view: View<State>,
    pub place: StakeState,
    pub confirmed: bool,
}

pub struct Locator {
    chain: Chain,
    needed: u64,
    confirmations: Confirmations<Milestone>,
    /// When the stake's nonce was first seen spent, with the stake not in the contract.
    spent_since: Option<(u64, Instant)>,
    /// Gives whether the stake's transaction succeeded, if the node will say.
    inquiry: Option<BackgroundJob<Option<bool>>>,
    succeeded: Option<Option<bool>>,
}

impl Locator {
    pub fn new(player: &SeriesPlayer) -> Self {
        let chain = player.contract.chain.clone();
        let needed = player.player.confirmations;
        let confirmations = Confirmations::new(chain.clone(), needed, player.window());
        Self { chain, needed, confirmations, spent_since: None, inquiry: None, succeeded: None }
    }

    /// The stake did not get in for certain, and so can be made afresh.
    pub fn is_sure_of_miss(&self) -> bool {
        self.succeeded != Some(None)
    }

    /// `is_opening` holds until the journal has the guest's first move.
    pub fn locate(&mut self, round: &mut Round, entry: &Entry, is_opening: bool) -> Result<Located, Halt> {
        if entry.origin != self.chain.origin() {
            let view = View { found: State::default(), block: 0, next_block: 0 };
            return Ok(Located { view, place: StakeState::Missed, confirmed: true });
        }
        let call = ISeries::getSeriesCall { id: entry.id };
        let answer = round.view(entry.contract, &call)?;
        let view = View::new(answer.info.state(entry.id), answer.blockNumber, round.head.number);
        let state = &view.found;
        let is_ours = entry.is_live_in(&view.found);
        let has_ended_after_join = entry.opponent_key.is_some() && state.status.is_final();
        let delivery = round.delivery(&entry.stake_call());
        let is_spent = match delivery.nonce().filter(|_| !is_ours && !has_ended_after_join) {
            Some(nonce) => round.mined_count()? > nonce,
            None => false,
        };

        let latest = milestone(entry, is_opening, state, view.block);
        let is_missed = latest == Some(Milestone::Missed);
        self.confirmations.note(round.head, latest);
        let confirmed = self.confirmations.check(round, entry.contract, &call, |answer| {
            milestone(entry, is_opening, &answer.info.state(entry.id), answer.blockNumber.saturating_to())
        })?;
        self.spent_since = self.spent_since.or(Some((round.head.number, Instant::now()))).filter(|_| is_spent);
        let is_long_spent = self.spent_since.is_some_and(|(block, time)| {
            round.head.number + 2 >= block + 2 * self.needed && time.elapsed() >= Wait::ReadsToAgree.duration()
        });

        let (place, confirmed) = match state.status {
            Status::Offered if is_ours => (StakeState::Offered, false),
            Status::Playing if is_ours => (StakeState::Playing, confirmed),
            _ if has_ended_after_join => (StakeState::Ended, confirmed),
            // An ending keeps no names, so only the stake's receipt can say whose it was.
            status if status.is_final() && (is_spent || entry.was_seen) => {
                self.succeeded = self.succeeded.or(BackgroundJob::collect(&mut self.inquiry));
                if confirmed && self.succeeded.is_none() && self.inquiry.is_none() {
                    let chain = self.chain.clone();
                    let found =
                        async move { receipts::find(&chain, &delivery.attempts, Wait::Receipt.duration()).await };
                    self.inquiry = Some(round.spawn(async { found.await.map(|receipt| receipt.succeeded()) }));
                }
                let was_ours = self.succeeded.flatten().unwrap_or(entry.was_seen);
                (if was_ours { StakeState::Ended } else { StakeState::Missed }, confirmed && self.succeeded.is_some())
            }
            status if status.is_final() || is_missed => (StakeState::Missed, confirmed || delivery.attempts.is_empty()),
            _ if is_spent => (StakeState::Missed, is_long_spent),
            _ if delivery.attempts.is_empty() => (StakeState::Unsigned, false),
            _ => (StakeState::Pending, false),
        };
        Ok(Located { view, place, confirmed })
    }
}

fn milestone(entry: &Entry, is_opening: bool, state: &State, block: u64) -> Option<Milestone> {
    let [_, opponent_key] = entry.role.own_first(state.keys);
    if state.status.is_final() {
        Some(Milestone::Ended(state.status))
    } else if !entry.is_live_in(state) {
        let is_joinable =
            entry.role == Role::Guest && (state.status, state.keys[0]) == (Status::Offered, entry.host_key);
        (block > entry.mine_by || state.status.is_live() && !is_joinable).then_some(Milestone::Missed)
    } else if state.status == Status::Playing && entry.opponent_key != Some(opponent_key) {
        Some(Milestone::Joined(opponent_key))
    } else {
        state.posted.clone().filter(|_| is_opening).map(Milestone::OpeningPosted)
    }
}
