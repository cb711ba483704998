//! A document's shape: its keys and the types of its values, without whatever differs from run to run.

use std::collections::BTreeMap;
use std::fmt::Write;

use alloy::primitives::Address;
use serde_json::Value;

use crate::support::*;

/// Programs branch on the values of these keys, so the values are part of the shape.
const ENUMERATED: [&str; 8] = ["connection", "event", "folder", "result", "results", "side", "status", "undone"];

/// The text of one snapshot: each document's shape, under a title.
#[derive(Default)]
pub struct Shapes {
    pub text: String,
}

impl Shapes {
    /// Starts a section, whose heading says how things stand for the documents in it.
    pub fn section(&mut self, heading: &str) {
        writeln!(self.text, "\n# {heading}").unwrap();
    }

    pub fn add(&mut self, title: &str, document: &Value) {
        writeln!(self.text, "{title}\n  {}", shape("", document).replace('\n', "\n  ")).unwrap();
    }

    /// Runs each command, which must succeed and print one document.
    #[track_caller]
    pub fn run(&mut self, home: &Home, commands: &[&str]) {
        for command in commands {
            self.add(command, &home.json(command));
        }
    }

    /// Adds each line of `text` as a document.
    #[track_caller]
    pub fn add_lines(&mut self, title: &str, text: &str) {
        for line in text.lines() {
            self.add(title, &serde_json::from_str(line).unwrap());
        }
    }

    /// Adds all that a command printed as JSON before it failed: its errors are lines of stderr.
    #[track_caller]
    pub fn add_failure(&mut self, title: &str, output: &Output) {
        self.add_lines(title, &output.stdout);
        for line in output.stderr.lines().filter(|line| line.starts_with('{')) {
            self.add(&format!("{title}, on stderr"), &serde_json::from_str(line).unwrap());
        }
    }
}

/// `key` is the one that the value stands under. Keys are sorted, because JSON gives their order no meaning.
fn shape(key: &str, value: &Value) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Bool(_) => "boolean".into(),
        Value::Number(number) if number.is_f64() => "float".into(),
        Value::Number(_) => "integer".into(),
        Value::String(_) if ENUMERATED.contains(&key) => value.to_string(),
        Value::String(text) => kind_of_string(text).into(),
        Value::Array(items) => shape_of_array(key, items),
        Value::Object(object) => {
            let sorted: BTreeMap<&String, &Value> = object.iter().collect();
            let fields: Vec<String> =
                sorted.iter().map(|(key, value)| format!("{key}: {}", shape(key, value))).collect();
            format!("{{{}}}", fields.join(", "))
        }
    }
}

/// Lists each different shape once, in order of appearance. An object gets a line of its own.
fn shape_of_array(key: &str, items: &[Value]) -> String {
    let mut shapes = Vec::new();
    for item in items {
        let found = shape(key, item);
        if !shapes.contains(&found) {
            shapes.push(found);
        }
    }
    if items.iter().any(Value::is_object) {
        format!("[\n  {}\n]", shapes.join("\n").replace('\n', "\n  "))
    } else {
        format!("[{}]", shapes.join(", "))
    }
}

fn kind_of_string(text: &str) -> &'static str {
    let is_made_of = |text: &str, alphabet: &str| !text.is_empty() && text.chars().all(|c| alphabet.contains(c));
    let is_32_bytes = |digits: &str, alphabet: &str| digits.len() == 64 && is_made_of(digits, alphabet);
    let after_0x = text.strip_prefix("0x").unwrap_or_default();
    if is_made_of(text.strip_prefix('-').unwrap_or(text), "0123456789") {
        "decimal"
    } else if Address::parse_checksummed(text, None).is_ok() {
        "address"
    } else if text.parse::<Address>().is_ok() {
        "address without checksum"
    } else if is_32_bytes(after_0x, "0123456789abcdef") {
        "hash"
    } else if is_32_bytes(text, "0123456789abcdef") {
        "lower-case hex"
    } else if is_32_bytes(text, "0123456789ABCDEF") {
        "upper-case hex"
    } else {
        "string"
    }
}
