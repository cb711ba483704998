//! Which network and contract a command uses: flags outrank variables, and variables the saved selection.

use std::sync::Arc;
use std::time::Duration;

use alloy::primitives::Address;

use super::home::{LOCAL, ROOM};
use super::names::Names;
use super::options::variable;
use super::practice::Practice;
use super::{Backend, Background, Context, Network};
use crate::chain::node::{Chain, Http, RpcUrl, Transport};
use crate::chain::public_contract;
use crate::chain::single::MatchContract;
use crate::cli::context::choices::Choices;
use crate::cli::report::notices;
use crate::cli::ui::input;
use crate::cli::ui::text::{quoted_flag, quoted_operands};
use crate::rules::error::Problem;
use crate::rules::networks::{chain_name, is_dev};
use crate::store::journal::{Journal, Scope};
use crate::store::settings::SavedNetwork;
use crate::store::wallet::PastedAddress;
use crate::{Error, Result};

#[derive(Default)]
pub struct Connections {
    pub practice: Option<Practice>,
    chains: Vec<(Backend, Chain)>,
    contracts: Vec<(Backend, MatchContract)>,
}

pub enum NetworkChoice {
    Practice,
    /// A saved network's name, and the `--rpc-url` that replaces its saved URL, if one was given.
    Saved(String, Option<RpcUrl>),
    /// With backups beside those of the settings.
    Url(RpcUrl, Vec<RpcUrl>),
}

/// The chain and the contracts that a command could mean, as far as is known without asking the node.
pub struct NetworkFilter {
    pub chain_id: Option<u64>,
    pub contracts: Vec<Address>,
}

impl NetworkFilter {
    pub fn admits(&self, scope: Scope) -> bool {
        self.chain_id.is_none_or(|id| id == scope.chain_id) && self.contracts.contains(&scope.contract)
    }
}

impl Context {
    pub(super) fn network_choice(&self) -> Result<NetworkChoice> {
        let Choices { rpc_url, network, .. } = &self.choices;
        Ok(match (rpc_url.clone(), network.clone(), variable("ETH_RPC_URL")) {
            (None, Some(name), _) if name == Practice::NAME => NetworkChoice::Practice,
            (url, Some(name), _) => NetworkChoice::Saved(name, url),
            (Some(url), None, _) => NetworkChoice::Url(url, Vec::new()),
            (None, None, Some(url)) => NetworkChoice::Url(RpcUrl::parse(&url)?, Vec::new()),
            (None, None, None) => self
                .home
                .settings()?
                .network
                .clone()
                .map_or(NetworkChoice::Practice, |name| NetworkChoice::Saved(name, None)),
        })
    }

    /// `None` for the practice table, or if the choice is not valid.
    pub(super) fn url_of(&self, choice: &NetworkChoice) -> Option<RpcUrl> {
        match choice {
            NetworkChoice::Practice => None,
            NetworkChoice::Saved(_, Some(url)) | NetworkChoice::Url(url, _) => Some(url.clone()),
            NetworkChoice::Saved(name, None) => {
                RpcUrl::parse(&self.home.settings().ok()?.find(name).ok()?.rpc_url).ok()
            }
        }
    }

    pub async fn network(&mut self) -> Result<Network> {
        self.network_at(self.network_choice()?).await
    }

