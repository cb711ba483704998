//! The shape of every JSON document that the binary prints. Other people's programs read them.

mod events;
mod invitations;
mod matches;
mod offline;
mod series;
mod setup;
mod shapes;
