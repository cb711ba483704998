//! The time for which a machine has been running. Nobody else is blamed for a time in which this process was suspended.

use std::time::Duration;

/// A driver gives its machine an input at least this often.
pub const TICK: Duration = Duration::from_millis(250);
/// A longer gap between two inputs is a pause.
const LONGEST_GAP: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Clock {
    running: Duration,
    last_read: Option<Duration>,
}

impl Clock {
    /// Takes the wall clock's time, which unlike a monotonic one goes on while a laptop sleeps. Gives false after a pause.
    pub fn advance(&mut self, wall_time: Duration) -> bool {
        let gap = wall_time.saturating_sub(self.last_read.replace(wall_time).unwrap_or(wall_time));
        let was_running = gap <= LONGEST_GAP;
        self.running += if was_running { gap } else { TICK };
        was_running
    }

    pub fn now(&self) -> Duration {
        self.running
    }

    pub fn has_passed(&self, span: Duration, since: Duration) -> bool {
        self.running >= since + span
    }
}