    pub async fn network_at(&mut self, choice: NetworkChoice) -> Result<Network> {
        let mut backup_urls = self.choices.backup_urls.clone();
        let (endpoint, saved) = match choice {
            NetworkChoice::Practice => return self.practice_table().await,
            NetworkChoice::Saved(name, url) => {
                let network = self.home.settings()?.find(&name)?;
                (url.map_or_else(|| RpcUrl::parse(&network.rpc_url), Ok)?, Some((name, network)))
            }
            NetworkChoice::Url(url, backups) => {
                backup_urls.extend(backups);
                (url, None)
            }
        };
        let saved_backups = saved.clone().or_else(|| self.saved_with(&endpoint)).map(|(_, saved)| saved.backup_urls);
        for url in saved_backups.iter().flatten() {
            backup_urls.push(RpcUrl::parse(url)?);
        }
        let mut backups = Vec::new();
        for backup in backup_urls {
            if backup != endpoint && !backups.contains(&backup) {
                backups.push(backup);
            }
        }
        let chain = self.connect(&endpoint, &backups).await?;
        let (name, network) = match saved {
            Some((name, saved)) => {
                require_chain(&chain, saved.chain_id, &name)?;
                (name, saved)
            }
            None => self.recognise(&endpoint, chain.id()),
        };
        let network = SavedNetwork { rpc_url: endpoint.expose().to_owned(), ..network };
        Ok(Network {
            chain,
            name,
            backend: Backend::Node { endpoint, backups },
            saved: network,
            names: self.names(),
            room_names: Names::default(),
            key: None,
        })
    }

    /// Every saved network, with the selected one last.
    pub(super) fn saved_networks(&self) -> Vec<(String, SavedNetwork)> {
        let Ok(settings) = self.home.settings() else { return Vec::new() };
        let mut saved: Vec<_> = settings.networks.clone().into_iter().collect();
        saved.sort_by_key(|(name, _)| settings.network.as_ref() == Some(name));
        saved
    }

    fn saved_with(&self, endpoint: &RpcUrl) -> Option<(String, SavedNetwork)> {
        let has_it = |network: &SavedNetwork| RpcUrl::parse(&network.rpc_url).is_ok_and(|saved| saved == *endpoint);
        self.saved_networks().into_iter().rfind(|(_, network)| has_it(network))
    }

    /// Finds the network for a URL that came without a name: the saved one with that URL, or else one on that chain.
    fn recognise(&self, endpoint: &RpcUrl, chain_id: u64) -> (String, SavedNetwork) {
        let is_on_chain = |(_, network): &(String, SavedNetwork)| network.chain_id == chain_id;
        let saved = self.saved_with(endpoint).filter(is_on_chain);
        saved.or_else(|| self.saved_networks().into_iter().rfind(is_on_chain)).unwrap_or_else(|| {
            let name = if is_dev(chain_id) { LOCAL.into() } else { chain_name(chain_id).replace(' ', "-") };
            (name, SavedNetwork::new(endpoint.expose(), chain_id))
        })
    }

    pub fn network_filter(&self) -> Result<NetworkFilter> {
        let saved = match self.network_choice()? {
            NetworkChoice::Practice => None,
            NetworkChoice::Saved(name, _) => Some(self.home.settings()?.find(&name)?),
            NetworkChoice::Url(url, _) => self.saved_with(&url).map(|(_, network)| network),
        };
        let chain_id = saved.as_ref().map(|network| network.chain_id);
        // An unknown URL could serve any of the saved networks.
        let networks =
            saved.map_or_else(|| self.saved_networks().into_iter().map(|(_, any)| any).collect(), |saved| vec![saved]);
        let contract_of = |network: &SavedNetwork| network.contract.or(public_contract::address(network.chain_id));
        let saved_contracts = || networks.iter().filter_map(contract_of).collect();
        Ok(NetworkFilter {
            chain_id,
            contracts: self.named_contract()?.map_or_else(saved_contracts, |named| vec![named.address]),
        })
    }

    async fn practice_table(&mut self) -> Result<Network> {
        if self.background.is_none() && self.choices.network.is_some() {
            return Err(Error::failed("the practice table exists only inside the shell")
                .with_hint("open it with `rps --network practice`, and type the command there"));
        }
        if self.background.is_none() {
            return Err(Error::failed("no network is selected").with_hint(
                "start a local one with `rps node`, name one with --network or --rpc-url, or practise with `rps` alone",
            ));
        }
        let practice = match self.connections.practice.take() {
            Some(practice) => practice,
            None => Practice::open(&self.ui).await?,
        };
        let Practice { chain, contract, .. } = self.connections.practice.insert(practice);
        let network = SavedNetwork { contract: Some(*contract), ..SavedNetwork::new("", chain.id()) };
        Ok(Network {
            chain: chain.clone(),
            name: Practice::NAME.into(),
            backend: Backend::Practice,
            saved: network,
            names: Names::default(),
            room_names: Names::default(),
            key: None,
        })
    }

