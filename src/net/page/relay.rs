//! iroh's relay, on the page's own port. Its usual HTTP front would let each client hold 32 MiB, and wait for ever for a
//! handshake. So this file takes the WebSocket itself, with tighter bounds, and hands that to the relay.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use hyper::body::{Bytes, Incoming};
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper::{Request, Response, StatusCode, header};
use hyper_util::rt::TokioIo;
use iroh_relay::http::ProtocolVersion;
use iroh_relay::protos::handshake;
use iroh_relay::server::client::Config;
use iroh_relay::server::clients::Clients;
use iroh_relay::server::streams::RelayedStream;
use iroh_relay::server::{Access, Metrics, OnDisconnectGuard};
use iroh_relay::{ExportKeyingMaterial, KeyCache};
use n0_error::AnyError;
use n0_future::{Sink, Stream};
use tokio::time::{Instant, Sleep, sleep, timeout};
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};
use tokio_websockets::{Limits, Message, ServerBuilder, WebSocketStream};

use crate::system::waits::Wait;

/// QUIC sends ten packets at once at most. With the next limit, a client that does not read holds 1 MiB.
const LONGEST_FRAME: usize = 16 << 10;
const FRAMES_QUEUED: usize = 64;
/// Each client is read at 2 MB a second at most, of which a second's worth may come at once.
const TIME_FOR_A_BYTE: Duration = Duration::from_nanos(500);
const BURST: Duration = Duration::from_secs(1);
/// RFC 6455 has a server hash the client's key with this.
const WEBSOCKET_GUID: &[u8] = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

#[derive(Default)]
pub struct Relay {
    clients: Clients,
    metrics: Arc<Metrics>,
}

/// A request for a WebSocket that has been granted.
pub struct Upgrade {
    connection: OnUpgrade,
    version: ProtocolVersion,
}

impl Upgrade {
    /// `None` if the request is not that of a relay's client.
    pub fn grant(request: Request<Incoming>) -> Option<(hyper::http::response::Builder, Self)> {
        let offered = request.headers().get(header::SEC_WEBSOCKET_PROTOCOL)?.to_str().ok()?;
        let version = offered.split(',').map(str::trim).filter_map(ProtocolVersion::match_from_str).max()?;
        let key = request.headers().get(header::SEC_WEBSOCKET_KEY)?;
        let hash = sha1_smol::Sha1::from([key.as_bytes(), WEBSOCKET_GUID].concat()).digest().bytes();
        let response = Response::builder()
            .status(StatusCode::SWITCHING_PROTOCOLS)
            .header(header::CONNECTION, "upgrade")
            .header(header::UPGRADE, "websocket")
            .header(header::SEC_WEBSOCKET_ACCEPT, data_encoding::BASE64.encode(&hash))
            .header(header::SEC_WEBSOCKET_PROTOCOL, version.to_header_value());
        Some((response, Self { connection: hyper::upgrade::on(request), version }))
    }
}

impl Relay {
    /// Returns when the connection is over, and dropping the future ends the connection.
    pub async fn serve(&self, upgrade: Upgrade) {
        let over = CancellationToken::new();
        let _ends_with_this_future = over.clone().drop_guard();
        if let Ok(Some(())) = timeout(Wait::Peer.duration(), self.admit(upgrade, over.clone())).await {
            over.cancelled().await;
        }
    }

    async fn admit(&self, Upgrade { connection, version }: Upgrade, over: CancellationToken) -> Option<()> {
        let limits = Limits::default().max_payload_len(Some(LONGEST_FRAME));
        let socket = ServerBuilder::new().limits(limits).serve(TokioIo::new(connection.await.ok()?));
        let mut frames = Frames {
            socket,
            paid_until: Box::pin(sleep(Duration::ZERO)),
            cancelled: Box::pin(over.clone().cancelled_owned()),
            _ends_on_drop: over.drop_guard(),
        };
        let client = handshake::serverside(&mut frames, None).await.ok()?;
        let endpoint = client.authorize_if(Access::Allow, &mut frames).await.ok()?;
        let stream = RelayedStream::new(frames, KeyCache::new(0));
        let mut config = Config::new(OnDisconnectGuard::empty(endpoint), stream, version);
        config.channel_capacity = FRAMES_QUEUED;
        self.clients.register(config, self.metrics.clone());
        Some(())
    }
}

/// One client's WebSocket, in the shape that the relay takes.
struct Frames {
    socket: WebSocketStream<TokioIo<Upgraded>>,
    /// Nothing more is read before this time.
    paid_until: Pin<Box<Sleep>>,
    cancelled: Pin<Box<WaitForCancellationFutureOwned>>,
    _ends_on_drop: tokio_util::sync::DropGuard,
}

impl Stream for Frames {
    type Item = Result<Bytes, AnyError>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        while self.cancelled.as_mut().poll(context).is_pending() {
            if self.paid_until.deadline() > Instant::now() {
                ready!(self.paid_until.as_mut().poll(context));
            }
            let Some(Ok(message)) = ready!(Pin::new(&mut self.socket).poll_next(context)) else { break };
            // Even an empty frame takes work.
            let cost = TIME_FOR_A_BYTE * message.as_payload().len().max(100) as u32;
            let paid_until = self.paid_until.deadline().max(Instant::now() - BURST) + cost;
            self.paid_until.as_mut().reset(paid_until);
            if message.is_binary() {
                return Poll::Ready(Some(Ok(message.into_payload().into())));
            }
        }
        Poll::Ready(None)
    }
}

impl Sink<Bytes> for Frames {
    type Error = AnyError;

    fn poll_ready(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<(), AnyError>> {
        Pin::new(&mut self.socket).poll_ready(context).map_err(AnyError::from_std)
    }

    fn start_send(mut self: Pin<&mut Self>, frame: Bytes) -> Result<(), AnyError> {
        Pin::new(&mut self.socket).start_send(Message::binary(frame)).map_err(AnyError::from_std)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<(), AnyError>> {
        Pin::new(&mut self.socket).poll_flush(context).map_err(AnyError::from_std)
    }

    fn poll_close(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<(), AnyError>> {
        Pin::new(&mut self.socket).poll_close(context).map_err(AnyError::from_std)
    }
}

/// There is no TLS, so a client proves its key by signing a challenge.
impl ExportKeyingMaterial for Frames {
    fn export_keying_material<T: AsMut<[u8]>>(&self, _: T, _: &[u8], _: Option<&[u8]>) -> Option<T> {
        None
    }
}
