//! Text for people: other people's made safe to show, and numbers made easy to read.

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

/// For comparing what was typed: in lower case, and with the full-width letters of an East Asian keyboard made plain.
pub fn folded(text: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfkc(text).collect::<String>().to_lowercase()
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

/// The text of a file that rps saves: indented JSON with its `version`, and the keys in alphabetical order.
pub fn json_file(value: &impl serde::Serialize, version: u64) -> String {
    let mut file = serde_json::json!(value);
    file["version"] = version.into();
    format!("{file:#}\n")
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
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_codes_become_text_and_other_scripts_stay() {
        assert_eq!(printable("a\x1b[2J\u{9b}\u{202e}\n石"), "a\\u{1b}[2J\\u{9b}\\u{202e}\\n石");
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
