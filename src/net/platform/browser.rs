//! An endpoint's surroundings in a browser, which has no sockets, and finds and checks relays by itself.

use iroh::RelayUrl;
use iroh::endpoint::Builder;

use crate::Result;
use crate::net::EndpointOptions;

pub const IS_BROWSER: bool = true;

pub fn equip(builder: Builder, _: &EndpointOptions) -> Result<Builder> {
    Ok(builder)
}

pub fn close_in_background(endpoint: iroh::Endpoint) {
    n0_future::task::spawn(async move { endpoint.close().await });
}

/// A browser does not tell a page why a request has failed.
pub async fn why_unreachable(_: &[RelayUrl]) -> Option<String> {
    None
}
