//! The contract that everyone shares on a preset testnet, so that only its first player pays to deploy one.
//!
//! Its address follows from its terms, so **nothing here may ever change**.

use alloy::primitives::{Address, U256, address};

use super::single::bindings::creation_code;
use crate::rules::create2;
use crate::rules::terms::Terms;

/// Nobody has this address's key.
pub const OWNER: Address = address!("0x000000000000000000000000000000000000dEaD");

/// Each preset's chain id, with ten minutes in its contracts' blocks.
const WINDOWS: [(u64, u32); 5] = [(11_155_111, 50), (560_048, 50), (84_532, 3000), (11_155_420, 300), (421_614, 50)];

/// `None` on a chain that is not a preset.
pub fn terms(chain_id: u64) -> Option<Terms> {
    let (_, window) = WINDOWS.into_iter().find(|(id, _)| *id == chain_id)?;
    Some(Terms {
        moves: ["rock", "paper", "scissors"].map(String::from).into(),
        fee_bps: 0,
        bond_bps: 1000,
        reveal_blocks: window,
        offer_blocks: window,
        min_stake: U256::from(100_000_000_000_000u64),
    })
}

pub fn address(chain_id: u64) -> Option<Address> {
    terms(chain_id).map(|terms| create2::address(&creation_code(OWNER, &terms)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::networks::PRESETS;

    #[test]
    fn every_preset_has_the_address_that_the_manual_gives() {
        let manual = include_str!("../../docs/testnets.md");
        for preset in PRESETS {
            let row = manual.lines().find(|line| line.starts_with(&format!("| `{}` |", preset.name))).unwrap();
            let address = address(preset.chain_id).unwrap().to_string();
            assert!(row.contains(&address), "{}: {address}", preset.name);
        }
    }
}
