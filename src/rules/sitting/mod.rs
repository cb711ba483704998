//! A *sitting* is all the games that someone plays on one invitation. [`Sitting`] plays either side of any sitting, as a
//! state machine with no I/O, clock or randomness of its own.
//!
//! Each input only records a fact. `advance` then works out from the facts whatever is due, so the order in which they came
//! does not matter, and a restart needs no code of its own. Each file adds one part of the machine:
//!
//! | File | Part |
//! |---|---|
//! | `seat` | Who is at the far end, and what happens when they go |
//! | `friends` | Two players: going on from what was saved, and agreeing on each game |
//! | `entrant` | A knock-out: checking what the organiser announces, and playing when called |
//! | `unstaked` | A series or a card game with no chain, whose `steps` are saved before they are sent |
//! | `reload` | What a page needs to go on as if it had never stopped |
//! | `agreement` | A series for a stake, until both have staked: the wallets, a gift, and the offer |
//! | `stakes` | The stakes that are live, and their results |

mod agreement;
mod entrant;
mod friends;
pub mod orders;
#[cfg(any(feature = "web", test))]
mod reload;
mod seat;
mod stakes;
mod steps;
#[cfg(test)]
mod tests;
mod unstaked;
mod vocabulary;

use std::time::Duration;

use alloy::primitives::{Address, B256, U256};
use rand::rngs::ChaCha20Rng;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use self::agreement::Agreement;
pub use self::agreement::MOST_JOINS;
use self::entrant::Entrant;
use self::orders::Report;
use self::seat::{Peer, Seat};
use self::stakes::LiveStake;
pub use self::steps::SignedGame;
use self::unstaked::{Begun, Playing};
pub use self::vocabulary::{
    Ending, Event, GameResult, Input, Interrupted, Outcome, Outputs, Part, Patience, Question, Setup, Stop, WonBy,
};
use super::invitation::message::Excuse;
use super::invitation::{Message, Proposal};
use super::machine::{Clock, Save, Saved, ToPeer};
use crate::rules::error::Problem;
use crate::{Error, ErrorKind, Result};

// The lists that a sitting saves.
const STATE: &str = "state";
const STEPS: &str = "steps";
const RESULTS: &str = "results";

pub struct Sitting {
    setup: Setup,
    state: State,
    /// The state as it was last saved.
    saved_state: Option<State>,
    results: Vec<GameResult>,

    /// How many more games the player has said yes to.
    yeses: u64,
    /// Those yeses came with the command, and not from a question.
    has_first_yeses: bool,
    /// `Some` once the player has accepted the terms: how long a transaction may take.
    prepared: Option<Duration>,
    is_preparing: bool,
    wallet_proof: Option<super::signing::Signature>,
    peer: Option<Peer>,
    /// Since when there has been no connection.
    alone_since: Option<Duration>,
    /// Since when a message that needs no choice has been due.
    due_since: Option<Duration>,
    /// The latest game with no stake. It is kept after its end, since the opponent may lack its last steps.
    game: Option<Playing>,
    agreement: Option<Agreement>,
    is_giving: bool,
    /// What the staked series in play is asking.
    stakes_ask: Option<super::moves::Ask>,
    entrant: Option<Entrant>,
    asked: Option<Question>,
    ending: Option<Ending>,

    clock: Clock,
    rng: ChaCha20Rng,
    out: Outputs,
}

/// What must outlive the process, beside the steps and the results. It is saved whenever it has changed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct State {
    /// What proves a guest's seat.
    seat_secret: B256,
    /// The player's share in a knock-out's draw.
    entry_value: B256,
    terms: Option<Proposal>,
    /// Whose the other seat is. It is `None` until the first game begins.
    friend: Option<Seat>,
    /// The seed of the player's value for the next game, from when they first send it.
    next_seed: Option<B256>,
    game: Option<Begun>,
    /// The values of a game that was lost for want of its saved state, so that it counts only once.
    given_up: Option<[B256; 2]>,
    /// A knock-out's draw, which must not change.
    draw: Option<B256>,
    /// The latest game of a knock-out in which the chain has shown both stakes, with that series' id.
    staked_game: Option<(usize, alloy::primitives::U64)>,
    stakes: Vec<LiveStake>,
    stakes_made: u32,
    /// The gas of stakes that got no game.
    gas_missed: u64,
    /// What a host has given since a series was last played, and to which wallet.
    unplayed_gift: Option<(Address, U256)>,
    /// A guest has asked for a gift, and does not know what has come of that.
    awaits_gift: bool,
}

