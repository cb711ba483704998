//! What the record of a game with no chain proves, as JSON and in words.

use serde::Serialize;

use super::results::NamedMoves;
use super::scoreboard::Scoreboard;
use crate::Result;
use crate::invite::record::{CardRecord, Record, SeriesRecord};
use crate::invite::{Meeting, Name};
use crate::series::record::Replay;
use crate::series::state::best_of;
use crate::series::turn::{Role, score_after};

/// Pairs have the host first, and `result` is the host's.
#[derive(Serialize)]
pub struct VerifiedGame {
    valid: bool,
    players: Vec<Name>,
    result: &'static str,
    winner: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<[u8; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    throws: Option<Vec<NamedMoves>>,
}

enum Ending {
    Won(Role),
    Drawn,
    Unfinished,
}

pub fn replay(record: &Record) -> Result<(VerifiedGame, String)> {
    match record {
        Record::Series(record) => replay_series(record),
        Record::Cards(record) => replay_cards(record),
    }
}

fn replay_series(record: &SeriesRecord) -> Result<(VerifiedGame, String)> {
    let Replay { moves, throws, score, winner, conceder, .. } = record.replay()?;
    let ending = winner.or(conceder.map(Role::other)).map_or(Ending::Unfinished, Ending::Won);
    let game = format!("the best of {}", best_of(record.terms.wins));
    // The guest's first turn is the second in the record.
    let is_signed_by_both = record.signed.turns.len() >= 2;
    let (document, mut lines) = summary(&record.meeting, &game, &ending, is_signed_by_both);

    let board =
        Scoreboard { names: record.meeting.players.each_ref().map(|player| player.name.as_str()), moves: &moves };
    let mut running = [0, 0];
    lines.push(board.heading());
    for (throw, number) in throws.iter().zip(1..) {
        running = score_after(running, [throw.own, throw.other], moves.count());
        lines.push(console::strip_ansi_codes(&board.throw(number, *throw, running)).into_owned());
    }
    let throws = Some(NamedMoves::of_throws(&moves, &throws));
    Ok((VerifiedGame { score: Some(score), throws, ..document }, with_keys(lines, &record.meeting)))
}

fn replay_cards(record: &CardRecord) -> Result<(VerifiedGame, String)> {
    let ending = match record.replay()?.and_then(|game| game.end).map(|end| end.winner()) {
        None => Ending::Unfinished,
        Some(None) => Ending::Drawn,
        Some(Some(seat)) => Ending::Won([Role::Host, Role::Guest][seat]),
    };
    let (document, lines) = summary(&record.meeting, "Wall to wall", &ending, record.steps.len() >= 2);
    Ok((document, with_keys(lines, &record.meeting)))
}

fn summary(meeting: &Meeting, game: &str, ending: &Ending, is_signed_by_both: bool) -> (VerifiedGame, Vec<String>) {
    let names = meeting.players.clone().map(|player| player.name);
    let [host, guest] = &names;
    let (result, winner, words) = match ending {
        Ending::Won(role) => {
            let [winner, loser] = role.own_first(names.clone());
            let words = format!("{winner} beat {loser} at {game}");
            (role.own_first(["win", "lose"])[0], Some(winner), words)
        }
        Ending::Drawn => ("draw", None, format!("{host} and {guest} drew at {game}")),
        Ending::Unfinished => ("unfinished", None, format!("{game} between {host} and {guest} is unfinished")),
    };
    let mut lines = vec![format!("The record holds: {words}.")];
    if !is_signed_by_both {
        lines.push("It stops before both players had signed its terms.".into());
    }
    (VerifiedGame { valid: true, players: names.into(), result, winner, score: None, throws: None }, lines)
}

/// Anyone can make up a game between two names. The keys tell whether these are the people whom the reader knows.
fn with_keys(mut lines: Vec<String>, meeting: &Meeting) -> String {
    lines.push("A name is what a player calls themselves. These are the keys that signed:".into());
    lines.extend(meeting.players.iter().map(|player| format!("  {}  {}", player.key, player.name)));
    lines.join("\n")
}
