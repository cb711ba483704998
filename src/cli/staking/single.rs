//! What the command line does for a single match alone.

use indicatif::HumanDuration;

use super::Playable;
use crate::Result;
use crate::chain::games::Players;
use crate::chain::single::MatchContract;
use crate::chain::stakes::{Progress, Request, Staker};
use crate::cli::context::{Context, Network};
use crate::rules::amount::ether;

impl Playable for MatchContract {
    fn player(players: &Players) -> &Staker<Self> {
        &players.matches
    }

    async fn prepare(_: &Context, _: &Network, _: &Staker<Self>, _: &Request<Self>) -> Result<()> {
        Ok(())
    }

    fn offline_warning(player: &Staker<Self>, _: &Request<Self>) -> String {
        format!("Once you are paired, going offline for {} forfeits the stake.", HumanDuration(player.window_time()))
    }

    fn question(request: &Request<Self>) -> String {
        format!("Stake {}", ether(request.stake))
    }

    fn choices_on_stop(_: &Staker<Self>, _: &Progress<Self>, _: bool) -> String {
        "Revealing your move first. A second Ctrl-C leaves at once.".into()
    }
}
