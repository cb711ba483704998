//! What the record of a game with no chain proves, as JSON and in words.

use alloy::primitives::Address;
use serde::Serialize;

use super::bracket::{BracketDocument, NamedBracket};
use super::results::NamedMoves;
use super::scoreboard::Scoreboard;
use crate::Result;
use crate::cli::ui::json::AsString;
use crate::cli::ui::layout;
use crate::rules::invitation::record::{CardRecord, InvitationRecord, KnockOutRecord, SeriesRecord};
use crate::rules::invitation::{Meeting, Name, Person, Proposal};
use crate::rules::knock_out::Proof;
use crate::rules::name::{in_line, told_apart};
use crate::rules::networks::chain_name;
use crate::rules::series::record::Replay;
use crate::rules::series::state::best_of;
use crate::rules::series::turn::{Role, score_after};
use crate::rules::text::count;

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

enum ProvedEnding {
    Won(Role),
    Drawn,
    Unfinished,
}

#[derive(Serialize)]
pub struct Verified {
    #[serde(flatten)]
    findings: Findings,
    /// The key of each of the `players`. Anyone can make up a game between two names, but not between two keys.
    keys: Vec<AsString<Address>>,
    /// The players whose names this home knows with other keys.
    unexpected_keys: Vec<Name>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Findings {
    Game(VerifiedGame),
    KnockOut {
        valid: bool,
        players: Vec<String>,
        /// `null` with no stake. With one, only the chain proves the results.
        checked_on_chain: Option<bool>,
        #[serde(flatten)]
        bracket: BracketDocument,
    },
}

/// `is_checked_on_chain` says whether a knock-out's staked results have been compared with the chain.
pub fn replay(
    record: &InvitationRecord,
    is_checked_on_chain: bool,
    has_unexpected_key: impl Fn(&Person) -> bool,
) -> Result<(Verified, String)> {
    let as_game = |(game, lines)| (Findings::Game(game), lines);
    let (findings, mut lines) = match record {
        InvitationRecord::Series(record) => as_game(replay_series(record)?),
        InvitationRecord::Cards(record) => as_game(replay_cards(record)?),
        InvitationRecord::KnockOut(record) => replay_knock_out(record, is_checked_on_chain)?,
    };
    let people = record.people();
    lines.push("A name is what a player calls themselves. These are the players' keys:".into());
    let names = told_apart(people.iter().map(|person| person.name.to_string()));
    lines.extend(people.iter().zip(names).map(|(player, name)| format!("  {}  {}", player.key, in_line(&name))));
    let unexpected = people.iter().filter(|person| has_unexpected_key(person));
    let unexpected_keys: Vec<Name> = unexpected.map(|person| person.name.clone()).collect();
    lines.extend(
        unexpected_keys.iter().map(|name| format!("This is not the {name} whom you know: the key is another.")),
    );
    let keys = people.iter().map(|person| AsString(person.key)).collect();
    Ok((Verified { findings, keys, unexpected_keys }, lines.join("\n")))
}

fn replay_knock_out(record: &KnockOutRecord, is_checked_on_chain: bool) -> Result<(Findings, Vec<String>)> {
    let knock_out = record.replay()?;
    let names = told_apart(knock_out.entries.iter().map(|entry| entry.person.name.to_string()));
    let named = NamedBracket { bracket: knock_out.bracket.as_ref(), names: &names };
    let state = if knock_out.is_over() { "" } else { ", which is unfinished" };
    let mut lines = vec![format!("The record holds: a knock-out of {}{state}.", count(names.len() as u64, "player"))];
    lines.push(named.in_words(layout::width()));
    if knock_out.bracket.iter().flat_map(|bracket| bracket.games()).any(|game| game.is_walkover) {
        lines.push("Nothing proves a walkover: it is only the word of whoever gave you this record.".into());
    }
    if knock_out.proofs().any(|proof| matches!(proof, Proof::Chain { signatures: None, .. })) {
        lines.push(
            "Not every pair has signed for its series, so the record does not show that they staked in it.".into(),
        );
    }
    if is_checked_on_chain {
        lines.push("The chain shows the same result for each series.".into());
    } else if let Proposal::Stake(terms) = &*record.terms.series {
        let chain = chain_name(terms.chain_id);
        lines.push(format!(
            "The results are on {chain}, and were not checked here. To check them, add --network or --rpc-url."
        ));
    }
    let checked_on_chain = matches!(*record.terms.series, Proposal::Stake(_)).then_some(is_checked_on_chain);
    let bracket = named.document();
    Ok((Findings::KnockOut { valid: true, players: names, checked_on_chain, bracket }, lines))
}

fn replay_series(record: &SeriesRecord) -> Result<(VerifiedGame, Vec<String>)> {
    let Replay { moves, throws, score, winner, conceder, .. } = record.replay()?;
    let ending = winner.or(conceder.map(Role::other)).map_or(ProvedEnding::Unfinished, ProvedEnding::Won);
    let game = format!("the best of {}", best_of(record.terms.wins));
    // The guest's first turn is the second in the record.
    let is_signed_by_both = record.signed.turns.len() >= 2;
    let (document, mut lines) = summary(&record.meeting, &game, &ending, is_signed_by_both);

    if let Some(role) = conceder.filter(|_| winner.is_none()) {
        lines.push(format!("{} resigned.", role.own_first(shown_names(&record.meeting))[0]));
    }

    let [host, guest] = shown_names(&record.meeting);
    let board = Scoreboard { names: [&host, &guest], moves: &moves };
    let mut running = [0, 0];
    lines.push(board.heading());
    for (throw, number) in throws.iter().zip(1..) {
        running = score_after(running, [throw.own, throw.other], moves.count());
        lines.push(console::strip_ansi_codes(&board.throw(number, *throw, running)).into_owned());
    }
    let throws = Some(NamedMoves::of_throws(&moves, &throws));
    Ok((VerifiedGame { score: Some(score), throws, ..document }, lines))
}

fn replay_cards(record: &CardRecord) -> Result<(VerifiedGame, Vec<String>)> {
    let ending = match record.replay()?.and_then(|game| game.end).map(|end| end.winner()) {
        None => ProvedEnding::Unfinished,
        Some(None) => ProvedEnding::Drawn,
        Some(Some(seat)) => ProvedEnding::Won([Role::Host, Role::Guest][seat]),
    };
    let (document, lines) = summary(&record.meeting, "Wall to wall", &ending, record.steps.len() >= 2);
    Ok((document, lines))
}

/// The host's first.
fn shown_names(meeting: &Meeting) -> [String; 2] {
    let names = told_apart(meeting.players.iter().map(|player| player.name.to_string()));
    [0, 1].map(|place| in_line(&names[place]))
}

fn summary(
    meeting: &Meeting,
    game: &str,
    ending: &ProvedEnding,
    is_signed_by_both: bool,
) -> (VerifiedGame, Vec<String>) {
    let names = meeting.players.clone().map(|player| player.name);
    let [host, guest] = shown_names(meeting);
    let (result, winner, words) = match ending {
        ProvedEnding::Won(role) => {
            let [winner, loser] = role.own_first([host, guest]);
            let words = format!("{winner} beat {loser} at {game}");
            (role.own_first(["win", "lose"])[0], Some(role.own_first(names.clone())[0].clone()), words)
        }
        ProvedEnding::Drawn => ("draw", None, format!("{host} and {guest} drew at {game}")),
        ProvedEnding::Unfinished => ("unfinished", None, format!("{game} between {host} and {guest} is unfinished")),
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
