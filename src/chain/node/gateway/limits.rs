//! What one machine may ask of a gateway, and how much memory its replies may hold.

use std::sync::Arc;

use hyper::body::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::DropGuard;

use crate::net::server::{self, RateLimit};

const MAX_REPLY_BYTES: usize = 8 << 20;
const REPLY_BYTES_OF_A_MACHINE: usize = 24 << 20;
pub const REPLY_BYTES_IN_ALL: usize = 64 << 20;

/// One machine's share of the gateway.
pub struct Budget {
    pub requests: RateLimit,
    /// A permit for each byte of replies: the machine's own, and everyone's.
    memory: [Arc<Semaphore>; 2],
}

impl Budget {
    pub fn new(everyones_memory: Arc<Semaphore>) -> Self {
        let own_memory = Arc::new(Semaphore::new(REPLY_BYTES_OF_A_MACHINE));
        Self { requests: RateLimit::for_requests(), memory: [own_memory, everyones_memory] }
    }
}

impl server::Budget for Budget {
    fn is_in_debt(&self) -> bool {
        self.requests.is_in_debt()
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
