//! The keys that a series was staked with. The contract forgets them at its end, but the stakes' transactions have them.

use alloy::primitives::Address;
use alloy::sol_types::SolInterface;

use super::ledger::GameRecord;
use crate::chain::node::Chain;
use crate::rules::series::bindings::ISeries::ISeriesCalls;
use crate::rules::series::state::SeriesState;

/// The host's first. A key is `None` if the node no longer has its transaction, or another contract made the call.
pub async fn series_keys(chain: &Chain, state: &SeriesState, record: Option<&GameRecord>) -> [Option<Address>; 2] {
    if state.status.is_live() {
        return state.keys.map(|key| (!key.is_zero()).then_some(key));
    }
    let Some(record) = record else { return [None; 2] };
    let transaction = record.paired().unwrap_or(record.offered).transaction;
    match chain.data_of(transaction).await.and_then(|data| ISeriesCalls::abi_decode(&data).ok()) {
        Some(ISeriesCalls::join(join)) if join.id == state.id => [Some(join.hostKey), Some(join.guestKey)],
        Some(ISeriesCalls::open(open)) if open.id == state.id => [Some(open.hostKey), None],
        _ => [None; 2],
    }
}
