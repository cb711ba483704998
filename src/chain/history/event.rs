//! The events of both contracts, in one form.

use alloy::primitives::{Address, B256, U256};
use alloy::sol_types::SolEventInterface;

use crate::chain::node::Logged;
use crate::chain::single::bindings::Rps::IRockPaperScissorsEvents as OfMatch;
use crate::rules::series::bindings::ISeries::ISeriesEvents as OfSeries;
use crate::rules::series::state::{SeriesStatus, first_id_at, table_of};
use crate::rules::series::turn::FIRST_MOVE;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum GameId {
    /// A match goes by the host's index.
    Match(u64),
    Series(u64),
}

impl GameId {
    pub fn of_seat(index: u64) -> Self {
        Self::Match(index & !1)
    }

    pub fn number(self) -> u64 {
        let (Self::Match(number) | Self::Series(number)) = self;
        number
    }

    /// The first match, or the first series at the same table.
    pub fn first_of_its_kind(self) -> Self {
        match self {
            Self::Match(_) => Self::Match(0),
            Self::Series(id) => Self::Series(first_id_at(table_of(id))),
        }
    }

    /// The next match, or the next series at the same table.
    pub fn next(self) -> Self {
        match self {
            Self::Match(index) => Self::Match(index.saturating_add(2)),
            Self::Series(id) => Self::Series(id.saturating_add(1)),
        }
    }

    pub fn previous(self) -> Self {
        match self {
            Self::Match(index) => Self::Match(index.saturating_sub(2)),
            Self::Series(id) => Self::Series(id.saturating_sub(1)),
        }
    }

    pub fn is_series(self) -> bool {
        matches!(self, Self::Series(_))
    }
}

/// The block, time and transaction of an event.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Moment {
    pub block: u64,
    /// Unix time.
    pub time: u64,
    pub transaction: B256,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ContractEvent {
    pub moment: Moment,
    /// `None` for events about ownership, fees and credit.
    pub game: Option<GameId>,
    pub kind: EventKind,
}

/// Each array of two has the host's value first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    /// `wins` is 0 for a single match.
    Offered {
        host: Address,
        against: Address,
        stake: U256,
        wins: u8,
        deadline: u64,
    },
    Paired {
        guest: Address,
    },
    Revealed {
        side: usize,
        choice: u8,
    },
    /// A series' turn was posted. `throw` has both moves if the turn completes a throw.
    Posted {
        number: u32,
        score: [u8; 2],
        throw: Option<[u8; 2]>,
    },
    /// A match has no `status`.
    Settled {
        payouts: [U256; 2],
        fee: U256,
        status: Option<SeriesStatus>,
    },
    Deployed {
        owner: Address,
        is_series: bool,
    },
    Credited {
        account: Address,
        amount: U256,
    },
    Withdrawn {
        account: Address,
        amount: U256,
    },
    Collected {
        owner: Address,
        amount: U256,
    },
    OwnerProposed {
        owner: Address,
    },
    OwnerChanged {
        owner: Address,
    },
}

/// Turns logs into events. The logs must come in order, because a match's offer takes two: its terms, then its host.
pub struct Decoder {
    series_contract: Address,
    terms: Option<(U256, Address, U256, u64)>,
}

impl Decoder {
    pub fn new(series_contract: Address) -> Self {
        Self { series_contract, terms: None }
    }

    pub fn decode(&mut self, log: &Logged) -> Option<ContractEvent> {
        let is_series = log.address == self.series_contract;
        let of_series =
            if is_series { OfSeries::decode_raw_log(&log.topics, &log.data).ok().and_then(of_series) } else { None };
        let (game, kind) = match of_series {
            Some((id, kind)) => (Some(GameId::Series(id)), kind),
            // Both contracts declare the same events for ownership, fees and credit, so one decoder reads those.
            None => self.of_match(OfMatch::decode_raw_log(&log.topics, &log.data).ok()?, is_series)?,
        };
        let block = log.block_number.to();
        let time = log.block_timestamp.unwrap_or_default().to();
        Some(ContractEvent { moment: Moment { block, time, transaction: log.transaction_hash }, game, kind })
    }

    fn of_match(&mut self, event: OfMatch, is_series: bool) -> Option<(Option<GameId>, EventKind)> {
        let game = |index: U256| Some(GameId::of_seat(index.saturating_to()));
        Some(match event {
            OfMatch::Offered(offer) => {
                self.terms = Some((offer.index, offer.opponent, offer.stake, offer.deadline.saturating_to()));
                return None;
            }
            OfMatch::MakeAmove(made) if made.index.bit(0) => (game(made.index), EventKind::Paired { guest: made.addr }),
            OfMatch::MakeAmove(made) => {
                // A reply that was cut short can leave one offer's terms before another's host.
                let (_, against, stake, deadline) = self.terms.take().filter(|(index, ..)| *index == made.index)?;
                (game(made.index), EventKind::Offered { host: made.addr, against, stake, wins: 0, deadline })
            }
            OfMatch::Shown(shown) => {
                let side = if shown.index.bit(0) { 1 } else { 0 };
                (game(shown.index), EventKind::Revealed { side, choice: shown.r#move })
            }
            OfMatch::Settled(end) => (
                game(end.index),
                EventKind::Settled { payouts: [end.hostPayout, end.guestPayout], fee: end.fee, status: None },
            ),
            OfMatch::Credited(credit) => (None, EventKind::Credited { account: credit.account, amount: credit.amount }),
            OfMatch::Withdrawn(paid) => (None, EventKind::Withdrawn { account: paid.account, amount: paid.amount }),
            OfMatch::Collected(paid) => (None, EventKind::Collected { owner: paid.owner, amount: paid.amount }),
            OfMatch::OwnershipTransferStarted(change) => (None, EventKind::OwnerProposed { owner: change.newOwner }),
            OfMatch::OwnershipTransferred(first) if first.previousOwner.is_zero() => {
                (None, EventKind::Deployed { owner: first.newOwner, is_series })
            }
            OfMatch::OwnershipTransferred(change) => (None, EventKind::OwnerChanged { owner: change.newOwner }),
        })
    }
}

fn of_series(event: OfSeries) -> Option<(u64, EventKind)> {
    Some(match event {
        OfSeries::Opened(offer) => {
            let host = offer.host;
            let against = offer.guest;
            let deadline = offer.joinBy.to();
            (offer.id, EventKind::Offered { host, against, stake: offer.stake, wins: offer.wins, deadline })
        }
        OfSeries::Joined(join) => (join.id, EventKind::Paired { guest: join.guest }),
        OfSeries::Posted(turn) => {
            let throw =
                (turn.number > FIRST_MOVE && turn.number.is_multiple_of(2)).then_some([turn.r#move, turn.lastMove]);
            (turn.id, EventKind::Posted { number: turn.number, score: [turn.hostWins, turn.guestWins], throw })
        }
        OfSeries::Ended(end) => (
            end.id,
            EventKind::Settled {
                payouts: [end.hostPayout, end.guestPayout],
                fee: end.fee,
                status: Some(end.status.into()),
            },
        ),
        _ => return None,
    })
}
