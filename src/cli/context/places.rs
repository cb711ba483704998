//! The command that reaches unfinished games of another account, contract or network.

use std::collections::BTreeMap;

use super::Context;
use super::names::Names;
use crate::cli::ui::Ui;
use crate::eth::dev_accounts;
use crate::eth::networks::{chain_name, is_dev, preset};
use crate::store::journal::{Scope, Stake};
use crate::store::settings::SavedNetwork;
use crate::util::text::{count, quoted_flag};

#[derive(Clone)]
pub struct Places {
    networks: Vec<(String, SavedNetwork)>,
}

impl Places {
    pub fn of(context: &Context) -> Self {
        Self { networks: context.saved_networks() }
    }

    pub fn mention(&self, ui: &Ui, stakes: &[Stake], here: Option<Scope>) {
        let mut places: BTreeMap<Scope, u64> = BTreeMap::new();
        for stake in stakes.iter().filter(|stake| Some(stake.scope) != here) {
            *places.entry(stake.scope).or_default() += 1;
        }
        for (scope, games) in places {
            let games = count(games, "unfinished game");
            let chain = chain_name(scope.chain_id);
            ui.news(format!(
                "The journal also has {games} of {} on {chain}. If nobody is playing that account, run:\n  rps resume {}",
                scope.player,
                self.flags(scope)
            ));
        }
    }

    /// The flags that reach a scope. A URL or a key that is not saved here becomes a placeholder in capitals.
    fn flags(&self, Scope { chain_id, contract, player }: Scope) -> String {
        let on_chain = self.networks.iter().filter(|(_, network)| network.chain_id == chain_id);
        let saved = on_chain.max_by_key(|(_, network)| network.contracts.contains(&contract));
        let network = saved.map(|(name, _)| name.as_str()).or(preset(chain_id).map(|preset| preset.name));
        let place = network.map_or("--rpc-url YOUR_RPC_URL".into(), |name| quoted_flag("--network", name));
        let dev_name = dev_accounts::name_of(player).filter(|_| is_dev(chain_id));
        let account = dev_name.map(String::from).or_else(|| Names::of_wallets().name_of(player));
        let key = account.map_or("--private-key ITS_KEY".into(), |name| quoted_flag("--account", &name));
        format!("{key} {place} --contract {contract}")
    }
}
