//! What `stakes` needs to know of a series: how a new one finds its opponent, and how its contract is read.

use alloy::primitives::{Address, B256};
use tokio::time::sleep;

use super::connection::{ConnectionOptions, connector};
use super::driver::{SeriesDetail, SeriesDriver};
use super::locate::locate_once;
use super::pairing::{Pairing, Rivals, choose_offer, suitable_offers};
use super::{SeriesContract, SeriesEnding, SeriesEntry, actions, connection, queue};
use crate::chain::engine::{Halt, Round};
use crate::chain::node::Head;
use crate::chain::stakes::{
    Action, Game, GameEntry, Kind, PlayerInput, Progress, Request, StakeState, Staker, Stopped, View, reconcile,
};
use crate::rules::call::Call;
use crate::rules::error::{Problem, Remedy};
use crate::rules::series::state::{AgreedOffer, Contact, Path, SeriesState, SeriesStatus, most_turns};
use crate::rules::series::transcript::Row;
use crate::rules::series::turn::Role;
use crate::store::journal::Journal;
use crate::system::waits::Wait;
use crate::{Error, Result};

#[derive(Clone)]
pub struct SeriesOptions {
    /// The throws that win the series.
    pub wins: u8,
    pub connection: ConnectionOptions,
    pub pairing: Pairing,
    /// The stake's tip, if two friends stake at once.
    pub tip: Option<u128>,
}

impl SeriesOptions {
    /// For a player who looks for their opponent on the chain.
    pub fn new(wins: u8, connection: ConnectionOptions) -> Self {
        Self { wins, connection, pairing: Pairing::Search, tip: None }
    }
}

impl Game for SeriesContract {
    type State = SeriesState;
    type Entry = SeriesEntry;
    type Driver = SeriesDriver;
    type Options = SeriesOptions;
    type Detail = SeriesDetail;

    const KIND: Kind = Kind::Series;

    fn turns_to_reserve(options: &SeriesOptions) -> u32 {
        most_turns(options.wins)
    }

    /// A winning score is not enough, since the loser can still force turns onto the chain.
    fn is_decided(now: &Progress<Self>) -> bool {
        let has_lost = now.detail.score.is_some_and(|[_, other]| other >= now.entry.wins);
        let has_concession = now.state == StakeState::Playing && now.entry.concession.is_some();
        now.state == StakeState::Ended || has_lost || has_concession
    }

    async fn await_turn(player: &Staker<Self>, request: &Request<Self>, has_missed: bool) -> Request<Self> {
        let mut request = request.clone();
        request.options.pairing = queue::await_turn(player, &request, has_missed).await;
        request
    }

    /// Joins an offer on the same terms, or else makes one.
    async fn new_game(
        player: &Staker<Self>,
        request: &Request<Self>,
        input: &PlayerInput,
        head: Head,
        may_make_way: bool,
    ) -> Result<SeriesDriver> {
        let contract = &player.contract;
        if !contract.chain.has_code(contract.address, head.number).await? {
            let cause = "this contract has no series contract beside it yet";
            return Err(Error::failed(cause).with_remedy(Remedy::DeploySeries));
        }
        let own = player.account.address();
        let (table, live) = match request.options.pairing {
            Pairing::Guest(offer) => return join_agreed(player, request, offer, input, head).await,
            Pairing::Host { table } => (table, contract.state(0, head.number).await?.map(|_| Vec::new())),
            Pairing::Search | Pairing::Rematch | Pairing::Queued(_) => (0, contract.live(head.number).await?),
        };
        let offer = match request.options.pairing {
            Pairing::Queued(id) => suitable_offers(request, own, &live).find(|offer| Some(offer.id) == id),
            _ => choose_offer(request, own, &live),
        };
        let mut entry = new_entry(player, request, offer, &live)?;
        if offer.is_some() {
            return Ok(Self::resumed_game(player, entry, input));
        }
        if let Some(id) = request.only {
            return Err(Error::failed(format!("the offer of series {id} is gone")).with_hint("nothing is staked"));
        }

        let mut listening = None;
        if request.options.connection.path != Path::Chain {
            let (endpoint, contact) = connection::listen(&request.options.connection, entry.endpoint_key).await?;
            // The player has been told already if the relay is down, and has chosen to go on.
            let _ = endpoint.require_online().await;
            listening = Some(endpoint);
            entry.contact = contact;
        }
        entry.id = contract.next_id(table, head.number).await?;
        let connect = connector(&entry, listening);
        if request.options.pairing.is_agreed() {
            return Ok(
                SeriesDriver::new(player, entry, input, connect, None).with_opponent_staking_too(request.options.tip)
            );
        }
        let rivals = may_make_way.then(|| Rivals::new(player, request.clone(), entry.id));
        Ok(SeriesDriver::new(player, entry, input, connect, rivals))
    }

