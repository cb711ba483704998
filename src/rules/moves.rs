//! The moves, which stand in a circle: each beats the half that comes before it. This also finds the move that a player
//! has typed.

use std::collections::HashSet;

use alloy::primitives::Address;

use super::text::{count, excerpt, printable};
use crate::rules::text::folded;
use crate::{Error, Result};

/// How one move fares against another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Win,
    Lose,
    Draw,
}

/// A throw of a series. Moves count from 0, in the order of the contract's list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Throw {
    /// The player's move.
    pub own: u8,
    /// The opponent's move.
    pub other: u8,
}

/// Of `move_count` moves in a circle, each beats the half that comes before it.
pub fn verdict(own: usize, other: usize, move_count: usize) -> Verdict {
    match (own + move_count - other) % move_count {
        0 => Verdict::Draw,
        ahead if ahead <= move_count / 2 => Verdict::Win,
        _ => Verdict::Lose,
    }
}

/// An odd number, three or more, of distinct names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Moves(Vec<String>);

impl Moves {
    pub fn new(names: Vec<String>) -> Result<Self> {
        let mut seen = HashSet::new();
        let problem = if names.is_empty() {
            "no moves were given".to_owned()
        } else if names.len() < 3 {
            format!("too few moves: {} given, and at least 3 are needed", names.len())
        } else if let Some(repeat) = names.iter().find(|name| !seen.insert(*name)) {
            format!("the move `{}` is repeated: all must differ", excerpt(repeat))
        } else if names.len().is_multiple_of(2) {
            format!("{} is an even number: it must be odd", count(names.len() as u64, "move"))
        } else {
            return Ok(Self(names));
        };
        Err(Error::usage(problem).with_hint("for example: rock paper scissors"))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The names as given, which may hold control characters.
    pub fn raw(&self) -> &[String] {
        &self.0
    }

    /// One name as given, for JSON, which has its own escapes. `None` if there is no such move.
    pub fn raw_name(&self, choice: u8) -> Option<&str> {
        self.0.get(usize::from(choice)).map(String::as_str)
    }

    /// A name that is safe to print.
    pub fn name(&self, index: usize) -> String {
        self.0.get(index).map_or_else(|| format!("#{}", index + 1), |name| printable(name))
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        (0..self.count()).map(|index| self.name(index))
    }

    pub fn verdict(&self, own: usize, other: usize) -> Verdict {
        verdict(own, other, self.count())
    }

    /// Like `find`, but also takes the start of a name, if only one move starts that way.
    pub fn guess(&self, typed: &str) -> Result<usize> {
        let starting = self.starting_with(typed);
        self.find(typed).or_else(|unknown| match starting[..] {
            [only] => Ok(only),
            [] => Err(unknown),
            _ => Err(Error::usage("several moves start so").with_hint("type more of the name")),
        })
    }

    pub fn starting_with(&self, typed: &str) -> Vec<usize> {
        let start = folded(typed);
        (0..self.count()).filter(|&i| !start.is_empty() && folded(&self.0[i]).starts_with(&start)).collect()
    }

    /// Finds a move by name and never by number, since a program that answers `1` might be counting from 0 or from 1.
    pub fn named(&self, name: &str) -> Option<usize> {
        self.find(name).ok().filter(|found| folded(&self.0[*found]) == folded(name))
    }

    /// Finds a move by its exact name, else by its name in any case or width, else by its menu number.
    pub fn find(&self, typed: &str) -> Result<usize> {
        if let Some(exact) = self.0.iter().position(|name| name == typed) {
            return Ok(exact);
        }
        let typed = folded(typed);
        let alike: Vec<usize> = (0..self.count()).filter(|&i| folded(&self.0[i]) == typed).collect();
        let number = typed.parse().ok().filter(|n| (1..=self.count()).contains(n) && !typed.starts_with('+'));
        // The error does not quote the typed text, because a misspelt move would give the hidden move away.
        let problem = match (alike.as_slice(), number) {
            ([only], _) => return Ok(*only),
            ([], Some(number)) => return Ok(number - 1),
            ([], None) => "unknown move",
            _ => "several moves differ only in letter case: type the name exactly",
        };
        let names = excerpt(&self.0.join(", "));
        Err(Error::usage(problem).with_hint(format!("choose one of {names}, or a number from 1 to {}", self.count())))
    }
}

/// A game's request for a move.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ask {
    /// Counts from 1.
    pub throw: u32,
    pub last: Option<Throw>,
    /// The player's wins first. `None` outside a series.
    pub score: Option<[u8; 2]>,
    /// `None` for a move that is chosen before the stake, or in a game with no stake.
    pub opponent: Option<Address>,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moves(names: &str) -> Result<Moves> {
        Moves::new(names.split_whitespace().map(String::from).collect())
    }

    #[test]
    fn the_well_known_five() {
        let five = moves("rock Spock paper lizard scissors").unwrap();
        let beaten_by = |own| (0..5).filter(|&other| five.verdict(own, other) == Verdict::Win).collect::<Vec<_>>();
        assert_eq!([0, 1, 2, 3, 4].map(beaten_by), [[3, 4], [0, 4], [0, 1], [1, 2], [2, 3]]);
    }

    #[test]
    fn a_bad_list_says_what_is_wrong() {
        for (names, cause) in [("", "no moves"), ("a", "too few"), ("a b c d", "even"), ("a b a", "`a` is repeated")] {
            assert!(moves(names).unwrap_err().to_string().contains(cause), "{names}");
        }
    }

    #[test]
    fn an_exact_name_wins_over_case_and_number() {
        let tricky = moves("3 Rock ROCK Éclair 1").unwrap();
        let found = ["3", "1", "2", "ROCK", "éCLAIR", "rock", "0", "6", "+2"].map(|typed| tricky.find(typed).ok());
        assert_eq!(found, [Some(0), Some(4), Some(1), Some(2), Some(3), None, None, None, None]);
    }
}
