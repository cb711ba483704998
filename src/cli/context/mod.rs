//! What a command runs with: the options, the saved settings, and connections made so far.

pub mod identity;
pub mod options;
pub mod practice;
pub mod signals;

use std::collections::HashMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use alloy::primitives::Address;
use alloy::signers::local::PrivateKeySigner;
use serde_json::Value;
use tokio::task::JoinSet;

use crate::cli::context::options::Options;
use crate::cli::context::practice::Practice;
use crate::cli::ui::input;
use crate::cli::ui::output;
use crate::eth::networks::{self as network, chain_name};
use crate::eth::{Chain, Endpoint, Game, Notify};
use crate::store::journal::Journal;
use crate::store::settings::{Network, Settings};
use crate::store::wallet::parse_address;
use crate::wager::Stop;
use crate::{Error, Result, lock};

pub struct App {
    pub options: Options,
    /// Asked by Ctrl-C during the current command.
    pub stop: Stop,
    /// Present in the shell.
    pub background: Option<Background>,
    pub practice: Option<Practice>,
    /// Unlocked keystores, so that a password is asked once.
    pub keys: HashMap<PathBuf, PrivateKeySigner>,
    /// The journal entries that `make` left for later.
    pub made: Vec<i64>,
    /// As read at the start, with this process's own changes. Only commands that need them see an error.
    settings: Result<Settings>,
    journal: Option<Journal>,
    chains: Vec<(Endpoint, Chain)>,
    games: HashMap<(String, Address), Game>,
}

/// What the shell keeps between commands.
pub struct Background {
    /// The options that it was started with.
    pub options: Options,
    /// Asked when the shell leaves.
    pub stop: Stop,
    /// Each gives whether it succeeded.
    pub matches: JoinSet<bool>,
}

impl Background {
    pub fn spawn(&mut self, task: impl Future<Output = Result<()>> + Send + 'static) {
        self.matches.spawn(async { task.await.inspect_err(output::complain).is_ok() });
    }
}

