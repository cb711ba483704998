//! One JSON-RPC request, and the ways in which it fails.

use std::pin::Pin;

use alloy::primitives::Bytes;
use serde_json::Value;

pub type Reply<'a> = Pin<Box<dyn Future<Output = Result<Value, Fault>> + Send + 'a>>;

pub trait Transport: Send + Sync {
    fn request(&self, method: &'static str, params: Value) -> Reply<'_>;

    /// What to call the other end in a message.
    fn name(&self) -> String;
}

/// The texts are safe to show.
#[derive(Debug, Clone)]
pub enum Fault {
    /// No answer, or one that says to try later. The node may have acted on the request.
    Unanswered(String),
    /// The endpoint does not serve this client or this method.
    Denied(String),
    /// The call reverted, with this data.
    Reverted(Bytes),
    /// Any other error from the node.
    Rejected(String),
}

impl Fault {
    /// Sorts a JSON-RPC error object. Nodes agree on little but the words.
    pub fn from_error(code: i64, message: String, data: &Value) -> Self {
        const PASSING: [&str; 11] = [
            "rate limit",
            "limit exceeded",
            "limit reached",
            "too many",
            "capacity",
            "timeout",
            "timed out",
            "try again",
            "unavailable",
            "internal",
            "upstream",
        ];
        let words = message.to_lowercase();
        if code == 3 || ["revert", "evm error", "invalid opcode"].iter().any(|sign| words.contains(sign)) {
            let hex = data.as_str().or(data["data"].as_str());
            Self::Reverted(hex.and_then(|hex| hex.parse().ok()).unwrap_or_default())
        } else if code == -32601 {
            Self::Denied(message)
        } else if matches!(code, 429 | -32005 | -32603) || PASSING.iter().any(|sign| words.contains(sign)) {
            Self::Unanswered(message)
        } else {
            Self::Rejected(message)
        }
    }
}
