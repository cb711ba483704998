//! Connections between players, over iroh. Only `admission`, which lets guests in by their ticket, knows what is said.
//!
//! One side binds an [`Endpoint`] and listens; the other binds one and dials. A game holds one of two things, and
//! either outlives any one [`Connection`]:
//!
//! - A [`PeerChannel`] repeats the game's latest messages on each new connection. It suits a game that keeps its own
//!   state on disk, and whose players may restart. A [`Handshake`] proves who is at the far end.
//! - A [`Link`] delivers every message once and in order, for as long as both processes live.

mod addresses;
pub mod admission;
mod channel;
mod connection;
mod endpoint;
mod handshake;
mod link;
mod relays;

pub use iroh::RelayUrl;

pub use self::addresses::{ipv4_address_towards, is_on_local_network, own_addresses, own_ipv4_address};
pub use self::channel::{CHANNEL_CAPACITY, Carrier, PeerChannel};
pub use self::connection::{Connection, ReadError};
pub use self::endpoint::{Endpoint, EndpointOptions, PeerAddress, Protocol};
pub use self::handshake::Handshake;
pub use self::link::{Link, LinkEnding, LinkSender, LinkState};
pub use self::relays::{name_relays, public_relays};

/// What a connection can carry. Each message travels as one line of JSON.
pub trait WireMessage:
    serde::Serialize + serde::de::DeserializeOwned + Clone + PartialEq + Send + Sync + 'static
{
}

impl<M: serde::Serialize + serde::de::DeserializeOwned + Clone + PartialEq + Send + Sync + 'static> WireMessage for M {}
