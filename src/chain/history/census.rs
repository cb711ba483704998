//! What the contracts' own state says of their games. Logs are checked against this.

use std::collections::BTreeMap;

use super::event::GameId;
use super::ledger::Ledger;
use crate::Result;
use crate::chain::node::Head;
use crate::chain::series::SeriesContract;
use crate::chain::single::MatchContract;
use crate::rules::series::state::SeriesStatus;

#[derive(Clone, Default)]
pub struct Census {
    pub block: u64,
    /// The latest match, and the latest series at each table. Ids are issued in order, so these give every game.
    pub latest: Vec<GameId>,
    /// The games that have not ended.
    pub live: BTreeMap<GameId, GameStage>,
}

/// How far a live game has come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct GameStage {
    pub is_paired: bool,
    /// A match's revealed moves, the host's first.
    pub moves: [Option<u8>; 2],
    /// The number of a series' last posted turn, or 0.
    pub posted: u32,
}

impl Census {
    /// `known` only saves requests.
    pub async fn take(matches: &MatchContract, head: Head, known: &Ledger) -> Result<Self> {
        let block = head.number;
        let mut census = Self { block, ..Self::default() };
        let last_known = known.games.range(..GameId::Series(0)).next_back();
        let guess = last_known.map_or(0, |(game, _)| game.number() / 2 + 1);
        let (count, seats, series) = tokio::try_join!(
            matches.match_count(guess, block),
            matches.live_seats(head),
            SeriesContract::find(matches, block)
        )?;
        census.latest.extend(count.checked_sub(1).map(|last| GameId::Match(2 * last)));
        for seat in seats.found.iter().filter(|seat| seat.index.is_multiple_of(2)) {
            let stage = GameStage { is_paired: seat.is_paired(), moves: [seat.own.shown, seat.other.shown], posted: 0 };
            census.live.insert(GameId::Match(seat.index), stage);
        }

        let Some(series) = series else { return Ok(census) };
        let live = series.live(block).await?.found;
        census.latest.extend(series.latest_ids(&live, block).await?.into_iter().map(GameId::Series));
        for state in live {
            let stage = GameStage {
                is_paired: state.status == SeriesStatus::Playing,
                moves: [None; 2],
                posted: state.posted_number(),
            };
            census.live.insert(GameId::Series(state.id), stage);
        }
        Ok(census)
    }

    pub fn has(&self, game: GameId) -> bool {
        self.latest.iter().any(|latest| (latest.first_of_its_kind()..=*latest).contains(&game))
    }
}
