//! Reading a match contract: its terms, one seat, or all the live ones. Its address proves whether its code is a
//! released version.

use std::ops::Deref;
use std::sync::Arc;

use alloy::primitives::{Address, B256, U256};
use alloy::sol_types::{SolCall, SolEvent};
use tokio::sync::Mutex;
use tokio::time::sleep;

use super::bindings::Rps;
use super::seat::Seat;
use super::{MatchEnding, bindings};
use crate::chain::engine::{Confirmations, Halt, Round};
use crate::chain::node::{Chain, Head, LogFilter, PAUSES_FOR_LOGS, Query, Scanner};
use crate::chain::stakes::{Contract, View};
use crate::rules::create2;
use crate::rules::error::{Problem, Remedy};
use crate::rules::networks::chain_name;
use crate::rules::status::Status;
use crate::rules::terms::Terms;
use crate::{Error, ErrorKind, Result};

/// About 3M gas for a full page, which endpoints allow a call.
const PAGE_SIZE: u32 = 200;
/// A contract that is not ours could page for ever.
const MAX_PAGES: u32 = 5_000;
/// A long scan moves on to a newer block after this many pages, before the node prunes the old one.
const PAGES_AT_ONE_BLOCK: u32 = 20;
/// A fresh deployment can be missing from a backend that lags.
const TRIES_TO_FIND: usize = 6;

#[derive(Clone)]
pub struct MatchContract {
    contract: Contract,
    last_scan: Arc<Mutex<Option<Scan>>>,
}

type Scan = (Head, Vec<Seat>);

impl Deref for MatchContract {
    type Target = Contract;

    fn deref(&self) -> &Contract {
        &self.contract
    }
}

impl MatchContract {
    pub async fn open(chain: Chain, address: Address) -> Result<Self> {
        let mut opened = Self::read_settings(&chain, address).await;
        for _ in 1..TRIES_TO_FIND {
            match &opened {
                Ok(contract) if contract.is_release => break,
                Err(error) if error.kind() != ErrorKind::Failed => break,
                _ => opened = Self::read_settings(&chain, address).await,
            }
        }
        opened
    }

    async fn read_settings(chain: &Chain, address: Address) -> Result<Self> {
        let network = chain_name(chain.id());
        let not_ours = || {
            Error::failed(format!("the contract at {address} on {network} is not an rps contract"))
                .with_hint("check the address and the network")
        };
        let settings = match chain.call_at_latest(&Query::new(address, &Rps::settingsCall {})).await {
            Ok(answer) if answer.is_empty() => {
                let cause = format!("there is no contract at {address} on {network}");
                return Err(Error::of(Problem::NoContract, cause).with_remedy(Remedy::Deploy));
            }
            Ok(answer) => Rps::settingsCall::abi_decode_returns(&answer).map_err(|_| not_ours())?,
            Err(error) if error.kind() == ErrorKind::Reverted => return Err(not_ours()),
            Err(error) => return Err(error),
        };
        let first_owner = settings.firstOwner;
        let terms = Arc::new(Terms::from(settings));
        let moves = Arc::new(terms.check().map_err(|_| not_ours())?);
        let is_release = create2::address(&bindings::creation_code(first_owner, &terms)) == address;
        let chain = chain.clone();
        let contract = Contract { chain, address, selected_address: address, first_owner, terms, moves, is_release };
        Ok(Self { contract, last_scan: Arc::default() })
    }

    pub fn in_background(&self) -> Self {
        Self { contract: self.contract.in_background(), last_scan: self.last_scan.clone() }
    }

    pub async fn seat(&self, index: u64, block: u64) -> Result<View<Seat>> {
        let answer = self.read(bindings::get_match(index), block).await?;
        Ok(View::new(answer.found.seat(index), answer.blockNumber, block))
    }

    pub fn seat_in(&self, round: &mut Round, index: u64) -> Result<View<Seat>, Halt> {
        let answer = round.view(self.address, &bindings::get_match(index))?;
        Ok(View::new(answer.found.seat(index), answer.blockNumber, round.head.number))
    }

    /// Whether the milestone last noted for the seat at `index` has its confirmations.
    pub fn is_confirmed(
        &self,
        round: &mut Round,
        confirmations: &mut Confirmations<Seat>,
        index: u64,
    ) -> Result<bool, Halt> {
        confirmations
            .check(round, self.address, &bindings::get_match(index), |answer| answer.found.seat(index).milestone())
    }

