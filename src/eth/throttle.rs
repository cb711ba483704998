//! One endpoint's request budget, learnt from its refusals and shared by every request to it.

use std::time::Duration;

use tokio::time::Instant;

use crate::util::waits::Wait;

const FIRST_GAP: Duration = Duration::from_millis(40);
/// Some endpoints refuse a share of requests at any rate, so the gap stops growing here. Only the pause after a refusal
/// is longer.
const LONGEST_GAP: Duration = Duration::from_millis(400);
const MOST_DOUBLINGS: u32 = 3;

pub struct Throttle {
    /// The time between requests. It is zero until the endpoint limits them.
    gap: Duration,
    next: Instant,
    refusals_running: u32,
}

impl Throttle {
    pub fn new() -> Self {
        Self { gap: Duration::ZERO, next: Instant::now(), refusals_running: 0 }
    }

    pub fn is_limiting(&self) -> bool {
        !self.gap.is_zero()
    }

    /// Takes a place for one request now, or says when to ask again.
    pub fn admit(&mut self) -> Result<(), Instant> {
        let now = Instant::now();
        if now < self.next {
            return Err(self.next);
        }
        self.next = now + self.gap;
        Ok(())
    }

    pub fn served(&mut self) {
        self.refusals_running = 0;
        self.gap = if self.gap < FIRST_GAP / 4 { Duration::ZERO } else { self.gap * 9 / 10 };
    }

    pub fn refused(&mut self, retry_after: Option<Duration>) {
        self.gap = (self.gap * 7 / 5).clamp(FIRST_GAP, LONGEST_GAP);
        let pause = retry_after.unwrap_or(self.gap * (1 << self.refusals_running.min(MOST_DOUBLINGS)));
        self.next = self.next.max(Instant::now() + pause.min(Wait::LongestRetryAfter.duration()));
        self.refusals_running += 1;
    }
}
