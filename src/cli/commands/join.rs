//! `join` and `rematch`: games whose terms are already given.

use alloy::primitives::{Address, U256};

use super::invite::{self, Accepted, PlayerArgs};
use super::room;
use crate::chain::series::pairing::Pairing;
use crate::chain::series::{SeriesContract, SeriesOptions};
use crate::chain::single::{MatchContract, MatchOptions};
use crate::cli::context::{Context, Network};
use crate::cli::id::{Found, Id};
use crate::cli::ignored;
use crate::cli::staking::flags::{MoveArgs, connection_options};
use crate::cli::staking::{self, Wanted};
use crate::cli::values::amount;
use crate::net::page::is_short_link;
use crate::rules::invitation::Ticket;
use crate::rules::series::state::{Contact, Path, SeriesStatus};
use crate::rules::text::trim_pasted;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// A ticket or a link from `rps invite`, a room's URL, or an id that `lobby` lists
    #[arg(value_name = "TICKET|URL|ID", value_parser = Target::parse)]
    target: Target,
    /// Go ahead with a game whose host would learn your address
    #[arg(long)]
    direct: bool,
    /// Join only for this stake. With --yes it is needed, except on testnets and dev chains
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true)]
    stake: Option<U256>,
    /// Follow a knock-out, and take no seat
    #[arg(long, conflicts_with_all = ["strategy", "games", "stake"])]
    watch: bool,
    #[command(flatten)]
    player: PlayerArgs,
    #[command(flatten)]
    again: AgainArgs,
}

#[derive(Clone)]
enum Target {
    Offer(Id),
    /// A ticket, or a link that leads to one. It is parsed later, so that clap does not quote it in an error.
    Ticket(String),
    Room(String),
}

impl Target {
    fn parse(text: &str) -> Result<Self, &'static str> {
        /// Anything this long that is not a number was meant as a ticket, even if its start is missing.
        const LONGEST_ID: usize = 21;
        if text.contains(':') && !Ticket::is_meant_by(text) {
            let url = trim_pasted(text).trim_end_matches('.');
            let url = if url.contains("://") { url.into() } else { format!("http://{url}") };
            return Ok(if is_short_link(&url) { Self::Ticket(url) } else { Self::Room(url) });
        }
        if Ticket::is_meant_by(text) || text.len() > LONGEST_ID {
            return Ok(Self::Ticket(text.to_owned()));
        }
        text.parse()
            .map(Self::Offer)
            .map_err(|_| "give a ticket that starts with rps1, a room's URL, or a number such as 4 or s4")
    }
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

pub async fn join(context: &mut Context, Args { target, direct, stake, watch, player, again }: Args) -> Result<()> {
    ignored::refuse_given(
        &[("--watch", watch && !matches!(target, Target::Ticket(_)))],
        "it is for a knock-out's ticket",
    )?;
    let has_move = ("a move", again.choice.is_some());
    let has_games = ("--games", player.games.is_some());
    match target {
        Target::Ticket(ticket) => {
            ignored::refuse_given(&[has_move], "an invitation asks for each move, unless --strategy chooses them")?;
            let accepted = Accepted { relays: &again.relay, any_address: direct, stake, watches: watch };
            invite::join(context, &ticket, player, again.move_args, accepted).await
        }
        Target::Room(url) => {
            let flags = [
                has_move,
                has_games,
                ("--stake", stake.is_some()),
                ("--strategy", again.move_args.strategy.is_some()),
                ("--record", again.move_args.record.is_some()),
            ];
            ignored::refuse_given(&flags, "entering a room starts no game")?;
            room::join(context, &url, player.name.as_deref()).await
        }
        Target::Offer(id) => {
            ignored::refuse_given(&[("--name", player.name.is_some()), has_games], "it is for a ticket")?;
            join_offer(context, id, direct, stake, again).await
        }
    }
}

