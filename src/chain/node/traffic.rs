//! How many blocks have come lately. A dev chain makes one for each transaction, so a busy one makes hundreds a second.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

const SPAN: Duration = Duration::from_secs(60);

/// The heads that this process saw within the span, oldest first.
#[derive(Default)]
pub struct Traffic(VecDeque<(Instant, u64)>);

impl Traffic {
    pub fn saw(&mut self, block: u64, now: Instant) {
        while self.0.pop_front_if(|(time, _)| now.duration_since(*time) > SPAN).is_some() {}
        // A reset takes blocks back, and a head that is seen again needs only its latest time.
        while self.0.pop_back_if(|(_, seen)| *seen >= block).is_some() {}
        self.0.push_back((now, block));
    }

    pub fn blocks_in_the_last_minute(&self) -> u64 {
        self.0.front().zip(self.0.back()).map_or(0, |((_, first), (_, last))| last - first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_blocks_seen_to_come_in_the_last_minute_count() {
        let mut traffic = Traffic::default();
        let start = Instant::now();
        assert_eq!(traffic.blocks_in_the_last_minute(), 0);
        let polls = [(0, 5000), (1, 5000), (2, 5300), (61, 5400), (62, 5400), (200, 9000), (201, 3), (202, 10)];
        let counts = polls.map(|(second, block)| {
            traffic.saw(block, start + Duration::from_secs(second));
            traffic.blocks_in_the_last_minute()
        });
        assert_eq!(counts, [0, 0, 300, 400, 100, 0, 0, 7]);
    }
}
