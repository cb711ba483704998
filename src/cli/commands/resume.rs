//! `resume`.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::play::follow;
use super::series::{MoveArgs, Sitting};
use crate::chooser::MoveChooser;
use crate::cli::context::places::Places;
use crate::cli::context::{Context, Network};
use crate::cli::report::narrator::Narrator;
use crate::cli::report::results;
use crate::cli::ui::Ui;
use crate::peer::parse_relay;
use crate::series::{SeriesContract, SeriesPlayer};
use crate::single::reconcile::Unfinished;
use crate::single::{Player, Start};
use crate::util::files;
use crate::util::text::count;
use crate::util::waits::Wait;
use crate::{Error, ErrorKind, Result, series};

#[derive(clap::Args, Default)]
pub struct Args {
    #[command(flatten)]
    move_args: MoveArgs,
    /// Use this relay for a series, not the one that it began with
    #[arg(long, value_name = "URL")]
    relay: Vec<String>,
}

/// With a stake at risk on the chosen contract, waits for a node that is down.
pub async fn await_node(context: &mut Context) -> Result<()> {
    let started = Instant::now();
    let mut said = false;
    loop {
        let outcome = async { context.contract().await?.0.chain.timing().await }.await;
        let is_outage = |error: &Error| matches!(error.kind(), ErrorKind::Unreachable | ErrorKind::Refused);
        let Some(error) = outcome.err().filter(is_outage) else { return Ok(()) };
        let filter = context.network_filter()?;
        let stakes = context.home.journal()?.stakes()?;
        let is_at_risk = stakes.iter().any(|stake| filter.admits(stake.scope));
        if !is_at_risk || context.stop.is_cancelled() || started.elapsed() > Wait::NodeToReturn.duration() {
            return Err(error);
        }
        if !std::mem::replace(&mut said, true) {
            context.ui.print_error(&error);
            context.ui.news("A stake may be at risk, so this goes on trying for ten minutes.");
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
}

pub async fn run(context: &mut Context, Args { move_args, relay }: Args) -> Result<()> {
    relay.iter().try_for_each(|url| parse_relay(url).map(drop))?;
    let found = match await_node(context).await {
        Ok(()) => context.contract().await,
        Err(error) => Err(error),
    };
    // Where the stakes are matters most when the selected network is not the one.
    if found.is_err()
        && let Ok(stakes) = context.home.journal().and_then(|journal| journal.stakes())
    {
        Places::of(context).mention(&context.ui, &stakes, None);
    }
    let (network, contract) = found?;
    let chooser = move_args.strategy.map(|name| MoveChooser::for_play(&name, &contract.moves)).transpose()?;
    move_args.record.as_deref().map(files::check_writable).transpose()?;
    let player = context.player(&network, contract).await?;
    let matches = player.unfinished().await?;
    let series = SeriesPlayer::beside(&player).unfinished().await?;
    let resuming = Resuming {
        ui: context.ui.clone(),
        stop: context.background.as_ref().map_or(&context.stop, |background| &background.stop).clone(),
        as_json: context.options.json,
        in_shell: context.background.is_some(),
        sitting: Sitting::new(context, &network, &SeriesPlayer::beside(&player), chooser, move_args.record),
        relays: relay,
        places: Places::of(context),
        network,
        player,
    };
    match &mut context.background {
        // Typed moves need the keyboard, which the shell's prompt would take.
        Some(background) if !series.is_empty() && resuming.sitting.is_typed() => {
            background.spawn(&context.ui, resuming.clone().run(matches, Vec::new()));
            left_unfinished(&resuming.finish_series(series).await)
        }
        Some(background) => {
            background.spawn(&context.ui, resuming.run(matches, series));
            Ok(())
        }
        None => resuming.run(matches, series).await,
    }
}

fn left_unfinished(endings: &[Option<Value>]) -> Result<()> {
    match endings.iter().filter(|ending| ending.is_none()).count() as u64 {
        0 => Ok(()),
        failures => {
            Err(Error::failed(format!("{} left unfinished", count(failures, "game")))
                .with_hint("run `rps resume` again"))
        }
    }
}

#[derive(Clone)]
struct Resuming {
    ui: Ui,
    network: Network,
    player: Player,
    stop: CancellationToken,
    as_json: bool,
    in_shell: bool,
    /// Each series gets a copy.
    sitting: Sitting,
    relays: Vec<String>,
    places: Places,
}

impl Resuming {
    async fn run(self, known: Vec<Unfinished>, series: Vec<series::reconcile::Unfinished>) -> Result<()> {
        let ids: Vec<i64> = known.iter().map(|unfinished| unfinished.entry.id).collect();
        let all_series = async { [self.finish_series(series).await, self.finish_reopened_series().await].concat() };
        let (known, series, reopened) =
            tokio::join!(biased; self.finish_all(known), all_series, self.finish_the_rest(&ids));
        let endings = match reopened {
            Ok(reopened) => [known, reopened].concat(),
            Err(error) if known.is_empty() && series.is_empty() => return Err(error),
            Err(error) => {
                self.ui.warn_of(&error.and("so the contract was not searched for matches that the journal lacks"));
                known
            }
        };
        if !self.in_shell && (self.as_json || endings.is_empty() && series.is_empty()) {
            let [matches, series] = [&endings, &series].map(|endings| endings.iter().flatten().collect::<Vec<_>>());
            self.ui.answer(self.as_json, &json!({"matches": matches, "series": series}), "No unfinished matches here.");
        }
        let stakes = self.player.account.journal.off_thread(|journal| journal.stakes()).await?;
        self.places.mention(&self.ui, &stakes, Some(self.player.scope()));
        self.ui.mention_credit(&self.player).await;
        left_unfinished(&[endings, series].concat())
    }

    async fn finish_series(&self, mut series: Vec<series::reconcile::Unfinished>) -> Vec<Option<Value>> {
        series.sort_by_key(|unfinished| unfinished.entry.opponent.is_none());
        if series.len() > 1 && self.sitting.is_typed() {
            let order: Vec<String> = series.iter().map(|unfinished| unfinished.entry.id.to_string()).collect();
            self.ui.news(format!(
                "Your moves go to series {}. One that cannot wait is played at random.",
                order.join(", and then to ")
            ));
        }
        let finish = async |mut unfinished: series::reconcile::Unfinished| {
            if !self.relays.is_empty() {
                unfinished.entry.relays.clone_from(&self.relays);
            }
            let ended = self.sitting.clone().follow(series::Start::Resume(Box::new(unfinished))).await;
            self.report(ended)
        };
        join_all(series.into_iter().map(finish)).await
    }

    /// Those whose ending a deep reorg has undone. In the shell nobody could type their moves.
    async fn finish_reopened_series(&self) -> Vec<Option<Value>> {
        let contract = SeriesContract::for_match_contract(&self.player.contract);
        let journal = &self.player.account.journal;
        // The search for matches reports a node that is down.
        let reopened = series::reconcile::reopened(&contract, journal, self.player.scope()).await.unwrap_or_default();
        if self.in_shell && !reopened.is_empty() {
            self.ui.warn("a reorg has undone the ending of a series: leave the shell and run `rps resume`");
            return Vec::new();
        }
        self.finish_series(reopened).await
    }

    /// Those that only the contract's own list shows.
    async fn finish_the_rest(&self, known: &[i64]) -> Result<Vec<Option<Value>>> {
        let survey = tokio::select! {
            survey = self.player.survey(known) => survey?,
            () = self.stop.cancelled() => return Ok(Vec::new()),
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
        let narrator = Narrator::new(&self.ui, &self.network, &self.player);
        let stopped =
            follow(narrator, Start::Resume(Box::new(unfinished)), &self.stop, &watch::Sender::new(None)).await;
        self.report(stopped.map(|stopped| results::ending(&self.player.contract.moves, &stopped)))
    }

    fn report(&self, ended: Result<(Value, String)>) -> Option<Value> {
        let (json, text) = ended.inspect_err(|error| self.ui.print_error(error)).ok()?;
        if self.in_shell || !self.as_json {
            self.ui.answer(self.as_json, &json, text);
        }
        Some(json)
    }
}
