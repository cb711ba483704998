//! `history --friends`: the all-time scores of games with no stake. It needs no chain.

use alloy::primitives::Address;
use serde::Serialize;

use crate::Result;
use crate::cli::context::Context;
use crate::cli::ui::json::AsString;
use crate::cli::ui::layout::table;
use crate::rules::name::{in_line, told_apart};
use crate::rules::text::printable;
use crate::store::journal::FriendsScore;

#[derive(Serialize)]
struct Friends {
    friends: Vec<Friend>,
}

#[derive(Serialize)]
struct Friend {
    name: String,
    key: AsString<Address>,
    wins: u32,
    losses: u32,
    draws: u32,
}

pub fn run(context: &mut Context) -> Result<()> {
    let mut scores = context.home.journal()?.friends()?;
    let known = context.names();
    // Contacts come first, so that it is a stranger with a contact's name who gets a number.
    scores.sort_by_key(|score| known.contact_name_of(score.key).is_none());
    let describe = |FriendsScore { key, name, wins, losses, draws }| Friend {
        name: known.contact_name_of(key).unwrap_or(printable(&name)),
        key: AsString(key),
        wins,
        losses,
        draws,
    };
    let friends: Vec<Friend> = scores.into_iter().map(describe).collect();
    let names = told_apart(friends.iter().map(|friend| friend.name.clone()));
    let rows = friends.iter().zip(names).map(|(friend, name)| {
        let [wins, losses, draws] = [friend.wins, friend.losses, friend.draws].map(|count| count.to_string());
        [in_line(&name), wins, losses, draws, friend.key.0.to_string()]
    });
    let text = if friends.is_empty() {
        "No games with friends yet. `rps invite` begins one.".into()
    } else {
        table(["Friend", "Won", "Lost", "Drawn", "Key"], rows)
    };
    context.answer(Friends { friends }, text);
    Ok(())
}
