//! What to do about one unmined nonce. Nothing here changes anything or reads a clock. The parent module defines the
//! terms.

use std::time::Duration;

use alloy::primitives::U256;

use crate::chain::engine::fee_snapshot::{FeeSnapshot, UnpricedTx};
use crate::chain::engine::fees::Fees;
use crate::chain::engine::outbox::{Outbox, PendingRequest, ResendReason, Slot, fees_of};
use crate::chain::node::Refusal;
use crate::chain::notice::{Coping, Notice};

/// When the node refuses without a reason, the fee cap is raised only while it is under this multiple of the market's.
const MOST_BLIND_RAISE: u128 = 3;
/// A transaction that was sent this often counts as held up.
const SENDINGS_BEFORE_HELD_UP: u32 = 3;
/// One refusal may be chance. After this many in a row, an earlier transaction may be the cause.
const REFUSALS_BEFORE_HELD_UP: u32 = 2;
/// After this many refusals in a row of what waits behind it, a transaction that blocks an urgent call is replaced.
const REFUSALS_BEFORE_REPLACING: u32 = 3;

#[expect(clippy::large_enum_variant, reason = "an action is carried out at once, and never stored")]
pub enum NonceAction {
    /// Send nothing for this nonce.
    Leave,
    /// Send the slot's latest transaction again, unchanged.
    Resend { notice: Option<Notice> },
    /// Sign the same call again with other fees or another gas limit, and send that.
    Reprice { unpriced: UnpricedTx, fees: Fees, gas_limit: u64, notice: Option<Notice> },
    /// Sign a blank with this nonce, and send that.
    Replace { fees: Fees, gas_limit: u64 },
}

/// Why a nonce is being considered. `behind` is `None` if no later transaction is waiting to be sent again.
#[derive(Clone, Copy)]
pub enum Case<'a> {
    /// A task wants the slot's latest transaction. `reason` says why that is due to be sent again, if it is.
    Wanted { pending: &'a PendingRequest, reason: Option<ResendReason>, behind: Option<WaitingBehind> },
    /// No task wants this nonce, but it must be spent before later ones can be.
    Unwanted { behind: Option<WaitingBehind> },
    /// The slot's transaction offers less than the base fee, and a new urgent call with this ceiling is behind it.
    PricedOut { ceiling: u128 },
}

impl Case<'_> {
    /// Whether the nonce holds an urgent call, or stands before one.
    pub fn concerns_urgent_call(self) -> bool {
        let has_urgent = |behind: Option<WaitingBehind>| behind.is_some_and(|behind| behind.has_urgent);
        match self {
            Self::Wanted { pending, behind, .. } => pending.is_urgent() || has_urgent(behind),
            Self::Unwanted { behind } => has_urgent(behind),
            Self::PricedOut { .. } => true,
        }
    }

    /// The time until the nearest deadline of an urgent call that has this nonce, or waits behind it.
    pub fn time_left(self) -> Option<Duration> {
        match self {
            Self::Wanted { pending, behind, .. } => {
                nearest(pending.time_left(), behind.and_then(|behind| behind.time_left))
            }
            Self::Unwanted { behind } => behind?.time_left,
            Self::PricedOut { .. } => None,
        }
    }
}

/// A summary of the wanted transactions with later nonces that are due to be sent again. Each number is the highest
/// among them.
#[derive(Clone, Copy, Default)]
pub struct WaitingBehind {
    /// One of them has failed for long enough that an earlier nonce is the likely cause.
    pub is_held_up: bool,
    pub has_urgent: bool,
    /// Until the nearest deadline of the urgent ones.
    pub time_left: Option<Duration>,
    /// The node counts one of them as ready to mine, which shows that no earlier nonce is a gap.
    pub is_pooled: bool,
    pub sendings: u32,
    pub refusals: u32,
    /// The most that a unit of gas may cost in clearing their way.
    pub ceiling: u128,
}

impl WaitingBehind {
    /// The request does not count as urgent here, since its rival may be a reveal. So this request alone never gets the
    /// rival replaced by a blank.
    pub fn held_up_by_rival(pending: &PendingRequest) -> Self {
        Self { is_held_up: true, ceiling: pending.ceiling, ..Self::default() }
    }

