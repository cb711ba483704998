//! Where a player's keys, salts and random moves come from.

use alloy::primitives::hex;
use alloy::signers::local::PrivateKeySigner;
use rand::rngs::SysRng;
use rand::{RngExt, SeedableRng, TryRng};

use crate::rules::commitment::Secret;
use crate::{Error, Result};

#[derive(Clone)]
pub enum Randomness {
    /// The operating system's generator. It is the only source outside tests.
    System,
    /// So that a seed replays a schedule exactly. Clones share the generator.
    #[cfg(test)]
    Seeded(std::sync::Arc<std::sync::Mutex<rand::rngs::ChaCha8Rng>>),
}

impl Randomness {
    #[cfg(test)]
    pub fn seeded(seed: u64) -> Self {
        Self::Seeded(std::sync::Arc::new(rand::rngs::ChaCha8Rng::seed_from_u64(seed).into()))
    }

    pub fn bytes(&self) -> Result<[u8; 32]> {
        match self {
            Self::System => entropy(),
            #[cfg(test)]
            Self::Seeded(rng) => Ok(crate::system::lock(rng).random()),
        }
    }

    pub fn key(&self) -> Result<PrivateKeySigner> {
        PrivateKeySigner::from_bytes(&self.bytes()?.into()).map_err(Error::failed)
    }

    /// The move, with a fresh salt.
    pub fn secret(&self, choice: u8) -> Result<Secret> {
        Ok(Secret { choice, salt: hex::encode(self.bytes()?) })
    }

    pub fn choice(&self, move_count: usize) -> Result<u8> {
        Ok(rand::rngs::ChaCha8Rng::from_seed(self.bytes()?).random_range(0..move_count as u8))
    }
}

/// Bytes from the system's generator.
pub fn entropy<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    SysRng.try_fill_bytes(&mut bytes).map_err(|why| Error::failed(format!("the system has no randomness: {why}")))?;
    Ok(bytes)
}

/// 256 bits from the system's generator, as upper-case hex. It is a duel's key, or a card game's seed.
pub fn hex_key() -> Result<String> {
    Ok(hex::encode_upper(entropy::<32>()?))
}
