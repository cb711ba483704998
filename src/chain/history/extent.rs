//! How much of the history a command needs, and which blocks to read next for it. Nothing here does I/O.

use std::ops::{Range, RangeInclusive};

use alloy::primitives::{Address, U256};
use rangemap::RangeSet;

use super::audit;
use super::audit::Gap;
use super::census::Census;
use super::event::{ContractEvent, EventKind, GameId};
use super::ledger::{GameRecord, Ledger};

#[derive(Clone)]
pub enum Extent {
    All,
    /// Every game, and every collection of fees. The contracts still hold these fees.
    Books {
        fees_held: U256,
    },
    /// The games that were offered from this block on.
    Since(u64),
    /// All that has happened since this census. No game that was offered later, or was live then, can go unnoticed.
    After(Census),
    /// The games that were offered last, of one player or of anyone.
    Latest {
        count: usize,
        player: Option<Address>,
    },
    Game(GameId),
}

/// What a ledger lacks of an extent.
pub struct Needs {
    extent: Extent,
    pub gaps: Vec<Gap>,
    /// The fees that were earned are not those collected and held, so a collection's event is missing.
    pub lacks_collections: bool,
    /// Blocks that may hold events which the contracts' state says nothing of. They are read once, on trust.
    unchecked: RangeSet<u64>,
    /// The oldest game of each gap that the newest-first reading has yet to reach.
    awaited: Vec<GameId>,
}

pub fn half_open(blocks: &RangeInclusive<u64>) -> Range<u64> {
    *blocks.start()..blocks.end().max(blocks.start()) + 1
}

impl Needs {
    pub fn of(extent: &Extent, ledger: &Ledger, census: &Census) -> Self {
        let mut gaps = audit::gaps(ledger, census);
        let mut unchecked = RangeSet::new();
        let first_block = match *extent {
            Extent::Since(block) => block,
            Extent::After(ref earlier) => {
                gaps = gaps.into_iter().filter_map(|gap| gap.after(earlier)).collect();
                earlier.block + 1
            }
            Extent::Latest { count, player } => {
                let oldest = nth_latest(ledger, count, player);
                gaps.retain(|gap| oldest.is_none_or(|oldest| gap.games.end().next() != oldest.game));
                oldest.map_or(0, |oldest| oldest.offered.block)
            }
            Extent::All | Extent::Books { .. } | Extent::Game(_) => 0,
        };
        let is_wanted = |record: &GameRecord| match *extent {
            Extent::Game(game) => record.game == game,
            _ => record.offered.block >= first_block,
        };
        gaps.retain(|gap| match *extent {
            Extent::Game(game) => gap.games.contains(&game),
            Extent::After(_) => true,
            _ if gap.is_partial => *gap.blocks.start() >= first_block,
            _ => *gap.blocks.end() >= first_block,
        });
        if let Extent::Since(block) = *extent {
            // These games may all be older than the extent. Finding that out could take a day's worth of queries.
            for gap in gaps.extract_if(.., |gap| *gap.blocks.start() < block) {
                unchecked.insert(half_open(&(block..=*gap.blocks.end())));
            }
        }
        // The state has no trace of a series' earlier posted turns.
        for record in ledger.games.values().filter(|record| record.game.is_series() && is_wanted(record)) {
            unchecked.insert(half_open(&(record.offered.block..=record.latest().block)));
        }
        let lacks_collections =
            matches!(*extent, Extent::Books { fees_held } if gaps.is_empty() && !ledger.explains(fees_held));
        let oldest_of = |gap: &Gap| if let Extent::Game(game) = *extent { game } else { *gap.games.start() };
        Self {
            extent: extent.clone(),
            awaited: gaps.iter().map(oldest_of).collect(),
            gaps,
            lacks_collections,
            unchecked,
        }
    }

    pub fn is_met(&self) -> bool {
        self.gaps.is_empty() && !self.lacks_collections
    }

    /// The blocks in which the missing events must be.
    pub fn suspect_blocks(&self, ledger: &Ledger, census: &Census) -> RangeSet<u64> {
        let mut blocks: RangeSet<u64> = self.gaps.iter().map(|gap| half_open(&gap.blocks)).collect();
        if self.lacks_collections {
            let first_offer = ledger.games.values().map(|record| record.offered.block).min().unwrap_or(0);
            blocks.insert(half_open(&(first_offer..=census.block)));
        }
        blocks
    }

    /// Blocks that have never been read come first. Only then are suspect ones read again. `spent` has the blocks that
    /// this endpoint has nothing more to say about.
    pub fn blocks_to_read(
        &self,
        suspect: &RangeSet<u64>,
        read: &RangeSet<u64>,
        spent: &RangeSet<u64>,
    ) -> RangeSet<u64> {
        let unread = without(&without(&(suspect | &self.unchecked), read), spent);
        if unread.is_empty() { without(suspect, spent) } else { unread }
    }

    /// Takes the events of one query, and gives whether the ledger is worth checking again before any older block is read.
    pub fn may_be_met_by(&mut self, events: impl Iterator<Item = ContractEvent>) -> bool {
        let mut has_found_some = false;
        for event in events {
            let is_offer = matches!(event.kind, EventKind::Offered { .. });
            if is_offer && matches!(self.extent, Extent::Latest { .. })
                || self.lacks_collections && event.game.is_none()
            {
                return true;
            }
            let is_end = is_offer || matches!(event.kind, EventKind::Settled { .. }) && self.is_partial(event.game);
            if let Some(place) = self.awaited.iter().position(|game| is_end && Some(*game) == event.game) {
                self.awaited.swap_remove(place);
                has_found_some = true;
            }
        }
        has_found_some && self.awaited.is_empty()
    }

    fn is_partial(&self, game: Option<GameId>) -> bool {
        self.gaps.iter().any(|gap| gap.is_partial && Some(*gap.games.start()) == game)
    }
}

/// `None` if the ledger has fewer games.
fn nth_latest(ledger: &Ledger, count: usize, player: Option<Address>) -> Option<&GameRecord> {
    let games = ledger.games.values().filter(|record| player.is_none_or(|player| record.side_of(player).is_some()));
    let mut games: Vec<&GameRecord> = games.collect();
    games.sort_by_key(|record| record.offered.block);
    games.into_iter().nth_back(count.saturating_sub(1))
}

pub fn without(blocks: &RangeSet<u64>, others: &RangeSet<u64>) -> RangeSet<u64> {
    blocks.iter().flat_map(|range| others.gaps(range)).collect()
}
