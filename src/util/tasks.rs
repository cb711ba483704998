//! Tying a task to its owner, and trying work a second time.

use tokio_util::task::AbortOnDropHandle;

use crate::Result;

/// Spawns `work`, which ends when the handle is dropped.
pub fn spawn_owned(work: impl Future<Output = ()> + Send + 'static) -> AbortOnDropHandle<()> {
    AbortOnDropHandle::new(tokio::spawn(work))
}

/// For work whose failure may rest on one absurd reply.
pub async fn retry_once<T, F: Future<Output = Result<T>>>(work: impl Fn() -> F) -> Result<T> {
    match work().await {
        Err(error) if !error.is_outage() => work().await,
        outcome => outcome,
    }
}
