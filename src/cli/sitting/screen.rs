//! A sitting's events, in words.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use super::knock_out::KnockOutScreen;
use super::people::{self, Acquaintance};
use super::prepare::Staking;
use super::{Preferences, reconnection_wait, words};
use crate::Error;
use crate::chain::series::SeriesContract;
use crate::chain::sitting::Shown;
use crate::chain::stakes::{Game, News, Progress, StakeState};
use crate::cli::commands::cards::explain_rules_once;
use crate::cli::context::Context;
use crate::cli::report::narrator::{Narrator, SittingNarration};
use crate::cli::report::results::menu;
use crate::cli::report::scoreboard::Scoreboard;
use crate::cli::staking::Playable;
use crate::cli::ui::card_display::{Answer, CardDisplay};
use crate::cli::ui::risk::at_risk;
use crate::cli::ui::status::StatusLine;
use crate::cli::ui::{Stream, Ui, keyboard};
use crate::rules::amount::rounded_ether;
use crate::rules::invitation::cards::CardEvent;
use crate::rules::invitation::record::InvitationRecord;
use crate::rules::invitation::{Person, Proposal};
use crate::rules::moves::Moves;
use crate::rules::name::{YOU, in_line, look_alike};
use crate::rules::series::turn::Role;
use crate::rules::sitting::{Event, GameResult, Outcome, Question, Stop, WonBy};
use crate::rules::text::excerpt;
use crate::store::records;

#[expect(clippy::struct_excessive_bools, reason = "they are independent facts about the screen")]
pub struct Screen {
    pub ui: Ui,
    pub preferences: Preferences,
    is_host: bool,
    /// `None` until the player has accepted them.
    pub terms: Option<Proposal>,
    pub moves: Option<Arc<Moves>>,
    pub staking: Option<Staking>,
    pub knock_out: Option<KnockOutScreen>,
    is_typed: bool,

    /// The friend, or the organiser.
    pub far_end: Acquaintance,
    /// In the latest game.
    opponent: Acquaintance,
    /// What the opponent of each game of a knock-out was called. Between friends every game is 0.
    pub opponents: BTreeMap<usize, String>,
    role: Role,
    /// Of this process, for the running score.
    results: Vec<GameResult>,
    /// The running score that is the last thing on the screen.
    pub shown_score: Option<String>,

    question: Option<Question>,
    is_prompt_open: bool,
    status: Option<StatusLine>,
    opponent_has_chosen: bool,
    /// The stake in play, with its number and its latest progress.
    stake: Option<(u32, Narrator<SeriesContract>, Option<Progress<SeriesContract>>)>,
    breaks: u32,
}

impl Screen {
    pub fn new(context: &Context, preferences: &Preferences, is_host: bool, knock_out: Option<KnockOutScreen>) -> Self {
        Self {
            ui: context.ui.clone(),
            preferences: preferences.clone(),
            is_host,
            terms: None,
            moves: None,
            staking: None,
            knock_out,
            is_typed: false,
            far_end: Acquaintance::called("the host"),
            opponent: Acquaintance::called("your friend"),
            opponents: BTreeMap::new(),
            role: Role::Host,
            results: Vec::new(),
            shown_score: None,
            question: None,
            is_prompt_open: false,
            status: None,
            opponent_has_chosen: false,
            stake: None,
            breaks: 0,
        }
    }

    pub fn equip(&mut self, terms: Proposal, moves: Option<Arc<Moves>>, staking: Option<Staking>, is_typed: bool) {
        if let Proposal::KnockOut(terms) = &terms {
            self.knock_out.get_or_insert_with(|| KnockOutScreen::new(&self.ui, &self.preferences, terms));
        }
        (self.terms, self.moves, self.staking, self.is_typed) = (Some(terms), moves, staking, is_typed);
    }

    pub fn opponent(&self) -> &str {
        &self.opponent.shown
    }

    pub fn opponents_plain_name(&self) -> &str {
        &self.opponent.plain
    }

    /// The player's own first.
    pub fn names(&self) -> [String; 2] {
        let own = self.knock_out.as_ref().and_then(KnockOutScreen::own_name);
        let own = own.unwrap_or(self.preferences.identity.name.as_str());
        [if look_alike(own, &self.opponent.plain) { YOU.into() } else { in_line(own) }, self.opponent.shown.clone()]
    }

