//! Delivering the calls that tasks request in a round: gathering what the plan needs, saving what it signs, and
//! sending.

use std::collections::BTreeSet;
use std::time::Duration;

use alloy::primitives::{B256, U256};
use alloy::signers::local::PrivateKeySigner;
use tokio::time::{Instant, timeout};

use super::background_job::Wakeup;
use super::estimates::Estimates;
use super::fee_snapshot::FeeSnapshot;
use super::funds::SETTLING_GAS_OVER_PROBE;
use super::outbox::{Backoff, Outbox, PendingRequest, Position};
use super::plan::{MOST_UNKNOWN, Plan, Signing, ToSend, plan};
use super::write_queue::WriteQueue;
use super::{Priority, TxRequest, account_id};
use crate::chain::node::{Chain, Head, Sent, Timing};
use crate::chain::notice::{Coping, Notice};
use crate::store::journal::{Attempt, GameRef, Journal, SigningLock, Stake};
use crate::system::clock;
use crate::system::waits::Wait;
use crate::{Error, ErrorKind, Result};

/// The tip to offer until the node has suggested one.
const USUAL_TIP: u128 = 1_000_000_000;
/// The storage probe's gas at Osaka prices, if this process has not measured it.
const USUAL_STORAGE_GAS: u64 = 240_000;

/// The account's transactions and stakes in the journal, including those of other processes.
struct Signed {
    attempts: Vec<Attempt>,
    stakes: Vec<Stake>,
}

/// What one poll of the chain showed.
#[derive(Clone, Copy)]
pub struct Poll {
    /// Counts from 1.
    pub number: u64,
    pub head: Head,
    pub timing: Timing,
    pub mined_count: u64,
    /// How many stakes the engine's tasks are looking after.
    pub stakes_in_hand: usize,
}

/// What this process may sign in a round, given that others may sign for the same account.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum MaySign {
    Anything,
    /// Only what is harmless to sign twice: urgent calls, claims, and new prices for what has a nonce already.
    NoNewPayments,
    Nothing,
}

/// A new payment is signed only once the journal has shown what other processes signed, and under the signing lock.
/// An urgent call cannot wait for either. After a long wait the lock's holder is taken to be suspended: the lock is
/// then ignored, and nothing but new payments goes on waiting for the journal.
fn may_sign(requests: &[PendingRequest], has_read_journal: bool, has_lock: bool, waited: Duration) -> MaySign {
    let has_waited_enough = waited >= Wait::SigningLock.duration();
    if has_read_journal && (has_lock || has_waited_enough) {
        return MaySign::Anything;
    }
    let has_urgent = requests.iter().any(PendingRequest::is_urgent);
    let has_harmless = requests.iter().any(|pending| !pending.is_new_payment());
    if has_urgent || (has_harmless && has_waited_enough) { MaySign::NoNewPayments } else { MaySign::Nothing }
}

/// How many games' endings to keep gas for while the journal cannot be read. Another process may have a stake too.
fn endings_owed_unread(at_last_read: usize, stakes_in_hand: usize) -> usize {
    at_last_read.max(stakes_in_hand).max(1)
}

pub struct Sender {
    chain: Chain,
    journal: Journal,
    key: PrivateKeySigner,
    pub outbox: Outbox,
    pub writes: WriteQueue,
    estimates: Estimates,
    last_tip: u128,
    /// How many stakes could still need a call to end their game, when the journal was last read.
    endings_owed: usize,
    signing_lock: Option<SigningLock>,
    waiting_for_lock_since: Option<Instant>,
}

impl Sender {
    pub fn new(chain: Chain, journal: Journal, key: PrivateKeySigner, wakeup: Wakeup) -> Self {
        let writes = WriteQueue::new(journal.clone(), wakeup.clone());
        let estimates = Estimates::new(chain.clone(), key.address(), wakeup);
        Self {
            chain,
            journal,
            key,
            outbox: Outbox::default(),
            writes,
            estimates,
            last_tip: USUAL_TIP,
            endings_owed: 0,
            signing_lock: None,
            waiting_for_lock_since: None,
        }
    }

    pub fn keep_only(&mut self, intents: &BTreeSet<B256>) {
        self.outbox.keep_only(intents);
        self.estimates.keep_only(intents);
    }

    pub fn stop_waiting_for_lock(&mut self) {
        self.waiting_for_lock_since = None;
    }

