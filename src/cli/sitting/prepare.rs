//! What a player is shown and asked once, before the first game: the terms, their strategy, and for a stake their wallet.

use std::net::Ipv4Addr;
use std::sync::Arc;

use alloy::primitives::{Address, U256};
use clap::ValueEnum;
use indicatif::HumanDuration;

use super::Preferences;
use crate::chain::games::Players;
use crate::chain::organiser::ChainReader;
use crate::chain::series::connection::ConnectionOptions;
use crate::chain::series::pairing::Pairing;
use crate::chain::series::{SeriesContract, SeriesOptions};
use crate::chain::single::MatchContract;
use crate::chain::sitting::books::Opening;
use crate::chain::sitting::{Equipment, Wallet};
use crate::chain::stakes::Request;
use crate::cli::commands::cards::CardPlayer;
use crate::cli::commands::deploy::{Outlay, contract_to_stake_on, deploy_series};
use crate::cli::commands::room;
use crate::cli::context::identity::KeyUse;
use crate::cli::context::{Backend, Context, Network};
use crate::cli::report::terms::{percent, warn_of_misorder};
use crate::cli::staking::check_and_warn;
use crate::cli::ui::keyboard;
use crate::rules::amount::{ether, rough_ether};
use crate::rules::cards::players::Computer;
use crate::rules::invitation::{KnockOutTerms, Proposal, StakeTerms};
use crate::rules::moves::Moves;
use crate::rules::networks::is_dev;
use crate::rules::series::state::{Path, best_of};
use crate::rules::text::{count, excerpt, typed};
use crate::system::chooser::MoveChooser;
use crate::{Error, Result};

pub struct Prepared {
    pub terms: Proposal,
    /// `None` at cards.
    pub moves: Option<Arc<Moves>>,
    pub chooser: Chooser,
    pub staking: Option<Staking>,
    pub equipment: Equipment,
}

pub enum Chooser {
    Person,
    Strategy(MoveChooser),
    Computer(Computer),
    /// A watcher chooses nothing.
    Nobody,
}

/// What the screen needs to tell of stakes.
pub struct Staking {
    pub network: Network,
    pub players: Players,
}

#[derive(Clone, Copy)]
pub enum Side<'a> {
    /// On the selected contract.
    Host {
        opening: Option<Opening>,
    },
    /// On the contract of the saved terms.
    ReturningHost,
    Guest {
        host: &'a str,
    },
}

/// The terms of an invitation to stake on the selected contract, and the wallet before anything was deployed for them.
pub async fn propose_stakes(
    context: &mut Context,
    stake: U256,
    wins: u8,
    fund: bool,
    plays: bool,
) -> Result<(StakeTerms, Option<Opening>)> {
    let (network, contract) = context.contract_address().await?;
    let Backend::Node { endpoint, .. } = &network.backend else {
        return Err(Error::failed("a friend cannot reach the practice table, so there is nothing to stake on")
            .with_hint("leave out --stake, or name a network with --network"));
    };
    let origin = network.chain.refresh_origin().await?;
    let terms =
        StakeTerms { chain_id: network.chain.id(), origin, contract, stake, wins, fund, rpc_url: endpoint.shareable() };
    terms.check()?;
    let opening = if plays { Some(read_opening(context, &network).await?) } else { None };
    let outlay = Outlay { stake: Some(stake), wins: Some(wins), players: u8::from(plays) + u8::from(fund && plays) };
    contract_to_stake_on(context, outlay).await?.1.terms.check_stake(stake)?;
    Ok((terms, opening))
}

async fn read_opening(context: &mut Context, network: &Network) -> Result<Opening> {
    let wallet = context.address(network).await?;
    Opening::read(&network.chain, &context.journal(network)?, wallet).await
}

pub async fn for_terms(
    context: &mut Context,
    terms: &Proposal,
    preferences: &Preferences,
    side: Side<'_>,
) -> Result<Prepared> {
    if preferences.stake.is_some() && !matches!(terms.of_each_game(), Proposal::Stake(_)) {
        return Err(Error::failed("the invitation is for a game with no stake").with_hint("leave out --stake"));
    }
    if let (Proposal::KnockOut(knock_out), Side::Guest { .. }) = (terms, side) {
        context.ui.news(rules_of(knock_out));
    }
    let equipment = Equipment::default();
    let mut prepared =
        Prepared { terms: terms.clone(), moves: None, chooser: Chooser::Nobody, staking: None, equipment };
    let place = match terms.of_each_game() {
        Proposal::Stake(stakes) => Some((stakes, find_contract(context, stakes, preferences, side).await?)),
        _ => None,
    };
    prepared.moves = match (terms.of_each_game(), &place) {
        (Proposal::Series(series), _) => Some(Arc::new(series.check()?)),
        (_, place) => place.as_ref().map(|(_, (_, contract))| contract.moves.clone()),
    };
    if !preferences.watches {
        prepared.chooser = chooser(preferences.strategy.as_deref(), prepared.moves.as_ref()).await?;
    }
    match (place, side) {
        (Some((stakes, place)), _) => prepared.open_wallet(context, stakes, place, preferences, side).await?,
        (None, Side::Guest { host }) => {
            context.ui.news(format!("{host} invites you to {}.", prepared.describe()));
            prepared.moves.iter().for_each(|moves| warn_of_misorder(&context.ui, moves));
        }
        (None, _) => {}
    }
    Ok(prepared)
}

