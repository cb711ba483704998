//! What to sign and send in one round. It does no I/O, and visits each nonce once, so none is raised twice.

use std::collections::BTreeMap;
use std::time::SystemTime;

use alloy::consensus::{SignableTransaction, TxEip1559};
use alloy::primitives::{B256, U256};
use alloy::signers::SignerSync;
use alloy::signers::local::PrivateKeySigner;

use super::fee_snapshot::{FeeSnapshot, UnpricedTx};
use super::fees::Fees;
use super::funds::over_ceiling;
use super::outbox::{Outbox, PendingRequest, Position, ResendReason, fees_of};
use crate::error::Remedy;
use crate::eth::{Notice, Refusal};
use crate::store::journal::Attempt;
use crate::util::amount::gwei;
use crate::{Error, Result};

/// More of other wallets' transactions than this in the pool, and the node's count is not believed.
pub const MOST_UNKNOWN: usize = 16;
/// Unexplained refusals raise a price to this many times the market's at most.
const MOST_BLIND_RAISE: u128 = 3;
/// What is not a rescue waits through this many sendings before it offers a blank for a nonce that it does not know.
const SENDINGS_BEFORE_BLANK: u32 = 3;
/// One refusal may be chance. At the second, what is ahead may be the cause, and at the third it goes.
const REFUSALS_BEFORE_PUSHING: u32 = 2;
const REFUSALS_BEFORE_DISPLACING: u32 = 3;

#[derive(Default)]
pub struct Plan {
    /// Each with whether it must be on disk before it leaves.
    pub signed: Vec<(Attempt, bool)>,
    /// By nonce: whether a rescue depends on it.
    pub to_send: BTreeMap<u64, bool>,
    pub notices: Vec<Notice>,
}

/// How hard the transactions behind a nonce are pushing.
#[derive(Clone, Copy, Default)]
struct WaitingBehind {
    /// One of them is being sent again.
    any: bool,
    /// One has been passed over, or refused again and again.
    held_up: bool,
    urgent: bool,
    sendings: u32,
    refusals: u32,
    ceiling: u128,
}

pub struct Planner<'a> {
    pub outbox: &'a mut Outbox,
    pub key: &'a PrivateKeySigner,
    pub snapshot: FeeSnapshot,
    pub plan: Plan,
}

