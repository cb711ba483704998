//! Games that begin with a pasted line.

mod cheats;
mod connection;
mod foreign;
mod friends;
