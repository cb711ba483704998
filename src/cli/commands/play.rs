//! `play`: one match or one series, from the stake to the payout.

use alloy::primitives::U256;

use super::deploy::{Outlay, contract_to_stake_on};
use crate::chain::series::{SeriesContract, SeriesOptions};
use crate::chain::single::{MatchContract, MatchOptions};
use crate::cli::context::Context;
use crate::cli::staking::flags::{ConnectionArgs, MoveArgs, parse_relays};
use crate::cli::staking::{self, Wanted};
use crate::cli::values::amount;
use crate::rules::amount::parse_amount;
use crate::rules::series::state::wins_in_best_of;
use crate::rules::terms::USUAL_STAKE;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub wager: WagerArgs,
    /// Play a series of up to this odd number of throws, ties apart, for one stake
    #[arg(long, value_name = "N")]
    pub best_of: Option<u64>,
    #[command(flatten)]
    pub move_args: MoveArgs,
    #[command(flatten)]
    pub connection: ConnectionArgs,
}

#[derive(clap::Args)]
pub struct WagerArgs {
    /// A name or a number from 1. Left out, it is asked for unechoed
    #[arg(value_name = "MOVE")]
    pub choice: Option<String>,
    /// The stake, as an alternative to --stake
    #[arg(value_name = "AMOUNT", value_parser = amount, conflicts_with = "stake")]
    pub amount: Option<U256>,
    /// What each player stakes, with a unit [in the shell: your last stake here]
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true)]
    pub stake: Option<U256>,
    /// Play only this friend or contact, who must name you
    #[arg(long, value_name = "ADDRESS")]
    pub against: Option<String>,
}

pub async fn run(context: &mut Context, Args { wager, best_of, move_args, connection }: Args) -> Result<()> {
    parse_relays(&connection.relay)?;
    let wins = best_of.map(wins_in_best_of).transpose()?;
    if wins.is_none() {
        connection.refuse_given()?;
        move_args.refuse_record()?;
    }
    let wanted = wager.wanted(context, wins).await?;
    let Some(wins) = wins else {
        return staking::play::<MatchContract>(context, wanted, MatchOptions::default(), move_args).await;
    };
    let connection = connection.options(&context.network().await?).await?;
    staking::play::<SeriesContract>(context, wanted, SeriesOptions::new(wins, connection), move_args).await
}

impl WagerArgs {
    /// `wins` is `None` for a match.
    pub async fn wanted(self, context: &mut Context, wins: Option<u8>) -> Result<Wanted> {
        let mut choice = self.choice;
        let mut stake = self.stake.or(self.amount);
        // In `play 0.01ether` the stake stands where the move would.
        let stake_as_move = choice.as_deref().and_then(|word| parse_amount(word).ok());
        // Only a person at the shell, who will be asked, gets their last stake by default.
        let may_guess = context.background.is_some() && !context.choices.yes;
        if stake.is_none() && stake_as_move.is_none() && !may_guess {
            return Err(no_stake());
        }
        let outlay = Outlay { stake: stake.or(stake_as_move), wins, players: 1 };
        let (network, contract) = contract_to_stake_on(context, outlay).await?;
        if stake.is_none()
            && stake_as_move.is_some()
            && choice.take_if(|word| contract.moves.find(word).is_err()).is_some()
        {
            stake = stake_as_move;
        }
        if stake.is_none() && may_guess {
            let scope = contract.scope(context.address(&network).await?);
            let last = context.journal(&network)?.last_game(scope, false)?.map(|last| last.stake);
            stake = last.or(network.is_practice().then(|| USUAL_STAKE.max(contract.terms.min_stake)));
        }
        let stake = stake.ok_or_else(no_stake)?;
        let against = self.against.map(|text| network.parse_person(&text)).transpose()?.unwrap_or_default();
        Ok(Wanted { choice, stake, against, only: None })
    }
}

fn no_stake() -> Error {
    Error::usage("no stake was given").with_hint("add --stake AMOUNT, such as --stake 0.01ether")
}
