//! The real binary against real anvil. It is one test binary, because each would take a while to link.

mod bad_input;
mod cards;
mod crashes;
mod docs;
mod duel;
mod endpoints;
mod formats;
mod hardhat;
mod load;
mod matches;
mod node;
mod prices;
mod providers;
mod recovery;
mod reorgs;
mod shell;
mod simulator;
mod support;
mod time;
mod unclear;
mod wallets;
