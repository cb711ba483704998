//! What each player is shown and asked once, before the first series for a stake.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;

use alloy::primitives::{Address, U256};
use indicatif::HumanDuration;

use super::StakedSeries;
use super::funds::Gifts;
use crate::chain::series::connection::ConnectionOptions;
use crate::chain::series::pairing::Pairing;
use crate::chain::series::{SeriesContract, SeriesOptions};
use crate::chain::single::MatchContract;
use crate::cli::commands::deploy::{Outlay, contract_to_stake_on};
use crate::cli::context::{Backend, Context, Network};
use crate::cli::report::terms::percent;
use crate::cli::sitting::Preferences;
use crate::cli::staking::flags::MoveArgs;
use crate::cli::staking::{self, Wanted};
use crate::net::admission::Route;
use crate::rules::amount::ether;
use crate::rules::invitation::StakeTerms;
use crate::rules::networks::is_dev;
use crate::rules::series::state::{Path, best_of};
use crate::rules::text::excerpt;
use crate::{Error, Result};

impl StakedSeries {
    /// The terms of an invitation to stake on the selected contract.
    pub async fn propose(context: &mut Context, stake: U256, wins: u8, fund: bool, plays: bool) -> Result<StakeTerms> {
        let (network, contract) = context.contract_address().await?;
        let Backend::Node { endpoint, .. } = &network.backend else {
            return Err(Error::failed("a friend cannot reach the practice table, so there is nothing to stake on")
                .with_hint("leave out --stake, or name a network with --network"));
        };
        let origin = network.chain.refresh_origin().await?;
        let terms = StakeTerms {
            chain_id: network.chain.id(),
            origin,
            contract,
            stake,
            wins,
            fund,
            rpc_url: endpoint.shareable(),
        };
        terms.check()?;
        let outlay =
            Outlay { stake: Some(stake), wins: Some(wins), players: u8::from(plays) + u8::from(fund && plays) };
        contract_to_stake_on(context, outlay).await?.1.terms.check_stake(stake)?;
        Ok(terms)
    }

    pub async fn for_host(context: &mut Context, terms: &StakeTerms, preferences: &Preferences) -> Result<Self> {
        let place = context.contract().await?;
        Self::prepare(context, place, terms, preferences, Pairing::Host { table: 0 }).await
    }

    /// Nothing that the host has said is relied on. The contract's code and terms are read through the guest's endpoint.
    pub async fn for_guest(
        context: &mut Context,
        terms: &StakeTerms,
        preferences: &Preferences,
        host: &str,
    ) -> Result<Self> {
        context.check_others_stake(terms.chain_id, terms.stake, preferences.stake)?;
        // In the shell, the option may only stand for the selection.
        let is_by_flag = context.choices.contract.is_some() && context.background.is_none();
        if let Some(named) = context.named_contract()?.filter(|named| is_by_flag && named.address != terms.contract) {
            let cause = format!("the invitation is for the contract {}, and not {}", terms.contract, named.address);
            return Err(Error::failed(cause).with_hint("nothing is staked; to accept it, leave out --contract"));
        }
        let mut network = context.hosts_network(terms.chain_id, terms.origin, terms.rpc_url.as_deref()).await?;
        let contract = context.contract_at(&network, terms.contract).await?;
        let window = HumanDuration(network.chain.timing().await?.time_of(contract.window()));
        context.ui.news(format!(
            "{host} invites you to the best of {} for {} each, on {}.\nMoves: {}. Fee: {} of the pot. Time to answer: {window}.",
            best_of(terms.wins),
            ether(terms.stake),
            network.name,
            excerpt(&contract.terms.moves.join(", ")),
            percent(contract.terms.fee_bps),
        ));
        if !context.has_chosen_account() {
            if !terms.fund && !is_dev(terms.chain_id) {
                return Err(Error::failed("you have no wallet to stake from").with_hint(format!(
                    "make one with `rps wallet new` and fill it, or ask {host} to invite you with --fund"
                )));
            }
            network.key = Some(context.guest_wallet()?);
        }
        Self::prepare(context, (network, contract), terms, preferences, Pairing::Guest(None)).await
    }

    async fn prepare(
        context: &mut Context,
        (network, contract): (Network, MatchContract),
        terms: &StakeTerms,
        preferences: &Preferences,
        pairing: Pairing,
    ) -> Result<Self> {
        let Route { is_direct, relays } = preferences.route.clone();
        let path = if is_direct { Path::Direct } else { Path::Relay };
        let connection = ConnectionOptions { path, relays, own_address: Ipv4Addr::UNSPECIFIED };
        let wanted = Wanted { choice: None, stake: terms.stake, against: Address::ZERO, only: None };
        let options = SeriesOptions { wins: terms.wins, connection, pairing };
        let record = preferences.record.as_ref().map(|file| file.path.clone());
        let move_args = MoveArgs { strategy: preferences.strategy.clone(), record };
        let (runner, request) =
            staking::prepare_at::<SeriesContract>(context, network, contract, wanted, options, move_args).await?;
        Ok(Self {
            terms: terms.clone(),
            runner,
            request,
            played: Vec::new(),
            stakes: BTreeSet::new(),
            gifts: Gifts::default(),
        })
    }
}
