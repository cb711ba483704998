//! What one machine may ask of a gateway, and how much memory its replies may hold.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper::body::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;
use tokio_util::sync::DropGuard;

use crate::system::lock;

/// The limit for each client machine, which may take two seconds' worth at once.
const REQUESTS_A_SECOND: u32 = 300;
const BURST: Duration = Duration::from_secs(2);

const MAX_REPLY_BYTES: usize = 8 << 20;
const REPLY_BYTES_OF_A_MACHINE: usize = 24 << 20;
pub const REPLY_BYTES_IN_ALL: usize = 64 << 20;

/// One machine's share of the gateway. Each of its connections holds a reference.
pub struct Budget {
    /// The time up to which the machine has spent its requests.
    spent_until: Mutex<Instant>,
    /// A permit for each byte of replies: the machine's own, and everyone's.
    memory: [Arc<Semaphore>; 2],
}

impl Budget {
    pub fn new(everyones_memory: Arc<Semaphore>) -> Self {
        let own_memory = Arc::new(Semaphore::new(REPLY_BYTES_OF_A_MACHINE));
        Self { spent_until: Mutex::new(Instant::now()), memory: [own_memory, everyones_memory] }
    }

    pub fn is_in_debt(&self) -> bool {
        *lock(&self.spent_until) > Instant::now()
    }

    pub fn admit(&self, requests: usize) -> bool {
        let mut spent_until = lock(&self.spent_until);
        let now = Instant::now();
        let after = (*spent_until).max(now) + Duration::from_secs(requests as u64) / REQUESTS_A_SECOND;
        let is_admitted = after <= now + BURST;
        if is_admitted {
            *spent_until = after;
        }
        is_admitted
    }
}

#[derive(Clone, Copy)]
pub enum NoRoom {
    TooLarge,
    /// Other replies hold the memory, and may soon give it back.
    Busy,
}

/// A reply that counts against a budget until its last byte has been written.
#[derive(Default)]
pub struct MeteredReply {
    bytes: Vec<u8>,
    permits: Vec<OwnedSemaphorePermit>,
    written: Option<DropGuard>,
}

impl MeteredReply {
    pub fn add(&mut self, bytes: &[u8], budget: &Budget) -> Result<(), NoRoom> {
        if self.bytes.len() + bytes.len() > MAX_REPLY_BYTES {
            return Err(NoRoom::TooLarge);
        }
        for memory in &budget.memory {
            self.permits.push(memory.clone().try_acquire_many_owned(bytes.len() as u32).map_err(|_| NoRoom::Busy)?);
        }
        self.bytes.extend(bytes);
        Ok(())
    }

    /// `written` is dropped with the last reference to the bytes.
    pub fn into_body(mut self, written: DropGuard) -> Bytes {
        self.bytes.shrink_to_fit();
        self.written = Some(written);
        Bytes::from_owner(self)
    }
}

impl AsRef<[u8]> for MeteredReply {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
