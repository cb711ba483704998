//! What a sitting asks of the chain, and what it hears back. Stakes are numbered from 0 within the sitting.

use std::net::SocketAddr;

use alloy::primitives::{Address, I256, U64, U256};
use serde::{Deserialize, Serialize};

use super::{Outcome, WonBy};
use crate::Error;
use crate::rules::moves::Ask;
use crate::rules::series::state::{AgreedOffer, SeriesStatus};
use crate::rules::series::turn::Role;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Order {
    /// Can this player pay for a series? The answer is `Funds`.
    CheckFunds,
    /// Journal that this wallet may send a gift, which would then be owed back.
    ExpectGift {
        from: Address,
    },
    /// Look for the gift that the host has announced, and then answer as to `CheckFunds`.
    FindGift,
    /// The answer is `Estimate`, or `Given` if an earlier gift was still on its way.
    EstimateGift {
        to: Address,
    },
    /// The answer is `Given`.
    Give {
        amount: U256,
        to: Address,
    },
    Stake {
        number: u32,
        opponent: Opponent,
        placing: Placing,
    },
    /// Look after a stake of an earlier process. `row` is the journal's, if that process got as far as saving it.
    Resume {
        number: u32,
        opponent: Opponent,
        row: Option<i64>,
    },
    Choose {
        number: u32,
        choice: u8,
    },
    Resign {
        number: u32,
    },
    /// Any further moves are to be random.
    PlayAtRandom {
        number: u32,
    },
    /// Take the stake back, unless its series has begun.
    Withdraw {
        number: u32,
    },
    /// Who advances from this series of a knock-out? The answer is `Advancer`.
    ReadSeries {
        series: U64,
        claimed: Role,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opponent {
    pub person: crate::rules::invitation::Person,
    pub wallet: Address,
    /// Where the invitation's connection leads. `None` through a relay.
    pub address: Option<SocketAddr>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placing {
    /// Offer at the first free table from this one on.
    Offer {
        table: u32,
    },
    Join(AgreedOffer),
}

#[derive(Debug, Clone)]
pub enum Report {
    /// `shortage` has what the wallet lacks, and the error to stop with if nobody is to give that.
    Funds {
        wallet: Address,
        shortage: Option<(U256, Error)>,
    },
    GiftFound(U256),
    /// By the host's own prices: the gas that a guest needs beside the stake. And what the guest has.
    Estimate {
        gas: U256,
        balance: U256,
    },
    Given(Result<U256, Error>),
    Stake(u32, StakeNews),
    Advancer(Option<Role>),
    /// A check could not be made.
    Failed(Error),
}

#[derive(Debug, Clone)]
pub enum StakeNews {
    Journalled {
        row: i64,
    },
    /// The host's offer is signed.
    Offered(AgreedOffer),
    /// The contract has been seen to hold the stake.
    Mined,
    /// It holds both stakes.
    Begun {
        series: U64,
    },
    Asked(Option<Ask>),
    Score([u8; 2]),
    /// The result is known, although the ending may not be mined or confirmed.
    Decided(Decision),
    /// The stake is not in the contract, and can no longer get in. Trying took this much gas.
    Missed {
        gas: u64,
    },
    /// Nothing more will be heard of the stake. The decision is the confirmed one, with the gas that the series took.
    Closed(Result<Option<(Decision, u64)>, Error>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Decision {
    pub outcome: Outcome,
    pub how: WonBy,
    /// The player's own wins first.
    pub score: [u8; 2],
    pub status: SeriesStatus,
    pub settlement: Settlement,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settlement {
    /// The series' row in the journal.
    pub row: i64,
    /// The payout less the stake.
    pub net: I256,
}
