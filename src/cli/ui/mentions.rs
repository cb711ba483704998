//! What a player should know beside their own match: other offers, unfinished matches, and credit.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use tokio::sync::watch;

use crate::cli::context::Target;
use crate::cli::context::identity::describe;
use crate::cli::ui::narrator::is_driven;
use crate::cli::ui::output::{news, warn};
use crate::eth::networks::chain_name;
use crate::store::journal::{Entry, Scope};
use crate::util::amount::{as_argument, ether};
use crate::util::text::count;
use crate::wager::Player;
use crate::wager::step::{Awaited, Step};
use crate::{Error, Result};

/// While the match waits for an opponent, points out who else is waiting.
pub async fn mention_offers(
    target: &Target,
    player: &Player,
    mut step: watch::Receiver<Option<Step>>,
    wanted: bool,
) -> std::convert::Infallible {
    let (chain, mut mentioned) = (&target.chain, HashSet::new());
    let blocks_between = if chain.is_dev() { 1 } else { 12 };
    while wanted && step.wait_for(|step| *step == Some(Step::Wait(Awaited::Opponent))).await.is_ok() {
        let look =
            async { Ok::<_, Error>((player.game.live_seats(chain.head().await?).await?, chain.timing().await?)) };
        // The driver reports a node that is down.
        let Ok((seats, timing)) = look.await else {
            tokio::time::sleep(Duration::from_secs(30)).await;
            continue;
        };
        let offers = seats.found.iter().filter(|offer| offer.is_open_to(player.account.address(), seats.next_block));
        for offer in offers.filter(|offer| mentioned.insert(offer.index)).take(3) {
            let (who, stake) = (describe(offer.own.player, target), as_argument(offer.stake));
            news(match offer.other.player.is_zero() {
                true => format!("{who} waits at {}. To join:\n  rps play --stake {stake}", ether(offer.stake)),
                false => format!(
                    "{who} challenges you. To accept:\n  rps play --stake {stake} --against {}",
                    offer.own.player
                ),
            });
        }
        tokio::time::sleep(timing.observed_block_time * blocks_between).await;
    }
    std::future::pending().await
}

pub async fn mention_leftovers(player: &Player, ended: &Entry) -> Result<()> {
    mention_credit(player).await;
    let others = player
        .account
        .journal
        .unfinished()?
        .into_iter()
        .filter(|entry| entry.scope == ended.scope && !is_driven(entry))
        .count();
    if others > 0 {
        warn(format!(
            "this account has {} here: unless another process is playing, run `rps resume`",
            count(others as u64, "unfinished match")
        ));
    }
    Ok(())
}

pub async fn mention_credit(player: &Player) {
    let credit = async { player.game.credit(player.account.address(), player.game.chain.head().await?).await };
    // The match is over whatever comes of this, and `resume` looks again.
    if let Some(credit) = credit.await.ok().filter(|credit| !credit.is_zero()) {
        warn(format!(
            "{} could not be delivered, and is held as credit: take it with `rps withdraw --to ADDRESS`",
            ether(credit)
        ));
    }
}

pub fn mention_elsewhere(unfinished: &[Entry], here: Option<Scope>) {
    let mut places: BTreeMap<Scope, u64> = BTreeMap::new();
    unfinished
        .iter()
        .filter(|entry| Some(entry.scope) != here)
        .for_each(|entry| *places.entry(entry.scope).or_default() += 1);
    for (Scope { chain_id, contract, player }, matches) in places {
        let (matches, chain) = (count(matches, "unfinished match"), chain_name(chain_id));
        news(format!(
            "The journal also has {matches} of {player} on {chain}. If nobody is playing that account, run \
             `rps resume --contract {contract}` with it there."
        ));
    }
}
