//! What a knock-out's organiser reads of the chain: free tables for its pairs, and how each pair's series stands.

use std::collections::BTreeSet;
use std::time::Duration;

use alloy::primitives::U256;
use futures_util::future::try_join_all;
use tokio::time::sleep;

use crate::Result;
use crate::chain::node::Timing;
use crate::chain::series::SeriesContract;
use crate::chain::series::pairing::may_dial;
use crate::chain::stakes::View;
use crate::rules::knock_out::organiser::{ChainQuery, ChainView};
use crate::rules::knock_out::referee::StakedPair;
use crate::rules::series::state::{AgreedOffer, SeriesState, SeriesStatus, table_of};

pub struct ChainReader {
    pub contract: SeriesContract,
    pub timing: Timing,
    pub stake: U256,
    pub wins: u8,
}

impl ChainReader {
    /// It pauses first, so that it can be called again and again.
    pub(super) async fn read(&self, ChainQuery { unplaced, reserved, pairs }: ChainQuery) -> Result<ChainView> {
        sleep(self.pause()).await;
        let head = self.contract.chain.head().await?;
        let statuses = try_join_all(pairs.iter().map(|(_, pair)| self.status_of(pair, head.number))).await?;
        let series =
            pairs.iter().zip(statuses).filter_map(|((game, pair), status)| Some((*game, pair.offer?, status?)));
        Ok(ChainView {
            block: head.number,
            contract_block: head.contract_block,
            series: series.collect(),
            free_tables: self.free_tables(unplaced, &reserved, head.number).await?,
            time_to_land: self.timing.time_to_land(),
            window: self.timing.time_of(self.contract.window()),
        })
    }

    fn pause(&self) -> Duration {
        if self.timing.dev { self.timing.poll() } else { self.timing.poll() / 2 }
    }

    /// The contract makes new tables only in order. So a pair that needs one waits until the last new one has its offer.
    async fn free_tables(&self, wanted: usize, reserved: &BTreeSet<u32>, block: u64) -> Result<Vec<u32>> {
        let mut free = Vec::new();
        let mut first = 0;
        while free.len() < wanted {
            let table = table_of(self.contract.next_id(first, block).await?);
            if table < first {
                break;
            }
            free.extend((!reserved.contains(&table)).then_some(table));
            first = table + 1;
        }
        Ok(free)
    }

    /// `None` unless the pair's offer is between their wallets, and on the right terms.
    async fn status_of(&self, pair: &StakedPair, block: u64) -> Result<Option<SeriesStatus>> {
        let (Some(offer), [Some(host), Some(guest)], Some((_, first_block))) = (pair.offer, pair.wallets, pair.table)
        else {
            return Ok(None);
        };
        let view = self.contract.state(offer.id.to(), block).await?;
        let status = view.found.status;
        // An ending keeps no names, so a series that ended between two reads is known only by its log.
        let named = match pair.status {
            None if status.is_final() => self.contract.as_offered(offer.id.to(), first_block..=block).await?,
            _ => Some(view.found.clone()),
        };
        let is_theirs = named
            .is_some_and(|named| (named.players, named.stake, named.wins) == ([host, guest], self.stake, self.wins));
        let counts = match pair.status {
            Some(_) => is_theirs || status.is_final(),
            None => {
                let can_be_joined = status != SeriesStatus::Offered || may_dial(offer, pair.guest_address);
                is_theirs && can_be_joined && gives_guest_a_chance(offer, &view, self.blocks_to_join())
            }
        };
        Ok(counts.then_some(status))
    }

    /// An honest host's offer is open for longer than this.
    fn blocks_to_join(&self) -> u64 {
        self.timing.blocks_in(self.timing.time_to_land()).min(u64::from(self.contract.terms.offer_blocks) / 2)
    }
}

/// A guest loses by not joining an offer, so it counts only if it is as the host named it, and stays open long enough.
fn gives_guest_a_chance(named: AgreedOffer, view: &View<SeriesState>, blocks_to_join: u64) -> bool {
    let SeriesState { status, keys: [host_key, _], deadline, contact, .. } = view.found;
    match status {
        SeriesStatus::Offered => {
            host_key == named.host_key
                && (contact.endpoint, contact.route) == (named.contact, named.route)
                && deadline == Some(named.join_by)
                && named.join_by >= view.block + blocks_to_join
        }
        SeriesStatus::Cancelled => false,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use alloy::primitives::{Address, B256, FixedBytes, U64};

    use super::*;

    #[test]
    fn an_offer_counts_only_if_the_guest_could_join_it_as_it_was_named() {
        let host_key = Address::repeat_byte(1);
        let named = AgreedOffer {
            id: U64::ONE,
            host_key,
            contact: B256::ZERO,
            route: FixedBytes::ZERO,
            join_by: 110,
            tip: None,
        };
        let counts = |named, status, block| {
            let found =
                SeriesState { status, keys: [host_key, Address::ZERO], deadline: Some(110), ..SeriesState::default() };
            gives_guest_a_chance(named, &View { found, block, next_block: block + 1 }, 5)
        };
        assert!(counts(named, SeriesStatus::Offered, 105));
        assert!(counts(named, SeriesStatus::Playing, 109));
        assert!(!counts(named, SeriesStatus::Offered, 106));
        assert!(!counts(named, SeriesStatus::Cancelled, 100));
        assert!(!counts(AgreedOffer { route: FixedBytes::repeat_byte(8), ..named }, SeriesStatus::Offered, 100));
        assert!(!counts(AgreedOffer { join_by: 999, ..named }, SeriesStatus::Offered, 100));
        assert!(!counts(AgreedOffer { host_key: Address::ZERO, ..named }, SeriesStatus::Offered, 100));
    }
}