    /// Call this after sending, so that the node gives the lock's next holder the next nonce. The lock is kept while a
    /// signed transaction waits for the disk, since neither the node nor the journal shows that transaction.
    pub fn release_lock(&mut self) {
        let mut unsaved = self.outbox.slots.values().filter_map(|slot| slot.unsaved);
        if unsaved.all(|write| self.writes.outcome(write).is_some()) {
            self.signing_lock = None;
        }
    }

    /// The next time that a failed signing, a refused transaction or the signing lock is to be tried again.
    pub fn next_retry(&self) -> Option<Instant> {
        let refusals = self.outbox.slots.values().filter_map(|slot| Some(&slot.refusal.as_ref()?.1));
        let retries = refusals.chain(self.outbox.backoffs.values()).map(Backoff::retry_at);
        let lock_retry = self.waiting_for_lock_since.map(|_| Instant::now() + Duration::from_millis(20));
        retries.filter(|time| *time > Instant::now()).chain(lock_retry).min()
    }

    /// Signs, saves and sends what a round calls for, and gives whether anything was sent. Each request comes with its
    /// fee ceiling. `unread` has the intents of tasks whose reads failed in this round, which keep their nonces.
    pub async fn deliver(&mut self, mut requests: Vec<(TxRequest, u128)>, unread: &[B256], poll: Poll) -> bool {
        requests.sort_by_key(|(request, _)| (request.priority, request.time_left));
        let mut requests: Vec<PendingRequest> =
            requests.into_iter().filter_map(|(request, ceiling)| self.prepare(request, ceiling, poll)).collect();

        let mut to_send = self.release_saved(&requests);
        // A request whose transaction has just been taken back starts afresh in the next round.
        requests.retain(|pending| !matches!(pending.position, Position::Waiting(_)) || self.outbox.has(pending.intent));

        if requests.iter().any(|pending| self.needs_work(pending, poll)) {
            to_send.extend(self.sign_and_save(requests, unread, poll).await);
        } else {
            self.stop_waiting_for_lock();
        }
        self.send(to_send, poll.head).await
    }

    /// Plans for as many of the requests as [`may_sign`] allows, and gives the nonces that are ready to send.
    async fn sign_and_save(&mut self, mut requests: Vec<PendingRequest>, unread: &[B256], poll: Poll) -> ToSend {
        let journaled = self.lock_and_read_journal(&requests, poll).await;
        let waited = self.waiting_for_lock_since.get_or_insert_with(Instant::now).elapsed();
        match may_sign(&requests, journaled.is_some(), self.signing_lock.is_some(), waited) {
            MaySign::Anything => self.stop_waiting_for_lock(),
            MaySign::NoNewPayments => requests.retain(|pending| !pending.is_new_payment()),
            MaySign::Nothing => return ToSend::new(),
        }
        let endings_owed = match journaled {
            Some(journaled) => {
                self.merge(journaled, poll.head);
                self.endings_owed
            }
            None => endings_owed_unread(self.endings_owed, poll.stakes_in_hand),
        };
        let plan = self.plan(&mut requests, unread, poll, endings_owed).await;
        self.save(plan, &requests).await
    }

    /// Finds where a request stands, and keeps its gas estimate coming. Gives `None` if it sits out this round.
    fn prepare(&mut self, request: TxRequest, ceiling: u128, poll: Poll) -> Option<PendingRequest> {
        let intent = request.call.intent();
        let position = self.outbox.position(&request, intent, poll.mined_count);
        let mut pending = PendingRequest { request, intent, ceiling, position, estimate: None };

        // An urgent call can do without an estimate, and a call that is waiting to be mined has its gas limit.
        let depends_on_estimate = !pending.is_urgent() && !matches!(position, Position::Waiting(_));
        if let Err(error) = self.estimates.collect(intent)
            && depends_on_estimate
        {
            self.outbox.record_failure(intent, error);
        }
        if let Position::Spent(nonce) = position {
            pending.position = self.position_after_spent(&pending, nonce, poll)?;
        }
        if pending.position == Position::Unsigned && self.outbox.is_backing_off(intent) {
            self.estimates.forget(intent);
            return None;
        }
        if self.needs_estimate(&pending, poll) {
            self.estimates.ask(&pending, poll.head);
        }
        pending.estimate = self.estimates.gas(intent);
        Some(pending)
    }

