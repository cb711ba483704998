//! A conversation that outlasts its connections. Every message arrives once and in order, or the link ends and says why.
//!
//! Messages are numbered, and each frame says how many its sender has received. Whatever has not been acknowledged is sent
//! again on the next connection.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use n0_future::task::AbortOnDropHandle;
use n0_future::time::timeout;
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, watch};

use super::connection::{Reader, Writer};
use super::{Connection, ReadError, WireMessage};
use crate::rules::machine::Hangup;
use crate::system::tasks::spawn_owned;

/// How many incoming messages can wait. The peer is held up beyond that, so a flood fills no memory.
const CAPACITY: usize = 64;
/// A side that has nothing to say acknowledges after this many messages.
const MOST_UNACKNOWLEDGED: u64 = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LinkState {
    Up,
    /// The connection has broken, and a new one is awaited.
    Down,
    Ended(Hangup),
}

#[derive(Serialize, Deserialize)]
struct Frame<M> {
    received: u64,
    /// Counts from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    number: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<M>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    bye: bool,
}

struct Unacknowledged<M> {
    /// The number of the first message in `unacknowledged`.
    first: u64,
    unacknowledged: VecDeque<M>,
    says_bye: bool,
}

/// Dropping it ends the conversation with no goodbye.
pub struct Link<M> {
    incoming: mpsc::Receiver<M>,
    outbox: watch::Sender<Unacknowledged<M>>,
    state: watch::Receiver<LinkState>,
    _carrying: AbortOnDropHandle<()>,
}

/// The far side of a `Link`, which moves its messages.
struct LinkCarrier<M> {
    incoming: mpsc::Sender<M>,
    outbox: watch::Sender<Unacknowledged<M>>,
    state: watch::Sender<LinkState>,
    received: AtomicU64,
}

impl<M: WireMessage> Link<M> {
    /// Each of `connections` replaces the one before it. If that channel closes, the link ends as replaced.
    pub fn over(connections: mpsc::Receiver<Connection>) -> Self {
        let (to_owner, incoming) = mpsc::channel(CAPACITY);
        let outbox = watch::Sender::new(Unacknowledged { first: 0, unacknowledged: VecDeque::new(), says_bye: false });
        let (state_sender, state) = watch::channel(LinkState::Up);
        let carrier =
            LinkCarrier { incoming: to_owner, outbox: outbox.clone(), state: state_sender, received: 0.into() };
        Self { incoming, outbox, state, _carrying: spawn_owned(carrier.run(connections)) }
    }

    pub fn send(&self, message: M) {
        self.outbox.send_modify(|outbox| outbox.unacknowledged.push_back(message));
    }

    /// Gives every message that came before the link ended, and then the ending. It is safe to cancel.
    pub async fn receive(&mut self) -> Result<M, Hangup> {
        match self.incoming.recv().await {
            Some(message) => Ok(message),
            None => Err(self.ended().await),
        }
    }

    pub fn state(&self) -> watch::Receiver<LinkState> {
        self.state.clone()
    }

    async fn ended(&self) -> Hangup {
        let mut state = self.state();
        match state.wait_for(|state| matches!(state, LinkState::Ended(_))).await.as_deref() {
            Ok(LinkState::Ended(ending)) => *ending,
            _ => Hangup::Replaced,
        }
    }

    /// Says goodbye, and waits up to `patience` for the peer to have everything.
    pub async fn close(mut self, patience: Duration) {
        self.outbox.send_modify(|outbox| outbox.says_bye = true);
        let _ = timeout(patience, async { while self.receive().await.is_ok() {} }).await;
    }
}

impl<M: WireMessage> LinkCarrier<M> {
    async fn run(self, mut connections: mpsc::Receiver<Connection>) {
        let mut next = connections.recv().await;
        let ending = loop {
            let Some(connection) = next else { break Hangup::Replaced };
            self.set_state(LinkState::Up);
            next = tokio::select! {
                biased;
                ending = self.carry(connection) => {
                    if let Some(ending) = ending {
                        break ending;
                    }
                    self.set_state(LinkState::Down);
                    connections.recv().await
                }
                newer = connections.recv() => newer,
            };
        };
        self.set_state(LinkState::Ended(ending));
    }

    fn set_state(&self, new: LinkState) {
        self.state.send_if_modified(|state| std::mem::replace(state, new) != new);
    }

    /// `None` if the connection broke.
    async fn carry(&self, mut connection: Connection) -> Option<Hangup> {
        let ending = tokio::select! {
            biased;
            ending = self.keep_reading(&mut connection.reader) => ending,
            // Messages may still be waiting to be read, so the reader decides when the connection is over.
            never = async { self.keep_writing(&mut connection.writer).await; std::future::pending().await } => never,
        };
        // A peer that has read a goodbye closes the connection.
        let has_heard_bye = self.outbox.borrow().says_bye && connection.was_closed_by_peer();
        ending.or(has_heard_bye.then_some(Hangup::Left))
    }

