//! The engine with several matches at once, under seeded schedules of crashes, signals, suspended processes, full
//! disks, delays, unclear replies and reorgs, on the embedded chain and a paused clock.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use alloy::primitives::{Address, B256, U256};
use alloy::sol_types::SolCall;
use futures_util::future::join_all;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::bindings::Rps;
use super::{MatchContract, MatchEnding, MatchOptions, bindings};
use crate::chain::deployment::Deployment;
use crate::chain::engine::Account;
use crate::chain::games::Players;
use crate::chain::node::dev_accounts;
use crate::chain::node::embedded::faulty;
use crate::chain::node::embedded::faulty::{CONFIRMATIONS, FaultyNode};
use crate::chain::stakes::{PlayerInput, Request, Staker, Start, mishaps_for_tests as mishaps};
use crate::rules::commitment::Secret;
use crate::rules::create2;
use crate::rules::status::Status;
use crate::rules::terms::Terms;
use crate::store::journal::Journal;
use crate::system::lock;
use crate::system::randomness::Randomness;

/// Each player has this many matches at once, each at a stake of its own.
const MATCHES: u64 = 3;
const BLOCK_TIME: Duration = Duration::from_millis(300);
const WINDOW_BLOCKS: u32 = 300;
const WINDOW: Duration = BLOCK_TIME.saturating_mul(WINDOW_BLOCKS);

fn stake_of(number: u64) -> U256 {
    U256::from((number + 1) * 10u64.pow(16))
}

/// A new process: a new engine, with nothing but the journal.
async fn start(contract: &MatchContract, account: usize, journal: &Journal, seed: u64) -> Staker<MatchContract> {
    let account = Account::with_key(contract.chain.clone(), dev_accounts::key(account), journal.clone()).unwrap();
    let players = Players::new(account, contract.clone(), Some(CONFIRMATIONS), false).await.unwrap();
    Staker { randomness: Randomness::seeded(seed), ..players.matches }
}

/// Plays until a crash, then resumes until nothing is unfinished. Gives the number of crashes.
async fn survive(contract: &MatchContract, account: usize, journal: &Journal, mut rng: ChaCha8Rng) -> u64 {
    let input = PlayerInput::default();
    input.choose(account as u8 - 1);
    let request = |number| Request {
        stake: stake_of(number),
        against: Address::ZERO,
        only: None,
        options: MatchOptions::default(),
    };
    let mut requests: Vec<_> = (0..MATCHES).map(request).collect();
    let _full_disk = mishaps::full_disk(journal, WINDOW / 8, rng.random());
    let mut suspended = Vec::new();
    let mut crashes: u64 = 0;
    loop {
        let life = Duration::from_millis(rng.random_range(0..5000 + 200 * crashes));
        let stop = CancellationToken::new();
        let _signal = mishaps::signal(&stop, &input, life, &mut rng);
        suspended.extend(mishaps::suspension(journal, WINDOW / 8, &mut rng));
        let player = start(contract, account, journal, rng.random()).await;
        let unfinished = player.unfinished().await.unwrap();
        if requests.is_empty() && unfinished.is_empty() {
            return crashes;
        }
        let play = async |start| player.run(start, &input, &stop, |_| {}).await;
        let new = join_all(requests.drain(..).map(Start::New).map(&play));
        let resume = async |game| play(Start::Resume(Box::new(player.own(game).await))).await;
        let all = futures_util::future::join(new, join_all(unfinished.into_iter().map(&resume)));
        if timeout(life, all).await.is_err() {
            crashes += 1;
        }
    }
}

