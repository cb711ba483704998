//! Letting guests in. A guest proves that they have the ticket, and then each side proves its identity key.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use alloy::primitives::{B256, keccak256};
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::{
    Connection, Endpoint, EndpointOptions, Link, LinkState, PeerAddress, ReadError, RelayUrl, own_addresses,
    public_relays,
};
use crate::net::Protocol;
use crate::rules::invitation::greeting::{Greeting, KeyProof, Rejection};
use crate::rules::invitation::ticket::MOST_ADDRESSES;
use crate::rules::invitation::{Identity, Message, Person, Ticket};
use crate::system::lock;
use crate::system::randomness::entropy;
use crate::system::tasks::spawn_owned;
use crate::system::waits::Wait;
use crate::{Error, ErrorKind, Result};

/// How the two sides reach each other.
#[derive(Clone)]
pub struct Route {
    pub is_direct: bool,
    /// Relays in place of the public ones.
    pub relays: Vec<RelayUrl>,
}

impl Route {
    pub fn of(ticket: &Ticket) -> Self {
        Self { is_direct: !ticket.addresses.is_empty(), relays: ticket.relays.clone() }
    }

    pub fn relays_in_use(&self) -> Vec<RelayUrl> {
        if self.relays.is_empty() && !self.is_direct { public_relays() } else { self.relays.clone() }
    }

    fn endpoint_options(&self) -> Result<EndpointOptions> {
        let everywhere = [IpAddr::from(Ipv4Addr::UNSPECIFIED), Ipv6Addr::UNSPECIFIED.into()];
        let sockets = if self.is_direct { everywhere.map(|ip| SocketAddr::new(ip, 0)).into() } else { Vec::new() };
        Ok(EndpointOptions { protocol: PROTOCOL, key: entropy()?.into(), sockets, relays: self.relays_in_use() })
    }
}

/// The player at the far end of a link.
pub struct Peer {
    pub person: Person,
    pub link: Link<Message>,
    /// `None` through a relay.
    pub address: Option<SocketAddr>,
}

/// The host's side. It admits guests until it is dropped.
pub struct Invitation {
    pub ticket: Ticket,
    /// Each guest with the number of their seat. A guest who restarts arrives again, at the same seat.
    pub arrivals: mpsc::UnboundedReceiver<(usize, Peer)>,
    seats: Arc<Mutex<Seats>>,
    _admitting: AbortOnDropHandle<()>,
}

struct Seats {
    taken: Vec<GuestSeat>,
    count: usize,
    has_started: bool,
    patience: Duration,
    arrivals: mpsc::UnboundedSender<(usize, Peer)>,
}

struct GuestSeat {
    person: Person,
    /// Each of a guest's processes has an endpoint of its own.
    endpoint: B256,
    connections: mpsc::Sender<Connection>,
    state: watch::Receiver<LinkState>,
}

impl Invitation {
    /// Returns once guests can connect. `patience` is how long each guest's link waits for a new connection.
    pub async fn open(host: &Identity, route: &Route, seat_count: usize, patience: Duration) -> Result<Self> {
        let endpoint = Endpoint::listen(route.endpoint_options()?).await?;
        endpoint.require_online().await?;
        let addresses = if route.is_direct { addresses_of(&endpoint) } else { Vec::new() };
        let ticket =
            Ticket { endpoint: endpoint.id(), secret: entropy()?.into(), addresses, relays: route.relays.clone() };
        let (sender, arrivals) = mpsc::unbounded_channel();
        let seats = Seats { taken: Vec::new(), count: seat_count, has_started: false, patience, arrivals: sender };
        let seats = Arc::new(Mutex::new(seats));
        let admitter = Arc::new(Admitter { host: host.clone(), ticket: ticket.clone(), seats: seats.clone() });
        let greet = move |connection| admitter.clone().greet(connection);
        Ok(Self { ticket, arrivals, seats, _admitting: spawn_owned(async move { endpoint.accept_all(greet).await }) })
    }

    pub fn add_seat(&self) {
        lock(&self.seats).count += 1;
    }

    /// From now on, only those who have a seat can connect.
    pub fn start(&self) {
        lock(&self.seats).has_started = true;
    }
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

struct Admitter {
    host: Identity,
    ticket: Ticket,
    seats: Arc<Mutex<Seats>>,
}

impl Admitter {
    async fn greet(self: Arc<Self>, mut connection: Connection) -> Option<()> {
        let hello = connection.reader.read().await;
        match self.judge(hello, &connection) {
            Ok(connections) => {
                let player = KeyProof::of(&self.host, [self.ticket.endpoint, connection.remote_endpoint()]);
                connection.writer.write(&Greeting::Welcome { player }).await?;
                connections.send(connection).await.ok()
            }
            Err(reason) => {
                connection.writer.write(&Greeting::Refused { reason }).await?;
                connection.closed().await;
                None
            }
        }
    }

