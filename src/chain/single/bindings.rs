//! The match contract's calls, its creation code, and its errors in words.

use std::sync::LazyLock;

use alloy::primitives::{Address, B256, Log, U256, Uint, hex};
use alloy::sol_types::{SolCall, SolEvent, SolInterface, SolValue};

pub use self::generated::IRockPaperScissors as Rps;
use super::seat::{Seat, Side};
use crate::Error;
use crate::rules::call::Call;
use crate::rules::error::Remedy;
use crate::rules::status::Status;
use crate::rules::terms::Terms;

mod generated {
    alloy::sol!("contracts/IRockPaperScissors.sol");
}

pub static CODE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    hex::decode(include_str!("../../../contracts/built/RockPaperScissors.hex").trim()).expect("forge writes hex")
});

/// Gas on top of the estimate, since a call can take a dearer path once mined: a join becomes an offer, or a first
/// reveal settles. Each covers its whole dearest path at Amsterdam prices.
pub const STAKE_ALLOWANCE: u64 = 1_000_000;
pub const SETTLE_ALLOWANCE: u64 = 1_500_000;

pub fn call(contract: Address, call: &impl SolCall) -> Call {
    Call::new(contract, call, explain_revert)
}

/// Plain `makeAmove`, which has no `mineBy` and so is not for real money.
#[cfg(test)]
pub fn open_stake(contract: Address, value: U256, hash: B256) -> Call {
    call(contract, &Rps::makeAmoveCall { hash }).paying(value)
}

/// `against` is zero for the open queue.
pub fn stake(contract: Address, value: U256, hash: B256, against: Address, mine_by: u64, offer_blocks: u32) -> Call {
    let mine_by = Uint::saturating_from(mine_by);
    let stake = Rps::makeAmoveWithCall { hash, opponent: against, mineBy: mine_by, offerBlocks: offer_blocks };
    call(contract, &stake).paying(value).allowing(STAKE_ALLOWANCE)
}

pub fn reveal(contract: Address, index: u64, salt: &str) -> Call {
    call(contract, &Rps::showMyMoveCall { index: U256::from(index), nonce: salt.to_owned() }).allowing(SETTLE_ALLOWANCE)
}

pub fn claim(contract: Address, index: u64) -> Call {
    call(contract, &Rps::claimAnExpiredMoveCall { index: U256::from(index) }).allowing(SETTLE_ALLOWANCE)
}

pub fn cancel(contract: Address, index: u64) -> Call {
    call(contract, &Rps::cancelMoveCall { index: U256::from(index) }).allowing(SETTLE_ALLOWANCE)
}

pub fn get_match(index: u64) -> Rps::getMatchCall {
    Rps::getMatchCall { index: U256::from(index) }
}

pub fn constructor_arguments(owner: Address, terms: &Terms) -> Vec<u8> {
    Rps::Settings {
        firstOwner: owner,
        moves: terms.moves.clone(),
        feeBps: terms.fee_bps,
        bondBps: terms.bond_bps,
        moveTimeOut: terms.reveal_blocks,
        offerTimeOut: terms.offer_blocks,
        minStake: terms.min_stake.saturating_to(),
    }
    .abi_encode_params()
}

pub fn creation_code(owner: Address, terms: &Terms) -> Vec<u8> {
    [CODE.as_slice(), &constructor_arguments(owner, terms)].concat()
}

/// The commitment in a stake's data.
pub fn commitment_in(data: &[u8]) -> Option<B256> {
    let plain = || Rps::makeAmoveCall::abi_decode(data).map(|stake| stake.hash);
    Rps::makeAmoveWithCall::abi_decode(data).map(|stake| stake.hash).or_else(|_| plain()).ok()
}

/// The nonce in a reveal's data.
pub fn nonce_in(data: &[u8]) -> Option<String> {
    Rps::showMyMoveCall::abi_decode(data).ok().map(|reveal| reveal.nonce)
}

