//! The one path by which commands stake on a game and follow it to its end, whichever game it is.

pub mod flags;
mod runner;
mod series;
mod single;

use std::time::Duration;

use alloy::primitives::{Address, U256};
use indicatif::HumanDuration;
use tokio::sync::watch;

use self::flags::MoveArgs;
pub use self::runner::Runner;
use super::commands::room;
use super::context::{Context, Network};
use super::ignored;
use super::report::mentions;
use super::report::narrator::Narrated;
use super::report::results::menu;
use super::ui::input;
use crate::Result;
use crate::chain::games::Players;
use crate::chain::node::dev_accounts;
use crate::chain::stakes::reconcile::Unfinished;
use crate::chain::stakes::{Kind, Progress, Request, StakeState, Staker, Start, Stopped};
use crate::cli::report::terms::warn_of_misorder;
use crate::cli::values::record_file;
use crate::rules::moves::Moves;
use crate::system::chooser::MoveChooser;
use crate::system::waits::Wait;

/// A window longer than a day gets a warning.
const LONG_WINDOW: Duration = Duration::from_secs(24 * 60 * 60);

/// What the command line does differently for each game.
pub trait Playable: Narrated {
    fn player(players: &Players) -> &Staker<Self>;

    /// The game's own checks and warnings, before the player is asked whether to stake.
    fn prepare(
        context: &Context,
        network: &Network,
        player: &Staker<Self>,
        request: &Request<Self>,
    ) -> impl Future<Output = Result<()>>;

    /// What going offline would cost.
    fn offline_warning(player: &Staker<Self>, request: &Request<Self>) -> String;

    /// The start of the question whether to stake.
    fn question(request: &Request<Self>) -> String;

    /// What a player who has asked to stop in mid-game can do. `can_type` holds for a person who is typing the moves.
    fn choices_on_stop(player: &Staker<Self>, now: &Progress<Self>, can_type: bool) -> String;

    /// The file that `--record` saves.
    fn record(_: &Staker<Self>, _: &Stopped<Self>) -> Option<String> {
        None
    }

    /// Orders and adjusts the games that `resume` is about to run.
    fn before_resuming(_: &Runner, _: &mut [Unfinished<Self>]) {}
}

/// A game to stake on, as the player has asked for it.
pub struct Wanted {
    /// The move as typed. For a series it is the first.
    pub choice: Option<String>,
    pub stake: U256,
    /// Zero for anyone.
    pub against: Address,
    /// Take this offer, or stake nothing.
    pub only: Option<u64>,
}

/// Makes every check, asks for whatever is missing, and asks whether to spend.
pub async fn prepare<G: Playable>(
    context: &mut Context,
    wanted: Wanted,
    options: G::Options,
    move_args: MoveArgs,
) -> Result<(Runner, Request<G>)> {
    let (mut network, contract) = context.contract().await?;
    let Wanted { choice, stake, against, only } = wanted;
    let request = Request { stake, against, only, options };
    let record = record_file(move_args.record)?;
    network.load_room_names().await;
    room::enter_if_invited(context, &mut network).await?;
    let moves = contract.moves.clone();
    let mut first_move = choice.map(|typed| moves.guess(&typed)).transpose()?.map(|choice| choice as u8);
    if G::KIND == Kind::Match && first_move.is_some() {
        ignored::refuse_given(&[("--strategy", move_args.strategy.is_some())], "you have named the match's only move")?;
    }
    let mut chooser = match move_args.strategy {
        Some(name) => Some(MoveChooser::for_new_game(&name, &moves).await?),
        None => None,
    };
    if let Some(mut chooser) = chooser.take_if(|_| G::KIND == Kind::Match) {
        first_move = Some(chooser.choose_off_thread().await?);
    }

    let players = context.players(&network, contract).await?;
    let player = G::player(&players);
    check_and_warn(context, &network, player, &request).await?;
    if only.is_none() && !network.is_practice() {
        mentions::challenges(&context.ui, &network, &players, against).await;
    }
    if G::KIND == Kind::Match && first_move.is_none() {
        first_move = Some(ask_for_move(context, &moves).await?);
    }
    if !network.is_practice() {
        context.ui.news(G::offline_warning(player, &request));
    }
    context.confirm_spending(&network, G::question(&request)).await?;
    context.remember_access(&network, player.scope())?;

    let mut runner = Runner::new(context, network, players, chooser, record);
    runner.first_move = first_move;
    Ok((runner, request))
}

/// The checks and warnings that come before a player, or a bot's owner, is asked whether to stake.
pub async fn check_and_warn<G: Playable>(
    context: &Context,
    network: &Network,
    player: &Staker<G>,
    request: &Request<G>,
) -> Result<()> {
    player.check_terms(request).await?;
    warn_of_misorder(&context.ui, &player.contract.moves);
    if player.window_time() > LONG_WINDOW {
        let window = HumanDuration(player.window_time());
        context.ui.warn(format!(
            "this contract's window is about {window}: a loser who goes silent can lock your stake for that long"
        ));
    }
    G::prepare(context, network, player, request).await
}

async fn ask_for_move(context: &Context, moves: &Moves) -> Result<u8> {
    context.ui.news(format!("Moves: {}", menu(moves)));
    let instead = "name it, as in `rps play 1 --stake AMOUNT`";
    let typed = context.ui.ask_hidden("Your move (hidden): ", instead, &context.stop).await?;
    Ok(moves.find(&typed).or_else(|_| moves.guess(typed.trim()))? as u8)
}

/// Stakes on a game and plays it. In the shell it goes on behind the prompt, unless it needs the keyboard.
pub async fn play<G: Playable>(
    context: &mut Context,
    wanted: Wanted,
    options: G::Options,
    move_args: MoveArgs,
) -> Result<()> {
    let (runner, request) = prepare::<G>(context, wanted, options, move_args).await?;
    context.select_if_first(&runner.network, runner.players.matches.contract.address);
    let practice_bot = dev_accounts::addresses()[dev_accounts::PRACTICE_BOT];
    let is_against_bot = runner.network.is_practice() && [Address::ZERO, practice_bot].contains(&request.against);
    let runs_in_background = runner.runs_in_background::<G>();
    let as_json = context.choices.json;
    let (latest, progress) = watch::channel(None);
    let playing = async move {
        let ui = runner.ui.clone();
        let players = runner.players.clone();
        let (document, text) = runner.follow(Start::New(request), &latest).await?;
        ui.answer(as_json, &document, text);
        mentions::leftovers(&ui, &players).await;
        Ok(())
    };
    let Some(background) = context.background.as_mut().filter(|_| runs_in_background) else { return playing.await };
    background.spawn(&context.ui, playing);
    tokio::select! {
        () = before_next_prompt(progress, is_against_bot) => {}
        () = context.stop.cancelled() => {}
    }
    Ok(())
}

/// Each wait also ends when the game does, which closes `progress`.
async fn before_next_prompt<G: Playable>(mut progress: watch::Receiver<Option<Progress<G>>>, is_against_bot: bool) {
    if is_against_bot {
        let _ = tokio::time::timeout(Wait::PracticeMatch.duration(), progress.wait_for(|_| false)).await;
    } else if !input::at_terminal() {
        // A script's next line should find the stake made.
        let is_made = |now: &Progress<G>| !matches!(now.state, StakeState::Unsigned | StakeState::Pending);
        let _ = progress.wait_for(|latest| latest.as_ref().is_some_and(is_made)).await;
    }
}
