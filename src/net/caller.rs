//! The guest's side of a ticket: dialling the host, and dialling again whenever the connection breaks.

use alloy::primitives::B256;
use n0_future::task::AbortOnDropHandle;
use n0_future::time::{sleep, timeout};
use tokio::sync::{mpsc, watch};

use super::{Connection, Endpoint, Exchange, Link, LinkState, PeerAddress, ReadError, Route};
use crate::rules::invitation::greeting::{Greeting, KeyProof, REVISION, Rejection};
use crate::rules::invitation::{Identity, Ticket};
use crate::rules::machine::{FromPeer, Hangup, Visitor};
use crate::system::randomness::entropy;
use crate::system::tasks::spawn_owned;
use crate::system::waits::Wait;
use crate::{Error, ErrorKind, Result};

struct Caller {
    guest: Identity,
    seat: B256,
    ticket: Ticket,
    is_direct: bool,
    endpoint: Endpoint,
}

/// Passes the host to the exchange, until the handle is dropped. `seat` is the secret that proves the guest's seat.
pub async fn dial(
    guest: &Identity,
    seat: B256,
    ticket: &Ticket,
    route: &Route,
    exchange: Exchange,
) -> Result<AbortOnDropHandle<()>> {
    let endpoint = Endpoint::bind(route.endpoint_options(entropy()?.into(), &[])).await?;
    let caller = Caller { guest: guest.clone(), seat, ticket: ticket.clone(), is_direct: route.is_direct, endpoint };
    Ok(spawn_owned(async move {
        if let Err(error) = Box::pin(caller.converse(&exchange)).await {
            exchange.fail(error).await;
        }
        // The endpoint stays open until the owner drops this task, so that the host hears the connection close.
        std::future::pending().await
    }))
}

impl Caller {
    /// A host who has restarted, or has given this guest up, has forgotten the conversation. The guest then begins another.
    async fn converse(&self, exchange: &Exchange) -> Result<()> {
        let mut welcome = self.first_call().await?;
        loop {
            let (host, connection) = welcome.map_err(Rejection::explain)?;
            let mut conversation = exchange.connect(host).await;
            let (sender, connections) = mpsc::channel(1);
            let _ = sender.send(connection).await;
            let link = Link::over(connections);
            let state = link.state();
            let rejection = tokio::select! {
                _ = conversation.carry(link) => return Ok(()),
                rejection = self.redial(&sender, state) => rejection,
            };
            match rejection {
                Rejection::Forgotten => welcome = self.call(false).await,
                Rejection::Replaced => {
                    conversation.tell(FromPeer::Ended(Hangup::Replaced)).await;
                    return Ok(());
                }
                other => return Err(other.explain()),
            }
        }
    }

    async fn first_call(&self) -> Result<Result<(Visitor, Connection), Rejection>> {
        // The time that a slow relay takes is not held against the host.
        let time_is_up = async {
            if !self.is_direct {
                self.endpoint.require_online().await?;
            }
            sleep(Wait::Host.duration()).await;
            Err(self.explain_silence())
        };
        tokio::select! {
            welcome = self.call(false) => Ok(welcome),
            failure = time_is_up => failure,
        }
    }

    fn explain_silence(&self) -> Error {
        const NEW_TICKET: &str = "a ticket ends when its `rps invite` does, so ask for a new one";
        let unreachable = |cause| Error::new(ErrorKind::Unreachable, format!("nobody answers at this ticket: {cause}"));
        match self.ticket.addresses.first() {
            None => unreachable("its host has left").with_hint(NEW_TICKET),
            Some(address) => unreachable("its host has left, is on another network, or is behind a firewall")
                .with_hint(format!(
                    "if they are still waiting, they can allow UDP port {}, or invite you without --direct",
                    address.port()
                )),
        }
    }

    /// Dials until the host answers.
    async fn call(&self, resumes: bool) -> Result<(Visitor, Connection), Rejection> {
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
    ) -> Option<Result<(Visitor, Connection), Rejection>> {
        let player = KeyProof::of(&self.guest, [self.endpoint.id(), self.ticket.endpoint]);
        let hello = Greeting::Hello {
            secret: self.ticket.secret,
            resumes,
            player,
            revision: REVISION,
            seat: Some(self.seat),
            browser: super::platform::IS_BROWSER,
        };
        connection.writer.write(&hello).await?;
        Some(match connection.reader.read().await {
            Ok(Greeting::Welcome { player, revision }) => {
                let person = player.checked([self.ticket.endpoint, self.endpoint.id()]);
                let address = connection.remote_address();
                let host = |person| Visitor { is_current: revision >= REVISION, address, ..Visitor::new(person) };
                person.map(|person| (host(person), connection)).ok_or(Rejection::Malformed)
            }
            Ok(Greeting::Refused { reason }) => Err(reason),
            Ok(Greeting::Hello { .. }) | Err(ReadError::Malformed) => Err(Rejection::Malformed),
            Err(ReadError::Broken) => return None,
        })
    }

    /// Gives the link a new connection whenever it needs one. Returns only if the host refuses.
    async fn redial(&self, connections: &mpsc::Sender<Connection>, mut state: watch::Receiver<LinkState>) -> Rejection {
        while state.wait_for(|state| *state == LinkState::Down).await.is_ok() {
            let connection = match self.call(true).await {
                Ok((_, connection)) => connection,
                Err(rejection) => return rejection,
            };
            state.mark_unchanged();
            if connections.send(connection).await.is_err() || state.changed().await.is_err() {
                break;
            }
        }
        std::future::pending().await
    }
}
