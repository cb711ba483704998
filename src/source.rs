//! The contracts' source, as explorers want it for verification.

use serde_json::{Map, Value, json};

pub const COMPILER: &str = "0.8.39";
pub const MATCH_CONTRACT: &str = "contracts/RockPaperScissors.sol:RockPaperScissors";
pub const SERIES_CONTRACT: &str = "contracts/Series.sol:Series";

macro_rules! sources {
    ($($name:literal),*) => {
        [$((concat!("contracts/", $name), include_str!(concat!("../contracts/", $name)))),*]
    };
}

pub fn of_match() -> Value {
    standard_input(&sources!(
        "IRockPaperScissors.sol",
        "Leaderboard.sol",
        "MoveNames.sol",
        "RockPaperScissors.sol",
        "Rules.sol",
        "Tables.sol",
        "Treasury.sol"
    ))
}

pub fn of_series() -> Value {
    standard_input(&sources!(
        "IRockPaperScissors.sol",
        "ISeries.sol",
        "MoveNames.sol",
        "Rules.sol",
        "Series.sol",
        "SeriesTables.sol",
        "SeriesTreasury.sol",
        "Turns.sol"
    ))
}

/// solc's standard JSON input, with the settings of foundry.toml. A test compiles it to the deployed code.
fn standard_input(sources: &[(&str, &str)]) -> Value {
    let sources: Map<String, Value> =
        sources.iter().map(|(path, text)| (path.to_string(), json!({"content": text}))).collect();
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
