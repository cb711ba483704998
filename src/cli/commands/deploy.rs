//! `deploy`: shows the terms and the cost, asks, deploys and selects. Commands that stake come here too, when a
//! contract that they need is missing.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use alloy::primitives::{Address, B256, U256, hex};
use serde::Serialize;
use serde_json::Value;

use super::artifact::{NewContract, NewContractArgs};
use crate::chain::deployment::Deployment;
use crate::chain::engine::{Account, Quote};
use crate::chain::series::SeriesContract;
use crate::chain::single::MatchContract;
use crate::chain::stakes::reserve;
use crate::chain::{public_contract, single, source};
use crate::cli::context::home::ROOM;
use crate::cli::context::identity::KeyUse;
use crate::cli::context::{Context, Network, home};
use crate::cli::ignored::refuse_given;
use crate::cli::report::terms;
use crate::cli::ui::json::AsString;
use crate::cli::ui::layout::{table, win_table};
use crate::cli::values::path;
use crate::rules::amount::{as_argument, ether, rough_ether};
use crate::rules::series::bindings as series_bindings;
use crate::rules::series::state::most_turns;
use crate::rules::terms::{Terms, USUAL_STAKE};
use crate::rules::text::{count, grouped};
use crate::store::output::OutputFile;
use crate::system::chooser::MoveChooser;
use crate::{Error, ErrorKind, Result};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    contract: NewContractArgs,
    /// Deploy the series contract too, as is always done on a dev chain
    #[arg(long)]
    series: bool,
    /// Write what Etherscan and Sourcify need into this folder
    #[arg(long, value_name = "DIR", value_parser = path)]
    verification: Option<PathBuf>,
}

/// The two contracts, as the results of `deploy` and `node` name them.
#[derive(Serialize)]
pub struct ContractAddresses {
    address: AsString<Address>,
    series_address: Option<AsString<Address>>,
}

impl ContractAddresses {
    pub fn new(address: Address, series_address: Option<Address>) -> Self {
        Self { address: AsString(address), series_address: series_address.map(AsString) }
    }
}

#[derive(Serialize)]
struct DeployResult {
    #[serde(flatten)]
    contracts: ContractAddresses,
    transactions: Vec<B256>,
}

pub async fn run(context: &mut Context, Args { contract: args, series, verification }: Args) -> Result<()> {
    // The terms are checked before connecting, so that a mistake is reported even with no node.
    let NewContract { artifact, terms, .. } = args.read(Terms::default().reveal_blocks)?;
    let moves = terms.check()?;
    if !artifact.is_release() {
        refuse_given(&[("--series", series)], "a changed contract has no series")?;
        refuse_given(&[("--verification", verification.is_some())], "rps does not have a changed contract's source")?;
    }
    let claim = |folder: PathBuf| Ok([Verification::claim(&folder, "")?, Verification::claim(&folder, "series-")?]);
    let verification = verification.map(claim).transpose()?;
    let network = context.network().await?;
    // Someone who has no account should learn that before they read the terms.
    context.key_source(&network, KeyUse::Owner)?;
    let contract = args.read(network.chain.timing().await?.default_window())?;
    let terms = &contract.terms;
    context.narrate(win_table(&moves));
    let facts = terms::facts(terms, network.chain.timing().await?, context.confirmations(&network).await?);
    let facts = table([""; 2], facts.map(|(label, fact)| [label.into(), fact]));
    context.ui.news(format!("These terms can never change:\n{facts}"));
    let Deployed { owner, address, series_address, sent } = deploy(context, &network, &contract, series).await?;
    if let Some([of_match, of_series]) = verification {
        let arguments = single::bindings::constructor_arguments(owner, terms);
        of_match.write(context, source::MATCH_CONTRACT, &source::of_match(), &arguments)?;
        if series_address.is_some() {
            let arguments = series_bindings::constructor_arguments(owner, terms);
            of_series.write(context, source::SERIES_CONTRACT, &source::of_series(), &arguments)?;
        }
    }

    let mut lines = sent.iter().map(|hash| network.transaction("Transaction", *hash)).collect::<Vec<_>>();
    lines.push(format!("Contract: {address}"));
    lines.extend(series_address.map(|address| format!("Series:   {address}")));
    lines.extend(network.explorer_link("address", address).map(|link| format!("Explorer:\n  {link}")));
    if !network.is_practice() {
        // A testnet's faucets give little, so a smaller stake is suggested there.
        let stake = if network.chain.is_dev() { USUAL_STAKE } else { USUAL_STAKE / U256::from(10) };
        let stake = as_argument(stake.max(terms.min_stake));
        let friend = if network.chain.is_dev() { "A friend" } else { "A friend who has a funded wallet" };
        let account = if network.chain.is_dev() && network.name != ROOM { " --account bob" } else { "" };
        let (series, trust) = if artifact.is_release() {
            (", and `--best-of 5` makes it a series", "")
        } else {
            (", once they have read your code", " --trust-contract")
        };
        lines.push(format!(
            "{friend} joins with this{series}:\n  rps play --stake {stake}{account} {}{trust}",
            network.flags(address)
        ));
    }
    let contracts = ContractAddresses::new(address, series_address);
    context.answer(DeployResult { contracts, transactions: sent }, lines.join("\n"));
    Ok(())
}

