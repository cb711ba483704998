//! Why a page's sitting has stopped, as one of the few cases that the page has a sentence for.

use serde::Serialize;

use crate::rules::error::Problem;
use crate::rules::invitation::Foul;
use crate::rules::invitation::greeting::Rejection;
use crate::rules::machine::Hangup;
use crate::rules::sitting::Stop;
use crate::{Error, ErrorKind};

#[derive(Serialize)]
pub struct Stopped {
    reason: Reason,
    /// For `Foul`, what the host did. For `Failed`, the cause.
    detail: String,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Done,
    Left,
    HostLeft,
    /// Nobody answers at the ticket.
    Gone,
    Lost,
    Full,
    Newer,
    /// Another tab has the seat.
    Elsewhere,
    Stake,
    Storage,
    Foul,
    Failed,
}

impl From<Reason> for Stopped {
    fn from(reason: Reason) -> Self {
        Self { reason, detail: String::new() }
    }
}

impl From<Error> for Stopped {
    fn from(error: Error) -> Self {
        let reason = match error.problem() {
            Some(Problem::Rejected(Rejection::Full | Rejection::Started)) => Reason::Full,
            Some(Problem::Rejected(Rejection::Replaced)) => Reason::Elsewhere,
            Some(Problem::Rejected(Rejection::Secret)) => Reason::Gone,
            Some(Problem::Rejected(_) | Problem::NewerRelease) => Reason::Newer,
            _ if error.kind() == ErrorKind::Unreachable => Reason::Gone,
            _ => Reason::Failed,
        };
        Self { reason, detail: error.to_string() }
    }
}

impl From<&Stop> for Stopped {
    fn from(stop: &Stop) -> Self {
        let with = |reason, detail: &str| Self { reason, detail: detail.into() };
        match stop {
            Stop::Done => Reason::Done.into(),
            Stop::Left => Reason::Left.into(),
            Stop::Hangup(Hangup::Left) | Stop::Excused(_) => Reason::HostLeft.into(),
            Stop::Hangup(Hangup::Replaced) => Reason::Elsewhere.into(),
            Stop::Hangup(Hangup::Malformed) => Reason::Newer.into(),
            Stop::Lost | Stop::Silent => Reason::Lost.into(),
            Stop::Foul(Foul(what)) => with(Reason::Foul, what),
            Stop::UnsavedStep => {
                with(Reason::Failed, "this browser has lost part of the game, so it signs nothing more")
            }
            Stop::Unplayed | Stop::Undone | Stop::TooManyMisses => Reason::Stake.into(),
            Stop::Failed(error) => error.clone().into(),
        }
    }
}
