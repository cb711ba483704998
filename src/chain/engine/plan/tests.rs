use alloy::primitives::Address;
use tokio::time::{Instant, advance};

use super::*;
use crate::chain::engine::fees::DEFAULT_CEILING;
use crate::chain::engine::outbox::{ResendReason, fees_of};
use crate::chain::engine::{Priority, TxRequest};
use crate::chain::node::{Head, Refusal, Timing, dev_accounts};
use crate::rules::call::{Call, Sweep};

const GWEI: u128 = 1_000_000_000;

struct Bench {
    outbox: Outbox,
    snapshot: FeeSnapshot,
}

/// A transfer to the address whose every byte is `to`. A stake or a plain call pays 1 ether.
fn request(priority: Priority, to: u8) -> TxRequest {
    let value = U256::from(if priority.happens_once() { 10u64.pow(18) } else { 0 });
    TxRequest::new(Call::transfer(Address::repeat_byte(to), value).allowing(1_000_000), priority, None)
}

impl Bench {
    /// The account has 5 transactions mined.
    fn new() -> Self {
        let snapshot = FeeSnapshot {
            chain_id: 77,
            account: Address::ZERO,
            head: Head { number: 10, base_fee: GWEI, ..Head::default() },
            timing: Timing::of(77, None),
            tip: GWEI,
            l1_fee: U256::ZERO,
            balance: U256::from(10u128.pow(20)),
            mined_count: 5,
            pooled_count: 5,
            settling_gas: 440_000,
            endings_owed: 1,
            now: Instant::now(),
            wall_time: std::time::UNIX_EPOCH,
        };
        Self { outbox: Outbox::default(), snapshot }
    }

    fn pending(&self, request: &TxRequest) -> PendingRequest {
        let intent = request.call.intent();
        let position = self.outbox.position(request, intent, self.snapshot.mined_count);
        PendingRequest { request: request.clone(), intent, ceiling: DEFAULT_CEILING, position, estimate: Some(100_000) }
    }

    /// Plans and sends. Gives each signing's nonce, its recipient's byte, and its tip in hundredths of a gwei.
    fn round(&mut self, requests: &[TxRequest]) -> Vec<(u64, u8, u128)> {
        let requests: Vec<PendingRequest> = requests.iter().map(|request| self.pending(request)).collect();
        let key = dev_accounts::key(1);
        let plan = plan(&self.outbox, &key, FeeSnapshot { now: Instant::now(), ..self.snapshot }, &requests, &[]);
        plan.enter_in(&mut self.outbox);
        for nonce in plan.to_send.keys() {
            let slot = self.outbox.slots.get_mut(nonce).unwrap();
            slot.last_sent = Some((self.snapshot.head.number, Instant::now()));
            slot.sendings += 1;
        }
        let describe = |Signing { attempt, .. }: &Signing| {
            (attempt.nonce(), attempt.signed.tx().to.to().unwrap()[0], fees_of(attempt).tip * 100 / GWEI)
        };
        let mut signed: Vec<_> = plan.signed.iter().map(describe).collect();
        signed.sort();
        signed
    }

    /// The decision about nonce 5, the first that is not mined.
    fn decide(&self, case: Case) -> &'static str {
        let situation = NonceView {
            nonce: 5,
            outbox: &self.outbox,
            snapshot: &FeeSnapshot { now: Instant::now(), ..self.snapshot },
            time_left: None,
        };
        match decide(&situation, case) {
            NonceAction::Leave => "leave",
            NonceAction::Resend { .. } => "resend",
            NonceAction::Reprice { .. } => "reprice",
            NonceAction::Replace { .. } => "replace",
        }
    }

    async fn pass_two_blocks(&mut self) {
        self.snapshot.head.number += 2;
        advance(Timing::TRAVEL_TIME * 2).await;
    }
}

#[tokio::test(start_paused = true)]
async fn what_is_passed_over_is_raised_once_however_many_wait_behind_it() {
    let mut bench = Bench::new();
    let requests = [request(Priority::Plain, 9), request(Priority::Urgent, 1), request(Priority::Urgent, 2)];
    assert_eq!(bench.round(&requests), [(5, 9, 100), (6, 1, 100), (7, 2, 100)]);
    bench.snapshot.pooled_count = 8;
    assert_eq!(bench.round(&requests), []);
    bench.pass_two_blocks().await;
    assert_eq!(bench.round(&requests), [(5, 9, 132), (6, 1, 132), (7, 2, 132)]);
    assert_eq!(bench.round(&requests), []);
}

