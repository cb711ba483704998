//! Answering on an endpoint, so that strangers who are slow or many hold up nobody.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;

use iroh::Watcher;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::{Connection, Endpoint, EndpointOptions};
use crate::Result;
use crate::system::tasks::spawn_owned;
use crate::system::waits::Wait;

/// When more strangers than this are in mid-handshake, the oldest is dropped. A whole class may arrive at once.
const MOST_HANDSHAKES_AT_ONCE: usize = 128;

impl Endpoint {
    /// For a player who answers. From now on others can see that it can be reached, even before `accept_all` is called.
    pub async fn listen(options: EndpointOptions) -> Result<Self> {
        let mut endpoint = Self::bind(options).await?;
        endpoint.iroh.set_alpns(vec![endpoint.options.protocol.name.to_vec()]);
        let (sender, incoming) = mpsc::channel(MOST_HANDSHAKES_AT_ONCE);
        endpoint.incoming = incoming.into();
        endpoint._listening = Some(spawn_owned(queue_connections(endpoint.iroh.clone(), sender)));
        Ok(endpoint)
    }

    pub fn sockets(&self) -> Vec<SocketAddr> {
        self.iroh.bound_sockets()
    }

    pub fn has_relay(&self) -> bool {
        self.iroh.home_relay_status().get().iter().any(|relay| relay.is_connected())
    }

    /// Calls `greet` with each connection that comes, for ever. Each has a task of its own and a few seconds, so that a
    /// slow stranger holds up nobody.
    pub async fn accept_all<F>(&self, greet: impl Fn(Connection) -> F + Send + Sync + 'static)
    where
        F: Future<Output = Option<()>> + Send,
    {
        let greet = Arc::new(greet);
        let protocol = self.options.protocol;
        let mut incoming = self.incoming.lock().await;
        let mut greetings = Greetings::default();
        while let Some(quic) = incoming.recv().await {
            let greet = greet.clone();
            greetings.start(async move { greet(Connection::accept(quic, protocol).await?).await });
        }
    }
}

/// The handshakes that are under way, the newest first.
#[derive(Default)]
struct Greetings(VecDeque<AbortOnDropHandle<()>>);

impl Greetings {
    fn start(&mut self, greeting: impl Future<Output = Option<()>> + Send + 'static) {
        self.0.retain(|greeting| !greeting.is_finished());
        self.0.truncate(MOST_HANDSHAKES_AT_ONCE - 1);
        self.0.push_front(spawn_owned(async move { _ = timeout(Wait::Peer.duration(), greeting).await }));
    }
}

async fn queue_connections(iroh: iroh::Endpoint, queue: mpsc::Sender<iroh::endpoint::Connection>) {
    let mut greetings = Greetings::default();
    while let Some(incoming) = iroh.accept().await {
        let queue = queue.clone();
        greetings.start(async move { queue.send(incoming.await.ok()?).await.ok() });
    }
}
