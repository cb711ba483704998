//! An account at one contract: the checks before a stake, and handing matches to the engine.

use std::sync::{Arc, Mutex};

use alloy::primitives::{Address, U256};
use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;

use super::driver::Driver;
use super::reconcile::{self, Survey, Unfinished, stake_attempts};
use super::seat::{Seat, Status};
use super::step::{Absence, StakeLocation};
use super::{Ending, Entry, Goal, MatchContract, Progress};
use crate::engine::{Account, Confirmations, Quote};
use crate::error::Remedy;
use crate::eth::Timing;
use crate::game::commitment::Secret;
use crate::stakes::Contract;
use crate::stakes::reserve;
use crate::store::journal::{Journal, Scope, Spending};
use crate::util::lock;
use crate::util::text::count;
use crate::util::waits::Wait;
use crate::{Error, Result};

/// A stake can lose its nonce to another process, or be outrun by a busy chain. It is tried afresh this often.
const STAKE_TRIES: usize = 5;

/// An account at one contract.
#[derive(Clone)]
pub struct Player {
    pub(crate) account: Account,
    pub(crate) contract: MatchContract,
    pub(crate) timing: Timing,
    pub(crate) confirmations: u64,
    /// Stake even if the address does not prove the code.
    pub(crate) trust_contract: bool,
    /// Of matches that ended in a `resume` that then failed.
    unreported: Arc<Mutex<Vec<Outcome>>>,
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
    pub salt: Option<String>,
    pub stake: U256,
    /// Zero for the open queue.
    pub against: Address,
    /// Join an offer or stake nothing.
    pub join_only: bool,
}

/// A match to drive.
pub enum Start {
    New(Wager),
    Resume(Box<Unfinished>),
}

/// Where a match was left.
pub struct Stopped {
    pub last: Progress,
    /// Nothing, unless it has ended.
    pub spending: Spending,
    /// The gas of earlier tries that got no game, in wei.
    pub cost_of_misses: U256,
}

impl Player {
    /// Reads the settings of the contract at `address`.
    pub async fn new(account: Account, address: Address) -> Result<Self> {
        let contract = MatchContract::open(account.chain.clone(), address).await?;
        Self::at(account, contract).await
    }

    pub(crate) async fn at(account: Account, contract: MatchContract) -> Result<Self> {
        let timing = account.chain.timing().await?;
        let confirmations = timing.confirmations;
        let unreported = Arc::default();
        Ok(Self { account, contract, timing, confirmations, trust_contract: false, unreported })
    }

    /// Plays one match to its end: commits, waits, reveals, and settles or claims. `against` names a friend, who
    /// must name this player; `None` takes anyone at the same stake.
    ///
    /// If this fails or is dropped, call [`resume`](Self::resume) before the reveal window ends.
    pub async fn play(&self, move_name: &str, stake: U256, against: Option<Address>) -> Result<Outcome> {
        let choice = self.contract.moves.find(move_name)? as u8;
        let wager = Wager { choice, salt: None, stake, against: against.unwrap_or_default(), join_only: false };
        let stopped = self.run(Start::New(wager), Goal::Ended, &CancellationToken::new(), |_| {}).await?;
        self.outcome(&stopped.last.entry).ok_or_else(|| Error::failed("the match did not end"))
    }

    /// If one cannot be finished, the others still are. The outcomes wait for `take_unreported`.
    pub(crate) async fn resume_matches(&self) -> Result<()> {
        let finish = async |unfinished| {
            let stopped =
                self.run(Start::Resume(Box::new(unfinished)), Goal::Ended, &CancellationToken::new(), |_| {}).await?;
            lock(&self.unreported).extend(self.outcome(&stopped.last.entry));
            Ok(())
        };
        let known = reconcile::unfinished(&self.contract, &self.account.journal, self.account.address()).await?;
        let ids: Vec<i64> = known.iter().map(|unfinished| unfinished.entry.id).collect();
        let reopened =
            async { Ok::<_, Error>(join_all(self.survey(&ids).await?.reopened.into_iter().map(finish)).await) };
        let (known, reopened) = tokio::join!(biased; join_all(known.into_iter().map(finish)), reopened);
        known.into_iter().chain(reopened?).collect()
    }