    /// Gives the channel that takes this guest's connections.
    fn judge(
        &self,
        hello: Result<Greeting, ReadError>,
        connection: &Connection,
    ) -> Result<mpsc::Sender<Connection>, Rejection> {
        let Ok(Greeting::Hello { secret, resumes, player }) = hello else { return Err(Rejection::Malformed) };
        // Comparing hashes keeps the time that this takes from saying how much of a guess was right.
        if keccak256(secret) != keccak256(self.ticket.secret) {
            return Err(Rejection::Secret);
        }
        let person =
            player.checked([connection.remote_endpoint(), self.ticket.endpoint]).ok_or(Rejection::Malformed)?;
        lock(&self.seats).admit(person, resumes, connection)
    }
}

impl Seats {
    fn admit(
        &mut self,
        person: Person,
        resumes: bool,
        connection: &Connection,
    ) -> Result<mpsc::Sender<Connection>, Rejection> {
        let endpoint = connection.remote_endpoint();
        if let Some(seat) = self.taken.iter().find(|seat| seat.endpoint == endpoint && seat.person == person) {
            return Ok(seat.connections.clone());
        }
        if resumes {
            return Err(Rejection::Replaced);
        }
        let number = self.seat_for(&person)?;
        let (sender, connections) = mpsc::channel(1);
        let link = Link::over(connections, self.patience);
        let seat = GuestSeat { person: person.clone(), endpoint, connections: sender.clone(), state: link.state() };
        match self.taken.get_mut(number) {
            Some(earlier) => *earlier = seat,
            None => self.taken.push(seat),
        }
        let _ = self.arrivals.send((number, Peer { person, link, address: connection.remote_address() }));
        Ok(sender)
    }

    /// Players who share a home share a key, so a seat that is in use goes to a newcomer only if the name is the same too.
    fn seat_for(&self, person: &Person) -> Result<usize, Rejection> {
        let is_vacated = |seat: &GuestSeat| seat.person.key == person.key && *seat.state.borrow() != LinkState::Up;
        let own = self.taken.iter().position(|seat| seat.person == *person).or(self.taken.iter().position(is_vacated));
        match own {
            Some(number) => Ok(number),
            None if self.has_started => Err(Rejection::Started),
            None if self.taken.len() == self.count => Err(Rejection::Full),
            None => Ok(self.taken.len()),
        }
    }
}

/// The guest's side. It connects again whenever the connection breaks, until it is dropped.
pub struct Dialler {
    _redialling: AbortOnDropHandle<()>,
}

struct Caller {
    guest: Identity,
    ticket: Ticket,
    endpoint: Endpoint,
}

/// Connects to a ticket's host. `patience` is how long the link later waits for a new connection.
pub async fn join(guest: &Identity, ticket: &Ticket, route: &Route, patience: Duration) -> Result<(Peer, Dialler)> {
    let endpoint = Endpoint::bind(route.endpoint_options()?).await?;
    let caller = Caller { guest: guest.clone(), ticket: ticket.clone(), endpoint };
    let welcome = tokio::select! {
        welcome = timeout(Wait::Host.duration(), caller.call(false)) => welcome,
        Err(error) = caller.endpoint.require_online(), if !route.is_direct => return Err(error),
    };
    let (person, connection) = welcome.map_err(|_| host_is_gone(route))?.map_err(Rejection::explain)?;

    let address = connection.remote_address();
    let (sender, connections) = mpsc::channel(1);
    let link = Link::over(connections, patience);
    let _ = sender.send(connection).await;
    let _redialling = spawn_owned(caller.redial(sender, link.state()));
    Ok((Peer { person, link, address }, Dialler { _redialling }))
}

fn host_is_gone(route: &Route) -> Error {
    let otherwise = if route.is_direct { ", or is on another network" } else { "" };
    Error::new(ErrorKind::Unreachable, format!("nobody answers at this ticket: its host has left{otherwise}"))
        .with_hint("a ticket ends when its `rps invite` does, so ask for a new one")
}

impl Caller {
    /// Dials until the host answers.
    async fn call(&self, resumes: bool) -> Result<(Person, Connection), Rejection> {
        let host = PeerAddress { endpoint: self.ticket.endpoint, addresses: self.ticket.addresses.clone() };
        loop {
            if let Some(connection) = self.endpoint.connect(&host).await
                && let Ok(Some(answer)) = timeout(Wait::Peer.duration(), self.greet(connection, resumes)).await
            {
                return answer;
            }
            sleep(Wait::BeforeRedial.duration()).await;
        }
    }

    /// `None` if the connection breaks.
    async fn greet(
        &self,
        mut connection: Connection,
        resumes: bool,
    ) -> Option<Result<(Person, Connection), Rejection>> {
        let player = KeyProof::of(&self.guest, [self.endpoint.id(), self.ticket.endpoint]);
        connection.writer.write(&Greeting::Hello { secret: self.ticket.secret, resumes, player }).await?;
        Some(match connection.reader.read().await {
            Ok(Greeting::Welcome { player }) => {
                let host = player.checked([self.ticket.endpoint, self.endpoint.id()]);
                host.map(|host| (host, connection)).ok_or(Rejection::Malformed)
            }
            Ok(Greeting::Refused { reason }) => Err(reason),
            Ok(Greeting::Hello { .. }) | Err(ReadError::Malformed) => Err(Rejection::Malformed),
            Err(ReadError::Broken) => return None,
        })
    }

    /// Returning closes `connections`, which ends the link.
    async fn redial(self, connections: mpsc::Sender<Connection>, mut state: watch::Receiver<LinkState>) {
        while state.wait_for(|state| *state == LinkState::Down).await.is_ok() {
            let Ok((_, connection)) = self.call(true).await else { return };
            state.mark_unchanged();
            if connections.send(connection).await.is_err() || state.changed().await.is_err() {
                break;
            }
        }
        // The endpoint stays open until the owner drops this task, so that the host hears the connection close.
        std::future::pending().await
    }
}

/// The longest message is terms with 255 moves.
pub const PROTOCOL: Protocol = Protocol { name: b"rps/invite/1", longest_message: 1 << 16 };