    fn resumed_game(player: &Staker<Self>, entry: SeriesEntry, input: &PlayerInput) -> SeriesDriver {
        let connect = connector(&entry, None);
        SeriesDriver::new(player, entry, input, connect, None)
    }

    fn is_unconfirmed_miss(last: &Progress<Self>) -> bool {
        last.state == StakeState::Missed && last.detail.has_reverted
    }

    /// Between friends, that is for their sitting to decide.
    fn may_stake_again(request: &Request<Self>) -> bool {
        !request.options.pairing.is_agreed()
    }

    fn explain_miss(_: Option<&Progress<Self>>) -> Error {
        Error::of(Problem::StakeMissed, "someone else got there first, or the stake was not mined in time")
            .with_hint("nothing is staked; play again")
    }

    async fn load_turns(journal: &Journal, entry: &SeriesEntry) -> Result<Vec<Row>> {
        let entry = entry.clone();
        journal.off_thread(move |journal| journal.all_turns(&entry)).await
    }

    fn last_throw(&self, stopped: &Stopped<Self>) -> Option<(u8, Option<u8>)> {
        let (throws, _) = stopped.last.entry.replay(stopped.turns.clone(), self.moves.count())?;
        throws.last().map(|throw| (throw.own, Some(throw.other)))
    }

    fn in_background(&self) -> Self {
        SeriesContract::in_background(self)
    }

    async fn view(&self, id: u64, block: u64) -> Result<View<SeriesState>> {
        self.state(id, block).await
    }

    fn view_in(&self, round: &mut Round, id: u64) -> Result<View<SeriesState>, Halt> {
        self.state_in(round, id)
    }

    async fn live_games(&self) -> Result<Vec<SeriesState>> {
        let block = self.chain.head().await?.number;
        if !self.chain.has_code(self.address, block).await? {
            return Ok(Vec::new());
        }
        Ok(self.live(block).await?.found)
    }

    async fn catch_up(
        &self,
        journal: &Journal,
        entry: &mut SeriesEntry,
        confirmations: u64,
    ) -> Result<Option<SeriesState>> {
        let attempts = reconcile::stake_attempts(self, journal, entry).await?;
        let (state, stake) = locate_once(self, entry, attempts, confirmations).await?;
        entry.was_seen |= entry.is_live_in(&state);
        match stake {
            Some(StakeState::Ended) => entry.ending = Some(entry.settled_as(state.status, &self.terms)),
            Some(StakeState::Missed) => entry.ending = Some(SeriesEnding::Void),
            _ => {}
        }
        Ok(Some(state))
    }

