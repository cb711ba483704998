//! The real binary against real anvil. It is one test binary, because each would take a while to link.

mod bad_input;
mod cards;
mod crashes;
mod docs;
mod duel;
mod endpoints;
mod formats;
mod matches;
mod node;
mod reorgs;
mod shell;
mod simulator;
mod support;
mod wallets;
