//! Trying one request for a few seconds, and putting its failure into words.

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::{Fault, Transport};
use crate::wager::bindings::explain_revert;
use crate::{Error, ErrorKind, Result};

/// The pauses between tries of one request, in milliseconds.
pub const PAUSES: [u64; 12] = [10, 20, 40, 80, 150, 200, 300, 400, 500, 600, 700, 800];
/// Tries that time out use up this much before the pauses do.
const RETRY_LIMIT: Duration = Duration::from_secs(12);
/// A block that this many backends reject is gone in a reorg, and the caller had better look at the new head.
const MOST_REJECTIONS: u32 = 8;

/// Takes word of retries and replacements.
pub type Notify = Arc<dyn Fn(&str) + Send + Sync>;

pub async fn ask<T: DeserializeOwned>(
    transport: &dyn Transport,
    notify: &Notify,
    method: &'static str,
    params: Value,
) -> Result<T> {
    let (mut retry, mut rejections) = (Retry::new(transport, notify), 0);
    loop {
        let why = match transport.request(method, params.clone()).await.map(serde_json::from_value) {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(_)) => format!("its answer to {method} is empty or malformed"),
            Err(Fault::Rejected(why)) if why.to_lowercase().contains("insufficient funds") => {
                return Err(retry.refusal(Fault::Rejected(why)));
            }
            // A backend that lags rejects a read of a block that it has not seen, each in words of its own.
            Err(Fault::Rejected(why)) => {
                rejections += 1;
                if rejections == MOST_REJECTIONS {
                    return Err(retry.refusal(Fault::Rejected(why)).with_kind(ErrorKind::Unreachable));
                }
                why
            }
            Err(Fault::Unanswered(why)) => why,
            Err(fault) => return Err(retry.refusal(fault)),
        };
        retry.pause(&why).await?;
    }
}

pub struct Retry<'a> {
    transport: &'a dyn Transport,
    notify: &'a Notify,
    started: Instant,
    pub tries: usize,
}

impl<'a> Retry<'a> {
    pub fn new(transport: &'a dyn Transport, notify: &'a Notify) -> Self {
        Self { transport, notify, started: Instant::now(), tries: 0 }
    }

    pub async fn pause(&mut self, why: &str) -> Result<()> {
        let node = self.transport.name();
        let Some(pause) = PAUSES.get(self.tries).filter(|_| self.started.elapsed() < RETRY_LIMIT) else {
            return Err(Error::new(ErrorKind::Unreachable, format!("cannot reach {node}: {why}"))
                .with_hint("check the URL and your connection, or start a local node with `rps node`"));
        };
        if self.tries == 0 {
            (self.notify)(&format!("Retrying {node}: {why}"));
        }
        self.tries += 1;
        sleep(Duration::from_millis(*pause)).await;
        Ok(())
    }

    pub fn refusal(&self, fault: Fault) -> Error {
        match fault {
            Fault::Reverted(data) => explain_revert(&data),
            Fault::Denied(why) | Fault::Rejected(why) | Fault::Unanswered(why) => {
                Error::new(ErrorKind::Refused, format!("{} refused the request: {why}", self.transport.name()))
                    .with_hint("if the cause lies with the endpoint, use another with --rpc-url")
            }
        }
    }
}
