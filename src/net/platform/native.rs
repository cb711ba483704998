//! An endpoint's surroundings in a process: its sockets, and this machine's resolver, certificates and proxy.

use std::sync::Arc;

use futures_util::future::{BoxFuture, join_all};
use hyper_util::client::proxy::matcher::Matcher;
use iroh::RelayUrl;
use iroh::dns::DnsResolver;
use iroh::endpoint::{BindOpts, Builder};
use iroh::tls::CaTlsConfig;
use reqwest::Url;

use super::resolver::SystemResolver;
use crate::Result;
use crate::net::EndpointOptions;
use crate::net::addresses::{client_for, is_nearby};
use crate::net::endpoint::cannot_listen;
use crate::system::http;

pub const IS_BROWSER: bool = false;

pub fn equip(builder: Builder, options: &EndpointOptions) -> Result<Builder> {
    let mut builder = builder.clear_ip_transports().dns_resolver(DnsResolver::custom(SystemResolver));
    // Loading the system's certificates takes a while, so it is done only if they are needed.
    if options.relays.iter().any(|url| url.scheme() == "https") {
        builder = builder.ca_tls_config(system_certificates());
    }
    if let Some(proxy) = options.relays.iter().find_map(proxy_for) {
        builder = builder.proxy_url(proxy);
    }
    for socket in &options.sockets {
        let how = BindOpts::default().set_is_required(socket.is_ipv4());
        builder = builder.bind_addr_with_opts(*socket, how).map_err(cannot_listen)?;
    }
    Ok(builder)
}

pub fn close_in_background(endpoint: iroh::Endpoint) {
    if let Ok(runtime) = tokio::runtime::Handle::try_current() {
        runtime.spawn(async move { endpoint.close().await });
    }
}

/// iroh would otherwise trust only the certificates that it was built with.
fn system_certificates() -> CaTlsConfig {
    CaTlsConfig::custom_server_cert_verifier(Arc::new(|provider| {
        Ok(Arc::new(rustls_platform_verifier::Verifier::new(provider).map_err(std::io::Error::other)?))
    }))
}

/// The proxy that a request to this relay would use. iroh's own reading of the environment ignores the URL's scheme and
/// `NO_PROXY`.
fn proxy_for(relay: &RelayUrl) -> Option<Url> {
    let proxy = Matcher::from_env().intercept(&relay.as_str().parse().ok()?).filter(|_| !is_nearby(relay))?;
    // The matcher leaves out the proxy's user and password, which the variable has.
    let variables = [format!("{}_proxy", relay.scheme()), "all_proxy".into()];
    let values = variables.iter().flat_map(|name| [name.to_uppercase(), name.clone()]).flat_map(std::env::var);
    let with_password = values.flat_map(|value| Url::parse(&value)).find(|url| url.host_str() == proxy.uri().host());
    with_password.or_else(|| Url::parse(&proxy.uri().to_string()).ok())
}

/// Why no relay answers a plain request. `None` if one does. iroh does not report why its own probes fail.
pub fn why_unreachable(relays: &[RelayUrl]) -> BoxFuture<'_, Option<String>> {
    // Boxed, so that the compiler need not look through an HTTP client's types in every caller.
    Box::pin(async move {
        let failures: Option<Vec<String>> = join_all(relays.iter().map(why_ping_fails)).await.into_iter().collect();
        failures?.into_iter().next()
    })
}

async fn why_ping_fails(relay: &RelayUrl) -> Option<String> {
    let request = client_for(relay).ok()?.get(relay.join("/ping").ok()?);
    let error = request.send().await.err()?;
    let failure = if error.is_dns() { "its name cannot be resolved: " } else { "" };
    Some(format!("{failure}{}", http::root_cause(error)))
}
