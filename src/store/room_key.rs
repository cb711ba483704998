//! The key that owns the contracts of a room. It holds play money only, and so has no password.

use std::path::Path;

use alloy::primitives::B256;
use alloy::signers::local::PrivateKeySigner;
use serde::{Deserialize, Serialize};

use super::versioned::Versioned;
use super::wallet;
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
struct RoomKey {
    key: B256,
}

impl Versioned for RoomKey {
    const IF_DAMAGED: &str = "move it aside to get a new owner";
}

pub fn read_or_create(path: &Path) -> Result<PrivateKeySigner> {
    let fresh = || Ok(RoomKey { key: wallet::random_key()?.to_bytes() });
    let RoomKey { key } = RoomKey::change(path, fresh, |_| {})?;
    PrivateKeySigner::from_bytes(&key)
        .map_err(|_| Error::file("read", path)("it is damaged").with_hint(RoomKey::IF_DAMAGED))
}
