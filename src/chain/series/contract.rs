//! Reading the series contract that goes with a match contract.

use std::ops::{Deref, RangeInclusive};

use alloy::primitives::{Address, B256, U256};
use alloy::sol_types::SolEvent;
use tokio::time::sleep;

use crate::chain::engine::{Halt, Round};
use crate::chain::node::{LogFilter, PAUSES_FOR_LOGS, Query, SAFE_SPAN};
use crate::chain::stakes::{Contract, GameState, View};
use crate::rules::create2;
use crate::rules::series::bindings;
use crate::rules::series::bindings::ISeries;
use crate::rules::series::state::{SeriesState, SeriesStatus, first_id_at, table_of};
use crate::rules::series::turn::{FIRST_MOVE, Reveal, Role};
use crate::{Error, Result};

const PAGE_SIZE: u32 = 100;
const MAX_PAGES: u32 = 10_000;

/// The contract's address follows from the terms, and so proves its code. It may not be deployed yet.
#[derive(Clone)]
pub struct SeriesContract(Contract);

impl Deref for SeriesContract {
    type Target = Contract;

    fn deref(&self) -> &Contract {
        &self.0
    }
}

impl SeriesContract {
    pub fn for_match_contract(contract: &Contract) -> Self {
        let address = create2::address(&bindings::creation_code(contract.first_owner, &contract.terms));
        Self(Contract { address, ..contract.clone() })
    }

    /// `None` if it is not deployed.
    pub async fn find(contract: &Contract, block: u64) -> Result<Option<Self>> {
        let series = Self::for_match_contract(contract);
        Ok(series.chain.has_code(series.address, block).await?.then_some(series))
    }

    pub fn in_background(&self) -> Self {
        Self(self.0.in_background())
    }

    pub async fn state(&self, id: u64, block: u64) -> Result<View<SeriesState>> {
        let answer = self.chain.read(self.address, ISeries::getSeriesCall { id }, block).await?;
        Ok(View::new(answer.info.state(id), answer.blockNumber, block))
    }

    pub fn state_in(&self, round: &mut Round, id: u64) -> Result<View<SeriesState>, Halt> {
        let answer = round.view(self.address, &ISeries::getSeriesCall { id })?;
        Ok(View::new(answer.info.state(id), answer.blockNumber, round.head.number))
    }

    /// The id for an offer at the first free table from `table` on. If there is none, that is a new table.
    pub async fn next_id(&self, table: u32, block: u64) -> Result<u64> {
        self.chain.read(self.address, ISeries::nextIdCall { table }, block).await
    }

    /// The id of each table's latest series. `live` is the live series at the same block.
    pub async fn latest_ids(&self, live: &[SeriesState], block: u64) -> Result<Vec<u64>> {
        const TABLES_AT_ONCE: u32 = 32;
        let mut ids = Vec::new();
        for first in (0..MAX_PAGES * PAGE_SIZE).step_by(TABLES_AT_ONCE as usize) {
            let tables = first..first + TABLES_AT_ONCE;
            let queries: Vec<Query> =
                tables.clone().map(|table| Query::new(self.address, &ISeries::nextIdCall { table })).collect();
            for ((table, query), answer) in tables.zip(&queries).zip(self.chain.read_many(&queries, block).await?) {
                let next_id = query.decode::<ISeries::nextIdCall>(&answer)?;
                match live.iter().find(|live| table_of(live.id) == table) {
                    Some(live) => ids.push(live.id),
                    None if table_of(next_id) == table && next_id > first_id_at(table) => ids.push(next_id - 1),
                    // Tables are made in order, so the first that was never used is the end.
                    None => return Ok(ids),
                }
            }
        }
        Ok(ids)
    }

    /// Every series that has not ended, lowest id first.
    pub async fn live(&self, block: u64) -> Result<View<Vec<SeriesState>>> {
        let mut live = Vec::new();
        let mut cursor = 0;
        for _ in 0..MAX_PAGES {
            let (page, next) = self.live_page(cursor, block).await?;
            live.extend(page.found);
            if next <= cursor {
                return Ok(View { found: live, ..page });
            }
            cursor = next;
        }
        Err(Error::failed("the series contract lists over a million tables"))
    }

