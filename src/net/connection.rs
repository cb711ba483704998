//! One connection to a peer: a single stream, with a line of JSON for each message.

use std::net::SocketAddr;

use alloy::primitives::B256;
use futures_util::StreamExt;
use iroh::TransportAddr;
use iroh::endpoint::{ConnectionError, RecvStream, SendStream};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_util::codec::{FramedRead, LinesCodec, LinesCodecError};

use super::Protocol;

/// Dropping it closes the connection at once.
pub struct Connection {
    quic: iroh::endpoint::Connection,
    pub writer: Writer,
    pub reader: Reader,
}

pub struct Writer(SendStream);

pub struct Reader(FramedRead<RecvStream, LinesCodec>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReadError {
    Broken,
    /// The line is too long, or is not a message.
    Malformed,
}

impl Connection {
    /// For the side that dialled.
    pub(super) async fn open(quic: iroh::endpoint::Connection, protocol: Protocol) -> Option<Self> {
        let stream = quic.open_bi().await.ok()?;
        Some(Self::over(quic, stream, protocol))
    }

    /// For the side that answered.
    pub(super) async fn accept(quic: iroh::endpoint::Connection, protocol: Protocol) -> Option<Self> {
        let stream = quic.accept_bi().await.ok()?;
        Some(Self::over(quic, stream, protocol))
    }

    fn over(
        quic: iroh::endpoint::Connection,
        (sending, receiving): (SendStream, RecvStream),
        protocol: Protocol,
    ) -> Self {
        let reader = Reader(FramedRead::new(receiving, LinesCodec::new_with_max_length(protocol.longest_message - 1)));
        Self { quic, writer: Writer(sending), reader }
    }

    pub fn remote_endpoint(&self) -> B256 {
        self.quic.remote_id().as_bytes().into()
    }

    /// `None` through a relay.
    pub fn remote_address(&self) -> Option<SocketAddr> {
        let paths = self.quic.paths();
        paths
            .iter()
            .find_map(|path| if let TransportAddr::Ip(address) = path.remote_addr() { Some(*address) } else { None })
    }

    pub(super) fn was_closed_by_peer(&self) -> bool {
        matches!(self.quic.close_reason(), Some(ConnectionError::ApplicationClosed(_)))
    }

    /// Waits for the peer to close the connection. Closing it from this side could lose what was last written.
    pub async fn closed(&self) {
        self.quic.closed().await;
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.quic.close(0u8.into(), b"");
    }
}

impl Writer {
    /// `None` if the connection has broken.
    pub async fn write(&mut self, message: &(impl Serialize + Sync)) -> Option<()> {
        let line = format!("{}\n", serde_json::to_value(message).ok()?);
        self.0.write_all(line.as_bytes()).await.ok()
    }
}

impl Reader {
    pub async fn read<M: DeserializeOwned>(&mut self) -> Result<M, ReadError> {
        match self.0.next().await {
            Some(Ok(line)) => serde_json::from_str(&line).map_err(|_| ReadError::Malformed),
            Some(Err(LinesCodecError::Io(error))) if error.kind() != std::io::ErrorKind::InvalidData => {
                Err(ReadError::Broken)
            }
            // The line is too long, or is not UTF-8.
            Some(Err(_)) => Err(ReadError::Malformed),
            None => Err(ReadError::Broken),
        }
    }
}
