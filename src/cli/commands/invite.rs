//! `invite`, and `join` with a ticket: checks the flags, and hands over to the sitting.

use std::path::PathBuf;

use alloy::primitives::{B256, U256, keccak256};

use crate::cli::context::Context;
use crate::cli::report::terms::warn_of_misorder;
use crate::cli::sitting::{self, Preferences, STANDINGS, hosting, people, prepare};
use crate::cli::staking::flags::{MoveArgs, parse_relays};
use crate::cli::ui::keyboard;
use crate::cli::values::{amount, path, record_file};
use crate::net::consent::{self, GuestsRoute};
use crate::net::page::{self, Page};
use crate::net::{Route, name_relays};
use crate::rules::invitation::{CardTerms, KnockOutTerms, Proposal, SeriesTerms, Ticket};
use crate::rules::series::state::wins_in_best_of;
use crate::store::output::OutputFile;
use crate::system::randomness::entropy;
use crate::{Error, Result};

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a separate flag on the command line")]
pub struct Args {
    /// An odd number of moves, each beating the half before it [default: rock paper scissors]
    #[arg(value_name = "MOVE", conflicts_with_all = ["cards", "stake"])]
    moves: Vec<String>,
    /// Play series of up to this odd number of throws, ties apart
    #[arg(long, value_name = "N", default_value_t = 3, conflicts_with = "cards")]
    best_of: u64,
    /// What each player stakes on each series, with a unit
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true, conflicts_with = "cards")]
    pub stake: Option<U256>,
    /// On a testnet, pay for a friend who has no wallet or too little in it
    #[arg(long, requires = "stake")]
    fund: bool,
    /// Hold a knock-out for 3 to 64 players, of whom you are one
    #[arg(long, value_name = "N", conflicts_with_all = ["cards", "games"])]
    players: Option<u64>,
    /// Only organise the knock-out, and show its bracket
    #[arg(long, requires = "players", conflicts_with = "strategy")]
    watch: bool,
    /// For how long a player in a knock-out may be silent [default: 60]
    #[arg(long, value_name = "SECONDS", requires = "players", value_parser = clap::value_parser!(u32).range(1..=86_400))]
    move_time: Option<u32>,
    /// Write a row for each player of the knock-out, for a spreadsheet
    #[arg(long, value_name = "FILE", value_parser = path)]
    csv: Option<PathBuf>,
    /// Go on with this home's unfinished game or knock-out, on the same ticket
    #[arg(long, conflicts_with_all = ["moves", "best_of", "stake", "players", "cards", "direct", "relay", "web", "page"])]
    pub resume: bool,
    /// Play the card game Wall to wall
    #[arg(long)]
    cards: bool,
    /// The penalty points that lose a card game [default: 3]
    #[arg(long, value_name = "N", requires = "cards", value_parser = clap::value_parser!(u8).range(1..))]
    penalties: Option<u8>,
    #[command(flatten)]
    player: PlayerArgs,
    #[command(flatten)]
    move_args: MoveArgs,
    #[command(flatten)]
    way: WayArgs,
}

/// How guests reach the host.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("listens").args(["web", "direct"]))]
struct WayArgs {
    /// Serve a page on this network, so that anyone here can join from a browser
    #[arg(long, conflicts_with_all = ["page", "relay"])]
    web: bool,
    /// Also give a link to the page at this https URL, for a friend elsewhere
    #[arg(long, value_name = "URL")]
    page: Option<String>,
    /// Connect with no relay, on one machine or network; guests learn your address
    #[arg(long)]
    direct: bool,
    /// The port of --web [default: 7770] or --direct, so that a firewall can allow it
    #[arg(long, requires = "listens")]
    port: Option<u16>,
    /// Use this relay, not iroh's public ones; it can be repeated
    #[arg(long, value_name = "URL")]
    relay: Vec<String>,
}

impl WayArgs {
    async fn open(self) -> Result<(Route, Option<Page>)> {
        if self.web {
            let (route, page) = Page::serve(self.port.unwrap_or(page::USUAL_PORT)).await?;
            return Ok((route, Some(page)));
        }
        let route = Route { is_direct: self.direct, port: self.port.unwrap_or(0), relays: parse_relays(&self.relay)? };
        Ticket::check_relays(&route.relays)?;
        let page = self.page.map(|site| Page::published_at(&site, &route)).transpose()?;
        Ok((route, page))
    }
}

/// The flags that both sides of an invitation take.
#[derive(clap::Args)]
pub struct PlayerArgs {
    /// What other players call you, in place of your saved name
    #[arg(long, allow_hyphen_values = true)]
    pub name: Option<String>,
    /// Play this many games without being asked "Again?"
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub games: Option<u64>,
}