async fn join_offer(context: &mut Context, id: Id, direct: bool, stake: Option<U256>, again: AgainArgs) -> Result<()> {
    let AgainArgs { choice, move_args, relay } = again;
    let (network, contract) = context.contract().await?;
    let own = context.address(&network).await?;
    match id.find(&contract, |view| view.found.is_open_to(own, view.next_block)).await? {
        Found::Match(index) => {
            let view = contract.seat(index & !1, contract.chain.head().await?.number).await?;
            let offer = view.found;
            if !offer.is_open_to(own, view.next_block) {
                let players = offer.is_offer().then_some([offer.own.player, offer.other.player]);
                return Err(cannot_join(&network, &format!("match {}", offer.index), players, own));
            }
            move_args.refuse_record()?;
            context.check_others_stake(network.chain.id(), offer.stake, stake)?;
            let wanted = Wanted { choice, stake: offer.stake, against: offer.queue_to_join(), only: Some(offer.index) };
            staking::play::<MatchContract>(context, wanted, MatchOptions::default(), move_args).await
        }
        Found::Series(view) => {
            let offer = &view.found;
            if !offer.is_open_to(own, view.next_block) {
                let players = (offer.status == SeriesStatus::Offered).then_some(offer.players);
                return Err(cannot_join(&network, &format!("series {}", offer.id), players, own));
            }
            context.check_others_stake(network.chain.id(), offer.stake, stake)?;
            let path = offer.contact.path();
            if path == Path::Direct && !direct && !network.chain.is_dev() {
                let cause = "this offer is for a direct connection, so its host would learn your address";
                return Err(Error::failed(cause).with_hint("if you trust them, add --direct"));
            }
            let wanted = Wanted { choice, stake: offer.stake, against: offer.players[0], only: Some(offer.id) };
            let options = SeriesOptions::new(offer.wins, connection_options(&network, path, &relay).await?);
            staking::play::<SeriesContract>(context, wanted, options, move_args).await
        }
    }
}

/// `offer` has the host and whom they admit, or is `None` if the game is not an offer.
fn cannot_join(network: &Network, game: &str, offer: Option<[Address; 2]>, own: Address) -> Error {
    let why = match offer {
        None => "it is not on offer".to_owned(),
        Some([host, _]) if host == own => "it is your own offer".into(),
        Some([_, admitted]) if !admitted.is_zero() && admitted != own => {
            format!("it is only for {}", network.describe(admitted))
        }
        Some(_) => "its offer has lapsed".into(),
    };
    Error::failed(format!("you cannot join {game}: {why}"))
        .with_hint("nothing is staked; `rps lobby` lists the live offers")
}

pub async fn rematch(context: &mut Context, AgainArgs { choice, move_args, relay }: AgainArgs) -> Result<()> {
    let (network, contract) = context.contract().await?;
    let scope = contract.scope(context.address(&network).await?);
    let Some(last) = context.journal(&network)?.last_game(scope, true)? else {
        return Err(
            Error::failed("this machine knows of no opponent of yours here yet").with_hint("find one with `rps play`")
        );
    };
    let wanted = Wanted { choice, stake: last.stake, against: last.opponent.unwrap_or_default(), only: None };
    let answer = if network.is_practice() { "" } else { ", who can type `rps rematch` too" };
    context.ui.news(format!("A rematch with {}{answer}.", network.short_name(wanted.against)));
    if last.wins == 0 {
        move_args.refuse_record()?;
        return staking::play::<MatchContract>(context, wanted, MatchOptions::default(), move_args).await;
    }
    let path = Contact { endpoint: last.contact, route: last.route }.path();
    let relays = if relay.is_empty() { last.relays } else { relay };
    // The practice table's bot never offers.
    let pairing = if network.is_practice() { Pairing::Search } else { Pairing::Rematch };
    let options =
        SeriesOptions { pairing, ..SeriesOptions::new(last.wins, connection_options(&network, path, &relays).await?) };
    staking::play::<SeriesContract>(context, wanted, options, move_args).await
}
