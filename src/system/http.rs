//! An HTTP client that uses this machine's proxy and certificates.

use std::net::IpAddr;

use reqwest::{Client, Url};

use crate::{Error, Result};

pub fn client_for(url: &Url) -> Result<Client> {
    client(url, is_loopback(url))
}

pub fn client(url: &Url, bypasses_proxy: bool) -> Result<Client> {
    // Installing fails only if the program that embeds rps has chosen a provider already, which serves as well.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds minutes faster than aws-lc")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut client = Client::builder()
        .user_agent(concat!("rps/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none());
    if url.scheme() == "http" {
        // Loading the system's certificates would take longer than a whole local match.
        client = client.tls_certs_only([]);
    }
    if bypasses_proxy {
        client = client.no_proxy();
    }
    client.build().map_err(|why| Error::failed(format!("cannot set up HTTP: {}", root_cause(why))))
}

/// `None` if the URL has a name, and not an address.
pub fn address_in(url: &Url) -> Option<IpAddr> {
    url.host_str()?.trim_matches(['[', ']']).parse().ok()
}

pub fn is_loopback(url: &Url) -> bool {
    url.host_str() == Some("localhost") || address_in(url).is_some_and(|address| address.is_loopback())
}

/// The innermost error, which names the cause and never holds the URL.
pub fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut cause: &dyn std::error::Error = &error;
    while let Some(deeper) = cause.source() {
        cause = deeper;
    }
    cause.to_string()
}
