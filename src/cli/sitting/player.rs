//! Answering a sitting's questions: from the keyboard, from a pipe, or by a strategy.
//!
//! A terminal is read all the time, so that `quit` works in every wait. A pipe is read only when an answer is wanted, since
//! a script's next command may follow its moves.

use std::future::pending;
use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::prepare::Chooser;
use super::screen::Screen;
use crate::Error;
use crate::chain::sitting::{Command, Shown};
use crate::chain::stakes::News;
use crate::cli::context::Context;
use crate::cli::ui::card_display::{Answer, RULES};
use crate::cli::ui::input::drop_earlier_keys;
use crate::cli::ui::keyboard::{self, Lines, NoMoreMoves, Typed};
use crate::rules::cards::game::CardGame;
use crate::rules::cards::players::Computer;
use crate::rules::invitation::cards::CardEvent;
use crate::rules::moves::{Moves, Throw};
use crate::rules::sitting::{Event, Input, Question};
use crate::rules::text::folded;
use crate::system::chooser::MoveChooser;
use crate::system::tasks::spawn_owned;
use crate::system::waits::Wait;

pub struct Player {
    commands: mpsc::UnboundedSender<Command>,
    /// Cancelled when the process is told to end, and so nobody is there to be asked.
    ending: CancellationToken,
    brain: Brain,
    moves: Option<Arc<Moves>>,
    /// The one that is still to be answered.
    question: Option<Question>,
    is_in_a_game: bool,
    /// With whether they are hidden. `None` while something else has the keyboard.
    lines: Option<(Lines, bool)>,
    has_input_ended: bool,
}

enum Brain {
    Person,
    /// It runs in a task of its own, since a program can take seconds.
    Strategy {
        cues: mpsc::UnboundedSender<Cue>,
        _task: AbortOnDropHandle<()>,
    },
    /// As it was chosen, and with what it has learned in this game. The number is its seat.
    Computer(Computer, Computer, usize),
    Nobody,
}

enum Cue {
    NewGame {
        opponent: String,
    },
    /// The throw of this number, which may be told twice.
    Saw(u32, Throw),
    Choose {
        score: [u8; 2],
    },
}

impl Player {
    pub fn new(context: &Context, commands: mpsc::UnboundedSender<Command>) -> Self {
        Self {
            commands,
            ending: context.ending.clone(),
            brain: Brain::Nobody,
            moves: None,
            question: None,
            is_in_a_game: false,
            lines: Some((Lines::visible(), false)),
            has_input_ended: false,
        }
    }

    pub fn equip(&mut self, moves: Option<Arc<Moves>>, chooser: Chooser) {
        self.moves = moves;
        self.brain = match chooser {
            Chooser::Person => Brain::Person,
            Chooser::Strategy(chooser) => {
                let (cues, received) = mpsc::unbounded_channel();
                Brain::Strategy { cues, _task: spawn_owned(follow_cues(chooser, received, self.commands.clone())) }
            }
            Chooser::Computer(computer) => Brain::Computer(computer, computer, 0),
            Chooser::Nobody => Brain::Nobody,
        };
        self.listen(false);
    }

    pub fn types_moves(&self) -> bool {
        matches!(self.brain, Brain::Person)
    }

    pub fn let_go_of_keyboard(&mut self) {
        self.lines = None;
    }

    fn listen(&mut self, is_hidden: bool) {
        if self.lines.as_ref().is_none_or(|(_, was_hidden)| *was_hidden != is_hidden) {
            self.let_go_of_keyboard();
            self.lines = Some((if is_hidden { Lines::hidden() } else { Lines::visible() }, is_hidden));
        }
    }

    /// The keyboard must be ready before a prompt appears: with no echo for a move, and with no earlier keys for a yes.
    pub fn before(&mut self, item: &Shown) {
        match item {
            Shown::Event(Event::Began { .. } | Event::Asked(Some(Question::Move(_)))) | Shown::Stake(..)
                if self.types_moves() && self.moves.is_some() && !self.awaits_yes() =>
            {
                self.listen(true);
            }
            Shown::Event(Event::Asked(Some(Question::Again(_) | Question::Give { .. }))) => {
                self.let_go_of_keyboard();
                drop_earlier_keys();
                self.listen(false);
            }
            _ => {}
        }
    }

    fn awaits_yes(&self) -> bool {
        matches!(self.question, Some(Question::Again(_) | Question::Give { .. }))
    }

    pub fn after(&mut self, item: &Shown, screen: &Screen) {
        match item {
            Shown::Event(Event::Began { role, .. }) => {
                self.is_in_a_game = true;
                self.cue(Cue::NewGame { opponent: screen.opponents_plain_name().into() });
                if let Brain::Computer(chosen, learning, seat) = &mut self.brain {
                    (*learning, *seat) = (*chosen, role.own_first([0, 1])[0]);
                }
            }
            Shown::Event(Event::Over(_)) => self.is_in_a_game = false,
            Shown::Event(Event::Thrown { number, throw, .. }) | Shown::Stake(_, News::Thrown { number, throw, .. }) => {
                self.cue(Cue::Saw(*number, *throw));
            }
            Shown::Event(Event::Cards(CardEvent::Attacked { attack, before }, _)) => {
                if let Brain::Computer(_, learning, seat) = &mut self.brain
                    && attack.player != *seat
                {
                    learning.watch(&before.public_view(), attack.place);
                }
            }
            Shown::Event(Event::Asked(question)) => {
                self.question = *question;
                self.answer_unaided();
            }
            _ => {}
        }
    }

