//! `join URL`: entering the room that `rps node --host` has opened.

use alloy::primitives::{Address, U256};
use serde::Serialize;

use crate::chain::node::RpcUrl;
use crate::chain::node::dev_chain::PLAY_MONEY;
use crate::cli::context::home::{self, ROOM, ROOM_KEY};
use crate::cli::context::identity::{GUEST_WALLET, KeyUse};
use crate::cli::context::options::variable;
use crate::cli::context::selection::NetworkChoice;
use crate::cli::context::{Context, Network};
use crate::cli::sitting::people;
use crate::cli::ui::json::AsString;
use crate::rules::amount::{as_argument, rounded_ether};
use crate::rules::error::Problem;
use crate::rules::name::Name;
use crate::rules::terms::USUAL_STAKE;
use crate::store::settings::SavedNetwork;
use crate::{Error, Result};

#[derive(Serialize)]
struct Entered {
    name: Name,
    address: AsString<Address>,
    balance: AsString<U256>,
    contract: AsString<Address>,
}

/// Each step changes nothing if it has been done before.
pub async fn join(context: &mut Context, url: &str, name: Option<&str>) -> Result<()> {
    let endpoint = RpcUrl::parse(url)?;
    let unreachable = |error: Error| {
        if !error.is(Problem::Outage) {
            return error;
        }
        Error::new(error.kind(), error).with_hint("check the line, and that you are on the same network as the host")
    };
    let chain = context.connect(&endpoint, &[]).await.map_err(unreachable)?;
    let contract = chain.rooms_contract().await.filter(|_| chain.is_dev()).ok_or_else(|| {
        Error::failed(format!("{} is a node, but not a room", endpoint.host()))
            .with_hint("a room is opened with `rps node --host`; `rps network add` saves any other node")
    })?;
    let name = people::identity(context, name).await?.name;
    context
        .select(ROOM, &SavedNetwork { contract: Some(contract), ..SavedNetwork::new(endpoint.expose(), chain.id()) })?;
    let mut network = context.network_at(NetworkChoice::Saved(ROOM.into(), None)).await?;
    let matches = context.contract_at(&network, contract).await?;
    let (address, balance) = get_wallet_and_money(context, &mut network).await?;
    let named = async { chain.set_room_name(name.clone(), &context.key(&network, KeyUse::Player).await?).await };
    if let Err(error) = named.await {
        context.ui.warn_of(&error.and("so the board shows your address, and not your name"));
    }
    if variable("ETH_RPC_URL").is_some() && context.background.is_none() {
        context.ui.warn("ETH_RPC_URL outranks the room in later commands: unset it, or add --network room");
    }
    // The room tells two players of one name apart.
    let in_room = chain.room_names().await.into_iter().find(|(_, member)| *member == address);
    let shown = in_room.map_or(name.to_string(), |(shown, _)| shown);
    let stake = as_argument(USUAL_STAKE.max(matches.terms.min_stake));
    let text = format!(
        "You are in the room as {shown}, with {} of play money.\nTo play, type:\n  rps play --stake {stake}",
        rounded_ether(balance)
    );
    context.answer(
        Entered { name, address: AsString(address), balance: AsString(balance), contract: AsString(contract) },
        text,
    );
    Ok(())
}

/// A friend may follow a `play` line into a room without having joined it. With no wallet of their own they would play as
/// alice, whom the room's host plays as.
pub async fn enter_if_invited(context: &mut Context, network: &mut Network) -> Result<()> {
    let is_by_line = context.choices.rpc_url.is_some()
        && network.chain.is_dev()
        && network.key.is_none()
        && !context.has_chosen_account();
    if is_by_line && !home::path(ROOM_KEY)?.exists() && network.chain.rooms_contract().await.is_some() {
        get_wallet_and_money(context, network).await?;
    }
    Ok(())
}

/// Gives the address and its balance.
async fn get_wallet_and_money(context: &mut Context, network: &mut Network) -> Result<(Address, U256)> {
    if !context.has_chosen_account() {
        network.key = Some(context.guest_wallet()?);
        context.home.save(|settings| _ = settings.account.get_or_insert_with(|| GUEST_WALLET.into()))?;
    }
    let chain = &network.chain;
    let address = context.address(network).await?;
    let balance = chain.balance(address, chain.head().await?.number).await?;
    if balance >= PLAY_MONEY / U256::from(10) {
        return Ok((address, balance));
    }
    chain.give_play_money(address).await?;
    Ok((address, chain.balance(address, chain.head().await?.number).await?))
}
