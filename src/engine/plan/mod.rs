//! What to sign and send in one round. It does no I/O, and visits each nonce once, so none is raised twice.

use std::collections::BTreeMap;
use std::time::SystemTime;

use alloy::consensus::{SignableTransaction, TxEip1559};
use alloy::primitives::{B256, U256};
use alloy::signers::SignerSync;
use alloy::signers::local::PrivateKeySigner;

use super::fees::Fees;
use super::funds::over_ceiling;
use super::market::{Draft, Market};
use super::outbox::{Due, Outbox, Position, Want, fees_of};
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
struct Pressure {
    /// One of them is being sent again.
    any: bool,
    /// One has been passed over, or refused again and again.
    held_up: bool,
    rescue: bool,
    sendings: u32,
    refusals: u32,
    ceiling: u128,
}

pub struct Planner<'a> {
    pub outbox: &'a mut Outbox,
    pub key: &'a PrivateKeySigner,
    pub market: Market,
    pub plan: Plan,
}

impl Planner<'_> {
    /// `wants` has the most urgent first. `held` has the calls of tasks that could not look in this round.
    pub fn make(mut self, wants: &[Want], held: &[B256]) -> Plan {
        self.help_the_signed(wants);
        self.sign_the_rest(wants, held);
        self.plan
    }

    /// From the last nonce to the first, so that each knows what it holds up.
    fn help_the_signed(&mut self, wants: &[Want]) {
        let waiting_at = |want: &Want| if let Position::Waiting(nonce) = want.position { Some(nonce) } else { None };
        let waiting: BTreeMap<u64, &Want> =
            wants.iter().rev().filter_map(|want| Some((waiting_at(want)?, want))).collect();
        let first = self.market.mined_count;
        let last = waiting.keys().next_back().copied().unwrap_or(0);
        // An absurd nonce must not make this a long walk.
        let near = last.min(first.saturating_add((self.outbox.slots.len() + MOST_UNKNOWN) as u64));
        let mut pressure = Pressure::default();
        for nonce in (first..near).chain(waiting.range(near..).map(|(nonce, _)| *nonce)).rev() {
            match wants.iter().find(|want| waiting_at(want) == Some(nonce) && !self.gives_way(nonce, want)) {
                Some(want) => self.push(nonce, want, &mut pressure),
                None => {
                    // Its own turn comes once its rival is mined or dropped.
                    if let Some(want) = waiting.get(&nonce).filter(|_| !pressure.any) {
                        pressure = Pressure { any: true, held_up: true, ceiling: want.ceiling, ..pressure };
                    }
                    self.clear(nonce, pressure);
                }
            }
        }
    }

    fn sign_the_rest(&mut self, wants: &[Want], held: &[B256]) {
        let unsigned: Vec<&Want> = wants.iter().filter(|want| want.position == Position::Unsigned).collect();
        let mut free = self.market.pooled_count.max(self.market.mined_count);
        for (place, want) in unsigned.iter().enumerate() {
            while self.is_taken(free, wants, held) {
                free += 1;
            }
            let nonce = want.request.displaces.unwrap_or(free);
            let sharers = unsigned[place..].iter().filter(|want| want.is_urgent());
            match self.launch(want, nonce, sharers.count().max(1)) {
                Ok(()) if want.is_urgent() => self.reprice_the_hopeless(nonce, want.ceiling),
                Ok(()) => {}
                Err(error) => self.outbox.set_back(want.intent, error),
            }
        }
    }

    /// Whether a nonce that the node does not count is in use all the same.
    fn is_taken(&self, nonce: u64, wants: &[Want], held: &[B256]) -> bool {
        let is_spoken_for =
            self.outbox.slots.get(&nonce).is_some_and(|slot| slot.is_reserved() || held.contains(&slot.last().intent));
        is_spoken_for
            || self.plan.to_send.contains_key(&nonce)
            || wants.iter().any(|want| want.position == Position::Waiting(nonce))
    }

    /// A new rescue does not wait to be passed over behind what the base fee rules out.
    fn reprice_the_hopeless(&mut self, rescue: u64, ceiling: u128) {
        let Market { mined_count, pooled_count, head, .. } = self.market;
        let pooled_ahead =
            self.outbox.slots.range(mined_count..).take_while(|(nonce, _)| **nonce < rescue.min(pooled_count));
        let hopeless = pooled_ahead
            .filter(|(nonce, slot)| slot.is_priced_out(head, ceiling) && !self.plan.to_send.contains_key(nonce));
        for old in hopeless.map(|(_, slot)| slot.last().clone()).collect::<Vec<_>>() {
            self.make_way(
                old.nonce(),
                &old,
                Draft::again(&old),
                Pressure { rescue: true, ceiling, ..Pressure::default() },
            );
        }
    }

    /// An order does not bid against a later transaction of this account that the node may have: that may be a reveal.
    fn gives_way(&self, nonce: u64, want: &Want) -> bool {
        let slot = &self.outbox.slots[&nonce];
        let rival_is_live = slot.is_reserved() || slot.is_blank() || nonce < self.market.pooled_count;
        slot.last().intent != want.intent && rival_is_live
    }

    fn launch(&mut self, want: &Want, nonce: u64, sharers: usize) -> Result<()> {
        let Some(draft) = Draft::of(want) else { return Ok(()) };
        let base_fee = self.market.head.base_fee;
        if base_fee > want.ceiling && !want.is_urgent() {
            return Err(over_ceiling(base_fee, want.ceiling));
        }
        let displaced = want.request.displaces.and_then(|nonce| self.outbox.slots.get(&nonce));
        let offer =
            displaced.map_or(self.market.fees(), |slot| self.market.outbidding(slot.last())).at_most(want.ceiling);
        let mut fitted = self.market.fit(
            offer,
            draft.gas,
            self.market.room_beside(self.outbox, nonce, &draft) / U256::from(sharers),
        );
        if want.is_urgent() && !self.market.can_be_mined(fitted.0, offer) {
            // What stands in its way makes room once the node refuses this.
            fitted = self.market.fit(offer, draft.gas, self.market.room_alone(&draft));
        }
        if !self.market.can_be_mined(fitted.0, offer) {
            return Err(self.market.unaffordable(&draft, offer));
        }
        self.outbox.setbacks.remove(&want.intent);
        self.sign(nonce, draft, fitted, want.request.priority.happens_once())?;
        self.plan.to_send.insert(nonce, want.is_urgent());
        Ok(())
    }

    /// Helps along a transaction that is wanted, and adds its pressure on those ahead.
    fn push(&mut self, nonce: u64, want: &Want, pressure: &mut Pressure) {
        let slot = &self.outbox.slots[&nonce];
        let due = slot.due(self.market.head, self.market.timing, want.ceiling);
        let sendings = slot.sendings;
        let Some(old) = slot.last_of(want.intent).cloned().filter(|_| slot.unsaved.is_none()) else { return };
        let draft = Draft::of(want).unwrap_or_else(|| Draft::again(&old));
        if slot.last().intent != want.intent {
            self.outbox.add(old.clone());
        }
        let is_in_a_rescues_way = pressure.rescue && pressure.held_up && !want.is_urgent();
        if is_in_a_rescues_way {
            self.make_way(nonce, &old, draft, *pressure);
        } else if let Some(due) = due {
            self.renew(nonce, &old, draft, due, want.ceiling);
            self.plan.to_send.insert(nonce, want.is_urgent() || pressure.rescue);
        }
        if let Some(due) = due {
            let refusals = if let Due::Refused(_, count) = due { count } else { 0 };
            *pressure = Pressure {
                any: true,
                held_up: pressure.held_up
                    || due == Due::PassedOver
                    || refusals >= REFUSALS_BEFORE_PUSHING
                    || sendings >= SENDINGS_BEFORE_BLANK,
                rescue: pressure.rescue || want.is_urgent(),
                sendings: pressure.sendings.max(sendings),
                refusals: pressure.refusals.max(refusals),
                ceiling: pressure.ceiling.max(want.ceiling),
            };
        }
    }

    /// Deals with a nonce that no task wants, but that must be spent before those behind it.
    fn clear(&mut self, nonce: u64, pressure: Pressure) {
        let is_pooled = nonce < self.market.pooled_count;
        let may_displace = pressure.held_up && (pressure.rescue || pressure.sendings >= SENDINGS_BEFORE_BLANK);
        match self.outbox.slots.get(&nonce) {
            _ if !pressure.any => {}
            Some(slot) if slot.is_blank() => {
                let old = slot.last().clone();
                let due = slot.due(self.market.head, self.market.timing, pressure.ceiling);
                // Only a rescue may outbid another wallet.
                let due =
                    due.map(|due| if matches!(due, Due::Refused(..)) && !pressure.rescue { Due::Unheard } else { due });
                if let Some(due) = due {
                    self.renew(nonce, &old, Draft::blank(), due, pressure.ceiling);
                    self.plan.to_send.insert(nonce, pressure.rescue);
                }
            }
            Some(slot) if is_pooled && pressure.held_up => {
                let old = slot.last().clone();
                self.make_way(nonce, &old, Draft::again(&old), pressure);
            }
            Some(slot) if is_pooled || slot.is_reserved() && !pressure.held_up => {}
            None if is_pooled && !may_displace => {}
            // A gap. What the journal has there is not sent: whoever signed it may be gone.
            _ => self.fill(nonce, self.market.fees(), pressure),
        }
    }

    /// Gets one of the account's own transactions out of the way: at a higher price, or else by a blank.
    fn make_way(&mut self, nonce: u64, old: &Attempt, draft: Draft, pressure: Pressure) {
        let offer = self.market.outbidding(old).at_most(pressure.ceiling);
        let (fees, _) = self.market.fit_replacement(self.outbox, nonce, old, &draft, offer);
        let raising_is_futile = !fees.can_replace(fees_of(old))
            || !self.market.can_be_mined(fees, offer)
            || pressure.refusals >= REFUSALS_BEFORE_DISPLACING;
        if pressure.rescue && raising_is_futile && offer.can_replace(fees_of(old)) {
            return self.fill(nonce, offer, pressure);
        }
        // A refusal comes round quickly, and must not raise a price that has not had a block to work in.
        if let Some(due) = self.outbox.slots[&nonce].due(self.market.head, self.market.timing, pressure.ceiling) {
            self.renew(nonce, old, draft, if due == Due::Unheard { Due::PassedOver } else { due }, pressure.ceiling);
            self.plan.to_send.insert(nonce, pressure.rescue);
        }
    }

    fn fill(&mut self, nonce: u64, offer: Fees, pressure: Pressure) {
        let draft = Draft::blank();
        let fitted = self.market.fit(offer.at_most(pressure.ceiling), draft.gas, self.market.room_alone(&draft));
        if self.sign(nonce, draft, fitted, false).is_ok() {
            self.tell(format!("Nonce {nonce} holds things up: filling it with a blank transaction."));
            self.plan.to_send.insert(nonce, pressure.rescue);
        }
    }

    /// Signs whatever differs from `old` in the way that `due` calls for. If nothing does, `old` is sent again.
    fn renew(&mut self, nonce: u64, old: &Attempt, draft: Draft, due: Due, ceiling: u128) {
        let fees = fees_of(old);
        let limit = old.signed.tx().gas_limit;
        let room = self.market.room_alone(&draft);
        let smaller = |steps: u32| {
            (0..steps.min(16)).fold(fees.cost(limit).min(room), |cost, _| cost * U256::from(3) / U256::from(4))
        };
        let may_raise_blindly = fees.cap < self.market.fees().cap.saturating_mul(MOST_BLIND_RAISE);
        let fitted = match due {
            Due::Unheard if self.outbox.slots[&nonce].sendings == 0 => return,
            Due::Unheard => {
                return self.tell(format!("The transaction with nonce {nonce} is not mined yet: sending it again."));
            }
            Due::PassedOver | Due::Refused(Refusal::TooCheap, _) => return self.raise(nonce, old, draft, ceiling),
            Due::Refused(Refusal::TooCostly, _) => self.market.fit(fees, draft.gas, smaller(1)),
            Due::Refused(Refusal::TooLittleGas, _) => self.market.fit(fees, draft.gas.doubled(limit), room),
            Due::Refused(_, count) => match Refusal::guess(count) {
                Refusal::TooCheap if may_raise_blindly => return self.raise(nonce, old, draft, ceiling),
                // Smaller with each time round.
                Refusal::TooCostly => self.market.fit(fees, draft.gas, smaller(count / 2)),
                Refusal::TooLittleGas => self.market.fit(fees, draft.gas.doubled(draft.gas.wanted), room),
                _ => return,
            },
        };
        if self.market.can_be_mined(fitted.0, fees) && fitted != (fees, limit) {
            let _ = self.sign(nonce, draft, fitted, false);
        }
    }

    fn raise(&mut self, nonce: u64, old: &Attempt, draft: Draft, ceiling: u128) {
        let offer = self.market.outbidding(old).at_most(ceiling);
        let (fees, limit) = self.market.fit_replacement(self.outbox, nonce, old, &draft, offer);
        let stuck = format!("transaction with nonce {nonce} is not mined");
        if fees.can_replace(fees_of(old)) {
            if self.sign(nonce, draft, (fees, limit), false).is_ok() {
                self.tell(format!("The {stuck}: replacing it, at up to {}.", gwei(fees.cap)));
            }
        } else if fees == offer {
            let cause = format!("the {stuck}, and its fee is at the ceiling of {}", gwei(ceiling));
            self.plan.notices.push(Notice::Warning(Error::failed(cause).with_remedy(Remedy::RaiseCeiling)));
        } else {
            self.plan.notices.push(Notice::Warning(self.market.unaffordable(&draft, offer)));
        }
    }

    fn sign(&mut self, nonce: u64, draft: Draft, (fees, gas_limit): (Fees, u64), must_be_saved: bool) -> Result<()> {
        let Draft { call, intent, game, gas, .. } = draft;
        let transaction = TxEip1559 {
            chain_id: self.market.chain_id,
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
        let signed_block = Some(self.market.head.number);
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
