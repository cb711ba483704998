//! Running one game for a person: narrating it, supplying its moves, and saying what Ctrl-C does.

use std::pin::pin;

use alloy::primitives::Address;
use futures_util::future::{Fuse, FusedFuture, FutureExt};
use tokio::sync::{Mutex, mpsc, watch};
use tokio_util::sync::CancellationToken;

use super::Playable;
use crate::Result;
use crate::chain::games::Players;
use crate::chain::stakes::{GameEntry, Kind, News, PlayerInput, Progress, StakeState, Start, Stopped};
use crate::cli::context::{Context, Network};
use crate::cli::report::mentions::{self, explorer_line, running_score};
use crate::cli::report::narrator::Narrator;
use crate::cli::ui::keyboard::{Lines, NoMoreMoves};
use crate::cli::ui::risk::at_risk;
use crate::cli::ui::{Ui, keyboard};
use crate::rules::moves::Moves;
use crate::store::output::OutputFile;
use crate::system::chooser::MoveChooser;
use crate::system::waits::Wait;

/// All that is needed to run a game, taken out of the context so that the game can go on behind the shell's prompt.
#[derive(Clone)]
pub struct Runner {
    pub ui: Ui,
    pub network: Network,
    pub players: Players,
    pub first_move: Option<u8>,
    /// For a resumed series, in place of the relays that it began with.
    pub relays: Vec<String>,
    mode: Mode,
    /// `None` for typed moves.
    chooser: Option<MoveChooser>,
    record: Option<OutputFile>,
    /// Cancelled by Ctrl-C during the present command.
    command_stop: CancellationToken,
    /// Cancelled when the process is told to end, and so nobody is there to be asked.
    ending: CancellationToken,
}

/// Where a runner's games are played.
#[derive(Clone)]
enum Mode {
    /// The command waits for its game, and Ctrl-C winds the game down.
    Command,
    /// A game that needs no keyboard goes on behind the shell's prompt, until the shell cancels `stop`.
    Shell { stop: CancellationToken },
}

/// What reaches the loop that narrates a game.
enum Heard<G: Playable> {
    News(News<G>),
    /// This game now gets the moves that a person types.
    HasKeyboard,
}

impl Runner {
    pub fn new(
        context: &Context,
        network: Network,
        players: Players,
        chooser: Option<MoveChooser>,
        record: Option<OutputFile>,
    ) -> Self {
        Self {
            ui: context.ui.clone(),
            network,
            players,
            first_move: None,
            relays: Vec::new(),
            mode: context.background.as_ref().map_or(Mode::Command, |shell| Mode::Shell { stop: shell.stop.clone() }),
            chooser,
            record,
            command_stop: context.stop.clone(),
            ending: context.ending.clone(),
        }
    }

    pub fn is_typed<G: Playable>(&self) -> bool {
        G::KIND == Kind::Series && self.chooser.is_none()
    }

    /// Typed moves need the keyboard, and a strategy's series with the practice bot is over at once.
    pub fn runs_in_background<G: Playable>(&self) -> bool {
        let needs_foreground = self.is_typed::<G>() || G::KIND == Kind::Series && self.network.is_practice();
        matches!(self.mode, Mode::Shell { .. }) && !needs_foreground
    }

    /// Its games then heed the present command's Ctrl-C, even in the shell.
    pub fn in_foreground(self) -> Self {
        Self { mode: Mode::Command, ..self }
    }

    /// Its games then get random moves, unless a strategy was named.
    pub fn without_keyboard(mut self) -> Self {
        self.chooser.get_or_insert_with(|| MoveChooser::random(&self.players.matches.contract.moves));
        self
    }

    /// The token that asks a game to wind down.
    pub fn stop<G: Playable>(&self) -> &CancellationToken {
        match &self.mode {
            Mode::Shell { stop } if self.runs_in_background::<G>() => stop,
            _ => &self.command_stop,
        }
    }

    pub fn narrator<G: Playable>(&self) -> Narrator<G> {
        Narrator::new(&self.ui, &self.network, G::player(&self.players))
    }

    pub fn input(&self) -> PlayerInput {
        let input = PlayerInput::default();
        if let Some(choice) = self.first_move {
            input.choose(choice);
        }
        input
    }

    /// Plays to the end, and gives the result as JSON and in words.
    pub async fn follow<G: Playable>(
        mut self,
        start: Start<G>,
        latest: &watch::Sender<Option<Progress<G>>>,
    ) -> Result<(G::Document, String)> {
        let stopped = self.play_out(start, latest).await?;
        let player = G::player(&self.players);
        let (document, text) = G::result(&self.network, &player.contract.moves, &stopped);
        let score = running_score(&self.network, player, stopped.last.entry.summary().opponent).await;
        Ok((document, text + &score + &explorer_line(&self.network, &stopped.spending)))
    }

