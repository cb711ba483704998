//! Telling a lagging node from a reorg.
//!
//! A provider's URL often leads to several nodes, some of them a few blocks behind. An older block from one of those
//! looks as if a reorg had undone the newer ones. A real reorg nearly always gives a chain that is at least as long.

use tokio::time::Instant;

use crate::chain::node::{Head, Timing};

/// A head that is further back than this was not given by a lagging node.
const MOST_LAG: u64 = 64;

#[derive(Default)]
pub struct HeadFilter {
    highest: u64,
    behind_since: Option<Instant>,
}

impl HeadFilter {
    /// Whether to act on this head. A lower one is believed only once a lagging node would have caught up.
    pub fn accepts(&mut self, head: Head, timing: Timing, now: Instant) -> bool {
        let lag = self.highest.saturating_sub(head.number);
        if (1..=MOST_LAG).contains(&lag) {
            let time_to_catch_up = timing.time_to_confirm(lag + 1).min(timing.stall());
            if now - *self.behind_since.get_or_insert(now) < time_to_catch_up {
                return false;
            }
        }
        *self = Self { highest: head.number, behind_since: None };
        true
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_lower_head_is_believed_only_if_it_lasts() {
        let mut filter = HeadFilter::default();
        let start = Instant::now();
        // The second, the head's number, and whether it is accepted. Blocks take a second.
        for (second, number, expected) in [
            (0, 100, true),
            (1, 98, false),
            (2, 100, true),
            (3, 98, false),
            (5, 98, false),
            (6, 98, true),
            (6, 1, true),
        ] {
            let head = Head { number, ..Head::default() };
            let now = start + Duration::from_secs(second);
            assert_eq!(filter.accepts(head, Timing::of(77, None), now), expected, "second {second}");
        }
    }
}
