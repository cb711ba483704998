//! `play`.

use std::time::Duration;

use alloy::primitives::{Address, U256};
use indicatif::HumanDuration;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::series::{self, ConnectionArgs, MoveArgs};
use crate::chooser::MoveChooser;
use crate::cli::context::Context;
use crate::cli::report::mentions::running_score;
use crate::cli::report::narrator::Narrator;
use crate::cli::report::results;
use crate::cli::ui::input;
use crate::cli::ui::risk::at_risk;
use crate::cli::values::amount;
use crate::engine::Risk;
use crate::eth::dev_accounts;
use crate::game::commitment::Secret;
use crate::game::terms::USUAL_STAKE;
use crate::series::wins_in_best_of;
use crate::single::step::{Awaited, Step};
use crate::single::{Goal, Progress, Start, Stopped, Wager};
use crate::util::amount::{ether, parse_amount};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub wager: WagerArgs,
    /// Play a series of up to this odd number of throws, ties apart, for one stake
    #[arg(long, value_name = "N")]
    pub best_of: Option<u64>,
    #[command(flatten)]
    pub move_args: MoveArgs,
    #[command(flatten)]
    pub connection: ConnectionArgs,
}

#[derive(clap::Args)]
pub struct WagerArgs {
    /// A name or a number from 1. Left out, it is asked for unechoed
    #[arg(value_name = "MOVE")]
    pub choice: Option<String>,
    /// The stake, as an alternative to --stake
    #[arg(value_name = "AMOUNT", value_parser = amount, conflicts_with = "stake")]
    pub amount: Option<U256>,
    /// What each player stakes, with a unit [in the shell: your last stake here]
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true)]
    pub stake: Option<U256>,
    /// Play only this friend or contact, who must name you
    #[arg(long, value_name = "ADDRESS")]
    pub against: Option<String>,
}

/// A game that is about to be staked on.
pub struct Request {
    /// Of a series, the first.
    pub choice: Option<String>,
    pub stake: U256,
    /// Zero for anyone.
    pub against: Address,
    /// Take this offer, or stake nothing.
    pub only: Option<u64>,
}

impl WagerArgs {
    pub async fn request(self, context: &mut Context) -> Result<Request> {
        let mut choice = self.choice;
        let mut stake = self.stake.or(self.amount);
        let looks_like_a_stake = choice.as_deref().is_some_and(|word| parse_amount(word).is_ok());
        if stake.is_none() && !looks_like_a_stake && (context.background.is_none() || context.options.yes) {
            return Err(no_stake());
        }
        let (network, contract) = context.contract().await?;
        if let Some(word) =
            choice.take_if(|word| stake.is_none() && looks_like_a_stake && contract.moves.find(word).is_err())
        {
            stake = Some(parse_amount(&word)?);
        }
        let stake = match stake {
            Some(stake) => stake,
            None if context.background.is_none() || context.options.yes => return Err(no_stake()),
            None => {
                let scope = contract.scope(context.address(&network).await?);
                let last = context.journal(&network)?.last_game(scope, false)?.map(|last| last.stake);
                last.or(network.is_practice().then(|| USUAL_STAKE.max(contract.terms.min_stake)))
                    .ok_or_else(no_stake)?
            }
        };
        let against = self.against.map(|text| network.parse_person(&text)).transpose()?.unwrap_or_default();
        Ok(Request { choice, stake, against, only: None })
    }
}

fn no_stake() -> Error {
    Error::usage("no stake was given").with_hint("add --stake AMOUNT, such as --stake 0.01ether")
}

/// Asks what is missing, and makes every check that should come before the question whether to spend.
pub async fn prepare(
    context: &mut Context,
    request: Request,
    salt: Option<String>,
    strategy: Option<String>,
) -> Result<(Narrator, Wager)> {
    salt.clone().map(|salt| Secret::chosen(0, salt)).transpose()?;
    let (network, contract) = context.contract().await?;
    let moves = contract.moves.clone();
    let Request { choice, stake, against, only } = request;
    let mut named = choice.map(|typed| moves.guess(&typed)).transpose()?;
    if let Some(strategy) = strategy.filter(|_| named.is_none()) {
        named = Some(MoveChooser::for_play(&strategy, &moves)?.choose_off_thread().await?.into());
    }
    let player = context.player(&network, contract).await?;
    player.check(stake, against).await?;
    if only.is_none() && !network.is_practice() {
        context.ui.mention_challenges(&network, &player, against).await;
    }
    let choice = match named {
        Some(choice) => choice,
        None => {
            let menu: Vec<String> = moves.names().zip(1..).map(|(name, number)| format!("{number} {name}")).collect();
            context.ui.news(format!("Moves: {}", menu.join(", ")));
            let instead = "name it, as in `rps play 1 --stake AMOUNT`";
            let typed = context.ui.ask_hidden("Your move (hidden): ", instead, &context.stop).await?;
            moves.find(&typed).or_else(|_| moves.guess(typed.trim()))?
        }
    };
    if !network.is_practice() {
        let window = HumanDuration(player.timing.time_of(player.contract.terms.reveal_blocks.into()));
        context.ui.news(format!("Once you are paired, going offline for {window} forfeits the stake."));
    }
    context.confirm_spending(&network, format!("Stake {}", ether(stake))).await?;
    context.select_if_first(&network, player.contract.address);

    let wager = Wager { choice: choice as u8, salt, stake, against, join_only: only.is_some() };
    Ok((Narrator::new(&context.ui, &network, &player), wager))
}

