//! What a series' key signs, and whether one turn follows another, by the same rules as the contract.

use alloy::primitives::{Address, B256, keccak256};
use alloy::sol_types::{SolValue, eip712_domain};
use serde::{Deserialize, Serialize};

use crate::rules::commitment::Secret;
use crate::rules::moves::{Verdict, verdict};
use crate::rules::signing::Digest;
pub use crate::rules::signing::Signature;

// The EIP-712 types are written out, since alloy would name the field `move` as `r#move`, and so hash another type.
const TURN: &str = "Turn(uint64 id,address hostKey,address guestKey,uint32 number,uint8 hostWins,uint8 guestWins,uint8 move,bytes32 commitment)";
const CONCEDE: &str = "Concede(uint64 id,address hostKey,address guestKey)";
const HELLO: &str = "Hello(uint64 id,bytes32 hostEndpoint,bytes32 guestEndpoint)";

/// Stands in a turn that commits to no move. It is not zero, because filling an empty storage slot later costs more gas.
pub const NO_COMMITMENT: B256 = B256::with_last_byte(1);
/// The number of the turn with the host's first commitment.
pub const FIRST_COMMITMENT: u32 = 2;
/// The number of the turn with the guest's first move. Until the contract has that turn, silence is an absence and not a forfeit.
pub const FIRST_MOVE: u32 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Host,
    Guest,
}

impl Role {
    pub fn signer_of(number: u32) -> Self {
        if number.is_multiple_of(2) { Self::Host } else { Self::Guest }
    }

    pub fn other(self) -> Self {
        if self == Self::Host { Self::Guest } else { Self::Host }
    }

    /// Reorders a pair that has the host first, so that it has this player first.
    pub fn own_first<T>(self, [host, guest]: [T; 2]) -> [T; 2] {
        if self == Self::Host { [host, guest] } else { [guest, host] }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    pub number: u32,
    pub host_wins: u8,
    pub guest_wins: u8,
    #[serde(rename = "move")]
    pub choice: u8,
    pub commitment: B256,
    #[serde(flatten)]
    pub signature: Signature,
    /// Opens the last commitment, in the host's turns from 4. The salt is not signed, and the contract does not keep it.
    #[serde(rename = "nonce", default, skip_serializing_if = "Option::is_none")]
    pub salt: Option<String>,
}

impl Turn {
    pub fn score(&self) -> [u8; 2] {
        [self.host_wins, self.guest_wins]
    }

    pub fn reveals(&self) -> bool {
        self.number > FIRST_MOVE && Role::signer_of(self.number) == Role::Host
    }
}

/// The host's move in the throw that the guest's turn `number` made, ahead of the host's next turn.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reveal {
    pub number: u32,
    #[serde(rename = "move")]
    pub choice: u8,
    /// `None` if the reveal was read from the contract, which has checked the salt.
    #[serde(rename = "nonce")]
    pub salt: Option<String>,
}

pub fn opens(commitment: B256, choice: u8, salt: &str) -> bool {
    Secret { choice, salt: salt.to_owned() }.commitment() == commitment
}

/// Both arrays have the host first.
pub fn score_after([host, guest]: [u8; 2], moves: [u8; 2], move_count: usize) -> [u8; 2] {
    match verdict(moves[0].into(), moves[1].into(), move_count) {
        Verdict::Win => [host.saturating_add(1), guest],
        Verdict::Lose => [host, guest.saturating_add(1)],
        Verdict::Draw => [host, guest],
    }
}

pub fn winner_at(score: [u8; 2], wins: u8) -> Option<Role> {
    [Role::Host, Role::Guest].into_iter().zip(score).find(|(_, won)| *won >= wins).map(|(role, _)| role)
}

/// What ties a signature to one series.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Parties {
    pub chain_id: u64,
    pub contract: Address,
    pub id: u64,
    pub host_key: Address,
    pub guest_key: Address,
}

impl Parties {
    pub fn key_of(&self, role: Role) -> Address {
        role.own_first([self.host_key, self.guest_key])[0]
    }

    fn digest(&self, type_name: &str, fields: &[u8]) -> Digest {
        let domain = eip712_domain! {
            name: "rps series", version: "1", chain_id: self.chain_id, verifying_contract: self.contract,
        };
        let message = keccak256([keccak256(type_name).as_slice(), &self.id.abi_encode(), fields].concat());
        Digest::eip712(domain.separator(), message)
    }

    pub fn turn(&self, turn: &Turn) -> Digest {
        let [host_wins, guest_wins, choice] = [turn.host_wins, turn.guest_wins, turn.choice].map(u32::from);
        let fields = (self.host_key, self.guest_key, turn.number, host_wins, guest_wins, choice, turn.commitment);
        self.digest(TURN, &fields.abi_encode())
    }

    pub fn concession(&self) -> Digest {
        self.digest(CONCEDE, &(self.host_key, self.guest_key).abi_encode())
    }

    /// The host's endpoint comes first.
    pub fn hello(&self, endpoints: [B256; 2]) -> Digest {
        self.digest(HELLO, &endpoints.abi_encode())
    }

    /// Says which rule `next` breaks. A salt is checked if there is one. `last` has been judged already.
    pub fn judge(&self, last: Option<&Turn>, next: &Turn, move_count: usize) -> Result<(), &'static str> {
        let require = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
        let signer = self.key_of(Role::signer_of(next.number));
        require(self.turn(next).is_signed_by(signer, next.signature), "its signature is not its player's")?;
        require(usize::from(next.choice) < move_count, "its move does not exist")?;
        if (1..FIRST_MOVE).contains(&next.number) {
            return require(next.score() == [0, 0], "its score is wrong");
        }
        let last = last.filter(|last| last.number.checked_add(1) == Some(next.number));
        let last = last.ok_or("the turn before it is missing")?;
        let score = if next.reveals() {
            let is_open = next.salt.as_ref().is_none_or(|salt| opens(last.commitment, next.choice, salt));
            require(is_open, "its nonce does not open the commitment")?;
            score_after(last.score(), [next.choice, last.choice], move_count)
        } else {
            require(next.commitment == last.commitment, "it changes the commitment")?;
            last.score()
        };
        require(next.score() == score, "its score is wrong")
    }
}
