//! `watch`.

use std::time::Duration;

use futures_util::future::{FusedFuture, FutureExt};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::sleep;

use crate::Result;
use crate::cli::context::events::refused_logs;
use crate::cli::context::{Context, Network};
use crate::cli::report::board::Board;
use crate::cli::report::records::{event_as_json, event_in_words};
use crate::cli::ui::screen::Screen;
use crate::cli::ui::{Ui, input, json};
use crate::eth::{Head, Timing};
use crate::history::ledger::Ledger;
use crate::history::{Change, Extent, Follower};
use crate::single::MatchContract;
use crate::util::text::count;
use crate::util::waits::Wait;

const BETWEEN_FRAMES: Duration = Duration::from_millis(100);

/// A new head, and the events that it added or took back.
type HeadUpdate = (Head, Vec<Change>);

pub async fn run(context: &mut Context) -> Result<()> {
    let (network, contract) = context.contract_with_names().await?;
    let head = contract.chain.head().await?;
    let timing = contract.chain.timing().await?;
    // An offer's window and a reveal's together reach back to the offer of every match that is not overdue.
    let windows = u64::from(contract.terms.offer_blocks) + u64::from(contract.terms.reveal_blocks);
    let blocks = timing.time_of(windows).as_millis() / timing.block_time.as_millis();
    let recent = Extent::Since(head.number.saturating_sub(blocks as u64));
    let ledger = tokio::select! {
        ledger = context.ledger(&network, &contract, head, recent) => ledger?,
        () = context.stop.cancelled() => return Ok(()),
    };
    let (sender, updates) = unbounded_channel();
    let watcher = Watcher { ui: &context.ui, network: &network, contract: &contract, timing, head, ledger, updates };
    let showing = async {
        if input::at_terminal() && !context.options.json {
            watcher.show_board().await
        } else {
            watcher.print_lines(context.options.json).await
        }
    };
    tokio::select! {
        ended = showing => ended,
        () = follow(Follower::after(&contract, head, timing), &contract, sender) => Ok(()),
        () = context.stop.cancelled() => Ok(()),
    }
}

/// Polls the chain for ever. A failed poll is only a warning, since the next one catches up.
async fn follow(mut follower: Follower, contract: &MatchContract, updates: UnboundedSender<HeadUpdate>) {
    loop {
        sleep(follower.poll_interval()).await;
        let before = follower.head().hash;
        match follower.poll().await {
            Ok(changes) if follower.head().hash != before => _ = updates.send((follower.head(), changes)),
            Ok(_) => {}
            Err(error) => contract.chain.warn(refused_logs(error).and("this goes on trying, and will miss nothing")),
        }
    }
}

struct Watcher<'a> {
    ui: &'a Ui,
    network: &'a Network,
    contract: &'a MatchContract,
    timing: Timing,
    head: Head,
    ledger: Ledger,
    updates: UnboundedReceiver<HeadUpdate>,
}

impl Watcher<'_> {
    async fn print_lines(mut self, as_json: bool) -> Result<()> {
        let moves = &self.contract.moves;
        self.ui.news(format!("Watching {} from block {}.", self.network.name, self.head.number + 1));
        while let Some((_, changes)) = self.updates.recv().await {
            for change in changes {
                let (Change::Happened(event) | Change::Undone(event)) = &change;
                let mut document = event_as_json(moves, event);
                let words = |ledger: &Ledger| {
                    event_in_words(self.network, moves, event, event.game.and_then(|game| ledger.games.get(&game)))
                };
                let words = if let Change::Undone(_) = change {
                    document = document.reorged();
                    let words = format!("a reorg took this back: {}", words(&self.ledger));
                    self.ledger.undo(event);
                    words
                } else {
                    self.ledger.add(event);
                    words(&self.ledger)
                };
                let line = if as_json { json::to_line(&document) } else { format!("[{}] {words}", event.moment.block) };
                if !self.ui.say(line) {
                    return Ok(());
                }
            }
            // `watch` may run for months, so games that ended too long ago for a reorg are forgotten.
            let horizon =
                self.ledger.games.values().map(|record| record.latest().block).max().unwrap_or(0).saturating_sub(1000);
            self.ledger.games.retain(|_, record| record.ending.is_none() || record.latest().block > horizon);
        }
        Ok(())
    }

    async fn show_board(mut self) -> Result<()> {
        let mut screen = Screen::open(self.ui)?;
        let mut notice = String::new();
        let reader = self.network.reader(self.contract);
        // The board starts with recent games, while the whole history is read in the background. That read lacks the
        // changes that arrive during it, so they are kept in `meanwhile` and applied to its result.
        let read_all = |head, pause| {
            let reader = &reader;
            Box::pin(async move { sleep(pause).then(|()| reader.read(head, Extent::All, |_, _| {})).await }).fuse()
        };
        let mut reading = read_all(self.head, Duration::ZERO);
        let mut meanwhile: Vec<Change> = Vec::new();
        let mut board = self.board();
        while !screen.wants_to_quit() {
            if let Some(said) = screen.latest_notice() {
                notice = said;
            }
            let foot = if notice.is_empty() && !reading.is_terminated() { " Reading older games..." } else { &notice };
            screen.draw(|frame| board.draw(frame, foot))?;
            tokio::select! {
                () = sleep(BETWEEN_FRAMES) => continue,
                Some((head, changes)) = self.updates.recv() => {
                    self.head = head;
                    for change in &changes {
                        self.ledger.change(change);
                    }
                    let undone = changes.iter().filter(|change| matches!(change, Change::Undone(_))).count() as u64;
                    if undone > 0 {
                        notice = format!(" At block {}, a reorg took back {}.", head.number, count(undone, "event"));
                        reading = read_all(head, Duration::ZERO);
                        meanwhile.clear();
                    } else {
                        // The notice of a reorg stays until the next event.
                        if !notice.contains("reorg") || !changes.is_empty() {
                            notice.clear();
                        }
                        if !reading.is_terminated() {
                            meanwhile.extend(changes);
                        }
                    }
                }
                read = &mut reading => {
                    if let Ok(ledger) = read {
                        self.ledger = ledger;
                        for change in &meanwhile {
                            self.ledger.change(change);
                        }
                    } else {
                        reading = read_all(self.head, Wait::BoardAfterFailure.duration());
                    }
                    meanwhile.clear();
                }
            }
            board = self.board();
        }
        Ok(())
    }

    fn board(&self) -> Board {
        Board::new(self.network, self.contract, &self.ledger, self.head, self.timing)
    }
}
