//! How often to poll the chain, and whether it still makes blocks.

use std::collections::VecDeque;
use std::time::{Duration, UNIX_EPOCH};

use alloy::primitives::B256;
use tokio::time::Instant;

use crate::eth::{Head, Timing};
use crate::util::clock;

const QUICKEST: Duration = Duration::from_millis(2);
/// Backends that lag give blocks that were seen before, which are no sign of life.
const REMEMBERED_BLOCKS: usize = 16;
const CLOCK_ERROR: Duration = Duration::from_secs(30);

pub struct PollInterval {
    /// The pause on a dev chain, where requests are free. It starts short after each event, and then grows.
    dev_pause: Duration,
    is_hurried: bool,
    recent: VecDeque<B256>,
    last_new_block: Instant,
}

impl PollInterval {
    pub fn new() -> Self {
        Self { dev_pause: QUICKEST, is_hurried: false, recent: VecDeque::new(), last_new_block: Instant::now() }
    }

    pub fn saw(&mut self, head: Head) {
        if !self.recent.contains(&head.hash) {
            self.recent.truncate(REMEMBERED_BLOCKS - 1);
            self.recent.push_front(head.hash);
            self.last_new_block = Instant::now();
        }
    }

    pub fn silence(&self) -> Duration {
        self.last_new_block.elapsed()
    }

    pub fn quicken(&mut self) {
        self.dev_pause = QUICKEST;
    }

    /// Shortens the next pause, and only that one.
    pub fn hurry(&mut self) {
        self.is_hurried = true;
    }

    pub fn next_pause(&mut self, timing: Timing) -> Duration {
        self.dev_pause = (self.dev_pause * 5 / 4).min(timing.poll());
        let pause = if self.is_hurried { timing.poll() / 4 } else { timing.poll() };
        self.is_hurried = false;
        if timing.dev { self.dev_pause } else { pause }
    }
}

/// How far behind this machine's clock a head is, if that is more than a wrong clock and a slow block explain.
pub fn lag(head: Head, timing: Timing) -> Option<Duration> {
    let now = clock::now().duration_since(UNIX_EPOCH).ok()?;
    now.checked_sub(Duration::from_secs(head.timestamp)).filter(|age| *age > timing.stall() + CLOCK_ERROR)
}