impl Planner<'_> {
    /// `wants` has the most urgent first. `held` has the calls of tasks that could not look in this round.
    pub fn make(mut self, requests: &[PendingRequest], held: &[B256]) -> Plan {
        self.help_the_signed(requests);
        self.sign_the_rest(requests, held);
        self.plan
    }

    /// From the last nonce to the first, so that each knows what it holds up.
    fn help_the_signed(&mut self, requests: &[PendingRequest]) {
        let waiting_at =
            |pending: &PendingRequest| if let Position::Waiting(nonce) = pending.position { Some(nonce) } else { None };
        let waiting: BTreeMap<u64, &PendingRequest> =
            requests.iter().rev().filter_map(|pending| Some((waiting_at(pending)?, pending))).collect();
        let first = self.snapshot.mined_count;
        let last = waiting.keys().next_back().copied().unwrap_or(0);
        // An absurd nonce must not make this a long walk.
        let near = last.min(first.saturating_add((self.outbox.slots.len() + MOST_UNKNOWN) as u64));
        let mut behind = WaitingBehind::default();
        for nonce in (first..near).chain(waiting.range(near..).map(|(nonce, _)| *nonce)).rev() {
            match requests.iter().find(|pending| waiting_at(pending) == Some(nonce) && !self.gives_way(nonce, pending))
            {
                Some(pending) => self.push(nonce, pending, &mut behind),
                None => {
                    // Its own turn comes once its rival is mined or dropped.
                    if let Some(pending) = waiting.get(&nonce).filter(|_| !behind.any) {
                        behind = WaitingBehind { any: true, held_up: true, ceiling: pending.ceiling, ..behind };
                    }
                    self.clear(nonce, behind);
                }
            }
        }
    }

    fn sign_the_rest(&mut self, requests: &[PendingRequest], held: &[B256]) {
        let unsigned: Vec<&PendingRequest> =
            requests.iter().filter(|pending| pending.position == Position::Unsigned).collect();
        let mut free = self.snapshot.pooled_count.max(self.snapshot.mined_count);
        for (place, pending) in unsigned.iter().enumerate() {
            while self.is_taken(free, requests, held) {
                free += 1;
            }
            let nonce = pending.request.displaces.unwrap_or(free);
            let sharers = unsigned[place..].iter().filter(|pending| pending.is_urgent());
            match self.launch(pending, nonce, sharers.count().max(1)) {
                Ok(()) if pending.is_urgent() => self.reprice_the_hopeless(nonce, pending.ceiling),
                Ok(()) => {}
                Err(error) => self.outbox.record_failure(pending.intent, error),
            }
        }
    }

    /// Whether a nonce that the node does not count is in use all the same.
    fn is_taken(&self, nonce: u64, requests: &[PendingRequest], held: &[B256]) -> bool {
        let is_spoken_for =
            self.outbox.slots.get(&nonce).is_some_and(|slot| slot.is_reserved() || held.contains(&slot.last().intent));
        is_spoken_for
            || self.plan.to_send.contains_key(&nonce)
            || requests.iter().any(|pending| pending.position == Position::Waiting(nonce))
    }

    /// A new rescue does not wait to be passed over behind what the base fee rules out.
    fn reprice_the_hopeless(&mut self, urgent: u64, ceiling: u128) {
        let FeeSnapshot { mined_count, pooled_count, head, .. } = self.snapshot;
        let pooled_ahead =
            self.outbox.slots.range(mined_count..).take_while(|(nonce, _)| **nonce < urgent.min(pooled_count));
        let hopeless = pooled_ahead
            .filter(|(nonce, slot)| slot.is_priced_out(head, ceiling) && !self.plan.to_send.contains_key(nonce));
        for old in hopeless.map(|(_, slot)| slot.last().clone()).collect::<Vec<_>>() {
            self.make_way(
                old.nonce(),
                &old,
                UnpricedTx::again(&old),
                WaitingBehind { urgent: true, ceiling, ..WaitingBehind::default() },
            );
        }
    }

    /// An order does not bid against a later transaction of this account that the node may have: that may be a reveal.
    fn gives_way(&self, nonce: u64, pending: &PendingRequest) -> bool {
        let slot = &self.outbox.slots[&nonce];
        let rival_is_live = slot.is_reserved() || slot.is_blank() || nonce < self.snapshot.pooled_count;
        slot.last().intent != pending.intent && rival_is_live
    }

    fn launch(&mut self, pending: &PendingRequest, nonce: u64, sharers: usize) -> Result<()> {
        let Some(unpriced) = UnpricedTx::of(pending) else { return Ok(()) };
        let base_fee = self.snapshot.head.base_fee;
        if base_fee > pending.ceiling && !pending.is_urgent() {
            return Err(over_ceiling(base_fee, pending.ceiling));
        }
        let displaced = pending.request.displaces.and_then(|nonce| self.outbox.slots.get(&nonce));
        let offer = displaced
            .map_or(self.snapshot.fees(), |slot| self.snapshot.outbidding(slot.last()))
            .at_most(pending.ceiling);
        let mut fitted = self.snapshot.fit(
            offer,
            unpriced.gas,
            self.snapshot.room_beside(self.outbox, nonce, &unpriced) / U256::from(sharers),
        );
        if pending.is_urgent() && !self.snapshot.can_be_mined(fitted.0, offer) {
            // What stands in its way makes room once the node refuses this.
            fitted = self.snapshot.fit(offer, unpriced.gas, self.snapshot.room_alone(&unpriced));
        }
        if !self.snapshot.can_be_mined(fitted.0, offer) {
            return Err(self.snapshot.unaffordable(&unpriced, offer));
        }
        self.outbox.backoffs.remove(&pending.intent);
        self.sign(nonce, unpriced, fitted, pending.request.priority.happens_once())?;
        self.plan.to_send.insert(nonce, pending.is_urgent());
        Ok(())
    }

    /// Helps along a transaction that is wanted, and adds its pressure on those ahead.
    fn push(&mut self, nonce: u64, pending: &PendingRequest, behind: &mut WaitingBehind) {
        let slot = &self.outbox.slots[&nonce];
        let reason = slot.resend_reason(self.snapshot.head, self.snapshot.timing, pending.ceiling);
        let sendings = slot.sendings;
        let Some(old) = slot.last_of(pending.intent).cloned().filter(|_| slot.unsaved.is_none()) else { return };
        let unpriced = UnpricedTx::of(pending).unwrap_or_else(|| UnpricedTx::again(&old));
        if slot.last().intent != pending.intent {
            self.outbox.add(old.clone());
        }
        let blocks_urgent = behind.urgent && behind.held_up && !pending.is_urgent();
        if blocks_urgent {
            self.make_way(nonce, &old, unpriced, *behind);
        } else if let Some(reason) = reason {
            self.renew(nonce, &old, unpriced, reason, pending.ceiling);
            self.plan.to_send.insert(nonce, pending.is_urgent() || behind.urgent);
        }
        if let Some(reason) = reason {
            let refusals = if let ResendReason::Refused(_, count) = reason { count } else { 0 };
            *behind = WaitingBehind {
                any: true,
                held_up: behind.held_up
                    || reason == ResendReason::PassedOver
                    || refusals >= REFUSALS_BEFORE_PUSHING
                    || sendings >= SENDINGS_BEFORE_BLANK,
                urgent: behind.urgent || pending.is_urgent(),
                sendings: behind.sendings.max(sendings),
                refusals: behind.refusals.max(refusals),
                ceiling: behind.ceiling.max(pending.ceiling),
            };
        }
    }

    /// Deals with a nonce that no task wants, but that must be spent before those behind it.
    fn clear(&mut self, nonce: u64, behind: WaitingBehind) {
        let is_pooled = nonce < self.snapshot.pooled_count;
        let may_displace = behind.held_up && (behind.urgent || behind.sendings >= SENDINGS_BEFORE_BLANK);
        match self.outbox.slots.get(&nonce) {
            _ if !behind.any => {}
            Some(slot) if slot.is_blank() => {
                let old = slot.last().clone();
                let reason = slot.resend_reason(self.snapshot.head, self.snapshot.timing, behind.ceiling);
                // Only a rescue may outbid another wallet.
                let reason = reason.map(|reason| {
                    if matches!(reason, ResendReason::Refused(..)) && !behind.urgent {
                        ResendReason::Unheard
                    } else {
                        reason
                    }
                });
                if let Some(reason) = reason {
                    self.renew(nonce, &old, UnpricedTx::blank(), reason, behind.ceiling);
                    self.plan.to_send.insert(nonce, behind.urgent);
                }
            }
            Some(slot) if is_pooled && behind.held_up => {
                let old = slot.last().clone();
                self.make_way(nonce, &old, UnpricedTx::again(&old), behind);
            }
            Some(slot) if is_pooled || slot.is_reserved() && !behind.held_up => {}
            None if is_pooled && !may_displace => {}
            // A gap. What the journal has there is not sent: whoever signed it may be gone.
            _ => self.fill(nonce, self.snapshot.fees(), behind),
        }
    }

    /// Gets one of the account's own transactions out of the way: at a higher price, or else by a blank.
    fn make_way(&mut self, nonce: u64, old: &Attempt, unpriced: UnpricedTx, behind: WaitingBehind) {
        let offer = self.snapshot.outbidding(old).at_most(behind.ceiling);
        let (fees, _) = self.snapshot.fit_replacement(self.outbox, nonce, old, &unpriced, offer);
        let raising_is_futile = !fees.can_replace(fees_of(old))
            || !self.snapshot.can_be_mined(fees, offer)
            || behind.refusals >= REFUSALS_BEFORE_DISPLACING;
        if behind.urgent && raising_is_futile && offer.can_replace(fees_of(old)) {
            return self.fill(nonce, offer, behind);
        }
        // A refusal comes round quickly, and must not raise a price that has not had a block to work in.
        if let Some(reason) =
            self.outbox.slots[&nonce].resend_reason(self.snapshot.head, self.snapshot.timing, behind.ceiling)
        {
            self.renew(
                nonce,
                old,
                unpriced,
                if reason == ResendReason::Unheard { ResendReason::PassedOver } else { reason },
                behind.ceiling,
            );
            self.plan.to_send.insert(nonce, behind.urgent);
        }
    }

    fn fill(&mut self, nonce: u64, offer: Fees, behind: WaitingBehind) {
        let unpriced = UnpricedTx::blank();
        let fitted =
            self.snapshot.fit(offer.at_most(behind.ceiling), unpriced.gas, self.snapshot.room_alone(&unpriced));
        if self.sign(nonce, unpriced, fitted, false).is_ok() {
            self.tell(format!("Nonce {nonce} holds things up: filling it with a blank transaction."));
            self.plan.to_send.insert(nonce, behind.urgent);
        }
    }

    /// Signs whatever differs from `old` in the way that `due` calls for. If nothing does, `old` is sent again.
    fn renew(&mut self, nonce: u64, old: &Attempt, unpriced: UnpricedTx, reason: ResendReason, ceiling: u128) {
        let fees = fees_of(old);
        let limit = old.signed.tx().gas_limit;
        let room = self.snapshot.room_alone(&unpriced);
        let smaller = |steps: u32| {
            (0..steps.min(16)).fold(fees.cost(limit).min(room), |cost, _| cost * U256::from(3) / U256::from(4))
        };
        let may_raise_blindly = fees.cap < self.snapshot.fees().cap.saturating_mul(MOST_BLIND_RAISE);
        let fitted = match reason {
            ResendReason::Unheard if self.outbox.slots[&nonce].sendings == 0 => return,
            ResendReason::Unheard => {
                return self.tell(format!("The transaction with nonce {nonce} is not mined yet: sending it again."));
            }
            ResendReason::PassedOver | ResendReason::Refused(Refusal::TooCheap, _) => {
                return self.raise(nonce, old, unpriced, ceiling);
            }
            ResendReason::Refused(Refusal::TooCostly, _) => self.snapshot.fit(fees, unpriced.gas, smaller(1)),
            ResendReason::Refused(Refusal::TooLittleGas, _) => {
                self.snapshot.fit(fees, unpriced.gas.doubled(limit), room)
            }
            ResendReason::Refused(_, count) => match Refusal::guess(count) {
                Refusal::TooCheap if may_raise_blindly => return self.raise(nonce, old, unpriced, ceiling),
                // Smaller with each time round.
                Refusal::TooCostly => self.snapshot.fit(fees, unpriced.gas, smaller(count / 2)),
                Refusal::TooLittleGas => self.snapshot.fit(fees, unpriced.gas.doubled(unpriced.gas.wanted), room),
                _ => return,
            },
        };
        if self.snapshot.can_be_mined(fitted.0, fees) && fitted != (fees, limit) {
            let _ = self.sign(nonce, unpriced, fitted, false);
        }
    }

    fn raise(&mut self, nonce: u64, old: &Attempt, unpriced: UnpricedTx, ceiling: u128) {
        let offer = self.snapshot.outbidding(old).at_most(ceiling);
        let (fees, limit) = self.snapshot.fit_replacement(self.outbox, nonce, old, &unpriced, offer);
        let stuck = format!("transaction with nonce {nonce} is not mined");
        if fees.can_replace(fees_of(old)) {
            if self.sign(nonce, unpriced, (fees, limit), false).is_ok() {
                self.tell(format!("The {stuck}: replacing it, at up to {}.", gwei(fees.cap)));
            }
        } else if fees == offer {
            let cause = format!("the {stuck}, and its fee is at the ceiling of {}", gwei(ceiling));
            self.plan.notices.push(Notice::Warning(Error::failed(cause).with_remedy(Remedy::RaiseCeiling)));
        } else {
            self.plan.notices.push(Notice::Warning(self.snapshot.unaffordable(&unpriced, offer)));
        }
    }

    fn sign(
        &mut self,
        nonce: u64,
        unpriced: UnpricedTx,
        (fees, gas_limit): (Fees, u64),
        must_be_saved: bool,
    ) -> Result<()> {
        let UnpricedTx { call, intent, game, gas, .. } = unpriced;
        let transaction = TxEip1559 {
            chain_id: self.snapshot.chain_id,
            nonce,
            gas_limit,
            max_fee_per_gas: fees.cap,
            max_priority_fee_per_gas: fees.tip,
            to: call.to,
            value: call.value,
            input: call.data,
            access_list: Default::default(),
        };
        let signature = self.key.sign_hash_sync(&transaction.signature_hash()).map_err(Error::failed)?;
        let signed = transaction.into_signed(signature);
        let signed_block = Some(self.snapshot.head.number);
        tracing::debug!(nonce, gas_limit, cap = fees.cap, tip = fees.tip, "signed");
        let attempt = Attempt {
            intent,
            game,
            signed,
            least_gas: gas.least,
            open: true,
            signed_at: SystemTime::now(),
            signed_block,
        };
        self.outbox.add(attempt.clone());
        self.plan.signed.push((attempt, must_be_saved));
        Ok(())
    }

    fn tell(&mut self, news: String) {
        self.plan.notices.push(Notice::Progress(news));
    }
}

#[cfg(test)]
mod tests;
