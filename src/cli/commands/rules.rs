//! `rules`: the table of which move beats which, on the selected contract.

use serde::Serialize;

use crate::Result;
use crate::cli::context::Context;
use crate::cli::ui::layout::win_table;
use crate::rules::moves::Verdict;

#[derive(Serialize)]
struct Rules<'a> {
    moves: Vec<MoveRule<'a>>,
}

#[derive(Serialize)]
struct MoveRule<'a> {
    name: &'a str,
    beats: Vec<&'a str>,
}

pub async fn run(context: &mut Context) -> Result<()> {
    let (_, contract) = context.contract().await?;
    let moves = &contract.moves;
    let beaten_by = |own| {
        (0..moves.count())
            .filter(|other| moves.verdict(own, *other) == Verdict::Win)
            .map(|other| moves.raw()[other].as_str())
            .collect::<Vec<_>>()
    };
    let rules = moves.raw().iter().enumerate().map(|(own, name)| MoveRule { name, beats: beaten_by(own) }).collect();
    context.answer(Rules { moves: rules }, win_table(moves));
    Ok(())
}
