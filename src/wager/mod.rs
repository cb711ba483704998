//! Playing matches: the checks before a stake, the next step, and the driver that takes it.

pub mod bindings;
pub mod bot;
pub mod contract;
#[cfg(test)]
mod contract_tests;
mod driver;
#[cfg(test)]
mod schedules;
pub mod seat;
mod sight;
pub mod single;
pub mod source;
pub mod step;

use alloy::primitives::{Address, U256};
use tokio::sync::watch;

pub use self::driver::{Event, Goal, Stopped, Watcher};
pub use self::sight::gas_spent;
use self::sight::{Lookout, holds};
use self::step::{Loss, Place, Step, next_step};
use crate::engine::fees::{Fees, gas_limit};
use crate::engine::{Account, Flight, Purpose};
use crate::eth::Game;
use crate::game::commitment::Secret;
use crate::store::journal::{Ending, Entry, Journal, Scope};
use crate::util::text::count;
use crate::wager::bindings::{SETTLE_ALLOWANCE, STAKE_ALLOWANCE};
use crate::wager::seat::{Seat, Status};
use crate::{Error, Result};

/// Above a stake's or a reveal's usual estimate, for checking the balance before there is one.
const USUAL_GAS: u64 = 200_000;
/// A stake can lose its nonce to another process, or be outrun by a busy chain. It is tried afresh this often.
const STAKE_TRIES: usize = 5;

/// An account at one contract.
#[derive(Clone)]
pub struct Player {
    pub(crate) account: Account,
    pub(crate) game: Game,
    pub(crate) confirmations: u64,
    /// Stake even if the address does not prove the code.
    pub(crate) trust_contract: bool,
}

/// How a match ended for the player.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// The player's seat.
    pub index: u64,
    /// `Win`, `Lose`, `Tie` or `Refunded`.
    pub result: Status,
    /// The opponent's move, if they revealed it.
    pub opponent_move: Option<String>,
    /// The wei that the contract paid or credited, the stake included.
    pub payout: U256,
}

/// What a player wants to stake.
#[derive(Clone)]
pub struct Wager {
    pub choice: u8,
    /// `None` for a random one.
    pub nonce: Option<String>,
    pub stake: U256,
    /// Zero for the open queue.
    pub against: Address,
    /// Join an offer or stake nothing.
    pub join_only: bool,
}

/// A match to drive.
pub enum Start {
    New(Wager),
    Resume(Box<Entry>),
}

/// The player's wish to leave, shared with the drivers that must heed it.
#[derive(Clone, Default)]
pub struct Stop(watch::Sender<bool>);

impl Stop {
    pub fn request(&self) {
        self.0.send_replace(true);
    }

    pub fn requested(&self) -> bool {
        *self.0.borrow()
    }

    pub async fn wait(&self) {
        // The channel cannot close while this sender lives.
        let _ = self.0.subscribe().wait_for(|requested| *requested).await;
    }
}

impl Player {
    /// Reads the settings of the contract at `address`.
    pub async fn new(account: Account, address: Address) -> Result<Self> {
        let game = Game::open(account.chain.clone(), address).await?;
        let confirmations = game.chain.timing().await?.confirmations;
        Ok(Self { account, game, confirmations, trust_contract: false })
    }

    /// Plays one match to its end: commits, waits, reveals, and settles or claims. `against` names a friend, who
    /// must name this player; `None` takes anyone at the same stake.
    ///
    /// If this fails or is dropped, call [`resume`](Self::resume) before the reveal window ends.
    pub async fn play(&self, move_name: &str, stake: U256, against: Option<Address>) -> Result<Outcome> {
        let choice = self.game.moves.find(move_name)? as u8;
        let wager = Wager { choice, nonce: None, stake, against: against.unwrap_or_default(), join_only: false };
        let stopped = self.run(Start::New(wager), Goal::Ended, &Stop::default(), &mut |_| {}).await?;
        self.outcome(&stopped.entry).ok_or_else(|| Error::failed("the match did not end"))
    }

    /// Carries every unfinished match of this account on this contract to its end, all at once.
    pub async fn resume(&self) -> Result<Vec<Outcome>> {
        let mut drivers = tokio::task::JoinSet::new();
        for entry in self.unfinished().await? {
            let player = self.clone();
            drivers.spawn(async move { player.drive(entry, None, Goal::Ended, &Stop::default(), &mut |_| {}).await });
        }
        let stopped: Vec<Stopped> = drivers.join_all().await.into_iter().collect::<Result<_>>()?;
        Ok(stopped.iter().filter_map(|stopped| self.outcome(&stopped.entry)).collect())
    }

    pub(crate) fn scope(&self) -> Scope {
        Scope { chain_id: self.game.chain.id(), contract: self.game.address, player: self.account.address() }
    }

    fn outcome(&self, entry: &Entry) -> Option<Outcome> {
        let Ending::Settled { result, opponent_move, payout } = entry.ending? else { return None };
        let opponent_move = opponent_move.map(|choice| self.game.moves.name(choice.into()));
        Some(Outcome { index: entry.index?, result, opponent_move, payout })
    }

    /// For a new match, it is an error if nothing was staked.
    pub(crate) async fn run(&self, start: Start, goal: Goal, stop: &Stop, watcher: Watcher<'_>) -> Result<Stopped> {
        let wager = match start {
            Start::New(wager) => wager,
            Start::Resume(entry) => return self.drive(*entry, None, goal, stop, watcher).await,
        };
        let mut tries = 1;
        loop {
            let (entry, flight) = self.begin(&wager).await?;
            let stopped = self.drive(entry, Some(flight), goal, stop, watcher).await?;
            let untouched = wager.nonce.is_none() && stopped.entry.index.is_none() && !stop.requested();
            match stopped.sight.place {
                // One that sat in the pool until it expired is not sent again unasked: that took a while.
                Place::Gone(Loss::Expired) if !self.account.journal.attempts_for(stopped.entry.id)?.is_empty() => {
                    return Err(Loss::Expired.explain());
                }
                Place::Gone(_) if untouched && tries < STAKE_TRIES => tries += 1,
                Place::Gone(loss) => return Err(loss.explain()),
                _ => return Ok(stopped),
            }
        }
    }