/// The index that a stake's logs report. Other logs may come first.
pub fn issued_index(contract: Address, logs: &[Log]) -> Option<u64> {
    let mut ours = logs.iter().filter(|log| log.address == contract);
    ours.find_map(|log| Rps::MakeAmove::decode_log_data(&log.data).ok())?.index.try_into().ok()
}

impl From<Rps::Settings> for Terms {
    fn from(settings: Rps::Settings) -> Self {
        Self {
            moves: settings.moves,
            fee_bps: settings.feeBps,
            bond_bps: settings.bondBps,
            reveal_blocks: settings.moveTimeOut,
            offer_blocks: settings.offerTimeOut,
            min_stake: U256::from(settings.minStake),
        }
    }
}

impl Rps::Match {
    /// The match from the host's seat for an even `index`, and from the guest's for an odd one.
    pub fn seat(&self, index: u64) -> Seat {
        let side = |i: usize| Side {
            player: self.players[i],
            commitment: self.commitments[i],
            shown: Some(self.moves[i]).filter(|&shown| shown != u8::MAX),
            status: Status::ALL.get(self.results[i] as usize).copied().unwrap_or(Status::Bad),
        };
        let own = (index % 2) as usize;
        Seat {
            index,
            stake: U256::from(self.stake),
            deadline: self.deadline.to(),
            own: side(own),
            other: side(1 - own),
        }
    }
}

pub fn explain_revert(data: &[u8]) -> Option<Error> {
    use Rps::IRockPaperScissorsErrors as E;
    const AGAIN: &str = "nothing was staked; play again";
    let refuses = |cause: &str| Error::failed(format!("the contract refuses: {cause}"));
    Some(match E::abi_decode(data).ok()? {
        E::BadMoves(_) => refuses("the moves are not an odd number of distinct names"),
        E::BadSettings(_) => refuses("a setting is out of range"),
        E::ZeroAddress(_) => refuses("the zero address cannot be used").with_hint("name another address"),
        E::PlainTransfer(_) => refuses("ether is accepted only as a stake").with_hint("play a match instead"),
        E::StakeOutOfRange(_) => refuses("the stake is out of range").with_remedy(Remedy::Change("stake")),
        E::MinedTooLate(_) => refuses("the stake was not mined in time").with_hint(AGAIN),
        E::SelfOpponent(_) => refuses("you cannot play against yourself").with_remedy(Remedy::NameFriend),
        E::OwnOffer(_) => refuses("your own offer is already waiting at this stake").with_remedy(Remedy::Resume),
        E::CopiedCommitment(_) => refuses("the commitment is a copy of the opponent's").with_hint(AGAIN),
        E::NoOffer(_) => refuses("the offer is gone").with_hint(AGAIN),
        E::UnknownIndex(_) => refuses("no match has this index").with_remedy(Remedy::FindIndex),
        E::AlreadySettled(_) => refuses("the match has ended"),
        E::NotPaired(_) => refuses("nobody has joined yet").with_remedy(Remedy::Resume),
        E::AlreadyPaired(_) => refuses("somebody has joined the offer").with_remedy(Remedy::Resume),
        E::AlreadyShown(_) => refuses("this move is already revealed"),
        E::WrongNonce(_) => {
            refuses("the secret does not open the commitment").with_hint("check the secret and the index")
        }
        E::TooLate(late) => refuses(&format!("too late: the time to reveal ended with block {}", late.deadline)),
        E::TooEarly(early) => refuses(&format!("too early: a claim must wait until after block {}", early.deadline)),
        E::NotAllowed(_) => refuses("this account is not allowed to do that").with_remedy(Remedy::OtherAccount),
        E::NoCredit(_) => refuses("this account has no credit").with_remedy(Remedy::OtherAccount),
        E::WithdrawalFailed(_) => refuses("the recipient does not accept ether").with_remedy(Remedy::OtherRecipient),
    })
}
