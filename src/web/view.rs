//! All that the page draws, as data. `page/src/view.ts` has the same types, and the script has the words.
//!
//! In every pair the player's own comes first, except in a bracket.

use std::collections::VecDeque;

use serde::Serialize;
use serde_json::{Value, json};

use super::ending::Stopped;
use crate::rules::cards::game::{CardGame, End, beats};
use crate::rules::cards::record::Attack;
use crate::rules::invitation::Proposal;
use crate::rules::invitation::cards::CardEvent;
use crate::rules::invitation::record::InvitationRecord;
use crate::rules::invitation::series::Series;
use crate::rules::knock_out::Bracket;
use crate::rules::moves::{Moves, Verdict};
use crate::rules::name::told_apart;
use crate::rules::series::turn::Role;
use crate::rules::sitting::{Event, GameResult, Outcome, Question, SignedGame, Sitting};

/// A run of attacks that needs no choice comes all at once, so the player is shown several.
const ATTACKS_SHOWN: usize = 6;
/// With more moves than this, a button has no room for all that its move beats.
const MOST_MOVES_EXPLAINED: usize = 7;

/// What the events have told, and the machine does not keep.
#[derive(Default)]
pub struct Observer {
    host: Option<String>,
    terms: Option<Proposal>,
    moves: Option<Moves>,
    is_connected: bool,
    question: Option<Question>,
    question_number: u32,
    /// The newest first, each with whether it felled a wall.
    attacks: VecDeque<(Attack, bool)>,
    record: Option<InvitationRecord>,
    knock_out: KnockOut,
}

#[derive(Default, Serialize)]
struct KnockOut {
    /// In the order of arrival, and from the draw on by the players' numbers.
    names: Vec<String>,
    own: Option<usize>,
    is_refused_a_seat: bool,
    is_overruled: bool,
    #[serde(skip)]
    bracket: Option<Bracket>,
}

impl Observer {
    pub fn of(machine: &Sitting) -> Self {
        let mut observer = Self::default();
        // Two friends' last game can be shown even if the host never answers. A knock-out needs its organiser.
        if let Some(terms) = machine.terms().filter(|terms| !matches!(terms, Proposal::KnockOut(_))) {
            observer.note(Event::Proposed(terms.clone()));
            observer.record = machine.record();
        }
        observer
    }

    pub fn question_numbered(&self, number: u32) -> Option<Question> {
        self.question.filter(|_| number == self.question_number)
    }

    pub fn note(&mut self, event: Event) {
        let knock_out = &mut self.knock_out;
        match event {
            Event::Asked(question) => {
                self.question = question;
                self.question_number += 1;
            }
            Event::Met(host) => {
                self.host = told_apart([host.name.to_string()]).pop();
                self.is_connected = true;
                knock_out.names.retain(|_| knock_out.bracket.is_some());
            }
            Event::ConnectionBroke => self.is_connected = false,
            Event::ConnectionMended => self.is_connected = true,
            Event::Proposed(terms) => {
                if let Proposal::Series(series) = terms.of_each_game() {
                    self.moves = series.check().ok();
                }
                self.terms = Some(terms);
            }
            Event::Cards(CardEvent::Dealt, _) => self.attacks.clear(),
            Event::Cards(CardEvent::Attacked { attack, before }, after) => {
                let defender = 1 - attack.player;
                self.attacks.truncate(ATTACKS_SHOWN - 1);
                self.attacks.push_front((attack, after.sides[defender].penalties > before.sides[defender].penalties));
            }
            // A knock-out's record has the player's own series in it.
            Event::Record(record)
                if knock_out.bracket.is_none() || matches!(*record, InvitationRecord::KnockOut(_)) =>
            {
                self.record = Some(*record);
            }
            Event::Lobby(seats) => {
                knock_out.names = told_apart(seats.iter().map(|(_, person)| person.name.to_string()))
            }
            Event::Seated { has_seat } => knock_out.is_refused_a_seat = !has_seat,
            Event::Placed(own) => knock_out.own = Some(own),
            Event::Drawn { people, bracket } => {
                knock_out.names = told_apart(people.iter().map(|person| person.name.to_string()));
                knock_out.bracket = Some(bracket);
            }
            Event::Bracket { bracket, .. } => knock_out.bracket = Some(bracket),
            Event::Overruled => knock_out.is_overruled = true,
            _ => {}
        }
    }

    /// There is no machine if the sitting could not begin.
    pub fn draw(&self, machine: Option<&Sitting>, stopped: Option<Stopped>) -> String {
        let results = machine.map(Sitting::results).unwrap_or_default();
        let finished = || results.iter().filter(|result| result.outcome != Outcome::Unfinished);
        let times = |outcome| finished().filter(|result| result.outcome == outcome).count();
        let is_knock_out = matches!(self.terms, Some(Proposal::KnockOut(_)));
        let is_between_games = machine.and_then(Sitting::latest_game).is_some_and(|(begun, _)| begun.is_over);
        let record = self.record.as_ref().filter(|_| stopped.is_some() || is_between_games && !is_knock_out);
        json!({
            "host": self.host,
            "terms": self.terms,
            "moves": self.moves.as_ref().map(moves_of).unwrap_or_default(),
            "is_connected": self.is_connected,
            "question": self.question.filter(|_| stopped.is_none()).map(|_| self.question_number),
            "game": machine.and_then(|machine| self.game(machine)),
            "last_result": finished().next_back().map(|result| self.result(result)),
            "games_won": [times(Outcome::Win), times(Outcome::Lose)],
            "knock_out": is_knock_out.then_some(&self.knock_out),
            "bracket": self.knock_out.bracket.as_ref().map(|bracket| bracket_of(bracket, self.knock_out.own)),
            "record": record.map(InvitationRecord::to_text),
            "stopped": stopped,
        })
        .to_string()
    }

