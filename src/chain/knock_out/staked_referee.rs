//! The organiser's part in one series for a stake: giving the pair a table, and reading the result from the chain.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use alloy::primitives::{Address, U256};
use tokio::time::{Instant, sleep};

use super::referee::{Decision, Heard, Pair};
use crate::Result;
use crate::chain::node::Timing;
use crate::chain::series::SeriesContract;
use crate::chain::stakes::View;
use crate::rules::invitation::{Message, Seating, StakeTerms};
use crate::rules::knock_out::Proof;
use crate::rules::series::state::{AgreedOffer, SeriesState, SeriesStatus, table_of};
use crate::rules::series::turn::Role;
use crate::system::lock;
use crate::system::waits::Wait;

pub struct StakedReferee {
    contract: SeriesContract,
    stake: U256,
    wins: u8,
    /// The tables that have been given out, and whose offers are not mined yet.
    reserved: Mutex<BTreeSet<u32>>,
    /// The wallet that each player named last, in any game.
    wallets: Mutex<BTreeMap<usize, Address>>,
    /// Pairs get their tables one at a time.
    giving_out: tokio::sync::Mutex<()>,
}

/// What one pair has told the referee, and what the chain has shown of it.
struct Known {
    first_block: u64,
    /// The host's first.
    wallets: [Option<Address>; 2],
    offer: Option<AgreedOffer>,
    /// The offer's status, once the chain has shown that it is between these wallets and on the right terms.
    status: Option<SeriesStatus>,
    block: u64,
}

impl StakedReferee {
    pub fn new(contract: SeriesContract, terms: &StakeTerms) -> Self {
        Self {
            contract,
            stake: terms.stake,
            wins: terms.wins,
            reserved: Mutex::default(),
            wallets: Mutex::default(),
            giving_out: tokio::sync::Mutex::default(),
        }
    }

    pub async fn follow(self: Arc<Self>, mut pair: Pair) -> Decision {
        let (table, first_block, timing) = self.reserve_table().await;
        let mut known = Known { first_block, wallets: [None; 2], offer: None, status: None, block: first_block };
        pair.start(Role::Host, Seating { table, ..Seating::default() });
        pair.start(Role::Guest, Seating { table, ..Seating::default() });

        // Both have this long to name their wallets, then the host as long to offer, and then the guest to join.
        let time_to_stake = pair.move_time + timing.time_to_land();
        let mut deadline = Instant::now() + time_to_stake;
        let mut is_reserved = true;
        let decision = loop {
            let next_read = Instant::now() + pause(timing);
            while let Some((sender, heard)) = pair.hear_by(next_read).await {
                let lacked_a_wallet = known.wallets.contains(&None);
                if self.accept_wallet(&pair, sender, &heard) {
                    known.hear(&pair, table, sender, heard);
                }
                if lacked_a_wallet && !known.wallets.contains(&None) {
                    deadline = Instant::now() + time_to_stake;
                }
            }
            // Nobody loses for lateness while the chain cannot be read.
            if self.read(&mut known, timing).await.is_err() {
                continue;
            }
            if is_reserved && known.status.is_some() {
                is_reserved = false;
                lock(&self.reserved).remove(&table);
                deadline = Instant::now() + time_to_stake;
            }
            if let Some((winner, proof)) = known.result(Instant::now() >= deadline) {
                break pair.won_by(winner, proof);
            }
        };
        if is_reserved {
            lock(&self.reserved).remove(&table);
        }
        decision
    }

    /// Gives false if a player names the zero address or their opponent's wallet. A host could make no offer to that, and
    /// would lose by walkover for the guest's lie.
    fn accept_wallet(&self, pair: &Pair, sender: Role, heard: &Heard) -> bool {
        let Heard::Message(message) = heard else { return true };
        let Message::Wallet { address, .. } = **message else { return true };
        let [player, opponent] = sender.own_first(pair.players);
        let mut wallets = lock(&self.wallets);
        if address.is_zero() || wallets.get(&opponent) == Some(&address) {
            return false;
        }
        wallets.insert(player, address);
        true
    }

    /// The contract makes new tables only in order. So a pair that needs one waits until the last new one has its offer.
    async fn reserve_table(&self) -> (u32, u64, Timing) {
        let _one_at_a_time = self.giving_out.lock().await;
        loop {
            let Ok(timing) = self.contract.chain.timing().await else {
                sleep(Wait::AfterFailedRead.duration()).await;
                continue;
            };
            if let Ok(Some((table, block))) = self.free_table().await {
                lock(&self.reserved).insert(table);
                return (table, block, timing);
            }
            sleep(pause(timing)).await;
        }
    }

    async fn free_table(&self) -> Result<Option<(u32, u64)>> {
        // A table that stops being reserved during the reads may be taken in a later block than they are of.
        let reserved = lock(&self.reserved).clone();
        let block = self.contract.chain.head().await?.number;
        let mut first = 0;
        loop {
            let table = table_of(self.contract.next_id(first, block).await?);
            if table < first {
                return Ok(None);
            }
            if !reserved.contains(&table) {
                return Ok(Some((table, block)));
            }
            first = table + 1;
        }
    }