    /// Reads many seats in one request.
    pub async fn seats(&self, indices: &[u64], block: u64) -> Result<Vec<View<Seat>>> {
        let queries: Vec<Query> =
            indices.iter().map(|index| Query::new(self.address, &bindings::get_match(*index))).collect();
        let answers = self.chain.read_many(&queries, block).await?;
        let seat = |((index, query), answer): ((&u64, &Query), &alloy::primitives::Bytes)| {
            let answer = query.decode::<Rps::getMatchCall>(answer)?;
            Ok(View::new(answer.found.seat(*index), answer.blockNumber, block))
        };
        indices.iter().zip(&queries).zip(&answers).map(seat).collect()
    }

    /// How many matches there have been. The contract has no view of that, so this searches for the first index that was
    /// never issued. A right `guess` takes one request.
    pub async fn match_count(&self, guess: u64, block: u64) -> Result<u64> {
        const PROBES: u64 = 16;
        // The count is in `least..=most`.
        let mut least = 0;
        let mut most = 1 << 40;
        let mut probes = vec![guess.saturating_sub(1), guess];
        probes.extend((0..PROBES).map(|power| guess + (1 << (2 * power))));
        while least < most {
            for view in self.seats(&probes.iter().map(|number| 2 * number).collect::<Vec<_>>(), block).await? {
                let number = view.found.index / 2;
                if view.found.own.status == Status::Bad {
                    most = most.min(number)
                } else {
                    least = least.max(number + 1)
                }
            }
            probes = (0..PROBES).map(|step| least + most.saturating_sub(least) * step / PROBES).collect();
            probes.dedup();
        }
        Ok(most)
    }

    /// Every issued seat of every unsettled match, in order. It takes a request for each 200 that were ever live at once.
    pub async fn live_seats(&self, mut head: Head) -> Result<View<Vec<Seat>>> {
        let mut seats = Vec::new();
        let mut cursor = 0;
        for page in 1..=MAX_PAGES {
            let answer = self.read(Rps::liveMatchesCall { cursor, limit: PAGE_SIZE }, head.number).await?;
            for found in &answer.page {
                let host = found.seat(found.index.saturating_to());
                seats.push(host);
                seats.extend(host.is_paired().then(|| host.opposite()));
            }
            if answer.next <= cursor {
                seats.sort_by_key(|seat| seat.index);
                return Ok(View::new(seats, answer.blockNumber, head.number));
            }
            cursor = answer.next;
            // A live match never changes its place in the list, so none is missed.
            if page % PAGES_AT_ONE_BLOCK == 0 {
                head = Some(self.chain.head().await?).filter(|newer| newer.number > head.number).unwrap_or(head);
            }
        }
        Err(Error::failed("the contract lists over a million live matches"))
    }

    /// Searches that run at the same block share one scan.
    pub async fn find_live(&self, head: Head, wanted: impl Fn(&Seat) -> bool) -> Result<Option<Seat>> {
        let mut last_scan = self.last_scan.lock().await;
        last_scan.take_if(|(scanned, _)| scanned.hash != head.hash);
        let (_, seats) = match &mut *last_scan {
            Some(scan) => scan,
            none => none.insert((head, self.live_seats(head).await?.found)),
        };
        Ok(seats.iter().copied().find(wanted))
    }

    /// Makes the next search ask the node again, even at the same block.
    pub async fn forget_last_scan(&self) {
        *self.last_scan.lock().await = None;
    }

    /// For a settled seat. Only a released contract's address proves what its code pays.
    pub fn ending(&self, seat: &Seat, stake: U256) -> MatchEnding {
        let split = self.terms.split(stake, seat.own.shown.is_some() && seat.other.shown.is_some());
        let payout = match seat.own.status {
            Status::Win => split.prize,
            Status::Lose => split.bond,
            _ => stake,
        };
        MatchEnding::Settled {
            result: seat.own.status,
            opponent_move: seat.other.shown,
            payout: self.is_release.then_some(payout),
        }
    }

    /// What the contract's own event says that the seat was paid. The match was staked after the block `since`.
    pub async fn logged_payout(&self, index: u64, since: u64) -> Result<Option<U256>> {
        let topics = vec![Rps::Settled::SIGNATURE_HASH, B256::from(U256::from(index & !1))];
        let mut scanner = Scanner::new(&self.chain, LogFilter { contracts: vec![self.address], topics });
        for pause in PAUSES_FOR_LOGS {
            sleep(pause).await;
            let mut unread = since..=self.chain.head().await?.number;
            while !unread.is_empty() {
                let (read, mut logs) = scanner.read_some(unread.clone(), false).await?;
                if let Some(settled) =
                    logs.pop().and_then(|log| Rps::Settled::decode_raw_log(log.topics, &log.data).ok())
                {
                    return Ok(Some(if index.is_multiple_of(2) { settled.hostPayout } else { settled.guestPayout }));
                }
                unread = read.end() + 1..=*unread.end();
            }
        }
        Ok(None)
    }
}
