//! `join` and `rematch`: games whose terms are already given.

use alloy::primitives::Address;

use super::play::{Request, one_throw};
use super::series::{self, ConnectionArgs, MoveArgs};
use crate::cli::context::Context;
use crate::cli::id::{Found, Id};
use crate::series::state::{Contact, Path};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// As `lobby` lists it
    id: Id,
    /// Go ahead with a series whose host would learn your address
    #[arg(long)]
    direct: bool,
    #[command(flatten)]
    again: AgainArgs,
}

#[derive(clap::Args)]
pub struct AgainArgs {
    /// A name or a number from 1. Left out, it is asked for unechoed
    #[arg(value_name = "MOVE")]
    choice: Option<String>,
    #[command(flatten)]
    move_args: MoveArgs,
    /// Use this relay for a series; it can be repeated
    #[arg(long, value_name = "URL")]
    relay: Vec<String>,
}

pub async fn join(context: &mut Context, Args { id, direct, again }: Args) -> Result<()> {
    let AgainArgs { choice, move_args, relay } = again;
    let (network, contract) = context.contract().await?;
    let own = context.address(&network).await?;
    let closed = |name: String, [host, admitted]: [Address; 2], is_offer: bool| {
        let why = match is_offer {
            true if host == own => "it is your own offer".into(),
            true if !admitted.is_zero() && admitted != own => format!("it is only for {}", network.describe(admitted)),
            true => "its offer has lapsed".into(),
            false => "it is not on offer".to_owned(),
        };
        Error::failed(format!("you cannot join {name}: {why}"))
            .with_hint("nothing is staked; `rps lobby` lists the live offers")
    };
    match id.find(&contract, |view| view.found.is_open_to(own, view.next_block)).await? {
        Found::Match(index) => {
            let view = contract.seat(index & !1, contract.chain.head().await?.number).await?;
            let offer = view.found;
            let players = [view.found.own.player, view.found.other.player];
            if !offer.is_open_to(own, view.next_block) {
                return Err(closed(format!("match {}", offer.index), players, offer.is_offer()));
            }
            let against = if players[1].is_zero() { Address::ZERO } else { players[0] };
            one_throw(
                context,
                Request { choice, stake: offer.stake, against, only: Some(offer.index) },
                move_args.strategy,
            )
            .await
        }
        Found::Series(view) => {
            let offer = &view.found;
            let path = view.found.contact.path();
            if !offer.is_open_to(own, view.next_block) {
                return Err(closed(
                    format!("series {}", offer.id),
                    offer.players,
                    offer.status == crate::series::state::Status::Offered,
                ));
            }
            if path == Path::Direct && !direct && !network.chain.is_dev() {
                return Err(Error::failed(
                    "this offer is for a direct connection, so its host would learn your address",
                )
                .with_hint("if you trust them, add --direct"));
            }
            let request = Request { choice, stake: offer.stake, against: offer.players[0], only: Some(offer.id) };
            series::run(context, request, offer.wins, ConnectionArgs::for_path(path, relay, Vec::new()), move_args)
                .await
        }
    }
}

pub async fn rematch(context: &mut Context, AgainArgs { choice, move_args, relay }: AgainArgs) -> Result<()> {
    let (network, contract) = context.contract().await?;
    let scope = contract.scope(context.address(&network).await?);
    let Some(last) = context.journal(&network)?.last_game(scope, true)? else {
        return Err(
            Error::failed("this machine knows of no opponent of yours here yet").with_hint("find one with `rps play`")
        );
    };
    let request = Request { choice, stake: last.stake, against: last.opponent.unwrap_or_default(), only: None };
    let answer = if network.is_practice() { "" } else { ", who can type `rps rematch` too" };
    context.ui.news(format!("A rematch with {}{answer}.", network.short_name(request.against)));
    if last.wins == 0 {
        return one_throw(context, request, move_args.strategy).await;
    }
    let path = Contact { endpoint: last.contact, route: last.route }.path();
    series::run(context, request, last.wins, ConnectionArgs::for_path(path, relay, last.relays), move_args).await
}
