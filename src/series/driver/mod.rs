//! The task that carries one series of the journal to its end: observe, decide, and take the step.

mod play;

use std::time::Duration;

use alloy::primitives::U256;
use tokio::time::Instant;

use self::play::Play;
use super::bindings::{self, ISeries};
use super::connection::Connect;
use super::locate::{Located, Locator};
use super::pairing::Rivals;
use super::state::{Path, State, Status};
use super::step::{Awaited, Clock, Decision, Disk, Link, Margins, Situation, Step, decide};
use super::transcript::Transcript;
use super::turn::{FIRST_MOVE, Reveal, Role};
use super::{Ask, Ending, Entry, PlayerInput, SeriesContract, SeriesPlayer};
use crate::Error;
use crate::engine::{BackgroundJob, Confirmations, Halt, Next, Priority, Risk, Round, Task, TxRequest};
use crate::eth::Timing;
use crate::game::rules::Throw;
use crate::peer::PeerChannel;
use crate::stakes::StakeState;
use crate::stakes::reserve::rough_turn_cost;
use crate::store::journal::{GameRef, Journal};

pub enum News {
    Progress(Box<Progress>),
    /// Throws count from 1, and the score has the player's own wins first.
    Thrown {
        number: u32,
        throw: Throw,
        score: [u8; 2],
    },
    MovedAtRandom(u32),
}

/// How a series stands. The driver tells it whenever it changes.
#[derive(Clone, PartialEq)]
pub struct Progress {
    pub entry: Entry,
    pub place: StakeState,
    pub step: Step,
    /// The player's own wins first. `None` until play has begun.
    pub score: Option<[u8; 2]>,
    pub ask: Option<Ask>,
    pub clock: Clock,
    pub is_connected: bool,
    /// There is no connection, and none is waited for.
    pub is_cut_off: bool,
    /// Roughly, in wei.
    pub turn_cost: U256,
    pub has_moved: bool,
    /// If the clock runs out, that is an absence and not a forfeit.
    pub is_opening_posted: bool,
    /// On a dev chain, blocks have stopped.
    pub stalled: bool,
    pub risk: Option<Risk>,
    /// The offer made way for another, or the stake surely missed. Either can be tried afresh.
    pub may_repeat: bool,
}

pub struct Driver {
    contract: SeriesContract,
    journal: Journal,
    timing: Timing,
    entry: Entry,
    input: PlayerInput,
    connect: Connect,
    locator: Locator,
    rivals: Option<Rivals>,
    play: Option<Play>,
    posting: Option<u32>,
    /// The posted turn at which the journal was last read again.
    reloaded_at: Option<u32>,
    last_live_block: u64,
    /// `Some(None)` once the logs have been asked for the last throw.
    last_throw: Option<Option<BackgroundJob<Option<Reveal>>>>,
    last: Option<Progress>,
}

impl Driver {
    /// With `rivals`, an offer makes way for an earlier one on the same terms.
    pub fn new(
        player: &SeriesPlayer,
        entry: Entry,
        input: PlayerInput,
        connect: Connect,
        rivals: Option<Rivals>,
    ) -> Self {
        let (play, posting, reloaded_at, last_live_block, last_throw, last) = Default::default();
        Self {
            contract: player.contract.clone(),
            journal: player.player.account.journal.clone(),
            timing: player.player.timing,
            entry,
            input,
            connect,
            locator: Locator::new(
                player.contract.chain.clone(),
                player.player.confirmations,
                Confirmations::new(player.contract.chain.clone(), player.player.confirmations, player.window()),
            ),
            rivals,
            play,
            posting,
            reloaded_at,
            last_live_block,
            last_throw,
            last,
        }
    }

    fn window(&self) -> u64 {
        self.contract.window()
    }

    fn margins(&self) -> Margins {
        let timing = self.timing;
        let landing = self.timing.time_to_land();
        let last_chance = timing.blocks_in(landing);
        let between_looks = timing.blocks_in(timing.poll());
        Margins { post_by: (self.window() / 2 + between_looks + 1).max(last_chance), last_chance, loser_waits: landing }
    }

