//! Requests to a node and its backups. A failed one is retried at the next endpoint, within each endpoint's budget.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use alloy::primitives::{Bytes, U64};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::{RwLock, RwLockReadGuard, mpsc};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tracing::debug;

use super::retry::{Retry, RetryPolicy};
use super::throttle::Throttle;
use super::{Fault, Refusal, Transport, retry};
use crate::chain::notice::{Notice, Notify};
use crate::rules::error::{Problem, Remedy};
use crate::system::lock;
use crate::system::waits::Wait;
use crate::{Error, ErrorKind, Result};

/// How a request is made.
#[derive(Clone, Copy, Default)]
pub struct Manner {
    /// The request gets only what urgent work leaves of the endpoint's budget.
    pub background: bool,
    /// The request is tried only a few times, and its failures are not reported.
    pub optional: bool,
}

/// What the node said of a signed transaction. Only the account's nonce tells what became of it.
pub enum Sent {
    Taken,
    Refused(Refusal, Error),
}

pub struct Rpc {
    links: Vec<NodeLink>,
    /// The index of the link to ask first.
    current: AtomicUsize,
    pub chain_id: OnceLock<u64>,
    pub notify: Notify,
    latency: Mutex<Option<Duration>>,
    /// Until the nearest deadline of any stake.
    pub time_left: Mutex<Duration>,
    /// Urgent work holds this lock for reading, and background requests wait until nobody does.
    right_of_way: RwLock<()>,
    /// Lets background requests queue one at a time at an endpoint that limits requests.
    background_lane: tokio::sync::Mutex<()>,
}

/// One endpoint.
struct NodeLink {
    transport: Arc<dyn Transport>,
    throttle: Mutex<Throttle>,
    chain_id: OnceLock<u64>,
}

impl Rpc {
    pub fn new(transports: Vec<Arc<dyn Transport>>, notify: Notify) -> Self {
        let link = |transport| NodeLink { transport, throttle: Mutex::new(Throttle::new()), chain_id: OnceLock::new() };
        Self {
            links: transports.into_iter().map(link).collect(),
            current: AtomicUsize::new(0),
            chain_id: OnceLock::new(),
            notify,
            latency: Mutex::new(None),
            time_left: Mutex::new(Duration::MAX),
            right_of_way: RwLock::new(()),
            background_lane: tokio::sync::Mutex::new(()),
        }
    }

    pub fn current(&self) -> usize {
        self.current.load(Ordering::Relaxed)
    }

    pub fn authority(&self) -> Option<(String, u16)> {
        self.links[self.current()].transport.authority()
    }

    pub fn links(&self) -> std::ops::Range<usize> {
        0..self.links.len()
    }

    pub fn others(&self) -> impl Iterator<Item = usize> {
        let current = self.current();
        (0..self.links.len()).filter(move |link| *link != current)
    }

    pub fn name(&self, link: usize) -> String {
        self.links[link].transport.name()
    }

    /// Makes the endpoint after `link` the one to ask first.
    pub fn move_on_from(&self, link: usize) {
        self.current.store((link + 1) % self.links.len(), Ordering::Relaxed);
    }

    /// The running mean of an answered request's time.
    pub fn latency(&self) -> Duration {
        lock(&self.latency).unwrap_or_default()
    }

