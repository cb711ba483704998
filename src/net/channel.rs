//! The queue between a game and the task that carries its messages.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::{Notify, mpsc, watch};
use tokio_util::task::AbortOnDropHandle;

use super::connection::Writer;
use super::{Connection, WireMessage};

/// How many incoming messages can wait for the game. An honest player is never more than three ahead.
pub const CHANNEL_CAPACITY: usize = 8;

/// The game's end of the queue. Dropping it closes the connection.
pub struct PeerChannel<M> {
    is_connected: Arc<AtomicBool>,
    incoming: mpsc::Receiver<M>,
    outgoing: watch::Sender<Vec<M>>,
    _carrying: AbortOnDropHandle<()>,
}

/// The other end, for the task that talks to the peer.
pub struct Carrier<M> {
    is_connected: Arc<AtomicBool>,
    incoming: mpsc::Sender<M>,
    outgoing: watch::Receiver<Vec<M>>,
    wakeup: Arc<Notify>,
}

impl<M: WireMessage> PeerChannel<M> {
    /// `start` spawns the carrying task. `wakeup` is notified of each message, and each connection made or lost.
    pub fn open(wakeup: Arc<Notify>, start: impl FnOnce(Carrier<M>) -> AbortOnDropHandle<()>) -> Self {
        let (to_game, incoming) = mpsc::channel(CHANNEL_CAPACITY);
        let (outgoing, from_game) = watch::channel(Vec::new());
        let is_connected = Arc::<AtomicBool>::default();
        let carrier = Carrier { is_connected: is_connected.clone(), incoming: to_game, outgoing: from_game, wakeup };
        Self { is_connected, incoming, outgoing, _carrying: start(carrier) }
    }

    pub fn is_connected(&self) -> bool {
        self.is_connected.load(Ordering::Relaxed)
    }

    pub fn receive(&mut self) -> Option<M> {
        self.incoming.try_recv().ok()
    }

    /// Replaces the list of messages that the peer may still lack. Each is sent once on the current connection, and
    /// again on every new one, so a broken connection loses nothing.
    pub fn set_outgoing(&self, messages: Vec<M>) {
        if *self.outgoing.borrow() != messages {
            self.outgoing.send_replace(messages);
        }
    }
}

impl<M: WireMessage> Carrier<M> {
    pub fn set_connected(&self, is_connected: bool) {
        self.is_connected.store(is_connected, Ordering::Relaxed);
        self.wakeup.notify_one();
    }

    /// Waits while the game is behind, so that a flood of messages fills no memory.
    pub async fn deliver(&self, message: M) {
        let _ = self.incoming.send(message).await;
        self.wakeup.notify_one();
    }

    pub fn outgoing(&self) -> watch::Receiver<Vec<M>> {
        self.outgoing.clone()
    }

    /// Carries messages both ways, until the connection breaks or brings something that is not a message.
    pub(super) async fn carry(&self, mut connection: Connection) {
        self.set_connected(true);
        let receiving = async {
            while let Ok(message) = connection.reader.read().await {
                self.deliver(message).await;
            }
        };
        tokio::select! {
            () = receiving => {}
            _ = self.keep_sending(&mut connection.writer) => {}
        }
        self.set_connected(false);
    }

    /// Sends each outgoing message once. It returns only when the connection has broken.
    async fn keep_sending(&self, writer: &mut Writer) -> Option<()> {
        let mut outgoing = self.outgoing();
        let mut sent = Vec::new();
        loop {
            let due = outgoing.borrow_and_update().clone();
            for message in due.iter().filter(|message| !sent.contains(*message)) {
                writer.write(message).await?;
            }
            // A list that is empty for a while must not make the same messages go out twice.
            if !due.is_empty() {
                sent = due;
            }
            outgoing.changed().await.ok()?;
        }
    }
}
