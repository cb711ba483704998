//! Carrying one series to its end. Each round reads the chain, takes in what has come since the last, decides, records,
//! reports and acts. Only the reads can halt a round, so they come first.
//! The rules are all in `step`; this gathers what they need and does what they say.

mod play;
mod report;

use std::time::Duration;

use tokio::time::Instant;

use self::play::Play;
pub use self::report::{ConnectionState, SeriesDetail};
use super::connection::Connect;
use super::locate::{Located, Locator, is_shut_out};
use super::pairing::Rivals;
use super::step::{Clock, Confirmed, Decision, Disk, Margins, PeerLink, SeriesStep, SeriesWait, Situation, decide};
use super::{SeriesContract, SeriesEnding, SeriesEntry};
use crate::chain::engine::{BackgroundJob, Halt, Priority, Round};
use crate::chain::node::Timing;
use crate::chain::stakes;
use crate::chain::stakes::reserve::rough_turn_cost;
use crate::chain::stakes::{Driver, Effect, GameEntry, PlayerInput, StakeState, Staker};
use crate::net::PeerChannel;
use crate::rules::call::Call;
use crate::rules::series::bindings;
use crate::rules::series::bindings::ISeries;
use crate::rules::series::state::{Path, SeriesStatus};
use crate::rules::series::turn::{FIRST_MOVE, Reveal, Role};
use crate::store::journal::Journal;
use crate::system::randomness::Randomness;

/// A join at a new table, at Osaka prices. The call's allowance covers dearer chains.
const JOIN_GAS: u64 = 60_000;

type News = stakes::News<SeriesContract>;
type Progress = stakes::Progress<SeriesContract>;

pub struct SeriesDriver {
    contract: SeriesContract,
    journal: Journal,
    randomness: Randomness,
    timing: Timing,
    entry: SeriesEntry,
    input: PlayerInput,
    connect: Connect,
    locator: Locator,
    /// A new host's offer makes way for an earlier one on the same terms.
    rivals: Option<Rivals>,
    /// The offer and the join are being sent together. So the offer tips more, and the join can have no estimate.
    stakes_together: bool,
    /// The tip that then puts the offer before the join.
    tip: Option<u128>,
    /// `None` until the join is confirmed.
    play: Option<Play>,
    /// The number of a turn that the engine has been asked to post, and that the contract does not show yet.
    posting: Option<u32>,
    reloaded_at: Option<u32>,
    last_live_block: u64,
    last_reveal: LastReveal,
}

/// A guest's search of the logs for a last throw that was played on the chain.
enum LastReveal {
    NotAsked,
    Asking(Option<BackgroundJob<Option<Reveal>>>),
    Done,
}

/// What one round has found.
struct Observed {
    located: Located,
    /// `play` is ready, and its opponent is the one that the contract shows.
    can_play: bool,
    /// The transcript is still being completed, so an ending must not be reported yet.
    is_catching_up: bool,
}

impl Driver<SeriesContract> for SeriesDriver {
    fn entry(&mut self) -> &mut SeriesEntry {
        &mut self.entry
    }

    fn advance(
        &mut self,
        round: &mut Round,
        last: Option<&Progress>,
        tell: &mut dyn FnMut(News),
    ) -> Result<Option<(Progress, Effect)>, Halt> {
        let now = Instant::now();
        let is_opening = self.play.as_ref().is_none_or(|play| play.transcript.number() < FIRST_MOVE);
        let located = self.locator.locate(round, &self.entry, is_opening, now)?;
        let observed = self.take_in(round, located, now, tell);
        let situation = self.situation(round, &observed, now);
        let Decision { step, messages } = decide(&situation);
        let entry = self.record(&situation, &step);
        let progress = self.report(&situation, entry, step);
        report::set_pace(round, &progress, last);
        round.hurried |= self.stakes_together && progress.state == StakeState::Offered;

        self.entry = progress.entry.clone();
        if let Some(play) = &self.play {
            play.send(messages);
        }
        let effect = self.act(round, &progress.detail, observed.located.view.found.posted_number(), now)?;
        Ok(Some((progress, effect)))
    }