    fn cue(&self, cue: Cue) {
        if let Brain::Strategy { cues, .. } = &self.brain {
            let _ = cues.send(cue);
        }
    }

    /// Answers the question, if nobody is going to type the answer.
    fn answer_unaided(&mut self) {
        match (self.question, &self.brain) {
            (Some(Question::Move(ask)), Brain::Strategy { .. }) => {
                ask.last.into_iter().for_each(|last| self.cue(Cue::Saw(ask.throw - 1, last)));
                self.cue(Cue::Choose { score: ask.score.unwrap_or_default() });
                self.question = None;
            }
            (Some(Question::Attack(game)), Brain::Computer(_, computer, _)) => {
                self.answer(Input::Attack(computer.choose(&game.public_view(), &mut rand::rng()) as u8));
            }
            (Some(question), _) if self.has_input_ended => self.answer(match question {
                Question::Move(_) | Question::Attack(_) if self.ending.is_cancelled() => {
                    Input::NoMoreMoves(Error::failed("rps has been told to end"))
                }
                Question::Move(_) | Question::Attack(_) => {
                    Input::NoMoreMoves(Error::failed("the input ended before the game did"))
                }
                Question::Again(_) | Question::Give { .. } => Input::Answer(question, false),
            }),
            _ => {}
        }
    }

    fn answer(&mut self, input: Input) {
        self.question = None;
        self.send(input);
    }

    fn send(&self, input: Input) {
        let _ = self.commands.send(Command::Input(input));
    }

    pub fn quit(&self, screen: &mut Screen) {
        screen.explain_stop(self.types_moves() && keyboard::is_present() && !self.ending.is_cancelled());
        self.send(Input::Quit);
    }

    /// `None` at the end of the input. `takes_commands` holds in an organiser's lobby. It is safe to cancel.
    pub async fn next_line(&mut self, takes_commands: bool) -> Option<String> {
        // A pipe that holds the organiser's moves must not be read in the lobby.
        let is_wanted = keyboard::is_present() || self.question.is_some() || takes_commands && !self.types_moves();
        let Some((lines, _)) = self.lines.as_mut().filter(|_| is_wanted && !self.has_input_ended) else {
            return pending().await;
        };
        let nobody_is_there = async {
            self.ending.cancelled().await;
            sleep(Wait::LastMove.duration()).await;
        };
        tokio::select! {
            biased;
            line = lines.next() => line,
            () = nobody_is_there => None,
        }
    }

    pub fn take(&mut self, line: Option<String>, screen: &mut Screen) {
        let Some(line) = line else {
            self.has_input_ended = true;
            return self.answer_unaided();
        };
        screen.note_enter();
        let word = folded(line.trim());
        let is_quit = ["q", "quit", "exit"].contains(&word.as_str());
        match (self.question, self.moves.clone()) {
            (Some(question @ Question::Again(_)), _) => match word.as_str() {
                "" | "y" | "yes" | "again" => self.answer(Input::Answer(question, true)),
                _ if is_quit || word == "n" || word == "no" => self.answer(Input::Answer(question, false)),
                _ => {}
            },
            (Some(Question::Give { .. }), _) if is_quit => self.quit(screen),
            (Some(question @ Question::Give { .. }), _) => {
                self.answer(Input::Answer(question, word == "y" || word == "yes"))
            }
            (Some(Question::Attack(game)), _) => self.take_attack(&line, &game, screen),
            (_, Some(moves)) if self.is_in_a_game && self.types_moves() => match Typed::read(&line, &moves) {
                Typed::Move(choice) => self.answer(Input::Move(choice)),
                Typed::Last(NoMoreMoves::Resigned) => self.answer(Input::Resign),
                Typed::Last(_) => self.quit(screen),
                Typed::Unknown(error) => screen.warn_of(&error),
                Typed::Nothing => {}
            },
            _ if is_quit => self.quit(screen),
            _ if screen.takes_commands() => screen.take_command(line.trim()),
            _ if self.is_in_a_game && self.types_moves() => screen.say("It is not your turn yet."),
            _ => {}
        }
        if self.question.is_some() {
            screen.prompt_again();
        }
    }

    fn take_attack(&mut self, line: &str, game: &CardGame, screen: &mut Screen) {
        match Answer::read(line, game) {
            Answer::Attack(place) => self.answer(Input::Attack(place as u8)),
            Answer::Quit => self.answer(Input::Quit),
            Answer::Rules => screen.say(format!("{RULES}\n{}", screen.cards().draw(game))),
            Answer::Wrong(advice) => screen.say(advice),
        }
    }
}

/// One chooser plays the whole sitting, and so goes on learning.
async fn follow_cues(
    mut chooser: MoveChooser,
    mut cues: mpsc::UnboundedReceiver<Cue>,
    commands: mpsc::UnboundedSender<Command>,
) {
    let mut throws_seen = 0;
    while let Some(cue) = cues.recv().await {
        match cue {
            Cue::NewGame { opponent } => {
                chooser.meet(&opponent);
                throws_seen = 0;
            }
            Cue::Saw(number, Throw { own, other }) if number > throws_seen => {
                chooser.observe(own, Some(other));
                throws_seen = number;
            }
            Cue::Saw(..) => {}
            Cue::Choose { score } => {
                chooser.set_score(score);
                let chosen = chooser.choose_off_thread().await;
                let _ = commands.send(Command::Input(chosen.map_or_else(Input::NoMoreMoves, Input::Move)));
            }
        }
    }
}
