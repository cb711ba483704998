//! The wall clock, for times that are saved or compared with a block's. Spans within a process use tokio's `Instant`.

use n0_future::time::SystemTime;

pub fn now() -> SystemTime {
    #[cfg(test)]
    if let Some(simulated) = simulated::now() {
        return simulated;
    }
    SystemTime::now()
}

/// The same, as a machine takes it.
pub fn since_epoch() -> std::time::Duration {
    now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}

/// A wall clock that follows tokio's paused one, so that a seed replays its schedule exactly.
#[cfg(test)]
pub mod simulated {
    use std::cell::Cell;
    use std::time::{Duration, SystemTime, UNIX_EPOCH};

    use tokio::time::Instant;

    /// Every run starts at the same whole second, since the journal rounds times to seconds.
    const START: Duration = Duration::from_secs(1_800_000_000);

    thread_local! {
        static STARTED_AT: Cell<Option<Instant>> = const { Cell::new(None) };
    }

    pub(super) fn now() -> Option<SystemTime> {
        STARTED_AT.get().map(|started_at| UNIX_EPOCH + START + started_at.elapsed())
    }

    /// Gives this thread the simulated clock while `work` runs. It needs a runtime of one thread.
    pub async fn during<T>(work: impl Future<Output = T>) -> T {
        struct Reset;
        impl Drop for Reset {
            fn drop(&mut self) {
                STARTED_AT.set(None);
            }
        }
        let _reset = Reset;
        STARTED_AT.set(Some(Instant::now()));
        work.await
    }

    #[tokio::test(start_paused = true)]
    async fn the_wall_clock_follows_the_paused_one() {
        let hour = Duration::from_secs(3600);
        let an_hour_later = during(async {
            tokio::time::advance(hour).await;
            super::now()
        });
        assert_eq!(an_hour_later.await, UNIX_EPOCH + START + hour);
        assert_eq!(now(), None);
    }
}
