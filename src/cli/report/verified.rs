//! What the record of a game with no chain proves, as JSON and in words.

use serde::Serialize;

use super::bracket::{BracketDocument, NamedKnockOut};
use super::results::NamedMoves;
use super::scoreboard::Scoreboard;
use crate::Result;
use crate::cli::ui::layout;
use crate::eth::networks::chain_name;
use crate::invite::knock_out::Proof;
use crate::invite::record::{CardRecord, KnockOutRecord, Record, SeriesRecord};
use crate::invite::{Meeting, Name, Person, Terms};
use crate::series::record::Replay;
use crate::series::state::best_of;
use crate::series::turn::{Role, score_after};
use crate::util::text::count;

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

#[derive(Serialize)]
#[serde(untagged)]
pub enum Verified {
    Game(VerifiedGame),
    KnockOut {
        valid: bool,
        #[serde(flatten)]
        bracket: BracketDocument,
    },
}

/// `is_checked_on_chain` says whether a knock-out's staked results have been compared with the chain.
pub fn replay(record: &Record, is_checked_on_chain: bool) -> Result<(Verified, String)> {
    let (game, text) = match record {
        Record::Series(record) => replay_series(record)?,
        Record::Cards(record) => replay_cards(record)?,
        Record::KnockOut(record) => return replay_knock_out(record, is_checked_on_chain),
    };
    Ok((Verified::Game(game), text))
}

fn replay_knock_out(record: &KnockOutRecord, is_checked_on_chain: bool) -> Result<(Verified, String)> {
    let knock_out = record.replay()?;
    let names = knock_out.names(|person| person.name.to_string());
    let named = NamedKnockOut { knock_out: &knock_out, names: &names };
    let state = if knock_out.champion().is_some() { "" } else { ", which is unfinished" };
    let mut lines = vec![format!("The record holds: a knock-out of {}{state}.", count(names.len() as u64, "player"))];
    lines.push(named.in_words(layout::width()));
    if knock_out.proofs().any(|proof| *proof == Proof::Walkover) {
        lines.push("Nothing proves a walkover: it is only the word of whoever gave you this record.".into());
    }
    if is_checked_on_chain {
        lines.push("The chain shows the same result for each series, but not that these people staked in it.".into());
    } else if let Terms::Stake(terms) = &*record.terms.series {
        let chain = chain_name(terms.chain_id);
        lines.push(format!(
            "The results are on {chain}, and were not checked here. To check them, add --network or --rpc-url."
        ));
    }
    Ok((
        Verified::KnockOut { valid: true, bracket: named.document() },
        with_keys(lines, knock_out.entries.iter().map(|entry| &entry.person)),
    ))
}

fn replay_series(record: &SeriesRecord) -> Result<(VerifiedGame, String)> {
    let Replay { moves, throws, score, winner, conceder, .. } = record.replay()?;
    let ending = winner.or(conceder.map(Role::other)).map_or(Ending::Unfinished, Ending::Won);
    let game = format!("the best of {}", best_of(record.terms.wins));
    // The guest's first turn is the second in the record.
    let is_signed_by_both = record.signed.turns.len() >= 2;
    let (document, mut lines) = summary(&record.meeting, &game, &ending, is_signed_by_both);

    if let Some(role) = conceder.filter(|_| winner.is_none()) {
        lines.push(format!("{} resigned.", role.own_first(record.meeting.players.each_ref())[0].name));
    }

    let board =
        Scoreboard { names: record.meeting.players.each_ref().map(|player| player.name.as_str()), moves: &moves };
    let mut running = [0, 0];
    lines.push(board.heading());
    for (throw, number) in throws.iter().zip(1..) {
        running = score_after(running, [throw.own, throw.other], moves.count());
        lines.push(console::strip_ansi_codes(&board.throw(number, *throw, running)).into_owned());
    }
    let throws = Some(NamedMoves::of_throws(&moves, &throws));
    Ok((VerifiedGame { score: Some(score), throws, ..document }, with_keys(lines, &record.meeting.players)))
}

fn replay_cards(record: &CardRecord) -> Result<(VerifiedGame, String)> {
    let ending = match record.replay()?.and_then(|game| game.end).map(|end| end.winner()) {
        None => Ending::Unfinished,
        Some(None) => Ending::Drawn,
        Some(Some(seat)) => Ending::Won([Role::Host, Role::Guest][seat]),
    };
    let (document, lines) = summary(&record.meeting, "Wall to wall", &ending, record.steps.len() >= 2);
    Ok((document, with_keys(lines, &record.meeting.players)))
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
    if meeting.players[0].key == meeting.players[1].key {
        lines.push("Both players had the same key, so the record cannot show who resigned, if anyone did.".into());
    }
    if !is_signed_by_both {
        lines.push("It stops before both players had signed its terms.".into());
    }
    (VerifiedGame { valid: true, players: names.into(), result, winner, score: None, throws: None }, lines)
}

/// Anyone can make up a game between two names. The keys tell whether these are the people whom the reader knows.
fn with_keys<'a>(mut lines: Vec<String>, players: impl IntoIterator<Item = &'a Person>) -> String {
    lines.push("A name is what a player calls themselves. These are the players' keys:".into());
    lines.extend(players.into_iter().map(|player| format!("  {}  {}", player.key, player.name)));
    lines.join("\n")
}
