//! `network`: saving, selecting and forgetting networks.

use std::collections::BTreeSet;

use alloy::primitives::Address;
use serde::Serialize;

use crate::chain::node::RpcUrl;
use crate::cli::context::Context;
use crate::cli::context::practice::Practice;
use crate::cli::context::selection::require_chain;
use crate::cli::ui::json::{AsString, Named};
use crate::cli::ui::layout::table;
use crate::cli::ui::text::{quoted_flag, quoted_operands};
use crate::rules::networks::{PRESETS, is_dev, preset_named};
use crate::rules::text::{printable, typed};
use crate::store::journal::Stake;
use crate::store::settings::SavedNetwork;
use crate::{Error, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Save --rpc-url, --backup-url, --contract and --confirmations under a name
    #[command(after_help = "Example:\n  rps network add sepolia --rpc-url https://rpc.example/KEY")]
    Add {
        name: String,
        /// The chain that the URL must serve [default: the preset's, or ask the node]
        #[arg(long, value_name = "ID")]
        chain_id: Option<u64>,
        /// A block explorer to link to
        #[arg(long, value_name = "URL")]
        explorer: Option<String>,
    },
    /// Select a network, with --rpc-url a new one; `practice` selects none
    #[command(after_help = "Example:\n  rps network use sepolia")]
    Use { name: String },
    /// Forget a saved network
    #[command(after_help = "Example:\n  rps network remove sepolia")]
    Remove { name: String },
    /// List saved networks and presets, with every contract that you have used
    #[command(after_help = "Example:\n  rps network list")]
    List,
}

#[derive(Serialize)]
struct Added<'a> {
    name: &'a str,
    chain_id: u64,
}

#[derive(Serialize)]
struct NetworkList<'a> {
    networks: Vec<ListedNetwork<'a>>,
}

#[derive(Serialize)]
struct ListedNetwork<'a> {
    name: &'a str,
    chain_id: u64,
    host: String,
    backups: Vec<String>,
    contract: Option<AsString<Address>>,
    /// Every contract that was used on this network, with the selected one last.
    contracts: Vec<AsString<Address>>,
    selected: bool,
}

pub async fn run(context: &mut Context, command: Command) -> Result<()> {
    match command {
        Command::Add { name, chain_id, explorer } => {
            let chain_id = add(context, &name, chain_id, explorer).await?;
            let text = format!(
                "Saved {name} (chain {chain_id}). Select it with `rps network use {}`.",
                quoted_operands(&[&name])
            );
            context.answer(Added { name: &name, chain_id }, text);
            Ok(())
        }
        Command::Remove { name } => remove(context, &name),
        Command::Use { name } if name == Practice::NAME => {
            context.home.save(|settings| settings.network = None)?;
            context.follow_selection(&name, None);
            context.answer(Named { name: &name }, "No network is selected: the shell plays at the practice table.");
            Ok(())
        }
        Command::Use { name } => {
            if context.choices.rpc_url.is_some() && context.home.settings()?.find(&name).is_err() {
                add(context, &name, None, None).await?;
            }
            let mut network = with_flags(context, context.home.settings()?.find(&name)?)?;
            if is_dev(network.chain_id) && context.choices.rpc_url.is_some() && context.choices.contract.is_none() {
                let room = async {
                    context.connect(&RpcUrl::parse(&network.rpc_url).ok()?, &[]).await.ok()?.rooms_contract().await
                };
                network.contract = room.await.or(network.contract);
            }
            context.select(&name, &network)?;
            let next = if network.contract.is_some() {
                ""
            } else {
                " It has no contract yet: `rps deploy`, or give one with --contract."
            };
            context.answer(Named { name: &name }, format!("Using {name}.{next}"));
            Ok(())
        }
        Command::List => list(context),
    }
}

fn with_flags(context: &Context, network: SavedNetwork) -> Result<SavedNetwork> {
    let choices = &context.choices;
    let endpoint = choices.rpc_url.clone().map_or_else(|| RpcUrl::parse(&network.rpc_url), Ok)?;
    let backup_urls: Vec<String> = choices.backup_urls.iter().map(|url| url.expose().to_owned()).collect();
    let contract = choices.contract.map(|contract| contract.on_chain(network.chain_id));
    Ok(SavedNetwork {
        rpc_url: endpoint.expose().to_owned(),
        // A new --rpc-url without --backup-url drops the backups that were saved with the old URL.
        backup_urls: if backup_urls.is_empty() && choices.rpc_url.is_none() {
            network.backup_urls
        } else {
            backup_urls
        },
        contract: contract.transpose()?.or(network.contract),
        confirmations: choices.confirmations.or(network.confirmations),
        ..network
    })
}

