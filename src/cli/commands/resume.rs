//! `resume`: finishes the journal's open games, wherever they were staked. It then searches each contract for games
//! that a reorg has reopened, and sends back what is left of any gift.

use std::collections::BTreeSet;
use std::time::Instant;

use alloy::primitives::Address;
use serde::Serialize;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::chain::games::Players;
use crate::chain::gifts;
use crate::chain::series::SeriesContract;
use crate::chain::single::MatchContract;
use crate::chain::stakes::reconcile::{Survey, Unfinished};
use crate::chain::stakes::{GameEntry, Owned, Start, reconcile};
use crate::cli::context::{Background, Context, Network};
use crate::cli::report::match_results::MatchDocument;
use crate::cli::report::mentions;
use crate::cli::report::narrator::{Narrated, standing_by};
use crate::cli::report::series_results::SeriesDocument;
use crate::cli::staking::flags::{MoveArgs, parse_relays};
use crate::cli::staking::{Playable, Runner};
use crate::cli::ui::{Ui, keyboard};
use crate::cli::values::record_file;
use crate::rules::networks::is_dev;
use crate::rules::text::count;
use crate::store::journal::{Journal, Place, Scope, Stake};
use crate::system::chooser::MoveChooser;
use crate::system::waits::Wait;
use crate::{Error, Result};

#[derive(clap::Args, Default)]
pub struct Args {
    #[command(flatten)]
    move_args: MoveArgs,
    /// Use this relay for a series, not the one that it began with
    #[arg(long, value_name = "URL")]
    relay: Vec<String>,
}

/// What came of resuming the games at one or more places.
#[derive(Default, Serialize)]
struct Resumed {
    matches: Vec<MatchDocument>,
    series: Vec<SeriesDocument>,
    /// How many games are still unfinished.
    #[serde(skip)]
    left: usize,
}

impl Resumed {
    fn is_empty(&self) -> bool {
        self.left == 0 && self.matches.is_empty() && self.series.is_empty()
    }
}

/// With a stake at risk on the chosen contract, waits for a node that is down.
pub async fn await_node(context: &mut Context) -> Result<()> {
    let started = Instant::now();
    let mut has_explained = false;
    loop {
        let outcome = async { context.contract().await?.0.chain.timing().await }.await;
        let Some(error) = outcome.err().filter(Error::lies_with_node) else { return Ok(()) };
        let filter = context.network_filter()?;
        let is_at_risk = context.home.journal()?.stakes()?.iter().any(|stake| filter.admits(stake.scope));
        if !is_at_risk || context.is_interrupted() || started.elapsed() > Wait::NodeToReturn.duration() {
            return Err(error);
        }
        if !has_explained {
            has_explained = true;
            explain_waiting(&context.ui, &error);
        }
        tokio::time::sleep(Wait::AfterFailedRead.duration()).await;
    }
}

