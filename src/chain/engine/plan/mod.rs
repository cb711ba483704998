//! What to sign and send in one round. [`plan`] is a pure function: the sender gathers its figures, and carries it out.
//!
//! The chain mines an account's transactions in the order of their nonces, so one that is stuck blocks all later ones.
//! Three terms are this module's own:
//!
//! - A call is **urgent** if a stake is lost unless it is mined by a deadline. The plan goes furthest to clear the way
//!   for an urgent call, even replacing a stake or another wallet app's transaction.
//! - A **blank** is an empty transaction, which only uses up its nonce so that later ones can be mined.
//! - A nonce is **wanted** if a task asks, in this round, for the call that was last signed with it.
//!
//! The plan has two steps.
//!
//! 1. Go through the unmined nonces, from the last that is wanted down to the first, so that each knows what is
//!    [`WaitingBehind`] it. [`decide()`] leaves the nonce's transaction, resends it, reprices it or replaces it with a
//!    blank. A price so rises at most once in a round, however many transactions wait behind it.
//! 2. Give each call that has no transaction the next free nonce, the most urgent first. A new urgent call does not wait
//!    to find itself blocked: earlier transactions that offer less than the base fee are repriced at once.

mod decide;

use std::collections::{BTreeMap, BTreeSet};

use alloy::consensus::{SignableTransaction, TxEip1559};
use alloy::primitives::{B256, U256};
use alloy::signers::local::PrivateKeySigner;

use self::decide::{Case, NonceAction, NonceView, WaitingBehind, decide};
use super::fee_snapshot::{FeeSnapshot, UnpricedTx};
use super::fees::Fees;
use super::funds::over_ceiling;
use super::outbox::{Outbox, PendingRequest, Position};
use crate::chain::notice::Notice;
use crate::rules::signing::sign_hash;
use crate::store::journal::Attempt;
use crate::{Error, Result};

/// The node is not believed if it counts more than this many pooled transactions of other wallet apps.
pub const MOST_UNKNOWN: usize = 16;

/// The nonces to send, each with whether an urgent call depends on it. Those that do go to every endpoint at once.
pub type ToSend = BTreeMap<u64, bool>;

#[derive(Default)]
pub struct Plan {
    /// Earlier signings that become their nonce's latest again, since the node lacks the call that was signed after them.
    revived: Vec<Attempt>,
    pub signed: Vec<Signing>,
    /// The calls that could not be signed, by their intents.
    failed: Vec<(B256, Error)>,
    pub to_send: ToSend,
    pub notices: Vec<Notice>,
}

impl Plan {
    pub fn enter_in(&self, outbox: &mut Outbox) {
        for attempt in &self.revived {
            outbox.add(attempt.clone());
        }
        for Signing { attempt, .. } in &self.signed {
            outbox.backoffs.remove(&attempt.intent);
            outbox.add(attempt.clone());
        }
        for (intent, error) in &self.failed {
            outbox.record_failure(*intent, error.clone());
        }
    }
}

/// A transaction that was signed in this round, and is still to be written to the journal.
pub struct Signing {
    pub attempt: Attempt,
    /// The transaction must not be sent until it is on disk.
    pub must_be_saved: bool,
}

/// `requests` has the most urgent first. `unread` has the intents of tasks whose reads failed in this round: they could
/// not ask for their calls, but keep their nonces.
pub fn plan(
    outbox: &Outbox,
    key: &PrivateKeySigner,
    snapshot: FeeSnapshot,
    requests: &[PendingRequest],
    unread: &[B256],
) -> Plan {
    let mut planner = Planner { outbox: outbox.clone(), key, snapshot, plan: Plan::default() };
    planner.visit_unmined_nonces(requests);
    planner.sign_new_requests(requests, unread);
    planner.plan
}

struct Planner<'a> {
    /// A copy, as it will be once the plan so far has been carried out.
    outbox: Outbox,
    key: &'a PrivateKeySigner,
    snapshot: FeeSnapshot,
    plan: Plan,
}

