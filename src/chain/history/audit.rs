//! Finding what a ledger lacks, by comparing it with the contracts' state. Nothing here does I/O, or trusts an endpoint
//! to say that it has left logs out.

use std::ops::RangeInclusive;

use super::census::{Census, GameStage};
use super::event::GameId;
use super::ledger::{GameEvent, GameRecord, Ledger};
use crate::rules::series::state::SeriesStatus;

/// Games whose events the ledger lacks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gap {
    /// Matches in a row, or series in a row at one table.
    pub games: RangeInclusive<GameId>,
    /// The ledger has the one game's offer, but not all that followed it.
    pub is_partial: bool,
    /// Where to look for the offers, or for the rest of the one game.
    pub blocks: RangeInclusive<u64>,
}

impl Gap {
    /// The part of the gap that concerns games which were live at an earlier census, or were offered since.
    pub fn after(self, earlier: &Census) -> Option<Self> {
        if self.is_partial && earlier.live.contains_key(self.games.start()) {
            return Some(self);
        }
        let (first, last) = self.games.into_inner();
        let known = earlier.latest.iter().find(|game| game.first_of_its_kind() == first.first_of_its_kind());
        let first = known.map_or(first, |known| known.next().max(first));
        let blocks = (earlier.block + 1).max(*self.blocks.start())..=*self.blocks.end();
        (first <= last).then_some(Self { games: first..=last, blocks, is_partial: self.is_partial })
    }

    pub fn game_count(&self) -> u64 {
        let apart = self.games.end().number() - self.games.start().number();
        1 + if self.games.start().is_series() { apart } else { apart / 2 }
    }
}

pub fn gaps(ledger: &Ledger, census: &Census) -> Vec<Gap> {
    let mut gaps = Vec::new();
    for latest in &census.latest {
        let mut expected = latest.first_of_its_kind();
        let mut last_offer = 0;
        for (game, record) in ledger.games.range(expected..=*latest) {
            let offer = record.offered.block;
            if *game > expected {
                gaps.push(Gap { games: expected..=game.previous(), is_partial: false, blocks: last_offer..=offer });
            }
            if !is_whole(record, census.live.get(game)) {
                let last = if record.ending.is_some() { record.latest().block } else { census.block };
                gaps.push(Gap { games: *game..=*game, is_partial: true, blocks: offer..=last });
            }
            expected = game.next();
            last_offer = offer;
        }
        if expected <= *latest {
            gaps.push(Gap { games: expected..=*latest, is_partial: false, blocks: last_offer..=census.block });
        }
    }
    gaps
}

/// `live` is `None` for a game that has ended.
fn is_whole(record: &GameRecord, live: Option<&GameStage>) -> bool {
    let ending = match (live, record.ending) {
        (Some(stage), None) => return *stage == stage_of(record),
        (None, Some(ending)) => ending,
        _ => return false,
    };
    if let Some(status) = ending.status {
        return record.is_paired() == (status != SeriesStatus::Cancelled);
    }
    let was_cancelled = ending.payouts[0] == record.stake && ending.payouts[1].is_zero();
    if !record.is_paired() {
        return was_cancelled;
    }
    // The second reveal settles a match in its own transaction. A forfeit is claimed in another, after one reveal.
    let settling = record.latest().transaction;
    let ends_with_reveal = record
        .since
        .iter()
        .any(|(moment, event)| matches!(event, GameEvent::Revealed(_)) && moment.transaction == settling);
    let is_decided = ending.payouts[0] != ending.payouts[1];
    let reveals = record.moves.iter().flatten().count();
    reveals
        == if ends_with_reveal {
            2
        } else if is_decided {
            1
        } else {
            0
        }
}

fn stage_of(record: &GameRecord) -> GameStage {
    let posted = record.since.iter().rev().find_map(|(_, event)| match event {
        GameEvent::Posted { number, .. } => Some(*number),
        _ => None,
    });
    GameStage { is_paired: record.is_paired(), moves: record.moves, posted: posted.unwrap_or(0) }
}
