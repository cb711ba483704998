//! `watch` at a terminal: the live board.

use std::time::Duration;

use futures_util::future::{Fuse, FusedFuture};
use tokio::time::{Instant, sleep};

use super::Watcher;
use crate::Result;
use crate::chain::history::{Change, Extent, Gap, Missing};
use crate::cli::report::board::Board;
use crate::cli::ui::screen::Screen;
use crate::rules::text::count;
use crate::system::waits::Wait;

const BETWEEN_FRAMES: Duration = Duration::from_millis(100);

impl Watcher<'_> {
    /// The board starts with recent games, while the whole history is read in the background. That is repeated now and
    /// then, in case the endpoint has left events out.
    pub(super) async fn show_board(mut self) -> Result<()> {
        let mut screen = Screen::open(self.ui)?;
        let mut notice = String::new();
        let mut state_of_history = " Reading older games...".to_owned();
        let mut audit = self.audit(Extent::All);
        let mut next_audit = Instant::now();
        // An audit lacks the changes that arrive during it, so they are applied to its result.
        let mut meanwhile: Vec<Change> = Vec::new();
        let mut board = self.board();
        while !screen.wants_to_quit() {
            if let Some(said) = screen.latest_notice() {
                notice = said;
            }
            let foot = if notice.is_empty() { &state_of_history } else { &notice };
            screen.draw(|width, height| board.draw(width, height, foot));
            if audit.is_terminated() && Instant::now() >= next_audit {
                audit = self.audit(Extent::All);
                meanwhile.clear();
            }
            tokio::select! {
                () = sleep(BETWEEN_FRAMES) => continue,
                Some((head, changes)) = self.updates.recv() => {
                    self.head = head;
                    self.learn_names(&changes).await;
                    for change in &changes {
                        self.ledger.change(change);
                    }
                    if let Some(news) = reorg_in_words(&changes) {
                        notice = format!(" At block {}, {news}.", head.number);
                        audit = Fuse::terminated();
                        next_audit = Instant::now();
                    } else if !notice.contains("At block") || !changes.is_empty() {
                        // The notice of a reorg stays until the next event.
                        notice.clear();
                    }
                    meanwhile.extend(changes);
                }
                read = &mut audit, if !audit.is_terminated() => {
                    next_audit = Instant::now() + if read.is_ok() { Wait::BetweenAudits } else { Wait::BoardAfterFailure }.duration();
                    if let Ok((_, history)) = read {
                        self.ledger = history.ledger;
                        for change in &meanwhile {
                            self.ledger.change(change);
                        }
                        state_of_history = history.missing.as_ref().map(missing_in_words).unwrap_or_default();
                        self.network.load_room_names().await;
                    }
                }
            }
            board = self.board();
        }
        Ok(())
    }

    fn board(&self) -> Board {
        Board::new(&self.network, self.contract, &self.ledger, self.head, self.timing)
    }
}

/// `None` if the changes only add events.
fn reorg_in_words(changes: &[Change]) -> Option<String> {
    if changes.iter().any(|change| matches!(change, Change::Restarted)) {
        return Some("the chain started afresh".into());
    }
    let undone = changes.iter().filter(|change| matches!(change, Change::Undone(_))).count() as u64;
    (undone > 0).then(|| format!("a reorg took back {}", count(undone, "event")))
}

fn missing_in_words(missing: &Missing) -> String {
    let games = count(missing.gaps.iter().map(Gap::game_count).sum(), "game");
    format!(" Incomplete: the endpoint lacks {games}. `rps history --all` says more.")
}
