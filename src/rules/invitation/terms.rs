//! What a host proposes, and what ties signatures to one game of it.

use alloy::primitives::{Address, B256, U256};
use alloy::sol_types::SolValue;
use serde::{Deserialize, Serialize};

use super::Person;
use crate::rules::moves::Moves;
use crate::rules::networks::{chain_name, is_dev, is_testnet_or_dev};
use crate::rules::series::onlooker::Onlooker;
use crate::rules::series::state::{best_of, wins_in_best_of};
use crate::rules::series::turn::Parties;
use crate::rules::signing::Digest;
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "game", rename_all = "snake_case")]
pub enum Proposal {
    Series(SeriesTerms),
    Cards(CardTerms),
    Stake(StakeTerms),
    KnockOut(KnockOutTerms),
    /// A game of a newer rps.
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeriesTerms {
    pub moves: Vec<String>,
    /// The throws that win the series.
    pub wins: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct CardTerms {
    /// The penalty points that lose the game.
    pub penalties: u8,
}

/// Series for a stake. The contract has the rest of the terms.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StakeTerms {
    pub chain_id: u64,
    /// A dev chain's genesis hash, and zero on any other chain.
    pub origin: B256,
    /// The match contract, from which the series contract's address follows.
    pub contract: Address,
    pub stake: U256,
    pub wins: u8,
    /// The host pays for a guest who is short.
    pub fund: bool,
    /// For a guest who has no endpoint of their own.
    pub rpc_url: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct KnockOutTerms {
    /// What each pair plays: a series, with or without a stake.
    pub series: Box<Proposal>,
    /// The most that can enter.
    pub players: u8,
    /// The keccak of the organiser's share in the draw.
    pub commitment: B256,
    /// The seconds for which a player may be silent.
    pub move_time: u32,
}

/// The two players of one game, the host first, and a fresh random value from each. Whatever they sign covers all of this,
/// so it is valid in no other game.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Meeting {
    pub players: [Person; 2],
    pub values: [B256; 2],
}

impl Proposal {
    /// What each pair plays.
    pub fn of_each_game(&self) -> &Self {
        if let Self::KnockOut(terms) = self { &terms.series } else { self }
    }

    pub fn check(&self) -> Result<()> {
        match self {
            Self::Series(terms) => terms.check().map(drop),
            Self::Cards(terms) => terms.check(),
            Self::Stake(terms) => terms.check(),
            Self::KnockOut(terms) => terms.check(),
            Self::Unknown => Ok(()),
        }
    }
}

impl Meeting {
    pub fn keys(&self) -> [Address; 2] {
        self.players.each_ref().map(|player| player.key)
    }

    fn hash(&self) -> B256 {
        let [host, guest] = &self.players;
        let fields = (host.name.as_str(), host.key, self.values[0], guest.name.as_str(), guest.key, self.values[1]);
        Digest::tagged("rps meeting/1", &fields.abi_encode_params()).hash()
    }
}

impl SeriesTerms {
    /// The limits are the contract's, so that any series can be played with or without a stake.
    pub fn check(&self) -> Result<Moves> {
        wins_in_best_of(best_of(self.wins).into())?;
        crate::Terms { moves: self.moves.clone(), ..crate::Terms::default() }.check()
    }

    pub fn onlooker(&self, meeting: &Meeting) -> Onlooker {
        Onlooker::new(self.parties(meeting), self.wins, self.moves.len())
    }

    /// Chain 0 has no contracts, so the place of the contract's address holds the terms.
    pub fn parties(&self, meeting: &Meeting) -> Parties {
        let fields = (self.moves.clone(), u32::from(self.wins), meeting.hash());
        let terms = Digest::tagged("rps series terms/1", &fields.abi_encode_params()).hash();
        let [host_key, guest_key] = meeting.keys();
        Parties { chain_id: 0, contract: Address::from_word(terms), id: 0, host_key, guest_key }
    }
}

impl StakeTerms {
    pub fn check(&self) -> Result<()> {
        wins_in_best_of(best_of(self.wins).into())?;
        if self.fund && !is_testnet_or_dev(self.chain_id) {
            let chain = chain_name(self.chain_id);
            return Err(Error::usage(format!(
                "--fund is only for the preset testnets and dev chains, and {chain} is neither"
            ))
            .with_hint("there, each player brings a wallet of their own"));
        }
        Ok(())
    }
}

impl KnockOutTerms {
    /// The most series that one player can be called to.
    pub fn rounds(&self) -> u32 {
        usize::from(self.players).next_power_of_two().ilog2()
    }

    pub fn check(&self) -> Result<()> {
        if !(3..=64).contains(&self.players) {
            return Err(Error::usage("a knock-out has 3 to 64 players").with_hint("for two, leave out --players"));
        }
        match &*self.series {
            Proposal::Stake(terms) if terms.fund && !is_dev(terms.chain_id) => {
                Err(Error::usage("--fund pays for one friend, and not for a knock-out on a testnet")
                    .with_hint("in a room from `rps node --host`, the faucet pays for everyone"))
            }
            series @ (Proposal::Series(_) | Proposal::Stake(_) | Proposal::Unknown) => series.check(),
            Proposal::Cards(_) | Proposal::KnockOut(_) => Err(Error::usage("a knock-out is of series")),
        }
    }
}

impl CardTerms {
    pub fn check(self) -> Result<()> {
        if self.penalties == 0 { Err(Error::usage("the penalty limit is at least 1")) } else { Ok(()) }
    }

    pub fn hash(self, meeting: &Meeting) -> B256 {
        Digest::tagged("rps cards terms/1", &(u32::from(self.penalties), meeting.hash()).abi_encode_params()).hash()
    }
}
