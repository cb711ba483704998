//! Reading the contracts' events for a command, with a cache and a sign of progress.

use std::time::{Duration, Instant};

use super::{Context, Network, home};
use crate::chain::history::{Extent, History, HistoryReader};
use crate::chain::node::Head;
use crate::chain::single::MatchContract;
use crate::cli::report::missing;
use crate::rules::text::grouped;
use crate::{Error, ErrorKind, Result};

/// A read that takes less than this shows no progress.
const BEFORE_PROGRESS: Duration = Duration::from_millis(500);
/// With no terminal for a spinner, a line of progress is printed this often.
const BETWEEN_LINES: Duration = Duration::from_secs(5);

impl Network {
    /// The reader has a cache on disk, except at the practice table, which saves nothing.
    pub fn reader(&self, contract: &MatchContract) -> HistoryReader {
        HistoryReader::new(contract, home::path("cache").ok().filter(|_| !self.is_practice()).as_deref())
    }
}

impl Context {
    /// It warns of whatever is missing.
    pub async fn history(
        &self,
        network: &Network,
        contract: &MatchContract,
        head: Head,
        extent: Extent,
    ) -> Result<History> {
        let mut next_line = Instant::now() + BEFORE_PROGRESS;
        let mut spinner = None;
        let mut total_blocks = 0;
        let mut total_logs = 0;
        let progress = |blocks: u64, logs: u64| {
            total_blocks += blocks;
            total_logs += logs;
            let text = format!(
                "Reading the chain: {} events in {} blocks so far. After Ctrl-C, the next run goes on from here.",
                grouped(total_logs),
                grouped(total_blocks)
            );
            if spinner.is_none() && Instant::now() >= next_line {
                spinner = self.ui.spinner();
                next_line = Instant::now() + BETWEEN_LINES;
                if spinner.is_none() {
                    self.ui.news(&text);
                }
            }
            if let Some(spinner) = &spinner {
                spinner.show(text);
            }
        };
        let history = network.reader(contract).read(head, extent, progress).await.map_err(refused_logs)?;
        if let Some(missing) = &history.missing {
            self.ui.warn_of(&missing::warning(missing));
        }
        Ok(history)
    }
}

pub fn refused_logs(error: Error) -> Error {
    if error.kind() == ErrorKind::Refused { error.and("it does not give the contract's events") } else { error }
}