    pub fn cards(&self) -> CardDisplay {
        CardDisplay::against(self.role.own_first([0, 1])[0], self.opponent())
    }

    pub fn takes_commands(&self) -> bool {
        self.knock_out.as_ref().is_some_and(KnockOutScreen::takes_commands)
    }

    pub fn take_command(&self, line: &str) {
        self.knock_out.iter().for_each(|knock_out| knock_out.take_command(line));
    }

    pub fn say(&mut self, text: impl Display) {
        self.close_prompt();
        self.shown_score = None;
        self.ui.news(text);
    }

    pub fn warn_of(&mut self, error: &Error) {
        self.close_prompt();
        self.ui.warn_of(error);
    }

    pub fn close_prompt(&mut self) {
        if std::mem::take(&mut self.is_prompt_open) {
            self.ui.write(Stream::News, "\n".into());
        }
    }

    /// A terminal has echoed the player's Enter, which ends the prompt's line.
    pub fn note_enter(&mut self) {
        self.is_prompt_open &= !keyboard::is_present();
        self.close_prompt();
    }

    pub fn prompt_again(&mut self) {
        let prompt = match (self.question, &self.staking) {
            (Some(Question::Again(_)), _) => "Again? [Y/n] ".into(),
            (Some(Question::Give { amount, .. }), Some(Staking { network, .. })) => {
                let (sum, chain) = (rounded_ether(amount), network.chain.id());
                format!("Give {} {sum} on {} (chain {chain})? [y/N] ", self.opponent(), network.name)
            }
            (Some(Question::Attack(game)), _) if self.is_typed => Answer::prompt(&game),
            _ => return,
        };
        if !std::mem::replace(&mut self.is_prompt_open, true) {
            self.ui.write(Stream::News, prompt);
        }
    }

    /// A staked series that has begun is played out, whatever asked it to stop. This tells the player so.
    pub fn explain_stop(&mut self, can_type: bool) {
        self.close_prompt();
        let (Some((_, _, Some(now))), Some(Staking { players, .. })) = (&self.stake, &self.staking) else { return };
        if let Some(risk) =
            now.risk.as_ref().filter(|_| now.state == StakeState::Playing && !SeriesContract::is_decided(now))
        {
            self.ui.warn(format!("if you leave, {}", at_risk(risk)));
            self.ui.news(SeriesContract::choices_on_stop(&players.series, now, can_type));
        }
    }

    pub fn show(&mut self, context: &Context, item: &Shown) {
        match item {
            Shown::Event(event) => self.show_event(context, event),
            Shown::Stake(number, news) => self.show_stake(context, *number, news),
        }
    }

    fn show_event(&mut self, context: &Context, event: &Event) {
        let opponent = self.opponent().to_owned();
        let was_prompting = self.is_prompt_open;
        match event {
            Event::Asked(question) => return self.ask(*question),
            Event::Met(person) => self.meet(context, person),
            Event::SeatFreed(stop) => self.say(format!("{}. The line works again.", words::explain(stop, &opponent))),
            Event::ConnectionBroke | Event::ConnectionMended => self.tell_of_break(),
            Event::AwaitingAnswer => self.say(format!("Waiting for {opponent} to answer.")),
            Event::Began { role, opponent, game, is_resumed } => {
                self.begin(context, *role, opponent, *game, *is_resumed)
            }
            Event::OpponentHasChosen(has_chosen) => self.opponent_has_chosen = *has_chosen,
            Event::Thrown { number, throw, score } => self.on_scoreboard(|board| board.throw(*number, *throw, *score)),
            Event::MovedToEndTies => self.say("The ties could go on for ever, so your move was made at random."),
            Event::Cards(CardEvent::Dealt, game) => self.say(self.cards().opening(game)),
            Event::Cards(CardEvent::Attacked { attack, before }, game) => {
                self.say(self.cards().narrate(attack, before, game));
                game.end.iter().for_each(|_| self.say(self.cards().ending(game)));
            }
            Event::Defending(game) if self.is_typed => {
                self.say(format!("{}\nWaiting for {opponent} to choose.", self.cards().draw(game)));
            }
            Event::Over(result) => self.end_game(result),
            Event::Corrected(result) => self.correct(result),
            Event::Record(record) => self.save_record(record),
            Event::Setback(stop) => self.warn_of(&words::explain(stop, &opponent)),
            Event::AwaitingGift => self.say(format!("Waiting for {opponent} to send you the stake and the gas.")),
            Event::Giving(amount) => self.say(format!("{opponent} needs {}. Sending it.", rounded_ether(*amount))),
            Event::GiftReceived(amount) => {
                let sum = rounded_ether(*amount);
                self.say(format!("{opponent} has given you {sum}. What is left of it goes back when you leave."));
            }
            Event::StakeMissed => {
                self.say(format!("{opponent}'s offer was not there to join, so your stake is still yours."))
            }
            Event::Settling
                if self.staking.as_ref().is_some_and(|staking| staking.players.series.confirmations > 1) =>
            {
                self.say("Stay a moment: the last series is being settled and confirmed.");
            }
            Event::Lobby(_)
            | Event::Placed(_)
            | Event::Seated { .. }
            | Event::Drawn { .. }
            | Event::Bracket { .. }
            | Event::Overruled => {
                self.knock_out.iter_mut().for_each(|knock_out| knock_out.show(context, event));
            }
            Event::Proposed(_) | Event::Defending(_) | Event::Settling => {}
        }
        if was_prompting {
            self.prompt_again();
        }
        self.show_status();
    }

