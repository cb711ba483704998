//! `resume`.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::play::follow;
use crate::cli::context::{Context, Target};
use crate::cli::ui::narrator::Narrator;
use crate::cli::ui::{Ui, results};
use crate::util::tasks::Stop;
use crate::util::text::count;
use crate::wager::records::Unfinished;
use crate::wager::{Player, Start};
use crate::{Error, ErrorKind, Result};

/// With no node, no deadline can be read. This is the usual window.
const WAIT_FOR_NODE: Duration = Duration::from_secs(600);

/// With a stake at risk on the chosen contract, waits for a node that is down.
pub async fn await_node(context: &mut Context) -> Result<()> {
    let (started, mut said) = (Instant::now(), false);
    loop {
        let outcome = async { context.contract().await?.0.chain.timing().await }.await;
        let is_outage = |error: &Error| matches!(error.kind(), ErrorKind::Unreachable | ErrorKind::Refused);
        let Some(error) = outcome.err().filter(is_outage) else { return Ok(()) };
        let (aim, stakes) = (context.aim()?, context.home.journal()?.stakes()?);
        let is_at_risk = stakes.iter().any(|stake| aim.admits(stake.scope));
        if !is_at_risk || context.stop.requested() || started.elapsed() > WAIT_FOR_NODE {
            return Err(error);
        }
        if !std::mem::replace(&mut said, true) {
            context.ui.complain(&error);
            context.ui.news("A stake may be at risk, so this goes on trying for ten minutes.");
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
}

pub async fn run(context: &mut Context) -> Result<()> {
    let found = match await_node(context).await {
        Ok(()) => context.contract().await,
        Err(error) => Err(error),
    };
    // Where the stakes are matters most when the selected network is not the one.
    if found.is_err()
        && let Ok(stakes) = context.home.journal().and_then(|journal| journal.stakes())
    {
        context.ui.mention_elsewhere(&stakes, None);
    }
    let (target, contract) = found?;
    let player = context.player(&target, contract).await?;
    let known = player.unfinished().await?;
    let (ui, as_json) = (context.ui.clone(), context.options.json);
    match &mut context.background {
        Some(background) => {
            let resuming = Resuming { ui, target, player, stop: background.stop.clone(), as_json, in_shell: true };
            background.spawn(&context.ui, resuming.run(known));
            Ok(())
        }
        None => Resuming { ui, target, player, stop: context.stop.clone(), as_json, in_shell: false }.run(known).await,
    }
}

struct Resuming {
    ui: Ui,
    target: Target,
    player: Player,
    stop: Stop,
    as_json: bool,
    in_shell: bool,
}

impl Resuming {
    async fn run(self, known: Vec<Unfinished>) -> Result<()> {
        let ids: Vec<i64> = known.iter().map(|unfinished| unfinished.entry.id).collect();
        let (known, reopened) = tokio::join!(biased; self.finish_all(known), self.finish_the_rest(&ids));
        let endings = match reopened {
            Ok(reopened) => [known, reopened].concat(),
            Err(error) if known.is_empty() => return Err(error),
            Err(error) => {
                self.ui.warn_of(&error.and("so the contract was not searched for matches that the journal lacks"));
                known
            }
        };
        let ended: Vec<&Value> = endings.iter().flatten().collect();
        if !self.in_shell && (self.as_json || endings.is_empty()) {
            self.ui.answer(self.as_json, &json!({"matches": ended}), "No unfinished matches here.");
        }
        let stakes = self.player.account.journal.off_thread(|journal| journal.stakes()).await?;
        self.ui.mention_elsewhere(&stakes, Some(self.player.scope()));
        self.ui.mention_credit(&self.player).await;
        match (endings.len() - ended.len()) as u64 {
            0 => Ok(()),
            failures => Err(Error::failed(format!("{} left unfinished", count(failures, "match")))
                .with_hint("run `rps resume` again")),
        }
    }

    /// Those that only the contract's own list shows.
    async fn finish_the_rest(&self, known: &[i64]) -> Result<Vec<Option<Value>>> {
        let survey = tokio::select! {
            survey = self.player.survey(known) => survey?,
            () = self.stop.wait() => return Ok(Vec::new()),
        };
        for seat in survey.secretless.iter().filter(|seat| seat.must_reveal()) {
            self.ui.warn(format!(
                "index {0} is yours, but this journal lacks its secret: `rps show {0} --secret NONCE` reveals it",
                seat.index
            ));
        }
        Ok(self.finish_all(survey.reopened).await)
    }

    /// Gives each ending as JSON, or `None` for a match that is left unfinished.
    async fn finish_all(&self, matches: Vec<Unfinished>) -> Vec<Option<Value>> {
        join_all(matches.into_iter().map(|unfinished| self.finish(unfinished))).await
    }

    async fn finish(&self, unfinished: Unfinished) -> Option<Value> {
        let narrator = Narrator::new(&self.ui, &self.target, &self.player);
        let stopped =
            follow(narrator, Start::Resume(Box::new(unfinished)), &self.stop, &watch::Sender::new(None)).await;
        let stopped = stopped.inspect_err(|error| self.ui.complain(error)).ok()?;
        let (json, text) = results::ending(&self.player.contract.moves, &stopped);
        if self.in_shell || !self.as_json {
            self.ui.answer(self.as_json, &json, text);
        }
        Some(json)
    }
}
