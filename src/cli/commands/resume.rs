//! `resume`.

use std::time::Instant;

use alloy::primitives::Address;
use futures_util::future::join_all;
use serde::Serialize;
use tokio::sync::watch;

use crate::chooser::MoveChooser;
use crate::cli::context::places::Places;
use crate::cli::context::{Background, Context};
use crate::cli::report::match_results::MatchDocument;
use crate::cli::report::mentions;
use crate::cli::report::narrator::{Narrated, standing_by};
use crate::cli::report::series_results::SeriesDocument;
use crate::cli::staking::flags::{MoveArgs, parse_relays};
use crate::cli::staking::{Playable, Runner};
use crate::cli::ui::Ui;
use crate::cli::values::record_file;
use crate::series::SeriesContract;
use crate::single::MatchContract;
use crate::stakes::reconcile::{self, Unfinished};
use crate::stakes::{GameEntry, Owned, Start};
use crate::store::journal::{GameRef, Journal};
use crate::util::text::count;
use crate::util::waits::Wait;
use crate::{Error, ErrorKind, Result};

#[derive(clap::Args, Default)]
pub struct Args {
    #[command(flatten)]
    move_args: MoveArgs,
    /// Use this relay for a series, not the one that it began with
    #[arg(long, value_name = "URL")]
    relay: Vec<String>,
}

#[derive(Serialize)]
struct Resumed<'a> {
    matches: &'a [MatchDocument],
    series: &'a [SeriesDocument],
}

/// With a stake at risk on the chosen contract, waits for a node that is down.
pub async fn await_node(context: &mut Context) -> Result<()> {
    let started = Instant::now();
    let mut has_explained = false;
    loop {
        let outcome = async { context.contract().await?.0.chain.timing().await }.await;
        let is_outage = |error: &Error| matches!(error.kind(), ErrorKind::Unreachable | ErrorKind::Refused);
        let Some(error) = outcome.err().filter(is_outage) else { return Ok(()) };
        let filter = context.network_filter()?;
        let is_at_risk = context.home.journal()?.stakes()?.iter().any(|stake| filter.admits(stake.scope));
        if !is_at_risk || context.is_interrupted() || started.elapsed() > Wait::NodeToReturn.duration() {
            return Err(error);
        }
        if !has_explained {
            has_explained = true;
            context.ui.print_error(&error);
            context.ui.news("A stake may be at risk, so this goes on trying for ten minutes.");
        }
        tokio::time::sleep(Wait::AfterFailedRead.duration()).await;
    }
}

/// Whether `resume` has a game to play. It needs no key. If there is none, it names the games that the journal lacks.
pub async fn is_needed(ui: &Ui, matches: &MatchContract, journal: &Journal, player: Address) -> Result<bool> {
    let series = SeriesContract::for_match_contract(matches);
    if !reconcile::unfinished(matches, journal, player).await?.is_empty()
        || !reconcile::unfinished(&series, journal, player).await?.is_empty()
    {
        return Ok(true);
    }
    let (matches, series) = tokio::try_join!(
        reconcile::survey(matches, journal, player, &[]),
        reconcile::survey(&series, journal, player, &[])
    )?;
    if !matches.reopened.is_empty() || !series.reopened.is_empty() {
        return Ok(true);
    }
    name_unknown::<MatchContract>(ui, &matches.unknown);
    name_unknown::<SeriesContract>(ui, &series.unknown);
    Ok(false)
}

fn name_unknown<G: Narrated>(ui: &Ui, games: &[G::State]) {
    for warning in games.iter().filter_map(G::unknown_to_journal) {
        ui.warn(warning);
    }
}

pub async fn run(context: &mut Context, Args { move_args, relay }: Args) -> Result<()> {
    parse_relays(&relay)?;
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
    let record = record_file(move_args.record)?;
    let players = context.players(&network, contract).await?;
    let mut matches = players.matches.unfinished().await?;
    let mut series = players.series.unfinished().await?;
    let mut runner = Runner::new(context, network, players, chooser, record);
    runner.relays = relay;
    let in_shell = context.background.is_some();
    let resumer = Resumer { runner, as_json: context.options.json, in_shell, places: Places::of(context) };

    let Some(background) = &mut context.background else { return resumer.run(matches, Some(series)).await };
    resumer.stand_by_behind_prompt(background, &mut matches);
    resumer.stand_by_behind_prompt(background, &mut series);
    if resumer.runner.runs_in_background::<SeriesContract>() {
        background.spawn(&context.ui, resumer.run(matches, Some(series)));
        return Ok(());
    }
    background.spawn(&context.ui, resumer.clone().run(matches, None));
    let series = resumer.finish_all(series).await;
    if let Some(error) = series.survey_error {
        resumer.warn_of_no_survey(error);
    }
    require_none_left(series.left)
}

#[derive(Clone)]
struct Resumer {
    runner: Runner,
    as_json: bool,
    in_shell: bool,
    places: Places,
}

/// What came of resuming all the games of one kind.
struct Finished<G: Playable> {
    results: Vec<G::Document>,
    /// How many are still unfinished.
    left: usize,
    /// Why the contract could not be searched for games that the journal has closed or lacks.
    survey_error: Option<Error>,
}

