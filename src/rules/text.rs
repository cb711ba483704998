//! Text for people: other people's made safe to show, and numbers made easy to read.

use textwrap::core::Word;
use textwrap::{WordSeparator, WordSplitter};
use zeroize::Zeroizing;

use crate::{Error, Result};

/// UTF-8, or what a byte-order mark says, as Windows writes one.
pub fn decode(bytes: &[u8]) -> Result<Zeroizing<String>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let text = Zeroizing::new(text.into_owned());
    if malformed { Err(Error::failed("its encoding is not UTF-8: save it as UTF-8")) } else { Ok(text) }
}

/// Without the white space, the invisible marks and the pair of quotes that come along with pasted text.
pub fn trim_pasted(text: &str) -> &str {
    fn trim(text: &str) -> &str {
        text.trim_matches(|c: char| {
            c.is_whitespace()
                || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{feff}')
        })
    }
    let text = trim(text);
    let quotes = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’')];
    quotes.into_iter().find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close)).map_or(text, trim)
}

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

/// Whether a character could move the cursor, or recolour, hide or reorder text.
fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, spell: fn(char) -> String) -> String {
    text.chars().map(|c| if is_unsafe(c) { spell(c) } else { c.to_string() }).collect()
}

/// Spells out whatever a terminal could act on.
pub fn printable(text: &str) -> String {
    escape(text, |c| c.escape_default().to_string())
}

/// One line of JSON, in which whatever a terminal could act on is escaped. serde escapes only the ASCII controls.
pub fn printable_json(value: &serde_json::Value) -> String {
    escape(&value.to_string(), |c| format!("\\u{:04x}", u32::from(c)))
}

/// [`printable`], cut to a length that suits an error message.
pub fn excerpt(text: &str) -> String {
    const LIMIT: usize = 200;
    match text.char_indices().nth(LIMIT) {
        Some((end, _)) => format!("{}…", printable(&text[..end])),
        None => printable(text),
    }
}

/// Whether a word may be a key, a salt or a URL, typed where it does not belong.
pub fn looks_secret(word: &str) -> bool {
    word.contains("://") || word.split(|c: char| !c.is_ascii_hexdigit()).any(|digits| digits.len() >= 60)
}

/// Text that the user typed, made fit for an error message. It is hidden if it may be a secret.
pub fn typed(word: &str) -> String {
    if looks_secret(word) { "…".into() } else { excerpt(word) }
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

/// "1 block", "2 blocks".
pub fn count(n: u64, noun: &str) -> String {
    let ending = if n == 1 || noun.ends_with("series") {
        ""
    } else if noun.ends_with("ch") {
        "es"
    } else {
        "s"
    };
    format!("{n} {noun}{ending}")
}

/// 1,234,567
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_codes_become_text_and_other_scripts_stay() {
        assert_eq!(printable("a\x1b[2J\u{9b}\u{202e}\n石"), "a\\u{1b}[2J\\u{9b}\\u{202e}\\n石");
    }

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

    #[test]
    fn bytes_become_text_as_their_mark_says() {
        for bytes in [&b"p\xc3\xa4"[..], b"\xef\xbb\xbfp\xc3\xa4", b"\xff\xfep\0\xe4\0", b"\xfe\xff\0p\0\xe4"] {
            assert_eq!(decode(bytes).unwrap().as_str(), "pä");
        }
        assert!(decode(b"p\xe4").is_err());
    }

    #[test]
    fn what_comes_along_with_a_paste_is_dropped() {
        for text in ["a b\r", "\"a b\"\r", " 'a b' ", "\u{200b}a b\u{a0}", "“a b”", "\u{feff}`a b`"] {
            assert_eq!(trim_pasted(text), "a b");
        }
        assert_eq!(trim_pasted("'a b"), "'a b");
    }

    #[test]
    fn an_excerpt_ends_on_a_character() {
        assert_eq!(excerpt(&"石".repeat(300)), format!("{}…", "石".repeat(200)));
    }
}
