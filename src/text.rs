//! Text for people: other people's made safe to show, and numbers made easy to read.

/// Spells out whatever could move the cursor, recolour, hide or reorder text.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders =
            matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || reorders {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// [`printable`], cut to a length that suits an error message.
pub fn excerpt(text: &str) -> String {
    const LIMIT: usize = 200;
    match text.char_indices().nth(LIMIT) {
        Some((end, _)) => format!("{}…", printable(&text[..end])),
        None => printable(text),
    }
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
    fn an_excerpt_ends_on_a_character() {
        assert_eq!(excerpt(&"石".repeat(300)), format!("{}…", "石".repeat(200)));
    }
}
