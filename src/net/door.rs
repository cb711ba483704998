//! The host's side of a ticket. A guest proves that they have the ticket, and each side proves its identity key. Whether the
//! guest then gets a seat is for the host's machine to say.

use std::collections::{BTreeMap, VecDeque};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use alloy::primitives::{B256, keccak256};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::{Connection, Endpoint, Exchange, Link, Route, own_addresses};
use crate::Result;
use crate::rules::invitation::greeting::{Greeting, KeyProof, REVISION, Rejection};
use crate::rules::invitation::ticket::MOST_ADDRESSES;
use crate::rules::invitation::{Identity, Person, Ticket};
use crate::rules::machine::{ToPeer, Visitor};
use crate::system::lock;
use crate::system::randomness::entropy;
use crate::system::tasks::spawn_owned;
use crate::system::waits::Wait;

/// So many replaced endpoints are remembered.
const MOST_REPLACED: usize = 256;

/// A host who can be reached at a ticket.
pub struct Door {
    pub ticket: Ticket,
    /// With this and the ticket, a later process can open the same door.
    pub key: B256,
    endpoint: Arc<Endpoint>,
}

struct Doorkeeper {
    host: Identity,
    ticket: Ticket,
    exchange: Exchange,
    callers: Mutex<Callers>,
}

/// Each of a guest's processes has an endpoint of its own.
#[derive(Default)]
struct Callers {
    /// Where each conversation takes its guest's connections.
    live: BTreeMap<B256, (Person, mpsc::Sender<Connection>)>,
    /// Without this list, two windows with one seat's secret would take it from each other for ever.
    replaced: VecDeque<B256>,
}

impl Door {
    /// Returns once guests can connect.
    pub async fn open(route: &Route) -> Result<Self> {
        let key = B256::new(entropy()?);
        let endpoint = listen(route, key, &[]).await?;
        let addresses = if route.is_direct { addresses_of(&endpoint) } else { Vec::new() };
        let ticket =
            Ticket { endpoint: endpoint.id(), secret: entropy()?.into(), addresses, relays: route.relays.clone() };
        Ok(Self { ticket, key, endpoint })
    }

    pub async fn reopen(ticket: Ticket, key: B256) -> Result<Self> {
        let endpoint = listen(&Route::of(&ticket), key, &ticket.addresses).await?;
        Ok(Self { ticket, key, endpoint })
    }

    /// Passes guests to the exchange, until the handle is dropped.
    pub fn admit(&self, host: &Identity, exchange: Exchange) -> AbortOnDropHandle<()> {
        let keeper =
            Doorkeeper { host: host.clone(), ticket: self.ticket.clone(), exchange, callers: Mutex::default() };
        let keeper = Arc::new(keeper);
        let endpoint = self.endpoint.clone();
        spawn_owned(async move { endpoint.accept_all(move |connection| keeper.clone().greet(connection)).await })
    }

    /// Gives a test of whether every way in that the ticket names is down.
    pub fn outage_test(&self) -> impl Fn() -> bool + Send + use<> {
        let endpoint = self.endpoint.clone();
        let addresses: Vec<IpAddr> = self.ticket.addresses.iter().map(SocketAddr::ip).collect();
        move || {
            let own = own_addresses();
            !endpoint.has_relay() && !addresses.iter().any(|address| address.is_loopback() || own.contains(address))
        }
    }
}

async fn listen(route: &Route, key: B256, earlier: &[SocketAddr]) -> Result<Arc<Endpoint>> {
    let endpoint = Endpoint::listen(route.endpoint_options(key, earlier)).await?;
    endpoint.require_online().await?;
    Ok(Arc::new(endpoint))
}

