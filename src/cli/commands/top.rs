//! `top`.

use serde_json::{Value, json};

use crate::Result;
use crate::cli::context::Context;
use crate::cli::ui::layout::table;
use crate::wager::bindings::Rps;

pub async fn run(context: &mut Context) -> Result<()> {
    let (target, contract) = context.contract().await?;
    let board = contract.read(Rps::topTenCall {}, contract.chain.head().await?.number).await?;
    let scores =
        || board.players.iter().zip(&board.points).map(|(player, points)| (*player, points.saturating_to::<u64>()));
    let json: Vec<Value> =
        scores().map(|(player, points)| json!({"address": player.to_string(), "points": points})).collect();
    let rows = scores()
        .zip(1..)
        .map(|((player, points), place)| [format!("{place}."), points.to_string(), target.describe(player)]);
    let text = if json.is_empty() { "Nobody has scored yet.".into() } else { table(["", "Points", "Player"], rows) };
    context.answer(json!({"players": json}), text);
    Ok(())
}
