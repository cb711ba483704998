//! This machine's place on the network: binding it, dialling from it, and answering on it.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;

use alloy::primitives::B256;
use futures_util::FutureExt;
use iroh::dns::DnsResolver;
use iroh::endpoint::{BindOpts, QuicTransportConfig, presets};
use iroh::{EndpointAddr, EndpointId, NetReportConfig, RelayMode, RelayUrl, SecretKey, Watcher};
use tokio::sync::{Mutex, mpsc};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::connection::Connection;
use super::relays;
use super::relays::name_relays;
use super::resolver::SystemResolver;
use crate::rules::text::excerpt;
use crate::system::tasks::spawn_owned;
use crate::system::waits::Wait;
use crate::{Error, ErrorKind, Result};

/// When more strangers than this are in mid-handshake, the oldest is dropped. A whole class may arrive at once.
const MOST_HANDSHAKES_AT_ONCE: usize = 128;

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
    iroh: iroh::Endpoint,
    options: EndpointOptions,
    /// Connections that QUIC has set up, and from which nothing has been read.
    incoming: Mutex<mpsc::Receiver<iroh::endpoint::Connection>>,
    _listening: Option<AbortOnDropHandle<()>>,
    _keeping_a_relay: AbortOnDropHandle<()>,
}

fn cannot_listen(why: impl std::fmt::Display) -> Error {
    Error::failed(format!("cannot listen for the opponent: {why}"))
}

impl Endpoint {
    /// For a player who dials.
    pub async fn bind(options: EndpointOptions) -> Result<Self> {
        let iroh = bind(&options).await?;
        let _keeping_a_relay = spawn_owned(relays::keep_a_relay(iroh.clone(), options.relays.clone()));
        Ok(Self { iroh, options, incoming: mpsc::channel(1).1.into(), _listening: None, _keeping_a_relay })
    }

    /// For a player who answers. From now on others can see that it can be reached, even before `accept_all` is called.
    pub async fn listen(options: EndpointOptions) -> Result<Self> {
        let mut endpoint = Self::bind(options).await?;
        endpoint.iroh.set_alpns(vec![endpoint.options.protocol.name.to_vec()]);
        let (sender, incoming) = mpsc::channel(MOST_HANDSHAKES_AT_ONCE);
        endpoint.incoming = incoming.into();
        endpoint._listening = Some(spawn_owned(queue_connections(endpoint.iroh.clone(), sender)));
        Ok(endpoint)
    }

    pub fn id(&self) -> B256 {
        self.iroh.id().as_bytes().into()
    }

    pub fn sockets(&self) -> Vec<SocketAddr> {
        self.iroh.bound_sockets()
    }

    pub fn has_relay(&self) -> bool {
        self.iroh.home_relay_status().get().iter().any(|relay| relay.is_connected())
    }

    /// Waits until a relay has taken this endpoint, if it has any relays. The error says why none has.
    pub async fn require_online(&self) -> Result<()> {
        let relays = &self.options.relays;
        if relays.is_empty() {
            return Ok(());
        }
        let diagnose = async {
            sleep(Wait::BeforeRelayCheck.duration()).await;
            relays::why_unreachable(relays).await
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

impl Drop for Endpoint {
    fn drop(&mut self) {
        let endpoint = self.iroh.clone();
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move { endpoint.close().await });
        }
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
    let mut builder = iroh::Endpoint::builder(presets::Minimal)
        .clear_ip_transports()
        .secret_key(SecretKey::from_bytes(&options.key.0))
        .transport_config(transport.build())
        .net_report_config(probes)
        .dns_resolver(DnsResolver::custom(SystemResolver))
        .relay_mode(relay_mode);
    // Loading the system's certificates takes a while, so it is done only if they are needed.
    if options.relays.iter().any(|url| url.scheme() == "https") {
        builder = builder.ca_tls_config(relays::system_certificates());
    }
    if let Some(proxy) = options.relays.iter().find_map(relays::proxy_for) {
        builder = builder.proxy_url(proxy);
    }
    for socket in &options.sockets {
        let how = BindOpts::default().set_is_required(socket.is_ipv4());
        builder = builder.bind_addr_with_opts(*socket, how).map_err(cannot_listen)?;
    }
    // Unboxed, this future is nested so deeply that the compiler gives up proving its callers `Send`.
    builder.bind().boxed().await.map_err(cannot_listen)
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
