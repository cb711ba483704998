//! Playing a game with no stake. Each step is saved before it leaves, so a player signs once for each step, for ever.

use std::collections::VecDeque;

use alloy::primitives::{B256, hex};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::steps::SignedGame;
use super::{Event, GameResult, Outcome, Question, STEPS, Sitting, Stop, WonBy};
use crate::rules::commitment::Secret;
use crate::rules::invitation::record::InvitationRecord;
use crate::rules::invitation::{Meeting, Message, Proposal};
use crate::rules::machine::Save;
use crate::rules::series::transcript::SPARE_TIES_OFF_CHAIN;
use crate::rules::series::turn::Role;

/// Everyone in a knock-out waits for the slowest series, so two strategies that tie are given little time.
const SPARE_TIES_IN_KNOCK_OUT: u32 = 20;

/// What is saved of a game, beside its steps.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Begun {
    /// In a knock-out.
    pub number: usize,
    pub role: Role,
    pub meeting: Meeting,
    /// Of the player's hash chain, at cards.
    pub seed: B256,
    pub is_over: bool,
    /// The player signs nothing more in this game.
    pub is_silent: bool,
}

pub struct Playing {
    pub signed: SignedGame,
    steps_saved: usize,
    /// Moves that were chosen before they were wanted.
    early_moves: VecDeque<u8>,
    /// What the player has been told of the game by this process. `None` until it has been announced.
    told: Option<Told>,
}

#[derive(Default)]
struct Told {
    throws: usize,
    opponent_has_chosen: bool,
    /// The number of steps at which the player was last shown an attack to defend.
    defence: usize,
}

impl Playing {
    pub fn restored(signed: SignedGame) -> Self {
        Self { steps_saved: signed.step_count(), signed, early_moves: VecDeque::new(), told: None }
    }
}

impl Sitting {
    pub(super) fn begin_game(&mut self, number: usize, role: Role, meeting: Meeting, seed: B256) {
        let begun = Begun { number, role, meeting, seed, is_over: false, is_silent: false };
        let terms = self.state.terms.as_ref().map(Proposal::of_each_game);
        self.game = terms.and_then(|terms| SignedGame::new(terms, &begun)).map(Playing::restored);
        self.state.game = Some(begun);
        self.out.saves.push(Save::clear(STEPS));
        self.announce_game(false);
    }

    /// A game takes one of the player's yeses, also when it goes on from an earlier process.
    fn announce_game(&mut self, is_resumed: bool) {
        let (Some(begun), Some(game)) = (&self.state.game, &mut self.game) else { return };
        if begun.is_over || game.told.is_some() {
            return;
        }
        game.told = Some(Told::default());
        self.yeses = self.yeses.saturating_sub(1);
        let [_, opponent] = begun.role.own_first(begun.meeting.players.clone());
        self.tell(Event::Began { role: begun.role, opponent, game: begun.number, is_resumed });
    }

    pub(super) fn unfinished_game(&self) -> Option<&SignedGame> {
        self.state.game.as_ref().filter(|begun| !begun.is_over)?;
        self.game.as_ref().map(|game| &game.signed)
    }

    /// The game, if this player may sign in it now.
    pub(super) fn signing_game(&self) -> Option<&SignedGame> {
        let is_silent = self.state.game.as_ref()?.is_silent;
        self.unfinished_game().filter(|_| !is_silent && self.peer.as_ref().is_some_and(|peer| peer.has_resumed))
    }

    pub(super) fn fall_silent(&mut self) {
        if let Some(begun) = &mut self.state.game {
            begun.is_silent = true;
        }
    }

    pub(super) fn games_question(&self) -> Option<Question> {
        match self.signing_game()? {
            SignedGame::Series(series) => series.ask().map(Question::Move),
            game @ SignedGame::Cards(cards) => {
                cards.awaiting_choice().filter(|_| game.is_own_turn()).map(Question::Attack)
            }
        }
    }

    pub(super) fn queue_move(&mut self, choice: u8) {
        let is_playing = self.unfinished_game().is_some();
        if let Some(game) = self.game.as_mut().filter(|_| is_playing) {
            game.early_moves.push_back(choice);
        }
    }

    pub(super) fn choose_place(&mut self, place: u8) {
        let Some(Question::Attack(game)) = self.question() else { return };
        let is_standing = game.targets().get(usize::from(place)).is_some_and(Option::is_some);
        if let Some(Playing { signed: SignedGame::Cards(cards), .. }) = self.game.as_mut().filter(|_| is_standing) {
            cards.place = Some(place);
        }
        self.close_question();
    }

    pub(super) fn resign_game(&mut self) {
        if let Some(Playing { signed: SignedGame::Series(series), .. }) = &mut self.game {
            series.resign();
        }
    }

    pub(super) fn receive_step(&mut self, message: Message) -> Result<(), Stop> {
        let Some(game) = &mut self.game else { return Ok(()) };
        let steps_before = game.signed.step_count();
        game.signed.receive(message)?;
        if game.signed.step_count() > steps_before {
            self.due_since = None;
        }
        Ok(())
    }

    pub(super) fn merge_steps(&mut self, skipped: usize, steps: Vec<Message>) -> Result<(), Stop> {
        self.announce_game(true);
        let is_silent = self.state.game.as_ref().is_some_and(|begun| begun.is_silent && !begun.is_over);
        let Some(game) = &mut self.game else { return Ok(()) };
        match game.signed.merge(skipped, steps) {
            Err(Stop::UnsavedStep) => self.fall_silent(),
            Ok(()) if is_silent => {}
            merged => return merged,
        }
        self.give_up_game(Stop::UnsavedStep)
    }