/// Gives how many crashes, reorgs and decided matches the schedule had, and the node's fingerprint.
async fn run_schedule(seed: u64) -> [u64; 4] {
    let terms = Terms { reveal_blocks: WINDOW_BLOCKS, offer_blocks: 60, ..Terms::default() };
    let address = create2::address(&bindings::creation_code(dev_accounts::addresses()[0], &terms));
    let rng = |stream| ChaCha8Rng::seed_from_u64(seed * 3 + stream);
    // The commitments whose pairing has had its confirmations at some time.
    let confirmed = Arc::<Mutex<BTreeSet<B256>>>::default();
    let allowed = confirmed.clone();
    let node = FaultyNode::new(rng(2), move |data| {
        let Ok(Rps::showMyMoveCall { nonce: salt, .. }) = SolCall::abi_decode(data) else { return };
        let is_confirmed = |choice| lock(&allowed).contains(&Secret { choice, salt: salt.clone() }.commitment());
        assert!([0, 1].into_iter().any(is_confirmed), "a salt left before the pairing had its confirmations");
    });
    let miner = node.clone();
    let mining = tokio::spawn(async move {
        loop {
            miner.tick();
            if !miner.behaves() {
                let live = miner.read(address, &Rps::liveMatchesCall { cursor: 0, limit: 9 }, CONFIRMATIONS - 1).page;
                let paired = live.iter().filter(|found| found.seat(0).is_paired());
                lock(&confirmed).extend(paired.flat_map(|found| found.commitments));
            }
            sleep(BLOCK_TIME).await;
        }
    });

    let journals = [(); 3].map(|()| Journal::in_memory().unwrap());
    let owner = Account::with_key(node.connect().await, dev_accounts::key(0), journals[0].clone()).unwrap();
    Deployment::new(&owner, bindings::creation_code(owner.address(), &terms)).ensure().await.unwrap();
    sleep(BLOCK_TIME * 6).await;
    let open = async || MatchContract::open(node.connect().await, address).await.unwrap();
    let contract = open().await;
    let other = open().await;

    let budget = start(&contract, 1, &journals[1], seed).await.gas_budget(&MatchOptions::default()).await.unwrap();

    node.behave(false);
    let both =
        async { tokio::join!(survive(&contract, 1, &journals[1], rng(0)), survive(&other, 2, &journals[2], rng(1))) };
    let crashes = timeout(Duration::from_secs(900), both).await.unwrap_or_else(|_| panic!("seed {seed} never ends"));
    // Whatever is still in the pool gets its chance to do harm.
    node.behave(true);
    sleep(BLOCK_TIME * 12).await;

    for player in &dev_accounts::addresses()[1..=2] {
        assert!(node.paid_for_gas(*player) <= budget.total() * U256::from(MATCHES), "seed {seed} overspent");
    }
    let head = contract.chain.head().await.unwrap();
    assert!(contract.live_seats(head).await.unwrap().found.is_empty(), "seed {seed} forgot a stake");
    let mut decided = 0;
    let mut fees = U256::ZERO;
    for stake in (0..MATCHES).map(stake_of) {
        if check_journals(&contract, &journals, stake, seed) {
            decided += 1;
            fees += stake / U256::from(10);
        }
    }
    assert_eq!(contract.chain.balance(address, head.number).await.unwrap(), fees, "seed {seed}");
    assert!(!mining.is_finished());
    [crashes.0 + crashes.1, node.reorgs(), decided, node.fingerprint()]
}

/// Gives whether the match at this stake was decided.
fn check_journals(contract: &MatchContract, journals: &[Journal; 3], stake: U256, seed: u64) -> bool {
    let tenth = stake / U256::from(10);
    let entries_of = |account: usize| {
        let scope = contract.scope(dev_accounts::addresses()[account]);
        journals[account].latest_matches(scope, 99).unwrap().into_iter().filter(|entry| entry.stake == stake)
    };
    let was_decided = |(account, result, tenths): (usize, Status, u64)| {
        let endings: Vec<_> =
            entries_of(account).map(|entry| entry.ending).filter(|ending| *ending != Some(MatchEnding::Void)).collect();
        match endings[..] {
            [] | [Some(MatchEnding::Settled { result: Status::Refunded, .. })] => false,
            [Some(MatchEnding::Settled { result: actual, opponent_move: Some(_), payout })] => {
                assert_eq!((actual, payout), (result, Some(tenth * U256::from(tenths))), "seed {seed}");
                true
            }
            _ => panic!("seed {seed} ended in {endings:?}"),
        }
    };
    let [rock, paper] = [(1, Status::Lose, 1), (2, Status::Win, 18)].map(was_decided);
    assert_eq!(rock, paper, "seed {seed}: the journals disagree");
    rock
}

fn run_schedules(seeds: std::ops::Range<u64>) {
    let count = seeds.end - seeds.start;
    let [crashes, reorgs, decided, _] = faulty::run_schedules(seeds, run_schedule);
    println!("{count} schedules: {crashes} crashes, {reorgs} reorgs, {decided} decided matches");
    assert!(crashes > 2 * count && reorgs > 2 * count && decided > count * MATCHES / 3);
}

#[test]
fn no_schedule_loses_forgets_or_doubles_a_stake() {
    run_schedules(0..100);
}

#[test]
fn a_seed_replays_its_schedule_request_for_request() {
    assert_eq!(faulty::run_schedules(0..8, run_schedule), faulty::run_schedules(0..8, run_schedule));
}

#[test]
#[ignore = "long"]
fn nor_do_two_thousand_more() {
    run_schedules(100..2100);
}
