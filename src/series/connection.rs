//! Carrying a series' messages over iroh, directly or through relays. No stake depends on it.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::sync::Arc;
use std::time::Duration;

use alloy::primitives::B256;
use alloy::signers::local::PrivateKeySigner;
use iroh::Watcher;
use iroh::dns::DnsResolver;
use iroh::endpoint::{Connection, Incoming, QuicTransportConfig, RecvStream, SendStream, presets};
use iroh::{
    Endpoint, EndpointAddr, EndpointId, NetReportConfig, RelayConfig, RelayMap, RelayMode, RelayUrl, SecretKey,
};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::Entry;
use super::line::{Connect, Message, Socket};
use super::state::{Contact, Path};
use super::turn::{Parties, Role};
use crate::util::tasks::spawn_owned;
use crate::util::text::trim_pasted;
use crate::util::waits::Wait;
use crate::{Error, Result};

/// The protocol and its version.
const ALPN: &[u8] = b"rps/series/1";
const MAX_MESSAGE_BYTES: u64 = 1024;
const MOST_GREETINGS_AT_ONCE: usize = 32;

/// The connection that a player wants.
#[derive(Clone)]
pub struct ConnectionOptions {
    pub path: Path,
    /// The player's own. With none, `Path::Relay` uses iroh's public ones.
    pub relays: Vec<RelayUrl>,
    /// Where a direct host listens.
    pub own_address: Ipv4Addr,
}

pub fn parse_relay(text: &str) -> Result<RelayUrl> {
    let url = reqwest::Url::parse(trim_pasted(text)).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.map(RelayUrl::from).ok_or_else(|| {
        Error::usage("the relay's URL is not an http or https URL").with_hint("for example: https://relay.example.com")
    })
}

/// An endpoint that says goodbye when it is dropped.
pub struct Port(Endpoint);

impl Drop for Port {
    fn drop(&mut self) {
        let endpoint = self.0.clone();
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move { endpoint.close().await });
        }
    }
}

impl Port {
    /// For a host who is about to make an offer.
    pub async fn listen(connection: &ConnectionOptions, endpoint_key: B256) -> Result<(Self, Contact)> {
        let address = (connection.path == Path::Direct).then(|| SocketAddrV4::new(connection.own_address, 0));
        let port = Self::bind(endpoint_key, address, relay_map(connection.path, &connection.relays)).await?;
        let bound = port.0.bound_sockets().into_iter().find_map(|socket| match socket {
            SocketAddr::V4(socket) => Some(socket),
            SocketAddr::V6(_) => None,
        });
        let contact = Contact::new(port.0.id().as_bytes().into(), bound);
        Ok((port, contact))
    }

    /// With no address it opens no socket of its own, and so gives no address away.
    async fn bind(key: B256, address: Option<SocketAddrV4>, relays: RelayMap) -> Result<Self> {
        fn cannot(why: impl std::fmt::Display) -> Error {
            Error::failed(format!("cannot listen for the opponent: {why}")).with_hint("play through the chain alone")
        }
        let transport = QuicTransportConfig::builder()
            .max_idle_timeout(Wait::Peer.duration().try_into().ok())
            .keep_alive_interval(Duration::from_secs(1))
            .max_concurrent_bidi_streams(1u8.into())
            .max_concurrent_uni_streams(0u8.into())
            .stream_receive_window(u16::MAX.into())
            .datagram_receive_buffer_size(None);
        let mut probes = NetReportConfig::default();
        probes.captive_portal_check = false;
        let mut builder = Endpoint::builder(presets::Minimal)
            .clear_ip_transports()
            .secret_key(SecretKey::from_bytes(&key.0))
            .alpns(vec![ALPN.to_vec()])
            .transport_config(transport.build())
            .net_report_config(probes)
            .dns_resolver(DnsResolver::builder().with_system_defaults().disable_fallback().build())
            .relay_mode(if relays.is_empty() { RelayMode::Disabled } else { RelayMode::Custom(relays) });
        if let Some(address) = address {
            builder = builder.bind_addr(address).map_err(cannot)?;
        }
        builder.bind().await.map(Self).map_err(cannot)
    }

    /// iroh would go on trying a host's dead relay for half a minute before it moved to another.
    async fn leave_failed_relays(&self) {
        let mut status = self.0.home_relay_status();
        while let Ok(relays) = status.updated().await {
            if let Some(failed) = relays.iter().find(|relay| !relay.is_connected() && relay.last_error().is_some())
                && let Some(config) = self.0.remove_relay(failed.url()).await
            {
                sleep(Wait::FailedRelay.duration()).await;
                self.0.insert_relay(failed.url().clone(), config).await;
            }
        }
    }
}

fn relay_map(path: Path, own: &[RelayUrl]) -> RelayMap {
    let public = || RelayMode::Default.relay_map().urls();
    let urls: Vec<RelayUrl> = if own.is_empty() && path == Path::Relay { public() } else { own.to_vec() };
    // With no address discovery, whose findings a peer could be told.
    urls.into_iter().map(|url| RelayConfig::new(url, None)).collect()
}

/// `port` is a new host's. Otherwise one is opened, and a host's is where its offer said.
pub fn connector(port: Option<Port>) -> Connect {
    let port = port.map(Arc::new);
    Box::new(move |entry, parties, socket| spawn_owned(carry(port.clone(), entry.clone(), parties, socket)))
}

