//! How often to poll the chain, and whether it still makes blocks.

use std::collections::VecDeque;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use alloy::primitives::B256;
use tokio::time::Instant;

use crate::chain::node::{Head, Timing};
use crate::system::clock;

const QUICKEST: Duration = Duration::from_millis(2);
/// Backends that lag give blocks that were seen before, which are no sign of life.
const REMEMBERED_BLOCKS: usize = 16;
/// Timestamps are whole seconds, so they say too little about when a faster chain's next block is due.
const SHORTEST_PREDICTED_BLOCK: Duration = Duration::from_secs(4);
const CLOCK_ERROR: Duration = Duration::from_secs(30);

pub struct PollInterval {
    /// The pause on a dev chain, where requests are free. It starts short after each event, and then grows.
    dev_pause: Duration,
    is_hurried: bool,
    recent: VecDeque<B256>,
    last_new_block: Instant,
    last_poll: Option<SystemTime>,
    /// The earliest that the newest block can have reached the endpoint, by this machine's clock.
    last_arrival: SystemTime,
}

impl PollInterval {
    pub fn new() -> Self {
        Self {
            dev_pause: QUICKEST,
            is_hurried: false,
            recent: VecDeque::new(),
            last_new_block: Instant::now(),
            last_poll: None,
            last_arrival: UNIX_EPOCH,
        }
    }

    pub fn saw(&mut self, head: Head, now: SystemTime) {
        let last_poll = self.last_poll.replace(now);
        if !self.recent.contains(&head.hash) {
            self.recent.truncate(REMEMBERED_BLOCKS - 1);
            self.recent.push_front(head.hash);
            self.last_new_block = Instant::now();
            self.last_arrival = earliest_arrival(head, last_poll, now);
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

    pub fn next_pause(&mut self, timing: Timing, now: SystemTime) -> Duration {
        self.dev_pause = (self.dev_pause * 5 / 4).min(timing.poll());
        let pause = if self.is_hurried { self.hurried_pause(timing, now) } else { timing.poll() };
        self.is_hurried = false;
        if timing.dev { self.dev_pause } else { pause }
    }

    /// Sleeps until the next block is due, and then polls often for a short while.
    fn hurried_pause(&self, timing: Timing, now: SystemTime) -> Duration {
        let steady = timing.poll() / 4;
        if timing.on_demand || timing.block_time < SHORTEST_PREDICTED_BLOCK {
            return steady;
        }
        let quick = timing.block_time / 24;
        match now.duration_since(self.last_arrival + timing.block_time) {
            Err(early) => early.duration().min(timing.poll()),
            Ok(late) if late < timing.block_time / 3 => quick,
            Ok(_) => steady,
        }
    }
}

/// A block arrives after its timestamp, and after the last poll, which lacked it. The guess is always a little before now,
/// so that it moves earlier from block to block if this machine's clock is behind.
fn earliest_arrival(head: Head, last_poll: Option<SystemTime>, now: SystemTime) -> SystemTime {
    let made = UNIX_EPOCH.checked_add(Duration::from_secs(head.timestamp)).unwrap_or(now);
    made.min(now - Duration::from_millis(500)).max(last_poll.unwrap_or(UNIX_EPOCH))
}

/// How far behind this machine's clock a head is, if that is more than a wrong clock and a slow block explain.
pub fn lag(head: Head, timing: Timing) -> Option<Duration> {
    let now = clock::now().duration_since(UNIX_EPOCH).ok()?;
    now.checked_sub(Duration::from_secs(head.timestamp)).filter(|age| *age > timing.stall() + CLOCK_ERROR)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Polls Sepolia in a hurry for a hundred blocks. Gives the polls for each block, and how late a block is seen at worst
    /// once the first twenty have passed.
    fn follow(seconds_to_arrive: f64, clock_error: f64) -> (f64, f64) {
        let timing = Timing::of(11_155_111, None);
        let mut interval = PollInterval::new();
        let start = 1_200_007.0;
        let mut now = start;
        let mut polls = 0.0;
        let mut worst = 0.0f64;
        let mut seen = 0;
        while now < start + 1200.0 {
            let number = ((now - seconds_to_arrive) / 12.0) as u64;
            if number > seen && now > start + 240.0 {
                worst = worst.max(now - seconds_to_arrive - number as f64 * 12.0);
            }
            seen = number;
            let clock = UNIX_EPOCH + Duration::from_secs_f64(now + clock_error);
            let hash = B256::left_padding_from(&number.to_be_bytes());
            interval.saw(Head { number, hash, timestamp: number * 12, ..Head::default() }, clock);
            interval.hurry();
            now += interval.next_pause(timing, clock).as_secs_f64() + 0.001;
            polls += 0.01;
        }
        (polls, worst)
    }

    #[test]
    fn a_hurried_player_sees_each_block_within_a_second_and_polls_less_than_at_a_steady_pace() {
        for seconds_to_arrive in [0.1, 0.9, 2.5, 4.0] {
            for clock_error in [-60.0, -3.0, 0.0, 3.0, 60.0] {
                let (polls, worst) = follow(seconds_to_arrive, clock_error);
                assert!(polls < 3.2 && worst < 1.0, "{seconds_to_arrive}, {clock_error}: {polls}, {worst}");
            }
        }
    }
}