/// The chain that a command is to use.
#[derive(Clone)]
pub struct Target {
    pub chain: Chain,
    pub name: String,
    /// `None` at the practice table.
    pub endpoint: Option<Endpoint>,
    /// What is saved about it.
    pub network: Network,
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn home() -> Result<PathBuf> {
    let chosen = std::env::var_os("RPS_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    chosen
        .or_else(|| Some(dirs::data_dir()?.join("rps")))
        .ok_or_else(|| Error::failed("there is no data folder").with_hint("set RPS_HOME"))
}

fn settings_path() -> Result<PathBuf> {
    Ok(home()?.join("settings.json"))
}

impl App {
    pub fn new(options: Options, stop: Stop) -> Self {
        let settings = settings_path().and_then(|path| Settings::load(&path));
        let (keys, made, chains, games) = Default::default();
        Self { options, stop, background: None, practice: None, keys, made, settings, journal: None, chains, games }
    }

    /// Prints a command's result in the form that was asked for.
    pub fn answer(&self, json: Value, text: impl Display) {
        output::answer(self.options.json, &json, text);
    }

    pub fn settings(&self) -> Result<&Settings> {
        self.settings.as_ref().map_err(Error::clone)
    }

    pub fn save(&mut self, change: impl Fn(&mut Settings)) -> Result<()> {
        Settings::change(&settings_path()?, &change)?;
        self.settings.iter_mut().for_each(change);
        Ok(())
    }

    /// Makes this the network and contract of later commands, here and in new processes.
    pub fn select(&mut self, name: &str, network: &Network) -> Result<()> {
        self.save(|settings| {
            settings.networks.insert(name.to_owned(), network.clone());
            settings.network = Some(name.to_owned());
        })?;
        self.follow_selection(name, network.contract);
        Ok(())
    }

    /// A selection made in the shell outranks the flags and variables that the shell was started with.
    pub fn follow_selection(&mut self, name: &str, contract: Option<Address>) {
        if let Some(Background { options, .. }) = &mut self.background {
            (options.rpc_url, options.network) = (None, Some(name.to_owned()));
            options.contract = contract.map(|address| address.to_string());
        }
    }

    /// The URL and the network's name, by rank: flags, then the variable, then the saved selection.
    fn chosen(&self) -> Result<(Option<String>, Option<String>)> {
        let Options { rpc_url, network, .. } = &self.options;
        Ok(match (rpc_url, network, variable("ETH_RPC_URL")) {
            (None, Some(name), _) if name == Practice::NAME => (None, None),
            (None, None, None) => (None, self.settings()?.network.clone()),
            (None, None, url) => (url, None),
            _ => (rpc_url.clone(), network.clone()),
        })
    }

    pub async fn target(&mut self) -> Result<Target> {
        let (url, name) = self.chosen()?;
        let saved = name.as_deref().map(|name| self.settings()?.find(name)).transpose()?;
        let Some(url) = url.as_ref().or(saved.as_ref().map(|saved| &saved.rpc_url)) else {
            return self.practice_table().await;
        };
        let endpoint = Endpoint::parse(url)?;
        let chain = self.connect(&endpoint).await?;
        let (name, network) = match name.zip(saved) {
            Some((name, saved)) => {
                require_chain(&chain, saved.chain_id, &name)?;
                (name, saved)
            }
            None => self.recognise(&endpoint, chain.id()),
        };
        let network = Network { rpc_url: endpoint.expose().to_owned(), ..network };
        Ok(Target { chain, name, endpoint: Some(endpoint), network })
    }

    /// For a bare URL: the saved network with that URL, or else one on that chain.
    fn recognise(&self, endpoint: &Endpoint, chain_id: u64) -> (String, Network) {
        let saved = self.settings.iter().flat_map(|settings| {
            settings.networks.iter().map(|(name, network)| (name, network, settings.network.as_ref() == Some(name)))
        });
        let likeliest =
            saved.filter(|(_, network, _)| network.chain_id == chain_id).max_by_key(|(_, network, selected)| {
                (Endpoint::parse(&network.rpc_url).is_ok_and(|saved| saved == *endpoint), *selected)
            });
        likeliest.map(|(name, network, _)| (name.clone(), network.clone())).unwrap_or_else(|| {
            let name = if network::is_dev(chain_id) { "local".into() } else { chain_name(chain_id).replace(' ', "-") };
            (name, Network::new(endpoint.expose(), chain_id))
        })
    }

    async fn practice_table(&mut self) -> Result<Target> {
        if self.background.is_none() {
            return Err(Error::failed("no network is selected").with_hint(
                "start a local one with `rps node`, name one with --network or --rpc-url, or practise with `rps` alone",
            ));
        }
        let practice = match self.practice.take() {
            Some(practice) => practice,
            None => Practice::open().await?,
        };
        let Practice { chain, contract, .. } = self.practice.insert(practice);
        let network = Network { contract: Some(*contract), ..Network::new("", chain.id()) };
        Ok(Target { chain: chain.clone(), name: Practice::NAME.into(), endpoint: None, network })
    }

    pub async fn connect(&mut self, endpoint: &Endpoint) -> Result<Chain> {
        if let Some((_, chain)) = self.chains.iter().find(|(known, _)| known == endpoint) {
            return Ok(chain.clone());
        }
        let chain = Chain::at(endpoint.clone(), retry_news()).await?;
        self.chains.push((endpoint.clone(), chain.clone()));
        Ok(chain)
    }

    /// The contract that a flag or the variable names.
    pub fn named_contract(&self) -> Result<Option<Address>> {
        self.options
            .contract
            .clone()
            .or_else(|| variable("RPS_CONTRACT"))
            .map(|address| parse_address(&address))
            .transpose()
    }

    /// The contract, as far as it is known without a node.
    pub fn contract_offline(&self) -> Result<Option<Address>> {
        let saved = || self.settings().ok()?.networks.get(&self.chosen().ok()?.1?)?.contract;
        Ok(self.named_contract()?.or_else(saved))
    }

    pub async fn game(&mut self) -> Result<(Target, Game)> {
        let named = self.named_contract()?;
        let target = self.target().await?;
        let address = named.or(target.network.contract).ok_or_else(|| {
            Error::failed(format!("no contract is selected on {}", target.name))
                .with_hint("deploy one with `rps deploy`, or name one with --contract")
        })?;
        let key = (target.network.rpc_url.clone(), address);
        let game = match self.games.get(&key) {
            Some(game) => game.clone(),
            None => Game::open(target.chain.clone(), address).await?,
        };
        self.games.insert(key, game.clone());
        Ok((target, game))
    }

    /// The practice table has a journal of its own.
    pub fn journal(&mut self, target: &Target) -> Result<Journal> {
        match &self.practice {
            Some(practice) if target.endpoint.is_none() => Ok(practice.journal.clone()),
            _ => self.saved_journal(),
        }
    }

    pub fn saved_journal(&mut self) -> Result<Journal> {
        let journal = match self.journal.take() {
            Some(journal) => journal,
            None => Journal::open(&home()?.join("journal.sqlite"))?,
        };
        Ok(self.journal.insert(journal).clone())
    }

    pub async fn confirmations(&self, target: &Target) -> Result<u64> {
        Ok(self
            .options
            .confirmations
            .or(target.network.confirmations)
            .unwrap_or(target.chain.timing().await?.confirmations))
    }

    /// Asks first, unless the money is not real.
    pub async fn confirm_spending(&self, target: &Target, what: impl Display) -> Result<()> {
        if target.chain.is_dev() || self.options.yes {
            return Ok(());
        }
        input::confirm(&format!("{what} on {} (chain {})?", target.name, target.chain.id()), &self.stop).await
    }
}

impl Target {
    /// The flags with which someone else reaches this contract. They never hold an API key.
    pub fn flags(&self, contract: Address) -> String {
        let place = match (network::preset(self.chain.id()), self.endpoint.as_ref().and_then(Endpoint::shareable)) {
            (Some(preset), None) => format!("--network {}", preset.name),
            (_, Some(url)) => format!("--rpc-url {}", shlex::try_quote(&url).unwrap_or_default()),
            (None, None) => "--rpc-url YOUR_RPC_URL".into(),
        };
        format!("{place} --contract {contract}")
    }

    pub fn explorer_link(&self, address: Address) -> Option<String> {
        let explorer =
            self.network.explorer.as_deref().or(network::preset(self.chain.id()).map(|preset| preset.explorer))?;
        Some(format!("{}/address/{address}", explorer.trim_end_matches('/')))
    }
}

pub fn require_chain(chain: &Chain, expected: u64, name: &str) -> Result<()> {
    if chain.id() == expected {
        return Ok(());
    }
    Err(Error::failed(format!("wrong chain id: {name} is chain {expected}, but the node serves chain {}", chain.id()))
        .with_hint(format!("give it the right URL with `rps network add {name} --rpc-url URL`")))
}

/// Tells of retries, but not of the same one again and again.
fn retry_news() -> Notify {
    let said: Mutex<HashMap<String, Instant>> = Mutex::default();
    Arc::new(move |news| {
        let mut said = lock(&said);
        said.retain(|_, when| when.elapsed() < Duration::from_secs(15));
        if !said.contains_key(news) {
            said.insert(news.to_owned(), Instant::now());
            output::news(console::style(news).for_stderr().dim());
        }
    })
}
