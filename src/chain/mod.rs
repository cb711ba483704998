//! Talking to a chain: a node over HTTP or the embedded one, and the contract on it.

pub mod abi;
pub mod embedded;
mod game;
mod http;
mod node;
pub mod source;
mod transport;

pub use game::{Game, View};
pub use http::Endpoint;
pub use node::{Chain, Head, Notify, Receipt, Sent};
pub use transport::{Fault, Reply, Transport};
