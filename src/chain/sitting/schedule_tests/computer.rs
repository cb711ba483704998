//! One player's home, the processes that run in it, and the person who answers them.

use std::net::Ipv4Addr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use alloy::primitives::{Address, B256, U256};
use alloy::signers::local::PrivateKeySigner;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::wire::{Door, Wire};
use super::{STAKE, up_to};
use crate::chain::engine::Account;
use crate::chain::games::Players;
use crate::chain::gifts;
use crate::chain::node::embedded::faulty::{CONFIRMATIONS, FaultyNode};
use crate::chain::series::connection::ConnectionOptions;
use crate::chain::series::{SeriesContract, SeriesOptions};
use crate::chain::single::MatchContract;
use crate::chain::sitting::books::Opening;
use crate::chain::sitting::{Closing, Command, Driver, Equipment, PlantedFault, Shown, Wallet};
use crate::chain::stakes::{PlayerInput, Request, Staker, Start};
use crate::net::Switchboard;
use crate::rules::invitation::{Identity, Name, Proposal, StakeTerms};
use crate::rules::machine::Visitor;
use crate::rules::series::state::Path;
use crate::rules::sitting::{Event, Input, Part, Patience, Question, Setup};
use crate::store::journal::Journal;
use crate::system::lock;
use crate::system::randomness::Randomness;
use crate::system::tasks::spawn_owned;
use crate::{Error, Result};

pub struct Computer {
    pub identity: Identity,
    pub wallet: PrivateKeySigner,
    pub journal: Journal,
    pub node: Option<Arc<FaultyNode>>,
    pub terms: Proposal,
    pub part: Part,
    pub wire: Wire,
    pub door: Door,
    pub rng: ChaCha8Rng,
    /// The person types only what is asked, and stays to the end.
    pub is_steady: bool,
    pub fault: Option<PlantedFault>,

    /// What all of this home's processes have shown.
    pub events: Vec<Event>,
    /// How many stakes the person has said yes to.
    pub stake_yeses: u64,
    /// The sum of each gift that they have said yes to.
    pub gift_yeses: Vec<U256>,
}

/// What befalls one process.
#[derive(Clone, Copy, Default)]
pub struct Fate {
    pub killed_after: Option<Duration>,
    /// When it is suspended, and for how long.
    pub pause: Option<(Duration, Duration)>,
}

impl Computer {
    pub fn new(number: u8, terms: Proposal, part: Part, wire: Wire, door: Door, rng: ChaCha8Rng) -> Self {
        let key = |kind| PrivateKeySigner::from_bytes(&B256::right_padding_from(&[kind, number])).unwrap();
        Self {
            identity: Identity { name: Name::typed(&format!("Player {number}")).unwrap(), key: key(1) },
            wallet: key(2),
            journal: Journal::in_memory().unwrap(),
            node: None,
            terms,
            part,
            wire,
            door,
            rng,
            is_steady: true,
            fault: None,
            events: Vec::new(),
            stake_yeses: 0,
            gift_yeses: Vec::new(),
        }
    }

    pub fn lose_saved_state(&self) {
        self.journal
            .write(|database| database.execute_batch("DELETE FROM sittings; DELETE FROM sitting_items"))
            .unwrap();
    }

    /// Runs one process, whose command line says yes to `games`. Gives `None` if it is killed.
    pub async fn run(&mut self, games: Option<u64>, fate: Fate) -> Option<Closing> {
        let is_host = matches!(self.part, Part::Host(_));
        let (wire, door) = (self.wire.clone(), self.door.clone());
        let closing = with_fate(Box::pin(self.process(games)), fate, |length| wire.cut(length)).await;
        lock(&door).take_if(|_| is_host);
        closing
    }

    async fn process(&mut self, games: Option<u64>) -> Closing {
        let Self { journal, identity, .. } = self;
        let saved = match &self.part {
            Part::Host(_) => journal.unfinished_invitation().unwrap().unwrap_or_else(|| {
                (journal.new_sitting(B256::ZERO, true, &identity.name).unwrap(), Default::default())
            }),
            _ => journal.guests_sitting(B256::ZERO, &identity.name).unwrap(),
        };
        let minutes = |count: u64| Duration::from_secs(60 * count);
        let setup = Setup {
            identity: identity.clone(),
            part: self.part.clone(),
            games,
            gives_unasked: false,
            is_person: false,
            wants_record: true,
            patience: Patience {
                formality: Duration::from_secs(10),
                friend: minutes(2),
                browser: minutes(2),
                organiser: Some(minutes(10)),
            },
        };
        self.stake_yeses +=
            if let Proposal::KnockOut(terms) = &self.terms { terms.rounds().into() } else { games.unwrap_or(1) };
        let (switchboard, exchange) = Switchboard::new();
        let mut driver = Driver::open(setup, saved, switchboard, &Randomness::seeded(self.rng.random())).await.unwrap();
        driver.fault = self.fault;
        let visitor = Visitor {
            person: self.identity.person(),
            seat: Some(driver.seat_secret()),
            is_current: true,
            is_browser: false,
            address: None,
        };
        let (commands, to_driver) = mpsc::unbounded_channel();
        let mut _dialling = None;
        if let Part::Host(_) = self.part {
            let _ = commands.send(self.prepare().await);
            *lock(&self.door) = Some((exchange, visitor));
        } else {
            _dialling = Some(spawn_owned(self.wire.clone().dial(self.door.clone(), visitor, exchange)));
        }
        let (to_person, shown) = mpsc::unbounded_channel();
        tokio::join!(driver.run(to_driver, to_person), self.attend(shown, commands)).0
    }

