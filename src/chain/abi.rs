//! Reading calls, events and reverts with a contract's JSON ABI, which may be a stranger's.

use std::fmt;
use std::sync::LazyLock;

use alloy::dyn_abi::{DynSolType, DynSolValue, EventExt};
use alloy::json_abi::{Function, JsonAbi, Param};
use alloy::primitives::{Address, Bytes, LogData, hex};
use alloy::sol_types::{Panic, Revert, SolError};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::single;
use crate::rules::series;
use crate::rules::text::excerpt;

pub static MATCH: LazyLock<Abi> =
    LazyLock::new(|| built(include_str!("../../contracts/built/RockPaperScissors.abi.json")));
pub static SERIES: LazyLock<Abi> = LazyLock::new(|| built(include_str!("../../contracts/built/Series.abi.json")));

/// Longer data is shown as hex. Its values could all point at the same bytes, and so fill the memory once decoded.
const MOST_DECODED_BYTES: usize = 16 << 10;

fn built(json: &str) -> Abi {
    serde_json::from_str(json).expect("forge writes an ABI")
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Abi(JsonAbi);

/// A call, an event or an error, with its named values.
#[derive(Debug, Clone)]
pub struct Decoded {
    pub name: String,
    pub values: Vec<(String, DynSolValue)>,
}

/// Why a call failed.
#[derive(Debug, Clone)]
pub struct Reason {
    pub error: Option<Decoded>,
    /// What the error means, if it is one of rps's own.
    pub meaning: Option<String>,
}

impl From<JsonAbi> for Abi {
    fn from(abi: JsonAbi) -> Self {
        Self(abi)
    }
}

impl Abi {
    /// `signature` is as in `makeAmove(bytes32)`.
    pub fn function(&self, signature: &str) -> Option<&Function> {
        let (name, _) = signature.split_once('(')?;
        self.0.function(name)?.iter().find(|function| function.signature() == signature)
    }

    pub fn has_event(&self, signature: &str, indexed: &[bool]) -> bool {
        self.0.events().any(|event| {
            event.signature() == signature && event.inputs.iter().map(|input| input.indexed).eq(indexed.iter().copied())
        })
    }

    pub fn constructor_inputs(&self) -> &[Param] {
        self.0.constructor().map_or(&[], |constructor| &constructor.inputs)
    }

    /// The functions and events of `other` that this ABI lacks, or has with other outputs or topics.
    pub fn lacks_of(&self, other: &Self) -> Vec<String> {
        let functions = other.0.functions().filter(|wanted| {
            let own = self.function(&wanted.signature());
            own.is_none_or(|own| own.signature_with_outputs() != wanted.signature_with_outputs())
        });
        let events = other.0.events().filter(|wanted| {
            let indexed: Vec<bool> = wanted.inputs.iter().map(|input| input.indexed).collect();
            !self.has_event(&wanted.signature(), &indexed)
        });
        functions.map(Function::signature).chain(events.map(|event| format!("event {}", event.signature()))).collect()
    }

    pub fn call(&self, data: &[u8]) -> Option<Decoded> {
        let (selector, arguments) = data.split_first_chunk()?;
        let function = self.0.functions().find(|function| function.selector() == selector)?;
        decode(&function.name, &function.inputs, arguments)
    }

    /// An event that the ABI does not explain is named by its first topic.
    pub fn event(&self, log: &LogData) -> Decoded {
        let topic = log.topics().first().copied().unwrap_or_default();
        let known = self.0.events().find(|event| event.selector() == topic).and_then(|event| {
            let is_safe = event.inputs.iter().all(|input| is_safe_to_decode(&input.selector_type(), &log.data));
            let decoded = is_safe.then(|| event.decode_log(log).ok())??;
            let [mut indexed, mut body] = [decoded.indexed, decoded.body].map(Vec::into_iter);
            let values = event
                .inputs
                .iter()
                .map(|input| Some((input.name.clone(), if input.indexed { indexed.next() } else { body.next() }?)));
            Some(Decoded { name: event.name.clone(), values: values.collect::<Option<_>>()? })
        });
        known.unwrap_or_else(|| Decoded::unknown(topic.as_slice(), &log.data))
    }

    pub fn reason(&self, data: &Bytes) -> Reason {
        let Some((selector, arguments)) = data.split_first_chunk() else {
            return Reason { error: None, meaning: None };
        };
        let with_text =
            |name: &str, text: String| Decoded { name: name.into(), values: vec![(String::new(), text.into())] };
        let error = if let Ok(revert) = Revert::abi_decode(data) {
            Some(with_text("Error", revert.reason))
        } else if let Ok(panic) = Panic::abi_decode(data) {
            Some(with_text("Panic", panic.kind().map_or(panic.code.to_string(), |kind| kind.as_str().into())))
        } else {
            let custom = self.0.errors().find(|error| error.selector() == selector);
            custom.and_then(|error| decode(&error.name, &error.inputs, arguments))
        };
        Reason {
            error: Some(error.unwrap_or_else(|| Decoded::unknown(selector, arguments))),
            meaning: self.meaning(data),
        }
    }

    /// Another contract's error of the same name may mean something else, such as a deadline in seconds.
    fn meaning(&self, data: &[u8]) -> Option<String> {
        let explained = if self.lacks_of(&MATCH).is_empty() {
            single::bindings::explain_revert(data)
        } else if self.lacks_of(&SERIES).is_empty() {
            series::bindings::explain_revert(data)
        } else {
            None
        };
        explained.map(|error| error.to_string())
    }
}

/// `None` for a type so long or so large that handling it could exhaust the stack or the memory.
pub fn type_of(input: &Param) -> Option<DynSolType> {
    let name = input.selector_type();
    is_modest(&name).then(|| DynSolType::parse(&name).ok())?
}

fn is_modest(type_name: &str) -> bool {
    type_name.len() <= 500 && type_name.split(|c: char| !c.is_ascii_digit()).all(|number| number.len() <= 3)
}

/// Each array inside another multiplies what a few bytes can stand for.
fn is_safe_to_decode(type_name: &str, data: &[u8]) -> bool {
    is_modest(type_name) && type_name.matches('[').count() <= 1 && data.len() <= MOST_DECODED_BYTES
}

fn decode(name: &str, inputs: &[Param], data: &[u8]) -> Option<Decoded> {
    let safe_type = |input: &Param| type_of(input).filter(|_| is_safe_to_decode(&input.selector_type(), data));
    let all = DynSolType::Tuple(inputs.iter().map(safe_type).collect::<Option<_>>()?);
    let values = all.abi_decode_params(data).ok()?.as_tuple()?.to_vec();
    Some(Decoded { name: name.into(), values: inputs.iter().map(|input| input.name.clone()).zip(values).collect() })
}

impl Decoded {
    fn unknown(selector: &[u8], data: &[u8]) -> Self {
        let values = Vec::from_iter((!data.is_empty()).then(|| ("data".into(), DynSolValue::Bytes(data.into()))));
        Self { name: hex::encode_prefixed(selector), values }
    }

    /// As in `Shown(index: 0, move: 1)`. It is safe to print.
    pub fn in_words(&self, name_of: &dyn Fn(Address) -> String) -> String {
        let values = self.values.iter().map(|(name, value)| {
            let label = if name.is_empty() { String::new() } else { format!("{name}: ") };
            excerpt(&(label + &value_in_words(value, name_of)))
        });
        format!("{}({})", excerpt(&self.name), values.collect::<Vec<_>>().join(", "))
    }

    /// An object. A value with no name goes by its position.
    pub fn values_as_json(&self) -> Value {
        let entry = |(position, (name, value)): (usize, &(String, DynSolValue))| {
            (if name.is_empty() { position.to_string() } else { name.clone() }, value_as_json(value))
        };
        Value::Object(self.values.iter().enumerate().map(entry).collect())
    }
}

fn parts_of(value: &DynSolValue) -> Option<&[DynSolValue]> {
    value.as_array().or(value.as_fixed_seq())
}

fn value_in_words(value: &DynSolValue, name_of: &dyn Fn(Address) -> String) -> String {
    if let Some(parts) = parts_of(value) {
        return format!("[{}]", parts.iter().map(|part| value_in_words(part, name_of)).collect::<Vec<_>>().join(", "));
    }
    match (value, value_as_json(value)) {
        (DynSolValue::Address(address), _) => name_of(*address),
        (DynSolValue::String(text), _) => format!("\"{text}\""),
        (_, Value::String(text)) => text,
        (_, other) => other.to_string(),
    }
}

/// Numbers are decimal strings, since JSON's own lose digits.
fn value_as_json(value: &DynSolValue) -> Value {
    match value {
        DynSolValue::Bool(truth) => json!(truth),
        DynSolValue::Int(number, _) => json!(number.to_string()),
        DynSolValue::Uint(number, _) => json!(number.to_string()),
        DynSolValue::Address(address) => json!(address.to_string()),
        DynSolValue::String(text) => json!(text),
        other => match parts_of(other) {
            Some(parts) => parts.iter().map(value_as_json).collect(),
            None => json!(hex::encode_prefixed(other.abi_encode_packed())),
        },
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(error) = &self.error else { return out.write_str("no reason") };
        out.write_str(&error.in_words(&|address| address.to_string()))?;
        self.meaning.iter().try_for_each(|meaning| write!(out, ": {meaning}"))
    }
}

#[cfg(test)]
mod tests {
    use alloy::primitives::U256;
    use alloy::sol_types::{SolEvent, SolValue};

    use super::*;
    use crate::chain::single::bindings::{self, Rps};

    fn with_error(input_type: &str) -> (Abi, [u8; 4]) {
        let abi = json!([{"type": "error", "name": "TooEarly", "inputs": [{"name": "time", "type": input_type}]}]);
        let abi: Abi = serde_json::from_str(&abi.to_string()).unwrap();
        let selector = abi.0.errors().next().unwrap().selector().0;
        (abi, selector)
    }

    #[test]
    fn calls_and_events_have_their_values_names() {
        let call = MATCH.call(&bindings::reveal(Address::ZERO, 7, "a\x1b[2J").data).unwrap();
        assert_eq!(call.in_words(&|_| unreachable!()), r#"showMyMove(index: 7, nonce: "a\u{1b}[2J")"#);
        assert_eq!(call.values_as_json(), json!({"index": "7", "nonce": "a\x1b[2J"}));
        let log = Rps::MakeAmove { addr: Address::ZERO, index: U256::from(3) }.encode_log_data();
        assert_eq!(MATCH.event(&log).in_words(&|_| "Alice".into()), "MakeAmove(addr: Alice, index: 3)");
        assert_eq!(SERIES.event(&log).name, Rps::MakeAmove::SIGNATURE_HASH.to_string());
    }

    #[test]
    fn only_our_own_errors_get_our_meanings() {
        let early = Rps::TooEarly { deadline: U256::from(9) }.abi_encode().into();
        assert!(MATCH.reason(&early).to_string().ends_with("a claim must wait until after block 9"));
        assert_eq!(with_error("uint256").0.reason(&early).to_string(), "TooEarly(time: 9)");
    }

    #[test]
    fn solidity_s_own_errors_need_no_abi() {
        let reason = |data: Vec<u8>| SERIES.reason(&data.into()).to_string();
        assert_eq!(reason(Revert::from("no").abi_encode()), r#"Error("no")"#);
        assert_eq!(reason(Panic::from(0x11u64).abi_encode()), r#"Panic("arithmetic underflow or overflow")"#);
        assert_eq!([reason(vec![]), reason(vec![1, 2, 3, 4, 5])], ["no reason", "0x01020304(data: 0x05)"]);
    }

    #[test]
    fn types_that_could_fill_the_memory_stay_hex() {
        // Every offset leads to the same array of 200 offsets.
        let endless = [vec![U256::from(32), U256::from(200)], vec![U256::ZERO; 200]].concat().abi_encode_packed();
        for name in ["uint256[][][][][][]", "uint8[99999999999]", "uint8[999][999][999][999]"] {
            let (abi, selector) = with_error(name);
            let reason = abi.reason(&[&selector[..], &endless].concat().into());
            assert_eq!(reason.error.unwrap().name, hex::encode_prefixed(selector));
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::rules::seeded())]

        #[test]
        fn any_data_gives_printable_words(which in 0usize..99, data: Vec<u8>) {
            let function = SERIES.0.functions().cycle().nth(which).unwrap();
            let data = Bytes::from([&function.selector()[..], &data].concat());
            let call = SERIES.call(&data).map(|call| call.in_words(&|address| address.to_string()));
            assert!(!(call.unwrap_or_default() + &SERIES.reason(&data).to_string()).contains(char::is_control));
        }
    }
}
