//! The flags that several staking commands share.

use std::net::Ipv4Addr;
use std::path::PathBuf;

use crate::Result;
use crate::chain::series::connection::ConnectionOptions;
use crate::cli::context::Network;
use crate::cli::ignored;
use crate::cli::values::path;
use crate::net::{RelayUrl, own_ipv4_address};
use crate::rules::invitation::ticket::parse_relay;
use crate::rules::series::state::Path;

const FOR_A_SERIES: &str = "it is for a series, such as --best-of 3, and this is a single match";

/// Who chooses the moves, and what is kept.
#[derive(clap::Args, Clone, Default)]
pub struct MoveArgs {
    /// Let it choose your moves: random, cycle, learner, predictor, a move, a program's file, or exec:COMMAND
    #[arg(long)]
    pub strategy: Option<String>,
    /// Save the game's signed turns, for `rps verify`
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub record: Option<PathBuf>,
}

impl MoveArgs {
    /// For a command that plays a single match.
    pub fn refuse_record(&self) -> Result<()> {
        ignored::refuse_given(&[("--record", self.record.is_some())], FOR_A_SERIES)
    }
}

/// How a series' turns travel.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "A series' connection")]
pub struct ConnectionArgs {
    /// Post every turn on the chain, at a transaction each
    #[arg(long, conflicts_with_all = ["direct", "relay"])]
    pub chain_only: bool,
    /// Connect with no relay, on one network; the opponent learns your address
    #[arg(long)]
    pub direct: bool,
    /// Use this relay, not iroh's public ones; it can be repeated
    #[arg(long, value_name = "URL")]
    pub relay: Vec<String>,
}

impl ConnectionArgs {
    /// For a command that plays single matches.
    pub fn refuse_given(&self) -> Result<()> {
        let flags = [("--chain-only", self.chain_only), ("--direct", self.direct), ("--relay", !self.relay.is_empty())];
        ignored::refuse_given(&flags, FOR_A_SERIES)
    }

    pub async fn options(&self, network: &Network) -> Result<ConnectionOptions> {
        let path = if self.chain_only {
            Path::Chain
        } else if self.direct || network.chain.is_dev() {
            Path::Direct
        } else {
            Path::Relay
        };
        connection_options(network, path, &self.relay).await
    }
}

pub fn parse_relays(urls: &[String]) -> Result<Vec<RelayUrl>> {
    urls.iter().map(|url| parse_relay(url)).collect()
}

pub async fn connection_options(network: &Network, path: Path, relays: &[String]) -> Result<ConnectionOptions> {
    let relays = parse_relays(relays)?;
    let mut own_address = if path == Path::Direct { network.chain.own_address().await } else { Ipv4Addr::UNSPECIFIED };
    // The route to one's own node, or to one that has only IPv6, says nothing of where other players are.
    if own_address.is_loopback() && !network.is_on_this_machine() {
        own_address = own_ipv4_address();
    }
    Ok(ConnectionOptions { path, relays, own_address })
}
