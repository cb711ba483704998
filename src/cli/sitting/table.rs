//! Two players who are connected, and what comes of a game between them.

use super::results::GameResult;
use crate::Error;
use crate::cli::context::Context;
use crate::net::LinkEnding;
use crate::net::admission::Peer;
use crate::rules::invitation::record::InvitationRecord;
use crate::rules::invitation::{Foul, Identity, Message, Seating};
use crate::rules::series::turn::Role;

/// Why a game, or the sitting, stopped early.
pub enum Stop {
    Link(LinkEnding),
    Foul(Foul),
    /// This player chose to leave.
    Left,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Two players who are connected.
pub struct Table<'a> {
    pub context: &'a mut Context,
    pub own: &'a Identity,
    pub role: Role,
    pub peer: Peer,
    /// What this screen calls the two players, this one first.
    pub names: [String; 2],
    /// It is empty outside a knock-out.
    pub seating: Seating,
    /// A message that came before its time, and is to be received again.
    pub early: Option<Message>,
}

impl Table<'_> {
    /// The opponent's next message. It is safe to cancel.
    pub async fn receive(&mut self) -> Result<Message, Stop> {
        if let Some(message) = self.early.take() {
            return Ok(message);
        }
        tokio::select! {
            biased;
            () = self.context.stop.cancelled() => Err(Stop::Left),
            message = self.peer.link.receive() => message.map_err(Stop::Link),
        }
    }

    pub fn explain(&self, stop: Stop) -> Error {
        match stop {
            Stop::Link(LinkEnding::Replaced) if self.role == Role::Host => {
                Error::failed(format!("{} has started again", self.names[1]))
            }
            stop => stop.explain(&self.names[1]),
        }
    }
}

impl Stop {
    /// `opponent` is whoever is at the far end of the link.
    pub fn explain(self, opponent: &str) -> Error {
        Error::failed(match self {
            Stop::Link(LinkEnding::Left) => format!("{opponent} has left"),
            Stop::Link(LinkEnding::Lost) => {
                format!("the connection to {opponent} did not come back, so they have probably left")
            }
            Stop::Link(LinkEnding::Malformed) => format!("{opponent} sent something that is not a valid message"),
            Stop::Link(LinkEnding::Replaced) => "you have joined again from another window".into(),
            Stop::Foul(Foul(what)) => format!("{opponent} {what}"),
            Stop::Left => "you left".into(),
            Stop::Failed(error) => return error,
        })
    }
}

/// What one game came to.
pub struct Played {
    /// A game that stopped early has a result too. It is `None` only if the game never began.
    pub result: Option<GameResult>,
    /// `None` for a staked series, which saves its own.
    pub record: Option<InvitationRecord>,
    pub stop: Option<Stop>,
}
