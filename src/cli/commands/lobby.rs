//! `lobby`.

use alloy::primitives::Address;
use serde_json::json;

use crate::Result;
use crate::cli::context::Context;
use crate::cli::ui::layout::table;
use crate::series::SeriesContract;
use crate::series::state::{Path, Status};
use crate::util::amount::ether;

pub async fn run(context: &mut Context) -> Result<()> {
    let (network, contract) = context.contract().await?;
    // Anyone may look, with or without an account.
    let me = context.address(&network).await.ok();
    let head = contract.chain.head().await?;
    let seats = contract.live_seats(head).await?;
    let series = match SeriesContract::find(&contract, head.number).await? {
        Some(series) => series.live(head.number).await?.found,
        None => Vec::new(),
    };

    let mut rows = Vec::new();
    // It gives the offer's JSON, unless the offer is for somebody else.
    let mut list = |id: String, game: String, [player, against]: [Address; 2], stake, deadline: u64| {
        let against = Some(against).filter(|named| !named.is_zero());
        let kind = match against {
            _ if deadline < seats.next_block => return None,
            _ if Some(player) == me => "yours",
            None => "open",
            named if named == me => "to you",
            _ => return None,
        };
        let left = deadline - seats.block;
        rows.push([id, game, ether(stake), network.short_name(player), kind.into(), left.to_string()]);
        let against = against.map(|named| named.to_string());
        Some(json!({"player": player.to_string(), "stake": stake.to_string(), "against": against, "blocks_left": left}))
    };
    let mut matches = Vec::new();
    let mut offered_series = Vec::new();
    for offer in seats.found.iter().filter(|seat| seat.is_offer()) {
        let players = [offer.own.player, offer.other.player];
        if let Some(mut json) = list(offer.index.to_string(), "one throw".into(), players, offer.stake, offer.deadline)
        {
            json["index"] = json!(offer.index);
            matches.push(json);
        }
    }
    for offer in series.iter().filter(|series| series.status == Status::Offered) {
        let connection = match offer.contact.path() {
            Path::Chain => "chain-only",
            Path::Direct => "direct",
            Path::Relay => "relay",
        };
        let game = format!("best of {}, {connection}", offer.best_of());
        if let Some(mut json) =
            list(format!("s{}", offer.id), game, offer.players, offer.stake, offer.deadline.unwrap_or(0))
        {
            json["series"] = json!(offer.id.to_string());
            json["best_of"] = json!(offer.best_of());
            json["connection"] = json!(connection);
            offered_series.push(json);
        }
    }
    let text = match rows.is_empty() {
        true => "No live offers. Make one with `rps play --stake AMOUNT`.".into(),
        false => table(["ID", "Game", "Stake", "Player", "Offer", "Blocks"], rows) + "\nTake one with `rps join ID`.",
    };
    context.answer(json!({"offers": matches, "series": offered_series}), text);
    Ok(())
}
