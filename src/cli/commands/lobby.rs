//! `lobby`: the offers that are open now, in both games.

use alloy::primitives::{Address, U256};
use serde::Serialize;

use crate::Result;
use crate::chain::series::SeriesContract;
use crate::cli::context::Context;
use crate::cli::ui::json::AsString;
use crate::cli::ui::layout::table;
use crate::rules::amount::ether;
use crate::rules::series::state::{Path, SeriesStatus};

#[derive(Serialize)]
struct Lobby {
    offers: Vec<MatchOffer>,
    series: Vec<SeriesOffer>,
}

/// The keys that both kinds of offer have.
#[derive(Serialize)]
struct OfferDocument {
    player: AsString<Address>,
    stake: AsString<U256>,
    against: Option<AsString<Address>>,
    blocks_left: u64,
}

#[derive(Serialize)]
struct MatchOffer {
    index: u64,
    #[serde(flatten)]
    offer: OfferDocument,
}

#[derive(Serialize)]
struct SeriesOffer {
    series: AsString<u64>,
    best_of: u16,
    connection: &'static str,
    #[serde(flatten)]
    offer: OfferDocument,
}

pub async fn run(context: &mut Context) -> Result<()> {
    let (network, contract) = context.contract_with_names().await?;
    // The lobby is shown even to someone who has no account.
    let me = context.address(&network).await.ok();
    let head = contract.chain.head().await?;
    let seats = contract.live_seats(head).await?;
    let series = match SeriesContract::find(&contract, head.number).await? {
        Some(series) => series.live(head.number).await?.found,
        None => Vec::new(),
    };

    let mut rows = Vec::new();
    // Adds an offer's row and gives its JSON. An offer that has lapsed, or is for somebody else, gives `None`.
    let mut list = |id: String, game: String, [player, against]: [Address; 2], stake, deadline: u64| {
        let against = Some(against).filter(|named| !named.is_zero());
        if deadline < seats.next_block {
            return None;
        }
        let kind = if Some(player) == me {
            "yours"
        } else if against.is_none() {
            "open"
        } else if against == me {
            "to you"
        } else {
            return None;
        };
        let left = deadline - seats.block;
        rows.push([id, game, ether(stake), network.short_name(player), kind.into(), left.to_string()]);
        Some(OfferDocument {
            player: AsString(player),
            stake: AsString(stake),
            against: against.map(AsString),
            blocks_left: left,
        })
    };
    let mut matches = Vec::new();
    let mut offered_series = Vec::new();
    for seat in seats.found.iter().filter(|seat| seat.is_offer()) {
        let players = [seat.own.player, seat.other.player];
        if let Some(offer) = list(seat.index.to_string(), "one throw".into(), players, seat.stake, seat.deadline) {
            matches.push(MatchOffer { index: seat.index, offer });
        }
    }
    for state in series.iter().filter(|state| state.status == SeriesStatus::Offered) {
        let connection = match state.contact.path() {
            Path::Chain => "chain-only",
            Path::Direct => "direct",
            Path::Relay => "relay",
        };
        let game = format!("best of {}, {connection}", state.best_of());
        if let Some(offer) =
            list(format!("s{}", state.id), game, state.players, state.stake, state.deadline.unwrap_or(0))
        {
            offered_series.push(SeriesOffer {
                series: AsString(state.id),
                best_of: state.best_of(),
                connection,
                offer,
            });
        }
    }
    let text = if rows.is_empty() {
        "No live offers. Make one with `rps play --stake AMOUNT`.".into()
    } else {
        table(["ID", "Game", "Stake", "Player", "Offer", "Blocks"], rows) + "\nTake one with `rps join ID`."
    };
    context.answer(Lobby { offers: matches, series: offered_series }, text);
    Ok(())
}
