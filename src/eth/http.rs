//! JSON-RPC over HTTP. A URL may hold an API key, so nothing here lets more than its host out.

use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, StatusCode, Url};
use serde_json::{Value, json};

use super::{Fault, Reply, Transport};
use crate::util::text::excerpt;
use crate::{Error, Result};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_REPLY_BYTES: usize = 16 << 20;

/// An RPC URL. It has no `Display`: use [`Endpoint::host`].
#[derive(Clone, PartialEq, Eq)]
pub struct Endpoint(Url);

impl Endpoint {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let url = if text.starts_with("localhost:") || text.starts_with("127.0.0.1:") {
            Url::parse(&format!("http://{text}"))
        } else {
            Url::parse(text)
        };
        url.ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(Self).ok_or_else(|| {
            Error::usage("the RPC URL is not an http or https URL").with_hint("for example: http://127.0.0.1:8545")
        })
    }

    /// The scheme, host and port.
    pub fn host(&self) -> String {
        self.0.origin().ascii_serialization()
    }

    /// The whole URL, for the settings file alone.
    pub fn expose(&self) -> &str {
        self.0.as_str()
    }

    pub fn is_loopback(&self) -> bool {
        matches!(self.0.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
    }

    /// The URL, if it cannot hold a key and so may go into an invitation.
    pub fn shareable(&self) -> Option<String> {
        let by_address = self.is_loopback() || self.0.domain().is_none();
        (by_address && self.private_parts().next().is_none()).then(|| self.host())
    }

    fn private_parts(&self) -> impl Iterator<Item = &str> {
        let parts = [self.0.username(), self.0.password().unwrap_or(""), self.0.path(), self.0.query().unwrap_or("")];
        parts.into_iter().flat_map(|part| part.split(['/', '&', '='])).filter(|part| !part.is_empty())
    }

    /// Some endpoints quote the key in their errors.
    fn scrub(&self, message: &str) -> String {
        let keys = self.private_parts().filter(|part| part.len() > 3);
        excerpt(&keys.fold(message.to_owned(), |message, key| message.replace(key, "…")))
    }
}

pub struct Http {
    endpoint: Endpoint,
    client: Client,
}

impl Http {
    pub fn new(endpoint: Endpoint) -> Result<Self> {
        // It fails only if the program that embeds us chose a provider already, which serves as well.
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds minutes faster than aws-lc")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut client = Client::builder().timeout(REQUEST_TIMEOUT).redirect(reqwest::redirect::Policy::none());
        if endpoint.0.scheme() == "http" {
            // Loading the system's certificates would take longer than a whole local match.
            client = client.tls_certs_only([]);
        }
        if endpoint.is_loopback() {
            client = client.no_proxy();
        }
        let client = client.build().map_err(|why| Error::failed(format!("cannot set up HTTP: {}", root_cause(why))))?;
        Ok(Self { endpoint, client })
    }

    async fn post(&self, method: &str, params: Value) -> Result<Value, Fault> {
        let lost = |why| Fault::Unanswered(self.endpoint.scrub(&root_cause(why)));
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
        let post = self.client.post(self.endpoint.0.clone()).header(CONTENT_TYPE, "application/json");
        let mut response = post.body(request).send().await.map_err(lost)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(Fault::Denied("its reply is over 16 MiB".into()));
            }
        }

        let status = response.status();
        let mut reply: Value = serde_json::from_slice(&body).unwrap_or_default();
        if status.is_server_error() || matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT) {
            Err(Fault::Unanswered(format!("HTTP {status}")))
        } else if let Some(code) = reply["error"]["code"].as_i64() {
            let message = self.endpoint.scrub(reply["error"]["message"].as_str().unwrap_or("no reason given"));
            Err(Fault::from_error(code, message, &reply["error"]["data"]))
        } else if !status.is_success() {
            Err(Fault::Denied(format!("HTTP {status}")))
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
}

fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut cause: &dyn std::error::Error = &error;
    while let Some(deeper) = cause.source() {
        cause = deeper;
    }
    cause.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_hidden_wherever_the_url_holds_it() {
        for url in ["http://127.0.0.1:1/v3/KEY123", "http://127.0.0.1:1?key=KEY123", "http://me:KEY123@127.0.0.1:1"] {
            let endpoint = Endpoint::parse(url).unwrap();
            assert_eq!(endpoint.host(), "http://127.0.0.1:1");
            assert_eq!(endpoint.scrub("bad KEY123"), "bad …");
            assert_eq!(endpoint.shareable(), None);
        }
        assert_eq!(Endpoint::parse("localhost:1").unwrap().shareable().unwrap(), "http://localhost:1");
    }
}
