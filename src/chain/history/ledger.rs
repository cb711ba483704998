//! A record of each game, built from events. Nothing here does I/O.

use std::collections::BTreeMap;

use alloy::primitives::{Address, B256, U256};

use super::Change;
use super::event::{ContractEvent, EventKind, GameId, Moment};
use crate::rules::series::state::SeriesStatus;
use crate::rules::status::Status;

#[derive(Clone, Default)]
pub struct Ledger {
    /// A game whose offer was not read is not here.
    pub games: BTreeMap<GameId, GameRecord>,
    /// The fees that owners have taken out.
    pub collected: U256,
}

/// One game. Each array of two has the host's value first.
#[derive(Clone)]
pub struct GameRecord {
    pub game: GameId,
    /// The guest is zero until one joins.
    pub players: [Address; 2],
    /// Whom the offer named, or zero.
    pub against: Address,
    pub stake: U256,
    /// The throws that a player must win to take a series, or 0 for a single match.
    pub wins: u8,
    pub offer_deadline: u64,
    pub moves: [Option<u8>; 2],
    pub ending: Option<Settlement>,
    pub offered: Moment,
    /// The game's events after the offer, oldest first.
    pub since: Vec<(Moment, GameEvent)>,
}

#[derive(Clone, Copy)]
pub struct Settlement {
    pub payouts: [U256; 2],
    pub fee: U256,
    pub status: Option<SeriesStatus>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GameEvent {
    Paired,
    Revealed(usize),
    Posted { number: u32, score: [u8; 2], throw: Option<[u8; 2]> },
    Settled,
}

impl Ledger {
    pub fn add(&mut self, ContractEvent { moment, game, kind }: &ContractEvent) {
        match (*game, *kind) {
            (None, EventKind::Collected { amount, .. }) => self.collected = self.collected.saturating_add(amount),
            (Some(game), EventKind::Offered { host, against, stake, wins, deadline }) => {
                let record = GameRecord {
                    game,
                    players: [host, Address::ZERO],
                    against,
                    stake,
                    wins,
                    offer_deadline: deadline,
                    moves: [None; 2],
                    ending: None,
                    offered: *moment,
                    since: Vec::new(),
                };
                self.games.insert(game, record);
            }
            (Some(game), kind) => {
                if let Some(record) = self.games.get_mut(&game) {
                    record.add(*moment, kind);
                }
            }
            (None, _) => {}
        }
    }

    /// Takes an event back. It must be the latest event of its game.
    pub fn undo(&mut self, ContractEvent { game, kind, .. }: &ContractEvent) {
        match (*game, *kind) {
            (None, EventKind::Collected { amount, .. }) => self.collected = self.collected.saturating_sub(amount),
            (Some(game), EventKind::Offered { .. }) => _ = self.games.remove(&game),
            (Some(game), _) => {
                if let Some(record) = self.games.get_mut(&game) {
                    record.undo();
                }
            }
            (None, _) => {}
        }
    }

    pub fn change(&mut self, change: &Change) {
        match change {
            Change::Happened(event) => self.add(event),
            Change::Undone(event) => self.undo(event),
            Change::Restarted => *self = Self::default(),
        }
    }

    /// Whether the games' fees are those that were collected and those that the contracts still hold.
    pub fn explains(&self, fees_held: U256) -> bool {
        let fees = self.games.values().filter_map(|record| record.ending).map(|ending| ending.fee);
        fees.fold(U256::ZERO, U256::saturating_add) == self.collected.saturating_add(fees_held)
    }

    /// The games that were joined and have ended, in the order in which they ended.
    pub fn played(&self) -> Vec<&GameRecord> {
        let mut played: Vec<&GameRecord> =
            self.games.values().filter(|record| record.is_paired() && record.ending.is_some()).collect();
        played.sort_by_key(|record| record.latest().block);
        played
    }
}

impl GameRecord {
    fn add(&mut self, moment: Moment, kind: EventKind) {
        let game_event = match kind {
            EventKind::Paired { guest } => {
                self.players[1] = guest;
                GameEvent::Paired
            }
            EventKind::Revealed { side, choice } => {
                self.moves[side] = Some(choice);
                GameEvent::Revealed(side)
            }
            EventKind::Posted { number, score, throw } => GameEvent::Posted { number, score, throw },
            EventKind::Settled { payouts, fee, status } => {
                self.ending = Some(Settlement { payouts, fee, status });
                GameEvent::Settled
            }
            _ => return,
        };
        self.since.push((moment, game_event));
    }

    fn undo(&mut self) {
        match self.since.pop() {
            Some((_, GameEvent::Paired)) => self.players[1] = Address::ZERO,
            Some((_, GameEvent::Revealed(side))) => self.moves[side] = None,
            Some((_, GameEvent::Settled)) => self.ending = None,
            _ => {}
        }
    }

    /// A series' score in the last turn that was posted to the contract.
    pub fn score(&self) -> [u8; 2] {
        let posted = |(_, game_event): &(Moment, GameEvent)| {
            if let GameEvent::Posted { score, .. } = game_event { Some(*score) } else { None }
        };
        self.since.iter().rev().find_map(posted).unwrap_or_default()
    }

    pub fn is_paired(&self) -> bool {
        !self.players[1].is_zero()
    }

    pub fn paired(&self) -> Option<Moment> {
        self.since.iter().find(|(_, game_event)| *game_event == GameEvent::Paired).map(|(moment, _)| *moment)
    }

    pub fn side_of(&self, player: Address) -> Option<usize> {
        self.players.iter().position(|seated| *seated == player && !player.is_zero())
    }

    pub fn latest(&self) -> Moment {
        self.since.last().map_or(self.offered, |(moment, _)| *moment)
    }

    /// The game's transactions, oldest first and without repeats.
    pub fn transactions(&self) -> Vec<B256> {
        let mut all: Vec<B256> = [self.offered]
            .iter()
            .chain(self.since.iter().map(|(moment, _)| moment))
            .map(|moment| moment.transaction)
            .collect();
        all.dedup();
        all
    }

    /// When the time to reveal or to answer began: at a match's pairing, or at a series' last posted turn.
    pub fn clock_start(&self) -> Option<Moment> {
        let starts_it = |game_event| {
            matches!((game_event, self.game), (GameEvent::Posted { .. }, _) | (GameEvent::Paired, GameId::Match(_)))
        };
        self.since.iter().rfind(|(_, game_event)| starts_it(*game_event)).map(|(moment, _)| *moment)
    }

    /// The result for the host (side 0) or the guest (side 1). `None` until the game has ended.
    pub fn result(&self, side: usize) -> Option<Status> {
        let Settlement { payouts, status, .. } = self.ending?;
        let is_decided = status.map_or(self.is_paired(), |status| status.winner().is_some());
        let status = if is_decided && payouts[side] > payouts[1 - side] {
            Status::Win
        } else if is_decided && payouts[side] < payouts[1 - side] {
            Status::Lose
        } else if self.moves.iter().all(Option::is_some) {
            Status::Tie
        } else {
            Status::Refunded
        };
        Some(status)
    }

    pub fn winner(&self) -> Option<usize> {
        (0..2).find(|side| self.result(*side) == Some(Status::Win))
    }
}