    pub(crate) fn take_unreported(&self) -> Vec<Outcome> {
        std::mem::take(&mut lock(&self.unreported))
    }

    /// The journal's unfinished matches here, but for those that the engine has already.
    pub(crate) async fn unfinished(&self) -> Result<Vec<Unfinished>> {
        let mut unfinished =
            reconcile::unfinished(&self.contract, &self.account.journal, self.account.address()).await?;
        unfinished.retain(|unfinished| !self.account.drives(&unfinished.entry.game_ref()));
        Ok(unfinished)
    }

    /// Scans the contract, but only once the `known` matches have had their turn.
    pub(crate) async fn survey(&self, known: &[i64]) -> Result<Survey> {
        if !known.is_empty() {
            while self.account.after_a_round().await.is_err() && !self.account.risks_of_leaving().is_empty() {}
        }
        reconcile::survey(&self.contract, &self.account.journal, self.account.address(), known).await
    }

    pub(crate) fn scope(&self) -> Scope {
        self.contract.scope(self.account.address())
    }

    pub(super) fn fresh_confirmations(&self) -> Confirmations<Seat> {
        let window = self.timing.time_of(self.contract.terms.reveal_blocks.into());
        Confirmations::new(self.account.chain.clone(), self.confirmations, window)
    }

    fn outcome(&self, entry: &Entry) -> Option<Outcome> {
        let Ending::Settled { result, opponent_move, payout } = entry.ending? else { return None };
        let opponent_move = opponent_move.map(|choice| self.contract.moves.name(choice.into()));
        Some(Outcome { index: entry.index?, result, opponent_move, payout })
    }

    /// For a new match, it is an error if nothing was staked. Any error leaves the entry unfinished, unless it is
    /// certain that nothing was.
    pub(crate) async fn run(
        &self,
        start: Start,
        goal: Goal,
        stop: &CancellationToken,
        mut watcher: impl FnMut(Progress),
    ) -> Result<Stopped> {
        let wager = match start {
            Start::New(wager) => wager,
            Start::Resume(unfinished) => return self.drive(*unfinished, goal, stop, watcher).await,
        };
        let mut misses = Vec::new();
        loop {
            let unfinished = Unfinished { entry: self.begin(&wager).await?, attempts: Vec::new() };
            let stopped = self.drive(unfinished, goal, stop, &mut watcher).await?;
            let Progress { entry, seen, .. } = &stopped.last;
            let StakeLocation::Absent(absence) = seen.location else {
                return Ok(Stopped { cost_of_misses: self.account.gas_cost_of(misses).await, ..stopped });
            };
            misses.push(entry.game_ref());
            let is_worth_repeating = match absence {
                // One that sat in the pool until it expired is not sent again unasked: that took a while.
                Absence::Expired => stake_attempts(&self.contract, &self.account.journal, entry).await?.is_empty(),
                Absence::Reverted | Absence::Displaced => true,
                Absence::Untraced | Absence::ChainReset => false,
            };
            let is_untouched = wager.salt.is_none() && entry.index.is_none() && !stop.is_cancelled();
            if !is_worth_repeating || !is_untouched || misses.len() == STAKE_TRIES {
                return Err(absence.explain());
            }
        }
    }

    async fn drive(
        &self,
        unfinished: Unfinished,
        goal: Goal,
        stop: &CancellationToken,
        watcher: impl FnMut(Progress),
    ) -> Result<Stopped> {
        let Unfinished { entry, attempts } = unfinished;
        let account = &self.account;
        let last = account.run(Driver::new(self, entry, goal), attempts, stop, watcher).await?;
        let booking = account.spending_on(last.entry.game_ref(), Wait::Receipt.duration());
        let spending = if last.entry.ending.is_some() { booking.await } else { Default::default() };
        Ok(Stopped { last, spending, cost_of_misses: U256::ZERO })
    }

