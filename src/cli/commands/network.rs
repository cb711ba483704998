//! `network`.

use std::collections::BTreeSet;

use serde_json::json;

use crate::cli::args::NetworkCommand;
use crate::cli::context::practice::Practice;
use crate::cli::context::{App, require_chain};
use crate::cli::ui::output::table;
use crate::eth::Endpoint;
use crate::eth::networks::{PRESETS, preset_named};
use crate::store::settings::Network;
use crate::store::wallet::parse_address;
use crate::util::text::{printable, typed};
use crate::{Error, Result};

pub async fn run(app: &mut App, command: NetworkCommand) -> Result<()> {
    match command {
        NetworkCommand::Add { name, chain_id, explorer } => add(app, &name, chain_id, explorer).await,
        NetworkCommand::Use { name } if name == Practice::NAME => {
            app.save(|settings| settings.network = None)?;
            app.follow_selection(&name, None);
            app.answer(json!({"name": name}), "No network is selected: the shell plays at the practice table.");
            Ok(())
        }
        NetworkCommand::Use { name } => {
            let network = with_flags(app, app.settings()?.find(&name)?)?;
            app.select(&name, &network)?;
            let next = if network.contract.is_some() {
                ""
            } else {
                " It has no contract yet: `rps deploy`, or give one with --contract."
            };
            app.answer(json!({"name": name}), format!("Using {name}.{next}"));
            Ok(())
        }
        NetworkCommand::List => list(app),
    }
}

fn with_flags(app: &App, network: Network) -> Result<Network> {
    let options = &app.options;
    let endpoint = Endpoint::parse(options.rpc_url.as_ref().unwrap_or(&network.rpc_url))?;
    Ok(Network {
        rpc_url: endpoint.expose().to_owned(),
        contract: options.contract.as_deref().map(parse_address).transpose()?.or(network.contract),
        confirmations: options.confirmations.or(network.confirmations),
        ..network
    })
}

async fn add(app: &mut App, name: &str, chain_id: Option<u64>, explorer: Option<String>) -> Result<()> {
    if name == Practice::NAME
        || !(1..=64).contains(&name.len())
        || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
    {
        return Err(
            Error::usage(format!("`{}` cannot name a network", typed(name))).with_hint("use letters, digits, - and _")
        );
    }
    let known = app.settings()?.find(name).ok();
    let url = app.options.rpc_url.as_ref().or(known.as_ref().map(|known| &known.rpc_url));
    let endpoint =
        Endpoint::parse(url.ok_or_else(|| Error::usage("a new network needs a URL").with_hint("add --rpc-url URL"))?)?;
    let preset_id = preset_named(name).map(|preset| preset.chain_id);
    let chain_id = match (chain_id, preset_id) {
        (Some(given), Some(id)) if given != id => {
            return Err(Error::usage(format!("{name} is chain {id}")).with_hint("choose another name"));
        }
        (Some(given), _) => given,
        (None, Some(id)) if app.options.rpc_url.is_none() => id,
        (None, _) => {
            let chain = app.connect(&endpoint).await?;
            require_chain(&chain, preset_id.unwrap_or(chain.id()), name)?;
            chain.id()
        }
    };
    let mut network = with_flags(
        app,
        known.filter(|known| known.chain_id == chain_id).unwrap_or(Network::new(endpoint.expose(), chain_id)),
    )?;
    network.explorer = explorer.map(|url| printable(&url)).or(network.explorer);
    app.save(|settings| _ = settings.networks.insert(name.to_owned(), network.clone()))?;
    app.answer(
        json!({"name": name, "chain_id": chain_id}),
        format!("Saved {name} (chain {chain_id}). Select it with `rps network use {name}`."),
    );
    Ok(())
}

fn list(app: &App) -> Result<()> {
    let settings = app.settings()?;
    let names: BTreeSet<&str> =
        settings.networks.keys().map(String::as_str).chain(PRESETS.iter().map(|preset| preset.name)).collect();
    let (mut json, mut rows) = (Vec::new(), Vec::new());
    for name in names {
        let (network, selected) = (settings.find(name)?, settings.network.as_deref() == Some(name));
        let host = Endpoint::parse(&network.rpc_url).map_or("(a malformed URL)".into(), |endpoint| endpoint.host());
        let contract = network.contract.map(|address| address.to_string());
        json.push(json!({"name": name, "chain_id": network.chain_id, "host": host, "contract": contract, "selected": selected}));
        let place = contract.map_or(host.clone(), |contract| format!("{host}\n{contract}"));
        rows.push([if selected { "*" } else { "" }.into(), printable(name), network.chain_id.to_string(), place]);
    }
    app.answer(json!({"networks": json}), table(["", "Name", "Chain", "Node and contract"], rows));
    Ok(())
}
