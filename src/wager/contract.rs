//! Reading a deployed contract.

use std::sync::Arc;

use alloy::primitives::{Address, U256};
use alloy::sol_types::SolCall;

use super::bindings::{self as abi, Rps};
use crate::eth::networks::chain_name;
use crate::eth::{Chain, Head};
use crate::game::rules::Moves;
use crate::game::terms::Terms;
use crate::wager::seat::Seat;
use crate::{Error, ErrorKind, Result};

/// About 3M gas for a full page, which endpoints allow a call.
const PAGE_SIZE: u32 = 200;
/// A contract that is not ours could page for ever.
const MAX_PAGES: u32 = 5_000;
/// A fresh deployment can be missing from a backend that lags.
const TRIES_TO_FIND: usize = 4;

#[derive(Clone)]
pub struct Game {
    pub chain: Chain,
    pub address: Address,
    pub terms: Arc<Terms>,
    pub moves: Arc<Moves>,
    /// The address proves that this is a released version, in its proper starting state.
    pub genuine: bool,
}

/// What a view returned, with the clock that deadlines count in.
#[derive(Debug, Clone, Copy)]
pub struct View<T> {
    pub found: T,
    /// The contract's `block.number`.
    pub block: u64,
    /// The contract's `block.number` for a transaction sent now, at the earliest.
    pub next_block: u64,
}

impl<T> View<T> {
    fn new(found: T, block: U256, rpc_block: u64) -> Self {
        let block: u64 = block.saturating_to();
        // Where the contract's number is not the RPC's, many blocks share it.
        Self { found, block, next_block: block.saturating_add(u64::from(block == rpc_block)) }
    }
}

impl Game {
    pub async fn open(chain: Chain, address: Address) -> Result<Self> {
        let mut answer = Ok(Default::default());
        for _ in 0..TRIES_TO_FIND {
            answer = chain.call(address, Rps::settingsCall {}.abi_encode(), chain.head().await?.number).await;
            if !answer.as_ref().is_ok_and(|answer| answer.is_empty()) {
                break;
            }
        }
        let network = chain_name(chain.id());
        let stranger = || {
            Error::failed(format!("the contract at {address} on {network} is not an rps contract"))
                .with_hint("check the address and the network")
        };
        let settings = match answer {
            Ok(answer) if answer.is_empty() => {
                return Err(Error::failed(format!("there is no contract at {address} on {network}"))
                    .with_hint("check the address and the network, or deploy one with `rps deploy`"));
            }
            Ok(answer) => Rps::settingsCall::abi_decode_returns(&answer).map_err(|_| stranger())?,
            Err(error) if error.kind() == ErrorKind::Reverted => return Err(stranger()),
            Err(error) => return Err(error),
        };
        let (owner, terms) = (settings.firstOwner, Terms::from(settings));
        let moves = terms.check().map_err(|_| stranger())?;
        let genuine = abi::addresses(owner, &terms).any(|released| released == address);
        Ok(Self { chain, address, terms: Arc::new(terms), moves: Arc::new(moves), genuine })
    }

    pub async fn read<C: SolCall>(&self, call: C, block: u64) -> Result<C::Return> {
        self.try_read(call, block).await?.ok_or_else(|| {
            Error::new(ErrorKind::Unreachable, format!("the contract at {} does not answer", self.address))
                .with_hint("the node may lag, or have been reset; try again")
        })
    }

    /// `None` if the contract is not there at that block.
    async fn try_read<C: SolCall>(&self, call: C, block: u64) -> Result<Option<C::Return>> {
        Ok(C::abi_decode_returns(&self.chain.call(self.address, call.abi_encode(), block).await?).ok())
    }

    pub async fn seat(&self, index: u64, head: Head) -> Result<View<Seat>> {
        let answer = self.read(Rps::getMatchCall { index: U256::from(index) }, head.number).await?;
        Ok(View::new(answer.found.seat(index), answer.blockNumber, head.number))
    }

    /// The seat as it was in the newest block that has `confirmations`, counting itself.
    pub async fn confirmed_seat(&self, index: u64, head: Head, confirmations: u64) -> Result<Option<View<Seat>>> {
        let Some(block) = head.number.checked_sub(confirmations.saturating_sub(1)) else { return Ok(None) };
        let answer = self.try_read(Rps::getMatchCall { index: U256::from(index) }, block).await?;
        Ok(answer.map(|answer| View::new(answer.found.seat(index), answer.blockNumber, block)))
    }

    /// Every issued seat of every unsettled match, in order.
    pub async fn live_seats(&self, head: Head) -> Result<View<Vec<Seat>>> {
        let (mut seats, mut cursor) = (Vec::new(), 0);
        for _ in 0..MAX_PAGES {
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
        }
        Err(Error::failed("the contract lists over a million live matches"))
    }

    pub async fn credit(&self, account: Address, head: Head) -> Result<U256> {
        self.read(Rps::creditCall { account }, head.number).await
    }
}