impl Sitting {
    /// `saved` is empty for a new sitting. `entropy` must be fresh each time.
    pub fn new(setup: Setup, saved: &Saved, entropy: [u8; 32]) -> Result<Self> {
        let mut rng = ChaCha20Rng::from_seed(entropy);
        let saved_state: Option<State> = saved.one(STATE)?;
        let mut state = saved_state.clone().unwrap_or_else(|| State::new(&mut rng));
        if let Part::Host(terms) = &setup.part {
            state.terms = Some(terms.clone());
        }
        let game = match (&state.game, state.terms.as_ref().map(Proposal::of_each_game)) {
            (Some(begun), Some(terms)) => {
                Some(Playing::restored(SignedGame::restore(terms, begun, saved.list(STEPS)?)?))
            }
            _ => None,
        };
        let is_host = matches!(setup.part, Part::Host(_));
        Ok(Self {
            yeses: setup.games.unwrap_or(1),
            has_first_yeses: true,
            prepared: None,
            is_preparing: is_host,
            wallet_proof: None,
            peer: None,
            alone_since: (is_host && state.friend.is_some()).then_some(Duration::ZERO),
            due_since: None,
            agreement: None,
            is_giving: false,
            stakes_ask: None,
            entrant: None,
            asked: None,
            ending: None,
            clock: Clock::default(),
            out: Outputs::default(),
            results: saved.list(RESULTS)?,
            setup,
            state,
            saved_state,
            game,
            rng,
        })
    }

    /// `now` is the wall clock's time, from any fixed start.
    pub fn handle(&mut self, input: Input, now: Duration) -> Outputs {
        self.clock.advance(now);
        if let Err(stop) = self.take(input) {
            self.stop(stop);
        }
        if let Err(stop) = self.advance() {
            self.stop(stop);
        }
        let question = self.question();
        if std::mem::replace(&mut self.asked, question) != question {
            self.tell(Event::Asked(question));
        }
        if self.saved_state.as_ref() != Some(&self.state) {
            self.out.saves.push(Save::put(STATE, 0, &self.state));
            self.saved_state = Some(self.state.clone());
        }
        std::mem::take(&mut self.out)
    }

    /// While this is false, the driver holds back whatever comes from peers.
    pub fn is_listening(&self) -> bool {
        !self.is_preparing && !self.entrant.as_ref().is_some_and(Entrant::awaits_chain)
    }

    /// `Some` once nothing is left to do.
    pub fn ending(&self) -> Option<&Ending> {
        let has_live_money = self.prepared.is_some() && !self.state.stakes.is_empty() || self.is_giving;
        self.ending.as_ref().filter(|_| !has_live_money && self.peer.is_none())
    }

    pub fn may_yet_get_a_gift(&self) -> bool {
        self.state.awaits_gift
    }

    /// Whether a later process could go on from what is saved.
    pub fn is_worth_keeping(&self) -> bool {
        let is_in_knock_out = self.state.draw.is_some() && !self.entrant.as_ref().is_some_and(Entrant::is_over);
        self.state.game.as_ref().is_some_and(|game| !game.is_over) || !self.state.stakes.is_empty() || is_in_knock_out
    }

    pub fn identity_key(&self) -> Address {
        self.setup.identity.key.address()
    }

    pub fn seat_secret(&self) -> B256 {
        self.state.seat_secret
    }

    /// The oldest first, with those of earlier processes.
    pub fn results(&self) -> &[GameResult] {
        &self.results
    }

    fn take(&mut self, input: Input) -> Result<(), Stop> {
        match input {
            Input::Tick => {}
            Input::Peer(id, news) => self.hear(id, news)?,
            Input::Chain(Report::Stake(number, news)) => self.hear_of_stake(number, news)?,
            Input::Chain(Report::Advancer(advancer)) => self.confirm_result(advancer)?,
            Input::Chain(report) => self.hear_of_funds(report)?,
            Input::Prepared { time_to_land, wallet_proof } => {
                self.wallet_proof = wallet_proof;
                self.start(time_to_land);
            }
            Input::Move(choice) if self.is_staking() => self.choose_for_stake(choice),
            Input::Move(choice) => self.queue_move(choice),
            Input::Attack(place) => self.choose_place(place),
            Input::Resign if self.is_staking() => self.resign_stake(),
            Input::Resign => self.resign_game(),
            Input::Answer(question, is_yes) => self.answer(question, is_yes)?,
            Input::NoMoreMoves(why) if self.is_staking() => self.finish_at_random(why),
            Input::NoMoreMoves(why) => self.give_up_game(Stop::Failed(why))?,
            Input::Quit => return Err(Stop::Left),
            Input::Failed(error) => return Err(Stop::Failed(error)),
        }
        Ok(())
    }

