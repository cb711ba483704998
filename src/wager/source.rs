//! The contract's source, as explorers want it for verification.

use serde_json::{Map, Value, json};

pub const COMPILER: &str = "0.8.39";
pub const CONTRACT: &str = "contracts/RockPaperScissors.sol:RockPaperScissors";

macro_rules! sources {
    ($($name:literal),*) => {
        [$((concat!("contracts/", $name), include_str!(concat!("../../contracts/", $name)))),*]
    };
}

/// solc's standard JSON input, with the settings of foundry.toml. A test compiles it to the deployed code.
pub fn standard_input() -> Value {
    let sources = sources!(
        "IRockPaperScissors.sol",
        "Leaderboard.sol",
        "MoveNames.sol",
        "RockPaperScissors.sol",
        "Rules.sol",
        "Tables.sol",
        "Treasury.sol"
    );
    let sources: Map<String, Value> =
        sources.into_iter().map(|(path, text)| (path.into(), json!({"content": text}))).collect();
    json!({
        "language": "Solidity",
        "sources": sources,
        "settings": {
            "evmVersion": "cancun",
            "viaIR": true,
            "optimizer": {"enabled": true, "runs": 2000},
            "metadata": {"bytecodeHash": "none", "appendCBOR": false},
            "outputSelection": {"*": {"*": ["abi", "evm.bytecode.object", "evm.deployedBytecode.object", "metadata"]}},
        },
    })
}