impl PlayerArgs {
    async fn preferences(
        self,
        context: &Context,
        route: Route,
        MoveArgs { strategy, record }: MoveArgs,
    ) -> Result<Preferences> {
        let record = record_file(record)?;
        let identity = people::identity(context, self.name.as_deref()).await?;
        Ok(Preferences { identity, route, strategy, record, csv: None, games: self.games, stake: None, watches: false })
    }
}

pub async fn run(context: &mut Context, args: Args) -> Result<()> {
    let (route, page) = args.way.open().await?;
    let is_ignored = args.csv.is_some() && args.players.is_none() && !args.resume;
    crate::cli::ignored::refuse_given(&[("--csv", is_ignored)], "it is for a knock-out")?;
    let csv = args.csv.map(|path| OutputFile::claim(path, STANDINGS)).transpose()?;
    if args.resume {
        let preferences = Preferences { csv, ..args.player.preferences(context, route, args.move_args).await? };
        return hosting::resume(context, preferences).await;
    }
    let mut opening = None;
    let mut terms = if args.cards {
        Proposal::Cards(CardTerms { penalties: args.penalties.unwrap_or(3) })
    } else if let Some(stake) = args.stake {
        let terms;
        (terms, opening) =
            prepare::propose_stakes(context, stake, wins_in_best_of(args.best_of)?, args.fund, !args.watch).await?;
        Proposal::Stake(terms)
    } else {
        let moves = if args.moves.is_empty() { crate::Terms::default().moves } else { args.moves };
        let terms = SeriesTerms { moves, wins: wins_in_best_of(args.best_of)? };
        warn_of_misorder(&context.ui, &terms.check()?);
        Proposal::Series(terms)
    };
    let seed = B256::new(entropy()?);
    if let Some(players) = args.players {
        let players = u8::try_from(players).unwrap_or(u8::MAX);
        let move_time = args.move_time.unwrap_or(60);
        terms = Proposal::KnockOut(KnockOutTerms {
            series: Box::new(terms),
            players,
            commitment: keccak256(seed),
            move_time,
        });
    }
    terms.check()?;
    let preferences =
        Preferences { csv, watches: args.watch, ..args.player.preferences(context, route, args.move_args).await? };
    hosting::invite(context, terms, seed, opening, page, &preferences).await
}

/// What a guest has agreed to on the command line.
pub struct Accepted<'a> {
    pub relays: &'a [String],
    /// The host's addresses may be dialled even if they are on no local network.
    pub any_address: bool,
    pub stake: Option<U256>,
    pub watches: bool,
}

pub async fn join(
    context: &mut Context,
    ticket: &str,
    player: PlayerArgs,
    move_args: MoveArgs,
    accepted: Accepted<'_>,
) -> Result<()> {
    let pasted = if page::is_short_link(ticket) { &page::follow_short_link(ticket).await? } else { ticket };
    let mut ticket = Ticket::parse(pasted)?;
    if !accepted.any_address && !context.choices.yes {
        keep_accepted_addresses(context, &mut ticket).await?;
    }
    let GuestsRoute { route, unasked } = GuestsRoute::new(&ticket, parse_relays(accepted.relays)?);
    sitting::say_who_learns_address(&context.ui, &route, |relay| consent::is_hosts_own(relay, &ticket));
    if !unasked.is_empty() && !context.choices.yes {
        let question = format!("Only the ticket names {}. Use it?", name_relays(&unasked));
        let refused = |error: Error| error.and("the ticket's relay was not accepted");
        context.ui.confirm(&question, &context.stop).await.map_err(refused)?;
    }
    let preferences = Preferences {
        stake: accepted.stake,
        watches: accepted.watches || pasted.ends_with(page::WATCH),
        ..player.preferences(context, route, move_args).await?
    };
    sitting::join(context, ticket, &preferences).await
}

/// Asks about the ticket's addresses on the internet. Without a yes, only its other ways to the host are tried.
async fn keep_accepted_addresses(context: &Context, ticket: &mut Ticket) -> Result<()> {
    let remote = consent::take_remote_addresses(ticket);
    let has_other_way = !ticket.addresses.is_empty() || !ticket.relays.is_empty();
    // A pipe holds moves, so it is asked only if the game cannot start otherwise.
    if remote.is_empty() || has_other_way && !keyboard::is_present() {
        return Ok(());
    }
    let listed = remote.iter().map(|address| address.ip().to_string()).collect::<Vec<_>>().join(" and ");
    let question =
        format!("The ticket leads to {listed}, outside your network. Its owner would learn your IP address. Dial it?");
    match context.ui.confirm(&question, &context.stop).await {
        Ok(()) => ticket.addresses.extend(remote),
        Err(error) if !has_other_way => return Err(error.and("the ticket's address was not accepted")),
        Err(_) => {}
    }
    Ok(())
}