    fn ask(&mut self, question: Option<Question>) {
        self.close_prompt();
        self.question = question;
        match question {
            Some(Question::Again(_)) => {
                let score = words::running_score(&self.results, &self.names());
                if let Some(score) = &score {
                    self.say(score);
                }
                self.shown_score = score;
            }
            Some(Question::Give { amount, .. }) => self.say(format!(
                "{} needs {} for the stake, and for the gas that rps keeps for a dispute.",
                self.opponent(),
                rounded_ether(amount)
            )),
            Some(Question::Attack(game)) if self.is_typed => self.say(self.cards().draw(&game)),
            _ => {}
        }
        self.prompt_again();
        self.show_status();
    }

    fn show_status(&mut self) {
        let names = self.names();
        let (Some(status), Some(moves)) = (&mut self.status, &self.moves) else { return };
        let ask = if let Some(Question::Move(ask)) = self.question { Some(ask) } else { None };
        status.show(Scoreboard { names: [&names[0], &names[1]], moves }.status(ask, self.opponent_has_chosen));
    }

    fn on_scoreboard(&mut self, line: impl FnOnce(&Scoreboard) -> String) {
        let [own, other] = self.names();
        if let Some(moves) = self.moves.clone() {
            self.say(line(&Scoreboard { names: [&own, &other], moves: &moves }));
        }
    }

    fn meet(&mut self, context: &Context, person: &Person) {
        let is_first = self.terms.is_none();
        if self.knock_out.is_some() {
            return;
        }
        self.close_prompt();
        self.far_end = people::meet(context, person);
        self.opponent = self.far_end.clone();
        if self.is_host {
            self.ui.ring_bell();
        }
        if self.is_host || !is_first {
            self.say(format!("{} has joined.", self.opponent()));
        }
    }

    /// Only the first break and its repair are told. A connection that keeps breaking would otherwise fill the screen.
    fn tell_of_break(&mut self) {
        self.breaks += 1;
        match self.breaks {
            1 if self.knock_out.is_some() => self.say("The connection broke. Trying again, and your place is kept."),
            1 => self.say(format!(
                "The connection broke. Trying again for {}.",
                indicatif::HumanDuration(reconnection_wait())
            )),
            2 => self.say("Connected again. Further breaks will not be reported."),
            _ => {}
        }
    }

    fn begin(&mut self, context: &Context, role: Role, opponent: &Person, game: usize, is_resumed: bool) {
        self.role = role;
        self.opponent_has_chosen = false;
        match &self.knock_out {
            Some(knock_out) => {
                self.opponent = knock_out.meet(context, game, role, opponent);
                self.ui.ring_bell();
                self.say(format!("\nYou play {}.", self.opponent()));
            }
            None if self.opponent.key != Some(opponent.key) => self.opponent = people::meet(context, opponent),
            None => {}
        }
        self.opponents.insert(game, self.opponent.plain.clone());
        if is_resumed {
            self.say("The game goes on from where it stopped.");
        }
        let is_at_keyboard = self.is_typed && keyboard::is_present();
        match self.moves.clone() {
            _ if self.staking.is_some() => {}
            None if self.is_typed => explain_rules_once(|rules| self.ui.news(rules)),
            None => {}
            Some(moves) => {
                if is_at_keyboard {
                    self.say(format!("\nMoves: {}", excerpt(&menu(&moves))));
                }
                self.on_scoreboard(|board| board.heading());
                self.status = is_at_keyboard.then(|| StatusLine::new(&self.ui));
            }
        }
    }

