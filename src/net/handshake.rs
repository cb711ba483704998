//! Keeping a channel connected to one known peer, who proves who they are on each new connection.

use std::sync::Arc;

use alloy::primitives::B256;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::{Carrier, Connection, Endpoint, PeerAddress, WireMessage};
use crate::system::waits::Wait;

/// Each side sends one hello, and reads nothing else until it has accepted the other's. A hello should cover both
/// endpoint ids, so that nobody can replay it on another connection.
pub trait Handshake: Send + Sync + 'static {
    type Message: WireMessage;

    fn hello(&self, own_endpoint: B256, remote_endpoint: B256) -> Self::Message;

    /// Whether `hello` comes from the expected peer.
    fn accepts(&self, hello: &Self::Message, own_endpoint: B256, remote_endpoint: B256) -> bool;
}

impl Endpoint {
    /// Connects to `peer` and carries messages, and connects again whenever the connection breaks.
    pub async fn dial<H: Handshake>(&self, peer: PeerAddress, handshake: H, carrier: &Carrier<H::Message>) {
        loop {
            let connecting = async { perform(&handshake, self.id(), self.connect(&peer).await?).await };
            if let Ok(Some(connection)) = timeout(Wait::Peer.duration(), connecting).await {
                carrier.carry(connection).await;
            }
            sleep(Wait::BeforeRedial.duration()).await;
        }
    }

    /// Waits for the peer and carries messages. The newest connection that passes the handshake replaces the last,
    /// since the peer may have restarted.
    pub async fn answer<H: Handshake>(&self, handshake: H, carrier: &Carrier<H::Message>) {
        let (proven, mut connections) = mpsc::channel::<Connection>(1);
        let handshake = Arc::new(handshake);
        let own_endpoint = self.id();
        let greet = move |connection| {
            let handshake = handshake.clone();
            let proven = proven.clone();
            async move { proven.send(perform(&*handshake, own_endpoint, connection).await?).await.ok() }
        };
        let carrying = async {
            let mut next = connections.recv().await;
            while let Some(connection) = next {
                next = tokio::select! {
                    () = carrier.carry(connection) => connections.recv().await,
                    newer = connections.recv() => newer,
                };
            }
        };
        tokio::join!(self.accept_all(greet), carrying);
    }
}

/// Gives the connection back if the expected peer is at its far end.
async fn perform(handshake: &impl Handshake, own_endpoint: B256, mut connection: Connection) -> Option<Connection> {
    let remote_endpoint = connection.remote_endpoint();
    connection.writer.write(&handshake.hello(own_endpoint, remote_endpoint)).await?;
    let hello = connection.reader.read().await.ok()?;
    handshake.accepts(&hello, own_endpoint, remote_endpoint).then_some(connection)
}