    fn game(&self, machine: &Sitting) -> Option<Value> {
        let (begun, signed) = machine.latest_game()?;
        let play = match signed {
            SignedGame::Series(series) => self.series(series)?,
            SignedGame::Cards(cards) => {
                self.cards(&cards.table.game?, begun.role.own_first([0, 1]), cards.table.steps.len())
            }
        };
        let [_, opponent] = begun.role.own_first(begun.meeting.players.each_ref());
        Some(json!({
            "opponent": self.opponent_in(begun.number, opponent.name.as_str()),
            "is_over": begun.is_over,
            "play": play,
        }))
    }

    /// A bracket tells players of one name apart.
    fn opponent_in(&self, game: usize, claimed: &str) -> Option<String> {
        let KnockOut { names, own, bracket, .. } = &self.knock_out;
        let players = bracket.as_ref().and_then(|bracket| bracket.games().get(game)).map(|game| game.players);
        let opponent = players.into_iter().flatten().flatten().find(|player| own.is_some_and(|own| own != *player));
        opponent.and_then(|player| names.get(player).cloned()).or_else(|| told_apart([claimed.to_owned()]).pop())
    }

    fn throw(&self, [own, other]: [u8; 2]) -> Option<Value> {
        let outcome = match self.moves.as_ref()?.verdict(own.into(), other.into()) {
            Verdict::Win => Outcome::Win,
            Verdict::Lose => Outcome::Lose,
            Verdict::Draw => Outcome::Draw,
        };
        Some(json!({"moves": [own, other], "outcome": outcome}))
    }

    fn series(&self, series: &Series) -> Option<Value> {
        let throws = series.throws_after(0).map(|throw| self.throw([throw.own, throw.other]));
        let hosts_turns = series.seen.turns().iter().filter(|turn| Role::signer_of(turn.number) == Role::Host);
        Some(json!({
            "kind": "series",
            "score": series.score(),
            "throws": throws.collect::<Option<Vec<_>>>()?,
            "commitments": hosts_turns.map(|turn| turn.commitment).collect::<Vec<_>>(),
            "opponent_has_chosen": series.opponent_has_chosen(),
        }))
    }

    fn cards(&self, game: &CardGame, seats: [usize; 2], steps: usize) -> Value {
        let side = |seat: usize| {
            let side = &game.sides[seat];
            json!({"wall": side.defence, "queue": side.queue_len(), "penalties": side.penalties})
        };
        let attack = |(attack, fells_wall): &(Attack, bool)| {
            let Attack { player, card, target, outcome, .. } = attack;
            json!({"is_own": *player == seats[0], "card": card, "target": target, "outcome": outcome, "fells_wall": fells_wall})
        };
        json!({
            "kind": "cards",
            "sides": seats.map(side),
            "is_attacking": game.attacker == seats[0],
            "hand": game.hand,
            "captures": game.targets().map(|target| target.is_some_and(|target| beats(game.hand, target))),
            "attacks": self.attacks.iter().map(attack).collect::<Vec<_>>(),
            "steps": steps,
            "end": game.end.map(|end| match end {
                End::Penalties(_) => "penalties",
                End::Exhaustion(_) => "exhaustion",
                End::Idle => "idle",
                End::Deadlock => "deadlock",
            }),
        })
    }

    fn result(&self, result: &GameResult) -> Value {
        json!({
            "opponent": self.opponent_in(result.game, result.opponent.name.as_str()),
            "outcome": result.outcome,
            "how": result.how,
            "score": result.score,
            "last_throw": result.throws.last().and_then(|throw| self.throw(*throw)),
        })
    }
}

fn moves_of(moves: &Moves) -> Vec<Value> {
    let listed = if moves.count() <= MOST_MOVES_EXPLAINED { moves.count() } else { 0 };
    let beaten_by = |own| (0..listed).filter(move |other| moves.verdict(own, *other) == Verdict::Win);
    moves
        .names()
        .enumerate()
        .map(|(own, name)| json!({"name": name, "beats": Vec::from_iter(beaten_by(own))}))
        .collect()
}

fn bracket_of(bracket: &Bracket, own: Option<usize>) -> Value {
    let game = |game: &crate::rules::knock_out::Game| {
        json!({
            "players": game.players,
            "winner": game.winner,
            "score": game.score,
            "is_over": game.is_over,
            "is_bye": game.is_bye(),
            "is_walkover": game.is_walkover,
        })
    };
    let rounds: Vec<Vec<Value>> = bracket.rounds().into_iter().map(|round| round.iter().map(game).collect()).collect();
    json!({
        "rounds": rounds,
        "is_over": bracket.is_over(),
        "champion": bracket.champion(),
        "is_out": own.is_some_and(|own| bracket.is_out(own)),
    })
}