    /// The summary with one more transaction in it, which has been sent `sendings` times.
    pub fn joined_by(self, pending: &PendingRequest, reason: ResendReason, sendings: u32, is_pooled: bool) -> Self {
        let refusals = if let ResendReason::Refused(_, count) = reason { count } else { 0 };
        let is_held_up = reason == ResendReason::PassedOver
            || refusals >= REFUSALS_BEFORE_HELD_UP
            || sendings >= SENDINGS_BEFORE_HELD_UP;
        Self {
            is_held_up: self.is_held_up || is_held_up,
            has_urgent: self.has_urgent || pending.is_urgent(),
            time_left: nearest(self.time_left, pending.time_left()),
            is_pooled: self.is_pooled || is_pooled,
            sendings: self.sendings.max(sendings),
            refusals: self.refusals.max(refusals),
            ceiling: self.ceiling.max(pending.ceiling),
        }
    }
}

fn nearest(first: Option<Duration>, second: Option<Duration>) -> Option<Duration> {
    first.into_iter().chain(second).min()
}

/// One nonce, and the state of the account and the chain around it.
pub struct NonceView<'a> {
    pub nonce: u64,
    pub outbox: &'a Outbox,
    pub snapshot: &'a FeeSnapshot,
    /// See [`Case::time_left`].
    pub time_left: Option<Duration>,
}

pub fn decide(situation: &NonceView, case: Case) -> NonceAction {
    match case {
        Case::Wanted { pending, reason, behind } => situation.for_wanted(pending, reason, behind),
        Case::Unwanted { behind: None } => NonceAction::Leave,
        Case::Unwanted { behind: Some(behind) } => situation.for_unwanted(behind),
        Case::PricedOut { ceiling } => {
            let behind = WaitingBehind { has_urgent: true, ceiling, ..WaitingBehind::default() };
            situation.make_way(UnpricedTx::again(situation.slot().last()), behind)
        }
    }
}