    /// Keeps `play` in step with the confirmed opponent. Gives false if the one in the contract is not that.
    fn seat(&mut self, round: &mut Round, entry: &mut Entry, located: &Located) -> Result<bool, Halt> {
        let state = &located.view.found;
        let [_, opponent] = entry.role.own_first(state.players);
        let [_, key] = entry.role.own_first(state.keys);
        entry.was_seen |= matches!(located.stake, StakeState::Offered | StakeState::Playing);
        if located.stake == StakeState::Playing {
            entry.opponent = Some(opponent);
            self.last_live_block = round.head.number;
            if entry.opponent_key != Some(key) && located.confirmed {
                entry.opponent_key = Some(key);
                entry.last_reveal = None;
                self.play = None;
                self.posting = None;
                // What was confirmed is the join, and not any turn that is posted with it.
                round.wakeup().notify_one();
                return Ok(false);
            }
        }
        if self.play.is_none()
            && let Some(transcript) = entry.transcript(self.contract.moves.count())
        {
            let is_connectable = entry.contact.path() != Path::Chain && located.view.found.status.is_live();
            let carry = |carrier| (self.connect)(entry, transcript.parties, carrier);
            let channel = is_connectable.then(|| PeerChannel::open(round.wakeup(), carry));
            self.play = Some(Play::new(transcript, channel));
        }
        if let Some(play) = self.play.as_mut().filter(|play| !play.is_loaded() && play.disk() == Disk::Ready) {
            play.write(round, (self.journal.clone(), entry.clone()), None, None).map_err(Halt::Failed)?;
        }
        Ok(located.stake != StakeState::Playing || entry.opponent_key == Some(key))
    }

    /// Whether a guest is still finding out about a last throw that was played on the chain.
    fn is_asking_for_last_throw(
        &mut self,
        round: &Round,
        status: Status,
        place: StakeState,
        tell: &mut dyn FnMut(News),
    ) -> bool {
        let Some(play) = &mut self.play else { return false };
        let is_wanted = place == StakeState::Ended
            && matches!(status, Status::HostWon | Status::GuestWon)
            && play.transcript.role == Role::Guest
            && play.transcript.has_moved()
            && play.transcript.winner().is_none();
        if !is_wanted {
            return !play.is_loaded() && play.disk() == Disk::Busy;
        }
        let asking = self.last_throw.get_or_insert_with(|| {
            let contract = self.contract.clone();
            let id = self.entry.id;
            let number = play.transcript.number();
            let seen_live = self.last_live_block;
            let head = round.head.number;
            Some(round.spawn(async move { contract.last_reveal(id, number, seen_live, head).await }))
        });
        BackgroundJob::collect(asking).flatten().into_iter().for_each(|reveal| play.learn(reveal, tell));
        asking.is_some()
    }

    /// What leaving now could cost, and by when, counting from the earliest that a clock could start.
    fn risk(&self, now: &Situation, clock: Clock) -> Option<Risk> {
        if matches!(now.stake, StakeState::Missed | StakeState::Ended) {
            return None;
        }
        let Entry { stake, id, was_seen, .. } = self.entry;
        let is_at_stake = now.transcript.is_some_and(Transcript::has_moved);
        let amount = if is_at_stake { stake } else { self.contract.terms.split(stake, true).bond };
        let left = if let Clock::Own(left) = clock { left } else { self.window() };
        let name = was_seen.then(|| format!("series {id}"));
        Some(Risk { amount, name, deadline: now.block + left, time_left: self.timing.time_of(left) })
    }

    fn abandon(&self, round: &mut Round, why: Error) -> Halt {
        let entry = self.entry.clone();
        round.save(move |database| entry.abandon(database));
        Halt::Failed(why)
    }