    pub async fn right_of_way(&self) -> RwLockReadGuard<'_, ()> {
        self.right_of_way.read().await
    }

    /// Makes a request, with retries. A revert counts as an answer: it is the inner error, with its data.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        manner: Manner,
        method: &'static str,
        params: Value,
    ) -> Result<Result<T, Bytes>> {
        let mut link = self.current();
        let started = Instant::now();
        let mut policy = RetryPolicy::new(self.links.len(), manner.optional);
        loop {
            let fault = match self.request(link, manner, method, params.clone()).await.map(serde_json::from_value) {
                Ok(Ok(answer)) => return Ok(Ok(answer)),
                Ok(Err(_)) => Fault::Unanswered(format!("its answer to {method} is empty or malformed")),
                Err(Fault::Reverted(data)) => return Ok(Err(data)),
                Err(fault) => fault,
            };
            let Retry::After(pause) = policy.after(&fault, started.elapsed()) else {
                return Err(self.explain(link, &fault));
            };
            if policy.tries() == 1 && !manner.optional {
                (self.notify)(Notice::RetryingRequest { node: self.name(link), reason: fault.reason().into() });
            }
            // A rejected or optional request may fail for its method alone, which is no reason to leave the endpoint.
            if !manner.optional && !matches!(fault, Fault::Rejected(_)) {
                self.move_on_from(link);
            }
            link = (link + 1) % self.links.len();
            sleep(pause).await;
        }
    }

    /// One try at one endpoint.
    pub async fn request(
        &self,
        link: usize,
        manner: Manner,
        method: &'static str,
        params: Value,
    ) -> Result<Value, Fault> {
        if let Some(expected) = self.chain_id.get().filter(|_| self.links.len() > 1) {
            let served = match self.links[link].chain_id.get() {
                Some(served) => *served,
                None => self.identify(link).await?,
            };
            if served != *expected {
                return Err(Fault::Denied(format!("it serves chain {served}, not chain {expected}")));
            }
        }
        self.within_budget(link, manner, method, params).await
    }

    pub async fn identify(&self, link: usize) -> Result<u64, Fault> {
        let id = self.within_budget(link, Manner::default(), "eth_chainId", json!([])).await?;
        let id: U64 = serde_json::from_value(id).map_err(|_| Fault::Unanswered("it gives no chain id".into()))?;
        Ok(*self.links[link].chain_id.get_or_init(|| id.to()))
    }

    async fn within_budget(
        &self,
        link: usize,
        manner: Manner,
        method: &'static str,
        params: Value,
    ) -> Result<Value, Fault> {
        let NodeLink { transport, throttle, .. } = &self.links[link];
        let time_left = || *lock(&self.time_left);
        let mut lane = None;
        if manner.background && lock(throttle).is_limiting() {
            lane = Some(self.background_lane.lock().await);
            let urgent_work_done = async {
                while self.right_of_way.try_write().is_err() {
                    sleep(Duration::from_millis(20)).await;
                }
            };
            let _ = timeout(Wait::BackgroundYield.duration(), urgent_work_done).await;
        }
        while let Err(later) = { lock(throttle).admit(time_left()) } {
            sleep_until(later).await;
        }
        drop(lane);

        let started = Instant::now();
        let reply = transport.request(method, params).await;
        let took = started.elapsed();
        // The parameters and the result are never logged, since they can hold a salt.
        debug!(method, ?took, to = transport.name(), fault = reply.as_ref().err().map(Fault::reason), "request");
        match reply {
            Err(Fault::Limited(_, wait)) => lock(throttle).refused(wait, time_left()),
            Err(Fault::Unanswered(_)) => {}
            _ => lock(throttle).served(),
        }
        if reply.is_ok() && !manner.background {
            let mut latency = lock(&self.latency);
            *latency = Some(latency.map_or(took, |mean| (mean * 3 + took) / 4));
        }
        reply
    }

    /// Sends a signed transaction. With `everywhere`, all endpoints get it at once, and the first to take it ends the
    /// wait.
    pub async fn send(self: &Arc<Self>, signed: Bytes, everywhere: bool) -> Sent {
        let current = self.current();
        if self.links.len() == 1 {
            return self.send_to(current, &signed).await;
        }
        if !everywhere {
            let silent =
                |_| Sent::Refused(Refusal::Unclear, self.explain(current, &Fault::Unanswered("it is silent".into())));
            let sent =
                timeout(Wait::SendWithBackups.duration(), self.send_to(current, &signed)).await.unwrap_or_else(silent);
            if matches!(sent, Sent::Refused(Refusal::Unclear, _)) {
                self.move_on_from(current);
            }
            return sent;
        }
        let (sender, mut answers) = mpsc::unbounded_channel();
        for link in 0..self.links.len() {
            let rpc = self.clone();
            let signed = signed.clone();
            let sender = sender.clone();
            tokio::spawn(async move { sender.send(rpc.send_to(link, &signed).await) });
        }
        drop(sender);
        let mut first = answers.recv().await.unwrap_or(Sent::Taken);
        // An endpoint that hangs must not hold up the answer to another's refusal.
        while matches!(first, Sent::Refused(..))
            && let Ok(Some(next)) = timeout(Wait::SendAfterRefusal.duration(), answers.recv()).await
        {
            if !matches!(next, Sent::Refused(Refusal::Unclear, _)) {
                first = next;
            }
        }
        first
    }

    async fn send_to(&self, link: usize, signed: &Bytes) -> Sent {
        let mut tries = 0;
        loop {
            let reply = self.request(link, Manner::default(), "eth_sendRawTransaction", json!([signed])).await;
            let Err(fault) = reply else { return Sent::Taken };
            tries += 1;
            match (Refusal::of(fault.reason()), retry::after_failed_send(&fault, tries, self.links.len())) {
                (Refusal::Known, _) => return Sent::Taken,
                (Refusal::Unclear, Retry::After(pause)) => sleep(pause).await,
                (refusal, _) => return Sent::Refused(refusal, self.explain(link, &fault)),
            }
        }
    }

    pub fn explain(&self, link: usize, fault: &Fault) -> Error {
        let node = self.name(link);
        let why = fault.reason();
        match fault {
            Fault::Unanswered(_) => {
                Error::of(Problem::Outage, format!("cannot reach {node}: {why}")).with_remedy(Remedy::ReachNode)
            }
            Fault::Limited(_, wait) => {
                let wait = wait.map(|wait| format!(", and asks for a pause of {wait:.0?}")).unwrap_or_default();
                Error::of(Problem::Outage, format!("{node} limits requests{wait}: {why}"))
                    .with_remedy(Remedy::OtherEndpoint)
            }
            _ => Error::new(ErrorKind::Refused, format!("{node} refused the request: {why}"))
                .with_remedy(Remedy::OtherEndpoint),
        }
    }
}
