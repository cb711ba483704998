//! What the servers on a local network share: a bound on each machine's connections, and on its rate of requests.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use crate::system::lock;

const CONNECTIONS_OF_A_MACHINE: usize = 100;
const MAX_CONNECTIONS: usize = 450;

/// One machine's share of a server. Each of its connections holds a reference.
pub trait Budget {
    /// A machine that is in debt is remembered while it has no connection, so that connecting again gains it nothing.
    fn is_in_debt(&self) -> bool;
}

/// Each request takes `cost` to pay off, and a machine may run up `burst` of debt.
pub struct RateLimit {
    cost: Duration,
    burst: Duration,
    spent_until: Mutex<Instant>,
}

impl RateLimit {
    pub fn new(cost: Duration, burst: Duration) -> Self {
        Self { cost, burst, spent_until: Mutex::new(Instant::now()) }
    }

    /// 300 a second, of which two seconds' worth may come at once.
    pub fn for_requests() -> Self {
        Self::new(Duration::from_secs(1) / 300, Duration::from_secs(2))
    }

    pub fn is_in_debt(&self) -> bool {
        *lock(&self.spent_until) > Instant::now()
    }

    pub fn admit(&self, requests: usize) -> bool {
        let mut spent_until = lock(&self.spent_until);
        let now = Instant::now();
        let after = (*spent_until).max(now) + self.cost * requests as u32;
        let is_admitted = after <= now + self.burst;
        if is_admitted {
            *spent_until = after;
        }
        is_admitted
    }

    /// For a request that was admitted, and has turned out not to count.
    pub fn refund(&self) {
        *lock(&self.spent_until) -= self.cost;
    }
}

/// Gives each connection to `serve` in a task of its own, and closes any that is over a limit.
pub async fn accept<B: Budget, F: Future<Output = ()> + Send + 'static>(
    listener: TcpListener,
    new_budget: impl Fn() -> B,
    serve: impl Fn(TcpStream, Arc<B>) -> F,
) -> Infallible {
    let mut machines: HashMap<IpAddr, Arc<B>> = HashMap::new();
    let mut connections = JoinSet::new();
    loop {
        let Ok((stream, peer)) = listener.accept().await else {
            // Accepting fails when, for example, this process has run out of files.
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        while connections.try_join_next().is_some() {}
        machines.retain(|_, budget| Arc::strong_count(budget) > 1 || budget.is_in_debt());
        let budget = machines.entry(peer.ip()).or_insert_with(|| Arc::new(new_budget()));
        if Arc::strong_count(budget) <= CONNECTIONS_OF_A_MACHINE && connections.len() < MAX_CONNECTIONS {
            let _ = stream.set_nodelay(true);
            connections.spawn(serve(stream, budget.clone()));
        }
    }
}
