//! The account's signed transactions by nonce, and what has become of each.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use alloy::primitives::{B256, U256};
use tokio::time::Instant;

use super::fees::Fees;
use super::write_queue::WriteId;
use super::{Priority, TxRequest};
use crate::Error;
use crate::chain::node::{Head, Refusal, Timing};
use crate::rules::call::Call;
use crate::store::journal::{Attempt, GameRef};
use crate::system::waits::Wait;

/// A call that could not be signed is reported as stuck after this many failures in a row. One may be an odd reply.
const FAILURES_BEFORE_OBSTACLE: u32 = 2;
/// A signed call is reported as stuck after this many refusals in a row, when each remedy for a refusal has been tried.
const REFUSALS_BEFORE_OBSTACLE: u32 = 6;

#[derive(Clone, Default)]
pub struct Outbox {
    pub slots: BTreeMap<u64, Slot>,
    /// Why a requested call could not be signed, by its intent.
    pub backoffs: BTreeMap<B256, Backoff>,
    /// The hashes of transactions that were taken back. The journal may show them until their deletion is written, and
    /// they must not be adopted from it.
    withdrawn: BTreeSet<B256>,
}

/// The transactions that were signed with one nonce, and how sending the latest has gone.
#[derive(Clone, Default)]
pub struct Slot {
    /// Oldest first, and never empty. The attempts can be of different calls.
    pub attempts: Vec<Attempt>,
    /// The latest block and the time at the last sending.
    pub last_sent: Option<(u64, Instant)>,
    /// How often the latest call has been sent, at any price.
    pub sendings: u32,
    pub refusal: Option<(Refusal, Backoff)>,
    /// The latest attempt has not left this machine, and must not until this write is on disk.
    pub unsaved: Option<WriteId>,
    /// The number of the poll that first showed the nonce spent.
    pub spent_at_poll: Option<u64>,
    /// Until then, the process that signed the latest attempt may still be about to send it.
    reserved_until: Option<Instant>,
}

/// Failures in a row, each of which lengthens the pause before the next try.
#[derive(Clone)]
pub struct Backoff {
    pub count: u32,
    pub error: Error,
    time: Instant,
}

impl Backoff {
    pub fn after(earlier: Option<&Self>, error: Error) -> Self {
        Self { count: earlier.map_or(0, |earlier| earlier.count) + 1, error, time: Instant::now() }
    }

    pub fn retry_at(&self) -> Instant {
        self.time + (Wait::BackoffStep.duration() * self.count).min(Wait::LongestBackoff.duration())
    }
}

/// What has been done about a call.
#[derive(Default)]
pub struct Delivery {
    /// The call's signings at its latest nonce.
    pub attempts: Vec<Attempt>,
    /// Other calls that were signed with that nonce.
    pub rivals: Vec<Attempt>,
    backoff: Option<Backoff>,
}

impl Delivery {
    pub fn nonce(&self) -> Option<u64> {
        self.attempts.last().map(Attempt::nonce)
    }

    /// Why the call is not getting through, once it has failed too often for that to be chance.
    pub fn obstacle(&self) -> Option<&Error> {
        let enough = if self.attempts.is_empty() { FAILURES_BEFORE_OBSTACLE } else { REFUSALS_BEFORE_OBSTACLE };
        self.backoff.as_ref().filter(|backoff| backoff.count >= enough).map(|backoff| &backoff.error)
    }
}

/// Where a requested call stands: without a transaction, waiting to be mined at a nonce, or with its nonce spent. A
/// spent nonce may have gone to another call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Unsigned,
    Waiting(u64),
    Spent(u64),
}

/// Why a slot's transaction is due to be sent again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ResendReason {
    /// The transaction was never sent, or was sent so long ago that the node may have lost it.
    Unheard,
    /// Blocks go by without the transaction, or it offers less than the base fee.
    PassedOver,
    /// The node refused the transaction, this many times in a row.
    Refused(Refusal, u32),
}

impl Slot {
    pub fn last(&self) -> &Attempt {
        self.attempts.last().expect("a slot is made for an attempt")
    }

    pub fn last_of(&self, intent: B256) -> Option<&Attempt> {
        self.attempts.iter().rfind(|attempt| attempt.intent == intent)
    }

