//! Relays: naming them, and staying with one that works.

use std::collections::VecDeque;
use std::sync::Arc;

use iroh::{RelayConfig, RelayMode, RelayUrl, Watcher};
use n0_future::time::{Instant, timeout};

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
