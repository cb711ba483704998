//! What the games' contracts have in common.

use std::sync::Arc;

use alloy::primitives::{Address, U256};
use alloy::sol_types::SolCall;

use crate::Result;
use crate::chain::node::Chain;
use crate::rules::moves::Moves;
use crate::rules::terms::Terms;
use crate::store::journal::Scope;

/// One game's contract. The contracts of all games that were deployed together have the same terms.
#[derive(Clone)]
pub struct Contract {
    pub chain: Chain,
    pub address: Address,
    /// The match contract's address. Players and the journal name all of the contracts by it.
    pub selected_address: Address,
    pub first_owner: Address,
    pub terms: Arc<Terms>,
    pub moves: Arc<Moves>,
    /// The selected address proves that the code is a released version, in its proper starting state.
    pub is_release: bool,
}

impl Contract {
    pub fn scope(&self, player: Address) -> Scope {
        Scope { chain_id: self.chain.id(), contract: self.selected_address, player }
    }

    /// The series contract beside a changed match contract would be the stock one, with none of its changes.
    pub fn check_has_series(&self) -> Result<()> {
        if self.is_release {
            return Ok(());
        }
        let cause =
            format!("{} is not a released version of the rps contract, so it has no series", self.selected_address);
        Err(crate::Error::failed(cause).with_hint("play single matches there, with no --best-of"))
    }

    /// The blocks that a player has in which to reveal, or to answer a posted turn.
    pub fn window(&self) -> u64 {
        self.terms.reveal_blocks.into()
    }

    pub async fn read<C: SolCall>(&self, call: C, block: u64) -> Result<C::Return> {
        self.chain.read(self.address, call, block).await
    }

    /// A copy whose requests give way to urgent ones.
    pub fn in_background(&self) -> Self {
        Self { chain: self.chain.in_background(), ..self.clone() }
    }
}

/// What a view function returned, with the block numbers that deadlines count in.
#[derive(Debug, Clone, Copy)]
pub struct View<T> {
    pub found: T,
    /// The contract's `block.number`.
    pub block: u64,
    /// The contract's `block.number` for a transaction sent now, at the earliest.
    pub next_block: u64,
}

impl<T> View<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> View<U> {
        View { found: change(self.found), block: self.block, next_block: self.next_block }
    }

    pub fn new(found: T, block: U256, rpc_block: u64) -> Self {
        let block: u64 = block.saturating_to();
        // On Arbitrum the contract counts Ethereum's blocks, so the next RPC block may have the same number.
        let next_block = if block == rpc_block { block.saturating_add(1) } else { block };
        Self { found, block, next_block }
    }
}