    /// The checks that need no request.
    pub(crate) async fn check(&self, stake: U256, against: Address) -> Result<()> {
        let Game { terms, address, genuine, chain, .. } = &self.game;
        if !genuine && !self.trust_contract {
            return Err(Error::failed(format!(
                "{address} is not a released version of the rps contract: it could keep your stake"
            ))
            .with_hint("check the address; if you have read its code and trust it, add --trust-contract"));
        }
        terms.check_stake(stake)?;
        if against == self.account.address() {
            return Err(
                Error::usage("you cannot play against yourself").with_hint("give your friend's address to --against")
            );
        }
        let shortest = chain.timing().await?.shortest_safe_window(self.confirmations);
        if u64::from(terms.reveal_blocks) < shortest {
            let (window, confirmations) =
                (count(terms.reveal_blocks.into(), "block"), count(self.confirmations, "confirmation"));
            return Err(Error::failed(format!(
                "the reveal window of {window} is too short: {confirmations} and a retry need {shortest}"
            ))
            .with_hint("use a contract deployed with more --reveal-blocks"));
        }
        Ok(())
    }

    /// Makes every check, then makes the secret durable. No request has carried the commitment yet.
    async fn begin(&self, wager: &Wager) -> Result<(Entry, Flight)> {
        let Self { account, game, .. } = self;
        self.check(wager.stake, wager.against).await?;
        let secret = match &wager.nonce {
            Some(nonce) => Secret::chosen(wager.choice, nonce.clone())?,
            None => Secret::random(wager.choice)?,
        };
        let head = game.chain.head().await?;
        let (clock, fees) = tokio::try_join!(game.seat(0, head), account.fees_to_start(head))?;
        let gas = fees.cost(gas_limit(USUAL_GAS, STAKE_ALLOWANCE)) + reveal_cost(fees) + reserve(account, fees)?;
        account.require_funds(wager.stake + gas, "the stake, with gas to reveal in every live match,", head).await?;

        let entry = account.journal.begin(Entry {
            id: 0,
            scope: self.scope(),
            origin: game.chain.refresh_origin().await?,
            secret,
            stake: wager.stake,
            against: wager.against,
            mine_by: clock.block.saturating_add(game.chain.timing().await?.mine_within()),
            offer_blocks: if wager.join_only { 0 } else { game.terms.offer_blocks },
            index: None,
            opponent: None,
            exposed_to: None,
            ending: None,
        })?;
        let flight = Flight::new(entry.stake_call(), Purpose::Stake(entry.id)).quoted(fees);
        Ok((entry, flight))
    }

    pub(crate) async fn unfinished(&self) -> Result<Vec<Entry>> {
        Ok(take_stock(&self.game, &self.account.journal, self.scope().player).await?.entries)
    }
}

fn reveal_cost(fees: Fees) -> U256 {
    fees.cost(gas_limit(USUAL_GAS, SETTLE_ALLOWANCE))
}

/// What the account must keep for stakes on their way and reveals that it still owes, on any contract of this chain.
pub fn reserve(account: &Account, fees: Fees) -> Result<U256> {
    let mut entries = account.journal.unfinished()?;
    entries.retain(|entry| entry.scope.chain_id == account.chain.id() && entry.scope.player == account.address());
    Ok(entries
        .iter()
        .map(|entry| reveal_cost(fees) + if entry.index.is_none() { entry.stake } else { U256::ZERO })
        .sum())
}

/// A player's matches on one contract.
pub struct Stock {
    pub entries: Vec<Entry>,
    /// Live seats whose secret this journal lacks.
    pub strangers: Vec<Seat>,
}

/// The unfinished matches. One that the contract still holds is unfinished whatever the journal says: a deep reorg
/// can undo an ending.
pub async fn take_stock(game: &Game, journal: &Journal, player: Address) -> Result<Stock> {
    let scope = Scope { chain_id: game.chain.id(), contract: game.address, player };
    let mut strangers = Vec::new();
    let live = match async { game.live_seats(game.chain.head().await?).await }.await {
        Ok(live) => live.found,
        // What the journal knows to be unfinished must not wait for a node that is down just now.
        Err(_) if journal.unfinished()?.iter().any(|entry| entry.scope == scope) => Vec::new(),
        Err(error) => return Err(error),
    };
    for seat in live.into_iter().filter(|seat| seat.own.player == player) {
        match journal.entry_of(seat.own.commitment)?.filter(|entry| holds(entry, &seat)) {
            Some(entry) if entry.ending.is_some() => {
                journal.update(&Entry { ending: None, index: Some(seat.index), ..entry })?
            }
            Some(_) => {}
            None => strangers.push(seat),
        }
    }
    Ok(Stock { entries: journal.unfinished()?.into_iter().filter(|entry| entry.scope == scope).collect(), strangers })
}

/// Looks at a match once and records what became of it. It sends nothing.
pub async fn catch_up(game: &Game, journal: &Journal, entry: &mut Entry, confirmations: u64) -> Result<Place> {
    let head = game.chain.head().await?;
    let mut lookout = Lookout::new(game, journal, confirmations);
    let sight = lookout.look(entry, head).await?;
    lookout.record(entry, &sight, next_step(entry, &sight, false) == Step::Finish).await?;
    Ok(sight.place)
}
