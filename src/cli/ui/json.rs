//! Turning a command's typed result into its JSON document.

use std::fmt::Display;

use alloy::primitives::U256;
use serde::{Serialize, Serializer};

use crate::rules::text::printable_json;

/// A value that JSON holds as a string: wei and ids, which can be too large for a JSON number, and addresses, which
/// are written with their checksum.
#[derive(Clone, Copy)]
pub struct AsString<T>(pub T);

impl<T: Display> Serialize for AsString<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

/// The result of a command that acts on one named thing.
#[derive(Serialize)]
pub struct Named<'a> {
    pub name: &'a str,
}

/// The result of a command that reports one sum of wei.
#[derive(Serialize)]
pub struct Amount {
    pub amount: AsString<U256>,
}

/// One line, with the keys in alphabetical order and no control characters.
pub fn to_line(document: &impl Serialize) -> String {
    printable_json(&serde_json::to_value(document).expect("results have only strings for keys"))
}
