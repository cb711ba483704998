//! A knock-out: many players on one ticket, and a series between each pair until one player is left.
//!
//! The `organiser` keeps a list of [`Event`]s and sends it to everyone. Each player, each watcher, and anyone with the
//! record checks it by applying the events to a [`KnockOut`]. The organiser's `lobby` has the seats until the draw, and a
//! `referee` follows each series.

mod bracket;
mod lobby;
pub mod organiser;
pub mod referee;

use alloy::primitives::{B256, U64, U256, keccak256};
use alloy::sol_types::SolValue;
use serde::{Deserialize, Serialize};

pub use self::bracket::{Bracket, Game};
use super::invitation::{KnockOutTerms, Meeting, Person, Proposal};
use super::series::record::SignedPlay;
use super::series::turn::{Role, Signature};
use super::signing::Digest;

/// An organiser can start early with this many.
pub const FEWEST_TO_START: usize = 2;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Entered(Entry),
    /// No more players can enter. The seed opens the commitment in the terms.
    Drawn {
        seed: B256,
    },
    Decided {
        game: usize,
        winner: usize,
        proof: Proof,
        /// The host's wins first, where the proof does not show them. This is the organiser's word.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        score: Option<[u8; 2]>,
    },
    /// Nobody was there to win the game, so the bracket goes on without its players.
    Abandoned {
        game: usize,
    },
}

impl Event {
    /// One result may come with more of its turns, or fewer.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Decided { game, winner, .. }, Self::Decided { game: same_game, winner: same_winner, .. }) => {
                (game, winner) == (same_game, same_winner)
            }
            _ => self == other,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub person: Person,
    /// The player's share in the draw. It is fresh, so that nothing from another knock-out holds in this one.
    pub value: B256,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "snake_case")]
pub enum Proof {
    Turns(SignedPlay),
    /// The contract shows how the series with this id ended.
    Chain {
        series: U64,
        /// The host's and the guest's word that the series is theirs. A record of 0.3.0 lacks them.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        signatures: Option<[Signature; 2]>,
    },
    /// The loser did not move or stake in time. This alone is the organiser's word.
    Walkover,
}

pub struct KnockOut {
    pub terms: KnockOutTerms,
    pub entries: Vec<Entry>,
    /// `None` until the draw.
    pub bracket: Option<Bracket>,
    pub events: Vec<Event>,
    /// The hash of the entries and the seed.
    pub draw: B256,
}

impl KnockOut {
    pub fn new(terms: KnockOutTerms) -> Self {
        Self { terms, entries: Vec::new(), bracket: None, events: Vec::new(), draw: B256::ZERO }
    }

    pub fn is_over(&self) -> bool {
        self.bracket.as_ref().is_some_and(Bracket::is_over)
    }

    /// The two players of a game that can be played now.
    pub fn due(&self, game: usize) -> Option<[usize; 2]> {
        let [host, guest] = self.bracket.as_ref()?.open(game)?;
        Some([host?, guest?])
    }

    pub fn people(&self) -> Vec<Person> {
        self.entries.iter().map(|entry| entry.person.clone()).collect()
    }

    /// What the game's turns are signed for. They are valid in no other game, and under no other draw.
    pub fn meeting(&self, game: usize, players: [usize; 2]) -> Meeting {
        let players = players.map(|player| self.entries[player].person.clone());
        Meeting { players, values: [self.draw, U256::from(game).into()] }
    }

    /// What each player of a staked game signs, once the chain shows both their stakes in this series.
    pub fn ownership(&self, game: usize, series: U64, signer: Role) -> Digest {
        let fields = (self.draw, game as u32, series.to::<u64>(), signer == Role::Host);
        Digest::tagged("rps staked game/1", &fields.abi_encode())
    }

    pub fn proofs(&self) -> impl Iterator<Item = &Proof> {
        self.events.iter().filter_map(|event| match event {
            Event::Decided { proof, .. } => Some(proof),
            _ => None,
        })
    }

