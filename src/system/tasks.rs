//! Tying a task to a handle, and trying work a second time.

use n0_future::task::AbortOnDropHandle;

use crate::Result;
use crate::rules::error::Problem;

/// Spawns `work`, which ends when the handle is dropped.
#[cfg(feature = "app")]
pub fn spawn_owned(work: impl Future<Output = ()> + Send + 'static) -> AbortOnDropHandle<()> {
    AbortOnDropHandle::new(tokio::spawn(work))
}

/// The same in a browser, which has one thread, and whose futures are not `Send`.
#[cfg(not(feature = "app"))]
pub fn spawn_owned(work: impl Future<Output = ()> + 'static) -> AbortOnDropHandle<()> {
    AbortOnDropHandle::new(n0_future::task::spawn(work))
}

/// Runs `work` again if it fails, since the failure may rest on one absurd reply. An outage is not retried.
pub async fn retry_once<T, F: Future<Output = Result<T>>>(work: impl Fn() -> F) -> Result<T> {
    match work().await {
        Err(error) if !error.is(Problem::Outage) => work().await,
        outcome => outcome,
    }
}