    /// A task that still wants a call whose nonce is spent suggests that the call failed or was displaced. The call
    /// then counts as unsigned again, but only from the next poll on, since one poll could mislead. Gives `None` for a
    /// call that must never get a second nonce.
    fn position_after_spent(&mut self, pending: &PendingRequest, nonce: u64, poll: Poll) -> Option<Position> {
        if pending.request.priority.happens_once() || pending.request.displaces.is_some() {
            return None;
        }
        let slot = self.outbox.slots.get_mut(&nonce)?;
        let Some(spent_at_poll) = slot.spent_at_poll else {
            slot.spent_at_poll = Some(poll.number);
            self.estimates.forget(pending.intent);
            self.estimates.ask(pending, poll.head);
            return Some(Position::Spent(nonce));
        };
        Some(if spent_at_poll < poll.number { Position::Unsigned } else { Position::Spent(nonce) })
    }

    fn needs_estimate(&self, pending: &PendingRequest, poll: Poll) -> bool {
        match pending.position {
            Position::Unsigned => !pending.is_urgent() && self.estimates.gas(pending.intent).is_none(),
            // The node may have refused the transaction for its gas limit.
            Position::Waiting(nonce) => {
                let slot = &self.outbox.slots[&nonce];
                slot.refusal.is_some()
                    && slot.resend_reason(poll.head, poll.timing, pending.ceiling, Instant::now()).is_some()
            }
            Position::Spent(_) => false,
        }
    }

    /// Whether there is something to sign or to send again for this request now.
    fn needs_work(&self, pending: &PendingRequest, poll: Poll) -> bool {
        match pending.position {
            Position::Unsigned => pending.estimate.is_some() || pending.is_urgent() || pending.is_blank(),
            Position::Waiting(nonce) => {
                let slot = &self.outbox.slots[&nonce];
                slot.unsaved.is_none()
                    && slot.resend_reason(poll.head, poll.timing, pending.ceiling, Instant::now()).is_some()
            }
            Position::Spent(_) => false,
        }
    }

    /// Gives the nonces whose transactions were waiting for the disk and are now saved. A transaction is taken back if
    /// its write failed, or if an urgent call would have to wait behind it.
    fn release_saved(&mut self, requests: &[PendingRequest]) -> ToSend {
        let urgent_is_unsigned =
            requests.iter().any(|pending| pending.is_urgent() && pending.position == Position::Unsigned);
        let unsaved: Vec<_> =
            self.outbox.slots.iter().filter_map(|(nonce, slot)| Some((*nonce, slot.unsaved?))).collect();
        let mut released = ToSend::new();
        for (nonce, write) in unsaved {
            match self.writes.outcome(write) {
                Some(Ok(())) => {
                    released.insert(nonce, false);
                }
                Some(Err(error)) => {
                    // The write has already waited for the disk, and a second try would only wait as long again.
                    if let Some(intent) = self.take_back(nonce) {
                        self.outbox.fail_now(intent, error);
                    }
                }
                None if urgent_is_unsigned => {
                    self.take_back(nonce);
                }
                None => {}
            }
        }
        released
    }

    /// Removes an unsent transaction from the outbox and the journal, and gives its intent.
    fn take_back(&mut self, nonce: u64) -> Option<B256> {
        let attempt = self.outbox.withdraw(nonce)?;
        let intent = attempt.intent;
        self.writes.push(move |database| attempt.delete(database));
        Some(intent)
    }

    /// Takes the signing lock if it is free, and then reads the journal. Gives `None` if the read fails or is slow.
    async fn lock_and_read_journal(&mut self, requests: &[PendingRequest], poll: Poll) -> Option<Signed> {
        let chain_id = self.chain.id();
        let account = self.key.address();
        let account_id = account_id(&self.chain, account);
        // Another process may have signed the same stake, and seen it mined, since this task began. So for a new
        // stake the game's mined transactions are read too.
        let games_with_new_stakes: Vec<GameRef> = requests
            .iter()
            .filter(|pending| pending.request.priority == Priority::Stake && pending.position == Position::Unsigned)
            .filter_map(|pending| pending.request.game.clone())
            .collect();
        let read = move |journal: &Journal| -> Result<Signed> {
            let mut attempts = Vec::new();
            for game in &games_with_new_stakes {
                attempts.extend(journal.attempts_for(&account_id, game)?);
            }
            attempts.extend(journal.open_attempts_from(&account_id, poll.mined_count)?);
            let mut stakes = journal.stakes()?;
            stakes.retain(|stake| stake.scope.chain_id == chain_id && stake.scope.player == account);
            Ok(Signed { attempts, stakes })
        };

        let patience = Wait::DiskInRound.duration();
        let has_lock = self.signing_lock.is_some();
        let locking_and_reading = self.journal.off_thread(move |journal| {
            let new_lock = if has_lock { None } else { journal.lock_signing(account, patience / 2) };
            Ok((new_lock, read(journal)))
        });
        let (new_lock, journaled) = timeout(patience, locking_and_reading).await.ok()?.ok()?;
        if !has_lock {
            self.signing_lock = new_lock;
        }
        if let Err(error) = &journaled {
            for pending in requests.iter().filter(|pending| pending.is_new_payment()) {
                self.outbox.record_failure(pending.intent, error.clone());
            }
        }
        journaled.ok()
    }

