//! What a player should know beside their own game: other offers, unfinished games, and credit.

use std::collections::BTreeSet;
use std::future::pending;

use alloy::primitives::{Address, U256};
use futures_util::future::OptionFuture;
use tokio::time::{sleep, timeout};

use super::records::{game_length, id_of};
use crate::chain::games::Players;
use crate::chain::gifts::Repayment;
use crate::chain::history::event::GameId;
use crate::chain::single::bindings::Rps;
use crate::chain::single::offers::Offers;
use crate::chain::single::seat::Seat;
use crate::chain::stakes::{Game, Staker, Summary};
use crate::chain::treasury::Treasury;
use crate::cli::context::Network;
use crate::cli::ui::Ui;
use crate::rules::amount::{ether, rounded_ether};
use crate::rules::series::bindings::ISeries;
use crate::rules::series::state::SeriesState;
use crate::rules::text::count;
use crate::store::journal::Spending;
use crate::system::waits::Wait;

/// Someone else's offer, in either game.
struct Offer {
    game: GameId,
    host: Address,
    /// Zero for anyone.
    admitted: Address,
    stake: U256,
    /// Zero for a single match.
    wins: u8,
}

impl Offer {
    fn of_match(seat: &Seat) -> Self {
        let game = GameId::Match(seat.index);
        Self { game, host: seat.own.player, admitted: seat.other.player, stake: seat.stake, wins: 0 }
    }

    fn of_series(state: &SeriesState) -> Self {
        let [host, admitted] = state.players;
        Self { game: GameId::Series(state.id), host, admitted, stake: state.stake, wins: state.wins }
    }

    fn mention(&self, ui: &Ui, network: &Network) {
        let who = network.describe(self.host);
        let terms = format!("{} for {}", game_length(self.wins), ether(self.stake));
        let id = id_of(self.game);
        ui.news(if self.admitted.is_zero() {
            format!("{who} offers {terms}: `rps join {id}` takes it.")
        } else {
            format!("{who} challenges you to {terms}: `rps join {id}` accepts.")
        });
    }
}

/// A line to follow a result, or nothing.
pub async fn running_score<G: Game>(network: &Network, player: &Staker<G>, opponent: Option<Address>) -> String {
    let Some(opponent) = opponent else { return String::new() };
    let scope = player.scope();
    match player.account.journal.off_thread(move |journal| journal.record_against(scope, opponent)).await {
        Ok((0, 0, 0)) | Err(_) => String::new(),
        Ok((won, lost, tied)) => {
            format!("\nAgainst {} so far: {won} won, {lost} lost, {tied} tied.", network.short_name(opponent))
        }
    }
}

/// A line to end a result with, if the network has an explorer: the link to the player's last transaction in the game.
pub fn explorer_line(network: &Network, spending: &Spending) -> String {
    let link = spending.transactions.last().and_then(|hash| network.explorer_link("tx", hash));
    link.map(|link| format!("\n  {link}")).unwrap_or_default()
}

/// Before a stake, points out who is waiting for this very player, apart from the `chosen` opponent.
pub async fn challenges(ui: &Ui, network: &Network, players: &Players, chosen: Address) {
    let offers = first_offers(network, players, true).await;
    for offer in offers.iter().filter(|offer| !offer.admitted.is_zero() && offer.host != chosen) {
        offer.mention(ui, network);
    }
}

/// For as long as a player's offer waits, points out who else is waiting, since two friends may each be waiting for the
/// other. First come the offers that differ from theirs in the stake alone or in the length alone.
pub async fn while_waiting(ui: &Ui, network: &Network, players: &Players, own: Summary) {
    sleep(Wait::BeforeOtherOffers.duration()).await;
    let is_near = |offer: &&Offer| (offer.stake == own.stake) != (offer.wins == own.wins);
    for offer in first_offers(network, players, own.index.is_none()).await.iter().filter(is_near).take(3) {
        offer.mention(ui, network);
    }
    let Some(index) = own.index else { return pending().await };

    // The matches around one's own can be followed by their numbers, with no scan of the live ones.
    let mut mentioned = BTreeSet::new();
    let mention = |offers: Vec<Seat>| {
        for offer in offers.iter().filter(|offer| mentioned.insert(offer.index)).take(3) {
            Offer::of_match(offer).mention(ui, network);
        }
    };
    let player = &players.matches;
    let blocks_between = if network.chain.is_dev() { 1 } else { 12 };
    // The match's own task reports a node that is down.
    let _ = Offers::near(player, index).watch(player, player.timing.block_time * blocks_between, mention).await;
    pending().await
}