    async fn attend(&mut self, mut shown: mpsc::UnboundedReceiver<Shown>, commands: mpsc::UnboundedSender<Command>) {
        let mut question = None;
        let mut next_key = Instant::now();
        loop {
            tokio::select! {
                biased;
                item = shown.recv() => {
                    let Some(item) = item else { return };
                    let Shown::Event(event) = item else { continue };
                    match &event {
                        Event::Proposed(_) => _ = commands.send(self.prepare().await),
                        Event::Asked(asked) => {
                            question = *asked;
                            let longest = if matches!(asked, Some(Question::Attack(_))) { 0 } else { 3 };
                            next_key = Instant::now() + up_to(longest, &mut self.rng);
                        }
                        _ => {}
                    }
                    self.events.push(event);
                }
                () = sleep_until(next_key) => {
                    next_key = Instant::now() + Duration::from_secs(1) + up_to(10, &mut self.rng);
                    if let Some(input) = self.type_something(&mut question) {
                        let _ = commands.send(Command::Input(input));
                    }
                }
            }
        }
    }

    fn type_something(&mut self, question: &mut Option<Question>) -> Option<Input> {
        let rng = &mut self.rng;
        if !self.is_steady && rng.random_ratio(1, 6) {
            // A yes that was not asked for must count for nothing.
            return Some(match rng.random_range(0..16) {
                0 => Input::Quit,
                1 => Input::Resign,
                2 => Input::NoMoreMoves(Error::failed("the input ended")),
                3..=6 => Input::Answer(Question::Again(usize::MAX), true),
                7..=9 => Input::Answer(Question::Give { amount: STAKE, to: Address::ZERO }, true),
                10..=12 => Input::Attack(rng.random_range(0..5)),
                _ => Input::Move(rng.random_range(0..3)),
            });
        }
        Some(match question.take()? {
            Question::Move(_) => Input::Move(rng.random_range(0..3)),
            Question::Attack(game) => {
                Input::Attack(crate::rules::cards::players::Computer::Random.choose(&game.public_view(), rng) as u8)
            }
            asked @ Question::Again(played) => {
                let is_yes = played < 3 && rng.random_ratio(2, 3);
                self.stake_yeses += u64::from(is_yes);
                Input::Answer(asked, is_yes)
            }
            asked @ Question::Give { amount, .. } => {
                let is_yes = rng.random_ratio(7, 8);
                self.gift_yeses.extend(is_yes.then_some(amount));
                Input::Answer(asked, is_yes)
            }
        })
    }

    async fn prepare(&mut self) -> Command {
        let Proposal::Stake(terms) = self.terms.of_each_game().clone() else {
            return Command::Prepared(Box::default());
        };
        loop {
            if let Ok(equipment) = self.equipment(&terms).await {
                return Command::Prepared(Box::new(equipment));
            }
        }
    }

    async fn equipment(&mut self, terms: &StakeTerms) -> Result<Equipment> {
        let player = self.staker(terms).await?;
        // The turns go through the chain, since a series' own connection is a real one.
        let connection =
            ConnectionOptions { path: Path::Chain, relays: Vec::new(), own_address: Ipv4Addr::UNSPECIFIED };
        let request = Request {
            stake: terms.stake,
            against: Address::ZERO,
            only: None,
            options: SeriesOptions::new(1, connection),
        };
        let opening = Opening::read(&player.account.chain, &self.journal, self.wallet.address()).await?;
        let expects_gifts = terms.fund && self.part == Part::Guest;
        Ok(Equipment {
            contract: Some(player.contract.clone()),
            wallet: Some(Wallet::new(player, request, opening, expects_gifts, false)),
        })
    }

    async fn staker(&mut self, terms: &StakeTerms) -> Result<Staker<SeriesContract>> {
        let chain = self.node.as_ref().unwrap().connect().await;
        let contract = MatchContract::open(chain.clone(), terms.contract).await?;
        let account = Account::with_key(chain, self.wallet.clone(), self.journal.clone())?;
        let players = Players::new(account, contract, Some(CONFIRMATIONS), false).await?;
        Ok(Staker { randomness: Randomness::seeded(self.rng.random()), ..players.series })
    }

    /// Does what `rps resume` does, on a node that behaves. Gives whether there was a stake to finish.
    pub async fn resume(&mut self, terms: &StakeTerms) -> bool {
        let player = self.staker(terms).await.unwrap();
        let (input, withdraw) = (PlayerInput::default(), CancellationToken::new());
        input.go_away();
        withdraw.cancel();
        let unfinished = player.unfinished().await.unwrap();
        let had_a_stake = !unfinished.is_empty();
        for game in unfinished {
            player.run(Start::Resume(Box::new(player.own(game).await)), &input, &withdraw, |_| {}).await.unwrap();
        }
        for repayment in gifts::repay_all(&player.account, player.timing.time_to_land(), false).await.unwrap() {
            repayment.returned.unwrap();
        }
        had_a_stake
    }
}

/// `on_pause` is told for how long the process is suspended.
pub async fn with_fate<T>(process: impl Future<Output = T>, fate: Fate, on_pause: impl Fn(Duration)) -> Option<T> {
    let mut process = pin!(process);
    let living = async {
        if let Some((start, length)) = fate.pause {
            if let Ok(ended) = tokio::time::timeout(start, &mut process).await {
                return ended;
            }
            on_pause(length);
            sleep(length).await;
        }
        process.await
    };
    tokio::time::timeout(fate.killed_after.unwrap_or(Duration::from_secs(1 << 20)), living).await.ok()
}
