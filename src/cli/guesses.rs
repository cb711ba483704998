//! What someone probably meant by words that are no command. rps only suggests it, since a second name for a command
//! would have to be kept for ever.

use super::help;

/// Everyday words and the contract's functions, in lower case, and the command that does what they ask.
const OTHER_WORDS: [(&[&str], &str); 12] = [
    (&["commit", "makeamove"], "make MOVE --stake AMOUNT"),
    (&["reveal", "showmymove"], "show INDEX"),
    (&["claimanexpiredmove"], "claim INDEX"),
    (&["seeamove"], "see INDEX"),
    (&["again", "replay"], "rematch"),
    (&["score", "scores", "stats", "results"], "history"),
    (&["series", "best", "bestof", "best-of"], "play --best-of 5"),
    (&["host", "friend", "challenge"], "invite"),
    (&["tournament", "knockout", "bracket"], "invite --players 8"),
    (&["send", "pay", "transfer"], "wallet transfer ADDRESS AMOUNT"),
    (&["whoami", "address", "account"], "wallet balance"),
    (&["fee", "fees"], "owner funds"),
];

/// The command that `unknown` stands for, where it is one of the typed `words`.
pub fn meant_by(unknown: &str, words: &[String]) -> Option<String> {
    let word = unknown.to_lowercase();
    if word == "withdraw" && words.iter().any(|word| word == "owner") {
        return Some("owner collect".into());
    }
    if let Some((_, command)) = OTHER_WORDS.iter().find(|(others, _)| others.contains(&word.as_str())) {
        let number = words.iter().find_map(|word| word.parse::<u8>().ok());
        let counted = command.trim_end_matches(|c: char| c.is_ascii_digit());
        return Some(number.filter(|_| counted != *command).map_or((*command).into(), |n| format!("{counted}{n}")));
    }
    // The word may be a command's name in capitals, or belong at another level, as `collect` belongs under `owner`.
    let root = help::command();
    if root.find_subcommand(&word).is_some() {
        return Some(word);
    }
    let mut parents = root.get_subcommands().filter(|command| command.find_subcommand(&word).is_some());
    parents.next().map(|parent| format!("{} {word}", parent.get_name()))
}