    /// The checks that need no request.
    pub(crate) async fn check(&self, stake: U256, against: Address) -> Result<()> {
        let Contract { terms, address, is_release, chain, .. } = &*self.contract;
        if !is_release && !self.trust_contract {
            let cause = format!("{address} is not a released version of the rps contract: it could keep your stake");
            return Err(Error::failed(cause).with_remedy(Remedy::TrustContract));
        }
        terms.check_stake(stake)?;
        if against == self.account.address() {
            return Err(Error::usage("you cannot play against yourself").with_remedy(Remedy::NameFriend));
        }
        let shortest = chain.timing().await?.shortest_safe_window(self.confirmations);
        if u64::from(terms.reveal_blocks) < shortest {
            let window = count(terms.reveal_blocks.into(), "block");
            let confirmations = count(self.confirmations, "confirmation");
            let cause =
                format!("the reveal window of {window} is too short: {confirmations} and a retry need {shortest}");
            return Err(Error::failed(cause).with_remedy(Remedy::LongerWindow));
        }
        Ok(())
    }

    /// Makes every check, then makes the secret durable. No request has carried the commitment yet.
    async fn begin(&self, wager: &Wager) -> Result<Entry> {
        let Self { account, contract, .. } = self;
        self.check(wager.stake, wager.against).await?;
        let secret = match &wager.salt {
            Some(salt) => Secret::chosen(wager.choice, salt.clone())?,
            None => Secret::random(wager.choice)?,
        };
        let ((block, quote), origin) = tokio::try_join!(
            reconcile::with_reserve_released(account, || self.check_funds_and_state(wager.stake)),
            contract.chain.refresh_origin()
        )?;
        let entry = Entry {
            id: 0,
            scope: self.scope(),
            origin,
            secret,
            stake: wager.stake,
            against: wager.against,
            mine_by: contract.chain.mine_by(block, self.timing),
            offer_blocks: if wager.join_only { 0 } else { contract.terms.offer_blocks },
            index: None,
            opponent: None,
            exposed_to: None,
            ending: None,
        };
        // A journal that has garbled one secret is not trusted with another.
        let add = |journal: &Journal| journal.unfinished_matches().and_then(|_| journal.add_match(entry));
        let entry = account.journal.off_thread(add).await?;
        tracing::debug!(commitment = %entry.secret.commitment(), "journalled");
        // Another stake may have passed the same check meanwhile. The reserve now counts both.
        if let Err(error) = self.require_funds(&quote, U256::ZERO).await {
            account.journal.off_thread(move |journal| journal.write(|database| entry.abandon(database))).await?;
            return Err(error);
        }
        Ok(entry)
    }

    async fn require_funds(&self, quote: &Quote, unlisted: U256) -> Result<()> {
        reserve::require_funds_to_stake(
            &self.account,
            quote,
            unlisted,
            "the stake, with gas to reveal in every live match,",
        )
        .await
    }

    /// Gives the contract's block number, and the prices that it checked at.
    async fn check_funds_and_state(&self, stake: U256) -> Result<(u64, Quote)> {
        let account = &self.account;
        let chain = &self.account.chain;
        let head = chain.head().await?;
        let keeps_old_state = async {
            let depth = self.confirmations - 1;
            depth == 0
                || chain.optional().mined_count(account.address(), head.number.saturating_sub(depth)).await.is_ok()
        };
        let (clock, quote, settling_gas, keeps_old_state) = tokio::join!(
            self.contract.seat(0, head.number),
            account.quote(0, head),
            account.settling_gas(head),
            keeps_old_state
        );
        let clock = clock?;
        let quote = quote?;
        self.require_funds(&quote, stake + quote.most(settling_gas)).await?;
        if !keeps_old_state {
            let node = chain.node_name();
            let blocks = count(self.confirmations, "block");
            let cause =
                format!("{node} keeps no state {blocks} deep, so confirmations count from when rps sees the pairing");
            chain.warn(Error::failed(cause).with_hint(format!("if you leave, come back {blocks} sooner")));
        }
        Ok((clock.block, quote))
    }
}
