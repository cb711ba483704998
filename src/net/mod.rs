//! Connections between players, over iroh.
//!
//! One side binds an [`Endpoint`] and listens; the other binds one and dials. A game holds one of two things, and
//! either outlives any one [`Connection`]:
//!
//! - A [`PeerChannel`] repeats the game's latest messages on each new connection. It suits a game that keeps its own
//!   state on disk, and whose players may restart. A [`Handshake`] proves who is at the far end.
//! - A [`Link`] delivers every message once and in order, for as long as both processes live.
//!
//! An invitation's links come in through a host's [`Door`], or a guest's [`dial`], and meet at a [`Switchboard`]. A browser
//! has only the guest's side of that. It gets its page, and a relay, from [`page`].

mod caller;
mod connection;
mod endpoint;
mod link;
mod platform;
mod relays;
mod route;
mod switchboard;

pub use iroh::RelayUrl;

pub use self::caller::dial;
pub use self::connection::{Connection, ReadError};
pub use self::endpoint::{Endpoint, EndpointOptions, PeerAddress, Protocol};
pub use self::link::{Link, LinkState};
pub use self::relays::{name_relays, public_relays};
pub use self::route::Route;
#[cfg(test)]
pub use self::switchboard::Conversation;
pub use self::switchboard::{Exchange, Switchboard};

// A browser has none of the rest.
#[cfg(feature = "app")]
mod addresses;
#[cfg(feature = "app")]
mod answering;
#[cfg(feature = "app")]
mod channel;
#[cfg(feature = "app")]
pub mod consent;
#[cfg(feature = "app")]
mod door;
#[cfg(feature = "app")]
mod handshake;
#[cfg(feature = "app")]
pub mod page;
#[cfg(feature = "app")]
pub mod server;

#[cfg(feature = "app")]
pub use self::addresses::{
    ipv4_address_towards, is_behind_wsl_nat, is_on_local_network, own_addresses, own_ipv4_address,
};
#[cfg(feature = "app")]
pub use self::channel::{CHANNEL_CAPACITY, Carrier, PeerChannel};
#[cfg(feature = "app")]
pub use self::door::Door;
#[cfg(feature = "app")]
pub use self::handshake::Handshake;

/// What a connection can carry. Each message travels as one line of JSON.
pub trait WireMessage:
    serde::Serialize + serde::de::DeserializeOwned + Clone + PartialEq + Send + Sync + 'static
{
}

impl<M: serde::Serialize + serde::de::DeserializeOwned + Clone + PartialEq + Send + Sync + 'static> WireMessage for M {}
