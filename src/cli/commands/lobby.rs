//! `lobby`.

use serde_json::json;

use crate::Result;
use crate::cli::context::Context;
use crate::cli::ui::layout::table;
use crate::util::amount::ether;

pub async fn run(context: &mut Context) -> Result<()> {
    let (target, contract) = context.contract().await?;
    // Anyone may look, with or without an account.
    let me = context.address(&target).await.ok();
    let seats = contract.live_seats(contract.chain.head().await?).await?;
    let (mut json, mut rows) = (Vec::new(), Vec::new());
    for offer in seats.found.iter().filter(|seat| seat.is_offer() && seats.next_block <= seat.deadline) {
        let against = Some(offer.other.player).filter(|named| !named.is_zero());
        let kind = match against {
            _ if Some(offer.own.player) == me => "yours",
            None => "open",
            named if named == me => "to you",
            _ => continue,
        };
        let left = offer.deadline - seats.block;
        json.push(json!({
            "index": offer.index, "player": offer.own.player.to_string(), "stake": offer.stake.to_string(),
            "against": against.map(|named| named.to_string()), "blocks_left": left,
        }));
        rows.push([
            offer.index.to_string(),
            ether(offer.stake),
            offer.own.player.to_string(),
            kind.into(),
            left.to_string(),
        ]);
    }
    let text = match rows.is_empty() {
        true => "No live offers. Make one with `rps play --stake AMOUNT`.".into(),
        false => table(["Index", "Stake", "Player", "Offer", "Blocks"], rows),
    };
    context.answer(json!({"offers": json}), text);
    Ok(())
}
