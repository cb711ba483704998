//! A knock-out: many players on one ticket, and a series between each pair until one player is left.
//!
//! The organiser keeps a list of [`Event`]s and sends it to everyone. Each player, and anyone with the record, checks it
//! by applying the events to a [`KnockOut`]. That does no I/O.

mod bracket;
pub mod onlooker;

use alloy::primitives::{B256, U64, U256, keccak256};
use alloy::sol_types::SolValue;
use serde::{Deserialize, Serialize};

pub use self::bracket::{Bracket, Game};
pub use self::onlooker::Onlooker;
use super::invitation::{Identity, KnockOutTerms, Meeting, Person, Proposal};
use super::name::told_apart;
use super::series::record::SignedPlay;
use super::series::turn::Role;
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
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub person: Person,
    /// The player's share in the draw.
    pub value: B256,
}

impl Entry {
    /// The value follows from the private key and the terms, so that a player who restarts can still check their entry.
    pub fn of(player: &Identity, terms: &KnockOutTerms) -> Self {
        let value = Digest::tagged("rps entry/1", &(player.key.to_bytes(), terms.commitment).abi_encode()).hash();
        Self { person: player.person(), value }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "snake_case")]
pub enum Proof {
    Turns(SignedPlay),
    /// The contract shows how the series with this id ended.
    Chain {
        series: U64,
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
    /// The hash of the terms, the entries and the seed.
    draw: B256,
}

impl KnockOut {
    pub fn new(terms: KnockOutTerms) -> Self {
        Self { terms, entries: Vec::new(), bracket: None, events: Vec::new(), draw: B256::ZERO }
    }

    pub fn is_full(&self) -> bool {
        self.entries.len() == usize::from(self.terms.players)
    }

    pub fn champion(&self) -> Option<usize> {
        self.bracket.as_ref()?.champion()
    }

    /// The two players of a game that can be played now.
    pub fn due(&self, game: usize) -> Option<[usize; 2]> {
        self.bracket.as_ref()?.games().get(game)?.due()
    }

    /// What the game's turns are signed for. They are valid in no other game, and under no other draw.
    pub fn meeting(&self, game: usize, players: [usize; 2]) -> Meeting {
        let players = players.map(|player| self.entries[player].person.clone());
        Meeting { players, values: [self.draw, U256::from(game).into()] }
    }

    pub fn proof_of(&self, game: usize) -> Option<&Proof> {
        self.events.iter().find_map(|event| match event {
            Event::Decided { game: decided, proof, .. } if *decided == game => Some(proof),
            _ => None,
        })
    }

    pub fn proofs(&self) -> impl Iterator<Item = &Proof> {
        self.events.iter().filter_map(|event| match event {
            Event::Decided { proof, .. } => Some(proof),
            _ => None,
        })
    }

    /// An error says which rule the event breaks, and changes nothing.
    pub fn apply(&mut self, event: Event) -> Result<(), &'static str> {
        match &event {
            Event::Entered(_) if self.bracket.is_some() || self.is_full() => return Err("a player entered too late"),
            Event::Entered(entry) => self.entries.push(entry.clone()),
            Event::Drawn { seed } => self.make_draw(*seed)?,
            Event::Decided { game, winner, proof } => self.decide(*game, *winner, proof)?,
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

    fn decide(&mut self, game: usize, winner: usize, proof: &Proof) -> Result<(), &'static str> {
        let players = self.due(game).filter(|players| players.contains(&winner));
        let players = players.ok_or("a result is for a game that was not due, or for someone who was not in it")?;
        let role = if players[0] == winner { Role::Host } else { Role::Guest };
        match (proof, &*self.terms.series) {
            (Proof::Turns(signed), Proposal::Series(terms)) => {
                let mut onlooker = Onlooker::new(terms, &self.meeting(game, players));
                onlooker.catch_up(&signed.turns)?;
                if let Some(signature) = signed.concession {
                    onlooker.concede(role.other(), signature);
                }
                if onlooker.winner() != Some(role) {
                    return Err("a result is not the one that its players signed");
                }
            }
            (Proof::Chain { .. }, Proposal::Stake(_)) if self.proofs().any(|earlier| earlier == proof) => {
                return Err("one series is given as the proof of two results");
            }
            (Proof::Chain { .. }, Proposal::Stake(_)) | (Proof::Walkover, _) => {}
            _ => return Err("a result has the wrong kind of proof"),
        }
        if let Some(bracket) = &mut self.bracket {
            bracket.decide(game, winner);
        }
        Ok(())
    }

    /// A different name for each player. `name_of` gives what a person is called otherwise.
    pub fn names(&self, name_of: impl Fn(&Person) -> String) -> Vec<String> {
        told_apart(self.entries.iter().map(|entry| name_of(&entry.person)))
    }
}
