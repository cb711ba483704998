//! Carrying out a round's orders: gathering what a plan needs, saving what it signs, and sending.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use alloy::primitives::{B256, U256};
use alloy::signers::local::PrivateKeySigner;
use tokio::time::{Instant, timeout};

use super::background_job::{BackgroundJob, Wakeup};
use super::fee_snapshot::FeeSnapshot;
use super::funds::SETTLING_GAS_OVER_PROBE;
use super::outbox::{Backoff, Outbox, PendingRequest, Position};
use super::plan::{MOST_UNKNOWN, Plan, Planner};
use super::write_queue::WriteQueue;
use super::{Priority, TxRequest, account_id};
use crate::eth::{Chain, Head, Notice, Sent, Timing};
use crate::store::journal::{Attempt, GameRef, Journal, SigningLock, Stake};
use crate::util::waits::Wait;
use crate::{Error, ErrorKind, Result};

/// If the node will not suggest a tip.
const USUAL_TIP: u128 = 1_000_000_000;
/// The storage probe's gas at Osaka prices, if this process has not measured it.
const USUAL_STORAGE_GAS: u64 = 240_000;

/// What the journal says of the account, other processes included.
struct Shared {
    attempts: Vec<Attempt>,
    stakes: Vec<Stake>,
}

/// One look at the chain.
#[derive(Clone, Copy)]
pub struct Poll {
    /// Counts from 1.
    pub number: u64,
    pub head: Head,
    pub timing: Timing,
    pub mined_count: u64,
}

#[derive(Default)]
struct Estimate {
    gas: Option<u64>,
    asking: Option<BackgroundJob<Result<u64>>>,
}

pub struct Sender {
    chain: Chain,
    journal: Journal,
    key: PrivateKeySigner,
    wakeup: Wakeup,
    pub outbox: Outbox,
    pub writes: WriteQueue,
    estimates: BTreeMap<B256, Estimate>,
    last_tip: u128,
    signing_lock: Option<SigningLock>,
    waiting_for_lock_since: Option<Instant>,
}

impl Sender {
    pub fn new(chain: Chain, journal: Journal, key: PrivateKeySigner, wakeup: Wakeup) -> Self {
        let writes = WriteQueue::new(journal.clone(), wakeup.clone());
        let (outbox, estimates) = Default::default();
        Self {
            chain,
            journal,
            key,
            wakeup,
            outbox,
            writes,
            estimates,
            last_tip: USUAL_TIP,
            signing_lock: None,
            waiting_for_lock_since: None,
        }
    }

    pub fn keep_only(&mut self, intents: &BTreeSet<B256>) {
        self.outbox.keep_only(intents);
        self.estimates.retain(|intent, _| intents.contains(intent));
    }

    /// There is nothing to sign.
    pub fn rest(&mut self) {
        self.waiting_for_lock_since = None;
    }

    /// Call it after sending, so that the node tells the next to sign the next nonce. The turn is kept while a signed
    /// transaction waits for the disk, since neither the node nor the journal shows that one.
    pub fn release_lock(&mut self) {
        let mut unsaved = self.outbox.slots.values().filter_map(|slot| slot.unsaved);
        if unsaved.all(|write| self.writes.outcome(write).is_some()) {
            self.signing_lock = None;
        }
    }

    /// When something that failed is to be tried again.
    pub fn next_retry(&self) -> Option<Instant> {
        let refusals = self.outbox.slots.values().filter_map(|slot| Some(&slot.refusal.as_ref()?.1));
        let retries = refusals.chain(self.outbox.backoffs.values()).map(Backoff::retry_at);
        let signing_lock = self.waiting_for_lock_since.map(|_| Instant::now() + Duration::from_millis(20));
        retries.filter(|time| *time > Instant::now()).chain(signing_lock).min()
    }

    /// Each order comes with its fee ceiling. Gives whether anything was sent.
    pub async fn deliver(&mut self, mut requests: Vec<(TxRequest, u128)>, held: &[B256], poll: Poll) -> bool {
        requests.sort_by_key(|(request, _)| (request.priority, request.time_left));
        let mut requests: Vec<PendingRequest> =
            requests.into_iter().filter_map(|(request, ceiling)| self.prepare(request, ceiling, poll)).collect();
        let mut to_send = self.release_saved(&requests);
        requests.retain(|pending| !matches!(pending.position, Position::Waiting(_)) || self.outbox.has(pending.intent));
        if requests.iter().any(|pending| self.needs_work(pending, poll)) {
            let shared = self.lock_and_read_journal(&requests, poll).await;
            // Money moves only once it is known what other processes have signed. A rescue cannot wait for that.
            let waited = self.waiting_for_lock_since.get_or_insert_with(Instant::now).elapsed();
            let may_sign_anything =
                shared.is_some() && (self.signing_lock.is_some() || waited >= Wait::SigningLock.duration());
            if may_sign_anything {
                self.rest();
            } else {
                requests.retain(|pending| {
                    pending.position != Position::Unsigned || !pending.request.priority.happens_once()
                });
            }
            if requests
                .iter()
                .any(|pending| may_sign_anything || pending.is_urgent() || waited >= Wait::SigningLock.duration())
            {
                let reveals_owed = shared.map_or(0, |shared| self.merge(shared, poll.head));
                let plan = self.plan(&mut requests, held, poll, reveals_owed).await;
                to_send.extend(self.save(plan, &requests).await);
            }
        } else {
            self.rest();
        }
        self.send(to_send, poll.head).await
    }

