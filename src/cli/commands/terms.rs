//! The flags that give a new contract's terms, which `deploy`, `node`, `sim`, `demo` and `audit` share.

use alloy::primitives::U256;

use crate::cli::ui::text::{quoted_flag, quoted_operands};
use crate::cli::values::{amount, basis_points};
use crate::rules::amount::as_argument;
use crate::rules::terms::Terms;

#[derive(clap::Args)]
pub struct TermsArgs {
    #[command(flatten)]
    rest: GameArgs,
    /// The owner's share of a decided pot, as 250 or 2.5%; at most 10% [default: 5%]
    #[arg(long, value_name = "N", value_parser = basis_points)]
    fee_bps: Option<u16>,
    /// What a loser gets back by revealing, as 250 or 2.5%; at most 50% [default: 10%]
    #[arg(long, value_name = "N", value_parser = basis_points)]
    bond_bps: Option<u16>,
}

/// The terms but for the fee and the bond.
#[derive(clap::Args)]
pub struct GameArgs {
    /// An odd number, 3 to 255; each beats the half before it [default: rock paper scissors]
    #[arg(value_name = "MOVE")]
    moves: Vec<String>,
    /// Blocks to reveal in [default: ten minutes' worth]
    #[arg(long, value_name = "N")]
    reveal_blocks: Option<u32>,
    /// Blocks for which an offer waits [default: ten minutes' worth]
    #[arg(long, value_name = "N")]
    offer_blocks: Option<u32>,
    /// The smallest stake [default: 0.0001ether]
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true)]
    min_stake: Option<U256>,
}

impl TermsArgs {
    pub fn terms(&self, default_window: u32) -> crate::Result<Terms> {
        self.rest.terms(self.fee_bps, self.bond_bps, default_window)
    }

    /// Each flag that only a constructor heeds, and whether it was given.
    pub fn given(&self) -> Vec<(&'static str, bool)> {
        self.values().map(|(flag, value)| (flag, value.is_some())).collect()
    }

    pub fn names_moves(&self) -> bool {
        !self.rest.moves.is_empty()
    }

    /// What to type to give another command the same terms.
    pub fn as_words(&self) -> Vec<String> {
        let flags = self.values().filter_map(|(flag, value)| Some(quoted_flag(flag, &value?)));
        flags.chain(self.names_moves().then(|| quoted_operands(&self.rest.moves))).collect()
    }

    fn values(&self) -> impl Iterator<Item = (&'static str, Option<String>)> {
        let shares = [("--fee-bps", self.fee_bps), ("--bond-bps", self.bond_bps)];
        shares.into_iter().map(|(flag, bps)| (flag, bps.map(|bps| bps.to_string()))).chain(self.rest.values())
    }
}

impl GameArgs {
    /// Each flag, and its value if it was given.
    pub fn values(&self) -> [(&'static str, Option<String>); 3] {
        [
            ("--reveal-blocks", self.reveal_blocks.map(|blocks| blocks.to_string())),
            ("--offer-blocks", self.offer_blocks.map(|blocks| blocks.to_string())),
            ("--min-stake", self.min_stake.map(as_argument)),
        ]
    }

    pub fn terms(&self, fee_bps: Option<u16>, bond_bps: Option<u16>, default_window: u32) -> crate::Result<Terms> {
        let defaults = Terms::default();
        let terms = Terms {
            moves: if self.moves.is_empty() { defaults.moves } else { self.moves.clone() },
            fee_bps: fee_bps.unwrap_or(defaults.fee_bps),
            bond_bps: bond_bps.unwrap_or(defaults.bond_bps),
            reveal_blocks: self.reveal_blocks.unwrap_or(default_window),
            offer_blocks: self.offer_blocks.unwrap_or(default_window),
            min_stake: self.min_stake.unwrap_or(defaults.min_stake),
        };
        terms.check().map(|_| terms)
    }
}