    fn patience(&self, last: Option<&Progress>) -> Duration {
        let window = self.contract.window();
        let blocks = match last.map(|last| last.state) {
            // A reorg can undo an ending until it is confirmed.
            Some(StakeState::Playing | StakeState::Ended) => 2 * window,
            _ => window + u64::from(self.contract.terms.offer_blocks),
        };
        self.timing.patience_for(blocks)
    }
}

impl SeriesDriver {
    pub fn new(
        player: &Staker<SeriesContract>,
        entry: SeriesEntry,
        input: &PlayerInput,
        connect: Connect,
        rivals: Option<Rivals>,
    ) -> Self {
        Self {
            contract: player.contract.clone(),
            journal: player.account.journal.clone(),
            randomness: player.randomness.clone(),
            timing: player.timing,
            entry,
            input: input.clone(),
            connect,
            locator: Locator::new(player),
            rivals,
            stakes_together: false,
            tip: None,
            play: None,
            posting: None,
            reloaded_at: None,
            last_live_block: 0,
            last_reveal: LastReveal::NotAsked,
        }
    }

    pub fn with_opponent_staking_too(self, tip: Option<u128>) -> Self {
        Self { stakes_together: true, tip, ..self }
    }

    /// Brings the driver up to date with the chain, the disk and the connection.
    fn take_in(&mut self, round: &Round, located: Located, now: Instant, tell: &mut dyn FnMut(News)) -> Observed {
        self.timing = round.timing;
        if let Some(play) = &mut self.play {
            play.collect_write(&self.entry, &self.input, &self.contract.chain, now, tell);
            play.receive(now, tell);
        }
        let has_right_opponent = self.follow_opponent(round, &located);
        self.start_play(round, &located, now);
        if let Some(rivals) = self.rivals.as_mut().filter(|_| located.stake == StakeState::Offered) {
            rivals.poll(round, now);
        }
        let posted = located.view.found.posted_number();
        self.posting.take_if(|number| *number <= posted || located.stake != StakeState::Playing);

        let is_loading = self.play.as_ref().is_some_and(|play| !play.is_loaded() && play.disk(now) == Disk::Busy);
        Observed {
            is_catching_up: self.is_asking_for_last_reveal(round, &located, now, tell) || is_loading,
            can_play: has_right_opponent && self.play.as_ref().is_some_and(Play::is_loaded),
            located,
        }
    }

    /// Whether the join reverted only because a block put it before the offer.
    fn has_joined_too_early(&self, round: &Round, Located { view, stake, .. }: &Located) -> bool {
        let may_yet_join = !view.found.status.is_final() && !is_shut_out(&self.entry, &view.found, view.block);
        let has_reverted = *stake == StakeState::Missed && self.locator.has_reverted();
        self.stakes_together && self.entry.role == Role::Guest && has_reverted && may_yet_join && !round.leaving
    }

    /// A stake's call only ever gets one nonce, so the new join differs in its last block. It has the same key, so it does
    /// not matter which of the two a reorg lets in.
    fn renew_join(&mut self) {
        self.entry.mine_by += 1;
        self.stakes_together = false;
        self.locator.forget_receipt();
    }

    fn stake_call(&self) -> Call {
        let call = self.entry.stake_call();
        match self.entry.role {
            _ if !self.stakes_together => call,
            Role::Host => call.tipping(self.tip),
            Role::Guest => call.assuming_gas(JOIN_GAS).tipping(self.tip),
        }
    }

    /// Starts afresh when a new opponent's join is confirmed. Gives false while the contract shows an opponent whom
    /// `play` is not with.
    fn follow_opponent(&mut self, round: &Round, located: &Located) -> bool {
        self.entry.was_seen |= matches!(located.stake, StakeState::Offered | StakeState::Playing);
        if located.stake != StakeState::Playing {
            return true;
        }
        let [_, opponent] = self.entry.role.own_first(located.view.found.players);
        let [_, opponent_key] = self.entry.role.own_first(located.view.found.keys);
        self.entry.opponent = Some(opponent);
        self.last_live_block = round.head.number;
        if self.entry.opponent_key == Some(opponent_key) {
            return true;
        }
        if located.confirmed == Confirmed::Join {
            self.entry.opponent_key = Some(opponent_key);
            self.entry.last_reveal = None;
            self.play = None;
            self.posting = None;
            round.wakeup().notify_one();
        }
        false
    }

