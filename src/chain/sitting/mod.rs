//! The driver that joins a sitting's machine to the connection, the journal and the chain. It decides nothing.
//!
//! `funds` and `stake` carry out the machine's orders, and `books` works out what the sitting has cost.

pub mod books;
mod funds;
#[cfg(test)]
mod schedule_tests;
mod stake;
mod wallet;

use std::collections::VecDeque;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep};
use tokio_util::task::AbortOnDropHandle;

use self::books::Books;
pub use self::wallet::Wallet;
use super::series::SeriesContract;
use super::stakes::News;
use crate::Result;
use crate::net::Switchboard;
use crate::rules::machine::{Hangup, Saved, TICK};
use crate::rules::series::turn::Role;
use crate::rules::sitting::orders::{Order, Report};
use crate::rules::sitting::{Ending, Event, GameResult, Input, Outputs, Setup, Sitting, Stop};
use crate::store::journal::SittingStore;
use crate::system::clock;
use crate::system::randomness::Randomness;
use crate::system::tasks::spawn_owned;
use crate::system::waits::Wait;

/// From the front end.
pub enum Command {
    Input(Input),
    /// The player accepts the terms.
    Prepared(Box<Equipment>),
}

/// What the terms need. A game with no stake needs nothing.
#[derive(Default)]
pub struct Equipment {
    /// Where a knock-out's staked results are checked. The organiser's own client does without.
    pub contract: Option<SeriesContract>,
    pub wallet: Option<Wallet>,
}

/// For the front end.
pub enum Shown {
    Event(Event),
    /// How the stake of this number is going.
    Stake(u32, News<SeriesContract>),
}

pub struct Closing {
    pub ending: Ending,
    pub results: Vec<GameResult>,
    /// `None` with no stake.
    pub books: Option<Result<Books>>,
}

pub struct Driver {
    machine: Sitting,
    saved: Saved,
    store: SittingStore,
    switchboard: Switchboard,
    equipment: Equipment,
    /// Inputs that the driver itself has made.
    pending: VecDeque<Input>,
    /// A save has failed, so nothing more may leave. Stakes that are live are still played out.
    is_cut_off: bool,
    checking: Option<AbortOnDropHandle<()>>,
    #[cfg(test)]
    fault: Option<PlantedFault>,
}

/// Changes what the machine does, to show that the schedules would notice.
#[cfg(test)]
type PlantedFault = fn(&mut Outputs, &mut VecDeque<Input>);

/// What the driver's own tasks have to say.
enum Tidings {
    Input(Input),
    Shown(Shown),
}

impl Driver {
    /// Makes the first save, so that the seat's secret is kept before anyone is told it.
    pub async fn open(
        setup: Setup,
        (store, saved): (SittingStore, Saved),
        switchboard: Switchboard,
        randomness: &Randomness,
    ) -> Result<Self> {
        let mut machine = Sitting::new(setup, &saved, randomness.bytes()?)?;
        store.save(machine.handle(Input::Tick, clock::since_epoch()).saves, Vec::new()).await?;
        let equipment = Equipment::default();
        Ok(Self {
            machine,
            saved,
            store,
            switchboard,
            equipment,
            pending: VecDeque::new(),
            is_cut_off: false,
            checking: None,
            #[cfg(test)]
            fault: None,
        })
    }

    pub fn seat_secret(&self) -> alloy::primitives::B256 {
        self.machine.seat_secret()
    }

    pub async fn run(
        mut self,
        mut commands: mpsc::UnboundedReceiver<Command>,
        shown: mpsc::UnboundedSender<Shown>,
    ) -> Closing {
        let (to_driver, mut tidings) = mpsc::unbounded_channel();
        let mut ticks = interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let ending = loop {
            if let Some(ending) = self.machine.ending() {
                break ending.clone();
            }
            let input = if let Some(input) = self.pending.pop_front() {
                input
            } else {
                tokio::select! {
                    biased;
                    _ = ticks.tick() => Input::Tick,
                    Some(command) = commands.recv() => match command {
                        Command::Input(input) => input,
                        Command::Prepared(equipment) => self.equip(*equipment).await,
                    },
                    Some(tiding) = tidings.recv() => match tiding {
                        Tidings::Input(input) => input,
                        Tidings::Shown(item) => {
                            let _ = shown.send(item);
                            continue;
                        }
                    },
                    report = Wallet::next_report(&mut self.equipment.wallet) => Input::Chain(report),
                    heard = self.switchboard.next(), if self.machine.is_listening() => {
                        heard.map_or_else(Input::Failed, |(id, news)| Input::Peer(id, news))
                    }
                }
            };
            let outputs = self.machine.handle(input, clock::since_epoch());
            #[cfg(test)]
            let outputs = schedule_tests::with_fault(self.fault, outputs, &mut self.pending);
            self.carry_out(outputs, &to_driver, &shown).await;
        };
        self.close(ending).await
    }

