//! Reaching the journal's live games, whatever network, contract and wallet are selected.

use std::collections::BTreeMap;

use super::identity::{KeySource, KeyUse, find_wallet};
use super::names::Names;
use super::selection::NetworkChoice;
use super::{Backend, Context, Network};
use crate::Result;
use crate::chain::games::Players;
use crate::chain::node::{RpcUrl, dev_accounts};
use crate::cli::ui::text::quoted_flag;
use crate::rules::networks::{chain_name, is_dev, preset};
use crate::rules::text::count;
use crate::store::journal::{Access, Place, Scope, Stake};
use crate::store::settings::SavedNetwork;

impl Context {
    /// Notes in the journal how this command reaches the contract. Call it before staking there.
    pub fn remember_access(&mut self, network: &Network, scope: Scope) -> Result<()> {
        let Backend::Node { endpoint, backups } = &network.backend else { return Ok(()) };
        let urls = [endpoint].into_iter().chain(backups).map(|endpoint| endpoint.expose().to_owned()).collect();
        let keystore = match self.key_source(network, KeyUse::Player)? {
            KeySource::Keystore(path) => std::path::absolute(path).ok(),
            KeySource::Key(_) | KeySource::Dev(_) => None,
        };
        let place = Place { scope, origin: network.chain.origin() };
        self.journal(network)?.remember_access(place, &Access { urls, keystore })
    }

    /// Opens the account at a place of the journal's. Gives `None` if a flag names another network, contract or account,
    /// or if this home has no way there.
    pub async fn players_at(&mut self, place: Place) -> Result<Option<(Network, Players)>> {
        let Scope { chain_id, contract, player } = place.scope;
        if self.choices.contract.is_some_and(|named| named.address != contract) {
            return Ok(None);
        }
        let access = self.home.journal()?.access_to(place)?;
        let Some(network) = self.network_of(place, &access).await? else { return Ok(None) };

        let chosen = self.key_source(&network, KeyUse::Player).ok();
        let source = if self.choices.names_account() {
            self.key_source(&network, KeyUse::Player)?
        } else {
            let dev_name = dev_accounts::name_of(player).filter(|_| is_dev(chain_id));
            let by_name = Names::of_wallets().name_of(player).and_then(|name| find_wallet(&name).ok());
            let by_path = access.keystore.filter(|path| path.exists());
            let mut sources = (dev_name.and_then(dev_accounts::number_of).map(KeySource::Dev).into_iter())
                .chain(by_name.into_iter().chain(by_path).map(KeySource::Keystore))
                .chain(chosen);
            let could_be_it = |source: &KeySource| self.address_in(source).is_none_or(|address| address == player);
            let Some(source) = sources.find(could_be_it) else { return Ok(None) };
            source
        };
        if self.address_in(&source).is_some_and(|address| address != player) {
            return Ok(None);
        }
        let key = self.key_from(source, &network).await?;
        if key.address() != player {
            return Ok(None);
        }
        let contract = self.contract_at(&network, contract).await?;
        let account = self.account_with(&network, key)?;
        let players = self.players_with(&network, contract, account).await?;
        Ok(Some((network, players)))
    }

    /// The first endpoint that serves the place's chain. A flag is the only one to try. Otherwise the selection comes
    /// first, then the endpoint that the game was staked through, and then the other saved networks.
    async fn network_of(&mut self, place: Place, access: &Access) -> Result<Option<Network>> {
        let chain_id = place.scope.chain_id;
        let mut choices = Vec::from_iter(self.network_choice().ok());
        if !self.choices.names_network() {
            choices.retain(|choice| match choice {
                NetworkChoice::Practice => false,
                NetworkChoice::Saved(name, _) => self
                    .home
                    .settings()
                    .and_then(|settings| settings.find(name))
                    .is_ok_and(|saved| saved.chain_id == chain_id),
                NetworkChoice::Url(..) => true,
            });
            let mut staked_through = access.urls.iter().filter_map(|url| RpcUrl::parse(url).ok());
            choices.extend(staked_through.next().map(|url| NetworkChoice::Url(url, staked_through.collect())));
            let saved = self.saved_networks().into_iter().rev().filter(|(_, network)| network.chain_id == chain_id);
            choices.extend(saved.map(|(name, _)| NetworkChoice::Saved(name, None)));
            // A player who has chosen an endpoint may not trust the public one.
            let public = preset(chain_id).filter(|_| choices.is_empty());
            choices.extend(public.map(|preset| NetworkChoice::Saved(preset.name.into(), None)));
        }
        let mut failure = None;
        let mut was_reset = false;
        let mut tried = Vec::new();
        for choice in choices {
            let url = self.url_of(&choice);
            if tried.contains(&url) {
                continue;
            }
            tried.push(url);
            match self.network_at(choice).await {
                Ok(network) if (network.chain.id(), network.chain.origin()) == (chain_id, place.origin) => {
                    return Ok(Some(network));
                }
                Ok(network) => was_reset |= network.chain.id() == chain_id,
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        // A dev chain that has been started afresh is no outage to wait for.
        failure.filter(|_| !was_reset).map_or(Ok(None), Err)
    }

    /// For each place with unfinished games, says which command reaches them.
    pub fn mention_places(&self, stakes: &[Stake]) {
        let mut places: BTreeMap<Scope, u64> = BTreeMap::new();
        for stake in stakes {
            *places.entry(stake.scope).or_default() += 1;
        }
        for (scope, games) in places {
            let games = count(games, "unfinished game");
            let chain = chain_name(scope.chain_id);
            self.ui.news(format!(
                "The journal also has {games} of {} on {chain}. If nobody is playing that account, run:\n  rps resume {}",
                scope.player,
                flags_that_reach(scope, &self.saved_networks())
            ));
        }
    }
}

/// A URL or a key that is not saved here becomes a placeholder in capitals.
fn flags_that_reach(Scope { chain_id, contract, player }: Scope, networks: &[(String, SavedNetwork)]) -> String {
    let on_chain = networks.iter().filter(|(_, network)| network.chain_id == chain_id);
    let saved = on_chain.max_by_key(|(_, network)| network.contracts.contains(&contract));
    let network = saved.map(|(name, _)| name.as_str()).or(preset(chain_id).map(|preset| preset.name));
    let place = network.map_or("--rpc-url YOUR_RPC_URL".into(), |name| quoted_flag("--network", name));
    let dev_name = dev_accounts::name_of(player).filter(|_| is_dev(chain_id));
    let account = dev_name.map(String::from).or_else(|| Names::of_wallets().name_of(player));
    let key = account.map_or("--private-key ITS_KEY".into(), |name| quoted_flag("--account", &name));
    format!("{key} {place} --contract {contract}")
}
