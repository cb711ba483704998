//! Talking to a chain: a node over HTTP or the embedded one, and the contract on it.

pub mod abi;
pub mod embedded;
mod game;
mod http;
mod node;
mod retry;
pub mod source;
mod transport;

pub use game::{Game, View};
pub use http::Endpoint;
pub use node::{Chain, Head, Receipt, Sent};
pub use retry::Notify;
pub use transport::{Fault, Reply, Transport};