#[tokio::test(start_paused = true)]
async fn another_wallets_transaction_is_displaced_at_once_for_an_urgent_call_alone() {
    for (priority, displaced) in [(Priority::Urgent, true), (Priority::Stake, false)] {
        let mut bench = Bench::new();
        let requests = [request(priority, 1)];
        bench.snapshot.pooled_count = 6;
        assert_eq!(bench.round(&requests), [(6, 1, 100)]);
        bench.pass_two_blocks().await;
        assert_eq!(bench.round(&requests).contains(&(5, 0, 100)), displaced);
    }
}

#[tokio::test(start_paused = true)]
async fn any_other_call_waits_behind_another_wallets_transaction_at_its_first_price() {
    for priority in [Priority::Stake, Priority::Claim, Priority::Plain] {
        let mut bench = Bench::new();
        let requests = [request(priority, 1)];
        bench.snapshot.pooled_count = 6;
        assert_eq!(bench.round(&requests), [(6, 1, 100)]);
        bench.snapshot.pooled_count = 7;
        for _ in 0..10 {
            bench.pass_two_blocks().await;
            assert_eq!(bench.round(&requests), []);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn only_an_urgent_call_outbids_another_wallets_transaction_that_has_its_nonce() {
    for (priority, expected) in [(Priority::Plain, "resend"), (Priority::Urgent, "reprice")] {
        let mut bench = Bench::new();
        let request = request(priority, 1);
        bench.round(std::slice::from_ref(&request));
        bench.snapshot.pooled_count = 6;
        let reason = Some(ResendReason::Refused(Refusal::TooCheap, 1));
        assert_eq!(bench.decide(Case::Wanted { pending: &bench.pending(&request), reason, behind: None }), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_stake_that_nobody_drives_is_never_sent_to_fill_a_gap() {
    let mut bench = Bench::new();
    bench.round(&[request(Priority::Stake, 1), request(Priority::Plain, 2)]);
    bench.pass_two_blocks().await;
    assert_eq!(bench.round(&[request(Priority::Plain, 2)]), [(5, 0, 100), (6, 2, 125)]);
}

#[tokio::test(start_paused = true)]
async fn a_new_urgent_call_reprices_what_the_base_fee_rules_out_or_else_blanks_it() {
    // With little beside its value, a stake's raise would take the reveal's gas.
    for (balance_in_finneys, ahead) in [(2000u64, 1), (1050, 0)] {
        let mut bench = Bench::new();
        bench.round(&[request(Priority::Stake, 1)]);
        let snapshot = &mut bench.snapshot;
        snapshot.balance = U256::from(balance_in_finneys * 10u64.pow(15));
        snapshot.pooled_count = 6;
        snapshot.head.number = 11;
        snapshot.head.base_fee = 100 * GWEI;
        assert_eq!(bench.round(&[request(Priority::Urgent, 2)]), [(5, ahead, 125), (6, 2, 100)]);
    }
}

#[tokio::test(start_paused = true)]
async fn one_urgent_call_is_never_blanked_for_another() {
    let mut bench = Bench::new();
    let requests = [request(Priority::Urgent, 1), request(Priority::Urgent, 2)];
    bench.round(&requests[..1]);
    bench.snapshot.balance = U256::from(5 * 10u64.pow(16));
    bench.snapshot.pooled_count = 6;
    bench.snapshot.head.base_fee = 100 * GWEI;
    assert_eq!(bench.round(&requests), [(6, 2, 100)]);
}

#[tokio::test(start_paused = true)]
async fn a_wanted_transaction_changes_only_as_its_reason_calls_for() {
    use ResendReason::{PassedOver, Refused, Unheard};

    let mut bench = Bench::new();
    let stake = request(Priority::Stake, 1);
    bench.round(std::slice::from_ref(&stake));
    let price_paid = 3 * GWEI;
    for (reason, ceiling, expected) in [
        (None, DEFAULT_CEILING, "leave"),
        (Some(Unheard), DEFAULT_CEILING, "resend"),
        (Some(PassedOver), DEFAULT_CEILING, "reprice"),
        (Some(PassedOver), price_paid, "resend"),
        (Some(Refused(Refusal::TooCheap, 1)), DEFAULT_CEILING, "reprice"),
        (Some(Refused(Refusal::TooCostly, 1)), DEFAULT_CEILING, "reprice"),
        (Some(Refused(Refusal::TooLittleGas, 1)), DEFAULT_CEILING, "reprice"),
        (Some(Refused(Refusal::Unclear, 1)), DEFAULT_CEILING, "resend"),
        (Some(Refused(Refusal::Unclear, 2)), DEFAULT_CEILING, "reprice"),
    ] {
        let pending = PendingRequest { ceiling, ..bench.pending(&stake) };
        assert_eq!(bench.decide(Case::Wanted { pending: &pending, reason, behind: None }), expected, "{reason:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_unwanted_nonce_is_cleared_only_as_far_as_those_behind_it_need() {
    let waiting = WaitingBehind { ceiling: DEFAULT_CEILING, ..WaitingBehind::default() };
    let held_up = WaitingBehind { is_held_up: true, ..waiting };
    let often_sent = WaitingBehind { sendings: 3, ..held_up };
    let urgent = WaitingBehind { has_urgent: true, ..held_up };
    let urgent_and_refused = WaitingBehind { refusals: 3, ..urgent };
    let columns = [None, Some(waiting), Some(held_up), Some(often_sent), Some(urgent), Some(urgent_and_refused)];

    for (occupant, has_slot, pooled_count, expected) in [
        ("a gap", false, 5, ["leave", "replace", "replace", "replace", "replace", "replace"]),
        ("another wallet's, or miscounted", false, 6, ["leave", "leave", "leave", "replace", "replace", "replace"]),
        ("ours, dropped", true, 5, ["leave", "replace", "replace", "replace", "replace", "replace"]),
        ("ours, pooled", true, 6, ["leave", "leave", "reprice", "reprice", "reprice", "replace"]),
    ] {
        let mut bench = Bench::new();
        if has_slot {
            bench.round(&[request(Priority::Stake, 1)]);
        }
        bench.snapshot.pooled_count = pooled_count;
        bench.pass_two_blocks().await;
        assert_eq!(columns.map(|behind| bench.decide(Case::Unwanted { behind })), expected, "{occupant}");
    }
}

#[tokio::test(start_paused = true)]
async fn any_first_tip_passes_the_markets_before_the_deadline_and_so_does_the_tip_of_what_is_ahead() {
    const MARKET: u128 = 300 * GWEI;
    for (first_tip, window) in [(0, 15), (1, 50), (1_000_000, 15), (1_000_000, 600), (GWEI, 50)] {
        let mut bench = Bench::new();
        bench.snapshot.tip = first_tip;
        bench.round(&[request(Priority::Plain, 9)]);
        bench.snapshot.pooled_count = 6;
        let tips = |bench: &Bench| [5, 6].map(|nonce| fees_of(bench.outbox.slots[&nonce].last()).tip);
        let mut reached_with = None;
        for blocks_left in (1..=window).rev().step_by(3) {
            let reveal = request(Priority::Urgent, 1).within(bench.snapshot.timing.time_of(blocks_left));
            bench.round(&[request(Priority::Plain, 9), reveal]);
            bench.snapshot.pooled_count = 7;
            reached_with = reached_with.or(tips(&bench).iter().all(|tip| *tip >= MARKET).then_some(blocks_left));
            bench.pass_two_blocks().await;
        }
        assert!(reached_with >= Some(3), "from {first_tip} wei in {window} blocks: {:?}", tips(&bench));
    }
}

#[tokio::test(start_paused = true)]
async fn each_signing_of_a_sweep_spends_the_balance_to_the_wei() {
    let mut bench = Bench::new();
    let keep = U256::from(777);
    let sweep = Call::sweep(Address::repeat_byte(1), Sweep { keep, most: U256::MAX });
    let requests = [TxRequest::new(sweep, Priority::Plain, None)];
    for base_fee in [GWEI, 30 * GWEI] {
        bench.snapshot.head.base_fee = base_fee;
        assert_eq!(bench.round(&requests).len(), 1);
        let slot = &bench.outbox.slots[&5];
        assert!(fees_of(slot.last()).cap > base_fee);
        assert_eq!(slot.cost() + keep, bench.snapshot.balance);
        bench.snapshot.pooled_count = 6;
        bench.pass_two_blocks().await;
    }
}
