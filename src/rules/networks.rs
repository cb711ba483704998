//! What is known about a chain from its id.

use std::time::Duration;

/// A public testnet.
pub struct Preset {
    pub name: &'static str,
    pub chain_id: u64,
    /// The block time to expect. A measured time outranks it.
    pub block_time: Duration,
    pub finality: Finality,
    /// The chain makes a block only when there is a transaction.
    pub on_demand: bool,
    pub rpc_url: &'static str,
    pub explorer: &'static str,
    pub faucets: &'static str,
}

/// Who orders the blocks, which decides how many confirmations a pairing gets.
#[derive(Clone, Copy)]
pub enum Finality {
    Validators,
    Sequencer,
}

pub const ETHEREUM_BLOCK: Duration = Duration::from_secs(12);

pub const PRESETS: [Preset; 5] = [
    Preset {
        name: "sepolia",
        chain_id: 11_155_111,
        block_time: ETHEREUM_BLOCK,
        finality: Finality::Validators,
        on_demand: false,
        rpc_url: "https://ethereum-sepolia-rpc.publicnode.com",
        explorer: "https://sepolia.etherscan.io",
        faucets: "https://ethereum.org/developers/docs/networks/#sepolia",
    },
    Preset {
        name: "hoodi",
        chain_id: 560_048,
        block_time: ETHEREUM_BLOCK,
        finality: Finality::Validators,
        on_demand: false,
        rpc_url: "https://ethereum-hoodi-rpc.publicnode.com",
        explorer: "https://hoodi.etherscan.io",
        faucets: "https://ethereum.org/developers/docs/networks/#hoodi",
    },
    Preset {
        name: "base-sepolia",
        chain_id: 84_532,
        block_time: Duration::from_millis(200),
        finality: Finality::Sequencer,
        on_demand: false,
        rpc_url: "https://sepolia.base.org",
        explorer: "https://sepolia.basescan.org",
        faucets: "https://docs.base.org/base-chain/tools/network-faucets",
    },
    Preset {
        name: "op-sepolia",
        chain_id: 11_155_420,
        block_time: Duration::from_secs(2),
        finality: Finality::Sequencer,
        on_demand: false,
        rpc_url: "https://sepolia.optimism.io",
        explorer: "https://sepolia-optimism.etherscan.io",
        faucets: "https://console.optimism.io/faucet",
    },
    Preset {
        name: "arbitrum-sepolia",
        chain_id: 421_614,
        block_time: Duration::from_millis(250),
        finality: Finality::Sequencer,
        on_demand: true,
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

/// Whether the chain's money is known to be worth nothing.
pub fn is_testnet_or_dev(chain_id: u64) -> bool {
    is_dev(chain_id) || preset(chain_id).is_some()
}

pub fn preset_named(name: &str) -> Option<&'static Preset> {
    PRESETS.iter().find(|preset| preset.name == name)
}

/// "sepolia", or "chain 5".
pub fn chain_name(chain_id: u64) -> String {
    preset(chain_id).map_or_else(|| format!("chain {chain_id}"), |preset| preset.name.to_owned())
}
