//! A connection between two players, over iroh. It carries any type of message, and knows no chain, journal or game.
//!
//! One side binds an [`Endpoint`] and answers; the other binds one and dials. A [`Handshake`] proves who is at the far
//! end of each new connection. The game holds a [`PeerChannel`], which outlives any one connection.

mod addresses;
mod channel;
mod connection;
mod endpoint;
mod handshake;
mod relays;

pub use iroh::RelayUrl;

pub use self::addresses::{ipv4_address_towards, own_addresses, own_ipv4_address};
pub use self::channel::{CHANNEL_CAPACITY, Carrier, PeerChannel};
pub use self::connection::{Connection, ReadError};
pub use self::endpoint::{Endpoint, EndpointOptions, PeerAddress, Protocol};
pub use self::handshake::Handshake;
pub use self::relays::{name_relays, parse_relay, public_relays};

/// What a connection can carry. Each message travels as one line of JSON.
pub trait Message: serde::Serialize + serde::de::DeserializeOwned + Clone + PartialEq + Send + Sync + 'static {}

impl<M: serde::Serialize + serde::de::DeserializeOwned + Clone + PartialEq + Send + Sync + 'static> Message for M {}