    /// Plays to the end, and saves the record. Leaving the game unfinished is an error.
    async fn play_out<G: Playable>(
        &mut self,
        start: Start<G>,
        latest: &watch::Sender<Option<Progress<G>>>,
    ) -> Result<Stopped<G>> {
        // This copy has the program that was started to check the strategy.
        let chooser = self.chooser.as_mut().map(MoveChooser::for_next_opponent);
        let stopped = self.run(start, chooser, latest).await?;
        let player = G::player(&self.players);
        if let Some(file) = &self.record
            && let Some(record) = G::record(player, &stopped)
            && let Err(error) = file.write_text(&record)
        {
            self.ui.warn_of(&error.and("the journal still has the turns"));
        }
        if stopped.last.entry.summary().is_closed { Ok(stopped) } else { Err(G::left_unfinished(&stopped.last)) }
    }

    async fn run<G: Playable>(
        &self,
        start: Start<G>,
        chooser: Option<MoveChooser>,
        latest: &watch::Sender<Option<Progress<G>>>,
    ) -> Result<Stopped<G>> {
        let input = self.input();
        let mut narrator = self.narrator::<G>();
        let is_new = matches!(start, Start::New(_));
        narrator.invites = is_new && !self.network.is_practice();
        if is_new && G::KIND == Kind::Match && matches!(self.mode, Mode::Command) {
            narrator.spinner = self.ui.spinner();
        }

        let (sender, mut heard) = mpsc::unbounded_channel();
        let mut game = pin!(
            G::player(&self.players)
                .run(start, &input, self.stop::<G>(), |news| _ = sender.send(Heard::News(news)))
                .fuse()
        );
        let mut moves = pin!(self.supply_moves(&input, chooser, &sender).fuse());
        let mut other_offers = pin!(Fuse::terminated());
        let mut has_explained_stop = false;
        let mut stopped = None;
        // A game's last news can arrive together with its end.
        while stopped.is_none() || !heard.is_empty() {
            let is_playing = latest.borrow().as_ref().is_some_and(|now| now.state == StakeState::Playing);
            tokio::select! {
                biased;
                Some(heard) = heard.recv() => match heard {
                    Heard::HasKeyboard => narrator.start_prompting(),
                    Heard::News(news) => {
                        narrator.tell(&news);
                        let News::Progress(now) = news else { continue };
                        if now.state != StakeState::Offered {
                            other_offers.set(Fuse::terminated());
                        } else if narrator.invites && other_offers.is_terminated() {
                            let own = now.entry.summary();
                            other_offers.set(mentions::while_waiting(&self.ui, &self.network, &self.players, own).fuse());
                        }
                        latest.send_replace(Some(*now));
                    }
                },
                end = &mut game => stopped = Some(end),
                () = &mut moves => {}
                () = &mut other_offers => {}
                () = self.stop::<G>().cancelled(), if is_playing && !has_explained_stop => {
                    has_explained_stop = true;
                    latest.borrow().as_ref().inspect(|now| self.explain_stop(now));
                }
            }
        }
        let stopped = stopped.expect("the loop ends only after the game");
        if stopped.is_err() {
            narrator.warn_if_unfinished().await;
        }
        stopped
    }

    /// A game that has begun is played out, whatever asked it to stop. This tells the player so.
    fn explain_stop<G: Playable>(&self, now: &Progress<G>) {
        let Some(risk) = &now.risk else { return };
        self.ui.warn(format!("if you leave, {}", at_risk(risk)));
        let can_type = self.is_typed::<G>() && keyboard::is_present() && !self.ending.is_cancelled();
        self.ui.news(G::choices_on_stop(G::player(&self.players), now, can_type));
    }

    async fn supply_moves<G: Playable>(
        &self,
        input: &PlayerInput,
        chooser: Option<MoveChooser>,
        narration: &mpsc::UnboundedSender<Heard<G>>,
    ) {
        if G::KIND == Kind::Match {
            return;
        }
        if let Some(chooser) = chooser {
            let name_of = |opponent: Address| self.network.nickname(opponent).unwrap_or_else(|| opponent.to_string());
            return self.ui.warn_of(&input.play_by(&Mutex::new(chooser), name_of).await);
        }
        let from_player = async {
            let _keyboard = keyboard::take().await;
            if keyboard::is_present() {
                let _ = narration.send(Heard::HasKeyboard);
            }
            self.take_moves(input, &G::player(&self.players).contract.moves).await;
        };
        let nobody_is_there = async {
            self.ending.cancelled().await;
            input.unanswered_for(Wait::LastMove.duration()).await;
            self.ui.warn("rps has been told to end, so it plays the game out with random moves");
            input.go_away();
        };
        tokio::select! {
            () = from_player => {}
            () = nobody_is_there => {}
        }
    }

    async fn take_moves(&self, input: &PlayerInput, moves: &Moves) {
        let mut lines = Lines::hidden();
        loop {
            match self.ui.take_moves(&mut lines, input, moves).await {
                NoMoreMoves::Resigned => return input.resign(),
                NoMoreMoves::Quit => {
                    self.ui.news("A stake is in play. Type `resign` to give it up, or a move to go on.")
                }
                NoMoreMoves::InputEnded => break,
            }
        }
        self.ui.warn("the input has ended, so any further moves are made for you at random");
        input.go_away();
    }
}
