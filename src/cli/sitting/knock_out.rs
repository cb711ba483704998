//! A knock-out's lobby and bracket on the screen, and what its organiser can type in the lobby.

use std::io::IsTerminal;

use tokio::sync::mpsc;

use super::Preferences;
use super::people::{self, Acquaintance};
use crate::Result;
use crate::cli::context::Context;
use crate::cli::report::bracket::NamedBracket;
use crate::cli::report::spreadsheet;
use crate::cli::ui::{Stream, Ui, is_dumb_terminal, keyboard, layout};
use crate::rules::invitation::{KnockOutTerms, Person};
use crate::rules::knock_out::organiser::Input;
use crate::rules::knock_out::{Bracket, FEWEST_TO_START};
use crate::rules::name::{in_line, look_alike, told_apart};
use crate::rules::series::turn::Role;
use crate::rules::sitting::Event;
use crate::rules::text::typed;
use crate::store::output::{Format, OutputFile};

const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";
const COLUMNS: [&str; 6] = ["name", "round", "series_won", "series_lost", "throws_won", "throws_lost"];
pub const STANDINGS: Format = Format {
    noun: "a spreadsheet of a knock-out",
    recognises: |file| spreadsheet::header_of(file).is_some_and(|header| header == COLUMNS),
};

pub struct KnockOutScreen {
    ui: Ui,
    seats: u8,
    csv: Option<OutputFile>,
    /// The whole screen is the bracket, for a projector.
    fills_screen: bool,
    organising: Option<Organising>,
    /// Each seat's number and name, until the draw.
    lobby: Vec<(u64, String)>,
    /// From the draw on, by the players' numbers.
    names: Vec<String>,
    own: Option<usize>,
    bracket: Option<Bracket>,
    /// The organiser has freed this player's seat in the lobby.
    pub was_removed: bool,
}

struct Organising {
    commands: mpsc::UnboundedSender<Input>,
    way_to_join: String,
    /// What to do in the lobby. `None` for an organiser who has come back after the draw.
    advice: Option<String>,
}

fn can_redraw() -> bool {
    std::io::stderr().is_terminal() && !is_dumb_terminal()
}

/// A saved contact's name wins over the one that a player claims.
fn names_of<'a>(context: &Context, people: impl Iterator<Item = &'a Person>) -> Vec<String> {
    let known = context.names();
    told_apart(people.map(|person| known.contact_name_of(person.key).unwrap_or(person.name.to_string())))
}

impl KnockOutScreen {
    pub fn new(ui: &Ui, preferences: &Preferences, terms: &KnockOutTerms) -> Self {
        Self {
            ui: ui.clone(),
            seats: terms.players,
            csv: preferences.csv.clone(),
            fills_screen: preferences.watches && can_redraw(),
            organising: None,
            lobby: Vec::new(),
            names: Vec::new(),
            own: None,
            bracket: None,
            was_removed: false,
        }
    }

    pub fn for_organiser(
        context: &Context,
        preferences: &Preferences,
        terms: &KnockOutTerms,
        way_to_join: String,
        commands: mpsc::UnboundedSender<Input>,
        is_in_lobby: bool,
    ) -> Self {
        let can_type = keyboard::is_present() || preferences.watches || preferences.strategy.is_some();
        let how = if can_type { " Press Enter to start with fewer. `remove NAME` frees a seat." } else { "" };
        let advice = is_in_lobby.then(|| format!("Waiting for {} players.{how}", terms.players));
        let organising = Organising { commands, way_to_join, advice };
        organising.show(&context.ui);
        Self { organising: Some(organising), ..Self::new(&context.ui, preferences, terms) }
    }

    pub fn own_name(&self) -> Option<&str> {
        self.names.get(self.own?).map(String::as_str)
    }

