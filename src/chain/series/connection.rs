//! How a series uses the peer layer: who listens where, who dials, and how each proves its series key.
//! No stake depends on the connection.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::sync::Arc;

use alloy::primitives::B256;
use alloy::signers::local::PrivateKeySigner;
use tokio::sync::OnceCell;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::SeriesEntry;
use super::message::{PROTOCOL, SeriesMessage};
use crate::net::{Carrier, Endpoint, EndpointOptions, Handshake, PeerAddress, RelayUrl, public_relays};
use crate::rules::invitation::ticket::parse_relay;
use crate::rules::series::state::{Contact, Path};
use crate::rules::series::turn::{Parties, Role};
use crate::rules::signing::Digest;
use crate::system::tasks::spawn_owned;
use crate::system::waits::Wait;
use crate::{Error, Result};

/// The connection that a player wants.
#[derive(Clone)]
pub struct ConnectionOptions {
    pub path: Path,
    /// The player's own relays. If there are none, `Path::Relay` uses the public ones.
    pub relays: Vec<RelayUrl>,
    /// Where a direct host listens.
    pub own_address: Ipv4Addr,
}

impl ConnectionOptions {
    pub fn relays_in_use(&self) -> Vec<RelayUrl> {
        relays_for(self.path, self.relays.clone())
    }
}

/// Starts the task that carries a series' messages. The seeded schedules put a cheat here in place of the network.
pub type Connect = Box<dyn Fn(&SeriesEntry, Parties, Carrier<SeriesMessage>) -> AbortOnDropHandle<()> + Send + Sync>;

/// For a host who is about to make an offer. Gives the contact to put in that offer too.
pub async fn listen(options: &ConnectionOptions, endpoint_key: B256) -> Result<(Endpoint, Contact)> {
    let address = (options.path == Path::Direct).then_some(SocketAddrV4::new(options.own_address, 0));
    let listening = Endpoint::listen(endpoint_options(endpoint_key, address, options.relays_in_use())).await;
    let endpoint = listening.map_err(|error| error.with_hint("play through the chain alone"))?;
    let bound =
        address.zip(endpoint.sockets().first()).map(|(address, bound)| SocketAddrV4::new(*address.ip(), bound.port()));
    let contact = Contact::new(endpoint.id(), bound);
    Ok((endpoint, contact))
}

/// Tries the connection before a stake: the relays, and then the host of `offer` if there is one to join. The error says
/// what failed.
pub async fn try_out(options: &ConnectionOptions, offer: Option<Contact>) -> Result<()> {
    let relays = options.relays_in_use();
    if options.path == Path::Chain || offer.is_none() && relays.is_empty() {
        return Ok(());
    }
    let endpoint = Endpoint::bind(guests_options(offer.unwrap_or_default(), relays)).await?;
    endpoint.require_online().await?;
    let Some(offer) = offer else { return Ok(()) };
    match timeout(Wait::HostOfOffer.duration(), endpoint.connect(&address_of(offer))).await {
        Ok(Some(_)) => Ok(()),
        Ok(None) | Err(_) => {
            Err(Error::failed("cannot reach the host of the offer: they may be away, or use another relay or network"))
        }
    }
}

/// Connects over iroh. `listening` is a new host's endpoint.
pub fn connector(entry: &SeriesEntry, listening: Option<Endpoint>) -> Connect {
    let endpoint = Arc::new(OnceCell::new_with(listening));
    // A host whose offer is open listens already, so that a guest can try the connection before staking.
    let has_open_offer = entry.role == Role::Host && entry.opponent.is_none() && entry.contact.path() != Path::Chain;
    let early = has_open_offer.then(|| {
        let endpoint = endpoint.clone();
        let entry = entry.clone();
        spawn_owned(async move { _ = endpoint.get_or_init(|| bind_until_it_works(&entry)).await })
    });
    Box::new(move |entry, parties, carrier| {
        // The closure owns that task, which so lasts as long as the series does.
        let _ = &early;
        spawn_owned(carry(endpoint.clone(), entry.clone(), parties, carrier))
    })
}

async fn carry(
    endpoint: Arc<OnceCell<Endpoint>>,
    entry: SeriesEntry,
    parties: Parties,
    carrier: Carrier<SeriesMessage>,
) {
    let endpoint = endpoint.get_or_init(|| bind_until_it_works(&entry)).await;
    let handshake = SeriesHandshake { parties, role: entry.role, key: entry.key };
    match entry.role {
        Role::Host => endpoint.answer(handshake, &carrier).await,
        Role::Guest => endpoint.dial(address_of(entry.contact), handshake, &carrier).await,
    }
}

fn address_of(host: Contact) -> PeerAddress {
    PeerAddress { endpoint: host.endpoint, addresses: host.address().map(SocketAddr::V4).into_iter().collect() }
}

/// A player's own relays, or else the public ones if the path needs any.
pub fn relays_for(path: Path, own: Vec<RelayUrl>) -> Vec<RelayUrl> {
    if own.is_empty() && path == Path::Relay { public_relays() } else { own }
}

fn endpoint_options(key: B256, address: Option<SocketAddrV4>, relays: Vec<RelayUrl>) -> EndpointOptions {
    EndpointOptions { protocol: PROTOCOL, key, sockets: address.map(SocketAddr::V4).into_iter().collect(), relays }
}

fn guests_options(host: Contact, relays: Vec<RelayUrl>) -> EndpointOptions {
    let address = host.address().map(|host| {
        let interface = if host.ip().is_loopback() { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED };
        SocketAddrV4::new(interface, 0)
    });
    // A restarted guest needs a new key, or the host would take its packets for those of the old connection.
    endpoint_options(B256::new(rand::random()), address, relays)
}

/// A restarted host must be where its offer said, and that port can be in use for a while.
async fn bind_until_it_works(entry: &SeriesEntry) -> Endpoint {
    let own_relays = entry.relays.iter().filter_map(|url| parse_relay(url).ok()).collect();
    let relays = relays_for(entry.contact.path(), own_relays);
    loop {
        let bound = match entry.role {
            Role::Host => {
                Endpoint::listen(endpoint_options(entry.endpoint_key, entry.contact.address(), relays.clone())).await
            }
            Role::Guest => Endpoint::bind(guests_options(entry.contact, relays.clone())).await,
        };
        match bound {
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
    type Message = SeriesMessage;

    fn hello(&self, own_endpoint: B256, remote_endpoint: B256) -> SeriesMessage {
        SeriesMessage::Hello(self.digest(own_endpoint, remote_endpoint).sign(&self.key))
    }

    fn accepts(&self, hello: &SeriesMessage, own_endpoint: B256, remote_endpoint: B256) -> bool {
        let SeriesMessage::Hello(signature) = hello else { return false };
        self.digest(own_endpoint, remote_endpoint).is_signed_by(self.parties.key_of(self.role.other()), *signature)
    }
}