    /// What only the chain can confirm of an event: a series, and who advanced from it.
    pub fn claim_on_chain(&self, event: &Event) -> Option<(U64, Role)> {
        let Event::Decided { game, winner, proof: Proof::Chain { series, .. }, .. } = event else { return None };
        Some((*series, self.bracket.as_ref()?.games().get(*game)?.role_of(*winner)?))
    }

    /// An error says which rule the event breaks, and changes nothing.
    pub fn apply(&mut self, event: Event) -> Result<(), &'static str> {
        let is_full = self.entries.len() == usize::from(self.terms.players);
        match &event {
            Event::Entered(_) if self.bracket.is_some() || is_full => return Err("a player entered too late"),
            Event::Entered(entry) => self.entries.push(entry.clone()),
            Event::Drawn { seed } => self.make_draw(*seed)?,
            Event::Decided { game, winner, proof, score } => {
                let score = self.check_result(*game, *winner, proof)?.or(*score);
                self.end(*game, Some(*winner), *proof == Proof::Walkover, score)?;
            }
            Event::Abandoned { game } => self.end(*game, None, true, None)?,
        }
        self.events.push(event);
        Ok(())
    }

    fn make_draw(&mut self, seed: B256) -> Result<(), &'static str> {
        if self.bracket.is_some() || self.entries.len() < FEWEST_TO_START {
            return Err("the draw came at the wrong time");
        }
        if keccak256(seed) != self.terms.commitment {
            return Err("the draw is not the one that was committed to");
        }
        let fields = |Entry { person, value }: &Entry| (person.name.to_string(), person.key, *value);
        let entries: Vec<_> = self.entries.iter().map(fields).collect();
        self.draw = Digest::tagged("rps draw/1", &(seed, entries).abi_encode_params()).hash();
        self.bracket = Some(Bracket::drawn(self.entries.len(), self.draw));
        Ok(())
    }

    /// Gives the score, if the proof shows it.
    fn check_result(&self, game: usize, winner: usize, proof: &Proof) -> Result<Option<[u8; 2]>, &'static str> {
        if *proof == Proof::Walkover {
            return Ok(None);
        }
        let players = self.due(game).filter(|players| players.contains(&winner)).ok_or(NOT_DUE)?;
        let role = if players[0] == winner { Role::Host } else { Role::Guest };
        let meeting = self.meeting(game, players);
        match (proof, &*self.terms.series) {
            (Proof::Turns(signed), Proposal::Series(terms)) => {
                let mut onlooker = terms.onlooker(&meeting);
                onlooker.catch_up(&signed.turns)?;
                if let Some(signature) = signed.concession {
                    onlooker.concede(role.other(), signature);
                }
                if onlooker.winner() != Some(role) {
                    return Err("a result is not the one that its players signed");
                }
                Ok(Some(onlooker.transcript().score()))
            }
            (Proof::Chain { series, signatures }, Proposal::Stake(_)) => {
                if self.proofs().any(|earlier| matches!(earlier, Proof::Chain { series: same, .. } if same == series)) {
                    return Err("one series is given as the proof of two results");
                }
                let has_signed = |signer: Role, signatures: [Signature; 2]| {
                    let key = signer.own_first(meeting.keys())[0];
                    self.ownership(game, *series, signer).is_signed_by(key, signer.own_first(signatures)[0])
                };
                if signatures.is_some_and(|both| !has_signed(Role::Host, both) || !has_signed(Role::Guest, both)) {
                    return Err("a series is not the one that its players signed for");
                }
                Ok(None)
            }
            _ => Err("a result has the wrong kind of proof"),
        }
    }

    fn end(
        &mut self,
        game: usize,
        winner: Option<usize>,
        is_walkover: bool,
        score: Option<[u8; 2]>,
    ) -> Result<(), &'static str> {
        let bracket = self.bracket.as_mut().ok_or(NOT_DUE)?;
        if bracket.end(game, winner, is_walkover, score) { Ok(()) } else { Err(NOT_DUE) }
    }
}

const NOT_DUE: &str = "a result is for a game that was not due, or for someone who was not in it";
