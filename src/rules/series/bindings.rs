//! The series contract's calls, its creation code, and its errors in words.

use std::sync::LazyLock;

use alloy::primitives::{Address, U256, hex};
use alloy::sol_types::{SolCall, SolInterface, SolValue};

pub use self::generated::ISeries;
use crate::Error;
use crate::rules::call::Call;
use crate::rules::error::Remedy;
use crate::rules::series::state::{Contact, SeriesState, SeriesStatus};
use crate::rules::series::turn::{Signature, Turn};
use crate::rules::terms::Terms;

mod generated {
    alloy::sol!(
        #![sol(all_derives)]
        "contracts/ISeries.sol"
    );
}

static CODE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    hex::decode(include_str!("../../../contracts/built/Series.hex").trim()).expect("forge writes hex")
});

/// Gas on top of the estimate. It covers the dearest path at Amsterdam prices: a table's first posted turn, or an
/// ending whose two payments both become credit.
const ALLOWANCE: u64 = 500_000;

pub fn call(contract: Address, call: &impl SolCall) -> Call {
    Call::new(contract, call, explain_revert).allowing(ALLOWANCE)
}

pub fn play(contract: Address, id: u64, last: Option<&Turn>, next: &Turn) -> Call {
    let last = last.map(Into::into).unwrap_or_default();
    let nonce = next.salt.clone().unwrap_or_default();
    call(contract, &ISeries::playCall { id, last, next: next.into(), nonce })
}

pub fn close(contract: Address, id: u64, Signature { r, vs }: Signature) -> Call {
    call(contract, &ISeries::closeCall { id, r, vs })
}

pub fn constructor_arguments(owner: Address, terms: &Terms) -> Vec<u8> {
    ISeries::Settings {
        firstOwner: owner,
        moves: terms.moves.clone(),
        feeBps: terms.fee_bps,
        bondBps: terms.bond_bps,
        moveTimeOut: terms.reveal_blocks,
        minStake: terms.min_stake.saturating_to(),
    }
    .abi_encode_params()
}

pub fn creation_code(owner: Address, terms: &Terms) -> Vec<u8> {
    [CODE.as_slice(), &constructor_arguments(owner, terms)].concat()
}

impl From<&Turn> for ISeries::Turn {
    fn from(turn: &Turn) -> Self {
        let Turn { number, host_wins, guest_wins, choice, commitment, signature: Signature { r, vs }, .. } = *turn;
        Self { number, hostWins: host_wins, guestWins: guest_wins, r#move: choice, commitment, r, vs }
    }
}

impl From<&ISeries::Turn> for Turn {
    fn from(turn: &ISeries::Turn) -> Self {
        let ISeries::Turn { number, hostWins: host_wins, guestWins: guest_wins, r#move: choice, commitment, r, vs } =
            *turn;
        Self { number, host_wins, guest_wins, choice, commitment, signature: Signature { r, vs }, salt: None }
    }
}

impl From<ISeries::Status> for SeriesStatus {
    fn from(status: ISeries::Status) -> Self {
        Self::ALL.get(status as usize).copied().unwrap_or_default()
    }
}

impl ISeries::Info {
    pub fn state(&self, id: u64) -> SeriesState {
        SeriesState {
            id,
            status: self.status.into(),
            players: [self.host, self.guest],
            keys: [self.hostKey, self.guestKey],
            stake: U256::from(self.stake),
            wins: self.wins,
            deadline: Some(self.deadline.to()).filter(|deadline| *deadline != 0),
            posted: (self.turn.number != 0).then(|| Turn::from(&self.turn)),
            contact: Contact { endpoint: self.contact, route: self.route },
        }
    }
}

pub fn explain_revert(data: &[u8]) -> Option<Error> {
    use ISeries::ISeriesErrors as E;
    let refuses = |cause: &str| Error::failed(format!("the series contract refuses: {cause}"));
    Some(match E::abi_decode(data).ok()? {
        E::BadMoves(_) | E::BadSettings(_) => refuses("a setting is out of range"),
        E::ZeroAddress(_) => refuses("the zero address cannot be used").with_hint("name another address"),
        E::PlainTransfer(_) => refuses("ether is accepted only as a stake"),
        E::IdTaken(_) => refuses("someone else took the table first").with_hint("nothing was staked; play again"),
        E::BadTerms(_) | E::BadKey(_) => refuses("the terms are not the offer's"),
        E::NotAllowed(_) => refuses("this account is not allowed to do that").with_remedy(Remedy::OtherAccount),
        E::WrongStatus(_) => refuses("the series has moved on"),
        E::TooLate(_) => refuses("too late: the deadline has passed"),
        E::TooEarly(_) => refuses("too early: no deadline has passed"),
        E::StaleTurn(_) => refuses("a later turn is posted"),
        E::BadSignature(_) | E::WrongNonce(_) | E::BadTurn(_) => refuses("the turn is not valid"),
        E::NoCredit(_) => refuses("this account has no credit").with_remedy(Remedy::OtherAccount),
        E::WithdrawalFailed(_) => refuses("the recipient does not accept ether").with_remedy(Remedy::OtherRecipient),
    })
}
