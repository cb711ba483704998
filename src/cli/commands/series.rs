//! `play --best-of`, and following any series at the keyboard.

use std::path::{Path as FilePath, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use alloy::primitives::U256;
use indicatif::HumanDuration;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::deploy::deploy_series;
use super::play::Request;
use crate::chooser::MoveChooser;
use crate::cli::context::{Context, Network};
use crate::cli::report::mentions::running_score;
use crate::cli::report::series_narrator::SeriesNarrator;
use crate::cli::report::series_results;
use crate::cli::ui::risk::at_risk;
use crate::cli::ui::{Ui, keyboard};
use crate::cli::values::path;
use crate::peer::parse_relay;
use crate::series::connection::ConnectionOptions;
use crate::series::record::Record;
use crate::series::state::{Path, best_of};
use crate::series::{Challenge, News, PlayerInput, Progress, SeriesPlayer, Start};
use crate::stakes::StakeState;
use crate::util::amount::{ether, rough_ether};
use crate::util::files;
use crate::{Error, Result};

/// How a series' turns travel.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "A series' connection")]
pub struct ConnectionArgs {
    /// Post every turn on the chain, at a transaction each
    #[arg(long, conflicts_with_all = ["direct", "relay"])]
    pub chain_only: bool,
    /// Connect with no relay, on one network; the opponent learns your address
    #[arg(long)]
    pub direct: bool,
    /// Use this relay, not iroh's public ones; it can be repeated
    #[arg(long, value_name = "URL")]
    pub relay: Vec<String>,
    /// Even on a dev chain, since the offer is for that.
    #[arg(skip)]
    through_relays: bool,
}

impl ConnectionArgs {
    pub fn is_given(&self) -> bool {
        self.chain_only || self.direct || !self.relay.is_empty()
    }

    /// The flags that give this path here. A relay that is named now outranks those of `earlier`.
    pub fn for_path(path: Path, relay: Vec<String>, earlier: Vec<String>) -> Self {
        let relay = if relay.is_empty() { earlier } else { relay };
        Self {
            chain_only: path == Path::Chain,
            direct: path == Path::Direct,
            through_relays: path == Path::Relay,
            relay,
        }
    }

    pub fn check(&self) -> Result<()> {
        self.relay.iter().try_for_each(|url| parse_relay(url).map(drop))
    }

    pub async fn options(&self, network: &Network) -> Result<ConnectionOptions> {
        let path = match self.direct || network.chain.is_dev() && !self.through_relays {
            _ if self.chain_only => Path::Chain,
            true => Path::Direct,
            false => Path::Relay,
        };
        let relays = self.relay.iter().map(|url| parse_relay(url)).collect::<Result<_>>()?;
        let own_address = if path == Path::Direct { network.chain.own_address().await } else { [0; 4].into() };
        Ok(ConnectionOptions { path, relays, own_address })
    }
}

/// Who chooses the moves, and what is kept.
#[derive(clap::Args, Clone, Default)]
pub struct MoveArgs {
    /// Let it choose your moves: random, cycle, learner, predictor, a move, or exec:COMMAND
    #[arg(long)]
    pub strategy: Option<String>,
    /// Save a series' signed turns, for `rps verify`
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub record: Option<PathBuf>,
}

pub async fn run(
    context: &mut Context,
    request: Request,
    wins: u8,
    connection: ConnectionArgs,
    args: MoveArgs,
) -> Result<()> {
    let Request { choice, stake, against, only } = request;
    let (network, contract) = context.contract().await?;
    let first_move = choice.map(|typed| contract.moves.guess(&typed)).transpose()?;
    let connection = connection.options(&network).await?;
    let chooser = args.strategy.map(|name| MoveChooser::for_play(&name, &contract.moves)).transpose()?;
    args.record.as_deref().map(files::check_writable).transpose()?;
    let player = SeriesPlayer::beside(&context.player(&network, contract).await?);
    let challenge = Challenge { stake, wins, against, connection, only };
    prepare(context, &network, &player, &challenge).await?;
    if !network.is_practice() {
        if only.is_none() {
            context.ui.mention_challenges(&network, &player.player, against).await;
        }
        let window = HumanDuration(player.window());
        let bond = ether(player.contract.terms.split(stake, true).bond);
        context
            .ui
            .news(format!("Going offline for {window} can cost you the stake ({bond} of it, before your first move)."));
    }
    context.confirm_spending(&network, format!("Stake {} on the best of {}", ether(stake), best_of(wins))).await?;
    context.select_if_first(&network, player.player.contract.address);

    let first_move = first_move.map(|choice| choice as u8);
    let sitting = Sitting { first_move, ..Sitting::new(context, &network, &player, chooser, args.record) };
    let ui = context.ui.clone();
    let as_json = context.options.json;
    let is_typed = sitting.is_typed();
    let playing = async move {
        let (json, text) = sitting.follow(Start::New(challenge)).await?;
        ui.answer(as_json, &json, text);
        ui.mention_leftovers(&player.player).await;
        Ok(())
    };
    match context.background.as_mut().filter(|_| !is_typed && !network.is_practice()) {
        Some(background) => background.spawn(&context.ui, playing),
        None => playing.await?,
    }
    Ok(())
}

/// The checks before a stake. It offers to deploy the series contract where that is missing.
pub async fn prepare(
    context: &mut Context,
    network: &Network,
    player: &SeriesPlayer,
    challenge: &Challenge,
) -> Result<()> {
    let (turn_cost, turns) = player.check(challenge).await?;
    let each = rough_ether(turn_cost);
    let dispute = turn_cost * U256::from(turns);
    if challenge.connection.path == Path::Chain {
        context.ui.news(format!("Through the chain, each throw costs each player a transaction: about {each}."));
    }
    if dispute * U256::from(2) >= challenge.stake {
        context.ui.warn(format!(
            "an opponent can force every throw onto the chain, and that gas rivals the stake: up to {}",
            rough_ether(dispute)
        ));
    }
    deploy_series(context, network, &player.player.account, &player.contract).await
}

/// How a player sits at a series.
#[derive(Clone)]
pub struct Sitting {
    ui: Ui,
    network: Network,
    player: SeriesPlayer,
    first_move: Option<u8>,
    /// `None` for typed moves.
    chooser: Option<MoveChooser>,
    record: Option<PathBuf>,
    stop: CancellationToken,
    /// Asked when the process is told to end, and so nobody is there to be asked.
    ending: CancellationToken,
}

impl Sitting {
    pub fn new(
        context: &Context,
        network: &Network,
        player: &SeriesPlayer,
        chooser: Option<MoveChooser>,
        record: Option<PathBuf>,
    ) -> Self {
        let background = context.background.as_ref().filter(|_| chooser.is_some() && !network.is_practice());
        let stop = background.map_or(&context.stop, |background| &background.stop).clone();
        let ui = context.ui.clone();
        let network = network.clone();
        let player = player.clone();
        let ending = context.ending.clone();
        Self { ui, network, player, first_move: None, chooser, record, stop, ending }
    }

    pub fn is_typed(&self) -> bool {
        self.chooser.is_none()
    }

    /// Plays to the end, and gives the result as JSON and in words. Leaving it unfinished is an error.
    pub async fn follow(self, start: Start) -> Result<(Value, String)> {
        let Self { ui, network, player, first_move, chooser, record, stop, ending } = self;
        let input = PlayerInput::default();
        let mut narrator = SeriesNarrator::new(&ui, &network, &player);
        first_move.into_iter().for_each(|choice| input.choose(choice));
        let latest = watch::Sender::new(None);
        let is_at_keyboard = chooser.is_none() && keyboard::is_present();
        narrator.invites = matches!(start, Start::New(_)) && !network.is_practice();
        let has_keyboard = AtomicBool::new(false);
        let choosing = async {
            match chooser {
                Some(mut chooser) => ui.warn_of(&input.play_by(&mut chooser).await),
                None => {
                    let _in_turn = keyboard::take().await;
                    has_keyboard.store(is_at_keyboard, Ordering::Relaxed);
                    ui.take_moves(&input, &player.contract.moves).await;
                }
            }
        };
        let heeding_stop = async {
            stop.cancelled().await;
            // An offer is simply taken back, and an ending is seen confirmed if blocks come.
            let has_begun = |latest: &Option<Progress>| {
                latest.as_ref().is_some_and(|now| now.place == StakeState::Playing || now.stalled && now.risk.is_none())
            };
            let now = latest.subscribe().wait_for(has_begun).await.ok().and_then(|latest| latest.clone());
            if let Some(now) =
                now.filter(|now| is_at_keyboard && now.place == StakeState::Playing && !ending.is_cancelled())
            {
                offer_to_resign(&ui, &player, &now);
                ending.cancelled().await;
            }
            // With the terminal gone, random moves are better than a forfeit.
            if !is_at_keyboard || keyboard::is_present() {
                input.leave();
            }
        };
        let watcher = |news: News| {
            narrator.prompts = has_keyboard.load(Ordering::Relaxed);
            narrator.tell(&news);
            if let News::Progress(progress) = news {
                latest.send_replace(Some(*progress));
            }
        };
        let beside = async {
            tokio::join!(choosing, heeding_stop);
            std::future::pending().await
        };
        let stopped = tokio::select! {
            biased;
            stopped = player.run(start, &input, &stop, watcher) => stopped,
            never = beside => never,
        };
        let stopped = match stopped {
            Ok(stopped) => stopped,
            Err(error) => {
                narrator.warn_if_unfinished().await;
                return Err(error);
            }
        };
        if let Some((path, record)) = record.zip(Record::of(&stopped.last.entry, &stopped.turns, &player.contract)) {
            save(&ui, &path, &record);
        }
        match stopped.last.entry.ending {
            Some(_) => {
                let (json, text) = series_results::ending(&network, &player.contract.moves, &stopped);
                Ok((json, text + &running_score(&network, &player.player, stopped.last.entry.opponent).await))
            }
            None => Err(left_unfinished(&stopped.last)),
        }
    }
}

fn offer_to_resign(ui: &Ui, player: &SeriesPlayer, now: &Progress) {
    let bond = ether(player.contract.terms.split(now.entry.stake, true).bond);
    now.risk.iter().for_each(|risk| ui.warn(format!("if you leave, {}", at_risk(risk))));
    let resigning = match now.has_moved {
        true => format!("type `resign` to lose now and get {bond} back"),
        false => "type `resign` to leave before your first move, which costs no more than that".into(),
    };
    ui.news(format!("Type a move to play on, {resigning}, or press Ctrl-C again to leave."));
}

fn left_unfinished(last: &Progress) -> Error {
    let mut hint = last.risk.as_ref().map_or("`rps resume` sees its ending confirmed".into(), at_risk);
    if last.has_moved {
        hint += &format!("; or `rps resign {}` gives up, and gets the bond back", last.entry.id);
    }
    if last.place == StakeState::Playing && !last.has_moved {
        hint += "; with no move made, staying away costs only that";
    }
    Error::failed("left before the series ended").with_hint(hint)
}

/// The series' result stands whatever comes of this.
fn save(ui: &Ui, path: &FilePath, record: &Record) {
    if let Err(error) = files::replace(path, &format!("{:#}\n", json!(record))) {
        ui.warn_of(&error.and("the journal still has the turns"));
    }
}