    fn carry_out(&mut self, round: &mut Round, state: &State, progress: Progress) -> Result<Next<Progress>, Halt> {
        let contract = self.entry.contract;
        let id = self.entry.id;
        let game = Some(self.entry.game_ref());
        let (call, priority) = match (progress.step.clone(), &mut self.play) {
            (Step::Finish | Step::Leave, _) => return Ok(Next::Done(progress)),
            (Step::Abandon, _) => {
                return Err(self.abandon(round, Error::failed("interrupted before anything was staked")));
            }
            (Step::Stake, _) => (self.entry.stake_call(), Priority::Stake),
            (Step::Cancel, _) => (bindings::call(contract, &ISeries::cancelCall { id }), Priority::Urgent),
            (Step::Resign, _) => (bindings::call(contract, &ISeries::resignCall { id }), Priority::Urgent),
            (Step::Claim, _) => (bindings::call(contract, &ISeries::claimCall { id }), Priority::Claim),
            (Step::Reload, Some(play)) => {
                self.reloaded_at = Some(state.posted_number());
                play.write(round, (self.journal.clone(), self.entry.clone()), None, None).map_err(Halt::Failed)?;
                return Ok(Next::Wait);
            }
            (Step::Write { accept, sign }, Some(play)) => {
                play.write(round, (self.journal.clone(), self.entry.clone()), accept, sign).map_err(Halt::Failed)?;
                return Ok(Next::Wait);
            }
            (Step::Post(number), Some(Play { transcript, .. })) => {
                let Some(turn) = transcript.turn(number) else { return Ok(Next::Wait) };
                let call = bindings::play(contract, id, transcript.before(turn).filter(|_| number >= FIRST_MOVE), turn);
                self.posting = Some(number);
                (call, Priority::Urgent)
            }
            (Step::Close(loser), Some(Play { transcript, concession, .. })) => {
                let own = || transcript.parties.concession().sign(&self.entry.key);
                let Some(signature) = (if loser == transcript.role { Some(own()) } else { *concession }) else {
                    return Ok(Next::Wait);
                };
                (bindings::close(contract, id, signature), Priority::Urgent)
            }
            (step, _) => {
                let needs_a_block = match (step, progress.clock) {
                    (Step::Wait(Awaited::Confirmations | Awaited::Finality), _) => !round.timing.on_demand,
                    (_, Clock::Own(left)) => round.hides_passing_of(left.saturating_sub(self.margins().post_by)),
                    (_, Clock::Theirs(left)) => round.hides_passing_of(left),
                    (_, Clock::Stopped) => false,
                };
                return Ok(round.block_if_stalled(game).filter(|_| needs_a_block).map_or(Next::Wait, Next::Send));
            }
        };
        let time_left = progress.risk.as_ref().map_or(Duration::MAX, |risk| risk.time_left);
        let request = TxRequest::new(call, priority, game).within(time_left);
        match round.delivery(&request.call).obstacle().cloned() {
            Some(obstacle) if priority == Priority::Stake && progress.place == StakeState::Unsigned => {
                Err(self.abandon(round, obstacle))
            }
            _ => round.reason_to_give_up(&request).map_or(Ok(Next::Send(request)), |reason| Err(Halt::Failed(reason))),
        }
    }
}

impl Task for Driver {
    type News = News;
    type Output = Progress;