fn explain_waiting(ui: &Ui, error: &Error) {
    ui.print_error(error);
    ui.news("A stake may be at risk, so this goes on trying for ten minutes.");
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

pub async fn run(context: &mut Context, args: Args) -> Result<()> {
    parse_relays(&args.relay)?;
    if context.background.is_some() {
        return in_shell(context, args).await;
    }
    record_file(args.move_args.record.clone())?;
    let mut running = JoinSet::new();
    let mut opened = Vec::new();
    let outcome = open_places(context, &args, &mut running, &mut opened).await;

    let mut all = Resumed::default();
    let mut failure = outcome.err();
    for resumed in running.join_all().await {
        match resumed {
            Ok(Resumed { matches, series, left }) => {
                all.matches.extend(matches);
                all.series.extend(series);
                all.left += left;
            }
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    if !opened.is_empty() && (context.choices.json || all.is_empty()) && (failure.is_none() || !all.is_empty()) {
        context.answer(&all, "No unfinished matches here.");
    }
    mention_other_places(context, &opened);
    failure.map_or_else(|| require_none_left(all.left), Err)
}

/// Starts the games at each place as soon as it is open, so that another's password or dead endpoint delays none.
async fn open_places(
    context: &mut Context,
    args: &Args,
    running: &mut JoinSet<Result<Resumed>>,
    opened: &mut Vec<Scope>,
) -> Result<()> {
    let journal = context.home.journal()?;
    let mut stakes = journal.stakes()?;
    let filter = context.network_filter().ok();
    let is_selected = |scope: Scope| filter.as_ref().is_some_and(|filter| filter.admits(scope));
    stakes.retain(|stake| !journal.is_owned(&stake.game));
    let places = stakes.iter().map(Stake::place).chain(journal.debts()?.into_iter().map(|debt| debt.place));
    let mut waiting = Vec::from_iter(places.collect::<BTreeSet<_>>());
    waiting.sort_by_key(|place| !is_selected(place.scope));

    // A series must not read moves while a password is being typed.
    let mut keyboard = Some(keyboard::take().await);
    let started = Instant::now();
    let mut failure = None;
    while !waiting.is_empty() {
        for place in std::mem::take(&mut waiting) {
            let error = match start_at(context, args, place, running).await {
                Ok(has_started) => {
                    opened.extend(has_started.then_some(place.scope));
                    continue;
                }
                Err(error) => error,
            };
            // A dev chain that is not selected has usually been thrown away, and a flag's node may be of another chain.
            let is_beside_the_point = is_dev(place.scope.chain_id) || context.choices.names_network();
            if is_beside_the_point && !is_selected(place.scope) && error.lies_with_node() {
                continue;
            }
            if error.lies_with_node() && !context.is_interrupted() && started.elapsed() < Wait::NodeToReturn.duration()
            {
                waiting.push(place);
                if keyboard.is_some() {
                    explain_waiting(&context.ui, &error);
                }
            } else if let Some(earlier) = failure.replace(error) {
                context.ui.print_error(&earlier);
            }
        }
        if !waiting.is_empty() {
            keyboard = None;
            tokio::time::sleep(Wait::AfterFailedRead.duration()).await;
        }
    }
    drop(keyboard);
    if let Some(error) = failure {
        return Err(error);
    }
    let selected = start_at_selection(context, args, running, opened).await;
    // A guest who has games elsewhere may have selected nothing at all.
    if opened.is_empty() { selected } else { Ok(()) }
}

/// Gives false if the flags rule the place out, or no endpoint here serves its chain.
async fn start_at(
    context: &mut Context,
    args: &Args,
    place: Place,
    running: &mut JoinSet<Result<Resumed>>,
) -> Result<bool> {
    let Some((network, players)) = context.players_at(place).await? else { return Ok(false) };
    running.spawn(Resumer::new(context, args, network, players)?.finish_everything());
    Ok(true)
}

/// The selected contract may have games that the journal has closed, or that another process owns.
async fn start_at_selection(
    context: &mut Context,
    args: &Args,
    running: &mut JoinSet<Result<Resumed>>,
    opened: &mut Vec<Scope>,
) -> Result<()> {
    if opened.is_empty() {
        await_node(context).await?;
    }
    let (network, contract) = context.contract().await?;
    if !opened.is_empty() {
        let Some(player) = context.known_address(&network) else { return Ok(()) };
        let journal = context.journal(&network)?;
        if opened.contains(&contract.scope(player)) || !is_needed(&context.ui, &contract, &journal, player).await? {
            return Ok(());
        }
    }
    let players = context.players(&network, contract).await?;
    opened.push(players.matches.scope());
    running.spawn(Resumer::new(context, args, network, players)?.finish_everything());
    Ok(())
}

fn mention_other_places(context: &mut Context, opened: &[Scope]) {
    let mut stakes = context.home.journal().and_then(|journal| journal.stakes()).unwrap_or_default();
    stakes.retain(|stake| !opened.contains(&stake.scope));
    context.mention_places(&stakes);
}

/// The shell plays on its own network with its own account, and names the command for any other game.
pub async fn in_shell(context: &mut Context, args: Args) -> Result<()> {
    let found = async {
        await_node(context).await?;
        let (network, contract) = context.contract().await?;
        let players = context.players(&network, contract).await?;
        Resumer::new(context, &args, network, players)
    };
    let found = found.await;
    let here = found.as_ref().map(|resumer| resumer.runner.players.matches.scope());
    mention_other_places(context, here.ok().as_slice());
    let resumer = found?;
    let mut matches = resumer.runner.players.matches.unfinished().await?;
    let mut series = resumer.runner.players.series.unfinished().await?;
    let background = context.background.as_mut().expect("this is the shell");
    let behind_prompt =
        |resumer: Resumer, matches, series| async move { require_none_left(resumer.run(matches, series).await?.left) };
    resumer.stand_by_behind_prompt(background, &mut matches);
    resumer.stand_by_behind_prompt(background, &mut series);
    if resumer.runner.runs_in_background::<SeriesContract>() {
        background.spawn(&context.ui, behind_prompt(resumer, matches, Some(series)));
        return Ok(());
    }
    background.spawn(&context.ui, behind_prompt(resumer.clone(), matches, None));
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
    fn new(context: &Context, args: &Args, network: Network, players: Players) -> Result<Self> {
        let MoveArgs { strategy, record } = args.move_args.clone();
        let chooser = strategy.map(|name| MoveChooser::for_play(&name, &players.matches.contract.moves)).transpose()?;
        let mut runner = Runner::new(context, network, players, chooser, record_file(record)?);
        runner.relays.clone_from(&args.relay);
        Ok(Self { runner, as_json: context.choices.json, in_shell: context.background.is_some() })
    }

    async fn finish_everything(self) -> Result<Resumed> {
        let matches = self.runner.players.matches.unfinished().await?;
        let series = self.runner.players.series.unfinished().await?;
        self.run(matches, Some(series)).await
    }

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
    ) -> Result<Resumed> {
        let Runner { ui, players, .. } = &self.runner;
        let finish_series = async {
            match series {
                Some(series) => self.finish_all(series).await,
                None => Finished { results: Vec::new(), left: 0, survey_error: None },
            }
        };
        let (matches, series) = tokio::join!(biased; self.finish_all(matches), finish_series);
        let resumed = Resumed { matches: matches.results, series: series.results, left: matches.left + series.left };
        match matches.survey_error.or(series.survey_error) {
            Some(error) if resumed.is_empty() => return Err(error),
            Some(error) => self.warn_of_no_survey(error),
            None => {}
        }
        for repayment in gifts::repay_all(&players.series.account, players.series.timing.time_to_land(), false).await? {
            if let Some(line) = mentions::repayment(ui, &repayment) {
                ui.news(line);
            }
        }
        mentions::credit(ui, players).await;
        Ok(resumed)
    }

    /// Finishes the journal's games, and meanwhile searches the contract for others.
    async fn finish_all<G: Playable>(&self, mut unfinished: Vec<Unfinished<G>>) -> Finished<G> {
        let runner = &self.runner;
        G::before_resuming(runner, &mut unfinished);
        let on_survey = |survey: &mut Survey<G>| {
            name_unknown::<G>(&runner.ui, &survey.unknown);
            G::before_resuming(runner, &mut survey.reopened);
        };
        let resumed = G::player(&runner.players)
            .resume_all(unfinished, runner.stop::<G>(), on_survey, |game| self.finish(game))
            .await;
        let left = resumed.outcomes.iter().filter(|outcome| outcome.is_none()).count();
        Finished { results: resumed.outcomes.into_iter().flatten().collect(), left, survey_error: resumed.survey_error }
    }

    /// Gives `None` if the game is left unfinished.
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
