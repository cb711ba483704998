//! Help that is grouped by what people come to do, and lists for each command only the common options that it uses.

use clap::{Arg, CommandFactory};

use super::commands::Cli;

const FIRST_STEPS: [(&str, &str); 5] = [
    ("rps", "Wager on the real contract, on a chain inside rps"),
    ("rps node", "Start anvil with the contract, for two terminals"),
    ("rps deploy --network NAME", "Put the contract on a testnet"),
    ("rps audit --artifact FILE", "Try the known cheats on your own contract"),
    ("rps invite", "Play a friend, or a whole class on their phones"),
];

const GROUPS: [(&str, &[&str]); 7] = [
    ("Play:", &["invite", "join", "play", "lobby", "rematch", "resume", "bot", "opponent"]),
    ("Look:", &["watch", "see", "history", "top", "info", "rules"]),
    ("Money and people:", &["balance", "wallet", "faucet", "contact", "withdraw"]),
    ("Host a table:", &["node", "deploy", "owner", "network", "chain"]),
    ("One step at a time:", &["make", "show", "claim", "cancel", "resign", "secret"]),
    ("With no chain:", &["demo", "audit", "sim", "duel", "cards", "verify"]),
    ("Set up:", &["completions"]),
];

const NODE: &[&str] = &["rpc_url", "backup_url", "network", "verbose"];
const CONTRACT: &[&str] = &["contract"];
const KEY: &[&str] = &["account", "keystore", "password_file", "private_key"];
const SEND: &[&str] = &["max_fee"];
const ASK: &[&str] = &["yes"];
const CONFIRM: &[&str] = &["confirmations"];

/// The common options that a command's help lists, apart from `--json`. `None` if a subcommand lists its parent's.
fn options_of(command: &str) -> Option<&'static [&'static [&'static str]]> {
    Some(match command {
        "invite" | "play" | "join" | "rematch" | "bot" | "make" => {
            &[NODE, CONTRACT, KEY, SEND, ASK, CONFIRM, &["trust_contract"]]
        }
        "resume" | "show" | "claim" | "cancel" => &[NODE, CONTRACT, KEY, SEND, CONFIRM],
        "resign" | "withdraw" | "owner transfer" => &[NODE, CONTRACT, KEY, SEND, ASK],
        "owner collect" | "owner accept" => &[NODE, CONTRACT, KEY, SEND],
        "deploy" => &[NODE, KEY, SEND, ASK, CONFIRM],
        "lobby" | "history" | "secret" | "verify" => &[NODE, CONTRACT, KEY],
        "watch" | "see" | "top" | "rules" | "owner" => &[NODE, CONTRACT],
        "info" => &[NODE, CONTRACT, CONFIRM],
        "balance" | "faucet" | "wallet balance" | "chain balance" => &[NODE, KEY],
        "wallet transfer" => &[NODE, KEY, SEND, ASK],
        "chain" | "wallet list" => &[NODE],
        "wallet new" | "wallet passwd" => &[&["password_file"]],
        "wallet import" => &[&["keystore", "password_file", "private_key"]],
        "wallet remove" => &[ASK, &["password_file"]],
        "network add" | "network use" => &[&["rpc_url", "backup_url"], CONTRACT, CONFIRM],
        subcommand if subcommand.contains(' ') => return None,
        _ => &[],
    })
}

pub fn is_command(word: &str) -> bool {
    word == "help" || GROUPS.iter().any(|(_, commands)| commands.contains(&word))
}

pub fn command() -> clap::Command {
    let root = Cli::command();
    let common: Vec<Arg> = root.get_arguments().cloned().collect();
    let heading = *root.get_styles().get_header();
    let name = *root.get_styles().get_literal();
    let first_steps = FIRST_STEPS.map(|(command, what)| format!("  {name}{command:<27}{name:#}{what}\n")).concat();
    let groups =
        GROUPS.map(|(title, commands)| format!("{heading}{title:<20}{heading:#}{}\n", commands.join(", "))).concat();
    let template = format!(
        "{{about}}\n\n{first_steps}\n{{usage-heading}} {{usage}}\n\n{groups}\n\
         `rps help COMMAND` says what a command does, with its options and an example."
    );
    root.help_template(template).mut_subcommands(|command| with_options(command, "", &common))
}

/// Hides from a command's help the common options that it does not use. The command still accepts them, so that one set
/// of flags serves a whole script.
fn with_options(command: clap::Command, parent: &str, common: &[Arg]) -> clap::Command {
    let path = format!("{parent} {}", command.get_name()).trim().to_owned();
    let command = command.mut_subcommands(|subcommand| with_options(subcommand, &path, common));
    let Some(used) = options_of(&path) else { return command };
    let is_used = |id: &str| id == "json" && path != "completions" || used.iter().any(|ids| ids.contains(&id));
    // Most invitations have no stake, so their reader can skip whatever is about a chain.
    let is_only_for_stakes =
        |id: &str| ["invite", "join"].contains(&path.as_str()) && !["json", "yes", "verbose"].contains(&id);
    command.args(common.iter().map(|option| {
        let id = option.get_id().as_str();
        let shown = option.clone().hide(!is_used(id));
        if is_only_for_stakes(id) { shown.help_heading("The chain, for a game with a stake") } else { shown }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_one_group() {
        let mut grouped: Vec<&str> = GROUPS.iter().flat_map(|(_, commands)| commands.iter().copied()).collect();
        let root = command();
        let mut all: Vec<&str> = root.get_subcommands().map(clap::Command::get_name).collect();
        grouped.sort();
        all.sort();
        assert_eq!(grouped, all);
        root.clone().debug_assert();
    }
}
