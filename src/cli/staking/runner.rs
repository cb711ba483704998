//! Running one game for a person: narrating it, supplying its moves, and saying what Ctrl-C does.

use std::sync::atomic::{AtomicBool, Ordering};

use alloy::primitives::Address;
use tokio::sync::{Mutex, watch};
use tokio_util::sync::CancellationToken;

use super::Playable;
use crate::Result;
use crate::chain::games::Players;
use crate::chain::stakes::{GameEntry, Kind, News, PlayerInput, Progress, StakeState, Start, Stopped};
use crate::cli::context::{Context, Network};
use crate::cli::report::mentions::{self, running_score};
use crate::cli::report::narrator::{Narrator, SittingNarration};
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
    sitting: Option<InSitting>,
    /// `None` for typed moves.
    chooser: Option<MoveChooser>,
    record: Option<OutputFile>,
    /// Cancelled by Ctrl-C during the present command.
    command_stop: CancellationToken,
    /// Cancelled when the shell leaves. `None` outside the shell.
    shell_stop: Option<CancellationToken>,
    /// Cancelled when the process is told to end, and so nobody is there to be asked.
    ending: CancellationToken,
}

/// For one of the games on an invitation.
#[derive(Clone)]
struct InSitting {
    narration: SittingNarration,
    /// Gives the game up if it has not begun, as Ctrl-C does.
    withdraw: CancellationToken,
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
            sitting: None,
            chooser,
            record,
            command_stop: context.stop.clone(),
            shell_stop: context.background.as_ref().map(|background| background.stop.clone()),
            ending: context.ending.clone(),
        }
    }

    pub fn is_typed<G: Playable>(&self) -> bool {
        G::KIND == Kind::Series && self.chooser.is_none()
    }

    /// Typed moves need the keyboard, and a strategy's series with the practice bot is over at once.
    pub fn runs_in_background<G: Playable>(&self) -> bool {
        let needs_foreground = self.is_typed::<G>() || G::KIND == Kind::Series && self.network.is_practice();
        self.shell_stop.is_some() && !needs_foreground
    }

    /// Its games then heed the present command's Ctrl-C, even in the shell.
    pub fn in_foreground(self) -> Self {
        Self { shell_stop: None, ..self }
    }

    /// A runner for a sitting's next game. `withdraw` must be cancelled by Ctrl-C too.
    pub fn for_sitting(&mut self, narration: SittingNarration, withdraw: CancellationToken) -> Self {
        let chooser = self.chooser.as_mut().map(MoveChooser::for_next_opponent);
        Self { sitting: Some(InSitting { narration, withdraw }), chooser, ..self.clone().in_foreground() }
    }

    /// Its games then get random moves, unless a strategy was named.
    pub fn without_keyboard(mut self) -> Self {
        self.chooser.get_or_insert_with(|| MoveChooser::random(&self.players.matches.contract.moves));
        self
    }

    /// The token that asks a game to wind down.
    pub fn stop<G: Playable>(&self) -> &CancellationToken {
        self.shell_stop.as_ref().filter(|_| self.runs_in_background::<G>()).unwrap_or(&self.command_stop)
    }

    pub fn narrator<G: Playable>(&self) -> Narrator<G> {
        let mut narrator = Narrator::new(&self.ui, &self.network, G::player(&self.players));
        narrator.sitting = self.sitting.as_ref().map(|sitting| sitting.narration.clone());
        narrator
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
        Ok((document, text + &running_score(&self.network, player, stopped.last.entry.summary().opponent).await))
    }

    /// Plays to the end, and saves the record. Leaving the game unfinished is an error.
    pub async fn play_out<G: Playable>(
        &mut self,
        start: Start<G>,
        latest: &watch::Sender<Option<Progress<G>>>,
    ) -> Result<Stopped<G>> {
        let stopped = self.run(start, latest).await?;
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
        &mut self,
        start: Start<G>,
        latest: &watch::Sender<Option<Progress<G>>>,
    ) -> Result<Stopped<G>> {
        // This copy has the program that was started to check the strategy.
        let chooser = self.chooser.as_mut().map(MoveChooser::for_next_opponent);
        let this = &*self;
        let input = this.input();
        let mut narrator = this.narrator::<G>();
        let is_new = matches!(start, Start::New(_));
        let seeks_opponent = is_new && !this.network.is_practice() && this.sitting.is_none();
        narrator.invites = seeks_opponent;
        if is_new && G::KIND == Kind::Match && this.shell_stop.is_none() {
            narrator.spinner = this.ui.spinner();
        }

        let has_keyboard = AtomicBool::new(false);
        let watcher = |news: News<G>| {
            if has_keyboard.load(Ordering::Relaxed) && !narrator.prompts {
                narrator.prompts = true;
                narrator.spinner = this.ui.spinner();
            }
            narrator.tell(&news);
            if let News::Progress(progress) = news {
                latest.send_replace(Some(*progress));
            }
        };
        let supply_moves = async {
            tokio::select! {
                () = this.supply_moves::<G>(&input, chooser, &has_keyboard) => {}
                // The sitting needs the keyboard for its next question. Only a reorg could call for more moves.
                () = until_decided(latest.subscribe()), if this.sitting.is_some() => input.go_away(),
            }
        };
        let withdraw = this.sitting.as_ref().map_or(this.stop::<G>(), |sitting| &sitting.withdraw);
        let stopped = tokio::select! {
            biased;
            stopped = G::player(&this.players).run(start, &input, withdraw, watcher) => stopped,
            never = then_wait(supply_moves) => never,
            never = then_wait(this.explain_stop(latest.subscribe())) => never,
            never = then_wait(G::while_playing(this, latest.subscribe())), if is_new => never,
            never = then_wait(this.mention_near_misses(latest.subscribe())), if seeks_opponent => never,
        };
        if stopped.is_err() {
            narrator.warn_if_unfinished().await;
        }
        stopped
    }

    async fn supply_moves<G: Playable>(
        &self,
        input: &PlayerInput,
        chooser: Option<MoveChooser>,
        has_keyboard: &AtomicBool,
    ) {
        if G::KIND == Kind::Match {
            return;
        }
        if let Some(chooser) = chooser {
            let name_of = |opponent: Address| match &self.sitting {
                Some(sitting) => sitting.narration.names[1].clone(),
                None => self.network.nickname(opponent).unwrap_or_else(|| opponent.to_string()),
            };
            return self.ui.warn_of(&input.play_by(&Mutex::new(chooser), name_of).await);
        }
        let from_player = async {
            let _keyboard = keyboard::take().await;
            has_keyboard.store(keyboard::is_present(), Ordering::Relaxed);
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

    async fn mention_near_misses<G: Playable>(&self, mut latest: watch::Receiver<Option<Progress<G>>>) {
        let is_waiting = |now: &Option<Progress<G>>| now.as_ref().is_some_and(|now| now.state == StakeState::Offered);
        let Some(now) = latest.wait_for(is_waiting).await.ok().and_then(|now| now.clone()) else { return };
        let wins = now.entry.summary().wins;
        tokio::select! {
            () = mentions::near_misses(&self.ui, &self.network, &self.players, now.entry.summary().stake, wins) => {}
            _ = latest.wait_for(|now| !is_waiting(now)) => {}
        }
    }

    /// A game that has begun is played out, whatever asked it to stop. This tells the player so.
    async fn explain_stop<G: Playable>(&self, mut latest: watch::Receiver<Option<Progress<G>>>) {
        self.stop::<G>().cancelled().await;
        let has_begun = |now: &Option<Progress<G>>| now.as_ref().is_some_and(|now| now.state == StakeState::Playing);
        let Some(now) = latest.wait_for(has_begun).await.ok().and_then(|now| now.clone()) else { return };
        let Some(risk) = now.risk.as_ref().filter(|_| self.sitting.is_none() || !G::is_decided(&now)) else { return };
        self.ui.warn(format!("if you leave, {}", at_risk(risk)));
        let can_type = self.is_typed::<G>() && keyboard::is_present() && !self.ending.is_cancelled();
        self.ui.news(G::choices_on_stop(G::player(&self.players), &now, can_type));
    }
}

async fn until_decided<G: Playable>(mut latest: watch::Receiver<Option<Progress<G>>>) {
    let _ = latest.wait_for(|now| now.as_ref().is_some_and(G::is_decided)).await;
}

/// For work in a `select!` whose end must not end the others.
async fn then_wait<T>(work: impl Future<Output = ()>) -> T {
    work.await;
    std::future::pending().await
}
