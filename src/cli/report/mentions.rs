//! What a player should know beside their own match: other offers, unfinished matches, and credit.

use std::collections::HashSet;

use alloy::primitives::{Address, U256};

use super::records::{game_length, id_of};
use crate::Error;
use crate::cli::context::Network;
use crate::cli::ui::Ui;
use crate::history::event::GameId;
use crate::series::SeriesContract;
use crate::series::bindings::ISeries;
use crate::single::Player;
use crate::single::bindings::Rps;
use crate::single::offers::Offers;
use crate::single::seat::Seat;
use crate::treasury::Treasury;
use crate::util::amount::ether;
use crate::util::text::count;
use crate::util::waits::Wait;

/// A line to follow a result, or nothing.
pub async fn running_score(network: &Network, player: &Player, opponent: Option<Address>) -> String {
    let (Some(opponent), scope) = (opponent, player.scope()) else { return String::new() };
    match player.account.journal.off_thread(move |journal| journal.record_against(scope, opponent)).await {
        Ok((0, 0, 0)) | Err(_) => String::new(),
        Ok((won, lost, tied)) => {
            format!("\nAgainst {} so far: {won} won, {lost} lost, {tied} tied.", network.short_name(opponent))
        }
    }
}

impl Ui {
    /// Before a stake, points out who is waiting for this very player, but for `chosen`. It reads only the first page
    /// of each contract's live games, so that it costs the same in any crowd.
    pub async fn mention_challenges(&self, network: &Network, player: &Player, chosen: Address) {
        let contract = &player.contract;
        let own = player.account.address();
        let chain = contract.chain.in_background().optional();
        let series = SeriesContract::for_match_contract(contract).address;
        let of_matches = Rps::liveMatchesCall { cursor: 0, limit: 100 };
        let of_series = ISeries::liveSeriesCall { cursor: 0, limit: 100 };
        let pages = async {
            tokio::join!(chain.read_latest(contract.address, of_matches), chain.read_latest(series, of_series))
        };
        let Ok((matches, series)) = tokio::time::timeout(Wait::Challenges.duration(), pages).await else { return };
        let is_news = |[host, admitted]: [Address; 2]| admitted == own && host != chosen;
        for (found, block) in matches.iter().flat_map(|live| live.page.iter().map(|found| (found, live.blockNumber))) {
            let offer = found.seat(found.index.saturating_to());
            if is_news(found.players) && offer.is_open_to(own, block.saturating_to::<u64>().saturating_add(1)) {
                self.mention_offer(network, GameId::Match(offer.index), found.players, offer.stake, 0);
            }
        }
        for live in series.iter() {
            let offers = live.ids.iter().zip(&live.page).map(|(id, info)| info.state(*id));
            for offer in
                offers.filter(|offer| offer.is_open_to(own, live.blockNumber.saturating_to::<u64>().saturating_add(1)))
            {
                is_news(offer.players).then(|| {
                    self.mention_offer(network, GameId::Series(offer.id), offer.players, offer.stake, offer.wins)
                });
            }
        }
    }

    fn mention_offer(&self, network: &Network, game: GameId, [host, admitted]: [Address; 2], stake: U256, wins: u8) {
        let who = network.describe(host);
        let terms = format!("{} for {}", game_length(wins), ether(stake));
        let id = id_of(game);
        self.news(match admitted.is_zero() {
            true => format!("{who} offers {terms}: `rps join {id}` takes it."),
            false => format!("{who} challenges you to {terms}: `rps join {id}` accepts."),
        });
    }

    /// While the offer at `index` waits for an opponent, points out who else is waiting.
    pub async fn mention_offers(&self, network: &Network, player: &Player, index: u64) {
        let mut mentioned = HashSet::new();
        let mention = |offers: Vec<Seat>| {
            for offer in offers.iter().filter(|offer| mentioned.insert(offer.index)).take(3) {
                self.mention_offer(
                    network,
                    GameId::Match(offer.index),
                    [offer.own.player, offer.other.player],
                    offer.stake,
                    0,
                );
            }
        };
        tokio::time::sleep(Wait::BeforeOtherOffers.duration()).await;
        let blocks_between = if network.chain.is_dev() { 1 } else { 12 };
        // The match's own task reports a node that is down.
        let _ = Offers::near(player, index).watch(player, player.timing.block_time * blocks_between, mention).await;
    }

    pub fn explain_stall(&self, blocks: u64) {
        self.news(format!(
            "This chain mines only on demand, so no deadline is coming by itself.\n`rps chain mine {blocks}` moves it on."
        ));
    }

    /// After a match: credit, and the other matches here that nobody in this process is playing.
    pub async fn mention_leftovers(&self, player: &Player) {
        self.mention_credit(player).await;
        let at_risk = player.account.at_risk().await.unwrap_or_default();
        let others = at_risk.iter().filter(|other| other.stake.scope == player.scope() && !other.driven).count();
        if others > 0 {
            let others = count(others as u64, "unfinished game");
            self.warn(format!("this account has {others} here: unless another process is playing, run `rps resume`"));
        }
    }

    pub async fn mention_credit(&self, player: &Player) {
        let contract = player.contract.in_background();
        let credit = async {
            Ok::<_, Error>(
                Treasury::credits(&contract, player.account.address())
                    .await?
                    .iter()
                    .map(|(_, credit)| credit)
                    .sum::<U256>(),
            )
        };
        // The match is over whatever comes of this, and `resume` looks again.
        if let Some(credit) = credit.await.ok().filter(|credit| !credit.is_zero()) {
            self.warn(format!(
                "{} could not be delivered, and is held as credit: take it with `rps withdraw --to ADDRESS`",
                ether(credit)
            ));
        }
    }
}
