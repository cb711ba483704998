//! Where a machine's conversations meet: one queue of all that peers say, and a way back to each of them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures_util::future::join_all;
use n0_future::time::timeout;
use tokio::sync::mpsc;

use super::{Link, LinkState};
use crate::rules::invitation::Message;
use crate::rules::machine::{FromPeer, Hangup, PeerId, ToPeer, Visitor};
use crate::system::waits::Wait;
use crate::{Error, Result};

/// Peers are held up beyond this many unread items, so a flood fills no memory.
const CAPACITY: usize = 64;

/// The driver's side. Dropping it ends every conversation with no goodbye.
pub struct Switchboard {
    queue: mpsc::Receiver<Queued>,
    peers: BTreeMap<PeerId, mpsc::UnboundedSender<ToPeer>>,
    /// The conversations that are still delivering a goodbye.
    leaving: Vec<mpsc::UnboundedSender<ToPeer>>,
}

/// The network's side, through which conversations begin.
#[derive(Clone)]
pub struct Exchange {
    queue: mpsc::Sender<Queued>,
    last_id: Arc<AtomicU64>,
}

/// One peer's line to the machine.
pub struct Conversation {
    pub id: PeerId,
    queue: mpsc::Sender<Queued>,
    pub replies: mpsc::UnboundedReceiver<ToPeer>,
}

enum Queued {
    Arrival(PeerId, Visitor, mpsc::UnboundedSender<ToPeer>),
    News(PeerId, FromPeer),
    Failure(Error),
}

impl Switchboard {
    pub fn new() -> (Self, Exchange) {
        let (sender, queue) = mpsc::channel(CAPACITY);
        (
            Self { queue, peers: BTreeMap::new(), leaving: Vec::new() },
            Exchange { queue: sender, last_id: Arc::default() },
        )
    }

    /// An error means that the host cannot be reached, or has refused. It is safe to cancel.
    pub async fn next(&mut self) -> Result<(PeerId, FromPeer)> {
        match self.queue.recv().await {
            Some(Queued::Arrival(id, visitor, replies)) => {
                self.peers.insert(id, replies);
                Ok((id, FromPeer::Arrived(visitor)))
            }
            Some(Queued::News(id, news)) => Ok((id, news)),
            Some(Queued::Failure(error)) => Err(error),
            None => std::future::pending().await,
        }
    }

    pub fn send(&mut self, id: PeerId, reply: ToPeer) {
        let is_last = !matches!(reply, ToPeer::Admit | ToPeer::Message(_));
        if let Some(peer) = self.peers.get(&id) {
            let _ = peer.send(reply);
        }
        if is_last {
            self.leaving.retain(|peer| !peer.is_closed());
            self.leaving.extend(self.peers.remove(&id));
        }
    }

    pub fn say_goodbye_to_all(&mut self) {
        for id in Vec::from_iter(self.peers.keys().copied()) {
            self.send(id, ToPeer::Goodbye);
        }
    }

    /// Waits up to `patience` for the goodbyes to be heard.
    pub async fn close(self, patience: Duration) {
        drop(self.queue);
        let _ = timeout(patience, join_all(self.leaving.iter().map(mpsc::UnboundedSender::closed))).await;
    }
}

impl Exchange {
    pub async fn connect(&self, visitor: Visitor) -> Conversation {
        let id = PeerId(self.last_id.fetch_add(1, Ordering::Relaxed));
        let (sender, replies) = mpsc::unbounded_channel();
        let _ = self.queue.send(Queued::Arrival(id, visitor, sender)).await;
        Conversation { id, queue: self.queue.clone(), replies }
    }

    pub async fn fail(&self, error: Error) {
        let _ = self.queue.send(Queued::Failure(error)).await;
    }
}

impl Conversation {
    pub async fn tell(&self, news: FromPeer) {
        let _ = self.queue.send(Queued::News(self.id, news)).await;
    }

    /// Carries the conversation over the network until it ends. Gives whether a newer one has replaced it.
    pub async fn carry(&mut self, mut link: Link<Message>) -> bool {
        let mut state = link.state();
        loop {
            tokio::select! {
                biased;
                reply = self.replies.recv() => match reply {
                    Some(ToPeer::Admit) => {}
                    Some(ToPeer::Message(message)) => link.send(message),
                    Some(ToPeer::Goodbye) => {
                        link.close(Wait::Reconnection.duration()).await;
                        return false;
                    }
                    last => return last == Some(ToPeer::Replace),
                },
                message = link.receive() => match message {
                    Ok(message) => self.tell(FromPeer::Message(message)).await,
                    Err(hangup) => {
                        self.tell(FromPeer::Ended(hangup)).await;
                        return false;
                    }
                },
                Ok(()) = state.changed() => {
                    let now = *state.borrow_and_update();
                    match now {
                        LinkState::Up => self.tell(FromPeer::Up).await,
                        LinkState::Down => self.tell(FromPeer::Down).await,
                        LinkState::Ended(_) => {}
                    }
                }
            }
        }
    }

    /// Joins two conversations inside one process, until either ends.
    pub async fn splice(mut self, mut other: Self) {
        loop {
            let (reply, receiver) = tokio::select! {
                reply = self.replies.recv() => (reply, &other),
                reply = other.replies.recv() => (reply, &self),
            };
            match reply {
                Some(ToPeer::Admit) => {}
                Some(ToPeer::Message(message)) => receiver.tell(FromPeer::Message(message)).await,
                _ => return receiver.tell(FromPeer::Ended(Hangup::Left)).await,
            }
        }
    }
}
