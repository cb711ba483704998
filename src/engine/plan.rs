//! What to sign and send in one round. It does no I/O, and visits each nonce once, so none is raised twice.

use std::collections::BTreeMap;
use std::time::SystemTime;

use alloy::consensus::{SignableTransaction, TxEip1559};
use alloy::primitives::{B256, U256};
use alloy::signers::SignerSync;
use alloy::signers::local::PrivateKeySigner;

use super::fees::{Fees, Gas, NODE_FEE_CAP};
use super::funds::{over_ceiling, short_of};
use super::outbox::{Due, Outbox, Position, Slot, Want, fees_of};
use crate::error::Remedy;
use crate::eth::{Call, Head, Notice, Refusal, Timing};
use crate::store::journal::{Attempt, Owner};
use crate::util::amount::gwei;
use crate::{Error, Result};

/// More of other wallets' transactions than this in the pool, and the node's count is not believed.
pub const MOST_UNKNOWN: usize = 16;
/// Unexplained refusals raise a price to this many times the market's at most.
const MOST_BLIND_RAISE: u128 = 3;
/// What is not a rescue waits through this many sendings before it offers a blank for a nonce that it does not know.
const SENDINGS_BEFORE_BLANK: u32 = 3;

/// The chain as it is in this round.
#[derive(Clone, Copy)]
pub struct Market {
    pub chain_id: u64,
    pub head: Head,
    pub timing: Timing,
    pub tip: u128,
    pub l1_fee: U256,
    /// `U256::MAX` if the node would not say.
    pub balance: U256,
    pub mined_count: u64,
    pub pooled_count: u64,
    /// The gas of the dearest reveal.
    pub settling_gas: u64,
    pub reveals_owed: usize,
}

#[derive(Default)]
pub struct Plan {
    /// Each with whether it must be on disk before it leaves.
    pub signed: Vec<(Attempt, bool)>,
    /// By nonce: whether a rescue depends on it.
    pub to_send: BTreeMap<u64, bool>,
    pub notices: Vec<Notice>,
}

/// A transaction but for its price.
struct Draft {
    call: Call,
    intent: B256,
    owner: Option<Owner>,
    gas: Gas,
    is_rescue: bool,
}

impl Draft {
    fn of(want: &Want) -> Option<Self> {
        let allowance = want.order.call.allowance;
        let gas = match want.estimate {
            _ if want.is_blank() => Gas::BLANK,
            estimate if want.is_rescue() => Gas::urgent(estimate, allowance),
            estimate => Gas::estimated(estimate?, allowance),
        };
        Some(Self {
            call: want.order.call.clone(),
            intent: want.intent,
            owner: want.order.owner.clone(),
            gas,
            is_rescue: want.is_rescue(),
        })
    }

    fn again(attempt: &Attempt) -> Self {
        let (transaction, least) = (attempt.signed.tx(), attempt.least_gas);
        let call = Call::raw(transaction.to, transaction.value, transaction.input.clone());
        let gas = Gas { wanted: transaction.gas_limit, safe: least, least };
        Self { call, intent: attempt.intent, owner: attempt.owner.clone(), gas, is_rescue: false }
    }

    fn blank() -> Self {
        Self { call: Call::blank(), intent: Call::blank().intent(), owner: None, gas: Gas::BLANK, is_rescue: true }
    }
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
        let mined_count = self.market.mined_count;
        let waiting: BTreeMap<u64, &Want> =
            wants.iter().rev().filter_map(|want| Some((self.own_nonce(want)?, want))).collect();
        let last = wants
            .iter()
            .filter_map(|want| if let Position::Waiting(nonce) = want.position { Some(nonce) } else { None })
            .max();
        let mut pressure = Pressure::default();
        // An absurd nonce must not make this a long walk.
        let end = last.map_or(0, |last| last.saturating_add(1));
        let near = end.min(mined_count.saturating_add((self.outbox.slots.len() + MOST_UNKNOWN) as u64));
        for nonce in (mined_count..near).chain(waiting.range(near..).map(|(nonce, _)| *nonce)).rev() {
            match (waiting.get(&nonce), wants.iter().find(|want| want.position == Position::Waiting(nonce))) {
                (Some(want), _) => self.push(nonce, want, &mut pressure),
                (None, gave_way) => {
                    // Its own turn comes once its rival is mined or dropped.
                    if let Some(want) = gave_way.filter(|_| !pressure.any) {
                        pressure = Pressure { any: true, held_up: true, ceiling: want.ceiling, ..pressure };
                    }
                    self.clear(nonce, pressure);
                }
            }
        }