    /// Signs, saves and sends whatever is due, and tells the player what has happened.
    pub(super) fn play_on(&mut self) {
        if self.signing_game().is_some() {
            self.announce_game(true);
            self.sign_and_send();
        }
        self.tell_progress();
        if self.unfinished_game().is_some_and(SignedGame::is_over) {
            self.end_if_decided();
        }
    }

    fn sign_and_send(&mut self) {
        self.choose_next_move();
        let (Some(begun), Some(game)) = (&self.state.game, &mut self.game) else { return };
        let number = begun.number;
        let steps_before = game.signed.step_count();
        let messages = game.signed.act(&self.setup.identity.key);
        if game.signed.step_count() > steps_before {
            self.due_since = None;
        }
        // A reveal answers the guest's turn, so that turn must be saved, or the guest could sign another after a restart.
        if !messages.is_empty() {
            self.save_steps();
        }
        for message in messages {
            self.send_in_game(number, message);
        }
    }

    fn choose_next_move(&mut self) {
        let Some(Playing { signed: SignedGame::Series(series), early_moves, .. }) = &mut self.game else { return };
        let Some(mut choice) = series.ask().and_then(|_| early_moves.pop_front()) else { return };
        let transcript = series.seen.transcript();
        let spare_ties = if self.entrant.is_some() { SPARE_TIES_IN_KNOCK_OUT } else { SPARE_TIES_OFF_CHAIN };
        if !self.setup.is_person && transcript.excess_ties() >= spare_ties {
            choice = self.rng.random_range(0..transcript.move_count as u8);
            self.out.events.push(Event::MovedToEndTies);
        }
        if usize::from(choice) < transcript.move_count {
            series.choose(Secret { choice, salt: hex::encode(self.rng.random::<[u8; 32]>()) });
        }
        self.close_question();
    }

    fn save_steps(&mut self) {
        let Some(Playing { signed, steps_saved, .. }) = &mut self.game else { return };
        for (message, place) in signed.steps_from(*steps_saved).zip(*steps_saved..) {
            self.out.saves.push(Save::put(STEPS, place, &signed.to_save(message)));
        }
        *steps_saved = signed.step_count();
    }

    fn tell_progress(&mut self) {
        let Some(Playing { signed, told: Some(told), .. }) = &mut self.game else { return };
        let events = &mut self.out.events;
        let (steps, is_own_turn) = (signed.step_count(), signed.is_own_turn());
        match signed {
            SignedGame::Series(series) => {
                // After a restart only the latest throw is told, since only its score is at hand.
                let count = series.seen.throws().len();
                if let Some(throw) = series.throws_after(told.throws).next_back() {
                    events.push(Event::Thrown { number: count as u32, throw, score: series.score() });
                }
                told.throws = count;
                let has_chosen = series.opponent_has_chosen();
                if std::mem::replace(&mut told.opponent_has_chosen, has_chosen) != has_chosen {
                    events.push(Event::OpponentHasChosen(has_chosen));
                }
            }
            SignedGame::Cards(cards) => {
                events.extend(cards.untold.drain(..).map(|(event, after)| Event::Cards(event, after)));
                if let Some(game) = cards.awaiting_choice().filter(|_| !is_own_turn && told.defence != steps) {
                    told.defence = steps;
                    events.push(Event::Defending(game));
                }
            }
        }
    }

    /// Ends the game if the messages so far give it a result, even one that is not signed. Gives whether they do.
    pub(super) fn end_if_decided(&mut self) -> bool {
        let decided = self.unfinished_game().map(SignedGame::outcome);
        let Some((outcome, how)) = decided.filter(|(outcome, _)| *outcome != Outcome::Unfinished) else { return false };
        self.end_game(outcome, how);
        true
    }

    pub(super) fn end_game(&mut self, outcome: Outcome, how: WonBy) {
        self.announce_game(true);
        self.tell_progress();
        self.save_steps();
        let Some(result) = self.result_so_far(outcome, how) else { return };
        if let Some(begun) = &mut self.state.game {
            begun.is_over = true;
        }
        self.due_since = None;
        if how != WonBy::Walkover {
            self.out.scores.push((result.opponent.clone(), outcome));
        }
        self.add_result(result);
        self.tell_record();
    }

    /// The result is not saved, since a later process can go on with the game.
    pub(super) fn leave_game_unfinished(&mut self) {
        if self.unfinished_game().is_some() && self.prepared.is_some() {
            self.tell_progress();
            self.results.extend(self.result_so_far(Outcome::Unfinished, WonBy::Score));
            self.tell_record();
        }
    }

    fn result_so_far(&self, outcome: Outcome, how: WonBy) -> Option<GameResult> {
        let begun = self.state.game.as_ref()?;
        let (score, throws) = match &self.game.as_ref()?.signed {
            SignedGame::Series(series) => {
                (Some(series.score()), series.throws_after(0).map(|throw| [throw.own, throw.other]).collect())
            }
            SignedGame::Cards(_) => (None, Vec::new()),
        };
        let [_, opponent] = begun.role.own_first(begun.meeting.players.clone());
        Some(GameResult { game: begun.number, opponent, outcome, how, score, throws, stake: None })
    }

    /// Of the latest game with no stake, as far as it has been played.
    pub fn record(&self) -> Option<InvitationRecord> {
        self.game.as_ref()?.signed.record(self.state.terms.as_ref()?, self.state.game.as_ref()?.meeting.clone())
    }

    fn tell_record(&mut self) {
        if self.setup.wants_record
            && let Some(record) = self.record()
        {
            self.tell(Event::Record(Box::new(record)));
        }
    }
}