pub struct Deployed {
    /// The first owner.
    pub owner: Address,
    pub address: Address,
    pub series_address: Option<Address>,
    pub sent: Vec<B256>,
}

/// Deploys whichever of the contracts is missing, and selects the match contract for later commands.
pub async fn deploy(
    context: &mut Context,
    network: &Network,
    contract: &NewContract,
    with_series: bool,
) -> Result<Deployed> {
    let NewContract { artifact, given_terms, terms } = contract;
    let chain = &network.chain;
    let account = context.account(network, KeyUse::Owner).await?;
    let shortest = chain.timing().await?.shortest_safe_window(context.confirmations(network).await?);
    if u64::from(terms.reveal_blocks) < shortest {
        context.ui.warn(format!(
            "rps will refuse to stake with a reveal window this short: use --reveal-blocks {shortest} or more"
        ));
    }
    let moves = terms.check()?;
    terms::warn_of_misorder(&context.ui, &moves);
    let owner = account.address();
    let matches = Deployment::new(&account, artifact.creation_code(owner, given_terms));
    let series = Deployment::new(&account, series_bindings::creation_code(owner, terms));
    let is_wanted = artifact.is_release() && (with_series || chain.is_dev());
    if is_wanted && !matches.is_done().await? && !series.is_done().await? {
        Deployment::check_funds(
            &[&matches, &series],
            async |_| U256::ZERO,
            "deploying both contracts, should fees rise,",
        )
        .await?;
    }
    let address = matches.address();
    if !artifact.is_release() && !network.is_practice() {
        home::own_contracts()?.add(chain.id(), address, serde_json::json!(artifact.abi))?;
    }
    let mut sent = Vec::from_iter(deploy_if_missing(context, network, &matches, "Deploying").await?);
    if sent.is_empty() {
        context.ui.news("This owner has deployed with these settings before: using that contract.");
    }
    if !network.is_practice() {
        context.select_deployed(network, address)?;
    }
    if is_wanted {
        sent.extend(deploy_if_missing(context, network, &series, "Deploying the series contract").await?);
    }
    let series_address = (is_wanted || artifact.is_release() && series.is_done().await?).then(|| series.address());
    if let Some(practice) = context.connections.practice.as_mut().filter(|_| network.is_practice()) {
        // The bot's strategy may name a move that the new contract lacks.
        let strategy =
            Some(practice.strategy.clone()).filter(|name| MoveChooser::named(name, &Arc::new(moves)).is_ok());
        practice.seat_bot(address, strategy.unwrap_or("random".into()), &context.ui).await?;
    }
    Ok(Deployed { owner, address, series_address, sent })
}

/// What a command will spend once it has its contracts.
#[derive(Clone, Copy)]
pub struct Outlay {
    /// `None` until the contract has been read, as when the player's last stake there is meant.
    pub stake: Option<U256>,
    /// `None` for a match, which needs no series contract.
    pub wins: Option<u8>,
    /// How many players the account pays for.
    pub players: u8,
}