        let unsigned: Vec<&Want> = wants.iter().filter(|want| want.position == Position::Unsigned).collect();
        let mut free = self.market.pooled_count.max(mined_count);
        for (place, want) in unsigned.iter().enumerate() {
            let is_taken = |nonce: &u64, slot: &Slot| {
                slot.is_reserved()
                    || held.contains(&slot.last().intent)
                    || wants.iter().any(|want| want.position == Position::Waiting(*nonce))
            };
            while self.plan.to_send.contains_key(&free)
                || self.outbox.slots.get(&free).is_some_and(|slot| is_taken(&free, slot))
            {
                free += 1;
            }
            let sharers = unsigned[place..].iter().filter(|want| want.is_rescue()).count().max(1);
            if let Err(error) = self.launch(want, want.order.displaces.unwrap_or(free), sharers) {
                self.outbox.set_back(want.intent, error);
            }
        }
        self.plan
    }

    /// Where an order's own transaction is the one to see through. It does not bid against a later one of this
    /// account that the node has, since that may be a reveal.
    fn own_nonce(&self, want: &Want) -> Option<u64> {
        let Position::Waiting(nonce) = want.position else { return None };
        let slot = &self.outbox.slots[&nonce];
        let rival_is_live = slot.is_reserved() || slot.is_blank() || nonce < self.market.pooled_count;
        (slot.last().intent == want.intent || !rival_is_live).then_some(nonce)
    }

    fn launch(&mut self, want: &Want, nonce: u64, sharers: usize) -> Result<()> {
        let Some(draft) = Draft::of(want) else { return Ok(()) };
        let base_fee = self.market.head.base_fee;
        if base_fee > want.ceiling && !want.is_rescue() {
            return Err(over_ceiling(base_fee, want.ceiling));
        }
        let displaced = want.order.displaces.and_then(|nonce| self.outbox.slots.get(&nonce));
        let offer = displaced.map_or(self.market_fees(), |slot| self.outbidding(slot.last())).at_most(want.ceiling);
        let mut fitted = self.fit(offer, draft.gas, self.room(nonce, &draft, false) / U256::from(sharers));
        if want.is_rescue() && !self.can_be_mined(fitted.0, offer) {
            // What stands in its way makes room once the node refuses this.
            fitted = self.fit(offer, draft.gas, self.room(nonce, &draft, true));
        }
        if !self.can_be_mined(fitted.0, offer) {
            return Err(self.unaffordable(&draft, offer));
        }
        self.outbox.setbacks.remove(&want.intent);
        self.sign(nonce, draft, fitted, want.order.kind.happens_once())?;
        self.plan.to_send.insert(nonce, want.is_rescue());
        Ok(())
    }

    /// Helps along a transaction that is wanted, and adds its pressure on those ahead.
    fn push(&mut self, nonce: u64, want: &Want, pressure: &mut Pressure) {
        let slot = &self.outbox.slots[&nonce];
        let (due, sendings) = (slot.due(self.market.head, self.market.timing, want.ceiling), slot.sendings);
        let Some(old) = slot.last_of(want.intent).cloned().filter(|_| slot.unsaved.is_none()) else { return };
        let draft = Draft::of(want).unwrap_or_else(|| Draft::again(&old));
        if slot.last().intent != want.intent {
            self.outbox.add(old.clone());
        }
        let is_in_a_rescues_way = pressure.rescue && pressure.held_up && !want.is_rescue();
        if is_in_a_rescues_way {
            self.make_way(nonce, &old, draft, *pressure);
        } else if let Some(due) = due {
            self.renew(nonce, &old, draft, due, want.ceiling);
            self.plan.to_send.insert(nonce, want.is_rescue() || pressure.rescue);
        }
        if let Some(due) = due {
            let refusals = if let Due::Refused(_, count) = due { count } else { 0 };
            *pressure = Pressure {
                any: true,
                held_up: pressure.held_up
                    || due == Due::PassedOver
                    || refusals >= 2
                    || sendings >= SENDINGS_BEFORE_BLANK,
                rescue: pressure.rescue || want.is_rescue(),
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
                let (old, due) =
                    (slot.last().clone(), slot.due(self.market.head, self.market.timing, pressure.ceiling));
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
            _ => self.fill(nonce, self.market_fees(), pressure),
        }
    }

    /// Gets one of the account's own transactions out of the way: at a higher price, or else by a blank.
    fn make_way(&mut self, nonce: u64, old: &Attempt, draft: Draft, pressure: Pressure) {
        let offer = self.outbidding(old).at_most(pressure.ceiling);
        let (fees, _) = self.fit_replacement(nonce, old, &draft, offer);
        let raising_is_futile =
            !fees.can_replace(fees_of(old)) || !self.can_be_mined(fees, offer) || pressure.refusals >= 3;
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
        let fitted = self.fit(offer.at_most(pressure.ceiling), draft.gas, self.room(nonce, &draft, true));
        if self.sign(nonce, draft, fitted, false).is_ok() {
            self.tell(format!("Nonce {nonce} holds things up: filling it with a blank transaction."));
            self.plan.to_send.insert(nonce, pressure.rescue);
        }
    }

    /// Signs whatever differs from `old` in the way that `due` calls for. If nothing does, `old` is sent again.
    fn renew(&mut self, nonce: u64, old: &Attempt, draft: Draft, due: Due, ceiling: u128) {
        let (fees, limit, room) = (fees_of(old), old.signed.tx().gas_limit, self.room(nonce, &draft, true));
        let smaller = |steps: u32| {
            (0..steps.min(16)).fold(fees.cost(limit).min(room), |cost, _| cost * U256::from(3) / U256::from(4))
        };
        let fitted = match due {
            Due::Unheard if self.outbox.slots[&nonce].sendings == 0 => return,
            Due::Unheard => {
                return self.tell(format!("The transaction with nonce {nonce} is not mined yet: sending it again."));
            }
            Due::PassedOver | Due::Refused(Refusal::TooCheap, _) => return self.raise(nonce, old, draft, ceiling),
            Due::Refused(Refusal::TooCostly, _) => self.fit(fees, draft.gas, smaller(1)),
            Due::Refused(Refusal::TooLittleGas, _) => self.fit(fees, draft.gas.doubled(limit), room),
            // Words that we do not know: the same again, then each of the others in turn.
            Due::Refused(_, count) => match count % 4 {
                2 if fees.cap < self.market_fees().cap.saturating_mul(MOST_BLIND_RAISE) => {
                    return self.raise(nonce, old, draft, ceiling);
                }
                3 => self.fit(fees, draft.gas, smaller(1 + count / 4 * 2)),
                0 => self.fit(fees, draft.gas.doubled(draft.gas.wanted), room),
                _ => return,
            },
        };
        if self.can_be_mined(fitted.0, fees) && fitted != (fees, limit) {
            let _ = self.sign(nonce, draft, fitted, false);
        }
    }

    fn raise(&mut self, nonce: u64, old: &Attempt, draft: Draft, ceiling: u128) {
        let offer = self.outbidding(old).at_most(ceiling);
        let (fees, limit) = self.fit_replacement(nonce, old, &draft, offer);
        let stuck = format!("transaction with nonce {nonce} is not mined");
        if fees.can_replace(fees_of(old)) {
            if self.sign(nonce, draft, (fees, limit), false).is_ok() {
                self.tell(format!("The {stuck}: replacing it, at up to {}.", gwei(fees.cap)));
            }
        } else if fees == offer {
            let cause = format!("the {stuck}, and its fee is at the ceiling of {}", gwei(ceiling));
            self.plan.notices.push(Notice::Warning(Error::failed(cause).with_remedy(Remedy::RaiseCeiling)));
        } else {
            self.plan.notices.push(Notice::Warning(self.unaffordable(&draft, offer)));
        }
    }

    fn sign(&mut self, nonce: u64, draft: Draft, (fees, gas_limit): (Fees, u64), must_be_saved: bool) -> Result<()> {
        let Draft { call, intent, owner, gas, .. } = draft;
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
        let (signed, signed_block) = (transaction.into_signed(signature), Some(self.market.head.number));
        tracing::debug!(nonce, gas_limit, cap = fees.cap, tip = fees.tip, "signed");
        let attempt = Attempt {
            intent,
            owner,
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

    fn market_fees(&self) -> Fees {
        Fees::market(self.market.head.base_fee, self.market.tip)
    }

    fn outbidding(&self, old: &Attempt) -> Fees {
        fees_of(old).raised().max(self.market_fees())
    }

    /// A price that outlasts two full blocks.
    fn going_rate(&self) -> u128 {
        let base_fee = self.market.head.base_fee;
        base_fee.saturating_add(base_fee / 4).saturating_add(self.market.tip)
    }

    fn fit(&self, offer: Fees, gas: Gas, budget: U256) -> (Fees, u64) {
        offer.fit(gas, self.going_rate(), budget)
    }

    /// A replacement is worth nothing unless its cap rises, so it gives up gas first: but not what a reveal may need,
    /// while its price can be mined at all. What is no rescue leaves the reveals' gas alone.
    fn fit_replacement(&self, nonce: u64, old: &Attempt, draft: &Draft, offer: Fees) -> (Fees, u64) {
        let Market { settling_gas, reveals_owed, head, .. } = self.market;
        let (mut gas, beside_others) = (draft.gas, self.room(nonce, draft, false));
        let mut room =
            if beside_others >= offer.cost(gas.least) { beside_others } else { self.room(nonce, draft, true) };
        if !draft.is_rescue {
            room = room
                .saturating_sub(U256::from(self.going_rate()) * U256::from(settling_gas) * U256::from(reveals_owed));
        } else if draft.call.allowance > 0 && fees_of(old).cap >= head.base_fee {
            gas.least = gas.least.max(settling_gas.min(old.signed.tx().gas_limit));
        }
        offer.fit(gas, self.going_rate().max(fees_of(old).raised().cap), room)
    }

    /// Whether fitting has left it a price that a block can take, or at least all that was offered.
    fn can_be_mined(&self, fitted: Fees, offer: Fees) -> bool {
        fitted.cap >= self.market.head.base_fee.max(1).min(offer.cap)
    }

    /// What is left for a transaction's gas, beside the account's others or `alone`. A sixteenth stays back, for
    /// charges that a node adds to its check and does not quote.
    fn room(&self, nonce: u64, draft: &Draft, alone: bool) -> U256 {
        let others = self.outbox.slots.range(self.market.mined_count..).filter(|(other, _)| !alone && **other != nonce);
        let costs = others.map(|(_, slot)| slot.cost()).chain([draft.call.value]);
        let left =
            costs.fold(self.market.balance, |left, cost| left.saturating_sub(cost.saturating_add(self.market.l1_fee)));
        left - left / U256::from(16)
    }

    fn unaffordable(&self, draft: &Draft, offer: Fees) -> Error {
        let Market { chain_id, balance, l1_fee, head, .. } = self.market;
        if U256::from(head.base_fee) * U256::from(draft.gas.least) > NODE_FEE_CAP {
            let cause =
                format!("at {}, this transaction's gas could cost over 1 ETH, which nodes refuse", gwei(head.base_fee));
            return Error::failed(cause).with_hint("wait for gas to get cheaper");
        }
        let needed = draft.call.value.saturating_add(offer.cost(draft.gas.safe)).saturating_add(l1_fee);
        short_of(chain_id, self.key.address(), balance, needed, "this transaction")
    }

    fn tell(&mut self, news: String) {
        self.plan.notices.push(Notice::Progress(news));
    }
}