    fn start(&mut self, time_to_land: Duration) {
        if !std::mem::take(&mut self.is_preparing) {
            return;
        }
        self.prepared = Some(time_to_land);
        if let Some(Proposal::KnockOut(terms)) = &self.state.terms {
            self.yeses = terms.rounds().into();
            self.entrant = Some(Entrant::new(terms.clone()));
        }
        self.resume_stakes();
        self.greet();
    }

    fn answer(&mut self, question: Question, is_yes: bool) -> Result<(), Stop> {
        match question {
            _ if self.question() != Some(question) => {}
            Question::Again(_) if is_yes => {
                self.yeses = 1;
                self.has_first_yeses = false;
            }
            Question::Again(_) => return Err(Stop::Done),
            Question::Give { .. } if is_yes => self.agree_to_gift(),
            Question::Give { .. } => return Err(Stop::Failed(Error::of(Problem::Declined, "you said no to the gift"))),
            Question::Move(_) | Question::Attack(_) => {}
        }
        Ok(())
    }

    fn advance(&mut self) -> Result<(), Stop> {
        if self.ending.is_some() {
            self.take_leave();
            return Ok(());
        }
        self.play_on();
        if self.entrant.is_none() && self.prepared.is_some() {
            self.agree_on_next_game()?;
            self.play_on();
        }
        if let Err(stop) = self.agree_on_stake() {
            self.give_up_game(stop)?;
        }
        self.check_clocks()
    }

    fn question(&self) -> Option<Question> {
        // A staked series is played out, whatever else has ended.
        if let Some(ask) = self.stakes_ask.filter(|_| self.is_staking()) {
            return Some(Question::Move(ask));
        }
        let is_between_games = self.entrant.is_none() && !self.is_in_a_game();
        match self.ending {
            Some(_) => None,
            // A player who has said how many games they want is not asked for another.
            None if is_between_games && self.yeses == 0 => {
                self.setup.games.is_none().then_some(Question::Again(self.results.len()))
            }
            None => self.gift_question().or_else(|| self.games_question()),
        }
    }

    /// The same question can be due again at once, and is then asked afresh.
    fn close_question(&mut self) {
        if self.asked.take().is_some() {
            self.tell(Event::Asked(None));
        }
    }

    fn is_in_a_game(&self) -> bool {
        self.unfinished_game().is_some() || self.agreement.is_some() || self.is_staking()
    }

    fn check_clocks(&mut self) -> Result<(), Stop> {
        self.check_connection()?;
        let is_up = self.peer.as_ref().is_some_and(|peer| peer.is_up);
        let Some((patience, stop)) = self.awaited_formality().filter(|_| is_up) else {
            self.due_since = None;
            return Ok(());
        };
        let since = *self.due_since.get_or_insert(self.clock.now());
        if !self.clock.has_passed(patience, since) {
            return Ok(());
        }
        if let Some(peer) = &mut self.peer {
            peer.is_silent = true;
        }
        if self.end_if_decided() { Ok(()) } else { Err(stop) }
    }

    /// How long to wait for a message that needs no choice, if one is due, and how to stop without it.
    fn awaited_formality(&self) -> Option<(Duration, Stop)> {
        let patience = self.setup.patience.formality;
        if !self.peer.as_ref()?.has_terms {
            return Some((patience, Stop::foul("never said what the game is")));
        }
        // In a knock-out, the organiser keeps the time.
        let time_to_land = self.prepared.filter(|_| self.entrant.is_none())?;
        if self.signing_game().is_some_and(SignedGame::awaits_formality) {
            return Some((patience, Stop::Silent));
        }
        // These messages wait for a read of the chain, or for an earlier series to pay out.
        self.awaited_in_agreement().map(|stop| (patience + time_to_land * 2, stop))
    }

    /// Ends the sitting. Live stakes are still seen through, and any that has no game is taken back.
    fn stop(&mut self, stop: Stop) {
        self.is_preparing = false;
        if self.ending.is_some() {
            return;
        }
        self.end_if_decided();
        let interrupted = self.interrupted();
        let owes_last_turn = matches!(stop, Stop::Done) && self.peer.as_ref().is_some_and(|peer| !peer.is_silent);
        self.leave_game_unfinished();
        self.agreement = None;
        self.withdraw_stakes();
        if !self.is_host() && (self.prepared.is_none() || self.state.awaits_gift) && self.entrant.is_none() {
            self.send_if_understood(Message::Leaving { reason: excuse_for(&stop) });
        }
        self.due_since = Some(self.clock.now());
        self.take_leave();
        if !self.state.stakes.is_empty() && self.prepared.is_some() {
            self.tell(Event::Settling);
        }
        self.ending = Some(Ending { stop, interrupted, owes_last_turn });
    }