fn rules_of(terms: &KnockOutTerms) -> String {
    let move_time = HumanDuration(std::time::Duration::from_secs(terms.move_time.into()));
    let rule = match *terms.series {
        Proposal::Stake(_) => format!("Whoever has not staked about {move_time} after their series is called loses."),
        _ => format!("Whoever is silent for {move_time} in their turn loses."),
    };
    format!("This is a knock-out for up to {} players. {rule}", terms.players)
}

async fn chooser(strategy: Option<&str>, moves: Option<&Arc<Moves>>) -> Result<Chooser> {
    let Some(name) = strategy else { return Ok(Chooser::Person) };
    if let Some(moves) = moves {
        return MoveChooser::for_new_game(name, moves).await.map(Chooser::Strategy);
    }
    let player = CardPlayer::from_str(name, true).map_err(|_| {
        Error::usage(format!("`{}` is not a player of Wall to wall", typed(name)))
            .with_hint("--strategy takes random, greedy, heuristic or search")
    })?;
    Ok(player.computer().map_or(Chooser::Person, Chooser::Computer))
}

/// Nothing that a host has said is relied on. The contract's code and terms are read through the player's own endpoint.
async fn find_contract(
    context: &mut Context,
    terms: &StakeTerms,
    preferences: &Preferences,
    side: Side<'_>,
) -> Result<(Network, MatchContract)> {
    match side {
        Side::Host { .. } => return context.contract().await,
        Side::Guest { .. } if !preferences.watches => {
            context.check_others_stake(terms.chain_id, terms.stake, preferences.stake)?;
        }
        Side::Guest { .. } | Side::ReturningHost => {}
    }
    // In the shell, the option may only stand for the selection.
    let is_by_flag = context.choices.contract.is_some() && context.background.is_none();
    if let Some(named) = context.named_contract()?.filter(|named| is_by_flag && named.address != terms.contract) {
        let cause = format!("the invitation is for the contract {}, and not {}", terms.contract, named.address);
        return Err(Error::failed(cause).with_hint("nothing is staked; to accept it, leave out --contract"));
    }
    let network = context.hosts_network(terms.chain_id, terms.origin, terms.rpc_url.as_deref()).await?;
    let contract = context.contract_at(&network, terms.contract).await?;
    Ok((network, contract))
}

impl Prepared {
    pub fn describe(&self) -> String {
        let moves = || excerpt(&self.moves.iter().flat_map(|moves| moves.names()).collect::<Vec<_>>().join(", "));
        match (self.terms.of_each_game(), &self.staking) {
            (Proposal::Series(terms), _) => format!("the best of {}, with {}", best_of(terms.wins), moves()),
            (Proposal::Cards(terms), _) => {
                format!("Wall to wall, up to {}", count(terms.penalties.into(), "penalty point"))
            }
            (Proposal::Stake(terms), Some(Staking { network, .. })) => describe_stakes(terms, network),
            _ => "a game".into(),
        }
    }

    /// For the organiser of a staked knock-out, whose own client then need not read the chain again.
    pub async fn take_reader(&mut self) -> Result<Option<ChainReader>> {
        let (Some(contract), Proposal::Stake(terms)) = (self.equipment.contract.take(), self.terms.of_each_game())
        else {
            return Ok(None);
        };
        Ok(Some(ChainReader { timing: contract.chain.timing().await?, contract, stake: terms.stake, wins: terms.wins }))
    }

