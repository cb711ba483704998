//! The pace of a chain, and the margins that follow from it.

use std::time::Duration;

use crate::rules::networks::{ETHEREUM_BLOCK, Finality, is_dev, preset};
use crate::system::waits::Wait;

/// In milliseconds. A measured time is rounded down to one of these, which keeps the default windows, and so a
/// contract's address, the same from run to run.
const USUAL_BLOCK_TIMES: [u64; 13] = [100, 200, 250, 500, 1000, 2000, 3000, 4000, 5000, 6000, 8000, 10_000, 12_000];
const ROLLUP_CONFIRMATION_TIME: Duration = Duration::from_secs(10);
const MOST_ROLLUP_CONFIRMATIONS: u64 = 50;
/// The requests that one sending takes in a row: a poll, and then the nonce, the prices and the sending itself.
const REQUESTS_TO_SEND: u32 = 6;

/// How long a run of recent blocks took.
#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub blocks: u64,
    pub seconds: u64,
    /// On Arbitrum a contract's `block.number` is Ethereum's.
    pub counts_ethereums_blocks: bool,
}

impl Sample {
    /// Whether the sample is long enough to trust, given that timestamps are whole seconds.
    pub fn is_precise(self) -> bool {
        self.seconds >= 15
    }

    /// `expected` if the timestamps agree with it, or else the measured time.
    fn block_time(self, expected: Duration) -> Duration {
        let Some(millis) = self.seconds.saturating_mul(1000).max(500).checked_div(self.blocks) else { return expected };
        let expected_total = expected.as_millis() as u64 * self.blocks;
        if expected_total.abs_diff(self.seconds.saturating_mul(1000)) <= 1000 {
            return expected;
        }
        let usual = USUAL_BLOCK_TIMES.into_iter().rfind(|usual| *usual <= millis.saturating_add(millis / 16));
        Duration::from_millis(usual.unwrap_or(USUAL_BLOCK_TIMES[0]))
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Timing {
    /// Between the blocks that the RPC counts.
    pub block_time: Duration,
    /// Between the blocks that a contract counts.
    pub contract_block_time: Duration,
    pub confirmations: u64,
    /// The chain makes a block only when there is a transaction, so silence is no fault.
    pub on_demand: bool,
    pub dev: bool,
    /// The usual time that one request takes.
    pub latency: Duration,
}

impl Timing {
    /// Blocks without inclusion after which a transaction is replaced.
    pub const RETRY_BLOCKS: u64 = 2;
    /// Some chains make blocks faster than a transaction travels, and a replacement would only start it afresh.
    pub const TRAVEL_TIME: Duration = Duration::from_secs(1);

    pub fn of(chain_id: u64, sample: Option<Sample>) -> Self {
        let preset = preset(chain_id);
        let dev = is_dev(chain_id);
        let counts_ethereums_blocks = sample.is_some_and(|sample| sample.counts_ethereums_blocks);
        let on_demand = counts_ethereums_blocks || preset.is_some_and(|preset| preset.on_demand);
        let expected = preset.map_or(Duration::from_secs(1), |preset| preset.block_time);
        let measured = sample.map_or(expected, |sample| sample.block_time(expected));
        // A quiet hour says nothing of how fast such a chain can go.
        let block_time = if on_demand { measured.min(expected) } else { measured };
        let confirmations = if dev {
            1
        } else if preset.is_some_and(|preset| matches!(preset.finality, Finality::Sequencer)) {
            spanning(ROLLUP_CONFIRMATION_TIME, block_time).min(MOST_ROLLUP_CONFIRMATIONS)
        } else {
            3
        };
        let contract_block_time = if counts_ethereums_blocks { ETHEREUM_BLOCK } else { block_time };
        Self { block_time, contract_block_time, confirmations, on_demand, dev, latency: Duration::ZERO }
    }

    /// The contract's blocks in a span of time, rounded up.
    pub fn blocks_in(&self, span: Duration) -> u64 {
        spanning(span, self.contract_block_time)
    }

    pub fn time_of(&self, contract_blocks: u64) -> Duration {
        times(self.contract_block_time, contract_blocks)
    }

    /// For how long a stake with this many of the contract's blocks left is worth retrying for.
    pub fn patience_for(&self, contract_blocks: u64) -> Duration {
        // Twice, since the block time is rounded down, and an outage may be the chain's own.
        self.time_of(contract_blocks.saturating_mul(2)).max(Wait::FailingReadsWithStake.duration())
    }

    pub fn time_to_confirm(&self, confirmations: u64) -> Duration {
        times(self.block_time, confirmations)
    }

    pub fn default_window(&self) -> u32 {
        self.blocks_in(Duration::from_secs(600)) as u32
    }

    /// How long a stake may sit in the pool: time for a few replacements, but not for the player to leave.
    pub fn mine_within(&self) -> u64 {
        self.blocks_in(Duration::from_secs(if self.dev { 60 } else { 120 }))
    }

    /// The longest pause between polls. A poll takes two requests, so a pause of a little over a block keeps them under
    /// two a block. On a dev chain requests are free.
    pub fn poll(&self) -> Duration {
        if self.dev { Duration::from_millis(200) } else { (self.block_time * 5 / 4).max(Duration::from_millis(500)) }
    }

    /// The time from the block in which a transaction falls due to the block that holds it, if the first sending is
    /// lost.
    pub fn time_to_land(&self) -> Duration {
        let one_try = self.poll() + self.latency * REQUESTS_TO_SEND + self.block_time;
        one_try * 2 + times(self.block_time, Self::RETRY_BLOCKS).max(Self::TRAVEL_TIME)
    }

    /// How many replacements of a transaction can still be sent, if the last is to be mined within `time_left`.
    pub fn replacements_within(&self, time_left: Duration) -> u32 {
        let between = times(self.block_time, Self::RETRY_BLOCKS).max(Self::TRAVEL_TIME) + self.poll();
        let count = time_left.saturating_sub(self.time_to_land()).as_millis() / between.as_millis();
        u32::try_from(count).unwrap_or(u32::MAX).max(1)
    }

    /// The shortest reveal window with room for the confirmations and one retry.
    pub fn shortest_safe_window(&self, confirmations: u64) -> u64 {
        self.blocks_in(self.time_to_confirm(confirmations) + self.time_to_land())
    }

    /// After this long without a block, blocks have stopped.
    pub fn stall(&self) -> Duration {
        (self.block_time * 5).max(Duration::from_secs(3))
    }
}

fn spanning(span: Duration, block_time: Duration) -> u64 {
    span.as_millis().div_ceil(block_time.as_millis()) as u64
}

fn times(span: Duration, count: u64) -> Duration {
    span * u32::try_from(count).unwrap_or(u32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn measured(chain_id: u64, blocks: u64, seconds: u64) -> Timing {
        Timing::of(chain_id, Some(Sample { blocks, seconds, counts_ethereums_blocks: chain_id == 421_614 }))
    }

    fn margins(timing: Timing) -> (u32, u64, u64, u64) {
        let confirmations = timing.confirmations;
        (timing.default_window(), timing.mine_within(), confirmations, timing.shortest_safe_window(confirmations))
    }

    #[test]
    fn margins_follow_the_measured_pace_and_count_in_the_contracts_blocks() {
        assert_eq!(margins(Timing::of(31_337, None)), (600, 60, 1, 6));
        // One slot was missed.
        assert_eq!(margins(measured(11_155_111, 20, 252)), (50, 10, 3, 10));
        assert_eq!(margins(measured(11_155_111, 20, 20)), (600, 120, 3, 10));
        assert_eq!(margins(measured(84_532, 600, 120)), (3000, 600, 50, 62));
        assert_eq!(margins(measured(84_532, 20, 40)), (300, 60, 5, 12));
        assert_eq!(margins(measured(11_155_420, 600, 150)), (2400, 480, 40, 50));
        assert_eq!(margins(measured(421_614, 20, 900)), (50, 10, 40, 2));
        assert_eq!(margins(measured(77, 20, 98)), (120, 24, 3, 10));
    }

    #[test]
    fn a_slow_endpoint_needs_a_longer_window() {
        let slow = Timing { latency: Duration::from_millis(500), ..measured(77, 20, 20) };
        assert_eq!(slow.shortest_safe_window(3), 16);
    }

    proptest::proptest! {
        #![proptest_config(crate::rules::seeded())]

        #[test]
        fn the_default_window_lasts_nine_minutes_or_more_whatever_the_preset_says(millis in 100u64..12_000, chain in 0usize..4) {
            let timing = measured([77, 84_532, 11_155_111, 11_155_420][chain], 600, millis * 600 / 1000);
            assert!(u64::from(timing.default_window()) * millis >= 540_000);
        }
    }
}
