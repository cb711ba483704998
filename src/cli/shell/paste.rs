//! From text that was typed or pasted at the shell's prompt to commands. People paste what rps prints, often by way of a chat.

use crate::rules::invitation::Ticket;
use crate::{Error, Result};

/// Splits a paste into its lines, but keeps together the lines of a command that a chat has wrapped.
pub fn lines(paste: &str, is_command: fn(&str) -> bool) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for line in paste.trim_end().split('\n') {
        let first = line.split_whitespace().next().unwrap_or_default();
        let starts_command = ["$", "rps", "exit", "quit"].contains(&first) || is_command(first);
        let has_ticket = |earlier: &str| earlier.split_once("join ").is_some_and(|(_, rest)| Ticket::is_meant_by(rest));
        match lines.last_mut() {
            Some(earlier) if first.starts_with('-') || has_ticket(earlier) && !starts_command => {
                earlier.extend(["\n", line]);
            }
            _ => lines.push(line.to_owned()),
        }
    }
    lines
}

/// The words of each command on a line, without `$` or `rps` before them. Commands are joined by `&&`.
pub fn commands(line: &str) -> Result<Vec<Vec<String>>> {
    let line = line.replace(['“', '”'], "\"").replace('\u{a0}', " ").replace("\\\n", " ");
    let words = shlex::split(&line).ok_or_else(|| Error::usage("a quote is not closed"))?;
    let command = |words: &[String]| words.iter().skip_while(|word| *word == "$" || *word == "rps").cloned().collect();
    Ok(words.split(|word| word == "&&").map(command).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_is_a_command_unless_a_chat_has_wrapped_it() {
        let lines = |paste| lines(paste, |word| word == "top");
        assert_eq!(lines("rps rules\nrock\n"), ["rps rules", "rock"]);
        assert_eq!(lines("rps play\n  --stake 1wei\ntop"), ["rps play\n  --stake 1wei", "top"]);
        assert_eq!(lines("rps join rps1qqqq\npppp\ntop"), ["rps join rps1qqqq\npppp", "top"]);
        assert_eq!(lines(""), [""]);
    }

    #[test]
    fn a_pasted_line_gives_the_words_that_were_meant() {
        let commands = commands("$ rps faucet && \\\n  rps play\u{a0}--strategy “exec:sh a”").unwrap();
        assert_eq!(commands, [vec!["faucet"], vec!["play", "--strategy", "exec:sh a"]]);
    }
}
