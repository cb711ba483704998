//! anvil's well-known accounts. Everybody has their keys, so they are for dev chains alone.

use std::sync::LazyLock;

use alloy::primitives::Address;
use alloy::signers::local::{MnemonicBuilder, MnemonicKey, PrivateKeySigner};

const MNEMONIC: &str = "test test test test test test test test test test test junk";
/// anvil funds ten by default, and Hardhat twenty.
const WELL_KNOWN: usize = 20;

pub const DEPLOYER: usize = 0;
pub const ALICE: usize = 1;
pub const PRACTICE_BOT: usize = 9;
/// Accounts 0, 1 and 2.
pub const NAMES: [&str; 3] = ["deployer", "alice", "bob"];

pub fn key(number: usize) -> PrivateKeySigner {
    static PARENT: LazyLock<MnemonicKey> =
        LazyLock::new(|| MnemonicBuilder::english().phrase(MNEMONIC).build_parent_key().expect("the phrase is valid"));
    PARENT.child(number as u32).expect("the first children are valid").signer()
}

pub fn number_of(name: &str) -> Option<usize> {
    NAMES.iter().position(|known| *known == name)
}

pub fn addresses() -> &'static [Address] {
    static ADDRESSES: LazyLock<Vec<Address>> =
        LazyLock::new(|| (0..WELL_KNOWN).map(|number| key(number).address()).collect());
    &ADDRESSES
}

/// The first of [`addresses`], without the time that deriving the rest takes.
pub fn named_addresses() -> &'static [Address; NAMES.len()] {
    static ADDRESSES: LazyLock<[Address; NAMES.len()]> =
        LazyLock::new(|| std::array::from_fn(|number| key(number).address()));
    &ADDRESSES
}

pub fn name_of(address: Address) -> Option<&'static str> {
    Some(NAMES[named_addresses().iter().position(|named| *named == address)?])
}