    async fn keep_reading(&self, reader: &mut Reader) -> Option<Hangup> {
        loop {
            let frame: Frame<M> = match reader.read().await {
                Ok(frame) => frame,
                Err(ReadError::Broken) => return None,
                Err(ReadError::Malformed) => return Some(Hangup::Malformed),
            };
            self.forget_up_to(frame.received);
            if let Some(message) = frame.message {
                let received = self.received.load(Ordering::Relaxed);
                match frame.number {
                    Some(number) if number < received => {}
                    Some(number) if number == received => self.deliver(message).await,
                    _ => return Some(Hangup::Malformed),
                }
            }
            if frame.bye {
                return Some(Hangup::Left);
            }
        }
    }

    async fn deliver(&self, message: M) {
        let _ = self.incoming.send(message).await;
        let received = self.received.fetch_add(1, Ordering::Relaxed) + 1;
        if received.is_multiple_of(MOST_UNACKNOWLEDGED) {
            // This wakes the writer, which sends an acknowledgement.
            self.outbox.send_modify(|_| {});
        }
    }

    fn forget_up_to(&self, count: u64) {
        self.outbox.send_if_modified(|outbox| {
            while outbox.first < count && outbox.unacknowledged.pop_front().is_some() {
                outbox.first += 1;
            }
            false
        });
    }

    /// Returns once it has said goodbye, or the connection has broken.
    async fn keep_writing(&self, writer: &mut Writer) -> Option<()> {
        let mut changes = self.outbox.subscribe();
        let mut next_number = 0;
        let mut acknowledged = 0;
        loop {
            let received = self.received.load(Ordering::Relaxed);
            let frame = {
                let outbox = changes.borrow_and_update();
                next_number = outbox.first.max(next_number);
                let message = outbox.unacknowledged.get((next_number - outbox.first) as usize).cloned();
                let bye = message.is_none() && outbox.says_bye;
                Frame { received, number: message.as_ref().map(|_| next_number), message, bye }
            };
            if frame.message.is_none() && !frame.bye && received < acknowledged + MOST_UNACKNOWLEDGED {
                changes.changed().await.ok()?;
                continue;
            }
            writer.write(&frame).await?;
            acknowledged = received;
            if frame.message.is_some() {
                next_number += 1;
            }
            if frame.bye {
                return Some(());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use alloy::primitives::B256;

    use super::super::{Endpoint, EndpointOptions, PeerAddress, Protocol};
    use super::*;

    fn options(number: u8) -> EndpointOptions {
        let protocol = Protocol { name: b"test", longest_message: 100 };
        let sockets = vec![(Ipv4Addr::LOCALHOST, 0).into()];
        EndpointOptions { protocol, key: B256::with_last_byte(number), sockets, relays: Vec::new() }
    }

    #[tokio::test]
    async fn messages_arrive_once_and_in_order_wherever_the_connection_is_cut() {
        let host = Endpoint::listen(options(1)).await.unwrap();
        let guest = Endpoint::bind(options(2)).await.unwrap();
        let address = PeerAddress { endpoint: host.id(), addresses: host.sockets() };
        let [(to_host, at_host), (to_guest, at_guest)] = [mpsc::channel(1), mpsc::channel(1)];
        let [mut hosts, mut guests] = [at_host, at_guest].map(Link::<u32>::over);
        let accept = move |connection| {
            let to_host = to_host.clone();
            async move { to_host.send(connection).await.ok() }
        };
        let _accepting = spawn_owned(async move { host.accept_all(accept).await });

        // Each new connection cuts the last one, with this many messages still on their way in each direction.
        let mut next = 0;
        for in_flight in [1, 1, 2, 3, 5, 33, 100, 1] {
            let numbers = next..next + in_flight;
            for number in numbers.clone() {
                hosts.send(number);
                guests.send(number);
                tokio::task::yield_now().await;
            }
            to_guest.send(guest.connect(&address).await.unwrap()).await.unwrap();
            guests.send(u32::MAX);
            for number in numbers {
                assert_eq!((hosts.receive().await, guests.receive().await), (Ok(number), Ok(number)));
            }
            assert_eq!(hosts.receive().await, Ok(u32::MAX));
            next += in_flight;
        }
        let (ending, ()) = tokio::join!(hosts.receive(), guests.close(Duration::from_secs(60)));
        assert_eq!(ending, Err(Hangup::Left));
    }
}