    /// Once the join is confirmed, opens the connection and reads the turns that the journal has.
    fn start_play(&mut self, round: &Round, located: &Located, now: Instant) {
        if self.play.is_none()
            && let Some(transcript) = self.entry.transcript(self.contract.moves.count())
        {
            let needs_connection = self.entry.contact.path() != Path::Chain && located.view.found.status.is_live();
            let carry = |carrier| (self.connect)(&self.entry, transcript.parties, carrier);
            let channel = needs_connection.then(|| PeerChannel::open(round.wakeup(), carry));
            self.play = Some(Play::new(transcript, channel, self.journal.clone(), self.randomness.clone(), now));
        }
        if let Some(play) = self.play.as_mut().filter(|play| !play.is_loaded() && play.disk(now) == Disk::Ready) {
            play.reload(round, &self.entry, now);
        }
    }

    /// The ending erases the turn that caused it, so a guest whose last move was answered on the chain asks the logs.
    fn is_asking_for_last_reveal(
        &mut self,
        round: &Round,
        located: &Located,
        now: Instant,
        tell: &mut dyn FnMut(News),
    ) -> bool {
        let Some(play) = &mut self.play else { return false };
        let was_played_out = located.stake == StakeState::Ended
            && matches!(located.view.found.status, SeriesStatus::HostWon | SeriesStatus::GuestWon);
        let transcript = &play.transcript;
        if !was_played_out || !transcript.awaits_reveal() {
            return false;
        }
        match &mut self.last_reveal {
            LastReveal::NotAsked => {
                let blocks = self.last_live_block..=round.head.number;
                let asking = self.contract.clone().last_reveal(self.entry.id, transcript.number(), blocks);
                self.last_reveal = LastReveal::Asking(Some(round.spawn(asking)));
                true
            }
            LastReveal::Asking(job) => {
                let Some(answer) = BackgroundJob::collect(job) else { return true };
                if let Some(reveal) = answer {
                    play.learn(reveal, now, tell);
                }
                self.last_reveal = LastReveal::Done;
                false
            }
            LastReveal::Done => false,
        }
    }

    fn situation<'a>(&'a self, round: &Round, observed: &'a Observed, now: Instant) -> Situation<'a> {
        let Located { view, stake, confirmed } = &observed.located;
        let play = self.play.as_ref().filter(|_| observed.can_play);
        let makes_way = *stake == StakeState::Offered && self.rivals.as_ref().is_some_and(Rivals::were_seen);
        Situation {
            now,
            stake: *stake,
            state: &view.found,
            block: view.block,
            next_block: view.next_block,
            confirmed: if observed.is_catching_up { Confirmed::No } else { *confirmed },
            may_rejoin: self.has_joined_too_early(round, &observed.located),
            posting: self.posting,
            margins: self.margins(),
            stalled: round.stalled && round.timing.dev,
            gas_cost: rough_turn_cost(&self.contract.chain, round.head),
            bond: self.contract.terms.split(self.entry.stake, true).bond,
            role: self.entry.role,
            transcript: play.map(|play| &play.transcript),
            key: &self.entry.key,
            disk: play.map_or(Disk::Ready, |play| play.disk(now)),
            reloaded_at: self.reloaded_at,
            link: self.play.as_ref().map_or(PeerLink::Down { since: now }, Play::link),
            received: play.and_then(|play| play.received.as_ref()),
            concession: play.and_then(|play| play.concession),
            last_progress: play.map_or(now, |play| play.last_progress),
            intent: self.input.intent(&round.wakeup()),
            withdraws: round.leaving || makes_way,
        }
    }

    fn margins(&self) -> Margins {
        let landing = self.timing.time_to_land();
        let last_chance = self.timing.blocks_in(landing);
        // The halfway block may pass between two polls.
        let halfway = self.contract.window() / 2 + self.timing.blocks_in(self.timing.poll()) + 1;
        Margins { post_by: halfway.max(last_chance), last_chance, time_to_land: landing }
    }

