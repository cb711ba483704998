//! Stopping work, and tying it to its owner.

use tokio::sync::watch;
use tokio::task::AbortHandle;

use crate::Result;

/// The player's wish to leave, shared with whatever must heed it.
#[derive(Clone, Default)]
pub struct Stop(watch::Sender<bool>);

impl Stop {
    pub fn request(&self) {
        self.0.send_replace(true);
    }

    pub fn requested(&self) -> bool {
        *self.0.borrow()
    }

    pub async fn wait(&self) {
        // The channel cannot close while this sender lives.
        let _ = self.0.subscribe().wait_for(|requested| *requested).await;
    }
}

/// A spawned future that ends when this is dropped.
pub struct Spawned(AbortHandle);

impl Spawned {
    pub fn new(work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(tokio::spawn(work).abort_handle())
    }
}

impl Drop for Spawned {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// For work whose failure may rest on one absurd reply.
pub async fn retry_once<T, F: Future<Output = Result<T>>>(work: impl Fn() -> F) -> Result<T> {
    match work().await {
        Err(error) if !error.is_outage() => work().await,
        outcome => outcome,
    }
}
