//! Talking to a chain, over HTTP or inside this process. Nothing here knows a game.

mod call;
mod chain;
pub mod create2;
pub mod dev_accounts;
pub mod dev_chain;
pub mod embedded;
mod endpoint;
pub mod gateway;
mod http;
mod logs;
pub mod networks;
pub mod prices;
mod refusal;
mod retry;
mod rpc;
mod throttle;
mod timing;
mod traffic;
mod transport;
mod views;

pub use call::{Call, Sweep};
pub use chain::{Chain, Head, MinedCall, Receipt};
pub use endpoint::Endpoint;
pub use http::Http;
pub use logs::{LogFilter, Logged, PAUSES_FOR_LOGS, SAFE_SPAN, Scanner};
pub use refusal::Refusal;
pub use rpc::{Notice, Notify, Sent};
pub use timing::Timing;
pub use transport::{Fault, Reply, Transport};
pub use views::{BackupAnswer, Query};