    /// `None` if there is nothing to do about it in this round.
    fn prepare(&mut self, request: TxRequest, ceiling: u128, poll: Poll) -> Option<PendingRequest> {
        let intent = request.call.intent();
        let position = self.outbox.position(&request, intent, poll.mined_count);
        let mut pending = PendingRequest { request, intent, ceiling, position, estimate: None };
        let estimate = self.estimates.entry(intent).or_default();
        match BackgroundJob::collect(&mut estimate.asking) {
            Some(Ok(gas)) => estimate.gas = Some(gas),
            Some(Err(error)) if !matches!(position, Position::Waiting(_)) && !pending.is_urgent() => {
                self.outbox.record_failure(intent, error)
            }
            _ => {}
        }

        let mut wants_fresh_estimate = false;
        if let Position::Spent(nonce) = position {
            let slot = self
                .outbox
                .slots
                .get_mut(&nonce)
                .filter(|_| !pending.request.priority.happens_once() && pending.request.displaces.is_none())?;
            // Its nonce is spent and the game still wants it, so it failed or was displaced. One look could mislead.
            if slot.spent_at_poll.is_none() {
                slot.spent_at_poll = Some(poll.number);
                estimate.gas = None;
                wants_fresh_estimate = true;
            } else if slot.spent_at_poll < Some(poll.number) {
                pending.position = Position::Unsigned;
            }
        }
        let is_pausing = self.outbox.backoffs.get(&intent).is_some_and(|backoff| Instant::now() < backoff.retry_at());
        if is_pausing && pending.position == Position::Unsigned {
            estimate.gas = None;
            return None;
        }
        wants_fresh_estimate |= match pending.position {
            Position::Unsigned => !pending.is_urgent() && estimate.gas.is_none(),
            Position::Waiting(nonce) => {
                let slot = &self.outbox.slots[&nonce];
                slot.refusal.is_some() && slot.resend_reason(poll.head, poll.timing, ceiling).is_some()
            }
            Position::Spent(_) => false,
        };
        if wants_fresh_estimate && estimate.asking.is_none() && !pending.is_blank() {
            let chain = self.chain.clone();
            let from = self.key.address();
            let call = pending.request.call.clone();
            let asking = async move { chain.estimate(from, &call, poll.head.number).await };
            estimate.asking = Some(BackgroundJob::start(&self.wakeup, asking));
        }
        pending.estimate = estimate.gas;
        Some(pending)
    }

    fn needs_work(&self, pending: &PendingRequest, poll: Poll) -> bool {
        match pending.position {
            Position::Unsigned => pending.estimate.is_some() || pending.is_urgent() || pending.is_blank(),
            Position::Waiting(nonce) => {
                let slot = &self.outbox.slots[&nonce];
                slot.unsaved.is_none() && slot.resend_reason(poll.head, poll.timing, pending.ceiling).is_some()
            }
            Position::Spent(_) => false,
        }
    }

