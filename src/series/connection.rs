//! How a series uses the peer layer: who listens where, who dials, and how each proves its series key.
//! No stake depends on the connection.

use std::net::{Ipv4Addr, SocketAddrV4};
use std::sync::Arc;

use alloy::primitives::B256;
use alloy::signers::local::PrivateKeySigner;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::Entry;
use super::message::{ALPN, Message};
use super::state::{Contact, Path};
use super::turn::{Parties, Role};
use crate::Result;
use crate::game::signing::Digest;
use crate::peer::{Carrier, Endpoint, EndpointOptions, Handshake, PeerAddress, RelayUrl, parse_relay, public_relays};
use crate::util::tasks::spawn_owned;
use crate::util::waits::Wait;

/// The connection that a player wants.
#[derive(Clone)]
pub struct ConnectionOptions {
    pub path: Path,
    /// The player's own relays. If there are none, `Path::Relay` uses the public ones.
    pub relays: Vec<RelayUrl>,
    /// Where a direct host listens.
    pub own_address: Ipv4Addr,
}

/// Starts the task that carries a series' messages. The seeded schedules put a cheat here in place of the network.
pub type Connect = Box<dyn Fn(&Entry, Parties, Carrier<Message>) -> AbortOnDropHandle<()> + Send + Sync>;

/// For a host who is about to make an offer. Gives the contact to put in that offer too.
pub async fn listen(options: &ConnectionOptions, endpoint_key: B256) -> Result<(Endpoint, Contact)> {
    let address = (options.path == Path::Direct).then_some(SocketAddrV4::new(options.own_address, 0));
    let relays = relays_for(options.path, options.relays.clone());
    let bound = Endpoint::bind(EndpointOptions { protocol: ALPN, key: endpoint_key, address, relays }).await;
    let endpoint = bound.map_err(|error| error.with_hint("play through the chain alone"))?;
    let PeerAddress { endpoint: id, address } = endpoint.address();
    Ok((endpoint, Contact::new(id, address)))
}

/// Connects over iroh. `listening` is a new host's endpoint; every other player binds one when play begins.
pub fn connector(listening: Option<Endpoint>) -> Connect {
    let listening = listening.map(Arc::new);
    Box::new(move |entry, parties, carrier| spawn_owned(carry(listening.clone(), entry.clone(), parties, carrier)))
}

async fn carry(listening: Option<Arc<Endpoint>>, entry: Entry, parties: Parties, carrier: Carrier<Message>) {
    let endpoint = match listening {
        Some(endpoint) => endpoint,
        None => Arc::new(bind_until_it_works(endpoint_options(&entry)).await),
    };
    let host = PeerAddress { endpoint: entry.contact.endpoint, address: entry.contact.address() };
    let handshake = SeriesHandshake { parties, role: entry.role, key: entry.key };
    match entry.role {
        Role::Host => endpoint.answer(handshake, &carrier).await,
        Role::Guest => endpoint.dial(host, handshake, &carrier).await,
    }
}

fn relays_for(path: Path, own: Vec<RelayUrl>) -> Vec<RelayUrl> {
    if own.is_empty() && path == Path::Relay { public_relays() } else { own }
}

fn endpoint_options(entry: &Entry) -> EndpointOptions {
    let own_relays = entry.relays.iter().filter_map(|url| parse_relay(url).ok()).collect();
    let relays = relays_for(entry.contact.path(), own_relays);
    let hosts_address = entry.contact.address();
    if entry.role == Role::Host {
        // A restarted host must be where its offer said.
        return EndpointOptions { protocol: ALPN, key: entry.endpoint_key, address: hosts_address, relays };
    }
    let address = hosts_address.map(|host| {
        let interface = if host.ip().is_loopback() { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED };
        SocketAddrV4::new(interface, 0)
    });
    // A restarted guest needs a new key, or the host would take its packets for those of the old connection.
    EndpointOptions { protocol: ALPN, key: B256::new(rand::random()), address, relays }
}

/// A restarted host's port can be in use for a while.
async fn bind_until_it_works(options: EndpointOptions) -> Endpoint {
    loop {
        match Endpoint::bind(options.clone()).await {
            Ok(endpoint) => return endpoint,
            Err(error) => tracing::debug!(%error, "no endpoint"),
        }
        sleep(Wait::BeforeRedial.duration() * 4).await;
    }
}

/// Each player signs both endpoint ids with the key that they staked with.
struct SeriesHandshake {
    parties: Parties,
    role: Role,
    key: PrivateKeySigner,
}

impl SeriesHandshake {
    fn digest(&self, own_endpoint: B256, remote_endpoint: B256) -> Digest {
        match self.role {
            Role::Host => self.parties.hello([own_endpoint, remote_endpoint]),
            Role::Guest => self.parties.hello([remote_endpoint, own_endpoint]),
        }
    }
}

impl Handshake for SeriesHandshake {
    type Message = Message;

    fn hello(&self, own_endpoint: B256, remote_endpoint: B256) -> Message {
        Message::Hello(self.digest(own_endpoint, remote_endpoint).sign(&self.key))
    }

    fn accepts(&self, hello: &Message, own_endpoint: B256, remote_endpoint: B256) -> bool {
        let Message::Hello(signature) = hello else { return false };
        self.digest(own_endpoint, remote_endpoint).is_signed_by(self.parties.key_of(self.role.other()), *signature)
    }
}
