//! `play`, `make` and `resume`: the commands that drive matches.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::app::{App, Target};
use super::args::WagerArgs;
use super::identity::{describe, parse_recipient};
use super::narrator::{Narrator, is_driven};
use super::output::{self, Spinner, complain, news, warn};
use super::{input, results};
use crate::amount::{as_argument, ether};
use crate::commitment::Secret;
use crate::journal::{Entry, Scope};
use crate::network::chain_name;
use crate::play::step::{Awaited, Place, Step};
use crate::play::{Event, Goal, Player, Start, Stop, Stopped, Wager, take_stock};
use crate::text::count;
use crate::{Error, ErrorKind, Result};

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
    if app.stop.requested() {
        return Err(Error::failed("interrupted before anything was staked"));
    }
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

/// With a stake at risk on the chosen contract, waits for a node that is down, for as long as the usual window.
pub async fn await_node(app: &mut App) -> Result<()> {
    let (started, mut said) = (Instant::now(), false);
    loop {
        let outcome = async { app.game().await?.0.chain.timing().await }.await;
        let Some(error) = outcome.err().filter(|error| error.kind() == ErrorKind::Unreachable) else { return Ok(()) };
        let (contract, unfinished) = (app.contract_offline()?, app.saved_journal()?.unfinished()?);
        let at_risk = unfinished.iter().any(|entry| Some(entry.scope.contract) == contract);
        if !at_risk || app.stop.requested() || started.elapsed() > Duration::from_secs(600) {
            return Err(error);
        }
        if !std::mem::replace(&mut said, true) {
            complain(&error);
            news("A stake may be at risk, so this goes on trying for ten minutes.");
        }
    }
}

pub async fn resume(app: &mut App) -> Result<()> {
    let (target, game) = match async {
        await_node(app).await?;
        app.game().await
    }
    .await
    {
        Ok(found) => found,
        Err(error) => {
            // Where the stakes are matters most when the selected network is not the one.
            app.saved_journal()
                .and_then(|journal| journal.unfinished())
                .into_iter()
                .for_each(|entries| mention_elsewhere(&entries, None));
            return Err(error);
        }
    };
    let player = app.player(&target, game).await?;
    let stock = take_stock(&player.game, &player.account.journal, player.account.address()).await?;
    for seat in stock.strangers.iter().filter(|seat| seat.must_reveal()) {
        warn(format!(
            "index {0} is yours, but this journal lacks its secret: `rps show {0} --secret NONCE` reveals it",
            seat.index
        ));
    }
    let (timing, json) = (target.chain.timing().await?, app.options.json);
    let stop = app.background.as_ref().map_or(&app.stop, |background| &background.stop).clone();
    let in_shell = app.background.is_some();
    let drivers = stock.entries.into_iter().filter(|entry| !is_driven(entry)).map(|entry| {
        let (target, player, stop) = (target.clone(), player.clone(), stop.clone());
        async move {
            let narrator = Narrator::new(&target, &player, timing);
            let stopped =
                follow(&target, &player, narrator, Start::Resume(Box::new(entry)), &stop, &watch::Sender::new(None))
                    .await?;
            if json && !in_shell {
                Ok(results::ending(&player, &stopped)?.0)
            } else {
                announce(&player, &stopped, json)
            }
        }
    });

    let mut failures = 0;
    if let Some(background) = &mut app.background {
        drivers.for_each(|driver| background.spawn(async { driver.await.map(drop) }));
    } else {
        let (mut drivers, mut ended): (JoinSet<_>, _) = (drivers.collect(), Vec::new());
        while let Some(joined) = drivers.join_next().await {
            match joined.map_err(Error::failed)? {
                Ok(ending) => ended.push(ending),
                Err(error) => {
                    complain(&error);
                    failures += 1;
                }
            }
        }
        if json || ended.len() as u64 + failures == 0 {
            app.answer(json!({"matches": ended}), "No unfinished matches here.");
        }
    }
    mention_elsewhere(&player.account.journal.unfinished()?, Some(player.scope()));
    mention_credit(&player).await;
    match failures {
        0 => Ok(()),
        _ => {
            Err(Error::failed(format!("{} left unfinished", count(failures, "match")))
                .with_hint("run `rps resume` again"))
        }
    }
}

/// Drives a match to its end and narrates it. Leaving it unfinished is an error.
async fn follow(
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

/// While the match waits for an opponent, points out who else is waiting.
async fn mention_offers(
    target: &Target,
    player: &Player,
    mut step: watch::Receiver<Option<Step>>,
    wanted: bool,
) -> std::convert::Infallible {
    let (chain, mut mentioned) = (&target.chain, HashSet::new());
    let blocks_between = if chain.is_dev() { 1 } else { 12 };
    while wanted && step.wait_for(|step| *step == Some(Step::Wait(Awaited::Opponent))).await.is_ok() {
        let look =
            async { Ok::<_, Error>((player.game.live_seats(chain.head().await?).await?, chain.timing().await?)) };
        // The driver reports a node that is down.
        let Ok((seats, timing)) = look.await else {
            tokio::time::sleep(Duration::from_secs(30)).await;
            continue;
        };
        let offers = seats.found.iter().filter(|offer| offer.is_open_to(player.account.address(), seats.next_block));
        for offer in offers.filter(|offer| mentioned.insert(offer.index)).take(3) {
            let (who, stake) = (describe(offer.own.player, target), as_argument(offer.stake));
            news(match offer.other.player.is_zero() {
                true => format!("{who} waits at {}. To join:\n  rps play --stake {stake}", ether(offer.stake)),
                false => format!(
                    "{who} challenges you. To accept:\n  rps play --stake {stake} --against {}",
                    offer.own.player
                ),
            });
        }
        tokio::time::sleep(timing.observed_block_time * blocks_between).await;
    }
    std::future::pending().await
}

fn announce(player: &Player, stopped: &Stopped, as_json: bool) -> Result<Value> {
    let (json, text) = results::ending(player, stopped)?;
    output::answer(as_json, &json, text);
    Ok(json)
}

async fn mention_leftovers(player: &Player, ended: &Entry) -> Result<()> {
    mention_credit(player).await;
    let others = player
        .account
        .journal
        .unfinished()?
        .into_iter()
        .filter(|entry| entry.scope == ended.scope && !is_driven(entry))
        .count();
    if others > 0 {
        warn(format!(
            "this account has {} here: unless another process is playing, run `rps resume`",
            count(others as u64, "unfinished match")
        ));
    }
    Ok(())
}

async fn mention_credit(player: &Player) {
    let credit = async { player.game.credit(player.account.address(), player.game.chain.head().await?).await };
    // The match is over whatever comes of this, and `resume` looks again.
    if let Some(credit) = credit.await.ok().filter(|credit| !credit.is_zero()) {
        warn(format!(
            "{} could not be delivered, and is held as credit: take it with `rps withdraw --to ADDRESS`",
            ether(credit)
        ));
    }
}

fn mention_elsewhere(unfinished: &[Entry], here: Option<Scope>) {
    let mut places: BTreeMap<Scope, u64> = BTreeMap::new();
    unfinished
        .iter()
        .filter(|entry| Some(entry.scope) != here)
        .for_each(|entry| *places.entry(entry.scope).or_default() += 1);
    for (Scope { chain_id, contract, player }, matches) in places {
        let (matches, chain) = (count(matches, "unfinished match"), chain_name(chain_id));
        news(format!("Elsewhere in the journal: {matches} of {player}\n  on {chain}, at --contract {contract}"));
    }
}
