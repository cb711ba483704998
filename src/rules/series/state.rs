//! A series as the contract has it, and what each ending pays.

use std::net::SocketAddrV4;

use alloy::primitives::{Address, B256, FixedBytes, U64, U128, U256};
use serde::{Deserialize, Serialize};

use super::turn::{Role, Turn};
use crate::rules::terms::Terms;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SeriesStatus {
    #[default]
    Unknown,
    Offered,
    Playing,
    Cancelled,
    HostWon,
    GuestWon,
    HostWonByForfeit,
    GuestWonByForfeit,
    HostAbsent,
    GuestAbsent,
}

impl SeriesStatus {
    /// An ending, as the player in this role sees it.
    pub fn result(self, role: Role) -> crate::Status {
        match self.winner() {
            None => crate::Status::Refunded,
            Some(winner) if winner == role => crate::Status::Win,
            Some(_) => crate::Status::Lose,
        }
    }

    /// Every status, in the order of the contract's enum.
    pub const ALL: [Self; 10] = [
        Self::Unknown,
        Self::Offered,
        Self::Playing,
        Self::Cancelled,
        Self::HostWon,
        Self::GuestWon,
        Self::HostWonByForfeit,
        Self::GuestWonByForfeit,
        Self::HostAbsent,
        Self::GuestAbsent,
    ];

    /// The contract's name for the status. JSON and the journal store these strings, so they must never change.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unknown => "Unknown",
            Self::Offered => "Offered",
            Self::Playing => "Playing",
            Self::Cancelled => "Cancelled",
            Self::HostWon => "HostWon",
            Self::GuestWon => "GuestWon",
            Self::HostWonByForfeit => "HostWonByForfeit",
            Self::GuestWonByForfeit => "GuestWonByForfeit",
            Self::HostAbsent => "HostAbsent",
            Self::GuestAbsent => "GuestAbsent",
        }
    }

    pub fn is_live(self) -> bool {
        matches!(self, Self::Offered | Self::Playing)
    }

    pub fn is_final(self) -> bool {
        !self.is_live() && self != Self::Unknown
    }

    pub fn is_forfeit(self) -> bool {
        matches!(self, Self::HostWonByForfeit | Self::GuestWonByForfeit)
    }

    pub fn won_by(role: Role) -> Self {
        role.own_first([Self::HostWon, Self::GuestWon])[0]
    }

    pub fn forfeited_by(role: Role) -> Self {
        match role {
            Role::Host => Self::GuestWonByForfeit,
            Role::Guest => Self::HostWonByForfeit,
        }
    }

    pub fn winner(self) -> Option<Role> {
        match self {
            Self::HostWon | Self::HostWonByForfeit => Some(Role::Host),
            Self::GuestWon | Self::GuestWonByForfeit => Some(Role::Guest),
            _ => None,
        }
    }

    /// Who goes on in a knock-out: the winner, or the one who came.
    pub fn advancer(self) -> Option<Role> {
        self.winner().or(self.absentee().map(Role::other))
    }

    pub fn absentee(self) -> Option<Role> {
        match self {
            Self::HostAbsent => Some(Role::Host),
            Self::GuestAbsent => Some(Role::Guest),
            _ => None,
        }
    }

    /// What a final status pays the player in this role.
    pub fn payout(self, role: Role, stake: U256, terms: &Terms) -> U256 {
        let split = terms.split(stake, !self.is_forfeit());
        match (self.winner(), self.absentee()) {
            (Some(winner), _) if winner == role => split.prize,
            (Some(_), _) => split.bond,
            (_, Some(absentee)) if absentee == role => stake - split.bond,
            (_, Some(_)) => stake + split.bond,
            (None, None) => stake,
        }
    }
}

/// How the turns travel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Path {
    Chain,
    Direct,
    Relay,
}

/// How to reach a host, as their offer says.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Contact {
    pub endpoint: B256,
    pub route: FixedBytes<6>,
}

impl Contact {
    /// The endpoint is 1 and not 0, because filling an empty storage slot later costs more gas.
    pub const CHAIN_ONLY: Self = Self { endpoint: B256::with_last_byte(1), route: FixedBytes::ZERO };

    pub fn new(endpoint: B256, address: Option<SocketAddrV4>) -> Self {
        let route = address.map(|address| FixedBytes(address.ip().octets()).concat_const(address.port().into()));
        Self { endpoint, route: route.unwrap_or_default() }
    }

    pub fn path(self) -> Path {
        if self.endpoint <= Self::CHAIN_ONLY.endpoint {
            return Path::Chain;
        }
        if self.address().is_some() { Path::Direct } else { Path::Relay }
    }

    pub fn address(self) -> Option<SocketAddrV4> {
        let [ip @ .., high, low] = self.route.0;
        (!self.route.is_zero()).then(|| SocketAddrV4::new(ip.into(), u16::from_be_bytes([high, low])))
    }
}

/// A series as the contract shows it. Pairs have the host first. Once it has ended, only its id and status are kept.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SeriesState {
    pub id: u64,
    pub status: SeriesStatus,
    /// In an offer, the guest is the only player whom the host admits, or zero for anyone.
    pub players: [Address; 2],
    pub keys: [Address; 2],
    pub stake: U256,
    pub wins: u8,
    /// The last block in which to join an offer, or to answer a posted turn.
    pub deadline: Option<u64>,
    pub posted: Option<Turn>,
    pub contact: Contact,
}

impl SeriesState {
    pub fn posted_number(&self) -> u32 {
        self.posted.as_ref().map_or(0, |turn| turn.number)
    }

    pub fn best_of(&self) -> u16 {
        best_of(self.wins)
    }

    /// Whether `player` could join this series in `next_block`.
    pub fn is_open_to(&self, player: Address, next_block: u64) -> bool {
        let [host, admitted] = self.players;
        self.status == SeriesStatus::Offered
            && self.deadline >= Some(next_block)
            && host != player
            && (admitted.is_zero() || admitted == player)
    }
}

/// The wins that decide the best of this many throws.
pub fn wins_in_best_of(best_of: u64) -> Result<u8> {
    /// The contract counts wins in a byte.
    const LONGEST: u64 = 509;
    let refuse =
        |problem: String, example: u64| Err(Error::usage(problem).with_hint(format!("for example: {example}")));
    if best_of == 0 {
        return refuse("a series has at least one throw".into(), 1);
    }
    if best_of > LONGEST {
        return refuse(format!("a series is at most the best of {LONGEST}"), LONGEST);
    }
    if best_of.is_multiple_of(2) {
        return refuse(format!("a best of {best_of} could end level: the number must be odd"), best_of + 1);
    }
    Ok(best_of.div_ceil(2) as u8)
}

/// The place in the contract that a series with this id has.
pub fn table_of(id: u64) -> u32 {
    (id >> 32) as u32
}

pub fn first_id_at(table: u32) -> u64 {
    (u64::from(table) << 32) + 1
}

pub fn best_of(wins: u8) -> u16 {
    (2 * u16::from(wins)).saturating_sub(1)
}

/// How many turns of their own a player should be ready to post, and to store. The journal's `stakes` view has the same
/// formula.
pub fn most_turns(wins: u8) -> u32 {
    4 * u32::from(wins) + 4
}

/// What a guest needs in order to join an offer that may not be mined yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgreedOffer {
    pub id: U64,
    pub host_key: Address,
    pub contact: B256,
    pub route: FixedBytes<6>,
    pub join_by: u64,
    /// The offer's tip in wei, so that the join can stay under it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tip: Option<U128>,
}
