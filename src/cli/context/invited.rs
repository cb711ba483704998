//! The network and the wallet of a guest, who has only been told a chain's id.

use alloy::primitives::{B256, U256};

use super::options::variable;
use super::selection::require_chain;
use super::{Context, Network};
use crate::chain::node::RpcUrl;
use crate::cli::context::selection::NetworkChoice;
use crate::rules::amount::{as_argument, ether};
use crate::rules::networks::{chain_name, is_dev, is_testnet_or_dev, preset};
use crate::{Error, Result};

impl Context {
    /// Checks a stake that the other player chose against the one that this player has `named`. Where money is real,
    /// `--yes` must not agree to a sum that nobody here has seen.
    pub fn check_others_stake(&self, chain_id: u64, stake: U256, named: Option<U256>) -> Result<()> {
        let cause = match named {
            Some(named) if named != stake => format!("the stake is {}, and not {}", ether(stake), ether(named)),
            None if self.choices.yes && !is_testnet_or_dev(chain_id) => {
                format!(
                    "the other player chose a stake of {} on {}, which --yes does not accept",
                    ether(stake),
                    chain_name(chain_id)
                )
            }
            _ => return Ok(()),
        };
        Err(Error::failed(cause)
            .with_hint(format!("nothing is staked; to accept it, give --stake {}", as_argument(stake))))
    }

    /// The guest's own endpoint for the host's chain, or else the one that the host offers.
    pub async fn hosts_network(&mut self, chain_id: u64, origin: B256, offered: Option<&str>) -> Result<Network> {
        let is_right = async |network: &Network| {
            network.chain.id() == chain_id && network.chain.refresh_origin().await.is_ok_and(|own| own == origin)
        };
        let is_by_flag = self.choices.names_network();
        if is_by_flag || variable("ETH_RPC_URL").is_some() {
            let network = self.network().await?;
            if is_right(&network).await {
                return Ok(network);
            }
            // In the shell, these options may only stand for the selection.
            if is_by_flag && self.background.is_none() {
                return Err(wrong_chain(chain_id, &network));
            }
        }
        if self.choices.yes && !is_testnet_or_dev(chain_id) {
            let cause = format!("the host chose {}, which --yes does not accept", chain_name(chain_id));
            return Err(
                Error::failed(cause).with_hint("nothing is staked; to accept it, name it with --network or --rpc-url")
            );
        }
        let saved = self.saved_networks().into_iter().rev().filter(|(_, network)| network.chain_id == chain_id);
        for name in saved.map(|(name, _)| name).chain(preset(chain_id).map(|preset| preset.name.into())) {
            match self.network_at(NetworkChoice::Saved(name, None)).await {
                Ok(network) if is_right(&network).await => return Ok(network),
                // All dev chains share an id, so a saved one may be another chain, or long gone.
                Err(error) if !is_dev(chain_id) => return Err(error),
                _ => {}
            }
        }

        let name = chain_name(chain_id);
        let endpoint = offered.and_then(|url| RpcUrl::parse(url).ok()?.shareable()).ok_or_else(|| {
            Error::failed(format!("the invitation is for {name}, and you have no endpoint for it"))
                .with_hint("give one with --rpc-url")
        })?;
        self.ui.news(format!(
            "You have no endpoint for {name}. The host offers {endpoint}, whose owner could lie about the chain and so \
             win your stake."
        ));
        if !self.choices.yes {
            self.ui.confirm("Trust it?", &self.stop).await?;
        }
        let network = self.network_at(NetworkChoice::Url(RpcUrl::parse(&endpoint)?, Vec::new())).await?;
        require_chain(&network.chain, chain_id, &name)?;
        if is_right(&network).await { Ok(network) } else { Err(wrong_chain(chain_id, &network)) }
    }
}

fn wrong_chain(wanted: u64, network: &Network) -> Error {
    let own = if network.chain.id() == wanted { "another dev chain".into() } else { chain_name(network.chain.id()) };
    Error::failed(format!("the invitation is for {}, but your endpoint serves {own}", chain_name(wanted)))
        .with_hint("leave out --rpc-url and --network, or name the right one")
}