    async fn equip(&mut self, mut equipment: Equipment) -> Input {
        if let Some(wallet) = &mut equipment.wallet
            && let Err(error) = wallet.opening.keep_first(&self.saved, &self.store).await
        {
            return Input::Failed(error);
        }
        let time_to_land =
            equipment.wallet.as_ref().map_or(Duration::ZERO, |wallet| wallet.player.timing.time_to_land());
        let wallet_proof =
            equipment.wallet.as_ref().map(|wallet| wallet.player.account.prove_wallet_of(self.machine.identity_key()));
        self.equipment = equipment;
        Input::Prepared { time_to_land, wallet_proof }
    }

    async fn carry_out(
        &mut self,
        Outputs { saves, scores, orders, sends, events }: Outputs,
        to_driver: &mpsc::UnboundedSender<Tidings>,
        shown: &mpsc::UnboundedSender<Shown>,
    ) {
        let mut failure = if self.is_cut_off { None } else { self.store.save(saves, scores).await.err() };
        for order in orders {
            match (order, &mut self.equipment.wallet) {
                (Order::ReadSeries { series, claimed }, _) => {
                    let (contract, to_driver) = (self.equipment.contract.clone(), to_driver.clone());
                    self.checking = Some(spawn_owned(async move {
                        let advancer = advancer_of(contract, series.to(), claimed).await.map(Report::Advancer);
                        let _ = to_driver.send(Tidings::Input(advancer.map_or_else(Input::Failed, Input::Chain)));
                    }));
                }
                (order, Some(wallet)) => {
                    let may_spend = failure.is_none() && !self.is_cut_off;
                    failure = failure.or(wallet.carry_out(order, may_spend, to_driver).await.err());
                }
                (_, None) => {}
            }
        }
        if let Some(error) = failure {
            self.is_cut_off = true;
            self.pending.push_back(Input::Failed(error));
        }
        for (peer, reply) in sends.into_iter().filter(|_| !self.is_cut_off) {
            self.switchboard.send(peer, reply);
        }
        for event in events {
            let _ = shown.send(Shown::Event(event));
        }
    }

    async fn close(self, ending: Ending) -> Closing {
        let patience = if ending.owes_last_turn { Wait::Reconnection } else { Wait::Goodbye };
        self.switchboard.close(patience.duration()).await;
        let has_moved_on = self.is_cut_off || matches!(ending.stop, Stop::Hangup(Hangup::Replaced));
        let results = self.machine.results().to_vec();
        let books = match &self.equipment.wallet {
            Some(wallet) => {
                Some(Books::close(wallet, &results, !has_moved_on, self.machine.may_yet_get_a_gift()).await)
            }
            None => None,
        };
        if !self.machine.is_worth_keeping() {
            self.store.delete();
        }
        Closing { ending, results, books }
    }
}

/// This player's endpoint may be behind the organiser's, so it gets time to catch up.
async fn advancer_of(contract: Option<SeriesContract>, series: u64, claimed: Role) -> Result<Option<Role>> {
    let Some(contract) = contract else { return Ok(Some(claimed)) };
    let timing = contract.chain.timing().await?;
    let deadline = Instant::now() + timing.time_to_land() * 2;
    loop {
        let status = contract.state(series, contract.chain.head().await?.number).await?.found.status;
        if status.is_final() || Instant::now() >= deadline {
            return Ok(status.advancer());
        }
        sleep(timing.poll() / 4).await;
    }
}