pub async fn run(context: &mut Context, Args { wager, best_of, move_args, connection }: Args) -> Result<()> {
    connection.check()?;
    let wins = best_of.map(wins_in_best_of).transpose()?;
    if wins.is_none() && (connection.is_given() || move_args.record.is_some()) {
        return Err(
            Error::usage("--chain-only, --direct, --relay and --record are for a series").with_hint("add --best-of 3")
        );
    }
    let request = wager.request(context).await?;
    match wins {
        Some(wins) => series::run(context, request, wins, connection, move_args).await,
        None => one_throw(context, request, move_args.strategy).await,
    }
}

pub async fn one_throw(context: &mut Context, request: Request, strategy: Option<String>) -> Result<()> {
    let (mut narrator, wager) = prepare(context, request, None, strategy).await?;
    let is_bots = || wager.against.is_zero() || wager.against == dev_accounts::addresses()[dev_accounts::PRACTICE_BOT];
    let with_bot = narrator.network.is_practice() && is_bots();
    narrator.invites = !narrator.network.is_practice();
    narrator.spinner = context.background.is_none().then(|| context.ui.spinner()).flatten();
    let stop = context.background.as_ref().map_or(&context.stop, |background| &background.stop).clone();
    let (latest, mut progress) = watch::channel(None);
    let as_json = context.options.json;
    let playing = async move {
        let ui = narrator.ui.clone();
        let network = narrator.network.clone();
        let player = narrator.player.clone();
        let stopped = follow(narrator, Start::New(wager), &stop, &latest).await?;
        let (json, text) = results::ending(&player.contract.moves, &stopped);
        ui.answer(as_json, &json, text + &running_score(&network, &player, stopped.last.entry.opponent).await);
        ui.mention_leftovers(&player).await;
        Ok(())
    };
    let Some(background) = &mut context.background else { return playing.await };
    background.spawn(&context.ui, playing);
    // A script's next line should find the stake made, and a match with the bot is over at once.
    if with_bot || !input::at_terminal() {
        // The wait also ends when the match does.
        let seated =
            progress.wait_for(|latest| !with_bot && latest.as_ref().is_some_and(|latest| latest.step != Step::Stake));
        tokio::select! {
            _ = seated => {}
            () = tokio::time::sleep(Duration::from_secs(2)), if with_bot => {}
            () = context.stop.cancelled() => {}
        }
    }
    Ok(())
}

/// Drives a match to its end and narrates it. Leaving it unfinished is an error.
pub async fn follow(
    mut narrator: Narrator,
    start: Start,
    stop: &CancellationToken,
    latest: &watch::Sender<Option<Progress>>,
) -> Result<Stopped> {
    let ui = narrator.ui.clone();
    let network = narrator.network.clone();
    let player = narrator.player.clone();
    let invites = narrator.invites;
    let mention_offers = async {
        let mut progress = latest.subscribe();
        let waiting_at = |latest: &Option<Progress>| {
            latest.as_ref().filter(|latest| invites && latest.step == Step::Wait(Awaited::Opponent))?.entry.index
        };
        while let Some(index) =
            progress.wait_for(|latest| waiting_at(latest).is_some()).await.ok().and_then(|latest| waiting_at(&latest))
        {
            let stops_waiting = async { progress.wait_for(|latest| waiting_at(latest).is_none()).await.map(drop) };
            tokio::select! {
                () = ui.mention_offers(&network, &player, index) => break,
                _ = stops_waiting => {}
            }
        }
        std::future::pending().await
    };
    let watcher = |progress| {
        narrator.tell(&progress);
        latest.send_replace(Some(progress));
    };
    let stopped = tokio::select! {
        stopped = player.run(start, Goal::Ended, stop, watcher) => stopped,
        never = mention_offers => never,
    };
    match stopped {
        Ok(Stopped { last, .. }) if last.entry.ending.is_none() => Err(left_unfinished(last.risk)),
        Ok(stopped) => Ok(stopped),
        Err(error) => {
            narrator.warn_if_unfinished().await;
            Err(error)
        }
    }
}

pub fn left_unfinished(risk: Option<Risk>) -> Error {
    let safe = "your stake is safe: `rps resume` collects what you are owed, at any time";
    Error::failed("left before the match ended").with_hint(risk.as_ref().map_or(safe.into(), at_risk))
}
