//! Whether to try a failed request again, and after how long. Nothing here touches the network or reads a clock.

use std::time::Duration;

use super::Fault;
use crate::system::waits::Wait;

/// The pauses between tries of one request, in milliseconds.
pub const PAUSES: [u64; 12] = [10, 20, 40, 80, 150, 200, 300, 400, 500, 600, 700, 800];
/// A backend that lags rejects a read of a block that it has not seen, so a rejection is retried. After this many, the
/// block is probably gone in a reorg, and the caller had better read the new head.
const MOST_REJECTIONS: usize = 8;
/// For a request that the caller can do without, or will repeat.
const FEW_TRIES: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retry {
    After(Duration),
    GiveUp,
}

/// The policy for one read, which is tried at each endpoint in rotation.
pub struct RetryPolicy {
    endpoints: usize,
    is_optional: bool,
    tries: usize,
    rejections: usize,
    /// Answers that tell this client to stay away, for good or for longer than it can wait.
    denials: usize,
}

impl RetryPolicy {
    pub fn new(endpoints: usize, is_optional: bool) -> Self {
        Self { endpoints, is_optional, tries: 0, rejections: 0, denials: 0 }
    }

    /// How many tries have failed.
    pub fn tries(&self) -> usize {
        self.tries
    }

    /// Counts a failed try, and says what to do next. `elapsed` is the time since the first try began.
    pub fn after(&mut self, fault: &Fault, elapsed: Duration) -> Retry {
        self.count(fault);
        match PAUSES.get(self.tries - 1) {
            Some(pause) if !self.is_hopeless(fault, elapsed) => Retry::After(Duration::from_millis(*pause)),
            _ => Retry::GiveUp,
        }
    }

    fn count(&mut self, fault: &Fault) {
        self.tries += 1;
        match fault {
            Fault::Rejected(_) => self.rejections += 1,
            Fault::Denied(_) => self.denials += 1,
            Fault::Limited(_, Some(pause)) if *pause > Wait::LongestRetryAfter.duration() => self.denials += 1,
            _ => {}
        }
    }

    fn is_hopeless(&self, fault: &Fault, elapsed: Duration) -> bool {
        let twice_at_each_endpoint = 2 * self.endpoints;
        if self.rejections >= MOST_REJECTIONS || self.denials >= twice_at_each_endpoint {
            return true;
        }
        // A rate limit passes, so it is waited out unless every endpoint has said to stay away.
        if matches!(fault, Fault::Limited(..)) {
            return self.denials >= self.endpoints;
        }
        let has_had_its_few_tries = self.is_optional && self.tries >= FEW_TRIES.max(self.endpoints);
        let is_out_of_time = elapsed > Wait::AllRetries.duration() && self.tries >= twice_at_each_endpoint;
        has_had_its_few_tries || is_out_of_time
    }
}

/// The policy for a transaction that one endpoint has failed to take `tries` times, with no clear refusal. A silent
/// endpoint is not tried again if there are backups.
pub fn after_failed_send(fault: &Fault, tries: usize, endpoints: usize) -> Retry {
    let may_retry = match fault {
        Fault::Limited(..) => tries < PAUSES.len(),
        Fault::Unanswered(_) => tries < FEW_TRIES && endpoints == 1,
        _ => false,
    };
    if may_retry { Retry::After(Duration::from_millis(PAUSES[tries])) } else { Retry::GiveUp }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SILENT: Fault = Fault::Unanswered(String::new());
    const REJECTED: Fault = Fault::Rejected(String::new());
    const DENIED: Fault = Fault::Denied(String::new());
    const LIMITED: Fault = Fault::Limited(String::new(), None);
    const LIMITED_FOR_AN_HOUR: Fault = Fault::Limited(String::new(), Some(Duration::from_secs(3600)));

    #[test]
    fn a_read_gets_as_many_tries_as_its_fault_deserves() {
        let quick = Duration::ZERO;
        let slow = Duration::from_secs(60);
        // The fault, the endpoints, whether the read is optional, the time taken, and the tries that it gets.
        for (fault, endpoints, is_optional, elapsed, expected) in [
            (SILENT, 1, false, quick, 13),
            (SILENT, 1, false, slow, 2),
            (SILENT, 3, false, slow, 6),
            (SILENT, 1, true, quick, 3),
            (SILENT, 4, true, quick, 4),
            (REJECTED, 1, false, quick, 8),
            (DENIED, 2, false, quick, 4),
            (LIMITED, 1, true, slow, 13),
            (LIMITED_FOR_AN_HOUR, 2, false, quick, 2),
        ] {
            let mut policy = RetryPolicy::new(endpoints, is_optional);
            while policy.after(&fault, elapsed) != Retry::GiveUp {}
            assert_eq!(policy.tries(), expected, "{fault:?} at {endpoints} endpoints");
        }
    }

    #[test]
    fn the_pauses_grow_from_the_shortest() {
        let mut policy = RetryPolicy::new(1, false);
        for milliseconds in [10, 20, 40] {
            assert_eq!(policy.after(&SILENT, Duration::ZERO), Retry::After(Duration::from_millis(milliseconds)));
        }
    }

    #[test]
    fn a_send_is_repeated_only_for_a_rate_limit_or_a_lone_silent_endpoint() {
        for (fault, endpoints, expected) in [(LIMITED, 2, 12), (SILENT, 1, 3), (SILENT, 2, 1), (REJECTED, 1, 1)] {
            let tries = (1..20).find(|tries| after_failed_send(&fault, *tries, endpoints) == Retry::GiveUp);
            assert_eq!(tries, Some(expected), "{fault:?} at {endpoints} endpoints");
        }
    }
}