    pub fn is_blank(&self) -> bool {
        self.last().intent == Call::blank().intent()
    }

    pub fn is_reserved(&self, now: Instant) -> bool {
        self.reserved_until.is_some_and(|until| now < until)
    }

    /// The most that the latest attempt can take from the balance.
    pub fn cost(&self) -> U256 {
        let transaction = self.last().signed.tx();
        fees_of(self.last()).cost(transaction.gas_limit).saturating_add(transaction.value)
    }

    /// Whether the node has refused every sending as too cheap, so that another transaction must have the nonce.
    pub fn was_always_outbid(&self) -> bool {
        matches!(&self.refusal, Some((Refusal::TooCheap, backoff)) if backoff.count == self.sendings)
    }

    /// Whether the latest attempt offers less than the base fee, and the ceiling would allow more.
    pub fn is_priced_out(&self, head: Head, ceiling: u128) -> bool {
        fees_of(self.last()).cap < head.base_fee.min(ceiling)
    }

    /// Why the transaction should be sent again at `now`, or `None` if it should be given more time.
    pub fn resend_reason(&self, head: Head, timing: Timing, ceiling: u128, now: Instant) -> Option<ResendReason> {
        let is_priced_out = self.is_priced_out(head, ceiling);
        let Some((sent_at_block, sent_at)) = self.last_sent else {
            return Some(if is_priced_out { ResendReason::PassedOver } else { ResendReason::Unheard });
        };
        if let Some((refusal, backoff)) = &self.refusal {
            return (now >= backoff.retry_at()).then_some(ResendReason::Refused(*refusal, backoff.count));
        }
        let waited = now.saturating_duration_since(sent_at);
        let has_had_its_chance = head.number >= sent_at_block + Timing::RETRY_BLOCKS && waited >= Timing::TRAVEL_TIME;
        if has_had_its_chance || (is_priced_out && head.number > sent_at_block) {
            return Some(ResendReason::PassedOver);
        }
        (waited >= timing.stall() / 2).then_some(ResendReason::Unheard)
    }
}

impl Outbox {
    /// Makes `attempt` the latest at its nonce. If it is of another call than the last, the slot's history starts
    /// afresh.
    pub fn add(&mut self, attempt: Attempt) -> &mut Slot {
        let slot = self.slots.entry(attempt.nonce()).or_default();
        if slot.attempts.last().is_some_and(|last| last.intent != attempt.intent) {
            slot.refusal = None;
            slot.sendings = 0;
            slot.reserved_until = None;
        }
        slot.attempts.retain(|known| known.hash() != attempt.hash());
        slot.attempts.push(attempt);
        slot
    }

    /// Adds the attempts that an earlier run or another process signed.
    pub fn adopt(&mut self, attempts: Vec<Attempt>, head: Head) {
        for attempt in attempts {
            let known = self.slots.get(&attempt.nonce()).map(|slot| slot.attempts.as_slice()).unwrap_or_default();
            if self.withdrawn.contains(&attempt.hash()) || known.iter().any(|known| known.hash() == attempt.hash()) {
                continue;
            }
            let reserved_until = Instant::now() + Wait::OtherProcessToSend.duration().saturating_sub(attempt.age());
            let slot = self.add(attempt);
            slot.reserved_until = Some(reserved_until);
            // Another process's replacement counts as our own sending, or two processes would raise the price twice as
            // fast.
            slot.last_sent = slot.last_sent.map(|_| (head.number, Instant::now()));
        }
    }

    /// Ends the reservations of games that are over. Nobody will send their transactions, so a later nonce would wait
    /// behind a gap.
    pub fn release_nonces(&mut self, is_over: impl Fn(&GameRef) -> bool) {
        for slot in self.slots.values_mut().filter(|slot| slot.last().game.as_ref().is_some_and(&is_over)) {
            slot.reserved_until = None;
        }
    }

    /// Takes back the last attempt at a nonce, which was never sent.
    pub fn withdraw(&mut self, nonce: u64) -> Option<Attempt> {
        let slot = self.slots.get_mut(&nonce)?;
        let attempt = slot.unsaved.take().and_then(|_| slot.attempts.pop());
        self.slots.retain(|_, slot| !slot.attempts.is_empty());
        self.withdrawn.extend(attempt.as_ref().map(Attempt::hash));
        attempt
    }

