//! The engine's writes to the journal. They are made in order and beside the loop, and kept until they succeed.

use std::sync::Arc;

use rusqlite::Connection;
use tokio::time::Instant;

use super::background_job::{BackgroundJob, Wakeup};
use crate::store::journal::Journal;
use crate::system::waits::Wait;
use crate::{Error, Result};

type Write = Arc<dyn Fn(&Connection) -> rusqlite::Result<()> + Send + Sync>;

/// A write's place in the queue, counting every write from 1.
#[derive(Clone, Copy)]
pub struct WriteId(usize);

pub struct WriteQueue {
    journal: Journal,
    wakeup: Wakeup,
    unsaved: Vec<Write>,
    saved_count: usize,
    /// The batch that is being written. It gives its number of writes, and whether it succeeded.
    writing: Option<BackgroundJob<(usize, Result<()>)>>,
    last_start: Instant,
    /// The last batch's error, with the place of that batch's last write.
    failure: Option<(usize, Error)>,
}

impl WriteQueue {
    pub fn new(journal: Journal, wakeup: Wakeup) -> Self {
        Self {
            journal,
            wakeup,
            unsaved: Vec::new(),
            saved_count: 0,
            writing: None,
            last_start: Instant::now(),
            failure: None,
        }
    }

    pub fn push(&mut self, write: impl Fn(&Connection) -> rusqlite::Result<()> + Send + Sync + 'static) -> WriteId {
        self.unsaved.push(Arc::new(write));
        self.latest()
    }

    pub fn latest(&self) -> WriteId {
        WriteId(self.saved_count + self.unsaved.len())
    }

    /// Whether a write is on disk. `None` until the write has been tried.
    pub fn outcome(&self, WriteId(place): WriteId) -> Option<Result<()>> {
        if place <= self.saved_count {
            return Some(Ok(()));
        }
        self.failure.as_ref().filter(|(tried, _)| place <= *tried).map(|(_, error)| Err(error.clone()))
    }

    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref().map(|(_, error)| error)
    }

    /// Records the outcome of a batch that has ended, and starts writing the rest.
    pub fn advance(&mut self) {
        if let Some(written) = BackgroundJob::collect(&mut self.writing) {
            self.record(written);
        }
        let is_worth_trying =
            self.outcome(self.latest()).is_none() || self.last_start.elapsed() >= Wait::AfterFailedWrite.duration();
        if self.writing.is_none() && !self.unsaved.is_empty() && is_worth_trying {
            let journal = self.journal.clone();
            let writes = self.unsaved.clone();
            let count = writes.len();
            let write_all = move |database: &Connection| writes.iter().try_for_each(|write| write(database));
            let work = async move { (count, journal.off_thread(|journal| journal.write(write_all)).await) };
            self.writing = Some(BackgroundJob::start(&self.wakeup, work));
            self.last_start = Instant::now();
        }
    }

    /// Waits for the queued writes until `deadline`, and gives whether all are on disk.
    pub async fn flush(&mut self, deadline: Instant) -> bool {
        while self.outcome(self.latest()).is_none() {
            self.advance();
            let patience = deadline.saturating_duration_since(Instant::now());
            let Some(written) = BackgroundJob::collect_within(&mut self.writing, patience).await else { break };
            self.record(written);
        }
        self.unsaved.is_empty()
    }

    fn record(&mut self, (count, outcome): (usize, Result<()>)) {
        self.failure = outcome.err().map(|error| (self.saved_count + count, error));
        if self.failure.is_none() {
            self.unsaved.drain(..count);
            self.saved_count += count;
        }
    }
}
