//! The sentences of a sitting that need nothing but their data.

use alloy::primitives::I256;
use console::style;

use crate::Error;
use crate::cli::report::series_results::how_in_words;
use crate::rules::amount::signed_ether;
use crate::rules::invitation::Foul;
use crate::rules::invitation::message::Excuse;
use crate::rules::machine::Hangup;
use crate::rules::sitting::{GameResult, Outcome, Stop, WonBy};
use crate::rules::text::count;

/// `other` is whoever is at the far end.
pub fn explain(stop: &Stop, other: &str) -> Error {
    Error::failed(match stop {
        Stop::Done => "the games are over".into(),
        Stop::Left => "you left".into(),
        Stop::Hangup(Hangup::Left) | Stop::Excused(Excuse::Quit) => format!("{other} has left"),
        Stop::Hangup(Hangup::Malformed) => format!("{other} sent something that is not a valid message"),
        Stop::Hangup(Hangup::Replaced) => "you have joined again from another window".into(),
        Stop::Excused(Excuse::Declined) => format!("{other} has left, after saying no to a question"),
        Stop::Excused(Excuse::Mistake) => format!("{other} has left, because of a mistake in their command"),
        Stop::Excused(Excuse::NoChain) => format!("{other} has left, because they cannot reach the chain"),
        Stop::Excused(Excuse::Other) => format!("{other} has left, because their rps cannot play on these terms"),
        Stop::Lost => format!("the connection to {other} did not come back, so they have probably left"),
        Stop::Silent => format!("{other} is connected, but has not sent a message that needs no choice"),
        Stop::Foul(Foul(what)) => format!("{other} {what}"),
        Stop::UnsavedStep => "this game has steps that are not saved here, so rps signs nothing more in it".into(),
        Stop::Unplayed => "the series was not played".into(),
        Stop::Undone => "a reorg has undone the stakes, so yours is yours again".into(),
        Stop::TooManyMisses => "too many stakes have got no game, and each has cost gas".into(),
        Stop::Failed(error) => return error.clone(),
    })
}

/// Like `You beat Ben, 3-1.` The winner's score comes first.
pub fn verdict(result: &GameResult, opponent: &str) -> String {
    let how = |score: Option<[u8; 2]>, loser: &str| match (result.how, score) {
        (WonBy::LostState, _) => format!("since {loser} came back without the saved game"),
        (how, score) => how_in_words(how, score.unwrap_or_default()),
    };
    let net = result.stake.map_or(I256::ZERO, |stake| stake.net);
    let verdict = match result.outcome {
        Outcome::Win => style(format!("You beat {opponent}, {}.", how(result.score, "they"))).green(),
        Outcome::Lose => {
            style(format!("{opponent} beat you, {}.", how(result.score.map(|[own, other]| [other, own]), "you"))).red()
        }
        _ if net.is_positive() => style(format!("{opponent} made no move in time, so you get their bond.")),
        _ if net.is_negative() => style("You made no move in time, which cost you the bond.".into()),
        _ => style(format!("{opponent}'s stake did not come, and the stake is back.")),
    };
    verdict.for_stderr().bold().to_string()
}

/// `Games won: Ann 2, Ben 1.` `None` before the first game.
pub fn running_score(results: &[GameResult], [own, opponent]: &[String; 2]) -> Option<String> {
    results.first()?;
    let times = |outcome| results.iter().filter(|result| result.outcome == outcome).count() as u64;
    let mut text = format!("Games won: {own} {}, {opponent} {}", times(Outcome::Win), times(Outcome::Lose));
    for (outcome, noun) in [(Outcome::Draw, "draw"), (Outcome::Unfinished, "unfinished game")] {
        if times(outcome) > 0 {
            text += &format!("; {}", count(times(outcome), noun));
        }
    }
    if let Some(net) = results.iter().filter_map(|result| Some(result.stake?.net)).reduce(I256::saturating_add) {
        text += &format!(". Your winnings: {}", signed_ether(net));
    }
    Some(text + ".")
}