/// Saves the network, and gives its chain id.
async fn add(context: &mut Context, name: &str, chain_id: Option<u64>, explorer: Option<String>) -> Result<u64> {
    if name == Practice::NAME
        || !(1..=64).contains(&name.len())
        || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
    {
        return Err(
            Error::usage(format!("`{}` cannot name a network", typed(name))).with_hint("use letters, digits, - and _")
        );
    }
    let known = context.home.settings()?.find(name).ok();
    let endpoint = match (&context.choices.rpc_url, &known) {
        (Some(endpoint), _) => endpoint.clone(),
        (None, Some(known)) => RpcUrl::parse(&known.rpc_url)?,
        (None, None) => return Err(Error::usage("a new network needs a URL").with_hint("add --rpc-url URL")),
    };
    let preset_id = preset_named(name).map(|preset| preset.chain_id);
    let chain_id = match (chain_id, preset_id) {
        (Some(given), Some(id)) if given != id => {
            return Err(Error::usage(format!("{name} is chain {id}")).with_hint("choose another name"));
        }
        (Some(given), _) => given,
        (None, Some(id)) if context.choices.rpc_url.is_none() => id,
        (None, _) => {
            let chain = context.connect(&endpoint, &[]).await?;
            require_chain(&chain, preset_id.unwrap_or(chain.id()), name)?;
            chain.id()
        }
    };
    let mut network = with_flags(
        context,
        known.filter(|known| known.chain_id == chain_id).unwrap_or(SavedNetwork::new(endpoint.expose(), chain_id)),
    )?;
    network.explorer = explorer.map(|url| printable(&url)).or(network.explorer);
    context.home.save(|settings| settings.put(name, network.clone()))?;
    Ok(chain_id)
}

fn remove(context: &mut Context, name: &str) -> Result<()> {
    let Some(network) = context.home.settings()?.networks.get(name).cloned() else {
        return Err(
            Error::failed(format!("no network named `{}` is saved", typed(name))).with_hint("see `rps network list`")
        );
    };
    let contracts: BTreeSet<Address> = network.contracts.iter().chain(&network.contract).copied().collect();
    let is_here = |stake: &Stake| stake.scope.chain_id == network.chain_id && contracts.contains(&stake.scope.contract);
    // Dev chains are exempt, because one that was thrown away leaves stakes that can never be finished.
    if !is_dev(network.chain_id) && context.home.journal()?.stakes()?.iter().any(is_here) {
        return Err(Error::failed(format!("{name} has unfinished games, whose money could be lost"))
            .with_hint(format!("finish them with `rps resume {}` first", quoted_flag("--network", name))));
    }
    context.home.save(|settings| {
        settings.networks.remove(name);
        settings.network.take_if(|selected| selected == name);
    })?;
    if context.background.as_ref().is_some_and(|shell| shell.choices.network.as_deref() == Some(name)) {
        context.follow_selection(Practice::NAME, None);
    }
    let lines: String = contracts.iter().map(|contract| format!("\nIt had the contract {contract}.")).collect();
    context.answer(Named { name }, format!("Removed {name}.{lines}"));
    Ok(())
}

fn list(context: &Context) -> Result<()> {
    let settings = context.home.settings()?;
    let names: BTreeSet<&str> =
        settings.networks.keys().map(String::as_str).chain(PRESETS.iter().map(|preset| preset.name)).collect();
    let mut networks = Vec::new();
    let mut rows = Vec::new();
    for name in names {
        let network = settings.find(name)?;
        let selected = settings.network.as_deref() == Some(name);
        let host_of = |url: &String| RpcUrl::parse(url).map_or("(a malformed URL)".into(), |endpoint| endpoint.host());
        let host = host_of(&network.rpc_url);
        let backups = network.backup_urls.iter().map(host_of).collect::<Vec<String>>();
        let others = || network.contracts.iter().copied().filter(|other| Some(*other) != network.contract);
        let mut lines = vec![host.clone()];
        lines.extend(backups.iter().cloned());
        lines.extend(network.contract.map(|contract| contract.to_string()));
        lines.extend(others().map(|other| format!("({other})")));
        rows.push([
            if selected { "*" } else { "" }.into(),
            printable(name),
            network.chain_id.to_string(),
            lines.join("\n"),
        ]);
        networks.push(ListedNetwork {
            name,
            chain_id: network.chain_id,
            host,
            backups,
            contract: network.contract.map(AsString),
            contracts: others().chain(network.contract).map(AsString).collect(),
            selected,
        });
    }
    context.answer(NetworkList { networks }, table(["", "Name", "Chain", "Node and contract"], rows));
    Ok(())
}
