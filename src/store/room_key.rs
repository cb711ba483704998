//! The key that owns the contracts of a room. It holds play money only, and so has no password.

use std::path::Path;

use alloy::signers::local::PrivateKeySigner;
use serde_json::{Value, json};

use super::wallet;
use crate::system::files;
use crate::{Error, Result};

const VERSION: u64 = 1;

pub fn read_or_create(path: &Path) -> Result<PrivateKeySigner> {
    if !path.exists() {
        files::create(path, &format!("{:#}\n", json!({"version": VERSION, "key": wallet::random_key()?.to_bytes()})))?;
    }
    let file: Value = serde_json::from_str(&files::read_text(path)?).unwrap_or_default();
    let key = file["key"].as_str().filter(|_| file["version"] == VERSION).and_then(|key| wallet::parse_key(key).ok());
    key.ok_or_else(|| {
        Error::file("read", path)("it is damaged, or from a newer rps").with_hint("move it aside to get a new owner")
    })
}
