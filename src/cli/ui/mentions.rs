//! What a player should know beside their own match: other offers, unfinished matches, and credit.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use super::Ui;
use crate::cli::context::Target;
use crate::eth::networks::chain_name;
use crate::store::journal::{Scope, Stake};
use crate::util::amount::{as_argument, ether};
use crate::util::text::count;
use crate::wager::Player;
use crate::wager::offers::Offers;
use crate::wager::seat::Seat;

/// A friend who is already typing needs no word of strangers.
const BEFORE_FIRST_MENTION: Duration = Duration::from_millis(500);

impl Ui {
    /// While the offer at `index` waits for an opponent, points out who else is waiting.
    pub async fn mention_offers(&self, target: &Target, player: &Player, index: u64) {
        let mut mentioned = HashSet::new();
        let mention = |offers: Vec<Seat>| {
            for offer in offers.iter().filter(|offer| mentioned.insert(offer.index)).take(3) {
                let (who, stake) = (target.describe(offer.own.player), as_argument(offer.stake));
                self.news(match offer.other.player.is_zero() {
                    true => format!("{who} waits at {}. To join:\n  rps play --stake {stake}", ether(offer.stake)),
                    false => format!(
                        "{who} challenges you. To accept:\n  rps play --stake {stake} --against {}",
                        offer.own.player
                    ),
                });
            }
        };
        tokio::time::sleep(BEFORE_FIRST_MENTION).await;
        let blocks_between = if target.chain.is_dev() { 1 } else { 12 };
        // The match's own task reports a node that is down.
        let _ = Offers::near(player, index).watch(player, player.timing.block_time * blocks_between, mention).await;
    }

    /// After a match: credit, and the other matches here that nobody in this process is playing.
    pub async fn mention_leftovers(&self, player: &Player) {
        self.mention_credit(player).await;
        let at_risk = player.account.at_risk().await.unwrap_or_default();
        let others = at_risk.iter().filter(|other| other.stake.scope == player.scope() && !other.driven).count();
        if others > 0 {
            let others = count(others as u64, "unfinished match");
            self.warn(format!("this account has {others} here: unless another process is playing, run `rps resume`"));
        }
    }

    pub async fn mention_credit(&self, player: &Player) {
        let contract = player.contract.in_background();
        let credit = async { contract.credit(player.account.address(), contract.chain.head().await?.number).await };
        // The match is over whatever comes of this, and `resume` looks again.
        if let Some(credit) = credit.await.ok().filter(|credit| !credit.is_zero()) {
            self.warn(format!(
                "{} could not be delivered, and is held as credit: take it with `rps withdraw --to ADDRESS`",
                ether(credit)
            ));
        }
    }

    pub fn mention_elsewhere(&self, stakes: &[Stake], here: Option<Scope>) {
        let mut places: BTreeMap<Scope, u64> = BTreeMap::new();
        for stake in stakes.iter().filter(|stake| Some(stake.scope) != here) {
            *places.entry(stake.scope).or_default() += 1;
        }
        for (Scope { chain_id, contract, player }, matches) in places {
            let (matches, chain) = (count(matches, "unfinished match"), chain_name(chain_id));
            self.news(format!(
                "The journal also has {matches} of {player} on {chain}. If nobody is playing that account, run \
                 `rps resume --contract {contract}` with it there."
            ));
        }
    }
}