    /// The live series on one page of tables, and the first table of the next page. That is 0 after the last page.
    pub async fn live_page(&self, first_table: u32, block: u64) -> Result<(View<Vec<SeriesState>>, u32)> {
        let answer = self.read(ISeries::liveSeriesCall { cursor: first_table, limit: PAGE_SIZE }, block).await?;
        let live = answer.ids.iter().zip(&answer.page).map(|(id, info)| info.state(*id)).collect();
        Ok((View::new(live, answer.blockNumber, block), answer.next))
    }

    /// The players and the terms of an offer that was made in these blocks, from its log.
    pub async fn as_offered(&self, id: u64, blocks: RangeInclusive<u64>) -> Result<Option<SeriesState>> {
        let topics = vec![ISeries::Opened::SIGNATURE_HASH, B256::from(U256::from(id))];
        let filter = LogFilter { contracts: vec![self.address], topics };
        for first in blocks.clone().step_by(SAFE_SPAN as usize) {
            let log = self.chain.logs(&filter, first..=(first + SAFE_SPAN - 1).min(*blocks.end())).await?.pop();
            if let Some(opened) = log.and_then(|log| ISeries::Opened::decode_raw_log(log.topics, &log.data).ok()) {
                let players = [opened.host, opened.guest];
                return Ok(Some(SeriesState {
                    id,
                    players,
                    stake: opened.stake,
                    wins: opened.wins,
                    ..SeriesState::default()
                }));
            }
        }
        Ok(None)
    }

    /// The host's answer to the guest's turn `number`, from the logs, which play never depends on. `blocks` runs from
    /// one in which the series was live, or 0 if none is known, to one by which it had ended.
    pub async fn last_reveal(self, id: u64, number: u32, blocks: RangeInclusive<u64>) -> Option<Reveal> {
        let (seen_live, mut head) = blocks.into_inner();
        let topics = vec![ISeries::Posted::SIGNATURE_HASH, B256::from(U256::from(id))];
        let chain = self.chain.optional();
        let filter = LogFilter { contracts: vec![self.address], topics };
        for pause in PAUSES_FOR_LOGS {
            if !pause.is_zero() {
                sleep(pause).await;
                head = chain.head().await.ok()?.number;
            }
            let from = if (1..head).contains(&seen_live) { seen_live + 1 } else { head.saturating_sub(SAFE_SPAN - 1) };
            let last = chain.logs(&filter, from..=head).await.ok()?.pop();
            let posted = last.and_then(|log| ISeries::Posted::decode_raw_log(log.topics, &log.data).ok());
            if let Some(posted) = posted.filter(|posted| posted.number == number + 1) {
                return Some(Reveal { number, choice: posted.r#move, salt: None });
            }
        }
        None
    }
}

impl GameState for SeriesState {
    fn id(&self) -> u64 {
        self.id
    }

    fn has_stake_of(&self, player: Address) -> bool {
        let [host, guest] = self.players;
        player == host || player == guest && self.status == SeriesStatus::Playing
    }

    fn deadline(&self) -> Option<u64> {
        self.deadline
    }

    /// An opening turn can be either player's to answer, depending on the turns that they hold.
    fn awaits(&self, player: Address) -> bool {
        let [signer, _] = Role::signer_of(self.posted_number()).own_first(self.players);
        self.status == SeriesStatus::Playing && (signer != player || self.posted_number() < FIRST_MOVE)
    }

    fn is_forfeited_by(&self, player: Address, block: u64) -> bool {
        let has_passed = self.deadline.is_some_and(|deadline| block > deadline);
        self.awaits(player) && has_passed && self.posted_number() >= FIRST_MOVE
    }

    fn replaces(&self, earlier: &Self) -> bool {
        self.status.is_live() && self.keys[0] != earlier.keys[0]
    }
}
