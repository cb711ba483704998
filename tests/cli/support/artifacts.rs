//! Contracts other than the released one, as artifacts.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{checkout, tool};

/// The artifact that `forge build` writes for a contract of `tests/contracts/others`.
pub fn forge_artifact(name: &str) -> PathBuf {
    static OUT: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("others");
        let built = Command::new(tool("forge"))
            .args(["build", "--offline", "tests/contracts/others"])
            .envs([("FOUNDRY_OUT", folder.join("out")), ("FOUNDRY_CACHE_PATH", folder.join("cache"))])
            .env("FOUNDRY_SOLC", tool("solc"))
            .current_dir(checkout())
            .output()
            .unwrap();
        assert!(built.status.success(), "{built:?}");
        folder.join("out")
    });
    OUT.join(format!("{name}.sol/{name}.json"))
}

/// The released contract, in Hardhat's format.
pub fn released_contract() -> Value {
    let built = |name: &str| std::fs::read_to_string(checkout().join("contracts/built").join(name)).unwrap();
    json!({
        "_format": "hh3-artifact-1",
        "contractName": "RockPaperScissors",
        "abi": serde_json::from_str::<Value>(&built("RockPaperScissors.abi.json")).unwrap(),
        "bytecode": built("RockPaperScissors.hex").trim(),
        "linkReferences": {},
    })
}

/// The payout rule divides by 10,000. This one divides by 20,000, which halves the fee and the bond.
pub fn changed_contract() -> Value {
    let mut artifact = released_contract();
    artifact["bytecode"] = artifact["bytecode"].as_str().unwrap().replace("612710", "614e20").into();
    artifact
}
