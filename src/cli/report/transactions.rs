//! A transaction in words, as the demo, the node's log and `see HASH` all give it.

use alloy::primitives::{Address, U256};
use serde::Serialize;
use serde_json::Value;

use crate::chain::explain::Explained;
use crate::cli::ui::json::AsString;
use crate::rules::amount::ether;
use crate::rules::text::{count, grouped};

pub type NameOf<'a> = &'a dyn Fn(Address) -> String;

#[derive(Serialize)]
pub struct TransactionDocument {
    from: AsString<Address>,
    to: Option<AsString<Address>>,
    value: AsString<U256>,
    function: Option<String>,
    arguments: Option<Value>,
    gas: u64,
    events: Vec<EventDocument>,
    error: Option<String>,
}

#[derive(Serialize)]
struct EventDocument {
    name: String,
    arguments: Value,
}

pub fn as_json(transaction: &Explained) -> TransactionDocument {
    let events = transaction.events.iter();
    TransactionDocument {
        from: AsString(transaction.from),
        to: transaction.to.map(AsString),
        value: AsString(transaction.value),
        function: transaction.call.as_ref().map(|call| call.name.clone()),
        arguments: transaction.call.as_ref().map(|call| call.values_as_json()),
        gas: transaction.gas,
        events: events
            .map(|event| EventDocument { name: event.name.clone(), arguments: event.values_as_json() })
            .collect(),
        error: transaction.failure.as_ref().map(ToString::to_string),
    }
}

/// Who did what, and the gas.
pub fn headline(transaction: &Explained, name_of: NameOf) -> String {
    let Explained { from, to, value, call, data_bytes, gas, .. } = transaction;
    let paying = if value.is_zero() { String::new() } else { format!(" with {}", ether(*value)) };
    let action = match (call, to) {
        (Some(call), _) => format!("calls {}{paying}", call.in_words(name_of)),
        (None, None) => format!("deploys a contract{paying}"),
        (None, Some(to)) if *data_bytes == 0 => format!("sends {} to {}", ether(*value), name_of(*to)),
        (None, Some(to)) => format!("sends {} of data to {}{paying}", count(*data_bytes as u64, "byte"), name_of(*to)),
    };
    format!("{} {action}: {} gas", name_of(*from), grouped(*gas))
}

/// Each event, or else the revert.
pub fn effects(transaction: &Explained, name_of: NameOf) -> Vec<String> {
    let events = transaction.events.iter().map(|event| format!("emits {}", event.in_words(name_of)));
    events.chain(transaction.failure.iter().map(|reason| format!("reverts with {reason}"))).collect()
}
