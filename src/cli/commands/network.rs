//! `network`.

use std::collections::BTreeSet;

use serde_json::json;

use crate::cli::context::Context;
use crate::cli::context::practice::Practice;
use crate::cli::context::selection::require_chain;
use crate::cli::ui::layout::table;
use crate::eth::Endpoint;
use crate::eth::networks::{PRESETS, preset_named};
use crate::store::settings::Network;
use crate::store::wallet::parse_address;
use crate::util::text::{printable, quoted, typed};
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
    /// Select a network, and with --contract its contract; `practice` selects none
    #[command(after_help = "Example:\n  rps network use sepolia")]
    Use { name: String },
    /// List saved networks and presets
    #[command(after_help = "Example:\n  rps network list")]
    List,
}

pub async fn run(context: &mut Context, command: Command) -> Result<()> {
    match command {
        Command::Add { name, chain_id, explorer } => add(context, &name, chain_id, explorer).await,
        Command::Use { name } if name == Practice::NAME => {
            context.home.save(|settings| settings.network = None)?;
            context.follow_selection(&name, None);
            context.answer(json!({"name": name}), "No network is selected: the shell plays at the practice table.");
            Ok(())
        }
        Command::Use { name } => {
            let network = with_flags(context, context.home.settings()?.find(&name)?)?;
            context.select(&name, &network)?;
            let next = if network.contract.is_some() {
                ""
            } else {
                " It has no contract yet: `rps deploy`, or give one with --contract."
            };
            context.answer(json!({"name": name}), format!("Using {name}.{next}"));
            Ok(())
        }
        Command::List => list(context),
    }
}

fn with_flags(context: &Context, network: Network) -> Result<Network> {
    let options = &context.options;
    let endpoint = Endpoint::parse(options.rpc_url.as_ref().unwrap_or(&network.rpc_url))?;
    let backup = |url: &String| Ok(Endpoint::parse(url)?.expose().to_owned());
    let backup_urls: Vec<String> = options.backup_url.iter().map(backup).collect::<Result<_>>()?;
    Ok(Network {
        rpc_url: endpoint.expose().to_owned(),
        // Naming the URL alone drops the backups that were saved with the last one.
        backup_urls: if backup_urls.is_empty() && options.rpc_url.is_none() {
            network.backup_urls
        } else {
            backup_urls
        },
        contract: options.contract.as_deref().map(parse_address).transpose()?.or(network.contract),
        confirmations: options.confirmations.or(network.confirmations),
        ..network
    })
}

async fn add(context: &mut Context, name: &str, chain_id: Option<u64>, explorer: Option<String>) -> Result<()> {
    if name == Practice::NAME
        || !(1..=64).contains(&name.len())
        || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
    {
        return Err(
            Error::usage(format!("`{}` cannot name a network", typed(name))).with_hint("use letters, digits, - and _")
        );
    }
    let known = context.home.settings()?.find(name).ok();
    let url = context.options.rpc_url.as_ref().or(known.as_ref().map(|known| &known.rpc_url));
    let endpoint =
        Endpoint::parse(url.ok_or_else(|| Error::usage("a new network needs a URL").with_hint("add --rpc-url URL"))?)?;
    let preset_id = preset_named(name).map(|preset| preset.chain_id);
    let chain_id = match (chain_id, preset_id) {
        (Some(given), Some(id)) if given != id => {
            return Err(Error::usage(format!("{name} is chain {id}")).with_hint("choose another name"));
        }
        (Some(given), _) => given,
        (None, Some(id)) if context.options.rpc_url.is_none() => id,
        (None, _) => {
            let chain = context.connect(&endpoint, &[]).await?;
            require_chain(&chain, preset_id.unwrap_or(chain.id()), name)?;
            chain.id()
        }
    };
    let mut network = with_flags(
        context,
        known.filter(|known| known.chain_id == chain_id).unwrap_or(Network::new(endpoint.expose(), chain_id)),
    )?;
    network.explorer = explorer.map(|url| printable(&url)).or(network.explorer);
    context.home.save(|settings| _ = settings.networks.insert(name.to_owned(), network.clone()))?;
    context.answer(
        json!({"name": name, "chain_id": chain_id}),
        format!("Saved {name} (chain {chain_id}). Select it with `rps network use {}`.", quoted(name)),
    );
    Ok(())
}

fn list(context: &Context) -> Result<()> {
    let settings = context.home.settings()?;
    let names: BTreeSet<&str> =
        settings.networks.keys().map(String::as_str).chain(PRESETS.iter().map(|preset| preset.name)).collect();
    let (mut json, mut rows) = (Vec::new(), Vec::new());
    for name in names {
        let (network, selected) = (settings.find(name)?, settings.network.as_deref() == Some(name));
        let host_of =
            |url: &String| Endpoint::parse(url).map_or("(a malformed URL)".into(), |endpoint| endpoint.host());
        let (host, backups) =
            (host_of(&network.rpc_url), network.backup_urls.iter().map(host_of).collect::<Vec<String>>());
        let contract = network.contract.map(|address| address.to_string());
        json.push(json!({"name": name, "chain_id": network.chain_id, "host": host, "backups": backups, "contract": contract, "selected": selected}));
        let place = [host].into_iter().chain(backups).chain(contract).collect::<Vec<_>>().join("\n");
        rows.push([if selected { "*" } else { "" }.into(), printable(name), network.chain_id.to_string(), place]);
    }
    context.answer(json!({"networks": json}), table(["", "Name", "Chain", "Node and contract"], rows));
    Ok(())
}
