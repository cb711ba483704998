//! An opponent that plays several games at once, through the same code as a person.

mod choosers;
mod limits;
mod schedule;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::mpsc;
use tokio::time::{sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use self::choosers::Choosers;
pub use self::limits::{Limits, Tally};
use self::schedule::{Due, Schedule};
use super::{Game, GameEntry, News, Owned, PlayerInput, Request, Staker, Start, Stopped};
use crate::store::journal::GameRef;
use crate::system::chooser::MoveChooser;
use crate::system::waits::Wait;
use crate::{Error, Result};

pub struct Bot<G: Game> {
    pub player: Staker<G>,
    pub chooser: MoveChooser,
    pub seeks: Seeks<G>,
    pub limits: Limits,
}

/// Which new games a bot stakes on. Every bot also finishes the account's unfinished games.
pub enum Seeks<G: Game> {
    /// It keeps this on offer, and takes other people's offers on the same terms.
    Game(Request<G>),
    /// It makes no offers, and takes any.
    AnyOffer,
    Nothing,
}

/// The bot numbers its games, so that a watcher can tell them apart.
pub enum BotNews<'a, G: Game> {
    Of(u64, &'a News<G>),
    Stopped(u64, &'a Result<Stopped<G>>),
    /// The account has a stake in this game, but the journal lacks what is needed to play it.
    Unknown(&'a G::State),
    /// Another process is playing this game, so the bot only stands by.
    OwnedElsewhere(&'a G::Entry),
}

enum BotEvent<G: Game> {
    News(u64, News<G>),
    /// The contract's live games have been scanned, or that has failed and will be tried again.
    Surveyed {
        reopened: Vec<Owned<G>>,
        unknown: Vec<G::State>,
    },
    Offers(Vec<Request<G>>),
}

struct Played<G: Game> {
    stopped: Result<Stopped<G>>,
    /// Why the strategy failed, if it did.
    broken_chooser: Option<Error>,
}

impl<G: Game> Bot<G> {
    /// Plays until a limit is reached, the strategy fails or `stop` is cancelled, and then sees its games out.
    pub async fn run(self, stop: &CancellationToken, mut watcher: impl FnMut(BotNews<G>)) -> Result<Tally> {
        let Self { player, chooser, seeks, limits } = self;
        let choosers = Choosers::new(chooser);
        let winding_down = stop.child_token();
        let (sender, mut events) = mpsc::unbounded_channel();
        let unfinished = player.unfinished().await?;
        let known = unfinished.iter().map(|game| game.entry.game_ref()).collect();
        let mut following = std::pin::pin!(follow_contract(&player, &seeks, known, &sender));
        let mut schedule = Schedule::new(&seeks, limits, winding_down.clone());
        let mut standing_by = FuturesUnordered::new();
        for game in unfinished {
            match player.try_own(&game) {
                Some(owned) => schedule.resume(owned),
                None => {
                    watcher(BotNews::OwnedElsewhere(&game.entry));
                    standing_by.push(player.own(game));
                }
            }
        }
        let mut games = FuturesUnordered::new();
        loop {
            while let Some(Due { number, start, most_for_misses }) = schedule.start_due() {
                let sender = sender.clone();
                let tell = move |news| _ = sender.send(BotEvent::News(number, news));
                let game = play(Staker { most_for_misses, ..player.clone() }, start, &choosers, &winding_down, tell);
                games.push(async move { (number, game.await) });
            }
            if schedule.is_over() {
                return schedule.outcome();
            }
            let pause = schedule.pause_ends();
            tokio::select! {
                biased;
                Some(event) = events.recv() => on_event(event, &mut schedule, &mut watcher),
                Some((number, played)) = games.next() => {
                    // A game's last news comes before its end.
                    while let Ok(event) = events.try_recv() {
                        on_event(event, &mut schedule, &mut watcher);
                    }
                    watcher(BotNews::Stopped(number, &played.stopped));
                    schedule.on_stopped(&player, number, played).await;
                }
                Some(owned) = standing_by.next() => {
                    if !owned.entry.summary().is_closed {
                        schedule.resume(owned);
                    }
                }
                error = &mut following => return Err(error),
                () = sleep_until(pause.unwrap_or_else(tokio::time::Instant::now)), if pause.is_some() => {}
                () = winding_down.cancelled(), if !winding_down.is_cancelled() => {}
            }
        }
    }
}

fn on_event<G: Game>(event: BotEvent<G>, schedule: &mut Schedule<G>, watcher: &mut impl FnMut(BotNews<G>)) {
    match event {
        BotEvent::News(number, news) => {
            if let News::Progress(progress) = &news {
                schedule.on_progress(number, progress);
            }
            watcher(BotNews::Of(number, &news));
        }
        BotEvent::Surveyed { reopened, unknown } => {
            for state in &unknown {
                watcher(BotNews::Unknown(state));
            }
            schedule.on_surveyed(reopened);
        }
        BotEvent::Offers(offers) => schedule.on_offers(offers),
    }
}

/// Runs one game, with a strategy's moves.
async fn play<G: Game>(
    player: Staker<G>,
    start: Start<G>,
    choosers: &Choosers,
    stop: &CancellationToken,
    watcher: impl FnMut(News<G>),
) -> Played<G> {
    let input = PlayerInput::default();
    let mut game = std::pin::pin!(player.run(start, &input, stop, watcher));
    let mut chooser = None;
    let choosing = async {
        let opponent = input.wanted().await.opponent;
        input.play_by(chooser.insert(choosers.for_opponent(opponent)), |address| address.to_string()).await
    };
    let (stopped, broken_chooser) = tokio::select! {
        biased;
        stopped = &mut game => (stopped, None),
        failure = choosing => (game.await, Some(failure)),
    };
    if let (Some(chooser), Ok(stopped)) = (chooser, &stopped)
        && let Some((own, other)) = player.contract.last_throw(stopped)
    {
        chooser.lock().await.observe(own, other);
    }
    Played { stopped, broken_chooser }
}

/// Scans the contract once, and then follows its offers. It ends only if the engine does.
async fn follow_contract<G: Game>(
    player: &Staker<G>,
    seeks: &Seeks<G>,
    known: Vec<GameRef>,
    events: &mpsc::UnboundedSender<BotEvent<G>>,
) -> Error {
    let live = loop {
        if let Ok(survey) = player.survey(&known).await {
            let reopened = survey.reopened.iter().filter_map(|game| player.try_own(game)).collect();
            let _ = events.send(BotEvent::Surveyed { reopened, unknown: survey.unknown });
            break survey.live;
        }
        let _ = events.send(BotEvent::Surveyed { reopened: Vec::new(), unknown: Vec::new() });
        sleep(Wait::BotAfterFailure.duration()).await;
    };
    let own = match seeks {
        Seeks::Game(request) => Some(request),
        Seeks::AnyOffer => None,
        Seeks::Nothing => return std::future::pending().await,
    };
    G::follow_offers(player, own, live, |offers| _ = events.send(BotEvent::Offers(offers))).await
}
