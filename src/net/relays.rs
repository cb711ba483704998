//! Relays: naming them, and reaching them as this machine reaches any other server.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::future::{BoxFuture, join_all};
use hyper_util::client::proxy::matcher::Matcher;
use iroh::tls::CaTlsConfig;
use iroh::{RelayConfig, RelayMode, RelayUrl, Watcher};
use reqwest::Url;
use tokio::time::{Instant, timeout};

use crate::system::http;
use crate::system::waits::Wait;

/// The relays that iroh's makers run.
pub fn public_relays() -> Vec<RelayUrl> {
    RelayMode::Default.relay_map().urls()
}

/// For a message. A relay's URL can hold a key, so only its origin is shown.
pub fn name_relays(relays: &[RelayUrl]) -> String {
    if relays == public_relays() {
        return "iroh's public relays".into();
    }
    let origins: Vec<String> = relays.iter().map(|url| url.origin().ascii_serialization()).collect();
    format!("the relay at {}", origins.join(" or "))
}

/// iroh would otherwise trust only the certificates that it was built with.
pub(super) fn system_certificates() -> CaTlsConfig {
    CaTlsConfig::custom_server_cert_verifier(Arc::new(|provider| {
        Ok(Arc::new(rustls_platform_verifier::Verifier::new(provider).map_err(std::io::Error::other)?))
    }))
}

/// The proxy that a request to this relay would use. iroh's own reading of the environment ignores the URL's scheme and
/// `NO_PROXY`.
pub(super) fn proxy_for(relay: &RelayUrl) -> Option<Url> {
    let proxy = Matcher::from_env().intercept(&relay.as_str().parse().ok()?).filter(|_| !http::is_loopback(relay))?;
    // The matcher leaves out the proxy's user and password, which the variable has.
    let variables = [format!("{}_proxy", relay.scheme()), "all_proxy".into()];
    let values = variables.iter().flat_map(|name| [name.to_uppercase(), name.clone()]).flat_map(std::env::var);
    let with_password = values.flat_map(|value| Url::parse(&value)).find(|url| url.host_str() == proxy.uri().host());
    with_password.or_else(|| Url::parse(&proxy.uri().to_string()).ok())
}

/// Why no relay answers a plain request. `None` if one does. iroh does not report why its own probes fail.
pub(super) fn why_unreachable(relays: &[RelayUrl]) -> BoxFuture<'_, Option<String>> {
    // Boxed, so that the compiler need not look through an HTTP client's types in every caller.
    Box::pin(async move {
        let failures: Option<Vec<String>> = join_all(relays.iter().map(why_ping_fails)).await.into_iter().collect();
        failures?.into_iter().next()
    })
}

async fn why_ping_fails(relay: &RelayUrl) -> Option<String> {
    let request = http::client_for(relay).ok()?.get(relay.join("/ping").ok()?);
    let error = request.send().await.err()?;
    let failure = if error.is_dns() { "its name cannot be resolved: " } else { "" };
    Some(format!("{failure}{}", http::root_cause(error)))
}

/// Left to itself, iroh would go on trying a dead relay for half a minute before it moved to another. It would wait as long
/// after a round of probes in which no relay had answered. Any change to its list of relays makes it probe again at once.
pub(super) async fn keep_a_relay(iroh: iroh::Endpoint, relays: Vec<RelayUrl>) {
    let Some(first) = relays.first() else { return };
    let put_back = async |url: &RelayUrl| _ = iroh.insert_relay(url.clone(), Arc::new(config_of(url))).await;
    let mut status = iroh.home_relay_status();
    let mut failed: VecDeque<(RelayUrl, Instant)> = VecDeque::new();
    loop {
        let has_changed = timeout(Wait::RelayProbe.duration(), status.updated()).await;
        let home = match has_changed {
            Ok(Err(_)) => return,
            Ok(Ok(home)) => home,
            Err(_) => status.get(),
        };
        let dead = home.iter().find(|relay| !relay.is_connected() && relay.last_error().is_some());
        if let Some(dead) = dead.filter(|_| failed.len() + 1 < relays.len())
            && iroh.remove_relay(dead.url()).await.is_some()
        {
            failed.push_back((dead.url().clone(), Instant::now()));
        }
        while let Some((url, _)) = failed.pop_front_if(|(_, since)| since.elapsed() >= Wait::FailedRelay.duration()) {
            put_back(&url).await;
        }
        if home.is_empty() && failed.is_empty() {
            put_back(first).await;
        }
    }
}

/// Address discovery is off, because a peer could be told what it finds.
pub(super) fn config_of(relay: &RelayUrl) -> RelayConfig {
    RelayConfig::new(relay.clone(), None)
}