    async fn read(&self, known: &mut Known, timing: Timing) -> Result<()> {
        known.block = self.contract.chain.head().await?.number;
        let (Some(offer), [Some(host), Some(guest)]) = (known.offer, known.wallets) else { return Ok(()) };
        let view = self.contract.state(offer.id.to(), known.block).await?;
        let status = view.found.status;
        // An ending keeps no names, so a series that ended between two reads is known only by its log.
        let named = match known.status {
            None if status.is_final() => {
                self.contract.as_offered(offer.id.to(), known.first_block..=known.block).await?
            }
            _ => Some(view.found.clone()),
        };
        let is_theirs = named
            .is_some_and(|named| (named.players, named.stake, named.wins) == ([host, guest], self.stake, self.wins));
        let counts = match known.status {
            Some(_) => is_theirs || status.is_final(),
            None => is_theirs && gives_guest_a_chance(offer, &view, self.blocks_to_join(timing)),
        };
        if counts {
            known.status = Some(status);
        }
        known.block = view.block;
        Ok(())
    }

    /// An honest host's offer is open for longer than this.
    fn blocks_to_join(&self, timing: Timing) -> u64 {
        timing.blocks_in(timing.time_to_land()).min(u64::from(self.contract.terms.offer_blocks) / 2)
    }
}

/// A guest loses by not joining an offer, so it counts only if it is as the host named it, and stays open long enough.
fn gives_guest_a_chance(named: AgreedOffer, view: &View<SeriesState>, blocks_to_join: u64) -> bool {
    let SeriesState { status, keys: [host_key, _], deadline, .. } = view.found;
    match status {
        SeriesStatus::Offered => {
            host_key == named.host_key
                && deadline == Some(named.join_by)
                && named.join_by >= view.block + blocks_to_join
        }
        SeriesStatus::Cancelled => false,
        _ => true,
    }
}

fn pause(timing: Timing) -> Duration {
    if timing.dev { timing.poll() } else { timing.poll() / 2 }
}

impl Known {
    fn hear(&mut self, pair: &Pair, table: u32, sender: Role, heard: Heard) {
        let [own, others] = sender.own_first([0, 1]);
        let Heard::Message(message) = heard else {
            pair.start(sender, Seating { table, series: self.offer.map(|offer| offer.id), ..Seating::default() });
            if let Some(address) = self.wallets[others] {
                pair.pass_to(sender, Message::Wallet { address, is_short: false });
            }
            if let Some(offer) = self.offer.filter(|_| sender == Role::Guest) {
                pair.pass_to(sender, Message::Offer(offer));
            }
            return;
        };
        match *message {
            Message::Wallet { address, is_short: false } if self.wallets[own].is_none() => {
                self.wallets[own] = Some(address)
            }
            Message::Offer(offer) if sender == Role::Host && self.status.is_none() && self.offer != Some(offer) => {
                self.offer = Some(offer);
            }
            _ => return,
        }
        pair.pass_to(sender.other(), *message);
    }

    /// `None` while the game is still open.
    fn result(&self, is_late: bool) -> Option<(Role, Proof)> {
        let walkover = |loser: Role| Some((loser.other(), Proof::Walkover));
        let Some((status, offer)) = self.status.zip(self.offer) else {
            let only_host_came = matches!(self.wallets, [Some(_), None]);
            return walkover(if only_host_came { Role::Guest } else { Role::Host }).filter(|_| is_late);
        };
        match status {
            SeriesStatus::Offered if is_late => walkover(Role::Guest),
            SeriesStatus::Cancelled if self.block >= offer.join_by => walkover(Role::Guest),
            SeriesStatus::Cancelled => walkover(Role::Host),
            _ => Some((status.advancer()?, Proof::Chain { series: offer.id })),
        }
    }
}

#[cfg(test)]
mod tests {
    use alloy::primitives::{B256, FixedBytes, U64};

    use super::*;

    #[test]
    fn an_offer_counts_only_if_the_guest_could_join_it_as_it_was_named() {
        let host_key = Address::repeat_byte(1);
        let named = AgreedOffer { id: U64::ONE, host_key, contact: B256::ZERO, route: FixedBytes::ZERO, join_by: 110 };
        let counts = |named, status, block| {
            let found =
                SeriesState { status, keys: [host_key, Address::ZERO], deadline: Some(110), ..SeriesState::default() };
            gives_guest_a_chance(named, &View { found, block, next_block: block + 1 }, 5)
        };
        assert!(counts(named, SeriesStatus::Offered, 105));
        assert!(counts(named, SeriesStatus::Playing, 109));
        assert!(!counts(named, SeriesStatus::Offered, 106));
        assert!(!counts(named, SeriesStatus::Cancelled, 100));
        assert!(!counts(AgreedOffer { join_by: 999, ..named }, SeriesStatus::Offered, 100));
        assert!(!counts(AgreedOffer { host_key: Address::ZERO, ..named }, SeriesStatus::Offered, 100));
    }
}