    /// Gives the nonces whose transactions were waiting for the disk and are now saved. A transaction is taken back if
    /// its write failed, or if an urgent call would have to wait behind it.
    fn release_saved(&mut self, requests: &[PendingRequest]) -> BTreeMap<u64, bool> {
        let urgent_is_unsigned =
            requests.iter().any(|pending| pending.is_urgent() && pending.position == Position::Unsigned);
        let unsaved: Vec<_> =
            self.outbox.slots.iter().filter_map(|(nonce, slot)| Some((*nonce, slot.unsaved?))).collect();
        let mut released = BTreeMap::new();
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

    /// Takes the turn if it is free, and gives what the journal says if it answered in time.
    async fn lock_and_read_journal(&mut self, requests: &[PendingRequest], poll: Poll) -> Option<Shared> {
        let chain_id = self.chain.id();
        let account = self.key.address();
        let account_id = account_id(&self.chain, self.key.address());
        // Another process may have signed the same stake, and seen it mined, since this one began.
        let is_new_stake = |pending: &&PendingRequest| {
            pending.request.priority == Priority::Stake && pending.position == Position::Unsigned
        };
        let games: Vec<GameRef> =
            requests.iter().filter(is_new_stake).filter_map(|pending| pending.request.game.clone()).collect();
        let read = move |journal: &Journal| {
            let owned = games.iter().map(|game| journal.attempts_for(&account_id, game));
            let attempts =
                owned.chain([journal.open_attempts_from(&account_id, poll.mined_count)]).collect::<Result<Vec<_>>>()?;
            let mut stakes = journal.stakes()?;
            stakes.retain(|stake| (stake.scope.chain_id, stake.scope.player) == (chain_id, account));
            Ok(Shared { attempts: attempts.concat(), stakes })
        };
        let has_lock = self.signing_lock.is_some();
        let taking = self.journal.off_thread(move |journal| {
            let taken = if has_lock { None } else { journal.lock_signing(account, Wait::DiskInRound.duration() / 2) };
            Ok((taken, read(journal)))
        });
        let (taken, shared) = timeout(Wait::DiskInRound.duration(), taking).await.ok()?.ok()?;
        self.signing_lock = self.signing_lock.take().or(taken);
        if let Err::<_, Error>(error) = &shared {
            let unsigned = requests
                .iter()
                .filter(|pending| pending.position == Position::Unsigned && pending.request.priority.happens_once());
            unsigned.for_each(|pending| self.outbox.record_failure(pending.intent, error.clone()));
        }
        shared.ok()
    }

    /// Gives how many reveals the account owes.
    fn merge(&mut self, Shared { attempts, stakes }: Shared, head: Head) -> usize {
        self.outbox.adopt(attempts, head);
        self.outbox.release_nonces(|game| stakes.iter().all(|stake| stake.game != *game));
        stakes.iter().filter(|stake| !stake.revealed).count()
    }

    async fn plan(&mut self, requests: &mut [PendingRequest], held: &[B256], poll: Poll, reveals_owed: usize) -> Plan {
        let data_bytes = requests.iter().map(|pending| pending.request.call.data.len()).max().unwrap_or(0);
        let snapshot = FeeSnapshot {
            reveals_owed,
            ..self.survey(poll, data_bytes, requests.iter().any(PendingRequest::is_urgent)).await
        };
        // Another process may have signed the same calls, and the survey may have put the count right.
        for pending in requests.iter_mut() {
            pending.position = match self.outbox.position(&pending.request, pending.intent, snapshot.mined_count) {
                Position::Spent(_)
                    if pending.position == Position::Unsigned && !pending.request.priority.happens_once() =>
                {
                    Position::Unsigned
                }
                position => position,
            };
        }
        Planner { outbox: &mut self.outbox, key: &self.key, snapshot, plan: Plan::default() }.make(requests, held)
    }

    /// Each figure has a stand-in, so a rescue waits only briefly for any.
    async fn survey(&mut self, poll: Poll, data_bytes: usize, urgent: bool) -> FeeSnapshot {
        async fn within<T>(patience: Duration, request: impl Future<Output = Result<T>>) -> Option<T> {
            timeout(patience, request).await.ok()?.ok()
        }
        let chain = self.chain.optional();
        let account = self.key.address();
        let Poll { head, timing, mut mined_count, .. } = poll;
        let patience = chain.optional_wait() * if urgent { 2 } else { 5 };
        let (pooled_count, tip, balance, l1_fee) = tokio::join!(
            within(patience, chain.pooled_count(account)),
            within(patience, chain.tip(head)),
            within(patience, chain.balance(account, head.number)),
            within(patience, chain.l1_fee(data_bytes, head)),
        );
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
            reveals_owed: 0,
        }
    }

    /// Gives what may be sent now.
    async fn save(&mut self, plan: Plan, requests: &[PendingRequest]) -> BTreeMap<u64, bool> {
        let Plan { signed, mut to_send, notices } = plan;
        for notice in notices {
            match notice {
                Notice::Progress(news) => self.chain.tell(news),
                Notice::Warning(warning) => self.chain.warn(warning),
            }
        }
        let mut goes_unsaved = false;
        for (attempt, must_be_saved) in signed {
            let nonce = attempt.nonce();
            let account_id = account_id(&self.chain, self.key.address());
            let write = self.writes.push(move |database| attempt.insert(database, &account_id));
            goes_unsaved |= !must_be_saved;
            if must_be_saved && let Some(slot) = self.outbox.slots.get_mut(&nonce) {
                slot.unsaved = Some(write);
                to_send.remove(&nonce);
            }
        }
        if !self.writes.flush(Instant::now() + Wait::DiskInRound.duration()).await && goes_unsaved {
            let slow = || Error::new(ErrorKind::Journal, "the journal is locked, or its disk is slow");
            self.chain.warn(self.writes.failure().cloned().unwrap_or_else(slow).and("sending from memory"));
        }
        for pending in requests.iter().filter(|pending| pending.is_urgent()) {
            if let Some(backoff) = self.outbox.backoffs.get(&pending.intent) {
                self.chain.warn(backoff.error.clone().and("this goes on trying"));
            }
        }
        to_send.extend(self.release_saved(&[]));
        to_send
    }

    async fn send(&mut self, to_send: BTreeMap<u64, bool>, head: Head) -> bool {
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
                None => self.chain.tell(format!("Retrying the transaction with nonce {nonce}: {error}")),
                Some(_) => self.chain.warn(error.clone().and("this goes on trying in other ways")),
            }
            slot.refusal = Some((refusal, Backoff::after(earlier.as_ref(), error)));
            if is_unreachable {
                break;
            }
        }
        !to_send.is_empty()
    }
}
