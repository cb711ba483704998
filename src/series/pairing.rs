//! Which offers suit a player, and noticing that another host wants the same series.

use alloy::primitives::{Address, B256, U256};
use tokio::time::Instant;

use super::SeriesContract;
use super::connection::ConnectionOptions;
use super::state::State;
use crate::engine::{BackgroundJob, Round};
use crate::stakes::View;
use crate::util::waits::Wait;

/// The series that a player wants.
#[derive(Clone)]
pub struct Challenge {
    pub stake: U256,
    pub wins: u8,
    /// Zero for anyone.
    pub against: Address,
    pub connection: ConnectionOptions,
    /// Join this offer, or stake nothing.
    pub only: Option<u64>,
}

impl Challenge {
    /// The one with the lowest id. If A would take B's offer then B would take A's, so two hosts never both wait.
    pub fn choose<'a>(&self, player: Address, live: &'a View<Vec<State>>) -> Option<&'a State> {
        live.found.iter().find(|offer| {
            offer.is_open_to(player, live.next_block)
                && (offer.stake, offer.wins, offer.contact.path()) == (self.stake, self.wins, self.connection.path)
                && (self.against.is_zero() || self.against == offer.players[0])
                && self.only.is_none_or(|id| id == offer.id)
        })
    }
}

/// Looks for an offer that a waiting host should join instead.
pub struct Rivals {
    contract: SeriesContract,
    player: Address,
    challenge: Challenge,
    own_id: u64,
    looking: Option<BackgroundJob<bool>>,
    last_look: Option<(B256, Instant)>,
    were_seen: bool,
}

impl Rivals {
    pub fn new(contract: &SeriesContract, player: Address, challenge: Challenge, own_id: u64) -> Self {
        let (looking, last_look, were_seen) = Default::default();
        Self { contract: contract.in_background(), player, challenge, own_id, looking, last_look, were_seen }
    }

    pub fn were_seen(&self) -> bool {
        self.were_seen
    }

    pub fn exist(&mut self, round: &Round) -> bool {
        self.were_seen |= BackgroundJob::collect(&mut self.looking).unwrap_or(false);
        let is_due = self
            .last_look
            .is_none_or(|(hash, time)| hash != round.head.hash && time.elapsed() >= Wait::BetweenRivalScans.duration());
        let has_lower_tables = self.own_id >> 32 > 0;
        if has_lower_tables && is_due && !self.were_seen && self.looking.is_none() {
            let contract = self.contract.clone();
            let challenge = self.challenge.clone();
            let head = round.head;
            let player = self.player;
            let own_id = self.own_id;
            self.last_look = Some((head.hash, Instant::now()));
            self.looking = Some(round.spawn(async move {
                let live = contract.live(head.number).await;
                live.is_ok_and(|live| challenge.choose(player, &live).is_some_and(|offer| offer.id < own_id))
            }));
        }
        self.were_seen
    }
}
