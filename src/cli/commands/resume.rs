//! `resume`.

use std::time::{Duration, Instant};

use serde_json::json;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::cli::commands::play::{announce, follow};
use crate::cli::context::App;
use crate::cli::ui::mentions::{mention_credit, mention_elsewhere};
use crate::cli::ui::narrator::{Narrator, is_driven};
use crate::cli::ui::output::{complain, news, warn};
use crate::cli::ui::results;
use crate::util::text::count;
use crate::wager::{Start, take_stock};
use crate::{Error, ErrorKind, Result};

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

pub async fn run(app: &mut App) -> Result<()> {
    let found = match await_node(app).await {
        Ok(()) => app.game().await,
        Err(error) => Err(error),
    };
    // Where the stakes are matters most when the selected network is not the one.
    if found.is_err()
        && let Ok(unfinished) = app.saved_journal().and_then(|journal| journal.unfinished())
    {
        mention_elsewhere(&unfinished, None);
    }
    let (target, game) = found?;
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