    /// A bot with terms of its own needs no list: each of its new games takes an offer on those terms if there is one.
    async fn follow_offers(
        player: &Staker<Self>,
        own: Option<&Request<Self>>,
        _: Vec<SeriesState>,
        mut watcher: impl FnMut(Vec<Request<Self>>) + Send,
    ) -> Error {
        if own.is_some() {
            return std::future::pending().await;
        }
        let chain = &player.contract.chain;
        let own_address = chain.own_address().await;
        let request_to_join = |offer: &SeriesState| {
            let connection = ConnectionOptions { path: offer.contact.path(), relays: Vec::new(), own_address };
            let options = SeriesOptions::new(offer.wins, connection);
            Request { stake: offer.stake, against: Address::ZERO, only: Some(offer.id), options }
        };
        let mut last_read = B256::ZERO;
        loop {
            if let Ok(head) = chain.head().await
                && head.hash != last_read
                && let Ok(live) = player.contract.live(head.number).await
            {
                last_read = head.hash;
                let is_open = |offer: &&SeriesState| offer.is_open_to(player.account.address(), live.next_block);
                watcher(live.found.iter().filter(is_open).map(request_to_join).collect());
            }
            sleep(Wait::BetweenOfferReads.duration()).await;
        }
    }

    fn call_for(&self, action: Action, view: &View<SeriesState>, caller: Address) -> Result<Option<Call>> {
        match action {
            Action::Cancel => actions::cancel(self.address, view, caller),
            Action::Claim => actions::claim(self.address, view),
            Action::Resign => actions::resign(self.address, view, caller),
        }
    }

    fn check_is_wise(&self, action: Action, state: &SeriesState, entry: &SeriesEntry, journal: &Journal) -> Result<()> {
        match journal.all_turns(entry) {
            Ok(turns) if action == Action::Resign => {
                actions::check_resigning_pays(state, entry, turns, self.moves.count())
            }
            _ => Ok(()),
        }
    }
}

/// The join names the host's key, the stake and the wins, so the contract refuses it on any other terms.
async fn join_agreed(
    player: &Staker<SeriesContract>,
    request: &Request<SeriesContract>,
    offer: Option<AgreedOffer>,
    input: &PlayerInput,
    head: Head,
) -> Result<SeriesDriver> {
    let offer = offer.ok_or_else(|| Error::failed("the host has named no offer"))?;
    let expected = offer.expected(request, player.account.address());
    if expected.contact.path() != request.options.connection.path {
        let cause = "the offer is for another kind of connection than was agreed";
        return Err(Error::failed(cause).with_hint("nothing is staked"));
    }
    let shown = player.contract.state(expected.id, head.number).await?;
    let entry = new_entry(player, request, Some(&expected), &shown)?;
    let driver = SeriesContract::resumed_game(player, entry, input);
    Ok(if shown.found.status == SeriesStatus::Unknown {
        driver.with_opponent_staking_too(request.options.tip)
    } else {
        driver
    })
}

/// A guest's entry is complete. A host's still lacks its id and its contact.
pub fn new_entry<T>(
    player: &Staker<SeriesContract>,
    request: &Request<SeriesContract>,
    offer: Option<&SeriesState>,
    view: &View<T>,
) -> Result<SeriesEntry> {
    let contract = &player.contract;
    let key = player.randomness.key()?;
    let mine_by = match offer.and_then(|offer| offer.deadline) {
        Some(join_by) => join_by.min(contract.chain.mine_by(view.block, player.timing)),
        None => view.next_block + u64::from(contract.terms.offer_blocks),
    };
    Ok(SeriesEntry {
        row: 0,
        scope: player.scope(),
        origin: contract.chain.origin(),
        contract: contract.address,
        id: offer.map_or(0, |offer| offer.id),
        role: if offer.is_some() { Role::Guest } else { Role::Host },
        host_key: offer.map_or(key.address(), |offer| offer.keys[0]),
        key,
        endpoint_key: B256::new(player.randomness.bytes()?),
        stake: request.stake,
        wins: request.options.wins,
        against: request.against,
        mine_by,
        contact: offer.map_or(Contact::CHAIN_ONLY, |offer| offer.contact),
        relays: request.options.connection.relays.iter().map(ToString::to_string).collect(),
        was_seen: false,
        opponent: None,
        opponent_key: None,
        concession: None,
        last_reveal: None,
        ending: None,
    })
}