    pub async fn connect(&mut self, endpoint: &RpcUrl, backups: &[RpcUrl]) -> Result<Chain> {
        let backend = Backend::Node { endpoint: endpoint.clone(), backups: backups.to_vec() };
        if let Some((_, chain)) = self.connections.chains.iter().find(|(known, _)| *known == backend) {
            return Ok(chain.clone());
        }
        let timeout = chosen_timeout()?;
        let transport = |endpoint: &RpcUrl| Ok(Arc::new(Http::new(endpoint.clone(), timeout)?) as Arc<dyn Transport>);
        let transports = [endpoint].into_iter().chain(backups).map(transport).collect::<Result<_>>()?;
        let chain = Chain::over(transports, notices::printer(&self.ui)).await?;
        chain.check_backups().await;
        self.connections.chains.push((backend, chain.clone()));
        Ok(chain)
    }

    /// The contract that a flag or the variable names.
    pub fn named_contract(&self) -> Result<Option<PastedAddress>> {
        let in_variable = || variable("RPS_CONTRACT").map(|address| PastedAddress::parse(&address));
        self.choices.contract.map(Ok).or_else(in_variable).transpose()
    }

    /// The network, and the address of the contract that is named, selected, or else public there.
    pub async fn contract_address(&mut self) -> Result<(Network, Address)> {
        let named = self.named_contract()?;
        let network = self.network().await?;
        let named = named.map(|named| named.on_chain(network.chain.id())).transpose()?;
        let address = named.or(network.saved.contract).or(public_contract::address(network.chain.id()));
        let address = address.ok_or_else(|| {
            Error::failed(format!("no contract is selected on {}", network.name))
                .with_hint("deploy one with `rps deploy`, or name one with --contract")
        })?;
        Ok((network, address))
    }

    pub async fn contract(&mut self) -> Result<(Network, MatchContract)> {
        let (network, address) = self.contract_address().await?;
        let contract = self.contract_at(&network, address).await?;
        Ok((network, contract))
    }

    pub async fn contract_at(&mut self, network: &Network, address: Address) -> Result<MatchContract> {
        let contracts = &mut self.connections.contracts;
        if let Some((_, known)) =
            contracts.iter().find(|(backend, known)| *backend == network.backend && known.address == address)
        {
            return Ok(known.clone());
        }
        let contract = MatchContract::open(network.chain.clone(), address).await.map_err(|error| {
            if !error.is(Problem::NoContract) || public_contract::address(network.chain.id()) != Some(address) {
                return error;
            }
            Error::failed(format!(
                "no contract is selected on {}, and nobody has deployed its public one yet",
                network.name
            ))
            .with_hint("`rps invite --stake AMOUNT` and `rps play` show what deploying it costs, and ask")
        })?;
        contracts.push((network.backend.clone(), contract.clone()));
        Ok(contract)
    }

    /// Like `contract`, for a command that shows players.
    pub async fn contract_with_names(&mut self) -> Result<(Network, MatchContract)> {
        let (mut network, contract) = self.contract().await?;
        network.load_room_names().await;
        Ok((network, contract))
    }

    /// The practice table has a journal of its own.
    pub fn journal(&mut self, network: &Network) -> Result<Journal> {
        match &self.connections.practice {
            Some(practice) if network.is_practice() => Ok(practice.journal.clone()),
            _ => self.home.journal(),
        }
    }

    pub async fn confirmations(&self, network: &Network) -> Result<u64> {
        Ok(self.chosen_confirmations(network).unwrap_or(network.chain.timing().await?.confirmations))
    }

