//! Parses the words of a command line, or of a line in the shell, and keeps secrets out of the errors.

use clap::FromArgMatches;
use clap::error::{ContextKind, ContextValue};

use super::commands::Cli;
use super::{guesses, help};
use crate::rules::amount::is_unit;
use crate::rules::invitation::Ticket;
use crate::rules::text::typed;

/// Parses the words after `rps`. An amount may come as two words, as in `--stake 0.01 ETH`, and a ticket as several.
pub fn parse(words: Vec<String>) -> Result<Cli, clap::Error> {
    const TAKE_AMOUNTS: [&str; 5] = ["--stake", "--min-stake", "--gas-price", "--max-loss", "--max-fee"];
    let mut joined = vec!["rps".to_owned()];
    let root = help::command();
    let has_ticket = words.iter().any(|word| word == "join") && Ticket::parse(&words.concat()).is_ok();
    for word in words {
        let word = flag_with_plain_dashes(&word, &root).unwrap_or(word);
        let before = &joined[..joined.len() - 1];
        let last = &joined[joined.len() - 1];
        let flag = last.split_once('=').map(|(flag, _)| flag).or(before.last().map(String::as_str));
        let in_amount = flag.is_some_and(|flag| TAKE_AMOUNTS.contains(&flag))
            || before.windows(2).any(|pair| pair == ["wallet", "transfer"])
            || before.iter().any(|word| word == "play" || word == "make")
                && flag.is_some_and(|word| !word.starts_with('-'));
        // A chat program may have broken a ticket into several words, or put others around it.
        let in_ticket = before.last().is_some_and(|word| word == "join")
            && (Ticket::is_meant_by(last) || has_ticket && !last.starts_with('-'));
        if in_ticket && !word.starts_with('-')
            || in_amount && is_unit(&word) && last.ends_with(|c: char| c.is_ascii_digit() || c == '.')
        {
            joined.last_mut().expect("it starts with one word").push_str(&word);
        } else {
            joined.push(word);
        }
    }
    let matches = root.try_get_matches_from(&joined);
    matches.and_then(|matches| Cli::from_arg_matches(&matches)).map_err(|error| explained(error, &joined))
}

/// Makes the typed words in an error safe to show, and adds the command that was probably meant.
fn explained(mut error: clap::Error, words: &[String]) -> clap::Error {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand] {
        if let Some(ContextValue::String(word)) = error.get(kind) {
            error.insert(kind, ContextValue::String(typed(word)));
        }
    }
    if let Some(ContextValue::String(unknown)) = error.get(ContextKind::InvalidSubcommand)
        && let Some(command) = guesses::meant_by(unknown, words)
    {
        error.remove(ContextKind::SuggestedSubcommand);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![format!("try `rps {command}`").into()]));
    }
    error
}

/// The flag that a word stands for, if a chat or a word processor has changed its dashes.
fn flag_with_plain_dashes(word: &str, root: &clap::Command) -> Option<String> {
    let is_long_dash = |c| matches!(c, '\u{2010}'..='\u{2015}' | '\u{2212}');
    let (flag, value) = word.split_at(word.find('=').unwrap_or(word.len()));
    if !flag.contains(is_long_dash) {
        return None;
    }
    let plain = flag.replace(is_long_dash, "-");
    let name = plain.strip_prefix('-')?.trim_start_matches('-');
    let dashes = if name.len() == 1 { "-" } else { "--" };
    has_flag(root, name).then(|| format!("{dashes}{name}{value}"))
}

fn has_flag(command: &clap::Command, name: &str) -> bool {
    let is_named =
        |arg: &clap::Arg| arg.get_long() == Some(name) || arg.get_short().is_some_and(|c| name == c.to_string());
    ["help", "version"].contains(&name)
        || command.get_arguments().any(is_named)
        || command.get_subcommands().any(|subcommand| has_flag(subcommand, name))
}

/// The command that a mistyped word is nearest to.
pub fn similar_command(word: &str) -> Option<String> {
    match parse(vec![word.to_owned()]).err()?.get(ContextKind::SuggestedSubcommand)? {
        ContextValue::Strings(nearest_last) => nearest_last.last().cloned(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use alloy::primitives::U256;
    use clap::CommandFactory;

    use super::*;
    use crate::cli::commands::Command;

    #[test]
    fn every_command_has_an_example_that_parses() {
        fn check(command: &clap::Command) {
            let help =
                command.get_after_help().unwrap_or_else(|| panic!("{} has no example", command.get_name())).to_string();
            let example = help.lines().last().unwrap().split_once("rps ").unwrap().1.trim_end_matches(')');
            assert!(parse(shlex::split(example).unwrap()).is_ok(), "{example}");
            command.get_subcommands().for_each(check);
        }
        Cli::command().get_subcommands().for_each(check);
    }

    #[test]
    fn dashes_that_a_chat_has_changed_are_understood_in_flags_alone() {
        let parsed = |line| parse(shlex::split(line).unwrap()).unwrap().command.unwrap();
        for line in ["play —best-of 3", "play –-best‑of=3", "play −−best–of 3 –r http://localhost"] {
            assert!(matches!(parsed(line), Command::Play(play) if play.best_of == Some(3)), "{line}");
        }
        assert!(matches!(parsed("duel — —a— b–c"), Command::Duel(duel) if duel.moves == ["—", "—a—", "b–c"]));
    }

    #[test]
    fn a_unit_joins_its_number_only_where_an_amount_goes() {
        let parsed = |line| parse(shlex::split(line).unwrap()).unwrap().command.unwrap();
        for line in ["play --stake 2 wei 1", "play 1 --stake=2 WEI", "play 1 --stake '2 wei'", "play rock 2 wei"] {
            assert!(
                matches!(parsed(line), Command::Play(play) if play.wager.stake.or(play.wager.amount) == Some(U256::from(2))),
                "{line}"
            );
        }
        assert!(matches!(parsed("wallet transfer bob 2 wei"), Command::Wallet(_)));
        assert!(matches!(parsed("duel 1 wei 2"), Command::Duel(duel) if duel.moves.len() == 3));
    }
}
