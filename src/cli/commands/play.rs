//! `play`.

use std::time::Duration;

use alloy::primitives::U256;
use tokio::sync::watch;

use crate::cli::args::amount;
use crate::cli::context::Context;
use crate::cli::ui::narrator::{self, Narrator};
use crate::cli::ui::{input, results};
use crate::engine::Risk;
use crate::game::commitment::Secret;
use crate::util::amount::ether;
use crate::util::tasks::Stop;
use crate::wager::step::{Awaited, Step};
use crate::wager::{Goal, Progress, Start, Stopped, Wager};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// A name or a number from 1. Left out, it is asked for unechoed
    #[arg(value_name = "MOVE")]
    pub choice: Option<String>,
    /// What each player stakes, with a unit
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true)]
    pub stake: U256,
    /// Play only this friend, who must name you
    #[arg(long, value_name = "ADDRESS")]
    pub against: Option<String>,
}

/// Asks what is missing, and makes every check that should come before the question whether to spend.
pub async fn prepare(context: &mut Context, args: Args, salt: Option<String>) -> Result<(Narrator, Wager)> {
    salt.clone().map(|salt| Secret::chosen(0, salt)).transpose()?;
    let (target, contract) = context.contract().await?;
    let moves = contract.moves.clone();
    let against = args.against.map(|text| target.parse_person(&text)).transpose()?.unwrap_or_default();
    let named = args.choice.map(|typed| moves.find(&typed)).transpose()?;
    let player = context.player(&target, contract).await?;
    player.check(args.stake, against).await?;
    let choice = match named {
        Some(choice) => choice,
        None => {
            let menu: Vec<String> = moves.names().zip(1..).map(|(name, number)| format!("{number} {name}")).collect();
            context.ui.news(format!("Moves: {}", menu.join(", ")));
            let instead = "name it, as in `rps play 1 --stake AMOUNT`";
            let typed = context.ui.ask_hidden("Your move (hidden): ", instead, &context.stop).await?;
            moves.find(&typed).or_else(|_| moves.find(typed.trim()))?
        }
    };
    context.confirm_spending(&target, format!("Stake {}", ether(args.stake))).await?;

    let wager = Wager { choice: choice as u8, salt, stake: args.stake, against, join_only: false };
    Ok((Narrator::new(&context.ui, &target, &player), wager))
}

pub async fn run(context: &mut Context, args: Args) -> Result<()> {
    let (mut narrator, wager) = prepare(context, args, None).await?;
    let with_bot = narrator.target.is_practice() && wager.against.is_zero();
    narrator.invites = !narrator.target.is_practice();
    narrator.spinner = context.background.is_none().then(|| context.ui.spinner()).flatten();
    let stop = context.background.as_ref().map_or(&context.stop, |background| &background.stop).clone();
    let ((latest, mut progress), as_json) = (watch::channel(None), context.options.json);
    let playing = async move {
        let (ui, player) = (narrator.ui.clone(), narrator.player.clone());
        let (json, text) =
            results::ending(&player.contract.moves, &follow(narrator, Start::New(wager), &stop, &latest).await?);
        ui.answer(as_json, &json, text);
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
            () = context.stop.wait() => {}
        }
    }
    Ok(())
}

/// Drives a match to its end and narrates it. Leaving it unfinished is an error.
pub async fn follow(
    mut narrator: Narrator,
    start: Start,
    stop: &Stop,
    latest: &watch::Sender<Option<Progress>>,
) -> Result<Stopped> {
    let (ui, target, player, invites) =
        (narrator.ui.clone(), narrator.target.clone(), narrator.player.clone(), narrator.invites);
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
                () = ui.mention_offers(&target, &player, index) => break,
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
    Error::failed("left before the match ended").with_hint(risk.as_ref().map_or(safe.into(), narrator::at_risk))
}