/// This machine's addresses with the endpoint's ports, or loopback if it has no others.
fn addresses_of(endpoint: &Endpoint) -> Vec<SocketAddr> {
    let sockets = endpoint.sockets();
    let with_port = |ip: IpAddr| {
        let socket = sockets.iter().find(|socket| socket.is_ipv4() == ip.is_ipv4())?;
        Some(SocketAddr::new(ip, socket.port()))
    };
    let (ipv4, ipv6): (Vec<_>, Vec<_>) =
        own_addresses().into_iter().filter_map(with_port).partition(SocketAddr::is_ipv4);
    // Many IPv4 addresses must not crowd out IPv6, which may be the only way in.
    let room_for_ipv4 = MOST_ADDRESSES - ipv6.len().min(2);
    let addresses: Vec<_> = ipv4.into_iter().take(room_for_ipv4).chain(ipv6.into_iter().take(2)).collect();
    if addresses.is_empty() { with_port(Ipv4Addr::LOCALHOST.into()).into_iter().collect() } else { addresses }
}

impl Doorkeeper {
    async fn greet(self: Arc<Self>, mut connection: Connection) -> Option<()> {
        let endpoint = connection.remote_endpoint();
        let Ok(Greeting::Hello { secret, resumes, player, revision, seat, browser }) = connection.reader.read().await
        else {
            return refuse(connection, Rejection::Malformed).await;
        };
        // Comparing hashes keeps the time that this takes from saying how much of a guess was right.
        if keccak256(secret) != keccak256(self.ticket.secret) {
            return refuse(connection, Rejection::Secret).await;
        }
        let Some(person) = player.checked([endpoint, self.ticket.endpoint]) else {
            return refuse(connection, Rejection::Malformed).await;
        };
        let is_current = revision >= REVISION;
        let (live, is_replaced) = {
            let callers = lock(&self.callers);
            (callers.live.get(&endpoint).cloned(), callers.replaced.contains(&endpoint))
        };
        match live {
            Some((known, connections)) if known == person => self.welcome(connection, &connections).await,
            Some(_) => refuse(connection, Rejection::Malformed).await,
            None if is_replaced || resumes && !is_current => refuse(connection, Rejection::Replaced).await,
            None if resumes => refuse(connection, Rejection::Forgotten).await,
            None => {
                let address = connection.remote_address();
                let visitor = Visitor { person, seat, is_current, is_browser: browser, address };
                // A greeting has only a few seconds. This task ends with the conversation, or with the switchboard.
                tokio::spawn(self.converse(connection, visitor));
                Some(())
            }
        }
    }

    async fn welcome(&self, mut connection: Connection, connections: &mpsc::Sender<Connection>) -> Option<()> {
        let player = KeyProof::of(&self.host, [self.ticket.endpoint, connection.remote_endpoint()]);
        // A connection that has broken already is passed on too, so that the link finds that out.
        connection.writer.write(&Greeting::Welcome { player, revision: REVISION }).await;
        connections.send(connection).await.ok()
    }

    async fn converse(self: Arc<Self>, connection: Connection, visitor: Visitor) -> Option<()> {
        let endpoint = connection.remote_endpoint();
        let person = visitor.person.clone();
        let mut conversation = self.exchange.connect(visitor).await;
        if let ToPeer::Refuse(reason) = conversation.replies.recv().await? {
            drop(conversation);
            return timeout(Wait::Peer.duration(), refuse(connection, reason)).await.ok()?;
        }
        let (sender, connections) = mpsc::channel(1);
        self.welcome(connection, &sender).await;
        lock(&self.callers).live.insert(endpoint, (person, sender));
        let is_replaced = conversation.carry(Link::over(connections)).await;

        let mut callers = lock(&self.callers);
        callers.live.remove(&endpoint);
        if is_replaced {
            callers.replaced.truncate(MOST_REPLACED - 1);
            callers.replaced.push_front(endpoint);
        }
        Some(())
    }
}

async fn refuse(mut connection: Connection, reason: Rejection) -> Option<()> {
    connection.writer.write(&Greeting::Refused { reason }).await?;
    connection.closed().await;
    None
}
