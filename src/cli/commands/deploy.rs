//! `deploy`.

use std::path::{Path, PathBuf};

use alloy::primitives::{Address, U256, hex};
use serde_json::json;

use crate::cli::args::{TermsArgs, path};
use crate::cli::context::identity::Role;
use crate::cli::context::{Context, Target};
use crate::cli::ui::layout::win_table;
use crate::engine::Deployment;
use crate::game::terms::{Terms, USUAL_STAKE};
use crate::store::settings::Network;
use crate::util::amount::{as_argument, ether, rough_ether};
use crate::util::text::grouped;
use crate::wager::{bindings, source};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    terms: TermsArgs,
    /// Write what Etherscan and Sourcify need into this folder
    #[arg(long, value_name = "DIR", value_parser = path)]
    verification: Option<PathBuf>,
}

pub async fn run(context: &mut Context, Args { terms: args, verification }: Args) -> Result<()> {
    // Wrong settings need no node to be refused.
    let moves = args.terms(1)?.check()?;
    let target = context.target().await?;
    let terms = args.terms(target.chain.timing().await?.default_window())?;
    let (owner, address) = deploy(context, &target, &terms).await?;
    if let Some(folder) = verification {
        write_verification(context, &folder, owner, &terms)?;
    }

    let mut lines = vec![win_table(&moves), format!("Contract: {address}")];
    lines.extend(target.explorer_link(address).map(|link| format!("Explorer: {link}")));
    if !target.is_practice() {
        // Faucets give little.
        let stake = if target.chain.is_dev() { USUAL_STAKE } else { USUAL_STAKE / U256::from(10) };
        let stake = as_argument(stake.max(terms.min_stake));
        let account = if target.chain.is_dev() { " --account bob" } else { "" };
        lines.push(format!("A friend joins with:\n  rps play --stake {stake}{account} {}", target.flags(address)));
    }
    context.answer(json!({"address": address.to_string()}), lines.join("\n"));
    Ok(())
}

/// Deploys unless the contract is there, and selects it. Gives its first owner and its address.
pub async fn deploy(context: &mut Context, target: &Target, terms: &Terms) -> Result<(Address, Address)> {
    let chain = &target.chain;
    let account = context.account(target, Role::Owner).await?;
    let shortest = chain.timing().await?.shortest_safe_window(context.confirmations(target).await?);
    if u64::from(terms.reveal_blocks) < shortest {
        context.ui.warn(format!(
            "rps will refuse to stake with a reveal window this short: use --reveal-blocks {shortest} or more"
        ));
    }
    let deployment = Deployment::new(&account, bindings::creation_code(account.address(), terms));
    if deployment.is_done().await? {
        context.ui.news("This owner has deployed with these settings before: using that contract.");
    } else {
        if let Some(cost) = deployment.check_chain().await? {
            context.ui.news("This chain lacks the standard CREATE2 deployer, which must be added first.");
            context.confirm_spending(target, format!("Spend {} to add it", ether(cost))).await?;
            deployment.add_deployer().await?;
        }
        let (gas, likely) = deployment.quote().await?;
        context.ui.news(format!("Deploying takes {} gas: about {}.", grouped(gas), rough_ether(likely)));
        context.confirm_spending(target, format!("Spend about {}", rough_ether(likely))).await?;
        deployment.send().await?;
    }
    let address = deployment.address();
    match &mut context.connections.practice {
        Some(practice) if target.is_practice() => practice.seat_bot(address, &context.ui).await?,
        _ => context.select(&target.name, &Network { contract: Some(address), ..target.network.clone() })?,
    }
    Ok((account.address(), address))
}

fn write_verification(context: &Context, folder: &Path, owner: Address, terms: &Terms) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
    for (name, text) in [
        ("standard-input.json", format!("{:#}\n", source::standard_input())),
        ("constructor-arguments.txt", hex::encode(bindings::constructor_arguments(owner, terms))),
    ] {
        let path = folder.join(name);
        std::fs::write(&path, text).map_err(Error::file("write", &path))?;
    }
    let (contract, compiler) = (source::CONTRACT, source::COMPILER);
    context.ui.news(format!("The folder {} has what verifies {contract} with solc {compiler}.", folder.display()));
    Ok(())
}
