//! The name of a player or a contact. It may come from a stranger, so it is checked before it is ever shown, and names
//! that look alike count as one.

use std::fmt;

use serde::{Deserialize, Serialize};
use unicode_bidi::{BidiClass, bidi_class};
use unicode_normalization::UnicodeNormalization;
use unicode_security::GeneralSecurityProfile;
use unicode_security::general_security_profile::IdentifierType;

use super::text::{printable, trim_pasted};
use crate::{Error, Result};

const LONGEST_NAME: usize = 24;
/// What a screen calls its own player, and so nobody else.
pub const YOU: &str = "You";
/// Unicode counts this braille pattern as a symbol, but it has no dots.
const BLANK_BRAILLE: char = '\u{2800}';

/// It is safe to print: no name can hold a character that a terminal acts on. Its bytes are signed, so they stay as they
/// were typed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

impl Name {
    pub fn typed(text: &str) -> Result<Self> {
        let name = Self::try_from(trim_pasted(text).to_owned())?;
        if name.is_visible() { Ok(name) } else { Err(Error::usage("a name needs a character that can be seen")) }
    }

    /// A saved record may have a name that is not, so reading one does not check this.
    pub fn is_visible(&self) -> bool {
        !as_seen(&self.0).is_empty()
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

/// Normalised, with no invisible characters, and with one space between words.
fn as_seen(name: &str) -> String {
    let is_visible = |c: &char| {
        let is_format = bidi_class(*c) == BidiClass::BN;
        !is_format && *c != BLANK_BRAILLE && c.identifier_type() != Some(IdentifierType::Default_Ignorable)
    };
    let visible: String = name.chars().filter(is_visible).nfkc().collect();
    visible.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// How a name looks. Neither form is enough alone: lowering the case first would part `Ian` from `lan`, and lowering it
/// last would part `Ian` from `ian`.
struct Looks([String; 2]);

impl Looks {
    fn of(name: &str) -> Self {
        let skeleton = |text: &str| unicode_security::skeleton(text).collect::<String>();
        let seen = as_seen(name);
        Self([skeleton(&seen.to_lowercase()), skeleton(&seen).to_lowercase()])
    }

    fn is_like(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(own, other)| own == other)
    }
}

pub fn look_alike(first: &str, second: &str) -> bool {
    Looks::of(first).is_like(&Looks::of(second))
}

/// A second `Sam` is `Sam (2)`. A name that is blank, or that looks like `You`, is numbered from the first.
pub fn told_apart(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut taken = vec![Looks::of(YOU), Looks::of("")];
    let mut distinct = Vec::new();
    for plain in names {
        let numbered = (2..).map(|number| format!("{plain} ({number})"));
        let mut candidates = std::iter::once(plain.clone()).chain(numbered).map(|name| (Looks::of(&name), name));
        if let Some((looks, name)) = candidates.find(|(looks, _)| !taken.iter().any(|other| other.is_like(looks))) {
            taken.push(looks);
            distinct.push(name);
        }
    }
    distinct
}

/// A name for a line of text. One in a right-to-left script gets a left-to-right mark at each end, since it would
/// otherwise change places with a neighbouring name or number.
pub fn in_line(name: &str) -> String {
    let is_right_to_left = |c| matches!(bidi_class(c), BidiClass::R | BidiClass::AL | BidiClass::AN);
    if name.chars().any(is_right_to_left) { format!("\u{200e}{name}\u{200e}") } else { name.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_short_and_visible_and_holds_nothing_that_a_terminal_acts_on() {
        for name in ["Ann", "李明", "प्रिया", "שרה", "🦊", "O'Brien, Jr.", "=1+1", &"é".repeat(24)]
        {
            assert_eq!(Name::typed(name).unwrap().as_str(), name);
        }
        for name in ["", " Ann", "A\u{1b}[2Jnn", "A\nnn", "A\u{202e}nn", "A\u{9b}nn", &"a".repeat(25)] {
            assert!(serde_json::from_value::<Name>(name.into()).is_err(), "{name:?}");
        }
        for blank in ["\u{3164}", "\u{115f}\u{1160}", "\u{2800} \u{ad}", "\u{fe0f}", "\u{e0041}"] {
            assert!(Name::typed(blank).is_err(), "{blank:?}");
        }
    }

    #[test]
    fn names_that_look_alike_are_one_name() {
        let twins = [("Ben", "Be\u{200b}n"), ("Ben", "\u{412}\u{435}n"), ("Ben", "ＢＥＮ"), ("José", "Jose\u{301}")];
        for (name, twin) in twins.into_iter().chain([("Ian", "lan"), ("Ian", "ian"), ("A B", "A  \u{a0}B")]) {
            assert!(look_alike(name, twin), "{twin:?}");
        }
        for (name, other) in [("Ben", "Bea"), ("José", "Jose"), ("李明", "李朋")] {
            assert!(!look_alike(name, other), "{other:?}");
        }
    }

    #[test]
    fn every_name_in_a_list_is_its_own() {
        let names = ["Sam", "sam", "Sam (2)", "you", "\u{3164}"].map(String::from);
        assert_eq!(told_apart(names), ["Sam", "sam (2)", "Sam (2) (2)", "you (2)", "\u{3164} (2)"]);
        assert_eq!([in_line("Ann"), in_line("דן")], ["Ann", "\u{200e}דן\u{200e}"]);
    }
}
