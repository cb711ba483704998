//! Text for people: other people's made safe to show, and numbers made easy to read.

use textwrap::core::Word;
use textwrap::{WordSeparator, WordSplitter};

/// Whether it could move the cursor, recolour, hide or reorder text.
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

/// One line of JSON, with the same done in JSON's own escapes. serde escapes only the ASCII controls.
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

/// A key, a nonce or a URL, typed where it does not belong.
pub fn looks_secret(word: &str) -> bool {
    word.contains("://") || word.split(|c: char| !c.is_ascii_hexdigit()).any(|digits| digits.len() >= 60)
}

/// A word of the user's own, for an error message.
pub fn typed(word: &str) -> String {
    if looks_secret(word) { "…".into() } else { excerpt(word) }
}

/// Breaks long lines between words. What is meant for copying stays whole: indented lines, and text in backticks.
pub fn wrapped(text: &str, width: usize) -> String {
    fn words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
        let mut quoted = false;
        let ends_word = move |c| {
            quoted ^= c == '`';
            c == ' ' && !quoted
        };
        Box::new(line.split_inclusive(ends_word).map(Word::from))
    }
    let options = textwrap::Options::new(width)
        .word_separator(WordSeparator::Custom(words))
        .word_splitter(WordSplitter::NoHyphenation)
        .break_words(false);
    let wrap = |line: &str| if line.starts_with("  ") { line.into() } else { textwrap::fill(line, &options) };
    text.split('\n').map(wrap).collect::<Vec<_>>().join("\n")
}

/// "1 block", "2 blocks".
pub fn count(n: u64, noun: &str) -> String {
    let ending = if n == 1 {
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
            " hint: send\n0x0123456789abcdef\nmore, or\n`rps resume --max-fee 1gwei`\nnow\n  rps play --stake 1wei"
        );
    }

    #[test]
    fn an_excerpt_ends_on_a_character() {
        assert_eq!(excerpt(&"石".repeat(300)), format!("{}…", "石".repeat(200)));
    }
}