    /// Brings the outbox up to date with the journal.
    fn merge(&mut self, Signed { attempts, stakes }: Signed, head: Head) {
        self.endings_owed = stakes.iter().filter(|stake| !stake.revealed).count();
        self.outbox.adopt(attempts, head);
        self.outbox.release_nonces(|game| stakes.iter().all(|stake| stake.game != *game));
    }

    async fn plan(
        &mut self,
        requests: &mut [PendingRequest],
        unread: &[B256],
        poll: Poll,
        endings_owed: usize,
    ) -> Plan {
        let data_bytes = requests.iter().map(|pending| pending.request.call.data.len()).max().unwrap_or(0);
        let is_urgent = requests.iter().any(PendingRequest::is_urgent);
        let snapshot = FeeSnapshot { endings_owed, ..self.survey(poll, data_bytes, is_urgent).await };
        // Another process may have signed the same calls, and the survey may have corrected the mined count.
        for pending in requests.iter_mut() {
            let position = self.outbox.position(&pending.request, pending.intent, snapshot.mined_count);
            let is_being_repeated = matches!(position, Position::Spent(_))
                && pending.position == Position::Unsigned
                && !pending.request.priority.happens_once();
            if !is_being_repeated {
                pending.position = position;
            }
        }
        let plan = plan(&self.outbox, &self.key, snapshot, requests, unread);
        plan.enter_in(&mut self.outbox);
        plan
    }

    /// Asks the node for the figures that pricing needs. Each has a fallback, so an urgent call waits only briefly for
    /// them.
    async fn survey(&mut self, poll: Poll, data_bytes: usize, is_urgent: bool) -> FeeSnapshot {
        async fn within<T>(patience: Duration, request: impl Future<Output = Result<T>>) -> Option<T> {
            timeout(patience, request).await.ok()?.ok()
        }
        let chain = self.chain.optional();
        let account = self.key.address();
        let Poll { head, timing, mut mined_count, .. } = poll;
        let patience = chain.optional_wait() * if is_urgent { 2 } else { 5 };
        let (pooled_count, tip, balance, l1_fee) = tokio::join!(
            within(patience, chain.pooled_count(account)),
            within(patience, chain.tip(head)),
            within(patience, chain.balance(account, head.number)),
            within(patience, chain.l1_fee(data_bytes, head)),
        );
        // Counts that are far apart cannot both be right. The mined count is read again, and if they still differ the
        // pooled count is ignored.
        let agree = |mined: u64, pooled: u64| {
            mined.abs_diff(pooled) <= (MOST_UNKNOWN + self.outbox.slots.range(mined..).count()) as u64
        };
        if pooled_count.is_some_and(|pooled| !agree(mined_count, pooled)) {
            mined_count = within(patience, chain.mined_count(account, head.number)).await.unwrap_or(mined_count);
        }
        let pooled_count = pooled_count.filter(|pooled| agree(mined_count, *pooled)).unwrap_or(mined_count);
        self.last_tip = tip.unwrap_or(self.last_tip);
        let l1_fee = l1_fee.unwrap_or_default();
        let balance = balance.unwrap_or(U256::MAX);
        let settling_gas = chain.known_storage_gas().unwrap_or(USUAL_STORAGE_GAS) + SETTLING_GAS_OVER_PROBE;
        FeeSnapshot {
            chain_id: chain.id(),
            account,
            head,
            timing,
            tip: self.last_tip,
            l1_fee,
            balance,
            mined_count,
            pooled_count,
            settling_gas,
            endings_owed: 0,
            now: Instant::now(),
            wall_time: clock::now(),
        }
    }