impl Outlay {
    /// Checks, before any of the `missing` contracts is paid for, that the game could then be played.
    async fn check(self, account: &Account, terms: &Terms, missing: &[&Deployment<'_>]) -> Result<()> {
        let stake = self.stake.unwrap_or(terms.min_stake);
        terms.check_stake(stake)?;
        let for_players = async |quote: &Quote| {
            let turns = self.wins.map_or(0, most_turns);
            reserve::ample_funds(account, quote, stake, turns).await * U256::from(self.players)
        };
        let contracts = count(missing.len() as u64, "contract");
        Deployment::check_funds(missing, for_players, &format!("deploying {contracts} and then playing")).await
    }
}

/// The contract to stake on. If that is a testnet's public contract and it is missing, the player is asked to deploy it.
pub async fn contract_to_stake_on(context: &mut Context, outlay: Outlay) -> Result<(Network, MatchContract)> {
    let missing = match context.contract().await {
        Ok((network, contract)) => {
            if outlay.wins.is_some() {
                contract.check_has_series()?;
            }
            if outlay.wins.is_some()
                && SeriesContract::find(&contract, network.chain.head().await?.number).await?.is_none()
            {
                let account = context.account(&network, KeyUse::Player).await?;
                let series =
                    Deployment::new(&account, series_bindings::creation_code(contract.first_owner, &contract.terms));
                outlay.check(&account, &contract.terms, &[&series]).await?;
            }
            return Ok((network, contract));
        }
        Err(error) if error.kind() == ErrorKind::Failed => error,
        Err(error) => return Err(error),
    };
    let (network, address) = context.contract_address().await?;
    let chain_id = network.chain.id();
    let Some(terms) = public_contract::terms(chain_id).filter(|_| public_contract::address(chain_id) == Some(address))
    else {
        return Err(missing);
    };
    let account = context.account(&network, KeyUse::Player).await?;
    let matches = Deployment::new(&account, single::bindings::creation_code(public_contract::OWNER, &terms));
    let series = Deployment::new(&account, series_bindings::creation_code(public_contract::OWNER, &terms));
    let needs_series = outlay.wins.is_some() && !series.is_done().await?;
    let both = [&matches, &series];
    outlay.check(&account, &terms, if needs_series { &both } else { &both[..1] }).await?;
    let what = format!(
        "Nobody has deployed the public contract on {} yet. Series will need a second one, which costs as much again. \
         Deploying the first, once for everyone,",
        network.name
    );
    if let Some(hash) = deploy_if_missing(context, &network, &matches, &what).await? {
        context.ui.news(network.transaction("Transaction", hash));
    }
    context.contract().await
}

/// Anyone may deploy the series contract. Whoever does, it belongs to the match contract's first owner.
pub async fn deploy_series(
    context: &Context,
    network: &Network,
    account: &Account,
    contract: &SeriesContract,
) -> Result<()> {
    let deployment = Deployment::new(account, series_bindings::creation_code(contract.first_owner, &contract.terms));
    let what = "Series need a second contract, which nobody has deployed here yet. Deploying it, once for everyone,";
    let sent = deploy_if_missing(context, network, &deployment, what).await?;
    if let Some(hash) = sent {
        context.ui.news(network.transaction("Transaction", hash));
    }
    Ok(())
}

/// Shows the cost, asks, and deploys. Gives the transaction's hash, or `None` if the contract was there already.
async fn deploy_if_missing(
    context: &Context,
    network: &Network,
    deployment: &Deployment<'_>,
    what: &str,
) -> Result<Option<B256>> {
    if deployment.is_done().await? {
        return Ok(None);
    }
    if let Some(cost) = deployment.check_chain().await? {
        context.ui.news("This chain lacks the standard CREATE2 deployer, which must be added first.");
        context.confirm_spending(network, format!("Spend {} to add it", ether(cost))).await?;
        deployment.add_deployer().await?;
    }
    let (gas, likely) = deployment.quote().await?;
    context.ui.news(format!("{what} takes {} gas: about {}.", grouped(gas), rough_ether(likely)));
    context.confirm_spending(network, format!("Spend about {}", rough_ether(likely))).await?;
    let _waiting = context.ui.spinner().inspect(|spinner| spinner.show("Waiting for a block".into()));
    let mined = match deployment.send().await {
        // Another player has deployed the same contract since the quote.
        Err(_) if deployment.is_done().await? => return Ok(None),
        sent => sent?,
    };
    let Some(failure) = mined.failure() else { return Ok(Some(mined.hash)) };
    context.ui.warn(format!("someone else deployed the same contract just before you, so {failure}"));
    Ok(None)
}

/// The files with which an explorer verifies one contract.
struct Verification {
    folder: PathBuf,
    input: OutputFile,
    arguments: OutputFile,
}

impl Verification {
    fn claim(folder: &Path, prefix: &str) -> Result<Self> {
        std::fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
        let claim = |name: &str, format| OutputFile::claim(folder.join(format!("{prefix}{name}")), format);
        Ok(Self {
            folder: folder.to_owned(),
            input: claim("standard-input.json", source::STANDARD_INPUT)?,
            arguments: claim("constructor-arguments.txt", source::ARGUMENTS)?,
        })
    }

    fn write(&self, context: &Context, contract: &str, input: &Value, arguments: &[u8]) -> Result<()> {
        self.input.write_text(&format!("{input:#}\n"))?;
        self.arguments.write_text(&hex::encode(arguments))?;
        let folder = self.folder.display();
        let compiler = source::COMPILER;
        context.ui.news(format!("The folder {folder} has what verifies {contract} with solc {compiler}."));
        Ok(())
    }
}