    fn advance(&mut self, round: &mut Round, tell: &mut dyn FnMut(News)) -> Result<Next<Progress>, Halt> {
        self.timing = round.timing;
        if let Some(play) = &mut self.play {
            play.take_in(&self.entry, &self.input, &self.contract.chain, tell);
        }
        let is_opening = self.play.as_ref().is_none_or(|play| play.transcript.number() < FIRST_MOVE);
        let located = self.locator.locate(round, &self.entry, is_opening, Instant::now())?;
        let mut entry = self.entry.clone();
        let is_seated = self.seat(round, &mut entry, &located)?;
        let Located { view, stake: place, confirmed } = located;
        let is_asking = self.is_asking_for_last_throw(round, view.found.status, place, tell);
        let makes_way = place == StakeState::Offered
            && self.rivals.as_mut().is_some_and(|rivals| {
                rivals.look(round, Instant::now());
                rivals.were_seen()
            });
        self.posting.take_if(|number| *number <= view.found.posted_number() || place != StakeState::Playing);

        let time = Instant::now();
        let status = view.found.status;
        let link = self.play.as_mut().map_or(Link::Down { since: time }, Play::link);
        let play = self.play.as_ref().filter(|play| is_seated && play.is_loaded());
        let now = Situation {
            now: time,
            key: &self.entry.key.clone(),
            stake: place,
            state: &view.found,
            block: view.block,
            next_block: view.next_block,
            confirmed: confirmed && !is_asking,
            transcript: play.map(|play| &play.transcript),
            received: play.and_then(|play| play.received.as_ref()),
            concession: play.and_then(|play| play.concession),
            link,
            last_progress: play.map_or(time, |play| play.last_progress),
            disk: play.map_or(Disk::Ready, Play::disk),
            reloaded_at: self.reloaded_at,
            posting: self.posting,
            intent: self.input.intent(&round.wakeup()),
            withdraws: round.leaving || makes_way,
            margins: self.margins(),
        };
        let Decision { step, messages } = decide(&now);
        if let Some(play) = &self.play {
            play.send(messages);
        }
        let playing = play.filter(|_| place == StakeState::Playing);

        if let Some(Play { transcript, concession, .. }) = play {
            entry.concession = *concession;
            entry.last_reveal = entry.last_reveal.or(transcript.winner().and(transcript.reveal()));
        }
        entry.ending = (step == Step::Finish).then(|| match place {
            StakeState::Ended => {
                Ending::Settled { status, payout: status.payout(entry.role, entry.stake, &self.contract.terms) }
            }
            _ => Ending::Void,
        });
        if entry != self.entry {
            self.entry = entry.clone();
            round.save(move |database| entry.update(database));
        }

        let transcript = playing.map(|play| &play.transcript);
        let clock = match (transcript, now.state.deadline) {
            (Some(transcript), _) => now.clock(transcript),
            (None, Some(deadline)) if place == StakeState::Offered => Clock::Theirs(deadline.saturating_sub(now.block)),
            (None, _) => Clock::Stopped,
        };
        let wanted = transcript.filter(|transcript| transcript.wants_move() && now.concession.is_none());
        let ask = wanted.map(|transcript| Ask { throw: transcript.throws() + 1, last: transcript.last_throw() });
        let made_way = self.rivals.as_ref().is_some_and(Rivals::were_seen)
            && place == StakeState::Ended
            && status == Status::Cancelled;
        let progress = Progress {
            entry: self.entry.clone(),
            place,
            step,
            score: transcript.map(|transcript| transcript.role.own_first(transcript.score())),
            ask: self.input.ask(ask),
            clock,
            is_connected: link == Link::Up,
            is_cut_off: now.is_cut_off(),
            turn_cost: rough_turn_cost(&self.contract.chain, round.head),
            has_moved: transcript.is_some_and(Transcript::has_moved),
            is_opening_posted: now.is_opening_posted(),
            stalled: round.stalled && round.timing.dev,
            risk: self.risk(&now, clock),
            may_repeat: made_way || place == StakeState::Missed && self.locator.is_sure_of_miss(),
        };
        let is_on_chain = progress.is_cut_off || now.is_opening_posted() || transcript.is_none();
        round.hurried = place != StakeState::Offered && is_on_chain;
        let last = self.last.replace(progress.clone());
        if last.as_ref() != Some(&progress) {
            let is_off_chain = matches!(
                progress.step,
                Step::Write { .. } | Step::Reload | Step::Wait(Awaited::Disk | Awaited::Choice | Awaited::Opponent)
            );
            if last.is_none_or(|last| last.step != progress.step) && (!is_off_chain || progress.is_cut_off) {
                // A turn that is about to be signed holds a move that is still hidden.
                let step = Some(&progress.step).filter(|_| !is_off_chain);
                tracing::debug!(series = self.entry.id, block = view.block, confirmed, ?step, "decided");
                round.eventful = true;
            }
            tell(News::Progress(Box::new(progress.clone())));
        }
        self.carry_out(round, &view.found, progress)
    }

    fn patience(&self) -> Duration {
        let blocks = match self.last.as_ref().map(|last| last.place) {
            // A reorg can undo an ending until it is confirmed.
            Some(StakeState::Playing | StakeState::Ended) => 2 * self.window(),
            _ => self.window() + u64::from(self.contract.terms.offer_blocks),
        };
        self.timing.patience_for(blocks)
    }

    fn stake(&self) -> Option<(GameRef, Option<Risk>)> {
        Some((self.entry.game_ref(), self.last.as_ref().and_then(|last| last.risk.clone())))
    }
}
