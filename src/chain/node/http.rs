//! One JSON-RPC request over HTTP. Every way in which it can fail becomes a `Fault`, and `rpc` decides whether to
//! retry.

use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, StatusCode};
use serde_json::{Value, json};

use super::{Fault, Reply, RpcUrl, Transport};
use crate::Result;
use crate::system::http::{client_for, root_cause};
use crate::system::lock;
use crate::system::waits::Wait;

const MAX_REPLY_BYTES: usize = 16 << 20;

pub struct Http {
    endpoint: RpcUrl,
    client: Client,
    /// The user's own time-out, which never changes.
    chosen_timeout: Option<Duration>,
    timeout: Mutex<Duration>,
}

impl Http {
    pub fn new(endpoint: RpcUrl, chosen_timeout: Option<Duration>) -> Result<Self> {
        let client = client_for(&endpoint.0)?;
        Ok(Self { endpoint, client, chosen_timeout, timeout: Mutex::new(Wait::FirstReply.duration()) })
    }

    async fn post(&self, method: &str, params: Value) -> Result<Value, Fault> {
        let timeout = self.chosen_timeout.unwrap_or(*lock(&self.timeout));
        let started = std::time::Instant::now();
        let lost = |why: reqwest::Error| {
            if !why.is_timeout() {
                return Fault::Unanswered(self.endpoint.scrub(&root_cause(why)));
            }
            *lock(&self.timeout) = timeout.saturating_mul(2).min(Wait::LongestReply.duration());
            Fault::Unanswered(format!("it timed out after {timeout:.0?}"))
        };
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
        let post = self.client.post(self.endpoint.0.clone()).header(CONTENT_TYPE, "application/json");
        let mut response = post.timeout(timeout).body(request).send().await.map_err(lost)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(Fault::Denied("its reply is over 16 MiB".into()));
            }
        }
        // The time-out shrinks again slowly, so that an outage does not make every later lost request cost a minute.
        *lock(&self.timeout) = (timeout - timeout / 16)
            .max(started.elapsed() * 2)
            .clamp(Wait::FirstReply.duration(), Wait::LongestReply.duration());

        let retry_after = response.headers().get(RETRY_AFTER).and_then(|value| pause_in(value.to_str().ok()?.trim()));
        self.interpret(response.status(), retry_after, &body)
    }

    fn interpret(&self, status: StatusCode, retry_after: Option<Duration>, body: &[u8]) -> Result<Value, Fault> {
        let mut reply: Value = serde_json::from_slice(body).unwrap_or_default();
        let error = &reply["error"];
        let stated = error["message"].as_str().or(error.as_str()).or(reply["message"].as_str());
        let with_reason = || {
            let text = stated.or(str::from_utf8(body).ok().filter(|text| !text.contains('<'))).unwrap_or_default();
            format!("HTTP {status}: {}", self.endpoint.scrub(text)).trim_end_matches([':', ' ']).to_owned()
        };
        let busy = status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT;
        if status == StatusCode::TOO_MANY_REQUESTS || busy && retry_after.is_some() {
            Err(Fault::Limited(with_reason(), retry_after))
        } else if busy {
            Err(Fault::Unanswered(with_reason()))
        } else if let Some(code) = error["code"].as_i64().filter(|_| !matches!(status.as_u16(), 401..=403)) {
            let message = self.endpoint.scrub(stated.unwrap_or("no reason given"));
            Err(match Fault::from_error(code, message, &error["data"]) {
                Fault::Limited(why, _) => Fault::Limited(why, retry_after),
                fault => fault,
            })
        } else if !status.is_success() {
            Err(Fault::Denied(with_reason()))
        } else {
            reply.get_mut("result").map(Value::take).ok_or(Fault::Unanswered("its reply is not JSON-RPC".into()))
        }
    }
}

impl Transport for Http {
    fn request(&self, method: &'static str, params: Value) -> Reply<'_> {
        Box::pin(self.post(method, params))
    }

    fn name(&self) -> String {
        format!("the node at {}", self.endpoint.host())
    }

    fn authority(&self) -> Option<(String, u16)> {
        Some((self.endpoint.0.host_str()?.to_owned(), self.endpoint.0.port_or_known_default()?))
    }
}

/// Reads a `Retry-After` header, which holds seconds or a date.
fn pause_in(header: &str) -> Option<Duration> {
    let until_date = || httpdate::parse_http_date(header).ok()?.duration_since(SystemTime::now()).ok();
    header.parse().ok().map(Duration::from_secs).or_else(until_date)
}