    /// The entry, with what has been learnt in this round.
    fn record(&self, situation: &Situation, step: &SeriesStep) -> SeriesEntry {
        let mut entry = self.entry.clone();
        if situation.transcript.is_some() {
            entry.concession = situation.concession;
        }
        // A reveal is saved only if no turn will follow it, since that turn would hold the same.
        if let Some(transcript) = situation.transcript
            && (transcript.winner().is_some() || situation.stake == StakeState::Ended || *step == SeriesStep::Finish)
        {
            entry.last_reveal = transcript.reveal().or(entry.last_reveal);
        }
        entry.ending = match (step, situation.stake) {
            (SeriesStep::Finish, StakeState::Ended) => {
                Some(entry.settled_as(situation.state.status, &self.contract.terms))
            }
            (SeriesStep::Finish, StakeState::Playing) => {
                Some(entry.settled_as(SeriesStatus::forfeited_by(entry.role), &self.contract.terms))
            }
            (SeriesStep::Finish, _) => Some(SeriesEnding::Void),
            _ => None,
        };
        entry
    }

    /// Starts the step's work on the disk, or gives what the engine is to do for it.
    fn act(&mut self, round: &Round, detail: &SeriesDetail, posted: u32, now: Instant) -> Result<Effect, Halt> {
        let SeriesEntry { contract, id, .. } = self.entry;
        Ok(match (&detail.step, &mut self.play) {
            (SeriesStep::Finish | SeriesStep::Leave, _) => Effect::Stop,
            (SeriesStep::Abandon, _) => Effect::Abandon,
            (SeriesStep::Stake, _) => Effect::Send(self.stake_call(), Priority::Stake),
            (SeriesStep::Rejoin, _) => {
                self.renew_join();
                round.wakeup().notify_one();
                Effect::Wait
            }
            (SeriesStep::Cancel, _) => {
                Effect::Send(bindings::call(contract, &ISeries::cancelCall { id }), Priority::Urgent)
            }
            (SeriesStep::Resign, _) => {
                Effect::Send(bindings::call(contract, &ISeries::resignCall { id }), Priority::Urgent)
            }
            (SeriesStep::Claim, _) => {
                Effect::Send(bindings::call(contract, &ISeries::claimCall { id }), Priority::Claim)
            }
            (SeriesStep::Wait(awaited), _) => self.wait(round, *awaited, detail.clock),
            (SeriesStep::Write { accept, sign }, Some(play)) => {
                play.write(round, &self.entry, accept.clone(), *sign, now).map_err(Halt::Failed)?;
                Effect::Wait
            }
            (SeriesStep::Reload, Some(play)) => {
                self.reloaded_at = Some(posted);
                play.reload(round, &self.entry, now);
                Effect::Wait
            }
            (SeriesStep::Post(number), Some(play)) => {
                self.posting = Some(*number);
                play.post_call(*number).map_or(Effect::Wait, |call| Effect::Send(call, Priority::Urgent))
            }
            (SeriesStep::Close(loser), Some(play)) => play
                .close_call(*loser, &self.entry.key)
                .map_or(Effect::Wait, |call| Effect::Send(call, Priority::Urgent)),
            // The step gives these only for a transcript.
            (SeriesStep::Write { .. } | SeriesStep::Reload | SeriesStep::Post(_) | SeriesStep::Close(_), None) => {
                Effect::Wait
            }
        })
    }

    fn wait(&self, round: &Round, awaited: SeriesWait, clock: Clock) -> Effect {
        let needs_a_block = match (awaited, clock) {
            (SeriesWait::Confirmations | SeriesWait::Finality, _) => !round.timing.on_demand,
            (_, Clock::Own(left)) => round.hides_passing_of(left.saturating_sub(self.margins().post_by)),
            (_, Clock::Theirs(left)) => round.hides_passing_of(left),
            (_, Clock::Stopped) => false,
        };
        if needs_a_block { Effect::WaitForBlock } else { Effect::Wait }
    }
}