impl Planner<'_> {
    /// Step 1 of the plan.
    fn visit_unmined_nonces(&mut self, requests: &[PendingRequest]) {
        let mut behind = None;
        for nonce in self.nonces_to_visit(requests).into_iter().rev() {
            let waiting_here = || requests.iter().filter(|pending| pending.position == Position::Waiting(nonce));
            if let Some(pending) = waiting_here().find(|pending| !self.yields_to_rival(nonce, pending)) {
                behind = self.visit_wanted(nonce, pending, behind);
                continue;
            }
            // Every request at this nonce has yielded to a rival, so the nonce is unwanted. Such a request counts as
            // waiting behind it, so that the rival is repriced or cleared.
            if behind.is_none()
                && let Some(yielding) = waiting_here().next()
            {
                behind = Some(WaitingBehind::held_up_by_rival(yielding));
            }
            self.visit(nonce, Case::Unwanted { behind });
        }
    }

    /// Every unmined nonce up to the last that a request waits at, in order. Past the range that the account can
    /// plausibly have in use, only the requests' own nonces count, so that one absurd nonce cannot make a long list.
    fn nonces_to_visit(&self, requests: &[PendingRequest]) -> Vec<u64> {
        let waiting: BTreeSet<u64> = requests.iter().filter_map(PendingRequest::waiting_at).collect();
        let first = self.snapshot.mined_count;
        let last = waiting.last().copied().unwrap_or(0);
        let plausible_end = first.saturating_add((self.outbox.slots.len() + MOST_UNKNOWN) as u64);
        let end = last.min(plausible_end);
        (first..end).chain(waiting.range(end..).copied()).collect()
    }

    /// A request does not bid against a rival that the node may have, since the rival may be a reveal.
    fn yields_to_rival(&self, nonce: u64, pending: &PendingRequest) -> bool {
        let slot = &self.outbox.slots[&nonce];
        let has_rival = slot.last().intent != pending.intent;
        has_rival && (slot.is_reserved(self.snapshot.now) || slot.is_blank() || self.snapshot.is_pooled(nonce))
    }

    /// Decides for a wanted nonce. Gives `behind`, with this transaction added if it is due to be sent again.
    fn visit_wanted(
        &mut self,
        nonce: u64,
        pending: &PendingRequest,
        behind: Option<WaitingBehind>,
    ) -> Option<WaitingBehind> {
        let slot = &self.outbox.slots[&nonce];
        // A stake or a transfer is sent only once it is on disk, so that a crash cannot give it a second nonce.
        if slot.unsaved.is_some() {
            return behind;
        }
        let Some(own_attempt) = slot.last_of(pending.intent) else { return behind };
        let reason = slot.resend_reason(self.snapshot.head, self.snapshot.timing, pending.ceiling, self.snapshot.now);
        let sendings = slot.sendings;
        if slot.last().intent != pending.intent {
            // The node does not have the rival, so the request's own transaction becomes the slot's latest again.
            let own_attempt = own_attempt.clone();
            self.outbox.add(own_attempt.clone());
            self.plan.revived.push(own_attempt);
        }
        self.visit(nonce, Case::Wanted { pending, reason, behind });
        match reason {
            Some(reason) => {
                Some(behind.unwrap_or_default().joined_by(pending, reason, sendings, self.snapshot.is_pooled(nonce)))
            }
            None => behind,
        }
    }

    fn visit(&mut self, nonce: u64, case: Case) {
        let time_left = case.time_left();
        let situation = NonceView { nonce, outbox: &self.outbox, snapshot: &self.snapshot, time_left };
        let decision = decide(&situation, case);
        self.apply(nonce, decision, case.concerns_urgent_call());
    }

    /// Signs what the decision calls for, and adds the nonce to those that are sent.
    fn apply(&mut self, nonce: u64, decision: NonceAction, is_urgent: bool) {
        match decision {
            NonceAction::Leave => return,
            NonceAction::Resend { notice } => self.plan.notices.extend(notice),
            NonceAction::Reprice { unpriced, fees, gas_limit, notice } => {
                // If the signing fails, the slot's earlier transaction is sent again.
                if self.sign(nonce, unpriced, fees, gas_limit, false).is_ok() {
                    self.plan.notices.extend(notice);
                }
            }
            NonceAction::Replace { fees, gas_limit } => {
                if self.sign(nonce, UnpricedTx::blank(), fees, gas_limit, false).is_err() {
                    return;
                }
                self.plan.notices.push(Notice::SendingBlank { nonce });
            }
        }
        self.plan.to_send.insert(nonce, is_urgent);
    }

    /// Step 2 of the plan.
    fn sign_new_requests(&mut self, requests: &[PendingRequest], unread: &[B256]) {
        let unsigned: Vec<&PendingRequest> =
            requests.iter().filter(|pending| pending.position == Position::Unsigned).collect();
        let mut free_nonce = self.snapshot.pooled_count.max(self.snapshot.mined_count);
        for (index, pending) in unsigned.iter().enumerate() {
            while self.is_taken(free_nonce, requests, unread) {
                free_nonce += 1;
            }
            let nonce = pending.request.displaces.unwrap_or(free_nonce);
            let urgent_left = unsigned[index..].iter().filter(|pending| pending.is_urgent()).count();
            match self.sign_new(pending, nonce, urgent_left.max(1)) {
                Ok(()) if pending.is_urgent() => self.visit_priced_out_before(nonce, pending.ceiling, requests),
                Ok(()) => {}
                Err(error) => self.plan.failed.push((pending.intent, error)),
            }
        }
    }

    /// Whether a nonce is in use although the node does not count it.
    fn is_taken(&self, nonce: u64, requests: &[PendingRequest], unread: &[B256]) -> bool {
        let slot = self.outbox.slots.get(&nonce);
        slot.is_some_and(|slot| slot.is_reserved(self.snapshot.now) || unread.contains(&slot.last().intent))
            || self.plan.to_send.contains_key(&nonce)
            || requests.iter().any(|pending| pending.position == Position::Waiting(nonce))
    }

    /// Signs a request's first transaction, unless it still lacks its gas estimate. The balance that is free for gas
    /// is split into `shares`, so that one urgent call leaves enough for the others.
    fn sign_new(&mut self, pending: &PendingRequest, nonce: u64, shares: usize) -> Result<()> {
        let Some(unpriced) = UnpricedTx::of(pending) else { return Ok(()) };
        let snapshot = &self.snapshot;
        if snapshot.head.base_fee > pending.ceiling && !pending.is_urgent() {
            return Err(over_ceiling(snapshot.head.base_fee, pending.ceiling));
        }
        let displaced = pending.request.displaces.and_then(|nonce| self.outbox.slots.get(&nonce));
        let usual = pending.request.call.tip.map_or(snapshot.fees(), |tip| Fees::market(snapshot.head.base_fee, tip));
        let offer = displaced.map_or(usual, |slot| snapshot.outbidding(slot.last())).at_most(pending.ceiling);

        let share = snapshot.room_beside(&self.outbox, nonce, &unpriced) / U256::from(shares);
        let (mut fees, mut gas_limit) = snapshot.fit(offer, unpriced.gas, share);
        if pending.is_urgent() && !snapshot.can_be_mined(fees, offer) {
            // An urgent call may count on the whole balance. If the node refuses it for that, the transactions ahead
            // of it make way in a later round.
            (fees, gas_limit) = snapshot.fit(offer, unpriced.gas, snapshot.room_alone(&unpriced));
        }
        if !snapshot.can_be_mined(fees, offer) {
            return Err(snapshot.unaffordable(&unpriced, offer));
        }
        self.sign(nonce, unpriced, fees, gas_limit, pending.request.priority.happens_once())?;
        self.plan.to_send.insert(nonce, pending.is_urgent());
        Ok(())
    }

    /// Visits the pooled transactions that are ahead of a new urgent call and offer less than the base fee, unless
    /// this round already sends them. Another urgent call never makes way: step 1 reprices it when it is due.
    fn visit_priced_out_before(&mut self, urgent_nonce: u64, ceiling: u128, requests: &[PendingRequest]) {
        let urgent_requests = requests.iter().filter(|pending| pending.is_urgent());
        let urgent_nonces: BTreeSet<u64> = urgent_requests.filter_map(PendingRequest::waiting_at).collect();
        let FeeSnapshot { mined_count, pooled_count, head, .. } = self.snapshot;
        let end = urgent_nonce.min(pooled_count);
        let priced_out: Vec<u64> = (self.outbox.slots.range(mined_count..))
            .take_while(|(nonce, _)| **nonce < end)
            .filter(|(nonce, slot)| slot.is_priced_out(head, ceiling) && !self.plan.to_send.contains_key(nonce))
            .map(|(nonce, _)| *nonce)
            .filter(|nonce| !urgent_nonces.contains(nonce))
            .collect();
        for nonce in priced_out {
            self.visit(nonce, Case::PricedOut { ceiling });
        }
    }

    fn sign(
        &mut self,
        nonce: u64,
        unpriced: UnpricedTx,
        fees: Fees,
        gas_limit: u64,
        must_be_saved: bool,
    ) -> Result<()> {
        let value = self.snapshot.value_of(&self.outbox, nonce, &unpriced.call, fees.cost(gas_limit));
        let value = value.ok_or_else(|| self.snapshot.unaffordable(&unpriced, fees))?;
        let UnpricedTx { call, intent, game, gas, .. } = unpriced;
        let transaction = TxEip1559 {
            chain_id: self.snapshot.chain_id,
            nonce,
            gas_limit,
            max_fee_per_gas: fees.cap,
            max_priority_fee_per_gas: fees.tip,
            to: call.to,
            value,
            input: call.data,
            access_list: Default::default(),
        };
        let signature = sign_hash(self.key, transaction.signature_hash());
        tracing::debug!(nonce, gas_limit, cap = fees.cap, tip = fees.tip, "signed");
        let attempt = Attempt {
            intent,
            game,
            signed: transaction.into_signed(signature),
            least_gas: gas.least,
            open: true,
            signed_at: self.snapshot.wall_time,
            signed_block: Some(self.snapshot.head.number),
        };
        self.outbox.add(attempt.clone());
        self.plan.signed.push(Signing { attempt, must_be_saved });
        Ok(())
    }
}

#[cfg(test)]
mod tests;
