//! The node's log: a line for each transaction to its contracts.

use std::convert::Infallible;
use std::time::Duration;

use alloy::primitives::Address;

use crate::Result;
use crate::chain::abi::Abi;
use crate::chain::explain::Explained;
use crate::cli::context::{Context, Network};
use crate::cli::report::transactions;

const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// Starts after the block `logged`. A request that fails is tried again, since a stopped anvil is reported elsewhere.
pub async fn follow(
    context: &Context,
    network: &Network,
    contracts: &[(Address, &Abi)],
    mut logged: u64,
) -> Infallible {
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        let Ok(head) = network.chain.optional().head().await else { continue };
        // A developer may have gone back to a snapshot.
        logged = logged.min(head.number);
        while logged < head.number
            && let Ok(lines) = lines_of(network, contracts, logged + 1).await
        {
            context.ui.log(context.game_stream(), &lines);
            logged += 1;
        }
    }
}

async fn lines_of(network: &Network, contracts: &[(Address, &Abi)], block: u64) -> Result<String> {
    let chain = network.chain.optional();
    let name_of = |address| network.short_name(address);
    let mut lines = String::new();
    for mined in chain.calls_in(block).await? {
        let Some((_, abi)) = contracts.iter().find(|(address, _)| mined.to == Some(*address)) else { continue };
        let explained = Explained::of_mined(&chain, abi, &mined).await?;
        let parts = [vec![transactions::headline(&explained, &name_of)], transactions::effects(&explained, &name_of)];
        lines += &format!("Block {block}: {}\n", parts.concat().join("; "));
    }
    Ok(lines)
}
