//! A series' signed turns as a file, and replaying one with no chain.

use alloy::primitives::Address;
use serde::{Deserialize, Serialize};

use super::bindings;
use crate::rules::create2;
use crate::rules::moves::{Moves, Throw};
use crate::rules::series::onlooker::Onlooker;
use crate::rules::series::turn::{Parties, Reveal, Role, Signature, Turn};
use crate::rules::terms::Terms;
use crate::rules::text::json_file;
use crate::{Error, Result};

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct StakedRecord {
    version: u64,
    /// The id, as a decimal string. This key tells a series' record from any other.
    pub series: String,
    pub chain_id: u64,
    pub contract: Address,
    settings: ContractSettings,
    pub host_key: Address,
    pub guest_key: Address,
    pub wins: u8,
    #[serde(flatten)]
    signed: SignedPlay,
}

/// All that the two players signed in one series, with or without a stake.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignedPlay {
    pub turns: Vec<Turn>,
    /// The host's move in a last throw that no turn follows. That throw counts only if the host won it or has conceded.
    pub reveal: Option<Reveal>,
    pub concession: Option<Signature>,
}

/// The contract's terms. Its address follows from them, and so proves them.
#[derive(Serialize, Deserialize)]
struct ContractSettings {
    first_owner: Address,
    moves: Vec<String>,
    fee_bps: u16,
    bond_bps: u16,
    reveal_blocks: u32,
    min_stake: String,
}

/// What a record proves. Throws and the score have the host first.
pub struct Replay {
    pub moves: Moves,
    pub throws: Vec<Throw>,
    pub score: [u8; 2],
    /// By the score alone.
    pub winner: Option<Role>,
    pub conceder: Option<Role>,
    /// The host's turns that were read from the contract, which checked their nonces and did not keep them.
    pub without_nonce: usize,
}

impl Replay {
    pub fn is_finished(&self) -> bool {
        self.winner.is_some() || self.conceder.is_some()
    }
}

impl StakedRecord {
    /// `first_owner` and `terms` are those of the contract in `parties`.
    pub fn new(parties: Parties, first_owner: Address, terms: &Terms, wins: u8, signed: SignedPlay) -> Self {
        let Parties { chain_id, contract, id, host_key, guest_key } = parties;
        let settings = ContractSettings {
            first_owner,
            moves: terms.moves.clone(),
            fee_bps: terms.fee_bps,
            bond_bps: terms.bond_bps,
            reveal_blocks: terms.reveal_blocks,
            min_stake: terms.min_stake.to_string(),
        };
        Self {
            version: VERSION,
            series: id.to_string(),
            chain_id,
            contract,
            settings,
            host_key,
            guest_key,
            wins,
            signed,
        }
    }

    pub fn to_text(&self) -> String {
        json_file(self, VERSION)
    }

    pub fn replay(&self) -> Result<Replay> {
        let moves = self.proved_moves().ok_or_else(|| broken("its settings are not the contract's"))?;
        let id = self.series.parse().map_err(|_| broken("its series' id is not a number"))?;
        let Self { chain_id, contract, host_key, guest_key, wins, .. } = *self;
        self.signed.replay(Parties { chain_id, contract, id, host_key, guest_key }, wins, moves)
    }

    /// `None` unless the settings give the contract's address.
    fn proved_moves(&self) -> Option<Moves> {
        let ContractSettings { first_owner, ref moves, fee_bps, bond_bps, reveal_blocks, ref min_stake } =
            self.settings;
        let min_stake = min_stake.parse().ok()?;
        let terms = Terms { moves: moves.clone(), fee_bps, bond_bps, reveal_blocks, min_stake, ..Terms::default() };
        let moves = terms.check().ok()?;
        (create2::address(&bindings::creation_code(first_owner, &terms)) == self.contract).then_some(moves)
    }
}

impl SignedPlay {
    pub fn replay(&self, parties: Parties, wins: u8, moves: Moves) -> Result<Replay> {
        let mut seen = Onlooker::new(parties, wins, moves.count());
        for turn in &self.turns {
            seen.accept(turn.clone()).map_err(|why| broken(&format!("turn {}: {why}", turn.number)))?;
        }
        let conceder = self.conceder(parties)?;
        if let Some(reveal) = self.reveal.clone() {
            let mut revealed = seen.clone();
            if !revealed.learn(reveal) {
                return Err(broken("the last reveal does not open the commitment"));
            }
            // The host has not signed this throw, so the guest could have signed another move after seeing the reveal.
            if revealed.transcript().score()[0] > seen.transcript().score()[0] || conceder == Some(Role::Host) {
                seen = revealed;
            }
        }
        Ok(Replay {
            moves,
            throws: seen.throws().to_vec(),
            score: seen.transcript().score(),
            winner: seen.transcript().winner(),
            conceder,
            without_nonce: self.turns.iter().filter(|turn| turn.reveals() && turn.salt.is_none()).count(),
        })
    }

    /// `None` if nobody conceded. It is `None` too if the players share a key, since a concession names no role.
    fn conceder(&self, parties: Parties) -> Result<Option<Role>> {
        let Some(signature) = self.concession else { return Ok(None) };
        let has_signed = |role: Role| parties.concession().is_signed_by(parties.key_of(role), signature);
        match [Role::Host, Role::Guest].map(has_signed) {
            [true, false] => Ok(Some(Role::Host)),
            [false, true] => Ok(Some(Role::Guest)),
            [true, true] => Ok(None),
            [false, false] => Err(broken("the concession is neither player's")),
        }
    }
}

pub fn broken(why: &str) -> Error {
    Error::failed(format!("the record does not hold: {why}")).with_hint("it was changed or damaged")
}