    fn end_game(&mut self, result: &GameResult) {
        self.status = None;
        self.results.push(result.clone());
        // A card game that was played to its end has told its own result.
        if result.score.is_some() || result.how != WonBy::Score {
            self.say(words::verdict(result, self.opponent()));
        }
        self.save_staked_record(result);
    }

    fn correct(&mut self, result: &GameResult) {
        let row = |result: &GameResult| result.stake.map(|stake| stake.row);
        if let Some(told) = self.results.iter_mut().find(|told| row(told) == row(result)) {
            *told = result.clone();
        }
        self.say(match result.stake.filter(|stake| result.outcome == Outcome::Unfinished && stake.net.is_zero()) {
            Some(_) => "A reorg has undone a series. It no longer counts, and its stake is yours again.".into(),
            None => format!("A series has ended otherwise than it seemed. {}", words::verdict(result, self.opponent())),
        });
    }

    fn show_stake(&mut self, context: &Context, number: u32, news: &News<SeriesContract>) {
        let Some(Staking { network, players }) = &self.staking else { return };
        if self.stake.as_ref().is_none_or(|(latest, ..)| *latest < number) {
            let mut narrator = Narrator::new(&self.ui, network, &players.series);
            if self.is_typed && keyboard::is_present() {
                narrator.start_prompting();
            }
            self.stake = Some((number, narrator, None));
        }
        let progress = if let News::Progress(now) = news { Some(&**now) } else { None };
        // Only the chain shows whose wallet is in the series.
        if let Some(contact) = progress.and_then(|now| context.names().contact_name_of(now.entry.opponent?)) {
            self.opponent = Acquaintance { key: self.opponent.key, ..Acquaintance::called(&contact) };
            self.opponents.last_entry().into_iter().for_each(|mut latest| _ = latest.insert(contact.clone()));
        }
        let sitting = SittingNarration { names: self.names(), is_repeat: !self.results.is_empty() };
        if let Some((_, narrator, latest)) = self.stake.as_mut().filter(|(latest, ..)| *latest == number) {
            narrator.sitting = Some(sitting);
            narrator.tell(news);
            *latest = progress.cloned().or(latest.take());
        }
    }

    fn save_record(&mut self, record: &InvitationRecord) {
        let Some(file) = &self.preferences.record else { return };
        match records::save(file, record) {
            Ok(None) => {}
            Ok(Some(moved)) => self.say(format!("The finished record of that name is now {}.", moved.display())),
            Err(error) => self.warn_of(&error),
        }
    }

    /// In a knock-out, the record is of the whole of it.
    pub fn save_staked_record(&mut self, result: &GameResult) {
        let (Some(file), Some(Staking { players, .. }), Some(stake), None) =
            (&self.preferences.record, &self.staking, result.stake, &self.knock_out)
        else {
            return;
        };
        let journal = &players.series.account.journal;
        let saved = journal.series_in_row(stake.row).and_then(|entry| {
            let record = entry.record(&journal.all_turns(&entry)?, &players.series.contract);
            record.map_or(Ok(()), |record| records::save_staked(file, &record, result.outcome != Outcome::Unfinished))
        });
        if let Err(error) = saved {
            self.warn_of(&error.and("the journal still has the turns"));
        }
    }

    /// Clears whatever is still on the last line.
    pub fn finish(&mut self) {
        self.close_prompt();
        (self.status, self.stake) = (None, None);
    }

    pub fn explain(&self, stop: &Stop) -> Error {
        if self.knock_out.as_ref().is_some_and(|knock_out| knock_out.was_removed) {
            return Error::failed(format!("{} has freed your seat", self.far_end.shown))
                .with_hint("you can join again, with another --name");
        }
        words::explain(stop, if self.knock_out.is_some() { &self.far_end.shown } else { self.opponent() })
    }
}
