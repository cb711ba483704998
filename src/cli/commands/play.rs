//! `play` and `make`.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::watch;

use crate::cli::args::WagerArgs;
use crate::cli::context::identity::{describe, parse_recipient};
use crate::cli::context::{App, Target};
use crate::cli::ui::input;
use crate::cli::ui::mentions::{mention_leftovers, mention_offers};
use crate::cli::ui::narrator::Narrator;
use crate::cli::ui::output::{self, Spinner, news, warn};
use crate::cli::ui::results;
use crate::game::commitment::Secret;
use crate::util::amount::ether;
use crate::wager::step::{Place, Step};
use crate::wager::{Event, Goal, Player, Start, Stop, Stopped, Wager};
use crate::{Error, Result};

/// Asks what is missing, and makes every check that should come before the question whether to spend.
async fn prepare(app: &mut App, args: WagerArgs, nonce: Option<String>) -> Result<(Target, Player, Wager)> {
    nonce.clone().map(|nonce| Secret::chosen(0, nonce)).transpose()?;
    let (target, game) = app.game().await?;
    let against = args.against.map(|text| parse_recipient(&text, &target)).transpose()?.unwrap_or_default();
    let named = args.choice.map(|typed| game.moves.find(&typed)).transpose()?;
    let player = app.player(&target, game).await?;
    player.check(args.stake, against).await?;
    let choice = match named {
        Some(choice) => choice,
        None => {
            let menu: Vec<String> =
                player.game.moves.names().zip(1..).map(|(name, number)| format!("{number} {name}")).collect();
            news(format!("Moves: {}", menu.join(", ")));
            let typed =
                input::ask_hidden("Your move (hidden): ", "name it, as in `rps play 1 --stake AMOUNT`", &app.stop)
                    .await?;
            player.game.moves.find(&typed).or_else(|_| player.game.moves.find(typed.trim()))?
        }
    };
    app.confirm_spending(&target, format!("Stake {}", ether(args.stake))).await?;

    Ok((target, player, Wager { choice: choice as u8, nonce, stake: args.stake, against, join_only: false }))
}

pub async fn play(app: &mut App, args: WagerArgs) -> Result<()> {
    let (target, player, wager) = prepare(app, args, None).await?;
    let with_bot = target.endpoint.is_none() && wager.against.is_zero();
    let mut narrator = Narrator::new(&target, &player, target.chain.timing().await?);
    narrator.invites = target.endpoint.is_some();
    let (steps, mut step) = watch::channel(None);

    let Some(background) = &mut app.background else {
        narrator.spinner = Spinner::start();
        let stopped = follow(&target, &player, narrator, Start::New(wager), &app.stop, &steps).await?;
        let (json, text) = results::ending(&player, &stopped)?;
        app.answer(json, text);
        return mention_leftovers(&player, &stopped.entry).await;
    };
    let (stop, json) = (background.stop.clone(), app.options.json);
    background.spawn(async move {
        let stopped = follow(&target, &player, narrator, Start::New(wager), &stop, &steps).await?;
        announce(&player, &stopped, json)?;
        mention_leftovers(&player, &stopped.entry).await
    });
    // A script's next line should find the stake made, and a match with the bot is over at once.
    if with_bot || !input::at_terminal() {
        // The wait also ends when the match does.
        let seated = step.wait_for(|step| !with_bot && step.is_some_and(|step| step != Step::Stake));
        tokio::select! {
            _ = seated => {}
            () = tokio::time::sleep(Duration::from_secs(2)), if with_bot => {}
            () = app.stop.wait() => {}
        }
    }
    Ok(())
}

pub async fn make(app: &mut App, args: WagerArgs, nonce: Option<String>) -> Result<()> {
    let (target, player, wager) = prepare(app, args, nonce).await?;
    let mut narrator = Narrator::new(&target, &player, target.chain.timing().await?);
    let seated = player.run(Start::New(wager), Goal::Seated, &app.stop, &mut |event| narrator.tell(&event)).await;
    let Stopped { entry, sight } = seated.inspect_err(|_| narrator.warn_if_unfinished())?;
    app.made.push(entry.id);
    let risk = narrator.risk(&entry, &sight);
    let Place::Seated(seat) = sight.place else {
        return Err(left_unfinished(risk));
    };
    let standing = match seat.is_paired() {
        true => format!("paired with {}", describe(seat.other.player, &target)),
        false => format!("an offer, live through block {}", seat.deadline),
    };
    let commitment = entry.secret.commitment();
    app.answer(
        json!({"index": seat.index, "commitment": commitment}),
        format!("Index {}: {standing}.\nCommitment: {commitment}", seat.index),
    );
    risk.into_iter().for_each(warn);
    if seat.is_offer() && target.endpoint.is_some() {
        news(format!("Your friend types:\n  {}", narrator.invitation(&entry)));
    }
    if app.stop.requested() && seat.is_offer() {
        let stopped = player
            .run(Start::Resume(Box::new(entry)), Goal::Ended, &app.stop, &mut |event| narrator.tell(&event))
            .await?;
        news(results::ending(&player, &stopped)?.1);
    }
    Ok(())
}

/// Drives a match to its end and narrates it. Leaving it unfinished is an error.
pub async fn follow(
    target: &Target,
    player: &Player,
    mut narrator: Narrator,
    start: Start,
    stop: &Stop,
    steps: &watch::Sender<Option<Step>>,
) -> Result<Stopped> {
    let neighbours = mention_offers(target, player, steps.subscribe(), narrator.invites);

    let mut watcher = |event: Event| {
        narrator.tell(&event);
        if let Event::Step(_, _, step) = event {
            steps.send_if_modified(|last| last.replace(step) != Some(step));
        }
    };
    let stopped = tokio::select! {
        stopped = player.run(start, Goal::Ended, stop, &mut watcher) => stopped,
        never = neighbours => match never {},
    };
    match stopped {
        Ok(stopped) if stopped.entry.ending.is_none() => {
            Err(left_unfinished(narrator.risk(&stopped.entry, &stopped.sight)))
        }
        stopped => stopped.inspect_err(|_| narrator.warn_if_unfinished()),
    }
}

fn left_unfinished(risk: Option<String>) -> Error {
    Error::failed("left before the match ended")
        .with_hint(risk.unwrap_or("your stake is safe: `rps resume` collects what you are owed, at any time".into()))
}

pub fn announce(player: &Player, stopped: &Stopped, as_json: bool) -> Result<Value> {
    let (json, text) = results::ending(player, stopped)?;
    output::answer(as_json, &json, text);
    Ok(json)
}
