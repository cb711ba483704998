//! How a series stands, for whoever watches it.

use alloy::primitives::U256;

use super::{Progress, SeriesDriver};
use crate::chain::engine::{Risk, Round};
use crate::chain::series::SeriesEntry;
use crate::chain::series::pairing::Rivals;
use crate::chain::series::step::{Clock, PeerLink, SeriesStep, SeriesWait, Situation};
use crate::chain::stakes::StakeState;
use crate::rules::moves::Ask;
use crate::rules::series::state::SeriesStatus;
use crate::rules::series::transcript::Transcript;
use crate::rules::series::turn::Role;
use crate::system::waits::Wait;

#[derive(Clone, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "each is a separate fact for whoever tells the player")]
pub struct SeriesDetail {
    pub step: SeriesStep,
    pub status: SeriesStatus,
    /// The player's own wins first. `None` unless the series is being played.
    pub score: Option<[u8; 2]>,
    pub ask: Option<Ask>,
    /// For an offer, the blocks until it lapses count as the opponent's.
    pub clock: Clock,
    pub connection: ConnectionState,
    /// Roughly what posting a turn costs, in wei.
    pub turn_cost: U256,
    pub has_moved: bool,
    /// Only a guest can know this, from the host's commitment.
    pub opponent_has_chosen: bool,
    /// No turn has come for long enough that the player may wonder why.
    pub has_waited_long: bool,
    /// If the clock runs out now, that is an absence and not a forfeit.
    pub is_opening_posted: bool,
    /// The stake's transaction has reverted.
    pub has_reverted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ConnectionState {
    Up,
    /// There is no connection, and one is still waited for.
    Down,
    /// Play goes through the chain.
    CutOff,
}

impl SeriesDriver {
    /// It also asks the player for a move, if one is wanted.
    pub(super) fn report(&self, situation: &Situation, entry: SeriesEntry, step: SeriesStep) -> Progress {
        let stake = situation.stake;
        let transcript = situation.transcript.filter(|_| stake == StakeState::Playing);
        let clock = match (transcript, situation.state.deadline) {
            (Some(transcript), _) => situation.clock(transcript),
            (None, Some(deadline)) if stake == StakeState::Offered => {
                Clock::Theirs(deadline.saturating_sub(situation.block))
            }
            (None, _) => Clock::Stopped,
        };
        let ask = transcript.filter(|transcript| transcript.wants_move() && situation.concession.is_none()).map(
            |transcript| Ask {
                throw: transcript.throws() + 1,
                last: transcript.last_throw(),
                score: Some(entry.role.own_first(transcript.score())),
                opponent: entry.opponent,
            },
        );
        let detail = SeriesDetail {
            step,
            status: situation.state.status,
            score: transcript.map(|transcript| transcript.role.own_first(transcript.score())),
            ask: self.input.ask(ask),
            clock,
            connection: connection_state(situation),
            turn_cost: situation.gas_cost,
            has_moved: transcript.is_some_and(Transcript::has_moved),
            opponent_has_chosen: transcript.is_some_and(|known| known.role == Role::Guest && known.is_own_turn()),
            has_waited_long: situation.silence() >= Wait::BeforeExplaining.duration(),
            is_opening_posted: situation.is_opening_posted(),
            has_reverted: self.locator.has_reverted(),
        };
        Progress {
            entry,
            state: stake,
            risk: self.risk(situation, clock),
            may_repeat: self.may_repeat(situation),
            stalled: situation.stalled,
            detail,
        }
    }

    /// What leaving now could cost, and by when, counting from the earliest that a clock could start.
    fn risk(&self, situation: &Situation, clock: Clock) -> Option<Risk> {
        if matches!(situation.stake, StakeState::Missed | StakeState::Ended) {
            return None;
        }
        let SeriesEntry { stake, id, was_seen, .. } = self.entry;
        let has_moved = situation.transcript.is_some_and(Transcript::has_moved);
        let has_lost = situation.transcript.is_some_and(|known| known.winner() == Some(situation.role.other()));
        let amount = if has_moved && !has_lost { stake } else { situation.bond };
        let left = if let Clock::Own(left) = clock { left } else { self.contract.window() };
        let name = was_seen.then(|| format!("series {id}"));
        Some(Risk { amount, name, deadline: situation.block + left, time_left: self.timing.time_of(left) })
    }

    fn may_repeat(&self, situation: &Situation) -> bool {
        match situation.stake {
            StakeState::Missed => self.locator.is_sure_of_miss(),
            StakeState::Ended => {
                situation.state.status == SeriesStatus::Cancelled && self.rivals.as_ref().is_some_and(Rivals::were_seen)
            }
            _ => false,
        }
    }
}

fn connection_state(situation: &Situation) -> ConnectionState {
    if situation.link == PeerLink::Up {
        ConnectionState::Up
    } else if situation.is_cut_off() {
        ConnectionState::CutOff
    } else {
        ConnectionState::Down
    }
}

/// Tells the engine how soon to read the chain again. Throws over the connection need no extra reads.
pub fn set_pace(round: &mut Round, progress: &Progress, last: Option<&Progress>) {
    let SeriesDetail { step, connection, score, is_opening_posted, .. } = &progress.detail;
    let is_cut_off = *connection == ConnectionState::CutOff;
    let waits_on_the_chain = is_cut_off || *is_opening_posted || score.is_none();
    round.hurried = waits_on_the_chain && progress.state != StakeState::Offered;

    let is_off_chain = matches!(
        step,
        SeriesStep::Write { .. }
            | SeriesStep::Reload
            | SeriesStep::Wait(SeriesWait::Disk | SeriesWait::Choice | SeriesWait::Opponent)
    );
    if last.is_none_or(|last| last.detail.step != *step) && (is_cut_off || !is_off_chain) {
        // A step that signs a turn holds a move that is still hidden, so it stays out of the log.
        let step = Some(step).filter(|_| !is_off_chain);
        tracing::debug!(series = progress.entry.id, block = round.head.number, ?step, "decided");
        round.eventful = true;
    }
}
