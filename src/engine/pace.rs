//! How often to look at the chain.

use std::time::Duration;

use tokio::time::Instant;

use crate::Result;
use crate::eth::{Chain, Head};

const DEV_QUICKEST: Duration = Duration::from_millis(2);
const DEV_SLOWEST: Duration = Duration::from_millis(200);
const PUBLIC_QUICKEST: Duration = Duration::from_millis(500);

pub struct Pace {
    /// `None` on a dev chain, where requests are free.
    fixed: Option<Duration>,
    stall: Duration,
    pause: Duration,
    block: u64,
    block_seen: Instant,
}

impl Pace {
    pub async fn of(chain: &Chain) -> Result<Self> {
        let timing = chain.timing().await?;
        // A look takes two requests, so a little over a block keeps them under two a block.
        let fixed = (!chain.is_dev()).then(|| (timing.observed_block_time * 5 / 4).max(PUBLIC_QUICKEST));
        Ok(Self { fixed, stall: timing.stall(), pause: DEV_QUICKEST, block: 0, block_seen: Instant::now() })
    }

    pub fn saw(&mut self, head: Head) {
        // A backend that lags is no sign of life.
        if head.number > self.block {
            (self.block, self.block_seen) = (head.number, Instant::now());
        }
    }

    /// Blocks have stopped coming.
    pub fn stalled(&self) -> bool {
        self.block_seen.elapsed() >= self.stall
    }

    /// Something happened, and more is likely soon.
    pub fn quicken(&mut self) {
        self.pause = DEV_QUICKEST;
    }

    pub async fn wait(&mut self) {
        tokio::time::sleep(self.fixed.unwrap_or(self.pause)).await;
        self.pause = (self.pause * 5 / 4).min(DEV_SLOWEST);
    }
}
