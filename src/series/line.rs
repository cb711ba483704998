//! The messages between two players, and the two ends between which they pass inside this process.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, watch};
use tokio_util::task::AbortOnDropHandle;

use super::Entry;
use super::turn::{Parties, Reveal, Signature, Turn};
use crate::engine::Wakeup;

/// An honest player is never more than three messages ahead.
pub const MOST_WAITING: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Message {
    Hello(Signature),
    Turn(Turn),
    Reveal(Reveal),
    Concede(Signature),
}

/// Starts whatever carries a series' messages.
pub type Connect = Box<dyn Fn(&Entry, Parties, Socket) -> AbortOnDropHandle<()> + Send>;

/// The game's end. Dropping it hangs up.
pub struct Line {
    is_up: Arc<AtomicBool>,
    incoming: mpsc::Receiver<Message>,
    outgoing: watch::Sender<Vec<Message>>,
    _carrier: AbortOnDropHandle<()>,
}

/// The carrier's end.
pub struct Socket {
    is_up: Arc<AtomicBool>,
    incoming: mpsc::Sender<Message>,
    /// All that the opponent may lack. It is sent afresh on each new connection.
    pub outgoing: watch::Receiver<Vec<Message>>,
    wakeup: Wakeup,
}

impl Line {
    pub fn open(wakeup: Wakeup, carry: impl FnOnce(Socket) -> AbortOnDropHandle<()>) -> Self {
        let (sender, incoming) = mpsc::channel(MOST_WAITING);
        let (outgoing, receiver) = watch::channel(Vec::new());
        let is_up = Arc::<AtomicBool>::default();
        let _carrier = carry(Socket { is_up: is_up.clone(), incoming: sender, outgoing: receiver, wakeup });
        Self { is_up, incoming, outgoing, _carrier }
    }

    pub fn is_up(&self) -> bool {
        self.is_up.load(Ordering::Relaxed)
    }

    pub fn receive(&mut self) -> Option<Message> {
        self.incoming.try_recv().ok()
    }

    pub fn offer(&self, messages: Vec<Message>) {
        self.outgoing.send_if_modified(|offered| std::mem::replace(offered, messages.clone()) != messages);
    }
}

impl Socket {
    pub fn set_up(&self, is_up: bool) {
        self.is_up.store(is_up, Ordering::Relaxed);
        self.wakeup.notify_one();
    }

    /// It waits while the game is behind, so a flood fills no memory.
    pub async fn deliver(&self, message: Message) {
        let _ = self.incoming.send(message).await;
        self.wakeup.notify_one();
    }
}
