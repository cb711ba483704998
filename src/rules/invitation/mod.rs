//! Meeting by invitation: the ticket, the greeting, the terms, the messages, and the games that need no chain.

pub mod cards;
pub mod greeting;
pub mod message;
mod person;
pub mod record;
pub mod series;
mod terms;
#[cfg(test)]
mod tests;
pub mod ticket;

pub use self::message::{Foul, Message, Seating};
pub use self::person::{Identity, Name, Person};
pub use self::terms::{CardTerms, KnockOutTerms, Meeting, Proposal, SeriesTerms, StakeTerms};
pub use self::ticket::Ticket;