impl NonceView<'_> {
    /// Only an unwanted nonce can lack a slot.
    fn slot(&self) -> &Slot {
        &self.outbox.slots[&self.nonce]
    }

    fn resend_reason(&self, ceiling: u128) -> Option<ResendReason> {
        self.slot().resend_reason(self.snapshot.head, self.snapshot.timing, ceiling, self.snapshot.now)
    }

    /// The price of the slot's next transaction. It is a quarter more at least, and climbs faster as a deadline nears.
    fn next_offer(&self, ceiling: u128) -> Fees {
        let old = self.slot().last();
        let raises_left = self.time_left.map(|time_left| self.snapshot.timing.replacements_within(time_left));
        let climbed = raises_left.map_or(fees_of(old), |raises_left| fees_of(old).climbing(ceiling, raises_left));
        self.snapshot.outbidding(old).max(climbed).at_most(ceiling)
    }

    /// A wanted transaction is retried when it is due. If it holds up an urgent call and is not one, it makes way.
    fn for_wanted(
        &self,
        pending: &PendingRequest,
        reason: Option<ResendReason>,
        behind: Option<WaitingBehind>,
    ) -> NonceAction {
        let with_old_gas =
            || UnpricedTx { call: pending.request.call.clone(), ..UnpricedTx::again(self.slot().last()) };
        let unpriced = UnpricedTx::of(pending).unwrap_or_else(with_old_gas);
        if let Some(behind) = behind
            && behind.has_urgent
            && behind.is_held_up
            && !pending.is_urgent()
        {
            return self.make_way(unpriced, behind);
        }
        let Some(reason) = reason else { return NonceAction::Leave };
        let saves_a_stake = pending.is_urgent() || behind.is_some_and(|behind| behind.has_urgent);
        if let Some(nonce) = self.other_apps_nonce(reason, pending.ceiling).filter(|_| !saves_a_stake) {
            return NonceAction::Resend { notice: Some(Notice::BehindOtherApp { nonce }) };
        }
        self.retry(unpriced, reason, pending.ceiling)
    }

    /// The nonce of another wallet app's transaction, if that explains why the slot's own is not getting through. A
    /// higher price would then be wasted, or would replace that transaction.
    fn other_apps_nonce(&self, reason: ResendReason, ceiling: u128) -> Option<u64> {
        let is_another_apps = |nonce: &u64| {
            self.snapshot.is_pooled(*nonce) && self.outbox.slots.get(nonce).is_none_or(Slot::was_always_outbid)
        };
        match reason {
            // The node has a transaction with this nonce, and has never taken ours.
            ResendReason::Refused(Refusal::TooCheap, refusals) if refusals == self.slot().sendings => {
                self.snapshot.is_pooled(self.nonce).then_some(self.nonce)
            }
            ResendReason::PassedOver if !self.slot().is_priced_out(self.snapshot.head, ceiling) => {
                (self.snapshot.mined_count..self.nonce).find(is_another_apps)
            }
            _ => None,
        }
    }

    /// An unwanted nonce is left alone while it may yet be spent without help, and is cleared otherwise.
    fn for_unwanted(&self, behind: WaitingBehind) -> NonceAction {
        let is_pooled = self.snapshot.is_pooled(self.nonce);
        let Some(slot) = self.outbox.slots.get(&self.nonce) else {
            // If the nonce is pooled, another wallet app's transaction has it, and only an urgent call may replace that.
            if !is_pooled || (behind.is_held_up && behind.has_urgent) {
                return self.replace(self.snapshot.fees(), behind);
            }
            // But some endpoints count too many. Such an endpoint takes the later transaction, and never counts it. A
            // blank that is too cheap to replace anything is accepted only if the nonce is really free.
            let may_be_miscounted =
                behind.sendings >= SENDINGS_BEFORE_HELD_UP && behind.refusals == 0 && !behind.is_pooled;
            let cheapest = Fees { cap: self.snapshot.head.base_fee + 1, tip: 1 };
            return if may_be_miscounted { self.replace(cheapest, behind) } else { NonceAction::Leave };
        };
        if slot.is_blank() {
            return self.retry_blank(behind);
        }
        // The node has this transaction, and could mine it at any time. Raising its price adds no risk, and another
        // process may still want it.
        if is_pooled && behind.is_held_up {
            return self.make_way(UnpricedTx::again(slot.last()), behind);
        }
        let another_process_may_send = slot.is_reserved(self.snapshot.now) && !behind.is_held_up;
        if is_pooled || another_process_may_send {
            return NonceAction::Leave;
        }
        // The node lacks the slot's transaction. That is never sent from here: it may be a stake whose process has
        // died, and nobody would play its game.
        self.replace(self.snapshot.fees(), behind)
    }

    fn retry_blank(&self, behind: WaitingBehind) -> NonceAction {
        match self.resend_reason(behind.ceiling) {
            None => NonceAction::Leave,
            // A refusal suggests that another wallet app has the nonce. Only an urgent call raises its offer to outbid that app.
            Some(ResendReason::Refused(..)) if !behind.has_urgent => self.resend(),
            Some(reason) => self.retry(UnpricedTx::blank(), reason, behind.ceiling),
        }
    }

    /// Gets one of the account's own transactions out of the way of later ones, by raising its price. If a raise cannot
    /// help and an urgent call is waiting, a blank replaces it, since a blank takes less of the balance.
    fn make_way(&self, unpriced: UnpricedTx, behind: WaitingBehind) -> NonceAction {
        let old = self.slot().last();
        let offer = self.next_offer(behind.ceiling);
        let (affordable, _) = self.snapshot.fit_replacement(self.outbox, self.nonce, old, &unpriced, offer);
        let raising_is_futile = !affordable.can_replace(fees_of(old))
            || !self.snapshot.can_be_mined(affordable, offer)
            || behind.refusals >= REFUSALS_BEFORE_REPLACING;
        if behind.has_urgent && raising_is_futile && offer.can_replace(fees_of(old)) {
            return self.replace(offer, behind);
        }
        match self.resend_reason(behind.ceiling) {
            // It is not due yet. Later transactions can be refused many times in a block, and that must not raise its price.
            None => NonceAction::Leave,
            // Something is waiting, so an unheard transaction gets a higher price and not only a second sending.
            Some(ResendReason::Unheard) => self.raise(unpriced, behind.ceiling),
            Some(reason) => self.retry(unpriced, reason, behind.ceiling),
        }
    }

    fn replace(&self, offer: Fees, behind: WaitingBehind) -> NonceAction {
        let blank = UnpricedTx::blank();
        let room = self.snapshot.room_alone(&blank);
        let (fees, gas_limit) = self.snapshot.fit(offer.at_most(behind.ceiling), blank.gas, room);
        NonceAction::Replace { fees, gas_limit }
    }

    /// Sends the slot's call again, changed in whatever way `reason` calls for.
    fn retry(&self, unpriced: UnpricedTx, reason: ResendReason, ceiling: u128) -> NonceAction {
        match reason {
            ResendReason::Unheard => self.resend(),
            ResendReason::PassedOver | ResendReason::Refused(Refusal::TooCheap, _) => self.raise(unpriced, ceiling),
            ResendReason::Refused(Refusal::TooCostly, _) => self.lower_cost(unpriced, 1),
            ResendReason::Refused(Refusal::TooLittleGas, _) => {
                self.double_gas(unpriced, self.slot().last().signed.tx().gas_limit)
            }
            ResendReason::Refused(Refusal::Known | Refusal::Unclear, count) => self.guess(unpriced, count, ceiling),
        }
    }

    fn resend(&self) -> NonceAction {
        NonceAction::Resend { notice: (self.slot().sendings > 0).then_some(Notice::Resending { nonce: self.nonce }) }
    }

    /// The node has refused `count` times in a row without a reason that we understand, so each remedy gets a try.
    fn guess(&self, unpriced: UnpricedTx, count: u32, ceiling: u128) -> NonceAction {
        let may_raise = fees_of(self.slot().last()).cap < self.snapshot.fees().cap.saturating_mul(MOST_BLIND_RAISE);
        match Refusal::guess(count) {
            Refusal::TooCheap if may_raise => self.raise(unpriced, ceiling),
            // This guess comes at refusals 3, 7, 11 and so on. It makes one cut at first, and two more each time.
            Refusal::TooCostly => self.lower_cost(unpriced, count / 2),
            Refusal::TooLittleGas => {
                let wanted_gas = unpriced.gas.wanted;
                self.double_gas(unpriced, wanted_gas)
            }
            _ => NonceAction::Resend { notice: None },
        }
    }

    /// Outbids the slot's transaction. If the ceiling or the balance forbids that, resends it with a warning.
    fn raise(&self, unpriced: UnpricedTx, ceiling: u128) -> NonceAction {
        let old = self.slot().last();
        let offer = self.next_offer(ceiling);
        let (fees, gas_limit) = self.snapshot.fit_replacement(self.outbox, self.nonce, old, &unpriced, offer);
        if fees.can_replace(fees_of(old)) {
            let notice = Some(Notice::Repricing { nonce: self.nonce, fee_cap: fees.cap });
            return NonceAction::Reprice { unpriced, fees, gas_limit, notice };
        }
        let notice = if fees == offer {
            Notice::AtCeiling { nonce: self.nonce, ceiling }
        } else {
            Notice::Survived(self.snapshot.unaffordable(&unpriced, offer), Coping::Retrying)
        };
        NonceAction::Resend { notice: Some(notice) }
    }

    /// Takes a quarter off the most that the transaction can cost, `cuts` times over.
    fn lower_cost(&self, unpriced: UnpricedTx, cuts: u32) -> NonceAction {
        const MOST_CUTS: u32 = 16;
        let old = self.slot().last();
        let mut budget = fees_of(old).cost(old.signed.tx().gas_limit).min(self.snapshot.room_alone(&unpriced));
        for _ in 0..cuts.min(MOST_CUTS) {
            budget = budget * U256::from(3) / U256::from(4);
        }
        let (fees, gas_limit) = self.snapshot.fit(fees_of(old), unpriced.gas, budget);
        self.reprice_if_useful(unpriced, fees, gas_limit)
    }

    /// Asks for twice the gas limit `too_little`, at the same fees.
    fn double_gas(&self, unpriced: UnpricedTx, too_little: u64) -> NonceAction {
        let room = self.snapshot.room_alone(&unpriced);
        let (fees, gas_limit) = self.snapshot.fit(fees_of(self.slot().last()), unpriced.gas.doubled(too_little), room);
        self.reprice_if_useful(unpriced, fees, gas_limit)
    }

    /// A new signing is useful only if it differs from the old one, and can still be mined.
    fn reprice_if_useful(&self, unpriced: UnpricedTx, fees: Fees, gas_limit: u64) -> NonceAction {
        let old = self.slot().last();
        let differs = fees != fees_of(old) || gas_limit != old.signed.tx().gas_limit;
        if differs && self.snapshot.can_be_mined(fees, fees_of(old)) {
            NonceAction::Reprice { unpriced, fees, gas_limit, notice: None }
        } else {
            NonceAction::Resend { notice: None }
        }
    }
}