    pub(super) fn chosen_confirmations(&self, network: &Network) -> Option<u64> {
        self.choices.confirmations.or(network.saved.confirmations).map(|chosen| chosen.max(1))
    }

    /// Makes this the network and contract of later commands, here and in new processes.
    pub fn select(&mut self, name: &str, network: &SavedNetwork) -> Result<()> {
        self.home.save(|settings| settings.select(name, network.clone()))?;
        self.follow_selection(name, network.contract);
        Ok(())
    }

    /// Selects a contract that has just been deployed. A network that was reached through another URL keeps its saved one.
    /// Each dev chain is a chain of its own, so there the name `local` or `room` follows the latest.
    pub fn select_deployed(&mut self, network: &Network, contract: Address) -> Result<()> {
        let mut name = network.name.as_str();
        let mut selected = network.saved.clone();
        if let Some(saved) =
            self.home.settings()?.networks.get(name).filter(|saved| saved.chain_id == selected.chain_id)
        {
            if !network.chain.is_dev() || saved.rpc_url == selected.rpc_url {
                selected = saved.clone();
            } else if ![LOCAL, ROOM].contains(&name) {
                name = LOCAL;
                selected = SavedNetwork::new(&selected.rpc_url, selected.chain_id);
            }
        }
        self.select(name, &SavedNetwork { contract: Some(contract), ..selected })
    }

    /// Selects the first network that someone plays on at a terminal. A friend has only pasted a `play` line, and
    /// without a selection `rematch` and `history` would know no network. An earlier selection, or another URL saved
    /// under the network's name, is never replaced.
    pub fn select_if_first(&mut self, network: &Network, contract: Address) {
        let is_by_flag = self.choices.names_network();
        let is_first = self.home.settings().is_ok_and(|settings| {
            settings.network.is_none()
                && settings.networks.get(&network.name).is_none_or(|saved| {
                    RpcUrl::parse(&saved.rpc_url).is_ok_and(|saved| saved.expose() == network.saved.rpc_url)
                })
        });
        if !(is_by_flag && is_first && input::at_terminal()) || network.is_practice() {
            return;
        }
        let saved = SavedNetwork { contract: Some(contract), ..network.saved.clone() };
        if self.home.save(|settings| settings.select(&network.name, saved.clone())).is_ok() {
            let saved_account = self.home.settings().ok().and_then(|settings| settings.account.as_ref());
            let flags = match self.choices.account.as_ref().filter(|name| Some(*name) != saved_account) {
                Some(name) => format!("only {}", quoted_flag("--account", name)),
                None => "no flags".into(),
            };
            self.ui.news(format!("This contract on {} is now selected, so later commands need {flags}.", network.name));
        }
    }

    /// A selection made in the shell outranks the flags and variables that the shell was started with.
    pub fn follow_selection(&mut self, name: &str, contract: Option<Address>) {
        if let Some(Background { choices, .. }) = &mut self.background {
            *choices = choices.at_network(name, contract);
        }
    }
}

pub fn require_chain(chain: &Chain, expected: u64, name: &str) -> Result<()> {
    if chain.id() == expected {
        return Ok(());
    }
    Err(Error::failed(format!("wrong chain id: {name} is chain {expected}, but the node serves chain {}", chain.id()))
        .with_hint(format!("give it the right URL with `rps network add --rpc-url URL {}`", quoted_operands(&[name]))))
}

fn chosen_timeout() -> Result<Option<Duration>> {
    let seconds =
        |text: String| text.parse().ok().filter(|seconds| (1..=86_400).contains(seconds)).map(Duration::from_secs);
    let wrong = || {
        Error::usage("ETH_RPC_TIMEOUT is not a whole number of seconds, from 1 to 86400").with_hint("for example: 45")
    };
    variable("ETH_RPC_TIMEOUT").map(|text| seconds(text).ok_or_else(wrong)).transpose()
}
