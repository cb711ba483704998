//! This machine's place on the network: binding it, and dialling from it.

use std::net::SocketAddr;

use alloy::primitives::B256;
use iroh::endpoint::{QuicTransportConfig, presets};
use iroh::{EndpointAddr, EndpointId, NetReportConfig, RelayMode, RelayUrl, SecretKey, Watcher};
use n0_future::task::AbortOnDropHandle;
use n0_future::time::{sleep, timeout};
use tokio::sync::{Mutex, mpsc};

use super::connection::Connection;
use super::relays::name_relays;
use super::{platform, relays};
use crate::rules::text::excerpt;
use crate::system::tasks::spawn_owned;
use crate::system::waits::Wait;
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy)]
pub struct Protocol {
    /// The ALPN: the protocol's name and version.
    pub name: &'static [u8],
    /// The newline included.
    pub longest_message: usize,
}

#[derive(Clone)]
pub struct EndpointOptions {
    pub protocol: Protocol,
    /// The endpoint's id is this key's public half.
    pub key: B256,
    /// With no socket of its own, the endpoint gives no address away. An IPv6 socket is left out if it cannot be bound.
    pub sockets: Vec<SocketAddr>,
    pub relays: Vec<RelayUrl>,
}

/// Whom to dial. The peer is looked for at these addresses, and at each of the dialling endpoint's relays.
#[derive(Clone)]
pub struct PeerAddress {
    pub endpoint: B256,
    pub addresses: Vec<SocketAddr>,
}

/// Dropping it closes its connections, so that peers learn of that at once.
pub struct Endpoint {
    pub(super) iroh: iroh::Endpoint,
    pub(super) options: EndpointOptions,
    /// Connections that QUIC has set up, and from which nothing has been read.
    pub(super) incoming: Mutex<mpsc::Receiver<iroh::endpoint::Connection>>,
    pub(super) _listening: Option<AbortOnDropHandle<()>>,
    _keeping_a_relay: AbortOnDropHandle<()>,
}

pub(super) fn cannot_listen(why: impl std::fmt::Display) -> Error {
    Error::failed(format!("cannot listen for the opponent: {why}"))
}

impl Endpoint {
    /// For a player who dials.
    pub async fn bind(options: EndpointOptions) -> Result<Self> {
        let iroh = bind(&options).await?;
        let _keeping_a_relay = spawn_owned(relays::keep_a_relay(iroh.clone(), options.relays.clone()));
        Ok(Self { iroh, options, incoming: mpsc::channel(1).1.into(), _listening: None, _keeping_a_relay })
    }

    pub fn id(&self) -> B256 {
        self.iroh.id().as_bytes().into()
    }

    /// Waits until a relay has taken this endpoint, if it has any relays. The error says why none has.
    pub async fn require_online(&self) -> Result<()> {
        let relays = &self.options.relays;
        if relays.is_empty() {
            return Ok(());
        }
        let diagnose = async {
            sleep(Wait::BeforeRelayCheck.duration()).await;
            platform::why_unreachable(relays).await
        };
        let why = tokio::select! {
            () = self.iroh.online() => return Ok(()),
            Some(why) = diagnose => why,
            () = sleep(Wait::Relay.duration()) => {
                let statuses = self.iroh.home_relay_status().get();
                let error = statuses.iter().find_map(|status| status.last_error());
                error.map_or("there was no answer".into(), |error| format!("{error:#}"))
            }
        };
        Err(Error::new(ErrorKind::Unreachable, format!("cannot reach {}: {}", name_relays(relays), excerpt(&why))))
    }

    /// One try. `None` if the peer does not answer in time.
    pub async fn connect(&self, peer: &PeerAddress) -> Option<Connection> {
        let mut target = EndpointAddr::new(EndpointId::from_bytes(&peer.endpoint.0).ok()?);
        target = self.options.relays.iter().cloned().fold(target, EndpointAddr::with_relay_url);
        target = peer.addresses.iter().copied().fold(target, EndpointAddr::with_ip_addr);
        let protocol = self.options.protocol;
        let quic = timeout(Wait::Peer.duration(), self.iroh.connect(target, protocol.name)).await.ok()?;
        Connection::open(quic.inspect_err(|error| tracing::debug!(%error, "no connection")).ok()?, protocol).await
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        platform::close_in_background(self.iroh.clone());
    }
}

async fn bind(options: &EndpointOptions) -> Result<iroh::Endpoint> {
    let transport = QuicTransportConfig::builder()
        .max_idle_timeout(Wait::Peer.duration().try_into().ok())
        .keep_alive_interval(Wait::Peer.duration() / 5)
        .max_concurrent_bidi_streams(1u8.into())
        .max_concurrent_uni_streams(0u8.into())
        .stream_receive_window(u16::MAX.into())
        .datagram_receive_buffer_size(None);
    let mut probes = NetReportConfig::default();
    probes.captive_portal_check = false;
    let relays = options.relays.iter().map(relays::config_of);
    let relay_mode = if options.relays.is_empty() { RelayMode::Disabled } else { RelayMode::Custom(relays.collect()) };
    let builder = iroh::Endpoint::builder(presets::Minimal)
        .secret_key(SecretKey::from_bytes(&options.key.0))
        .transport_config(transport.build())
        .net_report_config(probes)
        .relay_mode(relay_mode);
    // Unboxed, this future is nested so deeply that the compiler gives up proving its callers `Send`.
    let binding: n0_future::boxed::BoxFuture<_> = Box::pin(platform::equip(builder, options)?.bind());
    binding.await.map_err(cannot_listen)
}
