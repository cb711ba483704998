//! The name that a player gives. It comes from a stranger, so it is checked before it is ever shown.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::text::{printable, trim_pasted};
use crate::{Error, Result};

const LONGEST_NAME: usize = 24;

/// It is safe to print: no name can hold a character that a terminal acts on.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

impl Name {
    pub fn typed(text: &str) -> Result<Self> {
        Self::try_from(trim_pasted(text).to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Name {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        if !(1..=LONGEST_NAME).contains(&text.chars().count()) || text.trim() != text {
            return Err(Error::usage(format!("a name has 1 to {LONGEST_NAME} characters")));
        }
        if printable(&text) != text {
            return Err(Error::usage("a name cannot hold control characters"));
        }
        Ok(Self(text))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A second `Sam` is `Sam (2)`.
pub fn told_apart(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut taken = std::collections::BTreeSet::new();
    let mut distinct = Vec::new();
    for plain in names {
        let numbered = (2..).map(|number| format!("{plain} ({number})"));
        distinct.extend(std::iter::once(plain.clone()).chain(numbered).find(|name| taken.insert(name.to_lowercase())));
    }
    distinct
}