    /// Reports the plan's notices, writes its signings to the journal, and gives the nonces that may be sent now. A new
    /// payment is held back until it is on disk. Any other transaction goes even if the disk is slow.
    async fn save(&mut self, plan: Plan, requests: &[PendingRequest]) -> ToSend {
        let Plan { signed, mut to_send, notices, .. } = plan;
        for notice in notices {
            self.chain.notify(notice);
        }
        let mut may_go_unsaved = false;
        for Signing { attempt, must_be_saved } in signed {
            let nonce = attempt.nonce();
            let account_id = account_id(&self.chain, self.key.address());
            let write = self.writes.push(move |database| attempt.insert(database, &account_id));
            if !must_be_saved {
                may_go_unsaved = true;
            } else if let Some(slot) = self.outbox.slots.get_mut(&nonce) {
                slot.unsaved = Some(write);
                to_send.remove(&nonce);
            }
        }
        let is_saved = self.writes.flush(Instant::now() + Wait::DiskInRound.duration()).await;
        if !is_saved && may_go_unsaved {
            let slow = || Error::new(ErrorKind::Journal, "the journal is locked, or its disk is slow");
            self.chain
                .notify(Notice::Survived(self.writes.failure().cloned().unwrap_or_else(slow), Coping::SendingUnsaved));
        }
        for pending in requests.iter().filter(|pending| pending.is_urgent()) {
            if let Some(backoff) = self.outbox.backoffs.get(&pending.intent) {
                self.chain.notify(Notice::Survived(backoff.error.clone(), Coping::Retrying));
            }
        }
        to_send.extend(self.release_saved(&[]));
        to_send
    }

    /// Sends in the order of the nonces, and gives whether there was anything to send.
    async fn send(&mut self, to_send: ToSend, head: Head) -> bool {
        for (nonce, is_urgent) in &to_send {
            let Some(slot) = self.outbox.slots.get_mut(nonce) else { continue };
            slot.unsaved = None;
            let sent = self.chain.send(slot.last().bytes(), *is_urgent).await;
            slot.last_sent = Some((head.number, Instant::now()));
            slot.sendings += 1;
            let earlier = slot.refusal.take().map(|(_, backoff)| backoff);
            let Sent::Refused(refusal, error) = sent else { continue };
            tracing::debug!(nonce, ?refusal, "refused");
            let is_unreachable = error.kind() == ErrorKind::Unreachable;
            match earlier {
                None => self.chain.notify(Notice::RetryingTransaction { nonce: *nonce, refusal: error.clone() }),
                Some(_) => self.chain.notify(Notice::Survived(error.clone(), Coping::TryingOtherWays)),
            }
            slot.refusal = Some((refusal, Backoff::after(earlier.as_ref(), error)));
            if is_unreachable {
                break;
            }
        }
        !to_send.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::call::Call;

    #[test]
    fn a_new_payment_is_never_signed_before_the_journal_is_read() {
        use MaySign::{Anything, NoNewPayments, Nothing};
        use Priority::{Claim, Stake, Urgent};

        let unsigned = |priority: &Priority| PendingRequest {
            request: TxRequest::new(Call::blank(), *priority, None),
            intent: B256::ZERO,
            ceiling: 0,
            position: Position::Unsigned,
            estimate: None,
        };
        let briefly = Duration::ZERO;
        let long = Wait::SigningLock.duration();
        // The requests, whether the journal was read, whether the lock is held, and how long it was waited for.
        for (priorities, has_read_journal, has_lock, waited, expected) in [
            (vec![Stake], true, true, briefly, Anything),
            (vec![Stake], true, false, long, Anything),
            (vec![Stake, Claim], true, false, briefly, Nothing),
            (vec![Stake], false, true, long, Nothing),
            (vec![Stake, Claim], false, false, long, NoNewPayments),
            (vec![Urgent, Stake], false, false, briefly, NoNewPayments),
        ] {
            let requests: Vec<_> = priorities.iter().map(unsigned).collect();
            assert_eq!(may_sign(&requests, has_read_journal, has_lock, waited), expected, "{priorities:?}");
        }
    }

    #[test]
    fn gas_is_kept_for_reveals_even_if_the_journal_cannot_be_read() {
        assert_eq!([(0, 0), (3, 1), (1, 4)].map(|(read, in_hand)| endings_owed_unread(read, in_hand)), [1, 3, 4]);
    }
}
