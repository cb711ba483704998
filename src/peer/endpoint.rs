//! This machine's place on the network: binding it, dialling from it, and answering on it.

use std::collections::VecDeque;
use std::net::{SocketAddr, SocketAddrV4};
use std::sync::Arc;

use alloy::primitives::B256;
use iroh::dns::DnsResolver;
use iroh::endpoint::{QuicTransportConfig, presets};
use iroh::{EndpointAddr, EndpointId, NetReportConfig, RelayConfig, RelayMode, RelayUrl, SecretKey, Watcher};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::connection::Connection;
use super::{Carrier, Handshake, handshake};
use crate::util::tasks::spawn_owned;
use crate::util::text::trim_pasted;
use crate::util::waits::Wait;
use crate::{Error, Result};

/// When more strangers than this are in mid-handshake, the oldest is dropped.
const MOST_HANDSHAKES_AT_ONCE: usize = 32;

#[derive(Clone)]
pub struct EndpointOptions {
    /// The ALPN: the protocol's name and version.
    pub protocol: &'static [u8],
    /// The endpoint's id is this key's public half.
    pub key: B256,
    /// With no address the endpoint opens no socket of its own, and so gives no address away.
    pub address: Option<SocketAddrV4>,
    pub relays: Vec<RelayUrl>,
}

/// Whom to dial. The peer is looked for at this address, and at each of the dialling endpoint's relays.
#[derive(Clone, Copy)]
pub struct PeerAddress {
    pub endpoint: B256,
    pub address: Option<SocketAddrV4>,
}

/// Dropping it closes its connections, so that peers learn of that at once.
pub struct Endpoint {
    iroh: iroh::Endpoint,
    options: EndpointOptions,
}

pub fn parse_relay(text: &str) -> Result<RelayUrl> {
    let url = reqwest::Url::parse(trim_pasted(text)).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.map(RelayUrl::from).ok_or_else(|| {
        Error::usage("the relay's URL is not an http or https URL").with_hint("for example: https://relay.example.com")
    })
}

/// The relays that iroh's makers run.
pub fn public_relays() -> Vec<RelayUrl> {
    RelayMode::Default.relay_map().urls()
}

fn cannot_listen(why: impl std::fmt::Display) -> Error {
    Error::failed(format!("cannot listen for the opponent: {why}"))
}

impl Endpoint {
    pub async fn bind(options: EndpointOptions) -> Result<Self> {
        let transport = QuicTransportConfig::builder()
            .max_idle_timeout(Wait::Peer.duration().try_into().ok())
            .keep_alive_interval(Wait::Peer.duration() / 5)
            .max_concurrent_bidi_streams(1u8.into())
            .max_concurrent_uni_streams(0u8.into())
            .stream_receive_window(u16::MAX.into())
            .datagram_receive_buffer_size(None);
        let mut probes = NetReportConfig::default();
        probes.captive_portal_check = false;
        // `None` turns address discovery off, because a peer could be told what it finds.
        let relays = options.relays.iter().map(|url| RelayConfig::new(url.clone(), None));
        let relay_mode =
            if options.relays.is_empty() { RelayMode::Disabled } else { RelayMode::Custom(relays.collect()) };
        let mut builder = iroh::Endpoint::builder(presets::Minimal)
            .clear_ip_transports()
            .secret_key(SecretKey::from_bytes(&options.key.0))
            .alpns(vec![options.protocol.to_vec()])
            .transport_config(transport.build())
            .net_report_config(probes)
            .dns_resolver(DnsResolver::builder().with_system_defaults().disable_fallback().build())
            .relay_mode(relay_mode);
        if let Some(address) = options.address {
            builder = builder.bind_addr(address).map_err(cannot_listen)?;
        }
        Ok(Self { iroh: builder.bind().await.map_err(cannot_listen)?, options })
    }

    fn id(&self) -> B256 {
        self.iroh.id().as_bytes().into()
    }

    /// Where a peer can dial this endpoint.
    pub fn address(&self) -> PeerAddress {
        let address = self.iroh.bound_sockets().into_iter().find_map(|socket| match socket {
            SocketAddr::V4(socket) => Some(socket),
            SocketAddr::V6(_) => None,
        });
        PeerAddress { endpoint: self.id(), address }
    }

    /// Connects to `peer` and carries messages, and connects again whenever the connection breaks.
    pub async fn dial<H: Handshake>(&self, peer: PeerAddress, handshake: H, carrier: &Carrier<H::Message>) {
        let Ok(id) = EndpointId::from_bytes(&peer.endpoint.0) else { return };
        let mut target = self.options.relays.iter().cloned().fold(EndpointAddr::new(id), EndpointAddr::with_relay_url);
        if let Some(address) = peer.address {
            target = target.with_ip_addr(address.into());
        }
        loop {
            let connecting = async {
                let quic = self.iroh.connect(target.clone(), self.options.protocol).await.ok()?;
                handshake::perform(&handshake, self.id(), Connection::open(quic).await?).await
            };
            if let Ok(Some(connection)) = timeout(Wait::Peer.duration(), connecting).await {
                connection.carry(carrier).await;
            }
            sleep(Wait::BeforeRedial.duration()).await;
        }
    }

    /// Waits for the peer and carries messages. The newest connection that passes the handshake replaces the last,
    /// since the peer may have restarted.
    pub async fn answer<H: Handshake>(&self, handshake: H, carrier: &Carrier<H::Message>) {
        let (proven, mut connections) = mpsc::channel::<Connection>(1);
        let carrying = async {
            let mut next = connections.recv().await;
            while let Some(connection) = next {
                next = tokio::select! {
                    () = connection.carry(carrier) => connections.recv().await,
                    newer = connections.recv() => newer,
                };
            }
        };
        tokio::join!(self.accept_all(Arc::new(handshake), proven), carrying, self.leave_failed_relays());
    }

    /// Each handshake has a task of its own, so that a slow stranger holds up nobody.
    async fn accept_all(&self, handshake: Arc<impl Handshake>, proven: mpsc::Sender<Connection>) {
        let own_id = self.id();
        let mut handshakes = VecDeque::new();
        while let Some(incoming) = self.iroh.accept().await {
            let handshake = handshake.clone();
            let proven = proven.clone();
            let accepting = async move {
                let connection = Connection::accept(incoming.await.ok()?).await?;
                handshake::perform(&*handshake, own_id, connection).await
            };
            handshakes.truncate(MOST_HANDSHAKES_AT_ONCE - 1);
            handshakes.push_front(spawn_owned(async move {
                if let Ok(Some(connection)) = timeout(Wait::Peer.duration(), accepting).await {
                    let _ = proven.send(connection).await;
                }
            }));
        }
    }

    /// Left to itself, iroh would go on trying a dead relay for half a minute before it moved to another.
    async fn leave_failed_relays(&self) {
        if self.options.relays.len() < 2 {
            return;
        }
        let mut status = self.iroh.home_relay_status();
        while let Ok(relays) = status.updated().await {
            if let Some(failed) = relays.iter().find(|relay| !relay.is_connected() && relay.last_error().is_some())
                && let Some(config) = self.iroh.remove_relay(failed.url()).await
            {
                sleep(Wait::FailedRelay.duration()).await;
                self.iroh.insert_relay(failed.url().clone(), config).await;
            }
        }
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        let endpoint = self.iroh.clone();
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move { endpoint.close().await });
        }
    }
}