async fn carry(mut port: Option<Arc<Port>>, entry: Entry, parties: Parties, socket: Socket) {
    let own: Vec<RelayUrl> = entry.relays.iter().filter_map(|url| parse_relay(url).ok()).collect();
    let relays = relay_map(entry.contact.path(), &own);
    let address = entry.contact.address().map(|host| match entry.role {
        Role::Host => host,
        Role::Guest if host.ip().is_loopback() => SocketAddrV4::new(Ipv4Addr::LOCALHOST, 0),
        Role::Guest => SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0),
    });
    // A peer would mistake a restarted guest's packets for those of the connection that it still has.
    let key = if entry.role == Role::Host { entry.endpoint_key } else { B256::new(rand::random()) };
    let port = loop {
        if let Some(port) = port {
            break port;
        }
        let bound = Port::bind(key, address, relays.clone()).await;
        if let Err(error) = &bound {
            tracing::debug!(%error, "no endpoint");
            sleep(Wait::BeforeRedial.duration() * 4).await;
        }
        port = bound.ok().map(Arc::new);
    };
    let greeter = Greeter { parties, role: entry.role, key: entry.key, own_endpoint: port.0.id() };
    match entry.role {
        Role::Guest => dial(&port.0, entry.contact, &relays, &greeter, &socket).await,
        Role::Host if relays.len() > 1 => {
            _ = tokio::join!(answer(&port.0, greeter, &socket), port.leave_failed_relays())
        }
        Role::Host => answer(&port.0, greeter, &socket).await,
    }
}

async fn dial(endpoint: &Endpoint, contact: Contact, relays: &RelayMap, greeter: &Greeter, socket: &Socket) {
    let Ok(id) = EndpointId::from_bytes(&contact.endpoint.0) else { return };
    let at_relays = relays.urls::<Vec<_>>().into_iter().fold(EndpointAddr::new(id), EndpointAddr::with_relay_url);
    let host = contact.address().map(SocketAddr::V4).into_iter().fold(at_relays, EndpointAddr::with_ip_addr);
    loop {
        let greeted = async { greeter.greet(endpoint.connect(host.clone(), ALPN).await.ok()?).await };
        if let Ok(Some(peer)) = timeout(Wait::Peer.duration(), greeted).await {
            peer.converse(socket).await;
        }
        sleep(Wait::BeforeRedial.duration()).await;
    }
}

/// The latest connection that proves to be the opponent's takes the place of the last.
async fn answer(endpoint: &Endpoint, greeter: Greeter, socket: &Socket) {
    let (sender, mut peers) = mpsc::channel(1);
    let greeter = Arc::new(greeter);
    let greet = |incoming: Incoming| {
        let greeter = greeter.clone();
        let sender = sender.clone();
        spawn_owned(async move {
            if let Ok(Some(peer)) =
                timeout(Wait::Peer.duration(), async { greeter.greet(incoming.await.ok()?).await }).await
            {
                let _ = sender.send(peer).await;
            }
        })
    };
    let accepting = async {
        let mut greetings = VecDeque::new();
        while let Some(incoming) = endpoint.accept().await {
            greetings.truncate(MOST_GREETINGS_AT_ONCE - 1);
            greetings.push_front(greet(incoming));
        }
    };
    let conversing = async {
        let mut next: Option<Peer> = peers.recv().await;
        while let Some(peer) = next {
            next = tokio::select! {
                () = peer.converse(socket) => peers.recv().await,
                newer = peers.recv() => newer,
            };
        }
    };
    tokio::join!(accepting, conversing);
}

struct Greeter {
    parties: Parties,
    role: Role,
    key: PrivateKeySigner,
    own_endpoint: EndpointId,
}

impl Greeter {
    /// `None` for anyone but the opponent.
    async fn greet(&self, connection: Connection) -> Option<Peer> {
        let (mut writer, reader) = match self.role {
            Role::Host => connection.accept_bi().await.ok()?,
            Role::Guest => connection.open_bi().await.ok()?,
        };
        let endpoints = [self.own_endpoint, connection.remote_id()].map(|id| B256::from(id.as_bytes()));
        let hello = self.parties.hello(self.role.own_first(endpoints));
        let mut reader = BufReader::new(reader);
        write(&mut writer, &Message::Hello(hello.sign(&self.key))).await?;
        let Message::Hello(signature) = read(&mut reader).await? else { return None };
        let is_opponent = hello.is_signed_by(self.parties.key_of(self.role.other()), signature);
        is_opponent.then_some(Peer { connection, writer, reader })
    }
}

struct Peer {
    connection: Connection,
    writer: SendStream,
    reader: BufReader<RecvStream>,
}

impl Peer {
    /// Until the connection breaks, or brings what is not a message.
    async fn converse(mut self, socket: &Socket) {
        socket.set_up(true);
        let listening = async {
            while let Some(message) = read(&mut self.reader).await {
                socket.deliver(message).await;
            }
        };
        let speaking = async {
            let mut outgoing = socket.outgoing.clone();
            let mut sent = Vec::new();
            loop {
                let due = outgoing.borrow_and_update().clone();
                for message in due.iter().filter(|message| !sent.contains(*message)) {
                    write(&mut self.writer, message).await?;
                }
                sent = due;
                outgoing.changed().await.ok()?;
            }
        };
        tokio::select! {
            () = listening => {}
            None::<()> = speaking => {}
        }
        self.connection.close(0u8.into(), b"");
        socket.set_up(false);
    }
}

async fn write(writer: &mut SendStream, message: &Message) -> Option<()> {
    writer.write_all(format!("{}\n", serde_json::json!(message)).as_bytes()).await.ok()
}

async fn read(reader: &mut BufReader<RecvStream>) -> Option<Message> {
    let mut line = Vec::new();
    reader.take(MAX_MESSAGE_BYTES).read_until(b'\n', &mut line).await.ok()?;
    serde_json::from_slice(line.strip_suffix(b"\n")?).ok()
}
