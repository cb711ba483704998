//! Work that may be slow, and so must not be done in the loop: estimates, receipts, scans and the disk.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, oneshot};
use tokio_util::task::AbortOnDropHandle;

use crate::system::tasks::spawn_owned;

/// Notifying this begins a round.
pub type Wakeup = Arc<Notify>;

/// Work that runs beside the loop. Dropping the job ends the work.
pub struct BackgroundJob<T> {
    outcome: oneshot::Receiver<T>,
    _work: AbortOnDropHandle<()>,
}

impl<T: Send + 'static> BackgroundJob<T> {
    pub(super) fn start(wakeup: &Wakeup, work: impl Future<Output = T> + Send + 'static) -> Self {
        let (sender, outcome) = oneshot::channel();
        let wakeup = wakeup.clone();
        let work = spawn_owned(async move {
            let _ = sender.send(work.await);
            wakeup.notify_one();
        });
        Self { outcome, _work: work }
    }

    /// If the job in `place` has ended, takes its outcome and leaves `None` there.
    pub fn collect(place: &mut Option<Self>) -> Option<T> {
        let outcome = place.as_mut()?.outcome.try_recv().ok()?;
        *place = None;
        Some(outcome)
    }

    pub(super) async fn collect_within(place: &mut Option<Self>, patience: Duration) -> Option<T> {
        let outcome = tokio::time::timeout(patience, &mut place.as_mut()?.outcome).await.ok()?;
        *place = None;
        outcome.ok()
    }
}
