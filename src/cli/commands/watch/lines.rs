//! `watch` with no screen: a line for each event.

use futures_util::future::{Fuse, FusedFuture};
use serde::Serialize;
use tokio::time::Instant;

use super::Watcher;
use crate::Result;
use crate::chain::history::ledger::GameRecord;
use crate::chain::history::{Census, Change, Extent, Follower, History, Missing};
use crate::chain::node::Head;
use crate::cli::report::missing::{self, Completeness};
use crate::cli::report::records::{self, GameJson, event_as_json, event_in_words, summary, title};
use crate::cli::ui::json;
use crate::system::waits::Wait;

/// A game that ended this many blocks ago is forgotten, since `watch` may run for months.
const KEPT_BLOCKS: u64 = 1000;

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Correction<'a> {
    /// The endpoint left out some of this game's events when they happened. This is the whole game.
    Missed(Box<GameJson<'a>>),
    Incomplete(Completeness),
}

impl Watcher<'_> {
    /// Returns when nobody reads the lines any more. `at_start` has the games as they were when the watch began.
    pub(super) async fn print_lines(mut self, at_start: Census, as_json: bool) -> Result<()> {
        self.ui.news(format!("Watching {} from block {}.", self.network.name, self.head.number + 1));
        let mut first_unchecked = self.head.number + 1;
        let mut watched = Extent::After(at_start);
        let mut next_audit = Instant::now() + Wait::BetweenAudits.duration();
        let mut audit = Fuse::terminated();
        let mut last_missing = None;
        loop {
            let lines = tokio::select! {
                Some((head, changes)) = self.updates.recv() => {
                    self.head = head;
                    self.learn_names(&changes).await;
                    first_unchecked = first_unchecked.min(head.number);
                    if changes.iter().any(|change| matches!(change, Change::Restarted)) {
                        watched = Extent::All;
                    }
                    if Instant::now() >= next_audit && audit.is_terminated() {
                        next_audit = Instant::now() + Wait::BetweenAudits.duration();
                        audit = self.audit(watched.clone());
                    }
                    changes.iter().filter_map(|change| self.line_for(change, as_json)).collect()
                }
                Ok((head, History { ledger, missing, .. })) = &mut audit, if !audit.is_terminated() => {
                    let is_recent = |record: &&GameRecord| record.latest().block >= first_unchecked;
                    let mut lines = self.correct(ledger.games.values().filter(is_recent), head, as_json);
                    if missing.is_none() {
                        first_unchecked = first_unchecked.max(head.number.saturating_sub(KEPT_BLOCKS / 2));
                    } else if missing != last_missing {
                        lines.extend(missing.as_ref().and_then(|missing| self.tell_missing(missing, as_json)));
                    }
                    last_missing = missing;
                    lines
                }
                else => return Ok(()),
            };
            if !lines.iter().all(|line| self.ui.say(line)) {
                return Ok(());
            }
            let horizon = first_unchecked.min(self.head.number.saturating_sub(KEPT_BLOCKS));
            self.ledger.games.retain(|_, record| record.ending.is_none() || record.latest().block >= horizon);
        }
    }

    /// It applies the change to the ledger too.
    fn line_for(&mut self, change: &Change, as_json: bool) -> Option<String> {
        let moves = &self.contract.moves;
        if !matches!(change, Change::Undone(_)) {
            self.ledger.change(change);
        }
        let (Change::Happened(event) | Change::Undone(event)) = change else {
            self.ui.news("The chain has started afresh.");
            return None;
        };
        let mut document = event_as_json(moves, event);
        let mut words =
            event_in_words(&self.network, moves, event, event.game.and_then(|game| self.ledger.games.get(&game)));
        if matches!(change, Change::Undone(_)) {
            document = document.reorged();
            words.insert_str(0, "a reorg took this back: ");
            self.ledger.change(change);
        }
        Some(if as_json { json::to_line(&document) } else { format!("[{}] {words}", event.moment.block) })
    }

    /// Gives a line for each game that had more events by `head` than were printed.
    fn correct<'r>(&mut self, checked: impl Iterator<Item = &'r GameRecord>, head: Head, as_json: bool) -> Vec<String> {
        let mut lines = Vec::new();
        // The newest events may still be on their way to the follower.
        for record in checked.filter(|record| record.latest().block + Follower::LAG_BLOCKS < head.number) {
            if self.ledger.games.get(&record.game).is_some_and(|printed| printed.since.len() >= record.since.len()) {
                continue;
            }
            self.ledger.games.insert(record.game, record.clone());
            let moves = &self.contract.moves;
            lines.push(if as_json {
                json::to_line(&Correction::Missed(Box::new(records::as_json(moves, record))))
            } else {
                let standing = summary(&self.network, moves, record);
                format!(
                    "[{}] {}: the endpoint gave its events late: {standing}",
                    record.latest().block,
                    title(record.game)
                )
            });
        }
        lines
    }

    fn tell_missing(&self, missing: &Missing, as_json: bool) -> Option<String> {
        self.ui.warn_of(&missing::warning(missing));
        as_json.then(|| json::to_line(&Correction::Incomplete(Completeness::of(Some(missing)))))
    }
}
