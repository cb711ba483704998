//! Whole sittings and knock-outs in one process, under seeded schedules, on the embedded chain and a paused clock.
//!
//! The machines and their drivers are the real ones. `wire` stands in for the network, and `computer` for a home and the
//! person at it. `friends` and `knock_out` have the schedules, and the rules that must hold after every run.

mod computer;
mod friends;
mod knock_out;
mod wire;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use alloy::primitives::{B256, U256};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use crate::chain::engine::Account;
use crate::chain::node::dev_accounts;
use crate::chain::node::embedded::faulty::FaultyNode;
use crate::rules::invitation::StakeTerms;
use crate::rules::networks::DEV_CHAIN_ID;
use crate::rules::sitting::{Input, Outputs};
use crate::rules::terms::Terms;
use crate::store::journal::Journal;
use crate::system::tasks::spawn_owned;

const STAKE: U256 = U256::from_limbs([10u64.pow(16), 0, 0, 0]);

pub fn with_fault(fault: Option<super::PlantedFault>, mut outputs: Outputs, inputs: &mut VecDeque<Input>) -> Outputs {
    if let Some(fault) = fault {
        fault(&mut outputs, inputs);
    }
    outputs
}

fn fork(rng: &mut ChaCha8Rng) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(rng.random())
}

fn up_to(seconds: u64, rng: &mut ChaCha8Rng) -> Duration {
    Duration::from_millis(rng.random_range(0..=seconds * 1000))
}

/// A chain with both contracts and a block each second, whose advice on tips keeps changing.
async fn start_chain(mut rng: ChaCha8Rng, fund: bool) -> (Arc<FaultyNode>, StakeTerms, AbortOnDropHandle<()>) {
    let node = FaultyNode::new(fork(&mut rng), |_| {});
    let miner = node.clone();
    let mining = spawn_owned(async move {
        loop {
            miner.tick();
            if !miner.behaves() && rng.random_ratio(1, 15) {
                miner.advise_tip(rng.random_range(0..2_000_000_000));
            }
            sleep(Duration::from_secs(1)).await;
        }
    });
    let owner = Account::with_key(node.connect().await, dev_accounts::key(0), Journal::in_memory().unwrap()).unwrap();
    let contract = owner.deploy(&Terms { reveal_blocks: 200, offer_blocks: 120, ..Terms::default() }).await.unwrap();
    sleep(Duration::from_secs(8)).await;
    let terms =
        StakeTerms { chain_id: DEV_CHAIN_ID, origin: B256::ZERO, contract, stake: STAKE, wins: 1, fund, rpc_url: None };
    (node, terms, mining)
}
