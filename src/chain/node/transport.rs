//! One JSON-RPC request, and the ways in which it fails.

use std::pin::Pin;
use std::time::Duration;

use alloy::primitives::Bytes;
use alloy::rpc::json_rpc::ErrorPayload;
use serde_json::Value;

pub type Reply<'a> = Pin<Box<dyn Future<Output = Result<Value, Fault>> + Send + 'a>>;

pub trait Transport: Send + Sync {
    fn request(&self, method: &'static str, params: Value) -> Reply<'_>;

    /// What to call the other end in a message.
    fn name(&self) -> String;

    /// The other end's host and port, if it is on a network.
    fn authority(&self) -> Option<(String, u16)> {
        None
    }
}

/// Why a request failed. Each text is safe to show. No fault proves that the node did not act on the request.
#[derive(Debug, Clone)]
pub enum Fault {
    /// No answer, or one that says to try later.
    Unanswered(String),
    /// The endpoint wants fewer requests, and may have said how long to wait.
    Limited(String, Option<Duration>),
    /// The endpoint does not serve this client or this method.
    Denied(String),
    /// The call reverted, with this data.
    Reverted(Bytes),
    /// Any other error from the node.
    Rejected(String),
}

impl Fault {
    /// Sorts a JSON-RPC error object. Nodes agree on little but the words, so a wrong guess must cost only time.
    pub fn from_error(code: i64, message: String, data: &Value) -> Self {
        const PASSING: [&str; 7] =
            ["capacity", "timeout", "timed out", "try again", "unavailable", "internal", "upstream"];
        let words = message.to_lowercase();
        let says = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
        // alloy counts a backend that lags among the rate limits.
        let limited = words != "header not found"
            && ErrorPayload::<()> { code, message: words.clone().into(), data: None }.is_retry_err();
        if code == 3 || says(&["revert", "evm error", "invalid opcode"]) {
            let hex = data.as_str().or(data["data"].as_str());
            Self::Reverted(hex.and_then(|hex| hex.parse().ok()).unwrap_or_default())
        } else if code == -32601 {
            Self::Denied(message)
        } else if says(&["pruned"]) {
            Self::Rejected(message)
        } else if limited {
            Self::Limited(message, None)
        } else if code == -32603 || says(&PASSING) {
            Self::Unanswered(message)
        } else {
            Self::Rejected(message)
        }
    }

    pub fn reason(&self) -> &str {
        match self {
            Self::Unanswered(why) | Self::Limited(why, _) | Self::Denied(why) | Self::Rejected(why) => why,
            Self::Reverted(_) => "it reverts",
        }
    }
}