/// The offers that this player could take. It reads only the first page of each contract's live games, so that it costs
/// the same in any crowd.
async fn first_offers(network: &Network, players: &Players, with_matches: bool) -> Vec<Offer> {
    let own = players.matches.account.address();
    let chain = network.chain.in_background().optional();
    let pages = async {
        tokio::join!(
            OptionFuture::from(with_matches.then(|| {
                chain.read_latest(players.matches.contract.address, Rps::liveMatchesCall { cursor: 0, limit: 100 })
            })),
            chain.read_latest(players.series.contract.address, ISeries::liveSeriesCall { cursor: 0, limit: 100 })
        )
    };
    let Ok((matches, series)) = timeout(Wait::Challenges.duration(), pages).await else { return Vec::new() };
    let after = |block: U256| block.saturating_to::<u64>().saturating_add(1);
    let mut offers = Vec::new();
    if let Some(Ok(live)) = matches {
        let seats = live.page.iter().map(|found| found.seat(found.index.saturating_to()));
        offers.extend(
            seats.filter(|seat| seat.is_open_to(own, after(live.blockNumber))).map(|seat| Offer::of_match(&seat)),
        );
    }
    if let Ok(live) = series {
        let states = live.ids.iter().zip(&live.page).map(|(id, info)| info.state(*id));
        offers.extend(
            states.filter(|state| state.is_open_to(own, after(live.blockNumber))).map(|state| Offer::of_series(&state)),
        );
    }
    offers
}

/// Warns if a gift could not be sent back. Gives `None` then, and also if none had come.
pub fn repayment(ui: &Ui, Repayment { giver, received, returned, is_open }: &Repayment) -> Option<String> {
    if *is_open && returned.is_ok() {
        ui.news(format!("If a gift is still on its way, `rps resume` sends it back to {giver}."));
    }
    match returned {
        Ok(_) if received.is_zero() => None,
        Ok(returned) => {
            let [received, returned] = [*received, *returned].map(rounded_ether);
            Some(format!("Of the {received} that you were given, {returned} has gone back to {giver}."))
        }
        Err(error) => {
            ui.warn_of(
                &error
                    .clone()
                    .and(format!("so nothing has gone back to {giver} yet"))
                    .with_hint("`rps resume` sends it"),
            );
            None
        }
    }
}

/// After a game: credit, and the other games on this contract that no process is playing.
pub async fn leftovers(ui: &Ui, players: &Players) {
    credit(ui, players).await;
    let scope = players.matches.scope();
    let at_risk = players.matches.account.at_risk().await.unwrap_or_default();
    let others = at_risk.iter().filter(|other| other.stake.scope == scope && !other.has_owner).count();
    if others > 0 {
        let others = count(others as u64, "unfinished game");
        ui.warn(format!("this account has {others} here: run `rps resume`"));
    }
}

/// A failure is not reported, since the game is over anyway and `resume` looks again.
pub async fn credit(ui: &Ui, players: &Players) {
    let Staker { contract, account, .. } = &players.matches;
    let credits = Treasury::credits(&contract.in_background(), account.address()).await.unwrap_or_default();
    let credit: U256 = credits.iter().map(|(_, credit)| credit).sum();
    if !credit.is_zero() {
        let credit = ether(credit);
        ui.warn(format!(
            "{credit} could not be delivered, and is held as credit: take it with `rps withdraw --to ADDRESS`"
        ));
    }
}

/// For a command that other machines must reach. `otherwise` is what to do if WSL's settings cannot be changed.
pub fn wsl_nat(ui: &Ui, otherwise: &str) {
    if crate::net::is_behind_wsl_nat() {
        ui.warn(format!(
            "WSL is behind a NAT, so other machines cannot reach this one. Put `networkingMode=mirrored` under `[wsl2]` in \
             .wslconfig and run `wsl --shutdown`, or {otherwise}"
        ));
    }
}
