//! One endpoint's request budget, learnt from its refusals and shared by every request to it.

use std::time::Duration;

use tokio::time::Instant;

use crate::system::waits::Wait;

const FIRST_GAP: Duration = Duration::from_millis(40);
/// Some endpoints refuse a share of requests at any rate, so the gap stops growing here. Only the pause after a refusal
/// is longer.
const LONGEST_GAP: Duration = Duration::from_millis(400);
const MOST_DOUBLINGS: u32 = 3;
const TRIES_BEFORE_DEADLINE: u32 = 200;
/// Near a deadline, a pause that the endpoint asks for may be this many times as long as one that rps chooses.
const ASKED_PAUSE_FACTOR: u32 = 4;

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

    /// Takes a place for one request now, or says when to ask again. `time_left` is until a stake's nearest deadline.
    pub fn admit(&mut self, time_left: Duration) -> Result<(), Instant> {
        let now = Instant::now();
        if now < self.next {
            return Err(self.next);
        }
        self.next = now + self.gap.min(longest_own_pause(time_left));
        Ok(())
    }

    pub fn served(&mut self) {
        self.refusals_running = 0;
        self.gap = if self.gap < FIRST_GAP / 4 { Duration::ZERO } else { self.gap * 9 / 10 };
    }

    pub fn refused(&mut self, retry_after: Option<Duration>, time_left: Duration) {
        self.gap = (self.gap * 7 / 5).clamp(FIRST_GAP, LONGEST_GAP);
        let longest = longest_own_pause(time_left);
        let pause = match retry_after {
            Some(asked) => {
                asked.min(Wait::LongestRetryAfter.duration()).min(longest.saturating_mul(ASKED_PAUSE_FACTOR))
            }
            None => (self.gap * (1 << self.refusals_running.min(MOST_DOUBLINGS))).min(longest),
        };
        self.next = self.next.max(Instant::now() + pause);
        self.refusals_running += 1;
    }
}

/// An endpoint that other people share can refuse most requests however slowly they come. Getting one transaction out
/// then takes dozens of tries, and all of them must fit before the deadline.
fn longest_own_pause(time_left: Duration) -> Duration {
    (time_left / TRIES_BEFORE_DEADLINE).max(FIRST_GAP / 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn pauses_shrink_as_a_deadline_comes_near() {
        let pause = |retry_after, time_left| {
            let mut throttle = Throttle::new();
            for _ in 0..20 {
                throttle.refused(retry_after, time_left);
            }
            (throttle.admit(time_left).unwrap_err() - Instant::now()).as_millis()
        };
        let times_left = [Duration::MAX, Duration::from_secs(600), Duration::from_secs(20), Duration::ZERO];
        assert_eq!(times_left.map(|left| pause(None, left)), [3200, 3000, 100, 20]);
        assert_eq!(times_left.map(|left| pause(Some(Duration::from_secs(60)), left)), [30_000, 12_000, 400, 80]);
    }
}