    /// Forgets every other call. If one of those gets in the way later, it is adopted from the journal again.
    pub fn keep_only(&mut self, intents: &BTreeSet<B256>) {
        self.slots.retain(|_, slot| slot.attempts.iter().any(|attempt| intents.contains(&attempt.intent)));
        self.backoffs.retain(|intent, _| intents.contains(intent));
    }

    pub fn record_failure(&mut self, intent: B256, error: Error) {
        let backoff = Backoff::after(self.backoffs.get(&intent), error);
        self.backoffs.insert(intent, backoff);
    }

    /// Records a failure that the task learns of at once, as its [`Delivery::obstacle`], without a second try.
    pub fn fail_now(&mut self, intent: B256, error: Error) {
        let earlier_failures = self.backoffs.get(&intent).map_or(0, |earlier| earlier.count);
        let count = earlier_failures + FAILURES_BEFORE_OBSTACLE;
        self.backoffs.insert(intent, Backoff { count, error, time: Instant::now() });
    }

    /// Whether the call failed so recently that it must not be signed again yet.
    pub fn is_backing_off(&self, intent: B256) -> bool {
        self.backoffs.get(&intent).is_some_and(|backoff| Instant::now() < backoff.retry_at())
    }

    pub fn has(&self, intent: B256) -> bool {
        self.latest_with(intent).is_some()
    }

    fn latest_with(&self, intent: B256) -> Option<(u64, &Slot)> {
        self.slots.iter().rfind(|(_, slot)| slot.last_of(intent).is_some()).map(|(nonce, slot)| (*nonce, slot))
    }

    pub fn position(&self, request: &TxRequest, intent: B256, mined_count: u64) -> Position {
        let latest_nonce = self.latest_with(intent).map(|(nonce, _)| nonce);
        if let Some(nonce) = request.displaces.or(latest_nonce)
            && nonce < mined_count
        {
            return Position::Spent(nonce);
        }
        // A payment keeps its nonce, even if another call has been signed with that nonce since.
        if let Some(nonce) = latest_nonce
            && request.priority.happens_once()
        {
            return Position::Waiting(nonce);
        }
        let holds_the_call = |(nonce, slot): &(&u64, &Slot)| {
            slot.last().intent == intent && request.displaces.is_none_or(|displaced| displaced == **nonce)
        };
        match self.slots.range(mined_count..).find(holds_the_call) {
            Some((nonce, _)) => Position::Waiting(*nonce),
            None => Position::Unsigned,
        }
    }

    pub fn delivery(&self, intent: B256) -> Delivery {
        let backoff = self.backoffs.get(&intent).cloned();
        let Some((_, slot)) = self.latest_with(intent) else { return Delivery { backoff, ..Delivery::default() } };
        let (attempts, rivals) = slot.attempts.iter().cloned().partition(|attempt| attempt.intent == intent);
        Delivery { attempts, rivals, backoff: slot.refusal.clone().map(|(_, refusal)| refusal).or(backoff) }
    }
}

/// A task's request, with what the engine has found out about it in this round.
pub struct PendingRequest {
    pub request: TxRequest,
    pub intent: B256,
    pub ceiling: u128,
    pub position: Position,
    pub estimate: Option<u64>,
}

impl PendingRequest {
    pub fn waiting_at(&self) -> Option<u64> {
        if let Position::Waiting(nonce) = self.position { Some(nonce) } else { None }
    }

    pub fn is_urgent(&self) -> bool {
        self.request.priority == Priority::Urgent
    }

    /// The time until a stake is lost for want of this call. `None` unless the call is urgent.
    pub fn time_left(&self) -> Option<Duration> {
        self.is_urgent().then_some(self.request.time_left)
    }

    /// A stake or a transfer that has no nonce yet. If two processes each gave it one, it would be paid twice.
    pub fn is_new_payment(&self) -> bool {
        self.position == Position::Unsigned && self.request.priority.happens_once()
    }

    pub fn is_blank(&self) -> bool {
        self.intent == Call::blank().intent()
    }
}

pub fn fees_of(attempt: &Attempt) -> Fees {
    Fees { cap: attempt.signed.tx().max_fee_per_gas, tip: attempt.signed.tx().max_priority_fee_per_gas }
}
