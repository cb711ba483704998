//! A player's duties while the series is in play and its deadline has not passed, the most pressing first.

use std::time::Duration;

use super::{Clock, Confirmed, Disk, PeerLink, SeriesStep, SeriesWait, Situation, TurnToSign};
use crate::rules::series::transcript::{SPARE_TIES_OFF_CHAIN, Transcript};
use crate::rules::series::turn::{FIRST_COMMITMENT, FIRST_MOVE, Role, Turn};
use crate::system::waits::Wait;

/// By how many the ties may outnumber the decided throws, before moves are made at random.
const SPARE_TIES_ON_CHAIN: u32 = 3;

pub struct Duties<'a> {
    situation: &'a Situation<'a>,
    transcript: &'a Transcript,
    clock: Clock,
    /// The number of the turn that the contract has, or 0.
    posted: u32,
}

impl<'a> Duties<'a> {
    pub fn new(situation: &'a Situation<'a>, transcript: &'a Transcript) -> Self {
        Self { situation, transcript, clock: situation.clock(transcript), posted: situation.state.posted_number() }
    }

    /// Each duty gives `None` if it has nothing to do.
    pub fn next_step(&self) -> SeriesStep {
        self.keep_posting()
            .or_else(|| self.resign_if_asked())
            .or_else(|| self.write_turns())
            .or_else(|| self.end_if_decided())
            .or_else(|| self.post_own_turn())
            .or_else(|| self.reload_if_behind())
            .or_else(|| self.save_the_bond())
            .unwrap_or_else(|| self.wait())
    }

    /// A turn that is on its way to the chain is seen through, since starting on another would waste its gas.
    fn keep_posting(&self) -> Option<SeriesStep> {
        let number = self.situation.posting?;
        let worth_posting = [self.transcript.own_latest(), self.transcript.deciding_turn()];
        let is_current = worth_posting.into_iter().flatten().any(|turn| turn.number == number);
        // On the opponent's clock, a post would only restart that clock.
        let is_opponents_clock = matches!(self.clock, Clock::Theirs(_));
        (number > self.posted && is_current && !is_opponents_clock).then_some(SeriesStep::Post(number))
    }

    fn resign_if_asked(&self) -> Option<SeriesStep> {
        let is_decided = self.transcript.winner().is_some() || self.situation.concession.is_some();
        if !self.situation.intent.resigns || is_decided {
            return None;
        }
        // A player who has signed no move and just leaves loses only the bond. Resigning would lose all the rest.
        Some(if self.transcript.has_moved() { SeriesStep::Resign } else { SeriesStep::Leave })
    }

    /// Every turn goes to disk before anything is done with it, so that no number is ever signed twice.
    fn write_turns(&self) -> Option<SeriesStep> {
        match self.situation.disk {
            Disk::Ready => {}
            // This holds up the later duties for seconds at most, since a slow write then counts as failing.
            Disk::Busy => return Some(SeriesStep::Wait(SeriesWait::Disk)),
            Disk::Failing => return None,
        }
        let accept = self.turn_to_accept().cloned();
        let mut after = self.transcript.clone();
        if let Some(turn) = &accept {
            after.push(turn.clone().into());
        }
        let sign = self.turn_to_sign(&after);
        (accept.is_some() || sign.is_some()).then_some(SeriesStep::Write { accept, sign })
    }

