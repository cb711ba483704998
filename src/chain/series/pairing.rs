//! How a player gets their opponent: which offers suit them, and noticing that another host wants the same series.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use alloy::primitives::{Address, B256, U64};
use tokio::time::Instant;

use super::{SeriesContract, SeriesEntry};
use crate::Result;
use crate::chain::engine::{BackgroundJob, Round};
use crate::chain::stakes::{Request, Staker, View};
use crate::net::is_on_local_network;
use crate::rules::series::state::{AgreedOffer, Contact, SeriesState, SeriesStatus, table_of};
use crate::system::waits::Wait;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pairing {
    /// Join an offer that suits, or else make one.
    Search,
    /// The same, with an opponent who may be asking at this very moment.
    Rematch,
    /// The player's turn in a queue has come: join this offer, or with `None` make one.
    Queued(Option<u64>),
    /// The players have agreed over a connection that this one offers, at the first free table from `table` on.
    Host { table: u32 },
    /// They have agreed that this one joins. It is `None` until the host has named the offer.
    Guest(Option<AgreedOffer>),
}

impl Pairing {
    pub fn is_agreed(self) -> bool {
        matches!(self, Self::Host { .. } | Self::Guest(_))
    }
}

impl SeriesEntry {
    /// A host's offer, as its guest is told of it.
    pub fn agreed_offer(&self) -> AgreedOffer {
        let Contact { endpoint, route } = self.contact;
        AgreedOffer {
            id: U64::from(self.id),
            host_key: self.host_key,
            contact: endpoint,
            route,
            join_by: self.mine_by,
            tip: None,
        }
    }
}

impl AgreedOffer {
    /// The offer as the contract will show it, if its host has told the truth.
    pub fn expected(self, request: &Request<SeriesContract>, guest: Address) -> SeriesState {
        SeriesState {
            id: self.id.to(),
            status: SeriesStatus::Offered,
            players: [request.against, guest],
            keys: [self.host_key, Address::ZERO],
            stake: request.stake,
            wins: request.options.wins,
            deadline: Some(self.join_by),
            posted: None,
            contact: Contact { endpoint: self.contact, route: self.route },
        }
    }
}

/// The matching offer with the lowest id. If A would take B's offer then B would take A's, so two hosts never both wait.
pub fn choose_offer<'a>(
    request: &Request<SeriesContract>,
    player: Address,
    live: &'a View<Vec<SeriesState>>,
) -> Option<&'a SeriesState> {
    suitable_offers(request, player, live).next()
}

pub fn suitable_offers<'a>(
    request: &Request<SeriesContract>,
    player: Address,
    live: &'a View<Vec<SeriesState>>,
) -> impl Iterator<Item = &'a SeriesState> {
    let terms = (request.stake, request.options.wins, request.options.connection.path);
    live.found.iter().filter(move |offer| {
        offer.is_open_to(player, live.next_block)
            && (offer.stake, offer.wins, offer.contact.path()) == terms
            && (request.against.is_zero() || request.against == offer.players[0])
            && request.only.is_none_or(|id| id == offer.id)
    })
}

/// The contact of the offer that this request would join now, if there is one and the contract can be read.
pub async fn contact_to_join(player: &Staker<SeriesContract>, request: &Request<SeriesContract>) -> Option<Contact> {
    let live = player.contract.live(player.contract.chain.head().await.ok()?.number).await.ok()?;
    choose_offer(request, player.account.address(), &live).map(|offer| offer.contact)
}

/// Looks for an offer that a waiting host should join instead of waiting. Only an offer with a lower id counts, and
/// so only one at a lower table. It reads one page of those tables at each block, however crowded the contract is.
pub struct Rivals {
    contract: SeriesContract,
    player: Address,
    request: Request<SeriesContract>,
    own_id: u64,
    /// How long it takes to cancel, see that confirmed, and join. An offer that lapses sooner is no rival.
    blocks_to_switch: u64,
    /// How long the offer waits before any rival counts. In a queue, its guest is about to come.
    grace: Duration,
    offered_at: Option<Instant>,
    /// Where the next page begins.
    next_table: u32,
    /// Gives whether the page had a rival, and where the page after it begins.
    reading: Option<BackgroundJob<Result<(bool, u32)>>>,
    last_read: Option<(B256, Instant)>,
    were_seen: bool,
}

impl Rivals {
    pub fn new(player: &Staker<SeriesContract>, request: Request<SeriesContract>, own_id: u64) -> Self {
        let timing = player.timing;
        let is_queued = matches!(request.options.pairing, Pairing::Queued(_));
        Self {
            contract: player.contract.in_background(),
            player: player.account.address(),
            request,
            own_id,
            blocks_to_switch: timing
                .blocks_in(timing.time_to_land() * 2 + timing.time_to_confirm(player.confirmations)),
            grace: if is_queued { timing.time_to_land() * 2 } else { Duration::ZERO },
            offered_at: None,
            next_table: 0,
            reading: None,
            last_read: None,
            were_seen: false,
        }
    }

    pub fn were_seen(&self) -> bool {
        self.were_seen
    }

    /// Call this in each round while the offer waits.
    pub fn poll(&mut self, round: &Round, now: Instant) {
        if now - *self.offered_at.get_or_insert(now) < self.grace {
            return;
        }
        let own_table = table_of(self.own_id);
        if let Some(Ok((has_rival, next_table))) = BackgroundJob::collect(&mut self.reading) {
            self.were_seen |= has_rival;
            self.next_table = if next_table < own_table { next_table } else { 0 };
        }
        let is_due = self.last_read.is_none_or(|(block_hash, time)| {
            block_hash != round.head.hash && now - time >= Wait::BetweenRivalScans.duration()
        });
        if own_table > 0 && is_due && !self.were_seen && self.reading.is_none() {
            self.last_read = Some((round.head.hash, now));
            self.reading = Some(round.spawn(self.read_page(round.head.number)));
        }
    }

    fn read_page(&self, block: u64) -> impl Future<Output = Result<(bool, u32)>> + use<> {
        let contract = self.contract.clone();
        let request = self.request.clone();
        let Self { player, own_id, blocks_to_switch, next_table, .. } = *self;
        async move {
            let (mut page, next_table) = contract.live_page(next_table, block).await?;
            page.next_block += blocks_to_switch;
            Ok((choose_offer(&request, player, &page).is_some_and(|offer| offer.id < own_id), next_table))
        }
    }
}

/// An invited guest has accepted the address of the invitation's connection, and no other on the internet.
pub fn may_dial(offer: AgreedOffer, accepted: Option<SocketAddr>) -> bool {
    let address = Contact { endpoint: offer.contact, route: offer.route }.address();
    address.map(|address| IpAddr::V4(*address.ip())).is_none_or(|address| {
        is_on_local_network(address) || accepted.is_some_and(|accepted| !is_on_local_network(accepted.ip()))
    })
}
