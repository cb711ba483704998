//! `rules`.

use serde_json::{Value, json};

use crate::Result;
use crate::cli::context::Context;
use crate::cli::ui::layout::win_table;
use crate::game::rules::Verdict;

pub async fn run(context: &mut Context) -> Result<()> {
    let (_, contract) = context.contract().await?;
    let moves = &contract.moves;
    let beaten_by = |own| {
        (0..moves.count())
            .filter(|other| moves.verdict(own, *other) == Verdict::Win)
            .map(|other| &moves.raw()[other])
            .collect::<Vec<_>>()
    };
    let json: Vec<Value> =
        moves.raw().iter().enumerate().map(|(own, name)| json!({"name": name, "beats": beaten_by(own)})).collect();
    context.answer(json!({"moves": json}), win_table(moves));
    Ok(())
}
