//! Parsers for the values that flags take.

use std::path::PathBuf;

use alloy::primitives::U256;

use crate::util::amount::parse_amount;
use crate::util::files::expand_home;

pub fn amount(text: &str) -> Result<U256, String> {
    parse_amount(text).map_err(|error| format!("{error}; {}", error.hint().unwrap_or_default()))
}

/// Expands a leading `~`, which no shell has done if the path was typed at rps's own prompt or after an equals sign.
pub fn path(text: &str) -> Result<PathBuf, String> {
    expand_home(text).ok_or("there is no home folder for ~ to mean".into())
}