    /// Says goodbye, once no gift can be on its way. A host waits for its own to be mined, and a guest who has asked for one
    /// waits for the host's goodbye.
    fn take_leave(&mut self) {
        let Some(peer) = &self.peer else { return };
        let patience = self.setup.patience.formality + self.prepared.unwrap_or_default() * 2;
        let has_waited = self.due_since.is_none_or(|since| self.clock.has_passed(patience, since));
        let awaits_host = self.state.awaits_gift && peer.visitor.is_current && peer.is_up && !has_waited;
        if !self.is_giving && !awaits_host {
            self.out.sends.push((peer.id, ToPeer::Goodbye));
            self.peer = None;
        }
    }

    fn interrupted(&self) -> Interrupted {
        if self.prepared.is_none() {
            Interrupted::Nothing
        } else if let Some(entrant) = &self.entrant {
            if entrant.is_still_in() { Interrupted::KnockOut } else { Interrupted::Nothing }
        } else if let Some(game) = self.unfinished_game() {
            Interrupted::Game { was_own_turn: game.is_own_turn() }
        } else if let Some(stake) = self.stake_in_play() {
            if stake.has_begun { Interrupted::Nothing } else { Interrupted::Offer }
        } else if self.agreement.is_some() {
            Interrupted::Agreement
        } else {
            Interrupted::Nothing
        }
    }

    /// This player cannot go on with the present game. That ends the sitting, unless they may yet advance in a knock-out, or
    /// must stay for everyone else's sake.
    fn give_up_game(&mut self, stop: Stop) -> Result<(), Stop> {
        let is_staked = matches!(self.state.terms.as_ref().map(Proposal::of_each_game), Some(Proposal::Stake(_)));
        let stays = is_staked || self.setup.part == Part::Organiser || matches!(stop, Stop::UnsavedStep);
        if self.entrant.is_none() || !stays {
            return Err(stop);
        }
        self.agreement = None;
        self.fall_silent();
        self.tell(Event::Setback(stop));
        Ok(())
    }

    fn add_result(&mut self, result: GameResult) -> usize {
        let place = self.results.len();
        self.out.saves.push(Save::put(RESULTS, place, &result));
        self.results.push(result.clone());
        self.tell(Event::Over(result));
        place
    }

    fn change_result(&mut self, place: usize, result: GameResult) {
        self.out.saves.push(Save::put(RESULTS, place, &result));
        self.results[place] = result;
    }

    fn tell(&mut self, event: Event) {
        self.out.events.push(event);
    }

    fn send(&mut self, message: Message) {
        if let Some(peer) = &self.peer {
            self.out.sends.push((peer.id, ToPeer::Message(message)));
        }
    }

    /// For a message of the protocol's second revision.
    fn send_if_understood(&mut self, message: Message) {
        if self.peer.as_ref().is_some_and(|peer| peer.visitor.is_current) {
            self.send(message);
        }
    }

    /// In a knock-out, a game's messages go through the organiser.
    fn send_in_game(&mut self, game: usize, message: Message) {
        self.send(if self.entrant.is_some() { Message::Play { game, message: Box::new(message) } } else { message });
    }
}

impl State {
    fn new(rng: &mut ChaCha20Rng) -> Self {
        Self {
            seat_secret: B256::new(rng.random()),
            entry_value: B256::new(rng.random()),
            terms: None,
            friend: None,
            next_seed: None,
            game: None,
            given_up: None,
            draw: None,
            staked_game: None,
            stakes: Vec::new(),
            stakes_made: 0,
            gas_missed: 0,
            unplayed_gift: None,
            awaits_gift: false,
        }
    }
}

fn excuse_for(stop: &Stop) -> Excuse {
    let Stop::Failed(error) = stop else { return if let Stop::Foul(_) = stop { Excuse::Other } else { Excuse::Quit } };
    match error.kind() {
        _ if error.is(Problem::Declined) => Excuse::Declined,
        ErrorKind::Usage => Excuse::Mistake,
        ErrorKind::Unreachable => Excuse::NoChain,
        _ => Excuse::Other,
    }
}