impl Resumer {
    /// Takes out the games that other processes own. Standing by for them must not hold up the prompt, or keep the shell
    /// from ending.
    fn stand_by_behind_prompt<G: Playable>(&self, background: &mut Background, games: &mut Vec<Unfinished<G>>) {
        let Runner { ui, players, .. } = &self.runner;
        for game in games.extract_if(.., |game| players.matches.account.journal.is_owned(&game.entry.game_ref())) {
            ui.news(standing_by::<G>(&game.entry));
            let resumer = Self { runner: self.runner.clone().without_keyboard(), ..self.clone() };
            let closing = background.closing.clone();
            background.spawn(ui, async move {
                let owned = closing.run_until_cancelled(G::player(&resumer.runner.players).own(game)).await;
                let Some(owned) = owned.filter(|owned| !owned.entry.summary().is_closed) else { return Ok(()) };
                resumer.runner.ui.news(format!("Taking over {}.", G::name_of(&owned.entry)));
                resumer.play(owned).await.map_or_else(|| require_none_left(1), |_| Ok(()))
            });
        }
    }

    /// `series` is `None` if those are being finished elsewhere.
    async fn run(
        self,
        matches: Vec<Unfinished<MatchContract>>,
        series: Option<Vec<Unfinished<SeriesContract>>>,
    ) -> Result<()> {
        let Runner { ui, players, .. } = &self.runner;
        let finish_series = async {
            match series {
                Some(series) => self.finish_all(series).await,
                None => Finished { results: Vec::new(), left: 0, survey_error: None },
            }
        };
        let (matches, series) = tokio::join!(biased; self.finish_all(matches), finish_series);
        let left = matches.left + series.left;
        let found_none = left == 0 && matches.results.is_empty() && series.results.is_empty();
        match matches.survey_error.or(series.survey_error) {
            Some(error) if found_none => return Err(error),
            Some(error) => self.warn_of_no_survey(error),
            None => {}
        }
        if !self.in_shell && (self.as_json || found_none) {
            let document = Resumed { matches: &matches.results, series: &series.results };
            ui.answer(self.as_json, &document, "No unfinished matches here.");
        }
        let stakes = players.matches.account.journal.off_thread(Journal::stakes).await?;
        self.places.mention(ui, &stakes, Some(players.matches.scope()));
        mentions::credit(ui, players).await;
        require_none_left(left)
    }

    /// Finishes the journal's games, and meanwhile searches the contract for others.
    async fn finish_all<G: Playable>(&self, unfinished: Vec<Unfinished<G>>) -> Finished<G> {
        let known: Vec<GameRef> = unfinished.iter().map(|game| game.entry.game_ref()).collect();
        let (mut outcomes, reopened) =
            tokio::join!(biased; self.finish_each(unfinished), self.finish_reopened::<G>(&known));
        let survey_error = reopened.map(|reopened| outcomes.extend(reopened)).err();
        let left = outcomes.iter().filter(|outcome| outcome.is_none()).count();
        Finished { results: outcomes.into_iter().flatten().collect(), left, survey_error }
    }

    async fn finish_reopened<G: Playable>(&self, known: &[GameRef]) -> Result<Vec<Option<G::Document>>> {
        let survey = tokio::select! {
            survey = G::player(&self.runner.players).survey(known) => survey?,
            () = self.runner.stop::<G>().cancelled() => return Ok(Vec::new()),
        };
        name_unknown::<G>(&self.runner.ui, &survey.unknown);
        Ok(self.finish_each(survey.reopened).await)
    }

    /// Runs them all at once. Gives `None` for each game that is left unfinished.
    async fn finish_each<G: Playable>(&self, mut games: Vec<Unfinished<G>>) -> Vec<Option<G::Document>> {
        G::before_resuming(&self.runner, &mut games);
        join_all(games.into_iter().map(|game| self.finish(game))).await
    }

    async fn finish<G: Playable>(&self, game: Unfinished<G>) -> Option<G::Document> {
        let player = G::player(&self.runner.players);
        if let Some(owned) = player.try_own(&game) {
            return self.play(owned).await;
        }
        self.runner.ui.news(standing_by::<G>(&game.entry));
        let owned = self.runner.stop::<G>().run_until_cancelled(player.own(game)).await?;
        self.play(owned).await
    }

    async fn play<G: Playable>(&self, game: Owned<G>) -> Option<G::Document> {
        let ui = &self.runner.ui;
        let ended = self.runner.clone().follow(Start::Resume(Box::new(game)), &watch::Sender::new(None)).await;
        let (document, text) = ended.inspect_err(|error| ui.print_error(error)).ok()?;
        // Outside the shell, JSON is one document at the end.
        if self.in_shell || !self.as_json {
            ui.answer(self.as_json, &document, text);
        }
        Some(document)
    }

    fn warn_of_no_survey(&self, error: Error) {
        self.runner.ui.warn_of(&error.and("so the contract was not searched for games that the journal lacks"));
    }
}

fn require_none_left(left: usize) -> Result<()> {
    if left == 0 {
        return Ok(());
    }
    Err(Error::failed(format!("{} left unfinished", count(left as u64, "game"))).with_hint("run `rps resume` again"))
}
