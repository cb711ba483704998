//! Talking to a chain, over HTTP or inside this process. Nothing here knows a game.

mod chain;
pub mod dev_accounts;
pub mod dev_chain;
pub mod embedded;
mod endpoint;
pub mod gateway;
mod http;
mod logs;
pub mod prices;
mod refusal;
mod retry;
mod rpc;
mod throttle;
mod timing;
mod traffic;
mod transport;
mod views;

pub use self::chain::{Chain, Head, MinedCall, Receipt};
pub use self::endpoint::RpcUrl;
pub use self::http::Http;
pub use self::logs::{LogFilter, Logged, PAUSES_FOR_LOGS, SAFE_SPAN, Scanner};
pub use self::refusal::Refusal;
pub use self::rpc::Sent;
pub use self::timing::Timing;
pub use self::transport::{Fault, Reply, Transport};
pub use self::views::{BackupAnswer, Query};
