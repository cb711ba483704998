//! Games that begin with a pasted line.

mod cheats;
mod connection;
mod foreign;
mod friends;
mod gifts;
mod knock_out;
mod resuming;
mod stake_cheats;
mod stakes;
mod web;
