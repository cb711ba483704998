//! An RPC URL. It may hold an API key, so nothing here lets more than its host out.

use reqwest::Url;

use crate::rules::text::{excerpt, looks_secret, trim_pasted};
use crate::{Error, Result};

/// An endpoint has no `Display`, so that its key cannot be printed by accident. Use [`RpcUrl::host`].
#[derive(Clone, PartialEq, Eq)]
pub struct RpcUrl(pub(super) Url);

impl RpcUrl {
    pub fn parse(text: &str) -> Result<Self> {
        let text = trim_pasted(text);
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
        crate::system::http::is_loopback(&self.0)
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

    /// An endpoint's own words, made safe to show. Some quote the key, and some the request with its salt.
    pub(super) fn scrub(&self, message: &str) -> String {
        let keys = self.private_parts().filter(|part| part.len() > 3);
        let message = keys.fold(message.to_owned(), |message, key| message.replace(key, "…"));
        let words = message.split_whitespace().map(|word| if looks_secret(word) { "…" } else { word });
        excerpt(&words.collect::<Vec<_>>().join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_hidden_wherever_the_url_holds_it() {
        for url in ["http://127.0.0.1:1/v3/KEY123", "http://127.0.0.1:1?key=KEY123", "http://me:KEY123@127.0.0.1:1"] {
            let endpoint = RpcUrl::parse(url).unwrap();
            assert_eq!(endpoint.host(), "http://127.0.0.1:1");
            assert_eq!(endpoint.scrub(&format!("bad KEY123\nin 0x{}", "ab".repeat(40))), "bad … in …");
            assert_eq!(endpoint.shareable(), None);
        }
        assert_eq!(RpcUrl::parse("localhost:1").unwrap().shareable().unwrap(), "http://localhost:1");
    }
}