    async fn open_wallet(
        &mut self,
        context: &mut Context,
        terms: &StakeTerms,
        (mut network, contract): (Network, MatchContract),
        preferences: &Preferences,
        side: Side<'_>,
    ) -> Result<()> {
        let series = SeriesContract::for_match_contract(&contract);
        self.equipment.contract = Some(series.in_background());
        if preferences.watches {
            // An organiser who only watches needs a wallet only if the series contract is missing.
            let head = network.chain.head().await?.number;
            if matches!(side, Side::Host { .. }) && SeriesContract::find(&contract, head).await?.is_none() {
                let account = context.account(&network, KeyUse::Player).await?;
                deploy_series(context, &network, &account, &series).await?;
            }
            return Ok(());
        }
        let host = if let Side::Guest { host } = side { Some(host) } else { None };
        if let Some(host) = host.filter(|_| !context.has_chosen_account()) {
            if !terms.fund && !is_dev(terms.chain_id) {
                let hint =
                    format!("make one with `rps wallet new` and fill it, or ask {host} to invite you with --fund");
                return Err(Error::failed("you have no wallet to stake from").with_hint(hint));
            }
            network.key = Some(context.guest_wallet()?);
        }
        network.load_room_names().await;
        room::enter_if_invited(context, &mut network).await?;
        let opening = match side {
            Side::Host { opening: Some(opening) } => opening,
            _ => read_opening(context, &network).await?,
        };

        let path = if preferences.route.is_direct { Path::Direct } else { Path::Relay };
        let connection =
            ConnectionOptions { path, relays: preferences.route.relays.clone(), own_address: Ipv4Addr::UNSPECIFIED };
        // A returning host's balance may be in a live stake, so it is checked only before the next series.
        let pairing = if let Side::Host { .. } = side { Pairing::Host { table: 0 } } else { Pairing::Guest(None) };
        let options = SeriesOptions { pairing, ..SeriesOptions::new(terms.wins, connection) };
        let request = Request { stake: terms.stake, against: Address::ZERO, only: None, options };
        let players = context.players(&network, contract).await?;
        check_and_warn(context, &network, &players.series, &request).await?;
        context.ui.news(summary(terms, &network, &players, &request, host).await?);
        context.confirm_spending(&network, self.question(terms, preferences)).await?;
        context.remember_access(&network, players.series.scope())?;

        // On a dev chain the faucet pays for everyone.
        let expects_gifts = terms.fund && host.is_some() && !is_dev(terms.chain_id);
        let is_person = matches!(self.chooser, Chooser::Person) && keyboard::is_present();
        self.equipment.wallet = Some(Wallet::new(players.series.clone(), request, opening, expects_gifts, is_person));
        self.staking = Some(Staking { network, players });
        Ok(())
    }

    /// It names all that this yes covers.
    fn question(&self, terms: &StakeTerms, preferences: &Preferences) -> String {
        let (stake, length) = (ether(terms.stake), best_of(terms.wins));
        let most =
            if let Proposal::KnockOut(terms) = &self.terms { Some(terms.rounds().into()) } else { preferences.games };
        match most.filter(|most| *most > 1) {
            None => format!("Stake {stake} on the best of {length}"),
            Some(most) => {
                let in_all = ether(terms.stake.saturating_mul(U256::from(most)));
                format!("Stake {stake} on each of up to {most} series, {in_all} in all,")
            }
        }
    }
}

fn describe_stakes(terms: &StakeTerms, network: &Network) -> String {
    format!("the best of {} for {} each, on {}", best_of(terms.wins), ether(terms.stake), network.name)
}

/// All that a player needs to know before the question whether to stake. `host` is `None` for the host.
async fn summary(
    terms: &StakeTerms,
    network: &Network,
    players: &Players,
    request: &Request<SeriesContract>,
    host: Option<&str>,
) -> Result<String> {
    let player = &players.series;
    let mut lines = Vec::new();
    if let Some(host) = host {
        let gift = if terms.fund { format!(" {host} pays what you lack.") } else { String::new() };
        lines.push(format!("{host} invites you to {}.{gift}", describe_stakes(terms, network)));
    }
    let contract_terms = &player.contract.terms;
    lines.push(format!(
        "Moves: {}. Fee: {} of the pot.",
        excerpt(&contract_terms.moves.join(", ")),
        percent(contract_terms.fee_bps)
    ));
    // A player may hold their answer to a posted turn for the first half of the window.
    let time = HumanDuration(player.window_time() / 2);
    let gas = rough_ether(player.gas_budget(&request.options).await?.total());
    lines.push(format!("Going offline for {time} can cost you the stake, and a dispute up to {gas} in gas."));
    // In a knock-out any player may have to offer. Between friends only the host does.
    if request.options.connection.path == Path::Direct && !network.chain.is_dev() && !(host.is_some() && terms.fund) {
        lines.push("The connection is direct, so each offer puts its maker's IP address on the chain.".into());
    }
    Ok(lines.join("\n"))
}
