//! What is known about a chain from its id.

use std::time::Duration;

/// A public testnet.
pub struct Preset {
    pub name: &'static str,
    pub chain_id: u64,
    /// Between the blocks that the RPC counts.
    pub block_time: Duration,
    /// Between the blocks that a contract counts. On Arbitrum those are Ethereum's.
    pub contract_block_time: Duration,
    pub confirmations: u64,
    pub rpc_url: &'static str,
    pub explorer: &'static str,
    pub faucets: &'static str,
}

const ETHEREUM_BLOCK: Duration = Duration::from_secs(12);
const OP_STACK_BLOCK: Duration = Duration::from_secs(2);

pub const PRESETS: [Preset; 5] = [
    Preset {
        name: "sepolia",
        chain_id: 11_155_111,
        block_time: ETHEREUM_BLOCK,
        contract_block_time: ETHEREUM_BLOCK,
        confirmations: 3,
        rpc_url: "https://ethereum-sepolia-rpc.publicnode.com",
        explorer: "https://sepolia.etherscan.io",
        faucets: "https://ethereum.org/developers/docs/networks/#sepolia",
    },
    Preset {
        name: "hoodi",
        chain_id: 560_048,
        block_time: ETHEREUM_BLOCK,
        contract_block_time: ETHEREUM_BLOCK,
        confirmations: 3,
        rpc_url: "https://ethereum-hoodi-rpc.publicnode.com",
        explorer: "https://hoodi.etherscan.io",
        faucets: "https://ethereum.org/developers/docs/networks/#hoodi",
    },
    Preset {
        name: "base-sepolia",
        chain_id: 84_532,
        block_time: OP_STACK_BLOCK,
        contract_block_time: OP_STACK_BLOCK,
        confirmations: 5,
        rpc_url: "https://sepolia.base.org",
        explorer: "https://sepolia.basescan.org",
        faucets: "https://docs.base.org/base-chain/tools/network-faucets",
    },
    Preset {
        name: "op-sepolia",
        chain_id: 11_155_420,
        block_time: OP_STACK_BLOCK,
        contract_block_time: OP_STACK_BLOCK,
        confirmations: 5,
        rpc_url: "https://sepolia.optimism.io",
        explorer: "https://sepolia-optimism.etherscan.io",
        faucets: "https://console.optimism.io/faucet",
    },
    Preset {
        name: "arbitrum-sepolia",
        chain_id: 421_614,
        block_time: Duration::from_millis(250),
        contract_block_time: ETHEREUM_BLOCK,
        confirmations: 40,
        rpc_url: "https://sepolia-rollup.arbitrum.io/rpc",
        explorer: "https://sepolia.arbiscan.io",
        faucets: "https://docs.arbitrum.io/for-devs/dev-tools-and-resources/chain-info",
    },
];

pub const DEV_CHAIN_ID: u64 = 31_337;

pub fn is_dev(chain_id: u64) -> bool {
    matches!(chain_id, DEV_CHAIN_ID | 1337)
}

pub fn preset(chain_id: u64) -> Option<&'static Preset> {
    PRESETS.iter().find(|preset| preset.chain_id == chain_id)
}

pub fn preset_named(name: &str) -> Option<&'static Preset> {
    PRESETS.iter().find(|preset| preset.name == name)
}

/// "sepolia", or "chain 5".
pub fn chain_name(chain_id: u64) -> String {
    preset(chain_id).map_or_else(|| format!("chain {chain_id}"), |preset| preset.name.to_owned())
}

/// The pace of a chain, and the margins that follow from it.
#[derive(Debug, Clone, Copy)]
pub struct Timing {
    pub block_time: Duration,
    pub contract_block_time: Duration,
    /// How often blocks were seen to come, which is faster than `block_time` on a rehearsal node.
    pub observed_block_time: Duration,
    pub confirmations: u64,
}

impl Timing {
    /// Blocks without inclusion after which a transaction is replaced.
    pub const RETRY_BLOCKS: u64 = 2;

    pub fn of(chain_id: u64, measured: Option<Duration>) -> Self {
        let second = Duration::from_secs(1);
        let measured = measured.unwrap_or(second).clamp(second / 4, ETHEREUM_BLOCK);
        // Whole seconds keep the default windows, and so the contract's address, the same from run to run.
        let rounded = Duration::from_secs((measured + second / 2).as_secs().max(1));
        let (block_time, contract_block_time, confirmations) = match preset(chain_id) {
            Some(preset) => (preset.block_time, preset.contract_block_time, preset.confirmations),
            None => (rounded, rounded, if is_dev(chain_id) { 1 } else { 3 }),
        };
        Self { block_time, contract_block_time, observed_block_time: measured.min(block_time), confirmations }
    }

    /// The contract's blocks in a span of time, rounded up.
    fn blocks_in(&self, span: Duration) -> u64 {
        span.as_millis().div_ceil(self.contract_block_time.as_millis()) as u64
    }

    pub fn time_of(&self, contract_blocks: u64) -> Duration {
        self.contract_block_time * u32::try_from(contract_blocks).unwrap_or(u32::MAX)
    }

    pub fn default_window(&self) -> u32 {
        self.blocks_in(Duration::from_secs(600)) as u32
    }

    /// How long a stake may sit in the pool: time for a few replacements, but not for the player to leave.
    pub fn mine_within(&self) -> u64 {
        self.blocks_in(Duration::from_secs(120)).min(60)
    }

    /// The shortest reveal window with room for the confirmations and one retry.
    pub fn shortest_safe_window(&self, confirmations: u64) -> u64 {
        self.blocks_in(self.block_time * u32::try_from(confirmations).unwrap_or(u32::MAX)) + Self::RETRY_BLOCKS
    }

    /// After this long without a block, the chain is taken to mine only on demand.
    pub fn stall(&self) -> Duration {
        (self.observed_block_time * 5).max(Duration::from_secs(3))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn margins_count_in_the_contracts_blocks() {
        let margins = |chain_id, measured| {
            let timing = Timing::of(chain_id, measured);
            (timing.default_window(), timing.mine_within(), timing.shortest_safe_window(timing.confirmations))
        };
        assert_eq!(margins(DEV_CHAIN_ID, None), (600, 60, 3));
        assert_eq!(margins(11_155_111, Some(Duration::ZERO)), (50, 10, 5));
        assert_eq!(margins(84_532, None), (300, 60, 7));
        assert_eq!(margins(421_614, None), (50, 10, 3));
        assert_eq!(margins(77, Some(Duration::from_millis(4900))), (120, 24, 5));
    }
}
