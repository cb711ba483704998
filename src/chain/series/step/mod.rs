//! What a player does next in a series, as a pure function of what they know. It does no I/O, reads no clock and draws
//! no random numbers: the time is an argument, and the messages to send are part of the answer.
//!
//! The players sign numbered turns, the guest the odd ones and the host the even ones:
//!
//! | turn | holds |
//! |---|---|
//! | 1 | Nothing. A guest signs it only to post it, which makes a silent host answer. |
//! | 2 | The host's commitment to a move. |
//! | 3, 5, ... | The guest's move, in clear. |
//! | 4, 6, ... | The host's reveal, the new score, and the commitment to their next move. |
//!
//! Turns travel over a connection. A player *posts* a turn to the contract only when the other has gone quiet or has
//! posted first. Whoever does not answer a posted turn in time pays for it. docs/series-protocol.md has the whole
//! protocol.
//!
//! Turns 1 and 2 are the *opening*. Not answering one of those costs only the *bond*, which is usually a tenth of the
//! stake. Not answering a later turn costs the whole stake. A cheat would like to learn that a throw is lost, and then
//! time out at the lower price. Hence the *opening rule*: **while an opening turn is posted, send and accept nothing
//! that decides a throw. If a throw has been made already, post a later turn before the deadline.**

mod duties;
mod situation;
#[cfg(test)]
mod tests;

use self::duties::Duties;
pub use self::situation::{Clock, Confirmed, Disk, Margins, PeerLink, Situation};
use super::message::SeriesMessage;
use crate::chain::stakes::{GameState, StakeState};
use crate::rules::series::state::SeriesStatus;
use crate::rules::series::transcript::Transcript;
use crate::rules::series::turn::{FIRST_MOVE, Role, Turn};

pub struct Decision {
    pub step: SeriesStep,
    /// Every message that the opponent may still lack. It replaces the last decision's list.
    pub messages: Vec<SeriesMessage>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SeriesStep {
    /// Send the offer or the join.
    Stake,
    /// Make a new join, in place of one that was mined before its offer.
    Rejoin,
    /// Give up a stake that was never signed.
    Abandon,
    /// Take the offer back.
    Cancel,
    /// Write the opponent's turn to the journal, or sign the player's own and write it, or both.
    Write {
        accept: Option<Turn>,
        sign: Option<TurnToSign>,
    },
    /// Read the turns from the journal again, since another process may have added some.
    Reload,
    /// Send the transcript's turn of this number to the contract.
    Post(u32),
    /// End the series with the concession that the player in this role has signed.
    Close(Role),
    Resign,
    /// End the series because its deadline has passed.
    Claim,
    Wait(SeriesWait),
    /// Stop with the series unfinished, since staying could gain nothing.
    Leave,
    /// The series is over and that is confirmed, or the player has forfeited it.
    Finish,
}

/// Which turn of their own a player signs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TurnToSign {
    /// Turn 1.
    Ready,
    /// The next turn, with the move that the player chose.
    Chosen(u8),
    /// The next turn, with a random move.
    AtRandom,
    /// The next turn, with a random move in place of the one that was chosen.
    ToEndTies,
    /// The host's last turn, which reveals the deciding throw and needs no new move.
    Deciding,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SeriesWait {
    /// Someone to join the offer.
    Guest,
    /// Of the join, or of a turn posted during the opening.
    Confirmations,
    /// The player's own move.
    Choice,
    /// The opponent's turn.
    Opponent,
    Disk,
    /// The other player's concession, or their transaction that ends the series.
    Closing,
    /// The one block between the last chance to post and the first chance to claim.
    Deadline,
    /// The confirmations of the ending.
    Finality,
}

pub fn decide(situation: &Situation) -> Decision {
    Decision { step: next_step(situation), messages: messages_to_send(situation) }
}

fn next_step(situation: &Situation) -> SeriesStep {
    let withdraws = situation.withdraws || situation.intent.resigns;
    match situation.stake {
        StakeState::Unsigned if withdraws => SeriesStep::Abandon,
        StakeState::Unsigned | StakeState::Pending => SeriesStep::Stake,
        StakeState::Offered if withdraws || must_cancel(situation) => SeriesStep::Cancel,
        StakeState::Offered => SeriesStep::Wait(SeriesWait::Guest),
        StakeState::Playing => step_in_play(situation),
        StakeState::Missed if situation.may_rejoin && situation.state.status == SeriesStatus::Offered => {
            SeriesStep::Rejoin
        }
        StakeState::Missed if situation.may_rejoin => SeriesStep::Wait(SeriesWait::Finality),
        StakeState::Missed | StakeState::Ended if situation.confirmed == Confirmed::Ending => SeriesStep::Finish,
        // No confirmation is coming, and nothing is at stake any more.
        StakeState::Missed | StakeState::Ended if withdraws && situation.stalled => SeriesStep::Leave,
        StakeState::Missed | StakeState::Ended => SeriesStep::Wait(SeriesWait::Finality),
    }
}

fn must_cancel(situation: &Situation) -> bool {
    // An offer with moves in its transcript means that a reorg undid the join. The guest has seen the score, and would
    // join again only if they were winning.
    let had_begun = situation.transcript.is_some_and(|transcript| transcript.number() >= FIRST_MOVE);
    had_begun || situation.is_too_late_to_send()
}

fn step_in_play(situation: &Situation) -> SeriesStep {
    if situation.deadline_has_passed() {
        return step_after_deadline(situation);
    }
    if situation.is_too_late_to_send() {
        return SeriesStep::Wait(SeriesWait::Deadline);
    }
    match situation.transcript {
        None => SeriesStep::Wait(SeriesWait::Confirmations),
        Some(transcript) => Duties::new(situation, transcript).next_step(),
    }
}

/// Either player can claim, but one who has forfeited would get nothing for the gas. That player counts the series as
/// lost once the missed deadline is confirmed. Until then a reorg could still let their last post in.
fn step_after_deadline(situation: &Situation) -> SeriesStep {
    let [player, _] = situation.role.own_first(situation.state.players);
    if !situation.state.is_forfeited_by(player, situation.block) {
        return SeriesStep::Claim;
    }
    if situation.confirmed == Confirmed::Ending { SeriesStep::Finish } else { SeriesStep::Wait(SeriesWait::Finality) }
}

/// Only turns that are on disk are sent, since the transcript holds no others.
fn messages_to_send(situation: &Situation) -> Vec<SeriesMessage> {
    // The opening rule: a move or a reveal could tell the opponent a throw's result.
    let may_send = situation.stake == StakeState::Playing && !situation.is_opening_posted();
    match situation.transcript {
        Some(transcript) if may_send => messages_from(situation, transcript),
        _ => Vec::new(),
    }
}

fn messages_from(situation: &Situation, transcript: &Transcript) -> Vec<SeriesMessage> {
    let mut messages = Vec::new();
    // Turn 1 is for the contract alone.
    if transcript.has_moved() {
        messages.extend(transcript.own_latest().cloned().map(SeriesMessage::Turn));
    }
    // The host reveals at once, so that the guest need not wait while the host chooses their next move.
    if transcript.is_own_turn() {
        messages.extend(transcript.reveal().map(SeriesMessage::Reveal));
    }
    if transcript.winner() == Some(transcript.role.other()) {
        messages.push(SeriesMessage::Concede(transcript.parties.concession().sign(situation.key)));
    }
    messages
}