    /// The opponent's next turn, from the connection or else from the contract.
    fn turn_to_accept(&self) -> Option<&'a Turn> {
        self.turn_from_connection().or_else(|| self.turn_from_contract())
    }

    /// The opening rule: with nothing posted, the connection is trusted. After a post, it is ignored until both the
    /// contract and the transcript have the guest's first move.
    fn turn_from_connection(&self) -> Option<&'a Turn> {
        let first_move_is_safe = self.posted >= FIRST_MOVE && self.transcript.number() >= FIRST_MOVE;
        self.situation.received.filter(|_| self.posted == 0 || first_move_is_safe)
    }

    fn turn_from_contract(&self) -> Option<&'a Turn> {
        let turn = self.situation.state.posted.as_ref().filter(|turn| self.transcript.admits_posted(turn))?;
        // The opening rule: a reorg could take an unconfirmed first move back, and leave an opening turn posted.
        let is_safe = self.situation.confirmed == Confirmed::PostedTurn || self.transcript.number() >= FIRST_MOVE;
        // Answering an unconfirmed first move risks one throw, but missing the deadline would lose the whole stake.
        let cannot_wait = self.posted >= FIRST_MOVE && self.is_last_chance();
        (is_safe || cannot_wait).then_some(turn)
    }

    /// `after` is the transcript with the opponent's newly accepted turn, if there is one.
    fn turn_to_sign(&self, after: &Transcript) -> Option<TurnToSign> {
        if !after.is_own_turn() {
            return self.needs_turn_1(after).then_some(TurnToSign::Ready);
        }
        if after.winner().is_some() {
            return Some(TurnToSign::Deciding);
        }
        if self.situation.concession.is_some() || self.must_hold_first_move(after) {
            return None;
        }
        if let Some(choice) = self.situation.intent.choice {
            return Some(if self.has_too_many_ties(after) {
                TurnToSign::ToEndTies
            } else {
                TurnToSign::Chosen(choice)
            });
        }
        // After a resume, half the clock may have gone already. The strategy still gets a moment to choose.
        let had_time = self.situation.silence() >= Wait::LateChoice.duration() || self.is_last_chance();
        let must_move_now = self.is_half_gone(after) && had_time;
        (self.situation.intent.is_away || must_move_now).then_some(TurnToSign::AtRandom)
    }

    /// A guest who has heard nothing from the host can start the host's clock only with turn 1. With no connection the
    /// host posts turn 2 unprompted, so that is given time to appear.
    fn needs_turn_1(&self, after: &Transcript) -> bool {
        let situation = self.situation;
        let host_had_time = situation.time_cut_off().is_some_and(|time| time >= situation.margins.time_to_land);
        let host_is_silent = situation.silence() >= Wait::SilentOpponent.duration();
        after.number() == 0 && self.posted == 0 && (host_had_time || host_is_silent)
    }

    /// A strategy that can be predicted can be tied with for ever, and on the chain each tie costs gas. Random moves tie
    /// a third of the time at most, so they soon bring the ties back under the limit. A person is left to choose.
    fn has_too_many_ties(&self, after: &Transcript) -> bool {
        let costs_gas = self.situation.is_cut_off() || self.clock != Clock::Stopped;
        let spare = if costs_gas { SPARE_TIES_ON_CHAIN } else { SPARE_TIES_OFF_CHAIN };
        after.excess_ties() >= spare && !self.situation.intent.is_person
    }

    /// The opening rule: the host knows a throw's result as soon as they see the guest's move. So once anything is posted,
    /// the guest moves only against a posted and confirmed turn 2, whose clock is the guest's own.
    fn must_hold_first_move(&self, after: &Transcript) -> bool {
        let is_first_move = after.role == Role::Guest && after.number() + 1 == FIRST_MOVE;
        let commitment_is_confirmed =
            self.posted >= FIRST_COMMITMENT && self.situation.confirmed == Confirmed::PostedTurn;
        is_first_move && self.posted > 0 && !commitment_is_confirmed
    }

    /// The cheapest ending is the winner's `close` with the loser's concession. The others are for when that fails.
    fn end_if_decided(&self) -> Option<SeriesStep> {
        let role = self.transcript.role;
        if self.situation.concession.is_some() {
            return Some(SeriesStep::Close(role.other()));
        }
        if self.transcript.winner()? == role { self.end_as_winner() } else { Some(self.end_as_loser()) }
    }

    /// With no concession, a winner posts the deciding turn. Only the host can sign that. A guest who lacks it has nothing
    /// to do here, and posts their last move as in any silence.
    fn end_as_winner(&self) -> Option<SeriesStep> {
        let deciding_turn = self.transcript.deciding_turn()?;
        Some(self.after_waiting(Wait::Concession.duration(), SeriesStep::Post(deciding_turn.number)))
    }

    /// If the winner does not end the series, the loser does, as long as the bond is worth the gas.
    fn end_as_loser(&self) -> SeriesStep {
        let role = self.transcript.role;
        let patience = self.situation.margins.time_to_land;
        // A guest who moved on the chain learns the last throw only from this turn, so posting it is a duty.
        if let Some(turn) = self.transcript.deciding_turn()
            && role == Role::Host
            && turn.number == self.posted + 1
        {
            return self.after_waiting(patience, SeriesStep::Post(turn.number));
        }
        if self.bond_is_worth_gas() {
            return self.after_waiting(patience, SeriesStep::Close(role));
        }
        if self.situation.silence() >= patience { SeriesStep::Leave } else { SeriesStep::Wait(SeriesWait::Closing) }
    }

    fn bond_is_worth_gas(&self) -> bool {
        self.situation.bond > self.situation.gas_cost
    }

    /// Gives the opponent this long to bring about the cheaper ending, unless they cannot or the clock forbids it.
    fn after_waiting(&self, patience: Duration, step: SeriesStep) -> SeriesStep {
        let must_act =
            self.situation.silence() >= patience || self.situation.is_cut_off() || self.must_post(self.transcript);
        if must_act { step } else { SeriesStep::Wait(SeriesWait::Closing) }
    }

    fn post_own_turn(&self) -> Option<SeriesStep> {
        let latest = self.transcript.own_latest()?.number;
        // A player who is about to sign a newer turn posts that one instead, unless the disk will not take it.
        let newer_turn_is_coming = self.transcript.is_own_turn() && !self.cannot_sign_in_time();
        (latest > self.posted && self.must_post(self.transcript) && !newer_turn_is_coming)
            .then_some(SeriesStep::Post(latest))
    }

    fn reload_if_behind(&self) -> Option<SeriesStep> {
        let has_reloaded = self.situation.reloaded_at == Some(self.posted);
        (self.is_behind_the_contract() && !has_reloaded && self.situation.disk == Disk::Ready)
            .then_some(SeriesStep::Reload)
    }

    /// A player who cannot answer a posted turn resigns at the last moment, since a forfeit would cost the bond too.
    fn save_the_bond(&self) -> Option<SeriesStep> {
        let cannot_answer = self.is_behind_the_contract() || self.cannot_sign_in_time();
        let is_about_to_forfeit = cannot_answer && self.posted >= FIRST_MOVE && self.is_last_chance();
        (is_about_to_forfeit && self.bond_is_worth_gas()).then_some(SeriesStep::Resign)
    }

    fn wait(&self) -> SeriesStep {
        let intent = self.situation.intent;
        let posted_turn_is_unconfirmed = matches!(self.clock, Clock::Own(_))
            && self.transcript.number() < FIRST_MOVE
            && self.posted >= FIRST_COMMITMENT;
        SeriesStep::Wait(if self.situation.disk == Disk::Failing {
            SeriesWait::Disk
        } else if self.transcript.wants_move() && intent.choice.is_none() && !intent.is_away {
            SeriesWait::Choice
        } else if posted_turn_is_unconfirmed {
            SeriesWait::Confirmations
        } else {
            SeriesWait::Opponent
        })
    }

    /// Whether it is time to post, for a player with this transcript who has a turn ready.
    fn must_post(&self, transcript: &Transcript) -> bool {
        let situation = self.situation;
        match situation.clock(transcript) {
            // While the connection works, more throws can be played over it, and one post then covers them all.
            Clock::Own(_) => {
                situation.link != PeerLink::Up || self.is_half_gone(transcript) || situation.is_opening_posted()
            }
            Clock::Stopped => situation.is_cut_off() || situation.silence() >= patience_with_opponent(transcript),
            // A post would restart the opponent's clock. They could answer each one over the connection, for free, while
            // this player paid for all the posts.
            Clock::Theirs(_) => false,
        }
    }

    /// Whether this player's clock runs, and half of it has gone.
    fn is_half_gone(&self, transcript: &Transcript) -> bool {
        matches!(self.situation.clock(transcript), Clock::Own(left) if left <= self.situation.margins.post_by)
    }

    fn is_last_chance(&self) -> bool {
        matches!(self.clock, Clock::Own(left) if left <= self.situation.margins.last_chance)
    }

    /// The disk is failing while this player's clock runs.
    fn cannot_sign_in_time(&self) -> bool {
        self.situation.disk == Disk::Failing && matches!(self.clock, Clock::Own(_))
    }

    /// The contract has a turn that answers one which the transcript lacks: another process has played on, or the
    /// journal was restored from an old copy.
    fn is_behind_the_contract(&self) -> bool {
        self.posted > self.transcript.number() + 1
    }
}

/// A host who holds a deciding throw's reveal back already knows the result, and hopes that the guest will leave.
fn patience_with_opponent(transcript: &Transcript) -> Duration {
    let usual = Wait::SilentOpponent.duration();
    let may_have_decided = transcript.awaits_reveal() && transcript.is_at_match_point();
    if may_have_decided { usual.min(Wait::DecidingReveal.duration()) } else { usual }
}
