//! The contract's bindings, its creation code, and its errors in words.

use std::sync::LazyLock;

use alloy::primitives::{Address, B256, Bytes, Log, U256, Uint, address, hex, keccak256};
use alloy::sol_types::{SolCall, SolEvent, SolInterface, SolValue};

pub use self::bindings::IRockPaperScissors as Rps;
use crate::game::terms::Terms;
use crate::wager::seat::{Seat, Side, Status};
use crate::{Error, ErrorKind};

mod bindings {
    alloy::sol!("contracts/IRockPaperScissors.sol");
}

/// The standard CREATE2 deployer.
pub const DEPLOYER: Address = address!("0x4e59b44847b379578588920cA78FbF26c0B4956C");

/// The creation code of every released version, newest first. A client must keep playing on them all.
static RELEASES: LazyLock<[Vec<u8>; 1]> = LazyLock::new(|| {
    [include_str!("../../contracts/built/RockPaperScissors.hex")]
        .map(|code| hex::decode(code.trim()).expect("forge writes hex"))
});

/// Gas on top of the estimate, since a call can take a dearer path once mined: a join becomes an offer, or a first
/// reveal settles. Each covers its whole dearest path at Amsterdam prices.
pub const STAKE_ALLOWANCE: u64 = 1_000_000;
pub const SETTLE_ALLOWANCE: u64 = 1_500_000;

/// A transaction that is not yet priced or signed.
#[derive(Clone, PartialEq, Eq)]
pub struct Call {
    pub to: Address,
    pub value: U256,
    pub data: Bytes,
    pub allowance: u64,
}

impl Call {
    pub fn new(contract: Address, call: &impl SolCall) -> Self {
        Self { to: contract, value: U256::ZERO, data: call.abi_encode().into(), allowance: 0 }
    }

    pub fn transfer(to: Address, value: U256) -> Self {
        Self { to, value, data: Bytes::new(), allowance: 0 }
    }

    pub fn deploy(owner: Address, terms: &Terms) -> Self {
        let salted = [B256::ZERO.as_slice(), &RELEASES[0], &constructor_arguments(owner, terms)].concat();
        Self { data: salted.into(), ..Self::transfer(DEPLOYER, U256::ZERO) }
    }

    /// Plain `makeAmove`, which has no `mineBy` and so is not for real money.
    pub fn open_stake(contract: Address, value: U256, hash: B256) -> Self {
        Self { value, ..Self::new(contract, &Rps::makeAmoveCall { hash }) }
    }

    /// `against` is zero for the open queue.
    pub fn stake(
        contract: Address,
        value: U256,
        hash: B256,
        against: Address,
        mine_by: u64,
        offer_blocks: u32,
    ) -> Self {
        let call = Rps::makeAmoveWithCall {
            hash,
            opponent: against,
            mineBy: Uint::saturating_from(mine_by),
            offerBlocks: offer_blocks,
        };
        Self { value, allowance: STAKE_ALLOWANCE, ..Self::new(contract, &call) }
    }

    pub fn reveal(contract: Address, index: u64, nonce: &str) -> Self {
        Self::settling(contract, &Rps::showMyMoveCall { index: U256::from(index), nonce: nonce.to_owned() })
    }

    pub fn claim(contract: Address, index: u64) -> Self {
        Self::settling(contract, &Rps::claimAnExpiredMoveCall { index: U256::from(index) })
    }

    pub fn cancel(contract: Address, index: u64) -> Self {
        Self::settling(contract, &Rps::cancelMoveCall { index: U256::from(index) })
    }

    fn settling(contract: Address, call: &impl SolCall) -> Self {
        Self { allowance: SETTLE_ALLOWANCE, ..Self::new(contract, call) }
    }

    /// The same for every signing of this call, whatever its nonce and fees.
    pub fn intent(&self) -> B256 {
        keccak256((self.to, self.value, self.data.clone()).abi_encode_packed())
    }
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

/// Where each released version lands with these settings, newest first.
pub fn addresses(owner: Address, terms: &Terms) -> impl Iterator<Item = Address> {
    let arguments = constructor_arguments(owner, terms);
    RELEASES.iter().map(move |code| DEPLOYER.create2_from_code(B256::ZERO, [code.as_slice(), &arguments].concat()))
}

/// Where [`Call::deploy`] puts the contract.
pub fn address(owner: Address, terms: &Terms) -> Address {
    addresses(owner, terms).next().expect("there is a release")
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

pub fn explain_revert(data: &[u8]) -> Error {
    use Rps::IRockPaperScissorsErrors as E;
    const LOOK: &str = "see how the match stands with `rps see INDEX`";
    const SETTINGS: &str = "see the limits with `rps deploy --help`";
    const AGAIN: &str = "nothing was staked; play again";
    let deadline = |what: &str, block: U256| format!("{what} block {block}");
    let (cause, hint) = match E::abi_decode(data) {
        Ok(E::BadMoves(_)) => ("the moves are not an odd number of distinct names".into(), SETTINGS),
        Ok(E::BadSettings(_)) => ("a setting is out of range".into(), SETTINGS),
        Ok(E::ZeroAddress(_)) => ("the zero address cannot be used".into(), "name another address"),
        Ok(E::PlainTransfer(_)) => ("ether is accepted only as a stake".into(), "use `rps play`"),
        Ok(E::StakeOutOfRange(_)) => ("the stake is out of range".into(), "see the minimum with `rps info`"),
        Ok(E::MinedTooLate(_)) => ("the stake was not mined in time".into(), AGAIN),
        Ok(E::SelfOpponent(_)) => ("you cannot play against yourself".into(), "name another address"),
        Ok(E::OwnOffer(_)) => (
            "your own offer is already waiting at this stake".into(),
            "carry on with `rps resume`, cancel it, or use another stake or --account",
        ),
        Ok(E::CopiedCommitment(_)) => ("the commitment is a copy of the opponent's".into(), AGAIN),
        Ok(E::NoOffer(_)) => ("the offer is gone".into(), AGAIN),
        Ok(E::UnknownIndex(_)) => ("no match has this index".into(), "find yours with `rps history`"),
        Ok(E::AlreadySettled(_)) => ("the match has ended".into(), LOOK),
        Ok(E::NotPaired(_)) => ("nobody has joined yet".into(), LOOK),
        Ok(E::AlreadyPaired(_)) => ("somebody has joined the offer".into(), "reveal with `rps resume`"),
        Ok(E::AlreadyShown(_)) => ("this move is already revealed".into(), LOOK),
        Ok(E::WrongNonce(_)) => ("the secret does not open the commitment".into(), "check the secret and the index"),
        Ok(E::TooLate(late)) => (deadline("too late: the time to reveal ended with", late.deadline), LOOK),
        Ok(E::TooEarly(early)) => (deadline("too early: a claim must wait until after", early.deadline), LOOK),
        Ok(E::NotAllowed(_)) => {
            ("this account is not allowed to do that".into(), "choose the right one with --account")
        }
        Ok(E::NoCredit(_)) => ("this account has no credit".into(), "choose the right one with --account"),
        Ok(E::WithdrawalFailed(_)) => ("the recipient does not accept ether".into(), "name another with --to"),
        Err(_) => ("it gives no reason that this program knows".into(), "check the address"),
    };
    Error::new(ErrorKind::Reverted, format!("the contract refuses: {cause}")).with_hint(hint)
}
