//! How a sitting ended: its games as JSON, its score and its money in words, and its exit status.

use std::io::IsTerminal;

use alloy::primitives::Address;
use serde::Serialize;

use super::prepare::Staking;
use super::screen::Screen;
use super::words;
use crate::chain::sitting::Closing;
use crate::chain::sitting::books::Books;
use crate::chain::stakes::GameEntry;
use crate::cli::context::Context;
use crate::cli::report::bracket::BracketDocument;
use crate::cli::report::mentions;
use crate::cli::report::results::{Money, NamedMoves};
use crate::cli::report::series_results::SeriesDocument;
use crate::cli::ui::json::AsString;
use crate::rules::amount::{ether, rounded_ether, signed_ether};
use crate::rules::machine::Hangup;
use crate::rules::moves::Throw;
use crate::rules::series::state::SeriesStatus;
use crate::rules::sitting::{Ending, GameResult, Interrupted, Outcome, Stop};
use crate::rules::text::count;
use crate::store::journal::FriendsScore;
use crate::{Error, Result};

#[derive(Serialize)]
struct Document {
    /// The oldest first.
    games: Vec<GameDocument>,
    #[serde(flatten)]
    bracket: Option<BracketDocument>,
}

#[derive(Serialize)]
struct GameDocument {
    result: Outcome,
    /// A name.
    opponent: String,
    #[serde(flatten)]
    series: Option<SeriesPart>,
    #[serde(flatten)]
    stake: Option<StakePart>,
}

#[derive(Serialize)]
struct SeriesPart {
    /// The player's own wins first.
    score: [u8; 2],
    throws: Vec<NamedMoves>,
}

/// The keys of `play --best-of`, apart from those that every series has.
#[derive(Serialize)]
struct StakePart {
    series: AsString<u64>,
    status: &'static str,
    best_of: u16,
    opponent_address: Option<AsString<Address>>,
    #[serde(flatten)]
    money: Money,
}

pub async fn report(
    context: &mut Context,
    mut screen: Screen,
    Closing { ending, results, books }: Closing,
) -> Result<()> {
    screen.finish();
    if screen.terms.is_none() {
        return Err(screen.explain(&ending.stop));
    }
    // By now the journal has the concession, which it may have lacked when the series was decided.
    if let Some(last) = results.iter().rfind(|result| result.outcome != Outcome::Unfinished) {
        screen.save_staked_record(last);
    }
    let outcome = exit_status(&mut screen, &ending, &results);
    let mut lines = Vec::new();
    if let Some(knock_out) = &screen.knock_out {
        lines.push(knock_out.finish());
    } else {
        let score = words::running_score(&results, &screen.names());
        let is_on_screen = score.is_some() && score == screen.shown_score && std::io::stdout().is_terminal();
        lines.extend((!is_on_screen).then(|| score.unwrap_or("No game was played.".into())));
        lines.extend(all_time_score(context, &screen, &results));
    }
    match &books {
        Some(Ok(books)) => lines.extend(money(&screen, books)),
        Some(Err(error)) => {
            screen.warn_of(&error.clone().and("so there is no total; `rps resume` sends back any gift"))
        }
        None => {}
    }
    if let Some(Staking { players, .. }) = &screen.staking {
        mentions::leftovers(&context.ui, players).await;
        if context.choices.json {
            context.ui.news(lines.join("\n"));
        }
    }
    let games = results.iter().filter(|_| context.choices.json).map(|result| document(&screen, result));
    let bracket = screen.knock_out.as_ref().map(|knock_out| knock_out.named().document());
    context.answer(Document { games: games.collect::<Result<_>>()?, bracket }, lines.join("\n"));
    outcome
}

/// It is an error if a game is left unfinished, or if the other side breaks a rule.
fn exit_status(screen: &mut Screen, Ending { stop, interrupted, .. }: &Ending, results: &[GameResult]) -> Result<()> {
    let error = screen.explain(stop);
    let is_between_games = screen.knock_out.is_none() && !results.is_empty();
    match (interrupted, stop) {
        (Interrupted::Nothing, Stop::Done | Stop::Left) => Ok(()),
        (Interrupted::Nothing, Stop::Hangup(Hangup::Left) | Stop::Lost) if is_between_games => {
            screen.ui.news(format!("No more games: {error}."));
            Ok(())
        }
        (Interrupted::Game { was_own_turn }, _) => {
            let whose = if *was_own_turn { "yours".into() } else { format!("{}'s", screen.opponent()) };
            Err(error.and(format!("the game is unfinished, and the next message was {whose}")))
        }
        (Interrupted::Agreement, _) => Err(error.and("nothing is staked on this series")),
        (Interrupted::KnockOut, Stop::Left | Stop::Lost) => {
            Err(error.with_hint("the same `rps join` line gives you your place again"))
        }
        _ => Err(error),
    }
}

fn all_time_score(context: &mut Context, screen: &Screen, results: &[GameResult]) -> Option<String> {
    let key = results.last().filter(|result| result.stake.is_none())?.opponent.key;
    let FriendsScore { wins, losses, draws, .. } = context.home.journal().ok()?.score_against(key).ok()??;
    let [own, friend] = screen.names();
    let draws = if draws > 0 { format!("; {}", count(draws.into(), "draw")) } else { String::new() };
    Some(format!("All time: {own} {wins}, {friend} {losses}{draws}."))
}

fn money(screen: &Screen, books: &Books) -> Vec<String> {
    let name = screen.opponent();
    let mut lines = vec![format!("Gas cost {}, so in all: {}.", ether(books.gas), signed_ether(books.total()))];
    for (wallet, amount) in &books.given {
        let given = rounded_ether(*amount);
        lines.push(format!(
            "You also gave {given} to {name}, at {wallet}. Their rps should send back what is left of it."
        ));
    }
    lines.extend(books.repayments.iter().filter_map(|repayment| mentions::repayment(&screen.ui, repayment)));
    if books.change != books.total() {
        lines.push(format!(
            "With gifts and any other payments, your wallet has changed by {}.",
            signed_ether(books.change)
        ));
    }
    lines
}

fn document(screen: &Screen, result: &GameResult) -> Result<GameDocument> {
    let opponent = screen.opponents.get(&result.game).cloned().unwrap_or(result.opponent.name.to_string());
    let mut document = GameDocument { result: result.outcome, opponent, series: None, stake: None };
    let (Some(moves), Some(score)) = (&screen.moves, result.score) else { return Ok(document) };
    let Some(stake) = result.stake else {
        let throws: Vec<Throw> = result.throws.iter().map(|[own, other]| Throw { own: *own, other: *other }).collect();
        document.series = Some(SeriesPart { score, throws: NamedMoves::of_throws(moves, &throws) });
        return Ok(document);
    };
    let Staking { players, .. } = screen.staking.as_ref().ok_or_else(|| Error::failed("a watcher has no stakes"))?;
    let journal = &players.series.account.journal;
    let entry = journal.series_in_row(stake.row)?;
    let spending = journal.spending_of(&entry.game_ref())?;
    let SeriesDocument { series, status, best_of, opponent: opponent_address, play, money } =
        SeriesDocument::of_entry(moves, &entry, journal.all_turns(&entry)?, SeriesStatus::Playing, &spending);
    document.series = Some(SeriesPart { score: play.score.unwrap_or(score), throws: play.throws.unwrap_or_default() });
    document.stake = Some(StakePart { series, status, best_of, opponent_address, money });
    Ok(document)
}
