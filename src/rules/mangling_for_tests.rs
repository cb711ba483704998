//! Damaging valid JSON, for property tests of the parsers that read a stranger's bytes.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

/// The document with a few of its values replaced, or with a few of its bytes changed.
pub fn mangled(document: Value) -> impl Strategy<Value = Vec<u8>> {
    let text = document.to_string().into_bytes();
    let edits = prop::collection::vec((any::<Index>(), replacement()), 1..3);
    let flips = prop::collection::vec((any::<Index>(), any::<u8>()), 1..3);
    prop_oneof![
        3 => edits.prop_map(move |edits| with_edits(document.clone(), edits).to_string().into_bytes()),
        1 => flips.prop_map(move |flips| with_flips(text.clone(), flips)),
    ]
}

#[derive(Debug, Clone)]
enum Replacement {
    Literal(Value),
    /// A copy of another of the document's values.
    Copy(Index),
}

fn replacement() -> impl Strategy<Value = Replacement> {
    let edges = [0, 1, 2, 3, 4, 255, 256, u64::from(u32::MAX), u64::MAX].map(Value::from);
    let others =
        [json!(null), json!(-1), json!(""), json!("\u{1b}[2J"), json!([]), json!({}), json!(format!("0x{:064}", 0))];
    let literals: Vec<Value> = edges.into_iter().chain(others).collect();
    prop_oneof![select(literals).prop_map(Replacement::Literal), any::<Index>().prop_map(Replacement::Copy)]
}

fn with_edits(mut document: Value, edits: Vec<(Index, Replacement)>) -> Value {
    for (place, replacement) in edits {
        let pointers = pointers_in(&document, "");
        let value = match replacement {
            Replacement::Literal(value) => value,
            Replacement::Copy(source) => document.pointer(source.get::<String>(&pointers)).unwrap().clone(),
        };
        *document.pointer_mut(place.get::<String>(&pointers)).unwrap() = value;
    }
    document
}

fn with_flips(mut text: Vec<u8>, flips: Vec<(Index, u8)>) -> Vec<u8> {
    for (place, byte) in flips {
        *place.get_mut(&mut text) = byte;
    }
    text
}

fn pointers_in(value: &Value, pointer: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(place, item)| (place.to_string(), item)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), field)).collect(),
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(key, child)| pointers_in(child, &format!("{pointer}/{key}")));
    below.chain([pointer.to_owned()]).collect()
}
