//! `deploy`.

use std::path::Path;

use alloy::primitives::{Address, U256, hex};
use serde_json::json;

use crate::cli::args::TermsArgs;
use crate::cli::commands::views::win_table;
use crate::cli::context::identity::Role;
use crate::cli::context::{App, Target};
use crate::cli::ui::output::{news, warn};
use crate::engine::fees::gas_limit;
use crate::game::terms::{Terms, USUAL_STAKE};
use crate::store::settings::Network;
use crate::util::amount::{as_argument, rough_ether};
use crate::util::text::grouped;
use crate::wager::bindings as abi;
use crate::wager::source;
use crate::{Error, Result};

pub async fn run(app: &mut App, args: TermsArgs, verification: Option<&Path>) -> Result<()> {
    // Wrong settings need no node to be refused.
    let moves = args.terms(1)?.check()?;
    let target = app.target().await?;
    let terms = args.terms(target.chain.timing().await?.default_window())?;
    let (owner, address) = deploy(app, &target, &terms).await?;
    if let Some(folder) = verification {
        write_verification(folder, owner, &terms)?;
    }

    let mut lines = vec![win_table(&moves), format!("Contract: {address}")];
    lines.extend(target.explorer_link(address).map(|link| format!("Explorer: {link}")));
    if target.endpoint.is_some() {
        // Faucets give little.
        let stake = if target.chain.is_dev() { USUAL_STAKE } else { USUAL_STAKE / U256::from(10) };
        let stake = as_argument(stake.max(terms.min_stake));
        let account = if target.chain.is_dev() { " --account bob" } else { "" };
        lines.push(format!("A friend joins with:\n  rps play --stake {stake}{account} {}", target.flags(address)));
    }
    app.answer(json!({"address": address.to_string()}), lines.join("\n"));
    Ok(())
}

/// Deploys unless the contract is there, and selects it. Gives its first owner and its address.
pub async fn deploy(app: &mut App, target: &Target, terms: &Terms) -> Result<(Address, Address)> {
    let chain = &target.chain;
    let account = app.account(target, Role::Owner).await?;
    let shortest = chain.timing().await?.shortest_safe_window(app.confirmations(target).await?);
    if u64::from(terms.reveal_blocks) < shortest {
        warn(format!(
            "rps will refuse to stake with a reveal window this short: use --reveal-blocks {shortest} or more"
        ));
    }
    match account.deployment(terms).await? {
        None => news("This owner has deployed with these settings before: using that contract."),
        Some(call) => {
            let head = chain.head().await?;
            let (gas, fees) =
                tokio::try_join!(chain.estimate(account.address(), &call, head.number), account.fees_to_start(head))?;
            let likely = U256::from(gas) * U256::from(head.base_fee + fees.tip);
            let most = fees.cost(gas_limit(gas, 0));
            news(format!("Deploying takes {} gas: about {}.", grouped(gas), rough_ether(likely)));
            account.require_funds(most, "deploying, should fees rise,", head).await?;
            app.confirm_spending(target, format!("Spend about {}", rough_ether(likely))).await?;
            account.complete(call).await?;
        }
    }
    let address = abi::address(account.address(), terms);
    match &mut app.practice {
        Some(practice) if target.endpoint.is_none() => practice.seat_bot(address).await?,
        _ => app.select(&target.name, &Network { contract: Some(address), ..target.network.clone() })?,
    }
    Ok((account.address(), address))
}

fn write_verification(folder: &Path, owner: Address, terms: &Terms) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
    for (name, text) in [
        ("standard-input.json", format!("{:#}\n", source::standard_input())),
        ("constructor-arguments.txt", hex::encode(abi::constructor_arguments(owner, terms))),
    ] {
        let path = folder.join(name);
        std::fs::write(&path, text).map_err(Error::file("write", &path))?;
    }
    let (contract, compiler) = (source::CONTRACT, source::COMPILER);
    news(format!("The folder {} has what verifies {contract} with solc {compiler}.", folder.display()));
    Ok(())
}
