//! What `stakes` needs to know of a match: how a new one hides its move, and how its contract is read.

use alloy::primitives::Address;
use tokio::time::sleep;

use super::driver::{MatchDetail, MatchDriver};
use super::offers::Offers;
use super::search::{SearchResult, StakeSearch};
use super::seat::Seat;
use super::step::{Absence, StakeLocation};
use super::{MatchContract, MatchEnding, MatchEntry, actions};
use crate::chain::engine::{Halt, Round};
use crate::chain::node::Head;
use crate::chain::stakes::{
    Action, Game, GameEntry, Kind, PlayerInput, Progress, Request, Staker, Stopped, View, reconcile,
};
use crate::rules::call::Call;
use crate::rules::commitment::Secret;
use crate::store::journal::Journal;
use crate::system::waits::Wait;
use crate::{Error, Result};

#[derive(Clone, Default)]
pub struct MatchOptions {
    /// `None` for a random one.
    pub salt: Option<String>,
    pub goal: Goal,
}

/// Where to stop.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Goal {
    /// As soon as the stake is in the contract.
    Seated,
    #[default]
    Ended,
}

impl Game for MatchContract {
    type State = Seat;
    type Entry = MatchEntry;
    type Driver = MatchDriver;
    type Options = MatchOptions;
    type Detail = MatchDetail;

    const KIND: Kind = Kind::Match;

    fn turns_to_reserve(_: &MatchOptions) -> u32 {
        0
    }

    async fn new_game(
        player: &Staker<Self>,
        request: &Request<Self>,
        input: &PlayerInput,
        head: Head,
        _: bool,
    ) -> Result<MatchDriver> {
        let contract = &player.contract;
        let choice = input.first_move().await?;
        let secret = match &request.options.salt {
            Some(salt) => Secret::chosen(choice, salt.clone())?,
            None => player.randomness.secret(choice)?,
        };
        let contracts_block = contract.seat(0, head.number).await?.block;
        let entry = MatchEntry {
            id: 0,
            scope: player.scope(),
            origin: contract.chain.origin(),
            secret,
            stake: request.stake,
            against: request.against,
            mine_by: contract.chain.mine_by(contracts_block, player.timing),
            // A stake whose offer may last no blocks joins an offer or reverts.
            offer_blocks: if request.only.is_some() { 0 } else { contract.terms.offer_blocks },
            index: None,
            opponent: None,
            exposed_to: None,
            ending: None,
        };
        Ok(MatchDriver::new(player, entry, request.options.clone()))
    }

    fn resumed_game(player: &Staker<Self>, entry: MatchEntry, _: &PlayerInput) -> MatchDriver {
        MatchDriver::new(player, entry, MatchOptions::default())
    }

    fn explain_miss(last: Option<&Progress<Self>>) -> Error {
        match last.map(|last| last.detail.seen.location) {
            Some(StakeLocation::Absent(absence)) => absence.explain(),
            _ => Absence::Reverted.explain(),
        }
    }

    async fn read_payout(&self, journal: &Journal, entry: &mut MatchEntry) {
        let signings = reconcile::stake_attempts(self, journal, entry).await.unwrap_or_default();
        // A reorg can put the stake a little before the block that it was signed at.
        let since = signings.first().and_then(|first| first.signed_block).map(|block| block.saturating_sub(2));
        if let (Some(index), Some(since), Some(MatchEnding::Settled { payout, .. })) =
            (entry.index, since, &mut entry.ending)
        {
            *payout = self.logged_payout(index, since).await.ok().flatten();
        }
    }

    fn last_throw(&self, stopped: &Stopped<Self>) -> Option<(u8, Option<u8>)> {
        let entry = &stopped.last.entry;
        match entry.ending? {
            MatchEnding::Settled { opponent_move, .. } if entry.opponent.is_some() => {
                Some((entry.secret.choice, opponent_move))
            }
            _ => None,
        }
    }

    fn in_background(&self) -> Self {
        MatchContract::in_background(self)
    }

    async fn view(&self, index: u64, block: u64) -> Result<View<Seat>> {
        self.seat(index, block).await
    }

    fn view_in(&self, round: &mut Round, index: u64) -> Result<View<Seat>, Halt> {
        self.seat_in(round, index)
    }

    async fn live_games(&self) -> Result<Vec<Seat>> {
        Ok(self.live_seats(self.chain.head().await?).await?.found)
    }

    async fn catch_up(&self, journal: &Journal, entry: &mut MatchEntry, confirmations: u64) -> Result<Option<Seat>> {
        let head = self.chain.head().await?;
        let mut seat = self.seat(entry.index.unwrap_or(0), head.number).await?.found;
        if !entry.is_live_in(&seat) {
            let mut search = StakeSearch::new(self.clone(), journal.clone(), entry.clone(), confirmations);
            search.load_attempts().await?;
            match search.thoroughly(head).await? {
                SearchResult::Live(index) => seat = self.seat(index, head.number).await?.found,
                SearchResult::Ended(ended) => {
                    seat = ended;
                    let deep = self.seat(seat.index, head.number.saturating_sub(confirmations - 1)).await;
                    if deep.is_ok_and(|deep| deep.found == seat) {
                        entry.ending = Some(self.ending(&seat, entry.stake));
                    }
                }
                SearchResult::Absent { confirmed: true, .. } => {
                    entry.ending = Some(MatchEnding::Void);
                    return Ok(None);
                }
                SearchResult::Absent { .. } | SearchResult::NotMined => return Ok(None),
            }
        }
        entry.note_seat(&seat);
        Ok(Some(seat))
    }

    /// A stake in the open queue pairs by itself. A challenge to this player waits in a queue of its own.
    async fn follow_offers(
        player: &Staker<Self>,
        own: Option<&Request<Self>>,
        live: Vec<Seat>,
        mut watcher: impl FnMut(Vec<Request<Self>>) + Send,
    ) -> Error {
        let offers = loop {
            match Offers::from_now(player, own.map(|own| own.stake), live.clone()).await {
                Ok(offers) => break offers,
                Err(_) => sleep(Wait::BotAfterFailure.duration()).await,
            }
        };
        let tell = |offers: Vec<Seat>| watcher(offers.iter().map(request_to_join).collect());
        let Err(error) = offers.watch(player, Wait::BetweenOfferReads.duration(), tell).await;
        error
    }

    fn call_for(&self, action: Action, view: &View<Seat>, caller: Address) -> Result<Option<Call>> {
        match action {
            Action::Cancel => actions::cancel(self.address, view, caller),
            Action::Claim => actions::claim(self.address, view),
            Action::Resign => Err(Error::usage("only a series can be resigned")),
        }
    }
}

fn request_to_join(offer: &Seat) -> Request<MatchContract> {
    Request {
        stake: offer.stake,
        against: offer.queue_to_join(),
        only: Some(offer.index),
        options: MatchOptions::default(),
    }
}