    pub fn named(&self) -> NamedBracket<'_> {
        NamedBracket { bracket: self.bracket.as_ref(), names: &self.names }
    }

    /// The opponent of a game, as the bracket calls them.
    pub fn meet(&self, context: &Context, game: usize, role: Role, person: &Person) -> Acquaintance {
        let players = self.bracket.as_ref().and_then(|bracket| bracket.games().get(game)).map(|game| game.players);
        match players.and_then(|players| self.names.get(role.own_first(players)[1]?)) {
            Some(name) if name != person.name.as_str() => Acquaintance::called(name),
            _ => people::meet(context, person),
        }
    }

    pub fn takes_commands(&self) -> bool {
        self.bracket.is_none() && self.organising.as_ref().is_some_and(|organising| organising.advice.is_some())
    }

    /// Only an empty line starts the knock-out.
    pub fn take_command(&self, line: &str) {
        let Some(Organising { commands, .. }) = &self.organising else { return };
        let command = match line.split_once(' ').filter(|(word, _)| word.eq_ignore_ascii_case("remove")) {
            Some((_, wanted)) => match self.lobby.iter().find(|(_, name)| look_alike(name, wanted)) {
                Some((number, _)) => Input::Remove(*number),
                None => return self.ui.news(format!("Nobody here is called {}.", typed(wanted))),
            },
            None if !line.is_empty() => return self.ui.news("Press Enter to start, or type `remove NAME` or `quit`."),
            None if self.lobby.len() < FEWEST_TO_START => return self.ui.news("It takes two to start."),
            None => Input::Start,
        };
        let _ = commands.send(command);
    }

    pub fn show(&mut self, context: &Context, event: &Event) {
        match event {
            Event::Lobby(seats) => self.show_lobby(context, seats),
            Event::Seated { has_seat: true } => self.ui.news("You have your place again."),
            Event::Seated { has_seat: false } if self.bracket.is_none() => self.was_removed = true,
            Event::Seated { has_seat: false } => {
                self.ui.news("You have no seat in this knock-out, so you can only watch.")
            }
            Event::Drawn { people, bracket } => {
                self.names = names_of(context, people.iter());
                self.bracket = Some(bracket.clone());
                if !self.redraw() {
                    self.ui.news(format!("\nThe draw is made.\n{}", self.in_words()));
                }
            }
            Event::Placed(own) => self.own = Some(*own),
            Event::Bracket { bracket, ended } => {
                self.bracket = Some(bracket.clone());
                if let Some(game) = ended.filter(|_| !self.fills_screen) {
                    self.show_result(bracket, game);
                }
                self.redraw();
            }
            Event::Overruled => self.ui.warn(
                "your series does not count: the organiser has given a walkover, which is right only if a move or a \
                 stake was late",
            ),
            _ => {}
        }
    }

    /// On a screen that can be drawn afresh, the way to join comes after the list of arrivals, so that they never push it off.
    fn show_lobby(&mut self, context: &Context, seats: &[(u64, Person)]) {
        let names = names_of(context, seats.iter().map(|(_, person)| person));
        let before = std::mem::replace(&mut self.lobby, seats.iter().map(|(number, _)| *number).zip(names).collect());
        let missing_from = |these: &[(u64, String)], those: &[(u64, String)]| {
            those.iter().find(|(seat, _)| these.iter().all(|(other, _)| other != seat)).map(|(_, name)| in_line(name))
        };
        let arrival = missing_from(&before, &self.lobby).map(|name| format!("{name} has arrived"));
        let Some(change) = arrival.or(missing_from(&self.lobby, &before).map(|name| format!("{name} has gone"))) else {
            return;
        };
        let news = format!("{change} ({} of {}).", self.lobby.len(), self.seats);
        let Some(organising) = self.organising.as_ref().filter(|_| can_redraw()) else { return self.ui.news(news) };
        let everyone: Vec<String> = self.lobby.iter().map(|(_, name)| in_line(name)).collect();
        self.ui.write(Stream::News, CLEAR_SCREEN.into());
        self.ui.news(format!("Here: {}\n", everyone.join(", ")));
        organising.show(&self.ui);
        self.ui.news(news);
    }

    /// A player has been told their own result already, and is shown how everyone stands instead.
    fn show_result(&self, bracket: &Bracket, game: usize) {
        let Some(own) = self.own.filter(|own| bracket.games()[game].role_of(*own).is_some()) else {
            return self.ui.news(self.named().game_in_words(game) + ".");
        };
        let advice = match (bracket.is_out(own), &self.organising) {
            _ if bracket.is_over() => return,
            (false, _) => "You are through. Your next series starts as soon as your opponent is known.",
            (true, None) => "You are out. Stay to see who wins, or press Ctrl-C.",
            (true, Some(_)) => "You are out. Stay, since the knock-out stops if you leave.",
        };
        self.ui.news(format!("\n{}\n{advice}", self.in_words()));
    }

    /// Gives false unless the bracket fills the screen.
    fn redraw(&self) -> bool {
        if self.fills_screen {
            self.ui.write(Stream::News, CLEAR_SCREEN.into());
            // The last bracket is the command's result.
            if !self.bracket.as_ref().is_some_and(Bracket::is_over) {
                self.ui.news(self.in_words());
            }
        }
        self.fills_screen
    }

    fn in_words(&self) -> String {
        self.named().in_words(layout::width())
    }

    /// Writes the standings, if they were asked for, and gives the last bracket.
    pub fn finish(&self) -> String {
        let Some(bracket) = &self.bracket else { return "The knock-out had not started.".into() };
        if let Some(Err(error)) = self.csv.as_ref().map(|file| self.write_standings(file, bracket)) {
            self.ui.warn_of(&error);
        }
        self.in_words()
    }

    fn write_standings(&self, file: &OutputFile, bracket: &Bracket) -> Result<()> {
        let rows = self.names.iter().enumerate().map(|(player, name)| {
            let standing = bracket.standing_of(player);
            let counts = [standing.round as u32].into_iter().chain(standing.series).chain(standing.throws);
            std::iter::once(spreadsheet::as_text(name)).chain(counts.map(|count| count.to_string())).collect()
        });
        spreadsheet::write(file, &COLUMNS, rows, "name", None)
    }
}

impl Organising {
    fn show(&self, ui: &Ui) {
        ui.write(Stream::News, self.way_to_join.clone());
        ui.news(self.advice.as_deref().unwrap_or("Waiting for the players to come back."));
    }
}
