//! A series with no chain, on the screen.

use std::sync::Arc;

use rand::RngExt;
use tokio::sync::Mutex;

use super::results::{GameResult, Outcome, SeriesResult, verdict};
use super::{Played, Stop, Table};
use crate::chain::series::step::SPARE_TIES_OFF_CHAIN;
use crate::chain::stakes::PlayerInput;
use crate::cli::report::results::{NamedMoves, menu};
use crate::cli::report::scoreboard::Scoreboard;
use crate::cli::report::series_results::WonBy;
use crate::cli::ui::Ui;
use crate::cli::ui::keyboard::{self, Lines, NoMoreMoves};
use crate::cli::ui::status::StatusLine;
use crate::rules::invitation::record::{InvitationRecord, SeriesRecord};
use crate::rules::invitation::series::Series;
use crate::rules::invitation::{Meeting, SeriesTerms};
use crate::rules::knock_out::Onlooker;
use crate::rules::moves::Moves;
use crate::rules::series::state::best_of;
use crate::rules::series::turn::score_after;
use crate::rules::text::excerpt;
use crate::system::chooser::MoveChooser;
use crate::{Error, Result};

pub struct SeriesGames {
    terms: SeriesTerms,
    moves: Arc<Moves>,
    /// `None` for typed moves. One chooser plays the whole sitting, and so goes on learning.
    chooser: Option<Mutex<MoveChooser>>,
    /// By how many the ties may outnumber the decided throws, before a strategy's moves are made at random.
    pub spare_ties: u32,
}

impl SeriesGames {
    pub async fn new(terms: &SeriesTerms, strategy: Option<&str>) -> Result<Self> {
        let moves = Arc::new(terms.check()?);
        let chooser = match strategy {
            Some(name) => Some(Mutex::new(MoveChooser::for_new_game(name, &moves).await?)),
            None => None,
        };
        Ok(Self { terms: terms.clone(), moves, chooser, spare_ties: SPARE_TIES_OFF_CHAIN })
    }

    pub fn describe(&self) -> String {
        let moves = excerpt(&self.moves.names().collect::<Vec<_>>().join(", "));
        format!("the best of {}, with {moves}", best_of(self.terms.wins))
    }

    pub async fn play(&self, table: &mut Table<'_>, meeting: Meeting) -> Played {
        let mut series = Series::new(&self.terms, &meeting, table.role, &table.own.key);
        let stop = match Onlooker::new(&self.terms, &meeting).catch_up(&table.seating.turns) {
            Ok(()) => {
                series.go_on_from(&table.seating.turns);
                self.run(table, &mut series).await.err()
            }
            Err(why) => {
                Some(Stop::Failed(Error::failed(format!("the organiser's copy of your series is false: {why}"))))
            }
        };
        if let Some((chooser, last)) = self.chooser.as_ref().zip(series.throws().last()) {
            chooser.lock().await.observe(last.own, Some(last.other));
        }
        let result = self.result(&series, &table.names[1]);
        if let Some(winner) = series.winner() {
            let how = if series.conceder().is_some() { WonBy::Resignation } else { WonBy::Score };
            table.context.ui.news(verdict(winner == table.role, &table.names[1], how, series.score()));
        }
        let record =
            InvitationRecord::Series(SeriesRecord { terms: self.terms.clone(), meeting, signed: series.signed() });
        Played { result: Some(result), record: Some(record), stop }
    }

    fn result(&self, series: &Series, opponent: &str) -> GameResult {
        let throws = NamedMoves::of_throws(&self.moves, series.throws());
        GameResult {
            result: series.winner().map_or(Outcome::Unfinished, |winner| Outcome::for_winner(winner == series.role())),
            opponent: opponent.to_owned(),
            series: Some(SeriesResult { score: series.score(), throws }),
            stake: None,
        }
    }

    async fn run(&self, table: &mut Table<'_>, series: &mut Series) -> Result<(), Stop> {
        let ui = table.context.ui.clone();
        let names = table.names.clone();
        if let Some(chooser) = &self.chooser {
            chooser.lock().await.meet(&names[1]);
        }
        let input = PlayerInput::default();
        // The echo goes off before the first prompt appears.
        let lines = self.chooser.is_none().then(Lines::hidden);
        let mut choosing = std::pin::pin!(self.supply_moves(&ui, &input, lines));
        let mut screen = SeriesScreen::open(&ui, &names, &self.moves, self.chooser.is_none() && keyboard::is_present());
        screen.score = series.score();
        loop {
            for message in series.take_messages() {
                table.peer.link.send(message);
            }
            screen.update(series);
            if series.is_over() {
                return Ok(());
            }
            let ask = series.ask();
            input.ask(ask);
            tokio::select! {
                biased;
                choice = input.take_move(), if ask.is_some() => series.choose(screen.unless_ties_are_endless(series, choice, self.spare_ties)),
                message = table.receive() => series.receive(message?).map_err(Stop::Foul)?,
                no_more_moves = &mut choosing => {
                    no_more_moves?;
                    series.concede();
                }
            }
        }
    }

    /// Returns `Ok` if the player resigns.
    async fn supply_moves(&self, ui: &Ui, input: &PlayerInput, lines: Option<Lines>) -> Result<(), Stop> {
        if let Some(chooser) = &self.chooser {
            return Err(Stop::Failed(input.play_by(chooser, |address| address.to_string()).await));
        }
        let mut lines = lines.unwrap_or_else(Lines::hidden);
        match ui.take_moves(&mut lines, input, &self.moves).await {
            NoMoreMoves::Resigned => {
                // A move that is already on its way may decide the series, so a resignation waits for its turn.
                input.wanted().await;
                Ok(())
            }
            NoMoreMoves::Quit => Err(Stop::Left),
            NoMoreMoves::InputEnded => Err(Stop::Failed(Error::failed("the input ended before the series did"))),
        }
    }
}

struct SeriesScreen<'a> {
    ui: &'a Ui,
    board: Scoreboard<'a>,
    /// `None` unless a person is typing.
    status: Option<StatusLine>,
    throws_shown: usize,
    score: [u8; 2],
}

impl<'a> SeriesScreen<'a> {
    fn open(ui: &'a Ui, [own, other]: &'a [String; 2], moves: &'a Moves, is_typed: bool) -> Self {
        let board = Scoreboard { names: [own, other], moves };
        if is_typed {
            ui.news(format!("\nMoves: {}", excerpt(&menu(moves))));
        }
        ui.news(board.heading());
        Self { ui, board, status: is_typed.then(|| StatusLine::new(ui)), throws_shown: 0, score: [0, 0] }
    }

    fn update(&mut self, series: &Series) {
        for throw in &series.throws()[self.throws_shown..] {
            self.throws_shown += 1;
            self.score = score_after(self.score, [throw.own, throw.other], self.board.moves.count());
            self.ui.news(self.board.throw(series.throws_missed() + self.throws_shown as u32, *throw, self.score));
        }
        if let Some(status) = self.status.as_mut().filter(|_| series.winner().is_none()) {
            status.show(self.board.status(series.ask(), series.opponent_has_chosen()));
        }
    }

    /// Two strategies can tie for ever.
    fn unless_ties_are_endless(&self, series: &Series, choice: u8, spare_ties: u32) -> u8 {
        if self.status.is_some() || series.excess_ties() < spare_ties {
            return choice;
        }
        self.ui.news("The ties could go on for ever, so your move was made at random.");
        rand::rng().random_range(0..self.board.moves.count() as u8)
    }
}
