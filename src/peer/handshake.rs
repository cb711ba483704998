//! Proving who is at the far end of a new connection.

use alloy::primitives::B256;

use super::Message;
use super::connection::Connection;

/// Each side sends one hello, and reads nothing else until it has accepted the other's. A hello should cover both
/// endpoint ids, so that nobody can replay it on another connection.
pub trait Handshake: Send + Sync + 'static {
    type Message: Message;

    fn hello(&self, own_endpoint: B256, remote_endpoint: B256) -> Self::Message;

    /// Whether `hello` comes from the expected peer.
    fn accepts(&self, hello: &Self::Message, own_endpoint: B256, remote_endpoint: B256) -> bool;
}

/// Gives the connection back if the expected peer is at its far end.
pub async fn perform(handshake: &impl Handshake, own_endpoint: B256, mut connection: Connection) -> Option<Connection> {
    let remote_endpoint = B256::from(connection.remote_id().as_bytes());
    connection.writer.write(&handshake.hello(own_endpoint, remote_endpoint)).await?;
    let hello = connection.reader.read().await?;
    handshake.accepts(&hello, own_endpoint, remote_endpoint).then_some(connection)
}
