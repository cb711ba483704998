//! What the command line does for a series alone.

use alloy::primitives::U256;
use indicatif::HumanDuration;

use super::flags::parse_relays;
use super::{Playable, Runner};
use crate::chain::games::Players;
use crate::chain::series::connection::{ConnectionOptions, relays_for};
use crate::chain::series::pairing::{Pairing, contact_to_join};
use crate::chain::series::{SeriesContract, connection};
use crate::chain::stakes::reconcile::Unfinished;
use crate::chain::stakes::{Game, Progress, Request, Staker, Stopped, reserve};
use crate::cli::commands::deploy::deploy_series;
use crate::cli::context::{Context, Network};
use crate::cli::ui::Ui;
use crate::net::{RelayUrl, name_relays};
use crate::rules::amount::{ether, rough_ether};
use crate::rules::series::state::{Path, best_of};
use crate::{Error, Result};

impl Playable for SeriesContract {
    fn player(players: &Players) -> &Staker<Self> {
        &players.series
    }

    /// Says what a dispute could cost, and offers to deploy the series contract where that is missing.
    async fn prepare(
        context: &Context,
        network: &Network,
        player: &Staker<Self>,
        request: &Request<Self>,
    ) -> Result<()> {
        let pairing = request.options.pairing;
        let account = &player.account;
        // An invited guest may be about to get a gift.
        let quote = match pairing {
            Pairing::Guest(_) => account.quote(0, account.chain.head().await?).await?,
            _ => player.check_funds(request).await?,
        };
        // An invitation has proved its connection, and has a summary of its own.
        if pairing.is_agreed() {
            return deploy_series(context, network, account, &player.contract).await;
        }
        let turn_cost = quote.likely(reserve::turn_gas(&player.account, quote.head).await);
        if request.options.connection.path == Path::Chain {
            let each = rough_ether(turn_cost);
            context.ui.news(format!("Through the chain, each throw costs each player a transaction: about {each}."));
        }
        let most = rough_ether(player.gas_budget_at(&request.options, &quote).await.total());
        let dispute = turn_cost * U256::from(Self::turns_to_reserve(&request.options));
        if dispute * U256::from(2) >= request.stake {
            context.ui.warn(format!(
                "an opponent can force every throw onto the chain, and that gas rivals the stake: up to {most}"
            ));
        } else if !network.is_practice() {
            context.ui.news(format!("If an opponent forces every throw onto the chain, gas can come to {most}."));
        }
        let ConnectionOptions { path, relays, .. } = &request.options.connection;
        say_who_learns_address(&context.ui, network, *path, relays);
        deploy_series(context, network, account, &player.contract).await?;
        if let Err(error) = check_connection(network, player, request).await {
            let each = rough_ether(turn_cost);
            context.ui.warn_of(&error.and(format!(
                "with no connection, each throw goes through the chain and costs each player about {each}"
            )));
        }
        Ok(())
    }

    fn offline_warning(player: &Staker<Self>, request: &Request<Self>) -> String {
        // A player may hold their answer to a posted turn for the first half of the window.
        let time = HumanDuration(player.window_time() / 2);
        let bond = ether(player.contract.terms.split(request.stake, true).bond);
        format!("Going offline for {time} can cost you the stake ({bond} of it, before your first move).")
    }

    fn question(request: &Request<Self>) -> String {
        format!("Stake {} on the best of {}", ether(request.stake), best_of(request.options.wins))
    }

    fn choices_on_stop(player: &Staker<Self>, now: &Progress<Self>, can_type: bool) -> String {
        let bond = ether(player.contract.terms.split(now.entry.stake, true).bond);
        let id = now.entry.id;
        match (can_type, now.detail.has_moved) {
            (true, true) => format!(
                "Type a move to play on, type `resign` to lose now and get {bond} back, or press Ctrl-C again to leave."
            ),
            (true, false) => "Type a move to play on, type `resign` to leave before your first move, which costs no \
                              more than that, or press Ctrl-C again to leave."
                .into(),
            (false, true) => {
                format!(
                    "Playing the series out. A second Ctrl-C leaves at once, and `rps resign {id}` gives up for {bond}."
                )
            }
            (false, false) => "Playing the series out. A second Ctrl-C leaves at once.".into(),
        }
    }

    fn record(player: &Staker<Self>, stopped: &Stopped<Self>) -> Option<String> {
        stopped.last.entry.record(&stopped.turns, &player.contract).map(|record| record.to_text())
    }

    /// Typed moves go to one series at a time, so those that have begun come first.
    fn before_resuming(runner: &Runner, games: &mut [Unfinished<Self>]) {
        games.sort_by_key(|game| game.entry.opponent.is_none());
        if games.len() > 1 && runner.is_typed::<Self>() {
            let ids: Vec<String> = games.iter().map(|game| game.entry.id.to_string()).collect();
            let order = ids.join(", and then to ");
            runner.ui.news(format!("Your moves go to series {order}. One that cannot wait is played at random."));
        }
        if !runner.relays.is_empty() {
            for game in games.iter_mut() {
                game.entry.relays.clone_from(&runner.relays);
            }
        }
        for Unfinished { entry, .. } in games {
            let relays = parse_relays(&entry.relays).unwrap_or_default();
            say_who_learns_address(&runner.ui, &runner.network, entry.contact.path(), &relays);
        }
    }
}

fn say_who_learns_address(ui: &Ui, network: &Network, path: Path, relays: &[RelayUrl]) {
    if network.is_practice() || path == Path::Chain {
        return;
    }
    if path == Path::Direct {
        ui.news(
            "The connection is direct, so your opponent learns this machine's IP address. If you make the offer, so \
             does anyone who reads the chain.",
        );
    }
    let relays = relays_for(path, relays.to_vec());
    if !relays.is_empty() {
        let not_the_opponent = if path == Path::Relay { " Your opponent does not." } else { "" };
        ui.news(format!("Whoever runs {} learns both players' IP addresses.{not_the_opponent}", name_relays(&relays)));
    }
}

/// The question whether to stake comes after this, so a player who is warned here can still say no.
async fn check_connection(
    network: &Network,
    player: &Staker<SeriesContract>,
    request: &Request<SeriesContract>,
) -> Result<()> {
    let options = &request.options.connection;
    if network.is_practice() || options.path == Path::Chain {
        return Ok(());
    }
    let offer = contact_to_join(player, request).await;
    let is_shut_in = options.path == Path::Direct && options.own_address.is_loopback() && options.relays.is_empty();
    if offer.is_none() && is_shut_in && !network.is_on_this_machine() {
        let cause = "a direct series needs an IPv4 address, and this machine has none that another could reach";
        return Err(Error::failed(cause).with_hint("name a relay with --relay"));
    }
    connection::try_out(options, offer).await
}
