//! A game with no chain as a file, and replaying one.

use serde::{Deserialize, Serialize};

use super::cards::{CardStep, SignedCardGame};
use super::{CardTerms, KnockOutTerms, Meeting, Person, SeriesTerms};
use crate::Result;
use crate::rules::cards::game::CardGame;
use crate::rules::knock_out::{Event, KnockOut};
use crate::rules::series::record::{Replay, SignedPlay, broken};
use crate::rules::text::json_file;

const VERSION: u64 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "game", rename_all = "snake_case")]
pub enum InvitationRecord {
    Series(SeriesRecord),
    Cards(CardRecord),
    KnockOut(KnockOutRecord),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SeriesRecord {
    #[serde(flatten)]
    pub terms: SeriesTerms,
    #[serde(flatten)]
    pub meeting: Meeting,
    #[serde(flatten)]
    pub signed: SignedPlay,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CardRecord {
    #[serde(flatten)]
    pub terms: CardTerms,
    #[serde(flatten)]
    pub meeting: Meeting,
    pub steps: Vec<CardStep>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct KnockOutRecord {
    #[serde(flatten)]
    pub terms: KnockOutTerms,
    pub events: Vec<Event>,
}

impl InvitationRecord {
    /// Everyone who signed, the host first.
    pub fn people(&self) -> Vec<&Person> {
        match self {
            Self::Series(SeriesRecord { meeting, .. }) | Self::Cards(CardRecord { meeting, .. }) => {
                meeting.players.iter().collect()
            }
            Self::KnockOut(record) => (record.events.iter())
                .filter_map(|event| if let Event::Entered(entry) = event { Some(&entry.person) } else { None })
                .collect(),
        }
    }

    /// Whether the record holds, and shows its game's end.
    pub fn is_finished(&self) -> bool {
        match self {
            Self::Series(record) => record.replay().is_ok_and(|replay| replay.is_finished()),
            Self::Cards(record) => record.replay().is_ok_and(|game| game.is_some_and(|game| game.end.is_some())),
            Self::KnockOut(record) => record.replay().is_ok_and(|knock_out| knock_out.is_over()),
        }
    }

    pub fn to_text(&self) -> String {
        json_file(self, VERSION)
    }
}

impl SeriesRecord {
    pub fn replay(&self) -> Result<Replay> {
        let moves = self.terms.check().map_err(|error| broken(&error.to_string()))?;
        self.signed.replay(self.terms.parties(&self.meeting), self.terms.wins, moves)
    }
}

impl CardRecord {
    /// Gives the game after the last step, or `None` if the record stops before the deal.
    pub fn replay(&self) -> Result<Option<CardGame>> {
        self.terms.check().map_err(|error| broken(&error.to_string()))?;
        let mut table = SignedCardGame::new(self.terms, &self.meeting);
        for (step, number) in self.steps.iter().zip(1..) {
            table.apply(*step).map_err(|why| broken(&format!("step {number}: {why}")))?;
        }
        Ok(table.game)
    }
}

impl KnockOutRecord {
    pub fn replay(&self) -> Result<KnockOut> {
        self.terms.check().map_err(|error| broken(&error.to_string()))?;
        let mut knock_out = KnockOut::new(self.terms.clone());
        for (event, number) in self.events.iter().zip(1..) {
            knock_out.apply(event.clone()).map_err(|why| broken(&format!("event {number}: {why}")))?;
        }
        Ok(knock_out)
    }
}
