//! A contract's settings, and the money that follows from them.

use alloy::primitives::U256;

use super::error::Remedy;
use super::moves::Moves;
use super::text::excerpt;
use crate::{Error, Result};

/// The largest stake that the contract takes.
pub const MAX_STAKE: U256 = U256::from_limbs([u64::MAX, u32::MAX as u64, 0, 0]);

pub const MAX_BOND_BPS: u16 = 5000;
/// Stakes that get no game are not repeated once they have cost this much gas. That is some twenty reverted stakes.
pub const GAS_FOR_MISSES: u64 = 500_000;

/// 0.01 ether: the stake of examples and simulations.
pub const USUAL_STAKE: U256 = U256::from_limbs([10_000_000_000_000_000, 0, 0, 0]);

/// What a contract is deployed with. None of it can change afterwards.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Terms {
    /// An odd number, 3 to 255, of distinct names of 1 to 32 bytes. Each beats the half that comes before it.
    pub moves: Vec<String>,
    /// The owner's share of a decided pot in hundredths of a percent, at most 1000.
    pub fee_bps: u16,
    /// The share of a stake that a loser gets back by revealing, at most 5000.
    pub bond_bps: u16,
    /// Blocks to reveal in, counted from the pairing.
    pub reveal_blocks: u32,
    /// Blocks for which an offer waits for an opponent.
    pub offer_blocks: u32,
    /// The smallest stake, in wei.
    pub min_stake: U256,
}

/// Rock, paper and scissors with a 5% fee and a 10% bond, and windows of ten minutes at 12 s a block.
impl Default for Terms {
    fn default() -> Self {
        Self {
            moves: ["rock", "paper", "scissors"].map(String::from).into(),
            fee_bps: 500,
            bond_bps: 1000,
            reveal_blocks: 50,
            offer_blocks: 50,
            min_stake: U256::from(100_000_000_000_000u64),
        }
    }
}

/// How a decided pot is divided.
pub struct Split {
    pub prize: U256,
    pub bond: U256,
    pub fee: U256,
}

impl Terms {
    /// Refuses any terms that the contract's constructor would refuse, and says why.
    pub(crate) fn check(&self) -> Result<Moves> {
        let moves = Moves::new(self.moves.clone())?;
        let (setting, problem) = if moves.count() > 255 {
            ("moves", format!("{} moves are too many: a game has at most 255", moves.count()))
        } else if let Some(name) = self.moves.iter().find(|name| !(1..=32).contains(&name.len())) {
            ("moves", format!("the move `{}` has {} bytes: a name has 1 to 32", excerpt(name), name.len()))
        } else if self.fee_bps > 1000 {
            ("fee_bps", "the fee is too high: it is at most 1000, which is 10%".to_owned())
        } else if self.bond_bps > MAX_BOND_BPS {
            ("bond_bps", "the bond is too high: it is at most 5000, which is 50%".to_owned())
        } else if self.reveal_blocks == 0 {
            ("reveal_blocks", "the reveal window is at least 1 block".to_owned())
        } else if self.offer_blocks == 0 {
            ("offer_blocks", "an offer lives at least 1 block".to_owned())
        } else if self.min_stake.is_zero() || self.min_stake > MAX_STAKE {
            ("min_stake", "the smallest stake is at least 1wei and under 2^96 wei".to_owned())
        } else {
            return Ok(moves);
        };
        Err(Error::usage(problem).with_remedy(Remedy::Change(setting)))
    }

    pub(crate) fn check_stake(&self, stake: U256) -> Result<()> {
        let minimum = crate::rules::amount::as_argument(self.min_stake);
        if stake < self.min_stake {
            Err(Error::usage(format!("the stake is under this contract's minimum of {minimum}"))
                .with_hint(format!("stake {minimum} or more")))
        } else if stake > MAX_STAKE {
            Err(Error::usage("the stake is over the contract's maximum of 2^96 - 1 wei").with_hint("stake less"))
        } else {
            Ok(())
        }
    }

    /// Divides the pot of a decided game. A loser who never revealed gets no bond back.
    pub(crate) fn split(&self, stake: U256, loser_revealed: bool) -> Split {
        let share = |sum: U256, bps: u16| sum * U256::from(bps) / U256::from(10_000);
        let pot = stake + stake;
        let fee = share(pot, self.fee_bps);
        let bond = if loser_revealed { share(stake, self.bond_bps) } else { U256::ZERO };
        Split { prize: pot.saturating_sub(fee + bond), bond, fee }
    }
}
