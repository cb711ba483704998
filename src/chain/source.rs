//! The contracts' source, as explorers want it for verification.

use std::io::{BufReader, Read};

use alloy::hex;
use serde_json::{Map, Value, json};

use crate::store::output::Format;

pub const COMPILER: &str = "0.8.39";
pub const MATCH_CONTRACT: &str = "contracts/RockPaperScissors.sol:RockPaperScissors";
pub const SERIES_CONTRACT: &str = "contracts/Series.sol:Series";

/// The two files that an explorer needs. Neither comes near a mebibyte.
pub const STANDARD_INPUT: Format = Format {
    noun: "a compiler's input",
    recognises: |file| {
        let input: Value = serde_json::from_reader(BufReader::new(file.take(1 << 20))).unwrap_or_default();
        input["sources"]["contracts/IRockPaperScissors.sol"].is_object()
    },
};
pub const ARGUMENTS: Format = Format {
    noun: "a constructor's arguments",
    recognises: |file| {
        // They are several words of hex, and start with an address. A private key is one word.
        let digits = std::io::read_to_string(file.take(1 << 20)).unwrap_or_default();
        hex::decode(digits).is_ok_and(|bytes| bytes.len() > 64 && bytes.starts_with(&[0; 12]))
    },
};

macro_rules! sources {
    ($($name:literal),*) => {
        [$((concat!("contracts/", $name), include_str!(concat!("../../contracts/", $name)))),*]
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
