//! Fitting text to a terminal, and commands that can be pasted.

use textwrap::core::Word;
use textwrap::{WordSeparator, WordSplitter};

use crate::rules::text::printable;

/// One word of a command that someone is to paste into a shell.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(&printable(word)).map(String::from).unwrap_or_default()
}

/// A flag and its value, to paste. After a space, a value that starts with a dash would be read as another flag.
pub fn quoted_flag(flag: &str, value: &str) -> String {
    let separator = if value.starts_with('-') { '=' } else { ' ' };
    format!("{flag}{separator}{}", quoted(value))
}

/// The last words of a command, to paste. They follow `--` if one of them could be read as a flag.
pub fn quoted_operands<S: AsRef<str>>(words: &[S]) -> String {
    let end_of_flags = if words.iter().any(|word| word.as_ref().starts_with('-')) { "-- " } else { "" };
    end_of_flags.to_owned() + &words.iter().map(|word| quoted(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// Breaks long lines between words. What is meant for copying can still be copied: text in backticks stays whole if a
/// line can hold it, an indented command goes on after a backslash, and other indented lines are left alone.
pub fn wrapped(text: &str, width: usize) -> String {
    const LONGEST_KEPT_WHOLE: usize = 79;
    fn words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
        let mut quoted = false;
        let ends_word = move |c| {
            quoted ^= c == '`';
            c == ' ' && !quoted
        };
        let pieces = |word| str::split_inclusive(word, move |c| c == ' ' && str::len(word) > LONGEST_KEPT_WHOLE);
        Box::new(line.split_inclusive(ends_word).flat_map(pieces).map(Word::from))
    }
    let options = textwrap::Options::new(width)
        .word_separator(WordSeparator::Custom(words))
        .word_splitter(WordSplitter::NoHyphenation)
        .break_words(false);
    let wrap = |line: &str| {
        if console::measure_text_width(line) <= width {
            line.into()
        } else if line.starts_with("  rps ") {
            continued(line, width)
        } else if line.starts_with("  ") {
            line.into()
        } else {
            textwrap::fill(line, &options)
        }
    };
    text.split('\n').map(wrap).collect::<Vec<_>>().join("\n")
}

/// A command on several lines, broken only before a flag or another command.
fn continued(command: &str, width: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for part in command.replace(" --", "\n--").replace(" && ", " &&\n").lines() {
        match lines.last_mut() {
            Some(line) if line.len() + part.len() + " ".len() + " \\".len() <= width => *line += &format!(" {part}"),
            Some(_) => lines.push(format!("    {part}")),
            None => lines.push(part.into()),
        }
    }
    lines.join(" \\\n")
}

/// `2026-12-25 20:28:05`, in UTC.
pub fn date(unix_time: u64) -> String {
    let Some(at) = i64::try_from(unix_time).ok().and_then(|time| time::OffsetDateTime::from_unix_timestamp(time).ok())
    else {
        return "-".into();
    };
    format!("{} {:02}:{:02}:{:02}", at.date(), at.hour(), at.minute(), at.second())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_leaves_whole_what_people_copy() {
        assert_eq!(
            wrapped(
                " hint: send 0x0123456789abcdef more, or `rps resume --max-fee 1gwei` now\n  rps play --stake 1wei",
                12
            ),
            " hint: send\n0x0123456789abcdef\nmore, or\n`rps resume --max-fee 1gwei`\nnow\n  rps play \\\n    --stake 1wei"
        );
    }
}
