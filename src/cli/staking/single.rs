//! What the command line does for a single match alone.

use indicatif::HumanDuration;
use tokio::sync::watch;

use super::{Playable, Runner};
use crate::Result;
use crate::chain::games::Players;
use crate::chain::single::MatchContract;
use crate::chain::single::step::{MatchStep, MatchWait};
use crate::chain::stakes::{Progress, Request, Staker};
use crate::cli::context::{Context, Network};
use crate::cli::report::mentions;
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

    /// Mentions other people's offers, for as long as this one waits.
    async fn while_playing(runner: &Runner, mut progress: watch::Receiver<Option<Progress<Self>>>) {
        while !runner.network.is_practice() {
            let waiting = progress.wait_for(|now| waiting_at(now.as_ref()).is_some()).await;
            let Some(index) = waiting.ok().and_then(|now| waiting_at(now.as_ref())) else { return };
            let stops_waiting = async { progress.wait_for(|now| waiting_at(now.as_ref()).is_none()).await.is_ok() };
            tokio::select! {
                () = mentions::other_offers(&runner.ui, &runner.network, &runner.players.matches, index) => return,
                _ = stops_waiting => {}
            }
        }
    }
}

/// The index of an offer that waits for an opponent.
fn waiting_at(progress: Option<&Progress<MatchContract>>) -> Option<u64> {
    progress.filter(|now| now.detail.step == MatchStep::Wait(MatchWait::Opponent))?.entry.index
}
