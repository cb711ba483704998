//! Talking to a chain: a node over HTTP or the embedded one, and the contract on it.

mod chain;
pub mod dev_accounts;
pub mod embedded;
mod http;
pub mod networks;
mod retry;
mod transport;

pub use crate::wager::contract::{Game, View};
pub use chain::{Chain, Head, Receipt, Sent};
pub use http::Endpoint;
pub use retry::Notify;
pub use transport::{Fault, Reply, Transport};
